//! The expressions of annotations: marks, bound variables, and integers that never overflow.
//!
//! The type checker has read them as C, so the conversions that it added between integers are passed over here.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{Conversion, DeclId, ExprId, ExprKind as C, Stmt, StorageDuration};
use rucc_types::TypeKind;
use rustc_hash::FxHashMap;

use super::Builder;
use super::labels::{Labels, at};
use super::quantifiers::Range;
use crate::base::Span;
use crate::ir::{Expr, ExprKind, Moment, Place, TypeId};
use crate::lower::acsl::Mark;
use crate::lower::build;
use crate::lower::numbers::{self, Number};

/// How many uses of predicates and logic functions one annotation may unfold. Each may double it.
const MOST_UNFOLDINGS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    OnEntry,
    OnExit,
    /// The locations of an `assigns` or a `frees`, which are read on entry but may mention the state on exit.
    Footprint,
    Statement,
    Invariant,
}

pub struct Logic {
    pub setting: Setting,
    /// The state that reads see.
    pub moment: Moment,
    pub labels: Labels,
    pub(super) bound: FxHashMap<DeclId, Binding>,
    /// The ranges met so far, where ranges are allowed.
    pub ranges: Option<Vec<Range>>,
    /// The values that the next ranges stand for, the first last, if they are being enumerated.
    pub chosen: Vec<i128>,
    unfoldings: usize,
}

#[derive(Clone)]
pub(super) struct Binding {
    pub(super) value: Expr,
    pub(super) bounds: Option<(i128, i128)>,
    /// The state that it was read in. A quantifier's variable is the same in all.
    pub(super) moment: Option<Moment>,
}

impl Binding {
    pub(super) fn plain(value: Expr) -> Self {
        Self {
            value,
            bounds: None,
            moment: None,
        }
    }
}

pub(super) fn test(kind: ExprKind) -> Expr {
    Expr::new(kind, TypeId::BOOL)
}

impl Builder<'_, '_> {
    pub(super) fn in_annotation<T>(
        &mut self,
        setting: Setting,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.logic = Some(Logic {
            setting,
            moment: setting.here(),
            labels: Labels::default(),
            bound: FxHashMap::default(),
            ranges: None,
            chosen: Vec::new(),
            unfoldings: 0,
        });
        let result = lower(self);
        self.logic = None;
        result
    }

    pub(super) fn logic(&mut self) -> &mut Logic {
        self.logic.as_mut().expect("an annotation is being lowered")
    }

    /// The value, if this is an annotation and the expression does not mean what it would in code.
    pub(super) fn logic_value(&mut self, expr: ExprId) -> Option<Expr> {
        self.logic.as_ref()?;
        let (unit, ty) = (self.unit, self.type_of(expr));
        let is_integer = |it: ExprId| unit.is_integer(unit.tast[it].ty);
        let value = match unit.tast[expr].kind {
            C::Binary { op, lhs, rhs }
                if is_integer(lhs)
                    && let Some(relation) = numbers::relation(op) =>
            {
                let (left, right) = (self.number(lhs), self.number(rhs));
                self.make().relate_numbers(left, relation, right)
            }
            _ if is_integer(expr)
                && let Some(number) = self.calculation(expr) =>
            {
                number.expr
            }
            _ => self.logic_term(expr)?.value,
        };
        Some(self.convert(value, ty, unit.expr_span(expr)))
    }

    /// The mathematical value of an integer expression.
    pub(super) fn number(&mut self, expr: ExprId) -> Number {
        if let Some(number) = self.calculation(expr) {
            return number;
        }
        match self.logic_term(expr) {
            Some(Binding {
                value,
                bounds: Some((low, high)),
                ..
            }) => Number {
                expr: value,
                low,
                high,
            },
            term => {
                let value = term.map_or_else(|| self.value(expr), |term| term.value);
                let number = self
                    .make()
                    .is_integer(value.ty)
                    .then(|| self.make().number(value))
                    .flatten();
                number.unwrap_or_else(|| self.too_large(expr))
            }
        }
    }

    fn too_large(&self, expr: ExprId) -> Number {
        let unknown = build::unmodelled(
            "an integer that may need more than 128 bits",
            TypeId::LONG,
            self.unit.expr_span(expr),
        );
        Number {
            expr: unknown,
            low: i64::MIN.into(),
            high: i64::MAX.into(),
        }
    }

    /// Nothing unless the expression is arithmetic on integers.
    fn calculation(&mut self, expr: ExprId) -> Option<Number> {
        let unit = self.unit;
        let is_integer = |it: ExprId| unit.is_integer(unit.tast[it].ty);
        let (left, op, right) = match unit.tast[expr].kind {
            C::Convert {
                kind: Conversion::Arithmetic,
                operand,
            }
            | C::Unary {
                op: UnaryOp::Plus,
                operand,
            } if is_integer(operand) => {
                return Some(self.number(operand));
            }
            C::Cond {
                cond,
                then,
                otherwise,
            } => {
                let (condition, then, otherwise) =
                    (self.truth(cond), self.number(then), self.number(otherwise));
                return Some(self.make().choose_number(condition, then, otherwise));
            }
            C::Unary {
                op: UnaryOp::Minus,
                operand,
            } => (self.make().exactly(0), BinaryOp::Sub, self.number(operand)),
            C::Unary {
                op: UnaryOp::BitNot,
                operand,
            } => (self.make().exactly(-1), BinaryOp::Sub, self.number(operand)),
            C::Binary { op, lhs, rhs }
                if is_integer(lhs)
                    && numbers::operator(op, self.make().sign(TypeId::LONG)).is_some() =>
            {
                (self.number(lhs), op, self.number(rhs))
            }
            _ => return None,
        };
        Some(
            self.make()
                .calculate(left, op, right)
                .unwrap_or_else(|| self.too_large(expr)),
        )
    }

    /// Any expression, with bounds if it is an integer.
    fn term(&mut self, expr: ExprId) -> Binding {
        let moment = Some(self.logic().moment);
        if !self.unit.is_integer(self.unit.tast[expr].ty) {
            return Binding {
                value: self.value(expr),
                bounds: None,
                moment,
            };
        }
        let Number { expr, low, high } = self.number(expr);
        Binding {
            value: expr,
            bounds: Some((low, high)),
            moment,
        }
    }

    /// Nothing unless the expression is one of ACSL's own.
    fn logic_term(&mut self, expr: ExprId) -> Option<Binding> {
        let (unit, span) = (self.unit, self.unit.expr_span(expr));
        let plain = |value| Some(Binding::plain(value));
        match unit.tast[expr].kind {
            C::Convert {
                kind: Conversion::Lvalue,
                operand,
            } if let C::Decl(decl) = unit.tast[operand].kind => self.bound(decl, span),
            C::Comma { lhs, rhs } => match unit.mark(lhs)?.0 {
                Mark::At(label) => Some(match self.moment_of(label, span) {
                    Ok(moment) => self.earlier(moment, rhs, span),
                    Err(construct) => Binding::plain(self.unmodelled_term(construct, expr)),
                }),
                Mark::Labels(labels) => {
                    let moments = labels.iter().map(|label| self.moment_of(label, span));
                    Some(match moments.collect::<Result<Vec<_>, _>>() {
                        Ok(moments) => self.application(unit.unconverted(rhs), &moments)?,
                        Err(construct) => Binding::plain(self.unmodelled_term(construct, expr)),
                    })
                }
                Mark::Result => match (self.logic().setting, self.logic().moment, self.result) {
                    (Setting::OnExit, Moment::Present, Some(result)) => plain(self.read(result)),
                    (Setting::Footprint, _, Some(result)) => {
                        plain(at(Moment::Present, self.read(result)))
                    }
                    (Setting::OnEntry, ..) => {
                        plain(self.unmodelled_term("`\\result` before the call", expr))
                    }
                    _ => plain(self.refuse(
                        "`\\result` has a value only after a function that returns one",
                        expr,
                    )),
                },
                _ => None,
            },
            _ if let Some(body) = self.bind_let(expr) => Some(self.term(body)),
            C::StmtExpr(body) => Some(self.binder(body, span)),
            _ => self.application(expr, &[]),
        }
    }

    /// Nothing unless the expression is a call. `labels` are the states that are written after the name.
    fn application(&mut self, expr: ExprId, labels: &[Moment]) -> Option<Binding> {
        let (unit, span) = (self.unit, self.unit.expr_span(expr));
        let plain = |value| Some(Binding::plain(value));
        match unit.tast[expr].kind {
            C::Call { .. } if let Some((mark, arguments)) = unit.mark(expr) => {
                match (mark, arguments) {
                    (Mark::Range, &[first, last]) => Some(self.range(first, last, expr)),
                    (Mark::Fresh, _) => plain(self.fresh(arguments, labels, span)),
                    (Mark::Valid | Mark::Separated, _) if labels.len() <= 1 => {
                        let moment = labels.first().copied().unwrap_or(self.logic().moment);
                        plain(self.memory_predicate(mark, arguments, moment, span))
                    }
                    (Mark::Unsupported(construct), _) => {
                        plain(build::unmodelled(construct, TypeId::BOOL, span))
                    }
                    (Mark::From, sources) => {
                        let sources = self
                            .with_ranges(|this| {
                                Vec::from_iter(sources.iter().map(|&it| this.value(it)))
                            })
                            .0;
                        plain(
                            if self.owner.body.is_some() && self.result_depends_only_on(&sources) {
                                build::boolean(true)
                            } else {
                                build::unmodelled("`\\from`", TypeId::BOOL, span)
                            },
                        )
                    }
                    (Mark::Spatial(_), _) => plain(build::unmodelled(
                        "a spatial formula under this operator",
                        TypeId::BOOL,
                        span,
                    )),
                    (Mark::Detached, _) => plain(build::unmodelled(
                        "`\\detached` inside another formula",
                        TypeId::BOOL,
                        span,
                    )),
                    _ => plain(self.refuse("this cannot be part of a formula", expr)),
                }
            }
            C::Call { callee, args } => Some(self.unfold(callee, &unit.tast[args], labels, expr)),
            _ => None,
        }
    }

    pub(super) fn unmodelled_term(&mut self, construct: &str, expr: ExprId) -> Expr {
        let ty = self.type_of(expr);
        self.unmodelled(construct, ty, self.unit.expr_span(expr))
    }

    fn refuse(&mut self, message: &str, expr: ExprId) -> Expr {
        self.linker.fail(self.unit.expr_span(expr), message);
        self.unmodelled_term(message, expr)
    }

    fn bound(&mut self, decl: DeclId, span: Span) -> Option<Binding> {
        let logic = self.logic.as_ref()?;
        let mut binding = logic.bound.get(&decl)?.clone();
        if let Some(moment) = binding.moment.filter(|&moment| moment != logic.moment) {
            binding.value = match self.make().is_aggregate(binding.value.ty) {
                true => self.unmodelled(
                    "a struct that was named in another state",
                    binding.value.ty,
                    span,
                ),
                false => at(moment, binding.value),
            };
        }
        Some(binding)
    }

    /// Makes a variable stand for a value, in every state.
    pub(super) fn bind(&mut self, decl: DeclId, value: Expr) {
        self.logic().bound.insert(decl, Binding::plain(value));
    }

    pub(super) fn bind_number(&mut self, decl: DeclId, Number { expr, low, high }: Number) {
        let bounds = Some((low, high));
        self.logic().bound.insert(
            decl,
            Binding {
                bounds,
                ..Binding::plain(expr)
            },
        );
    }

    /// If the expression is a `\let`: binds its variable, and returns its body.
    pub(super) fn bind_let(&mut self, expr: ExprId) -> Option<ExprId> {
        let tast = &self.unit.tast;
        if let C::StmtExpr(block) = tast[expr].kind
            && let Stmt::Block(statements) = tast[block]
            && let &[first, last] = &tast[statements]
            && let (Stmt::Decls(decls), Stmt::Expr(body)) = (tast[first], tast[last])
            && let &[decl] = &tast[decls]
            && let &[entry] = &tast[tast[decl].init?]
        {
            let term = self.term(entry.value);
            self.logic().bound.insert(decl, term);
            return Some(body);
        }
        None
    }

    /// The place, if this is an annotation and the variable is not simply the body's.
    pub(super) fn logic_variable(&mut self, decl: DeclId, span: Span) -> Option<Place> {
        let moment = self.logic.as_ref()?.moment;
        let declared = self.declared(decl);
        if let Some(binding) = self.bound(decl, span) {
            let ExprKind::Read(place) = binding.value.kind else {
                return Some(self.unmodelled_place(
                    "a logic variable that is no object",
                    binding.value.ty,
                    span,
                ));
            };
            return Some(place);
        }
        let is_statement = matches!(
            self.logic().setting,
            Setting::Statement | Setting::Invariant
        );
        if self
            .variables
            .get(&decl)
            .is_some_and(|&local| self.points.precedes(moment, local))
        {
            self.linker.fail(
                span,
                format!("`{}` does not exist yet at that label", declared.name()),
            );
        }
        if moment != Moment::Call
            || !is_statement
            || declared.duration != StorageDuration::Automatic
        {
            return None;
        }
        let position = self
            .owner
            .parameters()
            .iter()
            .position(|&parameter| parameter == decl);
        if position.is_none() {
            self.linker.fail(
                span,
                format!(
                    "`{}` does not exist yet when the function is entered",
                    declared.name()
                ),
            );
        }
        Some(self.local(self.parameters[position?]))
    }

    fn earlier(&mut self, moment: Moment, expr: ExprId, span: Span) -> Binding {
        let is_array = matches!(
            self.unit.tast[expr].kind,
            C::Convert {
                kind: Conversion::ArrayDecay,
                ..
            }
        );
        let is_aggregate =
            is_array || matches!(self.unit.kind(self.unit.tast[expr].ty), TypeKind::Record(_));
        let outer = self.logic().moment;
        if moment == outer {
            return self.term(expr);
        }
        if is_aggregate {
            let ty = self.type_of(expr);
            return Binding::plain(self.unmodelled(
                "a whole struct or array in another state",
                ty,
                span,
            ));
        }
        self.logic().moment = moment;
        let term = self.term(expr);
        self.logic().moment = outer;
        Binding {
            value: at(moment, term.value),
            moment: Some(outer),
            ..term
        }
    }

    /// A use of a `predicate` or a `logic` function.
    fn unfold(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        labels: &[Moment],
        expr: ExprId,
    ) -> Binding {
        let unit = self.unit;
        let function = unit.callee(callee).map(|decl| self.declared(decl));
        let definition = function.and_then(|it| unit.marks_in(it.id).next());
        self.logic().unfoldings += 1;
        let value = match (function, definition) {
            _ if self.logic().unfoldings > MOST_UNFOLDINGS => {
                self.unmodelled_term("too many uses of predicates", expr)
            }
            (_, Some((_, Mark::Definition(names), _)))
                if labels.len() != names.len() && labels.len().max(names.len()) > 1 =>
            {
                self.refuse(
                    &format!("this needs {} labels in braces", names.len().max(1)),
                    expr,
                )
            }
            (_, Some((_, &Mark::Recursive { name, .. }, _))) if labels.len() <= 1 => {
                let moment = labels.first().copied().unwrap_or(self.logic().moment);
                self.holds(name, expr, moment)
            }
            (Some(function), Some((_, Mark::Definition(names), &[body]))) => {
                let terms: Vec<_> = arguments
                    .iter()
                    .map(|&argument| self.term(argument))
                    .collect();
                let logic = self.logic();
                logic
                    .bound
                    .extend(function.parameters().iter().copied().zip(terms));
                let moment = if let &[only] = labels {
                    only
                } else {
                    logic.moment
                };
                let inner = Labels::of_definition(names, labels, moment);
                let outer = std::mem::replace(&mut logic.labels, inner);
                let term = self.earlier(moment, body, unit.expr_span(expr));
                self.logic().labels = outer;
                return term;
            }
            _ => {
                let name = function.map_or("this", |function| function.name());
                self.refuse(
                    &format!("`{name}` is no predicate or logic function, and an annotation cannot call C"),
                    expr,
                )
            }
        };
        Binding {
            value,
            bounds: None,
            moment: None,
        }
    }
}
