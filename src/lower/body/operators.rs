//! Arithmetic, comparisons and assignments.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{Conversion, ExprId, ExprKind as C};
use rucc_types::TypeKind;

use super::Builder;
use super::expressions::FLOATING;
use super::order::Operand;
use crate::base::Span;
use crate::ir::{Expr, ExprKind, Place, PlaceKind, Type, TypeId};
use crate::logic::bits::{Operator, Sign};
use crate::lower::front::tokens::Zone;
use crate::lower::{build, numbers};

impl Builder<'_, '_> {
    /// With `is_used` false, the result may be anything.
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: ExprId,
        expr: ExprId,
        is_used: bool,
    ) -> Expr {
        let (ty, span) = (self.type_of(expr), self.unit.expr_span(expr));
        let value = match op {
            UnaryOp::Not => return build::not(self.truth(operand)),
            UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec => {
                return self.increment(op, operand, is_used, span);
            }
            _ => self.value(operand),
        };
        let value = match op {
            _ if !self.make().is_integer(value.ty) => return self.floating([value], ty, span),
            UnaryOp::Minus => self.arithmetic(BinaryOp::Sub, Expr::constant(0, ty), value, span),
            UnaryOp::BitNot => {
                self.make()
                    .binary(Operator::Xor, value, self.make().integer(-1, ty))
            }
            UnaryOp::Imag => Expr::constant(0, ty),
            _ => value,
        };
        self.narrow(value, self.unit.tast[expr].ty)
    }

    fn floating<const N: usize>(&mut self, operands: [Expr; N], ty: TypeId, span: Span) -> Expr {
        operands
            .into_iter()
            .for_each(|operand| self.discard(operand, span));
        self.unmodelled(FLOATING, ty, span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId, expr: ExprId) -> Expr {
        let (unit, ty, span) = (self.unit, self.type_of(expr), self.unit.expr_span(expr));
        let is_array = |it: ExprId| matches!(unit.tast[it].kind, C::Convert { operand, .. } if rucc_types::is_array(&unit.types, unit.tast[unit.unconverted(operand)].ty));
        // In ACSL this compares their elements.
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne)
            && is_array(lhs)
            && is_array(rhs)
            && unit.zone(unit.tast.expr_span(expr)) == Zone::Annotation
        {
            return self.unmodelled("an equation of arrays", ty, span);
        }
        let is_move = self.make().is_pointer(ty);
        let operand = |it: ExprId| {
            if is_move && unit.is_integer(unit.tast[it].ty) {
                Operand::Count(it)
            } else {
                Operand::Value(it)
            }
        };
        let [left, right] = self.both(operand(lhs), operand(rhs), span);
        let make = self.make();
        match (
            numbers::relation(op),
            make.is_pointer(left.ty),
            make.is_pointer(right.ty),
        ) {
            _ if !make.is_modelled(left.ty) || !make.is_modelled(right.ty) => {
                self.floating([left, right], ty, span)
            }
            (Some(relation), ..) => make.relate(left, relation, right),
            (None, true, true) => {
                let bytes = Expr::new(ExprKind::Distance(left.into(), right.into()), TypeId::LONG);
                let pointee = rucc_types::pointee(&unit.types, unit.tast[lhs].ty)
                    .unwrap_or(unit.types.void());
                let size = self.size_of(pointee, span);
                let size = self.make().convert(size, TypeId::LONG);
                if build::constant(&size) == Some(1) {
                    bytes
                } else {
                    self.make()
                        .binary(Operator::Divide(Sign::Signed), bytes, size)
                }
            }
            (None, true, false) => self.move_pointer(left, unit.tast[lhs].ty, op, right, span),
            (None, false, true) => self.move_pointer(right, unit.tast[rhs].ty, op, left, span),
            (None, false, false) => {
                let value = self.arithmetic(op, left, right, span);
                self.narrow(value, unit.tast[expr].ty)
            }
        }
    }

    fn move_pointer(
        &mut self,
        pointer: Expr,
        ty: rucc_types::TypeId,
        op: BinaryOp,
        count: Expr,
        span: Span,
    ) -> Expr {
        let mut count = self.make().convert(count, TypeId::LONG);
        if op == BinaryOp::Sub {
            count = self
                .make()
                .binary(Operator::Subtract, Expr::constant(0, TypeId::LONG), count);
        }
        self.advance(pointer, ty, count, span)
    }

    /// `ty` is the pointer's type in the source, where what it points at may have a variable size.
    pub(super) fn advance(
        &mut self,
        pointer: Expr,
        ty: rucc_types::TypeId,
        count: Expr,
        span: Span,
    ) -> Expr {
        let Some(pointee) =
            rucc_types::pointee(&self.unit.types, ty).filter(|&it| self.unit.is_variable(it))
        else {
            return self.make().advance(pointer, count);
        };
        let (size, make) = (self.size_of(pointee, span), self.make());
        let bytes = make.binary(
            Operator::Multiply,
            make.convert(count, TypeId::LONG),
            make.convert(size, TypeId::LONG),
        );
        let ty = pointer.ty;
        make.convert(
            make.advance(make.convert(pointer, make.byte_pointer), bytes),
            ty,
        )
    }

    /// On integers. The result has the type of `left`.
    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: Expr,
        mut right: Expr,
        span: Span,
    ) -> Expr {
        let ty = left.ty;
        let Some(operator) = numbers::operator(op, self.make().sign(ty)) else {
            return self.floating([left, right], ty, span);
        };
        if matches!(op, BinaryOp::Shl | BinaryOp::Shr)
            && self.make().size(right.ty) > self.make().size(ty)
        {
            // A distance that is out of range must stay so in the narrower type.
            let (distance, make) = (self.stable(right, span), self.make());
            let high = make.binary(
                Operator::And,
                distance.clone(),
                make.integer(!255, distance.ty),
            );
            right = build::choose(make.truth(high), make.integer(255, distance.ty), distance);
        }
        let wraps = self.wraps() && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
        let within = if wraps { self.unsigned(ty) } else { ty };
        let make = self.make();
        make.convert(
            make.binary(
                operator,
                make.convert(left, within),
                make.convert(right, within),
            ),
            ty,
        )
    }

    pub(super) fn unsigned(&mut self, ty: TypeId) -> TypeId {
        let width = self.make().width(ty);
        self.linker.make.intern(Type::Int(width, Sign::Unsigned))
    }

    /// `old op right`, worked out in the type `within`, for the lvalue that held `old`.
    fn update(
        &mut self,
        lvalue: ExprId,
        old: Expr,
        op: BinaryOp,
        right: Expr,
        within: TypeId,
        span: Span,
    ) -> Expr {
        let (ty, make) = (old.ty, self.make());
        if make.is_pointer(ty) {
            return self.move_pointer(old, self.unit.tast[lvalue].ty, op, right, span);
        }
        if !make.is_integer(within) {
            return self.floating([old, right], ty, span);
        }
        let old = make.convert(old, within);
        // Arithmetic on an atomic object wraps.
        let is_atomic = rucc_types::is_atomic(&self.unit.types, self.unit.tast[lvalue].ty);
        let within = if is_atomic && matches!(op, BinaryOp::Add | BinaryOp::Sub) {
            self.unsigned(within)
        } else {
            within
        };
        let value = self.arithmetic(op, self.make().convert(old, within), right, span);
        self.make().convert(value, ty)
    }

    /// The type that the place's value is promoted to, if that is `int`.
    fn promoted(&self, place: &Place) -> Option<TypeId> {
        let make = self.make();
        let width = make
            .bits_of(place)
            .or(make.is_integer(place.ty).then(|| make.width(place.ty)))?;
        (width < 32).then_some(make.int)
    }

    fn increment(&mut self, op: UnaryOp, lvalue: ExprId, is_used: bool, span: Span) -> Expr {
        let place = self.place(lvalue);
        let mut old = self.load(place.clone(), lvalue);
        let gives_old = is_used && matches!(op, UnaryOp::PostInc | UnaryOp::PostDec);
        if gives_old {
            old = self.save(old, span);
        }
        let op = if matches!(op, UnaryOp::PreInc | UnaryOp::PostInc) {
            BinaryOp::Add
        } else {
            BinaryOp::Sub
        };
        let (one, within) = (
            self.make().exactly(1).expr,
            self.promoted(&place).unwrap_or(place.ty),
        );
        let new = self.update(lvalue, old.clone(), op, one, within, span);
        let new = self.store_and_give(place, lvalue, new, is_used && !gives_old, span);
        if gives_old { old } else { new }
    }

    pub(super) fn assignment(&mut self, expr: ExprId, is_used: bool) -> Expr {
        let (unit, span) = (self.unit, self.unit.expr_span(expr));
        let C::Assign {
            op,
            computation,
            lhs,
            mut rhs,
        } = unit.tast[expr].kind
        else {
            return build::nothing();
        };
        let mut within = self.ty(computation);
        // The front end takes a bit-field at its declared type here, where C promotes it by its width.
        if let C::Member { base, field } = unit.tast[lhs].kind
            && let TypeKind::Record(record) = unit.kind(unit.tast[base].ty)
            && let (Some(op), Some(width @ ..=32)) = (
                op,
                unit.types.record_info(record).fields[field as usize].bits,
            )
            && self.make().is_integer(within)
        {
            if let C::Convert {
                kind: Conversion::Arithmetic,
                operand,
            } = unit.tast[rhs].kind
            {
                rhs = operand;
            }
            let (own, right) = (self.type_of(lhs), self.type_of(rhs));
            let is_unsigned = width == 32 && self.make().sign(own) == Sign::Unsigned;
            within = if is_unsigned {
                self.unsigned(self.make().int)
            } else {
                self.make().int
            };
            let rank = |ty| {
                (
                    self.make().width(ty),
                    self.make().sign(ty) == Sign::Unsigned,
                )
            };
            if !matches!(op, BinaryOp::Shl | BinaryOp::Shr) && rank(right) > rank(within) {
                within = right;
            }
        }
        let [place, mut value] = self.both(Operand::Place(lhs), Operand::Value(rhs), span);
        let place = Operand::into_place(place);
        if let Some(op) = op {
            let old = self.load(place.clone(), lhs);
            value = self.update(lhs, old, op, value, within, span);
        }
        self.store_and_give(place, lhs, value, is_used, span)
    }

    /// Stores the value, and gives what the place then holds.
    fn store_and_give(
        &mut self,
        place: Place,
        lvalue: ExprId,
        value: Expr,
        is_used: bool,
        span: Span,
    ) -> Expr {
        let value = self.convert(value, place.ty, span);
        let is_register =
            matches!(place.kind, PlaceKind::Local(local) if !self.locals[local].in_memory);
        let (value, given) = match is_used {
            false => (value, build::nothing()),
            true if is_register => (value, Expr::read(place.clone())),
            true => {
                let value = self.stable(value, span);
                (
                    value.clone(),
                    self.make()
                        .truncate(value, self.make().bits_of(&place).unwrap_or(u32::MAX)),
                )
            }
        };
        let place = self.unnamed_if_constant(place, span);
        self.store(place, lvalue, value, span);
        given
    }

    /// Only its initialiser may write a `const` local by name, and `*(int *)&c` has been folded to the name.
    fn unnamed_if_constant(&mut self, mut place: Place, span: Span) -> Place {
        match &mut place.kind {
            PlaceKind::Local(local) if self.constants.contains(local) => {
                let address = self.linker.make.address(place.clone());
                place.kind = PlaceKind::Dereference(address.into(), span);
            }
            PlaceKind::Field(outer, _) | PlaceKind::Index(outer, ..) => {
                **outer = self.unnamed_if_constant(Place::clone(outer), span)
            }
            _ => {}
        }
        place
    }
}
