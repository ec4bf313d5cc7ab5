//! What the code that is out of sight leaves alone.
//!
//! Without a contract, a call of it may write anything. With one, it must find the axioms true.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::callees;
use super::specification::Specification;
use super::trial::{Court, Outcome};
use crate::base::Diagnostic;
use crate::ir::{Function, FunctionId, GlobalId, InstructionKind, PlaceKind, Program, Type};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unseen {
    /// A pointer to a function, as a comparison or a hash is.
    Pointer(String),
    /// A function with no body.
    Function(String),
}

/// Each with the functions that a caller of it comes to.
type Uses = BTreeMap<Unseen, BTreeSet<FunctionId>>;

/// Keeps each contract that leaves its callers fewer obligations open, and has none refuted. A contract lets a search get
/// past the call, so faults of safety do not count against it, and against that of a pointer only its own obligations do.
pub fn add_contracts(court: &Court, draft: &mut Specification) -> Result<(), Diagnostic> {
    let program = court.program;
    let callers = |functions: &BTreeSet<FunctionId>| {
        let calls = |entry: &FunctionId| !callees(program, *entry).is_disjoint(functions);
        BTreeSet::from_iter(program.entries.iter().copied().filter(calls))
    };
    let alone = (questions(program).into_iter()).map(|it| Uses::from([it]));
    // These come in pairs, such as those that begin and end a critical section, and one of a pair gains nothing.
    for group in alone.chain([empty_handed(program)]) {
        let callers = callers(&group.values().flatten().copied().collect());
        let before = court.hear(draft, &callers)?;
        draft.idle.extend(group.keys().cloned());
        let after = court.hear(draft, &callers)?;
        let total = |outcomes: &BTreeMap<_, Outcome>, count: fn(&Outcome) -> usize| {
            outcomes.values().map(count).sum::<usize>()
        };
        let open = |it: &Outcome| it.unknown + it.refuted;
        let is_better =
            (after.values().zip(before.values())).any(|(new, old)| open(new) < open(old));
        let harm: fn(&Outcome) -> usize = match group.keys().next() {
            Some(Unseen::Pointer(_)) => |it| it.breaches,
            _ => |it| it.refuted - it.faults,
        };
        if !is_better || total(&after, harm) > total(&before, harm) {
            draft.idle.retain(|it| !group.contains_key(it));
        }
    }
    Ok(())
}

/// The volatile pointers that the program defines and sets. Each read of one would otherwise give junk.
pub fn steady_pointers(program: &Program) -> BTreeSet<String> {
    let globals = assigned_globals(program)
        .into_iter()
        .map(|id| &program.globals[id]);
    let is_pointer = |ty| program.types.pointee(program.types.element(ty)).is_some();
    let steady = globals.filter(|it| it.is_volatile && it.initial.is_some() && is_pointer(it.ty));
    steady.map(|it| it.name.clone()).collect()
}

fn assigned_globals(program: &Program) -> BTreeSet<GlobalId> {
    let bodies = program.functions.iter().flat_map(|it| &it.body);
    let instructions = bodies
        .flat_map(|body| body.blocks.iter())
        .flat_map(|it| &it.instructions);
    let assigned = instructions.filter_map(|instruction| match &instruction.kind {
        InstructionKind::Assign(place, _) if let PlaceKind::Global(id) = place.root().kind => {
            Some(id)
        }
        _ => None,
    });
    assigned.collect()
}

/// The functions with no body that take and return no pointer. None if the program has a variable that it leaves to
/// other code to set, since any of them may be that code.
fn empty_handed(program: &Program) -> Uses {
    let assigned = assigned_globals(program);
    let is_set_elsewhere = program.globals.entries().any(|(id, global)| {
        let is_shared = !global.is_private && !global.is_constant && !global.is_errno();
        is_shared && (global.initial.is_none() || !assigned.contains(&id))
    });
    let is_empty_handed = |&(id, function): &(FunctionId, &Function)| {
        let mut values = function.parameters.iter().chain(&function.result);
        let is_number = |&local| {
            matches!(
                program.types[function.locals[local].ty],
                Type::Int(..) | Type::Bool
            )
        };
        let is_unknown =
            function.body.is_none() && function.contract.is_none() && !function.is_from_system;
        is_unknown && !is_set_elsewhere && !program.callbacks.contains(&id) && values.all(is_number)
    };
    let functions = program.functions.entries().filter(is_empty_handed);
    functions
        .map(|(id, it)| (Unseen::Function(it.name.clone()), [id].into()))
        .collect()
}

/// The pointers that return a number and are given no struct, each with the functions that call it.
fn questions(program: &Program) -> Uses {
    let (types, mut found) = (&program.types, Uses::new());
    for (id, function) in program.functions.entries() {
        let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
        for instruction in blocks.flat_map(|block| &block.instructions) {
            if let InstructionKind::Call {
                result: Some(result),
                arguments,
                ..
            } = &instruction.kind
                && let Some(names) = program.pointer_names.get(&instruction.span)
                && matches!(
                    types[function.locals[*result].ty],
                    Type::Int(..) | Type::Bool
                )
                && (arguments.iter()).all(|it| {
                    types
                        .pointee(it.ty)
                        .is_none_or(|to| types[to] == Type::Void)
                })
            {
                for name in names {
                    found
                        .entry(Unseen::Pointer(name.clone()))
                        .or_default()
                        .insert(id);
                }
            }
        }
    }
    found
}
