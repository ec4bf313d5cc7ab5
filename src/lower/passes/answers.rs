//! Marks the aborts that *answer* a result of a library function, as in `if (pthread_mutex_lock(m)) die();`.
//!
//! A result is followed through copies and comparisons, to a branch one side of which is sure to abort.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::flow_forward;
use crate::base::{IdVec, Span};
use crate::ir::Primitive;
use crate::ir::{
    Block, BlockId, Body, ClaimKind, Expr, ExprKind, FieldId, Function, FunctionId, GlobalId,
    Instruction, InstructionKind, LocalId, Place, PlaceKind, Program, Terminator,
};
use crate::lower::build;

/// The locals in which library calls leave their results.
pub type Results = FxHashSet<(FunctionId, LocalId)>;

/// Somewhere that may hold a result. A field stands for that of every object on a path from one variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    Local(LocalId),
    Global(GlobalId),
    Field(Option<Variable>, FieldId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

type Holders = BTreeSet<Holder>;

/// The parameters in which some call hands a result to a function that checks it.
type Handed = BTreeMap<FunctionId, Holders>;

struct Analysis<'a> {
    program: &'a Program,
    results: &'a Results,
    /// The functions that lead straight to an abort or an `exit`, and those that return a result as it is.
    fatal: FxHashSet<FunctionId>,
    relaying: FxHashSet<FunctionId>,
}

pub fn mark(program: &mut Program, results: &Results) {
    let (fatal, relaying) = Default::default();
    let mut analysis = Analysis {
        program,
        results,
        fatal,
        relaying,
    };
    analysis.summarise();
    let mut handed = Handed::new();
    for (id, _, body) in bodies(program) {
        analysis.marks(Some(id), body, Holders::new(), 0, &mut handed);
    }
    let marks = Vec::from_iter(bodies(program).map(|(id, _, body)| {
        let mut marks = analysis.marks(Some(id), body, Holders::new(), 0, &mut Handed::new());
        if let Some(given) = handed.get(&id) {
            marks.extend(analysis.unanswered(id, body, given.clone()));
        }
        (id, marks)
    }));
    let only_aborts = |&id: &FunctionId| {
        let function = &program.functions[id];
        let mut blocks = function.body.iter().flat_map(|body| body.blocks.iter());
        !function.is_main() && !blocks.any(|block| matches!(block.terminator, Terminator::Exit))
    };
    for function in Vec::from_iter(analysis.fatal.into_iter().filter(only_aborts)) {
        let body = program.functions[function].body.iter_mut();
        body.for_each(|body| body.is_fatal = true);
    }
    for (function, marks) in marks {
        let body = program.functions[function]
            .body
            .as_mut()
            .expect("it has one");
        marks.into_iter().rev().for_each(|mark| mark.apply(body));
    }
}

fn bodies(program: &Program) -> impl Iterator<Item = (FunctionId, &Function, &Body)> {
    (program.functions.entries())
        .filter_map(|(id, function)| Some((id, function, function.body.as_ref()?)))
}

fn callee(instruction: &Instruction) -> Option<FunctionId> {
    match &instruction.kind {
        InstructionKind::Call { callee, .. } if let ExprKind::Function(id) = callee.kind => {
            Some(id)
        }
        _ => None,
    }
}

fn holder(place: &Place) -> Option<Holder> {
    match place.kind {
        PlaceKind::Local(local) => Some(Holder::Local(local)),
        PlaceKind::Global(global) => Some(Holder::Global(global)),
        PlaceKind::Field(_, field) => Some(Holder::Field(root(place), field)),
        PlaceKind::Dereference(..) | PlaceKind::Index(..) => None,
    }
}

/// The variable that the path to a place starts from.
fn root(place: &Place) -> Option<Variable> {
    match &place.kind {
        PlaceKind::Local(local) => Some(Variable::Local(*local)),
        PlaceKind::Global(global) => Some(Variable::Global(*global)),
        PlaceKind::Field(whole, _) | PlaceKind::Index(whole, ..) => root(whole),
        PlaceKind::Dereference(pointer, _) => match &pointer.kind {
            ExprKind::Read(source) => root(source),
            _ => None,
        },
    }
}

enum Mark {
    /// On the way from a block to a successor, under a condition.
    Edge(BlockId, BlockId, Expr),
    /// For as long as this call lasts.
    Call(BlockId, usize),
}

impl Mark {
    fn is_idle(&self) -> bool {
        matches!(self, Mark::Edge(.., reason) if build::constant(reason) == Some(0))
    }

    fn apply(self, body: &mut Body) {
        let answer = |condition, span: Span| Instruction {
            kind: InstructionKind::Primitive(Primitive::Answer(condition)),
            span,
        };
        match self {
            Mark::Edge(from, to, condition) => {
                let span = body.blocks[from].span;
                let between = body.blocks.push(Block {
                    instructions: vec![answer(condition, span)],
                    terminator: Terminator::Jump(to),
                    span,
                    is_library: true,
                });
                body.blocks[from].terminator.redirect(to, between);
            }
            Mark::Call(block, index) => {
                let instructions = &mut body.blocks[block].instructions;
                let span = instructions[index].span;
                instructions.insert(index + 1, answer(build::boolean(false), span));
                instructions.insert(index, answer(build::boolean(true), span));
            }
        }
    }
}

impl Analysis<'_> {
    fn summarise(&mut self) {
        loop {
            let known = self.fatal.len() + self.relaying.len();
            for (id, function, body) in bodies(self.program) {
                let states = self.holders(Some(id), body, Holders::new());
                let reached = || {
                    body.blocks
                        .entries()
                        .filter_map(|(at, block)| Some((block, states[at].clone()?)))
                };
                let returns = |block: &Block| {
                    matches!(block.terminator, Terminator::Return) && !self.aborts(block)
                };
                let relays =
                    reached()
                        .filter(|(block, _)| returns(block))
                        .any(|(block, mut holders)| {
                            (block.instructions.iter()).for_each(|instruction| {
                                self.step(Some(id), instruction, &mut holders)
                            });
                            function
                                .result
                                .is_some_and(|result| holders.contains(&Holder::Local(result)))
                        });
                if self.doomed(body)[BlockId::START]
                    && reached().any(|(block, _)| self.aborts(block))
                {
                    self.fatal.insert(id);
                }
                if relays {
                    self.relaying.insert(id);
                }
            }
            if known == self.fatal.len() + self.relaying.len() {
                return;
            }
        }
    }

    fn aborts(&self, block: &Block) -> bool {
        block.instructions.iter().any(|instruction| {
            matches!(
                instruction.kind,
                InstructionKind::Assert(ClaimKind::Abort, _)
            ) || callee(instruction).is_some_and(|callee| self.fatal.contains(&callee))
        })
    }

    /// The blocks from which every way leads straight to an abort, or if the body has one, to an `exit`.
    fn doomed(&self, body: &Body) -> IdVec<BlockId, bool> {
        let mut has_grown = body.blocks.iter().any(|block| self.aborts(block));
        let ends = |block: &Block| {
            self.aborts(block) || has_grown && matches!(block.terminator, Terminator::Exit)
        };
        let mut doomed: IdVec<BlockId, bool> = body.blocks.iter().map(ends).collect();
        while std::mem::take(&mut has_grown) {
            for id in body.blocks.ids().rev() {
                let mut next = body.blocks[id].terminator.successors().peekable();
                if !doomed[id] && next.peek().is_some() && next.all(|next| doomed[next]) {
                    (doomed[id], has_grown) = (true, true);
                }
            }
        }
        doomed
    }

    /// What may hold a result at the start of each block. Without a `function`, its own library calls do not count.
    fn holders(
        &self,
        function: Option<FunctionId>,
        body: &Body,
        start: Holders,
    ) -> IdVec<BlockId, Option<Holders>> {
        let run = |id: BlockId, mut holders: Holders| {
            let block = &body.blocks[id];
            (block.instructions.iter())
                .for_each(|instruction| self.step(function, instruction, &mut holders));
            let next = block
                .terminator
                .successors()
                .filter(|_| !self.aborts(block));
            next.map(|next| (next, holders.clone())).collect()
        };
        flow_forward(body, start, run, |known, more| {
            let before = known.len();
            known.extend(more);
            known.len() > before
        })
    }

    fn step(&self, function: Option<FunctionId>, instruction: &Instruction, holders: &mut Holders) {
        let (target, is_copied) = match &instruction.kind {
            InstructionKind::Assign(place, value) => {
                (holder(place), self.is_result(value, holders))
            }
            InstructionKind::Call { result, .. } => {
                let relays =
                    callee(instruction).is_some_and(|callee| self.relaying.contains(&callee));
                (result.map(Holder::Local), relays && function.is_some())
            }
            _ => return,
        };
        let Some(target) = target else { return };
        let is_source = match (function, target) {
            (Some(function), Holder::Local(local)) => self.results.contains(&(function, local)),
            (Some(_), Holder::Global(global)) => self.program.globals[global].is_errno(),
            _ => false,
        };
        if is_copied || is_source {
            holders.insert(target);
        } else {
            holders.remove(&target);
        }
    }

    fn is_result(&self, value: &Expr, holders: &Holders) -> bool {
        let is_one = |part: &Expr| self.is_result(part, holders);
        match &value.kind {
            ExprKind::Read(place) => holder(place).is_some_and(|holder| holders.contains(&holder)),
            ExprKind::Convert(inner) | ExprKind::Not(inner) => is_one(inner),
            // Where a block lies is no news from the library, but that there is none is.
            ExprKind::Compare(_, a, b) if self.program.types.pointee(a.ty).is_some() => {
                is_one(a) && build::constant(b).is_some()
                    || is_one(b) && build::constant(a).is_some()
            }
            ExprKind::Compare(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                is_one(a) || is_one(b)
            }
            ExprKind::Choose(condition, a, b) => {
                [condition, a, b].into_iter().any(|part| is_one(part))
            }
            _ => false,
        }
    }

    /// Where a condition is known to be `outcome`: whether a result makes it so.
    fn because_of_result(&self, condition: &Expr, outcome: bool, holders: &Holders) -> Expr {
        match &condition.kind {
            ExprKind::Not(inner) => self.because_of_result(inner, !outcome, holders),
            ExprKind::And(a, b) | ExprKind::Or(a, b)
                if outcome == matches!(condition.kind, ExprKind::Or(..)) =>
            {
                let [first, second] =
                    [a, b].map(|part| self.because_of_result(part, outcome, holders));
                let decides = if outcome {
                    (**a).clone()
                } else {
                    build::not((**a).clone())
                };
                if first == second {
                    first
                } else {
                    build::choose(decides, first, second)
                }
            }
            _ => build::boolean(self.is_result(condition, holders)),
        }
    }

    /// In the order of the body.
    fn marks(
        &self,
        function: Option<FunctionId>,
        body: &Body,
        start: Holders,
        depth: u32,
        handed: &mut Handed,
    ) -> Vec<Mark> {
        let (states, mut marks) = (self.holders(function, body, start), Vec::new());
        for (id, block) in body.blocks.entries() {
            let Some(mut holders) = states[id].clone() else {
                continue;
            };
            for (index, instruction) in block.instructions.iter().enumerate() {
                if self.checks_result(instruction, &holders, depth, handed) {
                    marks.push(Mark::Call(id, index));
                }
                self.step(function, instruction, &mut holders);
            }
        }
        let edges = self.fatal_edges(function, body, &states);
        marks.extend(edges.into_iter().filter(|edge| !edge.is_idle()));
        marks
    }

    /// In a function that is handed results: the aborts that answer none, and so end the excuse of the call.
    fn unanswered(&self, function: FunctionId, body: &Body, given: Holders) -> Vec<Mark> {
        let states = self.holders(Some(function), body, given);
        let edges = self.fatal_edges(Some(function), body, &states);
        edges.into_iter().filter(Mark::is_idle).collect()
    }

    /// The branches of which one side is sure to abort, each with whether a result leads there.
    fn fatal_edges(
        &self,
        function: Option<FunctionId>,
        body: &Body,
        states: &IdVec<BlockId, Option<Holders>>,
    ) -> Vec<Mark> {
        let doomed = self.doomed(body);
        let edge = |(id, block): (BlockId, &Block)| {
            let Terminator::Branch(ref condition, then, otherwise) = block.terminator else {
                return None;
            };
            let mut holders = states[id]
                .clone()
                .filter(|_| doomed[then] != doomed[otherwise])?;
            for instruction in &block.instructions {
                self.step(function, instruction, &mut holders);
            }
            let reason = self.because_of_result(condition, doomed[then], &holders);
            Some(Mark::Edge(
                id,
                if doomed[then] { then } else { otherwise },
                reason,
            ))
        };
        body.blocks.entries().filter_map(edge).collect()
    }

    /// Whether it hands a result to a function such as `check(rc)`, which answers that with an abort.
    fn checks_result(
        &self,
        instruction: &Instruction,
        holders: &Holders,
        depth: u32,
        handed: &mut Handed,
    ) -> bool {
        const DEEPEST: u32 = 2;
        let (InstructionKind::Call { arguments, .. }, Some(callee)) =
            (&instruction.kind, callee(instruction))
        else {
            return false;
        };
        let Function {
            parameters, body, ..
        } = &self.program.functions[callee];
        let given = parameters
            .iter()
            .zip(arguments)
            .filter(|(_, argument)| self.is_result(argument, holders));
        let given = Holders::from_iter(given.map(|(&parameter, _)| Holder::Local(parameter)));
        let body = body
            .as_ref()
            .filter(|_| !given.is_empty() && depth < DEEPEST);
        let checks = body.is_some_and(|body| {
            !self
                .marks(None, body, given.clone(), depth + 1, handed)
                .is_empty()
        });
        if checks {
            handed.entry(callee).or_default().extend(given);
        }
        checks
    }
}
