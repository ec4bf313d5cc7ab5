//! The beginning of objects' lives.

use super::origin::Origin;
use super::{
    Area, BYTE, Class, EpochId, Event, Kind, Memory, Provenance, Source, Storage, kind_of,
};
use crate::ir::{Allocation, ClaimKind, Site, TypeId};
use crate::logic::Term;
use crate::logic::bits::Sign;
use crate::vc::Fitness;
use crate::vc::generator::Generator;

/// A search lets `malloc` hand out one of this many latest freed addresses.
const MOST_REUSED: usize = 6;
/// Of an array at an old address, this many elements are known to overlap nothing.
const MOST_ELEMENTS: u64 = 16;

impl Generator<'_> {
    /// Makes an area live, with zeros or with anything in it. Returns the epoch of its contents.
    pub(in crate::vc) fn begin_life(&mut self, area: Area, is_zeroed: bool) -> EpochId {
        let epoch = self.memory.new_epoch();
        self.memory.epochs[epoch].is_garbage = true;
        // Nothing reads a new block that was not allocated, so its contents need no condition.
        let is_new = self.terms.value(area.start).is_some();
        let filled = Area {
            condition: if is_new { Term::TRUE } else { area.condition },
            ..area
        };
        self.fill(filled, |_, _| {
            if is_zeroed {
                Source::Zero
            } else {
                Source::Anything(epoch)
            }
        });
        self.record_life(Event::Born(area));
        epoch
    }

    pub(in crate::vc) fn allocate(&mut self, mut size: Term, manner: Allocation) -> Term {
        // The stack cannot refuse a negative length.
        if manner.on_stack && self.small_range(size).is_none() {
            let zero = self.long(0);
            let is_negative = self.less(Sign::Signed, size, zero);
            self.demand_fit(!is_negative, Some(self.span), size, Fitness::UNBOUNDED);
        }
        let calls: Vec<Site> = self
            .frames
            .iter()
            .map(|frame| frame.call)
            .skip(1)
            .chain([self.site])
            .collect();
        let known = manner
            .ty
            .or_else(|| self.memory.aliasing.allocated.get(&calls).copied());
        let ty = known
            .map(|ty| self.types.element(ty))
            .filter(|&ty| self.types.size(ty) > 0 && ty != TypeId::VOID);
        let ty = ty.unwrap_or(TypeId::BYTE);
        let is_flexible = self.types.is_flexible(ty);
        // Where the call does not show the type, it does not show an array either, but the size may.
        let is_array = manner.is_array
            || (manner.ty.is_none() || self.terms.value(size).is_none())
                && self.is_multiple(size, ty)
                && self.terms.value(size) != Some(self.types.size(ty).into());
        let repeats = !is_flexible && (is_array || !self.outline.has_axioms(ty));
        // If every use of a block that is too small ended the run, all that follows would be proved for nothing.
        if !self.program.safety.checks(ClaimKind::Memory) && !self.is_searching() {
            size = self.terms.value(size).map_or(size, |size| {
                self.long((size as u64).max(self.types.size(ty)))
            });
        }

        let succeeds = if manner.may_fail {
            self.coin("allocation succeeds")
        } else {
            Term::TRUE
        };
        let shape = Area {
            condition: succeeds,
            start: Term::NULL,
            ty,
            class: Class::Alone,
            size,
            repeats,
        };
        if manner.may_fail {
            self.note_choice(succeeds);
        }
        let twin = if manner.on_stack {
            None
        } else {
            self.adopt_twin(shape, manner.is_zeroed)
        };
        let reused = (!manner.on_stack && twin.is_none() && self.can_notice_reuse())
            .then(|| self.old_address(shape, known.is_some()));
        let storage = if manner.on_stack {
            Storage::Stack
        } else {
            Storage::Heap
        };
        let mut area = self.new_block(
            shape,
            storage,
            format!("new{}", self.memory.blocks.len() + 1),
        );
        let mut address = area.start;
        let mut epochs = Vec::new();
        if let Some((reuses, old)) = reused {
            let condition = self.terms.and(succeeds, reuses);
            epochs.push(self.begin_life(
                Area {
                    condition,
                    start: old,
                    ..shape
                },
                manner.is_zeroed,
            ));
        }
        if let Some((reuses, old)) = reused.or(twin) {
            area.condition = self.terms.and(succeeds, !reuses);
            address = self.terms.ite(reuses, old, address);
        }
        epochs.push(self.begin_life(area, manner.is_zeroed));
        let block = self.memory.blocks.last_mut().expect("one was just made");
        (block.alias, block.untyped) = (address, known.is_none().then_some(calls));
        block.is_stream = manner.is_stream;
        if manner.on_stack {
            self.frame_mut().stack.push(area);
        } else if !manner.is_kept {
            self.owe_newest_block(succeeds);
        }
        if !manner.on_stack
            && let Some(mut footprints) = self.footprints()
        {
            footprints.allocate(Area {
                start: address,
                ..shape
            });
        }
        let result = self.terms.ite(succeeds, address, Term::NULL);
        self.decide_storage(result, epochs);
        result
    }

    /// Whether an allocation gets the address of something freed, and that address.
    fn old_address(&mut self, shape: Area, is_typed: bool) -> (Term, Term) {
        // Chunks keep it apart from all that is in use, so one opaque address can stand for a new one too.
        let is_opaque = is_typed && self.goes_by_footprint();
        let (reuses, old) = (
            if is_opaque {
                Term::TRUE
            } else {
                self.coin("an address is reused")
            },
            self.any_value("old address", TypeId::VOID_POINTER, Provenance::Run),
        );
        let origin = Origin::Object {
            ty: shape.ty,
            class: Class::Alone,
            fit: super::fit::Fit::Exact,
        };
        self.settle_origin(old, origin);
        let block = self.memory.blocks.len();
        self.memory.reused.insert(
            old,
            (
                Area {
                    start: old,
                    ..shape
                },
                block,
            ),
        );
        let mut is_free = !self.is_null(old);
        let mut parts = self.roles(shape.ty);
        parts.retain(|part| {
            self.types.is_aggregate(part.ty)
                || self
                    .memory
                    .aliasing
                    .open
                    .contains(&kind_of(self.types, part.ty))
        });
        let stride = self.types.size(shape.ty).max(1);
        let count = if shape.repeats {
            self.terms
                .value(shape.size)
                .map(|size| size as u64 / stride)
        } else {
            Some(1)
        };
        if count != Some(1) && !self.is_searching() && !self.is_coarse() {
            is_free = self.starts_a_block(old, is_free);
        }
        let elements =
            (0..count.unwrap_or(1).clamp(1, MOST_ELEMENTS)).map(|index| (index * stride, shape.ty));
        for (offset, ty) in parts
            .into_iter()
            .map(|part| (part.offset, part.ty))
            .chain(elements)
        {
            let part = self.terms.offset(old, offset);
            let is_live = self.is_live(kind_of(self.types, ty), part);
            is_free = self.terms.and(is_free, !is_live);
        }
        if self.is_searching() {
            let latest: Vec<(Term, Kind)> = self
                .memory
                .freed
                .iter()
                .rev()
                .take(MOST_REUSED)
                .copied()
                .collect();
            let mut is_one = Term::FALSE;
            for (freed, kind) in latest {
                let (is_it, is_live) = (self.terms.equal(old, freed), self.is_live(kind, freed));
                let is_it = self.terms.and(is_it, !is_live);
                is_one = self.terms.or(is_one, is_it);
            }
            is_free = self.terms.and(is_free, is_one);
        }
        let is_possible = self.terms.implies(reuses, is_free);
        self.assume(is_possible, "an allocation overlaps nothing live");
        (reuses, old)
    }

    /// Whether an address is NULL. One in a block that may have got an old address is so only if the block's start is.
    pub(in crate::vc) fn is_nowhere(&mut self, address: Term) -> Term {
        let root = if self.memory.reused.is_empty() {
            address
        } else {
            self.root_of(address).0
        };
        let starts = (root != address)
            .then(|| self.leaves(root, MOST_REUSED))
            .flatten()
            .unwrap_or_default();
        let is_old = |start: &Term| self.memory.reused.contains_key(start);
        let is_allocated = starts.iter().any(is_old)
            && starts
                .iter()
                .all(|it| is_old(it) || self.terms.value(*it).is_some());
        self.is_null(if is_allocated { root } else { address })
    }

    /// Adds to a formula that the address is the start of a known block that has ended, or lies far from them all.
    fn starts_a_block(&mut self, address: Term, formula: Term) -> Term {
        let limit = self.pointer(Memory::limit(0));
        let mut any = self.terms.less(Sign::Signed, address, limit);
        let blocks = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.storage == Storage::Heap);
        for block in Vec::from_iter(blocks.map(|block| block.area)) {
            let (is_start, is_live) = (
                self.terms.equal(address, block.start),
                self.is_live(BYTE, block.start),
            );
            let is_start = self.terms.and(is_start, !is_live);
            any = self.terms.or(any, is_start);
        }
        self.terms.and(formula, any)
    }
}
