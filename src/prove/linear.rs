//! Bit-vectors as bounded integers, for formulas that only add, scale and compare. The translation is exact, and Z3
//! settles a chain of sums in it long before it has built their adders.
//!
//! Any other operation gives any number, within what bounds a remainder or a mask sets. Only `unsat` then counts.

use rustc_hash::FxHashMap;
use z3::FuncDecl;
use z3::ast::{BV, Bool, Dynamic, Int};

use crate::base::Id;
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Node, Sort, Term, Terms};

/// Each bit-vector is its signed number.
pub struct Linear<'a> {
    terms: &'a Terms,
    made: FxHashMap<Term, Dynamic>,
    /// That each unknown is a number of its width.
    pub ranges: Vec<Bool>,
    pub is_exact: bool,
}

fn number(value: impl ToString) -> Int {
    value.to_string().parse().expect("it is a numeral")
}

/// Half as many as there are numbers of this width.
fn half(width: u32) -> Int {
    number(1_u128 << (width - 1))
}

fn whole(width: u32) -> Int {
    1_u128
        .checked_shl(width)
        .map_or_else(|| half(width) * 2, number)
}

/// The number of this width for one that is at most a whole turn away.
fn wrapped(value: Int, width: u32) -> Int {
    let (half, whole) = (half(width), whole(width));
    value.ge(&half).ite(
        &(&value - &whole),
        &value.lt(-&half).ite(&(&value + &whole), &value),
    )
}

/// The number of this width for any other.
fn truncated(value: Int, width: u32) -> Int {
    let half = half(width);
    Bool::and(&[value.ge(-&half), value.lt(&half)])
        .ite(&value, &((&value + &half).modulo(whole(width)) - &half))
}

impl<'a> Linear<'a> {
    /// The terms are children first.
    pub fn new(terms: &'a Terms, subterms: &[Term]) -> Self {
        let mut linear = Self {
            terms,
            made: FxHashMap::default(),
            ranges: Vec::new(),
            is_exact: true,
        };
        for &term in subterms {
            let made =
                (linear.translate(term)).unwrap_or_else(|| linear.anything(terms.sort(term)));
            linear.made.insert(term, made);
        }
        linear
    }

    fn formula(&self, term: Term) -> Bool {
        let positive = self.made[&term.positive()]
            .as_bool()
            .expect("it is a formula");
        if term.is_negated() {
            positive.not()
        } else {
            positive
        }
    }

    /// Each term as a formula or a bit-vector, so that a model is read in one way.
    pub fn into_bits(self) -> FxHashMap<Term, Dynamic> {
        let bits = |term, made: Dynamic| {
            made.as_int().map_or(made, |it| {
                BV::from_int(&it, self.terms.sort(term).width()).into()
            })
        };
        self.made
            .into_iter()
            .map(|(term, made)| (term, bits(term, made)))
            .collect()
    }

    fn number(&self, sign: Sign, term: Term) -> Int {
        let signed = self.made[&term]
            .as_int()
            .expect("it is a pointer or an integer");
        match sign {
            Sign::Signed => signed,
            Sign::Unsigned => signed
                .lt(0)
                .ite(&(&signed + whole(self.terms.sort(term).width())), &signed),
        }
    }

    fn unknown(&mut self, name: usize, arguments: &[Term], sort: Sort) -> Dynamic {
        let range = if sort == Sort::Bool {
            z3::Sort::bool()
        } else {
            z3::Sort::int()
        };
        let function = FuncDecl::new(
            name as u32,
            &vec![&z3::Sort::int(); arguments.len()],
            &range,
        );
        let value = function.apply(
            &arguments
                .iter()
                .map(|it| &self.made[it] as _)
                .collect::<Vec<_>>(),
        );
        if let Some(value) = value.as_int() {
            self.ranges
                .extend([value.ge(-half(sort.width())), value.lt(half(sort.width()))]);
        }
        value
    }

    fn anything(&mut self, sort: Sort) -> Dynamic {
        self.is_exact = false;
        match sort {
            Sort::Bool => Bool::fresh_const("any").into(),
            _ => self.at_most(sort.width(), Sign::Signed, []),
        }
    }

    /// Some number that lies between zero and each bound whose condition holds.
    fn at_most(
        &mut self,
        width: u32,
        sign: Sign,
        bounds: impl IntoIterator<Item = (Bool, Int)>,
    ) -> Dynamic {
        self.is_exact = false;
        let value = Int::fresh_const("bounded");
        let least = if sign == Sign::Signed {
            -half(width)
        } else {
            number(0)
        };
        self.ranges
            .extend([value.ge(&least), value.lt(&least + whole(width))]);
        for (condition, bound) in bounds {
            self.ranges
                .push(condition.implies(Bool::and(&[value.ge(0), value.le(bound)])));
        }
        wrapped(value, width).into()
    }

    fn translate(&mut self, term: Term) -> Option<Dynamic> {
        let (terms, sort, width) = (
            self.terms,
            self.terms.sort(term),
            self.terms.sort(term).width(),
        );
        let (signed, constant) = (
            |it| self.number(Sign::Signed, it),
            |bits| number(Sign::Signed.number(bits, width)),
        );
        let power = |shift| {
            Some(number(
                1_u128 << terms.value(shift).filter(|&it| it < width.into())?,
            ))
        };
        Some(match terms.node(term) {
            Node::Constant(_) if sort == Sort::Bool => Bool::from_bool(true).into(),
            Node::Constant(bits) => constant(bits).into(),
            Node::Variable(symbol) => self.unknown(symbol.index(), &[], sort),
            Node::Apply(symbol, argument) if terms.sort(argument) != Sort::Bool => {
                self.unknown(symbol.index(), &[argument], sort)
            }
            Node::Offset(base, offset) => {
                wrapped(signed(base) + constant(offset.into()), width).into()
            }
            Node::Ite(a, b, c) if sort == Sort::Bool => self
                .formula(a)
                .ite(&self.formula(b), &self.formula(c))
                .into(),
            Node::Ite(a, b, c) => self.formula(a).ite(&signed(b), &signed(c)).into(),
            Node::And(a, b) => Bool::and(&[self.formula(a), self.formula(b)]).into(),
            Node::Equal(a, b) => signed(a).eq(signed(b)).into(),
            Node::Less(sign, a, b) => self.number(sign, a).lt(self.number(sign, b)).into(),
            Node::Resize(sign, a) if terms.sort(a).width() < width => self.number(sign, a).into(),
            Node::Resize(_, a) => truncated(signed(a), width).into(),
            Node::Binary(Operator::Add, a, b) => wrapped(signed(a) + signed(b), width).into(),
            Node::Binary(Operator::Subtract, a, b) => wrapped(signed(a) - signed(b), width).into(),
            Node::Binary(Operator::Multiply, a, b) if terms.value(b).is_some() => {
                truncated(signed(a) * signed(b), width).into()
            }
            Node::Binary(operator @ (Operator::Divide(sign) | Operator::Remainder(sign)), a, b)
                if terms
                    .value(b)
                    .is_some_and(|bits| Sign::Signed.number(bits, width) > 1) =>
            {
                // C rounds towards zero.
                let (dividend, divisor) = (self.number(sign, a), signed(b));
                let quotient = dividend
                    .lt(0)
                    .ite(&-(-&dividend).div(&divisor), &dividend.div(&divisor));
                if operator == Operator::Divide(sign) {
                    quotient
                } else {
                    dividend - quotient * divisor
                }
                .into()
            }
            Node::Binary(Operator::Remainder(sign), a, b) => {
                let [dividend, divisor] = [a, b].map(|operand| self.number(sign, operand));
                let is_natural = Bool::and(&[dividend.ge(0), divisor.gt(0)]);
                self.at_most(width, sign, [(is_natural, divisor - 1)])
            }
            Node::Binary(Operator::ShiftLeft, a, b) if let Some(factor) = power(b) => {
                truncated(signed(a) * factor, width).into()
            }
            Node::Binary(Operator::ShiftRight(sign), a, b) if let Some(factor) = power(b) => {
                wrapped(self.number(sign, a).div(factor), width).into()
            }
            Node::Binary(Operator::And, a, b)
                if let Some(mask) = terms.value(b)
                    && mask < sort.mask()
                    && (mask + 1).is_power_of_two() =>
            {
                signed(a).modulo(number(mask + 1)).into()
            }
            Node::Binary(Operator::And, a, b) => {
                let bounds = [a, b]
                    .map(|operand| (Bool::from_bool(true), self.number(Sign::Unsigned, operand)));
                self.at_most(width, Sign::Unsigned, bounds)
            }
            Node::Bound | Node::Apply(..) | Node::Binary(..) => return None,
        })
    }
}
