//! From a place in the program to the cells that it really is.

use smallvec::{SmallVec, smallvec};

use super::history::Reach;
use super::laws::Indexing;
use super::origin::{Fit, Origin, Within};
use super::{BYTE, Class, kind_of};
use crate::base::Span;
use crate::ir::{
    Capability, Claim, ClaimKind, ExprKind, FieldId, Leaf, Place, PlaceKind, Type, TypeId, address,
};
use crate::logic::bits::Sign;
use crate::logic::{Node, Term};
use crate::vc::generator::Generator;
use crate::vc::{ApproximationKind, Fitness};

/// An access that can land in at most this many places is split into cases, which keeps its addresses constant.
const MOST_CASES: usize = 64;
/// A declared array of at most this length is indexed by cases.
const SHORT_ARRAY: u64 = 16;
/// A dereference this close to NULL traps.
const FIRST_PAGE: u64 = 4096;

/// A place as the program sees it: a part of what a pointer of some type points at.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub condition: Term,
    pointer: Term,
    root: TypeId,
    offset: u64,
    pub ty: TypeId,
    pub field: Option<FieldId>,
    /// The innermost struct on the way to the place, and its offset.
    inner: Option<(TypeId, u64)>,
    /// It is an element of an array that has been found live, at an index that has been found in range.
    is_checked: bool,
    /// It is reached by a variable's name, as it is when a `const` one gets its value.
    pub is_named: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Target {
    Known(Within),
    /// The text says what kind of pointer leads there.
    Unknown(&'static str),
}

pub(super) type Targets = SmallVec<[(Term, Target); 1]>;

impl Access {
    pub fn through(pointer: Term, ty: TypeId) -> Self {
        Self {
            condition: Term::TRUE,
            pointer,
            root: ty,
            offset: 0,
            ty,
            field: None,
            inner: None,
            is_checked: false,
            is_named: false,
        }
    }

    pub fn select(self, id: FieldId, field: &crate::ir::Field) -> Self {
        Self {
            offset: self.offset + field.offset,
            ty: field.ty,
            field: Some(id),
            inner: Some((self.ty, self.offset)),
            ..self
        }
    }
}

impl Generator<'_> {
    pub(in crate::vc) fn address_of(&mut self, place: &Place) -> Term {
        match &place.kind {
            PlaceKind::Local(local) => self
                .now
                .variables
                .get(self.slot(*local))
                .expect("frames lay out their memory"),
            PlaceKind::Global(global) => self.global_address(*global),
            PlaceKind::Dereference(pointer, _) => self.value(pointer),
            PlaceKind::Field(outer, field) => {
                let outer = self.address_of(outer);
                self.terms.offset(outer, self.types[*field].offset)
            }
            PlaceKind::Index(array, index, _) => {
                let (first, index) = (self.address_of(array), self.value(index));
                self.element(first, index, array)
            }
        }
    }

    /// The address of an element of a declared array.
    fn element(&mut self, first: Term, index: Term, array: &Place) -> Term {
        let Type::Array(ty, length) = self.types[array.ty] else {
            unreachable!("only an array is indexed")
        };
        let address = self.advance(first, index, ty, Self::array_class_of(array));
        // A pointer to an array may have been cast from one to a single element.
        if let Some(length) = length.filter(|_| Self::array_class_of(array).is_some())
            && self.terms.value(index).is_none()
            && !self.terms.has_bound(address)
        {
            let (zero, length) = (self.long(0), self.long(length));
            let (below, within) = (
                self.less(Sign::Signed, index, zero),
                self.less(Sign::Signed, index, length),
            );
            let in_range = self.terms.and(!below, within);
            self.memory.indexings.insert(Indexing {
                in_range,
                first,
                address,
                ty,
            });
        }
        address
    }

    fn array_class_of(array: &Place) -> Option<Class> {
        match &array.kind {
            PlaceKind::Field(_, field) => Some(Class::Field(*field)),
            PlaceKind::Index(outer, ..) => Self::array_class_of(outer),
            PlaceKind::Local(_) | PlaceKind::Global(_) => Some(Class::Alone),
            PlaceKind::Dereference(..) => None,
        }
    }

    /// The cases of a place in memory. It demands that each index is in range.
    pub(in crate::vc) fn accesses(&mut self, place: &Place) -> SmallVec<[Access; 1]> {
        match &place.kind {
            PlaceKind::Field(outer, id) => self
                .accesses(outer)
                .into_iter()
                .map(|it| it.select(*id, &self.types[*id]))
                .collect(),
            PlaceKind::Index(array, index, span) => {
                let (arrays, index) = (self.accesses(array), self.value(index));
                self.note_index(index);
                self.open_members(index);
                let length = self.types.checked_length(array);
                let zero = self.long(0);
                let is_below = self.less(Sign::Signed, index, zero);
                if let Some(length) = length {
                    let (fitness, length) = (Fitness::Index { length }, self.long(length));
                    let is_within = self.less(Sign::Signed, index, length);
                    let in_range = self.terms.and(!is_below, is_within);
                    self.demand_fit(in_range, Some(*span), index, fitness);
                } else if let PlaceKind::Field(..) = array.kind {
                    self.demand_fit(!is_below, Some(*span), index, Fitness::Offset);
                }
                arrays
                    .into_iter()
                    .flat_map(|it| self.elements(it, array, index, length, place))
                    .collect()
            }
            kind => {
                let address = self.address_of(place);
                if let PlaceKind::Dereference(pointer, site) = kind {
                    let is_fresh = matches!(pointer.kind, ExprKind::Advance(..));
                    self.demand_within_member(address, place.ty, is_fresh, *site);
                }
                smallvec![Access {
                    is_named: matches!(kind, PlaceKind::Local(_)),
                    ..Access::through(address, place.ty)
                }]
            }
        }
    }

    fn elements(
        &mut self,
        whole: Access,
        array: &Place,
        index: Term,
        length: Option<u64>,
        place: &Place,
    ) -> Vec<Access> {
        let size = self.types.size(place.ty);
        let at = |condition, index: u64| Access {
            condition,
            offset: whole.offset + index * size,
            ty: place.ty,
            ..whole
        };
        let constant = self
            .terms
            .value(index)
            .map(|index| index as u64)
            .filter(|&it| it < address::BLOCK / 2);
        match (constant, length) {
            (Some(index), _) => vec![at(whole.condition, index)],
            (None, Some(length @ ..=SHORT_ARRAY)) => {
                let mut case = |position| {
                    let position_term = self.long(position);
                    let is_it = self.equal(index, position_term);
                    at(self.terms.and(whole.condition, is_it), position)
                };
                (0..length).map(&mut case).collect()
            }
            (None, _) => {
                if length.is_some() || matches!(array.kind, PlaceKind::Field(..)) {
                    self.resolve(&[whole], array.fault_site());
                }
                let first = self.terms.offset(whole.pointer, whole.offset);
                let element = self.element(first, index, array);
                vec![Access {
                    condition: whole.condition,
                    is_checked: length.is_some() && Self::array_class_of(array).is_some(),
                    ..Access::through(element, place.ty)
                }]
            }
        }
    }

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

    pub(in crate::vc) fn read(&mut self, accesses: &[Access], site: Option<Span>) -> Term {
        let Some(&Access { ty, field, .. }) = accesses.first() else {
            return self.garbage("nothing", TypeId::LONG);
        };
        self.permit(accesses, Capability::Read, site);
        let targets = self.resolve(accesses, site);
        let value = self.read_targets(
            &targets,
            Leaf {
                offset: 0,
                ty,
                field,
            },
        );
        let value = self.terms.resize(self.types.sign(ty), value, self.sort(ty));
        self.refine(value)
    }

    /// The scalar at `leaf.offset` from the targets, in the sort of its cell.
    pub(super) fn read_targets(&mut self, targets: &[(Term, Target)], leaf: Leaf) -> Term {
        let mut value = None;
        for &(condition, target) in targets.iter().rev() {
            let here = match target {
                Target::Known(within) => self.read_leaf(within, leaf),
                Target::Unknown(pointer) => {
                    let value = self.unknown_leaf(leaf);
                    self.approximate(
                        ApproximationKind::Unmodelled(format!("a read through {pointer}")),
                        self.span,
                        Some(value),
                    );
                    value
                }
            };
            value = Some(value.map_or(here, |rest| self.terms.ite(condition, here, rest)));
        }
        value.unwrap_or_else(|| self.unknown_leaf(leaf))
    }

    pub(in crate::vc) fn write(&mut self, accesses: &[Access], site: Option<Span>, value: Term) {
        let Some(&Access { ty, field, .. }) = accesses.first() else {
            return;
        };
        let leaf = Leaf {
            offset: 0,
            ty,
            field,
        };
        let value = self
            .terms
            .resize(Sign::Unsigned, value, self.leaf_sort(leaf));
        self.permit(accesses, Capability::Write, site);
        let targets = self.resolve(accesses, site);
        if !accesses[0].is_named {
            self.demand_writable(&targets, site);
        }
        for &access in accesses {
            self.claim_that_axioms_see(access);
        }
        for (condition, target) in targets {
            match target {
                Target::Known(within) => self.write_leaf(condition, within, leaf, value),
                Target::Unknown(pointer) => {
                    self.types
                        .pointee(ty)
                        .into_iter()
                        .for_each(|_| self.escape(value));
                    match accesses {
                        // A byte is known by its address, whatever object it is part of.
                        [byte] if self.checks_writes && self.types.is_raw(ty) => {
                            let address = self.terms.offset(byte.pointer, byte.offset);
                            self.claim_byte(condition, address);
                            self.checks_writes = false;
                            self.write_unknown(condition, accesses, pointer);
                            self.checks_writes = true;
                        }
                        _ => self.write_unknown(condition, accesses, pointer),
                    }
                }
            }
        }
    }

    /// The axioms speak only of the structs that a block is known to hold. They would miss one that is laid over other
    /// storage, so `preserves` cannot be proved once a link is stored there.
    fn claim_that_axioms_see(&mut self, access: Access) {
        let (Some(field), Some((ty, offset))) = (access.field, access.inner) else {
            return;
        };
        if !self.reading.is_code
            || self.is_searching()
            || !self.outline.governed_fields().contains(&field)
        {
            return;
        }
        let pointer = self.refine(access.pointer);
        for (source, shift) in self.sources(pointer) {
            let (root, distance) = self.root_of(source);
            let Some(block) = self.block_from(root) else {
                continue;
            };
            let is_held = self.types.contains(block.ty, &|part| part == ty);
            if is_held && (block.repeats || self.is_flexible(block.ty)) {
                continue;
            }
            let (distance, size) = (
                self.terms.offset(distance, shift.wrapping_add(offset)),
                self.long(if is_held {
                    self.types.size(block.ty)
                } else {
                    0
                }),
            );
            let (address, is_seen) = (
                self.terms.offset(source, shift),
                self.is_below(distance, size),
            );
            if is_seen != Term::TRUE {
                let is_other = !self.terms.equal(pointer, address);
                let holds = self.terms.any([!access.condition, is_other, is_seen]);
                let entry = self.program.functions[self.frames[0].function].span;
                let what = "a struct that lies in storage of another type".into();
                self.approximate(ApproximationKind::Unmodelled(what), self.span, Some(holds));
                self.claim_of_entry(Claim::new(ClaimKind::Preserves, entry), holds);
            }
        }
    }

    /// Demands that no target lies in a `const` object or a string literal.
    pub(super) fn demand_writable(&mut self, targets: &[(Term, Target)], site: Option<Span>) {
        if !self.reading.is_code {
            return;
        }
        let mut any = Term::FALSE;
        for &(condition, target) in targets {
            let Target::Known(Within { start, ty, .. }) = target else {
                continue;
            };
            for (source, offset) in self.sources(start) {
                let (reach, address) = (self.reach(source), self.terms.offset(source, offset));
                let is_constant = match self.global_at(reach) {
                    Some(global) => Term::from_bool(self.program.globals[global].is_constant),
                    None if let Some(block) = self.block_at(reach) => {
                        Term::from_bool(self.memory.blocks[block].is_constant)
                    }
                    None if self.is_ours(source) || self.escape_table(source) => {
                        self.is_in_escaped_constant(address, ty)
                    }
                    None => Term::FALSE,
                };
                if is_constant != Term::FALSE {
                    let is_it = self.terms.equal(start, address);
                    let is_written = self.terms.all([condition, is_it, is_constant]);
                    any = self.terms.or(any, is_written);
                }
            }
        }
        if any != Term::FALSE {
            self.demand(!any, site.or(Some(self.span)));
        }
    }

    /// The same of the footprint of a call.
    pub(in crate::vc) fn demand_assignable(&mut self, areas: &[super::Area]) {
        let within = |area: &super::Area| Within {
            start: area.start,
            ty: area.ty,
            class: area.class,
            offset: 0,
        };
        self.demand_writable(
            &Vec::from_iter(
                areas
                    .iter()
                    .map(|it| (it.condition, Target::Known(within(it)))),
            ),
            None,
        );
    }

    /// If the pointer is read from a global that still has its initial value, lets all escape that it may point at.
    fn escape_table(&mut self, pointer: Term) -> bool {
        let root = self.root_of(pointer).0;
        let Node::Apply(_, cell) = self.terms.node(root) else {
            return false;
        };
        let (reach, program) = (self.reach(cell), self.program);
        let table = self.global_at(reach).map(|it| &program.globals[it]);
        let table = table.filter(|it| it.is_constant || self.memory.is_fresh);
        for item in table.iter().flat_map(|it| it.initial.iter().flatten()) {
            if self.types.pointee(item.value.ty).is_some() {
                let value = self.value(&item.value);
                self.escape(value);
            }
        }
        table.is_some()
    }

    fn is_in_escaped_constant(&mut self, address: Term, ty: TypeId) -> Term {
        let mut any = Term::FALSE;
        let globals = &self.program.globals;
        let escaped = self.memory.escapes.globals.iter().copied();
        let escaped = Vec::from_iter(escaped.filter(|&global| globals[global].is_constant));
        let mut areas = Vec::from_iter(escaped.into_iter().map(|global| self.global_area(global)));
        let locals = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.is_constant && block.escaped.is_some());
        areas.extend(locals.map(|block| block.area));
        for area in areas {
            let is_there = self.holds_object(area, kind_of(self.types, ty), address);
            any = self.terms.or(any, is_there);
        }
        any
    }

    pub(super) fn write_unknown(&mut self, condition: Term, accesses: &[Access], pointer: &str) {
        accesses
            .iter()
            .for_each(|access| self.escape(access.pointer));
        self.memory
            .strings
            .scribbled
            .extend(accesses.iter().map(|access| access.pointer));
        self.only_if(condition, |this| {
            this.unmodelled(&format!("a write through {pointer}"), false)
        });
    }

    pub(in crate::vc) fn area_of(&mut self, access: Access) -> super::Area {
        let start = self.start_of(access);
        let class = access
            .field
            .map(Class::Field)
            .or_else(|| self.scalar_class(start, access.ty))
            .unwrap_or(Class::Any);
        super::Area {
            condition: access.condition,
            ..self.area(start, access.ty, class)
        }
    }

    pub(in crate::vc) fn start_of(&mut self, access: Access) -> Term {
        self.terms.offset(access.pointer, access.offset)
    }
}
