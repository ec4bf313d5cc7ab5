//! Generates the conditions of a try, and pays for that.

use super::{PLAIN, Schedule};
use crate::base::Budget;
use crate::ir::{Claim, Footprint};
use crate::report::Doubt;
use crate::vc::{self, Aliasing, Conditions, CutPoints, Mode, Overrun, Settings, Strategy};
use crate::verify::{Context, doubt};

/// An entry inlines large callees until it has done this share of its allowance in work.
const ALLOWANCE_PER_INLINED: u64 = 100;
/// The first conditions may take this much work for each instruction of the entry, on top of the allowance.
const GENERATED_PER_INSTRUCTION: u64 = 300;
const GENERATED_PER_INSTRUCTION_WITH_CUT_POINTS: u64 = 3_000;
/// Coarse ones, which are the last resort, may take so many times as much.
const COARSE_SHARE: u64 = 8;
/// See [`Settings::recall`].
const RECALL: u64 = 60_000;
const STEPS_PER_GENERATED: u64 = 10;

impl Schedule<'_> {
    pub(super) fn first_conditions(&mut self) -> Result<(Strategy, Conditions), Doubt> {
        let generate = |this: &mut Self, strategy: Strategy| {
            let per_instruction = match strategy.cut_points {
                CutPoints::Placed => GENERATED_PER_INSTRUCTION_WITH_CUT_POINTS,
                _ => GENERATED_PER_INSTRUCTION,
            };
            let most = this.context.allowance / (2 * STEPS_PER_GENERATED)
                + per_instruction * this.length();
            let share = if strategy.is_coarse { COARSE_SHARE } else { 1 };
            let mut allowance = Budget::new(share * most * this.factor);
            this.generate(Mode::Prove(strategy), &[], &mut allowance)
        };
        // That a range holds an arbitrary cell takes Z3, and that it holds a given element does not.
        let contract = self.context.program.functions[self.checked.entry]
            .contract
            .iter();
        let mut assigned = contract.flat_map(|it| it.assigns.iter().flatten());
        let plain = Strategy {
            checks_writes: assigned.any(|it| matches!(it, Footprint::Range { .. })),
            ..PLAIN
        };
        let mut strategy = Strategy {
            cut_points: CutPoints::Unneeded,
            ..plain
        };
        // Only a change that the run would notice is worth another.
        let partial = loop {
            match generate(self, strategy) {
                Ok(conditions) if conditions.findings.has_skipped => break Some(conditions),
                Ok(conditions) => return Ok((strategy, conditions)),
                Err(overrun) if overrun.needs_cut_points => strategy.cut_points = CutPoints::Placed,
                Err(overrun) if overrun.has_unrolled && strategy.constant_turns > 0 => {
                    strategy.constant_turns = 0
                }
                Err(_) => break None,
            }
        };
        let coarse = Strategy {
            is_coarse: true,
            ..plain
        };
        match (generate(self, coarse), partial) {
            (Ok(conditions), _) if !conditions.findings.has_skipped => Ok((coarse, conditions)),
            (_, Some(conditions)) => Ok((strategy, conditions)),
            (Ok(conditions), None) => Ok((coarse, conditions)),
            (Err(_), None) => Err(doubt::too_large()),
        }
    }

    fn generate(
        &mut self,
        mode: Mode,
        stepped: &[Claim],
        allowance: &mut Budget,
    ) -> Result<Conditions, Overrun> {
        let Context {
            outline,
            distrusted,
            needy,
            ..
        } = self.context;
        let inlining = self.factor * self.context.allowance / ALLOWANCE_PER_INLINED;
        let recall = if matches!(mode, Mode::Prove(_)) {
            self.factor * RECALL
        } else {
            u64::MAX
        };
        let settings = Settings {
            supposed: self.context.supposed,
            mode,
            needy,
            opened: &self.opened,
            unexcused: &self.unexcused,
            distrusted,
            stepped,
            inlining,
            recall,
        };
        // A search takes other paths, and declines some views of memory that a proof must allow for.
        let aliasing = match mode {
            Mode::Prove(_) => &mut self.aliasing,
            Mode::Search { .. } => &mut Aliasing::default(),
        };
        vc::generate(outline, self.checked.entry, settings, aliasing, allowance)
    }

    /// Conditions that leave most of the budget for asking about them.
    pub(super) fn affordable(&mut self, mode: Mode, stepped: &[Claim]) -> Option<Conditions> {
        // Of a loop that is unrolled, little is left to ask.
        let is_unrolling = matches!(mode, Mode::Prove(strategy) if strategy.open_turns == 0 && strategy.constant_turns > PLAIN.constant_turns);
        let twelfths = match mode {
            Mode::Prove(_) if is_unrolling => 9,
            Mode::Prove(_) => 3,
            Mode::Search { .. } => 4,
        };
        let most = twelfths * self.budget.left() / (12 * STEPS_PER_GENERATED);
        let mut allowance = Budget::new(most);
        let conditions = self.generate(mode, stepped, &mut allowance);
        self.budget
            .charge((most - allowance.left()) * STEPS_PER_GENERATED);
        conditions.ok()
    }
}
