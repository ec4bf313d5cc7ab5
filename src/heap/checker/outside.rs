//! Memory that is in no state: what a caller's other pointers lead to, and blocks of unknown size.
//!
//! Only a run that explores goes there. What it does stays in doubt, and cannot change an object of the state as long as
//! nothing is shared and no object's address has been let out.

use super::evaluate::{Access, Bits, Evaluator};
use super::path::{Remark, Step, Stop};
use super::{Range, Storage, Value};
use crate::ir::{Claim, Expr, ExprKind, Instruction, InstructionKind, Primitive, Type, TypeId};

impl Evaluator<'_> {
    pub fn note_cast(&mut self, pointer: Value, cast: [TypeId; 2]) {
        let types = &self.program.types;
        if let (Value::Pointer(_, offset), [Some(from), Some(to)]) =
            (pointer, cast.map(|it| types.pointee(it)))
            && self.links.is_some()
            && matches!(types[to], Type::Int(..))
            && (types.record(from).is_some() || from == TypeId::VOID && offset == 0)
            && !self.leads_outside(pointer)
        {
            self.path.remarks.push(Remark::ByteView);
        }
    }

    /// Notes that a claim is left in doubt although the run goes on. Only a run that explores may do that.
    pub fn pass_over(&mut self, claim: Claim) -> Step {
        self.links.ok_or(Stop::Risks(claim))?;
        self.path.remarks.push(Remark::Doubt(claim));
        Ok(())
    }

    /// Whether the pointer leads outside, or into a block of the run whose size is not known.
    pub fn leads_outside(&self, pointer: Value) -> bool {
        self.links.is_some()
            && match pointer {
                Value::Number(range, _) => range != Range::ZERO,
                Value::Pointer(node, _) => (self.path.state.heap.nodes[node].object())
                    .is_some_and(|it| it.size == 0 && matches!(it.storage, Storage::Heap { .. })),
                _ => false,
            }
    }

    /// Stands for bytes outside. Nothing points at it, so it is forgotten with whatever is written there.
    pub fn outside(&mut self, size: i128, claim: Claim) -> Step<Bits> {
        self.pass_over(claim)?;
        let node = self.create(Storage::Outside, size, None)?.target();
        Ok(Bits {
            node: node.expect("it is an object"),
            start: 0,
            end: size as u32 * 8,
        })
    }

    /// Passes over a call of the library on bytes whose number or contents are not known.
    pub fn execute_roughly(&mut self, instruction: &Instruction) -> Step {
        use InstructionKind::{CopyBytes, SetBytes};
        let (source, target) = match &instruction.kind {
            CopyBytes { source, target, .. } => (Some(source), Some(target)),
            SetBytes { target, .. } => (None, Some(target)),
            InstructionKind::Primitive(primitive) => match primitive {
                Primitive::Receive { target, .. } => (None, Some(target)),
                Primitive::Unwind | Primitive::Excuse(_) | Primitive::Flag { .. } => {
                    return Err(Stop::Unmodelled);
                }
                _ => (None, None),
            },
            _ => return Err(Stop::Unmodelled),
        };
        let mut checks = crate::ir::checks_of_instruction(instruction).into_iter();
        checks.try_for_each(|claim| self.pass_over(claim))?;
        if let Some(source) = source {
            self.bytes_around(source, Access::Read)?;
        }
        if let Some(target) = target
            && let Some(bits) = self.bytes_around(target, Access::Write)?
        {
            self.fill(bits, false);
        }
        if let InstructionKind::Primitive(Primitive::Find { result, .. }) = instruction.kind {
            self.path.state.frame_mut().forget(result);
        }
        Ok(())
    }

    /// All that a range of unknown length can cover: the member array of numbers in which it starts, or else the object.
    /// Nothing if it lies outside.
    pub fn bytes_around(&mut self, start: &Expr, access: Access) -> Step<Option<Bits>> {
        let (types, claim) = (&self.program.types, self.memory_claim(None));
        self.pass_over(claim)?;
        let pointer = match (self.value(start), &start.before_casts().kind) {
            (Err(Stop::Unmodelled), ExprKind::Advance(base, _)) => self.value(base)?,
            (pointer, _) => pointer?,
        };
        if self.leads_outside(pointer) {
            return Ok(None);
        }
        let node = self.require(pointer, 0, access, claim)?.node;
        let holds_numbers = |ty| matches!(types[types.element(ty)], Type::Int(..));
        let viewed = types.pointee(start.before_void_cast().ty);
        let bytes = match self.member_array(pointer, 0, holds_numbers).flatten() {
            Some((at, field)) if viewed.is_some_and(holds_numbers) => {
                self.path.remarks.push(Remark::Confined);
                at..at + types.size(types[field].ty)
            }
            _ => 0..self.object(node).size.into(),
        };
        let [start, end] = [bytes.start, bytes.end].map(|it| it as u32 * 8);
        let mut cells = self.object(node).slice(start, end);
        match cells.all(|cell| matches!(cell.value, Value::Number(..))) {
            true => Ok(Some(Bits { node, start, end })),
            false => Err(Stop::Unmodelled),
        }
    }
}
