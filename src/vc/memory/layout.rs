//! Reading and writing by position in an object, where a cast or a union makes cells overlap. It is exact to the bit.

use std::ops::Range;

use super::origin::Within;
use super::{Cell, Class, Provenance};
use crate::ir::{FieldId, Initial, Leaf, TypeId};
use crate::logic::bits::{self, Operator, Sign};
use crate::logic::{Sort, Term};
use crate::vc::generator::Generator;

impl Generator<'_> {
    pub(super) fn leaf_sort(&self, leaf: Leaf) -> Sort {
        match leaf.field.and_then(|field| self.types[field].bits) {
            Some(bits) if leaf.ty != TypeId::BOOL => Sort::Int(bits.width),
            _ => self.sort(leaf.ty),
        }
    }

    pub(super) fn unknown_leaf(&mut self, leaf: Leaf) -> Term {
        let value = self.terms.fresh("unknown", self.leaf_sort(leaf), None);
        self.adopt(value, leaf.ty, Provenance::Run);
        value
    }

    pub(super) fn cell_of(&mut self, within: Within, leaf: Leaf) -> Cell {
        let address = self.terms.offset(within.start, leaf.offset);
        self.cell(
            address,
            leaf.ty,
            leaf.field.map_or(within.class, Class::Field),
        )
    }

    /// The cell that a leaf at the very start of a scalar of its own type is.
    fn own_cell(&mut self, within: Within, leaf: Leaf) -> Option<Cell> {
        (within.ty == leaf.ty && within.offset + leaf.offset == 0)
            .then(|| self.cell(within.start, leaf.ty, within.class))
    }

    /// The scalars that share a bit with a leaf, in the object or in those of its array that the leaf runs on into.
    /// All offsets are from the start of the object.
    pub(super) fn overlapping(&mut self, within: Within, leaf: Leaf) -> Vec<Leaf> {
        if leaf.field.is_some_and(|field| self.types[field].is_ghost) {
            return vec![leaf];
        }
        let wanted = self.types.bit_range(leaf);
        let (size, end) = (self.types.size(within.ty), wanted.end.div_ceil(8));
        let mut leaves = self.types.leaves(within.ty, wanted.start / 8..end);
        if leaf.offset < size && size < end && self.repeats(within) {
            for at in (size..end).step_by(size as usize) {
                let further = self.types.leaves(within.ty, 0..end - at).into_iter();
                leaves.extend(further.map(|it| Leaf {
                    offset: at + it.offset,
                    ..it
                }));
            }
        }
        leaves.retain(|&other| overlap(&self.types.bit_range(other), &wanted).is_some());
        leaves
    }

    /// `leaf.offset` counts from `within.offset`.
    pub(super) fn read_leaf(&mut self, within: Within, leaf: Leaf) -> Term {
        if let Some(cell) = self.own_cell(within, leaf) {
            return self.load(cell);
        }
        let leaf = Leaf {
            offset: within.offset + leaf.offset,
            ..leaf
        };
        let mut parts = self.overlapping(within, leaf);
        if parts.len() > 1 {
            self.note_union(within.ty, leaf.offset);
        }
        // Nothing relates the members of a union on entry, so reads agree by taking the first that is like the leaf. A
        // member that a pointer may lead to is read itself, to agree with reads through that pointer.
        let has_pointers = |field: FieldId| {
            !self.types.records[self.types[field].record].is_union || self.is_shared(field)
        };
        let is_own =
            |other: &Leaf| other.field == leaf.field && other.field.is_some_and(has_pointers);
        let is_alike = |other: &&Leaf| self.types.bit_range(**other) == self.types.bit_range(leaf);
        let alike = parts.iter().filter(is_alike).min_by_key(|it| {
            (
                !is_own(it),
                self.leaf_sort(**it) != self.leaf_sort(leaf),
                it.field,
            )
        });
        if let Some(&alike) = alike {
            parts = vec![alike];
        }
        let parts = parts.into_iter().map(|part| {
            let cell = self.cell_of(within, part);
            (part, self.load(cell))
        });
        let parts: Vec<(Leaf, Term)> = parts.collect();
        self.assemble(leaf, None, &parts)
    }

    pub(super) fn write_leaf(&mut self, condition: Term, within: Within, leaf: Leaf, value: Term) {
        if let Some(cell) = self.own_cell(within, leaf) {
            return self.store_and_echo(condition, within.ty, cell, value);
        }
        let leaf = Leaf {
            offset: within.offset + leaf.offset,
            ..leaf
        };
        let parts = self.overlapping(within, leaf);
        if parts.is_empty() && self.types.pointee(leaf.ty).is_some() {
            self.escape(value);
        }
        for part in parts {
            let cell = self.cell_of(within, part);
            let old = self.load(cell);
            let new = self.assemble(part, Some(old), &[(leaf, value)]);
            self.store_and_echo(condition, within.ty, cell, new);
        }
    }

    /// The value of a leaf after the parts have been laid over `old`, or over unknown bits.
    pub(super) fn assemble(
        &mut self,
        leaf: Leaf,
        old: Option<Term>,
        parts: &[(Leaf, Term)],
    ) -> Term {
        let (range, sort) = (self.types.bit_range(leaf), self.leaf_sort(leaf));
        if let [(part, value)] = *parts
            && self.types.bit_range(part) == range
            && self.leaf_sort(part) == sort
        {
            return value;
        }
        let ranges: Vec<Range<u64>> = parts
            .iter()
            .map(|&(part, _)| self.types.bit_range(part))
            .collect();
        let is_covered = range
            .clone()
            .all(|bit| ranges.iter().any(|range| range.contains(&bit)));
        let wide = Sort::Int((range.end - range.start) as u32);
        let mut whole = match old {
            _ if is_covered => self.terms.constant(wide, 0),
            Some(old) => self.bits_of(old, wide),
            None => self.terms.fresh("padding", wide, None),
        };
        for (&(_, value), from) in parts.iter().zip(ranges) {
            let Some(common) = overlap(&from, &range) else {
                continue;
            };
            let value = self.bits_of(value, Sort::Int((from.end - from.start) as u32));
            let piece = self.with_constant(
                Operator::ShiftRight(Sign::Unsigned),
                value,
                (common.start - from.start).into(),
            );
            let piece = self.terms.resize(Sign::Unsigned, piece, wide);
            if common == range {
                whole = piece;
                continue;
            }
            let (mask, shift) = (
                bits::mask((common.end - common.start) as u32),
                common.start - range.start,
            );
            let piece = self.with_constant(Operator::And, piece, mask);
            let piece = self.with_constant(Operator::ShiftLeft, piece, shift.into());
            let rest = self.with_constant(Operator::And, whole, !(mask << shift));
            whole = self.terms.binary(Operator::Or, rest, piece);
        }
        match sort {
            Sort::Bool => {
                let zero = self.terms.constant(wide, 0);
                !self.terms.equal(whole, zero)
            }
            Sort::Pointer => self.integer_to_pointer(whole),
            Sort::Int(_) => whole,
        }
    }

    fn bits_of(&mut self, value: Term, wide: Sort) -> Term {
        match self.terms.sort(value) {
            Sort::Bool => self.truth_to_integer(value, wide),
            Sort::Pointer => self.pointer_to_integer(value),
            Sort::Int(_) => value,
        }
    }

    /// What a global's initialiser puts in a leaf.
    pub(super) fn initial_value(&mut self, initial: &[Initial], leaf: Leaf) -> Term {
        let wanted = self.types.bit_range(leaf);
        // No scalar has more than 16 bytes.
        let (types, near) = (self.types, leaf.offset.saturating_sub(16));
        let last_of = |it: &Initial| it.end(types) - types.size(it.value.ty);
        let first = initial.partition_point(|it| last_of(it) < near);
        let scalars = initial[first..].iter().flat_map(|item| {
            let size = types.size(item.value.ty).max(1);
            let indices = near.saturating_sub(item.offset) / size..item.count;
            indices.map(move |index| (item.offset + index * size, item))
        });
        let mut value = self.terms.constant(self.leaf_sort(leaf), 0);
        for (offset, item) in scalars.take_while(|(offset, _)| offset * 8 < wanted.end) {
            let part = Leaf {
                offset,
                ty: item.value.ty,
                field: None,
            };
            let range = match item.bits {
                Some(bits) => {
                    item.offset * 8 + u64::from(bits.shift)
                        ..item.offset * 8 + u64::from(bits.shift + bits.width)
                }
                None => self.types.bit_range(part),
            };
            if overlap(&range, &wanted).is_none() {
                continue;
            }
            let given = self.value(&item.value);
            value = match item.bits {
                None => self.assemble(leaf, Some(value), &[(part, given)]),
                Some(_)
                    if range == wanted
                        && (leaf.ty == TypeId::BOOL) == (part.ty == TypeId::BOOL) =>
                {
                    self.terms
                        .resize(Sign::Unsigned, given, self.leaf_sort(leaf))
                }
                Some(_) => return self.unknown_leaf(leaf),
            };
        }
        value
    }
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> Option<Range<u64>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|common| !common.is_empty())
}
