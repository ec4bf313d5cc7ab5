//! Pointers into an array that is a member of a struct.
//!
//! Such a pointer may be moved only within that array, whatever lies beside it. The cells of different members are
//! kept apart on that ground, so a pointer has its member's class only if each access through it is checked for that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::origin::Within;
use super::{Class, kind_of};
use crate::base::Span;
use crate::ir::{FieldId, Type, TypeId, Types};
use crate::logic::Term;
use crate::logic::bits::Sign;
use crate::vc::Fitness;
use crate::vc::generator::Generator;

const MOST_CASES: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(super) struct Member {
    pub field: FieldId,
    pub start: Term,
    /// Nothing if it may go on to the end of its block.
    pub size: Option<u64>,
    /// The object that it is part of.
    pub owner: Within,
}

impl Member {
    /// The class of its cells. An array of one that is stretched lies over what the type of its block puts there.
    pub fn class(self, types: &Types) -> Option<Class> {
        let is_stretched = self.size.is_none() && types.size(types[self.field].ty) > 0;
        (!is_stretched).then_some(Class::Field(self.field))
    }
}

#[derive(Debug, Default)]
pub struct Members {
    /// The array of each pointer that an unknown index has made. Nothing if it has none, or has been made from two.
    of_elements: FxHashMap<Term, Option<Member>>,
    /// The addresses to which a constant step has left an array, as a pointer to its end has.
    beyond: FxHashMap<Term, Member>,
    named: FxHashMap<Term, Naming>,
    /// The latest step: where it led, and in which array it started.
    latest: Option<(Term, Member)>,
    /// The starts of the arrays from which a pointer has been cast to one to a wider scalar.
    widened: FxHashSet<Term>,
}

/// What else the program has meant by an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// The field or the element that lies there.
    Part,
    /// The whole struct there, as an array of scalars.
    Scalars,
}

impl Members {
    pub fn note(&mut self, address: Term, naming: Naming) {
        let known = self.named.entry(address).or_insert(naming);
        if naming == Naming::Scalars {
            *known = naming;
        }
    }
}

impl Generator<'_> {
    /// The member array of scalars that a range from the pointer stays in, and the pointer's offset there. Nothing if
    /// the program looks at the struct as bytes.
    pub(super) fn member_array(&mut self, pointer: Term) -> Option<(Member, Term)> {
        let types = self.types;
        let is_scalar = |element| !types.is_aggregate(element);
        let member = (self.stepped_member(pointer))
            .filter(|member| is_scalar(types.element(types[member.field].ty)))
            .or_else(|| self.array_around(pointer, is_scalar))?;
        let owner = self.terms.split_offset(member.owner.start).0;
        (!self.is_viewed_as_bytes(owner))
            .then(|| (member, self.distance_within(pointer, member.start)))
    }

    /// The member array into which an unknown index has made the pointer.
    pub(super) fn stepped_member(&self, pointer: Term) -> Option<Member> {
        let base = self.terms.split_offset(pointer).0;
        *self.memory.members.of_elements.get(&base)?
    }

    /// The member array with such elements that holds the address, in the object that its base points at.
    fn array_around(
        &mut self,
        address: Term,
        is_wanted: impl Fn(TypeId) -> bool,
    ) -> Option<Member> {
        let (base, offset) = self.terms.split_offset(address);
        let (types, owner) = (self.types, self.within(base, offset, 1)?);
        let (mut ty, mut at, mut is_last) = (owner.ty, 0, true);
        loop {
            let record = types
                .record(types.element(ty))
                .filter(|record| !record.is_union)?;
            if types.element(ty) != ty {
                at += (owner.offset - at) / record.size.max(1) * record.size;
            }
            let is_before = |field: &&FieldId| {
                types[**field].is_addressable() && at + types[**field].offset <= owner.offset
            };
            let &field = record.fields.iter().rfind(is_before)?;
            is_last &= types.element(ty) == ty && record.fields.last() == Some(&field);
            (ty, at) = (types[field].ty, at + types[field].offset);
            if matches!(types[ty], Type::Array(..)) && is_wanted(types.element(ty)) {
                // An array of one can be stretched only where nothing follows it. A replay does not know that.
                let is_bounded = types.member_length(field).is_some()
                    || !is_last && types.size(ty) > 0 && !self.is_searching();
                return Some(Member {
                    field,
                    start: self.terms.offset(owner.start, at),
                    size: is_bounded.then(|| types.size(ty)),
                    owner,
                });
            }
        }
    }

    fn has_elements_like(&self, member: Member, ty: TypeId) -> bool {
        kind_of(self.types, self.types[member.field].ty) == kind_of(self.types, ty)
    }

    /// The member array that a pointer to `ty` has been made from. `is_declared` says that the code names the array.
    pub(super) fn member_behind(
        &mut self,
        pointer: Term,
        ty: TypeId,
        is_declared: bool,
    ) -> Option<Member> {
        let (types, base) = (self.types, self.terms.split_offset(pointer).0);
        let members = &self.memory.members;
        let stepped = self.stepped_member(pointer);
        if let Some(member) = stepped.filter(|&member| self.has_elements_like(member, ty)) {
            return Some(member);
        }
        let left = members.beyond.get(&pointer).copied();
        match (
            left.filter(|&member| self.has_elements_like(member, ty)),
            members.named.get(&pointer),
        ) {
            _ if is_declared => {}
            (_, Some(Naming::Scalars)) | (Some(_), Some(Naming::Part)) => return None,
            (Some(member), None) => return Some(member),
            (None, _) => {}
        }
        if !is_declared && types.is_raw(ty) && self.is_viewed_as_bytes(base) {
            return None;
        }
        self.array_around(pointer, |element| {
            kind_of(types, element) == kind_of(types, ty)
        })
    }

    /// The offset of a pointer to `ty` in the member array that it has been made from, and the size of that.
    pub(in crate::vc) fn place_in_member(
        &mut self,
        pointer: Term,
        ty: TypeId,
    ) -> Option<(Term, Term)> {
        let member = self.member_behind(pointer, ty, false)?;
        let size = self.long(member.size?);
        Some((self.distance_within(pointer, member.start), size))
    }

    /// Whether the address may be just past one member array, and so says nothing of the member that lies there.
    pub(super) fn may_be_beyond(&self, address: Term) -> bool {
        self.memory.members.beyond.contains_key(&address)
    }

    /// Notes that arithmetic has made one pointer from another, which lay in this member.
    pub(super) fn note_step(&mut self, from: Term, to: Term, member: Option<Member>) {
        let [before, base] = [from, to].map(|pointer| self.terms.split_offset(pointer).0);
        self.memory.members.latest = member.map(|member| (to, member));
        if base != before && self.element_parts(base).is_some() {
            let known = self
                .memory
                .members
                .of_elements
                .entry(base)
                .or_insert(member);
            known.take_if(|own| Some(own.start) != member.map(|member| member.start));
        } else if let Some(
            member @ Member {
                size: Some(size), ..
            },
        ) = member
        {
            let offset = self.distance_within(to, member.start);
            match self.terms.value(offset) {
                Some(offset) if offset >= size.into() => {
                    _ = self.memory.members.beyond.insert(to, member)
                }
                Some(_) => self.memory.members.note(to, Naming::Part),
                None => {}
            }
        }
    }

    /// Whether the step that has just made this pointer has kept it in its member array.
    pub(in crate::vc) fn stays_in_member(&mut self, pointer: Term) -> Term {
        match self.memory.members.latest {
            Some((
                to,
                Member {
                    start,
                    size: Some(size),
                    ..
                },
            )) if to == pointer => {
                let (offset, size) = (self.distance_within(pointer, start), self.long(size));
                self.is_below(offset, size)
            }
            _ => Term::TRUE,
        }
    }

    /// Demands that a pointer to `ty` has not left the member array that it was made from. `is_fresh` says that the
    /// expression which dereferences it has just moved it.
    pub(super) fn demand_within_member(
        &mut self,
        pointer: Term,
        ty: TypeId,
        is_fresh: bool,
        site: Span,
    ) {
        if self.reading.is_code && !self.memory.members.widened.is_empty() {
            self.demand_wider_inside(pointer, ty, site);
        }
        let members = &self.memory.members;
        if !self.reading.is_code || members.beyond.is_empty() && members.of_elements.is_empty() {
            return;
        }
        if let Some((_, member)) = members.latest.filter(|&(to, _)| is_fresh && to == pointer) {
            return self.demand_inside((Term::TRUE, pointer), ty, member, site);
        }
        let cases = self.by_array(pointer, ty).unwrap_or_else(|| {
            let is_stepped = self.sources(pointer).into_iter().any(|(base, offset)| {
                let address = self.terms.offset(base, offset);
                self.stepped_member(base).is_some() || self.may_be_beyond(address)
            });
            match is_stepped {
                true => self.all_alternatives(pointer, MOST_CASES),
                false => Vec::new(),
            }
        });
        for (case, pointer) in cases {
            if let Some(member) = self.member_behind(pointer, ty, false) {
                self.demand_inside((case, pointer), ty, member, site);
            } else if !self.types.is_aggregate(ty) {
                self.demand_element_inside((case, pointer), site);
            }
        }
    }

    /// Demands that `count` bytes stay in the part of a struct that they start in. Callers have no say in its size, so
    /// only the offset and the count can be left to them. `hint` is what the pointer pointed at before its cast.
    pub(super) fn demand_range_inside(
        &mut self,
        (case, pointer): (Term, Term),
        hint: TypeId,
        count: Term,
    ) {
        if !self.reading.is_code || self.goes_by_footprint() {
            return;
        }
        let (site, zero) = (Some(self.span), self.long(0));
        let is_scalar = hint != TypeId::VOID && !self.types.is_aggregate(hint);
        let member = (hint != TypeId::VOID)
            .then(|| self.member_behind(pointer, hint, false))
            .flatten()
            .or_else(|| Some(self.member_array(pointer).filter(|_| is_scalar)?.0))
            .or(self.stepped_member(pointer));
        let member = member.and_then(|it| Some((it.start, it.size?)));
        for (start, room) in member.into_iter().chain(self.part_around(pointer, hint)) {
            let (offset, size) = (self.distance_within(pointer, start), self.long(room));
            let is_empty = self.terms.equal(count, zero);
            let is_fixed = self.terms.value(count).is_some();
            // A count in memory is needed to fit the array, even where an index is ordered against it.
            let of_count = if self.is_callers_number(count) {
                Fitness::Offset { room }
            } else {
                Fitness::Count
            };
            let parts = [
                (
                    if is_fixed { count } else { zero },
                    offset,
                    Fitness::Offset { room },
                ),
                (count, count, of_count),
            ];
            for (count, value, fitness) in parts {
                let is_inside = self.lies_within(offset, count, size);
                let holds = self.terms.any([!case, is_empty, is_inside]);
                if holds != Term::TRUE {
                    self.demand_fit(holds, site, value, fitness);
                }
            }
        }
    }

    /// The start and the size of what bounds a range from the middle of a struct, whichever member was meant: an array
    /// or a union that it starts in, or else the struct itself, since a range may span several fields.
    fn part_around(&mut self, pointer: Term, hint: TypeId) -> Option<(Term, u64)> {
        let (base, offset) = self.terms.split_offset(pointer);
        let (types, owner) = (self.types, self.within(base, offset, 1)?);
        let is_text = hint != TypeId::VOID && types.is_raw(hint);
        if owner.offset == 0 && !is_text || self.is_viewed_as_bytes(base) {
            return None;
        }
        let root = self.root_of(pointer).0;
        let is_bound = self.block_from(root).is_none() && types.record(owner.ty).is_some();
        let (mut ty, mut at, mut part) = (owner.ty, 0, is_bound.then_some((0, owner.ty)));
        while let Some(record) = types.record(ty).filter(|_| at < owner.offset || is_text) {
            if record.is_union {
                part = Some((at, ty));
                break;
            }
            let is_before = |field: &&FieldId| {
                !types[**field].is_ghost && at + types[**field].offset <= owner.offset
            };
            let &field = record.fields.iter().rfind(is_before)?;
            (ty, at) = (types[field].ty, at + types[field].offset);
            if matches!(types[ty], Type::Array(..)) && !self.may_be_beyond(pointer) {
                part = Some((at, ty));
            }
        }
        let (at, ty) = part?;
        let is_open = types.contains(ty, &|it| {
            matches!(types[it], Type::Array(_, None | Some(..=1)))
        });
        (!is_open).then(|| (self.terms.offset(owner.start, at), types.size(ty)))
    }

    /// Notes a cast from a pointer to `from`. One from a `void *` that is also the address of a struct may mean that.
    pub(in crate::vc) fn note_widening(&mut self, pointer: Term, from: TypeId, to: TypeId) {
        let types = self.types;
        if types.is_aggregate(to)
            || types.size(to) <= types.size(types.element(from)).max(1)
            || self.terms.has_bound(pointer)
        {
            return;
        }
        for (_, pointer) in self.all_alternatives(pointer, MOST_CASES) {
            if types.record(from).is_none()
                && let Some((member, _)) = self.member_array(pointer)
                && (from != TypeId::VOID || types[member.field].offset > 0)
            {
                self.memory.members.widened.insert(member.start);
            }
        }
    }

    /// The same as [`Self::demand_within_member`], of a scalar that is wider than the elements of the array.
    fn demand_wider_inside(&mut self, pointer: Term, ty: TypeId, site: Span) {
        let types = self.types;
        for (case, pointer) in self.all_alternatives(pointer, MOST_CASES) {
            if !types.is_aggregate(ty)
                && let Some((member, _)) = self.member_array(pointer)
                && self.memory.members.widened.contains(&member.start)
                && self.memory.members.named.get(&member.start) != Some(&Naming::Scalars)
                && types.size(types.element(types[member.field].ty)) < types.size(ty)
            {
                self.demand_inside((case, pointer), ty, member, site);
            }
        }
    }

    fn demand_inside(
        &mut self,
        (case, pointer): (Term, Term),
        ty: TypeId,
        member: Member,
        site: Span,
    ) {
        let (offset, zero) = (self.distance_within(pointer, member.start), self.long(0));
        let is_inside = match member.size {
            Some(size) => {
                let (count, size) = (self.long(self.types.size(ty)), self.long(size));
                self.lies_within(offset, count, size)
            }
            // A known step back to the header, as in `text[-1]`, finds the cell that is really there.
            None if self.terms.value(offset).is_some() => Term::TRUE,
            None => {
                let index = self.count_of(offset, self.types.size(ty)).unwrap_or(offset);
                !self.less(Sign::Signed, index, zero)
            }
        };
        let holds = self.terms.implies(case, is_inside);
        let room = member.size.unwrap_or(u64::MAX);
        self.demand_fit(holds, Some(site), offset, Fitness::Offset { room });
        self.demand_element_inside((case, member.start), site);
    }

    /// The same of the element that the address is a part of, if it is one of an array of structs.
    fn demand_element_inside(&mut self, (case, address): (Term, Term), site: Span) {
        let (base, offset) = self.terms.split_offset(address);
        if let Some(&Some(outer)) = self.memory.members.of_elements.get(&base)
            && let Some(element) = self.within(base, offset, 1)
            && self.types.record(element.ty).is_some()
        {
            self.demand_inside((case, element.start), element.ty, outer, site);
        }
    }
}
