//! What each instruction but a call does to a path.

use super::calls::holds_block;
use super::evaluate::{Access, Bits, Evaluator};
use super::path::{Event, Need, Question, Step, Stop};
use super::{Cell, Node, NodeId, Object, Range, State, Storage, Value};
use crate::base::Id;
use crate::ir::{
    Allocation, Claim, ClaimKind, Expr, ExprKind, Instruction, InstructionKind, LocalId,
};

/// What a call hands over.
pub(super) enum Passed {
    Scalar(Value),
    Aggregate(Vec<Cell>),
}

impl Evaluator<'_> {
    pub(super) fn execute(&mut self, instruction: &Instruction) -> Step {
        use InstructionKind::*;
        let (types, site) = (&self.program.types, self.path.state.frame().site);
        let claim = self.memory_claim(None);
        match &instruction.kind {
            Assign(place, value) => match self.pass(value)? {
                Passed::Scalar(value) => self.write(place, value)?,
                Passed::Aggregate(contents) => {
                    let target = self.locate(place, Access::Write)?;
                    self.paste(target, contents);
                }
            },
            Zero(place) if types.is_aggregate(place.ty) => {
                let target = self.locate(place, Access::Write)?;
                self.fill(target, true);
            }
            Zero(place) => self.write(place, Value::ZERO)?,
            &Declare(local) if self.function.locals[local].in_memory => {
                let whole = self.whole(local)?;
                self.fill(whole, false);
            }
            &Declare(local) => self.path.state.frame_mut().forget(local),
            &Choose(local) => {
                let mut range = self.range_of(self.function.locals[local].ty)?;
                if let Some(samples) = &self.path.samples {
                    let samples =
                        Vec::from_iter(samples.iter().filter(|&&sample| range.has(sample)));
                    let question = Question::Number(std::ptr::from_ref(instruction).cast());
                    let position = self
                        .path
                        .guess(question, Range::new(0, samples.len() as i128 - 1))?;
                    range = Range::only(*samples[position as usize]);
                }
                let name = self.path.new_name();
                self.path.note(Event::Chose(site, name, range));
                let value = Value::Number(range, name.filter(|_| range.single().is_none()));
                self.path.state.frame_mut().set(local, value);
            }
            &Retire(local) => self.retire(local)?,
            Assume(condition) if !self.holds(condition)? => return Err(Stop::Ends),
            Assert(ClaimKind::Abort, _)
                if self.path.was_failed
                    || self.path.flags.contains(&crate::ir::Primitive::ANSWERING) => {}
            &Assert(kind, ref condition) if !self.holds(condition)? => {
                return Err(Stop::Fails(Claim::new(kind, self.span)));
            }
            Assume(_) | Assert(..) => {}
            Invariant { .. } if self.links.is_some() => {}
            Invariant { clauses, detached } if clauses.is_empty() && detached.is_empty() => {}
            Invariant { detached, .. } if detached.is_empty() => return Err(Stop::Invariant),
            &Allocate {
                result,
                ref size,
                manner,
            } => {
                let question = Question::Outcome(std::ptr::from_ref(instruction).cast());
                let size = match self.exactly(size) {
                    Err(Stop::Unmodelled) if self.links.is_some() && !manner.on_stack => 0,
                    size => size?,
                };
                self.meet(Claim::new(ClaimKind::Leak, self.span));
                let has_failed = manner.may_fail && self.path.guess(question, Range::TRUTH)? == 1;

                let pointer = if has_failed {
                    Value::ZERO
                } else {
                    self.allocate(size, manner)?
                };

                self.path.note(Event::Allocated(site, pointer.target()));
                self.path.state.frame_mut().set(result, pointer);
            }
            Free(pointer) => {
                if let Some(node) = self.freeable(pointer)? {
                    self.path.state.release(node);
                }
            }
            Relocate { new, old } => {
                let new = self.value(new)?;
                if let Some(node) = self.freeable(old)? {
                    if self.leads_outside(new) {
                        self.bytes_around(old, Access::Read)?;
                    }
                    let target = self.require(new, 0, Access::Write, claim)?;
                    let size = self.object(node).size.min(self.object(target.node).size);
                    let target = self.require(new, size.into(), Access::Write, claim)?;
                    let source =
                        self.require(Value::Pointer(node, 0), size.into(), Access::Read, claim)?;
                    let contents = self.contents(source);
                    self.paste(target, contents);
                    self.path.state.release(node);
                }
            }
            SetBytes {
                target,
                byte,
                count,
            } => {
                let byte = byte.as_ref().map(|byte| self.value(byte)).transpose()?;
                let target = self.require_bytes(target, count, Access::Write)?;
                if let Some(target) = target {
                    self.fill(target, byte == Some(Value::ZERO));
                }
            }
            CopyBytes {
                target,
                source,
                count,
            } => {
                let source = self.require_bytes(source, count, Access::Read)?;
                let target = self.require_bytes(target, count, Access::Write)?;
                if let Some((source, target)) = source.zip(target) {
                    let contents = self.contents(source);
                    self.paste(target, contents);
                }
            }
            Primitive(primitive) => self.primitive(primitive)?,
            AssertAnnotation(_) | Clause(..) if self.links.is_some() => {}
            _ => return Err(Stop::Unmodelled),
        }
        Ok(())
    }

    pub fn require_bytes(
        &mut self,
        pointer: &Expr,
        count: &Expr,
        access: Access,
    ) -> Step<Option<Bits>> {
        let start = (self.value(pointer)?, pointer);
        match self.exactly(count)? {
            0 => Ok(None),
            count => self.require_range(start, count, access).map(Some),
        }
    }

    pub fn require_range(
        &mut self,
        start: (Value, &Expr),
        size: i128,
        access: Access,
    ) -> Step<Bits> {
        let bits = self.require(start.0, size, access, self.memory_claim(None))?;
        self.stay_in_member(start, size).map(|()| bits)
    }

    fn whole(&mut self, local: LocalId) -> Step<Bits> {
        let size = self.program.types.size(self.function.locals[local].ty);
        let pointer = self.begin_life(local)?;
        self.require(
            pointer,
            size.into(),
            Access::Define,
            self.memory_claim(None),
        )
    }

    pub(super) fn pass(&mut self, expr: &Expr) -> Step<Passed> {
        match &expr.kind {
            ExprKind::Read(place) if self.program.types.is_aggregate(expr.ty) => {
                let source = self.locate(place, Access::Read)?;
                Ok(Passed::Aggregate(self.contents(source)))
            }
            _ => self.counted(expr).map(Passed::Scalar),
        }
    }

    pub(super) fn receive(&mut self, local: LocalId, passed: Passed) -> Step {
        match (passed, self.function.locals[local].in_memory) {
            (Passed::Scalar(value), false) => self.path.state.frame_mut().set(local, value),
            (Passed::Aggregate(contents), true) => {
                let whole = self.whole(local)?;
                self.paste(whole, contents);
            }
            _ => return Err(Stop::Unmodelled),
        }
        Ok(())
    }

    fn allocate(&mut self, size: i128, manner: Allocation) -> Step<Value> {
        let storage = if manner.on_stack {
            Storage::Stack { is_constant: false }
        } else {
            Storage::Heap {
                is_owed: !manner.is_stream && self.owed.contains(&self.span),
                is_stream: manner.is_stream,
            }
        };
        let pointer = self.create(storage, size, manner.ty)?;
        let whole = self.require(pointer, size, Access::Write, self.memory_claim(None))?;
        self.fill(whole, manner.is_zeroed);
        if manner.on_stack {
            let frame = self.path.state.frame_mut();
            let after = frame.locals.last().map_or(0, |local| local.0.index() + 1);
            frame.set(LocalId::new(after.max(self.function.locals.len())), pointer);
        }
        Ok(pointer)
    }

    fn retire(&mut self, local: LocalId) -> Step {
        let State { heap, frames, .. } = &mut self.path.state;
        let frame = frames.last_mut().expect("a run has its entry's frame");
        let Some(pointer @ Value::Pointer(node, _)) = frame.get(local) else {
            return Ok(());
        };
        let is_holder = |&(other, value): &(LocalId, Value)| {
            value == pointer && holds_block(self.function, other)
        };
        if let Some(position) = frame.locals.iter().position(is_holder) {
            if heap.nodes[node] == Node::Folded {
                return Err(Stop::Unfold(node));
            }
            frame.locals.remove(position);
            self.path.state.release(node);
        }
        Ok(())
    }

    /// The block that `free` would release. Nothing for NULL.
    fn freeable(&mut self, pointer: &Expr) -> Step<Option<NodeId>> {
        let (value, claim) = (self.value(pointer)?, self.memory_claim(None));
        if matches!(value, Value::Number(Range::ZERO, _)) {
            return Ok(None);
        }
        // A pointer that leads outside may have freed it.
        if self.leads_outside(value) {
            self.pass_over(claim)?;
        }
        let Bits { node, start, .. } = self.require(value, 0, Access::Write, claim)?;
        match self.object(node) {
            Object {
                storage: Storage::Outside,
                ..
            } => Ok(None),
            Object {
                storage: Storage::Heap { .. },
                ..
            } if start == 0 => Ok(Some(node)),
            Object {
                storage: Storage::Entry { .. } | Storage::Given,
                ..
            } if start == 0 => self.need(Need::Freeable, claim).map(|()| Some(node)),
            Object {
                storage: Storage::Entry { .. } | Storage::Global(_),
                ..
            } => Err(Stop::Risks(claim)),
            _ => Err(Stop::Fails(claim)),
        }
    }
}
