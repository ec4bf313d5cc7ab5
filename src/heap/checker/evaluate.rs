//! The values of expressions on a path.

use std::rc::Rc;

use super::path::{Question, Remark, Step, Stop};
use super::trees::Links;
use super::{Node, NodeId, Path, Range, Storage, Value};
use crate::base::Span;
use crate::ir::address::LOWEST_OBJECT;
use crate::ir::{Claim, ClaimKind, Comparison, Expr, ExprKind, Function, Program, Type, TypeId};
use crate::logic::bits::{Operator, Sign};

/// Sizes and offsets stay below this, so that bits can be counted in a `u32` and no offset leads into another block.
pub(super) const LARGEST: i128 = 1 << 28;
/// A size or an index with more possible values than this is not split into them.
const MOST_CASES: i128 = 256;

pub(super) struct Evaluator<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    /// That of the instruction.
    pub span: Span,
    /// The allocations whose blocks are owed.
    pub owed: &'a [Span],
    pub counts: bool,
    /// Only if the run explores what it is handed.
    pub links: Option<&'a Links>,
    pub path: &'a mut Path,
    /// What the axiom that is being evaluated speaks of.
    pub subject: Option<Value>,
}

/// Bits of an object that is live and unfolded.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    pub node: NodeId,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// A write to a local by its name, which is how a `const` one gets its value.
    Define,
}

impl Evaluator<'_> {
    /// How a scalar's bits are read as a number.
    pub(super) fn format(&self, ty: TypeId) -> Step<(u32, Sign)> {
        let types = &self.program.types;
        match (types[ty], types.size(ty)) {
            (Type::Bool, _) => Ok((1, Sign::Unsigned)),
            (Type::Int(..) | Type::Pointer(_) | Type::Opaque(_), size @ ..=8) => {
                Ok((size as u32 * 8, types.sign(ty)))
            }
            _ => Err(Stop::Unmodelled),
        }
    }

    pub fn range_of(&self, ty: TypeId) -> Step<Range> {
        let (width, sign) = self.format(ty)?;
        Ok(Range::of_width(width, sign))
    }

    /// The value as one of a type with this range.
    pub(super) fn convert(&mut self, value: Value, all: Range) -> Value {
        match value {
            Value::Number(range, _) if all.covers(range) => value,
            Value::Number(range, _) if all != Range::TRUTH => {
                Value::Number(range.wrapped(all), None)
            }
            Value::Pointer(..) | Value::Function(_) | Value::Count(..)
                if all.count() >> self.program.types.pointer_width() > 0 =>
            {
                value
            }
            _ => self.disguised([value], all),
        }
    }

    /// Some number that has been computed from these values.
    fn disguised(&mut self, sources: impl IntoIterator<Item = Value>, all: Range) -> Value {
        if !sources
            .into_iter()
            .all(|source| matches!(source, Value::Number(..)))
        {
            self.path.remarks.push(Remark::Disguise);
        }
        Value::Number(all, None)
    }

    pub fn value(&mut self, expr: &Expr) -> Step<Value> {
        use ExprKind::*;
        let truth = |holds: bool| Value::number(holds.into());
        Ok(match &expr.kind {
            &Constant(bits) => {
                let (width, sign) = self.format(expr.ty)?;
                Value::number(sign.number(bits & crate::logic::bits::mask(width), width))
            }
            Read(place) => {
                let value = self.read(place)?;
                self.measured(value, expr.ty)?
            }
            // A pointer does not remember its row, so what is done with any matrix is left to the prover.
            AddressOf(place) if let Some(row) = self.program.types.row_of(expr) => {
                let (pointer, size) = (self.address_of(place)?, self.program.types.size(row.ty));
                let nodes = &self.path.state.heap.nodes;
                match pointer.target() {
                    Some(node) if nodes[node] == Node::Folded => return Err(Stop::Unfold(node)),
                    // The object's own bounds are then as tight.
                    Some(node)
                        if nodes[node]
                            .object()
                            .is_some_and(|it| u64::from(it.size) <= size) => {}
                    Some(node) if self.has_rows(node) => self.path.remarks.push(Remark::Row),
                    // So are those of a member.
                    _ if let Some(Some(_)) =
                        self.member_array(pointer, 0, |ty| self.program.types.size(ty) == size) => {
                    }
                    _ => return Err(Stop::Unmodelled),
                }
                pointer
            }
            AddressOf(place) => self.address_of(place)?,
            &Function(function) => Value::Function(function),
            Convert(inner) => {
                let value = self.value(inner)?;
                self.give_type(value, expr.ty)?;
                self.note_cast(value, [inner.ty, expr.ty]);
                self.convert(value, self.range_of(expr.ty)?)
            }
            &Binary(operator, ref a, ref b) => self.binary(expr, operator, a, b)?,
            &Compare(comparison, ref a, ref b) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                let holds = self.compare(expr, comparison, a, b)?;
                self.note_comparison(expr, [a, b], holds);
                truth(holds)
            }
            Not(inner) => truth(!self.holds(inner)?),
            And(a, b) => truth(self.holds(a)? && self.holds(b)?),
            Or(a, b) => truth(self.holds(a)? || self.holds(b)?),
            Choose(condition, then, otherwise) => match self.holds(condition)? {
                true => self.value(then)?,
                false => self.value(otherwise)?,
            },
            Advance(..) => self.pointer(expr, false)?.pointer,
            Distance(a, b) => match (self.value(a)?, self.value(b)?) {
                (Value::Pointer(a, x), Value::Pointer(b, y)) if a == b && a != NodeId::DANGLING => {
                    Value::number((x - y).into())
                }
                (a, b) => {
                    self.refuse_stale([a, b])?;
                    self.disguised([a, b], self.range_of(expr.ty)?)
                }
            },
            Subject => self.subject.ok_or(Stop::Unmodelled)?,
            Member(pointer) => {
                let ty = self
                    .program
                    .types
                    .pointee(pointer.ty)
                    .ok_or(Stop::Unmodelled)?;
                let pointer = self.value(pointer)?;
                self.require_member(pointer, ty).map(|()| truth(true))?
            }
            Unmodelled(..)
                if self
                    .links
                    .and(self.program.types.pointee(expr.ty))
                    .is_some() =>
            {
                return Err(Stop::Unmodelled);
            }
            Unmodelled(..) | Valid(_) => Value::Number(self.range_of(expr.ty)?, None),
            _ => return Err(Stop::Unmodelled),
        })
    }

    pub(super) fn has_rows(&self, node: NodeId) -> bool {
        let (types, object) = (
            &self.program.types,
            self.path.state.heap.nodes[node].object(),
        );
        let is_matrix =
            |ty| matches!(types[ty], Type::Array(row, _) if matches!(types[row], Type::Array(..)));
        (object.and_then(|it| it.ty)).is_some_and(|ty| types.contains(ty, &is_matrix))
    }

    /// A block that came from an allocator of raw memory takes the type of the first pointer to it.
    fn give_type(&mut self, pointer: Value, ty: TypeId) -> Step {
        let types = &self.program.types;
        if let Value::Pointer(node, 0) = pointer
            && let Node::Object(object) = &mut self.path.state.heap.nodes[node]
            && object.ty.is_none()
            && let Some(pointee) = types.pointee(ty).filter(|&pointee| !types.is_raw(pointee))
        {
            Rc::make_mut(object).ty = Some(pointee);
            let block = object.counted_as();
            if self.path.state.recount(block, 1) {
                return Err(Stop::Retry);
            }
        }
        Ok(())
    }

    pub fn holds(&mut self, condition: &Expr) -> Step<bool> {
        let value = self.value(condition)?;
        if self.program.types.pointee(condition.ty).is_some() {
            self.note_comparison(condition, [value, Value::ZERO], false);
        }
        Ok(!self.compare(condition, Comparison::Equal, value, Value::ZERO)?)
    }

    /// Splits the path until the integer has one value.
    pub fn exactly(&mut self, expr: &Expr) -> Step<i128> {
        match self.value(expr)? {
            Value::Number(range, _) if range.count() == 1 => Ok(range.low),
            Value::Number(range, _) if range.count() > MOST_CASES => Err(Stop::Unmodelled),
            Value::Number(range, name @ Some(_)) => Err(Stop::Split(name, range, range.low)),
            Value::Number(range, None) => {
                let question = Question::Number(std::ptr::from_ref(expr).cast());
                self.path.guess(question, range)
            }
            _ => Err(Stop::Unmodelled),
        }
    }

    fn binary(&mut self, whole: &Expr, operator: Operator, a: &Expr, b: &Expr) -> Step<Value> {
        let (width, sign) = self.format(whole.ty)?;
        let all = Range::of_width(width, sign);
        let (x, y) = (self.value(a)?, self.value(b)?);
        if matches!(operator, Operator::Divide(_) | Operator::Remainder(_)) && !self.holds(b)? {
            self.pass_over(Claim::new(ClaimKind::Arithmetic, self.span))?;
            return Err(Stop::Ends);
        }
        let is_address_wide = width == self.program.types.pointer_width();
        let signed = |range: Range| range.wrapped(Range::of_width(width, Sign::Signed)).low;
        Ok(match (operator, x, y) {
            (_, Value::Number(x, _), Value::Number(y, _)) => {
                Value::Number(x.apply(operator, y, width, sign), None)
            }
            (Operator::Add | Operator::Subtract, Value::Pointer(..), Value::Number(y, _))
                if is_address_wide && y.count() == 1 =>
            {
                let direction = if operator == Operator::Add { 1 } else { -1 };
                self.moved(x, direction * signed(y))?
            }
            _ => self
                .refuse_stale([x, y])
                .map(|()| self.disguised([x, y], all))?,
        })
    }

    /// A run that finds a dead address in use again may go on with either object, and nodes cannot say that.
    fn refuse_stale(&self, values: [Value; 2]) -> Step {
        let mut targets = values.into_iter().filter_map(Value::target);
        match targets.any(|node| self.path.state.heap.nodes[node] == Node::Stale) {
            true => Err(Stop::Unmodelled),
            false => Ok(()),
        }
    }

    fn compare(&self, asker: &Expr, comparison: Comparison, a: Value, b: Value) -> Step<bool> {
        use Value::*;
        let is_equality = comparison == Comparison::Equal;
        let no_objects = Range::new(0, LOWEST_OBJECT as i128 - 1);
        let is_small = |value| matches!(value, Number(range, _) if no_objects.covers(range));
        let is_same_node = a.target() == b.target() && a.target() != Some(NodeId::DANGLING);
        if !is_small(a) && !is_small(b) && !is_same_node {
            self.refuse_stale([a, b])?;
        }
        let known = match (a, b) {
            (Number(_, Some(x)), Number(_, Some(y))) if x == y => Some(is_equality),
            (Number(x, _), Number(y, _)) if is_equality && !x.meets(y) => Some(false),
            (Number(x, _), Number(y, _)) if x.high < y.low => Some(true),
            (Number(x, _), Number(y, _)) if !is_equality && x.low >= y.high => Some(false),
            (Number(x, _), Number(y, _)) if x == y && x.count() == 1 => Some(true),
            (Number(x, name @ Some(_)), Number(y, _)) if y.count() == 1 => {
                let last = if x.low < y.low { y.low - 1 } else { y.low };
                return Err(Stop::Split(name, x, last));
            }
            (Number(x, _), Number(y, name @ Some(_))) if x.count() == 1 => {
                let last = if x.low < y.high { x.low } else { x.low - 1 };
                return Err(Stop::Split(name, y, last));
            }
            (Pointer(_, i), Pointer(_, j)) if is_same_node => {
                // Outside an object, the order of two addresses depends on where it lies.
                let is_inside = i >= 0 && j >= 0;
                (is_equality || is_inside).then_some(if is_equality { i == j } else { i < j })
            }
            _ if !is_equality => None,
            (Pointer(a, i), Pointer(b, j))
                if i == j && a != b && !self.are_literals(a, b) && i != 0 =>
            {
                Some(false)
            }
            (Pointer(a, i), Pointer(b, j)) => {
                (!self.may_touch(a, i, b, j)? && !self.may_touch(b, j, a, i)?).then_some(false)
            }
            (Number(x, _), Pointer(..) | Function(_))
            | (Pointer(..) | Function(_), Number(x, _)) => no_objects.covers(x).then_some(false),
            (Function(_), _) | (_, Function(_)) => Some(a == b),
            _ => None,
        };
        let question = Question::Outcome(std::ptr::from_ref(asker).cast());
        known.map_or_else(|| Ok(self.path.guess(question, Range::TRUTH)? == 1), Ok)
    }

    /// Whether addresses in two objects may be equal: one object may follow the other, those that were live on entry may
    /// lie in one block, and literals may share bytes.
    fn may_touch(&self, a: NodeId, i: i32, b: NodeId, j: i32) -> Step<bool> {
        let nodes = &self.path.state.heap.nodes;
        Ok(match &nodes[a] {
            _ if self.are_literals(a, b) => true,
            _ if i == 0 => false,
            Node::Folded => return Err(Stop::Unfold(a)),
            Node::Object(object) if matches!(object.storage, Storage::Entry { .. }) => {
                i < 0 || i as u32 >= object.size
            }
            _ if i < 0 || j != 0 => false,
            Node::Object(object) => i as u32 == object.size,
            _ => true,
        })
    }

    fn are_literals(&self, a: NodeId, b: NodeId) -> bool {
        [a, b].into_iter().all(|node| {
            let storage = self.path.state.heap.nodes[node]
                .object()
                .map(|object| object.storage);
            matches!(storage, Some(Storage::Constant(id)) if self.program.globals[id].is_literal())
        })
    }
}
