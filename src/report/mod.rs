//! The result of checking C files, as plain data, and its renderings.

use std::sync::Arc;

use crate::base::Span;
use crate::ir::{Claim, Program};
use crate::kernel::replay::Counterexample;

#[derive(Debug, Default)]
pub struct Report {
    /// Each axiom as written, with the structs that it was bound to.
    pub bindings: Vec<(String, Vec<String>)>,
    /// What the proofs take for granted, a sentence each.
    pub assumptions: Vec<String>,
    /// By entry, and within an entry by position.
    pub obligations: Vec<Obligation>,
    /// Vacuity: unreachable assertions, contradictory `requires`, certain NULL dereferences, no obligations at all.
    pub warnings: Vec<Warning>,
    /// Filled only when explanations are asked for.
    pub inferred: Vec<InferredInvariant>,
    /// What was checked. Reproducers are written from it.
    pub program: Option<Arc<Program>>,
}

#[derive(Debug)]
pub struct Obligation {
    /// The entry from which it was checked. Its claim may lie in a function that the entry calls.
    pub function: String,
    pub claim: Claim,
    /// What must hold, on one line: `x != y`, `the axioms hold on return`.
    pub statement: String,
    pub finding: Finding,
    /// The engine that settled it, or the last that tried.
    pub engine: Engine,
    /// A script that is unsatisfiable if the obligation holds. Filled only when export is asked for.
    pub smt_lib: Option<String>,
}

#[derive(Debug)]
pub enum Finding {
    /// The explanation is filled only when it is asked for.
    Proved {
        explanation: Vec<ProofLine>,
    },
    Refuted(Box<Counterexample>),
    Unknown(Doubt),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Engine {
    NormalForm,
    Egraph,
    Z3,
}

#[derive(Debug, Clone)]
pub struct ProofLine {
    /// How many case splits enclose the line.
    pub depth: usize,
    pub text: String,
    /// Why it holds: `by axiom p->next->prev = p`, `assumed`. It may be empty.
    pub reason: String,
    /// The source line or axiom behind it.
    pub span: Option<Span>,
}

/// Why an obligation is neither proved nor refuted.
#[derive(Debug, Clone)]
pub struct Doubt {
    pub cause: String,
    /// The construct, loop or call that is to blame.
    pub span: Option<Span>,
    /// What the user can do about it.
    pub next_step: String,
    /// A state that the invariants or contracts allow and in which the obligation fails, a fact a line. It may be empty.
    pub state: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    pub span: Option<Span>,
}

#[derive(Debug, Clone)]
pub struct InferredInvariant {
    pub function: String,
    /// The loop's keyword or label.
    pub site: Span,
    /// ACSL formulas, each of which can follow `loop invariant`.
    pub conjuncts: Vec<String>,
}
