//! Shape inference: proves claims about whole lists and trees that have no annotations.
//!
//! `search` invents inductive predicates and an invariant over them, and `checker` confirms it. This file tries ever
//! finer abstractions, and looks for a real run wherever one of them meets a failure.

mod checker;
mod search;
mod show;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use checker::Need;
pub use show::LoopShape;

use crate::base::Span;
use crate::ir::{Claim, ClaimKind, FunctionId, Program};
use crate::kernel::replay::{self, Counterexample, Witness};
use checker::{Executor, GiveUp, Remark};
use search::{Alarm, Detail, Precision, Runs};

const OUTLINES: Detail = Detail {
    has_exits: false,
    has_links: false,
    has_contents: false,
    has_slots: false,
    census: 0,
    has_neighbours: false,
    length: 0,
};
const EXITS: Detail = Detail {
    has_exits: true,
    ..OUTLINES
};
const LINKS: Detail = Detail {
    has_links: true,
    ..EXITS
};
const CONTENTS: Detail = Detail {
    has_contents: true,
    ..LINKS
};

/// From coarse to fine.
const LADDER: [Precision; 8] = [
    Precision::folding(OUTLINES, 1),
    Precision::folding(EXITS, 1),
    Precision::folding(LINKS, 1),
    Precision {
        counts: true,
        ..Precision::folding(LINKS, 1)
    },
    Precision::folding(CONTENTS, 4),
    Precision::folding(
        Detail {
            census: 1,
            has_slots: true,
            ..CONTENTS
        },
        8,
    ),
    Precision::folding(
        Detail {
            census: 2,
            has_slots: true,
            has_neighbours: true,
            ..CONTENTS
        },
        16,
    ),
    Precision::folding(
        Detail {
            length: 64,
            has_slots: true,
            ..CONTENTS
        },
        64,
    ),
];

const EXPLORING_RUNGS: usize = 2;
/// What the first try may take.
const FIRST_STEPS: u64 = 400_000;
/// What a try may take if there is a bug anyway, or if it can prove only some of the claims.
const HASTY_STEPS: u64 = 100_000;

/// An entry, with what can be seen of it without running it.
pub struct Entry<'a> {
    executor: Executor<'a>,
}

pub struct Question<'a> {
    /// Those that are to be settled, in order.
    pub claims: &'a [Claim],
    /// The claims that allocations do not leak, whether or not they are to be settled.
    pub leaks: &'a [Claim],
    /// The most that one try may take.
    pub steps: u64,
    pub explain: bool,
}

pub struct Answer {
    pub proof: Option<Proof>,
    pub refuted: BTreeMap<Claim, Counterexample>,
}

pub struct Proof {
    /// No run that meets the needs fails a claim in a body but these. None comes to a callee's contract or an `assert` annotation.
    pub in_doubt: BTreeSet<Claim>,
    pub needs: BTreeSet<(Span, Need)>,
    /// The checks in code that some state comes to.
    pub met: BTreeSet<Claim>,
    /// The accesses to fields whose structs are not there as a whole. The prover takes more for granted after one than
    /// has been shown here, so it must settle them itself if it runs at all.
    pub partial: BTreeSet<Claim>,
    /// When the entry returns, the axioms hold.
    pub keeps_axioms: bool,
    /// When it returns, no pointer dangles that it has to answer for.
    pub leaves_none_dangling: bool,
    /// The invariant: a run that comes to a loop is in one of these states. The tests hold it against real runs.
    #[cfg(test)]
    states: Vec<checker::State>,
    #[cfg(test)]
    predicates: checker::Predicates,
    /// Empty unless an explanation is asked for.
    pub loops: Vec<LoopShape>,
    /// What is proved would still hold if a spatial invariant gave the entry a footprint.
    pub fits_footprint: bool,
}

impl<'a> Entry<'a> {
    pub fn new(program: &'a Program, entry: FunctionId) -> Self {
        Self {
            executor: Executor::new(program, entry),
        }
    }

    /// One that takes what it is handed to be lists and trees that share nothing. Its proofs are only of safety.
    pub fn exploring(self) -> Option<Self> {
        let executor = self.executor.exploring()?;
        Some(Self { executor })
    }

    /// Whether a run may come to a loop or a recursion.
    pub fn repeats(&self) -> bool {
        self.executor.repeats()
    }

    /// Whether the axioms give a shape to what it is handed.
    pub fn is_open(&self) -> bool {
        self.executor.is_open()
    }

    pub fn analyse(&self, question: &Question) -> Answer {
        let Executor { program, entry, .. } = self.executor;
        let replay = |witness: &Witness, claim: Claim| {
            let is_strict = program.safety.is_strict;
            // Whether a function may leave an access or a division to its callers is for the prover to say.
            let may_be_needed = program.may_need(entry, claim);
            let confirm = || replay::confirm(program, entry, witness, claim, is_strict).ok();
            (question.claims.contains(&claim) && !may_be_needed).then(confirm)?
        };
        let mut executor = self.executor.clone();
        executor.owed = question.leaks.iter().map(|leak| leak.site).collect();
        executor.audits = question
            .claims
            .iter()
            .any(|claim| claim.kind == ClaimKind::Preserves)
            && executor.can_audit();
        let mut analysis = Analysis {
            question,
            executor: &executor,
            runs: Runs::new(&executor, &replay),
        };
        Answer {
            proof: analysis.climb(),
            refuted: analysis.runs.refuted,
        }
    }
}

struct Analysis<'a> {
    question: &'a Question<'a>,
    executor: &'a Executor<'a>,
    runs: Runs<'a>,
}

impl Analysis<'_> {
    fn climb(&mut self) -> Option<Proof> {
        // With no runs to refute by, there is nothing to gain from starting small, and little from the finer rungs.
        let (mut steps, rungs) = match self.executor.explores() {
            true => (self.question.steps, EXPLORING_RUNGS),
            false => (FIRST_STEPS, LADDER.len()),
        };
        let mut rung = 0;
        let has_counters = self.executor.mentions().has_counters && !self.question.leaks.is_empty();
        let ladder = Vec::from_iter(
            LADDER
                .into_iter()
                .take(rungs)
                .filter(|precision| has_counters || !precision.counts),
        );
        loop {
            let limit = if self.runs.refuted.is_empty() {
                u64::MAX
            } else {
                HASTY_STEPS
            };
            let most = self.question.steps.min(limit);
            steps = steps.min(most);
            if self.runs.is_exhausted() {
                return self.prove(Precision::EXACT, most, None).ok();
            }
            let outcome = ladder
                .get(rung)
                .map(|&precision| self.prove(precision, steps, Some(steps / 16)));
            match outcome {
                Some(Ok(proof)) => return Some(proof),
                Some(Err(GiveUp::Unfit)) => return None,
                Some(Err(GiveUp::Imprecise | GiveUp::Unmodelled)) => rung += 1,
                Some(Err(GiveUp::TooLarge)) | None => {
                    self.runs.refute(&[], steps / 2);
                    if steps >= most && !self.runs.is_exhausted() {
                        // The claims that a coarser abstraction leaves in no doubt are proved all the same.
                        let is_coarse =
                            |it: &&Precision| it.detail.is_some_and(|detail| !detail.has_slots);
                        let coarser = *ladder[..rung].iter().rfind(is_coarse)?;
                        return self.prove(coarser, most.min(HASTY_STEPS), None).ok();
                    }
                    steps *= 4;
                }
            }
        }
    }

    /// With steps for refuting, it fails at an alarm that no run within them explains.
    fn prove(
        &mut self,
        precision: Precision,
        steps: u64,
        refuting: Option<u64>,
    ) -> Result<Proof, GiveUp> {
        let (question, runs) = (self.question, &mut self.runs);
        // Folded blocks do not say where they are from. So those that are known to leak are set apart from the start.
        let (known, open): (Vec<Claim>, Vec<Claim>) = question
            .leaks
            .iter()
            .partition(|leak| runs.refuted.contains_key(leak));
        let (mut executor, mut has_new_leak) = (self.executor.clone(), false);
        executor.owed = open.iter().map(|leak| leak.site).collect();
        executor.counts = precision.counts;
        executor.forgets = executor.explores() && precision.detail.is_some_and(|it| !it.has_exits);
        let minds_leaks = executor.audits || open.iter().any(|leak| question.claims.contains(leak));
        let mut may_stand = |alarm| match (alarm, refuting) {
            // Nothing rests on a written invariant, and the prover may yet show it.
            (Alarm::Failure(claim), _) if claim.kind == ClaimKind::Invariant => true,
            (Alarm::Failure(claim), Some(steps)) if question.claims.contains(&claim) => {
                runs.refute(&[claim], steps)
            }
            (Alarm::Leak, Some(steps)) if minds_leaks => {
                has_new_leak = runs.refute(&open, steps);
                false
            }
            _ => true,
        };
        let mut invariant = match search::infer(&executor, precision, steps, &mut may_stand) {
            Err(_) if has_new_leak => return self.prove(precision, steps, refuting),
            result => result?,
        };
        let confirmed = checker::check(&executor, &invariant);
        debug_assert!(
            confirmed.is_ok(),
            "the checker rejects what the search has found"
        );
        let checker::Confirmed {
            mut in_doubt,
            may_leak,
            remarks,
        } = confirmed?;
        let (mut met, mut partial, mut needs) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let entry = &executor.program.functions[executor.entry];
        if executor.explores()
            && !(checker::may_explore(executor.program, &remarks)
                && checker::finds_what_it_seeks(&remarks))
        {
            return Err(GiveUp::Unfit);
        }
        for &remark in &remarks {
            if matches!(remark, Remark::Doubt(_) | Remark::Explored(..)) {
                needs.insert((entry.span, Need::Unshared));
            }
            match remark {
                Remark::Doubt(claim) => _ = in_doubt.insert(claim),
                Remark::Met(claim) => _ = met.insert(claim),
                Remark::Partial(claim) => _ = partial.insert(claim),
                Remark::Need(site, need) => _ = needs.insert((site, need)),
                Remark::Matrix(claim) if remarks.contains(&Remark::Row) => {
                    _ = in_doubt.insert(claim)
                }
                Remark::Exposure if !entry.is_main() => {
                    in_doubt.insert(Claim::new(ClaimKind::Memory, entry.span));
                }
                _ => {}
            }
        }
        in_doubt.extend(if may_leak { question.leaks } else { &known });
        let has_lost_nothing =
            known.is_empty() && !may_leak && executor.program.safety.checks(ClaimKind::Leak);
        let is_kept = in_doubt
            .iter()
            .all(|claim| claim.kind != ClaimKind::Preserves);
        Ok(Proof {
            in_doubt,
            needs,
            met,
            partial,
            keeps_axioms: executor.audits
                && has_lost_nothing
                && is_kept
                && !remarks.contains(&Remark::StrayMember),
            leaves_none_dangling: match executor.minds_remains() {
                true => has_lost_nothing && !remarks.contains(&Remark::Remains),
                false => !remarks.contains(&Remark::Disguise),
            },
            fits_footprint: executor.holds_all_it_uses() && !remarks.contains(&Remark::Keeps),
            loops: if question.explain {
                show::loops(&executor, &mut invariant)
            } else {
                Vec::new()
            },
            #[cfg(test)]
            states: invariant.states.into_iter().collect(),
            #[cfg(test)]
            predicates: invariant.predicates,
        })
    }
}
