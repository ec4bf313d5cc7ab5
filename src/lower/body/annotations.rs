//! The expressions of annotations: marks, bound variables, and integers that never overflow.
//!
//! The type checker has read them as C, so the conversions that it added between integers are passed over here.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{Conversion, DeclId, ExprId, ExprKind as C, Stmt, StmtId, StorageDuration};
use rucc_types::TypeKind;
use rustc_hash::FxHashMap;

use super::Builder;
use super::labels::{Labels, at, valid_at};
use crate::base::Span;
use crate::ir::{Expr, ExprKind, Local, LocalId, Moment, Place, PlaceKind, Role, TypeId};
use crate::logic::axiom::Relation;
use crate::lower::acsl::Mark;
use crate::lower::build::{self, Factory};
use crate::lower::numbers::{self, Number};

/// How many uses of predicates and logic functions one annotation may unfold. Each may double it.
const MOST_UNFOLDINGS: usize = 1000;
/// `\separated` makes a test for each pair of its arguments.
const MOST_SEPARATED: usize = 256;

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
    bound: FxHashMap<DeclId, Binding>,
    /// The ranges met so far, where ranges are allowed.
    pub ranges: Option<Vec<Range>>,
    /// The values that the next ranges stand for, the first last, if they are being enumerated.
    pub chosen: Vec<i128>,
    unfoldings: usize,
}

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

#[derive(Clone)]
struct Binding {
    value: Expr,
    bounds: Option<(i128, i128)>,
    /// The state that it was read in. A quantifier's variable is the same in all.
    moment: Option<Moment>,
}

impl Binding {
    fn plain(value: Expr) -> Self {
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

    fn unmodelled_term(&mut self, construct: &str, expr: ExprId) -> Expr {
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
        self.logic().bound.insert(
            decl,
            Binding {
                value,
                bounds: None,
                moment: None,
            },
        );
        self.make().is_modelled(ty).then_some(local)
    }

    fn range(&mut self, first: ExprId, last: ExprId, expr: ExprId) -> Binding {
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
    fn memory_predicate(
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
    fn binder(&mut self, block: StmtId, span: Span) -> Binding {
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
            self.logic().bound.insert(
                decl,
                Binding {
                    value,
                    bounds: None,
                    moment: None,
                },
            );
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
