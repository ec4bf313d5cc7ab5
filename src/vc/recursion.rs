//! Recursion without a contract. The body is run once for all the deeper calls, from a state that stands for theirs.
//!
//! It is treated as a loop whose head is passed at each call and each return: what it changes is found by running it,
//! and what it keeps true is guessed.

use super::ApproximationKind;
use super::calls::Argument;
use super::changes::{Changes, Horizon, Repetition};
use super::generator::Generator;
use super::guesses::{Selectors, Turn};
use super::memory::{EpochId, Provenance};
use super::state::State;
use crate::base::OutOfBudget;
use crate::ir::{FunctionId, LocalId};
use crate::logic::Term;

/// With more calls in the body than this, nothing is guessed. With more results, they are not told apart.
const MOST_CALLS: usize = 6;
const MOST_RESULTS: usize = 8;

/// What is so far taken to be true of all the deeper calls.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    changes: Changes,
    /// The arguments that are the same in each call.
    arguments: Vec<Option<Term>>,
    /// The blocks from this number on are one call's own.
    first_block: usize,
}

/// A call that a summary has stood in for.
#[derive(Clone)]
pub struct Descent {
    function: FunctionId,
    arguments: Vec<Option<Term>>,
    /// The runs that go down into it, which are not those that come back.
    before: State,
    after: (Term, State),
    /// That of its frees.
    epoch: EpochId,
    result: Option<Term>,
}

fn scalar(argument: &Argument) -> Option<Term> {
    if let Argument::Scalar(value, _) = *argument {
        Some(value)
    } else {
        None
    }
}

/// The scalars among the arguments that are not the same in each call.
fn varying(summary: &Summary, arguments: &[Argument]) -> Vec<Term> {
    let changing = arguments
        .iter()
        .zip(&summary.arguments)
        .filter(|(_, kept)| kept.is_none());
    changing
        .filter_map(|(argument, _)| scalar(argument))
        .collect()
}

impl Generator<'_> {
    /// Stands in for a call of a function whose summary is being found.
    pub(super) fn descend(
        &mut self,
        function: FunctionId,
        summary: &Summary,
        result: Option<LocalId>,
        arguments: &[Argument],
    ) {
        self.hand_over_varying(summary, arguments);
        self.claim_held_during(function, summary.first_block);
        // The deeper calls may find this one's locals in an older block.
        self.escape_all_held();
        let (returns, here) = (self.coin("the call returns"), self.now.clone());
        self.extend_path(!returns, "");
        let before = std::mem::replace(&mut self.now, here);
        self.extend_path(returns, "");
        let (after, epoch) = self.stand_for_deeper_calls(function, &summary.changes);
        self.describe_release(epoch, &varying(summary, arguments), &[]);
        let (result, arguments) = (
            self.any_result(result),
            arguments.iter().map(scalar).collect(),
        );
        self.descents.push(Descent {
            function,
            arguments,
            before,
            after,
            epoch,
            result,
        });
    }

    /// Stands in for the outermost of the deeper calls, and checks the body for them all.
    pub(super) fn summarise(
        &mut self,
        function: FunctionId,
        result: Option<LocalId>,
        arguments: &[Argument],
        is_quiet: bool,
    ) -> Result<(), OutOfBudget> {
        let (horizon, first_descent, here) =
            (self.horizon(), self.descents.len(), (self.site, self.span));
        let (checkpoint, before) = (self.checkpoint(&[]), self.now.clone());
        let mut summary = Summary {
            changes: self.first_changes(Repetition::Recursion(function), horizon),
            arguments: arguments.iter().map(scalar).collect(),
            first_block: horizon.blocks,
        };
        let (at_head, returned, descents, (first, parameters, head_epoch)) = loop {
            self.hand_over_varying(&summary, arguments);
            let (at_head, head_epoch) = self.stand_for_deeper_calls(function, &summary.changes);
            let first = self.memory.history.next_version();
            let passed = arguments.iter().zip(&summary.arguments);
            let passed = passed.map(|(given, kept)| {
                kept.map_or(Argument::Any(Provenance::Run), |_| given.clone())
            });
            self.push_frame(function, &passed.collect::<Vec<_>>(), is_quiet);
            self.frame_mut().summary = Some(summary.clone());
            let parameters = Vec::from_iter(self.own_arguments().iter().map(scalar));
            self.run_body()?;
            self.lose_result();
            self.claim_settled_since(horizon.blocks);
            let own = self
                .function()
                .result
                .filter(|&it| !self.function().locals[it].in_memory);
            let returned = own.and_then(|local| self.now.variables.get(self.slot(local)));
            self.pop_frame(None);
            (self.site, self.span) = here;

            let descents = self.descents[first_descent..]
                .iter()
                .filter(|it| it.function == function);
            let descents: Vec<Descent> = descents.cloned().collect();
            let mut observed = Summary {
                changes: self.observe(summary.changes.clone(), first, horizon),
                ..summary.clone()
            };
            // The locals of the calls in between are objects that the run does not know of.
            observed.changes.grows |= self.memory.blocks.len() > horizon.blocks;
            for (position, kept) in observed.arguments.iter_mut().enumerate() {
                kept.take_if(|kept| {
                    descents
                        .iter()
                        .any(|it| it.arguments.get(position) != Some(&Some(*kept)))
                });
            }
            if observed == summary {
                break (at_head, returned, descents, (first, parameters, head_epoch));
            }
            summary = observed;
            self.roll_back(&checkpoint);
        };

        self.note_changes(Repetition::Recursion(function), &summary.changes);
        let mut walkers = Vec::new();
        for (position, value) in parameters.into_iter().enumerate() {
            let (Some(value), None) = (value, summary.arguments[position]) else {
                continue;
            };
            let outermost = scalar(&arguments[position]).map(|given| (given, &before));
            let deeper = descents
                .iter()
                .map(|call| Some((call.arguments.get(position).copied()??, &call.before)));
            let Some(passed) = std::iter::once(outermost)
                .chain(deeper)
                .collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            passed
                .iter()
                .for_each(|&(given, state)| self.origins.add_turning(value, given, state));
            if self.try_walker(
                value,
                passed[0].0,
                &Vec::from_iter(passed[1..].iter().map(|&(given, _)| given)),
            ) {
                walkers.push(value);
            }
        }
        let results = returned.and_then(|value| self.possible_results(value, &descents, horizon));
        let calls_and_returns = descents
            .iter()
            .map(|it| it.before.clone())
            .chain([self.now.clone()]);
        self.resume(calls_and_returns.collect());
        let again = std::mem::replace(&mut self.now, before.clone());
        let (after, last_epoch) = self.stand_for_deeper_calls(function, &summary.changes);
        let epochs = Vec::from_iter(
            descents
                .iter()
                .map(|call| call.epoch)
                .chain([head_epoch, last_epoch]),
        );
        self.close_releases(&epochs, &walkers, first, horizon.blocks);
        self.describe_release(head_epoch, &varying(&summary, arguments), &walkers);
        self.describe_release(last_epoch, &varying(&summary, arguments), &[]);
        match result.zip(results) {
            Some((result, value)) if self.returns_as_is(function, result) => {
                self.set_variable(result, value)
            }
            _ => _ = self.any_result(result),
        }
        if descents.len() <= MOST_CALLS {
            let mut selectors = Selectors::default();
            for (landmark, state) in descents
                .into_iter()
                .map(|it| it.after)
                .chain([at_head, after])
            {
                let states = [before.clone(), state, again.clone()];
                self.guess(
                    Turn {
                        site: self.span,
                        landmark,
                        states,
                        written: None,
                        is_loop: false,
                    },
                    &mut selectors,
                );
            }
        }
        Ok(())
    }

    fn hand_over_varying(&mut self, summary: &Summary, arguments: &[Argument]) {
        for (position, argument) in arguments.iter().enumerate() {
            if summary
                .arguments
                .get(position)
                .is_none_or(|&kept| kept.is_none() || kept != scalar(argument))
            {
                self.hand_over(std::slice::from_ref(argument));
            }
        }
    }

    /// Makes the present state stand for any that the recursion can lead to. Returns it with its landmark, and the
    /// epoch of its frees.
    fn stand_for_deeper_calls(
        &mut self,
        function: FunctionId,
        changes: &Changes,
    ) -> ((Term, State), EpochId) {
        let epoch = self.apply(changes).epoch;
        self.now.flags = Default::default();
        let landmark = self.landmark("the recursion gets here");
        self.approximate(ApproximationKind::Recursion(function), self.span, None);
        ((landmark, self.now.clone()), epoch)
    }

    /// A free choice among the results, if the body returns only old values and what its own calls return.
    fn possible_results(
        &mut self,
        returned: Term,
        descents: &[Descent],
        horizon: Horizon,
    ) -> Option<Term> {
        let mut leaves = self.leaves(returned, MOST_RESULTS)?;
        leaves.retain(|&leaf| descents.iter().all(|it| it.result != Some(leaf)));
        let are_old = leaves.iter().all(|&leaf| self.is_steady(leaf, horizon));
        leaves
            .into_iter()
            .filter(|_| are_old)
            .reduce(|others, leaf| {
                let is_it = self.coin("it is the result");
                self.terms.ite(is_it, leaf, others)
            })
    }

    fn returns_as_is(&self, function: FunctionId, result: LocalId) -> bool {
        let callee = &self.program.functions[function];
        callee
            .result
            .is_some_and(|own| callee.locals[own].ty == self.function().locals[result].ty)
    }
}
