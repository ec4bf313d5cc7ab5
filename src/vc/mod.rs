//! Turns an entry function into formulas, by running it on symbolic values along all its paths at once.
//!
//! Branches are merged where they join, so the formulas are linear in the program. For a proof, loops are cut at
//! guessed invariants and calls use contracts: the formulas allow every run, and some more. For a search, loops are
//! unrolled and bodies are run: the formulas allow only real runs, up to a bound.

mod arithmetic;
mod axioms;
mod callbacks;
mod calls;
mod changes;
mod conditions;
mod contracts;
mod cursors;
mod custody;
mod cut_points;
mod dangling;
mod entry;
mod execute;
mod finite;
mod flow;
mod footprint;
mod generator;
mod guesses;
mod leaks;
mod listing;
mod loops;
mod memory;
mod needs;
mod obligations;
mod observations;
mod outline;
mod paths;
mod ranges;
mod reach;
mod recursion;
mod refinement;
mod script;
mod separation;
mod stalls;
mod state;
mod templates;
mod unseen;
mod values;

pub use conditions::{Approximation, ApproximationKind, Check, Conditions, Guess, Need};
pub use finite::FiniteHeap;
pub(crate) use flow::Loop;
pub use needs::Fitness;
pub use outline::Outline;
pub use paths::{PathId, Paths};
pub use refinement::{Behaviour, Comparison, compare};
pub use script::Script;

use self::generator::Generator;
pub use self::memory::Aliasing;
use crate::base::{Budget, OutOfBudget, Span};
use crate::ir::{Claim, FunctionId};

#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    pub mode: Mode,
    /// Preconditions that the entry is given on top of its own.
    pub supposed: Option<&'a crate::ir::Contract>,
    /// Functions whose own checks leave something to their callers, so that no contract can stand in for their bodies.
    pub needy: &'a [FunctionId],
    /// The calls at which the callee's own check is not known to apply.
    pub opened: &'a [Span],
    /// The uses that no caller could make succeed, so that nothing is left to callers there.
    pub unexcused: &'a [Span],
    /// Functions that are known to break their contracts.
    pub distrusted: &'a [FunctionId],
    /// The assertions that get [`Goal::stones`].
    pub stepped: &'a [Claim],
    /// After this much work, only light callees are inlined, and none once half the budget is spent.
    pub inlining: u64,
    /// Once reads of numbers have made this many choices, one from behind many doubtful stores is taken to give any.
    pub recall: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Prove(Strategy),
    /// Each loop takes at most this many turns that depend on the input, and so does recursion.
    Search {
        turns: u32,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strategy {
    pub guessing: Guessing,
    /// Whether the axioms are among the guesses. Where they are hard to keep, they cost all the steps.
    pub guesses_axioms: bool,
    /// A loop with a constant bound is unrolled if it has at most this many turns.
    pub constant_turns: u32,
    /// Any other is unrolled if it plainly ends within this many.
    pub open_turns: u32,
    /// Whether a body is run even where its contract has an `assigns`.
    pub opens_contracts: bool,
    pub cut_points: CutPoints,
    /// Whether the entry's `assigns` is shown of each write, and not of the state on return.
    pub checks_writes: bool,
    /// Whether detail is given up for size: no loop is unrolled or guessed to keep the axioms, each changes all that it
    /// ever has, and what lies behind a few doubtful events is forgotten.
    pub is_coarse: bool,
}

/// Whether the axioms are also guessed between one operation and the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CutPoints {
    Omitted,
    /// They are not, and a run that stores to so many links that it needs them is given up.
    Unneeded,
    Placed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guessing {
    /// The written invariants, the axioms, and the starts of counters.
    Written,
    /// Also the assertions, and comparisons of variables.
    Variables,
    /// Also comparisons of their fields.
    Fields,
}

/// The budget ran out.
#[derive(Debug, Clone, Copy)]
pub struct Overrun {
    /// Some of it went on the turns of a loop with a constant bound.
    pub has_unrolled: bool,
    /// It was given up, as [`CutPoints::Unneeded`] says.
    pub needs_cut_points: bool,
}

/// The budget pays for each instruction that is run. `aliasing` is what earlier runs of the entry have found.
pub fn generate(
    outline: &Outline,
    entry: FunctionId,
    settings: Settings,
    aliasing: &mut Aliasing,
    budget: &mut Budget,
) -> Result<Conditions, Overrun> {
    // A run starts from the simplest view of memory, and is repeated if it finds a way to alias that this view lacks.
    let mut has_unrolled = false;
    loop {
        let mut generator = Generator::new(outline, settings, aliasing.clone(), budget);
        let outcome = generator.run_entry(entry);
        has_unrolled |= generator.has_unrolled;
        let needs_cut_points = generator.needs_cut_points();
        outcome.map_err(|OutOfBudget| Overrun {
            has_unrolled,
            needs_cut_points,
        })?;
        if !generator.memory.aliasing.has_grown {
            return Ok(generator.finish());
        }
        *aliasing = generator.memory.aliasing.for_next_run();
    }
}
