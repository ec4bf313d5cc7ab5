//! What can be read off the definition of a predicate.

use std::rc::Rc;

use super::Footprints;
use super::chunks::{Chunk, Instance, Resource};
use super::scope::{Scope, equation, variable_in};
use crate::ir::{
    Capability, Expr, ExprKind, Footprint, Formula, FunctionId, LocalId, PlaceKind, Program, Type,
};
use crate::logic::Term;

#[derive(Debug, Clone, Default)]
pub struct Definition<'a> {
    /// If not, it is only an abbreviation, and is never held folded.
    pub is_recursive: bool,
    /// It reads only cells that it describes, so it stays true while others change.
    pub is_stable: bool,
    /// The positions of the parameters that change from one call of itself to the next.
    pub moving: Vec<usize>,
    /// The first pointer among those.
    pub root: Option<usize>,
    pub segment: Option<Segment<'a>>,
}

/// A predicate that is empty in one case, and otherwise calls itself once: a chain of steps.
#[derive(Debug, Clone)]
pub struct Segment<'a> {
    pub base: &'a Formula,
    pub step: &'a Formula,
    /// The parameter that takes the value of the root in each step, as the node before a doubly linked segment does.
    pub trailing: Option<usize>,
    /// For each moving parameter, the fixed one that it equals at the end, if they all have one.
    pub targets: Option<Vec<usize>>,
    /// It ends at a pointer that is given, so that another can go on from there.
    pub is_open: bool,
    /// The numbers that fall in each step, as lengths do.
    pub counters: Vec<usize>,
}

pub fn calls<'a>(formula: &'a Formula, found: &mut Vec<(FunctionId, &'a [Expr])>) {
    if let Formula::Call(predicate, arguments) = formula {
        found.push((*predicate, arguments));
    }
    formula.operands().for_each(|operand| calls(operand, found));
}

fn is_recursive(program: &Program, predicate: FunctionId) -> bool {
    reached_from(program, predicate).contains(&predicate)
}

/// The predicates that one calls, directly or not.
fn reached_from(program: &Program, predicate: FunctionId) -> Vec<FunctionId> {
    let (mut reached, mut waiting) = (Vec::new(), Vec::new());
    calls(&program.separation.predicates[&predicate], &mut waiting);
    while let Some((callee, _)) = waiting.pop() {
        if !reached.contains(&callee) {
            reached.push(callee);
            calls(&program.separation.predicates[&callee], &mut waiting);
        }
    }
    reached
}

fn is_empty(formula: &Formula) -> bool {
    match formula {
        Formula::Emp => true,
        Formula::And(a, b) => is_empty(a) || is_empty(b),
        Formula::Separate(..) | Formula::Or(..) | Formula::Exists(..) => {
            formula.operands().all(is_empty)
        }
        _ => false,
    }
}

/// How often each case of the formula calls the predicate, if they all agree.
fn count_calls(formula: &Formula, predicate: FunctionId) -> Option<usize> {
    let counts: Vec<usize> = formula
        .operands()
        .map(|operand| count_calls(operand, predicate))
        .collect::<Option<_>>()?;
    match formula {
        Formula::Call(callee, _) => Some((*callee == predicate).into()),
        Formula::Or(..) => (counts[0] == counts[1]).then_some(counts[0]),
        Formula::Wand(..) | Formula::Each(_) => None,
        Formula::And(a, b)
            if !matches!(**a, Formula::Pure(_)) && !matches!(**b, Formula::Pure(_)) =>
        {
            None
        }
        _ => Some(counts.into_iter().sum()),
    }
}

/// The empty case of a segment, and the other.
fn cases_of(formula: &Formula, predicate: FunctionId) -> Option<(&Formula, &Formula)> {
    match formula {
        Formula::And(a, b) if matches!(**a, Formula::Pure(_)) => cases_of(b, predicate),
        Formula::And(a, b) if matches!(**b, Formula::Pure(_)) => cases_of(a, predicate),
        Formula::Or(a, b) => [(&**a, &**b), (b, a)]
            .into_iter()
            .find(|(base, step)| is_empty(base) && count_calls(step, predicate) == Some(1)),
        _ => None,
    }
}

/// The conjuncts of a formula.
#[derive(Default)]
struct Conjuncts<'a> {
    resources: Vec<Resource>,
    expressions: Vec<(&'a Expr, Scope)>,
    alternatives: Vec<(&'a Formula, Scope)>,
    /// It has a predicate that is not stable, or a family. What the members of that read is not looked into.
    may_read_anything: bool,
}

impl<'a> Footprints<'_, 'a> {
    pub(super) fn definition(&mut self, predicate: FunctionId) -> Rc<Definition<'a>> {
        if let Some(known) = self.shared().definitions.get(&predicate) {
            return known.clone();
        }
        let mut definition = read(self.vc.program, predicate);
        // The rest runs the body, which comes back to this.
        self.shared()
            .definitions
            .insert(predicate, Rc::new(definition.clone()));
        if definition.is_recursive && !self.vc.is_searching() {
            self.aside(|this| {
                this.vc.now = crate::vc::state::State::default();
                // Those that call it back take it for stable meanwhile, so each looks at all the bodies for itself.
                let mut all = reached_from(this.vc.program, predicate);
                all.retain(|&other| is_recursive(this.vc.program, other));
                definition.is_stable = all.into_iter().all(|other| {
                    let instance = this.any_instance(other);
                    let (body, scope) = this.body(&instance);
                    this.is_stable(body, &scope, &[])
                });
                let instance = this.any_instance(predicate);
                if let Some(segment) = &mut definition.segment {
                    segment.counters = this.counters(&instance, &definition.moving);
                }
            });
        }
        let definition = Rc::new(definition);
        self.shared()
            .definitions
            .insert(predicate, definition.clone());
        definition
    }

    fn any_instance(&mut self, predicate: FunctionId) -> Instance {
        let function = &self.vc.program.functions[predicate];
        let any = |&id: &LocalId| {
            self.vc
                .garbage(&function.locals[id].name, function.locals[id].ty)
        };
        Instance {
            predicate,
            arguments: function.parameters.iter().map(any).collect(),
        }
    }

    fn counters(&mut self, instance: &Instance, moving: &[usize]) -> Vec<usize> {
        let mut numbers = moving.to_vec();
        numbers.retain(|&position| {
            matches!(
                self.vc.types[self.parameter_type(instance, position)],
                Type::Int(..=64, _)
            )
        });
        if numbers.is_empty() {
            return numbers;
        }
        let step = self.step(instance, Term::TRUE, Capability::Own);
        numbers.retain(|&position| {
            step.calls.iter().all(|(condition, call)| {
                let sign = self.vc.types.sign(self.parameter_type(instance, position));
                let falls =
                    self.vc
                        .less(sign, call.arguments[position], instance.arguments[position]);
                let fails = self.vc.terms.and(*condition, !falls);
                self.is_impossible(fails)
            })
        });
        numbers
    }

    pub(super) fn parameter_type(&self, instance: &Instance, position: usize) -> crate::ir::TypeId {
        let function = &self.vc.program.functions[instance.predicate];
        function.locals[function.parameters[position]].ty
    }

    /// Whether each case of the formula reads only its own cells and the `given` ones.
    pub(super) fn is_stable(
        &mut self,
        formula: &'a Formula,
        scope: &Scope,
        given: &[Resource],
    ) -> bool {
        let mut conjuncts = Conjuncts {
            resources: given.to_vec(),
            ..Conjuncts::default()
        };
        self.gather(formula, scope, &mut conjuncts);
        let Conjuncts {
            resources,
            expressions,
            alternatives,
            may_read_anything,
        } = conjuncts;
        let own = Vec::from_iter(
            resources
                .iter()
                .map(|part| Chunk::new(part.clone(), Term::TRUE, Capability::Own)),
        );
        let reads_own = |(expression, scope): (&Expr, Scope)| match &expression.kind {
            ExprKind::Read(place) if let PlaceKind::Local(local) = place.kind => {
                !self
                    .within(&scope, |vc| vc.function().locals[local].in_memory)
                    .0
            }
            ExprKind::Read(place) => {
                let address = self.within(&scope, |vc| vc.address_of(place)).0;
                let class = self.class_of(place, address);
                self.has_object(&own, address, place.ty, class) == Term::TRUE
            }
            ExprKind::At(..)
            | ExprKind::Valid(_)
            | ExprKind::IsString(_)
            | ExprKind::Observe(_)
            | ExprKind::Holds(..)
            | ExprKind::Unmodelled(..) => false,
            _ => true,
        };
        !may_read_anything
            && expressions.into_iter().all(reads_own)
            && alternatives
                .into_iter()
                .all(|(formula, scope)| self.is_stable(formula, &scope, &resources))
    }

    fn gather(&mut self, formula: &'a Formula, scope: &Scope, conjuncts: &mut Conjuncts<'a>) {
        if formula.operands().next().is_none() {
            formula.walk(&mut |expression| conjuncts.expressions.push((expression, scope.clone())));
        }
        match formula {
            Formula::Cells { region, .. } => {
                if let Footprint::Place(_) = region {
                    conjuncts
                        .resources
                        .extend(self.region(scope, region, false));
                }
            }
            Formula::Call(predicate, arguments) if !is_recursive(self.vc.program, *predicate) => {
                let instance = self.instance(scope, *predicate, arguments);
                let (body, scope) = self.body(&instance);
                self.gather(body, &scope, conjuncts);
            }
            Formula::Call(predicate, _) => {
                conjuncts.may_read_anything |= !self.definition(*predicate).is_stable
            }
            Formula::Exists(variable, body) => {
                let scope = self.witness(scope, *variable, body);
                self.gather(body, &scope, conjuncts);
            }
            Formula::Or(..) => conjuncts
                .alternatives
                .extend(formula.operands().map(|case| (case, scope.clone()))),
            // Each is checked when it is made, and may then read nothing of its surroundings.
            Formula::Wand(..) => {}
            Formula::Each(_) => conjuncts.may_read_anything = true,
            _ => formula
                .operands()
                .for_each(|operand| self.gather(operand, scope, conjuncts)),
        }
    }
}

/// Whether each of the predicate's calls of itself passes one of its parameters at this position.
fn passes(program: &Program, predicate: FunctionId, position: usize, from: usize) -> bool {
    let (parameter, mut all) = (program.functions[predicate].parameters[from], Vec::new());
    calls(&program.separation.predicates[&predicate], &mut all);
    let mut own = all.into_iter().filter(|call| call.0 == predicate);
    own.all(|call| variable_in(&program.types, &call.1[position]) == Some(parameter))
}

pub fn moving_parameters(program: &Program, predicate: FunctionId) -> Vec<usize> {
    let positions = 0..program.functions[predicate].parameters.len();
    Vec::from_iter(positions.filter(|&position| !passes(program, predicate, position, position)))
}

fn read(program: &Program, predicate: FunctionId) -> Definition<'_> {
    let (function, body) = (
        &program.functions[predicate],
        &program.separation.predicates[&predicate],
    );
    let (types, parameters) = (&program.types, &function.parameters);
    let moving = moving_parameters(program, predicate);
    let is_pointer = |position: &usize| {
        types
            .pointee(function.locals[parameters[*position]].ty)
            .is_some()
    };
    let root = moving.iter().copied().find(is_pointer);
    let segment = cases_of(body, predicate).map(|(base, step)| {
        let unbound = Vec::from_iter(moving.iter().map(|&position| parameters[position]));
        let target = |&source: &LocalId| {
            let end = variable_in(types, equation(types, base, source, &unbound)?)?;
            parameters.iter().position(|&parameter| parameter == end)
        };
        Segment {
            base,
            step,
            trailing: moving.iter().copied().find(|&position| {
                root.is_some_and(|root| passes(program, predicate, position, root))
            }),
            targets: unbound.iter().map(target).collect(),
            is_open: root.is_some_and(|root| target(&parameters[root]).is_some()),
            counters: Vec::new(),
        }
    });
    Definition {
        is_recursive: is_recursive(program, predicate),
        is_stable: true,
        moving,
        root,
        segment,
    }
}
