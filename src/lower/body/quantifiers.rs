//! The parts of annotations that range over values: quantifiers, and ranges of addresses.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{DeclId, ExprId, ExprKind as C, Stmt, StmtId};
use rucc_types::TypeKind;

use super::Builder;
use super::annotations::{Binding, test};
use super::labels::valid_at;
use crate::base::Span;
use crate::ir::{Expr, ExprKind, Local, LocalId, Moment, Place, PlaceKind, Role, TypeId};
use crate::logic::axiom::Relation;
use crate::lower::acsl::Mark;
use crate::lower::build::{self, Factory};
use crate::lower::numbers::{self, Number};

/// `\separated` makes a test for each pair of its arguments.
const MOST_SEPARATED: usize = 256;

/// `first .. last`, for which a variable stands.
pub struct Range {
    pub variable: Number,
    pub first: Number,
    pub last: Number,
    /// The `n` of `.. n - 1`. Comparing with it needs no wider type.
    pub end: Option<Number>,
    /// Whether each end is left out, and stands for the end of the array.
    pub is_open: [bool; 2],
}

impl Range {
    /// That the body holds for each value of the variable.
    pub fn throughout(&self, body: Expr, make: &Factory) -> Expr {
        // The variable comes first, so that its own type is preferred. It takes every value of that.
        let is = |relation, end: &Number| {
            make.relate_numbers(self.variable.clone(), relation, end.clone())
        };
        let is_within = build::and(
            is(Relation::GreaterOrEqual, &self.first),
            self.end.as_ref().map_or_else(
                || is(Relation::LessOrEqual, &self.last),
                |end| is(Relation::Less, end),
            ),
        );
        for_all(&self.variable.expr, build::implies(is_within, body))
    }
}

fn for_all(variable: &Expr, body: Expr) -> Expr {
    match variable.kind {
        ExprKind::Read(Place {
            kind: PlaceKind::Local(local),
            ..
        }) => test(ExprKind::ForAll(local, body.into())),
        _ => body,
    }
}

impl Builder<'_, '_> {
    pub(super) fn bound_variable(&mut self, name: &str, ty: TypeId) -> Expr {
        let local: LocalId = self.locals.push(Local {
            name: name.into(),
            ty,
            role: Role::Temporary,
            in_memory: false,
        });
        self.read(local)
    }

    /// Makes a local of a quantifier's variable, if it is an integer or a pointer.
    pub(super) fn bind_variable(&mut self, decl: DeclId) -> Option<LocalId> {
        let (ty, local) = (self.ty(self.unit.tast[decl].ty), self.locals.next_id());
        let value = self.bound_variable(self.unit.name(decl), ty);
        self.bind(decl, value);
        self.make().is_modelled(ty).then_some(local)
    }

    pub(super) fn range(&mut self, first: ExprId, last: ExprId, expr: ExprId) -> Binding {
        let unit = self.unit;
        if self.logic().ranges.is_none()
            || ![first, last]
                .iter()
                .all(|&it| unit.is_integer(unit.tast[it].ty))
        {
            return Binding {
                value: self.unmodelled_term("a range that is not of addresses", expr),
                bounds: None,
                moment: None,
            };
        }
        if let Some(value) = self.logic().chosen.pop() {
            return Binding::plain(self.make().exactly(value).expr);
        }
        let is_open = [first, last].map(|end| matches!(unit.mark(end), Some((Mark::OpenEnd, _))));
        let past = match unit.tast[unit.unconverted(last)].kind {
            C::Binary {
                op: BinaryOp::Sub,
                lhs,
                rhs,
            } if unit.is_integer(unit.tast[lhs].ty) && unit.evaluator().integer(rhs) == Ok(1) => {
                Some(self.number(lhs))
            }
            _ => None,
        };
        let mut end = |expr, is_open| {
            if is_open {
                self.make().exactly(0)
            } else {
                self.number(expr)
            }
        };
        let (first, last) = (end(first, is_open[0]), end(last, is_open[1]));
        let (low, high) = (first.low, last.high.max(first.low));
        let value = self.bound_variable("index", self.make().type_for(low, high, &[TypeId::LONG]));
        let variable = Number {
            expr: value.clone(),
            low,
            high,
        };
        self.logic().ranges.get_or_insert_default().push(Range {
            variable,
            first,
            last,
            end: past,
            is_open,
        });
        Binding {
            value,
            bounds: Some((low, high)),
            moment: None,
        }
    }

    /// The result of `lower`, and the ranges in it.
    pub(super) fn with_ranges<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, Vec<Range>) {
        let outer = self.logic().ranges.replace(Vec::new());
        let result = lower(self);
        (
            result,
            std::mem::replace(&mut self.logic().ranges, outer).unwrap_or_default(),
        )
    }

    pub(super) fn pointer_argument(&mut self, argument: ExprId) -> Expr {
        let pointer = self.value(argument);
        if self.make().is_pointer(pointer.ty) {
            return pointer;
        }
        let span = self.unit.expr_span(argument);
        self.linker.fail(
            span,
            format!(
                "a pointer is needed here, and this is a `{}`",
                self.make().show(pointer.ty)
            ),
        );
        Expr::constant(0, TypeId::VOID_POINTER)
    }

    /// `\valid` or `\separated`, in the state at `moment`, of pointers that are read in the present one.
    pub(super) fn memory_predicate(
        &mut self,
        mark: &Mark,
        arguments: &[ExprId],
        moment: Moment,
        span: Span,
    ) -> Expr {
        if *mark == Mark::Separated && arguments.len() < 2 {
            self.linker
                .fail(span, "`\\separated` needs at least two pointers");
        }
        if arguments.len() > MOST_SEPARATED {
            return build::unmodelled("a predicate of so many pointers", TypeId::BOOL, span);
        }
        let sets: Vec<_> = arguments
            .iter()
            .map(|&it| self.with_ranges(|this| this.pointer_argument(it)))
            .collect();
        if sets
            .iter()
            .flat_map(|(_, ranges)| ranges)
            .any(|range| range.is_open != [false; 2])
        {
            return build::unmodelled("a range with an open end", TypeId::BOOL, span);
        }
        let (here, make) = (self.logic().moment, self.make());
        let throughout = |body, range: &Range| range.throughout(body, make);
        let mut tests = Vec::new();
        for (position, (pointer, ranges)) in sets.iter().enumerate() {
            if *mark == Mark::Valid {
                tests.push(
                    ranges
                        .iter()
                        .rfold(valid_at(moment, pointer.clone(), here), throughout),
                );
                continue;
            }
            for (other, more) in &sets[position + 1..] {
                let apart = test(ExprKind::Separated(
                    pointer.clone().into(),
                    other.clone().into(),
                ));
                tests.push(ranges.iter().chain(more).rfold(apart, throughout));
            }
        }
        build::all(tests)
    }

    /// `\forall` or `\exists`: declarations, and then the body.
    pub(super) fn binder(&mut self, block: StmtId, span: Span) -> Binding {
        let tast = &self.unit.tast;
        let statements = if let Stmt::Block(statements) = tast[block] {
            &tast[statements]
        } else {
            &[]
        };
        let decls = statements.iter().filter_map(|&it| {
            if let Stmt::Decls(decls) = tast[it] {
                Some(&tast[decls])
            } else {
                None
            }
        });
        let decls: Vec<DeclId> = decls.flatten().copied().collect();
        let unknown = |construct| Binding {
            value: build::unmodelled(construct, TypeId::BOOL, span),
            bounds: None,
            moment: None,
        };
        let Some(Stmt::Expr(body)) = statements.last().map(|&last| tast[last]) else {
            return unknown("a statement in a formula");
        };
        match self.unit.mark(body) {
            Some((mark @ (Mark::ForAll | Mark::Exists), &[body])) => {
                match self.quantifier(&decls, body, *mark == Mark::ForAll) {
                    Ok(value) => Binding {
                        value,
                        bounds: None,
                        moment: None,
                    },
                    Err(construct) => unknown(construct),
                }
            }
            _ => unknown("a statement in a formula"),
        }
    }

    fn quantifier(
        &mut self,
        decls: &[DeclId],
        body: ExprId,
        is_universal: bool,
    ) -> Result<Expr, &'static str> {
        let (unit, make) = (self.unit, self.make());
        let placeholder = Expr::new(ExprKind::Subject, make.wide);
        let mut integers = Vec::new();
        for &decl in decls {
            let ty = self.ty(unit.tast[decl].ty);
            let binding = match self.is_mathematical(decl) {
                true => Binding {
                    value: placeholder.clone(),
                    bounds: Some((i128::MIN, i128::MAX)),
                    moment: None,
                },
                false if !self.make().is_modelled(ty) => {
                    return Err("a quantifier over what is no integer or pointer");
                }
                false => Binding {
                    value: self.bound_variable(unit.name(decl), ty),
                    bounds: None,
                    moment: None,
                },
            };
            integers.extend(self.is_mathematical(decl).then_some(decl));
            self.logic().bound.insert(decl, binding);
        }
        // An `integer` needs a machine type, which its guard must bound it by. Each round carries a bound further.
        for _ in &integers {
            self.tighten(body, !is_universal, &integers);
        }
        let mut is_bounded = true;
        for &decl in &integers {
            let bounds = self.logic().bound[&decl]
                .bounds
                .filter(|it| it.0 > i128::MIN / 2 && it.1 < i128::MAX / 2);
            is_bounded &= bounds.is_some();
            let (low, high) = bounds.unwrap_or_default();
            let value = self.bound_variable(
                unit.name(decl),
                self.make().type_for(low, high.max(low), &[TypeId::LONG]),
            );
            self.bind(decl, value);
        }
        let (span, body) = (unit.expr_span(body), self.truth(body));
        let mut body = if is_universal { body } else { build::not(body) };
        for decl in decls.iter().rev() {
            let variable = self.logic().bound[decl].value.clone();
            let is_followed = |part: &ExprKind| matches!(part, ExprKind::Read(place) if matches!(&place.root().kind, PlaceKind::Dereference(it, _) if **it == variable));
            let is_valid = ExprKind::Valid(variable.clone().into());
            if build::any_part(&body, is_followed)
                && !build::any_part(&body, |part| *part == is_valid)
            {
                // It must be live in each state in which it is followed.
                let (mut guards, mut in_present) = (Vec::new(), 0);
                body.walk(&mut |part| match &part.kind {
                    ExprKind::At(moment, inner) if build::any_part(inner, is_followed) => {
                        inner.walk(&mut |it| in_present -= i32::from(is_followed(&it.kind)));
                        guards.push(test(ExprKind::At(*moment, test(is_valid.clone()).into())));
                    }
                    kind => in_present += i32::from(is_followed(kind)),
                });
                guards.dedup();
                guards.extend((in_present > 0).then(|| test(is_valid)));
                body = build::implies(build::all(guards), body);
            }
            body = for_all(&variable, body);
        }
        if !is_bounded {
            // What holds of all integers holds of those of 64 bits, but that is not enough to prove it.
            let rest = build::unmodelled(
                "a quantifier over integers that its guard does not bound",
                TypeId::BOOL,
                span,
            );
            body = build::and(body, rest);
        }
        Ok(if is_universal { body } else { build::not(body) })
    }

    /// Whether the variable is declared as an `integer`.
    pub(super) fn is_mathematical(&self, decl: DeclId) -> bool {
        let (types, names) = (&self.unit.types, &self.unit.names);
        matches!(types.kind(self.unit.tast[decl].ty), TypeKind::Typedef { name, .. } if names.resolve(name) == "__kb_integer")
    }

    /// Narrows the bounds of the variables by what follows from the formula's having this truth value.
    fn tighten(&mut self, formula: ExprId, holds: bool, variables: &[DeclId]) {
        let (unit, formula) = (self.unit, self.unit.unconverted(formula));
        match unit.tast[formula].kind {
            C::Unary {
                op: UnaryOp::Not,
                operand,
            } => self.tighten(operand, !holds, variables),
            C::Binary { op, lhs, rhs }
                if op
                    == if holds {
                        BinaryOp::LogAnd
                    } else {
                        BinaryOp::LogOr
                    } =>
            {
                [lhs, rhs]
                    .into_iter()
                    .for_each(|part| self.tighten(part, holds, variables));
            }
            C::Binary { op, lhs, rhs }
                if unit.is_integer(unit.tast[lhs].ty)
                    && let Some(relation) = numbers::relation(op) =>
            {
                let (less, gap) = match if holds { relation } else { relation.negated() } {
                    Relation::Less => ([Some((lhs, rhs)), None], 1),
                    Relation::LessOrEqual => ([Some((lhs, rhs)), None], 0),
                    Relation::Greater => ([Some((rhs, lhs)), None], 1),
                    Relation::GreaterOrEqual => ([Some((rhs, lhs)), None], 0),
                    Relation::Equal => ([Some((lhs, rhs)), Some((rhs, lhs))], 0),
                    Relation::NotEqual => return,
                };
                let variable = |it| {
                    unit.variable(unit.unconverted(it))
                        .filter(|decl| variables.contains(decl))
                };
                for (small, large) in less.into_iter().flatten() {
                    for (side, other, is_upper) in [(small, large, true), (large, small, false)] {
                        let Some(decl) = variable(side) else { continue };
                        let other = self.number(other);
                        let is_known = !build::any_part(&other.expr, |part| {
                            matches!(part, ExprKind::Unmodelled(..))
                        });
                        match self
                            .logic()
                            .bound
                            .get_mut(&decl)
                            .and_then(|it| it.bounds.as_mut())
                            .filter(|_| is_known)
                        {
                            Some((_, high)) if is_upper => {
                                *high = other.high.saturating_sub(gap).min(*high)
                            }
                            Some((low, _)) => *low = other.low.saturating_add(gap).max(*low),
                            None => {}
                        }
                    }
                }
            }
            _ => {}
        }
    }
}
