//! Takes from each contract the clauses that its function can do without.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::callees;
use super::contracts::{Clause, Role};
use super::specification::Specification;
use super::trial::{Court, Outcome};
use crate::base::Diagnostic;
use crate::ir::FunctionId;

/// The search for one function. It drops clauses from the end, in runs that double after a success and halve after a failure.
struct Search {
    untried: Vec<Clause>,
    needed: Vec<Clause>,
    stride: usize,
    /// How the function fares with all that has not been dropped. Nothing until its callees' contracts are final.
    standard: Option<Outcome>,
    /// The functions with contracts that it calls, directly or not, and that do not call it.
    callees: BTreeSet<FunctionId>,
}

impl Search {
    fn kept(&self) -> usize {
        self.untried.len()
            - if self.standard.is_some() {
                self.stride.min(self.untried.len())
            } else {
                0
            }
    }

    fn clauses(&self) -> Vec<Clause> {
        [&self.untried[..self.kept()], &self.needed].concat()
    }

    /// `owed` are the clauses that its callees have kept.
    fn learn(&mut self, outcome: Outcome, owed: &[&Clause]) {
        let Some(standard) = &self.standard else {
            return self.start(outcome, owed);
        };
        let tried = self.untried.len() - self.kept();
        if !outcome.is_vacuous && outcome.is_no_worse_than(standard) || standard.is_vacuous {
            let is_cured = standard.is_doubtful && !outcome.is_doubtful;
            self.untried.truncate(self.kept());
            // A wrong postcondition was to blame, so the clauses that were spared can now be tried.
            if is_cured {
                self.untried.splice(..0, std::mem::take(&mut self.needed));
            }
            (self.standard, self.stride) = (Some(outcome), 2 * tried);
        } else if tried == 1 {
            self.needed.splice(..0, self.untried.pop());
        } else {
            self.stride = tried.div_ceil(3);
        }
    }

    fn start(&mut self, outcome: Outcome, owed: &[&Clause]) {
        // Only a proof shows that a function can do without what well-formed use provides. One that breaks an axiom
        // keeps it all, so that its counterexample is a real one.
        if outcome.is_doubtful && !outcome.is_vacuous {
            let last = if outcome.broken.is_some() {
                Role::Acyclic
            } else {
                Role::Unshared
            };
            let is_usual = |clause: &Clause| clause.role <= last || owed.contains(&clause);
            (self.needed, self.untried) = std::mem::take(&mut self.untried)
                .into_iter()
                .partition(is_usual);
        }
        self.standard = Some(outcome);
    }
}

/// `outcomes` are those of the draft, before and after.
pub fn weaken(
    court: &Court,
    draft: &mut Specification,
    outcomes: &mut BTreeMap<FunctionId, Outcome>,
) -> Result<(), Diagnostic> {
    draft
        .contracts
        .retain(|_, contract| !contract.clauses.is_empty());
    let reached: BTreeMap<_, _> = draft
        .contracts
        .keys()
        .map(|&id| (id, callees(court.program, id)))
        .collect();
    let mut searches = BTreeMap::new();
    for (&id, contract) in &draft.contracts {
        let is_below = |callee: &FunctionId| {
            reached
                .get(callee)
                .is_some_and(|theirs| !theirs.contains(&id))
        };
        let callees: BTreeSet<_> = reached[&id].iter().copied().filter(is_below).collect();
        let (untried, stride) = (contract.clauses.clone(), contract.clauses.len());
        let mut search = Search {
            untried,
            needed: Vec::new(),
            stride,
            standard: None,
            callees,
        };
        if search.callees.is_empty() {
            search.start(outcomes[&id].clone(), &[]);
        }
        searches.insert(id, search);
    }
    loop {
        for (id, search) in &searches {
            draft
                .contracts
                .entry(*id)
                .and_modify(|contract| contract.clauses = search.clauses());
            outcomes.extend(search.standard.clone().map(|outcome| (*id, outcome)));
        }
        searches.retain(|_, search| !search.untried.is_empty());
        let is_ready = |search: &Search| {
            !search
                .callees
                .iter()
                .any(|callee| searches.contains_key(callee))
        };
        let ready: BTreeSet<_> = searches
            .iter()
            .filter(|(_, search)| is_ready(search))
            .map(|(&id, _)| id)
            .collect();
        if ready.is_empty() {
            return Ok(());
        }
        for (id, outcome) in court.hear(draft, &ready)? {
            searches.entry(id).and_modify(|search| {
                let contracts = search
                    .callees
                    .iter()
                    .filter_map(|it| draft.contracts.get(it));
                search.learn(
                    outcome,
                    &Vec::from_iter(contracts.flat_map(|it| &it.clauses)),
                )
            });
        }
    }
}
