//! What holds in every run of a function. A goal is proved by contradicting its negation under these hypotheses.

use super::Term;
use super::axiom::AxiomId;
use crate::base::{IdVec, Span, index_type};

index_type!(pub UniversalId);

#[derive(Debug, Clone, Default)]
pub struct Hypotheses {
    pub facts: Vec<Term>,
    pub universals: IdVec<UniversalId, Universal>,
}

/// A formula that holds whatever pointer stands for [`Term::BOUND`].
#[derive(Debug, Clone, Copy)]
pub struct Universal {
    pub body: Term,
    pub origin: Origin,
    /// The one application in the body that calls for an instance where it occurs. Without it, each of them does.
    pub trigger: Option<Term>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Axiom(AxiomId),
    /// A `\forall` that the user wrote.
    Annotation(Span),
    /// A property of C's memory, such as that a struct inside a live one is live.
    Memory(&'static str),
    /// It gives a name to what a field holds after some stores.
    Definition,
}
