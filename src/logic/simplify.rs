//! The constructors of terms. Each returns a term that means the same as what was asked for, in every model.

use rustc_hash::FxHashMap;

use super::bits::{Operator, Sign};
use super::{Node, Sort, Term, Terms};

/// How many nested `ite`s a comparison is pushed through. Without a limit, long chains would be copied for each use.
const LIFT_DEPTH: u32 = 12;

/// Two operands, where none is zero, and a constant to add to their sum or difference.
type Balance = ([Option<Term>; 2], u64);

impl Terms {
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (a.min(b), a.max(b));
        if a == Term::TRUE || a == b {
            return b;
        }
        if a == Term::FALSE || a == !b {
            return Term::FALSE;
        }
        if let (Some((x, first)), Some((y, second))) = (self.pinned(a), self.pinned(b))
            && x == y
            && first != second
        {
            return Term::FALSE;
        }
        if let Node::And(x, y) = self.node(b) {
            match (b.is_negated(), x == a || y == a, x == !a || y == !a) {
                (false, true, _) => return b,
                (false, _, true) => return Term::FALSE,
                (true, _, true) => return a,
                _ => {}
            }
        }
        self.intern(Node::And(a, b), Sort::Bool)
    }

    /// The term that a formula equates with a constant, and that constant.
    fn pinned(&self, formula: Term) -> Option<(Term, u128)> {
        match self.node(formula) {
            Node::Equal(a, b) if !formula.is_negated() => {
                let by = |term, constant| Some((term, self.value(constant)?));
                by(a, b).or(by(b, a))
            }
            _ => None,
        }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        !self.and(!a, !b)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        !self.and(a, !b)
    }

    pub fn all(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        formulas
            .into_iter()
            .fold(Term::TRUE, |sum, formula| self.and(sum, formula))
    }

    pub fn any(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        !self.all(formulas.into_iter().map(|formula| !formula))
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition.is_negated() {
            return self.ite(!condition, otherwise, then);
        }
        let branch = |term: Term, taken: bool| match self.node(term) {
            Node::Ite(inner, a, b) if inner == condition => {
                if taken { a } else { b }.negated_if(term.is_negated())
            }
            _ if term.positive() == condition => Term::from_bool(taken != term.is_negated()),
            _ => term,
        };
        let (then, otherwise) = (branch(then, true), branch(otherwise, false));
        match (then, otherwise) {
            _ if condition == Term::TRUE || then == otherwise => then,
            (Term::TRUE, _) => self.or(condition, otherwise),
            (Term::FALSE, _) => self.and(!condition, otherwise),
            (_, Term::TRUE) => self.or(!condition, then),
            (_, Term::FALSE) => self.and(condition, then),
            _ => self.intern(Node::Ite(condition, then, otherwise), self.sort(then)),
        }
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if self.sort(a) == Sort::Bool {
            return self.ite(a, b, !b);
        }
        self.compare(None, a, b, LIFT_DEPTH)
    }

    pub fn less(&mut self, sign: Sign, a: Term, b: Term) -> Term {
        self.compare(Some(sign), a, b, LIFT_DEPTH)
    }

    /// `a = b` as an atom, even where it could be simplified.
    pub fn equal_atom(&mut self, a: Term, b: Term) -> Term {
        self.intern(Node::Equal(a.min(b), a.max(b)), Sort::Bool)
    }

    /// `a < b` as an atom, even where it could be simplified.
    pub fn less_atom(&mut self, sign: Sign, a: Term, b: Term) -> Term {
        self.intern(Node::Less(sign, a, b), Sort::Bool)
    }

    /// `a < b` in the given order, or `a = b` without one.
    fn compare(&mut self, order: Option<Sign>, a: Term, b: Term, depth: u32) -> Term {
        if let Some(value) = self.evident(order, a, b) {
            return Term::from_bool(value);
        }
        for (term, other, is_left) in [(a, b, true), (b, a, false)] {
            let sides = |term| {
                if is_left {
                    (term, other)
                } else {
                    (other, term)
                }
            };
            if let Node::Ite(condition, x, y) = self.node(term) {
                let (x, y) = (sides(x), sides(y));
                if depth > 0
                    && [x, y]
                        .iter()
                        .any(|&(a, b)| self.evident(order, a, b).is_some())
                {
                    let x = self.compare(order, x.0, x.1, depth - 1);
                    let y = self.compare(order, y.0, y.1, depth - 1);
                    return self.ite(condition, x, y);
                }
            }
            // C widens before it compares. Undoing that keeps the comparison on the terms that hypotheses speak of.
            if let Node::Resize(sign, narrow) = self.node(term)
                && (order != Some(Sign::Unsigned) || sign == Sign::Unsigned)
                && let Some(other) = self.narrowed(other, sign, self.sort(narrow))
            {
                let (a, b) = if is_left {
                    (narrow, other)
                } else {
                    (other, narrow)
                };
                return self.compare(order.map(|_| sign), a, b, depth);
            }
        }
        if let Some(sign) = order {
            return self.less_atom(sign, a, b);
        }
        let ((base_a, offset_a), (base_b, offset_b)) = (self.split_offset(a), self.split_offset(b));
        let shift = match (self.value(a), self.value(b)) {
            (Some(_), _) => offset_b,
            (_, Some(_)) => offset_a,
            _ if offset_a != 0 && offset_a == offset_b => {
                return self.compare(None, base_a, base_b, depth);
            }
            _ => 0,
        };
        if shift == 0 {
            return self.equal_atom(a, b);
        }
        let (a, b) = (
            self.offset(a, shift.wrapping_neg()),
            self.offset(b, shift.wrapping_neg()),
        );
        self.compare(None, a, b, depth)
    }

    /// The truth of a comparison, where the two terms show it by themselves.
    fn evident(&self, order: Option<Sign>, a: Term, b: Term) -> Option<bool> {
        let width = self.sort(a).width();
        match (order, self.value(a), self.value(b)) {
            (None, Some(a), Some(b)) => Some(a == b),
            (None, Some(value), None) => self.lies_below(b, value).then_some(false),
            (None, None, Some(value)) => self.lies_below(a, value).then_some(false),
            (None, None, None) => {
                (self.split_offset(a).0 == self.split_offset(b).0).then_some(a == b)
            }
            (Some(sign), Some(a), Some(b)) => Some(sign.less(a, b, width)),
            (Some(sign), value_a, value_b) => {
                let (least, greatest) = sign.extremes(width);
                (a == b || value_a == Some(greatest) || value_b == Some(least)).then_some(false)
            }
        }
    }

    fn lies_below(&self, term: Term, address: u128) -> bool {
        let (base, offset) = self.split_offset(term);
        self.limit(base)
            .is_some_and(|limit| (address as u64).wrapping_sub(offset) as i64 >= limit as i64)
    }

    /// The term of the narrower sort `narrow` that extends to `wide`, if there plainly is one.
    fn narrowed(&mut self, wide: Term, sign: Sign, narrow: Sort) -> Option<Term> {
        let (from, to) = (narrow.width(), self.sort(wide).width());
        match self.node(wide) {
            _ if from >= to => None,
            Node::Resize(other, inner) if other == sign && self.sort(inner) == narrow => {
                Some(inner)
            }
            Node::Constant(value) if sign.resize(value & narrow.mask(), from, to) == value => {
                Some(self.constant(narrow, value))
            }
            _ => None,
        }
    }

    /// `term + offset`, wrapping, for a sort that has offsets.
    pub fn offset(&mut self, term: Term, offset: u64) -> Term {
        if offset == 0 {
            return term;
        }
        if let Some(lifted) = self.lift(term, |terms, branch| terms.offset(branch, offset)) {
            return lifted;
        }
        let sort = self.sort(term);
        if let Some(value) = self.value(term) {
            return self.constant(sort, value + u128::from(offset));
        }
        let (base, before) = self.split_offset(term);
        match before.wrapping_add(offset) & sort.mask() as u64 {
            0 => base,
            sum => self.intern(Node::Offset(base, sum), sort),
        }
    }

    /// The result has the sort of `a`. The operands have one width.
    pub fn binary(&mut self, operator: Operator, a: Term, b: Term) -> Term {
        let sort = self.sort(a);
        let commutes = matches!(
            operator,
            Operator::Add | Operator::Multiply | Operator::And | Operator::Or | Operator::Xor
        );
        match (operator, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => self.constant(sort, operator.apply(a, b, sort.width())),
            (_, Some(_), None) if commutes && sort == self.sort(b) => self.binary(operator, b, a),
            (Operator::Add, _, Some(b)) if sort.has_offsets() => self.offset(a, b as u64),
            (Operator::Subtract, _, Some(b)) if sort.has_offsets() => {
                self.offset(a, (b as u64).wrapping_neg())
            }
            (Operator::Add | Operator::Subtract, None, None)
                if let Some(simpler) = self.conserved(operator, a, b) =>
            {
                simpler
            }
            (Operator::Subtract, ..) if self.split_offset(a).0 == self.split_offset(b).0 => self
                .constant(
                    sort,
                    self.split_offset(a)
                        .1
                        .wrapping_sub(self.split_offset(b).1)
                        .into(),
                ),
            (Operator::Multiply | Operator::And, _, Some(0)) => self.constant(sort, 0),
            (
                Operator::Or | Operator::Xor | Operator::ShiftLeft | Operator::ShiftRight(_),
                _,
                Some(0),
            ) => a,
            (Operator::Multiply | Operator::Divide(_), _, Some(1)) if sort.width() > 1 => a,
            (_, _, Some(_))
                if let Some(lifted) = self.lift(a, |terms, a| terms.binary(operator, a, b)) =>
            {
                lifted
            }
            (_, Some(_), _)
                if let Some(lifted) = self.lift(b, |terms, b| terms.binary(operator, a, b)) =>
            {
                lifted
            }
            _ => self.intern(Node::Binary(operator, a, b), sort),
        }
    }

    /// The sum or difference of two choices on one condition, if it is the same either way, as when each branch adds
    /// to one of two counters.
    fn conserved(&mut self, operator: Operator, a: Term, b: Term) -> Option<Term> {
        let (Node::Ite(..), Sort::Int(..=64)) = (self.node(a), self.sort(a)) else {
            return None;
        };
        let (bases, offset) = self.balance(operator, [a, b], &mut FxHashMap::default());
        (bases[0] != Some(a)).then(|| {
            let zero = self.constant(self.sort(a), 0);
            let [a, b] = bases.map(|base| base.unwrap_or(zero));
            let rest = self.binary(operator, a, b);
            self.offset(rest, offset)
        })
    }

    fn balance(
        &self,
        operator: Operator,
        operands: [Term; 2],
        known: &mut FxHashMap<[Term; 2], Balance>,
    ) -> Balance {
        let [(a, x), (b, y)] = operands.map(|term| match self.value(term) {
            Some(value) => (None, value as u64),
            None => (Some(self.split_offset(term).0), self.split_offset(term).1),
        });
        let mut inner = ([a, b], 0);
        if let (Some(a), Some(b)) = (a, b)
            && let (Node::Ite(c, a1, a2), Node::Ite(d, b1, b2)) = (self.node(a), self.node(b))
            && c == d
        {
            inner = known.get(&[a, b]).copied().unwrap_or_else(|| {
                let sides = [[a1, b1], [a2, b2]].map(|side| self.balance(operator, side, known));
                let agreed = if sides[0] == sides[1] {
                    sides[0]
                } else {
                    inner
                };
                *known.entry([a, b]).or_insert(agreed)
            });
        }
        let outer = operator.apply(x.into(), y.into(), self.sort(operands[0]).width());
        let offset = (outer + u128::from(inner.1)) & self.sort(operands[0]).mask();
        (inner.0, offset as u64)
    }

    pub fn resize(&mut self, sign: Sign, term: Term, to: Sort) -> Term {
        let from = self.sort(term);
        match self.node(term) {
            _ if from == to => term,
            Node::Constant(value) => {
                self.constant(to, sign.resize(value, from.width(), to.width()))
            }
            Node::Resize(inner_sign, inner) if to.width() <= from.width() => {
                self.resize(inner_sign, inner, to)
            }
            Node::Resize(inner_sign, inner)
                if self.sort(inner).width() < from.width()
                    && (inner_sign == sign || inner_sign == Sign::Unsigned) =>
            {
                self.resize(inner_sign, inner, to)
            }
            _ if let Some(lifted) =
                self.lift(term, |terms, branch| terms.resize(sign, branch, to)) =>
            {
                lifted
            }
            _ => self.intern(
                Node::Resize(
                    if to.width() > from.width() {
                        sign
                    } else {
                        Sign::Unsigned
                    },
                    term,
                ),
                to,
            ),
        }
    }

    /// Applies `operation` to both branches of a choice between constants.
    fn lift(&mut self, term: Term, operation: impl Fn(&mut Terms, Term) -> Term) -> Option<Term> {
        let Node::Ite(condition, a, b) = self.node(term) else {
            return None;
        };
        self.value(a).and(self.value(b))?;
        let (a, b) = (operation(self, a), operation(self, b));
        Some(self.ite(condition, a, b))
    }

    /// The atom that says that the term `base + k` passes the greatest or the least number, and `k` as a signed number.
    pub fn wraps(&mut self, sign: Sign, term: Term) -> Option<(Term, i128)> {
        let (edge, step) = self.wrapping_edge(sign, term)?;
        let (base, edge) = (
            self.split_offset(term).0,
            self.constant(self.sort(term), edge),
        );
        Some((
            if step > 0 {
                self.less_atom(sign, edge, base)
            } else {
                self.less_atom(sign, base, edge)
            },
            step,
        ))
    }

    /// The atom that [`Self::wraps`] has made for this offset term.
    pub fn known_wraps(&self, sign: Sign, term: Term) -> Term {
        let (edge, step) = self.wrapping_edge(sign, term).expect("it is an offset");
        let (base, edge) = (
            self.split_offset(term).0,
            self.known(Node::Constant(edge), self.sort(term)),
        );
        self.known(
            if step > 0 {
                Node::Less(sign, edge, base)
            } else {
                Node::Less(sign, base, edge)
            },
            Sort::Bool,
        )
    }

    /// The last value of `base` at which `base + k` does not wrap, and `k`.
    fn wrapping_edge(&self, sign: Sign, term: Term) -> Option<(u128, i128)> {
        let Node::Offset(_, offset) = self.node(term) else {
            return None;
        };
        let sort = self.sort(term);
        let step = Sign::Signed.number(offset.into(), sort.width());
        let (least, greatest) = sign.extremes(sort.width());
        Some((
            if step > 0 { greatest } else { least }.wrapping_sub(step as u128) & sort.mask(),
            step,
        ))
    }

    /// `body` with `value` for its bound variable.
    pub fn substitute(&mut self, body: Term, value: Term) -> Term {
        let open = self.subterms([body], |term| self.has_bound(term));
        self.substitute_along(&open, body, value)
    }

    /// [`Self::substitute`], given the subterms of `body` that hold the variable, children first.
    pub fn substitute_along(&mut self, open: &[Term], body: Term, value: Term) -> Term {
        self.rebuild(open, body, |_| value)
    }

    /// The term with other terms in the place of some variables.
    pub fn replace(&mut self, term: Term, images: &FxHashMap<Term, Term>) -> Term {
        let all = self.subterms([term], |_| true);
        self.rebuild(&all, term, |leaf| {
            images.get(&leaf).copied().unwrap_or(leaf)
        })
    }

    /// Makes the subterms in `open` anew, from the images of the leaves among them.
    fn rebuild(&mut self, open: &[Term], body: Term, image_of_leaf: impl Fn(Term) -> Term) -> Term {
        let mut closed: Vec<Term> = Vec::with_capacity(open.len());
        let image = |closed: &[Term], term: Term| match open.binary_search(&term.positive()) {
            Ok(index) => closed[index].negated_if(term.is_negated()),
            Err(_) => term,
        };
        for &term in open {
            let new = |child| image(&closed, child);
            let result = match self.node(term) {
                Node::Bound | Node::Constant(_) | Node::Variable(_) => image_of_leaf(term),
                Node::Apply(function, a) => self.apply(function, new(a)),
                Node::Offset(a, offset) => self.offset(new(a), offset),
                Node::Ite(a, b, c) => self.ite(new(a), new(b), new(c)),
                Node::And(a, b) => self.and(new(a), new(b)),
                Node::Equal(a, b) => self.equal(new(a), new(b)),
                Node::Less(sign, a, b) => self.less(sign, new(a), new(b)),
                Node::Binary(operator, a, b) => self.binary(operator, new(a), new(b)),
                Node::Resize(sign, a) => self.resize(sign, new(a), self.sort(term)),
            };
            closed.push(result);
        }
        image(&closed, body)
    }
}
