//! The states in which a run starts, and what it owes when it returns.

use super::chains::Chains;
use super::evaluate::{Bits, LARGEST};
use super::execute::{Executor, Next};
use super::path::Step;
use super::{Cell, Frame, Heap, Node, NodeId, Object, Path, State, Storage, Value};
use crate::ir::{Global, GlobalId, Leaf, Program};

/// The entry's frame has an index from this one on while the heap on entry is being built, with one for each anchor.
pub(super) const PROLOGUE: u32 = u32::MAX / 2;
/// Its index while the axioms are being checked.
pub(super) const EPILOGUE: u32 = u32::MAX;

impl<'a> Executor<'a> {
    /// Whether nothing is left on return but globals, and no pointer in them or in the result can dangle.
    pub(super) fn leaves_nothing(&self, state: &State) -> bool {
        let Program { types, globals, .. } = self.program;
        let entry = &self.program.functions[self.entry];
        let has_pointer = |ty| types.contains(ty, &|part| types.pointee(part).is_some());
        let is_sound = |object: &Object, leaf: Leaf| {
            let (Some(pointee), bits) = (types.pointee(leaf.ty), types.bit_range(leaf)) else {
                return true;
            };
            let cell = object.slice(bits.start as u32, bits.end as u32).next();
            let whole = cell.filter(|cell| cell.width == types.pointer_width());
            match whole.map(|cell| cell.value) {
                Some(Value::ZERO | Value::Function(_)) => true,
                Some(Value::Pointer(node, offset @ 0..)) => (state.heap.nodes[node].object())
                    .and_then(|target| target.ty)
                    .is_some_and(|ty| {
                        types.has_at(ty, offset as u64, pointee)
                            || offset == 0 && types.is_raw(pointee)
                    }),
                _ => false,
            }
        };
        let is_tidy = |(id, global): (GlobalId, &Global)| {
            let is_touched = entry.is_main() || self.survey.mentions.globals.contains(&id);
            !(is_touched && has_pointer(global.ty))
                || (state.heap.nodes[NodeId::of_global(id)].object()).is_some_and(|object| {
                    let leaves = types.leaves(global.ty, 0..object.size.into());
                    leaves.into_iter().all(|leaf| is_sound(object, leaf))
                })
        };
        let mut others = state.heap.nodes.iter().skip(1 + globals.len());
        !others.any(Node::is_live)
            && (entry.result).is_none_or(|result| !has_pointer(entry.locals[result].ty))
            && globals.entries().all(is_tidy)
    }

    /// The parameters hold anything, and so do the globals unless the entry is `main`.
    pub fn start(&self) -> Option<State> {
        let Program { globals, types, .. } = self.program;
        let function = Some(&self.program.functions[self.entry]).filter(|entry| {
            entry.body.is_some() && (!self.has_footprint() || self.holds_all_it_uses())
        })?;
        let mut path = Path::new(State {
            heap: Heap::default(),
            frames: vec![Frame::new(self.entry, None)],
            has_garbage: false,
        });
        let mut evaluator = self.evaluator(&mut path, function.span);
        for (id, global) in globals.entries() {
            let storage = if global.is_constant {
                Storage::Constant(id)
            } else {
                Storage::Global(id)
            };
            evaluator
                .create(storage, types.size(global.ty).into(), Some(global.ty))
                .ok()?;
        }
        for (id, global) in globals.entries() {
            let is_known = function.is_main() || global.is_constant;
            let node = NodeId::of_global(id);
            let Some(initial) = global.initial.as_ref().filter(|_| is_known) else {
                if self.survey.mentions.globals.contains(&id) && !global.is_constant {
                    evaluator.leave_unexplored(node, global.ty);
                }
                continue;
            };
            let end = evaluator.object(node).size * 8;
            evaluator.fill(
                Bits {
                    node,
                    start: 0,
                    end,
                },
                true,
            );
            for scalar in initial
                .iter()
                .filter(|scalar| i128::from(scalar.offset) < LARGEST)
            {
                (scalar.count == 1).then_some(())?;
                let whole = (0, types.size(scalar.value.ty) as u32 * 8);
                let (shift, width) = scalar.bits.map_or(whole, |bits| (bits.shift, bits.width));
                let start = scalar.offset as u32 * 8 + shift;
                let value = evaluator.value(&scalar.value).ok();
                let cell = value.map(|value| Cell {
                    start,
                    width,
                    value,
                });
                evaluator
                    .object_mut(node)
                    .overwrite(start, start + width, cell);
            }
        }
        if self.is_open() {
            evaluator.create(Storage::Anchors, 0, None).ok()?;
            match self.explores() {
                true => evaluator.leave_parameters_unexplored(),
                false => path.state.frame_mut().site.index = PROLOGUE,
            }
        }
        Some(path.state)
    }

    pub(super) fn enter(&self, path: &mut Path, chains: &Chains) -> Step<Next> {
        let stage = (path.state.frame().site.index - PROLOGUE) as usize;
        let keeper = NodeId::keeper(self.program);
        let mut evaluator = self.evaluator(path, self.program.functions[self.entry].span);
        let is_done = evaluator.grow(chains, stage, keeper)?;
        if is_done {
            evaluator.assume_requires()?;
        }
        let index = &mut path.state.frame_mut().site.index;
        if is_done {
            *index = 0;
        } else if stage < chains.anchors() {
            *index += 1;
        } else {
            return Ok(Next::Pause);
        }
        Ok(Next::GoOn)
    }

    /// Where the checking of the axioms starts. A global that is never mentioned is not known here, and is as it was.
    pub(super) fn audits_from(
        &self,
        path: &Path,
        roots: Vec<NodeId>,
    ) -> impl Iterator<Item = Path> {
        let is_main = self.program.functions[self.entry].is_main();
        let is_known = move |&node: &NodeId| match path.state.heap.nodes[node]
            .object()
            .map(|object| object.storage)
        {
            Some(Storage::Global(id) | Storage::Constant(id)) => {
                is_main || self.survey.mentions.globals.contains(&id)
            }
            _ => true,
        };
        roots.into_iter().filter(is_known).map(|root| {
            let mut path = path.clone();
            let frame = path.state.frame_mut();
            *frame = Frame::new(self.entry, Some(root));
            frame.site.index = EPILOGUE;
            path
        })
    }
}
