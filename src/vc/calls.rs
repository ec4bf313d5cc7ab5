//! Calls: finding the callee, frames, inlining, and code that we cannot see.

use rustc_hash::FxHashMap;

use super::generator::{Frame, Generator, Tests};
use super::memory::{Access, Area, BYTE, Class, Event, Provenance, Storage};
use super::needs::Fitness;
use super::{ApproximationKind, Mode};
use crate::base::{Id, OutOfBudget, Span};
use crate::ir::{Claim, ClaimKind, Expr, ExprKind, FunctionId, LocalId, TypeId, address};
use crate::logic::{Sort, Term};

/// Recursion that constants decide is followed this deep.
const DEEPEST: usize = 1100;
/// A coarse run spends either one of so many parts of its budget on callees, or all but one.
const PARTS: u64 = 16;

#[derive(Debug, Clone)]
pub enum Argument {
    Scalar(Term, TypeId),
    Aggregate(Vec<Access>, Option<Span>, TypeId),
    /// Any value of the parameter's type.
    Any(Provenance),
}

impl<'a> Generator<'a> {
    pub(super) fn arguments(&mut self, expressions: &[Expr]) -> Vec<Argument> {
        let argument = |expression: &Expr| match &expression.kind {
            ExprKind::Read(place) if self.types.is_aggregate(place.ty) => {
                Argument::Aggregate(self.accesses(place).to_vec(), place.fault_site(), place.ty)
            }
            _ if self.types.is_aggregate(expression.ty) => Argument::Any(Provenance::Run),
            _ => Argument::Scalar(self.value(expression), expression.ty),
        };
        expressions.iter().map(argument).collect()
    }

    pub(super) fn call(
        &mut self,
        result: Option<LocalId>,
        callee: &Expr,
        arguments: &[Expr],
    ) -> Result<(), OutOfBudget> {
        let (pointer, arguments) = (self.value(callee), self.arguments(arguments));
        let is_null = self.is_null(pointer);
        if pointer == Term::NULL || self.terms.value(pointer).is_none() {
            self.demand_fit(!is_null, Some(self.span), pointer, Fitness::Valid);
        }
        let cases = self.callee_cases(pointer);
        // A function's own check does not know what it calls through a pointer, so it covers none of that.
        let was_quiet = self.frame().is_quiet;
        self.frame_mut().is_quiet &= matches!(callee.kind, ExprKind::Function(_));
        let (before, here, mut after) = (self.now.clone(), (self.site, self.span), Vec::new());
        for (mut condition, pointer) in cases
            .into_iter()
            .filter(|&(_, pointer)| pointer != Term::NULL)
        {
            let (run, left_open) = self.possible_callees(pointer, result, &arguments);
            let is_outside = run.is_empty() && left_open.is_empty();
            for function in run {
                (self.now, (self.site, self.span)) = (before.clone(), here);
                let address = self.function_address(function);
                let is_it = self.terms.equal(pointer, address);
                let case = self.terms.and(condition, is_it);
                self.take(case);
                if self.now.is_reached {
                    self.is_in_possible_callee = true;
                    self.call_function(function, result, &arguments)?;
                    self.is_in_possible_callee = false;
                }
                after.push(self.now.clone());
                condition = self.terms.and(condition, !is_it);
            }
            (self.now, (self.site, self.span)) = (before.clone(), here);
            self.take(condition);
            match self.function_at(pointer) {
                _ if !self.now.is_reached => {}
                Some(function) if self.suits(function, result, &arguments) => {
                    self.call_function(function, result, &arguments)?
                }
                Some(function) => {
                    self.call_blindly(
                        "a call through a pointer of the wrong type",
                        result,
                        &arguments,
                    );
                    self.leave_open(&[function]);
                }
                None if is_outside && self.is_searching() => {
                    self.call_idle_callback(pointer, result, &arguments)
                }
                None => {
                    let epochs = self.memory.epochs.len();
                    self.call_blindly(
                        "a call through a pointer whose target is not known",
                        result,
                        &arguments,
                    );
                    self.leave_open(&left_open);
                    if is_outside {
                        self.note_stranger(epochs, &arguments);
                    }
                }
            }
            after.push(self.now.clone());
        }
        (self.site, self.span) = here;
        self.frame_mut().is_quiet = was_quiet;
        self.resume(after);
        Ok(())
    }

    /// What a function pointer may be. The values of which nothing is known are one case, since all lead to the same code.
    fn callee_cases(&mut self, pointer: Term) -> Vec<(Term, Term)> {
        let Some(mut cases) = self.alternatives(pointer, 64) else {
            return vec![(Term::TRUE, pointer)];
        };
        let is_opaque = |&(_, case): &(Term, Term)| {
            self.terms.value(case).is_none() && self.given.iter().all(|it| it.0 != case)
        };
        if cases.iter().filter(|it| is_opaque(it)).count() > 1 {
            cases.retain(|it| !is_opaque(it));
            let is_known = self
                .terms
                .any(cases.iter().map(|&(condition, _)| condition));
            cases.push((!is_known, pointer));
        }
        cases
    }

    pub(super) fn suits(
        &self,
        function: FunctionId,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) -> bool {
        let callee = &self.program.functions[function];
        let agree = |a, b| {
            a == b
                || !self.types.is_aggregate(a)
                    && !self.types.is_aggregate(b)
                    && self.sort(a) == self.sort(b)
        };
        let fits = |(&parameter, argument): (&LocalId, &Argument)| match *argument {
            Argument::Scalar(_, ty) | Argument::Aggregate(_, _, ty) => {
                agree(callee.locals[parameter].ty, ty)
            }
            Argument::Any(_) => true,
        };
        let returns = |ours: LocalId| {
            callee
                .result
                .is_some_and(|it| agree(callee.locals[it].ty, self.function().locals[ours].ty))
        };
        arguments.len() >= callee.parameters.len()
            && callee.parameters.iter().zip(arguments).all(fits)
            && result.is_none_or(returns)
    }

    fn call_function(
        &mut self,
        function: FunctionId,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) -> Result<(), OutOfBudget> {
        let callee = &self.program.functions[function];
        // Further arguments are reached through `va_arg`, which is not followed.
        let rest = &arguments[callee.parameters.len()..];
        self.hand_over(rest);
        if !rest.is_empty() {
            self.note_shown(rest, None);
        }
        match (&callee.contract, &callee.body) {
            (Some(contract), body) if body.is_none() || !self.ignores_contracts => {
                self.call_by_contract(function, contract, result, arguments)
            }

            (_, Some(_)) => self.inline(function, result, arguments, false),
            // It has effects of its own, which a counterexample is not free to choose.
            (_, None) if callee.is_from_system && self.is_searching() => {
                self.now.is_reached = false;
                Ok(())
            }
            (_, None) => {
                self.call_unseen(
                    format!("`{}`", callee.name),
                    result,
                    arguments,
                    Some(callee),
                );
                if let Some(result) = result.filter(|_| callee.lends_result) {
                    let value = self.variable(result);
                    let is_handle =
                        |ty| self.types.record(ty).is_some_and(|it| it.fields.is_empty());
                    let lenders = arguments.iter().filter_map(|argument| match *argument {
                        Argument::Scalar(it, ty) => {
                            self.types.pointee(ty).is_some_and(is_handle).then_some(it)
                        }
                        _ => None,
                    });
                    self.origins.lent.insert(value, lenders.collect());
                }
                Ok(())
            }
        }
    }

    fn is_too_large(&self, callee: FunctionId) -> bool {
        // What a skipped callee shares with the rest stays open too, so a coarse run spends nearly all its budget
        // first, unless it is going to be repeated.
        if self.is_coarse() {
            return match self.memory.aliasing.has_grown {
                true => self.paid > self.budget.left() / PARTS,
                false => self.paid / PARTS > self.budget.left(),
            };
        }
        self.paid > self.settings.inlining
            && (self.paid > self.budget.left() || !self.outline.is_light(callee))
    }

    /// Takes a call to do anything, and leaves the claims in the callee open.
    fn skip(&mut self, function: FunctionId, result: Option<LocalId>, arguments: &[Argument]) {
        if self.is_searching() {
            (self.findings.is_bounded, self.now.is_reached) = (true, false);
            return;
        }
        self.leave_footprint(&format!("`{}`", self.program.functions[function].name));
        self.hand_over(arguments);
        self.havoc_everything(true);
        self.any_result(result);
        self.approximate(ApproximationKind::Skipped(function), self.span, None);
        self.pass_over(&[function]);
        self.findings.has_skipped = true;
    }

    /// These callees may be run, and we do not follow them: all their claims stay open.
    pub(super) fn pass_over(&mut self, callees: &[FunctionId]) {
        self.findings.passed_over.extend(callees);
        for claim in self.outline.obligations_within(callees) {
            self.claim(claim, Term::FALSE);
        }
    }

    /// Runs the body, or if that would recurse without end, stands in for it.
    pub(super) fn inline(
        &mut self,
        function: FunctionId,
        result: Option<LocalId>,
        arguments: &[Argument],
        is_quiet: bool,
    ) -> Result<(), OutOfBudget> {
        let is_own = |frame: &&Frame| frame.function == function && !frame.is_contract;
        let mut active = self.frames.iter().filter(is_own);
        if let Some(summary) = active.find_map(|frame| frame.summary.clone()) {
            self.descend(function, &summary, result, arguments);
            return Ok(());
        }
        // A summary cuts every cycle of calls that passes through it, so the activations before it do not count.
        let since_summary = self.frames.rsplit(|frame| frame.summary.is_some()).next();
        let tests: Vec<Tests> = (since_summary.into_iter().flatten())
            .filter(is_own)
            .map(|frame| frame.tests)
            .chain([self.tests])
            .collect();
        // Only constants can be known to end a recursion.
        let is_open =
            |pair: &&[Tests]| pair[0].open != pair[1].open || pair[0].constant == pair[1].constant;
        let open_levels = tests.windows(2).filter(is_open).count() as u32;
        if tests.windows(2).any(|pair| pair[0] == pair[1]) && !self.is_searching() {
            let ends = self.or_doubt(
                Term::FALSE,
                "the stack of a recursion that nothing ends",
                self.span,
            );
            self.claim(Claim::new(ClaimKind::Memory, self.span), ends);
        }
        match self.settings.mode {
            _ if self.is_too_large(function) => self.skip(function, result, arguments),
            Mode::Search { turns } if open_levels > turns || tests.len() > DEEPEST => {
                (self.findings.is_bounded, self.now.is_reached) = (true, false);
            }
            Mode::Prove(_) if open_levels > 0 || tests.len() > DEEPEST => {
                self.leave_footprint(&format!(
                    "the recursion of `{}`",
                    self.program.functions[function].name
                ));
                self.summarise(function, result, arguments, is_quiet)?
            }
            _ => {
                self.push_frame(function, arguments, is_quiet);
                self.run_body()?;
                self.pop_frame(result);
            }
        }
        Ok(())
    }

    pub(super) fn lose_result(&mut self) {
        let function = self.function();
        let Some(local) = function.result else { return };
        match (
            function.locals[local].in_memory,
            self.now.variables.get(self.slot(local)),
        ) {
            (true, Some(address)) => self.escape(address),
            (false, Some(value)) => {
                self.hand_over(&[Argument::Scalar(value, function.locals[local].ty)])
            }
            (_, None) => {}
        }
    }

    /// Notes that code which the run does not follow gets these values.
    pub(super) fn hand_over(&mut self, arguments: &[Argument]) {
        for argument in arguments {
            match *argument {
                Argument::Scalar(value, ty) if let Some(pointee) = self.types.pointee(ty) => {
                    self.escape(value);
                    self.lose_track(value, pointee);
                }
                Argument::Aggregate(..) => self.escape_all_held(),
                _ => {}
            }
        }
    }

    pub(super) fn function_at(&self, pointer: Term) -> Option<FunctionId> {
        let address = self
            .terms
            .value(pointer)
            .filter(|_| self.terms.sort(pointer) == Sort::Pointer)? as u64;
        let index = address::index_in(address::FUNCTIONS, self.program.functions.len(), address);
        index
            .filter(|_| address.is_multiple_of(address::BLOCK))
            .map(FunctionId::new)
    }

    /// Returns the value, or of an aggregate its address.
    pub(super) fn any_result(&mut self, result: Option<LocalId>) -> Option<Term> {
        let (id, local) = (result?, &self.function().locals[result?]);
        if local.in_memory {
            let access = self.local_access(id);
            self.scramble(&[access]);
        } else {
            let value = self.any_value("result", local.ty, Provenance::Run);
            self.set_variable(id, value);
        }
        self.now.variables.get(self.slot(id))
    }

    pub(super) fn push_frame(
        &mut self,
        function: FunctionId,
        arguments: &[Argument],
        is_quiet: bool,
    ) {
        let callee = &self.program.functions[function];
        if self.frames.is_empty() {
            self.open_footprint(function);
        }
        self.frames.push(Frame {
            function,
            base: self.frames.last().map_or(0, |frame| {
                frame.base + self.program.functions[frame.function].locals.len()
            }),
            call: self.site,
            on_entry: self.now.clone(),
            is_quiet: is_quiet || self.frames.last().is_some_and(|frame| frame.is_quiet),
            is_contract: false,
            tests: self.tests,
            first_test: self.origins.test_count(),
            waiting: FxHashMap::default(),
            returned: Vec::new(),
            joins: Vec::new(),
            join_count: 0,
            stack: Vec::new(),
            summary: None,
        });
        for id in callee
            .locals
            .ids()
            .filter(|&id| callee.locals[id].in_memory)
        {
            let area = self.lay_out(id);
            if callee.result == Some(id) || callee.parameters.contains(&id) {
                self.begin_life(area, false);
            }
        }
        for (&id, argument) in callee.parameters.iter().zip(arguments) {
            let parameter = &callee.locals[id];
            match argument {
                Argument::Scalar(value, ty) => {
                    let value = self.convert(*value, *ty, parameter.ty);
                    self.set_variable(id, value);
                }
                Argument::Aggregate(accesses, site, _) => {
                    let target = self.local_access(id);
                    self.permit(accesses, crate::ir::Capability::Read, *site);
                    self.assign_aggregate((&[target], None), (accesses, *site));
                }
                Argument::Any(provenance) if parameter.in_memory => {
                    let area = self.local_area(id);
                    self.fill_with_values(area, &parameter.name, *provenance);
                }
                Argument::Any(provenance) => {
                    let value = self.any_value(&parameter.name, parameter.ty, *provenance);
                    self.set_variable(id, value);
                }
            }
        }
        self.frame_mut().on_entry = self.now.clone();
    }

    /// Gives a local a block, which is not yet live.
    pub(super) fn lay_out(&mut self, id: LocalId) -> Area {
        let local = &self.function().locals[id];
        let shape = self.area(Term::NULL, local.ty, Class::Alone);
        let area = self.new_block(shape, Storage::Stack, format!("&{}", local.name));
        let is_constant = self.function().is_constant(id);
        self.memory
            .blocks
            .last_mut()
            .expect("it was just made")
            .is_constant = is_constant;
        self.now.variables.set(self.slot(id), Some(area.start));
        self.frame_mut().stack.push(area);
        area
    }

    /// Ends the lives of the frame's objects. `\result` and the parameters are spared unless `all` is set.
    pub(super) fn retire_locals(&mut self, all: bool) {
        let function = self.function();
        let spared = function
            .parameters
            .iter()
            .chain(&function.result)
            .filter(|&&it| !all && function.locals[it].in_memory);
        let spared: Vec<Option<Term>> = spared
            .map(|&local| self.now.variables.get(self.slot(local)))
            .collect();
        for area in self.frame().stack.clone() {
            if !spared.contains(&Some(area.start)) && self.is_live(BYTE, area.start) != Term::FALSE
            {
                self.record_life(Event::Died(Area {
                    condition: Term::TRUE,
                    ..area
                }));
            }
        }
    }

    /// Hands the result to the caller's local.
    pub(super) fn pop_frame(&mut self, target: Option<LocalId>) {
        let callee = self.function();
        let source = callee
            .result
            .filter(|_| self.now.is_reached && target.is_some());
        let value = source.map(|local| (self.variable(local), callee.locals[local].ty));
        let frame = self.frames.pop().expect("a function is running");
        if let (Some((value, _)), false) = (value, self.frames.is_empty()) {
            self.note_answer(&frame, value, 0);
            self.hand_on_tests(frame.function, value);
        }
        if let (Some(target), Some((value, ty))) = (target, value) {
            if self.types.is_aggregate(ty) {
                let target = self.local_access(target);
                self.assign_aggregate((&[target], None), (&[Access::through(value, ty)], None));
            } else {
                let value = self.convert(value, ty, self.function().locals[target].ty);
                self.set_variable(target, value);
            }
        }
        let slots = frame.base..frame.base + callee.locals.len();
        self.frames.push(frame);
        self.retire_locals(true);
        self.frames.pop();
        slots.for_each(|slot| self.now.variables.set(slot, None));
    }
}
