//! Proofs as a person would write them: cases, and in each the rewrites that lead to a contradiction.

mod cases;
mod prose;
mod rules;

use super::Context;
use super::attempt::{Attempt, Support};
use super::invariants::Standing;
use crate::ir::{Claim, ClaimKind};
use crate::prove::Evidence;
use crate::report::{InferredInvariant, ProofLine};
use crate::vc::{Check, Guess};

/// A claim in an unrolled loop is met once for each turn, with much the same proof.
const MOST_PROOFS_SHOWN: usize = 6;

fn line(depth: usize, text: impl Into<String>) -> ProofLine {
    ProofLine {
        depth,
        text: text.into(),
        reason: String::new(),
        span: None,
    }
}

pub fn claim(context: Context, attempt: &Attempt, claim: Claim) -> Vec<ProofLine> {
    let findings = &attempt.conditions.findings;
    let Some(meetings) = attempt.meetings.get(&claim) else {
        return vec![line(0, "no run gets here")];
    };
    let mut parts: Vec<(String, Check, &Support)> = Vec::new();
    for (goal, support) in attempt
        .supports(claim)
        .map(|(goal, support)| (&findings.goals[goal], support))
    {
        let axiom = goal.axiom.and_then(|id| {
            context
                .program
                .axioms
                .iter()
                .find(|axiom| axiom.axiom == id)
        });
        let title = axiom.map_or_else(
            || format!("check {}", parts.len() + 1),
            |axiom| format!("`{}` holds of any member p", axiom.text),
        );
        parts.push((title, goal.check, support));
    }
    for &index in &meetings.guesses {
        let (guess, Standing::Stands(proofs)) = (
            &findings.guesses[index],
            &attempt.invariants.standings[index],
        ) else {
            continue;
        };
        let stages = [
            ("on entry to the loop", Some(guess.on_entry)),
            ("after a turn", guess.after_turn),
        ]
        .into_iter()
        .zip(proofs);
        parts.extend(
            stages.filter_map(|((title, check), proof)| {
                Some((title.into(), check?, proof.as_ref()?))
            }),
        );
    }
    if parts.is_empty() && claim.kind == ClaimKind::Preserves {
        return vec![line(
            0,
            "nothing that the axioms speak of has changed since they last held",
        )];
    } else if parts.is_empty() {
        return vec![line(
            0,
            "true as it stands, given what the run has stored, tested and left unchanged",
        )];
    }

    let (mut lines, depth) = (
        Vec::new(),
        usize::from(parts.len() > 1 || parts[0].0.starts_with('`')),
    );
    for (title, check, support) in parts.iter().take(MOST_PROOFS_SHOWN) {
        lines.extend((depth > 0).then(|| line(0, format!("{title}:"))));
        match support.evidence {
            Evidence::NormalForms(proof) => {
                lines.extend(prose::write(context, attempt, *check, proof, depth))
            }
            Evidence::Excerpt => lines.push(line(depth, "normal forms show it from the nearest statements and the axioms as they hold before those")),
 Evidence::Arithmetic(_) | Evidence::Z3 => lines.push(line(
                depth,
                "normal forms leave a case open, and Z3 finds it contradictory",
            )),
        }
    }
    if parts
        .iter()
        .any(|part| part.0.starts_with('`') && matches!(part.2.evidence, Evidence::NormalForms(_)))
    {
        lines.push(line(
            0,
            "the kernel has also checked that each pointer on the way is a member",
        ));
    }
    let more = parts.len().saturating_sub(MOST_PROOFS_SHOWN);
    lines.extend((more > 0).then(|| line(0, format!("and so on, {more} more times"))));
    lines
}

/// Adds the guesses that the proofs of these claims use, and that nobody wrote.
pub fn add_inferred(
    context: Context,
    attempt: &Attempt,
    proved: &[Claim],
    inferred: &mut Vec<InferredInvariant>,
) {
    let used: std::collections::BTreeSet<usize> = proved
        .iter()
        .flat_map(|&claim| attempt.guesses_behind(claim).into_keys())
        .collect();
    for guess in used
        .into_iter()
        .map(|index| &attempt.conditions.findings.guesses[index])
    {
        let Some(text) = guess
            .text
            .as_ref()
            .filter(|_| !guess.is_written && holds_at_each_call(attempt, guess))
        else {
            continue;
        };
        let position = inferred
            .iter()
            .position(|it| it.site == guess.site)
            .unwrap_or_else(|| {
                let function = context.program.functions[guess.function].name.clone();
                inferred.push(InferredInvariant {
                    function,
                    site: guess.site,
                    conjuncts: Vec::new(),
                    definitions: Vec::new(),
                    can_be_pasted: true,
                    pictures: Vec::new(),
                });
                inferred.len() - 1
            });
        if !inferred[position].conjuncts.contains(text) {
            inferred[position].conjuncts.push(text.clone());
        }
    }
}

/// A loop in a callee is met once for each call, and an invariant that is pasted there must hold each time.
fn holds_at_each_call(attempt: &Attempt, guess: &Guess) -> bool {
    let here = || {
        attempt
            .conditions
            .findings
            .guesses
            .iter()
            .enumerate()
            .filter(|(_, it)| it.site == guess.site)
    };
    let standing =
        here().filter(|&(index, it)| it.text == guess.text && attempt.invariants.stands(index));
    let standing: Vec<_> = standing.map(|(_, it)| it.on_entry.path).collect();
    here().all(|(_, it)| standing.contains(&it.on_entry.path))
}
