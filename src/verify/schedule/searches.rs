//! Looks for counterexamples to the open claims, by trial runs and by symbolic searches.

use super::Schedule;
use super::limits::{GLANCE, QUICK};
use crate::base::Budget;
use crate::ir::address::LOWEST_OBJECT;
use crate::ir::{Claim, ClaimKind};
use crate::kernel::replay::{Counterexample, Culprit};
use crate::report::{Engine, Finding};
use crate::vc::{Conditions, Mode};
use crate::verify::checked::Settlement;
use crate::verify::refutation::{Lead, Search};
use crate::verify::{doubt, testing};

const FIRST_TRIALS: u64 = 110_000;
const TESTED_PER_INSTRUCTION: u64 = 5_000;

/// For each round of the search: the turns of each loop, and the sizes of heap.
pub const SHALLOW: &[(u32, &[usize])] = &[(1, &[3]), (3, &[4])];
const AUDIT: &[(u32, &[usize])] = &[(3, &[4])];
pub const DEEP: &[(u32, &[usize])] = &[(8, &[4, 10]), (24, &[2]), (72, &[2]), (210, &[2])];

impl Schedule<'_> {
    /// The trials have a purse of their own, so that no proof can starve them.
    pub(super) fn test(&mut self) {
        if self.open.is_empty() {
            return;
        }
        let steps = FIRST_TRIALS + self.allowance / 8 + TESTED_PER_INSTRUCTION * self.length();
        let budget = &Budget::new(self.factor * steps);
        for run in testing::test(self.context, self.checked.entry, &self.open, budget) {
            self.accept(run.into(), Engine::NormalForm);
        }
    }

    fn accept(&mut self, run: Box<Counterexample>, engine: Engine) {
        let (claim, outweighs_needs) = (run.claim(), self.outweighs_needs(&run));
        let settlement = self
            .checked
            .claims
            .get_mut(&claim)
            .expect("an open claim has its doubt");
        if outweighs_needs || !matches!(settlement.finding, Finding::Proved { .. }) {
            (settlement.finding, settlement.engine) = (Finding::Refuted(run), engine);
        }
        self.open.retain(|&other| other != claim);
    }

    pub(super) fn search(&mut self, rounds: &[(u32, &[usize])]) {
        // Proofs that have failed dearly must not keep a plain bug from being found.
        self.budget = Budget::new(self.budget.left().max(self.factor * self.allowance / 3));
        for &(turns, sizes) in rounds {
            let claims = self.refutable();
            let conditions =
                (!claims.is_empty()).then(|| self.affordable(Mode::Search { turns }, &[]));
            // More turns would only cut the runs shorter still.
            let is_useful = |it: &Conditions| turns == 1 || !it.findings.is_cut_short;
            let Some(conditions) = conditions.flatten().filter(is_useful) else {
                return;
            };
            let is_cut_short = conditions.findings.is_cut_short;
            let (is_bounded, is_deep) = (conditions.findings.is_bounded, rounds == DEEP);
            // Every claim gets a glance before a hard one can use up the budget.
            let mut search = Search::new(
                self.context,
                self.checked.entry,
                conditions,
                &claims,
                self.scaled(GLANCE),
            );
            let hard: Vec<Claim> = claims
                .into_iter()
                .filter(|&claim| self.refute(&mut search, claim, sizes, false))
                .collect();
            search.limits = self.scaled(QUICK);
            search.limits.effort.steps += if is_deep { self.budget.left() / 4 } else { 0 };
            hard.into_iter()
                .for_each(|claim| _ = self.refute(&mut search, claim, sizes, is_deep));
            if is_cut_short || !is_bounded && is_deep {
                return;
            }
        }
    }

    /// Whether a pointer in some turn of a loop may be left to callers is judged of all turns at once, by rules that can
    /// err. A search meets each turn's pointer by itself, so it has the last word before such an entry is called valid.
    pub(super) fn audit_needs(&mut self) {
        let is_proved = |it: &Settlement| matches!(it.finding, Finding::Proved { .. });
        let needs = &self.checked.reliance.needs;
        if needs.iter().any(|it| it.acsl.is_none()) && self.checked.claims.values().all(is_proved) {
            let claims = self.checked.claims.keys().copied();
            self.open = claims.filter(|it| it.kind == ClaimKind::Memory).collect();
            self.budget = Budget::new(0);
            self.search(AUDIT);
        }
    }

    /// Unrolling makes a loop's own test look like one of its start or of its bound, so not every failure counts in an audit.
    fn outweighs_needs(&self, run: &Counterexample) -> bool {
        let mut needs = self.checked.reliance.needs.iter();
        let is_in_loop = needs.any(|it| it.site == run.claim().site && it.acsl.is_none());
        let is_null = matches!(run.evidence().culprit, Culprit::Access(..LOWEST_OBJECT));
        run.dead_address().is_some() || is_null && is_in_loop
    }

    fn refutable(&self) -> Vec<Claim> {
        self.open
            .iter()
            .copied()
            .filter(|claim| !self.irrefutable.contains(claim))
            .collect()
    }

    /// Says whether more effort might find what this did not.
    fn refute(
        &mut self,
        search: &mut Search,
        claim: Claim,
        sizes: &[usize],
        any_size: bool,
    ) -> bool {
        let settlement = self
            .checked
            .claims
            .get_mut(&claim)
            .expect("an open claim has its doubt");
        let is_exhaustive = !search.conditions.findings.is_bounded;
        match search.refute(claim, sizes, any_size, &mut self.budget) {
            Lead::Confirmed(run, engine) => self.accept(run, engine),
            Lead::Unconfirmed(why) => {
                if let Finding::Unknown(doubt) = &mut settlement.finding {
                    doubt::add_false_lead(doubt, &why);
                }
                self.irrefutable.extend(is_exhaustive.then_some(claim));
            }
            Lead::Nothing => self.irrefutable.extend(is_exhaustive.then_some(claim)),
            Lead::Undecided => return true,
        }
        false
    }
}
