//! `\forall integer i; first <= i < end ==> P` with a spatial `P`: a separate part for each index.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{DeclId, ExprId, ExprKind as C};

use super::Builder;
use super::spatial::{FURTHEST_INDEX, either};
use crate::ir::{ExprKind, Family, Formula, TypeId};
use crate::logic::axiom::Relation;
use crate::lower::build;
use crate::lower::numbers::{self, Number};

/// A guard, as the bounds that it puts on the index and its other conjuncts.
#[derive(Default)]
struct Guard {
    /// Each with what must be added to it to give the first index, or one past the last.
    lower: Option<(ExprId, i128)>,
    upper: Option<(ExprId, i128)>,
    filters: Vec<ExprId>,
}

impl Builder<'_, '_> {
    /// Nothing unless there is one integer, a guard bounds it on both sides, and no other state is mentioned.
    pub(super) fn family(
        &mut self,
        decls: &[DeclId],
        implication: ExprId,
        member: impl FnOnce(&mut Self, ExprId) -> Formula,
    ) -> Option<Formula> {
        let (unit, &[decl]) = (self.unit, decls) else {
            return None;
        };
        let (mut guard, mut body) = (Guard::default(), implication);
        while let Some((premise, conclusion)) = self.implication(body) {
            self.read_guard(premise, decl, &mut guard);
            body = conclusion;
        }
        let ty = self.ty(unit.tast[decl].ty);
        let (variable, index) = (
            self.locals.next_id(),
            self.bound_variable(unit.name(decl), TypeId::LONG),
        );
        self.bind(decl, index.clone());
        let (first, end) = (self.shifted(guard.lower?)?, self.shifted(guard.upper?)?);
        let is_index = |part: &ExprKind| *part == index.kind;
        if !self.make().is_integer(ty)
            || build::any_part(&first.expr, is_index)
            || build::any_part(&end.expr, is_index)
        {
            return None;
        }

        let (low, high) = (
            first.low.max(-FURTHEST_INDEX),
            end.high.min(FURTHEST_INDEX) - 1,
        );
        let number = Number {
            expr: index,
            low,
            high: high.max(low),
        };
        let mut filters = Vec::new();
        if self.is_mathematical(decl) {
            self.bind_number(decl, number);
        } else {
            filters.push(self.make().is_in_range(number.clone(), ty));
            let value = self.make().convert(number.expr, ty);
            self.bind(decl, value);
        }
        filters.extend(guard.filters.into_iter().map(|filter| self.truth(filter)));
        let member = match build::all(filters) {
            always if build::constant(&always) == Some(1) => member(self, body),
            filter => either(filter, member(self, body), Formula::Emp),
        };
        let mut is_of_one_state = true;
        member.walk(&mut |part| {
            is_of_one_state &= !matches!(part.kind, ExprKind::At(..) | ExprKind::Observe(_))
        });
        let are_near = Formula::Pure(self.are_near([&first, &end]));
        let [first, end] = self.narrowed([first, end]);
        let family = Family {
            variable,
            first,
            end,
            member,
        };
        is_of_one_state.then(|| Formula::Each(family.into()).and(are_near))
    }

    /// The sides of a `==>`.
    pub(super) fn implication(&self, expr: ExprId) -> Option<(ExprId, ExprId)> {
        let kind = |expr| self.unit.tast[self.unit.unconverted(expr)].kind;
        match kind(expr) {
            C::Binary {
                op: BinaryOp::LogOr,
                lhs,
                rhs,
            } if let C::Unary {
                op: UnaryOp::Not,
                operand,
            } = kind(lhs) =>
            {
                Some((operand, rhs))
            }
            _ => None,
        }
    }

    fn read_guard(&self, conjunct: ExprId, index: DeclId, guard: &mut Guard) {
        let unit = self.unit;
        let C::Binary { op, lhs, rhs } = unit.tast[unit.unconverted(conjunct)].kind else {
            return guard.filters.push(conjunct);
        };
        if op == BinaryOp::LogAnd {
            self.read_guard(lhs, index, guard);
            return self.read_guard(rhs, index, guard);
        }
        let (small, large, gap) = match numbers::relation(op) {
            Some(Relation::Less) => (lhs, rhs, 1),
            Some(Relation::LessOrEqual) => (lhs, rhs, 0),
            Some(Relation::Greater) => (rhs, lhs, 1),
            Some(Relation::GreaterOrEqual) => (rhs, lhs, 0),
            _ => return guard.filters.push(conjunct),
        };
        let is_index = |side| unit.variable(unit.unconverted(side)) == Some(index);
        if is_index(large) && guard.lower.is_none() {
            guard.lower = Some((small, gap));
        } else if is_index(small) && guard.upper.is_none() {
            guard.upper = Some((large, 1 - gap));
        } else {
            guard.filters.push(conjunct);
        }
    }

    fn shifted(&mut self, (bound, step): (ExprId, i128)) -> Option<Number> {
        let is_integer = self.unit.is_integer(self.unit.tast[bound].ty);
        let bound = is_integer.then(|| self.number(bound))?;
        let make = self.make();
        match step {
            0 => Some(bound),
            _ => make.calculate(bound, BinaryOp::Add, make.exactly(step)),
        }
    }
}
