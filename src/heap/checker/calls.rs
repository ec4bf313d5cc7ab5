//! Calls and returns, with the frames that a recursion suspends.

use super::evaluate::Evaluator;
use super::execute::{Executor, Next};
use super::instructions::Passed;
use super::path::{Step, Stop};
use super::{Frame, Node, NodeId, Path, State, Value};
use crate::base::Id;
use crate::ir::{Claim, ClaimKind, Expr, Function, FunctionId, InstructionKind, LocalId};

impl<'a> Executor<'a> {
    pub(super) fn keep_only(&self, frame: &mut Frame, is_live: impl Fn(LocalId) -> bool) {
        let function = &self.program.functions[frame.site.function];
        (frame.locals).retain(|&(local, _)| holds_block(function, local) || is_live(local));
    }

    /// Forgets the locals that are not read from this instruction of the frame's block on.
    fn trim(&self, frame: &mut Frame, index: u32) {
        let site = frame.site;
        let function = &self.program.functions[site.function];
        let live = (self.flow(site.function)).live_from(function, self.block(site), index as usize);
        self.keep_only(frame, |local| live.contains(&local));
    }

    pub(super) fn call<'p>(
        &'p self,
        evaluator: &mut Evaluator<'p>,
        callee: &Expr,
        arguments: &[Expr],
    ) -> Step<Next> {
        let id = match evaluator.value(callee)? {
            Value::Function(id) => id,
            _ => return Err(Stop::Risks(evaluator.memory_claim(None))),
        };
        let function = &self.program.functions[id];
        let fits = |(&parameter, argument): (&LocalId, &Expr)| {
            let (types, ty) = (&self.program.types, function.locals[parameter].ty);
            ty == argument.ty || types.pointee(ty).and(types.pointee(argument.ty)).is_some()
        };
        let mut pairs = function.parameters.iter().zip(arguments);
        if arguments.len() < function.parameters.len() || !pairs.all(fits) {
            return Err(Stop::Unmodelled);
        }
        let passed = arguments.iter().map(|argument| evaluator.pass(argument));
        let passed = passed.collect::<Step<Vec<Passed>>>()?;
        // A contract makes claims of its own, and those are for the prover.
        if function.contract.is_some() || function.body.is_none() {
            let claim = evaluator.memory_claim(None);
            evaluator.pass_over(claim).map_err(|_| Stop::Unmodelled)?;
        }
        if function.body.is_none() {
            let is_data = |it: &Passed| matches!(it, Passed::Scalar(value) if !matches!(value, Value::Function(_)));
            if function.may_keep_arguments(&self.program.types) || !passed.iter().all(is_data) {
                return Err(Stop::Unmodelled);
            }
            let frame = evaluator.path.state.frame_mut();
            let call = &self.block(frame.site).instructions[frame.site.index as usize];
            if let InstructionKind::Call {
                result: Some(local),
                ..
            } = call.kind
            {
                if holds_block(evaluator.function, local) {
                    return Err(Stop::Unmodelled);
                }
                frame.forget(local);
            }
            frame.site.index += 1;
            return Ok(Next::GoOn);
        }

        let State { heap, frames, .. } = &mut evaluator.path.state;
        let caller = frames.last_mut().expect("a call has a caller");
        self.trim(caller, caller.site.index + 1);
        let earlier = frames.iter().position(|frame| frame.site.function == id);
        let mut suspended = None;
        for mut frame in frames.split_off(earlier.unwrap_or(frames.len())) {
            // Only the first of them can have a suspended caller that is not linked in here.
            if suspended.is_some() && frame.caller.is_some() {
                return Err(Stop::Unmodelled);
            }
            frame.caller = frame.caller.or(suspended);
            let object = frame.suspend(|local| self.width(frame.site.function, local));
            suspended = Some(heap.nodes.push(Node::Object(object.into())));
        }
        frames.push(Frame::new(id, suspended));
        evaluator.function = function;
        for (&parameter, passed) in function.parameters.iter().zip(passed) {
            evaluator.receive(parameter, passed)?;
        }
        if earlier.is_none() {
            return Ok(Next::GoOn);
        }
        self.trim(evaluator.path.state.frame_mut(), 0);
        Ok(Next::Pause)
    }

    pub fn width(&self, function: FunctionId, local: LocalId) -> u32 {
        let (types, function) = (&self.program.types, &self.program.functions[function]);
        match holds_block(function, local) {
            true => types.pointer_width(),
            false => (types.size(function.locals[local].ty) as u32 * 8).min(super::SLOT),
        }
    }

    pub(super) fn leave(&self, path: &mut Path) -> Step<Next> {
        let Frame { site, caller, .. } = *path.state.frame();
        let function = &self.program.functions[site.function];
        let nodes = &path.state.heap.nodes;
        let blocks =
            (path.state.frame().locals.iter()).filter(|local| holds_block(function, local.0));
        let blocks: Vec<NodeId> = blocks.filter_map(|local| local.1.target()).collect();
        if let Some(&node) = blocks
            .iter()
            .chain(&caller)
            .find(|&&node| nodes[node] == Node::Folded)
        {
            return Err(Stop::Unfold(node));
        }
        let result = match function.result {
            Some(local) => {
                let ty = function.locals[local].ty;
                let place = crate::ir::Place::new(crate::ir::PlaceKind::Local(local), ty);
                Some((
                    ty,
                    self.evaluator(path, function.span)
                        .pass(&Expr::read(place))?,
                ))
            }
            None => None,
        };
        let state = &mut path.state;
        let locals = state
            .frame()
            .locals
            .iter()
            .filter(|local| holds_block(function, local.0));
        for node in locals
            .filter_map(|local| local.1.target())
            .collect::<Vec<_>>()
        {
            state.release(node);
        }
        if state.frames.len() == 1 && caller.is_none() {
            let returned: Vec<NodeId> = match &result {
                Some((_, Passed::Scalar(value))) => value.target().into_iter().collect(),
                Some((_, Passed::Aggregate(cells))) => cells
                    .iter()
                    .filter_map(|cell| cell.value.target())
                    .collect(),
                None => Vec::new(),
            };
            if returned
                .iter()
                .any(|&node| state.heap.nodes[node].is_dead())
            {
                return Err(Stop::Risks(Claim::new(ClaimKind::Memory, function.span)));
            }
            if self.explores() {
                let scalar = match result {
                    Some((_, Passed::Scalar(value))) => Some(value),
                    _ => None,
                };
                self.evaluator(path, function.span).hand_out(scalar);
            }
            return Err(Stop::Finishes {
                roots: path.state.globals().chain(returned).collect(),
                is_return: true,
            });
        }
        state.frames.pop();
        if let Some(node) = caller {
            let suspended = std::mem::replace(&mut state.heap.nodes[node], Node::Stale);
            let frame = suspended.object().and_then(|object| Frame::resume(object));
            state.frames.push(frame.ok_or(Stop::Unmodelled)?);
        }
        let site = state.frame().site;
        let call = &self.block(site).instructions[site.index as usize];
        if let InstructionKind::Call {
            result: Some(local),
            ..
        } = call.kind
        {
            let mut evaluator = self.evaluator(path, call.span);
            let (types, wanted) = (&self.program.types, evaluator.function.locals[local].ty);
            match result {
                Some((ty, passed))
                    if ty == wanted || types.pointee(ty).and(types.pointee(wanted)).is_some() =>
                {
                    // The frame is gone, so the return cannot be run afresh.
                    evaluator
                        .receive(local, passed)
                        .map_err(|_| Stop::Unmodelled)?;
                }
                _ => return Err(Stop::Unmodelled),
            }
        }
        let frame = path.state.frame_mut();
        frame.site.index += 1;
        if caller.is_none() {
            return Ok(Next::GoOn);
        }
        self.trim(frame, frame.site.index);
        Ok(Next::Pause)
    }
}

/// Whether the frame keeps, for this local, the address of a block that dies with it.
pub(super) fn holds_block(function: &Function, local: LocalId) -> bool {
    let local = function.locals.get(local.index());
    local.is_none_or(|local| local.in_memory)
}
