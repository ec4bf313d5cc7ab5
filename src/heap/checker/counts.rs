//! Numbers that keep step with how many blocks of one type there are, as the length of a list does.
//!
//! Only owed blocks are counted, since a state says whether it has lost any of those. Only a number as wide as an address
//! can be a count, since a narrower one wraps before memory is full. No predicate has one, so all are in sight.

use std::rc::Rc;

use super::evaluate::Evaluator;
use super::path::{Step, Stop};
use super::{Node, Object, Range, State, Storage, Value};
use crate::ir::{Expr, ExprKind, Type, TypeId};
use crate::logic::bits::Operator;

/// Parts are unfolded until a count is known to be this large, or the heap has this many nodes.
const TOLD_APART: i128 = 2;
const MOST_NODES: usize = 16;
/// Blocks have at least this many bytes, so a count and its constant fit into a signed type.
const SMALLEST: u64 = 4;
const FURTHEST: i32 = 1 << 16;

impl Object {
    /// The type whose count includes it.
    pub fn counted_as(&self) -> Option<TypeId> {
        self.ty.filter(|_| {
            self.storage
                == (Storage::Heap {
                    is_owed: true,
                    is_stream: false,
                })
                && u64::from(self.size) >= SMALLEST
        })
    }
}

impl State {
    /// Keeps the value of each count as a block of this type comes or goes. Says whether there is any.
    pub fn recount(&mut self, block: Option<TypeId>, change: i32) -> bool {
        let is_affected =
            |value: &Value| matches!(*value, Value::Count(ty, _) if Some(ty) == block);
        let objects = self.heap.nodes.iter_mut().filter_map(|node| match node {
            Node::Object(object) if object.cells.iter().any(|cell| is_affected(&cell.value)) => {
                Some(Rc::make_mut(object))
            }
            _ => None,
        });
        let cells = objects
            .flat_map(|object| &mut object.cells)
            .map(|cell| &mut cell.value);
        let locals = self
            .frames
            .iter_mut()
            .flat_map(|frame| &mut frame.locals)
            .map(|local| &mut local.1);
        let mut has_any = false;
        for value in cells.chain(locals).filter(|value| is_affected(value)) {
            if let Value::Count(_, constant) = value {
                *constant -= change;
                has_any = true;
            }
        }
        has_any
    }

    /// The blocks of this type that are unfolded, and whether there can be no others.
    fn census(&self, ty: TypeId) -> (i128, bool) {
        let mut objects = self.heap.nodes.iter().filter_map(Node::object);
        let seen = objects
            .clone()
            .filter(|object| object.counted_as() == Some(ty))
            .count();
        let is_all = !self.has_garbage
            && self.heap.parts.is_empty()
            && objects.all(|object| object.owning_cells().next().is_none());
        (seen as i128, is_all)
    }
}

impl Evaluator<'_> {
    fn can_count(&self, ty: TypeId) -> bool {
        let types = &self.program.types;
        self.counts && matches!(types[ty], Type::Int(width, _) if width == types.pointer_width())
    }

    /// The value of an expression, as a count if it is one with a constant added.
    pub fn counted(&mut self, expr: &Expr) -> Step<Value> {
        if !self.can_count(expr.ty) {
            return self.value(expr);
        }
        let (operand, step) = match &expr.kind {
            ExprKind::Read(place) => return self.read(place),
            ExprKind::Convert(inner) if self.can_count(inner.ty) => (inner, 0),
            ExprKind::Binary(operator @ (Operator::Add | Operator::Subtract), operand, step)
                if let ExprKind::Constant(step @ ..=255) = step.kind =>
            {
                (
                    operand,
                    if *operator == Operator::Add {
                        step as i32
                    } else {
                        -(step as i32)
                    },
                )
            }
            _ => return self.value(expr),
        };
        match self.counted(operand)? {
            Value::Count(ty, constant) if constant.abs() < FURTHEST => {
                Ok(Value::Count(ty, constant + step))
            }
            _ => self.value(expr),
        }
    }

    /// A number that is stored becomes a count if it is that of the blocks like the newest struct.
    pub fn as_count(&self, value: Value, ty: TypeId) -> Value {
        let (state, types) = (&self.path.state, &self.program.types);
        let blocks = state
            .heap
            .nodes
            .iter()
            .filter_map(|node| node.object()?.counted_as());
        let newest = || blocks.rev().find(|&block| types.record(block).is_some());
        match value {
            Value::Number(range, _)
                if self.can_count(ty)
                    && let Some(block) = newest()
                    && range.single().map(|number| (number, true)) == Some(state.census(block)) =>
            {
                Value::Count(block, 0)
            }
            _ => value,
        }
    }

    /// A count as a number of this type. Any other value stays.
    pub fn measured(&self, value: Value, ty: TypeId) -> Step<Value> {
        let Value::Count(block, constant) = value else {
            return Ok(value);
        };
        let ((seen, is_all), nodes) = (self.path.state.census(block), &self.path.state.heap.nodes);
        let (least, constant) = (seen + i128::from(constant), i128::from(constant));
        if least < TOLD_APART
            && nodes.len() < MOST_NODES
            && let Some(node) = nodes.ids().find(|&node| nodes[node] == Node::Folded)
        {
            return Err(Stop::Unfold(node));
        }
        let room = (1 << self.program.types.pointer_width()) / i128::from(SMALLEST);
        let range = Range::new(least, if is_all { least } else { room + constant });
        Ok(Value::Number(range.wrapped(self.range_of(ty)?), None))
    }
}
