//! Values for the symbols, and what terms then come to.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Node, Sort, Symbol, Term, Terms};

/// Whatever is not listed is zero, false or NULL.
#[derive(Debug, Clone, Default)]
pub struct Model {
    /// By symbol and argument. A variable's argument is zero.
    values: FxHashMap<(Symbol, u128), u128>,
    /// By term, without its sign. A run touches few of the terms of a large problem.
    evaluated: RefCell<FxHashMap<Term, u128>>,
}

impl Model {
    pub fn new(values: FxHashMap<(Symbol, u128), u128>) -> Self {
        Self {
            values,
            evaluated: RefCell::default(),
        }
    }

    /// Pointers that nothing pins down lie this far apart, which leaves them below any limit that a program sets.
    pub const SPACING: u64 = 1 << 28;

    /// The model with each address replaced, in arguments and in values.
    pub fn with_pointers(&self, terms: &Terms, moved: impl Fn(u64) -> u64) -> Self {
        let entry = |(&(symbol, argument), &value): (&(Symbol, u128), &u128)| {
            let value = if terms[symbol].sort == Sort::Pointer {
                moved(value as u64).into()
            } else {
                value
            };
            ((symbol, moved(argument as u64).into()), value)
        };
        Self::new(self.values.iter().map(entry).collect())
    }

    pub fn holds(&self, terms: &Terms, formula: Term) -> bool {
        self.evaluate(terms, formula) == 1
    }

    pub fn evaluate(&self, terms: &Terms, term: Term) -> u128 {
        self.value(terms, term, &mut self.evaluated.borrow_mut())
    }

    /// For each symbol, every argument at which it was given a value, in order, with that value.
    pub fn tables(&self) -> BTreeMap<Symbol, Vec<(u128, u128)>> {
        let mut tables = BTreeMap::<Symbol, Vec<_>>::new();
        self.values
            .iter()
            .for_each(|(&(symbol, argument), &value)| {
                tables.entry(symbol).or_default().push((argument, value))
            });
        tables.values_mut().for_each(|table| table.sort_unstable());
        tables
    }

    /// Whether `body` holds with this address for its variable. `open` lists the subterms that hold it, in order.
    pub fn holds_at(&self, terms: &Terms, open: &[Term], body: Term, address: u64) -> bool {
        let mut evaluated = self.evaluated.borrow_mut();
        evaluated.insert(Term::BOUND, address.into());
        let value = self.value(terms, body, &mut evaluated);
        open.iter().for_each(|term| _ = evaluated.remove(term));
        value == 1
    }

    fn value(&self, terms: &Terms, term: Term, evaluated: &mut FxHashMap<Term, u128>) -> u128 {
        let positive = evaluated.get(&term.positive()).copied().unwrap_or_else(|| {
            let sort = terms.sort(term);
            let mut of = |child| self.value(terms, child, evaluated);
            let listed =
                |symbol, argument| self.values.get(&(symbol, argument)).copied().unwrap_or(0);
            let value = match terms.node(term) {
                Node::Constant(value) => value,
                Node::Bound => unreachable!("only closed terms have values"),
                Node::Variable(symbol) => listed(symbol, 0),
                Node::Apply(symbol, argument) => listed(symbol, of(argument)),
                Node::Offset(base, offset) => (of(base) + u128::from(offset)) & sort.mask(),
                Node::Ite(condition, a, b) => {
                    let taken = if of(condition) == 1 { a } else { b };
                    of(taken)
                }
                Node::And(a, b) => (of(a) == 1 && of(b) == 1).into(),
                Node::Equal(a, b) => (of(a) == of(b)).into(),
                Node::Less(sign, a, b) => sign.less(of(a), of(b), terms.sort(a).width()).into(),
                Node::Binary(operator, a, b) => operator.apply(of(a), of(b), sort.width()),
                Node::Resize(sign, a) => sign.resize(of(a), terms.sort(a).width(), sort.width()),
            };
            evaluated.insert(term.positive(), value);
            value
        });
        positive ^ u128::from(term.is_negated())
    }
}
