//! Runs the blocks and instructions of the function on top of the stack.

use super::flow::Unit;
use super::generator::Generator;
use super::memory::{Access, Area, BYTE, Class, Event, Row};
use super::state::State;
use super::{ApproximationKind, Check};
use crate::base::OutOfBudget;
use crate::ir::{
    BlockId, Claim, ClaimKind, Expr, ExprKind, InstructionKind, LocalId, Place, PlaceKind,
    Primitive, Role, Site, Terminator, TypeId,
};
use crate::logic::{Node, Term};

impl<'a> Generator<'a> {
    /// Afterwards the present state is that of the runs that have returned.
    pub(super) fn run_body(&mut self) -> Result<(), OutOfBudget> {
        let returned = self.run_to_returns()?;
        self.resume(returned);
        Ok(())
    }

    pub(super) fn run_to_returns(&mut self) -> Result<Vec<State>, OutOfBudget> {
        let function = self.frame().function;
        if !self.frame().is_quiet && !self.findings.visited.contains(&function) {
            self.findings.visited.push(function);
        }
        self.send(BlockId::START);
        self.run_units(self.outline.units(function))?;
        Ok(std::mem::take(&mut self.frame_mut().returned))
    }

    pub(super) fn run_units(&mut self, units: &'a [Unit]) -> Result<(), OutOfBudget> {
        units.iter().try_for_each(|unit| match unit {
            Unit::Block(block) if self.gather(*block) => self.run_block(*block, 0),
            Unit::Block(_) => Ok(()),
            Unit::Loop(cycle) => self.run_loop(cycle),
        })
    }

    pub(super) fn send(&mut self, block: BlockId) {
        if self.now.is_reached {
            let state = self.now.clone();
            self.frame_mut()
                .waiting
                .entry(block)
                .or_default()
                .push(state);
        }
    }

    /// Resumes with the states that wait for a block, and says whether there are any.
    pub(super) fn gather(&mut self, block: BlockId) -> bool {
        let states = self.frame_mut().waiting.remove(&block).unwrap_or_default();
        let is_join = states.len() > 1;
        self.resume(states);
        self.frame_mut().join_count += usize::from(is_join);
        if is_join && !self.settings.stepped.is_empty() {
            let state = self.now.clone();
            self.frame_mut().joins.push(state);
        }
        self.now.is_reached
    }

    pub(super) fn run_block(&mut self, id: BlockId, skipped: usize) -> Result<(), OutOfBudget> {
        let (function, block) = (
            self.frame().function,
            &self.function().body.as_ref().expect("it is running").blocks[id],
        );
        // The start of a run can be searched without the rest. A quarter is kept for the runs that have returned.
        if self.is_searching() && self.specifying.is_none() && self.paid > 3 * self.budget.left() {
            (self.findings.is_bounded, self.findings.is_cut_short) = (true, true);
            self.now.is_reached = false;
            return Ok(());
        }
        self.origins.is_in_library = block.is_library;
        for (index, instruction) in block.instructions.iter().enumerate().skip(skipped) {
            (self.site, self.span) = (
                Site {
                    function,
                    block: id,
                    index: index as u32,
                },
                instruction.span,
            );
            self.pass_cut_point();
            self.claim_spatial(&instruction.kind);
            self.run_instruction(&instruction.kind)?;
            self.origins.is_in_library = block.is_library;
            self.pay()?;
            if !self.now.is_reached {
                return Ok(());
            }
        }
        self.span = block.span;
        match block.terminator {
            Terminator::Jump(target) => self.send(target),
            Terminator::Branch(
                Expr {
                    kind: ExprKind::Stalls(stall),
                    ..
                },
                past,
                on,
            ) => self.stall(stall, id, [past, on]),
            Terminator::Branch(ref condition, then, otherwise) => {
                self.pass_cut_point();
                self.branch(condition, then, otherwise)
            }
            Terminator::Return => {
                if self.frames.len() == 1
                    && let Some(mut footprints) = self.footprints()
                {
                    footprints.leave();
                }
                // Only the result outlives the call, so the joins of the returns need not choose among the others.
                let mut state = State {
                    variables: self.frame().on_entry.variables.clone(),
                    ..self.now.clone()
                };
                if self.frames.len() == 1 {
                    state.forgotten = Default::default();
                }
                let result = self.function().result.map(|local| self.slot(local));
                result
                    .into_iter()
                    .for_each(|slot| state.variables.set(slot, self.now.variables.get(slot)));
                self.frame_mut().returned.push(state);
            }
            // A comparison has no outcome for it, unless the run has failed for want of memory.
            Terminator::Exit if self.is_refining() => {
                self.claim(Claim::new(ClaimKind::Abort, self.span), self.now.was_failed);
            }
            Terminator::Exit => self.exit(),
            Terminator::Halt => {}
        }
        self.pay()
    }

    /// Pays for an instruction, and for the terms and the history that it took.
    pub(super) fn pay(&mut self) -> Result<(), OutOfBudget> {
        self.instructions += 1;
        let history = self.steps / 4 + self.memory.history.scanned.get() / 128;
        let work = history + self.terms.requests / 16 + self.terms.node_count() as u64;
        self.budget
            .spend(1 + work - std::mem::replace(&mut self.paid, work))
    }

    fn branch(&mut self, condition: &Expr, then: BlockId, otherwise: BlockId) {
        let before = self.tests.constant;
        let condition = self.value(condition);
        let condition = self.refine(condition);
        self.note_branch(condition, [then, otherwise]);
        self.note_test(
            [then, otherwise],
            self.tests.constant > before,
            condition.as_bool().is_none(),
        );
        if let Some(holds) = condition.as_bool() {
            return self.send(if holds { then } else { otherwise });
        }
        self.tests.open += 1;
        let (path, is_reached) = (self.now.path, self.now.is_reached);
        for (condition, target) in [(condition, then), (!condition, otherwise)] {
            (self.now.path, self.now.is_reached) = (path, is_reached);
            self.take(condition);
            self.send(target);
        }
    }

    /// Takes one side of a split. The condition stays whole on the path, so that the join can tell the sides by it.
    pub(super) fn take(&mut self, condition: Term) {
        const REASON: &str = "this branch is taken";
        if let Some(holds) = condition.as_bool() {
            return self.now.is_reached &= holds;
        }
        self.extend_path(condition, REASON);
        if let Node::And(a, b) = self.terms.node(condition)
            && !condition.is_negated()
        {
            [a, b]
                .into_iter()
                .for_each(|part| self.assume(part, REASON));
        }
    }

    /// Acts in just the runs that satisfy the condition.
    pub(super) fn only_if(&mut self, condition: Term, act: impl FnOnce(&mut Self)) {
        let condition = self.refine(condition);
        match condition {
            Term::FALSE => return,
            Term::TRUE => return act(self),
            _ => {}
        }
        let before = self.now.clone();
        self.take(condition);
        act(self);
        let acted = std::mem::replace(&mut self.now, before);
        self.take(!condition);
        self.resume(vec![acted, self.now.clone()]);
    }

    /// Something happens that may do anything to memory. A search does not go on, since no replay could.
    pub(super) fn unmodelled(&mut self, what: &str, may_free: bool) {
        if self.is_searching() {
            self.now.is_reached = false;
            return;
        }
        self.havoc_everything(may_free);
        self.approximate(ApproximationKind::Unmodelled(what.into()), self.span, None);
    }

    /// All that is not hidden takes any value.
    pub(super) fn havoc_everything(&mut self, may_free: bool) {
        self.claim_write(Term::TRUE, None);
        if may_free && !self.is_searching() {
            self.havoc_life(true, true);
        }
        let epoch = self.memory.new_epoch();
        self.record_everywhere(Event::Havoc(epoch, None));
    }

    fn run_instruction(&mut self, instruction: &'a InstructionKind) -> Result<(), OutOfBudget> {
        match instruction {
            InstructionKind::Assign(place, value) => self.assign(place, value),
            InstructionKind::Zero(place) if self.types.is_aggregate(place.ty) => {
                let accesses = self.accesses(place);
                self.zero_aggregate((&accesses, place.fault_site()));
            }
            InstructionKind::Zero(place) => self.assign(place, &Expr::constant(0, place.ty)),
            InstructionKind::Declare(local) if self.function().locals[*local].in_memory => {
                // A pointer that is left over from the last turn must not come back to life.
                let start = self.variable(*local);
                if self.cuts + self.unrollings.len() > 0 && self.is_live(BYTE, start) != Term::TRUE
                {
                    self.lay_out(*local);
                }
                let area = self.local_area(*local);
                let epoch = self.begin_life(area, false);
                self.decide_storage(area.start, vec![epoch]);
            }
            InstructionKind::Declare(local) | InstructionKind::Choose(local) => {
                let declared = &self.function().locals[*local];
                if matches!(instruction, InstructionKind::Choose(_))
                    && self.types.pointee(declared.ty).is_some()
                {
                    self.escape_everything();
                }
                let name = if declared.role == Role::Temporary {
                    "the free choice"
                } else {
                    &declared.name
                };
                let value = self.garbage(name, declared.ty);
                self.set_variable(*local, value);
                self.origins.add_input(value);
                self.note_choice(value);
                self.decide_storage(value, Vec::new());
            }
            InstructionKind::Retire(local) if self.function().locals[*local].in_memory => {
                // Runs that have skipped its declaration still hold an earlier turn's block.
                let area = self.local_area(*local);
                for (start, _) in self.sources(area.start) {
                    self.record_life(Event::Died(Area { start, ..area }));
                }
            }
            // It points at an array of variable length.
            InstructionKind::Retire(local) => {
                let start = self.variable(*local);
                let reach = self.reach(start);
                self.enclosing(reach)
                    .into_iter()
                    .for_each(|area| self.record_life(Event::Died(area)));
            }
            InstructionKind::Assume(condition) => {
                let condition = self.value(condition);
                self.assume(condition, "it is assumed");
            }
            InstructionKind::Assert(ClaimKind::Abort, _) => {
                let is_fatal = self.program.functions[self.frames[0].function].is_fatal();
                let excuses = [
                    self.now.was_failed,
                    self.flag(Primitive::ANSWERING),
                    Term::from_bool(is_fatal),
                ];
                let is_excused = match self.is_refining() {
                    true => self.now.was_failed,
                    false => self.terms.any(excuses),
                };
                self.claim(Claim::new(ClaimKind::Abort, self.span), is_excused);
            }
            InstructionKind::Assert(kind, condition) => self.assert(*kind, condition, true),
            InstructionKind::AssertAnnotation(condition) => {
                self.assert(ClaimKind::Assert, condition, false)
            }
            InstructionKind::Clause(kind, clause) => {
                let assumed = self.claim_clauses(*kind, self.span, std::slice::from_ref(clause));
                self.assume(assumed, "it is admitted");
            }
            InstructionKind::Invariant { clauses, .. } => {
                self.reading.loop_entry = self.entry_of_loop(self.site.block);
                self.claim_clauses(ClaimKind::Invariant, self.span, clauses);
                self.reading.loop_entry = None;
            }
            InstructionKind::Call {
                result,
                callee,
                arguments,
            } => {
                self.dispatch(*result, callee, arguments)?;
                self.end_operation();
            }
            InstructionKind::Allocate {
                result,
                size,
                manner,
            } => {
                let size = self.value(size);
                let address = self.allocate(size, *manner);
                self.set_variable(*result, address);
            }
            InstructionKind::Free(pointer) => {
                let (pointer, hint) = self.pointer_before_cast(pointer);
                self.free(pointer, hint);
            }
            InstructionKind::Relocate { new, old } => {
                let (new, old) = (self.value(new), self.pointer_before_cast(old));
                self.relocate(new, old);
            }
            InstructionKind::SetBytes {
                target,
                byte,
                count,
            } => {
                let count = self.value(count);
                let target = self.start_of_range(target, count);
                let byte = byte.as_ref().map(|byte| self.value(byte));
                self.set_bytes(target, byte, count);
                if byte.is_none() {
                    self.approximate(
                        ApproximationKind::Unmodelled("the bytes that this call writes".into()),
                        self.span,
                        None,
                    );
                }
            }
            InstructionKind::CopyBytes {
                target,
                source,
                count,
            } => {
                let count = self.value(count);
                let [target, source] = [target, source].map(|it| self.start_of_range(it, count));
                self.copy_bytes(target, source, count);
            }
            InstructionKind::Primitive(primitive) => self.primitive(primitive),
            InstructionKind::Clobber(values) => {
                let arguments = self.arguments(values);
                self.call_unseen(
                    "an asm statement or a barrier".into(),
                    None,
                    &arguments,
                    None,
                );
            }
            InstructionKind::Unmodelled(what) => {
                // It may use any variable in scope.
                let slots = self.frame().base..self.frame().base + self.function().locals.len();
                let values: Vec<Term> = slots
                    .filter_map(|slot| self.now.variables.get(slot))
                    .collect();
                values.into_iter().for_each(|value| self.escape(value));
                self.leave_footprint(what);
                self.unmodelled(what, true);
            }
        }
        Ok(())
    }

    pub(super) fn local_area(&mut self, local: LocalId) -> Area {
        let start = self
            .now
            .variables
            .get(self.slot(local))
            .expect("frames lay out their memory");
        self.area(start, self.function().locals[local].ty, Class::Alone)
    }

    pub(super) fn local_access(&mut self, local: LocalId) -> Access {
        let area = self.local_area(local);
        let mut access = Access::through(area.start, area.ty);
        access.is_named = true;
        access
    }

    /// A pointer, and what it pointed at before it was made a `void *`.
    pub(super) fn pointer_before_cast(&mut self, pointer: &Expr) -> (Term, TypeId) {
        self.pointer_in_row(pointer).0
    }

    /// The same, of the start of a range, which must stay in its row.
    pub(super) fn start_of_range(&mut self, pointer: &Expr, count: Term) -> (Term, TypeId) {
        let (start, row) = self.pointer_in_row(pointer);
        self.claim_within_row(row, count, self.span);
        start
    }

    pub(super) fn pointer_in_row(&mut self, pointer: &Expr) -> ((Term, TypeId), Option<Row>) {
        let value = self.value(pointer);
        let (address, row) = self.unmark(value);
        let hint = self
            .types
            .pointee(pointer.before_void_cast().ty)
            .unwrap_or(TypeId::VOID);
        ((address, hint), row)
    }

    fn assign(&mut self, place: &Place, value: &Expr) {
        match (&place.kind, &value.kind) {
            (_, ExprKind::Read(source)) if self.types.is_aggregate(place.ty) => {
                let (sources, targets) = (self.accesses(source), self.accesses(place));
                self.assign_aggregate(
                    (&targets, place.fault_site()),
                    (&sources, source.fault_site()),
                );
            }
            _ if self.types.is_aggregate(place.ty) => {
                let targets = self.accesses(place);
                self.scramble(&targets);
                self.approximate(
                    ApproximationKind::Unmodelled("the value of this aggregate".into()),
                    self.span,
                    None,
                );
            }
            (PlaceKind::Local(local), _) if !self.function().locals[*local].in_memory => {
                let value = self.value(value);
                self.set_variable(*local, value);
            }
            _ => {
                let (value, accesses) = (self.value(value), self.accesses(place));
                self.write(&accesses, place.fault_site(), value);
            }
        }
    }

    fn assert(&mut self, kind: ClaimKind, condition: &Expr, is_code: bool) {
        let claim = Claim::new(kind, self.span);
        self.findings.joins = self.findings.joins.max(self.frame().join_count);
        let value = is_code.then(|| self.value(condition));
        self.origins.annotations_test = true;
        let first = self.findings.goals.len();
        let value = match value {
            Some(value) => {
                self.claim(claim, value);
                value
            }
            None => self.claim_annotation(claim, condition, Term::FALSE),
        };
        self.origins.annotations_test = false;
        if first < self.findings.goals.len() && self.settings.stepped.contains(&claim) {
            self.findings.goals[first].stones = self.stones(condition);
        }
        self.assume(value, "it was asserted");
    }

    /// The condition at each earlier join that all runs to this point pass.
    fn stones(&mut self, condition: &Expr) -> Vec<Check> {
        let mut joins = self.frame().joins.clone();
        joins.retain(|join| self.paths.starts_with(self.now.path, join.path));
        let now = self.now.clone();
        let stone = |join| {
            self.now = join;
            let formula = self.annotation(condition);
            self.check(formula)
        };
        let stones = joins.into_iter().map(stone).collect();
        self.now = now;
        stones
    }
}
