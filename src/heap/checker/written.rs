//! Whether a loop invariant that the user has written holds in a state.
//!
//! A spatial formula is to hold of some part of the heap. Its cells are matched with objects. A call of a written
//! predicate is unfolded, or is matched with a part by a lemma: that each case of the part satisfies the definition,
//! given the lemmas for the parts of that case. Those are smaller by an object, so this is an induction.

use std::rc::Rc;

use super::evaluate::{Access, Bits, Evaluator};
use super::path::Step;
use super::{
    Client, Executor, Frame, GiveUp, Node, NodeId, Part, Path, PredicateId, State, Storage, Value,
};
use crate::base::Span;
use crate::ir::{Expr, ExprKind, Footprint, Formula, FunctionId, Place, PlaceKind, TypeId};

const MOST_STEPS: u64 = 50_000;

/// That an instance of an inferred predicate contains one of a written predicate.
#[derive(Clone, PartialEq)]
struct Lemma {
    inferred: PredicateId,
    written: FunctionId,
    arguments: Vec<Argument>,
    /// For each port, whether it is dead.
    are_dead: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Argument {
    /// With an offset.
    Port(usize, i32),
    Constant(Value),
}

/// What is still to be found, each formula with the variables that it sees, and what has been used up.
#[derive(Clone, Default)]
struct Attempt<'a> {
    goals: Vec<(&'a Formula, Rc<Frame>)>,
    objects: Vec<NodeId>,
    parts: Vec<usize>,
    unfoldings: usize,
}

struct Judge<'a, 'c, C> {
    executor: &'c Executor<'a>,
    client: &'c mut C,
    span: Span,
    /// Those that are proved, and those that are being proved.
    supposed: Vec<Lemma>,
    failed: Vec<Lemma>,

    steps: u64,
}

/// False also where it cannot tell.
pub fn holds<'a>(
    executor: &Executor<'a>,
    client: &mut impl Client,
    state: &State,
    (condition, span): (&'a Expr, Span),
) -> Result<bool, GiveUp> {
    let mut judge = Judge {
        executor,
        client,
        span,
        supposed: Vec::new(),
        failed: Vec::new(),

        steps: 0,
    };
    let (path, frame) = (
        &mut Path::beside(state.clone()),
        Rc::new(state.frame().clone()),
    );
    let holds = match condition.spatial() {
        Some(spatial) => judge.solve(path, Attempt::of(&spatial.formula, frame))?,
        None => judge.test(path, &frame, condition),
    };
    judge.client.spend(judge.steps / 4).map(|()| holds)
}

impl<'a> Attempt<'a> {
    fn of(formula: &'a Formula, frame: Rc<Frame>) -> Self {
        Self::default().with(formula, frame)
    }

    fn with(&self, formula: &'a Formula, frame: Rc<Frame>) -> Self {
        let mut attempt = self.clone();
        attempt.goals.push((formula, frame));
        attempt
    }
}

impl<'a, C: Client> Judge<'a, '_, C> {
    /// Nothing unless it comes out the same in all the heaps that the state stands for.
    fn evaluate<T>(
        &self,
        path: &mut Path,
        frame: &Frame,
        act: impl FnOnce(&mut Evaluator) -> Step<T>,
    ) -> Option<T> {
        path.state.frames = vec![frame.clone()];
        act(&mut self.executor.evaluator(path, self.span)).ok()
    }

    fn test(&self, path: &mut Path, frame: &Frame, condition: &Expr) -> bool {
        self.evaluate(path, frame, |evaluator| evaluator.holds(condition)) == Some(true)
    }

    fn solve(&mut self, path: &mut Path, mut attempt: Attempt<'a>) -> Result<bool, GiveUp> {
        while let Some((formula, frame)) = attempt.goals.pop() {
            self.steps += 1;
            let holds = match formula {
                _ if self.steps > MOST_STEPS => false,
                Formula::Emp => true,
                Formula::Pure(condition) => self.test(path, &frame, condition),
                &Formula::Cells {
                    ref region,
                    is_block,
                } => {
                    let node =
                        self.evaluate(path, &frame, |evaluator| evaluator.holder(region, is_block));
                    let free = node
                        .flatten()
                        .filter(|node| !attempt.objects.contains(node));
                    attempt.objects.extend(free);
                    free.is_some()
                }
                Formula::And(a, b)
                    if let (Formula::Pure(condition), other)
                    | (other, Formula::Pure(condition)) = (&**a, &**b) =>
                {
                    let holds = self.test(path, &frame, condition);
                    attempt.goals.push((other, frame));
                    holds
                }
                Formula::Separate(a, b) => {
                    attempt.goals.extend([(&**b, frame.clone()), (a, frame)]);
                    true
                }
                // Such a function owns all that it holds.
                Formula::With(_, body) => {
                    attempt.goals.push((body, frame));
                    true
                }
                Formula::Or(a, b) => {
                    return Ok(self.solve(path, attempt.with(a, frame.clone()))?
                        || self.solve(path, attempt.with(b, frame))?);
                }
                &Formula::Exists(variable, ref body) => {
                    let program = self.executor.program;
                    let ty = program.functions[frame.site.function].locals[variable].ty;
                    let nodes = path
                        .state
                        .heap
                        .nodes
                        .ids()
                        .skip(1)
                        .filter(|_| program.types.pointee(ty).is_some());
                    for value in Vec::from_iter(
                        nodes
                            .map(|node| Value::Pointer(node, 0))
                            .chain([Value::ZERO]),
                    ) {
                        let mut frame = Frame::clone(&frame);
                        frame.set(variable, value);
                        if self.solve(path, attempt.with(body, frame.into()))? {
                            return Ok(true);
                        }
                    }
                    false
                }
                &Formula::Call(predicate, ref arguments) => {
                    let value = |argument| {
                        self.evaluate(path, &frame, |evaluator| evaluator.value(argument))
                    };
                    return match arguments.iter().map(value).collect::<Option<Vec<Value>>>() {
                        Some(values) => self.call(path, attempt, predicate, &values),
                        None => Ok(false),
                    };
                }
                Formula::And(..) | Formula::Wand(..) | Formula::Each(_) => false,
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn call(
        &mut self,
        path: &mut Path,
        mut attempt: Attempt<'a>,
        written: FunctionId,
        values: &[Value],
    ) -> Result<bool, GiveUp> {
        // The heap of a case has no globals.
        if names_a_global(&self.executor.program.separation.predicates[&written]) {
            return Ok(false);
        }
        for (position, part) in path.state.heap.parts.clone().iter().enumerate() {
            if !attempt.parts.contains(&position)
                && let Some(lemma) = Lemma::between(part, written, values, &path.state)
                && self.prove(lemma)?
            {
                let mut attempt = attempt.clone();
                attempt.parts.push(position);
                if self.solve(path, attempt)? {
                    return Ok(true);
                }
            }
        }
        attempt.unfoldings += 1;
        attempt.goals.push(self.body(written, values));
        Ok(attempt.unfoldings <= 4 * path.state.heap.nodes.len() && self.solve(path, attempt)?)
    }

    fn body(&self, written: FunctionId, values: &[Value]) -> (&'a Formula, Rc<Frame>) {
        let (program, mut frame) = (self.executor.program, Frame::new(written, None));
        for (&parameter, &value) in program.functions[written].parameters.iter().zip(values) {
            frame.set(parameter, value);
        }
        (&program.separation.predicates[&written], frame.into())
    }

    fn prove(&mut self, lemma: Lemma) -> Result<bool, GiveUp> {
        if self.supposed.contains(&lemma) {
            return Ok(true);
        }
        let ports = &self.client.predicates()[lemma.inferred].ports;
        let owned = lemma.arguments.iter().find_map(|argument| match *argument {
            Argument::Port(port, _) => ports[port].is_owned.then_some(port),
            Argument::Constant(_) => None,
        });
        let Some(port) = owned.filter(|_| !self.failed.contains(&lemma)) else {
            return Ok(false);
        };
        let known = self.supposed.len();
        self.supposed.push(lemma.clone());
        let mut holds = true;
        for case in self.client.cases(lemma.inferred, port)? {
            let mut state = State {
                heap: case.body.clone(),
                frames: Vec::new(),
                has_garbage: false,
            };
            for (&node, _) in case
                .ports
                .iter()
                .zip(&lemma.are_dead)
                .filter(|pair| *pair.1)
            {
                state.heap.nodes[node] = Node::Stale;
            }
            let values = Vec::from_iter(lemma.arguments.iter().map(|argument| match *argument {
                Argument::Port(port, offset) => Value::Pointer(case.ports[port], offset),
                Argument::Constant(value) => value,
            }));
            let (body, frame) = self.body(lemma.written, &values);
            holds = holds && self.solve(&mut Path::new(state), Attempt::of(body, frame))?;
        }

        if !holds {
            // What has been proved since may rest on it.
            self.supposed.truncate(known);
            self.failed.push(lemma);
        }
        Ok(holds)
    }
}

impl Lemma {
    /// Nothing if a value points at what the part knows nothing of.
    fn between(part: &Part, written: FunctionId, values: &[Value], state: &State) -> Option<Self> {
        let argument = |&value: &Value| match value {
            Value::Pointer(NodeId::DANGLING, _) => Some(Argument::Constant(value)),
            Value::Pointer(node, offset) => {
                let port = part.arguments.iter().position(|&other| other == node)?;
                Some(Argument::Port(port, offset))
            }
            Value::Number(range, _) => Some(Argument::Constant(Value::Number(range, None))),
            Value::Function(_) | Value::Count(..) | Value::Slots(_) | Value::Unexplored => None,
        };
        // Two ports at the one node that stands for all dead ones would pass for different.
        (!part.arguments.contains(&NodeId::DANGLING)).then_some(())?;
        Some(Lemma {
            inferred: part.predicate,
            written,
            arguments: values.iter().map(argument).collect::<Option<_>>()?,
            are_dead: Vec::from_iter(
                part.arguments
                    .iter()
                    .map(|&node| state.heap.nodes[node].is_dead()),
            ),
        })
    }
}

fn names_a_global(formula: &Formula) -> bool {
    let is_global = |place: &Place| matches!(place.root().kind, PlaceKind::Global(_));
    if let Formula::Cells {
        region: Footprint::Place(place),
        ..
    } = formula
        && is_global(place)
    {
        return true;
    }
    if formula.operands().next().is_some() {
        return formula.operands().any(names_a_global);
    }
    let mut does = false;
    formula.walk(&mut |part| {
        does |= matches!(&part.kind, ExprKind::Read(place) | ExprKind::AddressOf(place) if is_global(place))
    });
    does
}

impl Evaluator<'_> {
    /// The local or the block in which a region lies, if it is the whole of a block where it must be.
    fn holder(&mut self, region: &Footprint, is_block: bool) -> Step<Option<NodeId>> {
        let types = &self.program.types;
        let (start, size) = match region {
            Footprint::Place(place) => (self.address_of(place)?, types.size(place.ty).into()),
            Footprint::Range {
                pointer,
                first,
                last,
                ..
            } => {
                let stride =
                    i128::from(types.size(types.pointee(pointer.ty).unwrap_or(TypeId::BYTE)));
                let (base, first, last) = (
                    self.value(pointer)?,
                    self.exactly(first)?,
                    self.exactly(last)?,
                );
                (
                    self.moved(base, first * stride)?,
                    (last + 1 - first).max(0) * stride,
                )
            }
        };
        let Bits { node, start, .. } =
            self.require(start, 0, Access::Read, self.memory_claim(None))?;
        let (object, end) = (self.object(node), i128::from(start / 8) + size);
        let fits = match object.storage {
            Storage::Heap { .. } if is_block => start == 0 && end == object.size.into(),
            Storage::Heap { .. } | Storage::Stack { .. } => !is_block && end <= object.size.into(),
            _ => false,
        };
        Ok(fits.then_some(node))
    }
}
