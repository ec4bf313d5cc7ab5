//! Locals and freed blocks that an entry leaves where its callers can find them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::ApproximationKind;
use super::calls::Argument;
use super::generator::Generator;
use super::memory::{Area, BYTE, Cell, Class, EpochId, Event, Source, Version, kind_of};
use crate::ir::{
    Claim, ClaimKind, Contract, Expr, ExprKind, Function, Instruction, InstructionKind, PlaceKind,
    Type, TypeId,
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
            if self.is_out_parameter(cell) {
                self.claim_outside_locals(cell, ty);
                self.doubt_freed_result(cell, value);
            }
            if !suspects.is_empty()
                && !self.is_on_stack(cell.address)
                && !self.links_its_kind(cell)
                && self
                    .given
                    .iter()
                    .all(|it| it.0 != cell.address || !self.is_handle(it.1))
            {
                self.doubt_local_left(cell, value, &suspects);
            }
        }
    }

    /// Whether the type is that of a pointer to a pointer.
    fn is_handle(&self, ty: TypeId) -> bool {
        (self.types.pointee(ty)).is_some_and(|held| self.types.pointee(held).is_some())
    }

    /// Whether the cell is `*out` or `out[i]`.
    fn is_out_parameter(&mut self, cell: Cell) -> bool {
        let root = self.root_of(cell.address).0;
        self.given
            .iter()
            .any(|it| it.0 == root && self.is_handle(it.1))
    }

    /// Notes the cells of that kind in which the turn that began at `first` has left a block that it has freed.
    pub(super) fn note_stale_results(&mut self, first: Version) {
        for event in Vec::from_iter(self.memory.history.events_since(first)) {
            if let Event::Store(cell, value) = event
                && self.is_out_parameter(cell)
                && self.load(cell) == value
                && self.sources(value).into_iter().any(|(source, _)| {
                    let has_died = self.deaths(BYTE).any(|area| area.start == source);
                    has_died && self.is_live(BYTE, source) == Term::FALSE
                })
            {
                self.stale_results.insert(value);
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
            _ if self.origins.lent.contains_key(&root) => Custody::Lent,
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
    fn doubt_freed_result(&mut self, cell: Cell, stored: Term) {
        if self.is_searching() || self.program.safety.is_strict {
            return;
        }
        let ty = self.memory.regions[cell.region].ty;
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
        // After a loop, the cell shows no longer what has been stored in it.
        let mut sources = self.sources(held);
        let is_opaque =
            |it: &(Term, u64)| matches!(self.terms.node(it.0), Node::Apply(..) | Node::Variable(_));
        if sources.iter().any(is_opaque) && !sources.contains(&(stored, 0)) {
            sources.push((stored, 0));
            if self.stale_results.contains(&stored) {
                self.doubt_cell(cell, !has_failed, what);
            }
        }
        for (source, offset) in sources {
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
    pub(super) fn points_into(&mut self, area: Area, pointer: Term, ty: TypeId) -> Term {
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
}
