//! Why the claim is false: the values of its parts, and the cells that it reads.

use super::super::eval::Lvalue;
use super::super::holdings::Lack;
use super::super::machine::Machine;
use super::super::memory::Cell;
use super::super::outcome::{Access, Fault};
use super::super::{Exempt, Origin, Value};
use super::{Names, lack};
use crate::base::Span;
use crate::ir::*;

const IS_FREED: &str = " has been freed";

#[derive(Debug, Default)]
pub struct Failure {
    /// What goes wrong, unless it is simply that the claim's condition is false.
    pub summary: Option<String>,
    /// The axiom that is false.
    pub axiom: Option<Span>,
    /// Such as `x->next is NULL`.
    pub facts: Vec<String>,
    /// The code that fails, and how many calls deep it is. Nothing if the entry has returned.
    pub place: Option<(Span, u32)>,
}

impl Failure {
    /// When it happens.
    pub fn moment(&self) -> &'static str {
        if self.place.is_some() {
            "at the failure"
        } else {
            "on return"
        }
    }
}

/// What a program must look at to see the failure for itself.
#[derive(Debug, Clone)]
pub enum Culprit {
    /// The claim's own condition.
    Condition,
    /// The axioms, of all objects but these.
    Axioms(Exempt),
    /// An access to this address.
    Access(u64),
    /// A scalar, in the region at this address, that should not have changed.
    Assigned(u64, Leaf),
    /// A pointer, in the region at this address, that dangles.
    Dangling(u64, Leaf),
    DanglingResult,
    Division,
    /// The block at this address, which is lost.
    Leak(u64),
    /// What the function holds, which only the replay keeps track of.
    Footprint,
}

pub(super) struct Diagnosis {
    pub failure: Failure,
    pub culprit: Culprit,
    pub cells: Vec<Cell>,
    pub instances: Vec<(LocalId, u128)>,
}

pub(super) fn diagnose<'p>(
    machine: &mut Machine<'p, '_>,
    names: &Names,
    fault: &Fault<'p>,
) -> Diagnosis {
    let (program, types, births) = (machine.program, machine.types, machine.memory.births);
    let found = Diagnosis {
        failure: Failure::default(),
        culprit: Culprit::Condition,
        cells: Vec::new(),
        instances: Vec::new(),
    };
    machine.scope.in_annotation = true;
    let mut examiner = Examiner {
        machine,
        names,
        found,
        is_old: false,
    };
    let (summary, culprit) = match *fault {
        Fault::Condition(condition) => {
            examiner.examine(condition);
            let mut is_abstract = condition.spatial().is_some();
            condition.walk(&mut |part| {
                is_abstract |= matches!(
                    part.kind,
                    ExprKind::Observe(_) | ExprKind::At(Moment::Label(_) | Moment::Present, _)
                );
            });
            (
                None,
                if is_abstract {
                    Culprit::Footprint
                } else {
                    Culprit::Condition
                },
            )
        }
        Fault::Misuse(fault) => (Some(fault.to_string()), Culprit::Footprint),
        Fault::Unheld { manner, lack } => {
            examiner.mark(lack);
            (
                Some(lack::fault(examiner.machine, names, manner, lack)),
                Culprit::Footprint,
            )
        }
        Fault::Axiom {
            position,
            subject,
            ref exempt,
        } => {
            let axiom = &program.axioms[position];
            examiner.examine(axiom.of_globals(types).unwrap_or(&axiom.holds));
            examiner.found.failure.axiom = Some(axiom.span);
            let subject = match axiom.of_globals(types) {
                Some(_) => "the globals".into(),
                None => names.pointer(program, subject, axiom.subject, births),
            };
            (
                Some(format!("the axiom `{}` is false of {subject}", axiom.text)),
                Culprit::Axioms(exempt.clone()),
            )
        }
        Fault::Access {
            address,
            manner,
            place,
        } => {
            place
                .into_iter()
                .for_each(|place| examiner.examine_place(place));
            examiner
                .found
                .failure
                .facts
                .retain(|fact| !fact.ends_with(IS_FREED));
            (
                Some(examiner.access(address, manner)),
                Culprit::Access(address),
            )
        }
        Fault::Assigned { start, leaf } => {
            let before = examiner
                .machine
                .frame()
                .at_call
                .as_ref()
                .and_then(|it| it.memory.load(types, Cell::of(start, leaf)));
            let old = before
                .map(|old| names.value(program, leaf.ty, old, births))
                .unwrap_or_default();
            let (place, new) = examiner.blame(Cell::of(start, leaf));
            (
                Some(format!(
                    "{place} changes from {old} to {new}, and `assigns` does not list it"
                )),
                Culprit::Assigned(start, leaf),
            )
        }
        Fault::Dangling { start, leaf } => {
            let (place, value) = examiner.blame(Cell::of(start, leaf));
            (
                Some(format!("{place} dangles: it is {value}")),
                Culprit::Dangling(start, leaf),
            )
        }
        Fault::Unmatched => {
            let frame = examiner.machine.frame();
            let result = frame
                .function
                .result
                .map(|it| examiner.show_value(frame.function.locals[it].ty, frame.locals[it]));
            let result = result
                .map(|value| format!("returns {value} and "))
                .unwrap_or_default();
            (
                Some(format!(
                    "no run of the specification {result}leaves this heap"
                )),
                Culprit::Condition,
            )
        }
        Fault::Index {
            address,
            index,
            length,
        } => {
            examiner.examine(index);
            let index = examiner.value(index).unwrap_or_default() as i64;
            let length = length.map_or(String::new(), |it| format!(": the length is {it}"));
            (
                Some(format!("index {index} is out of bounds{length}")),
                Culprit::Access(address),
            )
        }
        Fault::ZeroDivisor(division) => {
            if let ExprKind::Binary(_, _, divisor) = &division.kind {
                examiner.examine(divisor);
            }
            (Some("divides by zero".into()), Culprit::Division)
        }
        Fault::Leak(start) => {
            let name = names
                .region(start, births)
                .map(|(_, name)| name.to_string())
                .unwrap_or_default();
            (
                Some(format!("{name} is never freed, and nothing leads to it")),
                Culprit::Leak(start),
            )
        }
        Fault::DanglingResult => {
            let frame = examiner.machine.frame();
            let result = frame
                .function
                .result
                .map(|it| examiner.show_value(frame.function.locals[it].ty, frame.locals[it]));
            (
                Some(format!(
                    "the result dangles: it is {}",
                    result.unwrap_or_default()
                )),
                Culprit::DanglingResult,
            )
        }
    };
    let (frame, depth) = (
        examiner.machine.frame(),
        examiner.machine.frames.len() as u32 - 1,
    );
    let place = (frame.span != frame.function.span).then_some((frame.span, depth));
    Diagnosis {
        failure: Failure {
            summary,
            place,
            ..examiner.found.failure
        },
        culprit,
        ..examiner.found
    }
}

struct Examiner<'a, 'p, 'c> {
    machine: &'a mut Machine<'p, 'c>,
    names: &'a Names,
    found: Diagnosis,
    is_old: bool,
}

impl<'p> Examiner<'_, 'p, '_> {
    fn value(&mut self, expr: &'p Expr) -> Option<u128> {
        self.machine.eval(expr).ok()?.ok()
    }

    fn show_value(&self, ty: TypeId, value: Value) -> String {
        self.names
            .value_in(self.machine.program, ty, value, self.machine.visible())
    }

    fn blame(&mut self, cell: Cell) -> (String, String) {
        let Machine { types, memory, .. } = &*self.machine;
        self.found.cells.push(cell);
        let value = memory
            .load(types, cell)
            .map(|value| self.show_value(cell.ty, value));
        (
            self.names.place(types, cell, memory.births),
            value.unwrap_or_default(),
        )
    }

    fn say(&mut self, fact: String) {
        if !self.found.failure.facts.contains(&fact) {
            self.found.failure.facts.push(fact);
        }
    }

    /// Notes what the expression reads, as far as that decides its value.
    fn examine(&mut self, expr: &'p Expr) {
        use ExprKind::*;
        match &expr.kind {
            Constant(_) | Function(_) | Unmodelled(..) | Stalls(_) | Subject => {}
            IsString(pointer) => self.examine(pointer),
            Holds(_, arguments) => arguments.iter().for_each(|it| self.examine(it)),
            Read(place) => {
                self.examine_place(place);
                let Some(value) = self.value(expr) else {
                    return;
                };
                if let (false, Ok(Lvalue::Cell(cell))) = (self.is_old, self.machine.locate(place)) {
                    self.found.cells.push(cell);
                }
                let value = self.show_value(expr.ty, Ok(value));
                // An object may be called after the variable that points at it, and `x is x` says nothing.
                match self.spell_place(place).filter(|text| *text != value) {
                    Some(text) if value == format!("{text} (freed)") => self.say(text + IS_FREED),
                    Some(text) if self.is_old => self.say(format!("{text} was {value}")),
                    Some(text) => self.say(format!("{text} is {value}")),
                    None => {}
                }
            }
            AddressOf(place) => self.examine_place(place),
            Convert(a) | Not(a) => self.examine(a),
            Binary(_, a, b)
            | Compare(_, a, b)
            | Advance(a, b)
            | Distance(a, b)
            | Separated(a, b) => {
                self.examine(a);
                self.examine(b);
            }
            And(a, b) | Or(a, b) => {
                let decisive = Some(u128::from(matches!(expr.kind, Or(..))));
                match [a, b].into_iter().find(|it| self.value(it) == decisive) {
                    Some(operand) => self.examine(operand),
                    None => [a, b].into_iter().for_each(|operand| self.examine(operand)),
                }
            }
            Choose(condition, then, otherwise) => {
                self.examine(condition);
                let taken = if self.value(condition) == Some(0) {
                    otherwise
                } else {
                    then
                };
                self.examine(taken);
            }
            &At(moment, ref inner) => {
                let Ok(Some(past)) = self
                    .machine
                    .at(moment, |machine| Ok(machine.scope.past.clone()))
                else {
                    return;
                };
                let outer = (
                    std::mem::replace(&mut self.machine.scope.past, past),
                    std::mem::replace(&mut self.is_old, moment != Moment::Present),
                );
                self.examine(inner);
                (self.machine.scope.past, self.is_old) = outer;
            }
            Valid(pointer) | Member(pointer) => {
                self.examine(pointer);
                if let (Some(0), Some(address @ 1..)) = (self.value(expr), self.value(pointer)) {
                    let ty = self
                        .machine
                        .types
                        .pointee(pointer.ty)
                        .unwrap_or(TypeId::VOID);
                    let name = self.names.pointer(
                        self.machine.program,
                        address as u64,
                        ty,
                        self.machine.memory.births,
                    );
                    match self.machine.is_valid(address as u64, ty) {
                        true => self.say(format!("{name} is detached")),
                        false => self.say(format!(
                            "{name} is not a live {}",
                            self.machine.types.show(ty)
                        )),
                    }
                }
            }
            Observe(observation) => self.examine_observation(observation),
            Spatial(spatial) => {
                let lack = self.machine.lack;
                self.examine_formula(&spatial.formula);
                if let Some((_, lack)) = lack {
                    self.mark(lack);
                    self.say(lack::fact(self.machine, self.names, lack));
                }
            }
            &ForAll(variable, ref body) => {
                if let Ok((_, Some(instance))) = self.machine.for_all(variable, body) {
                    self.found.instances.push((variable, instance));
                    self.machine.scope.quantified.push((variable, Ok(instance)));
                    self.examine(body);
                    self.machine.scope.quantified.pop();
                }
            }
        }
    }

    fn examine_observation(&mut self, observation: &'p Observation) {
        match observation {
            Observation::Assigns { since, footprints } => {
                if let Ok(Ok(Some(Fault::Assigned { start, leaf }))) =
                    self.machine.unlisted_write(*since, footprints)
                {
                    let (place, value) = self.blame(Cell::of(start, leaf));
                    self.say(format!("{place} has changed to {value}"));
                }
            }
            Observation::Frees { .. } | Observation::Allocates { .. } => {
                if let Ok(Ok(Some(start))) = self.machine.unlisted_block(observation)
                    && let Some((_, name)) = self.names.region(start, self.machine.memory.births)
                {
                    let is_freed = matches!(observation, Observation::Frees { .. });
                    self.say(format!(
                        "{name} has been {}",
                        if is_freed { "freed" } else { "allocated" }
                    ));
                }
            }
            Observation::StartsBlock { pointer, .. } => self.examine(pointer),
            Observation::Diverges(_) => {
                self.say("the last turn changed nothing, so it can repeat for ever".into())
            }
            Observation::Snapshot => {}
        }
    }

    /// Notes the arguments of its predicates and its false conditions, except where a quantifier's variable may be read.
    fn examine_formula(&mut self, formula: &'p Formula) {
        match formula {
            Formula::Pure(condition) if self.value(condition) == Some(0) => self.examine(condition),
            Formula::Call(_, arguments) => {
                arguments.iter().for_each(|argument| self.examine(argument))
            }
            Formula::Exists(..) | Formula::Each(_) => {}
            _ => formula
                .operands()
                .for_each(|operand| self.examine_formula(operand)),
        }
    }

    fn mark(&mut self, lack: Lack) {
        if let Lack::Twice(piece) | Lack::Capability(piece, _) | Lack::LeftOver(piece) = lack {
            self.found.cells.extend(lack::cell_of(self.machine, piece));
        }
    }

    fn examine_place(&mut self, place: &'p Place) {
        match &place.kind {
            PlaceKind::Local(_) | PlaceKind::Global(_) => {}
            PlaceKind::Dereference(pointer, _) => self.examine(pointer),
            PlaceKind::Field(outer, _) => self.examine_place(outer),
            PlaceKind::Index(array, index, _) => {
                self.examine_place(array);
                self.examine(index);
            }
        }
    }

    /// The place in the source's terms, unless it goes through a value that the source does not name.
    fn spell_place(&mut self, place: &'p Place) -> Option<String> {
        let Machine { program, types, .. } = *self.machine;
        let function = self.machine.frame().function;
        Some(match &place.kind {
            &PlaceKind::Local(local) if function.result == Some(local) => "\\result".into(),
            &PlaceKind::Local(local) => {
                let is_quantified = self.machine.scope.quantified.iter().any(|it| it.0 == local);
                let local = &function.locals[local];
                (local.role != Role::Temporary || is_quantified).then(|| local.name.clone())?
            }
            &PlaceKind::Global(global) => program.globals[global].name.clone(),
            PlaceKind::Dereference(pointer, _) => match &pointer.kind {
                ExprKind::Advance(base, index) => {
                    format!("{}[{}]", enclose(self.spell(base)?), self.spell(index)?)
                }
                _ => {
                    let pointer = self.spell(pointer)?;
                    pointer
                        .strip_prefix('&')
                        .map_or_else(|| format!("*{pointer}"), str::to_owned)
                }
            },
            &PlaceKind::Field(ref outer, field) => {
                match (self.spell_place(outer)?, &types[field].name) {
                    (outer, name) if name.is_empty() => outer,
                    (outer, name) => match outer.strip_prefix('*') {
                        Some(pointer) => format!("{}->{name}", enclose(pointer.to_owned())),
                        None => format!("{outer}.{name}"),
                    },
                }
            }
            PlaceKind::Index(array, index, _) => {
                format!(
                    "{}[{}]",
                    enclose(self.spell_place(array)?),
                    self.spell(index)?
                )
            }
        })
    }

    /// A pointer or an index inside a place. What has no simple spelling is replaced by its value.
    fn spell(&mut self, expr: &'p Expr) -> Option<String> {
        let spelled = match &expr.kind {
            ExprKind::Read(place) => self.spell_place(place),
            ExprKind::Convert(inner) if self.machine.types.pointee(expr.ty).is_none() => {
                self.spell(inner)
            }
            ExprKind::At(Moment::Call, inner) => {
                self.spell(inner).map(|text| format!("\\old({text})"))
            }
            _ => None,
        };
        spelled.or_else(|| {
            let value = self.value(expr)?;
            Some(self.names.value(
                self.machine.program,
                expr.ty,
                Ok(value),
                self.machine.memory.births,
            ))
        })
    }

    fn access(&self, address: u64, manner: Access) -> String {
        let memory = &self.machine.memory;
        let verb = match manner {
            Access::Read => "reads",
            Access::Write => "writes",
            Access::Free => "frees",
            Access::Call if address == 0 => return "calls NULL".into(),
            Access::Call => return "calls a pointer that is no function".into(),
        };
        let Some((region, name)) = self.names.region(address, memory.births) else {
            return match address {
                _ if address::split(address).0 == 0 && (address as i64).unsigned_abs() < 4096 => {
                    format!("{verb} through NULL")
                }
                _ => format!("{verb} {address:#x}, where no object is"),
            };
        };
        let is_constant = region.origin.is_constant(self.machine.program);
        let is_freeable = matches!(region.origin, Origin::Entry | Origin::Heap { .. });
        match (
            memory.near(address).is_some(),
            manner,
            address::split(address).1,
        ) {
            (false, ..) if is_freeable => format!("{verb} {name}, which has been freed"),
            (false, ..) => format!("{verb} {name}, which is out of scope"),
            (true, Access::Free, _) if !is_freeable => {
                format!("frees {name}, which was not allocated")
            }
            (true, Access::Free, offset) => format!("frees a pointer {offset} bytes into {name}"),
            (true, Access::Write, _) if is_constant => format!("writes {name}, which is constant"),
            (true, _, offset) => {
                format!(
                    "{verb} out of bounds: from byte {offset} of {name}, which has {}",
                    region.size
                )
            }
        }
    }
}

fn enclose(text: String) -> String {
    if text.starts_with(['*', '&', '(']) {
        format!("({text})")
    } else {
        text
    }
}
