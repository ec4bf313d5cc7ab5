//! Integers, and pointers where they are used as numbers.

use super::ApproximationKind;
use super::generator::Generator;
use super::memory::Naming;
use super::memory::{Provenance, Storage, kind_of};
use super::needs::Fitness;
use super::ranges::{Ranges, Runs, exact_range};
use crate::ir::{Claim, ClaimKind, Type, TypeId, address};
use crate::logic::bits::{self, Operator, Sign};
use crate::logic::{Declaration, Node, Sort, Symbol, Term, Terms};

#[derive(Debug, Default)]
pub struct Numbers {
    pub(super) ranges: Ranges,
    pub(super) indices: super::cursors::Indices,
    /// Real addresses are not the model's own, so a proof converts with two unknown functions that undo each other.
    conversions: Option<(Symbol, Symbol)>,
    /// The pointer that each integer was made from.
    pointers: indexmap::IndexMap<Term, Term, rustc_hash::FxBuildHasher>,
    /// Bits of a converted pointer have been looked at.
    needs_alignment: bool,
    /// The values that stand for the results of overflows.
    overflows: rustc_hash::FxHashSet<Term>,
}

impl Numbers {
    pub fn is_overflow(&self, value: Term) -> bool {
        self.overflows.contains(&value)
    }

    pub fn converts_pointers(&self) -> bool {
        !self.pointers.is_empty()
    }

    /// The pointer that the number was made from, if it was.
    pub fn pointer_behind(&self, number: Term) -> Option<Term> {
        self.pointers.get(&number).copied()
    }

    /// The number that the pointer was made from, if it was.
    pub fn number_behind(&self, terms: &Terms, pointer: Term) -> Option<Term> {
        match terms.node(pointer) {
            Node::Apply(function, number)
                if self.conversions.is_some_and(|it| it.1 == function) =>
            {
                Some(number)
            }
            _ => None,
        }
    }
}

impl Generator<'_> {
    pub(super) fn with_constant(&mut self, operator: Operator, term: Term, value: u128) -> Term {
        let constant = self.terms.constant(self.terms.sort(term), value);
        self.terms.binary(operator, term, constant)
    }

    pub(super) fn truth_to_integer(&mut self, truth: Term, sort: Sort) -> Term {
        let (one, zero) = (self.terms.constant(sort, 1), self.terms.constant(sort, 0));
        self.terms.ite(truth, one, zero)
    }

    pub(super) fn less(&mut self, sign: Sign, a: Term, b: Term) -> Term {
        self.less_in(Runs::All, sign, a, b)
    }

    /// A comparison that the program makes. What earlier ones say of plain terms is left to the prover, which explains it.
    pub(super) fn less_here(&mut self, sign: Sign, a: Term, b: Term) -> Term {
        let is_computed = |mut term| loop {
            match self.terms.node(term) {
                Node::Resize(_, inner) => term = inner,
                node => break matches!(node, Node::Ite(..) | Node::Offset(..) | Node::Binary(..)),
            }
        };
        self.less_in(
            if is_computed(a) || is_computed(b) {
                Runs::OnThisPath
            } else {
                Runs::All
            },
            sign,
            a,
            b,
        )
    }

    fn less_in(&mut self, runs: Runs, sign: Sign, a: Term, b: Term) -> Term {
        match self.ranges([a, b], sign, runs) {
            Some((a, b)) if a.1 < b.0 => Term::TRUE,
            Some((a, b)) if a.0 >= b.1 => Term::FALSE,
            _ => self
                .compare_sums(Some(sign), a, b)
                .unwrap_or_else(|| self.terms.less(sign, a, b)),
        }
    }

    /// Compares `(wide) x + k`, which an annotation writes for `x + k`, in the width of `x`, where normal forms know it.
    fn compare_sums(&mut self, order: Option<Sign>, a: Term, b: Term) -> Option<Term> {
        let narrow = |term: Term| {
            let (base, step) = self.terms.split_offset(term);
            let Node::Resize(sign, inner) = self.terms.node(base) else {
                return None;
            };
            let (from, to) = (self.terms.sort(inner), self.terms.sort(term).width());
            let step = Sign::Signed.number(step.into(), to);
            (from != Sort::Pointer && (8..to).contains(&from.width()) && step.abs() < 64)
                .then_some((sign, inner, step))
        };
        let ((sign, x, step_x), (other_sign, y, step_y)) = (narrow(a)?, narrow(b)?);
        let gap = step_x - step_y;
        if sign != other_sign
            || self.terms.sort(x) != self.terms.sort(y)
            || gap == 0
            || order == Some(Sign::Unsigned)
        {
            return None;
        }
        let (sum, overflows) = (
            self.terms.offset(x, gap as u64),
            self.passes_end(sign, x, gap),
        );
        let compared = order.map_or_else(|| None, |_| Some(self.terms.less(sign, sum, y)));
        let compared = compared.unwrap_or_else(|| self.terms.equal(sum, y));
        Some(self.terms.ite(
            overflows,
            Term::from_bool(order.is_some() && gap < 0),
            compared,
        ))
    }

    /// Whether `term + step` lies outside the numbers of its sort.
    fn passes_end(&mut self, sign: Sign, term: Term, step: i128) -> Term {
        let sort = self.terms.sort(term);
        let (least, greatest) = sign.extremes(sort.width());
        let edge = self.terms.constant(
            sort,
            if step > 0 { greatest } else { least }.wrapping_sub(step as u128),
        );
        if step > 0 {
            self.less(sign, edge, term)
        } else {
            self.less(sign, term, edge)
        }
    }

    pub(super) fn equal(&mut self, a: Term, b: Term) -> Term {
        match (
            self.terms.sort(a),
            self.pointer_behind(a),
            self.pointer_behind(b),
        ) {
            (Sort::Pointer, ..) => self.same_pointer(a, b),
            (Sort::Bool, ..) => self.terms.equal(a, b),
            (_, Some(a), Some(b)) => self.same_pointer(a, b),
            (_, Some(pointer), None) if self.terms.value(b) == Some(0) => self.is_null(pointer),
            _ => match self.ranges([a, b], Sign::Signed, Runs::All) {
                Some((a, b)) if a.1 < b.0 || b.1 < a.0 => Term::FALSE,
                _ => self
                    .compare_sums(None, a, b)
                    .unwrap_or_else(|| self.terms.equal(a, b)),
            },
        }
    }

    /// Blocks lie apart in the model, but really one may start where another ends, or where a dead local was.
    fn same_pointer(&mut self, a: Term, b: Term) -> Term {
        if let Some(meet) = self.cursors_meet(a, b) {
            return meet;
        }
        let blocks = [a, b].map(|it| {
            self.terms
                .value(it)
                .and_then(|_| Some((it, self.block_of(it)?)))
        });
        if let [Some((a, first)), Some((b, second))] = blocks
            && first.start != second.start
            && !self.is_searching()
        {
            if self.may_share_tail([(a, first), (b, second)]) {
                return self.coin("the strings share their ends");
            }
            for (pointer, area, other) in [(a, first, second), (b, second, first)] {
                let (offset, reach) = (
                    self.distance_within(pointer, area.start),
                    self.reach(pointer),
                );
                let is_dead = self.is_live(kind_of(self.types, area.ty), area.start) == Term::FALSE;
                if offset == area.size && !self.types.is_raw(area.ty)
                    || is_dead
                        && self.storage(reach) == Some(Storage::Stack)
                        && !self.has_outlived(other, area)
                {
                    return self.coin("the addresses coincide");
                }
            }
        }
        let is_same = self.terms.equal(a, b);
        for (element, other) in [(a, b), (b, a)] {
            let (root, offset) = self.root_of(element);
            if let (None, Some(_)) = (self.terms.value(element), self.terms.value(other))
                && self.terms.value(root).is_some()
                && !self.is_searching()
                && !self.terms.has_bound(element)
                && let [Some(own), Some(next)] = [root, other].map(|start| self.block_of(start))
                && next.start == other
                && own.start != other
            {
                let (is_end, coincide) = (
                    self.terms.equal(offset, own.size),
                    self.coin("the addresses coincide"),
                );
                return self.terms.ite(is_end, coincide, is_same);
            }
        }
        is_same
    }

    /// Whether both point into string literals, as far from their ends. A linker may keep one in the other.
    fn may_share_tail(&mut self, pointers: [(Term, super::memory::Area); 2]) -> bool {
        let [a, b] = pointers.map(|(pointer, area)| {
            let reach = self.reach(pointer);
            self.global_at(reach)
                .filter(|&it| self.program.globals[it].is_literal())?;
            let offset = self.distance_within(pointer, area.start);
            Some((
                self.terms
                    .value(area.size)?
                    .wrapping_sub(self.terms.value(offset)?),
                area.size,
            ))
        });
        a.zip(b).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }

    /// Whether a block that is live now was there all through the life of a local that is not.
    fn has_outlived(&mut self, block: super::memory::Area, local: super::memory::Area) -> bool {
        let is_older = self.terms.value(block.start) < self.terms.value(local.start);
        is_older && self.is_live(kind_of(self.types, block.ty), block.start) == Term::TRUE
    }

    fn block_of(&mut self, pointer: Term) -> Option<super::memory::Area> {
        let reach = self.reach(pointer);
        self.enclosing(reach)
    }

    /// `a - b` in bytes.
    pub(super) fn distance(&mut self, a: Term, b: Term) -> Term {
        if let Some(bytes) = self.cursor_distance(a, b) {
            return bytes;
        }
        let [(root_a, from_a), (root_b, from_b)] = [a, b].map(|pointer| self.root_of(pointer));
        let (a, b) = if root_a == root_b {
            (from_a, from_b)
        } else {
            (self.pointer_to_integer(a), self.pointer_to_integer(b))
        };
        let distance = self.terms.binary(Operator::Subtract, a, b);
        self.terms.resize(Sign::Signed, distance, Sort::Int(64))
    }

    pub(super) fn pointer_less(&mut self, a: Term, b: Term) -> Term {
        if let Some([a, b]) = self.pointer_ranks(a, b) {
            return self.less(Sign::Signed, a, b);
        }
        let (a, b) = (self.pointer_to_integer(a), self.pointer_to_integer(b));
        self.terms.less(Sign::Unsigned, a, b)
    }

    /// Two numbers that are ordered as the pointers are, if those lie in one array.
    pub(super) fn pointer_ranks(&mut self, a: Term, b: Term) -> Option<[Term; 2]> {
        self.cursor_ranks(a, b).or_else(|| {
            let [(root_a, from_a), (root_b, from_b)] = [a, b].map(|pointer| self.root_of(pointer));
            (root_a == root_b).then_some([from_a, from_b])
        })
    }

    /// What a signed operation gives in the runs in which it does not overflow.
    pub(super) fn without_overflow(&self, number: Term) -> Term {
        match self.terms.node(number) {
            Node::Ite(_, anything, exact) | Node::Ite(_, exact, anything)
                if self.numbers.is_overflow(anything) =>
            {
                exact
            }
            _ => number,
        }
    }

    /// The block or opaque pointer from which a pointer is made, and how far it lies from there.
    pub(super) fn root_of(&mut self, pointer: Term) -> (Term, Term) {
        let (base, offset) = self.terms.split_offset(pointer);
        if let Some((first, scaled)) = self.scaled_index(base) {
            let (root, before) = self.root_of(first);
            let sum = self.terms.binary(Operator::Add, scaled, before);
            return (root, self.terms.offset(sum, offset));
        }
        let (root, offset) = match self
            .terms
            .value(base)
            .map(|address| address::split(address as u64))
        {
            Some((block, offset)) => (self.pointer(block), offset as u64),
            None => (base, offset),
        };
        (root, self.long(offset))
    }

    /// The sort of the numbers that pointers are cast to.
    pub(super) fn number_sort(&self) -> Sort {
        Sort::Int(self.types.pointer_width())
    }

    /// A search takes the model's addresses for the real ones, if they fit.
    fn addresses_are_numbers(&self) -> bool {
        self.is_searching() && self.types.pointer_width() == Sort::Pointer.width()
    }

    /// `(void *)number` in a proof. The argument of any unknown function has 64 bits.
    fn pointer_numbered(&mut self, number: Term) -> Term {
        let function = self.conversions().1;
        let argument = self.terms.resize(Sign::Unsigned, number, Sort::Int(64));
        self.terms.apply(function, argument)
    }

    /// The address that a constant stands for, if no object can lie there.
    fn address_of_nothing(&self, number: u128) -> Option<u64> {
        Some(address::of_number(
            number as u64,
            self.types.pointer_width(),
        ))
        .filter(|&address| !is_modelled_address(address))
    }

    fn conversions(&mut self) -> (Symbol, Symbol) {
        let number_sort = self.number_sort();
        let mut declare = |name: &str, sort| {
            self.terms.declare(Declaration {
                name: name.into(),
                sort,
                below: None,
            })
        };
        *self.numbers.conversions.get_or_insert_with(|| {
            (
                declare("(uintptr_t)%", number_sort),
                declare("(void *)%", Sort::Pointer),
            )
        })
    }

    pub(super) fn pointer_to_integer(&mut self, pointer: Term) -> Term {
        if let Some(address) = self
            .terms
            .value(pointer)
            .filter(|&it| !is_modelled_address(it as u64))
        {
            return self.terms.constant(self.number_sort(), address);
        }
        self.escape(pointer);
        let (root, offset) = self.root_of(pointer);
        self.origins.compared.insert(root);
        let number = match self.numbers.number_behind(&self.terms, root) {
            Some(number) => self
                .terms
                .resize(Sign::Unsigned, number, self.number_sort()),
            None if self.addresses_are_numbers() => {
                self.terms.resize(Sign::Unsigned, root, Sort::Int(64))
            }
            None => {
                let function = self.conversions().0;
                self.terms.apply(function, root)
            }
        };
        if self.terms.value(number).is_none() && !self.terms.has_bound(root) {
            self.numbers.pointers.insert(number, root);
        }
        let offset = self
            .terms
            .resize(Sign::Unsigned, offset, self.number_sort());
        self.terms.binary(Operator::Add, number, offset)
    }

    fn pointer_behind(&mut self, number: Term) -> Option<Term> {
        let (base, offset) = self.terms.split_offset(number);
        let pointer = *self.numbers.pointers.get(&base)?;
        let offset = bits::to_signed(offset.into(), self.types.pointer_width());
        Some(self.terms.offset(pointer, offset as u64))
    }

    pub(super) fn integer_to_pointer(&mut self, number: Term) -> Term {
        match self.terms.node(number) {
            _ if let Some(pointer) = self.pointer_behind(number) => pointer,
            Node::Constant(bits) if let Some(address) = self.address_of_nothing(bits) => {
                let pointer = self.pointer(address);
                self.memory
                    .poisons
                    .extend((pointer != Term::NULL).then_some(pointer));
                pointer
            }
            Node::Ite(condition, a, b)
                if [a, b]
                    .iter()
                    .all(|&it| !matches!(self.terms.node(it), Node::Ite(..))) =>
            {
                let (a, b) = (self.integer_to_pointer(a), self.integer_to_pointer(b));
                self.terms.ite(condition, a, b)
            }
            _ => {
                let pointer = match self.addresses_are_numbers() {
                    true => self.terms.resize(Sign::Unsigned, number, Sort::Pointer),
                    false => self.pointer_numbered(number),
                };
                if !self.terms.has_bound(number) {
                    self.adopt(pointer, TypeId::VOID_POINTER, Provenance::Run);
                    self.numbers.pointers.insert(number, pointer);
                }
                pointer
            }
        }
    }

    /// That the conversions undo each other, and that objects are aligned.
    pub(super) fn state_conversions(&mut self) {
        let Some((to_integer, _)) = self.numbers.conversions else {
            return;
        };
        let constants: Vec<Term> = self
            .memory
            .poisons
            .iter()
            .copied()
            .chain([Term::NULL])
            .collect();
        let sort = self.number_sort();
        let constants = constants
            .into_iter()
            .map(|it| (self.terms.resize(Sign::Unsigned, it, sort), it));
        let pairs: Vec<(Term, Term)> = constants.collect();
        for (number, pointer) in pairs.into_iter().chain(self.numbers.pointers.clone()) {
            let (there, back) = (
                self.terms.apply(to_integer, pointer),
                self.pointer_numbered(number),
            );
            for fact in [
                self.terms.equal(there, number),
                self.terms.equal(back, pointer),
            ] {
                self.add_fact(fact);
            }
            let is_original = self.terms.node(number) == Node::Apply(to_integer, pointer);
            if let Some(alignment) = self
                .alignment(pointer)
                .filter(|_| self.numbers.needs_alignment && is_original)
            {
                let (low, zero) = (
                    self.with_constant(Operator::And, number, (alignment - 1).into()),
                    self.terms.constant(sort, 0),
                );
                let fact = self.terms.equal(low, zero);
                self.add_fact(fact);
            }
        }
    }

    pub(super) fn alignment(&mut self, pointer: Term) -> Option<u64> {
        if let Node::Ite(_, a, b) = self.terms.node(pointer) {
            return Some(self.alignment(a)?.min(self.alignment(b)?));
        }
        let ty = match self.block_of(pointer).filter(|area| area.start == pointer) {
            _ if pointer == Term::NULL => return Some(16),
            Some(area) => area.ty,
            None => self.memory.entry_pointee(
                &self.terms,
                pointer,
                self.outline.forges_pointers(self.frames[0].function),
            )?,
        };
        // On x86 with 32 bits, even a `double` is aligned only as a pointer is.
        let element = self.types.element(ty);
        let of_scalar = self.types.size(element).min(self.types.pointer_size);
        Some(
            self.types
                .record(element)
                .map_or(of_scalar, |it| it.align)
                .max(1),
        )
    }

    pub(super) fn convert(&mut self, value: Term, from: TypeId, to: TypeId) -> Term {
        let (sort, (value, row)) = (self.sort(to), self.unmark(value));
        match (self.types[from], self.types[to]) {
            (Type::Pointer(before), Type::Pointer(pointee)) => {
                let is_bytes = |ty| ty != TypeId::VOID && self.types.is_raw(ty);
                if is_bytes(pointee)
                    && !is_bytes(self.types.element(before))
                    && !self.terms.has_bound(value)
                {
                    self.note_byte_view(value);
                }
                if self.types.record(before).is_some()
                    && pointee != TypeId::VOID
                    && !self.types.is_aggregate(pointee)
                {
                    self.memory.members.note(value, Naming::Scalars);
                }
                self.note_widening(value, before, pointee);
                self.note_cast(value, pointee);
                self.mark(value, row)
            }
            (Type::Pointer(_), _) => {
                self.note_stray(value);
                let number = self.pointer_to_integer(value);
                // gcc extends the sign where the integer is wider and clang does not, so only the low bits are known.
                if sort.width() > self.types.pointer_width() {
                    let is_signed = self.coin("a widened pointer keeps its sign");
                    let [signed, unsigned] = [Sign::Signed, Sign::Unsigned]
                        .map(|sign| self.terms.resize(sign, number, sort));
                    return self.terms.ite(is_signed, signed, unsigned);
                }
                self.terms.resize(Sign::Unsigned, number, sort)
            }
            (_, Type::Pointer(pointee)) => {
                let number = self.convert(value, from, TypeId::LONG);
                let number = self
                    .terms
                    .resize(Sign::Unsigned, number, self.number_sort());
                let pointer = self.integer_to_pointer(number);
                self.note_cast(pointer, pointee);
                pointer
            }
            (Type::Bool, _) if sort != Sort::Bool => self.truth_to_integer(value, sort),
            _ => self.terms.resize(self.types.sign(from), value, sort),
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, a: Term, b: Term, ty: TypeId) -> Term {
        if operator == Operator::Divide(Sign::Signed)
            && let Some(count) = self.cursor_count(a, b)
        {
            return count;
        }
        self.numbers.needs_alignment |= !self.numbers.pointers.is_empty()
            && !matches!(operator, Operator::Add | Operator::Subtract);
        if self.reading.is_code && matches!(operator, Operator::Divide(_) | Operator::Remainder(_))
        {
            self.demand_divisor(b);
        }
        let result = self.terms.binary(operator, a, b);
        let is_undefined = self.is_undefined(operator, (a, b), result, self.types.sign(ty));
        match self.refine(is_undefined) {
            Term::FALSE => result,
            _ if self.is_searching() && self.reading.is_code => {
                let is_defined = self.terms.implies(self.reading.guard, !is_undefined);
                self.assume(is_defined, "nothing overflows");
                result
            }
            _ if self.terms.has_bound(result) => {
                let anything = self.unknown_value("overflow", ty);
                self.terms.ite(is_undefined, anything, result)
            }
            _ => {
                let anything = self.terms.fresh("overflow", self.terms.sort(a), None);
                self.note_choice(anything);
                self.numbers.overflows.insert(anything);
                self.findings.approximations.push(super::Approximation {
                    path: self.now.path,
                    span: self.span,
                    kind: ApproximationKind::Overflow(is_undefined),
                    value: Some(anything),
                    variables: Vec::new(),
                    inner: 0,
                });
                self.terms.ite(is_undefined, anything, result)
            }
        }
    }

    fn demand_divisor(&mut self, divisor: Term) {
        if self.terms.value(divisor).is_some_and(|value| value != 0) {
            return;
        }
        let zero = self.terms.constant(self.terms.sort(divisor), 0);
        let is_zero = self.equal(divisor, zero);
        let is_defined = self.terms.implies(self.reading.guard, !is_zero);
        let claim = Claim::new(ClaimKind::Arithmetic, self.span);
        self.claim_fit(claim, is_defined, divisor, Fitness::Divisor);
        self.assume(is_defined, "it is divided by");
    }

    fn is_undefined(
        &mut self,
        operator: Operator,
        (a, b): (Term, Term),
        result: Term,
        sign: Sign,
    ) -> Term {
        let sort = self.terms.sort(a);
        let (zero, width) = (self.terms.constant(sort, 0), sort.width());
        match operator {
            Operator::ShiftLeft | Operator::ShiftRight(_) => {
                let width = self.terms.constant(sort, width.into());
                !self.less(Sign::Unsigned, b, width)
            }
            Operator::Divide(_) | Operator::Remainder(_) => {
                let (least, minus_one) = (
                    self.terms.constant(sort, 1 << (width - 1)),
                    self.terms.constant(sort, u128::MAX),
                );
                let overflows = [
                    self.equal(a, least),
                    self.equal(b, minus_one),
                    Term::from_bool(sign == Sign::Signed),
                ];
                let (overflows, by_zero) = (self.terms.all(overflows), self.equal(b, zero));
                self.terms.or(overflows, by_zero)
            }
            Operator::Add | Operator::Subtract | Operator::Multiply if sign == Sign::Signed => {
                let (least, greatest) = (-1i128 << (width - 1), i128::MAX >> (128 - width));
                let exact = self
                    .ranges([a, b], sign, Runs::OnThisPath)
                    .and_then(|(a, b)| exact_range(operator, a, b));
                let number = |term| {
                    self.terms
                        .value(term)
                        .map(|it| sign.number(it, width))
                        .filter(|_| width <= 64)
                };
                match (operator, number(a), number(b)) {
                    _ if exact.is_some_and(|(low, high)| least <= low && high <= greatest) => {
                        Term::FALSE
                    }
                    (_, Some(_), Some(_)) => Term::TRUE,
                    (Operator::Add, _, Some(step)) => self.passes_end(sign, a, step),
                    (Operator::Add, Some(step), _) => self.passes_end(sign, b, step),
                    (Operator::Subtract, _, Some(step)) => self.passes_end(sign, a, -step),
                    (Operator::Multiply, ..) if width > 64 => self.coin("overflow"),
                    (Operator::Multiply, ..) => {
                        let [a, b, result] = [a, b, result]
                            .map(|it| self.terms.resize(sign, it, Sort::Int(2 * width)));
                        let exact = self.terms.binary(operator, a, b);
                        !self.terms.equal(exact, result)
                    }
                    // The result lies on the wrong side of `a`.
                    _ => {
                        let is_negative = self.less(sign, b, zero);
                        let moved_down = if operator == Operator::Add {
                            (result, a)
                        } else {
                            (a, result)
                        };
                        let moved_down = self.terms.less(sign, moved_down.0, moved_down.1);
                        !self.terms.equal(is_negative, moved_down)
                    }
                }
            }
            _ => Term::FALSE,
        }
    }
}

/// Whether an object can lie there. Such numbers mean different places to the program and to the model.
fn is_modelled_address(address: u64) -> bool {
    address as i64 >= address::LOWEST_OBJECT as i64
}
