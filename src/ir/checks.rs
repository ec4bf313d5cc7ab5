//! The checks of safety that come with each piece of a body.

use super::{
    Block, Claim, ClaimKind, Expr, ExprKind, Instruction, InstructionKind, Place, PlaceKind,
    Terminator,
};
use crate::base::Span;

pub fn checks_of_instruction(instruction: &Instruction) -> Vec<Claim> {
    let (span, mut claims) = (instruction.span, Vec::new());
    match &instruction.kind {
        // An annotation reads nothing.
        InstructionKind::AssertAnnotation(_)
        | InstructionKind::Clause(..)
        | InstructionKind::Invariant { .. } => return claims,
        InstructionKind::Assign(place, _) | InstructionKind::Zero(place) => {
            add_accesses(place, &mut claims)
        }
        InstructionKind::Allocate { manner, .. } if !manner.on_stack => {
            claims.push(Claim::new(ClaimKind::Leak, span))
        }
        InstructionKind::Call { callee, .. } if matches!(callee.kind, ExprKind::Function(_)) => {}
        InstructionKind::Primitive(primitive) if !primitive.checks() => {}
        InstructionKind::Declare(_)
        | InstructionKind::Retire(_)
        | InstructionKind::Choose(_)
        | InstructionKind::Assume(_)
        | InstructionKind::Assert(..)
        | InstructionKind::Allocate { .. } => {}
        _ => claims.push(Claim::new(ClaimKind::Memory, span)),
    }
    (instruction.kind).walk(&mut |part| add_evaluation(part, span, &mut claims));
    claims
}

/// Those that come with the condition at the end of a block.
pub fn checks_of_branch(block: &Block) -> Vec<Claim> {
    let mut claims = Vec::new();
    if let Terminator::Branch(condition, ..) = &block.terminator {
        condition.walk(&mut |part| add_evaluation(part, block.span, &mut claims));
    }
    claims
}

fn add_evaluation(expression: &Expr, span: Span, claims: &mut Vec<Claim>) {
    match &expression.kind {
        ExprKind::Read(place) => add_accesses(place, claims),
        kind if kind.may_divide_by_zero() => {
            claims.push(Claim::new(ClaimKind::Arithmetic, span));
        }
        _ => {}
    }
}

fn add_accesses(place: &Place, claims: &mut Vec<Claim>) {
    claims.extend(
        place
            .fault_site()
            .map(|site| Claim::new(ClaimKind::Memory, site)),
    );
    if let PlaceKind::Field(outer, _) | PlaceKind::Index(outer, ..) = &place.kind {
        add_accesses(outer, claims);
    }
}
