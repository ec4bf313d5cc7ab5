//! What must hold of all objects at once: the axioms, and that nothing dangles.
//!
//! Each is a formula over [`Term::BOUND`]. It is assumed as a universal, and checked at a new constant.

use super::generator::Generator;
use super::memory::{Area, BYTE, Cell, Class, Memory, kind_of};
use crate::ir::{BoundAxiom, Claim, Detached, FieldId, Type, TypeId};
use crate::logic::paths::Heap;
use crate::logic::{Origin, Sort, Term};

/// With more known objects than this, an axiom is checked at each by itself, and not by one long case split.
const FEW_OBJECTS: usize = 8;
const MOST_OBJECTS: usize = 20_000;
/// After a loop that was cut, their fields are no constants, and each is as dear as an arbitrary object.
const MOST_OBJECTS_AFTER_LOOP: usize = 64;
/// The pointers in an array of up to this length are listed.
const MOST_ELEMENTS: u64 = 64;

impl Generator<'_> {
    /// Whether the axiom holds of the subject, if that is a member.
    pub(super) fn axiom_at(&mut self, axiom: &BoundAxiom, exempt: &[Area], subject: Term) -> Term {
        let is_member = self.was_member(
            self.now.heap.life,
            exempt,
            kind_of(self.types, axiom.subject),
            subject,
        );
        if is_member == Term::FALSE {
            return Term::TRUE;
        }
        (self.reading.subject, self.reading.exempt) = (subject, exempt.to_vec());
        let (path, is_reached) = (self.now.path, self.now.is_reached);
        if self.terms.value(subject).is_some() {
            // Its fields are then read without the cases in which it was never allocated.
            self.assume(is_member, "");
        }
        let holds = if self.now.is_reached || !is_reached {
            self.annotation(&axiom.holds)
        } else {
            Term::TRUE
        };
        (self.now.path, self.now.is_reached) = (path, is_reached);
        self.terms.implies(is_member, holds)
    }

    /// The formula at a pointer of which nothing is known.
    pub(super) fn anywhere(&mut self, body: Term) -> Term {
        let pointer = self.terms.fresh("p", Sort::Pointer, None);
        self.terms.substitute(body, pointer)
    }

    pub(super) fn is_assumed(&self, body: Term) -> bool {
        body == Term::TRUE
            || self
                .assumed
                .get(&body)
                .is_some_and(|&since| self.paths.starts_with(self.now.path, since))
    }

    /// `guard` is true, or a landmark on the present path.
    pub(super) fn assume_axioms(&mut self, exempt: &[Area], guard: Term) {
        for body in self.assume_axioms_if(exempt, guard) {
            self.assumed.insert(body, self.now.path);
        }
    }

    /// Returns each axiom as it reads in the present state.
    pub(super) fn assume_axioms_if(&mut self, exempt: &[Area], guard: Term) -> Vec<Term> {
        let mut bodies = Vec::new();
        for axiom in &self.program.axioms {
            let body = self.axiom_at(axiom, exempt, Term::BOUND);
            let guarded = if self.is_assumed(body) {
                Term::TRUE
            } else {
                self.terms.implies(guard, body)
            };
            bodies.push(body);
            self.add_universal(guarded, Origin::Axiom(axiom.axiom), None);
        }
        self.note_heap(exempt);
        bodies
    }

    /// Records the present state as one of which the latest universals speak, so that the completed rules are tried in it.
    pub(super) fn note_heap(&mut self, exempt: &[Area]) {
        self.reading.subject = Term::BOUND;
        let structs = self.program.linked_structs();
        let member = |subject| {
            let kind = kind_of(self.types, subject);
            let is_member = self.was_member(self.now.heap.life, exempt, kind, Term::BOUND);
            let is_nowhere = self.is_nowhere(Term::BOUND);
            self.terms.and(!is_nowhere, is_member)
        };
        let members = structs.into_iter().map(member).collect();
        let links = self.program.links.iter();
        let heap = Heap {
            members,
            links: links.map(|link| self.annotation(&link.value)).collect(),
            universals: self.hypotheses.universals.len(),
        };
        self.findings.axioms.push(heap);
    }

    pub(super) fn claim_axioms(&mut self, claim: Claim, exempt: &[Area]) {
        for axiom in &self.program.axioms {
            let objects = self.known_objects(axiom.subject);
            // Among many objects this formula is dear, and of use only if the run has assumed the axioms of them.
            let body = (objects.is_none() || self.findings.axioms.len() > 1)
                .then(|| self.axiom_at(axiom, exempt, Term::BOUND));
            let formula = match (body, objects) {
                (Some(body), _) if self.is_assumed(body) => Term::TRUE,
                (Some(body), None) => self.anywhere(body),
                (_, objects) => {
                    let at = |object| {
                        if self.pay().is_ok() {
                            self.axiom_at(axiom, exempt, object)
                        } else {
                            Term::FALSE
                        }
                    };
                    let each: Vec<Term> = objects.into_iter().flatten().map(at).collect();
                    let older = self.terms.fresh("p", Sort::Pointer, Some(Memory::limit(0)));
                    let has_older = !self.is_only_in_globals(kind_of(self.types, axiom.subject));
                    let older = has_older.then(|| self.axiom_at(axiom, exempt, older));
                    self.terms.all(each.into_iter().chain(older))
                }
            };
            if let Some(goal) = self.claim(claim, formula) {
                goal.axiom = Some(axiom.axiom);
            }
        }
    }

    /// The addresses of all the objects of a type that the run has made, if there are many and they are all known.
    /// Those in globals count too where there are no others.
    fn known_objects(&mut self, ty: TypeId) -> Option<Vec<Term>> {
        if self.memory.censuses.len() > 1
            || self.memory.blocks.iter().any(|it| {
                it.alias != it.area.start && self.types.contains(it.area.ty, &|part| part == ty)
            })
        {
            return None;
        }
        let mut areas: Vec<Area> = self.memory.blocks.iter().map(|block| block.area).collect();
        if self.is_only_in_globals(kind_of(self.types, ty)) {
            areas.extend(
                self.program
                    .globals
                    .ids()
                    .map(|global| self.global_area(global)),
            );
        }
        let is_cut = self
            .findings
            .approximations
            .iter()
            .any(|approximation| approximation.kind == super::ApproximationKind::Loop);
        let most = if is_cut {
            MOST_OBJECTS_AFTER_LOOP
        } else {
            MOST_OBJECTS
        };
        let mut objects = Vec::new();
        for area in areas
            .into_iter()
            .filter(|area| self.types.contains(area.ty, &|part| part == ty))
        {
            let offsets = self
                .types
                .offsets_of(area.ty, &|part| part == ty, most)
                .filter(|_| !self.types.is_flexible(area.ty))?;
            let stride = self.types.size(area.ty).max(1);
            for index in 0..if area.repeats {
                self.terms.value(area.size)? as u64 / stride
            } else {
                1
            } {
                objects.extend(
                    offsets
                        .iter()
                        .map(|offset| self.terms.offset(area.start, index * stride + offset)),
                );
                if objects.len() > most {
                    return None;
                }
            }
        }
        Some(objects).filter(|objects| objects.len() > FEW_OBJECTS)
    }

    pub(super) fn detached_areas(&mut self, detached: &[Detached]) -> Vec<Area> {
        let area = |it: &Detached| {
            let condition = it
                .condition
                .as_ref()
                .map_or(Term::TRUE, |condition| self.annotation(condition));
            let (start, ty) = (
                self.annotation(&it.pointer),
                self.types.pointee(it.pointer.ty).unwrap_or(TypeId::VOID),
            );
            Area {
                condition,
                ..self.area(start, ty, Class::Any)
            }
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
    pub(super) fn pointer_fields(
        &mut self,
        exempt: &[Area],
        mut wanted: impl FnMut(&mut Self, FieldId, TypeId) -> bool,
    ) -> Vec<(Term, Term, TypeId)> {
        let mut found = Vec::new();
        for (id, field) in self.types.fields.entries() {
            let ty = self.types.element(field.ty);
            let Some(pointee) = self
                .types
                .pointee(ty)
                .filter(|&it| self.types[it] != Type::Function)
            else {
                continue;
            };
            if !wanted(self, id, pointee) {
                continue;
            }
            let count = self.types.size(field.ty) / self.types.pointer_size;
            if !(1..=MOST_ELEMENTS).contains(&count) {
                // The bound pointer is then the cell itself.
                let is_member = self.was_member(
                    self.now.heap.life,
                    exempt,
                    kind_of(self.types, ty),
                    Term::BOUND,
                );
                let cell = self.cell(Term::BOUND, ty, Class::Any);
                found.push((is_member, self.load(cell), ty));
                continue;
            }
            let is_member = self.was_member(
                self.now.heap.life,
                exempt,
                Type::Record(field.record),
                Term::BOUND,
            );
            for index in 0..count {
                let address = self
                    .terms
                    .offset(Term::BOUND, field.offset + self.types.pointer_size * index);
                let cell = self.cell(address, ty, Class::Field(id));
                found.push((is_member, self.load(cell), ty));
            }
        }
        found
    }

    /// Whether the bound pointer is the address of a live cell of this type, and what that holds.
    pub(super) fn any_pointer_cell(&mut self, exempt: &[Area], ty: TypeId) -> (Term, Term) {
        let cell = Cell {
            class: Class::Any,
            ..self.cell(Term::BOUND, ty, Class::Alone)
        };
        let (life, kind) = (self.now.heap.life, kind_of(self.types, ty));
        (
            self.was_member(life, exempt, kind, Term::BOUND),
            self.load(cell),
        )
    }

    /// The pointers in the globals, with their types.
    pub(super) fn global_pointers(&mut self) -> Vec<(Term, TypeId)> {
        let mut found = Vec::new();
        for (id, global) in self
            .program
            .globals
            .entries()
            .filter(|(_, global)| !global.is_constant)
        {
            let ty = self.types.element(global.ty);
            for index in (0..(self.types.size(global.ty) / self.types.pointer_size).min(1024))
                .filter(|_| self.types.pointee(ty).is_some())
            {
                let start = self.global_address(id);
                let address = self.terms.offset(start, self.types.pointer_size * index);
                let cell = self.cell(address, ty, Class::Alone);
                found.push((self.load(cell), ty));
            }
        }
        found
    }

    /// That each member's field outside unions and each global passes the test, without the parts that cannot have
    /// changed since entry.
    pub(super) fn all_pointers_are(
        &mut self,
        exempt: &[Area],
        test: impl Fn(&mut Self, Term, TypeId) -> Term,
    ) -> Vec<Term> {
        let was_detached = !self.detached.is_empty();
        let may_have_changed = |this: &mut Self, field: FieldId, pointee: TypeId| {
            let (owner, target) = (
                Type::Record(this.types[field].record),
                kind_of(this.types, pointee),
            );
            let holds_owner =
                |area: &Area| this.types.contains(area.ty, &|ty| this.types[ty] == owner);
            !this.outline.is_in_union_record(this.types[field].record)
                && (was_detached && this.detached.iter().any(holds_owner)
                    || this.is_written(field)
                    || this.may_have_died(target))
        };
        let mut formulas = Vec::new();
        for (is_member, value, ty) in self.pointer_fields(exempt, may_have_changed) {
            let is_sound = test(self, value, ty);
            formulas.push(self.terms.implies(is_member, is_sound));
        }
        let globals = self.global_pointers();
        let globals: Vec<Term> = globals
            .into_iter()
            .map(|(value, ty)| test(self, value, ty))
            .collect();
        formulas.push(self.terms.all(globals));
        formulas
    }
}
