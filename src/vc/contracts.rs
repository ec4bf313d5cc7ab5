//! Calls of functions that have contracts.
//!
//! A call claims the callee's `requires` and the axioms. It *relies* on the callee's own check only with a proviso: that
//! all else which that check assumed holds here too. It may then assume the `ensures`, and leave the callee's
//! assertions to that check. If the callee needs nothing either, its contract may stand in for its body.

use super::calls::Argument;
use super::conditions::Narrowing;
use super::generator::Generator;
use super::memory::{Area, Cell, Class, Storage, Version, kind_of};
use super::separation::Loan;
use super::{ApproximationKind, Mode};
use crate::base::OutOfBudget;
use crate::ir::{
    Claim, ClaimKind, Clause, Comparison, Contract, Expr, ExprKind, Footprint, Function,
    FunctionId, GlobalId, LocalId, Place, PlaceKind, Program,
};
use crate::logic::Term;

/// Once the run has made this many terms, a contract is used even where the body would say more.
const MOST_TERMS_FOR_INLINING: usize = 50_000;

/// How things stand when a callee starts.
struct Handover {
    /// The objects that it cannot reach.
    unreachable: Vec<Area>,
    /// Those, and the others that are exempt from the axioms.
    exempt: Vec<Area>,
    loan: Option<Loan>,
}

/// Whether the condition, with the predicates that it uses, may quantify over something that lies in one of the areas.
fn ranges_over(program: &Program, condition: &Expr, areas: &[Area], owner: &Function) -> bool {
    let types = &program.types;
    let leads_there = |ty| {
        let lies_there = |ty| areas.iter().any(|it| types.contains(it.ty, &|it| it == ty));
        types.pointee(ty).is_some_and(lies_there)
    };
    let (mut binds, mut quantifies, mut casts) = (false, false, false);
    let mut visit = |part: &Expr, owner: &Function| match part.kind {
        ExprKind::ForAll(variable, _) => {
            binds |= leads_there(owner.locals[variable].ty);
            quantifies = true;
        }
        ExprKind::Convert(_) => casts |= leads_there(part.ty),
        _ => {}
    };
    condition.walk(&mut |part| visit(part, owner));
    for (id, definition) in program.separation.used_by(condition) {
        definition.walk(&mut |part| visit(part, &program.functions[id]));
    }
    binds || quantifies && casts
}

impl<'a> Generator<'a> {
    pub(super) fn call_by_contract(
        &mut self,
        function: FunctionId,
        contract: &'a Contract,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) -> Result<(), OutOfBudget> {
        self.hand_over(arguments);
        let (callee, here) = (&self.program.functions[function], (self.site, self.span));
        let relies = callee.body.is_none() || self.may_rely_on(function, arguments);
        let stands_in = callee.body.is_none()
            || self.recurs_with_footprint(function)
            || relies && self.may_stand_in(function, contract);
        if stands_in {
            self.claim_held_during(function, 0);
            self.note_custody(callee, contract, arguments);
        }
        self.push_frame(function, arguments, false);
        let Handover {
            unreachable,
            exempt: exempt_on_entry,
            loan,
        } = self.establish(contract, arguments, stands_in);
        if relies && callee.body.is_some() && self.now.is_reached {
            if loan.is_none() {
                let holds = self.entry_condition(&exempt_on_entry);
                self.findings.provisos.push((self.span, self.check(holds)));
            }
            self.findings.delegated.push(function);
        }
        if relies && !self.is_searching() {
            self.findings.trusted.push(function);
        }

        // A quantifier in the callee's own check met none of the objects that are hidden from it.
        let program = self.program;
        let carries_over = |clause: &Clause| {
            callee.body.is_none() || !ranges_over(program, &clause.condition, &unreachable, callee)
        };
        let is_unchecked = callee.body.is_none()
            && loan.is_none()
            && !self.is_searching()
            && !self.program.axioms.is_empty()
            && self.may_write_links(contract);
        let latitude = (contract.assigns.as_ref().filter(|_| is_unchecked))
            .map(|items| (self.footprint(items), self.now.heap.life));
        if !stands_in && self.now.is_reached {
            // A frame of its own, which recursion counts. This one stays to read the contract in.
            self.frame_mut().is_contract = true;
            self.inline(function, callee.result, arguments, relies)?;
            (self.site, self.span) = here;
        } else if let Some(loan) = &loan
            && let Some(mut footprints) = self.footprints()
        {
            let mut spatial =
                (contract.ensures.iter()).filter(|it| it.condition.spatial().is_some());
            footprints.stand_in(contract, loan, relies && spatial.all(carries_over));
        } else if self.now.is_reached {
            if callee.body.is_none() {
                let kept = if callee.may_keep_arguments(self.types) {
                    arguments
                } else {
                    &[]
                };
                self.note_shown(kept, callee.result.map(|it| callee.locals[it].ty));
                self.as_unseen(kept, |this| this.stand_in(function, contract));
            } else {
                self.findings.summarised.push(function);
                self.stand_in(function, contract);
                if self.outline.manages_memory(function) {
                    self.owe_result(function, contract);
                }
            }
        }
        if stands_in && self.now.is_reached && self.outline.calls_bodiless(function) {
            self.allow_callbacks(arguments, false);
        }
        if self.now.is_reached && relies {
            let start = self.now.path;
            for clause in contract
                .ensures
                .iter()
                .filter(|clause| clause.trust.is_assumed() && carries_over(clause))
            {
                self.assume_annotation(&clause.condition, "the callee ensures it");
            }
            let mut exempt =
                [unreachable, self.detached_areas(&contract.detached_on_exit)].concat();
            // What a callee cannot link in stays as it came.
            let spares_links = callee.body.is_none() && !self.may_write_links(contract);
            if spares_links {
                exempt.extend(exempt_on_entry);
            }
            let is_tidy = match callee.body {
                Some(_) if loan.is_none() => stands_in && self.is_taken_to_be_tidy(),
                _ => self.program.safety.is_strict,
            };
            if let Some((assigned, life)) = latitude.filter(|_| !contract.frees) {
                let claim = Claim::new(ClaimKind::Requires, here.1);
                self.claim_room_for_axioms(claim, contract, (&assigned, life), &exempt);
            }
            // Nor can it unlink what it frees, so the axioms then hold only if that follows.
            if !(spares_links && contract.frees) || self.program.axioms.is_empty() {
                self.assume_consistent(&exempt, is_tidy);
            }
            // Nothing checks that the contract of a function with no body can be kept.
            let never_returns = |it: &Clause| it.condition.kind == ExprKind::Constant(0);
            if !self.now.is_reached {
                self.extend_path(Term::FALSE, "the callee ensures it");
            }
            if callee.body.is_none()
                && self.now.path != start
                && !contract.ensures.iter().any(never_returns)
            {
                let (before, after, span) = (start, self.now.path, here.1);
                self.findings.keepings.push(Narrowing {
                    before,
                    after,
                    span,
                });
            }
        }
        self.pop_frame(result);
        if stands_in {
            self.approximate(ApproximationKind::Contract(function), self.span, None);
        }
        Ok(())
    }

    /// Nothing checks that a function with no body can keep both its contract and the axioms, and to assume both would
    /// drop the runs in which it cannot. So an axiom is claimed wherever it reads no cell that the callee may choose.
    fn claim_room_for_axioms(
        &mut self,
        claim: Claim,
        contract: &'a Contract,
        (assigned, life): (&[Area], Version),
        exempt: &[Area],
    ) {
        let mut settled = Vec::new();
        for clause in contract.ensures.iter().filter(|it| it.trust.is_assumed()) {
            self.find_settled(&clause.condition, Term::TRUE, &mut settled);
        }
        for axiom in &self.program.axioms {
            let body = self.axiom_at(axiom, exempt, Term::BOUND);
            let is_old = self.was_live(life, kind_of(self.types, axiom.subject), Term::BOUND);
            let (mut excuses, mut places) = (vec![body, !is_old], Vec::new());
            axiom.holds.walk(&mut |part| match &part.kind {
                ExprKind::Read(place) if body != Term::TRUE => places.push(place),
                _ => {}
            });
            for cell in Vec::from_iter(places.into_iter().filter_map(|it| self.cell_named(it))) {
                // No choice helps an axiom that leads through what is no member.
                let [is_assigned, is_exempt] = [assigned, exempt].map(|areas| {
                    let each = Vec::from_iter(areas.iter().map(|&it| self.holds_cell(it, cell)));
                    self.terms.any(each)
                });
                let mut is_free = self.terms.and(is_assigned, !is_exempt);
                for &(case, other) in settled.iter().filter(|it| it.1.region == cell.region) {
                    let is_same = self.same_cell(other.address, cell.address);
                    let is_settled = self.terms.and(case, is_same);
                    is_free = self.terms.and(is_free, !is_settled);
                }
                excuses.push(is_free);
            }
            let holds = self.terms.any(excuses);
            let what = "how the callee could keep both its contract and the axioms";
            let holds = self.anywhere(holds);
            let holds = self.or_doubt(holds, what, claim.site);
            self.claim(claim, holds);
        }
    }

    /// The cells that a postcondition compares, each with when it does. To be the result or not to be zero leaves one free.
    fn find_settled(&mut self, formula: &Expr, case: Term, found: &mut Vec<(Term, Cell)>) {
        match &formula.kind {
            ExprKind::And(a, b) => [a, b]
                .into_iter()
                .for_each(|it| self.find_settled(it, case, found)),
            ExprKind::Or(a, b) => {
                for (side, other) in [(a, b), (b, a)] {
                    let is_spared = self.annotation(other);
                    let case = self.terms.and(case, !is_spared);
                    self.find_settled(side, case, found);
                }
            }
            ExprKind::Not(inner)
                if let ExprKind::Compare(comparison, a, b) = &inner.kind
                    && (*comparison == Comparison::Less
                        || [a, b].iter().all(|it| it.kind != ExprKind::Constant(0))) =>
            {
                self.find_settled(inner, case, found)
            }
            ExprKind::Compare(_, a, b) => {
                let result = self.function().result.map(PlaceKind::Local);
                let is_result = |it: &Expr| matches!(&it.kind, ExprKind::Read(place) if Some(&place.kind) == result.as_ref());
                for side in [a, b]
                    .into_iter()
                    .filter(|_| !is_result(a) && !is_result(b))
                {
                    if let ExprKind::Read(place) = &side.before_casts().kind {
                        found.extend(self.cell_named(place).map(|cell| (case, cell)));
                    }
                }
            }
            _ => {}
        }
    }

    fn cell_named(&mut self, place: &Place) -> Option<Cell> {
        let class = match place.kind {
            _ if matches!(place.root().kind, PlaceKind::Local(_)) => return None,
            PlaceKind::Field(_, field) => Class::Field(field),
            _ => Class::Any,
        };
        let address = self.as_annotation(|this| this.address_of(place)).0;
        Some(self.cell(address, place.ty, class))
    }

    /// The callee's own check takes each pointer to point at its type, and each struct that it frees to be alone in its
    /// block. It follows no call through a parameter, and if all that it does is abort, it leaves that to its callers.
    fn may_rely_on(&self, function: FunctionId, arguments: &[Argument]) -> bool {
        let casts_strays = self.memory.strays.count() != (0, 0);
        !self.is_searching()
            && self.outline.is_checked_for_callers(function)
            && !self.settings.distrusted.contains(&function)
            && !self.settings.opened.contains(&self.span)
            && self.memory.aliasing.keeps_to_types()
            && self.outline.initially_punned().is_empty()
            && !casts_strays
            && !self.program.functions[function].is_fatal()
            && !(self.outline.manages_memory(function) && self.has_arrays_of_structs())
            && !self.passes_callback(arguments)
    }

    fn may_write_links(&self, contract: &Contract) -> bool {
        let is_link = |item: &Footprint| match item {
            Footprint::Place(place)
                if let PlaceKind::Field(_, field) = place.kind
                    && !self.types.is_aggregate(place.ty) =>
            {
                self.outline.governed_fields().contains(&field)
            }
            _ => true,
        };
        contract
            .assigns
            .as_ref()
            .is_none_or(|items| items.iter().any(is_link))
    }

    /// What is not checked in this run may need anything.
    fn is_needy(&self, function: FunctionId) -> bool {
        self.settings.needy.contains(&function)
            || self.program.safety.checks(ClaimKind::Memory)
                && !self.program.entries.contains(&function)
    }

    fn may_stand_in(&self, function: FunctionId, contract: &Contract) -> bool {
        let Mode::Prove(strategy) = self.settings.mode else {
            return false;
        };
        let may_write_constant = contract.assigns.is_none() && self.has_lost_constant();
        let is_recursive = self.frames.iter().any(|frame| frame.function == function);
        let must = is_recursive || self.terms.node_count() > MOST_TERMS_FOR_INLINING;
        // An `assigns` does not say what is allocated or freed.
        let says_all = contract.assigns.is_some() && !self.outline.manages_memory(function);
        if self.separation.is_some() {
            return self.program.functions[function].has_spatial_contract();
        }
        // No caller could tell a result that the library keeps from a block that it may free.
        let is_kept = |global: GlobalId| self.program.globals[global].is_kept_result();
        !self.is_needy(function)
            && !may_write_constant
            && (is_recursive
                || !self
                    .outline
                    .globals_known_to(function)
                    .into_iter()
                    .any(is_kept))
            && (must || says_all && !strategy.opens_contracts)
    }

    /// Claims all that the callee requires, and only then assumes any of it.
    fn establish(
        &mut self,
        contract: &'a Contract,
        arguments: &[Argument],
        stands_in: bool,
    ) -> Handover {
        let site = self.span;
        let required = self.claim_clauses(ClaimKind::Requires, site, &contract.requires);
        let loose = self.beyond_reach(Some(self.frame().function), arguments);
        let hidden = self.hidden_objects();
        // A pointer that was never initialised may point even at what is hidden.
        let hidden = self.unless_passed(hidden, arguments);
        let unreachable = [hidden, loose.clone()].concat();
        let exempt = [
            unreachable.clone(),
            self.detached_areas(&contract.detached_on_entry),
        ]
        .concat();
        let claim = Claim::new(ClaimKind::Requires, site);
        self.claim_axioms(claim, &exempt);
        for area in loose {
            let holds =
                self.nothing_reaches(area, &unreachable, Some(self.frame().function), arguments);
            self.claim(claim, holds);
        }
        // With no body to run, nothing else shows that the callee is not handed what dangles.
        let is_strict = self.program.safety.is_strict
            && (self.function().body.is_none() || self.function().has_spatial_contract());
        if is_strict {
            let holds = self.entry_condition(&exempt);
            self.claim(Claim::new(ClaimKind::Memory, site), holds);
        }
        let loan = self
            .footprints()
            .and_then(|mut footprints| footprints.lend(contract, stands_in));
        self.assume(required, "the call requires it");
        // Even if this try runs the body, since a later one asks only about the claims that are then open.
        if !self.is_searching() || self.function().body.is_none() {
            let footprint = self.footprint(contract.assigns.as_deref().unwrap_or(&[]));
            self.demand_assignable(&footprint);
            if self.function().body.is_none() && !self.is_searching() && self.separation.is_none() {
                footprint
                    .into_iter()
                    .for_each(|area| self.demand_room_for(area));
            }
        }
        self.assume_consistent(&exempt, is_strict);
        Handover {
            unreachable,
            exempt,
            loan,
        }
    }

    /// Assumes the axioms and, if the state `is_tidy`, that nothing dangles.
    fn assume_consistent(&mut self, exempt: &[Area], is_tidy: bool) {
        if self.program.axioms.is_empty() && !is_tidy {
            return;
        }
        let landmark = self.landmark("the call is reached");
        self.assume_axioms(exempt, landmark);
        if is_tidy {
            let result = self
                .function()
                .result
                .map_or(Vec::new(), |result| self.pointers_in(result, false));
            for body in self.all_are_sound(exempt, &result) {
                self.assume_everywhere(landmark, body, "nothing dangles at a call");
            }
        }
    }

    pub(super) fn assume_everywhere(&mut self, guard: Term, body: Term, reason: &'static str) {
        let guarded = self.terms.implies(guard, body);
        match self.terms.has_bound(guarded) {
            true => _ = self.add_universal(guarded, crate::logic::Origin::Memory(reason), None),
            false => self.add_fact(guarded),
        }
    }

    /// Changes all that the contract lets the callee change.
    fn stand_in(&mut self, function: FunctionId, contract: &Contract) {
        let callee = &self.program.functions[function];
        let returned = callee.result.map(|result| callee.locals[result].ty);
        let has_pointer = |ty| {
            self.types
                .contains(ty, &|part| self.types.pointee(part).is_some())
        };
        let passes_pointers = returned.is_some_and(has_pointer)
            || contract.assigns.iter().flatten().any(|item| match item {
                Footprint::Place(place) => has_pointer(place.ty),
                Footprint::Range { pointer, .. } => {
                    self.types.pointee(pointer.ty).is_some_and(has_pointer)
                }
            })
            || contract.assigns.is_none();
        // The pointers that it hands back may lead to its literals and its statics.
        if passes_pointers && callee.body.is_some() {
            for global in self.outline.globals_known_to(function) {
                let address = self.global_address(global);
                self.escape(address);
            }
        }
        let manages = self.outline.manages_memory(function);
        let allocates = passes_pointers && (manages || self.outline.calls_bodiless(function));

        let places = contract.assigns.iter().flatten().filter_map(|it| {
            if let Footprint::Place(place) = it {
                Some(place)
            } else {
                None
            }
        });
        let places: Vec<_> = places
            .map(|place| self.as_annotation(|this| this.accesses(place)).0)
            .collect();
        let ranges: Vec<Area> = self.footprint(contract.assigns.as_deref().unwrap_or(&[]));
        let created = returned
            .and_then(|ty| self.types.pointee(ty))
            .filter(|&ty| self.is_searching() && self.types.size(ty) > 0);
        let created = created.map(|ty| {
            let shape = Area {
                condition: self.coin("it returns a new object"),
                ..self.area(Term::NULL, ty, Class::Alone)
            };
            self.new_block(shape, Storage::Heap, "new object".into())
        });
        let first = self.memory.history.next_version();
        if let Some(area) = created {
            self.begin_life(area, false);
            self.escape(area.start);
        } else if !self.is_searching() {
            self.havoc_life(self.outline.may_free(function), allocates);
        }
        if contract.assigns.is_none() {
            self.havoc_everything(false);
        }
        self.as_annotation(|this| places.iter().for_each(|accesses| this.scramble(accesses)));
        let epoch = self.memory.new_epoch();
        for area in ranges.into_iter().filter(|area| area.repeats) {
            self.scramble_range(area, epoch);
        }
        let value = self.any_result(callee.result);
        self.decide_effects(value, first, created);
    }
}
