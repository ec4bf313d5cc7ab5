//! Calls of code that we cannot see. It may write whatever it can reach, and keeps the axioms if they hold at the call.

use super::ApproximationKind;
use super::calls::Argument;
use super::generator::Generator;
use super::guesses::Turn;
use super::memory::Area;
use super::state::State;
use crate::ir::{Function, LocalId, Type, TypeId};
use crate::logic::Term;

impl Generator<'_> {
    /// A call that a search cannot follow, since its callee may be one of the program's own functions.
    pub(super) fn call_blindly(
        &mut self,
        what: &str,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) {
        if self.is_searching() {
            self.now.is_reached = false;
            return;
        }
        self.call_unseen(what.into(), result, arguments, None);
    }

    /// In a search, a pointer that can only lead outside leads to a function that returns any number and writes nothing.
    pub(super) fn call_idle_callback(
        &mut self,
        pointer: Term,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) {
        let mut callbacks = self.program.callbacks.iter();
        let Some(&callback) = callbacks.find(|&&it| self.suits(it, result, arguments)) else {
            self.now.is_reached = false;
            return;
        };
        let address = self.function_address(callback);
        let is_it = self.terms.equal(pointer, address);
        self.take(is_it);
        self.hand_over(arguments);
        let first = self.memory.history.next_version();
        let value = self.as_unseen(arguments, |this| this.any_result(result));
        self.decide_effects(value, first, None);
    }

    pub(super) fn call_unseen(
        &mut self,
        name: String,
        result: Option<LocalId>,
        arguments: &[Argument],
        callee: Option<&Function>,
    ) {
        let is_from_system = callee.is_some_and(|it| it.is_from_system);
        let keeps_axioms = !(is_from_system && self.is_handed_members(arguments));
        let kept = match callee.is_some_and(|it| it.only_borrows) {
            true => &[],
            false => arguments,
        };
        self.leave_footprint(&name);
        self.hand_over(arguments);
        let (before, first) = (self.now.clone(), self.memory.history.next_version());
        let (callbacks, epochs) = (self.callbacks_of(arguments), self.memory.epochs.len());
        let may_free = self.program.safety.is_strict
            || callbacks.iter().any(|&it| self.outline.manages_memory(it));
        let value = self.as_unseen(kept, |this| {
            this.havoc_everything(may_free);
            if !may_free && !this.is_searching() {
                this.havoc_life(false, true);
            }
            this.any_result(result)
        });
        self.note_shown(arguments, result.map(|it| self.function().locals[it].ty));
        if callee.is_some() {
            self.note_stranger(epochs, arguments);
        }
        self.decide_effects(value, first, None);
        if keeps_axioms {
            self.keep_axioms(before, arguments);
        }
        if !self.findings.unseen.contains(&name) {
            self.findings.unseen.push(name.clone());
        }
        self.approximate(ApproximationKind::Unseen(name), self.span, None);
        self.allow_callbacks(arguments, is_from_system);
    }

    /// The library knows nothing of the axioms, so it does not keep them of members that it is handed as a range of bytes.
    fn is_handed_members(&mut self, arguments: &[Argument]) -> bool {
        arguments.windows(2).any(|pair| {
            let &[
                Argument::Scalar(bytes, TypeId::VOID_POINTER),
                Argument::Scalar(_, count),
            ] = pair
            else {
                return false;
            };
            matches!(self.types[count], Type::Int(..))
                && self.sources(bytes).into_iter().any(|(source, _)| {
                    let root = self.root_of(source).0;
                    let reach = self.reach(root);
                    let whole = self.enclosing(reach).map(|area| area.ty);
                    let is_global = self.global_at(reach).is_some();
                    self.outline
                        .has_axioms(whole.unwrap_or(self.declared_pointee(root)))
                        || is_global
                            && self
                                .program
                                .axioms
                                .iter()
                                .any(|it| it.of_globals(self.types).is_some())
                })
        })
    }

    /// Does what a function with no body does: it takes over the blocks that it is handed, and makes its own values.
    pub(super) fn as_unseen<T>(
        &mut self,
        arguments: &[Argument],
        act: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut pointers = Vec::new();
        for argument in arguments {
            match argument {
                &Argument::Scalar(value, ty) if self.types.pointee(ty).is_some() => {
                    pointers.push(value)
                }
                Argument::Aggregate(accesses, ..) => {
                    pointers.extend(accesses.iter().map(|&access| self.start_of(access)))
                }
                _ => {}
            }
        }
        self.hand_blocks_to(&pointers, |this| this.as_foreign(act))
    }

    /// What unseen code cannot find, and what therefore need not satisfy the axioms at the call.
    fn out_of_sight(&mut self, arguments: &[Argument]) -> Vec<Area> {
        let mut areas = [self.hidden_objects(), self.beyond_reach(None, arguments)].concat();
        areas.retain(|area| self.outline.has_axioms(area.ty));
        areas
    }

    /// If the axioms held in the state `before`, they hold now.
    fn keep_axioms(&mut self, before: State, arguments: &[Argument]) {
        if self.program.axioms.is_empty() || !self.now.is_reached {
            return;
        }
        let (exempt, landmark) = (
            self.out_of_sight(arguments),
            self.landmark("the call returns"),
        );
        let after = self.now.clone();
        self.now = before.clone();
        let mut held = Term::TRUE;
        for axiom in &self.program.axioms {
            let body = self.axiom_at(axiom, &exempt, Term::BOUND);
            if !self.is_assumed(body) {
                let holds = self.anywhere(body);
                held = self.terms.and(held, holds);
            }
        }
        for &area in &exempt {
            if self.is_parameter(area) {
                let is_out_of_sight = self.nothing_reaches(area, &exempt, None, arguments);
                held = self.terms.and(held, is_out_of_sight);
            }
        }
        self.now = after;
        if held == Term::TRUE {
            self.assume_axioms(&exempt, landmark);
        } else if self.is_searching() {
            // A run in which they did not hold has to show an object of which one is false.
            let guard = self.terms.and(landmark, held);
            self.assume_axioms_if(&exempt, guard);
        } else {
            let turn = Turn::once(self.span, landmark, before, self.now.clone());
            let selector = self.guess_once(&turn, held);
            let guard = self.terms.and(landmark, selector);
            self.assume_axioms_if(&exempt, guard);
        }
    }
}
