//! The values of expressions on a path, and its reads and writes.

use std::rc::Rc;

use super::path::{Event, Need, Question, Remark, Step, Stop};
use super::trees::Links;
use super::{Cell, Node, NodeId, Object, Path, Range, Storage, Value};
use crate::base::Span;
use crate::ir::address::LOWEST_OBJECT;
use crate::ir::{
    Claim, ClaimKind, Comparison, Expr, ExprKind, FieldId, Function, LocalId, Place, PlaceKind,
    Program, Type, TypeId,
};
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

/// A pointer, to which up to `slack` bytes may have to be added.
#[derive(Clone, Copy)]
struct Address {
    pointer: Value,
    slack: i128,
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
    fn format(&self, ty: TypeId) -> Step<(u32, Sign)> {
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
    fn convert(&mut self, value: Value, all: Range) -> Value {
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

    fn has_rows(&self, node: NodeId) -> bool {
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

    pub fn moved(&self, pointer: Value, bytes: i128) -> Step<Value> {
        match pointer {
            _ if bytes == 0 => Ok(pointer),
            Value::Pointer(node, offset) if (i128::from(offset) + bytes).abs() < LARGEST => {
                Ok(Value::Pointer(node, offset + bytes as i32).renamed(|node| node))
            }
            Value::Number(range, _) => {
                let moved = Range::new(range.low + bytes, range.high + bytes);
                let all = self.range_of(TypeId::VOID_POINTER)?;
                Ok(Value::Number(moved.wrapped(all), None))
            }
            _ => Err(Stop::Unmodelled),
        }
    }

    /// Returns the indices too.
    fn advance(
        &mut self,
        from: Address,
        index: &Expr,
        element: TypeId,
        may_be_vague: bool,
    ) -> Step<(Address, Range)> {
        let size = i128::from(self.program.types.size(element));
        if size >= LARGEST {
            return Err(Stop::Unmodelled);
        }
        let indices = match self.value(index)? {
            Value::Number(range, _) if self.leads_outside(from.pointer) => {
                let pointer = Value::Number(self.range_of(TypeId::VOID_POINTER)?, None);
                return Ok((Address { pointer, slack: 0 }, range));
            }
            Value::Number(range, _) if may_be_vague => range,
            _ => Range::only(self.exactly(index)?),
        };
        let address = Address {
            pointer: self.moved(from.pointer, indices.low * size)?,
            slack: from.slack + (indices.count() - 1) * size,
        };
        Ok((address, indices))
    }

    fn pointer(&mut self, expr: &Expr, may_be_vague: bool) -> Step<Address> {
        let ExprKind::Advance(base, count) = &expr.kind else {
            let pointer = self.value(expr)?;
            return Ok(Address { pointer, slack: 0 });
        };
        let element = self.program.types.pointee(base.ty).unwrap_or(TypeId::VOID);
        let start = self.pointer(base, may_be_vague)?;
        let moved = self.advance(start, count, element, may_be_vague)?.0;
        // A pointer does not remember its member, so it must not even come to the start of the next.
        // One that has been cast to bytes is held to that only if the array is named on the spot.
        let named = base.before_casts();
        let own = match &named.kind {
            ExprKind::AddressOf(place) if matches!(place.kind, PlaceKind::Field(..)) => {
                Some(place.ty)
            }
            _ => Some(element).filter(|&element| {
                std::ptr::eq(named, &**base) || !self.program.types.is_raw(element)
            }),
        };
        let size = |ty| self.program.types.size(self.program.types.element(ty));
        let member = |pointer, more| {
            let like = size(own?);
            self.member_array(pointer, more, |ty| size(ty) == like)
        };
        if let Some(first @ Some(_)) = member(start.pointer, 0)
            && [0, moved.slack]
                .iter()
                .any(|&more| member(moved.pointer, more).is_some_and(|other| other != first))
        {
            return Err(Stop::Unmodelled);
        }
        Ok(moved)
    }

    /// Stops the path if so many bytes would leave the member array of scalars in which they start. A pointer does not
    /// remember its member, so only the type that it had before any cast to `void *` shows that it means a whole struct.
    pub fn stay_in_member(&self, (pointer, expr): (Value, &Expr), size: i128) -> Step {
        let (types, Value::Pointer(node, offset)) = (&self.program.types, pointer) else {
            return Ok(());
        };
        let is_scalar = |ty| !types.is_aggregate(types.element(ty));
        let Some(Some((start, field))) = self.member_array(pointer, 0, is_scalar) else {
            return Ok(());
        };
        let viewed = types.pointee(expr.before_void_cast().ty);
        let is_whole = viewed == Some(TypeId::VOID) && size >= self.object(node).size.into();
        let fits = types.member_length(field).is_none()
            || i128::from(offset) + size <= (start + types.size(types[field].ty)).into();
        (fits || is_whole || !viewed.is_none_or(is_scalar))
            .then_some(())
            .ok_or(Stop::Unmodelled)
    }

    /// If a scalar lies so many bytes after the pointer, in an object that has a type: the start and the field of the
    /// member array around it whose type is wanted, if there is one.
    pub fn member_array(
        &self,
        pointer: Value,
        more: i128,
        is_wanted: impl Fn(TypeId) -> bool,
    ) -> Option<Option<(u64, FieldId)>> {
        let (types, Value::Pointer(node, offset)) = (&self.program.types, pointer) else {
            return None;
        };
        let object = self.path.state.heap.nodes[node].object()?;
        let (mut ty, offset) = (object.ty?, u64::try_from(i128::from(offset) + more).ok()?);
        let mut rest =
            Some(offset).filter(|&offset| offset < object.size.into())? % types.size(ty).max(1);
        types.leaves(ty, rest..rest + 1).first()?;
        while let Some(record) = types.record(types.element(ty)) {
            rest %= record.size.max(1);
            let &field = record.fields.iter().find(|&&id| {
                (types[id].offset..types[id].offset + types.size(types[id].ty)).contains(&rest)
            })?;
            (ty, rest) = (types[field].ty, rest - types[field].offset);
            if matches!(types[ty], Type::Array(..)) && is_wanted(ty) {
                return Some(Some((offset - rest, field)));
            }
        }
        Some(None)
    }

    pub fn address_of(&mut self, place: &Place) -> Step<Value> {
        Ok(self.address(place, None, false)?.pointer)
    }

    /// With a claim, the place is about to be accessed, so its indices must be within their arrays.
    fn address(
        &mut self,
        place: &Place,
        claim: Option<Claim>,
        may_be_vague: bool,
    ) -> Step<Address> {
        let types = &self.program.types;
        let exact = |pointer| Address { pointer, slack: 0 };
        match &place.kind {
            &PlaceKind::Local(local) => self.begin_life(local).map(exact),
            &PlaceKind::Global(global) => Ok(exact(Value::Pointer(NodeId::of_global(global), 0))),
            PlaceKind::Dereference(pointer, _) => self.pointer(pointer, may_be_vague),
            &PlaceKind::Field(_, field) if types[field].is_ghost => Err(Stop::Unmodelled),
            &PlaceKind::Field(ref outer, field) => {
                let (record, outer) = (outer.ty, self.address(outer, claim, may_be_vague)?);
                if let Some(claim) = claim {
                    self.note_member(outer.pointer, record, claim);
                }
                let pointer = self.moved(outer.pointer, types[field].offset.into())?;
                Ok(Address { pointer, ..outer })
            }
            PlaceKind::Index(array, index, _) => {
                let start = self.address(array, claim, may_be_vague)?;
                let (address, indices) = self.advance(start, index, place.ty, may_be_vague)?;
                match claim.zip(types.checked_length(array)) {
                    Some((claim, length)) if indices.low < 0 || indices.high >= length.into() => {
                        Err(Stop::Risks(claim))
                    }
                    None if matches!(array.kind, PlaceKind::Field(..))
                        && (types.checked_length(array)).is_some_and(|length| {
                            indices.low < 0 || indices.high >= length.into()
                        }) =>
                    {
                        Err(Stop::Unmodelled)
                    }
                    _ => Ok(address),
                }
            }
        }
    }

    /// The address of a local in memory.
    pub fn begin_life(&mut self, local: LocalId) -> Step<Value> {
        if let Some(pointer) = self.path.state.frame().get(local) {
            return Ok(pointer);
        }
        let ty = self.function.locals[local].ty;
        let is_constant = self.function.is_constant(local);
        let pointer = self.create(
            Storage::Stack { is_constant },
            self.program.types.size(ty).into(),
            Some(ty),
        )?;
        self.path.state.frame_mut().set(local, pointer);
        Ok(pointer)
    }

    pub fn create(&mut self, storage: Storage, size: i128, ty: Option<TypeId>) -> Step<Value> {
        if size >= LARGEST {
            return Err(Stop::Unmodelled);
        }
        let nodes = &mut self.path.state.heap.nodes;
        let is_new = !matches!(storage, Storage::Given | Storage::Outside);
        let freed = nodes.iter_mut().filter(|it| is_new && **it == Node::Freed);
        freed.for_each(|node| *node = Node::Stale);
        let object = Object {
            storage,
            size: size as u32,
            ty,
            cells: Vec::new(),
        };
        let (block, node) = (object.counted_as(), nodes.push(Node::Object(object.into())));
        self.path.state.recount(block, 1);
        Ok(Value::Pointer(node, 0))
    }

    pub fn object(&self, node: NodeId) -> &Object {
        let object = self.path.state.heap.nodes[node].object();
        object.expect("an access has been allowed")
    }

    pub fn object_mut(&mut self, node: NodeId) -> &mut Object {
        match &mut self.path.state.heap.nodes[node] {
            Node::Object(object) => Rc::make_mut(object),
            _ => unreachable!("an access has been allowed"),
        }
    }

    pub fn memory_claim(&self, place: Option<&Place>) -> Claim {
        let site = place.and_then(Place::fault_site).unwrap_or(self.span);
        Claim::new(ClaimKind::Memory, site)
    }

    /// Stops the path unless it may access so many bytes there.
    pub fn require(
        &mut self,
        pointer: Value,
        size: i128,
        access: Access,
        claim: Claim,
    ) -> Step<Bits> {
        self.meet(claim);
        let (node, offset) = match pointer {
            Value::Number(range, _) if range.low >= 0 && range.high < LOWEST_OBJECT.into() => {
                return Err(self.meet_null(claim));
            }
            _ if self.leads_outside(pointer) && (size > 0 || pointer.target().is_none()) => {
                return self.outside(size, claim);
            }
            Value::Pointer(node, offset) => (node, i128::from(offset)),
            _ => return Err(Stop::Risks(claim)),
        };
        if self.has_rows(node) {
            self.path.remarks.push(Remark::Matrix(claim));
        }
        match &self.path.state.heap.nodes[node] {
            Node::Folded => Err(Stop::Unfold(node)),
            Node::Freed | Node::Stale => Err(Stop::Fails(claim)),
            Node::Outside => Err(Stop::Unmodelled),
            Node::Object(object) => {
                let is_inside = offset >= 0 && offset + size <= object.size.into();
                match object.storage {
                    Storage::Heap { .. } | Storage::Stack { .. } if !is_inside => {
                        Err(Stop::Fails(claim))
                    }
                    // A global may be larger than its declaration shows.
                    _ if !is_inside => Err(Stop::Risks(claim)),
                    Storage::Constant(_) | Storage::Stack { is_constant: true }
                        if access == Access::Write =>
                    {
                        Err(Stop::Risks(claim))
                    }
                    storage => {
                        let (first, last) = (offset as u32, (offset + size) as u32);
                        if let Storage::Entry { start, end } = storage
                            && size > 0
                            && (first < start || last > end)
                        {
                            self.need(Need::Contained, claim)?;
                        }
                        let bits = Bits {
                            node,
                            start: first * 8,
                            end: last * 8,
                        };
                        self.open_slots(bits, access).map(|()| bits)
                    }
                }
            }
        }
    }

    /// Stops the path unless each slot among the bits has a cell of its own, or dangles and is about to be overwritten.
    fn open_slots(&self, Bits { node, start, end }: Bits, access: Access) -> Step {
        let object = self.object(node);
        for cell in object.cells[object.overlapping(start, end)]
            .iter()
            .filter(|_| start < end)
        {
            let Value::Slots(slots) = cell.value else {
                continue;
            };
            if end - start <= slots.width {
                let before = start.saturating_sub(cell.start) / slots.width;
                return Err(Stop::Open(node, cell.start + before * slots.width, slots));
            }
            let is_covered = start <= cell.start && cell.end() <= end;
            if !(access != Access::Read && slots.target.is_none() && is_covered) {
                return Err(Stop::Unmodelled);
            }
        }
        Ok(())
    }

    pub fn meet(&mut self, claim: Claim) {
        self.path
            .remarks
            .extend(self.links.map(|_| Remark::Met(claim)));
    }

    pub fn need(&mut self, need: Need, claim: Claim) -> Step {
        if self.program.safety.is_strict {
            return Err(Stop::Risks(claim));
        }
        self.path.remarks.push(Remark::Need(claim.site, need));
        Ok(())
    }

    pub fn locate(&mut self, place: &Place, access: Access) -> Step<Bits> {
        let types = &self.program.types;
        let claim = self.memory_claim(Some(place));
        let pointer = self.address(place, Some(claim), false)?.pointer;
        let access = match (access, &place.root().kind) {
            (Access::Write, PlaceKind::Local(_)) => Access::Define,
            _ => access,
        };
        if let PlaceKind::Field(_, field) = place.kind
            && let Some(field) = types[field].bits
        {
            let size = (field.shift + field.width).div_ceil(8);
            let bytes = self.require(pointer, size.into(), access, claim)?;
            let start = bytes.start + field.shift;
            let end = start + field.width;
            return Ok(Bits {
                start,
                end,
                ..bytes
            });
        }
        let size = types.size(place.ty).into();
        let bits = self.require(pointer, size, access, claim)?;
        if let PlaceKind::Dereference(expr, _) = &place.kind {
            self.stay_in_member((pointer, expr), size)?;
        }
        Ok(bits)
    }

    /// The bits among which an integer lies, if its index has several values and all are in bounds.
    fn locate_vaguely(&mut self, place: &Place, access: Access) -> Step<Option<Bits>> {
        let is_indexed = |place: &Place| match &place.kind {
            PlaceKind::Dereference(pointer, _) => matches!(pointer.kind, ExprKind::Advance(..)),
            kind => matches!(kind, PlaceKind::Index(..)),
        };
        let mut outward = std::iter::successors(Some(place), |place| match &place.kind {
            PlaceKind::Field(outer, _) => Some(outer),
            _ => None,
        });
        if self.program.types.pointee(place.ty).is_some() || !outward.any(is_indexed) {
            return Ok(None);
        }
        let claim = self.memory_claim(Some(place));
        let size = i128::from(self.program.types.size(place.ty));
        let is_bit_field = matches!(place.kind, PlaceKind::Field(_, field) if self.program.types[field].bits.is_some());
        let bits = match self.address(place, Some(claim), true) {
            Ok(address) if address.slack == 0 || is_bit_field => return Ok(None),
            Ok(address) => self.require(address.pointer, address.slack + size, access, claim),
            Err(stop) => Err(stop),
        };
        match bits {
            Ok(bits) => {
                let mut cells = self.object(bits.node).slice(bits.start, bits.end);
                Ok(cells
                    .all(|cell| cell.value.target().is_none() && cell.value != Value::Unexplored)
                    .then_some(bits))
            }
            Err(Stop::Fails(_) | Stop::Risks(_) | Stop::Unmodelled) => Ok(None),
            Err(split) => Err(split),
        }
    }

    fn register(&self, place: &Place) -> Option<LocalId> {
        match place.kind {
            PlaceKind::Local(local) if !self.function.locals[local].in_memory => Some(local),
            _ => None,
        }
    }

    /// The range of the place's type, or of as many of its bits as a bit-field has.
    fn range_in(&self, place: &Place, bits: Bits) -> Step<Range> {
        let (width, sign) = self.format(place.ty)?;
        Ok(Range::of_width(width.min(bits.end - bits.start), sign))
    }

    /// What is read gets a name, so that a test of it is remembered.
    fn named(&mut self, stored: Option<Value>, all: Range) -> Value {
        match stored.unwrap_or(Value::Number(all, None)) {
            Value::Number(range, None) if range.count() > 1 => {
                Value::Number(range, self.path.new_name())
            }
            value => value,
        }
    }

    pub fn read(&mut self, place: &Place) -> Step<Value> {
        let all = self.range_of(place.ty)?;
        if let Some(local) = self.register(place) {
            let stored = self.path.state.frame().get(local);
            let value = match stored {
                Some(Value::Unexplored) => self.explore(place, None)?,
                _ => self.named(stored, all),
            };
            if stored != Some(value) {
                self.path.state.frame_mut().set(local, value);
            }
            return Ok(self.convert(value, all));
        }
        if self.locate_vaguely(place, Access::Read)?.is_some() {
            return Ok(Value::Number(all, None));
        }
        let bits @ Bits { node, start, end } = self.locate(place, Access::Read)?;
        let (all, width) = (self.range_in(place, bits)?, end - start);
        let object = self.object(node);
        let is_constant = matches!(object.storage, Storage::Constant(_));
        let stored = match object.cells[object.overlapping(start, end)] {
            [] => None,
            [cell] if (cell.start, cell.width) == (start, width) => Some(cell.value),
            _ => {
                let zeros = object
                    .slice(start, end)
                    .filter(|cell| cell.value == Value::ZERO);
                let is_zero = zeros.map(|cell| cell.width).sum::<u32>() == width;
                self.cut_at(bits, true);
                return Ok(Value::Number(if is_zero { Range::ZERO } else { all }, None));
            }
        };
        // A byte that is read as a truth value may hold any number.
        let any = if all == Range::TRUTH {
            Range::of_width(width, Sign::Unsigned)
        } else {
            all
        };
        let value = match stored {
            Some(Value::Unexplored) => self.explore(place, Some((node, start)))?,
            _ => self.named(stored, any),
        };
        if let (None, Value::Number(_, name)) = (stored, value) {
            self.path
                .note(Event::Found(node, start / 8, place.ty, name));
        }
        if stored != Some(value) && !is_constant {
            let cell = Cell {
                start,
                width,
                value,
            };
            self.object_mut(node).overwrite(start, end, [cell]);
        } else if stored != Some(value) {
            return Ok(Value::Number(all, None));
        }
        Ok(self.convert(value, all))
    }

    pub fn write(&mut self, place: &Place, value: Value) -> Step {
        if let Some(local) = self.register(place) {
            self.path.state.frame_mut().set(local, value);
        } else if let Some(Bits { node, start, end }) = self.locate_vaguely(place, Access::Write)? {
            self.object_mut(node).overwrite(start, end, []);
        } else {
            let bits @ Bits { node, start, end } = self.locate(place, Access::Write)?;
            self.cut_at(bits, false);
            let is_whole = u64::from(end - start) == self.program.types.size(place.ty) * 8;
            let value = if is_whole {
                self.as_count(value, place.ty)
            } else {
                value
            };
            let (width, value) = (
                end - start,
                self.convert(value, self.range_in(place, bits)?),
            );
            let cell = Cell {
                start,
                width,
                value,
            };
            let is_link = matches!(&place.kind, PlaceKind::Field(outer, _) if self.program.types.pointee(place.ty) == Some(outer.ty));
            self.note_stored(node, value, is_link);
            self.object_mut(node).overwrite(start, end, [cell]);
        }
        Ok(())
    }

    fn note_stored(&mut self, holder: NodeId, value: Value, is_link: bool) {
        let is_local = |node: NodeId| {
            let object = self.path.state.heap.nodes[node].object();
            object.is_some_and(|it| matches!(it.storage, Storage::Stack { .. }))
        };
        // A list leaves the links stale in the nodes that it has dropped.
        if value.target().is_some_and(is_local) && !is_local(holder) && !is_link {
            self.path.remarks.push(Remark::Exposure);
        }
        if value.target().is_some() && self.object(holder).storage == Storage::Outside {
            self.path.remarks.push(Remark::Disguise);
        }
    }

    /// Notes the addresses of which a piece is about to be taken or left, or that are taken as part of a number.
    fn cut_at(&mut self, Bits { node, start, end }: Bits, is_number: bool) {
        let object = self.object(node);
        let is_cut = |cell: &Cell| {
            !matches!(cell.value, Value::Number(..) | Value::Count(..))
                && (is_number || cell.start < start || cell.end() > end)
        };
        if object.cells[object.overlapping(start, end)]
            .iter()
            .any(is_cut)
        {
            self.path.remarks.push(Remark::Disguise);
        }
    }

    /// With zeros, or else with anything.
    pub fn fill(&mut self, Bits { node, start, end }: Bits, is_zero: bool) {
        let (width, value) = (end - start, Value::ZERO);
        if width > 0 {
            let zeros = is_zero.then_some(Cell {
                start,
                width,
                value,
            });
            self.object_mut(node).overwrite(start, end, zeros);
        }
    }

    /// The cells, counted from the first bit.
    pub fn contents(&mut self, bits @ Bits { node, start, end }: Bits) -> Vec<Cell> {
        self.cut_at(bits, false);
        // A link that is copied unread leads outside from now on, and so does the copy.
        let is_copied =
            |cell: &Cell| cell.value == Value::Unexplored && (start..end).contains(&cell.start);
        if self.object(node).cells.iter().any(is_copied) {
            self.object_mut(node).cells.retain(|cell| !is_copied(cell));
        }
        let cells = self.object(node).slice(start, end);
        cells
            .map(|cell| Cell {
                start: cell.start - start,
                ..cell
            })
            .collect()
    }

    pub fn paste(&mut self, Bits { node, start, end }: Bits, contents: Vec<Cell>) {
        if start < end {
            (contents.iter()).for_each(|cell| self.note_stored(node, cell.value, false));
            let cells = contents.into_iter().map(|cell| Cell {
                start: cell.start + start,
                ..cell
            });
            self.object_mut(node).overwrite(start, end, cells);
        }
    }
}
