//! Checks an entry that has a footprint, by running it on symbolic heaps, one path at a time.
//!
//! ```text
//! Formula -> translate -> cases of symbolic heaps -> entail (sl::symbolic) -> frame, or what is missing
//! Program -> execute, calls, loops -> memory, values -> pure (prove) ------> ledger
//!                 '- once more on small heaps, with bodies for contracts --> witness -> kernel::replay
//! ```

mod axioms;
mod calls;
mod cells;
mod entail;
mod execute;
mod ledger;
mod loops;
mod memory;
mod path;
mod predicates;
mod pure;
mod search;
mod show;
mod translate;
mod values;
mod witness;

use std::collections::{BTreeMap, BTreeSet};

use self::execute::{Executor, Tables};
use crate::base::{Budget, Span};
use crate::ir::{Claim, FunctionId};
use crate::report::{Engine, Finding};
use crate::vc::Outline;

/// What the proof may spend at the default effort, and the search for counterexamples after it.
const PROOF_STEPS: u64 = 20_000_000;
const SEARCH_STEPS: u64 = 3_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    /// The functions whose contracts are not proved.
    pub distrusted: &'a [FunctionId],
    pub effort: u64,
    pub explain: bool,
}

#[derive(Debug)]
pub struct Findings {
    pub claims: BTreeMap<Claim, (Finding, Engine)>,
    /// The functions whose contracts the proofs take for true.
    pub trusted: BTreeSet<FunctionId>,
    /// For each assertion: whether, for all we know, some run gets there.
    pub reached: BTreeMap<Span, bool>,
    pub has_contradictory_requires: bool,
}

pub fn check(outline: &Outline, entry: FunctionId, settings: Settings) -> Findings {
    let mut tables = Tables::default();
    let library = predicates::library(outline, settings, &mut tables);
    let mut executor = Executor::new(outline, &library, settings, &mut tables);
    executor.budget = Budget::new(PROOF_STEPS * settings.effort);
    let starts = executor.starts(entry);
    let has_contradictory_requires = starts.is_empty() && executor.ledger.open_claims().is_empty();
    executor.run(starts.clone());
    executor.budget = Budget::new(SEARCH_STEPS * settings.effort);
    executor.search(starts);
    let (claims, reached) = executor.ledger.close();
    Findings { claims, trusted: executor.trusted, reached, has_contradictory_requires }
}
