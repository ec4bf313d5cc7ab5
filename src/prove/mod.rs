//! Decides whether some assumptions contradict the hypotheses: by normal forms, and by Z3 where they do not suffice.
//!
//! It knows no C. It recurses over terms, so it needs a large stack for large problems.

mod agenda;
mod arithmetic;
mod assignment;
mod instances;
mod linear;
mod model;
mod normal_forms;
mod order;
mod paths;
mod problem;
mod relevance;
mod review;
mod search;
mod smt;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::arithmetic::Arithmetic;
use self::instances::Occasion;
pub use self::paths::Rules;
use self::paths::{Paths, Reach};
use self::problem::Problem;
use self::search::Outcome;
use self::smt::Smt;
use crate::base::{Budget, OutOfBudget};
use crate::kernel::check::{Checker, PathChecker, Proof};
use crate::logic::derivation::Derivation;
use crate::logic::paths::Heap;
use crate::logic::{Hypotheses, Model, Term, Terms, UniversalId};

/// With more terms than this, Z3 seldom settles a whole question, and takes long to give up.
const LARGE: usize = 1_500;
const EVALUATED_PER_STEP: u64 = 8;
/// A question that the rules have not settled in so many rounds has many cases, which instances serve better.
const ROUNDS_OF_RULES_ALONE: usize = 3;

/// How hard to try.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Effort {
    /// For the search. One step is about one formula followed.
    pub steps: u64,
    /// How many fields beyond the program's own pointers the universals may be used.
    pub generations: u8,
    /// For each call of Z3, in its own units. With none, Z3 is not started.
    pub z3: u32,
    /// Whether Z3 gets the whole question even if that is large, or the search has run out of steps. It is rarely the
    /// quicker of the two there.
    pub z3_takes_over: bool,
}

impl Effort {
    /// About how long one of Z3's units takes, and how long it takes to set up a question for it.
    pub const STEPS_PER_Z3_UNIT: u64 = 8;
    const STEPS_PER_Z3_CALL: u64 = 20_000;
    const STEPS_PER_Z3_ATOM: u64 = 400;
}

#[derive(Debug, Clone, Copy)]
pub enum Evidence {
    /// The kernel has checked it.
    NormalForms(Proof),
    /// The kernel has checked all but some laws of arithmetic, which are Z3's.
    Arithmetic(Proof),
    /// The kernel has checked a proof from a part of the hypotheses, which another prover found.
    Excerpt,
    Z3,
}

#[derive(Debug)]
pub enum Answer {
    Contradictory(Evidence),
    /// It satisfies the assumptions, the facts, and the universals as far as they were asked for.
    Satisfiable(Model),
    /// The search found a case that it cannot rule out and whose arithmetic it cannot solve, and Z3 did not help.
    Unsettled(Model),
    OutOfBudget,
}

/// Answers any number of questions about one growing set of hypotheses, and keeps what it learns.
#[derive(Debug, Default)]
pub struct Prover {
    pub hypotheses: Hypotheses,
    problem: Problem,
    paths: Option<Paths>,
    checker: Checker,
    /// What the completed rules have shown, for Z3.
    checked_lemmas: Vec<Term>,
    smt: Smt,
    arithmetic: Arithmetic,
    split_equalities: FxHashSet<Term>,
    /// Whether Z3 was asked during the last question.
    pub asked_z3: bool,
    /// The steps that the last question took, with Z3's work counted as steps.
    pub last_cost: u64,
}

impl Prover {
    pub fn new(hypotheses: Hypotheses) -> Self {
        Self {
            hypotheses,
            ..Self::default()
        }
    }

    /// Applies the completed rules in those of the heaps where the hypotheses say that the axioms hold. This must come
    /// before any question.
    pub fn use_rules(&mut self, rules: Rules, heaps: &[Heap], terms: &Terms) {
        let kernel = PathChecker::new(rules.lemmas.clone(), heaps.to_vec().into());
        self.problem.instances.held_axioms = rules.axioms.iter().copied().collect();
        self.paths = Some(Paths::new(rules, &kernel, terms));
        self.checker.paths = Some(kernel);
    }

    pub fn rules(&self) -> Option<&Rules> {
        self.paths.as_ref().map(|paths| &paths.rules)
    }

    /// Announces formulas that questions will use. It is quicker to do so for all of them at the start.
    pub fn include(&mut self, terms: &mut Terms, formulas: &[Term]) {
        self.problem.include(terms, &self.hypotheses, formulas);
        self.find_edges(terms);
    }

    /// Gives these terms values of their own in every model.
    pub fn observe(&mut self, terms: &mut Terms, observed: &[Term]) {
        self.include(terms, observed);
        self.problem.add_companions(terms, Term::TRUE, observed);
    }

    fn find_edges(&mut self, terms: &mut Terms) {
        if let (Some(paths), Some(kernel)) = (&mut self.paths, &mut self.checker.paths) {
            paths.catch_up(terms, &self.hypotheses, kernel, &mut self.problem);
        }
    }

    /// Uses universals at pointers that the caller knows to matter. Says whether that adds anything.
    pub fn instantiate(
        &mut self,
        terms: &mut Terms,
        instances: impl IntoIterator<Item = (UniversalId, Term)>,
    ) -> bool {
        let instances: Vec<_> = instances
            .into_iter()
            .map(|(universal, pointer)| Occasion {
                universal,
                pointer,
                trigger: Term::TRUE,
                generation: 0,
            })
            .collect();
        self.include(terms, &[]);
        let before = self.problem.roots.len();
        self.problem.instantiate(terms, &instances);
        self.problem.roots.len() > before
    }

    /// Once instances have made the problem this large, only the questions that they settle are answered.
    pub fn limit_terms(&mut self, most: usize) {
        self.problem.most_terms = Some(most);
    }

    /// From now on Z3 is first asked about integers, wherever the arithmetic is linear.
    pub fn prefer_integers(&mut self) {
        self.smt.prefers_integers = true;
    }

    pub fn has_started_z3(&self) -> bool {
        self.smt.has_started()
    }

    /// Whether the assumptions contradict the hypotheses without any case split.
    pub fn plainly_contradicts(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        budget: &mut Budget,
    ) -> bool {
        self.include(terms, assumptions);
        let outcome = self.problem.search.solve(terms, assumptions, false, budget);
        matches!(outcome, Ok(Outcome::Contradiction)) && self.proof(terms, assumptions).is_some()
    }

    /// Has the kernel check the contradiction that the search has just found.
    fn proof(&mut self, terms: &mut Terms, assumptions: &[Term]) -> Option<Proof> {
        let last = self.problem.search.conclusion(terms, assumptions);
        let derivation = &self.problem.search.derivation;
        let checked = self
            .checker
            .check(terms, &self.hypotheses, derivation, last, assumptions);
        debug_assert!(checked.is_ok(), "the kernel refused a proof: {checked:?}");
        checked.ok()
    }

    /// Searches for a contradiction only for the sake of what is learnt on the way.
    pub fn rehearse(&mut self, terms: &mut Terms, assumptions: &[Term], budget: &mut Budget) {
        self.include(terms, assumptions);
        assumptions
            .last()
            .into_iter()
            .for_each(|&goal| self.problem.focus(terms, goal));
        _ = self.problem.search.solve(terms, assumptions, true, budget);
    }

    /// Every term that the prover has met, children first.
    pub fn known_terms(&self) -> &[Term] {
        &self.problem.known
    }

    pub fn derivation(&self) -> &Derivation {
        &self.problem.search.derivation
    }

    /// The last assumption should be the one in doubt, such as a negated goal.
    pub fn decide(&mut self, terms: &mut Terms, assumptions: &[Term], effort: Effort) -> Answer {
        self.asked_z3 = false;
        self.include(terms, assumptions);
        let mut budget = Budget::new(effort.steps);
        self.last_cost = 0;
        let answer = self
            .search(terms, assumptions, effort, &mut budget)
            .unwrap_or(Answer::OutOfBudget);
        self.last_cost += effort.steps - budget.left();
        match answer {
            Answer::OutOfBudget if !effort.z3_takes_over => answer,
            Answer::Unsettled(_) if !effort.z3_takes_over && self.problem.known.len() > LARGE => {
                answer
            }
            Answer::Unsettled(_) | Answer::OutOfBudget if effort.z3 > 0 => {
                self.ask_z3(terms, assumptions, effort).unwrap_or(answer)
            }
            _ => answer,
        }
    }

    fn search(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        effort: Effort,
        budget: &mut Budget,
    ) -> Result<Answer, OutOfBudget> {
        let (mut allowance, mut rounds) = (Budget::new(budget.left() / 3), 0);
        loop {
            self.find_edges(terms);
            assumptions
                .last()
                .into_iter()
                .for_each(|&goal| self.problem.focus(terms, goal));
            if let Outcome::Contradiction =
                self.problem
                    .search
                    .solve(terms, assumptions, true, budget)?
            {
                let proof = self.proof(terms, assumptions).ok_or(OutOfBudget)?;
                let (derivation, facts) = (&self.problem.search.derivation, &self.hypotheses.facts);
                let evidence = match self
                    .arithmetic
                    .is_behind(proof.last_step(), derivation, facts)
                {
                    true => Evidence::Arithmetic(proof),
                    false => Evidence::NormalForms(proof),
                };
                return Ok(Answer::Contradictory(evidence));
            }
            if self.problem.is_full() {
                return Err(OutOfBudget);
            }
            let is_thorough = effort.generations > 0;
            let reach = Reach {
                all_equalities: is_thorough,
                allowance: &mut allowance,
            };
            let has_learnt = self.apply_rules(terms, reach, budget)?;
            rounds += 1;
            let needs_instances = is_thorough && (!has_learnt || rounds > ROUNDS_OF_RULES_ALONE);
            if needs_instances && self.release_axioms(terms) || has_learnt {
                continue;
            }
            budget.spend(self.problem.model_cost())?;
            let answer = self.review(terms, assumptions, effort, &[]);
            let evaluated = std::mem::take(&mut self.problem.instances.evaluated);
            budget.charge(evaluated / EVALUATED_PER_STEP);
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }

    /// Adds what the completed rules have against the search's assignment. Says whether there was anything.
    fn apply_rules(
        &mut self,
        terms: &mut Terms,
        mut reach: Reach,
        budget: &mut Budget,
    ) -> Result<bool, OutOfBudget> {
        let Some(paths) = &self.paths else {
            return Ok(false);
        };
        let lemmas = paths.lemmas(terms, &self.problem, &mut reach, budget)?;
        let has_learnt = !lemmas.is_empty();
        for (clause, rule) in lemmas {
            self.problem.add_lemma(terms, Term::TRUE, &clause, rule);
        }
        Ok(has_learnt)
    }

    /// Makes the instances that were held back. Says whether any were.
    fn release_axioms(&mut self, terms: &mut Terms) -> bool {
        let were_held = self.problem.instances.release(terms);
        if were_held {
            let first = self.problem.instances.take_first_generation(terms);
            self.problem.instantiate(terms, &first);
        }
        were_held
    }
}
