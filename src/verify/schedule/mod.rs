//! Takes one entry through ever dearer tries at its claims, until none is open or the budget is spent.

mod conditions;
mod limits;
mod plan;
mod proofs;
mod searches;

use std::panic::{AssertUnwindSafe, catch_unwind};

use self::limits::QUICK;
use self::proofs::Try;
use self::searches::SHALLOW;
use super::attempt::{Attempt, Limits};
use super::checked::Checked;
use super::{Context, doubt, shapes, vacuity};
use crate::base::{Budget, Span};
use crate::ir::{Claim, FunctionId};
use crate::prove::Effort;
use crate::report::Doubt;
use crate::vc::{Aliasing, CutPoints, Guessing, Mode, Strategy};

const PLAIN: Strategy = Strategy {
    guessing: Guessing::Written,
    guesses_axioms: true,
    constant_turns: 32,
    open_turns: 0,
    opens_contracts: false,
    cut_points: CutPoints::Omitted,
    checks_writes: false,
    is_coarse: false,
};

pub fn check(context: Context, entry: FunctionId) -> Checked {
    resume(context, Checked::new(entry))
}

/// Goes on with the claims that an earlier round has not settled.
pub fn resume(context: Context, earlier: Checked) -> Checked {
    let entry = earlier.entry;
    let run = || {
        let shapes::Settled {
            mut checked,
            is_whole,
        } = shapes::settle(context, entry);
        checked.inherit(earlier, is_whole);
        if is_whole {
            return checked;
        }
        let mut schedule = Schedule {
            checked,
            ..Schedule::new(context, entry)
        };
        match schedule.run() {
            Ok(()) => schedule.checked,
            Err(doubt) => {
                let mut checked = only_refute(context, entry, &doubt);
                checked.inherit(schedule.checked, true);
                checked
            }
        }
    };
    guarded(context, entry, run)
}

/// Finds the plain bugs, in little time however hard the rest is. The other claims are left unknown.
pub fn hunt(context: Context, entry: FunctionId) -> Checked {
    guarded(context, entry, || {
        only_refute(context, entry, &doubt::too_large())
    })
}

fn only_refute(context: Context, entry: FunctionId, doubt: &Doubt) -> Checked {
    let checked = Checked::given_up(context, entry, doubt);
    let mut schedule = Schedule {
        open: checked.claims.keys().copied().collect(),
        checked,
        ..Schedule::new(context, entry)
    };
    schedule.test();
    schedule.search(&SHALLOW[..1]);
    schedule.checked
}

/// A fault in checking one function must not cost the user the report on the others.
fn guarded(context: Context, entry: FunctionId, check: impl FnOnce() -> Checked) -> Checked {
    catch_unwind(AssertUnwindSafe(check))
        .unwrap_or_else(|_| Checked::given_up(context, entry, &doubt::internal_fault()))
}

/// Those of the claims that one quick try proves, unless no run can start at all.
pub fn proved_among(
    context: Context,
    entry: FunctionId,
    mut claims: Vec<Claim>,
    budget: &mut Budget,
) -> Vec<Claim> {
    let mut schedule = Schedule::new(context, entry);
    schedule.budget = Budget::new(budget.left());
    let strategy = Strategy {
        guessing: Guessing::Variables,
        ..PLAIN
    };
    let run = || {
        let mut attempt = loop {
            let conditions = schedule.affordable(Mode::Prove(strategy), &[])?;
            match Attempt::run(
                context,
                conditions,
                |claim| claims.contains(claim),
                QUICK,
                &mut schedule.budget,
            ) {
                Ok(attempt) => break attempt,
                Err(calls) => schedule.opened.extend(calls),
            }
        };
        let findings = &attempt.conditions.findings;
        let is_whole = findings.passed_over.is_empty() && findings.delegated.is_empty();
        claims.retain(|&claim| {
            attempt.failure(claim).is_none() && (is_whole || attempt.meetings.contains_key(&claim))
        });
        (!claims.is_empty() && vacuity::can_start(&mut attempt)).then_some(claims)
    };
    let proved = catch_unwind(AssertUnwindSafe(run)).ok().flatten();
    *budget = schedule.budget;
    proved.unwrap_or_default()
}

struct Schedule<'a> {
    context: Context<'a>,
    checked: Checked,
    /// The claims that are neither proved nor refuted so far, in order.
    open: Vec<Claim>,
    /// Those of them whose last proof ran out of steps.
    exhausting: Vec<Claim>,
    /// Those of them that no further search can refute.
    irrefutable: Vec<Claim>,
    /// The calls at which the callee's own check is not known to apply.
    opened: Vec<Span>,
    /// The uses that no caller could make succeed.
    unexcused: Vec<Span>,
    tries: Vec<Try>,
    /// What the tries at a proof have found out so far, so that the next need not.
    aliasing: Aliasing,
    factor: u64,
    /// What the tries after the first have to go by, in place of the context's.
    allowance: u64,
    budget: Budget,
}

impl<'a> Schedule<'a> {
    fn new(context: Context<'a>, entry: FunctionId) -> Self {
        Self {
            context,
            checked: Checked::new(entry),
            open: Vec::new(),
            exhausting: Vec::new(),
            irrefutable: Vec::new(),
            opened: Vec::new(),
            unexcused: Vec::new(),
            tries: Vec::new(),
            aliasing: Aliasing::default(),
            factor: context.options.effort.map_or(1, u32::from).into(),
            allowance: context.allowance,
            budget: Budget::new(0),
        }
    }

    /// Acts with this fraction of the budget kept back.
    fn keeping<T>(
        &mut self,
        numerator: u64,
        denominator: u64,
        act: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let kept = self.budget.left() * numerator / denominator;
        self.budget.charge(kept);
        let result = act(self);
        self.budget = Budget::new(self.budget.left() + kept);
        result
    }

    /// The instructions of the entry itself.
    fn length(&self) -> u64 {
        let blocks = self.context.program.functions[self.checked.entry]
            .body
            .iter()
            .flat_map(|it| it.blocks.iter());
        blocks
            .map(|block| 1 + block.instructions.len() as u64)
            .sum()
    }

    fn scaled(&self, limits: Limits) -> Limits {
        let z3 = limits.effort.z3.saturating_mul(self.factor as u32);
        let effort = Effort {
            steps: limits.effort.steps * self.factor,
            z3,
            ..limits.effort
        };
        Limits {
            steps_per_term: limits.steps_per_term * self.factor,
            effort,
            ..limits
        }
    }
}
