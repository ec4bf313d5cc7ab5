//! Looks for a simple `requires` under which a refuted claim is proved.
//!
//! The candidates are what callers commonly see to, and are false at the start of the failing run.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::Context;
use super::checked::Checked;
use super::schedule;
use crate::base::{Budget, Span};
use crate::ir::*;
use crate::kernel::replay::{Counterexample, Slot};
use crate::report::Finding;

/// The steps that all the candidates of one entry may take.
const STEPS: u64 = 400_000;
const MOST_CANDIDATES: usize = 10;

/// A conjunct of a `requires`.
#[derive(Clone)]
enum Demand {
    Holds(Expr),
    Detached(Expr),
}

/// The conjuncts, by their text.
type Candidate = IndexMap<String, Demand>;

/// A parameter, or a field of what one points at, as the run finds it.
struct Operand<'a> {
    text: String,
    expr: Expr,
    slot: &'a Slot,
}

/// Gives a precondition to each refuted claim that one is found to cure.
pub fn add(context: Context, mut checked: Checked) -> Checked {
    let (program, cures) = (context.program, &mut checked.cures);
    let function = &program.functions[checked.entry];
    if function.is_main() || program.separation.entries.contains(&checked.entry) {
        return checked;
    }
    let mut wanted = IndexMap::<String, (Candidate, Vec<Claim>)>::new();
    for (&claim, settlement) in &checked.claims {
        if let Finding::Refuted(run) = &settlement.finding {
            for candidate in candidates(program, function, run) {
                let text = Vec::from_iter(candidate.keys().map(String::as_str)).join(" && ");
                wanted
                    .entry(text)
                    .or_insert((candidate, Vec::new()))
                    .1
                    .push(claim);
            }
        }
    }
    let mut budget = Budget::new(STEPS);
    for (text, (candidate, mut claims)) in wanted.into_iter().take(MOST_CANDIDATES) {
        claims.retain(|claim| !cures.contains_key(claim));
        if !claims.is_empty() {
            let supposed = Some(&contract(candidate, function.span));
            let proved = schedule::proved_among(
                Context {
                    supposed,
                    ..context
                },
                checked.entry,
                claims,
                &mut budget,
            );
            cures.extend(proved.into_iter().map(|claim| (claim, text.clone())));
        }
    }
    checked
}

fn contract(candidate: Candidate, span: Span) -> Contract {
    let mut contract = Contract::default();
    for (text, demand) in candidate {
        match demand {
            Demand::Holds(condition) => contract.requires.push(Clause {
                condition,
                text,
                span,
                trust: Trust::Earned,
            }),
            Demand::Detached(pointer) => contract.detached_on_entry.push(Detached {
                condition: None,
                pointer,
            }),
        }
    }
    contract
}

/// The weakest and most usual come first.
fn candidates(program: &Program, function: &Function, run: &Counterexample) -> Vec<Candidate> {
    let (types, parameters) = (&program.types, parameters(function, run));
    let is_pointer = |operand: &&Operand| types.pointee(operand.expr.ty).is_some();
    let (pointers, numbers): (Vec<_>, Vec<_>) = parameters.iter().partition(is_pointer);
    let aliases = |operand: &Operand, others: &[&Operand]| {
        let is_alias =
            |other: &&&Operand| other.slot.value == operand.slot.value && !operand.is_zero();
        Vec::from_iter(
            others
                .iter()
                .filter(is_alias)
                .map(|other| operand.differs_from(other)),
        )
    };
    let mut simple = Vec::new();
    for (position, pointer) in pointers.iter().enumerate() {
        simple.extend(aliases(pointer, &pointers[position + 1..]));
    }
    simple.extend(
        pointers
            .iter()
            .filter_map(|pointer| pointer.is_not_zero("\\null")),
    );
    let together = (simple.len() > 1).then(|| Candidate::from_iter(simple.clone()));
    for number in numbers
        .iter()
        .filter(|number| matches!(types[number.expr.ty], Type::Int(..)))
    {
        simple.extend(number.is_not_zero("0").or_else(|| number.is_not_negative()));
    }
    for link in pointers
        .iter()
        .flat_map(|pointer| links(pointer, program, function.span, run))
    {
        simple.extend(link.is_not_zero("\\null"));
        simple.extend(aliases(&link, &pointers));
    }
    let mut candidates = Vec::from_iter(simple.into_iter().map(|demand| Candidate::from([demand])));
    candidates.extend(together);
    let is_member = |pointer: &&&Operand| {
        let pointee = types.pointee(pointer.expr.ty);
        !pointer.is_zero()
            && program
                .axioms
                .iter()
                .any(|axiom| Some(axiom.subject) == pointee)
    };
    // The node to insert is usually the last parameter.
    for pointer in pointers.iter().filter(is_member).rev() {
        let detached = (
            format!("\\detached({})", pointer.text),
            Demand::Detached(pointer.expr.clone()),
        );
        let peers = pointers
            .iter()
            .filter(|other| other.expr.ty == pointer.expr.ty && other.text != pointer.text);
        let apart = peers.map(|other| pointer.differs_from(other));
        candidates.push([detached].into_iter().chain(apart).collect());
    }
    candidates
}

fn parameters<'a>(function: &Function, run: &'a Counterexample) -> Vec<Operand<'a>> {
    let operand = |&id: &LocalId| {
        let Local { name, ty, .. } = &function.locals[id];
        let slot = run
            .before()
            .variables
            .iter()
            .find(|slot| slot.name == *name && !name.is_empty())?;
        let expr = Expr::read(Place::new(PlaceKind::Local(id), *ty));
        Some(Operand {
            text: name.clone(),
            expr,
            slot,
        })
    };
    let mut used = FxHashSet::default();
    for block in function.body.iter().flat_map(|body| body.blocks.iter()) {
        block.walk(&mut |expr| {
            if let ExprKind::Read(Place {
                kind: PlaceKind::Local(id),
                ..
            }) = expr.kind
            {
                used.insert(id);
            }
        });
    }
    // A contract may speak of a parameter that the body has no use for.
    let matters = |id: &&LocalId| function.contract.is_some() || used.contains(id);
    function
        .parameters
        .iter()
        .filter(matters)
        .filter_map(operand)
        .collect()
}

/// The pointers in the struct that the operand points at, as far as the run uses them.
fn links<'a>(
    pointer: &Operand,
    program: &Program,
    span: Span,
    run: &'a Counterexample,
) -> Vec<Operand<'a>> {
    let types = &program.types;
    let (Some(ty), Some(target)) = (types.pointee(pointer.expr.ty), pointer.slot.target) else {
        return Vec::new();
    };
    let (object, slots) = (
        Place::new(
            PlaceKind::Dereference(pointer.expr.clone().into(), span),
            ty,
        ),
        &run.before().objects[target].fields,
    );
    let link = |&id: &FieldId| {
        let field = &types.fields[id];
        let slot = slots.iter().find(|slot| {
            slot.is_touched && *slot.name == *field.name && types.pointee(field.ty).is_some()
        })?;
        let expr = Expr::read(Place::new(
            PlaceKind::Field(object.clone().into(), id),
            field.ty,
        ));
        Some(Operand {
            text: format!("{}->{}", pointer.text, field.name),
            expr,
            slot,
        })
    };
    types
        .record(ty)
        .iter()
        .flat_map(|record| &record.fields)
        .filter_map(link)
        .collect()
}

impl Operand<'_> {
    fn is_zero(&self) -> bool {
        matches!(self.slot.value.as_str(), "NULL" | "0")
    }

    fn compared(&self, comparison: Comparison, other: Expr) -> Demand {
        Demand::Holds(Expr::compare(comparison, self.expr.clone(), other).negated())
    }

    fn differs_from(&self, other: &Operand) -> (String, Demand) {
        (
            format!("{} != {}", self.text, other.text),
            self.compared(Comparison::Equal, other.expr.clone()),
        )
    }

    /// Nothing if the run meets this already.
    fn is_not_zero(&self, zero: &str) -> Option<(String, Demand)> {
        let demand = self.compared(Comparison::Equal, Expr::constant(0, self.expr.ty));
        self.is_zero()
            .then(|| (format!("{} != {zero}", self.text), demand))
    }

    fn is_not_negative(&self) -> Option<(String, Demand)> {
        let demand = self.compared(Comparison::Less, Expr::constant(0, self.expr.ty));
        self.slot
            .value
            .starts_with('-')
            .then(|| (format!("{} >= 0", self.text), demand))
    }
}
