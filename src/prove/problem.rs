//! Turns formulas into the clauses and cells of a search, and notes where universal hypotheses could be used.

use fixedbitset::FixedBitSet;

use super::instances::{Instances, Occasion};
use super::search::Search;
use crate::logic::bits::Sign;
use crate::logic::derivation::{Rule, Step};
use crate::logic::{Hypotheses, Model, Node, Sort, Term, Terms};

/// How many formulas near a goal are split on before any other.
const FOCUS: usize = 200;

#[derive(Debug, Default)]
pub struct Problem {
    pub search: Search,
    pub instances: Instances,
    /// Every term that the search knows, children first.
    pub known: Vec<Term>,
    /// The facts, instances and limits that have been added.
    pub roots: Vec<Term>,
    /// The clauses that the completed rules have given.
    pub lemmas: Vec<Step>,
    /// By node: whether it is known, and the last `focus` that met it.
    marks: Vec<(bool, u32)>,
    focus_count: u32,
    fact_count: usize,
    /// The facts that have been true in every model without the search's seeing to it.
    idle_facts: Vec<Term>,
    /// The sorts that some atom compares, and with which sign.
    pub ordered: Vec<(Sign, Sort)>,
    /// The integer offset terms, and for each entry of `ordered` how many of them it has seen.
    sums: Vec<Term>,
    sums_seen: Vec<usize>,
    /// Pointers whose limits say nothing so far, since no constant is as high.
    limited: Vec<Term>,
    highest_address: i64,
    /// With more terms than this, no further instance is made.
    pub most_terms: Option<usize>,
}

impl Problem {
    fn is_known(&self, term: Term) -> bool {
        self.marks.get(term.node_index()).is_some_and(|mark| mark.0)
    }

    pub fn is_full(&self) -> bool {
        self.most_terms.is_some_and(|most| self.known.len() > most)
    }

    /// Nothing if the search has not decided the formula, or does not know it.
    pub fn value(&self, formula: Term) -> Option<bool> {
        let assignment = &self.search.assignment;
        self.is_known(formula).then(|| assignment.value(formula))?
    }

    /// Takes in terms that are not the program's own, and that matter whenever `trigger` does.
    pub fn add_companions(&mut self, terms: &Terms, trigger: Term, new: &[Term]) {
        for &term in new {
            self.add_terms(terms, term, 1);
            self.search.relevance.attach(trigger, term);
        }
    }

    /// Adds a clause that follows from the universals.
    pub fn add_lemma(&mut self, terms: &Terms, trigger: Term, clause: &[Term], rule: Rule) {
        self.add_companions(terms, trigger, clause);
        self.search.add_clause(terms, clause, rule.clone());
        let clause = clause.into();
        self.lemmas.push(Step { clause, rule });
    }

    /// Takes in the hypotheses that are new, the formulas, and the instances that their own terms call for.
    pub fn include(&mut self, terms: &mut Terms, hypotheses: &Hypotheses, formulas: &[Term]) {
        let is_new =
            self.fact_count < hypotheses.facts.len() || self.instances.are_behind(hypotheses);
        if !is_new
            && !self.known.is_empty()
            && formulas.iter().all(|&formula| self.is_known(formula))
        {
            return;
        }
        self.add_terms(terms, Term::TRUE, 0);
        self.instances.catch_up(terms, hypotheses, &self.known);
        for (index, &fact) in hypotheses.facts.iter().enumerate().skip(self.fact_count) {
            self.add_root(terms, fact, Rule::Fact(index), 0);
            self.idle_facts.push(fact);
        }
        self.fact_count = hypotheses.facts.len();
        formulas
            .iter()
            .for_each(|&formula| self.add_terms(terms, formula, 0));
        let first = self.instances.take_first_generation(terms);
        self.instantiate(terms, &first);
    }

    /// Adds each universal at its pointer. The terms that this makes are one generation further from the program.
    pub fn instantiate(&mut self, terms: &mut Terms, occasions: &[Occasion]) {
        for &Occasion {
            universal,
            pointer,
            trigger,
            generation,
        } in occasions
        {
            if self.is_full() {
                break;
            }
            let (instance, is_new) = self.instances.make(terms, universal, pointer);
            if instance == Term::TRUE {
                continue;
            }
            if is_new {
                let rule = Rule::Instance(universal, pointer);
                self.add_root(terms, instance, rule, generation + 1);
            }
            self.search.relevance.attach(trigger, instance);
        }
        self.add_side_conditions(terms);
    }

    /// Adds that two integers are equal or ordered, which lets the order see that they differ.
    pub fn add_trichotomy(&mut self, terms: &mut Terms, a: Term, b: Term) {
        let known = self.ordered.iter().find(|(_, sort)| *sort == terms.sort(a));
        let sign = known.map_or(Sign::Signed, |&(sign, _)| sign);
        let clause = [
            terms.equal_atom(a, b),
            terms.less_atom(sign, a, b),
            terms.less_atom(sign, b, a),
        ];
        clause
            .iter()
            .for_each(|&formula| self.add_terms(terms, formula, 0));
        for &order in &clause[1..] {
            self.search.relevance.attach(clause[0], order);
        }
        self.search.add_clause(terms, &clause, Rule::Trichotomy);
        self.add_side_conditions(terms);
    }

    /// Takes in the last of the facts, which is true of any numbers. No model needs to be asked about it.
    pub fn add_law(&mut self, terms: &mut Terms, hypotheses: &Hypotheses) {
        self.add_root(
            terms,
            hypotheses.facts[self.fact_count],
            Rule::Fact(self.fact_count),
            u8::MAX,
        );
        self.fact_count += 1;
        self.add_side_conditions(terms);
    }

    /// By node: whether some case of the assumptions may make it relevant.
    pub fn cone(&self, terms: &Terms, assumptions: &[Term]) -> FixedBitSet {
        let mut waiting = [assumptions, &self.idle_facts, &[Term::TRUE]].concat();
        let mut is_met = FixedBitSet::with_capacity(self.marks.len());
        while let Some(term) = waiting.pop() {
            if !is_met.put(term.node_index()) {
                waiting.extend(terms.node(term).children());
                waiting.extend(self.search.relevance.companions(term));
            }
        }
        is_met
    }

    pub fn relevant_roots(&self) -> impl Iterator<Item = Term> {
        let roots = self.roots.iter().copied();
        roots.filter(|&root| self.search.relevance.contains(root))
    }

    /// The steps that it takes to read a model, and to hold the facts against it.
    pub fn model_cost(&self) -> u64 {
        (self.search.relevance.terms().len() + self.idle_facts.len()) as u64
    }

    /// Makes the facts relevant that are false in the model. Says whether any are.
    pub fn wake_facts(&mut self, terms: &Terms, model: &Model) -> bool {
        let (relevance, count) = (&mut self.search.relevance, self.idle_facts.len());
        for fact in self
            .idle_facts
            .extract_if(.., |&mut fact| !model.holds(terms, fact))
        {
            relevance.attach(Term::TRUE, fact);
        }
        self.idle_facts.len() < count
    }

    /// The instances that the search's case calls for, and that are false in the model.
    pub fn take_violated(
        &mut self,
        terms: &mut Terms,
        model: &Model,
        generation: u8,
    ) -> Vec<Occasion> {
        let is_relevant = |trigger| self.search.relevance.contains(trigger);
        self.instances
            .take_violated(terms, model, is_relevant, generation)
    }

    fn add_root(&mut self, terms: &Terms, formula: Term, rule: Rule, generation: u8) {
        self.add_terms(terms, formula, generation);
        self.search.add_clause(terms, &[formula], rule);
        self.roots.push(formula);
    }

    fn add_side_conditions(&mut self, terms: &mut Terms) {
        for pointer in std::mem::take(&mut self.limited) {
            let limit = terms
                .limit(pointer)
                .expect("only terms with limits are listed");
            if limit as i64 > self.highest_address {
                self.limited.push(pointer);
                continue;
            }
            let limit = terms.constant(Sort::Pointer, limit.into());
            let below = terms.less_atom(Sign::Signed, pointer, limit);
            self.add_root(terms, below, Rule::Limit(pointer), u8::MAX);
            self.search.relevance.attach(pointer, below);
        }
        self.sums_seen.resize(self.ordered.len(), 0);
        for index in 0..self.ordered.len() {
            let (sign, sort) = self.ordered[index];
            for position in
                std::mem::replace(&mut self.sums_seen[index], self.sums.len())..self.sums.len()
            {
                let sum = self.sums[position];
                if terms.sort(sum) == sort
                    && let Some(wraps) = terms.wraps(sign, sum)
                {
                    self.add_terms(terms, wraps.0, u8::MAX);
                    self.search.relevance.attach(sum, wraps.0);
                    self.search.extend_forms(terms, |forms, values| {
                        forms.register_sum(terms, values, sum, wraps)
                    });
                }
            }
        }
    }

    fn add_terms(&mut self, terms: &Terms, root: Term, generation: u8) {
        self.search.prepare(terms);
        if self.marks.len() < terms.node_count() {
            self.marks.resize(terms.node_count() + 64, (false, 0));
        }
        self.add_term(terms, root.positive(), generation);
    }

    fn add_term(&mut self, terms: &Terms, term: Term, generation: u8) {
        if std::mem::replace(&mut self.marks[term.node_index()].0, true) {
            return;
        }
        let (node, sort) = (terms.node(term), terms.sort(term));
        node.children()
            .for_each(|child| self.add_term(terms, child.positive(), generation));
        self.known.push(term);
        self.search.relevance.register(term, node);
        self.search.extend_forms(terms, |forms, assignment| {
            forms.register(terms, assignment, term)
        });

        let mut define = |clause: &[Term]| {
            self.search
                .add_clause(terms, clause, Rule::Definition(term))
        };
        match node {
            Node::Constant(_) if sort == Sort::Bool => define(&[term]),
            Node::And(a, b) => [&[!term, a][..], &[!term, b], &[term, !a, !b]]
                .into_iter()
                .for_each(define),
            Node::Ite(condition, a, b) if sort == Sort::Bool => {
                for (taken, branch) in [(condition, a), (!condition, b)] {
                    define(&[!taken, !term, branch]);
                    define(&[!taken, term, !branch]);
                }
            }
            _ if sort == Sort::Bool => self.search.agenda.promote(term),
            _ => {}
        }
        match node {
            Node::Constant(address) if sort == Sort::Pointer => {
                self.highest_address = self.highest_address.max(address as i64);
            }
            // A list that ends needs no further instances.
            Node::Equal(Term::NULL, _) if generation > 0 => self.search.agenda.reopen(term),
            // Pointers that nothing pins down get low addresses in a model.
            Node::Less(_, _, b) if terms.sort(b) == Sort::Pointer => {
                self.search
                    .agenda
                    .reopen(term.negated_if(terms.value(b).is_none()));
            }
            Node::Less(sign, a, _) if !self.ordered.contains(&(sign, terms.sort(a))) => {
                self.ordered.push((sign, terms.sort(a)));
            }
            Node::Offset(..) if sort != Sort::Pointer => self.sums.push(term),
            Node::Apply(..) => self.instances.notice(terms, term, generation),
            _ => {}
        }
        self.limited.extend(terms.limit(term).map(|_| term));
    }

    /// Puts the atoms of the goal, and of the instances at its pointers, first on the agenda, the nearest foremost.
    pub fn focus(&mut self, terms: &Terms, goal: Term) {
        self.focus_count += 1;
        self.search.agenda.clear();
        let mut near = vec![goal.positive()];
        let mut next = 0;
        while let Some(&term) = near.get(next).filter(|_| near.len() < FOCUS) {
            next += 1;
            for neighbour in terms.node(term).children().chain(self.instances.at(term)) {
                if std::mem::replace(&mut self.marks[neighbour.node_index()].1, self.focus_count)
                    != self.focus_count
                {
                    near.push(neighbour.positive());
                }
            }
        }
        for term in near.into_iter().rev() {
            if self.search.agenda.stamp(term) > 0 && self.search.assignment.value(term).is_none() {
                self.search.agenda.promote(term);
            }
        }
    }
}
