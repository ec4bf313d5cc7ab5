//! Pointers that dangle: what an entry assumes of them, what its callers show, and what it owes on return.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::ApproximationKind;
use super::calls::Argument;
use super::generator::Generator;
use super::memory::{
    Area, BYTE, Cell, Class, EpochId, Event, Kind, Source, Storage, Version, kind_of,
};
use super::needs::Fitness;
use crate::ir::{
    Claim, ClaimKind, Contract, Expr, ExprKind, FieldId, Function, Instruction, InstructionKind,
    PlaceKind, Type, TypeId,
};
use crate::logic::bits::Sign;
use crate::logic::{Node, Sort, Term};

/// Which opaque pointers may be the address of a local that has got out. Each case takes in those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Custody {
    /// It has only been an argument, so a function of the library may have returned it.
    Lent,
    /// It has been in a variable, in memory or with a callee that is not followed: any that the program has made.
    Kept,
    /// A contract may say that a function with no body hands it back: any at all.
    Promised,
}

/// Whether the function may return 0, and somewhere frees a `*out` just before it returns a positive constant.
fn has_positive_codes(function: &Function) -> bool {
    let returned = |it: &Instruction| match &it.kind {
        InstructionKind::Assign(place, value)
            if Some(&place.kind) == function.result.map(PlaceKind::Local).as_ref()
                && let ExprKind::Constant(code) = value.kind =>
        {
            Some(code as i32)
        }
        _ => None,
    };
    let frees = |it: &Instruction| {
        matches!(&it.kind, InstructionKind::Free(pointer)
            if matches!(&pointer.before_casts().kind, ExprKind::Read(place) if matches!(place.kind, PlaceKind::Dereference(..))))
    };
    let blocks = || {
        function
            .body
            .iter()
            .flat_map(|it| it.blocks.iter())
            .map(|it| &it.instructions)
    };
    let mut pairs = blocks().flat_map(|it| it.windows(2));
    blocks().flatten().any(|it| returned(it) == Some(0))
        && pairs.any(|it| frees(&it[0]) && returned(&it[1]) > Some(0))
}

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

    /// A result may also be handed out through a parameter, as in `*out = p`. It does not point at a local. One that is
    /// left in any other cell but a link may or may not be used again, so that is neither proved nor refuted.
    pub(super) fn claim_nothing_dead_is_left(&mut self) {
        let suspects = self.suspect_locals();
        let mut stores = IndexSet::<_, FxBuildHasher>::default();
        for event in Vec::from_iter(self.memory.history.events_since(Version::default())) {
            match event {
                Event::Store(cell, value) if self.terms.sort(value) == Sort::Pointer => {
                    stores.insert((cell, value));
                }
                Event::Fill(region, area, source @ (Source::Copy(..) | Source::Anything(_)))
                    if !matches!(source, Source::Anything(it) if self.memory.epochs[it].is_garbage)
                        && self.memory.regions[region].sort == Sort::Pointer
                        && !self.is_on_stack(area.start)
                        && !suspects.is_empty() =>
                {
                    for (ty, class) in self.classes(area.ty, area.class) {
                        if self.region(ty, class) == region {
                            let address = self.anywhere(Term::BOUND);
                            let cell = self.cell(address, ty, class);
                            let (is_there, held) = (self.holds_cell(area, cell), self.load(cell));
                            stores.insert((cell, self.terms.ite(is_there, held, Term::NULL)));
                        }
                    }
                }
                _ => {}
            }
        }
        for (cell, value) in stores {
            let ty = self.memory.regions[cell.region].ty;
            let is_at = |&(pointer, ty): &(Term, TypeId)| {
                let held = self.types.pointee(ty);
                pointer == cell.address && held.and_then(|ty| self.types.pointee(ty)).is_some()
            };
            if self.given.iter().any(is_at) {
                self.claim_outside_locals(cell, ty);
                self.doubt_freed_result(cell, ty);
            } else if !suspects.is_empty()
                && !self.is_on_stack(cell.address)
                && !self.links_its_kind(cell)
            {
                self.doubt_local_left(cell, value, &suspects);
            }
        }
    }

    fn doubt_local_left(&mut self, mut cell: Cell, value: Term, suspects: &[(Area, Custody)]) {
        let (ty, mut leads) = (self.memory.regions[cell.region].ty, Vec::new());
        for (source, offset) in self.sources(value) {
            let pointer = self.terms.offset(source, offset);
            leads.extend(
                self.locals_behind(pointer, ty, suspects)
                    .into_iter()
                    .map(|it| (pointer, it)),
            );
        }
        if leads.is_empty() {
            return;
        }
        // In the state after a loop, the address of its store is that of a turn which never came.
        let is_steady = |it: Term| match self.terms.node(it) {
            Node::Variable(_) => self.origins.is_root(&self.terms, it),
            Node::Apply(field, _) => self.memory.symbol_epochs.get(&field) == Some(&EpochId::ENTRY),
            _ => true,
        };
        let mut approximations = self.findings.approximations.iter();
        if approximations.any(|it| it.kind == ApproximationKind::Loop)
            && !self
                .terms
                .subterms([cell.address], |_| true)
                .into_iter()
                .all(is_steady)
        {
            cell.address = self.anywhere(Term::BOUND);
        }
        let (held, mut dangles) = (self.load(cell), Term::FALSE);
        for (pointer, area) in leads {
            let is_plain = Term::from_bool(self.is_on_stack(pointer));
            let is_it = self.terms.equal(held, pointer);
            let cases = [
                dangles,
                self.terms.and(is_plain, is_it),
                self.points_into(area, held, ty),
            ];
            dangles = self.terms.any(cases);
        }
        self.doubt_cell(
            cell,
            dangles,
            "what becomes of a local's address that is left in memory",
        );
    }

    /// A contract is about to stand in for the callee, which may then leave its arguments anywhere.
    pub(super) fn note_custody(
        &mut self,
        callee: &Function,
        contract: &Contract,
        arguments: &[Argument],
    ) {
        let is_open = |it: &Expr| {
            self.types.pointee(it.ty).is_some() && !matches!(it.kind, ExprKind::Constant(_))
        };
        let mut relates = callee.has_spatial_contract();
        for clause in &contract.ensures {
            clause.condition.walk(&mut |part| {
                relates |= matches!(&part.kind, ExprKind::Compare(_, a, b) if is_open(a) && is_open(b));
            });
        }
        let custody = match callee.body {
            Some(_) => Custody::Kept,
            None if relates => Custody::Promised,
            None => return,
        };
        for argument in arguments {
            if let Argument::Scalar(value, ty) = *argument
                && self.types.pointee(ty).is_some()
            {
                self.custodies.insert((value, custody));
            }
        }
    }

    /// The locals whose addresses have got out, each with how far the run has let go of it. The strict claim covers them.
    fn suspect_locals(&mut self) -> Vec<(Area, Custody)> {
        let mut areas = self.escaped_areas();
        areas.retain(|&(block, _)| self.is_stack_block(block));
        let is_strict = self.program.safety.is_strict;
        if areas.is_empty() || self.is_searching() || self.memory.is_fresh || is_strict {
            return Vec::new();
        }
        let stored = self.memory.pointer_stores.iter();
        let stored = stored.map(|&(_, value)| (value, Custody::Kept));
        let mut custodies = vec![Custody::Lent; self.memory.blocks.len()];
        for (pointer, custody) in Vec::from_iter(stored.chain(self.custodies.iter().copied())) {
            for (source, _) in self.sources(pointer) {
                let reach = self.reach(source);
                if let Some(block) = self.block_at(reach) {
                    custodies[block] = custodies[block].max(custody);
                }
            }
        }
        Vec::from_iter(areas.into_iter().map(|it| (it.1, custodies[it.0])))
    }

    /// The locals into which a pointer that is no choice may lead. An opaque one may, unless unseen code made it.
    fn locals_behind(
        &mut self,
        pointer: Term,
        ty: TypeId,
        locals: &[(Area, Custody)],
    ) -> Vec<Area> {
        let (root, reach) = (self.root_of(pointer).0, self.reach(pointer));
        let least = match self.terms.node(root) {
            _ if self.is_on_stack(pointer) => return Vec::from_iter(self.enclosing(reach)),
            _ if self.may_be_garbage(root) => return Vec::new(),
            _ if self.origins.lent.contains(&root) => Custody::Lent,
            _ if self.origins.is_root(&self.terms, root) => Custody::Promised,
            Node::Apply(contents, _)
                if (self.memory.symbol_epochs.get(&contents))
                    .is_some_and(|&epoch| self.origins.is_foreign(epoch)) =>
            {
                Custody::Promised
            }
            _ => Custody::Kept,
        };
        let areas = locals.iter().filter(|it| it.1 >= least).map(|it| it.0);
        Vec::from_iter(areas.filter(|&it| self.points_into(it, pointer, ty) != Term::FALSE))
    }

    /// Callers do not look at what a failed call has left in `*out`, but only a convention tells a failure.
    fn doubt_freed_result(&mut self, cell: Cell, ty: TypeId) {
        if self.is_searching() || self.program.safety.is_strict {
            return;
        }
        let (held, function) = (self.load(cell), self.function());
        let result = function.result.filter(|&it| !function.locals[it].in_memory);
        let what = "whether callers use a freed block that is left in a parameter";
        let (mut lacks_block, mut has_block) = (Term::FALSE, false);
        let has_failed = match result.and_then(|it| self.now.variables.get(self.slot(it))) {
            None => Term::FALSE,
            Some(value) => match self.terms.sort(value) {
                Sort::Bool => !value,
                Sort::Pointer => self.is_null(value),
                sort => {
                    let zero = self.terms.constant(sort, 0);
                    if has_positive_codes(function) {
                        // That 0 means success is shown by the block that comes with it.
                        lacks_block = self.terms.equal(value, zero);
                        !lacks_block
                    } else {
                        self.less(Sign::Signed, value, zero)
                    }
                }
            },
        };
        for (source, offset) in self.sources(held) {
            if self.block_starting(source).is_some() && !self.is_on_stack(source) {
                let pointer = self.terms.offset(source, offset);
                let deaths = Vec::from_iter(self.deaths(BYTE));
                let deaths = Vec::from_iter(
                    deaths
                        .into_iter()
                        .map(|it| self.points_into(it, pointer, ty)),
                );
                let (has_died, is_live) = (self.terms.any(deaths), self.is_live(BYTE, source));
                let is_it = self.terms.equal(held, pointer);
                let dangles = self.terms.all([is_it, has_died, !is_live, !has_failed]);
                let is_given = self.terms.and(is_it, is_live);
                lacks_block = self.terms.and(lacks_block, !is_given);
                has_block = true;
                self.doubt_cell(cell, dangles, what);
            }
        }
        if has_block {
            self.doubt_cell(cell, lacks_block, what);
        }
    }

    /// Leaves the claim on return unknown if the cell may be live while it dangles.
    fn doubt_cell(&mut self, cell: Cell, dangles: Term, what: &str) {
        let (kind, owner) = self.owner(cell);
        let is_live = self.is_live(kind, owner);
        let is_left = self.terms.and(dangles, is_live);
        if is_left != Term::FALSE {
            let kind = ApproximationKind::Unmodelled(what.into());
            self.approximate(kind, self.span, Some(is_left));
            self.claim(Claim::new(ClaimKind::Memory, self.span), !is_left);
        }
    }

    /// Claims that the pointer which the cell holds in the end leads into no local.
    fn claim_outside_locals(&mut self, cell: Cell, ty: TypeId) {
        let (held, mut is_local) = (self.load(cell), Term::FALSE);
        for (block, area) in self.escaped_areas() {
            if self.is_stack_block(block) {
                let is_there = self.points_into(area, held, ty);
                is_local = self.terms.or(is_local, is_there);
            }
        }
        if is_local != Term::FALSE {
            let (kind, owner) = self.owner(cell);
            let is_sound = self.is_sound_pointer(self.now.heap.life, held, ty);
            let holds = [!is_local, is_sound, !self.is_live(kind, owner)];
            let holds = self.terms.any(holds);
            self.claim(Claim::new(ClaimKind::Memory, self.span), holds);
        }
    }

    /// Whether a pointer of this type leads into an area that has died. If it is plainly made from a known block, its
    /// type does not matter.
    fn points_into(&mut self, area: Area, pointer: Term, ty: TypeId) -> Term {
        let pointee = self.types.pointee(ty).expect("only a pointer dangles");
        let mut any = self.dies_with(area, kind_of(self.types, pointee), pointer);
        if self.terms.value(area.start).is_some() {
            for (source, offset) in self.sources(pointer) {
                if self.reach(source) == self.reach(area.start) {
                    let source = self.terms.offset(source, offset);
                    let is_it = [area.condition, self.terms.equal(pointer, source)];
                    let is_it = self.terms.all(is_it);
                    any = self.terms.or(any, is_it);
                }
            }
        }
        any
    }

    /// Whether the cell is one that a list leaves stale in the nodes which it has dropped.
    fn links_its_kind(&self, cell: Cell) -> bool {
        let Class::Field(id) = cell.class else {
            return false;
        };
        let field = &self.types[id];
        let target = self.types.pointee(field.ty).map(|ty| self.types[ty]);
        self.outline.governed_fields().contains(&id) || target == Some(Type::Record(field.record))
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
    fn deaths(&self, kind: Kind) -> impl Iterator<Item = Area> {
        let holds = move |area: &Area| {
            kind == BYTE
                || self
                    .types
                    .contains(area.ty, &|it| kind_of(self.types, it) == kind)
        };
        let events = self.memory.history.events_since(Version::default());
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

    pub(super) fn has_unseen_births(&self) -> bool {
        let mut events = self.memory.history.events_since(Version::default());
        events.any(|event| matches!(event, Event::Grow(_)))
    }

    fn has_unseen_deaths(&self) -> bool {
        self.memory
            .history
            .events_since(Version::default())
            .any(|event| matches!(event, Event::Shrink(_)))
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
