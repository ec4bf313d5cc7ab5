//! Loops: unrolled where that is exact or a bound is asked for, and otherwise cut at their invariants.

use super::changes::{Applied, Repetition};
use super::cursors::Cursors;
use super::flow::{self, Loop};
use super::generator::Generator;
use super::guesses::{Selectors, Turn};
use super::memory::{Provenance, Version};
use super::separation::SpatialInvariant;
use super::state::State;
use super::{ApproximationKind, Mode};
use crate::base::OutOfBudget;
use crate::ir::{BlockId, Instruction, InstructionKind, LocalId, Role};
use crate::logic::{Sort, Term};

/// A search follows a loop with a constant bound for at least this many turns, or fewer if it can also be left early.
const CONSTANT_TURNS_IN_SEARCH: u32 = 1100;
const CONSTANT_TURNS_WITH_EXITS: u32 = 20;
const CONSTANT_TURNS_IN_SPECIFICATION: u32 = 64;

/// A loop that is being unrolled.
pub struct Unrolling<'a> {
    cycle: &'a Loop,
    depth: usize,
    on_entry: State,
    /// In this turn: constants had a say in a test for leaving it, and some such test could go either way.
    is_settled: bool,
    is_open: bool,
}

impl<'a> Generator<'a> {
    pub(super) fn run_loop(&mut self, cycle: &'a Loop) -> Result<(), OutOfBudget> {
        // Runs that jump into the middle finish their turn first, and then come to the head like any other.
        if self
            .frame()
            .waiting
            .keys()
            .any(|block| *block != cycle.head && cycle.blocks.contains(block))
        {
            self.run_units(&cycle.rest)?;
        }
        if !self.gather(cycle.head) {
            return Ok(());
        }
        match self.settings.mode {
            _ if let Some(turns) = self.specifying.as_ref().map(|it| it.turns) => {
                let mut heads = vec![self.now.clone()];
                if !self.unroll(cycle, CONSTANT_TURNS_IN_SPECIFICATION, turns, |state| {
                    heads.push(state.clone())
                })? {
                    self.note_cut_off(&heads, &cycle.assigned);
                }
            }
            Mode::Search { turns } => {
                let is_finished =
                    self.unroll(cycle, CONSTANT_TURNS_IN_SEARCH.max(turns), turns, |_| {})?;
                self.findings.is_bounded |= !is_finished;
            }
            Mode::Prove(strategy) => {
                let name = (self.frame().function, cycle.head);
                if !strategy.is_coarse && !self.endless.contains(&name) {
                    let (checkpoint, tests) =
                        (self.checkpoint(&cycle.exits), self.origins.test_count());
                    if self.unroll(cycle, strategy.constant_turns, strategy.open_turns, |_| {})? {
                        return Ok(());
                    }
                    self.roll_back(&checkpoint);
                    self.origins.keep_tests(tests);
                    self.endless.insert(name);
                }
                self.cuts += 1;
                self.origins.enter_loop(self.frames.len(), &cycle.exits);
                self.cut(cycle)?;
                self.origins.leave_loop();
                self.cuts -= 1;
            }
        }
        Ok(())
    }

    /// Says whether every run left the loop in time. The test that ends the last turn comes on top of the limits.
    fn unroll(
        &mut self,
        cycle: &'a Loop,
        mut constant_turns: u32,
        mut open_turns: u32,
        mut at_head: impl FnMut(&State),
    ) -> Result<bool, OutOfBudget> {
        let on_entry = self.now.clone();
        self.unrollings.push(Unrolling {
            cycle,
            depth: self.frames.len(),
            on_entry,
            is_settled: false,
            is_open: false,
        });
        let is_finished = loop {
            let nulls = self.null_variables(cycle);
            if !self.turn(cycle, 0)? {
                break true;
            }
            at_head(&self.now);
            // A walk that has come to NULL is about to end, so the next turn is not counted.
            if !self.is_searching() && self.null_variables(cycle) > nulls && constant_turns > 0 {
                constant_turns -= 1;
                continue;
            }
            let Unrolling {
                is_settled,
                is_open,
                ..
            } = self.unrollings.last_mut().expect("it was pushed");
            let (is_settled, is_open) = (std::mem::take(is_settled), std::mem::take(is_open));
            if is_open && self.is_searching() {
                constant_turns = constant_turns.min(CONSTANT_TURNS_WITH_EXITS);
            }
            let left = if is_settled && constant_turns > 0 {
                self.has_unrolled = true;
                &mut constant_turns
            } else {
                &mut open_turns
            };
            let Some(fewer) = left.checked_sub(1) else {
                self.findings.has_counted_loop |= is_settled && !is_open;
                break false;
            };
            *left = fewer;
        };
        self.unrollings.pop();
        Ok(is_finished)
    }

    /// How many of the variables that the loop assigns are NULL.
    fn null_variables(&self, cycle: &Loop) -> usize {
        let is_null = |&&id: &&LocalId| self.now.variables.get(self.slot(id)) == Some(Term::NULL);
        cycle.assigned.iter().filter(is_null).count()
    }

    /// Runs one turn, and resumes with the runs that come round again. Says whether there are any.
    fn turn(&mut self, cycle: &'a Loop, skipped: usize) -> Result<bool, OutOfBudget> {
        self.run_block(cycle.head, skipped)?;
        self.run_units(&cycle.rest)?;
        Ok(self.gather(cycle.head))
    }

    pub(super) fn note_test(
        &mut self,
        [then, otherwise]: [BlockId; 2],
        has_constants: bool,
        is_open: bool,
    ) {
        let depth = self.frames.len();
        for unrolling in self
            .unrollings
            .iter_mut()
            .rev()
            .take_while(|it| it.depth == depth)
        {
            if unrolling.cycle.blocks.contains(&then) != unrolling.cycle.blocks.contains(&otherwise)
            {
                unrolling.is_settled |= has_constants || !is_open;
                unrolling.is_open |= is_open;
            }
        }
    }

    /// The state in which the loop with this head was entered. A block that is on no cycle is entered just now.
    /// Nothing if a jump into the loop has made another block the head.
    pub(super) fn entry_of_loop(&self, head: BlockId) -> Option<State> {
        if let Some(unrolling) = self.unrolling_of(head) {
            return Some(unrolling.on_entry.clone());
        }
        let cycle = flow::innermost(self.outline.units(self.frame().function), head);
        cycle
            .is_none_or(|cycle| cycle.has_one_way_in)
            .then(|| self.now.clone())
    }

    pub(super) fn unrolling_of(&self, head: BlockId) -> Option<&Unrolling<'a>> {
        self.unrollings
            .last()
            .filter(|it| it.depth == self.frames.len() && it.cycle.head == head)
    }

    /// Runs one turn from a state that stands for all of them.
    fn cut(&mut self, cycle: &'a Loop) -> Result<(), OutOfBudget> {
        let head = &self.function().body.as_ref().expect("it is running").blocks[cycle.head];
        let written = head
            .instructions
            .first()
            .filter(|it| matches!(it.kind, InstructionKind::Invariant { .. }));
        let site = written.map_or(head.span, |written: &Instruction| written.span);
        let (on_entry, horizon) = (self.now.clone(), self.horizon());
        self.lose_variables(cycle, &on_entry);
        let name = Repetition::Loop(self.frame().function, cycle.head);
        let mut changes = self.first_changes(name, horizon);
        let checkpoint = self.checkpoint(&cycle.exits);
        let mut cursors = Cursors::default();
        let mut spatial = SpatialInvariant::new(cycle, site, written.map(|it| &it.kind));
        loop {
            self.span = site;
            if let Some(mut footprints) = self.footprints() {
                footprints.enter_loop(&mut spatial);
            }
            let before_head = self.memory.history.next_version();
            let applied = self.apply(&changes);
            for &id in &cycle.assigned {
                let (local, slot) = (&self.function().locals[id], self.slot(id));
                if !local.in_memory {
                    let is_set =
                        on_entry.variables.get(slot).is_some() && local.role != Role::Temporary;
                    let value =
                        is_set.then(|| self.any_value(&local.name, local.ty, Provenance::Run));
                    self.now.variables.set(slot, value);
                }
            }
            self.place_cursors(&mut cursors, cycle, &on_entry, before_head);
            let landmark = self.landmark("the loop is reached");
            let place = self.findings.approximations.len();
            self.approximate(ApproximationKind::Loop, site, None);
            if let Some(mut footprints) = self.footprints() {
                footprints.begin_turn(&mut spatial);
            }
            let (at_head, first) = (self.now.clone(), self.memory.history.next_version());

            let observed = if self.turn(cycle, usize::from(written.is_some()))? {
                self.lose_variables(cycle, &on_entry);
                self.observe(changes.clone(), first, horizon)
            } else {
                changes.clone()
            };
            // What was written through an opaque pointer may turn out to lie in one array.
            if self.review_cursors(&mut cursors) {
                self.roll_back(&checkpoint);
                changes = self.first_changes(name, horizon);
                continue;
            }
            if observed == changes && self.settle_spatial_invariant(&mut spatial) {
                self.span = site;
                let later = &mut self.findings.approximations[place..];
                later[0].inner = later.len() - 1;
                self.note_changes(name, &changes);
                self.end_turn(
                    cycle,
                    [&on_entry, &at_head],
                    &applied,
                    first,
                    horizon.blocks,
                );
                let states = [on_entry, at_head, self.now.clone()];
                let turn = Turn {
                    site,
                    landmark,
                    states,
                    written: written.map(|it| &it.kind),
                    is_loop: true,
                };
                if let Some(never_ends) = self.stalls.remove(&(self.frame().function, cycle.head)) {
                    self.guess_counters(&turn, &cycle.assigned, never_ends);
                }
                self.guess(turn, &mut Selectors::default());
                return Ok(());
            }
            changes = observed;
            self.roll_back(&checkpoint);
        }
    }

    /// Notes what the values at the head stand for: those on entry, and those of the present state, which goes round again.
    fn end_turn(
        &mut self,
        cycle: &Loop,
        [on_entry, at_head]: [&State; 2],
        applied: &Applied,
        first: Version,
        first_block: usize,
    ) {
        self.show_to_next_turn();
        let mut turning = Vec::new();
        for &id in cycle
            .assigned
            .iter()
            .filter(|&&id| !self.function().locals[id].in_memory)
        {
            let values =
                [on_entry, at_head, &self.now].map(|state| state.variables.get(self.slot(id)));
            if let [Some(before), Some(value), next] = values {
                turning.push((before, value, next));
            }
        }
        for &(cell, before, value) in &applied.cells {
            turning.push((before, value, Some(self.load(cell))));
        }
        let (mut walkers, mut roots) = (Vec::new(), Vec::new());
        for &(before, value, _) in &turning {
            self.origins.add_turning(value, before, on_entry);
        }
        for (before, value, next) in turning {
            let next = next
                .filter(|_| self.now.is_reached)
                .map(|next| self.refine(next));
            if let Some(next) = next {
                self.origins.add_turning(value, next, &self.now);
                self.inherit_tests(value, next);
                self.note_moving([before, value, next]);
            }
            if self.try_walker(value, before, next.as_slice()) {
                walkers.push(value);
                roots.push(before);
            }
        }
        roots.retain(|&root| self.terms.sort(root) == Sort::Pointer);
        self.describe_release(applied.epoch, &roots, &walkers);
        self.close_releases(&[applied.epoch], &walkers, first, first_block);
        if self.now.is_reached {
            self.claim_settled_since(first_block);
            self.note_stale_results(first);
        }
    }

    /// The pointers in the variables that go from one turn to the next are about to be stood for by opaque ones.
    fn lose_variables(&mut self, cycle: &Loop, on_entry: &State) {
        for &id in &cycle.assigned {
            let (local, slot) = (&self.function().locals[id], self.slot(id));
            if let (Some(pointee), Some(value)) =
                (self.types.pointee(local.ty), self.now.variables.get(slot))
                && !local.in_memory
                && (local.role != Role::Temporary || on_entry.variables.get(slot).is_some())
            {
                self.escape(value);
                self.lose_track(value, pointee);
            }
        }
    }
}
