//! How a run can end.

use std::sync::Arc;

use super::claims::Exempt;
use super::holdings::Lack;
use crate::base::Span;
use crate::ir::{Claim, Expr, Leaf, Place};

/// Why a run is no counterexample. All but `ClaimHolds` are also ways for a run to end before it returns.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Inconclusive {
    /// The function may not be entered in this state, or a choice is not one that the program allows.
    #[error("{message}")]
    IllegalWitness { message: String, span: Option<Span> },
    #[error("the run depends on {construct}, which is not modelled")]
    Unmodelled { construct: Arc<str>, span: Span },
    #[error(
        "an annotation has no definite value: it reads dead memory, overflows, or ranges over too many values"
    )]
    Unspecified(Span),
    #[error("the run fails an assumption")]
    AssumptionFailed(Span),
    /// An assertion or a callee's precondition, which everything after it assumes.
    #[error("the run fails another obligation first")]
    ClaimFailed(Claim),
    #[error("the run ends in a memory error")]
    MemoryError(Span),
    #[error("the run has {what}, which C leaves undefined")]
    Undefined { what: &'static str, span: Span },
    #[error("the run ends the program")]
    Halted(Span),
    #[error("the run is too long to replay")]
    TooLong,
    #[error("the run does not fail the obligation")]
    ClaimHolds,
}

impl Inconclusive {
    pub fn span(&self) -> Option<Span> {
        use Inconclusive::*;
        match *self {
            IllegalWitness { span, .. } => span,
            Unmodelled { span, .. } | Undefined { span, .. } => Some(span),
            Unspecified(span) | AssumptionFailed(span) | MemoryError(span) | Halted(span) => {
                Some(span)
            }
            ClaimFailed(claim) => Some(claim.site),
            TooLong | ClaimHolds => None,
        }
    }
}

pub(super) type Step<'p, T = ()> = Result<T, Stop<'p>>;

pub(super) enum Stop<'p> {
    /// The target is false. The machine is left as it is, to be described.
    Target(Box<Fault<'p>>),
    Early(Box<Inconclusive>),
}

impl From<Inconclusive> for Stop<'_> {
    fn from(why: Inconclusive) -> Self {
        Stop::Early(why.into())
    }
}

pub(super) fn illegal<'p, T>(message: impl Into<String>, span: Option<Span>) -> Step<'p, T> {
    Err(Inconclusive::IllegalWitness {
        message: message.into(),
        span,
    }
    .into())
}

/// What makes a claim false.
pub(super) enum Fault<'p> {
    Condition(&'p Expr),
    /// The axiom, by its position among the bound ones, is false of the object at `subject`.
    Axiom {
        position: usize,
        subject: u64,
        exempt: Exempt,
    },
    Access {
        address: u64,
        manner: Access,
        place: Option<&'p Place>,
    },
    /// The scalar, in the region at `start`, has changed outside the footprint.
    Assigned {
        start: u64,
        leaf: Leaf,
    },
    /// The pointer, in the region at `start`, dangles.
    Dangling {
        start: u64,
        leaf: Leaf,
    },
    DanglingResult,
    /// What a call of the library does wrong.
    Misuse(&'p str),
    /// The index lies outside an array of this length.
    Index {
        address: u64,
        index: &'p Expr,
        length: Option<u64>,
    },
    /// The division.
    ZeroDivisor(&'p Expr),
    /// Nothing leads to the block that starts here.
    Leak(u64),
    /// An access that the footprint does not allow, or with no manner, a leak.
    Unheld {
        manner: Option<Access>,
        lack: Lack,
    },
    /// The run has returned, and it is the prover that says that no run of the specification ends alike.
    Unmatched,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    Free,
    Call,
}
