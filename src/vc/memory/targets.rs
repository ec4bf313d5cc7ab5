//! From an access to the objects that it really lands in, and when those are live.

use super::access::{Access, SHORT_ARRAY};
use smallvec::{SmallVec, smallvec};

use super::fit::Fit;
use super::history::Reach;
use super::origin::{Origin, Within};
use super::{BYTE, Class, kind_of};
use crate::base::Span;
use crate::ir::{Leaf, TypeId, address};
use crate::logic::bits::Sign;
use crate::logic::{Node, Term};
use crate::vc::Fitness;
use crate::vc::generator::Generator;

/// An access that can land in at most this many places is split into cases, which keeps its addresses constant.
const MOST_CASES: usize = 64;
/// A dereference this close to NULL traps.
const FIRST_PAGE: u64 = 4096;

#[derive(Debug, Clone, Copy)]
pub(super) enum Target {
    Known(Within),
    /// The text says what kind of pointer leads there.
    Unknown(&'static str),
}

pub(super) type Targets = SmallVec<[(Term, Target); 1]>;

impl Generator<'_> {
    /// Where the accesses land. It demands that they land in live objects.
    pub(super) fn resolve(&mut self, accesses: &[Access], site: Option<Span>) -> Targets {
        let (mut targets, mut all_valid) = (Targets::new(), Term::TRUE);
        for &access in accesses {
            for (case, pointer) in self.cases(access.pointer, access.root) {
                let condition = self.terms.and(access.condition, case);
                let (target, mut valid) = self.land(Access { pointer, ..access });
                if let Some((is_disguised, real, is_live)) =
                    self.disguise(Access { pointer, ..access }, target)
                {
                    targets.push((self.terms.and(condition, is_disguised), real));
                    valid = self.terms.ite(is_disguised, is_live, valid);
                }
                let valid = self.terms.implies(condition, valid);
                all_valid = self.terms.and(all_valid, valid);
                targets.extend(
                    target
                        .filter(|_| condition != Term::FALSE)
                        .map(|target| (condition, target)),
                );
            }
        }
        self.note_stale_read(accesses, all_valid);
        let pointer = accesses.first().map_or(Term::NULL, |access| access.pointer);
        self.demand_live(all_valid, site, self.refine(pointer), Fitness::Valid);
        // Where code goes on, the one target that is left must be the one.
        if let [(condition, _)] = &mut targets[..]
            && self.reading.is_code
        {
            *condition = Term::TRUE;
        }
        targets
    }

    /// A cell keeps its contents when it is freed, but no claim may rest on them.
    fn note_stale_read(&mut self, accesses: &[Access], is_valid: Term) {
        // A quantifier's body has been read at its witness already.
        let is_new = is_valid != Term::TRUE && !self.reading.is_open;
        let Some(mut stale) = self.reading.stale.filter(|_| is_new) else {
            return;
        };
        for access in accesses
            .iter()
            .filter(|it| !self.terms.has_bound(it.pointer))
            .collect::<Vec<_>>()
        {
            for (freed, _) in self.memory.freed.clone() {
                let reach = self.reach(freed);
                let is_in_block =
                    matches!(reach, Reach::Block(_)) && self.reach(access.pointer) == reach;
                let is_it = if is_in_block {
                    Term::TRUE
                } else {
                    self.same_cell(access.pointer, freed)
                };
                let is_stale =
                    self.terms
                        .all([self.reading.guard, access.condition, is_it, !is_valid]);
                stale = self.terms.or(stale, is_stale);
            }
        }
        self.reading.stale = Some(stale);
    }

    /// An opaque pointer that is cast to an unrelated struct may really point at one, as with `struct sockaddr`. Returns
    /// whether it does, where the access then lands, and when that is live. A write lands in both places.
    fn disguise(
        &mut self,
        access: Access,
        declared: Option<Target>,
    ) -> Option<(Term, Target, Term)> {
        let Access {
            pointer,
            root,
            offset,
            ..
        } = access;
        let is_opaque =
            self.terms.value(pointer).is_none() && matches!(declared, Some(Target::Known(_)));
        let base = self.terms.split_offset(pointer).0;
        let is_cast = is_opaque
            && self.types.record(root).is_some()
            && !self
                .memory
                .pointers
                .containers
                .get(&base)
                .is_some_and(|all| all.iter().any(|it| it.0 == root));
        if !is_cast || self.fit(pointer, 0, root) != Fit::Other {
            return None;
        }
        let known = self
            .memory
            .pointers
            .disguises
            .get(&(pointer, root))
            .copied();
        let is_disguised = known.unwrap_or_else(|| self.coin("it is what it is cast to"));
        self.memory
            .pointers
            .disguises
            .insert((pointer, root), is_disguised);
        let (is_null, is_live) = (
            self.is_null(pointer),
            self.is_live(kind_of(self.types, root), pointer),
        );
        let real = Target::Known(Within {
            start: pointer,
            ty: root,
            class: Class::Any,
            offset,
        });
        Some((is_disguised, real, self.terms.and(!is_null, is_live)))
    }

    /// The pointer, split into the ways in which it is made if that helps.
    fn cases(&mut self, pointer: Term, ty: TypeId) -> SmallVec<[(Term, Term); 1]> {
        let pointer = self.refine(pointer);
        if self.terms.has_bound(pointer) {
            return smallvec![(Term::TRUE, pointer)];
        }
        // A pointer to a scalar that is not split may point at any field of its type.
        let is_choice = matches!(
            self.terms.node(self.terms.split_offset(pointer).0),
            Node::Ite(..)
        );
        let splits = is_choice && !self.types.is_aggregate(ty)
            || self.constant_count(pointer).is_some_and(|count| count > 1)
            || self.fit(pointer, 0, ty) > Fit::Conjured
            || is_choice && self.may_stray(pointer, ty);
        let cases = (self.by_array(pointer, ty))
            .or_else(|| splits.then(|| self.alternatives(pointer, MOST_CASES))?)
            .unwrap_or_else(|| vec![(Term::TRUE, pointer)]);
        let cases = Vec::from_iter(
            cases
                .into_iter()
                .flat_map(|(case, pointer)| self.stray_cases(case, pointer, ty)),
        );
        cases
            .into_iter()
            .flat_map(|(condition, pointer)| self.positions(condition, pointer, ty))
            .collect()
    }

    /// If the pointer is an element of a small known block: each place in the block where it can be.
    fn positions(&mut self, condition: Term, pointer: Term, ty: TypeId) -> Vec<(Term, Term)> {
        let (base, offset) = self.terms.split_offset(pointer);
        let layout = self
            .memory
            .pointers
            .elements
            .get(&base)
            .copied()
            .and_then(|element| {
                let (block, first) = address::split(self.terms.value(element.first)? as u64);
                let size =
                    self.enclosing(Reach::Block(block))
                        .and_then(|area| self.terms.value(area.size))? as i64;
                let (first, stride) = (first + offset as i64, element.stride.max(1) as i64);
                // With one more at each end, which stand for all that lie outside.
                let indices =
                    (-first).div_euclid(stride) - 1..=(size - first).div_euclid(stride) + 1;
                // Each case of a struct makes a chain of choices for each of its fields.
                let most = if self.types.is_aggregate(ty) {
                    SHORT_ARRAY as i64
                } else {
                    MOST_CASES as i64
                };
                (size / stride <= most).then_some((element.index, block, first, stride, indices))
            });
        // A store in each place would make the length of a string a choice among them all.
        let layout =
            layout.filter(|_| !self.types.is_raw(ty) || self.memory.strings.lengths.is_empty());
        let Some((index, block, first, stride, indices)) = layout else {
            return vec![(condition, pointer)];
        };
        let case = |position: i64| {
            let number = self.long(position as u64);
            let is_it = match position {
                _ if position == *indices.start() => !self.less(Sign::Signed, number, index),
                _ if position == *indices.end() => !self.less(Sign::Signed, index, number),
                _ => self.equal(index, number),
            };
            let address = self.pointer(block.wrapping_add((first + position * stride) as u64));
            // The pointer itself may be stored, and normal forms do not multiply.
            let (has_index, is_there) = (
                self.terms.equal(index, number),
                self.terms.equal(pointer, address),
            );
            let fact = self.terms.implies(has_index, is_there);
            self.add_fact(fact);
            (self.terms.and(condition, is_it), address)
        };
        indices.clone().map(case).collect()
    }

    /// Where an access through an unsplit pointer lands, if anywhere, and when that is in a live object.
    fn land(&mut self, access: Access) -> (Option<Target>, Term) {
        let Access {
            pointer,
            root,
            offset,
            ty,
            field,
            ..
        } = access;
        let address = self.terms.offset(pointer, offset);
        let size = (self
            .types
            .bit_range(Leaf {
                offset: 0,
                ty,
                field,
            })
            .end)
            .div_ceil(8);
        let as_declared = |this: &Self, class| match this.outline.has_union(root) && root != ty {
            true => Within {
                start: pointer,
                ty: root,
                class,
                offset,
            },
            false => Within {
                start: address,
                ty,
                class: field.map_or(class, Class::Field),
                offset: 0,
            },
        };
        if self.terms.has_bound(pointer) {
            return (
                Some(Target::Known(as_declared(self, Class::Any))),
                Term::TRUE,
            );
        }
        let fit = self.fit(pointer, 0, root);
        let (base, shift) = self.terms.split_offset(address);
        let within = self.within(base, shift, size);
        let mut target = match (fit, within) {
            (Fit::Exact | Fit::Conjured, _)
                if field.is_some() || self.types.record(self.types.element(ty)).is_some() =>
            {
                Target::Known(as_declared(self, Class::Any))
            }
            (Fit::Exact | Fit::Conjured, _) => {
                let class = self.scalar_class(address, ty).unwrap_or(Class::Any);
                Target::Known(as_declared(self, class))
            }
            (_, Some(within)) => Target::Known(within),
            // A scalar was cast to a struct that starts like it, so its neighbour may be a field of any struct.
            _ if (self.memory.pointers.containers.get(&base))
                .is_some_and(|all| !all.is_empty())
                && !self.types.is_aggregate(ty)
                && !self.types.is_raw(ty) =>
            {
                let cell = Within {
                    start: address,
                    ty,
                    class: Class::Any,
                    offset: 0,
                };
                return (
                    Some(Target::Known(cell)),
                    self.is_live(kind_of(self.types, ty), address),
                );
            }
            _ => Target::Unknown(self.describe_pointer(base)),
        };

        if let Some(address) = self.terms.value(address).map(|address| address as u64) {
            let is_trap = self
                .terms
                .value(pointer)
                .is_some_and(|it| (it as i64).unsigned_abs() < FIRST_PAGE);
            let Some(valid) = self.is_in_live_block(address, size) else {
                let elsewhere = (
                    Some(Target::Unknown("a constant address")),
                    self.coin("valid"),
                );
                return if is_trap {
                    (None, Term::FALSE)
                } else {
                    elsewhere
                };
            };
            // Of a conjured struct only a part is there, and the block says which.
            if let (Fit::Conjured, Some(within)) = (fit, within) {
                target = Target::Known(within);
            }
            return (Some(target).filter(|_| valid != Term::FALSE), valid);
        }
        let is_conjured = fit == Fit::Conjured || self.is_conjured(base);
        let (object, start) = match (target, within) {
            _ if access.is_checked => return (Some(target), Term::TRUE),
            (Target::Unknown(_), _) => {
                let (is_null, unknown) = (self.is_null(pointer), self.coin("valid"));
                let is_live = if size == 1 {
                    self.is_live(BYTE, address)
                } else {
                    unknown
                };
                return (Some(target), self.terms.and(!is_null, is_live));
            }
            _ if is_conjured => {
                let (object, at) = access
                    .inner
                    .filter(|_| self.types.record(ty).is_none())
                    .unwrap_or((ty, offset));
                (object, self.terms.offset(pointer, at))
            }
            (_, Some(within)) => (within.ty, within.start),
            _ => (root, pointer),
        };
        let (is_null, is_live) = (
            self.is_nowhere(start),
            self.is_live(kind_of(self.types, object), start),
        );
        let mut valid = self.terms.and(!is_null, is_live);
        if self.types.is_raw(root) {
            let has_room = self.has_room_for_byte(address);
            valid = self.terms.or(valid, has_room);
            // The start of an empty block is live only so that it can be freed.
            let start = self.root_of(address).0;
            if let Some(block) = self.block_from(start) {
                let zero = self.long(0);
                let is_empty = self.equal(block.size, zero);
                valid = self.terms.and(valid, !is_empty);
            }
        }
        if offset + size > self.types.size(root) {
            // Nothing says how long a flexible array is.
            let is_long_enough = self.is_live(kind_of(self.types, ty), address);
            valid = self.terms.and(valid, is_long_enough);
        }
        (Some(target), valid)
    }

    fn is_conjured(&self, base: Term) -> bool {
        matches!(
            self.memory.pointers.origins.get(&base),
            Some(Origin::Object {
                fit: Fit::Conjured,
                ..
            })
        )
    }

    pub(super) fn describe_pointer(&self, base: Term) -> &'static str {
        match self.memory.pointers.origins.get(&base) {
            Some(Origin::Bytes(text)) => text,
            Some(Origin::Object { .. }) => "a pointer that was cast to an unrelated type",
            _ => "a pointer to memory of unknown type",
        }
    }

    /// Nothing if the address is in no block at all.
    pub(super) fn is_in_live_block(&mut self, address: u64, size: u64) -> Option<Term> {
        let (block, offset) = address::split(address);
        let area = self.enclosing(Reach::Block(block))?;
        let Ok(offset) = u64::try_from(offset) else {
            return Some(Term::FALSE);
        };
        let end = self.long(offset + size);
        let overruns = self.terms.less(Sign::Unsigned, area.size, end);
        let is_live = self.is_live(self.kind_at_start(area), area.start);
        Some(self.terms.and(!overruns, is_live))
    }

    /// What is live at the start of a block for as long as the block is. It may be too short for an object of its type.
    pub(super) fn kind_at_start(&self, block: super::Area) -> super::Kind {
        let holds_one = self
            .terms
            .value(block.size)
            .is_some_and(|size| size >= self.types.size(block.ty).max(1).into());
        if holds_one {
            kind_of(self.types, block.ty)
        } else {
            BYTE
        }
    }
}
