//! Holds a model against all that the search left out, and gives the search what it turns out to lack.

use rustc_hash::FxHashMap;

use super::arithmetic::Finding;
use super::smt::{Question, Reply};
use super::{Answer, Effort, Evidence, Prover, arithmetic, model};
use crate::logic::{Model, Node, Sort, Term, Terms};

impl Prover {
    /// Reads a model off the search's case, with the `solved` numbers in it. Nothing if the model shows that the search
    /// lacked something, which it now has.
    pub(super) fn review(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        effort: Effort,
        solved: &[(Term, u128)],
    ) -> Option<Answer> {
        let model = model::read(&self.problem, terms, solved);
        if self.problem.wake_facts(terms, &model) {
            return None;
        }
        let mut formulas = assumptions
            .iter()
            .copied()
            .chain(self.problem.relevant_roots());
        let is_model = formulas.all(|formula| model.holds(terms, formula));
        drop(formulas);
        let mistaken = match is_model {
            true => Vec::new(),
            false => self.mistaken_equalities(terms, &model),
        };
        let violated = self
            .problem
            .take_violated(terms, &model, effort.generations);
        if !mistaken.is_empty() || !violated.is_empty() {
            for (a, b) in mistaken {
                self.problem.add_trichotomy(terms, a, b);
            }
            self.problem.instantiate(terms, &violated);
            return None;
        }
        if is_model {
            return Some(Answer::Satisfiable(model));
        }
        let is_affordable = self.last_cost < u64::from(effort.z3) * Effort::STEPS_PER_Z3_UNIT / 2;
        if !is_affordable {
            return Some(Answer::Unsettled(model));
        }
        if !solved.is_empty() {
            return self.split_on_addresses(terms, model);
        }
        self.asked_z3 = true;
        let atoms = arithmetic::doubtful_atoms(&self.problem.search, terms, &model);
        let (finding, steps) = self
            .arithmetic
            .examine(terms, atoms, &mut self.smt, effort.z3);
        self.last_cost += steps;
        match finding {
            Finding::Law(law) => {
                self.hypotheses.facts.push(law);
                self.problem.add_law(terms, &self.hypotheses);
                None
            }
            Finding::Values(solved) if solved.is_empty() => self.split_on_addresses(terms, model),
            Finding::Values(solved) => self.review(terms, assumptions, effort, &solved),
        }
    }

    /// Arithmetic may bring two reads to one address, though the search has given them different values. It is then
    /// made to choose whether the addresses are equal.
    fn split_on_addresses(&mut self, terms: &mut Terms, model: Model) -> Option<Answer> {
        let (search, mut firsts) = (&self.problem.search, FxHashMap::default());
        let mut pairs = Vec::new();
        for &read in search.relevance.terms() {
            if let Node::Apply(function, address) = terms.node(read) {
                let cell = (function, model.evaluate(terms, address));
                let &mut (first, same) = firsts.entry(cell).or_insert((read, address));
                let differs = search.forms.normal_form(first) != search.forms.normal_form(read);
                pairs.extend(differs.then_some((read, address, same)));
            }
        }
        let count = self.split_equalities.len();
        for (read, a, b) in pairs {
            let are_equal = terms.equal_atom(a, b);
            if self.split_equalities.insert(are_equal) {
                self.problem.add_companions(terms, read, &[are_equal]);
                self.problem.search.agenda.reopen(are_equal);
            }
        }
        (self.split_equalities.len() == count).then_some(Answer::Unsettled(model))
    }

    /// Integers that the search takes to differ, that are equal in the model, and that have not been split on.
    fn mistaken_equalities(&mut self, terms: &Terms, model: &Model) -> Vec<(Term, Term)> {
        let denied = self
            .problem
            .search
            .assignment
            .trail
            .iter()
            .filter(|&&it| it.is_negated() && self.problem.search.relevance.contains(it));
        let mistaken = denied.filter_map(|&formula| match terms.node(formula) {
            Node::Equal(a, b)
                if matches!(terms.sort(a), Sort::Int(..=64)) && !model.holds(terms, formula) =>
            {
                self.split_equalities.insert(formula).then_some((a, b))
            }
            _ => None,
        });
        mistaken.collect()
    }

    pub(super) fn ask_z3(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        effort: Effort,
    ) -> Option<Answer> {
        const MOST_ROUNDS: usize = 12;
        self.asked_z3 = true;
        self.release_axioms(terms);
        // Z3 takes its formulas on trust, so the kernel sees each lemma first.
        for lemma in std::mem::take(&mut self.problem.lemmas) {
            let checked = self.checker.check_lemma(terms, &self.hypotheses, &lemma);
            debug_assert!(checked.is_ok(), "the kernel refused a lemma: {checked:?}");
            self.checked_lemmas.extend(checked);
        }
        for _ in 0..MOST_ROUNDS {
            let cone = self.problem.cone(terms, assumptions);
            let mut roots = self.problem.roots.clone();
            roots.retain(|root| cone[root.node_index()]);
            let formulas = [&roots, &self.checked_lemmas, assumptions].concat();
            let (reply, units) = self.smt.check(Question::Whole, terms, &formulas, effort.z3);
            self.last_cost += Effort::STEPS_PER_Z3_CALL + Effort::STEPS_PER_Z3_UNIT * units;
            let model = match reply {
                Reply::Contradictory(_) => return Some(Answer::Contradictory(Evidence::Z3)),
                Reply::Satisfiable(values) => Model::new(values),
                Reply::OutOfBudget => return None,
            };
            let is_met = |trigger: Term| cone[trigger.node_index()];
            let violated =
                (self.problem.instances).take_violated(terms, &model, is_met, effort.generations);
            if violated.is_empty() {
                return Some(Answer::Satisfiable(model));
            }
            self.problem.instantiate(terms, &violated);
        }
        None
    }
}
