//! The end of a block's life: what `free` and `realloc` may be given, and what then dies.

use std::collections::BTreeSet;

use super::bulk::Contents;
use super::history::Reach;
use super::origin::Within;
use super::targets::Target;
use super::{Access, Area, BYTE, Class, Event, Storage, kind_of};
use crate::ir::{ExprKind, Type, TypeId};
use crate::logic::bits::Sign;
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::needs::Freed;
use crate::vc::{ApproximationKind, Fitness};

impl Generator<'_> {
    pub(in crate::vc) fn free(&mut self, pointer: Term, hint: TypeId) {
        if let Some(mut footprints) = self.footprints() {
            footprints.free(pointer);
        }
        let cases = self
            .alternatives(pointer, 32)
            .unwrap_or_else(|| vec![(Term::TRUE, pointer)]);
        let cases = Vec::from_iter(
            cases
                .into_iter()
                .flat_map(|(case, pointer)| self.stray_cases(case, pointer, hint)),
        );
        let (mut all_valid, mut deaths, mut is_unknown) = (Term::TRUE, Vec::new(), Term::FALSE);
        let mut arrays = Freed::Only(Default::default());
        for (case, pointer) in cases {
            let is_null = self.is_null(pointer);
            let condition = self.terms.and(case, !is_null);
            self.assume_outside_freed_tails(condition, pointer);
            self.discharge_freed(condition, pointer);
            let (mut valid, mut area) = self.freed_area(pointer, hint);
            // A pointer that has been moved on from another starts no block.
            let (root, distance) = self.root_of(pointer);
            if self.terms.value(root).is_none() {
                let zero = self.long(0);
                let has_moved = self.less(Sign::Signed, zero, distance);
                valid = self.terms.and(valid, !has_moved);
            }
            // The library may end what it has lent, and only it may end a stream or a mapping.
            if self.origins.is_in_library {
                self.origins.lent.remove(&root);
            }
            let is_stream =
                (self.block_starting(root)).is_some_and(|it| self.memory.blocks[it].is_stream);
            if self.is_kept_by_library(root) || is_stream && !self.origins.is_in_library {
                valid = Term::FALSE;
            }
            for object in self.objects_tried(root) {
                let (reach, is_it) = (self.reach(object), self.terms.equal(root, object));
                if self
                    .global_at(reach)
                    .is_some_and(|it| !self.program.globals[it].is_stream())
                {
                    valid = self.terms.and(valid, !is_it);
                }
            }
            if let Some((_, is_initial)) = self.initial_target(root, condition) {
                self.demand(!is_initial, Some(self.span));
            }
            // Storage from outside that the run has never seen as anything else is plain bytes.
            let is_storage =
                !self.is_ours(self.terms.split_offset(pointer).0) && !self.memory.mixes_types;
            if area.is_none() && is_storage && valid != Term::FALSE {
                area = Some(self.area(pointer, TypeId::BYTE, Class::Any));
            }
            let valid = self.terms.implies(condition, valid);
            all_valid = self.terms.and(all_valid, valid);
            let more = area.map_or(Some(Freed::Anything), |it| self.arrays_from(it));
            if let Some(more) = more {
                is_unknown = self.terms.or(is_unknown, condition);
                arrays.add(&more);
            }
            deaths.extend(area.map(|area| Area { condition, ..area }));
        }
        self.demand_live(all_valid, Some(self.span), pointer, Fitness::Freeable);
        for area in deaths
            .into_iter()
            .filter(|area| area.condition != Term::FALSE)
        {
            self.memory
                .freed
                .push((area.start, kind_of(self.types, area.ty)));
            self.vacate(area.start);
            let outer = self.outer_objects(area);
            let tail = self.tail(area);
            outer
                .into_iter()
                .chain([area])
                .chain(tail)
                .for_each(|area| self.record_life(Event::Died(area)));
        }
        if !self.is_searching() {
            self.only_if(is_unknown, |this| {
                this.escape(pointer);
                let epoch = this.memory.epochs.next_id();
                this.reading.observer.freed_blocks.insert(epoch, pointer);
                let epoch = this.havoc_life(true, false);
                this.origins.ownership.add_release(epoch, arrays);
                this.approximate(
                    ApproximationKind::Unmodelled(
                        "freeing an array, or memory of unknown type".into(),
                    ),
                    this.span,
                    None,
                );
            });
        }
        if let Some(mut footprints) = self.footprints() {
            footprints.assume_all_live();
        }
    }

    /// Whether the pointer is one that the library keeps for itself, as the result of `getenv` and the arguments of
    /// `main` are, or comes from a constant table.
    pub(in crate::vc) fn is_kept_by_library(&mut self, pointer: Term) -> bool {
        let is_vector =
            |this: &Self, root| this.memory.is_fresh && this.given.iter().any(|it| it.0 == root);
        let Node::Apply(_, holder) = self.terms.node(pointer) else {
            return self.origins.lent.contains_key(&pointer) || is_vector(self, pointer);
        };
        let (reach, root) = (self.reach(holder), self.root_of(holder).0);
        let global = self.global_at(reach).map(|it| &self.program.globals[it]);
        global.is_some_and(|it| it.is_kept_result() || it.is_constant)
            || is_vector(self, root) && !self.is_ours(pointer)
    }

    /// Whether the run knows how far the block goes that this freed area starts.
    fn is_whole_block(&self, area: Area) -> bool {
        self.terms.value(area.start).is_some() || self.memory.reused.contains_key(&area.start)
    }

    /// The rest of the array that a freed scalar of unknown origin may start, or of a struct's flexible one.
    fn tail(&mut self, first: Area) -> Option<Area> {
        let is_scalar = !self.types.is_aggregate(first.ty);
        let goes_on = is_scalar || self.types.is_flexible(first.ty);
        (goes_on && !self.is_whole_block(first) && !self.is_searching()).then(|| {
            let size = self.terms.fresh("size", Sort::Int(64), None);
            self.approximate(
                ApproximationKind::Unmodelled("the length of the block that is freed".into()),
                self.span,
                Some(size),
            );
            let tail = Area {
                size,
                repeats: is_scalar,
                ..first
            };
            self.memory.freed_tails.push(tail);
            tail
        })
    }

    /// A pointer from outside that is freed is taken to start its block, so it does not lie further on in another.
    fn assume_outside_freed_tails(&mut self, condition: Term, pointer: Term) {
        if self.is_ours(pointer) || self.is_coarse() {
            return;
        }
        for tail in self.memory.freed_tails.clone() {
            let is_inside = self.holds_object(tail, kind_of(self.types, tail.ty), pointer);
            let is_first = self.terms.equal(pointer, tail.start);
            let is_further_on = self.terms.all([condition, is_inside, !is_first]);
            self.assume(!is_further_on, "what is freed starts its block");
        }
    }

    /// The types of the arrays that may end with a freed object, if an opaque pointer to it may start one.
    fn arrays_from(&mut self, first: Area) -> Option<Freed> {
        let is_ours = self.is_ours(self.terms.split_offset(first.start).0);
        // What follows a scalar from outside is seen to by `tail`.
        if self.is_whole_block(first) || !self.types.is_aggregate(first.ty) && !is_ours {
            return None;
        }
        let mut blocks = self.heap_blocks_within_reach(first.start);
        blocks.retain(|&block| {
            self.is_array_block(block) && self.types.has_at(block.ty, 0, first.ty)
        });
        let mut types = BTreeSet::from_iter(blocks.into_iter().map(|block| block.ty));
        let stepped = self.memory.aliasing.stepped.iter();
        types.extend(stepped.filter(|&&ty| self.types.has_at(ty, 0, first.ty)));
        (!types.is_empty()).then_some(Freed::Only(types))
    }

    /// Whether the run has made or stepped through an array of structs, which one `free` may end as a whole.
    pub(in crate::vc) fn has_arrays_of_structs(&self) -> bool {
        let mut blocks = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.storage == Storage::Heap);
        let mut stepped = self.memory.aliasing.stepped.iter();
        blocks
            .any(|block| self.types.is_aggregate(block.area.ty) && self.is_array_block(block.area))
            || stepped.any(|&ty| self.types.is_aggregate(ty))
    }

    fn is_array_block(&self, block: Area) -> bool {
        block.repeats
            && self
                .terms
                .value(block.size)
                .is_none_or(|size| size >= 2 * u128::from(self.types.size(block.ty)))
    }

    /// The run's own heap blocks that a pointer may lead into. One that a loop makes stands for those of all its turns.
    fn heap_blocks_within_reach(&self, pointer: Term) -> Vec<Area> {
        let is_ours = self.is_ours(self.terms.split_offset(pointer).0);
        let blocks = self
            .memory
            .blocks
            .iter()
            .filter(|block| is_ours && block.storage == Storage::Heap);
        blocks.map(|block| block.area).collect()
    }

    /// Whether an opaque pointer to this type lies in the middle of an object, or an array, of a sort that the run makes.
    /// A struct may also lie in any other that the run uses.
    fn is_inside_a_block(&mut self, pointer: Term, ty: TypeId) -> Term {
        const MOST_PLACES: usize = 64;
        let (types, mut places) = (self.types, BTreeSet::new());
        let is_it = |part| {
            kind_of(types, part) == kind_of(types, ty) && !matches!(types[part], Type::Array(..))
        };
        let mut blocks = if self.is_searching() {
            Vec::new()
        } else {
            self.heap_blocks_within_reach(pointer)
        };
        if types.record(ty).is_some() {
            let used = Vec::from_iter(
                self.memory
                    .lives
                    .keys()
                    .filter_map(|&(_, kind, _)| types.find(kind)),
            );
            blocks.extend(
                used.into_iter()
                    .map(|outer| self.area(Term::NULL, outer, Class::Any)),
            );
        }
        for block in blocks {
            let Some(offsets) = types.offsets_of(block.ty, &is_it, MOST_PLACES) else {
                return self.coin("it is inside");
            };
            let next = self.is_array_block(block).then_some(types.size(block.ty));
            places.extend(
                offsets
                    .into_iter()
                    .filter_map(|at| Some((block.ty, if at == 0 { next? } else { at }))),
            );
        }
        let is_there = |(outer, offset): (TypeId, u64)| {
            let start = self.terms.offset(pointer, offset.wrapping_neg());
            self.is_live(kind_of(types, outer), start)
        };
        let cases = Vec::from_iter(places.into_iter().map(is_there));
        self.terms.any(cases)
    }

    /// When a pointer that is not NULL may be freed, and what then dies.
    fn freed_area(&mut self, pointer: Term, hint: TypeId) -> (Term, Option<Area>) {
        let reach = self.reach(pointer);
        if let Reach::Block(start) = reach {
            let block = self
                .block_at(reach)
                .filter(|_| self.storage(reach) == Some(Storage::Heap));
            let stream = self
                .global_at(reach)
                .filter(|&global| self.program.globals[global].is_stream());
            let stream = stream.map(|global| self.global_area(global));
            let Some(area) = block.map(|block| self.memory.blocks[block].area).or(stream) else {
                return (
                    Term::FALSE,
                    Some(Area {
                        condition: Term::FALSE,
                        ..self.area(pointer, hint, Class::Any)
                    }),
                );
            };
            let (is_start, is_live) = (
                self.same_cell(pointer, area.start),
                self.is_in_live_block(start, 0),
            );
            return (
                self.terms.and(is_start, is_live.unwrap_or(Term::FALSE)),
                Some(area),
            );
        }
        if let Some(&(area, _)) = self.memory.reused.get(&pointer) {
            let is_live = self.is_live(self.kind_at_start(area), pointer);
            return (is_live, Some(area));
        }
        let (base, offset) = self.terms.split_offset(pointer);
        let container = self
            .memory
            .pointers
            .containers
            .get(&base)
            .into_iter()
            .flatten()
            .find(|it| it.1 == offset as i64)
            .copied();
        let ty = match (container, self.within(base, offset, 0)) {
            _ if let Node::Ite(..) = self.terms.node(base) => {
                Some(hint).filter(|&hint| !self.types.is_raw(hint))
            }
            _ if let Some((ty, _)) = container => Some(ty),
            (_, Some(Within { ty, offset: 0, .. })) => Some(ty),
            // The middle of an object.
            (_, Some(_)) => return (Term::FALSE, None),
            _ => None,
        };
        let kind = ty.map_or(BYTE, |ty| kind_of(self.types, ty));
        let mut valid = self.is_live(kind, pointer);
        let stack = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.storage == Storage::Stack)
            .map(|block| block.area);
        let mut others: Vec<Area> = stack.collect();
        if self.is_coarse() {
            others.retain(|area| self.is_live(BYTE, area.start) != Term::FALSE);
        }
        let globals = match ty {
            Some(ty) if !self.types.is_raw(ty) => Vec::from_iter(self.program.globals.ids()),
            // Every global has bytes, so only those count that the run itself may have put behind the pointer.
            _ if self.is_ours(base) => self.memory.escapes.globals.iter().copied().collect(),
            _ => Vec::new(),
        };
        others.extend(globals.into_iter().map(|it| self.global_area(it)));
        for area in others {
            let is_there = self.holds_object(
                Area {
                    condition: Term::TRUE,
                    ..area
                },
                kind,
                pointer,
            );
            valid = self.terms.and(valid, !is_there);
        }
        let is_inside = self.is_inside_a_block(pointer, ty.unwrap_or(hint));
        valid = self.terms.and(valid, !is_inside);
        (valid, ty.map(|ty| self.area(pointer, ty, Class::Any)))
    }

    /// The structs that start with the freed object, and so die with it if they are there.
    fn outer_objects(&mut self, area: Area) -> Vec<Area> {
        let types = self.types;
        // Storage for scalars that comes from outside is needed to be a block of its own.
        let is_storage =
            !types.is_aggregate(area.ty) && !self.is_ours(self.terms.split_offset(area.start).0);
        let mut outer = self.annotated_aliases(area.start);
        if is_storage && !self.program.safety.is_strict && !self.memory.mixes_types {
            // So no counterexample has it be a member.
            let mut members = self.program.linked_structs();
            members.retain(|ty| self.is_searching() && !outer.contains(ty));
            for ty in members {
                let is_member = self.is_live(kind_of(types, ty), area.start);
                let is_freed = self.terms.and(area.condition, is_member);
                self.assume(!is_freed, "what is freed is a block of its own");
            }
        } else if self.terms.value(area.start).is_none() {
            outer.extend(types.ids().filter(|&ty| {
                ty != area.ty && types.record(ty).is_some() && types.has_at(ty, 0, area.ty)
            }));
        }
        let conditional = |ty| {
            let is_there = self.is_live(kind_of(types, ty), area.start);
            Area {
                condition: self.terms.and(area.condition, is_there),
                ..self.area(area.start, ty, Class::Any)
            }
        };
        outer.into_iter().map(conditional).collect()
    }

    /// A `void *` or `char *` parameter may point at anything. That its block is its own is only a need, which excuses
    /// no annotation, so it may be any of the types that a `\valid` asks about.
    fn annotated_aliases(&self, pointer: Term) -> Vec<TypeId> {
        let (types, mut found) = (self.types, Vec::new());
        let is_raw = |&(given, ty): &(Term, TypeId)| {
            given == pointer && types.pointee(ty).is_some_and(|it| types.is_raw(it))
        };
        if self.given.iter().any(is_raw) && self.separation.is_none() {
            self.outline.mentions(self.frames[0].function, |part| {
                if let ExprKind::Valid(valid) = &part.kind {
                    let pointee = types.pointee(valid.ty);
                    found.extend(pointee.filter(|it| !types.is_raw(*it) && !found.contains(it)));
                }
                false
            });
        }
        found
    }

    /// The rest of `realloc`, once the new block exists.
    pub(in crate::vc) fn relocate(&mut self, new: Term, (old, hint): (Term, TypeId)) {
        let Some(block) = self.memory.blocks.last() else {
            return self.unmodelled("realloc", true);
        };
        let area = Area {
            start: block.alias,
            ..block.area
        };
        for (condition, old) in self
            .alternatives(old, 16)
            .unwrap_or_else(|| vec![(Term::TRUE, old)])
        {
            let (base, offset) = self.terms.split_offset(old);
            let Some(source) = self.within(base, offset, 0) else {
                continue;
            };
            let reach = self.reach(old);
            // All of the new block is copied from an opaque one: what lies past its end is as unknown as garbage.
            let old_size = self.enclosing(reach).map_or(area.size, |area| area.size);
            let is_shorter = self.less(Sign::Unsigned, old_size, area.size);
            let count = self.terms.ite(is_shorter, old_size, area.size);
            let is_null = self.is_null(old);
            let condition = self.terms.and(condition, !is_null);
            let target = Target::Known(Within {
                start: area.start,
                ty: area.ty,
                class: Class::Alone,
                offset: 0,
            });
            let contents = Contents::Copy([(Term::TRUE, Target::Known(source))].into());
            self.write_bytes(
                &[(condition, target)],
                count,
                &contents,
                &[Access::through(new, area.ty)],
            );
        }
        self.free(old, hint);
    }
}
