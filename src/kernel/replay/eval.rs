//! The values of expressions.
//!
//! Code and annotations differ only where C gives no value: that ends a run, but leaves an annotation unspecified.
//! The connectives are Kleene's, so `false && x` and `x && false` are both false whatever `x` is.

use std::rc::Rc;

use super::claims::Exempt;
use super::contents::ones;
use super::machine::{Machine, Snapshot};
use super::memory::{Cell, width};
use super::outcome::{Access, Fault, Step};
use super::{Memory, Origin, Unknown, Value};
use crate::ir::*;
use crate::logic::bits::{Operator, Sign, to_signed};

/// What an expression's meaning depends on, beside the machine's state.
#[derive(Default)]
pub(super) struct Scope {
    pub in_annotation: bool,
    /// The state that reads see, if it is not the present one.
    pub past: Option<Rc<Snapshot>>,
    /// The states at labels. A snapshot counts them from one.
    pub snapshots: Vec<Rc<Snapshot>>,
    pub quantified: Vec<(LocalId, Value)>,
    pub subject: u64,
    pub exempt: Exempt,
}

pub(super) enum Lvalue {
    Register(LocalId),
    /// For an aggregate, only the address means anything.
    Cell(Cell),
    Unknown(Unknown),
}

fn both(a: Value, b: Value) -> Result<(u128, u128), Unknown> {
    match (a, b) {
        (Err(a), Err(b)) => Err(a.max(b)),
        _ => Ok((a?, b?)),
    }
}

/// A flexible array ends with its block, but no index into it may be negative.
const FLEXIBLE: u64 = 1 << 63;

impl<'p> Machine<'p, '_> {
    /// The value of an expression in code that the run cannot go on without.
    pub fn known(&mut self, expr: &'p Expr) -> Step<'p, u128> {
        self.eval(expr)?
            .map_err(|unknown| self.blame(unknown).into())
    }

    pub fn annotation(&mut self, expr: &'p Expr) -> Step<'p, Value> {
        self.as_annotation(|machine| machine.eval(expr))
    }

    pub fn as_annotation<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope.in_annotation, true);
        let result = work(self);
        self.scope.in_annotation = outer;
        result
    }

    pub fn visible(&self) -> &Memory {
        self.scope
            .past
            .as_ref()
            .map_or(&self.memory, |past| &past.memory)
    }

    pub fn eval(&mut self, expr: &'p Expr) -> Step<'p, Value> {
        use ExprKind::*;
        let types = self.types;
        let pointee = |pointer: &Expr| types.pointee(pointer.ty).unwrap_or(TypeId::VOID);
        Ok(match &expr.kind {
            &Constant(bits) => Ok(self.memory.decode(types, expr.ty, bits)),
            Read(place) => self.read(place)?,
            AddressOf(place) => self.address_of(place)?.map(u128::from),
            &Function(function) => Ok(address::of_function(function).into()),
            Convert(inner) => {
                let value = self
                    .eval(inner)?
                    .and_then(|value| self.memory.convert(types, value, inner.ty, expr.ty));
                if let (false, Ok(address), Some(ty)) =
                    (self.scope.in_annotation, value, types.pointee(expr.ty))
                {
                    self.give_type(address as u64, ty);
                }
                value
            }
            &Binary(operator, ref a, ref b) => match both(self.eval(a)?, self.eval(b)?) {
                Ok((a, b)) => {
                    match flaw(operator, a, b, types.sign(expr.ty), width(types, expr.ty)) {
                        Some(what) => {
                            if b == 0
                                && matches!(operator, Operator::Divide(_) | Operator::Remainder(_))
                                && !self.scope.in_annotation
                            {
                                let claim = Claim::new(ClaimKind::Arithmetic, self.frame().span);
                                self.judge(claim, Ok(Some(Fault::ZeroDivisor(expr))))?;
                            }
                            Err(self.no_value(what)?)
                        }
                        None => Ok(operator.apply(a, b, width(types, expr.ty))),
                    }
                }
                Err(unknown) => Err(unknown),
            },
            Compare(Comparison::Equal, left, right) => {
                both(self.eval(left)?, self.eval(right)?).map(|(a, b)| u128::from(a == b))
            }
            Compare(Comparison::Less, left, right) => both(self.number(left)?, self.number(right)?)
                .map(|(a, b)| u128::from(types.sign(left.ty).less(a, b, width(types, left.ty)))),
            Not(inner) => self.eval(inner)?.map(|value| u128::from(value == 0)),
            And(a, b) | Or(a, b) => {
                let decisive = Ok(u128::from(matches!(expr.kind, Or(..))));
                match self.eval(a)? {
                    first if first == decisive => first,
                    Ok(_) => self.eval(b)?,
                    Err(unknown) => match self.eval_perhaps(b, unknown)? {
                        second if second == decisive => second,
                        second => both(Err(unknown), second).map(|it| it.0),
                    },
                }
            }
            Choose(condition, then, otherwise) => match self.eval(condition)? {
                Ok(0) => self.eval(otherwise)?,
                Ok(_) => self.eval(then)?,
                Err(unknown) => match (
                    self.eval_perhaps(then, unknown)?,
                    self.eval_perhaps(otherwise, unknown)?,
                ) {
                    (Ok(a), Ok(b)) if a == b => Ok(a),
                    (a, b) => Err(self.blur(&[a, b], unknown)),
                },
            },
            Advance(pointer, count) => {
                let (address, count) = (self.eval(pointer)?, self.eval(count)?);
                self.advance(address, count, pointee(pointer))?
                    .map(u128::from)
            }
            Distance(a, b) => {
                both(self.number(a)?, self.number(b)?).map(|(a, b)| a.wrapping_sub(b) & ones(64))
            }
            Unmodelled(construct, span) => Err(self.unmodelled(construct, *span)?),
            Stalls(_) => Ok(0),
            &At(moment, ref inner) => self
                .at(moment, |machine| machine.eval(inner))?
                .unwrap_or(Err(Unknown::UNSPECIFIED)),
            Valid(pointer) | Member(pointer) => self.eval(pointer)?.map(|address| {
                let (address, ty) = (address as u64, pointee(pointer));
                let is_exempt = matches!(expr.kind, Member(_))
                    && self.scope.exempt.has_object(types, address, ty);
                u128::from(self.is_valid(address, ty) && !is_exempt)
            }),
            IsString(pointer) => match self.eval(pointer)? {
                Ok(address) => self.is_string(address as u64)?,
                unknown => unknown,
            },
            Separated(a, b) => both(self.eval(a)?, self.eval(b)?).map(|(x, y)| {
                let (end_x, end_y) = (
                    x + u128::from(types.size(pointee(a))),
                    y + u128::from(types.size(pointee(b))),
                );
                u128::from(x == 0 || y == 0 || end_x <= y || end_y <= x)
            }),
            &ForAll(variable, ref body) => self.for_all(variable, body)?.0,
            Holds(predicate, arguments) => self.holds(*predicate, arguments, &mut Vec::new())?,
            Spatial(spatial) => self.spatial(spatial)?,
            Observe(observation) => self.observe(observation)?,
            Subject => Ok(self.scope.subject.into()),
        })
    }

    /// An integer, or the number that a pointer would be cast to.
    fn number(&mut self, expr: &'p Expr) -> Step<'p, Value> {
        let value = self.eval(expr)?;
        Ok(value.and_then(|value| self.memory.encode(self.types, expr.ty, value)))
    }

    /// Does `work` in another state, if that was kept.
    pub fn at<T>(
        &mut self,
        moment: Moment,
        work: impl FnOnce(&mut Self) -> Step<'p, T>,
    ) -> Step<'p, Option<T>> {
        let frame = self.frame();
        let snapshot = match moment {
            Moment::Call => frame.at_call.clone(),
            Moment::LoopEntry => frame
                .at_loop_entry
                .iter()
                .find(|it| it.0 == frame.site.block)
                .map(|it| it.1.clone()),
            Moment::Label(local) => {
                let position = frame.locals[local]
                    .ok()
                    .and_then(|number| number.checked_sub(1));
                position.map(|position| self.scope.snapshots[position as usize].clone())
            }
            Moment::Present => None,
        };
        if snapshot.is_none() && moment != Moment::Present {
            return Ok(None);
        }
        let outer = std::mem::replace(&mut self.scope.past, snapshot);
        let result = work(self);
        self.scope.past = outer;
        result.map(Some)
    }

    pub fn is_valid(&self, address: u64, ty: TypeId) -> bool {
        match self.types[ty] {
            // A function that the program does not have lies somewhere too.
            Type::Function => {
                address >= address::LOWEST_OBJECT && self.memory.near(address).is_none()
            }
            // The type of an allocated block is a guess, which only the axioms need.
            _ if let Some(region) = self.visible().holding(address, self.types.size(ty))
                && matches!(region.origin, Origin::Heap { .. } | Origin::Stack { .. })
                && self.program.axioms.iter().all(|it| it.subject != ty) =>
            {
                true
            }
            _ => self.visible().is_valid(self.types, address, ty),
        }
    }

    /// The value of an operand that runs or not as `unknown` decides. An error in it may not be real, so it refutes nothing.
    fn eval_perhaps(&mut self, expr: &'p Expr, unknown: Unknown) -> Step<'p, Value> {
        match self.annotation(expr)? {
            Err(Unknown::UNSPECIFIED) if !self.scope.in_annotation => {
                Err(self.blame(unknown).into())
            }
            value => Ok(value),
        }
    }

    fn no_value(&self, what: &'static str) -> Step<'p, Unknown> {
        if self.scope.in_annotation {
            Ok(Unknown::UNSPECIFIED)
        } else {
            self.undefined(what)
        }
    }

    /// Where blocks lie is our own choice, so no run may depend on stepping from one into another.
    fn advance(
        &mut self,
        address: Value,
        count: Value,
        ty: TypeId,
    ) -> Step<'p, Result<u64, Unknown>> {
        let (address, count) = match both(address, count) {
            Ok((address, count)) => (address as u64, count as i64),
            Err(unknown) => return Ok(Err(self.blur(&[address], unknown))),
        };
        let (distance, wrapped) = count.overflowing_mul(self.types.size(ty) as i64);
        let moved = address.wrapping_add_signed(distance);
        let strays = wrapped || address::split(address).0 != address::split(moved).0;
        if strays && self.visible().near(address).is_some() && self.visible().near(moved).is_some()
        {
            return self
                .no_value("pointer arithmetic that leaves its object")
                .map(Err);
        }
        Ok(Ok(moved))
    }

    pub fn locate(&mut self, place: &'p Place) -> Step<'p, Lvalue> {
        match place.kind {
            PlaceKind::Local(local) if !self.frame().function.locals[local].in_memory => {
                Ok(Lvalue::Register(local))
            }
            _ => {
                self.check_indices(place)?;
                let field = if let PlaceKind::Field(_, field) = place.kind {
                    Some(field)
                } else {
                    None
                };
                let cell = |address| {
                    Lvalue::Cell(Cell {
                        address,
                        ty: place.ty,
                        field,
                    })
                };
                Ok(self.address_of(place)?.map_or_else(Lvalue::Unknown, cell))
            }
        }
    }

    /// Code that uses an element of a declared array must keep to that array, whatever lies beside it.
    fn check_indices(&mut self, place: &'p Place) -> Step<'p> {
        let (index, site, length) = match &place.kind {
            _ if self.scope.in_annotation => return Ok(()),
            PlaceKind::Field(outer, _) => return self.check_indices(outer),
            PlaceKind::Index(outer, index, site) => {
                self.check_indices(outer)?;
                let is_member = matches!(outer.kind, PlaceKind::Field(..));
                let length = self.types.checked_length(outer);
                (index, site, length.or(is_member.then_some(FLEXIBLE)))
            }
            PlaceKind::Dereference(pointer, site)
                if let ExprKind::Advance(first, index) = &pointer.kind =>
            {
                let length = self.member_at(first, place.ty)?;
                let is_forward =
                    length.is_some() && self.eval(index)?.is_ok_and(|index| index as i64 > 0);
                (index, site, length.filter(|_| is_forward))
            }
            _ => return Ok(()),
        };
        if let Some(length) = length
            && self.eval(index)?.is_ok_and(|index| index as u64 >= length)
        {
            let address = self.address_of(place)?.unwrap_or_default();
            let fault = Fault::Index {
                address,
                index,
                length: Some(length).filter(|&it| it != FLEXIBLE),
            };
            self.judge(Claim::new(ClaimKind::Memory, *site), Ok(Some(fault)))?;
            return Err(super::Inconclusive::MemoryError(*site).into());
        }
        Ok(())
    }

    /// The length of the member array of such scalars that starts at the pointer, unless that may be meant as a
    /// pointer to the bytes of its struct.
    fn member_at(&mut self, pointer: &'p Expr, ty: TypeId) -> Step<'p, Option<u64>> {
        let types = self.types;
        if !matches!(pointer.kind, ExprKind::Read(_)) || types.is_aggregate(ty) || types.is_raw(ty)
        {
            return Ok(None);
        }
        let address = self.eval(pointer)?.unwrap_or_default() as u64;
        let length = || {
            let region = self.memory.holding(address, 1)?;
            let (whole, count) = region.objects?;
            let (offset, size) = (address - region.start, types.size(whole).max(1));
            let offset = (offset / size < count).then_some(offset % size)?;
            let field_at = |offset| types.leaves(whole, offset..offset + 1).first()?.field;
            let field = field_at(offset).filter(|_| types.union_at(whole, offset).is_none())?;
            let is_first = offset == 0 || field_at(offset - 1) != Some(field);
            match types[types[field].ty] {
                Type::Array(element, length @ Some(2..)) if is_first && element == ty => length,
                _ => None,
            }
        };
        Ok(length())
    }

    pub fn address_of(&mut self, place: &'p Place) -> Step<'p, Result<u64, Unknown>> {
        Ok(match &place.kind {
            &PlaceKind::Local(local) if self.scope.in_annotation => match self.register(local) {
                Ok(address @ 1..) if self.frame().function.locals[local].in_memory => {
                    Ok(address as u64)
                }
                _ => Err(Unknown::UNSPECIFIED),
            },
            &PlaceKind::Local(local) => Ok(self.begin_life(local, 0)?),
            &PlaceKind::Global(global) => Ok(address::of_global(global)),
            PlaceKind::Dereference(pointer, _) => self.eval(pointer)?.map(|address| address as u64),
            &PlaceKind::Field(ref outer, field) => self
                .address_of(outer)?
                .map(|address| address.wrapping_add(self.types[field].offset)),
            PlaceKind::Index(array, index, _) => {
                let (address, index) = (self.address_of(array)?, self.eval(index)?);
                self.advance(address.map(u128::from), index, place.ty)?
            }
        })
    }

    fn register(&self, local: LocalId) -> Value {
        match (
            self.scope.quantified.iter().rev().find(|it| it.0 == local),
            &self.scope.past,
        ) {
            (Some(&(_, value)), _) => value,
            (None, Some(past)) => past.locals[local],
            (None, None) => self.frame().locals[local],
        }
    }

    fn read(&mut self, place: &'p Place) -> Step<'p, Value> {
        match self.locate(place)? {
            Lvalue::Register(local) => Ok(self.register(local)),
            Lvalue::Cell(cell) => match self.visible().load(self.types, cell) {
                Some(value) => self
                    .permit(
                        cell.address,
                        cell.size(self.types),
                        Access::Read,
                        Some(place),
                    )
                    .map(|()| value),
                None if self.scope.in_annotation => Ok(Err(Unknown::UNSPECIFIED)),
                None => {
                    self.require(
                        cell.address,
                        cell.size(self.types),
                        Access::Read,
                        Some(place),
                    )?;
                    unreachable!("a cell that cannot be loaded is not live")
                }
            },
            Lvalue::Unknown(unknown) if self.scope.in_annotation => Ok(Err(unknown)),
            Lvalue::Unknown(unknown) => Err(self.blame(unknown).into()),
        }
    }

    /// The address of a whole aggregate that the code may access.
    pub fn bytes_of(&mut self, place: &'p Place, manner: Access) -> Step<'p, u64> {
        self.check_indices(place)?;
        let address = self
            .address_of(place)?
            .map_err(|unknown| self.blame(unknown))?;
        self.require(address, self.types.size(place.ty), manner, Some(place))?;
        Ok(address)
    }

    /// The address from which an aggregate value is read.
    pub fn aggregate(&mut self, expr: &'p Expr) -> Step<'p, u64> {
        match &expr.kind {
            ExprKind::Read(place) => self.bytes_of(place, Access::Read),
            _ => {
                let unknown = self.eval(expr)?.err().unwrap_or(Unknown::UNSPECIFIED);
                Err(self.blame(unknown).into())
            }
        }
    }
}

/// Why C gives the operation no value, if it does not.
fn flaw(operator: Operator, a: u128, b: u128, sign: Sign, width: u32) -> Option<&'static str> {
    let (x, y) = (to_signed(a, width), to_signed(b, width));
    let exact = match operator {
        Operator::Divide(_) | Operator::Remainder(_) if b == 0 => {
            return Some("a division by zero");
        }
        Operator::ShiftLeft | Operator::ShiftRight(_) if b >= width.into() => {
            return Some("a shift out of range");
        }
        _ if sign == Sign::Unsigned => return None,
        Operator::Add => x.checked_add(y),
        Operator::Subtract => x.checked_sub(y),
        Operator::Multiply => x.checked_mul(y),
        Operator::Divide(_) | Operator::Remainder(_) => x.checked_div(y),
        _ => return None,
    };
    exact
        .is_none_or(|exact| to_signed(exact as u128, width) != exact)
        .then_some("a signed overflow")
}
