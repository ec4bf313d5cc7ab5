//! The operations over which the models of the C library are written.

use super::evaluate::{Access, Bits, Evaluator};
use super::path::{Step, Stop};
use super::{Node, Range, Storage, Value};
use crate::ir::Primitive;
use crate::ir::{Expr, LocalId};

impl Evaluator<'_> {
    pub fn primitive(&mut self, primitive: &Primitive) -> Step {
        let claim = self.memory_claim(None);
        match primitive {
            Primitive::Text(_) | Primitive::Known(_) => {}
            Primitive::Excuse(condition) => self.path.was_failed |= self.holds(condition)?,
            Primitive::Flag { flag, sources } => {
                let mut is_up = false;
                for (condition, source) in sources {
                    is_up |= source.is_none_or(|it| self.path.flags.contains(&it))
                        && self.holds(condition)?;
                }
                self.path.flags.retain(|it| it != flag);
                self.path.flags.extend(is_up.then_some(flag));
            }
            Primitive::Unwind => return Err(Stop::Unmodelled),
            Primitive::Stream(pointer) => {
                let (pointer, globals) = (self.value(pointer)?, &self.program.globals);
                let bits = self.require(pointer, 1, Access::Read, claim)?;
                let is_stream = match self.object(bits.node).storage {
                    Storage::Heap { is_stream, .. } => is_stream,
                    Storage::Global(global) => globals[global].is_stream(),
                    storage => matches!(storage, Storage::Entry { .. }),
                };
                if !is_stream {
                    return Err(Stop::Risks(claim));
                }
            }
            &Primitive::Example(result) => self.path.state.frame_mut().set(result, Value::ZERO),
            Primitive::Require { condition, .. } if self.holds(condition)? => {}
            Primitive::Require { .. } => return Err(Stop::Risks(claim)),
            Primitive::Inspect { pointer, count } => {
                _ = self.require_most(pointer, count, Access::Read)?
            }
            Primitive::Receive { target, count, .. } => {
                if let Some(bytes) = self.require_most(target, count, Access::Write)? {
                    self.fill(bytes, false);
                }
            }
            Primitive::Apart([(a, m), (b, n)]) => {
                let (a, b) = (
                    self.require_most(a, m, Access::Read)?,
                    self.require_most(b, n, Access::Read)?,
                );
                if a.zip(b)
                    .is_some_and(|(a, b)| a.node == b.node && a.start < b.end && b.start < a.end)
                {
                    return Err(Stop::Risks(claim));
                }
            }
            Primitive::Intact(pointer) => {
                if let Value::Pointer(node, _) = self.value(pointer)?
                    && matches!(self.path.state.heap.nodes[node], Node::Freed | Node::Stale)
                {
                    return Err(Stop::Risks(claim));
                }
            }
            Primitive::Live(pointer) => {
                let is_function = self
                    .program
                    .types
                    .pointee(pointer.ty)
                    .is_some_and(|ty| self.program.types[ty] == crate::ir::Type::Function);
                match self.value(pointer)? {
                    Value::Function(_) => {}
                    _ if is_function => return Err(Stop::Risks(claim)),
                    Value::ZERO => {}
                    pointer => {
                        _ = self
                            .require(pointer, 1, Access::Read, claim)
                            .map_err(doubted)?
                    }
                }
            }
            &Primitive::Find {
                result,
                ref pointer,
                ref byte,
                ref limit,
            } => self.find(result, pointer, byte, limit)?,
            &Primitive::Compare { result, .. } => self.path.state.frame_mut().forget(result),
        }
        Ok(())
    }

    /// The bytes that the count covers at its greatest. Nothing if that is zero.
    fn require_most(&mut self, pointer: &Expr, count: &Expr, access: Access) -> Step<Option<Bits>> {
        let start = (self.value(pointer)?, pointer);
        match self.value(count)? {
            Value::Number(range, _) if range.count() > 1 => self
                .require_range(start, range.high, access)
                .map(Some)
                .map_err(doubted),
            _ => self.require_bytes(pointer, count, access),
        }
    }

    /// The position lies between the first byte that may have the value and the first that surely has it.
    fn find(&mut self, result: LocalId, start: &Expr, byte: &Expr, limit: &Expr) -> Step {
        let (pointer, claim) = (self.value(start)?, self.memory_claim(None));
        let (Value::Number(wanted, _), Value::Number(limit, _)) =
            (self.value(byte)?, self.value(limit)?)
        else {
            return Err(Stop::Unmodelled);
        };
        if self.leads_outside(pointer) {
            return Err(Stop::Risks(claim));
        }
        let bytes = Range::new(0, 255);
        let (wanted, mut position, mut earliest) = (wanted.wrapped(bytes), 0, limit.low);
        while position < limit.high {
            let bits = self
                .require(self.moved(pointer, position)?, 1, Access::Read, claim)
                .map_err(doubted)?;
            let held = match self.object(bits.node).slice(bits.start, bits.end).next() {
                Some(super::Cell {
                    width: 8,
                    value: Value::Number(range, _),
                    ..
                }) => range.wrapped(bytes),
                _ => bytes,
            };
            if held.meets(wanted) {
                earliest = earliest.min(position);
            }
            if held == wanted && held.count() == 1 {
                break;
            }
            // Up to the next cell nothing is known either, so only the last byte before it is looked at.
            let cells = &self.object(bits.node).cells;
            let next = cells.get(cells.partition_point(|it| it.start < bits.end));
            let blank = next.map_or(i128::MAX, |it| i128::from((it.start - bits.end) / 8));
            position += match held == bytes {
                true => blank.min(limit.high - 1 - position).max(1),
                false => 1,
            };
        }
        self.stay_in_member((pointer, start), limit.high.min(position + 1))?;
        self.path
            .state
            .frame_mut()
            .set(result, Value::Number(Range::new(earliest, position), None));
        Ok(())
    }
}

/// A check that asks more than some runs do cannot end them.
fn doubted(stop: Stop) -> Stop {
    match stop {
        Stop::Fails(claim) => Stop::Risks(claim),
        other => other,
    }
}
