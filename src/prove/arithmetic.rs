//! The part of a case that normal forms do not understand: sums, products, bits and changes of width.
//!
//! A case seldom has much of it, and its pieces have little to do with one another. So only those that a model gets
//! wrong are put to Z3, as a plain conjunction in which every read of memory is a variable.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Effort;
use super::search::Search;
use super::smt::{Question, Reply, Smt};
use crate::base::IdVec;
use crate::logic::derivation::{Derivation, Rule, StepId};
use crate::logic::{Model, Node, Sort, Term, Terms};
use crate::rewrite::closure::Cell;

#[derive(Debug, Default)]
pub struct Arithmetic {
    /// The facts that Z3 has found true of all numbers, and for each step so far whether it rests on one.
    laws: FxHashSet<Term>,
    uses_laws: IdVec<StepId, bool>,
    /// The atoms that Z3 has not found to clash, with its values.
    solutions: FxHashMap<Vec<Term>, Vec<(Term, u128)>>,
}

pub enum Finding {
    /// It denies some of the atoms.
    Law(Term),
    /// Those of the numbers that are not computed. There are none if Z3 gave up.
    Values(Vec<(Term, u128)>),
}

impl Arithmetic {
    /// Puts the atoms to Z3, with a part of the units that a whole question may take. Also returns the cost in steps.
    pub fn examine(
        &mut self,
        terms: &mut Terms,
        atoms: Vec<Term>,
        smt: &mut Smt,
        units: u32,
    ) -> (Finding, u64) {
        if let Some(solved) = self.solutions.get(&atoms) {
            return (Finding::Values(solved.clone()), 0);
        }
        let (own, images) = terms.excerpt(atoms.iter().copied(), |it| is_computed(terms.node(it)));
        let image = |atom: &Term| images[&atom.positive()].negated_if(atom.is_negated());
        let formulas = Vec::from_iter(atoms.iter().map(image));
        // A round number, so that the solver's limit seldom has to change.
        let limit = (units / 4).next_power_of_two();
        let (reply, units) = smt.check(Question::Atoms, &own, &formulas, limit);
        let steps = Effort::STEPS_PER_Z3_ATOM * (4 + atoms.len() as u64)
            + Effort::STEPS_PER_Z3_UNIT * units;
        let mut solved = Vec::new();
        match reply {
            Reply::Contradictory(core) => {
                let law = terms.any(core.into_iter().map(|position| !atoms[position]));
                if self.laws.insert(law) {
                    return (Finding::Law(law), steps);
                }
            }
            Reply::Satisfiable(values) => {
                // Pointers are left out, since Z3 would put every object at the same few addresses.
                let is_number = |term| {
                    matches!(terms.sort(term), Sort::Int(_)) && !is_computed(terms.node(term))
                };
                let values = Model::new(values);
                let numbers = images.iter().filter(|&(&term, _)| is_number(term));
                solved.extend(numbers.map(|(&term, &image)| (term, values.evaluate(&own, image))));
            }
            Reply::OutOfBudget => {}
        }
        self.solutions.insert(atoms, solved.clone());
        (Finding::Values(solved), steps)
    }

    /// Whether the step rests on a law.
    pub fn is_behind(&mut self, last: StepId, derivation: &Derivation, facts: &[Term]) -> bool {
        if self.laws.is_empty() {
            return false;
        }
        for step in derivation.iter().skip(self.uses_laws.len()) {
            let does = match &step.rule {
                &Rule::Fact(index) => self.laws.contains(&facts[index]),
                Rule::Resolution(cited) => cited.iter().any(|&step| self.uses_laws[step]),
                _ => false,
            };
            self.uses_laws.push(does);
        }
        self.uses_laws[last]
    }
}

/// Whether the term is computed from its operands, and is not just some number.
fn is_computed(node: Node) -> bool {
    !matches!(node, Node::Variable(_) | Node::Apply(..) | Node::Ite(..))
}

/// The operands and the result of an operation, or the sides of a comparison.
fn quantities(terms: &Terms, term: Term) -> impl Iterator<Item = Term> {
    let result = (terms.sort(term) != Sort::Bool).then_some(term);
    terms.node(term).children().chain(result)
}

/// Atoms that are true in the search's case, and that are tied by their numbers to what the model gets wrong.
pub fn doubtful_atoms(search: &Search, terms: &mut Terms, model: &Model) -> Vec<Term> {
    let class = |term| search.forms.normal_form(term).0;
    let as_assigned = |atom: Term| atom.negated_if(search.assignment.value(atom) == Some(false));
    let mut uses = FxHashMap::<Cell, SmallVec<[Term; 2]>>::default();
    let mut values = FxHashMap::<Cell, u128>::default();
    let mut classes = IndexSet::<Cell, FxBuildHasher>::default();
    let mut constraints = IndexSet::<Term, FxBuildHasher>::default();
    let mut disequalities = Vec::new();
    for &term in search.relevance.terms() {
        let (node, sort) = (terms.node(term), terms.sort(term));
        let is_operation = match node {
            Node::Constant(_) => !sort.has_offsets(),
            _ => matches!(node, Node::Binary(..) | Node::Resize(..)),
        };
        let is_unequal = matches!(node, Node::Equal(..)) && as_assigned(term) != term;
        let is_comparison = is_unequal || matches!(node, Node::Less(..));
        let is_right = match sort {
            Sort::Bool => !is_comparison || model.holds(terms, as_assigned(term)),
            _ => {
                let (root, offset) = search.forms.normal_form(term);
                let base = model.evaluate(terms, term).wrapping_sub(offset.into()) & sort.mask();
                base == root.map_or(0, |root| *values.entry(root).or_insert(base))
            }
        };
        if !is_right && (is_operation || is_comparison) {
            constraints.insert(term);
            classes.extend(quantities(terms, term).filter_map(class));
        } else if !is_right {
            classes.extend(class(term));
        }
        // To keep two numbers apart is easy unless both are tied down already.
        if is_unequal {
            disequalities.push(term);
        } else if is_operation || is_comparison {
            for root in quantities(terms, term).filter_map(class) {
                uses.entry(root).or_default().push(term);
            }
        }
    }
    let mut next = 0;
    while let Some(&root) = classes.get_index(next) {
        next += 1;
        for term in uses.remove(&root).into_iter().flatten() {
            constraints.insert(term);
            classes.extend(quantities(terms, term).filter_map(class));
        }
    }
    disequalities.retain(|&atom| {
        (quantities(terms, atom).filter_map(class)).all(|root| classes.contains(&root))
    });
    constraints.extend(disequalities);

    let mut atoms = Vec::new();
    let mut firsts = IndexMap::<Cell, (Term, u64), FxBuildHasher>::default();
    let mut waiting = Vec::from_iter(constraints.iter().copied());
    while let Some(term) = waiting.pop() {
        let (node, sort) = (terms.node(term), terms.sort(term));
        let operands = node.children().filter(|_| is_computed(node));
        waiting.extend(operands.filter(|&operand| constraints.insert(operand)));
        if sort == Sort::Bool {
            atoms.push(as_assigned(term));
        } else if !matches!(node, Node::Offset(..)) {
            let same = match search.forms.normal_form(term) {
                (None, value) => terms.constant(sort, value.into()),
                (Some(root), offset) => {
                    let &mut (first, own) = firsts.entry(root).or_insert((term, offset));
                    terms.offset(first, offset.wrapping_sub(own) & sort.mask() as u64)
                }
            };
            atoms.extend((same != term).then(|| terms.equal_atom(term, same)));
        }
    }
    atoms.sort_unstable();
    atoms
}
