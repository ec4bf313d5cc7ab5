//! What must be proved of one entry, and what helps to prove it, explain it or refute it.

use rustc_hash::FxHashMap;

use super::needs::{Fitness, Use};
use super::paths::{PathId, Paths};
use super::script::Script;
use crate::base::Span;
use crate::ir::{Claim, FunctionId, TypeId};
use crate::logic::axiom::AxiomId;
use crate::logic::paths::Heap;
use crate::logic::{Hypotheses, Term, Terms, UniversalId};

#[derive(Debug)]
pub struct Conditions {
    pub terms: Terms,
    pub hypotheses: Hypotheses,
    pub paths: Paths,
    pub findings: Findings,
    /// Instances that no trigger would find.
    pub instances: Vec<(UniversalId, Term)>,
    /// What to call the addresses of objects, and values that the program holds in variables.
    pub names: FxHashMap<Term, String>,
    /// The type of object at which each opaque pointer points.
    pub pointees: FxHashMap<Term, TypeId>,
    /// Only when searching.
    pub script: Option<Script>,
}

impl Conditions {
    /// A term in the program's own words. A long choice goes by the name of the variable that held it.
    pub fn show(&self, term: Term) -> String {
        self.show_with(term, &|term| term)
    }

    /// `resolve` may put an equal term in the place of any subterm.
    pub fn show_with(&self, term: Term, resolve: &dyn Fn(Term) -> Term) -> String {
        const LONG: usize = 12;
        let name = |term: Term| match self.names.get(&term)? {
            name if self.terms.value(term).is_some() => Some(name.clone()),
            name => {
                (self.terms.subterms([term], |_| true).len() > LONG).then(|| format!("{name}'"))
            }
        };
        self.terms.show(term, resolve, &name)
    }
}

/// What running the function has turned up, in the order of the run.
#[derive(Debug, Default)]
pub struct Findings {
    pub goals: Vec<Goal>,
    pub guesses: Vec<Guess>,
    pub approximations: Vec<Approximation>,
    /// Places where every run that gets there dereferences NULL or something that is not live.
    pub faults: Vec<(PathId, Span)>,
    /// The dereferences, for finding those that must fail for a deeper reason.
    pub dereferences: Vec<Narrowing>,
    /// The calls of functions with no body that were taken to keep the axioms as well as their contracts.
    pub keepings: Vec<Narrowing>,
    /// The functions whose contracts were taken for true.
    pub trusted: Vec<FunctionId>,
    /// The callees whose claims were left to their own checks at some call.
    pub delegated: Vec<FunctionId>,
    /// The callees whose contracts stood in for their bodies.
    pub summarised: Vec<FunctionId>,
    /// At each call that relies on the callee's own check: all that this check assumed. If one fails, nothing is proved.
    pub provisos: Vec<(Span, Check)>,
    /// What the entry leaves to its callers, unless it can be proved.
    pub needs: Vec<Need>,
    /// What a caller that goes by the entry's contract assumes on return, beyond its clauses.
    pub promises: Vec<Check>,
    /// The unseen code that was called.
    pub unseen: Vec<String>,
    /// The callees whose bodies were not run, and whose claims were left open.
    pub passed_over: Vec<FunctionId>,
    /// Some of them only because the run had grown too large.
    pub has_skipped: bool,
    /// The functions whose bodies were run with their claims checked.
    pub visited: Vec<FunctionId>,
    /// Each state in which the axioms were assumed or guessed.
    pub axioms: Vec<AssumedAxioms>,
    /// The path just after the `requires`, unless that is plainly false.
    pub start: Option<PathId>,
    /// Some run was cut off at the bound of a search.
    pub is_bounded: bool,
    /// All were, from some point on, since the budget ran low.
    pub is_cut_short: bool,
    /// The most branches that joined before one assertion.
    pub joins: usize,
    /// The stores of pointers to cells whose addresses are not known.
    pub pointer_stores: usize,
    /// How many of those cells the axioms read, if cut points are [`super::CutPoints::Unneeded`].
    pub links: usize,
    pub has_cut_points: bool,
    /// There are cursors, or ranges in an `assigns`, so the formulas add and scale indices of 64 bits.
    pub has_index_arithmetic: bool,
    /// A loop with a constant bound had too many turns to be unrolled.
    pub has_counted_loop: bool,
    /// The goals compare indices with the bounds of ranges, which is linear arithmetic.
    pub has_footprint: bool,
}

pub type AssumedAxioms = Heap;

/// A formula that must hold at the end of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Check {
    pub path: PathId,
    pub formula: Term,
}

/// One of the times that a run meets a claim.
#[derive(Debug, Clone)]
pub struct Goal {
    pub claim: Claim,
    pub check: Check,
    /// Of an annotation: when all that it dereferences is live.
    pub defined: Term,
    /// Of a claim about the axioms: which one this is.
    pub axiom: Option<AxiomId>,
    /// The same assertion at earlier joins. Those that hold turn a proof over all paths into one step for each join.
    pub stones: Vec<Check>,
    pub(super) usage: Option<Use>,
}

/// A use of a value that the entry takes on trust.
#[derive(Debug, Clone, Copy)]
pub struct Need {
    /// If this holds, nothing is needed after all.
    pub check: Check,
    /// When the use is made, and does not fail.
    pub is_met: Term,
    pub site: Span,
    pub value: Term,
    pub fitness: Fitness,
    /// A `requires` can name the value.
    pub is_on_entry: bool,
}

/// A possible invariant. The hypotheses say that it holds at the head of its loop if `selector` is true.
#[derive(Debug, Clone)]
pub struct Guess {
    pub selector: Term,
    pub on_entry: Check,
    /// Nothing if no run comes round again.
    pub after_turn: Option<Check>,
    /// As ACSL. Nothing if it cannot be written there, as the axioms cannot.
    pub text: Option<String>,
    pub function: FunctionId,
    pub site: Span,
    pub is_written: bool,
    /// It is one of many comparisons, and neither written nor a statement about all objects.
    pub is_template: bool,
    /// If the user wrote it, and no other entry's check covers it.
    pub claim: Option<Claim>,
}

/// A point from which the formulas allow more than the program can do.
#[derive(Debug, Clone)]
pub struct Approximation {
    pub path: PathId,
    pub span: Span,
    pub kind: ApproximationKind,
    /// The value that stands for what is not known, if that is all.
    pub value: Option<Term>,
    /// The named scalars just afterwards.
    pub variables: Vec<(String, Term)>,
    /// Of a loop: how many of those that come next lie in its turn.
    pub inner: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ApproximationKind {
    Unmodelled(String),
    /// When it happens.
    Overflow(Term),
    Loop,
    Recursion(FunctionId),
    /// The call was not followed, since the run had grown too large.
    Skipped(FunctionId),
    Contract(FunctionId),
    /// Code that we cannot see: a function, or a description.
    Unseen(String),
    /// When the holdings were not shown to have what a step needs, and why.
    Footprint(Term, String),
}

/// An assumption that may leave no run.
#[derive(Debug, Clone, Copy)]
pub struct Narrowing {
    pub before: PathId,
    pub after: PathId,
    pub span: Span,
}
