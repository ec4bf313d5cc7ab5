//! Reads a model off a consistent search: each class of the normal forms gets a value of its own.
//!
//! The search does not understand all of arithmetic, so the model is a guess until it has been evaluated.

use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::Problem;
use crate::logic::bits::Sign;
use crate::logic::{Model, Node, Sort, Term, Terms};
use crate::rewrite::closure::Cell;

struct Builder<'a> {
    problem: &'a Problem,
    terms: &'a Terms,
    /// Classes that hold an arithmetic term, which decides their value.
    computed: FxHashMap<Cell, Term>,
    roots: FxHashMap<Cell, u128>,
    taken: FxHashSet<u128>,
    pointer_count: u128,
    next_integer: u128,
}

/// The terms that are `solved` get those values.
pub fn read(problem: &Problem, terms: &Terms, solved: &[(Term, u128)]) -> Model {
    let (computed, roots, taken) = Default::default();
    let mut builder = Builder {
        problem,
        terms,
        computed,
        roots,
        taken,
        pointer_count: 0,
        next_integer: 0,
    };
    let forms = &problem.search.forms;
    for sign in [Sign::Unsigned, Sign::Signed] {
        let mut solution = forms.order(sign).solution();
        solution.retain(|&(term, _)| problem.ordered.contains(&(sign, terms.sort(term))));
        solution.sort_unstable();
        for (term, number) in solution {
            if let (Some(root), offset) = forms.normal_form(term) {
                builder
                    .roots
                    .entry(root)
                    .or_insert((number as u128).wrapping_sub(offset.into()));
            }
            builder.taken.insert(number as u128);
        }
    }
    let mut relevant = problem.search.relevance.terms().to_vec();
    relevant.sort_unstable();
    for &term in &relevant {
        match terms.node(term) {
            Node::Constant(value) if terms.sort(term).has_offsets() => {
                _ = builder.taken.insert(value)
            }
            Node::Constant(_) | Node::Binary(..) | Node::Resize(..) => {
                if let (Some(root), _) = forms.normal_form(term) {
                    builder.roots.remove(&root);
                    builder.computed.entry(root).or_insert(term);
                }
            }
            _ => {}
        }
    }
    for &(term, value) in solved {
        if let (Some(root), offset) = forms.normal_form(term) {
            builder
                .roots
                .insert(root, value.wrapping_sub(offset.into()));
            builder.taken.insert(value);
        }
    }
    let mut values = FxHashMap::with_capacity_and_hasher(relevant.len() / 2, Default::default());
    for &term in &relevant {
        let key = match terms.node(term) {
            Node::Variable(symbol) => (symbol, 0),
            Node::Apply(function, argument) => (function, builder.value(argument)),
            _ => continue,
        };
        values.entry(key).or_insert_with(|| builder.value(term));
    }
    Model::new(values)
}

impl Builder<'_> {
    fn value(&mut self, term: Term) -> u128 {
        let (search, sort) = (&self.problem.search, self.terms.sort(term));
        if sort == Sort::Bool {
            return (search.assignment.value(term) == Some(true)).into();
        }
        let (root, offset) = search.forms.normal_form(term);
        let base = root.map_or(0, |root| {
            self.roots
                .get(&root)
                .copied()
                .unwrap_or_else(|| self.choose(root, sort))
        });
        base.wrapping_add(offset.into()) & sort.mask()
    }

    fn choose(&mut self, root: Cell, sort: Sort) -> u128 {
        // Taking the term out first ends the recursion where a class depends on itself.
        let value = if let Some(term) = self.computed.remove(&root) {
            let value = match self.terms.node(term) {
                Node::Binary(operator, a, b) => {
                    operator.apply(self.value(a), self.value(b), sort.width())
                }
                Node::Resize(sign, a) => {
                    sign.resize(self.value(a), self.terms.sort(a).width(), sort.width())
                }
                _ => self.terms.value(term).expect("the rest are constants"),
            };
            value.wrapping_sub(self.problem.search.forms.normal_form(term).1.into())
        } else if sort == Sort::Pointer {
            self.pointer_count += 1;
            self.pointer_count * u128::from(Model::SPACING)
        } else {
            while !self.taken.insert(self.next_integer) {
                self.next_integer += 1;
            }
            self.next_integer
        };
        *self.roots.entry(root).or_insert(value)
    }
}
