//! Expressions without side effects, shared by code, annotations and axioms.
//!
//! In code, a `Read` of something that is not live is a memory error. In an annotation it yields an unspecified value.

use std::sync::Arc;

use super::{FieldId, FunctionId, GlobalId, LocalId, Observation, Spatial, TypeId};
use crate::base::Span;
use crate::logic::bits::Operator;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Expr {
    pub kind: ExprKind,
    /// A scalar type. Only a `Read` that is assigned or passed can be an aggregate.
    pub ty: TypeId,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// The bits of an integer, a truth value or a pointer, zero-extended.
    Constant(u128),
    Read(Place),
    /// It touches no memory itself, so `&p->link` is defined for any `p`. An array decays to the address of itself,
    /// with the type of a pointer to its element.
    AddressOf(Place),
    Function(FunctionId),
    /// From any scalar type to any other but `Bool` (that is a comparison with zero) and `Opaque`.
    Convert(Box<Expr>),
    /// The operands have the integer type of the result. If that is signed and `+`, `-`, `*` or `/` overflows, if a
    /// divisor is zero, or if a shift is out of range, the value is arbitrary. Other operators act on the bits.
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// Two integers of one type, two truth values (only for equality), or two pointers of any types.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    /// `And`, `Or` and `Choose` evaluate only what they need, from the left.
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Choose(Box<Expr>, Box<Expr>, Box<Expr>),
    /// A pointer, moved by a number of objects of the type that it points at. The number is a `LONG`.
    Advance(Box<Expr>, Box<Expr>),
    /// The first pointer less the second, in bytes, as a `LONG`.
    Distance(Box<Expr>, Box<Expr>),
    /// A value that the program determines and we do not, such as a floating-point sum. It names the construct.
    Unmodelled(Arc<str>, Span),
    /// Whether ghost code would keep the run here for ever, or end it. It is the whole condition of a branch that leads
    /// past that code, as the real program does. A counterexample never takes that branch.
    Stalls(Stall),

    // The rest occur only in annotations and axioms, but for `Valid` in ghost code and in what `main` assumes.
    /// The value in another state. Quantified variables keep their present values.
    At(Moment, Box<Expr>),
    /// Whether the pointer points at a live object of its type.
    Valid(Box<Expr>),
    /// Whether the pointer points at characters that are live up to the first zero.
    IsString(Box<Expr>),
    /// Whether the objects that two pointers point at share no byte. NULL is separated from everything.
    Separated(Box<Expr>, Box<Expr>),
    /// The variable is a pointer or an integer.
    ForAll(LocalId, Box<Expr>),
    /// Whether a recursive predicate that describes no footprint holds of the arguments.
    Holds(FunctionId, Vec<Expr>),
    /// It is always a whole clause or assertion.
    Spatial(Box<Spatial>),
    /// Code has it only to keep a snapshot.
    Observe(Box<Observation>),

    // These occur only in axioms.
    /// The pointer that an axiom speaks of.
    Subject,
    /// Whether the pointer is valid, and points into no object that is exempt from the axioms just now.
    Member(Box<Expr>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    Less,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stall {
    /// In the innermost loop that the branch lies in.
    Loop,
    Call,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Moment {
    /// When the function was called: `\old`.
    Call,
    /// When the loop of this invariant was entered.
    LoopEntry,
    /// When this local was last given an [`Observation::Snapshot`].
    Label(LocalId),
    /// Where the annotation stands, as seen from inside another state.
    Present,
}

/// Somewhere to read or write.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub kind: PlaceKind,
    pub ty: TypeId,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PlaceKind {
    Local(LocalId),
    Global(GlobalId),
    /// The span is that of the expression that dereferences: a memory error is reported there.
    Dereference(Box<Expr>, Span),
    /// A bit-field is read and written as a value of its declared type: extended, and truncated.
    Field(Box<Place>, FieldId),
    /// An element of an array. The index is a `LONG`.
    Index(Box<Place>, Box<Expr>, Span),
}

impl ExprKind {
    pub fn may_divide_by_zero(&self) -> bool {
        matches!(self, Self::Binary(Operator::Divide(_) | Operator::Remainder(_), _, divisor)
            if !matches!(divisor.kind, Self::Constant(1..)))
    }
}

impl Expr {
    pub fn new(kind: ExprKind, ty: TypeId) -> Self {
        Self { kind, ty }
    }

    pub fn constant(value: u128, ty: TypeId) -> Self {
        Self::new(ExprKind::Constant(value), ty)
    }

    pub fn read(place: Place) -> Self {
        let ty = place.ty;
        Self::new(ExprKind::Read(place), ty)
    }

    pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Self {
        Self::new(
            ExprKind::Compare(comparison, left.into(), right.into()),
            TypeId::BOOL,
        )
    }

    pub fn before_casts(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(inner) => inner.before_casts(),
            _ => self,
        }
    }

    /// The pointer as it was before it was made a `void *`.
    pub fn before_void_cast(&self) -> &Expr {
        match &self.kind {
            ExprKind::Convert(inner) if self.ty == TypeId::VOID_POINTER => inner.before_void_cast(),
            _ => self,
        }
    }

    /// The other state that this expression itself reads.
    pub fn moment(&self) -> Option<Moment> {
        match &self.kind {
            ExprKind::At(moment, _) => Some(*moment),
            ExprKind::Observe(observation) => observation.since(),
            _ => None,
        }
    }

    pub fn negated(self) -> Self {
        match self.kind {
            ExprKind::Not(inner) => *inner,
            _ => Self::new(ExprKind::Not(self.into()), TypeId::BOOL),
        }
    }

    pub fn and(self, other: Expr) -> Self {
        Self::new(ExprKind::And(self.into(), other.into()), TypeId::BOOL)
    }

    pub fn or(self, other: Expr) -> Self {
        Self::new(ExprKind::Or(self.into(), other.into()), TypeId::BOOL)
    }

    /// Calls `visit` on this expression and then on all those inside it, from the left.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        use ExprKind::*;
        visit(self);
        match &self.kind {
            Constant(_) | Function(_) | Unmodelled(..) | Stalls(_) | Subject => {}
            Read(place) | AddressOf(place) => place.walk(visit),
            Convert(a) | Not(a) | At(_, a) | Valid(a) | IsString(a) | ForAll(_, a) | Member(a) => {
                a.walk(visit)
            }
            Binary(_, a, b) | Compare(_, a, b) | And(a, b) | Or(a, b) => {
                [a, b].iter().for_each(|it| it.walk(visit))
            }
            Advance(a, b) | Distance(a, b) | Separated(a, b) => {
                [a, b].iter().for_each(|it| it.walk(visit))
            }
            Holds(_, arguments) => arguments.iter().for_each(|it| it.walk(visit)),
            Spatial(spatial) => spatial.formula.walk(visit),
            Observe(observation) => observation.walk(visit),
            Choose(a, b, c) => [a, b, c].iter().for_each(|it| it.walk(visit)),
        }
    }
}

impl Place {
    pub fn new(kind: PlaceKind, ty: TypeId) -> Self {
        Self { kind, ty }
    }

    /// The variable or dereference that the selections start from.
    pub fn root(&self) -> &Place {
        match &self.kind {
            PlaceKind::Field(outer, _) | PlaceKind::Index(outer, ..) => outer.root(),
            _ => self,
        }
    }

    /// Where a memory error in using this place is reported. A variable or a field of one can cause none.
    pub fn fault_site(&self) -> Option<Span> {
        match &self.kind {
            PlaceKind::Local(_) | PlaceKind::Global(_) => None,
            PlaceKind::Dereference(_, span) | PlaceKind::Index(_, _, span) => Some(*span),
            PlaceKind::Field(outer, _) => outer.fault_site(),
        }
    }

    /// [`Expr::walk`] on each expression inside the place.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match &self.kind {
            PlaceKind::Local(_) | PlaceKind::Global(_) => {}
            PlaceKind::Dereference(pointer, _) => pointer.walk(visit),
            PlaceKind::Field(outer, _) => outer.walk(visit),
            PlaceKind::Index(array, index, _) => {
                array.walk(visit);
                index.walk(visit);
            }
        }
    }
}
