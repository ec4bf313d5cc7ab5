//! How far the bytes go that a pointer leads to.
//!
//! The size of a block of the run is known. That of a block from outside is the unknown function `room`, which counts
//! the bytes from an address to the end of its block.

use rustc_hash::FxHashMap;

use super::history::Reach;
use super::origin::{Origin, Within};
use super::{Area, BYTE, Class, kind_of};
use crate::ir::TypeId;
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Declaration, Node, Sort, Symbol, Term};
use crate::vc::generator::Generator;
use crate::vc::ranges::{Range, Runs, exact_range};

const MOST_CASES: usize = 16;

impl Generator<'_> {
    /// The ways in which a pointer is made, each of which has one root.
    pub(super) fn rooted_cases(&mut self, pointer: Term, hint: TypeId) -> Vec<(Term, Term)> {
        let mut cases = Vec::new();
        let alternatives = self.alternatives(pointer, MOST_CASES);
        for (case, pointer) in alternatives.unwrap_or_else(|| vec![(Term::TRUE, pointer)]) {
            let (base, offset) = self.terms.split_offset(pointer);
            let root = self.root_of(base).0;
            match self.memory.pointers.elements.get(&base).copied() {
                Some(element)
                    if element.stride == self.types.size(hint)
                        && matches!(self.terms.node(root), Node::Ite(..)) =>
                {
                    // A pointer that is passed as a `void *` was moved as what it is.
                    let ty = Some(self.declared_pointee(base)).filter(|_| hint == TypeId::VOID);
                    let ty = ty.unwrap_or(hint);
                    for (choice, first) in self.all_alternatives(element.first, MOST_CASES) {
                        for (inner, first) in self.rooted_cases(first, hint) {
                            let moved = self.advance(first, element.index, ty, None);
                            let case = self.terms.all([case, choice, inner]);
                            cases.push((case, self.terms.offset(moved, offset)));
                        }
                    }
                }
                _ => cases.extend(self.stray_cases(case, pointer, hint)),
            }
        }
        cases
    }

    /// An element of an array that is itself a choice, split by that. Its bounds, its member and whether it is constant
    /// are then those of each array. Nothing if that would tell no more of any of them.
    pub(super) fn by_array(&mut self, pointer: Term, ty: TypeId) -> Option<Vec<(Term, Term)>> {
        let mut is_telling = false;
        for (base, _) in self.sources(pointer) {
            let (root, distance) = self.root_of(base);
            for (array, offset) in self.sources(root).into_iter().filter(|it| it.0 != root) {
                let offset = offset.wrapping_add(self.terms.split_offset(distance).1);
                let (reach, first) = (self.reach(array), self.terms.offset(array, offset));
                is_telling |= self.memory.reused.contains_key(&array)
                    || self.is_known_block(reach)
                    || self.member_behind(first, ty, false).is_some();
            }
        }
        is_telling.then(|| self.rooted_cases(pointer, ty))
    }

    /// The class of the cells that the pointer leads to, if they are all characters.
    pub(super) fn class_of_text(&mut self, pointer: Term) -> Option<Class> {
        if let Some((member, _)) = self.member_array(pointer) {
            let is_text = self
                .types
                .is_raw(self.types.element(self.types[member.field].ty));
            return member.class(self.types).filter(|_| is_text);
        }
        let root = self.root_of(pointer).0;
        let within = self.within(root, 0, 0)?;
        (self.types.is_raw(self.types.element(within.ty))).then_some(within.class)
    }

    /// A `char *` or a `void *` from outside may point at the bytes of anything, until it is used as a string.
    pub(in crate::vc) fn use_as_text(&mut self, pointer: Term) {
        for (_, pointer) in self.rooted_cases(pointer, TypeId::BYTE) {
            let root = self.root_of(pointer).0;
            let origin = self.memory.pointers.origins.get(&root);
            if matches!(origin, Some(Origin::Bytes(_) | Origin::Untyped)) && !self.is_ours(root) {
                self.retype_as_text(root);
                // What has been read or written there is lost, so the run is repeated with it as text from the start.
                let mut used = self.memory.strings.scribbled.clone();
                used.extend(self.memory.unknown_reads.keys().map(|read| read.0));
                if let Some(position) = self.given.iter().position(|given| given.0 == root)
                    && used.into_iter().any(|at| self.root_of(at).0 == root)
                {
                    self.memory.aliasing.has_grown |= self.memory.aliasing.texts.insert(position);
                }
            }
        }
    }

    /// The block of the run, or the global, that starts at this root.
    pub(super) fn block_from(&mut self, root: Term) -> Option<Area> {
        let reach = self.reach(root);
        let known = self.enclosing(reach).filter(|area| area.start == root);
        known.or_else(|| self.memory.reused.get(&root).map(|&(area, _)| area))
    }

    /// Whether `count` bytes from the pointer are live, or at least its block if there are none. With `stays`, or if an
    /// unknown index has made the pointer, they must also lie in the member array that they start in.
    pub(super) fn are_live(&mut self, pointer: Term, count: Term, stays: bool) -> Term {
        let stepped = self.stepped_member(pointer);
        let member = (self.member_array(pointer))
            .filter(|_| stays || stepped.is_some())
            .or_else(|| stepped.map(|it| (it, self.distance_within(pointer, it.start))));
        let in_member = member.and_then(|(member, offset)| {
            let size = self.long(member.size?);
            Some((member.owner, self.lies_within(offset, count, size)))
        });
        let (root, offset) = self.root_of(pointer);
        if let Some(area) = self.block_from(root) {
            let is_live = self.is_live(self.kind_at_start(area), root);
            let in_block = self.lies_within(offset, count, area.size);
            let in_member = in_member.map_or(Term::TRUE, |(_, inside)| inside);
            return self.terms.all([is_live, in_block, in_member]);
        }
        if self.terms.value(root).is_some() {
            return match self.terms.value(root) {
                Some(0) => Term::FALSE,
                _ => self.coin("valid"),
            };
        }
        if let Some((owner, inside)) = in_member {
            let is_live = self.is_live_object(owner);
            return self.terms.and(is_live, inside);
        }
        let (base, shift) = self.terms.split_offset(pointer);
        let object = self
            .within(base, shift, 1)
            .filter(|object| !self.types.is_raw(object.ty));
        let in_object = match object {
            Some(object) => {
                let (offset, size) = (
                    self.long(object.offset),
                    self.long(self.types.size(object.ty)),
                );
                let (is_live, inside) = (
                    self.is_live_object(object),
                    self.lies_within(offset, count, size),
                );
                if inside == Term::TRUE {
                    return is_live;
                }
                self.terms.and(is_live, inside)
            }
            None if matches!(self.terms.value(count), Some(..=1)) && root == pointer => {
                let (is_null, is_live) = (self.is_null(root), self.is_live(BYTE, root));
                return self.terms.and(!is_null, is_live);
            }
            None => Term::FALSE,
        };
        let has_room = self.has_room(root, offset, count);
        self.terms.or(has_room, in_object)
    }

    fn is_live_object(&mut self, object: Within) -> Term {
        let is_null = self.is_nowhere(object.start);
        let is_live = self.is_live(kind_of(self.types, object.ty), object.start);
        self.terms.and(!is_null, is_live)
    }

    /// Whether each object that the bytes touch is live by itself, as a `\valid` range says. It may be claimed, since it
    /// speaks of an index of which nothing is known, but says little if it is assumed.
    pub(super) fn are_live_objects(&mut self, pointer: Term, count: Term) -> Term {
        let ((base, shift), root) = (self.terms.split_offset(pointer), self.root_of(pointer).0);
        let within = self.within(base, shift, 1);
        let is_opaque = self.terms.value(root).is_none() && self.block_from(root).is_none();
        if !is_opaque || self.is_searching() || self.member_array(pointer).is_some() {
            return Term::FALSE;
        }
        let first = within.unwrap_or(Within {
            start: pointer,
            ty: TypeId::BYTE,
            class: Class::Any,
            offset: 0,
        });
        let element = self.types.element(first.ty);
        let (size, stride) = (self.types.size(first.ty), self.types.size(element).max(1));
        let is_live = self.is_live_object(first);
        let (offset, whole) = (self.long(first.offset), self.long(size));
        let in_first = self.lies_within(offset, count, whole);
        if in_first == Term::TRUE || self.types.is_flexible(first.ty) {
            return self.terms.and(is_live, in_first);
        }
        if let Some(count @ ..=256) = self
            .terms
            .value(count)
            .filter(|&count| count / u128::from(stride) <= 16)
        {
            let each = |index| {
                let address = self.terms.offset(first.start, index * stride);
                self.is_live(kind_of(self.types, element), address)
            };
            let all = Vec::from_iter((0..(first.offset + count as u64).div_ceil(stride)).map(each));
            return self.terms.all(all.into_iter().chain([is_live]));
        }
        let index = self.terms.fresh("index", self.memory.extent(), None);
        let index = self.terms.resize(Sign::Unsigned, index, Sort::Int(64));
        self.note_index(index);
        let is_touched = match self.count_of(count, stride).filter(|_| first.offset == 0) {
            Some(objects) => {
                let zero = self.long(0);
                let is_negative = self.less(Sign::Signed, objects, zero);
                let is_touched = self.less(Sign::Signed, index, objects);
                self.terms.or(is_negative, is_touched)
            }
            None => {
                let position = self.with_constant(Operator::Multiply, index, stride.into());
                !self.lies_within(offset, count, position)
            }
        };
        let address = self.advance(first.start, index, element, None);
        let is_also_live = self.is_live(kind_of(self.types, element), address);
        let all = self.terms.implies(is_touched, is_also_live);
        self.terms.and(is_live, all)
    }

    /// Whether the block that an opaque pointer leads into is live, and goes on for `count` bytes past the offset.
    pub(super) fn has_room(&mut self, root: Term, offset: Term, count: Term) -> Term {
        let kind = match self.within(root, 0, 0) {
            Some(within) if !self.terms.has_bound(root) => kind_of(self.types, within.ty),
            _ => BYTE,
        };
        let (is_null, is_live) = (self.is_null(root), self.is_live(kind, root));
        let function = self.room();
        let room = self.terms.apply(function, root);
        let room = self.terms.resize(Sign::Unsigned, room, Sort::Int(64));
        let mut inside = self.lies_within(offset, count, room);
        // The pointer may lead into the middle of its block. A search keeps to those that start one.
        if self.small_range(offset).is_none() && !self.is_searching() {
            let (function, zero) = (self.lead(), self.long(0));
            let lead = self.terms.apply(function, root);
            let lead = self.terms.resize(Sign::Unsigned, lead, Sort::Int(64));
            let [from, whole] = [offset, room].map(|part| self.sum([(lead, 1), (part, 1)]));
            let (is_before, in_block) = (
                self.less(Sign::Signed, offset, zero),
                self.lies_within(from, count, whole),
            );
            let from_before = self.terms.and(is_before, in_block);
            inside = self.terms.or(inside, from_before);
        }
        self.terms.all([!is_null, is_live, inside])
    }

    /// Whether a byte is live because a string or a range that holds it is.
    pub(super) fn has_room_for_byte(&mut self, address: Term) -> Term {
        let (root, offset) = self.root_of(address);
        let is_outside = matches!(self.reach(root), Reach::Below(_)) && !self.is_ours(root);
        if self.memory.room.is_none() || root == address || !is_outside {
            return Term::FALSE;
        }
        let one = self.long(1);
        self.has_room(root, offset, one)
    }

    fn lead(&mut self) -> Symbol {
        let (name, sort, below) = ("the bytes before %".into(), self.memory.extent(), None);
        *(self.memory.lead)
            .get_or_insert_with(|| self.terms.declare(Declaration { name, sort, below }))
    }

    fn room(&mut self) -> Symbol {
        let sort = self.memory.extent();
        *self.memory.room.get_or_insert_with(|| {
            self.terms.declare(Declaration {
                name: "the bytes from % on".into(),
                sort,
                below: None,
            })
        })
    }

    /// Whether the two ranges of bytes have one in common: where they are made from one root, and where from two.
    pub(in crate::vc) fn overlap(&mut self, [(a, m), (b, n)]: [(Term, Term); 2]) -> [Term; 2] {
        let mut any = [Term::FALSE; 2];
        for (case, a) in self.rooted_cases(a, TypeId::BYTE) {
            for (other, b) in self.rooted_cases(b, TypeId::BYTE) {
                let overlaps = self.overlap_from_roots([(a, m), (b, n)]);
                let overlaps = self.terms.all([case, other, overlaps]);
                let side = usize::from(self.root_of(a).0 != self.root_of(b).0);
                any[side] = self.terms.or(any[side], overlaps);
            }
        }
        any
    }

    pub(super) fn overlap_from_roots(&mut self, [(a, m), (b, n)]: [(Term, Term); 2]) -> Term {
        let [(root_a, from_a), (root_b, from_b)] = [a, b].map(|pointer| self.root_of(pointer));
        let (is_same, from_a, from_b) = match (self.member_array(a), self.member_array(b)) {
            _ if root_a == root_b => (Term::TRUE, from_a, from_b),
            _ if self.are_strangers(root_a, root_b) => return Term::FALSE,
            (Some((a, from_a)), Some((b, from_b))) if a.size.and(b.size).is_some() => {
                let is_same = self.same_cell(a.start, b.start);
                let is_same = self.terms.and(is_same, Term::from_bool(a.field == b.field));
                (is_same, from_a, from_b)
            }
            _ if let Some(is_same) = self.are_one_object([(a, m), (b, n)]) => return is_same,
            // A search is spared the arithmetic. The replay finds out if they overlap after all.
            _ if self.is_searching() => (self.same_cell(a, b), self.long(0), self.long(0)),
            _ => (Term::TRUE, self.distance_within(a, b), self.long(0)),
        };
        let zero = self.long(0);
        let holds =
            [(from_a, m, from_b, n), (from_b, n, from_a, m)].map(|(from, size, to, other)| {
                let gap = self.difference(to, from);
                let (is_inside, has_any) = (self.is_below(gap, size), self.is_below(zero, other));
                self.terms.and(is_inside, has_any)
            });
        let overlaps = self.terms.any(holds);
        self.terms.and(is_same, overlaps)
    }

    /// Two whole objects of one type overlap only if they are the same.
    fn are_one_object(&mut self, ranges: [(Term, Term); 2]) -> Option<Term> {
        let [a, b] = ranges.map(|(pointer, count)| {
            let (base, offset) = self.terms.split_offset(pointer);
            let within = self.within(base, offset, 1)?;
            let is_whole = self.terms.value(count) == Some(self.types.size(within.ty).into());
            (is_whole && within.offset == 0).then_some(within.ty)
        });
        (a? == b?).then(|| self.same_cell(ranges[0].0, ranges[1].0))
    }

    /// Whether two different roots lead into different blocks. A block that got an old address is still a new one.
    pub(super) fn are_strangers(&mut self, a: Term, b: Term) -> bool {
        let is_new_to = |this: &mut Self, new: Term, other: Term| {
            this.memory.reused.contains_key(&new)
                && (this.block_from(other).is_some() || !this.is_ours(other))
        };
        // When `main` starts, nothing outside the program points at a private global, and no argument at any.
        let is_unknown_to = |this: &mut Self, global: Term, other: Term| {
            let reach = this.reach(global);
            let Some(global) = this.global_at(reach).filter(|_| this.memory.is_fresh) else {
                return false;
            };
            let Node::Apply(_, cell) = this.terms.node(other) else {
                return false;
            };
            let vector = this.root_of(cell).0;
            let is_argument = this.given.iter().any(|&(parameter, _)| parameter == vector);
            let (place, is_private) = (this.reach(cell), this.program.globals[global].is_private);
            let is_imported = is_private
                && this
                    .global_at(place)
                    .is_some_and(|holder| this.program.globals[holder].initial.is_none());
            !this.is_ours(other) && (is_argument || is_imported)
        };
        is_unknown_to(self, a, b)
            || is_unknown_to(self, b, a)
            || !self.reach(a).meets(self.reach(b))
            || is_new_to(self, a, b)
            || is_new_to(self, b, a)
    }

    /// `offset + count <= size`, without wrapping.
    pub(in crate::vc) fn lies_within(&mut self, offset: Term, count: Term, size: Term) -> Term {
        let (is_fixed, end) = (
            self.terms.value(offset).is_some(),
            self.sum([(offset, 1), (count, 1)]),
        );
        let (base, step) = self.terms.split_offset(count);
        // What is left of a string from an offset on cancels that offset.
        if let (Node::Ite(condition, a, b), false) = (self.terms.node(base), is_fixed)
            && matches!(
                self.terms.node(self.terms.split_offset(b).0),
                Node::Binary(..)
            )
        {
            let [a, b] = [a, b].map(|side| {
                let count = self.terms.offset(side, step);
                self.lies_within(offset, count, size)
            });
            return self.terms.ite(condition, a, b);
        }
        let overruns = if self
            .small_range(offset)
            .and(self.small_range(count))
            .is_some()
        {
            [(size, end); 2]
        } else if is_fixed {
            [(size, offset), (self.difference(size, offset), count)]
        } else {
            [(size, end), (end, offset)]
        };
        let overruns = overruns.map(|(a, b)| self.is_below(a, b));
        self.terms.and(!overruns[0], !overruns[1])
    }

    /// Unsigned `a < b`. Lengths are mostly compared with sums of themselves, which then needs no solver.
    pub(super) fn is_below(&mut self, a: Term, b: Term) -> Term {
        if self.small_range(a).and(self.small_range(b)).is_some() {
            let (parts, constant) = self.linear([(b, 1), (a, -1)]);
            let add = |sum: Range, (term, factor): (Term, i64)| {
                let factor = (factor.into(), factor.into());
                let part = exact_range(Operator::Multiply, self.small_range(term)?, factor)?;
                exact_range(Operator::Add, sum, part)
            };
            match (parts.into_iter()).try_fold((constant.into(), constant.into()), add) {
                Some((1.., most)) if most < i64::MAX.into() => return Term::TRUE,
                Some((least, ..=0)) if least > i64::MIN.into() => return Term::FALSE,
                _ => {}
            }
            // With its constant on one side, normal forms decide it.
            let [(base_a, step_a), (base_b, step_b)] =
                [a, b].map(|side| self.terms.split_offset(side));
            match (self.terms.value(a), self.terms.value(b)) {
                (Some(a), None) if self.small_range(base_b).is_some() => {
                    let a = self.long((a as u64).wrapping_sub(step_b));
                    return self.less(Sign::Signed, a, base_b);
                }
                (None, Some(b)) if self.small_range(base_a).is_some() => {
                    let b = self.long((b as u64).wrapping_sub(step_a));
                    return self.less(Sign::Signed, base_a, b);
                }
                _ if step_a.wrapping_sub(step_b) as i64 == -1
                    && self
                        .small_range(base_a)
                        .and(self.small_range(base_b))
                        .is_some() =>
                {
                    return !self.less(Sign::Unsigned, base_b, base_a);
                }
                _ if step_a == step_b
                    && self
                        .small_range(base_a)
                        .and(self.small_range(base_b))
                        .is_some() =>
                {
                    return self.less(Sign::Unsigned, base_a, base_b);
                }
                _ => {}
            }
        }
        self.less(Sign::Unsigned, a, b)
    }

    pub(super) fn difference(&mut self, a: Term, b: Term) -> Term {
        self.sum([(a, 1), (b, -1)])
    }

    /// The sum of two terms, each times a factor, without the parts that cancel.
    pub(in crate::vc) fn sum(&mut self, terms: [(Term, i64); 2]) -> Term {
        let ((parts, constant), mut sum) = (self.linear(terms), self.long(0));
        for (term, factor) in parts {
            let part = self.with_constant(Operator::Multiply, term, factor.unsigned_abs().into());
            let operator = if factor < 0 {
                Operator::Subtract
            } else {
                Operator::Add
            };
            sum = self.terms.binary(operator, sum, part);
        }
        self.terms.offset(sum, constant as u64)
    }

    /// The terms with their factors, the positive ones first, and the constant. They are equal modulo 2^64.
    fn linear(&self, terms: [(Term, i64); 2]) -> (Vec<(Term, i64)>, i64) {
        const MOST_STEPS: usize = 64;
        let (mut factors, mut constant) = (FxHashMap::<Term, i64>::default(), 0i64);
        let (mut waiting, mut steps) = (terms.to_vec(), 0..MOST_STEPS);
        while let Some((term, factor)) = waiting.pop() {
            let mut add = |step: u64| {
                constant = constant.wrapping_add((step as i64).wrapping_mul(factor));
            };
            let is_split = |a: Term| self.terms.sort(a) != Sort::Pointer;
            match self.terms.node(term) {
                Node::Constant(value) => add(value as u64),
                Node::Offset(base, step) => {
                    add(step);
                    waiting.push((base, factor));
                }
                Node::Binary(operator @ (Operator::Add | Operator::Subtract), a, b)
                    if is_split(a) && is_split(b) && steps.next().is_some() =>
                {
                    let sign = if operator == Operator::Add { 1 } else { -1 };
                    waiting.extend([(a, factor), (b, sign * factor)]);
                }
                _ => *factors.entry(term).or_default() += factor,
            }
        }
        let mut parts = Vec::from_iter(factors.into_iter().filter(|&(_, factor)| factor != 0));
        parts.sort_unstable_by_key(|&(term, factor)| (factor < 0, term));
        (parts, constant)
    }

    /// Its range, if it is not negative and is far from wrapping.
    pub(super) fn small_range(&mut self, term: Term) -> Option<Range> {
        let (range, _) = self.ranges([term, term], Sign::Signed, Runs::All)?;
        (range.0 >= 0 && range.1 < 1 << 60).then_some(range)
    }
}
