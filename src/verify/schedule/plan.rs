//! The order of the tries: the cheap and likely before the dear.

use rustc_hash::FxHashSet;

use super::Schedule;
use super::limits::{FAR_SIGHTED, GLANCE, HASTY, QUICK, THOROUGH};
use super::searches::{DEEP, SHALLOW};
use crate::base::Budget;
use crate::ir::{Claim, ClaimKind};
use crate::report::{Concern, Doubt, Warning};
use crate::vc::{ApproximationKind, CutPoints, Guessing, Strategy};
use crate::verify::attempt::Attempt;
use crate::verify::checked::Exploration;
use crate::verify::session::PROBE_ALLOWANCE;
use crate::verify::{FIRST_ALLOWANCE, needs, shapes};

/// What an entry may spend for each term of its conditions, on top of its allowance.
const STEPS_PER_TERM: u64 = 200;
/// Only so many terms count, so that inlining and unrolling earn nothing.
const TERMS_PER_INSTRUCTION: u64 = 15;
/// There each call is an operation to prove.
const TERMS_PER_INSTRUCTION_WITH_CUT_POINTS: u64 = 600;
/// Conditions with more terms than these two allow are mostly those of callees.
const FEW_TERMS: u64 = 3_000;
const MOST_TERMS_PER_INSTRUCTION: u64 = 60;
/// With this many joins before an assertion, it is worth proving at each of them in turn.
const MANY_JOINS: usize = 8;
/// With stores to this many links, it is worth proving the axioms on the way.
const MANY_LINKS: usize = 3;
/// With this many stores of pointers, the first try is a hasty one.
const MANY_STORES: usize = 14;
/// So it is with a few, before this many checks that would each look back through them.
const MANY_GOALS: usize = 100;

impl Schedule<'_> {
    pub(super) fn run(&mut self) -> Result<(), Doubt> {
        let (initial, conditions) = self.first_conditions()?;
        let has_cut_points = conditions.findings.has_cut_points;
        let plain = Strategy {
            cut_points: CutPoints::Omitted,
            ..initial
        };
        let stepwise = Strategy {
            cut_points: CutPoints::Placed,
            ..initial
        };
        let has_many_links = conditions.findings.links >= MANY_LINKS;
        let has = |wanted: fn(&ApproximationKind) -> bool| {
            conditions
                .findings
                .approximations
                .iter()
                .any(|approximation| wanted(&approximation.kind))
        };
        let has_loops = has(|kind| {
            matches!(
                kind,
                ApproximationKind::Loop | ApproximationKind::Recursion(_)
            )
        });
        let has_contracts = has(|kind| matches!(kind, ApproximationKind::Contract(_)));
        let has_counted_loop = conditions.findings.has_counted_loop;
        let has_many_joins = conditions.findings.joins >= MANY_JOINS;
        let has_many_stores = !has_cut_points
            && conditions.findings.pointer_stores
                >= if conditions.findings.goals.len() >= MANY_GOALS {
                    3
                } else {
                    MANY_STORES
                };
        let per_instruction = if has_cut_points {
            TERMS_PER_INSTRUCTION_WITH_CUT_POINTS
        } else {
            TERMS_PER_INSTRUCTION
        };
        let size = conditions.terms.node_count() as u64;
        let terms = u64::min(size, per_instruction * self.length());
        self.budget = Budget::new(self.factor * (self.context.allowance + STEPS_PER_TERM * terms));

        let mut written = self
            .context
            .outline
            .written_claims(self.checked.entry, &conditions.findings.visited);

        let limits = self.scaled(if has_cut_points {
            FAR_SIGHTED
        } else if has_counted_loop && !self.context.program.axioms.is_empty() {
            GLANCE
        } else if has_many_joins || has_many_stores || has_counted_loop {
            HASTY
        } else {
            QUICK
        });
        if has_cut_points {
            self.is_new(initial, &conditions, limits);
        }
        let first = self.keeping(if has_many_stores { 3 } else { 0 }, 4, |this| {
            let is_open = |claim: &Claim| !this.checked.claims.contains_key(claim);
            Attempt::run(this.context, conditions, is_open, limits, &mut this.budget)
        });
        let mut first = match first {
            Ok(first) => first,
            Err(calls) => {
                self.opened.extend(calls);
                return self.run();
            }
        };
        let hopeless = needs::hopeless(&mut first, |_| true);
        if !hopeless.is_empty() {
            self.unexcused.extend(hopeless);
            return self.run();
        }
        written.retain(|claim| self.context.program.safety.checks(claim.kind));
        written.extend(first.meetings.keys());
        written.retain(|claim| !self.checked.claims.contains_key(claim));
        written.sort_unstable();
        written.dedup();
        self.open = written;
        self.checked
            .vacuity
            .look_at_paths(self.context, self.checked.entry, &mut first);
        let sites = FxHashSet::from_iter(self.open.iter().map(|claim| claim.site));
        (first.conditions.findings.needs).retain(|need| sites.contains(&need.site));
        let reliance = needs::examine(self.context, self.checked.entry, &mut first);
        self.checked.reliance.absorb(reliance);
        self.record(first);
        // Inference asks many questions, and wants only the quick answers.
        if self.context.allowance == PROBE_ALLOWANCE {
            self.test();
            self.search(SHALLOW);
            return Ok(());
        }
        // The further tries seldom settle what inlining has made large, and cost the most there.
        let own = FEW_TERMS + MOST_TERMS_PER_INSTRUCTION * self.length();
        self.allowance = (self.allowance * own / size.max(own)).max(FIRST_ALLOWANCE);
        // What the cut points have earned is not for tries that have none.
        let ordinary = self.allowance + STEPS_PER_TERM * TERMS_PER_INSTRUCTION * self.length();
        self.budget = Budget::new(self.budget.left().min(self.factor * ordinary));
        // What is too large to follow in detail is too large for the dearer tries.
        if initial.is_coarse {
            self.test();
            let guessing = Guessing::Variables;
            self.prove(Strategy { guessing, ..plain }, QUICK, false);
            self.search(SHALLOW);
            return Ok(());
        }

        let was_exhausted = !self.exhausting.is_empty();
        // A search finds the smallest counterexample, where it can afford to.
        let is_hard = was_exhausted || has_counted_loop || has_cut_points;
        if is_hard {
            self.test();
        }
        // Most accesses need no axiom. These tries have purses of their own, since the first may have spent all.
        if was_exhausted && has_loops && !self.context.program.axioms.is_empty() {
            let purse = ordinary.max(self.context.allowance) / 6;
            let rest = std::mem::replace(&mut self.budget, Budget::new(self.factor * purse));
            let bare = Strategy {
                guessing: Guessing::Variables,
                guesses_axioms: false,
                ..plain
            };
            let coarse = Strategy {
                is_coarse: true,
                ..plain
            };
            self.prove(coarse, QUICK, false);
            self.budget = Budget::new(self.factor * ordinary / 2);
            self.prove(bare, QUICK, false);
            self.budget = rest;
        }
        let unrolling = Strategy {
            constant_turns: 1024,
            open_turns: 12,
            ..plain
        };
        // No guess says which elements of an array a loop has made members.
        let is_building = has_counted_loop
            && self
                .open
                .iter()
                .any(|claim| claim.kind == ClaimKind::Preserves);
        if is_building {
            let counted = Strategy {
                constant_turns: 16_384,
                ..plain
            };
            self.prove(counted, QUICK, false);
        }
        if has_many_links && has_many_stores && was_exhausted {
            self.prove(stepwise, FAR_SIGHTED, false);
        }
        if has_cut_points && has_loops {
            self.prove(
                Strategy {
                    guessing: Guessing::Variables,
                    ..stepwise
                },
                FAR_SIGHTED,
                false,
            );
        }
        if has_cut_points {
            self.prove(plain, QUICK, false);
        }
        if (has_many_joins || has_many_stores) && was_exhausted {
            self.prove(plain, QUICK, true);
        }
        let guessing = |guessing| Strategy { guessing, ..plain };
        if has_loops {
            self.prove(guessing(Guessing::Variables), QUICK, false);
        }
        if (has_loops || plain.checks_writes)
            && self
                .open
                .iter()
                .any(|claim| claim.kind == ClaimKind::Assigns)
        {
            self.prove(
                Strategy {
                    checks_writes: !plain.checks_writes,
                    ..guessing(Guessing::Variables)
                },
                QUICK,
                false,
            );
        }
        let mut dearest = guessing(Guessing::Fields);
        if has_counted_loop {
            self.prove(unrolling, QUICK, false);
            dearest = if self.exhausting.is_empty() {
                dearest
            } else {
                unrolling
            };
        }
        self.search(SHALLOW);
        if !is_hard {
            self.test();
        }
        let explored = match has_loops {
            true => shapes::explore(self.context, &mut self.checked),
            false => Vec::new(),
        };
        self.open.retain(|claim| !explored.contains(claim));
        if has_loops {
            self.prove(guessing(Guessing::Fields), QUICK, false);
        }
        if has_loops && !has_counted_loop {
            self.prove(unrolling, QUICK, false);
        }
        if has_contracts {
            let before = self.open.clone();
            self.prove(
                Strategy {
                    opens_contracts: true,
                    ..guessing(Guessing::Variables)
                },
                QUICK,
                false,
            );
            self.warn_of_weak_contracts(&before);
        }
        // The dearest proof and the dearest search share what is left.
        self.keeping(2, 3, |this| this.prove(dearest, THOROUGH, false));
        self.search(DEEP);
        if has_loops && self.checked.exploration != Exploration::Fruitful {
            self.audit_needs();
        }
        Ok(())
    }

    fn warn_of_weak_contracts(&mut self, were_open: &[Claim]) {
        let proved = were_open
            .iter()
            .filter(|claim| self.open.binary_search(claim).is_err());
        let message = "this holds, but only the bodies of the functions called show it: their contracts are too weak";
        self.checked.warnings.extend(proved.map(|claim| Warning {
            concern: Concern::WeakContract,
            message: message.into(),
            span: Some(claim.site),
        }));
    }
}
