//! What is true of any C heap, stated for just the types and fields that the run has turned out to use.

use rustc_hash::FxHashMap;

use super::{Area, BYTE, Cell, Class, EpochId, Kind, Memory, RegionId, Version, kind_of};
use crate::base::Id;
use crate::ir::{FieldId, Type, TypeId};
use crate::logic::bits::Sign;
use crate::logic::{Declaration, Origin, Sort, Symbol, Term};
use crate::vc::generator::Generator;

/// The laws speak of this many elements of an array, and this many parts of an object.
const MOST_ELEMENTS: u64 = 16;
const MOST_PARTS: usize = 64;
/// No axiom holds of a member that is not known to be live, so so many of those count as one part.
const MEMBERS_PER_PART: usize = 4;
const MOST_INITIAL_BYTES: u64 = 4096;

/// A state in which some of the live objects are unknown.
#[derive(Debug, Clone, Copy)]
pub struct Census {
    pub epoch: EpochId,
    pub life: Version,
}

/// An element of a declared array, at an index that is not constant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Indexing {
    pub in_range: Term,
    pub first: Term,
    pub address: Term,
    pub ty: TypeId,
}

/// A struct or a scalar inside an object. Parts with different numbers are never at one address while both are live.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub offset: u64,
    pub ty: TypeId,
    field: Option<FieldId>,
    /// Nothing if it lies in a union.
    number: Option<u64>,
}

impl Generator<'_> {
    pub(in crate::vc) fn take_census(&mut self, epoch: EpochId) {
        self.memory.censuses.push(Census {
            epoch,
            life: self.now.heap.life,
        });
    }

    /// The parts of an object, without the object itself.
    pub(super) fn roles(&self, ty: TypeId) -> Vec<Part> {
        let mut parts = Vec::new();
        self.collect_parts(
            Part {
                offset: 0,
                ty,
                field: None,
                number: Some(0),
            },
            &mut parts,
        );
        parts.retain(|part| part.ty != ty);
        parts
    }

    fn collect_parts(&self, part: Part, parts: &mut Vec<Part>) {
        match self.types[part.ty] {
            _ if parts.len() >= 16 * MOST_PARTS => {}
            Type::Array(element, length) => {
                for offset in (0..length.unwrap_or(0).min(MOST_ELEMENTS))
                    .map(|index| index * self.types.size(element))
                {
                    let number = part.number.map(|number| {
                        if part.field.is_some() {
                            number + offset
                        } else {
                            number
                        }
                    });
                    self.collect_parts(
                        Part {
                            offset: part.offset + offset,
                            ty: element,
                            number,
                            ..part
                        },
                        parts,
                    );
                }
            }
            Type::Record(record) => {
                parts.push(part);
                let is_overlaid = self.outline.is_in_union(part.ty);
                for &id in self.types.records[record]
                    .fields
                    .iter()
                    .filter(|&&id| self.types[id].is_addressable())
                {
                    let number = (!is_overlaid).then_some((id.index() as u64 + 1) << 20);
                    let (offset, ty) = (part.offset + self.types[id].offset, self.types[id].ty);
                    self.collect_parts(
                        Part {
                            offset,
                            ty,
                            field: Some(id),
                            number,
                        },
                        parts,
                    );
                }
            }
            _ => parts.push(part),
        }
    }

    /// Whether a pointer of this type is NULL or points at a live object.
    pub(in crate::vc) fn is_sound_pointer(
        &mut self,
        life: Version,
        pointer: Term,
        ty: TypeId,
    ) -> Term {
        let Some(pointee) = self.types.pointee(ty) else {
            return Term::TRUE;
        };
        let (is_null, is_live) = (
            self.is_null(pointer),
            self.was_live(life, kind_of(self.types, pointee), pointer),
        );
        self.terms.or(is_null, is_live)
    }

    /// Unless memory safety rules it out, a pointer from outside may also be a marker that the run knows, such as -1.
    fn is_sound_on_entry(&mut self, pointer: Term, ty: TypeId) -> Term {
        if self.admits_dangling() {
            return Term::TRUE;
        }
        let mut is_sound = self.is_sound_pointer(Version::default(), pointer, ty);
        let globals = self.memory.globals.clone().into_iter();
        for global in globals
            .filter(|&it| self.program.globals[it].is_sealed && is_sound != Term::TRUE)
            .collect::<Vec<_>>()
        {
            let (area, pointee) = (self.global_area(global), self.types.pointee(ty));
            let kind = kind_of(self.types, pointee.expect("any other value is sound"));
            let is_there = self.holds_object(area, kind, pointer);
            is_sound = self.terms.and(is_sound, !is_there);
        }
        if is_sound != Term::TRUE && !self.program.safety.is_strict && !self.is_searching() {
            for &poison in &self.memory.poisons {
                let is_it = self.terms.equal(pointer, poison);
                is_sound = self.terms.or(is_sound, is_it);
            }
        }
        is_sound
    }

    pub(in crate::vc) fn state_laws(&mut self) {
        self.state_lengths();
        let exempt = [self.state_initial_values(), self.detached.clone()].concat();
        for (value, ty) in std::mem::take(&mut self.given) {
            let is_sound = self.is_sound_on_entry(value, ty);
            self.add_fact(is_sound);
        }
        let read = self
            .memory
            .contents
            .keys()
            .filter(|(epoch, _)| *epoch == EpochId::ENTRY)
            .map(|&(_, region)| region);
        for region in read.collect::<Vec<_>>() {
            self.state_that_nothing_dangles(region, &exempt);
        }
        let mut kinds: Vec<Kind> = Vec::new();
        for &(_, kind, _) in self.memory.lives.keys() {
            kinds.extend((!kinds.contains(&kind)).then_some(kind));
        }
        for census in self.memory.censuses.clone() {
            let mut roles = FxHashMap::default();
            kinds
                .iter()
                .for_each(|&kind| self.state_structure(census, kind, &kinds, &mut roles));
            self.state_globals(census, &kinds, &mut roles);
            kinds
                .iter()
                .for_each(|&kind| self.state_container(census, kind));
        }
        self.state_elements();

        let came = self
            .memory
            .lives
            .iter()
            .filter(|((.., came), _)| *came)
            .map(|(&(epoch, ..), &symbol)| (epoch, symbol));
        for (epoch, function) in came.collect::<Vec<_>>() {
            for pointer in self.memory.poisons.clone().into_iter().chain([Term::NULL]) {
                let is_live = self.terms.apply(function, pointer);
                self.add_fact(!is_live);
            }
            let blocks = self.memory.epochs[epoch].blocks;
            if blocks < self.memory.blocks.len() {
                let (is_live, limit) = (
                    self.terms.apply(function, Term::BOUND),
                    self.pointer(Memory::limit(blocks)),
                );
                let is_older = self.terms.less(Sign::Signed, Term::BOUND, limit);
                let law = self.terms.implies(is_live, is_older);
                self.add_universal(law, Origin::Memory("what is allocated later is new"), None);
            }
        }
    }

    /// That a struct which has no name lies in the one field that is declared with it.
    fn state_container(&mut self, census: Census, kind: Kind) {
        let types = self.types;
        let is_unnamed = |&ty: &TypeId| {
            types
                .record(ty)
                .is_some_and(|record| record.name.is_empty())
        };
        let Some(ty) = types.find(kind).filter(is_unnamed) else {
            return;
        };
        let uses = Vec::from_iter(
            types
                .fields
                .iter()
                .filter(|field| types.contains(field.ty, &|part| part == ty)),
        );
        let mut blocks = self.memory.blocks.iter();
        let stands_alone = self.outline.may_stand_alone(ty)
            || blocks.any(|block| types.element(block.area.ty) == ty);
        let own = [true, false]
            .into_iter()
            .find_map(|came| self.memory.lives.get(&(census.epoch, kind, came)));
        let (Some(&lives), [field]) = (own, &uses[..]) else {
            return;
        };
        if field.ty == ty && !stands_alone {
            let trigger = self.terms.apply(lives, Term::BOUND);
            let (is_live, start) = (
                self.was_live(census.life, kind, Term::BOUND),
                self.terms.offset(Term::BOUND, field.offset.wrapping_neg()),
            );
            let is_held = self.was_live(census.life, Type::Record(field.record), start);
            let law = self.terms.implies(is_live, is_held);
            self.add_universal(
                law,
                Origin::Memory("a struct with no name is a part of the one that declares it"),
                Some(trigger),
            );
        }
    }

    /// That an element of an array is live exactly when the first is, by any of the unknown predicates.
    fn state_elements(&mut self) {
        for Indexing {
            in_range,
            first,
            address,
            ty,
        } in self.memory.indexings.clone()
        {
            let kind = kind_of(self.types, ty);
            for (_, &lives) in self
                .memory
                .lives
                .iter()
                .filter(|((_, own, _), _)| *own == kind)
            {
                let [first, element] = [first, address].map(|it| self.terms.apply(lives, it));
                let is_alike = self.terms.equal(first, element);
                self.hypotheses
                    .facts
                    .push(self.terms.implies(in_range, is_alike));
            }
        }
    }

    /// For pointers that are not constants. A constant one finds the value by itself. Returns the globals that it
    /// speaks of and that hold pointers which need not point at anything.
    fn state_initial_values(&mut self) -> Vec<Area> {
        let mut doubtful = Vec::new();
        for global in self.memory.globals.clone() {
            let (area, definition) = (self.global_area(global), &self.program.globals[global]);
            let is_read = self.has_escaped(area.start)
                || self.memory.is_fresh && self.outline.has_axioms(area.ty);
            if !(definition.is_constant || self.memory.is_fresh)
                || !is_read && !self.memory.is_indexed(area.start)
            {
                continue;
            }
            for leaf in self
                .types
                .leaves(area.ty, 0..self.types.size(area.ty).min(MOST_INITIAL_BYTES))
            {
                let address = self.terms.offset(area.start, leaf.offset);
                let cell = self.cell(
                    address,
                    leaf.ty,
                    leaf.field.map_or(Class::Alone, Class::Field),
                );
                if self
                    .memory
                    .contents
                    .contains_key(&(EpochId::ENTRY, cell.region))
                    && let Some(initial) = self.constant_cell(cell, true)
                {
                    let contents = self.unknown_contents(EpochId::ENTRY, cell);
                    let fact = self.terms.equal(contents, initial);
                    self.add_fact(fact);
                    if self.is_sound_pointer(Version::default(), initial, leaf.ty) != Term::TRUE
                        && doubtful
                            .last()
                            .is_none_or(|last: &Area| last.start != area.start)
                    {
                        doubtful.push(area);
                    }
                }
            }
        }
        doubtful
    }

    fn state_that_nothing_dangles(&mut self, region: RegionId, exempt: &[Area]) {
        let super::Region {
            field, ty, bias, ..
        } = self.memory.regions[region];
        if self.types.pointee(ty).is_none()
            || field.is_some_and(|it| self.outline.is_in_union_record(self.types[it].record))
        {
            return;
        }
        let address = self.terms.offset(Term::BOUND, bias);
        let cell = Cell {
            region,
            class: field.map_or(Class::Any, Class::Field),
            address,
        };
        let (kind, owner) = self.owner(cell);
        let is_member = self.was_member(Version::default(), exempt, kind, owner);
        let value = self.unknown_contents(EpochId::ENTRY, cell);
        let is_sound = self.is_sound_on_entry(value, ty);
        let law = self.terms.implies(is_member, is_sound);
        self.add_universal(law, Origin::Memory("nothing dangles on entry"), Some(value));
    }

    pub(in crate::vc) fn was_member(
        &mut self,
        life: Version,
        exempt: &[Area],
        kind: Kind,
        address: Term,
    ) -> Term {
        let mut is_member = self.was_live(life, kind, address);
        for &area in exempt {
            let is_exempt = self.holds_object(area, kind, address);
            is_member = self.terms.and(is_member, !is_exempt);
        }
        is_member
    }

    /// That the parts of a live struct are live, and are no parts of anything else.
    fn state_structure(
        &mut self,
        census: Census,
        kind: Kind,
        kinds: &[Kind],
        roles: &mut FxHashMap<Kind, Symbol>,
    ) {
        let own = [true, false]
            .into_iter()
            .find_map(|came| self.memory.lives.get(&(census.epoch, kind, came)).copied());
        let ty = self
            .types
            .find(kind)
            .filter(|&ty| self.types.record(ty).is_some());
        let (Some(own), Some(ty)) = (own, ty) else {
            return;
        };
        let mut parts = self.roles(ty);
        parts.extend(kinds.contains(&BYTE).then_some(Part {
            offset: 0,
            ty: TypeId::BYTE,
            field: None,
            number: None,
        }));
        let consequence = self.describe_parts(census, Term::BOUND, parts, kinds, roles);
        if consequence != Term::TRUE {
            let (is_live, trigger) = (
                self.was_live(census.life, kind, Term::BOUND),
                self.terms.apply(own, Term::BOUND),
            );
            let law = self.terms.implies(is_live, consequence);
            self.add_universal(
                law,
                Origin::Memory("the parts of a live object are live, and are its own"),
                Some(trigger),
            );
        }
    }

    fn describe_parts(
        &mut self,
        census: Census,
        start: Term,
        parts: Vec<Part>,
        kinds: &[Kind],
        roles: &mut FxHashMap<Kind, Symbol>,
    ) -> Term {
        let (mut all, mut count) = (Term::TRUE, 0);
        for part in parts {
            let (kind, is_struct) = (
                kind_of(self.types, part.ty),
                self.types.is_aggregate(part.ty),
            );
            let is_used = kinds.contains(&kind);
            let is_confusable = match is_struct {
                true => is_used,
                false => {
                    let is_shared = part.field.is_none_or(|it| self.is_shared(it))
                        && self.memory.region_ids.contains_key(&Err(kind));
                    is_shared || self.memory.mixes_types && part.offset == 0
                }
            };
            let weight = if self.outline.has_axioms(part.ty) {
                1
            } else {
                MEMBERS_PER_PART
            };
            count += weight * usize::from(is_used || is_confusable);
            if count > MOST_PARTS * MEMBERS_PER_PART {
                break;
            }
            let address = self.terms.offset(start, part.offset);
            if is_used {
                let is_live = match self.memory.lives.get(&(EpochId::ENTRY, kind, true)) {
                    // The function itself, which a lookup would not trouble to apply to a global.
                    Some(&function) if census.epoch == EpochId::ENTRY => {
                        self.terms.apply(function, address)
                    }
                    _ => self.was_live(census.life, kind, address),
                };
                all = self.terms.and(all, is_live);
            }
            if let Some(number) = part.number.filter(|_| is_confusable) {
                let declaration = Declaration {
                    name: "role(%)".into(),
                    sort: Sort::Pointer,
                    below: None,
                };
                let role = *roles
                    .entry(if is_struct { kind } else { BYTE })
                    .or_insert_with(|| self.terms.declare(declaration));
                let (role, number) = (self.terms.apply(role, address), self.pointer(number));
                let has_role = self.terms.equal(role, number);
                all = self.terms.and(all, has_role);
            }
        }
        all
    }

    fn state_globals(
        &mut self,
        census: Census,
        kinds: &[Kind],
        roles: &mut FxHashMap<Kind, Symbol>,
    ) {
        for global in self.memory.globals.clone() {
            let area = self.global_area(global);
            let mut parts = Vec::new();
            self.collect_parts(
                Part {
                    offset: 0,
                    ty: area.ty,
                    field: None,
                    number: Some(0),
                },
                &mut parts,
            );
            parts.extend(kinds.contains(&BYTE).then_some(Part {
                offset: 0,
                ty: TypeId::BYTE,
                field: None,
                number: None,
            }));
            let fact = self.describe_parts(census, area.start, parts, kinds, roles);
            self.add_fact(fact);
        }
    }
}
