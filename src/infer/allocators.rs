//! Functions and pointers to functions that the program uses as it would `malloc` and `free`.

use std::collections::{BTreeMap, BTreeSet};

use crate::ir::{
    Expr, ExprKind, Function, FunctionId, InstructionKind, LocalId, Place, PlaceKind, Program,
    RecordId, Type, TypeId,
};

#[derive(Debug, Default, Clone)]
pub struct Allocators {
    pub allocators: BTreeSet<String>,
    pub deallocators: BTreeSet<String>,
    /// The allocators whose results no caller tests.
    pub infallible: BTreeSet<String>,
}

/// Where a callee with no body comes from. A `free` counts only beside an allocator: elsewhere it destroys a user's value.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Home {
    Function,
    Global,
    Record(RecordId),
}

pub fn guess(program: &Program) -> Allocators {
    let (mut homes, mut doubted) = (BTreeMap::<Home, Allocators>::new(), BTreeSet::new());
    for (id, function) in program.functions.entries() {
        let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
        for instruction in blocks.flat_map(|block| &block.instructions) {
            if let InstructionKind::Call {
                result,
                callee,
                arguments,
            } = &instruction.kind
                && let Some((home, name)) = name_of(program, callee)
            {
                let relays = &mut BTreeSet::new();
                if result.is_some_and(|result| is_tested(program, id, result, relays)) {
                    doubted.insert(name.to_owned());
                }
                classify(
                    program,
                    function,
                    (name, *result, arguments),
                    homes.entry(home).or_default(),
                );
            }
        }
    }
    let mut all = Allocators::default();
    for found in homes
        .into_values()
        .filter(|found| !found.allocators.is_empty())
    {
        all.allocators.extend(found.allocators);
        all.deallocators.extend(found.deallocators);
    }
    all.infallible = &all.allocators - &doubted;
    all
}

/// Whether the function compares the local, or a copy of it, with anything, or returns it to a caller that does.
/// `relays` are the functions whose callers have been looked at.
fn is_tested(
    program: &Program,
    id: FunctionId,
    local: LocalId,
    relays: &mut BTreeSet<FunctionId>,
) -> bool {
    let function = &program.functions[id];
    fn place_read(expr: &Expr) -> Option<&Place> {
        match &expr.kind {
            ExprKind::Read(place) => Some(place),
            ExprKind::Convert(inner) => place_read(inner),
            _ => None,
        }
    }
    // Two mentions of one field differ in their spans.
    let key = |place: &Place| match place.kind {
        PlaceKind::Local(local) => Some(Ok(local)),
        PlaceKind::Field(_, field) => Some(Err(field)),
        _ => None,
    };
    let (mut copies, mut is_tested) = (vec![Ok(local)], false);
    let blocks = || function.body.iter().flat_map(|body| body.blocks.iter());
    let is_copy = |copies: &[_], expr: &Expr| {
        place_read(expr)
            .and_then(key)
            .is_some_and(|own| copies.contains(&own))
    };
    for instruction in blocks().flat_map(|block| &block.instructions) {
        if let InstructionKind::Assign(place, value) = &instruction.kind
            && is_copy(&copies, value)
        {
            copies.extend(key(place));
        }
    }
    for block in blocks() {
        block.walk(&mut |expr| is_tested |= matches!(&expr.kind, ExprKind::Compare(_, a, b) if is_copy(&copies, a) || is_copy(&copies, b)));
    }
    let is_returned = function
        .result
        .is_some_and(|result| copies.contains(&Ok(result)));
    is_tested || is_returned && relays.insert(id) && is_tested_by_caller(program, id, relays)
}

fn is_tested_by_caller(
    program: &Program,
    id: FunctionId,
    relays: &mut BTreeSet<FunctionId>,
) -> bool {
    program.functions.entries().any(|(caller, function)| {
        let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
        blocks.flat_map(|block| &block.instructions).any(|instruction| {
            matches!(&instruction.kind, InstructionKind::Call { result: Some(result), callee, .. }
                if callee.kind == ExprKind::Function(id) && is_tested(program, caller, *result, relays))
        })
    })
}

fn name_of<'a>(program: &'a Program, callee: &Expr) -> Option<(Home, &'a str)> {
    match &callee.kind {
        &ExprKind::Function(function) => {
            let function = Some(&program.functions[function])
                .filter(|it| it.body.is_none() && !it.is_from_system)?;
            Some((Home::Function, &function.name))
        }
        ExprKind::Read(Place {
            kind: PlaceKind::Global(global),
            ..
        }) => Some((Home::Global, &program.globals[*global].name)),
        ExprKind::Read(Place {
            kind: PlaceKind::Field(_, field),
            ..
        }) => {
            let field = &program.types[*field];
            Some((Home::Record(field.record), &field.name))
        }
        ExprKind::Convert(inner) => name_of(program, inner),
        _ => None,
    }
}

fn classify(
    program: &Program,
    caller: &Function,
    (name, result, arguments): (&str, Option<LocalId>, &[Expr]),
    found: &mut Allocators,
) {
    let (types, lower) = (&program.types, name.to_lowercase());
    let is_size = |argument: &Expr| matches!(types[argument.ty], Type::Int(32.., _));
    let is_block = |argument: &Expr| argument.ty == TypeId::VOID_POINTER;
    match result.map(|local| caller.locals[local].ty) {
        Some(TypeId::VOID_POINTER) if lower.contains("alloc") && arguments.iter().any(is_size) => {
            found.allocators.insert(name.into());
        }
        None if (lower.contains("free") || lower.contains("dealloc"))
            && arguments.last().is_some_and(is_block) =>
        {
            found.deallocators.insert(name.into());
        }
        _ => {}
    }
}
