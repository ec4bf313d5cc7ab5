//! Where places lie, and how pointers move within their objects.

use super::evaluate::{Evaluator, LARGEST};
use super::path::{Step, Stop};
use super::{NodeId, Range, Storage, Value};
use crate::ir::{Claim, Expr, ExprKind, FieldId, LocalId, Place, PlaceKind, Type, TypeId};

/// A pointer, to which up to `slack` bytes may have to be added.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub pointer: Value,
    pub slack: i128,
}

impl Evaluator<'_> {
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

    pub(super) fn pointer(&mut self, expr: &Expr, may_be_vague: bool) -> Step<Address> {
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
    pub(super) fn address(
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
}
