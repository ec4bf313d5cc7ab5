//! Settles claims by shape inference.
//!
//! For an entry that builds its own structures it comes first, since it is quick and formulas seldom help. One that is
//! handed them, or has a contract, gets it in the second round, after the cheap proofs have failed.

use std::collections::BTreeSet;

use super::checked::{Checked, Exploration, Settlement};
use super::{Context, FIRST_ALLOWANCE};
use crate::heap::{self, Entry, Proof};
use crate::ir::{Claim, ClaimKind, ExprKind, FunctionId, address};
use crate::report::{Engine, Finding, InferredInvariant, Need, ProofLine};

/// What a try may take in the first round and in the second. A program has one `main` and many other functions.
const STEPS_IN_MAIN: [u64; 2] = [400_000, 6_400_000];
const STEPS_ELSEWHERE: [u64; 2] = [50_000, 400_000];
const STEPS_EXPLORING: u64 = 1_600_000;

pub struct Settled {
    pub checked: Checked,
    /// The entry has no other claims.
    pub is_whole: bool,
}

pub fn settle(context: Context, id: FunctionId) -> Settled {
    let Context {
        program, outline, ..
    } = context;
    let nothing = || Settled {
        checked: Checked::new(id),
        is_whole: false,
    };
    let function = &program.functions[id];
    let is_second_round = context.allowance > FIRST_ALLOWANCE;
    let mut claims = outline.obligations_within(&[id]);
    let allocates = claims.iter().any(|claim| claim.kind == ClaimKind::Leak);
    let entry = (allocates || is_second_round).then(|| Entry::new(program, id));
    let is_worthwhile = |entry: &Entry| {
        let is_closed = !entry.is_open() && function.contract.is_none();
        (allocates || entry.is_open()) && (is_closed || is_second_round) && entry.repeats()
    };
    let Some(entry) = entry.filter(is_worthwhile) else {
        return nothing();
    };
    claims.extend(outline.written_claims(id, &[]));
    let types = &program.types;
    let has_pointer = |result| {
        types.contains(function.locals[result].ty, &|ty| {
            types.pointee(ty).is_some()
        })
    };
    if function.result.is_some_and(has_pointer) || program.safety.is_strict {
        claims.push(Claim::new(ClaimKind::Memory, function.span));
    }
    claims.retain(|claim| program.safety.checks(claim.kind));
    claims.sort_unstable();
    claims.dedup();

    let mut checked = Checked::new(id);
    let steps = if function.is_main() {
        STEPS_IN_MAIN
    } else {
        STEPS_ELSEWHERE
    };
    let partial = infer(
        context,
        &entry,
        &mut claims,
        steps[usize::from(is_second_round)],
        &mut checked,
    );
    // Whether other preconditions can be met at all is for the prover to find out.
    let mut requires = function
        .contract
        .iter()
        .flat_map(|contract| &contract.requires);
    let is_whole = checked.claims.len() == claims.len()
        && requires.all(|clause| matches!(clause.condition.kind, ExprKind::Valid(_)));
    checked.claims.retain(|claim, it| {
        is_whole || !partial.contains(claim) || matches!(it.finding, Finding::Refuted(_))
    });
    // If the prover goes on, it lists the entry's needs anew.
    if is_whole || checked.reliance.needs.is_empty() {
        Settled { checked, is_whole }
    } else {
        nothing()
    }
}

/// Proves the claims of safety that hold if the entry is handed lists and trees that share nothing. That is a need, so
/// it says nothing of other claims. It comes after a search, whose counterexamples stand unless they only show that a block
/// which the entry frees is not its own.
pub fn explore(context: Context, checked: &mut Checked) -> Vec<Claim> {
    let (program, id) = (context.program, checked.entry);
    let is_wanted = |(claim, settlement): &(&Claim, &Settlement)| match &settlement.finding {
        Finding::Unknown(_) => matches!(claim.kind, ClaimKind::Memory | ClaimKind::Leak),
        Finding::Refuted(run) => run
            .dead_address()
            .is_some_and(|it| it < address::ALLOCATIONS),
        Finding::Proved { .. } => false,
    };
    let mut claims = Vec::from_iter(checked.claims.iter().filter(is_wanted).map(|it| *it.0));
    let function = &program.functions[id];
    if claims.is_empty()
        || !program.may_need(id, Claim::new(ClaimKind::Memory, function.span))
        || program.separation.entries.contains(&id)
        || context.options.export
        || checked.exploration == Exploration::InVain
    {
        return Vec::new();
    }
    let mut leaks = claims.clone();
    leaks.retain(|claim| claim.kind == ClaimKind::Leak);
    let question = heap::Question {
        claims: &claims,
        leaks: &leaks,
        steps: STEPS_EXPLORING * u64::from(context.options.effort.map_or(1, u32::from)),
        explain: false,
    };
    let entry = Entry::new(program, id).exploring();
    let Some(proof) = entry.and_then(|entry| entry.analyse(&question).proof) else {
        checked.exploration = Exploration::InVain;
        return Vec::new();
    };
    claims.retain(|claim| proof.met.contains(claim) && !proof.in_doubt.contains(claim));
    claims.retain(|claim| !proof.partial.contains(claim));
    record(context, &claims, proof, checked);
    if !claims.is_empty() {
        checked.exploration = Exploration::Fruitful;
    }
    claims
}

/// Adds to the claims any other that it leaves in doubt. Returns [`Proof::partial`].
fn infer(
    context: Context,
    entry: &Entry,
    claims: &mut Vec<Claim>,
    steps: u64,
    checked: &mut Checked,
) -> BTreeSet<Claim> {
    let Context {
        program,
        outline,
        options,
        ..
    } = context;
    // An export needs formulas.
    if options.export {
        return BTreeSet::new();
    }
    let mut listed = outline.obligations_within(&[checked.entry]);
    listed.retain(|claim| program.safety.checks(claim.kind));
    let leaks: Vec<Claim> = listed
        .iter()
        .copied()
        .filter(|claim| claim.kind == ClaimKind::Leak)
        .collect();
    let function = &program.functions[checked.entry];
    let answer = entry.analyse(&heap::Question {
        claims,
        leaks: &leaks,
        steps: steps * u64::from(options.effort.map_or(1, u32::from)),
        explain: options.explain,
    });
    for (claim, run) in answer.refuted {
        checked
            .claims
            .insert(claim, settlement(Finding::Refuted(run.into())));
    }
    // A failure that is no listed claim's could be one that the list has in another place.
    let is_listed = |claim: &Claim| {
        claim.site == function.span || !program.safety.checks(claim.kind) || listed.contains(claim)
    };
    let Some(proof) = answer
        .proof
        .filter(|proof| proof.in_doubt.iter().all(is_listed))
    else {
        return BTreeSet::new();
    };
    let is_new = |claim: &&Claim| program.safety.checks(claim.kind) && !claims.contains(claim);
    claims.extend(Vec::from_iter(proof.in_doubt.iter().filter(is_new)));
    let is_proved = |claim: &&Claim| match claim.kind {
        _ if proof.in_doubt.contains(claim) => false,
        _ if claim.site != function.span => listed.contains(claim),
        ClaimKind::Preserves => proof.keeps_axioms,
        ClaimKind::Memory => proof.leaves_none_dangling,
        _ => false,
    };
    let proved: Vec<Claim> = claims.iter().filter(is_proved).copied().collect();
    let partial = proof.partial.clone();
    record(context, &proved, proof, checked);
    partial
}

fn settlement(finding: Finding) -> Settlement {
    Settlement {
        finding,
        engine: Engine::NormalForm,
        smt_lib: None,
    }
}

fn record(context: Context, proved: &[Claim], proof: Proof, checked: &mut Checked) {
    if proved.is_empty() {
        return;
    }
    for &claim in proved {
        let explanation = Vec::from_iter(context.options.explain.then(reason));
        let finding = Finding::Proved { explanation };
        checked.claims.insert(claim, settlement(finding));
        if claim.kind == ClaimKind::Assert {
            let is_reached = proof.met.contains(&claim);
            checked.vacuity.reached.insert(claim.site, is_reached);
        }
    }
    let function = &context.program.functions[checked.entry].name;
    for (site, need) in proof.needs {
        let what = match need {
            heap::Need::Valid => "is valid",
            heap::Need::Freeable => "frees a block that is its own",
            heap::Need::Unshared => "is handed lists and trees that share nothing",
            heap::Need::Contained => {
                "is of a node that lies in that struct, as all but the head must"
            }
        };
        checked.reliance.add(Need {
            function: function.into(),
            acsl: None,
            what,
            site,
        });
    }
    let loops = proof.loops.into_iter().map(|shape| InferredInvariant {
        function: shape.function,
        site: shape.site,
        conjuncts: vec![shape.formula],
        definitions: shape.definitions,
        can_be_pasted: shape.is_whole && proof.fits_footprint,
        pictures: shape.pictures,
    });
    checked.inferred.extend(loops);
}

fn reason() -> ProofLine {
    ProofLine {
        depth: 0,
        text: "no run from a state that has been inferred fails it".into(),
        reason: "by shape inference".into(),
        span: None,
    }
}
