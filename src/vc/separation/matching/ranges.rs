//! Cutting the ranges that are held into the pieces that are wanted.

use super::{Match, Matcher, Use};
use crate::ir::{Capability, TypeId};
use crate::logic::Term;
use crate::vc::memory::Class;
use crate::vc::separation::chunks::{Chunk, Range, Resource};
use crate::vc::separation::places::Position;

impl Matcher<'_, '_, '_> {
    /// A range of the pool that passes the filter and has the address, and where in it that lies.
    fn locate(
        &mut self,
        found: &mut Match,
        address: Term,
        stated: Option<Capability>,
        filter: impl Fn(&Self, Range, Option<u128>) -> bool,
    ) -> Option<(usize, Range, Position)> {
        for index in self.available(found, stated) {
            let Chunk {
                resource: Resource::Range(range),
                condition,
                ..
            } = found.pool[index].0
            else {
                continue;
            };
            for position in self.heap.positions(address, range) {
                let has_index = self.heap.has_index(range, position.index);
                if filter(self, range, self.heap.vc.terms.value(position.offset))
                    && self.test(found, &[condition, position.condition, has_index])
                {
                    return Some((index, range, position));
                }
            }
        }
        None
    }

    /// Replaces a range of the pool by what lies outside these indices, and by the `middle`.
    fn cut(
        &mut self,
        found: &mut Match,
        (index, range): (usize, Range),
        [first, last]: [Term; 2],
        middle: Vec<Resource>,
        usage: Use,
    ) {
        let capability = found.pool[index].0.capability;
        found.pool[index].1 = Use::Split;
        let (before, after) = (
            self.heap.vc.terms.offset(first, u64::MAX),
            self.heap.vc.terms.offset(last, 1),
        );
        for (is_needed, rest) in [
            (
                first != range.first,
                Range {
                    last: before,
                    ..range
                },
            ),
            (
                last != range.last,
                Range {
                    first: after,
                    ..range
                },
            ),
        ] {
            if is_needed {
                found.pool.push((
                    Chunk::new(Resource::Range(rest), Term::TRUE, capability),
                    Use::Free,
                ));
            }
        }
        found.pool.extend(
            middle
                .into_iter()
                .map(|part| (Chunk::new(part, Term::TRUE, capability), usage)),
        );
    }

    /// Takes apart the element that has the address, in a range whose type passes the filter.
    pub(super) fn open_element(
        &mut self,
        found: &mut Match,
        address: Term,
        stated: Option<Capability>,
        filter: impl Fn(TypeId) -> bool,
    ) -> bool {
        let types = self.heap.vc.types;
        let has_parts = |_: &Self, range: Range, _| {
            filter(range.ty) && types.record(range.ty).is_none_or(|record| !record.is_union)
        };
        let Some((index, range, position)) = self.locate(found, address, stated, has_parts) else {
            return false;
        };
        let start = match self.heap.vc.terms.value(position.offset) {
            Some(offset) => self
                .heap
                .vc
                .terms
                .offset(address, (offset as u64).wrapping_neg()),
            None => self.heap.element(range, position.index),
        };
        let parts = self.heap.parts(start, range.ty, range.class);
        self.cut(found, (index, range), [position.index; 2], parts, Use::Free);
        true
    }

    /// Takes the beginning of a range, and returns what is still wanted.
    pub(super) fn range(
        &mut self,
        found: &mut Match,
        wanted: Range,
        stated: Option<Capability>,
    ) -> Option<Vec<Resource>> {
        let is_empty = self.heap.is_empty(wanted);
        if self.test(found, &[is_empty]) {
            return Some(Vec::new());
        }
        self.test(found, &[!is_empty]).then_some(())?;
        let start = self.heap.element(wanted, wanted.first);
        let is_aligned = |this: &Self, range: Range, offset| {
            offset == Some(0)
                && this.heap.are_alike(range.ty, wanted.ty)
                && range.class.can_be(wanted.class)
        };
        if let Some((index, held, position)) = self.locate(found, start, stated, is_aligned) {
            let shift = self.heap.minus(position.index, wanted.first);
            let end = self.heap.plus(wanted.last, shift);
            let goes_on = self.heap.less(held.last, end);
            let (last, rest) = if self.test(found, &[!goes_on]) {
                (end, Vec::new())
            } else {
                self.test(found, &[goes_on]).then_some(())?;
                let reached = self.heap.minus(held.last, shift);
                // What starts in a member array stays there.
                let is_member = matches!(held.class, Class::Field(_));
                (
                    held.last,
                    vec![Resource::Range(Range {
                        first: self.heap.vc.terms.offset(reached, 1),
                        class: if is_member { held.class } else { wanted.class },
                        ..wanted
                    })],
                )
            };
            let piece = Resource::Range(Range {
                first: position.index,
                last,
                ..held
            });
            self.cut(
                found,
                (index, held),
                [position.index, last],
                vec![piece],
                Use::Taken(stated),
            );
            return Some(rest);
        }
        let types = self.heap.vc.types;
        if self.open_element(found, start, stated, |outer| {
            outer != wanted.ty && types.record(outer).is_some()
        }) {
            return Some(vec![Resource::Range(wanted)]);
        }
        let mut parts = self.heap.parts(start, wanted.ty, wanted.class);
        if parts.is_empty()
            || types
                .record(wanted.ty)
                .is_some_and(|record| record.is_union)
        {
            self.missing(found, &Resource::Range(wanted), start)?;
        }
        parts.push(Resource::Range(Range {
            first: self.heap.vc.terms.offset(wanted.first, 1),
            ..wanted
        }));
        Some(parts)
    }
}
