//! Says why a claim is unknown, and what the user can do about it.

use indexmap::IndexMap;

use super::Context;
use super::attempt::Failure;
use super::invariants::Stage;
use crate::ir::Program;
use crate::kernel::replay::Inconclusive;
use crate::logic::bits::to_signed;
use crate::logic::{Model, Node, Sort, Term, Terms};
use crate::prove::Answer;
use crate::report::Doubt;
use crate::rewrite::diagnosis;
use crate::vc::{Approximation, ApproximationKind, Conditions};

const MOST_FIELDS_SHOWN: usize = 10;
const MORE_EFFORT: &str = "raise the budget, as with `--effort 10`";
const NO_SMALL_HEAP: &str = "no proof was found, and no small heap on which it fails";

fn plain(cause: &str, next_step: &str) -> Doubt {
    Doubt {
        cause: cause.into(),
        span: None,
        next_step: next_step.into(),
        state: Vec::new(),
    }
}

pub fn internal_fault() -> Doubt {
    plain(
        "kbprove has met a fault of its own in this function",
        "please report it, with the file",
    )
}

pub fn too_large() -> Doubt {
    let next_step =
        format!("give the functions that it calls contracts with `assigns`, or {MORE_EFFORT}");
    plain(
        "with its callees inlined, the function is too large for the budget",
        &next_step,
    )
}

/// `stage` is given if the claim is a written invariant.
pub fn of(
    context: Context,
    conditions: &Conditions,
    failure: &Failure,
    stage: Option<Stage>,
) -> Doubt {
    let model = match &failure.answer {
        Answer::Satisfiable(model) => model,
        Answer::Unsettled(_) => {
            return exhausted(
                context,
                conditions,
                failure,
                "Z3 could not settle the arithmetic within the budget",
            );
        }
        _ => return exhausted(context, conditions, failure, "the proof ran out of steps"),
    };
    let (terms, check) = (&conditions.terms, failure.check);
    let roots = conditions
        .paths
        .conditions(check.path)
        .map(|condition| condition.formula)
        .chain([check.formula]);
    let (used, taken) = (
        terms.subterms(roots, |_| true),
        conditions.paths.taken(terms, model),
    );
    let matters = |approximation: &&Approximation| {
        let overflows = if let ApproximationKind::Overflow(when)
        | ApproximationKind::Footprint(when, _) = approximation.kind
        {
            model.holds(terms, when)
        } else {
            true
        };
        let is_used = approximation
            .value
            .is_none_or(|value| used.binary_search(&value.positive()).is_ok());
        approximation.path <= check.path && taken[approximation.path] && overflows && is_used
    };
    // What has only changed memory is the last suspect for a claim that reads none.
    let reads_memory = terms
        .subterms([check.formula], |_| true)
        .into_iter()
        .any(|term| matches!(terms.node(term), Node::Apply(..)));
    let suspects = conditions.findings.approximations.iter().filter(matters);
    let Some(approximation) = suspects.max_by_key(|approximation| {
        (
            reads_memory || !forgets_memory(approximation),
            blame(&approximation.kind),
        )
    }) else {
        return if model.holds(terms, failure.defined) {
            without_approximation(context)
        } else {
            undefined_annotation()
        };
    };

    let approximation = match approximation.kind {
        ApproximationKind::Loop if reads_memory => {
            writer_in_loop(conditions, approximation).unwrap_or(approximation)
        }
        _ => approximation,
    };
    let has_state = matches!(
        approximation.kind,
        ApproximationKind::Loop | ApproximationKind::Contract(_)
    );
    let state = if has_state {
        state(terms, model, approximation, check.formula)
    } else {
        Vec::new()
    };
    Doubt {
        state,
        ..of_approximation(context.program, approximation, "this", stage)
    }
}

/// A proof has stopped short of an answer. More steps rarely help if code before the claim may have done anything.
fn exhausted(context: Context, conditions: &Conditions, failure: &Failure, cause: &str) -> Doubt {
    let approximations = || {
        conditions
            .findings
            .approximations
            .iter()
            .filter(|approximation| approximation.path <= failure.check.path)
    };
    if let Some(approximation) =
        approximations().rfind(|approximation| forgets_memory(approximation))
    {
        let doubt = of_approximation(context.program, approximation, "this", None);
        return Doubt {
            cause: format!("{}, and {cause}", doubt.cause),
            ..doubt
        };
    }
    let effort = 10
        * context
            .options
            .effort
            .map_or(1, u32::from)
            .min(u32::MAX / 10);
    match approximations().rfind(|approximation| approximation.kind == ApproximationKind::Loop) {
        Some(approximation) => Doubt {
            span: Some(approximation.span),
            ..plain(
                &format!("{cause} on the way through this loop"),
                &format!("write a `loop invariant`, or try `--effort {effort}`"),
            )
        },
        None => plain(
            cause,
            &format!("add an `assert` as a stepping stone, or try `--effort {effort}`"),
        ),
    }
}

/// Code in a turn of the loop that may have written anything, which no invariant could make up for.
fn writer_in_loop<'a>(
    conditions: &'a Conditions,
    head: &Approximation,
) -> Option<&'a Approximation> {
    let all = conditions.findings.approximations.iter();
    let later = all.skip_while(|&approximation| !std::ptr::eq(approximation, head));
    later
        .skip(1)
        .take(head.inner)
        .find(|approximation| forgets_memory(approximation))
}

fn forgets_memory(approximation: &Approximation) -> bool {
    approximation.value.is_none()
        && matches!(
            approximation.kind,
            ApproximationKind::Unseen(_) | ApproximationKind::Unmodelled(_)
        )
}

/// `wanted` is what could not be shown.
pub fn of_approximation(
    program: &Program,
    approximation: &Approximation,
    wanted: &str,
    stage: Option<Stage>,
) -> Doubt {
    let name = |function| &program.functions[function].name;
    let (cause, next_step) = match (&approximation.kind, stage) {
        (ApproximationKind::Unmodelled(what), _) => (
            format!("it depends on {what}, which is not modelled"),
            "say it another way; or, if it is code, move it into a function with a contract and no body".into(),
        ),
        (ApproximationKind::Footprint(_, cause), _) => (
            cause.clone(),
            "compare it with the `requires`; a contract or a loop invariant may be too weak".into(),
        ),
        (ApproximationKind::Overflow(_), _) => (
            "this arithmetic may overflow, and its value is then arbitrary".into(),
            "bound the operands with a `requires` or a `loop invariant`".into(),
        ),
        (ApproximationKind::Unseen(what), _) => (
            format!("{what} may write whatever it can reach"),
            if what.starts_with('`') {
                "name the file that defines it, or give it a contract that has `assigns`".into()
            } else {
                "give the pointer's typedef or field a contract, or name its target with `calls`".into()
            },
        ),
        (ApproximationKind::Recursion(function), _) => (
            format!("`{}` is recursive, and has no contract that is proved", name(*function)),
            format!("give `{}` a contract with `assigns` and `ensures`", name(*function)),
        ),
        (ApproximationKind::Skipped(function), _) => (
            format!(
                "`{}` was not followed, since the function had grown too large with its callees inlined",
                name(*function)
            ),
            format!("give `{}` a contract with `assigns`, or {MORE_EFFORT}", name(*function)),
        ),
        (ApproximationKind::Contract(function), _) => (
            format!("the contract of `{}` is too weak to show {wanted}", name(*function)),
            "add an `ensures`, or name less in its `assigns`".into(),
        ),
        (ApproximationKind::Loop, Some(Stage::AfterTurn)) => (
            "the invariant is too weak: a turn of the loop can break this conjunct, from a state that it allows".into(),
            "add a `loop invariant` that rules that state out".into(),
        ),
        (ApproximationKind::Loop, _) => (
            format!("the invariant of this loop, written or inferred, is too weak to show {wanted}"),
            "add a `loop invariant` that rules that state out".into(),
        ),
    };
    Doubt {
        cause,
        span: Some(approximation.span),
        next_step,
        state: Vec::new(),
    }
}

fn blame(kind: &ApproximationKind) -> u8 {
    match kind {
        ApproximationKind::Loop => 0,
        ApproximationKind::Overflow(_) => 1,
        ApproximationKind::Contract(_) => 2,
        ApproximationKind::Recursion(_) | ApproximationKind::Skipped(_) => 3,
        ApproximationKind::Unseen(_) | ApproximationKind::Footprint(..) => 4,
        ApproximationKind::Unmodelled(_) => 5,
    }
}

fn undefined_annotation() -> Doubt {
    plain(
        "the annotation may read through a pointer that is NULL or dead, and then has no value",
        "guard the read with `\\valid`",
    )
}

/// The formulas are exact, so what fails is a heap that the axioms allow, which may be an infinite one.
fn without_approximation(context: Context) -> Doubt {
    let next_step = match diagnosis::missing_converse(context.theory) {
        Some(converse) => {
            format!("if it holds only because the heap is finite, add the axiom `{converse}`")
        }
        None => "state what makes it true as an axiom or a `requires`".into(),
    };
    plain(NO_SMALL_HEAP, &next_step)
}

/// Where the formulas seemed exact, a run that could not be confirmed is the better explanation.
pub fn add_false_lead(doubt: &mut Doubt, why: &Inconclusive) {
    if doubt.cause == NO_SMALL_HEAP {
        *doubt = of_false_lead(why);
    }
}

pub fn of_false_lead(why: &Inconclusive) -> Doubt {
    let cause = format!("a run seems to fail it, but is no counterexample: {why}");
    let next_step = match why {
        Inconclusive::TooLong => "this may be a real fault: try it with smaller arrays or bounds",
        Inconclusive::ClaimFailed(_) => "mend that obligation first",
        _ => "rule that run out with a `requires` or an `assume`",
    };
    Doubt {
        span: why.span(),
        ..plain(&cause, next_step)
    }
}

pub fn no_matching_choices() -> Doubt {
    let cause = "no bounded set of the specification's runs was found to cover the implementation, nor a small heap on which none does";
    plain(
        cause,
        &format!("bound the loops of both functions, or {MORE_EFFORT}"),
    )
}

/// What the model says of the variables at the approximation and of the fields that the goal reads, as conditions in C.
fn state(terms: &Terms, model: &Model, approximation: &Approximation, goal: Term) -> Vec<String> {
    // An object goes by the first variable that points at it.
    let mut names = IndexMap::from([(0, "NULL")]);
    for (name, value) in &approximation.variables {
        if terms.sort(*value) == Sort::Pointer {
            names.entry(model.evaluate(terms, *value)).or_insert(name);
        }
    }
    let fact = |place: &str, term: Term| {
        let value = match (terms.sort(term), model.evaluate(terms, term)) {
            (Sort::Pointer, address) => names.get(&address)?.to_string(),
            (Sort::Int(width @ 32..), number) => to_signed(number, width).to_string(),
            (_, number) => number.to_string(),
        };
        (value != place).then(|| format!("{place} == {value}"))
    };
    // A field that the goal reads in several states has no one value.
    let mut fields = IndexMap::<_, Vec<_>>::new();
    for term in terms.subterms([goal], |_| true) {
        if let Node::Apply(function, argument) = terms.node(term)
            && let Some(field) = terms[function].name.strip_prefix("%->")
            && let address @ 1.. = model.evaluate(terms, argument)
            && let Some(object) = names.get(&address)
        {
            let is_spelt = |letter: char| letter.is_alphanumeric() || letter == '_';
            let place = format!(
                "{object}->{}",
                field
                    .split(|letter| !is_spelt(letter))
                    .next()
                    .unwrap_or(field)
            );
            fields.entry(place).or_default().push(term);
        }
    }
    let agree = |reads: &[Term]| {
        reads
            .iter()
            .all(|&read| model.evaluate(terms, read) == model.evaluate(terms, reads[0]))
    };
    let fields = fields
        .iter()
        .filter(|(_, reads)| agree(reads))
        .filter_map(|(place, reads)| fact(place, reads[0]));
    let variables = approximation
        .variables
        .iter()
        .filter_map(|(name, value)| fact(name, *value));
    let lines = [
        Vec::from_iter(variables),
        fields.take(MOST_FIELDS_SHOWN).collect(),
    ];
    lines
        .iter()
        .filter(|facts| !facts.is_empty())
        .map(|facts| facts.join(" && "))
        .collect()
}
