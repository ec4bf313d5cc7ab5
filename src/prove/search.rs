//! CDCL(T), with two watched literals and first-UIP learning. The theory is `normal_forms`, and the clauses are the steps of the derivation.
//!
//! Each assumption is a decision of its own, and a question that starts with the same assumptions as the last one
//! keeps all that they implied. That is what makes the assertions along one path cost little each.

use smallvec::SmallVec;

use super::agenda::Agenda;
use super::assignment::{Assignment, Reason};
use super::normal_forms::{self, Conflict, NormalForms};
use super::relevance::{self, Relevance};
use crate::base::{Budget, OutOfBudget};
use crate::logic::derivation::{Derivation, Rule, Step, StepId};
use crate::logic::{Term, Terms};

/// Propagation is not cut short before this many steps, since all later questions would need them again.
const UNINTERRUPTED: u64 = 1_000_000;
/// In steps of the budget, where following one formula is one.
const CONFLICT_COST: u64 = 20;
const JUSTIFIED_PER_STEP: u64 = 2;
const FIRST_RESTART: u32 = 100;

pub enum Outcome {
    /// [`Search::conclusion`] says why.
    Contradiction,
    /// Every relevant formula has a value, and neither the clauses nor the normal forms object.
    Consistent,
}

#[derive(Debug, Clone, Copy)]
struct Watch {
    /// Another formula of the clause. While it is true, the clause need not be looked at.
    blocker: Term,
    clause: StepId,
}

#[derive(Debug, Default)]
pub struct Search {
    pub derivation: Derivation,
    pub(super) assignment: Assignment,
    pub(super) forms: NormalForms,
    pub(super) agenda: Agenda,
    pub(super) relevance: Relevance,
    /// For each formula, the clauses to look at when it becomes false. A clause watches its first two.
    watches: Vec<SmallVec<[Watch; 2]>>,
    /// Before each decision: the length of the trail, the state of the normal forms, and what was relevant.
    levels: Vec<(usize, normal_forms::Mark, relevance::Mark)>,
    /// The assumptions that the first levels stand for.
    assumed: Vec<Term>,
    /// By node: where it last stood among them.
    places: Vec<u32>,
    /// How much of the trail the clauses, and the normal forms, have followed.
    followed: usize,
    rewritten: usize,
    /// Learnt clauses that forced their formula at a later level than they could have, with that level.
    late: Vec<(u32, StepId)>,
    /// For formulas that hold without any decision, the step that says so.
    units: rustc_hash::FxHashMap<Term, StepId>,
    /// The empty clause, once the hypotheses have contradicted one another.
    absurd: Option<StepId>,
    seen: Vec<bool>,
}

impl Search {
    /// Takes back every decision, and makes room for all the terms. Only then can terms and clauses be added.
    pub(super) fn prepare(&mut self, terms: &Terms) {
        self.backtrack(0);
        let count = terms.node_count();
        if count > self.seen.len() {
            // With room to spare, since instances arrive a few at a time.
            let count = count + count / 4 + 64;
            self.assignment.grow(count);
            self.forms.grow(count);
            self.agenda.grow(count);
            self.relevance.grow(count);
            self.watches.resize(2 * count, SmallVec::new());
            self.seen.resize(count, false);
            self.places.resize(count, 0);
        }
    }

    /// Runs an addition to the normal forms, while no decision is in force.
    pub(super) fn extend_forms(
        &mut self,
        terms: &Terms,
        add: impl FnOnce(&mut NormalForms, &mut Assignment) -> Result<(), Conflict>,
    ) {
        let result = add(&mut self.forms, &mut self.assignment);
        let mut conflict = result.err();
        // The closure must be drained even after a conflict, since nothing undoes this level.
        while let Err(next) = self.forms.settle(terms, &mut self.assignment) {
            conflict = conflict.or(Some(next));
        }
        if let Some(conflict) = conflict {
            let step = self.derivation.push(*conflict);
            self.give_up_hypotheses(terms, step);
        }
    }

    /// Adds a clause, while no decision is in force.
    pub(super) fn add_clause(&mut self, terms: &Terms, formulas: &[Term], rule: Rule) {
        let mut clause = SmallVec::<[Term; 4]>::new();
        for &formula in formulas {
            match self.assignment.value(formula) {
                Some(true) => return,
                _ if clause.contains(&formula) => {}
                Some(false) => clause.push(formula),
                None => clause.insert(0, formula),
            }
        }
        let open = clause
            .iter()
            .take_while(|&&formula| self.assignment.value(formula).is_none())
            .count();
        let first = clause[0];
        let step = self.derivation.push(Step { clause, rule });
        match open {
            0 => self.give_up_hypotheses(terms, step),
            1 => self.assignment.push(first, Reason::Clause(step)),
            _ => self.watch(step),
        }
    }

    fn watch(&mut self, clause: StepId) {
        if let [first, second, ..] = self.derivation[clause].clause[..] {
            self.watches[first.literal_index()].push(Watch {
                blocker: second,
                clause,
            });
            self.watches[second.literal_index()].push(Watch {
                blocker: first,
                clause,
            });
        }
    }

    /// Unless it `splits`, it stops at what the assumptions imply by themselves.
    pub fn solve(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        splits: bool,
        budget: &mut Budget,
    ) -> Result<Outcome, OutOfBudget> {
        let shared = self
            .assumed
            .iter()
            .zip(assumptions)
            .take_while(|(old, new)| old == new)
            .count();
        self.backtrack(shared as u32);
        self.relevance.undo(Default::default());
        let (mut conflicts, mut restart_at) = (0, FIRST_RESTART);
        loop {
            if self.absurd.is_some() {
                return Ok(Outcome::Contradiction);
            }
            let mut work = 0;
            if let Err(conflict) = self.propagate(terms, &mut work, budget.left()) {
                self.learn(terms, conflict);
                budget.spend(work + CONFLICT_COST + self.forms.take_work())?;
                conflicts += 1;
                continue;
            }
            budget.spend(work)?;
            if let Some(&assumption) = assumptions.get(self.levels.len()) {
                if self.assignment.value(assumption) == Some(false) {
                    return Ok(Outcome::Contradiction);
                }
                self.places[assumption.node_index()] = self.assumed.len() as u32;
                self.assumed.push(assumption);
                self.decide(assumption);
            } else if !splits {
                return Ok(Outcome::Consistent);
            } else if conflicts >= restart_at {
                restart_at += restart_at / 2;
                self.backtrack(assumptions.len() as u32);
            } else {
                let (assignment, agenda) = (&self.assignment, &mut self.agenda);
                let next = (agenda.next(assignment))
                    .or_else(|| self.relevance.next(terms, assumptions, assignment, agenda));
                budget.charge(std::mem::take(&mut self.relevance.work) / JUSTIFIED_PER_STEP);
                let Some(formula) = next else {
                    return Ok(Outcome::Consistent);
                };
                self.decide(formula);
            }
        }
    }

    /// After a contradiction: a step whose clause denies some of the assumptions.
    pub fn conclusion(&mut self, terms: &Terms, assumptions: &[Term]) -> StepId {
        self.absurd
            .unwrap_or_else(|| self.deny(terms, assumptions[self.levels.len()]))
    }

    fn decide(&mut self, formula: Term) {
        self.levels.push((
            self.assignment.trail.len(),
            self.forms.mark(),
            self.relevance.mark(),
        ));
        self.assignment.level += 1;
        if self.assignment.value(formula).is_none() {
            self.assignment.push(formula, Reason::Decided);
        }
    }

    fn backtrack(&mut self, level: u32) {
        let Some(&(length, mark, relevant)) = self.levels.get(level as usize) else {
            return;
        };
        self.levels.truncate(level as usize);
        self.assumed.truncate(level as usize);
        self.assignment.level = level;
        self.assignment
            .truncate(length, |formula| self.agenda.reopen(formula));
        self.forms.undo(mark);
        self.relevance.undo(relevant);
        (self.followed, self.rewritten) = (length, length);

        let undone = self
            .late
            .partition_point(|&(forced_at, _)| forced_at <= level);
        for (_, step) in self.late.split_off(undone) {
            let clause = &self.derivation[step].clause;
            let is_false = |&formula: &Term| self.assignment.value(formula) == Some(false);
            if self.assignment.value(clause[0]).is_none() && clause[1..].iter().all(is_false) {
                self.assignment.push(clause[0], Reason::Clause(step));
                self.late.extend((level > 0).then_some((level, step)));
            }
        }
    }

    /// Draws all consequences, unless that takes more than `most` work. The error is a clause that has become false.
    fn propagate(&mut self, terms: &Terms, work: &mut u64, most: u64) -> Result<(), StepId> {
        loop {
            while let Some(&formula) = self.assignment.trail.get(self.followed) {
                self.followed += 1;
                *work += 1;
                self.visit_watches(!formula)?;
            }
            let next = self.assignment.trail.get(self.rewritten);
            if next.is_none() || self.rewritten.is_multiple_of(64) {
                *work += self.forms.take_work();
            }
            let Some(&formula) = next.filter(|_| *work <= most.max(UNINTERRUPTED)) else {
                return Ok(());
            };
            self.rewritten += 1;
            let merges = self
                .forms
                .assume(terms, formula)
                .and_then(|()| self.forms.settle(terms, &mut self.assignment));
            *work += merges.map_err(|conflict| self.derivation.push(*conflict))?;
        }
    }

    #[inline]
    fn visit_watches(&mut self, falsified: Term) -> Result<(), StepId> {
        if self.watches[falsified.literal_index()].is_empty() {
            return Ok(());
        }
        let mut watches = std::mem::take(&mut self.watches[falsified.literal_index()]);
        let mut result = Ok(());
        watches.retain(|watch| {
            if result.is_err() || self.assignment.value(watch.blocker) == Some(true) {
                return true;
            }
            let clause = &mut self.derivation[watch.clause].clause[..];
            if clause[0] == falsified {
                clause.swap(0, 1);
            }
            watch.blocker = clause[0];
            let value = self.assignment.value(clause[0]);
            if value == Some(true) {
                return true;
            }
            if let Some(index) =
                (2..clause.len()).find(|&index| self.assignment.value(clause[index]) != Some(false))
            {
                clause.swap(1, index);
                self.watches[clause[1].literal_index()].push(*watch);
                return false;
            }
            match value {
                None => self
                    .assignment
                    .push(clause[0], Reason::Clause(watch.clause)),
                _ => result = Err(watch.clause),
            }
            true
        });
        self.watches[falsified.literal_index()] = watches;
        result
    }

    /// The clause that forced a true formula, unless it was decided.
    fn reason(&mut self, terms: &Terms, formula: Term) -> Option<StepId> {
        match self.assignment.origin(formula).reason {
            Reason::Decided => None,
            Reason::Clause(step) => Some(step),
            Reason::NormalForms => {
                let step = self.derivation.push(self.forms.explain(terms, formula));
                self.assignment.set_reason(formula, step);
                Some(step)
            }
        }
    }

    /// The step whose clause is just this formula, which holds without any decision.
    fn unit(&mut self, terms: &Terms, formula: Term) -> StepId {
        if let Some(&step) = self.units.get(&formula) {
            return step;
        }
        let reason = self
            .reason(terms, formula)
            .expect("nothing is decided at level zero");
        let step = self.strip(terms, reason, Some(formula));
        self.units.insert(formula, step);
        step
    }

    /// Resolves away all of a clause but `kept`. The rest is false without any decision.
    fn strip(&mut self, terms: &Terms, step: StepId, kept: Option<Term>) -> StepId {
        let rest = self.derivation[step]
            .clause
            .clone()
            .into_iter()
            .filter(|&formula| Some(formula) != kept);
        let mut cited: Vec<StepId> = rest.map(|formula| self.unit(terms, !formula)).collect();
        if cited.is_empty() {
            return step;
        }
        cited.push(step);
        self.derivation.push(Step {
            clause: kept.into_iter().collect(),
            rule: Rule::Resolution(cited),
        })
    }

    fn give_up_hypotheses(&mut self, terms: &Terms, conflict: StepId) {
        if self.absurd.is_none() {
            self.absurd = Some(self.strip(terms, conflict, None));
        }
    }

    /// Resolves a false clause back to the first formula of its last level that alone explains it.
    fn learn(&mut self, terms: &Terms, conflict: StepId) {
        let levels = self.derivation[conflict]
            .clause
            .iter()
            .map(|&formula| self.assignment.origin(formula).level);
        let level = levels.max().unwrap_or(0);
        if level == 0 {
            return self.give_up_hypotheses(terms, conflict);
        }
        let (mut units, mut cited) = (Vec::new(), Vec::new());
        let (mut clause, mut met) = (SmallVec::<[Term; 4]>::new(), Vec::new());
        let (mut step, mut open, mut position) = (conflict, 0, self.assignment.trail.len());
        let pivot = loop {
            cited.push(step);
            for index in 0..self.derivation[step].clause.len() {
                let formula = self.derivation[step].clause[index];
                if std::mem::replace(&mut self.seen[formula.node_index()], true) {
                    continue;
                }
                met.push(formula);
                match self.assignment.origin(formula).level {
                    0 => units.push(self.unit(terms, !formula)),
                    at if at == level => open += 1,
                    _ => clause.push(formula),
                }
            }
            let earlier = &self.assignment.trail[..position];
            position = earlier
                .iter()
                .rposition(|formula| self.seen[formula.node_index()])
                .expect("one is open");
            let formula = self.assignment.trail[position];
            open -= 1;
            if open == 0 {
                break formula;
            }
            step = self
                .reason(terms, formula)
                .expect("the decision comes first in its level");
        };
        met.sort_by_cached_key(|&formula| self.agenda.stamp(formula));
        for formula in met {
            self.seen[formula.node_index()] = false;
            self.agenda.promote(formula);
        }

        let latest =
            (0..clause.len()).max_by_key(|&index| self.assignment.origin(clause[index]).level);
        let natural = latest.map_or(0, |index| self.assignment.origin(clause[index]).level);
        latest.into_iter().for_each(|index| clause.swap(0, index));
        clause.insert(0, !pivot);
        units.extend(cited.into_iter().rev());
        let learnt = self.derivation.push(Step {
            clause,
            rule: Rule::Resolution(units),
        });
        self.watch(learnt);

        // Going below the assumptions would throw away all that they imply.
        let target = natural.max((self.assumed.len() as u32).min(level - 1));
        self.backtrack(target);
        if self.assignment.value(pivot).is_none() {
            self.assignment.push(!pivot, Reason::Clause(learnt));
            self.late
                .extend((target > natural).then_some((target, learnt)));
        } else if self.assignment.value(pivot) == Some(true) {
            // A late clause has forced the pivot again, at this lower level.
            self.learn(terms, learnt);
        }
    }

    /// The step that denies a false assumption together with those that made it false. It stops at an assumption even
    /// if that follows from earlier ones, or each assertion on a path would repeat the proofs of all before it.
    fn deny(&mut self, terms: &Terms, assumption: Term) -> StepId {
        let mut clause = SmallVec::<[Term; 4]>::from_slice(&[!assumption]);
        let (mut met, mut forced) = (vec![!assumption], Vec::new());
        self.seen[assumption.node_index()] = true;
        let mut next = 0;
        while let Some(&formula) = met.get(next) {
            next += 1;
            let origin = self.assignment.origin(formula);
            if origin.level == 0 {
                forced.push((origin.position, self.unit(terms, formula)));
            } else if self.assumed.get(self.places[formula.node_index()] as usize) != Some(&formula)
                && let Some(step) = self.reason(terms, formula)
            {
                forced.push((origin.position, step));
                let clause = self.derivation[step].clause.iter();
                met.extend(
                    clause
                        .filter(|it| !std::mem::replace(&mut self.seen[it.node_index()], true))
                        .map(|&it| !it),
                );
            } else {
                clause.push(!formula);
            }
        }
        met.iter()
            .for_each(|formula| self.seen[formula.node_index()] = false);
        forced.sort_unstable();
        let rule = match forced.is_empty() {
            true => Rule::ExcludedMiddle,
            false => Rule::Resolution(forced.into_iter().map(|(_, step)| step).collect()),
        };
        self.derivation.push(Step { clause, rule })
    }
}
