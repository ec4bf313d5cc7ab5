//! What symbolic heaps mean, and the check of an invariant that is made of them.
//!
//! Every proof of `heap` rests on this folder, which uses nothing of the search. It takes the search's predicates as
//! definitions, and confirms that the cases of each cover it and that the states cover every run.

mod access;
mod addresses;
mod audit;
mod calls;
mod chains;
mod counts;
mod ends;
mod entail;
mod evaluate;
mod execute;
mod flow;
mod instructions;
mod library;
mod mentions;
mod outside;
mod path;
mod range;
mod sharing;
mod state;
mod tables;
mod trees;
mod written;

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashSet;

pub use entail::{Derivation, Fold, Matching, Rewrite};
pub use execute::{Client, Executor, GiveUp};
pub use path::{Event, Need, Path, Remark};
pub use range::Range;
pub use sharing::{finds_what_it_seeks, may_explore};
pub use state::*;
pub use tables::{Gather, Slots};

use crate::ir::Claim;

/// A proposed invariant, with help in checking it. Nothing that it says is trusted.
pub trait Certificate {
    fn predicates(&self) -> &Predicates;
    /// Every run that pauses is to be in one of these states.
    fn state(&self, position: usize) -> Option<&State>;
    fn cases(&self, predicate: PredicateId, port: usize) -> Option<Vec<Rc<Rule>>>;
    fn derive_state(&self, state: &State) -> Option<Derivation>;
    fn derive_case(&self, predicate: PredicateId, port: usize, rule: &Rule) -> Option<Derivation>;
}

/// No run from the entry fails a claim that is not in doubt.
#[derive(Debug, Default)]
pub struct Confirmed {
    pub in_doubt: BTreeSet<Claim>,
    /// Otherwise no owed block leaks.
    pub may_leak: bool,
    pub remarks: BTreeSet<Remark>,
}

pub fn check(executor: &Executor, certificate: &impl Certificate) -> Result<Confirmed, GiveUp> {
    let predicates = certificate.predicates();
    for (id, predicate) in predicates.entries() {
        require(predicate.rules.iter().all(|rule| {
            entail::has_ports_of(rule, id, predicates)
                && entail::keeps_reachability(rule, id, predicates)
        }))?;
    }
    let mut checker = Checker {
        certificate,
        confirmed: Confirmed::default(),
        states: Agenda::default(),
        ports: Agenda::default(),
    };
    let start = executor.start().ok_or(GiveUp::Unmodelled)?;
    executor.run(Path::new(start), &mut checker)?;
    while let Some(position) = checker.states.pending.pop() {
        let state = certificate.state(position).ok_or(GiveUp::Imprecise)?;
        require(
            entail::is_well_formed(&state.heap, predicates)
                && !state.heap.nodes.contains(&Node::Outside),
        )?;
        executor.run(Path::new(state.clone()), &mut checker)?;
    }
    while let Some((predicate, port)) = checker.ports.pending.pop() {
        checker.check_cases(predicate, port)?;
    }
    Ok(checker.confirmed)
}

fn require(holds: bool) -> Result<(), GiveUp> {
    holds.then_some(()).ok_or(GiveUp::Imprecise)
}

struct Checker<'a, C> {
    certificate: &'a C,
    confirmed: Confirmed,
    states: Agenda<usize>,
    /// Those whose cases have been relied on.
    ports: Agenda<(PredicateId, usize)>,
}

struct Agenda<T> {
    seen: FxHashSet<T>,
    pending: Vec<T>,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self {
            seen: FxHashSet::default(),
            pending: Vec::new(),
        }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Agenda<T> {
    fn add(&mut self, item: T) {
        if self.seen.insert(item) {
            self.pending.push(item);
        }
    }
}

impl<C: Certificate> Checker<'_, C> {
    /// By induction on the derivation of a fragment: the cases of the part that owns the port cover that part.
    fn check_cases(&mut self, predicate: PredicateId, port: usize) -> Result<(), GiveUp> {
        let certificate = self.certificate;
        let predicates = certificate.predicates();
        let cases = self.cases(predicate, port)?;
        require(cases.iter().all(|case| {
            entail::has_ports_of(case, predicate, predicates)
                && case.body.nodes[case.ports[port]].object().is_some()
        }))?;
        let is_covered = |rule: Rule| {
            certificate
                .derive_case(predicate, port, &rule)
                .is_some_and(|proof| {
                    let has_garbage = predicates[predicate].has_garbage;
                    entail::rule_entails(
                        rule,
                        &cases[proof.target],
                        &proof,
                        has_garbage,
                        predicates,
                    )
                })
        };
        for rule in &predicates[predicate].rules {
            let Some((position, inner)) = rule.body.owner(rule.ports[port], predicates) else {
                require(is_covered(Rule::clone(rule)))?;
                continue;
            };
            for case in self.cases(rule.body.parts[position].predicate, inner)? {
                let mut rule = Rule::clone(rule);
                rule.body.unfold(position, &case);
                require(is_covered(rule))?;
            }
        }
        Ok(())
    }
}

impl<C: Certificate> Client for Checker<'_, C> {
    fn predicates(&self) -> &Predicates {
        self.certificate.predicates()
    }

    fn cases(&mut self, predicate: PredicateId, port: usize) -> Result<Vec<Rc<Rule>>, GiveUp> {
        self.ports.add((predicate, port));
        let cases = self.certificate.cases(predicate, port);
        cases.ok_or(GiveUp::Imprecise)
    }

    fn pause(&mut self, path: Path) -> Result<(), GiveUp> {
        let proof = self
            .certificate
            .derive_state(&path.state)
            .ok_or(GiveUp::Imprecise)?;
        let target = self
            .certificate
            .state(proof.target)
            .ok_or(GiveUp::Imprecise)?;
        self.states.add(proof.target);
        require(entail::state_entails(
            path.state,
            target,
            &proof,
            self.certificate.predicates(),
        ))
    }

    fn may_fail(&mut self, claim: Claim, _: &Path) -> Result<(), GiveUp> {
        self.confirmed.in_doubt.insert(claim);
        Ok(())
    }

    fn may_leak(&mut self, _: &Path, _: &[NodeId]) -> Result<(), GiveUp> {
        self.confirmed.may_leak = true;
        Ok(())
    }

    /// The search has paid for the same steps.
    fn spend(&mut self, _: u64) -> Result<(), GiveUp> {
        Ok(())
    }

    fn remark(&mut self, remark: Remark) {
        self.confirmed.remarks.insert(remark);
    }
}
