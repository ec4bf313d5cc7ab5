//! The values of a formula's variables, and the terms that its expressions then have.

use super::Footprints;
use super::chunks::{Block, Instance, Range, Resource};
use super::sums::sum;
use crate::ir::{
    Comparison, Expr, ExprKind, Footprint, Formula, FunctionId, LocalId, PlaceKind, Type, TypeId,
    Types,
};
use crate::logic::{Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::{Class, Provenance};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Without one, the variables that are not listed are those of the function that is running.
    function: Option<FunctionId>,
    values: Vec<(LocalId, Term)>,
}

impl Scope {
    pub fn with(&self, variable: LocalId, value: Term) -> Self {
        let mut scope = self.clone();
        scope.values.push((variable, value));
        scope
    }
}

/// The variable that the expression reads, if it does no more than widen it.
pub fn variable_in(types: &Types, expression: &Expr) -> Option<LocalId> {
    match &expression.kind {
        ExprKind::Read(place) if let PlaceKind::Local(local) = place.kind => Some(local),
        ExprKind::Convert(inner) if types.size(inner.ty) <= types.size(expression.ty) => {
            variable_in(types, inner)
        }
        _ => None,
    }
}

/// An expression that the formula says is equal to the variable, and that reads none of the `unbound` ones.
pub fn equation<'a>(
    types: &Types,
    formula: &'a Formula,
    variable: LocalId,
    unbound: &[LocalId],
) -> Option<&'a Expr> {
    match formula {
        Formula::Pure(condition) => solution(types, condition, variable, unbound),
        Formula::Exists(inner, body) => {
            equation(types, body, variable, &[unbound, &[*inner]].concat())
        }
        Formula::Or(..) | Formula::Wand(..) | Formula::Each(_) => None,
        _ => formula
            .operands()
            .find_map(|part| equation(types, part, variable, unbound)),
    }
}

fn solution<'a>(
    types: &Types,
    condition: &'a Expr,
    variable: LocalId,
    unbound: &[LocalId],
) -> Option<&'a Expr> {
    let is_closed = |side: &Expr| {
        let mut is_closed = true;
        side.walk(&mut |part| {
            is_closed &= variable_in(types, part)
                .is_none_or(|local| local != variable && !unbound.contains(&local))
        });
        is_closed
    };
    match &condition.kind {
        ExprKind::And(a, b) => [a, b]
            .into_iter()
            .find_map(|part| solution(types, part, variable, unbound)),
        ExprKind::Compare(Comparison::Equal, a, b) => [(a, b), (b, a)]
            .into_iter()
            .find(|(own, other)| variable_in(types, own) == Some(variable) && is_closed(other))
            .map(|(_, other)| &**other),
        _ => None,
    }
}

impl<'a> Footprints<'_, 'a> {
    /// Evaluates as in an annotation. Also says when all the dereferences were valid.
    pub(super) fn within<T>(
        &mut self,
        scope: &Scope,
        evaluate: impl FnOnce(&mut Generator<'a>) -> T,
    ) -> (T, Term) {
        let vc = &mut *self.vc;
        let (variables, running, base) = (
            vc.now.variables.clone(),
            vc.frame().function,
            vc.frame().base,
        );
        if let Some(function) = scope.function {
            vc.frame_mut().base += vc.function().locals.len();
            vc.frame_mut().function = function;
        }
        for &(variable, value) in &scope.values {
            vc.now.variables.set(vc.slot(variable), Some(value));
        }
        let result = vc.as_annotation(evaluate);
        (
            vc.now.variables,
            vc.frame_mut().function,
            vc.frame_mut().base,
        ) = (variables, running, base);
        result
    }

    pub(super) fn value(&mut self, scope: &Scope, expression: &Expr) -> Term {
        self.within(scope, |vc| vc.value(expression)).0
    }

    /// When a condition holds, and not by what has been freed. A predicate or a wand reads only what it holds.
    pub(super) fn claimed_value(&mut self, scope: &Scope, condition: &Expr) -> Term {
        let may_be_stale =
            scope.function.is_none() && self.vc.now.has_freed && !self.vc.is_searching();
        self.vc.reading.stale = may_be_stale.then_some(Term::FALSE);
        let holds = self.value(scope, condition);
        let is_stale = self.vc.reading.stale.take().unwrap_or(Term::FALSE);
        self.vc.terms.and(holds, !is_stale)
    }

    /// A scope that means the same after the variables have changed, or the function has returned.
    pub(super) fn capture(&self, scope: &Scope) -> Scope {
        if scope.function.is_some() {
            return scope.clone();
        }
        let value = |local| Some((local, self.vc.now.variables.get(self.vc.slot(local))?));
        let own = self.vc.function().locals.ids().filter_map(value);
        Scope {
            function: Some(self.vc.frame().function),
            values: own.chain(scope.values.iter().copied()).collect(),
        }
    }

    pub(super) fn type_of(&self, scope: &Scope, variable: LocalId) -> TypeId {
        let function = scope.function.unwrap_or(self.vc.frame().function);
        self.vc.program.functions[function].locals[variable].ty
    }

    pub(super) fn any_value(&mut self, scope: &Scope, variable: LocalId) -> Term {
        let function = scope.function.unwrap_or(self.vc.frame().function);
        let local = &self.vc.program.functions[function].locals[variable];
        self.vc.any_value(&local.name, local.ty, Provenance::Run)
    }

    /// The only value of the variable for which the formula can hold, if an equation shows it.
    pub(super) fn solve(
        &mut self,
        scope: &Scope,
        formula: &Formula,
        variable: LocalId,
        unbound: &[LocalId],
    ) -> Option<Term> {
        let (side, ty) = (
            equation(self.vc.types, formula, variable, unbound)?,
            self.type_of(scope, variable),
        );
        let is_convertible =
            side.ty == ty || !matches!(self.vc.types[ty], Type::Bool | Type::Opaque(_));
        let value = is_convertible.then(|| self.value(scope, side))?;
        Some(if self.vc.sort(side.ty) == self.vc.sort(ty) {
            value
        } else {
            self.vc.convert(value, side.ty, ty)
        })
    }

    pub(super) fn instance(
        &mut self,
        scope: &Scope,
        predicate: FunctionId,
        arguments: &[Expr],
    ) -> Instance {
        let arguments = arguments.iter().map(|argument| {
            let value = self.value(scope, argument);
            let is_number = matches!(self.vc.terms.sort(value), Sort::Int(..=64));
            if is_number {
                sum(&mut self.vc.terms, &[(value, 1)])
            } else {
                value
            }
        });
        Instance {
            predicate,
            arguments: arguments.collect(),
        }
    }

    pub(super) fn body(&self, instance: &Instance) -> (&'a Formula, Scope) {
        self.body_of(instance.predicate, &instance.arguments)
    }

    pub(super) fn body_of(
        &self,
        predicate: FunctionId,
        arguments: &[Term],
    ) -> (&'a Formula, Scope) {
        let program = self.vc.program;
        let parameters = program.functions[predicate].parameters.iter().copied();
        let values = parameters.zip(arguments.iter().copied()).collect();
        (
            &program.separation.predicates[&predicate],
            Scope {
                function: Some(predicate),
                values,
            },
        )
    }

    /// What a points-to describes.
    pub(super) fn region(
        &mut self,
        scope: &Scope,
        region: &Footprint,
        is_block: bool,
    ) -> Vec<Resource> {
        let (mut parts, start, ty, count) = match region {
            Footprint::Place(place) => {
                let start = self.within(scope, |vc| vc.address_of(place)).0;
                let class = self.class_of(place, start);
                let count = self.vc.long((!self.vc.types.is_flexible(place.ty)).into());
                (self.parts(start, place.ty, class), start, place.ty, count)
            }
            Footprint::Range {
                pointer,
                first,
                last,
                ..
            } => {
                let ty = self
                    .vc
                    .types
                    .pointee(pointer.ty)
                    .filter(|&ty| ty != TypeId::VOID)
                    .unwrap_or(TypeId::BYTE);
                let [base, first, last] =
                    [pointer, first, last].map(|part| self.value(scope, part));
                let range = self.flatten(Range {
                    base,
                    ty,
                    class: Class::Any,
                    first,
                    last,
                });
                let (start, count) = (
                    self.vc.advance(base, first, ty, None),
                    self.length(first, last),
                );
                (vec![Resource::Range(range)], start, ty, count)
            }
        };
        if is_block {
            parts.push(Resource::Block(Block { start, ty, count }));
        }
        parts
    }
}
