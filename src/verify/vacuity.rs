//! Finds proofs that hold only because no run gets there.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use super::attempt::Attempt;
use crate::base::{Budget, IdVec, Span};
use crate::ir::{Claim, ClaimKind, FunctionId};
use crate::logic::Term;
use crate::prove::{Answer, Effort};
use crate::vc::{Check, PathId};

/// Case splits are paid from a purse that is linear in the function. After that only plain contradictions are found.
const STEPS: u64 = 30_000;
const STEPS_PER_TERM: u64 = 12;

#[derive(Debug, Default)]
pub struct Vacuity {
    pub has_contradictory_requires: bool,
    /// The calls of functions with no body after which no heap satisfies both the contract and the axioms.
    pub contradictory_calls: Vec<Span>,
    /// For each proved assertion: whether, for all we know, some run gets there.
    pub reached: BTreeMap<Span, bool>,
    /// The dereferences that fail in every run that comes to them by some path.
    pub faults: BTreeSet<Span>,
}

struct Prospector<'a> {
    attempt: &'a mut Attempt,
    /// The paths that some model has taken.
    taken: IdVec<PathId, bool>,
    budget: Budget,
}

impl<'a> Prospector<'a> {
    fn new(attempt: &'a mut Attempt) -> Self {
        let budget = Budget::new(STEPS + STEPS_PER_TERM * attempt.inquiry.size());
        Self {
            attempt,
            taken: IdVec::default(),
            budget,
        }
    }

    fn is_dead(&mut self, path: PathId) -> bool {
        path != PathId::START && self.is_contradictory(path)
    }

    /// The same, where the hypotheses alone may leave no run.
    fn is_contradictory(&mut self, path: PathId) -> bool {
        let Attempt {
            conditions,
            inquiry,
            ..
        } = self.attempt;
        if !self.taken.is_empty() && self.taken[path] {
            return false;
        }
        if self.budget.left() == 0 {
            return inquiry.is_plainly_dead(conditions, path);
        }
        let effort = Effort {
            steps: self.budget.left(),
            generations: 0,
            z3: 0,
            z3_takes_over: false,
        };
        match inquiry.ask(
            conditions,
            Check {
                path,
                formula: Term::FALSE,
            },
            effort,
            &mut self.budget,
        ) {
            Answer::Contradictory(_) => return true,
            Answer::Satisfiable(model) | Answer::Unsettled(model) => {
                let mut taken = conditions.paths.taken(&conditions.terms, &model);
                taken
                    .iter_mut()
                    .zip(self.taken.iter())
                    .for_each(|(new, &old)| *new |= old);
                self.taken = taken;
            }
            Answer::OutOfBudget => {}
        }
        false
    }
}

/// Whether some heap may satisfy all that the entry assumes.
pub fn can_start(attempt: &mut Attempt) -> bool {
    let start = attempt.conditions.findings.start;
    start.is_some_and(|start| !Prospector::new(attempt).is_dead(start))
}

impl Vacuity {
    pub fn look_at_paths(&mut self, context: Context, entry: FunctionId, attempt: &mut Attempt) {
        let findings = &mut attempt.conditions.findings;
        let (start, faults, dereferences) = (
            findings.start,
            findings.faults.clone(),
            std::mem::take(&mut findings.dereferences),
        );
        let keepings = std::mem::take(&mut findings.keepings);
        let mut prospector = Prospector::new(attempt);
        let (program, function) = (context.program, &context.program.functions[entry]);
        let requires = (function.contract.as_ref()).is_some_and(|it| !it.requires.is_empty());
        // Without globals, the empty heap satisfies any axioms.
        let binds_globals = (program.axioms.iter())
            .any(|it| it.of_globals(&program.types).is_some())
            || (program.globals.iter()).any(|it| context.outline.has_axioms(it.ty));
        self.has_contradictory_requires = match start {
            Some(start) if binds_globals && !function.is_main() => {
                prospector.is_contradictory(start)
            }
            Some(start) => requires && prospector.is_dead(start),
            None => true,
        };
        // From the last, since a run that gets there has passed many of the others.
        let calls = keepings.into_iter().rev();
        let calls =
            calls.filter(|it| prospector.is_dead(it.after) && !prospector.is_dead(it.before));
        self.contradictory_calls = calls.map(|it| it.span).collect();
        if context.program.safety.checks(ClaimKind::Memory) || self.has_contradictory_requires {
            return;
        }
        self.faults.extend(
            faults
                .into_iter()
                .filter(|&(path, _)| !prospector.is_dead(path))
                .map(|(_, span)| span),
        );
        // A path that follows the last one asked about costs only its new formulas.
        let Attempt {
            conditions,
            inquiry,
            ..
        } = prospector.attempt;
        let ends = conditions
            .paths
            .formulas(dereferences.iter().map(|it| it.after));
        inquiry.prover.include(&mut conditions.terms, &ends);
        let mut is_dead = |path| inquiry.is_plainly_dead(conditions, path);
        let failing: Vec<_> = dereferences
            .into_iter()
            .filter(|it| !is_dead(it.before) && is_dead(it.after))
            .collect();
        self.faults.extend(
            failing
                .into_iter()
                .filter(|it| !prospector.is_dead(it.before))
                .map(|it| it.span),
        );
    }

    pub fn look_at_assertions(&mut self, attempt: &mut Attempt, proved: &[Claim]) {
        let mut prospector = Prospector::new(attempt);
        // From the last, since a run that gets there has passed many of the others.
        for claim in proved
            .iter()
            .rev()
            .filter(|claim| claim.kind == ClaimKind::Assert)
        {
            let Attempt {
                meetings,
                conditions,
                ..
            } = &*prospector.attempt;
            let goals = meetings.get(claim).into_iter().flat_map(|it| &it.goals);
            let paths: Vec<PathId> = goals
                .map(|&goal| conditions.findings.goals[goal].check.path)
                .collect();
            self.reached.insert(
                claim.site,
                paths.into_iter().any(|path| !prospector.is_dead(path)),
            );
        }
    }
}
