//! Makes a try at a proof, and records what it settles and what it leaves to callers.

use rustc_hash::FxHashSet;

use super::Schedule;
use crate::base::Span;
use crate::ir::Claim;
use crate::prove::Answer;
use crate::report::{Engine, Finding};
use crate::vc::{Conditions, Guessing, Mode, Strategy};
use crate::verify::attempt::{Attempt, Limits};
use crate::verify::checked::Settlement;
use crate::verify::{doubt, explain, export, needs};

#[derive(PartialEq)]
pub struct Try {
    strategy: Strategy,
    guesses: usize,
    opened: usize,
    unexcused: usize,
    limits: Limits,
}

impl Schedule<'_> {
    pub(super) fn prove(&mut self, strategy: Strategy, limits: Limits, with_stones: bool) {
        if self.open.is_empty() {
            return;
        }
        let stepped = if with_stones {
            self.open.clone()
        } else {
            Vec::new()
        };
        if let Some(conditions) = self.affordable(Mode::Prove(strategy), &stepped)
            && (with_stones || self.is_new(strategy, &conditions, self.scaled(limits)))
        {
            // A try that runs other bodies than the last did may meet new claims.
            let is_open = |claim: &Claim| {
                self.open.binary_search(claim).is_ok() || !self.checked.claims.contains_key(claim)
            };
            match Attempt::run(
                self.context,
                conditions,
                is_open,
                self.scaled(limits),
                &mut self.budget,
            ) {
                Ok(mut attempt) => {
                    let sites = self.proved_sites(&attempt);
                    let hopeless = needs::hopeless(&mut attempt, |site| sites.contains(&site));
                    if hopeless.is_empty() {
                        self.add_needs(&mut attempt, &sites);
                        return self.record(attempt);
                    }
                    self.unexcused.extend(hopeless);
                }
                Err(calls) => self.opened.extend(calls),
            }
            self.prove(strategy, limits, with_stones);
        }
    }

    /// Notes a try. A richer way of guessing often finds nothing more to guess, and then repeats an earlier one.
    pub(super) fn is_new(
        &mut self,
        strategy: Strategy,
        conditions: &Conditions,
        limits: Limits,
    ) -> bool {
        let this = Try {
            strategy: Strategy {
                guessing: Guessing::Written,
                ..strategy
            },
            guesses: conditions.findings.guesses.len(),
            opened: self.opened.len(),
            unexcused: self.unexcused.len(),
            limits,
        };
        let is_new = !self.tries.contains(&this);
        self.tries.push(this);
        is_new
    }

    /// Where the attempt proves a claim that no earlier one did.
    fn proved_sites(&self, attempt: &Attempt) -> FxHashSet<Span> {
        let claims = self.open.iter().chain(attempt.meetings.keys());
        let proved = claims.filter(|&&claim| attempt.failure(claim).is_none());
        proved.map(|claim| claim.site).collect()
    }

    /// A later try may leave to callers what the first did not, even at the same use.
    fn add_needs(&mut self, attempt: &mut Attempt, sites: &FxHashSet<Span>) {
        let needs = &mut attempt.conditions.findings.needs;
        needs.retain(|need| sites.contains(&need.site));
        if !needs.is_empty() {
            let found = needs::examine(self.context, self.checked.entry, attempt).needs;
            found
                .into_iter()
                .for_each(|need| self.checked.reliance.add(need));
        }
    }

    pub(super) fn record(&mut self, mut attempt: Attempt) {
        let (context, checked) = (self.context, &mut self.checked);
        let mut proved = Vec::new();
        self.exhausting.clear();
        let new = attempt
            .meetings
            .keys()
            .filter(|claim| !checked.claims.contains_key(claim));
        self.open.extend(new);
        self.open.sort_unstable();
        self.open.dedup();
        let findings = &attempt.conditions.findings;
        let is_partial = !findings.passed_over.is_empty();
        checked.summarised.extend(&findings.summarised);
        checked.unseen.extend_from_slice(&findings.unseen);
        let callees = attempt
            .conditions
            .findings
            .delegated
            .iter()
            .filter(|&&it| it != checked.entry);
        let delegated = FxHashSet::from_iter(callees.flat_map(|&it| context.outline.own_sites(it)));
        for claim in std::mem::take(&mut self.open) {
            // Only a try that follows every run shows that none comes to a claim.
            if is_partial
                && checked.claims.contains_key(&claim)
                && !attempt.meetings.contains_key(&claim)
            {
                self.open.push(claim);
                continue;
            }
            let (finding, engine) = match attempt.failure(claim) {
                Some((failure, stage)) => {
                    self.open.push(claim);
                    let is_exhausted = matches!(failure.answer, Answer::OutOfBudget);
                    self.exhausting.extend(is_exhausted.then_some(claim));
                    // A state that breaks the claim, or a run that nearly does, says more than this try can.
                    if is_exhausted && checked.claims.contains_key(&claim)
                        || self.irrefutable.contains(&claim)
                    {
                        continue;
                    }
                    let engine = if attempt.inquiry.prover.has_started_z3() {
                        Engine::Z3
                    } else {
                        Engine::NormalForm
                    };
                    (
                        Finding::Unknown(doubt::of(context, &attempt.conditions, failure, stage)),
                        engine,
                    )
                }
                None => {
                    proved.push(claim);
                    let explanation = if context.options.explain {
                        explain::claim(context, &attempt, claim)
                    } else {
                        Vec::new()
                    };
                    (Finding::Proved { explanation }, attempt.engine(claim))
                }
            };
            // It has been shown for some calls only. The callee's own check is what speaks of the others.
            if !claim.kind.depends_on_caller()
                && matches!(finding, Finding::Proved { .. })
                && delegated.contains(&claim.site)
            {
                checked.claims.remove(&claim);
                continue;
            }
            let smt_lib = context
                .options
                .export
                .then(|| export::script(&mut attempt, claim));
            checked.claims.insert(
                claim,
                Settlement {
                    finding,
                    engine,
                    smt_lib,
                },
            );
        }
        checked.vacuity.look_at_assertions(&mut attempt, &proved);
        checked.trusted.extend(&attempt.conditions.findings.trusted);
        if context.options.explain {
            explain::add_inferred(context, &attempt, &proved, &mut checked.inferred);
        }
    }
}
