//! Pointers that dangle: what an entry assumes of them, what its callers show, and what it owes on return.

use super::ApproximationKind;
use super::generator::Generator;
use super::memory::{Area, BYTE, Event, Kind, Storage, Topic, Version, kind_of};
use super::needs::Fitness;
use crate::ir::{Claim, ClaimKind, ExprKind, FieldId, TypeId};
use crate::logic::Term;

impl Generator<'_> {
    /// What the check of the running function assumes on entry, beyond its `requires` and the axioms: that each
    /// pointer which it can find is NULL or points at a live object of its type.
    pub(super) fn entry_condition(&mut self, exempt: &[Area]) -> Term {
        let mut pointers = Vec::new();
        for &parameter in &self.function().parameters {
            pointers.extend(self.pointers_in(parameter, false));
        }
        let formulas = self.all_are_sound(exempt, &pointers);
        let all = self.terms.all(formulas);
        self.anywhere(all)
    }

    /// That these pointers do not dangle, nor any in memory.
    pub(super) fn all_are_sound(
        &mut self,
        exempt: &[Area],
        pointers: &[(Term, TypeId)],
    ) -> Vec<Term> {
        let mut formulas = self.all_pointers_are(exempt, Self::is_sound_now);
        formulas.extend(self.no_cell_dangles(exempt, Self::is_sound_now));
        let life = self.now.heap.life;
        formulas.extend(
            pointers
                .iter()
                .map(|&(value, ty)| self.is_sound_pointer(life, value, ty)),
        );
        formulas
    }

    fn is_sound_now(&mut self, value: Term, ty: TypeId) -> Term {
        self.is_sound_pointer(self.now.heap.life, value, ty)
    }

    /// What a loop may keep: that no field and no global dangles, nor for the strict claim a caller's cell that has changed.
    pub(super) fn nothing_dangles(&mut self, exempt: &[Area]) -> Vec<Term> {
        let mut formulas = self.all_pointers_are(exempt, Self::is_sound_now);
        if self.program.safety.is_strict && !self.memory.is_fresh {
            formulas.extend(self.no_cell_dangles(exempt, |this, value, ty| {
                let (was_there, is_kept) = this.cell_since_entry(value, ty);
                let cases = [!was_there, is_kept, this.is_sound_now(value, ty)];
                this.terms.any(cases)
            }));
        }
        formulas
    }

    /// That the test holds of the pointers that are no fields, such as those of an array on the heap.
    fn no_cell_dangles(
        &mut self,
        exempt: &[Area],
        test: impl Fn(&mut Self, Term, TypeId) -> Term,
    ) -> Vec<Term> {
        let (types, mut formulas) = (self.types, Vec::new());
        for ty in types.ids().filter_map(|ty| types.pointee(ty)) {
            let Some(pointee) = types.pointee(ty) else {
                continue;
            };
            if !self.memory.has_region_of(kind_of(types, ty))
                && !self.may_have_died(kind_of(types, pointee))
            {
                continue;
            }
            let (is_member, value) = self.any_pointer_cell(exempt, ty);
            let is_sound = test(self, value, ty);
            formulas.push(self.terms.implies(is_member, is_sound));
        }
        formulas
    }

    /// Whether a caller that goes by the function's contract takes it to leave no pointer dangling.
    pub(super) fn is_taken_to_be_tidy(&self) -> bool {
        let function = self.frame().function;
        self.outline.is_called_by_contract(function)
            && !self.outline.manages_memory(function)
            && !self.function().has_spatial_contract()
    }

    pub(super) fn promise_that_nothing_dangles(
        &mut self,
        exempt: &[Area],
        result: &[(Term, TypeId)],
    ) {
        if self.is_taken_to_be_tidy() && !self.is_searching() {
            // To such a caller each pointer that is handed out is opaque.
            let stored = self.memory.pointer_stores.iter();
            let stored = stored.map(|&(cell, value)| (value, self.memory.regions[cell.region].ty));
            let is_plain = Vec::from_iter(stored.chain(result.iter().copied()))
                .into_iter()
                .all(|(value, ty)| {
                    (self.types.pointee(ty)).is_none_or(|ty| self.is_plain_pointer(value, ty))
                });
            self.findings
                .promises
                .push(self.check(Term::from_bool(is_plain)));
            for body in self.all_are_sound(exempt, result) {
                let holds = self.anywhere(body);
                self.findings.promises.push(self.check(holds));
            }
        }
    }

    /// A pointer that is handed out does not point at what the run has ended.
    pub(super) fn claim_intact(&mut self, result: Term, ty: TypeId) {
        let has_died = self.has_died(result, ty);
        if has_died != Term::FALSE {
            let (is_sound, is_end) = (
                self.is_sound_pointer(self.now.heap.life, result, ty),
                self.ends_an_array(result),
            );
            let holds = self.terms.any([is_sound, is_end, !has_died]);
            self.claim_fit(
                Claim::new(ClaimKind::Memory, self.span),
                holds,
                result,
                Fitness::Intact,
            );
        }
    }

    /// The strict claim on return. Junk that a detached object came with is not the function's doing.
    pub(super) fn claim_that_nothing_dangles(
        &mut self,
        exempt: &[Area],
        result: Vec<(Term, TypeId)>,
        in_unions: Vec<(Term, TypeId)>,
    ) {
        let test = |this: &mut Self, value, ty| {
            let is_sound = this.is_sound_pointer(this.now.heap.life, value, ty);
            let is_end = if is_sound == Term::TRUE {
                is_sound
            } else {
                this.ends_an_array(value)
            };
            this.terms.or(is_sound, is_end)
        };
        let mut formulas = self.all_pointers_are(exempt, test);
        if !self.detached.is_empty() {
            let now = self.pointer_fields(exempt, |_, _, _| true);
            let heap = std::mem::take(&mut self.now.heap);
            let before = self.pointer_fields(exempt, |_, _, _| true);
            self.now.heap = heap;
            formulas.drain(..formulas.len() - 1);
            for ((is_member, value, ty), (was_there, old, _)) in now.into_iter().zip(before) {
                let (is_kept, was_sound) = (
                    self.terms.equal(value, old),
                    self.is_sound_pointer(Version::default(), old, ty),
                );
                let is_junk = self.terms.all([was_there, is_kept, !was_sound]);
                let is_sound = test(self, value, ty);
                formulas.push(self.terms.any([!is_member, is_junk, is_sound]));
            }
        }
        let exempt_cells = [exempt, &self.detached].concat();
        formulas.extend(self.no_cell_dangles(&exempt_cells, |this, value, ty| {
            let (is_ours, is_sound) = (this.answers_for_cell(value, ty), test(this, value, ty));
            this.terms.implies(is_ours, is_sound)
        }));
        formulas.extend(result.into_iter().map(|(value, ty)| test(self, value, ty)));
        formulas.extend(self.no_union_dangles(exempt, in_unions));
        for body in formulas {
            let holds = self.anywhere(body);
            self.claim(Claim::new(ClaimKind::Memory, self.span), holds);
        }
    }

    /// Whether the bound cell, which now holds the value, is one that the entry has made, changed, been handed or may
    /// have indexed. Otherwise no function could free anything, since a variable of its caller may point at that.
    fn answers_for_cell(&mut self, value: Term, ty: TypeId) -> Term {
        let (types, (was_there, is_kept)) = (self.types, self.cell_since_entry(value, ty));
        let is_indexed = self.outline.mentions(self.frame().function, |it| {
            matches!(it.kind, ExprKind::Advance(..)) && types.pointee(it.ty) == Some(ty)
        });
        let mut cases = vec![Term::from_bool(is_indexed), !was_there, !is_kept];
        for &(pointer, _) in self
            .given
            .iter()
            .filter(|it| types.pointee(it.1) == Some(ty))
        {
            cases.push(self.terms.equal(pointer, Term::BOUND));
        }
        self.terms.any(cases)
    }

    /// Whether the bound cell was live on entry, and whether it held the same value. One that a link may lead to, as
    /// `le_prev` does, is left to the axioms.
    fn cell_since_entry(&mut self, value: Term, ty: TypeId) -> (Term, Term) {
        let (types, heap) = (self.types, std::mem::take(&mut self.now.heap));
        let (was_there, old) = self.any_pointer_cell(&[], ty);
        self.now.heap = heap;
        let mut links = self.outline.governed_fields().iter();
        match links.any(|&it| types.pointee(types[it].ty) == Some(ty)) {
            true => (was_there, Term::TRUE),
            false => (was_there, self.terms.equal(value, old)),
        }
    }

    /// The areas whose lives the run has been seen to end, if they hold objects of this kind.
    pub(super) fn deaths(&self, kind: Kind) -> impl Iterator<Item = Area> {
        let holds = move |area: &Area| {
            kind == BYTE
                || self
                    .types
                    .contains(area.ty, &|it| kind_of(self.types, it) == kind)
        };
        let events = self.memory.history.events_on(Topic::Deaths);
        events
            .filter_map(|event| {
                if let Event::Died(area) = event {
                    Some(area)
                } else {
                    None
                }
            })
            .filter(holds)
    }

    pub(super) fn may_have_died(&self, kind: Kind) -> bool {
        self.deaths(kind).next().is_some() || self.has_unseen_deaths()
    }

    fn has_unseen_deaths(&self) -> bool {
        self.memory.history.has(Topic::UnseenDeaths)
    }

    /// That no pointer in a union, in a member or among these of the result, points at what has died during the run.
    pub(super) fn no_union_dangles(
        &mut self,
        exempt: &[Area],
        result: Vec<(Term, TypeId)>,
    ) -> Vec<Term> {
        // A struct that is a member of some union may also have a block to itself, where garbage is no other member.
        let heap = self
            .memory
            .blocks
            .iter()
            .filter(|block| block.storage == Storage::Heap)
            .map(|block| block.area);
        let alone = heap
            .filter(|area| self.outline.is_in_union(area.ty) && !self.outline.has_union(area.ty));
        let alone = Vec::from_iter(alone);
        let wanted = |this: &mut Self, field: FieldId, pointee| {
            this.outline.is_in_union_record(this.types[field].record)
                && (!alone.is_empty() || this.may_have_died(kind_of(this.types, pointee)))
        };
        let mut pointers = self.pointer_fields(exempt, wanted);
        let is_alone = Vec::from_iter(
            alone
                .into_iter()
                .map(|area| self.holds_object(area, BYTE, Term::BOUND)),
        );
        let (is_alone, fields) = (self.terms.any(is_alone), pointers.len());
        pointers.extend(
            result
                .into_iter()
                .map(|(value, ty)| (Term::TRUE, value, ty)),
        );
        let mut formulas = Vec::new();
        for (position, (is_member, value, ty)) in pointers.into_iter().enumerate() {
            let (is_sound, has_died) = (
                self.is_sound_pointer(self.now.heap.life, value, ty),
                self.has_died(value, ty),
            );
            let counts = self.terms.or(
                has_died,
                if position < fields {
                    is_alone
                } else {
                    Term::FALSE
                },
            );
            let dangles = self.terms.all([is_member, !is_sound, counts]);
            if dangles != Term::FALSE {
                let is_unused = self.may_be_unused_member();
                formulas.push(self.terms.or(!dangles, is_unused));
            }
        }
        formulas
    }

    /// A search leaves the question to the replay.
    fn may_be_unused_member(&mut self) -> Term {
        if self.is_searching() {
            return Term::FALSE;
        }
        let is_unused = self.coin("another member is in use");
        self.approximate(
            ApproximationKind::Unmodelled("the member that a union is holding".into()),
            self.span,
            Some(is_unused),
        );
        is_unused
    }

    /// Whether the value may have been the address of something that has died, as opposed to garbage or a number.
    fn has_died(&mut self, value: Term, ty: TypeId) -> Term {
        let mut has_died = Term::from_bool(self.has_unseen_deaths());
        for area in Vec::from_iter(self.deaths(BYTE)) {
            let is_there = self.points_into(area, value, ty);
            has_died = self.terms.or(has_died, is_there);
        }
        for (source, offset) in self
            .sources(value)
            .into_iter()
            .filter(|_| self.program.safety.is_strict)
        {
            if self.may_be_garbage(source) {
                let garbage = self.terms.offset(source, offset);
                let is_garbage = self.terms.equal(value, garbage);
                has_died = self.terms.and(has_died, !is_garbage);
            }
        }
        has_died
    }

    /// Whether the pointer lies just past a live array that the run has allocated, as the start of an empty one does.
    /// That does not dangle, but no caller that goes by a contract may be handed it.
    pub(super) fn ends_an_array(&mut self, pointer: Term) -> Term {
        const MOST_ARRAYS: usize = 16;
        let arrays = self
            .memory
            .blocks
            .iter()
            .filter(|it| it.storage == Storage::Heap && it.area.repeats);
        let arrays = Vec::from_iter(arrays.map(|it| (it.alias, it.area.size)).take(MOST_ARRAYS));
        let mut any = Term::FALSE;
        for (start, size) in arrays {
            let (distance, is_live) = (
                self.distance_within(pointer, start),
                self.is_live(BYTE, start),
            );
            let is_at_end = self.terms.equal(distance, size);
            let is_end = self.terms.and(is_at_end, is_live);
            any = self.terms.or(any, is_end);
        }
        any
    }
}
