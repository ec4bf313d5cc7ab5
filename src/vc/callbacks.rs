//! The program's own functions that a pointer of unknown value may lead to, or that unseen code may call back.
//!
//! Such a call can do anything, which covers what follows it. The claims inside those functions are covered here.

use super::calls::Argument;
use super::generator::Generator;
use crate::base::OutOfBudget;
use crate::ir::{Expr, ExprKind, FunctionId, LocalId, Type, TypeId, address};
use crate::logic::Term;

/// With more possible callees than this, none is run.
const MOST_RUN: usize = 8;

impl Generator<'_> {
    /// The functions with claims that a pointer of unknown value may lead to: those to run, and those to leave open.
    pub(super) fn possible_callees(
        &self,
        pointer: Term,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) -> (Vec<FunctionId>, Vec<FunctionId>) {
        if self.terms.value(pointer).is_some() {
            return Default::default();
        }
        // A `requires` may pin the pointer to the functions that it names.
        let mut pinned = Vec::new();
        for contract in self
            .frames
            .iter()
            .filter_map(|frame| self.program.functions[frame.function].contract.as_ref())
        {
            for clause in &contract.requires {
                clause.condition.walk(&mut |part| {
                    if let ExprKind::Function(id) = part.kind
                        && self.suits(id, result, arguments)
                        && !pinned.contains(&id)
                    {
                        pinned.push(id);
                    }
                });
            }
        }
        // The callers that pass one of the program's functions to the entry follow the call themselves.
        if self.given.iter().any(|it| it.0 == pointer) {
            return (pinned, Vec::new());
        }
        let mut callees = self.outline.targets().to_vec();
        callees.retain(|callee| !pinned.contains(callee));
        callees.retain(|&it| {
            self.suits(it, result, arguments) && self.takes(it, arguments) && self.needs_check(it)
        });
        let runs_any = callees.len() <= MOST_RUN && !self.is_in_possible_callee;
        let (run, left_open): (Vec<_>, _) = callees
            .into_iter()
            .partition(|&it| runs_any && self.outline.is_light(it));
        ([pinned, run].concat(), left_open)
    }

    /// Makes a call. If that goes by the contract of a pointer, the functions which nothing holds to it are run instead.
    pub(super) fn dispatch(
        &mut self,
        result: Option<LocalId>,
        callee: &Expr,
        arguments: &[Expr],
    ) -> Result<(), OutOfBudget> {
        let checked = match callee.kind {
            ExprKind::Function(id) if !self.is_searching() => self.program.dispatchers.get(&id),
            _ => None,
        };
        let Some((checked, (pointer, own))) = checked.zip(arguments.split_last()) else {
            return self.call(result, callee, arguments);
        };
        let (pointer, values) = (self.value(pointer), self.arguments(own));
        let sources = Vec::from_iter(self.sources(pointer).into_iter().map(|it| it.0));
        let known = Vec::from_iter(sources.iter().filter_map(|&it| self.function_at(it)));
        // The callers that pass one of the program's functions to the entry follow the call themselves.
        let is_opaque = |&it: &Term| {
            self.terms.value(it).is_none() && self.given.iter().all(|given| given.0 != it)
        };
        let is_opaque = sources.iter().any(is_opaque);
        let loose = self.program.loose_functions.iter().filter(|&&it| {
            is_opaque
                && !known.contains(&it)
                && self.suits(it, result, &values)
                && self.takes(it, &values)
        });
        let mut others = Vec::from_iter(known.iter().chain(loose).copied());
        others.retain(|it| !checked.contains(it));
        let (here, was_nested, mut after) = (
            (self.site, self.span),
            self.is_in_possible_callee,
            Vec::new(),
        );
        let runs_loose = others.len() <= MOST_RUN && !was_nested;
        for function in others {
            let (before, address) = (self.now.clone(), self.function_address(function));
            let (is_it, is_known) = (
                self.terms.equal(pointer, address),
                known.contains(&function),
            );
            self.take(is_it);
            if self.now.is_reached && (is_known || runs_loose && self.outline.is_light(function)) {
                // The check of the running function did not know of this callee.
                let was_quiet = std::mem::take(&mut self.frame_mut().is_quiet);
                self.is_in_possible_callee |= !is_known;
                self.call(
                    result,
                    &Expr::new(ExprKind::Function(function), callee.ty),
                    own,
                )?;
                (self.frame_mut().is_quiet, self.is_in_possible_callee) = (was_quiet, was_nested);
            } else if self.now.is_reached {
                self.call_blindly(
                    "a call through a pointer whose target is not known",
                    result,
                    &values,
                );
                self.leave_open(&[function]);
            }
            after.push(std::mem::replace(&mut self.now, before));
            (self.site, self.span) = here;
            self.take(!is_it);
        }
        if self.now.is_reached {
            self.call(result, callee, arguments)?;
        }
        after.push(self.now.clone());
        self.resume(after);
        Ok(())
    }

    /// Whether an argument may be one of the program's functions, with claims that its own check does not cover.
    pub(super) fn passes_callback(&self, arguments: &[Argument]) -> bool {
        let any = || {
            self.outline
                .targets()
                .iter()
                .any(|&it| self.needs_check(it))
        };
        let may_be_one = |source: Term| match self.function_at(source) {
            Some(function) => self.needs_check(function),
            None if self.terms.value(source).is_some()
                || self.given.iter().any(|it| it.0 == source) =>
            {
                false
            }
            None => any(),
        };
        arguments.iter().any(|argument| {
            let &Argument::Scalar(value, ty) = argument else {
                return matches!(*argument, Argument::Aggregate(_, _, ty) if self.types.has_function_pointer(ty))
                    && any();
            };
            let is_opaque = |source| self.terms.value(source).is_none() && ty == TypeId::VOID_POINTER;
            self.types.pointee(ty).is_some_and(|it| it == TypeId::VOID || self.types[it] == Type::Function)
                && self.sources(value).into_iter().any(|(source, _)| !is_opaque(source) && may_be_one(source))
        })
    }

    /// Whether the function's parameters have the arguments' types. A `void *` stands for any pointer, and a pointer to
    /// a struct for one to its first member.
    fn takes(&self, function: FunctionId, arguments: &[Argument]) -> bool {
        let callee = &self.program.functions[function];
        let agrees = |(&parameter, argument): (&LocalId, &Argument)| match (
            callee.locals[parameter].ty,
            argument,
        ) {
            (own, &Argument::Scalar(_, ty)) if self.types.pointee(ty).is_some() => {
                let starts_with = |(a, b)| self.types.has_at(a, 0, b) || self.types.has_at(b, 0, a);
                own == ty
                    || [own, ty].contains(&TypeId::VOID_POINTER)
                    || self
                        .types
                        .pointee(own)
                        .zip(self.types.pointee(ty))
                        .is_some_and(starts_with)
            }
            _ => true,
        };
        callee.parameters.iter().zip(arguments).all(agrees)
    }

    /// Whether a call may fail a claim that the function's own check does not cover.
    fn needs_check(&self, id: FunctionId) -> bool {
        let function = &self.program.functions[id];
        let has_axioms = !self.program.axioms.is_empty();
        function
            .contract
            .as_ref()
            .is_some_and(|it| has_axioms || !it.requires.is_empty())
            || self.program.safety.checks(crate::ir::ClaimKind::Memory) && function.body.is_some()
            || self.outline.has_claims_within(id)
                && (has_axioms || !self.program.entries.contains(&id))
    }

    pub(super) fn function_address(&mut self, function: FunctionId) -> Term {
        self.pointer(address::of_function(function))
    }

    /// Makes unknown all that a call of any of these functions from here would owe.
    pub(super) fn leave_open(&mut self, callees: &[FunctionId]) {
        if callees.is_empty() || self.is_searching() {
            return;
        }
        self.pass_over(callees);
        let mut claims = Vec::new();
        for contract in callees
            .iter()
            .filter_map(|&it| self.program.functions[it].contract.as_ref())
        {
            claims.extend(self.outline.claims_of_call(contract, self.span));
        }
        claims
            .into_iter()
            .for_each(|claim| _ = self.claim(claim, Term::FALSE));
    }

    /// The functions that unseen code is handed, or that the run has left where it can find them.
    pub(super) fn callbacks_of(&mut self, arguments: &[Argument]) -> Vec<FunctionId> {
        if self.outline.targets().is_empty() {
            return Vec::new();
        }
        let has_aggregate = arguments
            .iter()
            .any(|it| matches!(it, Argument::Aggregate(..)));
        let mut known = self.stored_statics(has_aggregate);
        for argument in arguments {
            if let Argument::Scalar(value, ty) = *argument
                && self.types.pointee(ty).is_some()
            {
                known.extend(self.sources(value).into_iter().map(|(base, _)| base));
            }
        }
        let mut callees = Vec::from_iter(known.iter().filter_map(|&it| self.function_at(it)));
        let reaches = Vec::from_iter(known.into_iter().map(|it| self.reach(it)));
        let globals = reaches.into_iter().filter_map(|it| self.global_at(it));
        callees.extend(self.outline.behind_globals(globals).1);
        callees
    }

    /// Unseen code may call what it is handed, or can find in memory, in any state. It is taken to call an entry only as
    /// that function's own check allows. A system function passes on what the run gives it, and meets no need or `requires`.
    pub(super) fn allow_callbacks(&mut self, arguments: &[Argument], is_from_system: bool) {
        if self.is_searching() || self.outline.targets().is_empty() {
            return;
        }
        let (types, program) = (self.types, self.program);
        let passed = arguments.iter().filter_map(|argument| match *argument {
            Argument::Scalar(_, ty) | Argument::Aggregate(.., ty) => Some(ty),
            Argument::Any(_) => None,
        });
        let is_careless = is_from_system
            && (types.reachable_from(passed).iter()).any(|&ty| types[ty] == Type::Function);
        let reads_pointer =
            |it: &Expr| matches!(it.kind, ExprKind::Read(_)) && types.pointee(it.ty).is_some();
        let (handed, outline) = (self.callbacks_of(arguments), self.outline);
        let is_open = |&it: &FunctionId| {
            let asks_much =
                || program.functions[it].contract.is_some() || outline.mentions(it, reads_pointer);
            let is_covered = program.entries.contains(&it) && !program.exposed.contains(&it);
            program.functions[it].body.is_some()
                && (!is_covered || is_careless && handed.contains(&it) && asks_much())
        };
        let all = handed
            .iter()
            .chain(outline.published(!self.memory.is_fresh));
        self.leave_open(&Vec::from_iter(all.copied().filter(is_open)));
    }
}
