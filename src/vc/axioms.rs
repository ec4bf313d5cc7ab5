//! What must hold of all objects at once: the axioms, that nothing dangles, and that the rest of the heap is unchanged.
//!
//! Each is a formula over [`Term::BOUND`]. It is assumed as a universal, and checked at a new constant.

use super::conditions::AssumedAxioms;
use super::generator::Generator;
use super::memory::{Area, BYTE, Cell, Class, Event, Memory, Version, kind_of};
use crate::base::Id;
use crate::ir::{BoundAxiom, Claim, Detached, FieldId, Footprint, Type, TypeId};
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Origin, Sort, Term};

/// With more known objects than this, an axiom is checked at each by itself, and not by one long case split.
const FEW_BLOCKS: usize = 8;

impl Generator<'_> {
    /// Whether the axiom holds of the subject, if that is a member.
    pub(super) fn axiom_at(&mut self, axiom: &BoundAxiom, exempt: &[Area], subject: Term) -> Term {
        let is_member = self.was_member(self.now.heap.life, exempt, kind_of(self.types, axiom.subject), subject);
        if is_member == Term::FALSE {
            return Term::TRUE;
        }
        (self.reading.subject, self.reading.exempt) = (subject, exempt.to_vec());
        let holds = self.annotation(&axiom.holds);
        self.terms.implies(is_member, holds)
    }

    /// The formula at a pointer of which nothing is known.
    pub(super) fn anywhere(&mut self, body: Term) -> Term {
        let pointer = self.terms.fresh("p", Sort::Pointer, None);
        self.terms.substitute(body, pointer)
    }

    pub(super) fn is_assumed(&self, body: Term) -> bool {
        body == Term::TRUE || self.assumed.get(&body).is_some_and(|&since| self.paths.starts_with(self.now.path, since))
    }

    /// `guard` is true, or a landmark on the present path.
    pub(super) fn assume_axioms(&mut self, exempt: &[Area], guard: Term) {
        let mut universals = Vec::new();
        for axiom in &self.program.axioms {
            let body = self.axiom_at(axiom, exempt, Term::BOUND);
            let guarded = if self.is_assumed(body) { Term::TRUE } else { self.terms.implies(guard, body) };
            self.assumed.insert(body, self.now.path);
            universals.push(self.add_universal(guarded, Origin::Axiom(axiom.axiom), None));
        }
        self.reading.subject = Term::BOUND;
        let links = self.program.links.iter().map(|link| self.annotation(&link.value)).collect();
        self.findings.axioms.push(AssumedAxioms { universals, links });
    }

    pub(super) fn claim_axioms(&mut self, claim: Claim, exempt: &[Area]) {
        for axiom in &self.program.axioms {
            let body = self.axiom_at(axiom, exempt, Term::BOUND);
            let formula = match self.known_objects(axiom.subject) {
                _ if self.is_assumed(body) => Term::TRUE,
                Some(objects) => {
                    let older = self.terms.fresh("p", Sort::Pointer, Some(Memory::limit(0)));
                    let each: Vec<Term> =
                        objects.into_iter().map(|object| self.axiom_at(axiom, exempt, object)).collect();
                    let (known, older) = (self.terms.all(each), self.terms.substitute(body, older));
                    self.terms.and(known, older)
                }
                None => self.anywhere(body),
            };
            if let Some(goal) = self.claim(claim, formula) {
                goal.axiom = Some(axiom.axiom);
            }
        }
    }

    /// The addresses of all the objects of a type that the run has made, if there are many and they are all known.
    fn known_objects(&mut self, ty: TypeId) -> Option<Vec<Term>> {
        if self.memory.blocks.len() <= FEW_BLOCKS || self.memory.censuses.len() > 1 {
            return None;
        }
        let mut objects = Vec::new();
        for index in 0..self.memory.blocks.len() {
            let (area, alias) = (self.memory.blocks[index].area, self.memory.blocks[index].alias);
            let offsets = self.types.offsets_of(area.ty, &|part| part == ty, 64)?;
            let is_single = !area.repeats || self.terms.value(area.size) == Some(self.types.size(area.ty).into());
            if !offsets.is_empty() && (alias != area.start || !is_single) || self.is_flexible(area.ty) {
                return None;
            }
            objects.extend(offsets.into_iter().map(|offset| self.terms.offset(area.start, offset)));
        }
        Some(objects)
    }

    pub(super) fn detached_areas(&mut self, detached: &[Detached]) -> Vec<Area> {
        let area = |it: &Detached| {
            let condition = it.condition.as_ref().map_or(Term::TRUE, |condition| self.annotation(condition));
            let (start, ty) = (self.annotation(&it.pointer), self.types.pointee(it.pointer.ty).unwrap_or(TypeId::VOID));
            Area { condition, ..self.area(start, ty, Class::Any) }
        };
        detached.iter().map(area).collect()
    }

    /// The live blocks that no unseen code knows of.
    pub(super) fn hidden_objects(&mut self) -> Vec<Area> {
        let mut hidden: Vec<Area> = self.hidden_areas().collect();
        hidden.retain(|area| self.is_live(BYTE, area.start) != Term::FALSE);
        hidden
    }

    /// For each pointer field whose target passes the filter: its cell in the bound object, and whether that is a member.
    fn pointer_fields(
        &mut self,
        exempt: &[Area],
        mut wanted: impl FnMut(&mut Self, FieldId, TypeId) -> bool,
    ) -> Vec<(Term, Term, TypeId)> {
        let mut found = Vec::new();
        for (id, field) in self.types.fields.entries() {
            let ty = self.types.element(field.ty);
            let Some(pointee) = self.types.pointee(ty).filter(|&it| self.types[it] != Type::Function) else { continue };
            if self.outline.is_in_union_record(field.record) || !wanted(self, id, pointee) {
                continue;
            }
            let is_member = self.was_member(self.now.heap.life, exempt, Type::Record(field.record), Term::BOUND);
            for index in 0..(self.types.size(field.ty) / 8).min(64) {
                let address = self.terms.offset(Term::BOUND, field.offset + 8 * index);
                let cell = self.cell(address, ty, Class::Field(id));
                found.push((is_member, self.load(cell), ty));
            }
        }
        found
    }

    /// The pointers in the globals, with their types.
    fn global_pointers(&mut self) -> Vec<(Term, TypeId)> {
        let mut found = Vec::new();
        for (id, global) in self.program.globals.entries().filter(|(_, global)| !global.is_constant) {
            let ty = self.types.element(global.ty);
            for index in (0..(self.types.size(global.ty) / 8).min(1024)).filter(|_| self.types.pointee(ty).is_some()) {
                let start = self.global_address(id);
                let address = self.terms.offset(start, 8 * index);
                let cell = self.cell(address, ty, Class::Alone);
                found.push((self.load(cell), ty));
            }
        }
        found
    }

    /// That no member's field and no global dangles, without the parts that cannot have changed since entry.
    pub(super) fn nothing_dangles(&mut self, exempt: &[Area]) -> Vec<Term> {
        let (life, was_detached) = (self.now.heap.life, !self.detached.is_empty());
        let may_have_changed = |this: &mut Self, field: FieldId, pointee: TypeId| {
            let (owner, target) = (Type::Record(this.types[field].record), kind_of(this.types, pointee));
            let holds_owner = |area: &Area| this.types.contains(area.ty, &|ty| this.types[ty] == owner);
            was_detached && this.detached.iter().any(holds_owner)
                || this.is_written(field)
                || this.may_have_died(target)
        };
        let mut formulas = Vec::new();
        for (is_member, value, ty) in self.pointer_fields(exempt, may_have_changed) {
            let is_sound = self.is_sound_pointer(life, value, ty);
            formulas.push(self.terms.implies(is_member, is_sound));
        }
        let globals = self.global_pointers();
        let globals: Vec<Term> =
            globals.into_iter().map(|(value, ty)| self.is_sound_pointer(life, value, ty)).collect();
        formulas.push(self.terms.all(globals));
        formulas
    }

    fn may_have_died(&self, kind: Type) -> bool {
        self.memory.history.events_since(Version::default()).any(|event| match event {
            Event::Died(area) => kind == BYTE || self.types.contains(area.ty, &|ty| kind_of(self.types, ty) == kind),
            event => matches!(event, Event::Shrink(_)),
        })
    }

    /// That no member's field and no global points into the area.
    pub(super) fn nothing_reaches(&mut self, area: Area, exempt: &[Area]) -> Term {
        let types = self.types;
        let is_part = |ty: TypeId| {
            !types.is_raw(ty) && types.contains(area.ty, &|part| kind_of(types, part) == kind_of(types, ty))
        };
        let mut pointers = self.pointer_fields(exempt, |_, _, pointee| is_part(pointee));
        pointers.extend(self.global_pointers().into_iter().map(|(value, ty)| (Term::TRUE, value, ty)));
        let mut any = Term::FALSE;
        for (is_member, value, ty) in pointers {
            let pointee = types.pointee(ty).filter(|&pointee| is_part(pointee));
            let points_there = pointee.map_or(Term::FALSE, |it| self.holds_object(area, kind_of(types, it), value));
            let (points_there, is_null) = (self.terms.and(is_member, points_there), self.is_null(area.start));
            let points_there = self.terms.and(points_there, !is_null);
            any = self.terms.or(any, points_there);
        }
        self.anywhere(!any)
    }

    /// The memory that an `assigns` clause names, in the present state.
    pub(super) fn footprint(&mut self, items: &[Footprint]) -> Vec<Area> {
        let mut areas = Vec::new();
        for item in items {
            let (found, defined) = self.as_annotation(|this| match item {
                Footprint::Place(place) => this.accesses(place).into_iter().map(|it| this.area_of(it)).collect(),
                Footprint::Range { pointer, first, last } => {
                    let ty = this.types.pointee(pointer.ty).unwrap_or(TypeId::BYTE);
                    let (pointer, first, last) = (this.value(pointer), this.value(first), this.value(last));
                    let (start, is_empty) =
                        (this.advance(pointer, first, ty, None), this.less(Sign::Signed, last, first));
                    let count = this.terms.binary(Operator::Subtract, last, first);
                    let count = this.terms.offset(count, 1);
                    let size = this.with_constant(Operator::Multiply, count, this.types.size(ty).into());
                    vec![Area { condition: !is_empty, start, ty, class: Class::Any, size, repeats: true }]
                }
            });
            areas.extend(
                found.into_iter().map(|area| Area { condition: self.terms.and(area.condition, defined), ..area }),
            );
        }
        areas
    }

    /// That each cell that has been live since entry, and lies outside the footprint, holds what it did then.
    pub(super) fn frame_holds(&mut self, footprint: &[Area]) -> Vec<Term> {
        let mut written = std::collections::BTreeSet::new();
        for event in self.memory.history.events_since(Version::default()).collect::<Vec<_>>() {
            match event {
                Event::Store(cell, _) => _ = written.insert((cell.region, cell.class)),
                Event::Fill(region, area, _)
                    if self.terms.value(area.start).is_none_or(|it| (it as u64) < Memory::limit(0)) =>
                {
                    let classes = self.classes(area.ty, area.class).into_iter();
                    written.extend(
                        classes.filter(|&(ty, class)| self.region(ty, class) == region).map(|it| (region, it.1)),
                    );
                }
                Event::Havoc(_, None) => _ = written.insert((self.region(TypeId::BYTE, Class::Alone), Class::Alone)),
                _ => {}
            }
        }
        let formula = |(region, class): (super::memory::RegionId, Class)| {
            let address = self.terms.offset(Term::BOUND, self.memory.regions[region].bias);
            let cell = Cell { region, class, address };
            let (now, before) = (self.load(cell), self.load_from(Version::new(0), cell));
            let (kind, owner) = self.owner(cell);
            let mut is_excused = self.terms.equal(now, before);
            for &area in footprint {
                let is_named = self.holds_cell(area, cell);
                is_excused = self.terms.or(is_excused, is_named);
            }
            let survives = self.survives(kind, owner);
            self.terms.implies(survives, is_excused)
        };
        written.into_iter().map(formula).collect()
    }
}
