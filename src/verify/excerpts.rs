//! Proves a check from just the hypotheses that lie near it, in a problem of its own.
//!
//! A question to the whole problem costs at least its size, so a question about each of many operations costs the
//! square. Between cut points, an excerpt has only one operation and the axioms as they were guessed before it. Leaving
//! a hypothesis out can lose a proof, but never make one.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::base::{Budget, Id, IdVec};
use crate::logic::{Hypotheses, Node, Origin, Sort, Symbol, Term, Terms, Universal};
use crate::prove::{Answer, Effort, Prover};
use crate::vc::{Check, PathId, Paths};

/// How often the symbols of what has been taken may call for more.
const ROUNDS: usize = 4;
/// The definitions that an excerpt may open: two fields at each statement of an operation.
const MOST_DEFINITIONS: usize = 12;
/// A wide excerpt also looks back through so many at which the axioms hold.
const LOOK_BACK: usize = 4;
const DEPTH: usize = 6;
const FEW_PREDICATES: usize = 16;
const GENERATIONS: u8 = 3;
/// The join of many branches has a case for each.
const STEPS_PER_TERM: u64 = 200;
/// Instances may make an excerpt so many times as large, and add so many terms more. One that proves its check is smaller.
const GROWTH: usize = 8;
const FREE_TERMS: usize = 8_000;

#[derive(Debug, Clone, Copy)]
enum Statement {
    Fact(Term),
    /// It holds on the paths that the item's `scopes` give.
    Condition(Term),
    Universal(Universal),
}

#[derive(Debug)]
struct Item {
    statement: Statement,
    symbols: Vec<Symbol>,
    /// In order and apart, as [`Paths::spans`] numbers the paths.
    scopes: Vec<Range<u32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Width {
    /// Only what speaks of no pointer or number but those at hand.
    Narrow,
    Wide,
}

pub struct Excerpts {
    items: Vec<Item>,
    /// By symbol: the items that it calls for.
    called: Vec<SmallVec<[u32; 2]>>,
    /// The Boolean variables of the items.
    coins: FxHashMap<Symbol, Term>,
    /// They say what is live. Where each call adds one, they would lead an excerpt on to all the calls.
    has_few_predicates: bool,
    premises: FxHashSet<Term>,
    spans: IdVec<PathId, Range<u32>>,
}

/// The subterms that lie under fewer than [`DEPTH`] reads. A cursor's term holds every step that it has taken.
fn near(terms: &Terms, formulas: impl IntoIterator<Item = Term>) -> FxHashSet<Term> {
    let (mut found, mut deeper) = (FxHashSet::default(), Vec::from_iter(formulas));
    for _ in 0..DEPTH {
        let mut waiting = std::mem::take(&mut deeper);
        while let Some(term) = waiting.pop().map(Term::positive) {
            match terms.node(term) {
                _ if !found.insert(term) => {}
                Node::Apply(_, argument) if !terms.has_bound(term) => deeper.push(argument),
                node => waiting.extend(node.children()),
            }
        }
    }
    found
}

fn symbols_of(terms: &Terms, subterms: &FxHashSet<Term>) -> Vec<Symbol> {
    let symbol = |&term: &Term| match terms.node(term) {
        Node::Variable(symbol) | Node::Apply(symbol, _) => Some(symbol),
        _ => None,
    };
    let mut symbols = Vec::from_iter(subterms.iter().filter_map(symbol));
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}

impl Statement {
    fn formula(self) -> Term {
        match self {
            Self::Fact(formula) | Self::Condition(formula) => formula,
            Self::Universal(universal) => universal.body,
        }
    }
}

impl Excerpts {
    pub fn new(terms: &Terms, paths: &Paths, hypotheses: &Hypotheses) -> Self {
        // Many branches may state one formula, and it is looked at once.
        let (spans, mut conditions) = (
            paths.spans(),
            IndexMap::<_, Vec<_>, FxBuildHasher>::default(),
        );
        for (path, last) in paths.ends() {
            conditions
                .entry(last)
                .or_default()
                .push(spans[path].clone());
        }
        let conditions = conditions.into_iter().map(|(formula, mut scopes)| {
            scopes.sort_unstable_by_key(|scope| scope.start);
            scopes.dedup_by(|inner, outer| inner.start < outer.end);
            (Statement::Condition(formula), scopes)
        });
        let facts = hypotheses
            .facts
            .iter()
            .map(|&it| (Statement::Fact(it), Vec::new()));
        let universals = hypotheses
            .universals
            .iter()
            .map(|&it| (Statement::Universal(it), Vec::new()));
        let item = |(statement, scopes): (Statement, _)| Item {
            statement,
            symbols: symbols_of(terms, &near(terms, [statement.formula()])),
            scopes,
        };
        let items = Vec::from_iter(facts.chain(conditions).chain(universals).map(item));
        let mut uses = vec![0usize; terms.symbol_count()];
        for symbol in items.iter().flat_map(|item| &item.symbols) {
            uses[symbol.index()] += 1;
        }
        let mut called = vec![SmallVec::new(); terms.symbol_count()];
        for (index, item) in items.iter().enumerate() {
            for symbol in item.callers(terms, &uses) {
                called[symbol.index()].push(index as u32);
            }
        }
        let formulas = items.iter().map(|item| item.statement.formula());
        let coin = |term| match terms.node(term) {
            Node::Variable(symbol) if terms.sort(term) == Sort::Bool => Some((symbol, term)),
            _ => None,
        };
        let coins: FxHashMap<_, _> = terms
            .subterms(formulas, |_| true)
            .into_iter()
            .filter_map(coin)
            .collect();
        let symbols = items.iter().flat_map(|item| &item.symbols);
        let predicates =
            symbols.filter(|&&it| terms[it].sort == Sort::Bool && !coins.contains_key(&it));
        Self {
            has_few_predicates: FxHashSet::from_iter(predicates).len() <= FEW_PREDICATES,
            items,
            called,
            coins,
            premises: FxHashSet::default(),
            spans,
        }
    }

    pub fn suppose(&mut self, premises: &[Term]) {
        self.premises = premises.iter().copied().collect();
    }

    /// What is supposed of the symbol, if it is a selector.
    fn premise(&self, symbol: Symbol) -> Option<Term> {
        let coin = *self.coins.get(&symbol)?;
        [coin, !coin]
            .into_iter()
            .find(|premise| self.premises.contains(premise))
    }

    /// The premises with which an excerpt proves the check, if one does. Each try may take so many steps.
    pub fn prove(
        &self,
        terms: &Terms,
        check: Check,
        steps: u64,
        budget: &mut Budget,
    ) -> Option<Vec<Term>> {
        let mut tried = 0;
        for width in [Width::Narrow, Width::Wide] {
            let (taken, premises) = self.select(terms, check, width);
            if taken.len() == std::mem::replace(&mut tried, taken.len()) && !taken.is_empty() {
                return None;
            }
            match decide(terms, &taken, &premises, check.formula, steps, budget) {
                Answer::Contradictory(_) => return Some(premises),
                Answer::OutOfBudget => return None,
                Answer::Satisfiable(_) | Answer::Unsettled(_) => {}
            }
        }
        None
    }

    fn select(&self, terms: &Terms, check: Check, width: Width) -> (Vec<Statement>, Vec<Term>) {
        let mut symbols: IndexSet<Symbol, FxBuildHasher> =
            symbols_of(terms, &near(terms, [check.formula]))
                .into_iter()
                .collect();
        let place = self.spans[check.path].start;
        let mut taken = IndexSet::<u32, FxBuildHasher>::default();
        // The functions of which the guesses have failed, so that only their definitions say anything.
        let mut unguessed = FxHashSet::default();
        let mut definitions = 0;
        let mut look_back = if width == Width::Wide { LOOK_BACK } else { 0 };
        let mut rounds = ROUNDS;
        while rounds > 0 {
            let before = taken.len();
            for position in 0..symbols.len() {
                let caller = symbols[position];
                for &index in &self.called[caller.index()] {
                    let item = &self.items[index as usize];
                    let is_at_hand = |symbol: &Symbol| {
                        self.coins.contains_key(symbol)
                            || self.has_few_predicates && terms[*symbol].sort == Sort::Bool
                            || symbols.contains(symbol)
                    };
                    let is_wanted = match item.statement {
                        _ if taken.contains(&index) => false,
                        Statement::Universal(_) | Statement::Fact(_)
                            if item.symbols.iter().any(|symbol| self.is_denied(*symbol)) =>
                        {
                            unguessed.insert(caller);
                            false
                        }
                        Statement::Condition(_) if !item.holds_at(place) => false,
                        Statement::Universal(universal) if is_definition(universal) => {
                            let is_all_there_is = unguessed.contains(&caller);
                            let is_opened = definitions < MOST_DEFINITIONS
                                && (is_all_there_is || look_back > 0);
                            look_back -= usize::from(is_opened && !is_all_there_is);
                            definitions += usize::from(is_opened);
                            rounds = if is_opened { ROUNDS + 1 } else { rounds };
                            is_opened
                        }
                        Statement::Universal(_) => true,
                        _ => {
                            width == Width::Wide
                                || terms[caller].sort == Sort::Bool
                                || item.symbols.iter().all(is_at_hand)
                        }
                    };
                    if is_wanted {
                        taken.insert(index);
                        symbols.extend(&item.symbols);
                    }
                }
            }
            // A denied guess may come after the definition that it calls for.
            let is_done = taken.len() == before && unguessed.is_empty();
            rounds = if is_done { 0 } else { rounds - 1 };
        }
        taken.sort_unstable();
        let premises = symbols.iter().filter_map(|&symbol| self.premise(symbol));
        let statement = |&index: &u32| self.items[index as usize].statement;
        (taken.iter().map(statement).collect(), premises.collect())
    }

    fn is_denied(&self, selector: Symbol) -> bool {
        self.premise(selector).is_some_and(Term::is_negated)
    }
}

fn is_definition(universal: Universal) -> bool {
    matches!(universal.origin, Origin::Definition)
}

impl Item {
    fn holds_at(&self, place: u32) -> bool {
        let next = self.scopes.partition_point(|scope| scope.end <= place);
        self.scopes.get(next).is_some_and(|it| it.start <= place)
    }
    /// The symbols that make it worth a look. Those that occur all over, as liveness does, would call for everything.
    fn callers(&self, terms: &Terms, uses: &[usize]) -> Vec<Symbol> {
        let subterms = near(terms, [self.statement.formula()]);
        let is_truth = |symbol: &Symbol| terms[*symbol].sort == Sort::Bool;
        let mut callers = Vec::new();
        if let Statement::Universal(universal) = self.statement {
            let open = subterms.into_iter().filter(|&term| terms.has_bound(term));
            for term in universal
                .trigger
                .map_or_else(|| open.collect(), |trigger| vec![trigger])
            {
                if let Node::Apply(function, _) = terms.node(term) {
                    callers.push(function);
                }
            }
            if !callers.iter().all(is_truth) {
                callers.retain(|symbol| !is_truth(symbol));
            }
        } else {
            for term in subterms {
                if let Node::Variable(coin) = terms.node(term)
                    && is_truth(&coin)
                {
                    callers.push(coin);
                }
            }
            let rarest = self.symbols.iter().copied();
            callers.extend(rarest.min_by_key(|symbol| (is_truth(symbol), uses[symbol.index()])));
        }
        callers.sort_unstable();
        callers.dedup();
        callers
    }
}

/// Whether the statements and the premises leave room for the goal to be false.
fn decide(
    terms: &Terms,
    statements: &[Statement],
    premises: &[Term],
    goal: Term,
    steps: u64,
    budget: &mut Budget,
) -> Answer {
    let formulas = statements.iter().map(|statement| statement.formula());
    let formulas = formulas.chain(premises.iter().copied()).chain([goal]);
    let opened = near(terms, formulas.clone());
    let (mut terms, images) = terms.excerpt(formulas, |term| {
        !matches!(terms.node(term), Node::Apply(..))
            || terms.has_bound(term)
            || opened.contains(&term)
    });
    let image = |term: Term| images[&term.positive()].negated_if(term.is_negated());
    let mut hypotheses = Hypotheses::default();
    hypotheses.facts.extend(premises.iter().copied().map(image));
    for &statement in statements {
        let Statement::Universal(universal) = statement else {
            hypotheses.facts.push(image(statement.formula()));
            continue;
        };
        hypotheses.universals.push(Universal {
            body: image(universal.body),
            // A definition is here because it is needed, and must not wait for a model to show that.
            origin: if is_definition(universal) {
                Origin::Memory("the name of a field at a cut point")
            } else {
                universal.origin
            },
            trigger: universal
                .trigger
                .and_then(|trigger| images.get(&trigger).copied()),
        });
    }
    let effort = Effort {
        steps: budget
            .left()
            .min(steps + STEPS_PER_TERM * terms.node_count() as u64),
        generations: GENERATIONS,
        z3: 0,
        z3_takes_over: false,
    };
    let mut prover = Prover::new(hypotheses);
    prover.limit_terms(FREE_TERMS + GROWTH * terms.node_count());
    let answer = prover.decide(&mut terms, &[!image(goal)], effort);
    budget.charge(prover.last_cost + terms.requests);
    answer
}
