//! Places in the program as accesses, and reading and writing them.

use smallvec::{SmallVec, smallvec};

use super::laws::Indexing;
use super::targets::Target;
use super::{Class, Row};
use crate::base::Span;
use crate::ir::{
    Capability, Claim, ClaimKind, ExprKind, FieldId, Leaf, Place, PlaceKind, Type, TypeId, address,
};
use crate::logic::bits::Sign;
use crate::logic::{Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::{ApproximationKind, Fitness};

/// A declared array of at most this length is indexed by cases.
pub(super) const SHORT_ARRAY: u64 = 16;

/// A place as the program sees it: a part of what a pointer of some type points at.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub condition: Term,
    pub(super) pointer: Term,
    pub(super) root: TypeId,
    pub(super) offset: u64,
    pub ty: TypeId,
    pub field: Option<FieldId>,
    /// The innermost struct on the way to the place, and its offset.
    pub(super) inner: Option<(TypeId, u64)>,
    /// It is an element of an array that has been found live, at an index that has been found in range.
    pub(super) is_checked: bool,
    /// It is reached by a variable's name, as it is when a `const` one gets its value.
    pub is_named: bool,
}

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
        self.locate(place, None).0
    }

    /// The address, and where that stands in `row`, or else in the row that the place's pointer leads into.
    pub(in crate::vc) fn locate(
        &mut self,
        place: &Place,
        row: Option<&Place>,
    ) -> (Term, Option<Row>) {
        let (address, outer) = match &place.kind {
            PlaceKind::Local(local) => {
                let start = self.now.variables.get(self.slot(*local));
                (start.expect("frames lay out their memory"), None)
            }
            PlaceKind::Global(global) => (self.global_address(*global), None),
            PlaceKind::Dereference(pointer, _) => {
                let pointer = self.value(pointer);
                self.unmark(pointer)
            }
            PlaceKind::Field(outer, field) => {
                let ((start, row), offset) = (self.locate(outer, row), self.types[*field].offset);
                let row = row.map(|row| Row {
                    offset: self.terms.offset(row.offset, offset),
                    ..row
                });
                (self.terms.offset(start, offset), row)
            }
            PlaceKind::Index(array, index, _) => {
                let ((first, row), index) = (self.locate(array, row), self.value(index));
                let row = self.along(row, index, self.types.size(place.ty));
                (self.element(first, index, array), row)
            }
        };
        match row.is_some_and(|row| std::ptr::eq(row, place)) {
            true => (address, self.row_at(address, place.ty)),
            false => (address, outer),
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
                    self.demand_fit(!is_below, Some(*span), index, Fitness::UNBOUNDED);
                }
                arrays
                    .into_iter()
                    .flat_map(|it| self.elements(it, array, index, length, place))
                    .collect()
            }
            kind => {
                let (address, row) = self.locate(place, None);
                if let PlaceKind::Dereference(pointer, site) = kind {
                    let is_fresh = matches!(pointer.kind, ExprKind::Advance(..));
                    self.demand_within_member(address, place.ty, is_fresh, *site);
                    let size = self.long(self.types.size(place.ty));
                    self.claim_within_row(row, size, *site);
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

    pub(in crate::vc) fn read(&mut self, accesses: &[Access], site: Option<Span>) -> Term {
        let Some(&Access { ty, field, .. }) = accesses.first() else {
            return self.garbage("nothing", TypeId::LONG);
        };
        self.permit(accesses, Capability::Read, site);
        let targets = self.resolve(accesses, site);
        let mut value = self.read_targets(
            &targets,
            Leaf {
                offset: 0,
                ty,
                field,
            },
        );
        if let ([access], [(_, Target::Unknown(_))]) = (accesses, &targets[..]) {
            value = self.as_last_read(access, value);
        }
        let value = self.terms.resize(self.types.sign(ty), value, self.sort(ty));
        self.refine(value)
    }

    /// A number of which nothing is known is still the same until something is written. That holds of a caller's memory,
    /// and not of what the run has come by, which another process may share.
    fn as_last_read(&mut self, access: &Access, value: Term) -> Term {
        let root = self.root_of(access.pointer).0;
        if self.terms.sort(value) == Sort::Pointer
            || self.terms.has_bound(access.pointer)
            || self.is_ours(root)
        {
            return value;
        }
        // Bit-fields may share an address.
        let place = (
            self.terms.offset(access.pointer, access.offset),
            access.ty,
            access.field,
        );
        match self.memory.unknown_reads.get(&place) {
            Some((heap, earlier)) if heap.is_same_as(&self.now.heap) => *earlier,
            _ => {
                self.memory
                    .unknown_reads
                    .insert(place, (self.now.heap.clone(), value));
                value
            }
        }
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
            if is_held && (block.repeats || self.types.is_flexible(block.ty)) {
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
