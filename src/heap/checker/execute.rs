//! Runs the program on symbolic heaps, from one pause to the next.
//!
//! A path pauses at a loop head and where a recursion goes down or comes up, so every stretch is finite. It allows every
//! run that C does, and gives up at whatever it cannot model.

use std::cell::OnceCell;
use std::rc::Rc;

use super::chains::Chains;
use super::evaluate::{Access, Bits, Evaluator, LARGEST};
use super::flow::Flow;
use super::mentions::Mentions;
use super::path::{Event, Need, Question, Remark, Step, Stop};
use super::trees::{self, Links};
use super::{
    Cell, Frame, Heap, Node, NodeId, Object, Path, PredicateId, Predicates, Range, Rule, State,
    Storage, Value, written,
};
use crate::base::{Id, IdVec, Span};

use crate::ir::{
    Allocation, Claim, ClaimKind, Expr, ExprKind, Function, FunctionId, Global, GlobalId,
    Instruction, InstructionKind, Leaf, LocalId, Program, Site, Terminator,
};

/// After this many splits a path also pauses at a join, so that a row of branches does not multiply paths.
const MOST_SPLITS: u32 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GiveUp {
    Unmodelled,
    TooLarge,
    /// A claim may fail, or an invariant is not confirmed.
    Imprecise,
    /// The code is written for structures that share objects.
    Unfit,
}

/// What the executor works for: the checker, or a search.
pub trait Client {
    fn predicates(&self) -> &Predicates;
    /// Rules that cover the predicate between them, in each of which the object at this port is unfolded.
    fn cases(&mut self, predicate: PredicateId, port: usize) -> Result<Vec<Rc<Rule>>, GiveUp>;
    fn pause(&mut self, path: Path) -> Result<(), GiveUp>;
    fn may_fail(&mut self, claim: Claim, path: &Path) -> Result<(), GiveUp>;
    /// The run ends, and an owed block may be out of reach of the roots.
    fn may_leak(&mut self, path: &Path, roots: &[NodeId]) -> Result<(), GiveUp>;
    fn spend(&mut self, steps: u64) -> Result<(), GiveUp>;
    fn remark(&mut self, _remark: Remark) {}
    /// The path cannot be followed. Only a client that proves nothing may go on with the others.
    fn lose(&mut self) -> Result<(), GiveUp> {
        Err(GiveUp::Unmodelled)
    }
}

/// The entry's frame has an index from this one on while the heap on entry is being built, with one for each anchor.
const PROLOGUE: u32 = u32::MAX / 2;
/// Its index while the axioms are being checked.
const EPILOGUE: u32 = u32::MAX;

#[derive(Clone)]
pub struct Executor<'a> {
    pub program: &'a Program,
    pub entry: FunctionId,
    /// The allocations whose blocks are owed.
    pub owed: Vec<Span>,
    /// Whether the axioms are checked on return.
    pub audits: bool,
    /// Whether numbers are related to how many blocks there are.
    pub counts: bool,
    /// Whether subtrees that it has explored count as unexplored again at each pause.
    pub forgets: bool,
    /// With these, what the entry is handed is explored, and the axioms give it no shape.
    links: Option<Rc<Links>>,
    survey: Rc<Survey>,
}

struct Survey {
    mentions: Mentions,
    chains: Option<Chains>,
    flows: IdVec<FunctionId, OnceCell<Flow>>,
}

#[derive(PartialEq, Eq)]
enum Next {
    GoOn,
    Pause,
}

/// What a call hands over.
enum Passed {
    Scalar(Value),
    Aggregate(Vec<Cell>),
}

impl<'a> Executor<'a> {
    pub fn new(program: &'a Program, entry: FunctionId) -> Self {
        let mentions = Mentions::of(program, entry);
        let survey = Survey {
            chains: Chains::of(program, &program.functions[entry], &mentions),
            mentions,
            flows: program.functions.ids().map(|_| OnceCell::new()).collect(),
        };
        Self {
            program,
            entry,
            owed: Vec::new(),
            audits: false,
            counts: false,
            forgets: false,
            links: None,
            survey: survey.into(),
        }
    }

    /// Nothing if the `requires` says that something is shared.
    pub fn exploring(self) -> Option<Self> {
        let (program, entry) = (self.program, &self.program.functions[self.entry]);
        let links = Some(Links::of(program).into());
        (!trees::requires_sharing(&program.types, entry)).then_some(Self { links, ..self })
    }

    pub fn explores(&self) -> bool {
        self.links.is_some()
    }

    /// Whether the run starts with objects other than the globals.
    pub fn is_open(&self) -> bool {
        self.survey.chains.is_some() || self.explores()
    }

    /// Whether checking the axioms of the objects in the last states is to check them of all.
    pub fn can_audit(&self) -> bool {
        let Survey {
            mentions, chains, ..
        } = &*self.survey;
        super::audit::spares_the_rest(
            self.program,
            &self.program.functions[self.entry],
            mentions,
            chains.as_ref(),
        )
    }

    /// Whether the entry claims that no pointer at all dangles on return, or its callers may take it so.
    pub fn minds_remains(&self) -> bool {
        self.program.safety.is_strict || self.program.functions[self.entry].contract.is_some()
    }

    /// Whether nothing is left on return but globals, and no pointer in them or in the result can dangle.
    fn leaves_nothing(&self, state: &State) -> bool {
        let Program { types, globals, .. } = self.program;
        let entry = &self.program.functions[self.entry];
        let has_pointer = |ty| types.contains(ty, &|part| types.pointee(part).is_some());
        let is_sound = |object: &Object, leaf: Leaf| {
            let (Some(pointee), bits) = (types.pointee(leaf.ty), types.bit_range(leaf)) else {
                return true;
            };
            let cell = object.slice(bits.start as u32, bits.end as u32).next();
            let whole = cell.filter(|cell| cell.width == types.pointer_width());
            match whole.map(|cell| cell.value) {
                Some(Value::ZERO | Value::Function(_)) => true,
                Some(Value::Pointer(node, offset @ 0..)) => (state.heap.nodes[node].object())
                    .and_then(|target| target.ty)
                    .is_some_and(|ty| {
                        types.has_at(ty, offset as u64, pointee)
                            || offset == 0 && types.is_raw(pointee)
                    }),
                _ => false,
            }
        };
        let is_tidy = |(id, global): (GlobalId, &Global)| {
            let is_touched = entry.is_main() || self.survey.mentions.globals.contains(&id);
            !(is_touched && has_pointer(global.ty))
                || (state.heap.nodes[NodeId::of_global(id)].object()).is_some_and(|object| {
                    let leaves = types.leaves(global.ty, 0..object.size.into());
                    leaves.into_iter().all(|leaf| is_sound(object, leaf))
                })
        };
        let mut others = state.heap.nodes.iter().skip(1 + globals.len());
        !others.any(Node::is_live)
            && (entry.result).is_none_or(|result| !has_pointer(entry.locals[result].ty))
            && globals.entries().all(is_tidy)
    }

    pub fn mentions(&self) -> &Mentions {
        &self.survey.mentions
    }

    pub fn flow(&self, function: FunctionId) -> &Flow {
        let definition = &self.program.functions[function];
        let body = definition.body.as_ref().expect("only a body is run");
        self.survey.flows[function].get_or_init(|| Flow::new(definition, body))
    }

    /// Whether a run may come to a loop or a recursion.
    pub fn repeats(&self) -> bool {
        let functions = &self.survey.mentions.functions;
        let mut defined = functions
            .nodes()
            .filter(|&id| self.program.functions[id].body.is_some());
        defined.any(|id| self.flow(id).is_loop_head.contains(&true))
            || petgraph::algo::is_cyclic_directed(functions)
    }

    fn has_footprint(&self) -> bool {
        self.program.separation.entries.contains(&self.entry)
    }

    /// Whether a footprint would keep the entry from no memory that is live in its states.
    pub fn holds_all_it_uses(&self) -> bool {
        let (entry, mut globals) = (
            &self.program.functions[self.entry],
            self.survey.mentions.globals.iter(),
        );
        entry.contract.is_none()
            && !self.is_open()
            && (entry.is_main() || globals.all(|&global| self.program.globals[global].is_constant))
    }

    /// The parameters hold anything, and so do the globals unless the entry is `main`.
    pub fn start(&self) -> Option<State> {
        let Program { globals, types, .. } = self.program;
        let function = Some(&self.program.functions[self.entry]).filter(|entry| {
            entry.body.is_some() && (!self.has_footprint() || self.holds_all_it_uses())
        })?;
        let mut path = Path::new(State {
            heap: Heap::default(),
            frames: vec![Frame::new(self.entry, None)],
            has_garbage: false,
        });
        let mut evaluator = self.evaluator(&mut path, function.span);
        for (id, global) in globals.entries() {
            let storage = if global.is_constant {
                Storage::Constant(id)
            } else {
                Storage::Global(id)
            };
            evaluator
                .create(storage, types.size(global.ty).into(), Some(global.ty))
                .ok()?;
        }
        for (id, global) in globals.entries() {
            let is_known = function.is_main() || global.is_constant;
            let node = NodeId::of_global(id);
            let Some(initial) = global.initial.as_ref().filter(|_| is_known) else {
                if self.survey.mentions.globals.contains(&id) && !global.is_constant {
                    evaluator.leave_unexplored(node, global.ty);
                }
                continue;
            };
            let end = evaluator.object(node).size * 8;
            evaluator.fill(
                Bits {
                    node,
                    start: 0,
                    end,
                },
                true,
            );
            for scalar in initial
                .iter()
                .filter(|scalar| i128::from(scalar.offset) < LARGEST)
            {
                (scalar.count == 1).then_some(())?;
                let whole = (0, types.size(scalar.value.ty) as u32 * 8);
                let (shift, width) = scalar.bits.map_or(whole, |bits| (bits.shift, bits.width));
                let start = scalar.offset as u32 * 8 + shift;
                let value = evaluator.value(&scalar.value).ok();
                let cell = value.map(|value| Cell {
                    start,
                    width,
                    value,
                });
                evaluator
                    .object_mut(node)
                    .overwrite(start, start + width, cell);
            }
        }
        if self.is_open() {
            evaluator.create(Storage::Anchors, 0, None).ok()?;
            match self.explores() {
                true => evaluator.leave_parameters_unexplored(),
                false => path.state.frame_mut().site.index = PROLOGUE,
            }
        }
        Some(path.state)
    }

    fn enter(&self, path: &mut Path, chains: &Chains) -> Step<Next> {
        let stage = (path.state.frame().site.index - PROLOGUE) as usize;
        let keeper = NodeId::keeper(self.program);
        let mut evaluator = self.evaluator(path, self.program.functions[self.entry].span);
        let is_done = evaluator.grow(chains, stage, keeper)?;
        if is_done {
            evaluator.assume_requires()?;
        }
        let index = &mut path.state.frame_mut().site.index;
        if is_done {
            *index = 0;
        } else if stage < chains.anchors() {
            *index += 1;
        } else {
            return Ok(Next::Pause);
        }
        Ok(Next::GoOn)
    }

    /// Where the checking of the axioms starts. A global that is never mentioned is not known here, and is as it was.
    fn audits_from(&self, path: &Path, roots: Vec<NodeId>) -> impl Iterator<Item = Path> {
        let is_main = self.program.functions[self.entry].is_main();
        let is_known = move |&node: &NodeId| match path.state.heap.nodes[node]
            .object()
            .map(|object| object.storage)
        {
            Some(Storage::Global(id) | Storage::Constant(id)) => {
                is_main || self.survey.mentions.globals.contains(&id)
            }
            _ => true,
        };
        roots.into_iter().filter(is_known).map(|root| {
            let mut path = path.clone();
            let frame = path.state.frame_mut();
            *frame = Frame::new(self.entry, Some(root));
            frame.site.index = EPILOGUE;
            path
        })
    }

    /// Follows every case of the path until it pauses or ends.
    pub fn run(&self, path: Path, client: &mut impl Client) -> Result<(), GiveUp> {
        let mut pending = vec![(path, Next::GoOn)];
        while let Some((mut path, mut next)) = pending.pop() {
            let mut steps = path.state.heap.nodes.len() as u64 / 4;
            let stop = loop {
                steps += 1;
                if next == Next::Pause {
                    // What a variable points at is unfolded, so that a state has one form.
                    let is_folded = |&node: &NodeId| path.state.heap.nodes[node] == Node::Folded;
                    break self
                        .pinned(&path.state)
                        .into_iter()
                        .find(is_folded)
                        .map(Stop::Unfold);
                }
                match self.step(&mut path) {
                    Ok(then) => next = then,
                    Err(stop) => break Some(stop),
                }
                path.guesses.clear();
            };
            client.spend(steps)?;
            path.remarks
                .drain(..)
                .for_each(|remark| client.remark(remark));
            let is_pause = next == Next::Pause;
            let mut fork =
                |path| pending.push((path, if is_pause { Next::Pause } else { Next::GoOn }));
            match stop {
                None => {
                    path.splits = 0;
                    if self.forgets {
                        let span = self.program.functions[self.entry].span;
                        self.evaluator(&mut path, span).forget_subtrees();
                    }
                    client.pause(path)?;
                }
                Some(Stop::Unfold(node)) => {
                    let heap = &path.state.heap;
                    let owner = heap.owner(node, client.predicates());
                    let (position, port) = owner.ok_or(GiveUp::Imprecise)?;
                    let predicate = heap.parts[position].predicate;
                    path.state.has_garbage |= client.predicates()[predicate].has_garbage;
                    for case in client.cases(predicate, port)? {
                        let mut path = path.clone();
                        path.state.heap.unfold(position, &case);
                        fork(path);
                    }
                }
                Some(Stop::Open(node, start, slots)) => {
                    for heap in path.state.heap.open_slot(node, start, slots) {
                        let mut path = path.clone();
                        path.state.heap = heap;
                        fork(path);
                    }
                }
                Some(Stop::Split(name, Range { low, high }, last)) => {
                    path.splits += 1;
                    let mut above = path.clone();
                    above.narrow(name, Range::new(last + 1, high));
                    path.narrow(name, Range::new(low, last));
                    fork(above);
                    fork(path);
                }
                Some(Stop::Guess(question, range)) => {
                    path.splits += 1;
                    for number in range.low..=range.high {
                        let mut path = path.clone();
                        path.guesses.push((question, number));
                        fork(path);
                    }
                }
                Some(Stop::Retry) => fork(path),
                Some(Stop::Fails(claim)) => client.may_fail(claim, &path)?,
                Some(Stop::Risks(claim)) => {
                    client.may_fail(claim, &path)?;
                    client.lose()?;
                }
                Some(Stop::Unmodelled) => client.lose()?,
                Some(Stop::Invariant) => {
                    self.check_invariant(&path, client)?;
                    path.state.frame_mut().site.index += 1;
                    fork(path);
                }
                Some(Stop::Finishes { roots, is_return }) => {
                    if is_return && self.minds_remains() && !self.leaves_nothing(&path.state) {
                        client.remark(Remark::Remains);
                    }
                    let loses = |roots| path.state.heap.has_garbage(roots, client.predicates());
                    let keeps = is_return && loses(Vec::new());
                    if path.state.has_garbage
                        || loses(roots.clone())
                        || keeps && self.has_footprint()
                    {
                        client.may_leak(&path, &roots)?;
                    }
                    if keeps {
                        client.remark(Remark::Keeps);
                    }
                    if is_return && self.audits {
                        pending.extend(
                            self.audits_from(&path, roots)
                                .map(|path| (path, Next::Pause)),
                        );
                    }
                }
                Some(Stop::Ends) => {}
            }
        }
        Ok(())
    }

    /// It is a claim like any other, and is not assumed.
    fn check_invariant(&self, path: &Path, client: &mut impl Client) -> Result<(), GiveUp> {
        let site = path.state.frame().site;
        let Instruction {
            kind: InstructionKind::Invariant { clauses, .. },
            span,
            ..
        } = &self.block(site).instructions[site.index as usize]
        else {
            unreachable!("the path has stopped there")
        };
        for (position, clause) in clauses.iter().enumerate() {
            if clause.trust.is_checked()
                && !written::holds(self, client, &path.state, (&clause.condition, *span))?
            {
                client.may_fail(
                    Claim::of_clause(ClaimKind::Invariant, *span, clause, position),
                    path,
                )?;
            }
        }
        Ok(())
    }

    /// The variables in memory, and what variables of pointer type point at, those of the last suspended call too.
    pub fn pinned(&self, state: &State) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> = state.roots().collect();
        for position in 0..nodes.len() {
            let Node::Object(object) = &state.heap.nodes[nodes[position]] else {
                continue;
            };
            let is_pointer = object
                .ty
                .is_some_and(|ty| self.program.types.pointee(ty).is_some());
            match object.storage {
                Storage::Stack { .. } | Storage::Global(_) if is_pointer => {
                    nodes.extend(object.targets())
                }
                Storage::Anchors if self.explores() => {
                    nodes.extend(object.targets().filter(|&it| {
                        let ty = state.heap.nodes[it].object().and_then(|target| target.ty);
                        ty.is_some_and(|ty| self.program.types.pointee(ty).is_some())
                    }))
                }
                Storage::Frame(_) => nodes.extend(
                    Frame::resume(object)
                        .iter()
                        .flat_map(|frame| &frame.locals)
                        .filter_map(|local| local.1.target()),
                ),
                _ => {}
            }
        }
        nodes
    }

    pub(super) fn evaluator<'p>(&'p self, path: &'p mut Path, span: Span) -> Evaluator<'p> {
        Evaluator {
            program: self.program,
            function: &self.program.functions[path.state.frame().site.function],
            span,
            owed: &self.owed,
            counts: self.counts,
            links: self.links.as_deref(),
            path,
            subject: None,
        }
    }

    pub fn block(&self, site: Site) -> &'a crate::ir::Block {
        let body = self.program.functions[site.function].body.as_ref();
        &body.expect("only a body is run").blocks[site.block]
    }

    fn step(&self, path: &mut Path) -> Step<Next> {
        let Frame { site, caller, .. } = *path.state.frame();
        match (site.index, caller, &self.survey.chains) {
            (EPILOGUE, Some(node), _) => {
                let span = self.program.functions[self.entry].span;
                path.state.frame_mut().caller = Some(self.evaluator(path, span).audit(node)?);
                return Ok(Next::Pause);
            }
            (PROLOGUE.., _, Some(chains)) => return self.enter(path, chains),
            _ => {}
        }
        let block = self.block(site);
        if let Some(instruction) = block.instructions.get(site.index as usize) {
            if let InstructionKind::Call {
                callee, arguments, ..
            } = &instruction.kind
            {
                return self.call(
                    &mut self.evaluator(path, instruction.span),
                    callee,
                    arguments,
                );
            }
            if let InstructionKind::Assert(kind, _) = instruction.kind {
                path.remarks
                    .push(Remark::Met(Claim::new(kind, instruction.span)));
            }
            let mut evaluator = self.evaluator(path, instruction.span);
            match evaluator.execute(instruction) {
                Err(Stop::Risks(_) | Stop::Unmodelled) if self.explores() => {
                    evaluator.execute_roughly(instruction)?
                }
                outcome => outcome?,
            }
            path.state.frame_mut().site.index += 1;
            return Ok(Next::GoOn);
        }
        let target = match &block.terminator {
            &Terminator::Jump(target) => target,
            &Terminator::Branch(ref condition, then, otherwise) => {
                let holds = self.evaluator(path, block.span).holds(condition)?;
                if holds { then } else { otherwise }
            }
            Terminator::Return => return self.leave(path),
            Terminator::Exit => {
                return Err(Stop::Finishes {
                    roots: path.state.roots().collect(),
                    is_return: false,
                });
            }
            Terminator::Halt => return Err(Stop::Ends),
        };
        let (flow, frame) = (self.flow(site.function), path.state.frame_mut());
        (frame.site.block, frame.site.index) = (target, 0);
        if flow.is_loop_head[target] || flow.is_join[target] && path.splits >= MOST_SPLITS {
            self.keep_only(frame, |local| flow.live_at_start(target).contains(&local));
            return Ok(Next::Pause);
        }
        Ok(Next::GoOn)
    }

    fn keep_only(&self, frame: &mut Frame, is_live: impl Fn(LocalId) -> bool) {
        let function = &self.program.functions[frame.site.function];
        (frame.locals).retain(|&(local, _)| holds_block(function, local) || is_live(local));
    }

    /// Forgets the locals that are not read from this instruction of the frame's block on.
    fn trim(&self, frame: &mut Frame, index: u32) {
        let site = frame.site;
        let function = &self.program.functions[site.function];
        let live = (self.flow(site.function)).live_from(function, self.block(site), index as usize);
        self.keep_only(frame, |local| live.contains(&local));
    }

    fn call<'p>(
        &'p self,
        evaluator: &mut Evaluator<'p>,
        callee: &Expr,
        arguments: &[Expr],
    ) -> Step<Next> {
        let id = match evaluator.value(callee)? {
            Value::Function(id) => id,
            _ => return Err(Stop::Risks(evaluator.memory_claim(None))),
        };
        let function = &self.program.functions[id];
        let fits = |(&parameter, argument): (&LocalId, &Expr)| {
            let (types, ty) = (&self.program.types, function.locals[parameter].ty);
            ty == argument.ty || types.pointee(ty).and(types.pointee(argument.ty)).is_some()
        };
        let mut pairs = function.parameters.iter().zip(arguments);
        if arguments.len() < function.parameters.len() || !pairs.all(fits) {
            return Err(Stop::Unmodelled);
        }
        let passed = arguments.iter().map(|argument| evaluator.pass(argument));
        let passed = passed.collect::<Step<Vec<Passed>>>()?;
        // A contract makes claims of its own, and those are for the prover.
        if function.contract.is_some() || function.body.is_none() {
            let claim = evaluator.memory_claim(None);
            evaluator.pass_over(claim).map_err(|_| Stop::Unmodelled)?;
        }
        if function.body.is_none() {
            let is_data = |it: &Passed| matches!(it, Passed::Scalar(value) if !matches!(value, Value::Function(_)));
            if function.may_keep_arguments(&self.program.types) || !passed.iter().all(is_data) {
                return Err(Stop::Unmodelled);
            }
            let frame = evaluator.path.state.frame_mut();
            let call = &self.block(frame.site).instructions[frame.site.index as usize];
            if let InstructionKind::Call {
                result: Some(local),
                ..
            } = call.kind
            {
                if holds_block(evaluator.function, local) {
                    return Err(Stop::Unmodelled);
                }
                frame.forget(local);
            }
            frame.site.index += 1;
            return Ok(Next::GoOn);
        }

        let State { heap, frames, .. } = &mut evaluator.path.state;
        let caller = frames.last_mut().expect("a call has a caller");
        self.trim(caller, caller.site.index + 1);
        let earlier = frames.iter().position(|frame| frame.site.function == id);
        let mut suspended = None;
        for mut frame in frames.split_off(earlier.unwrap_or(frames.len())) {
            // Only the first of them can have a suspended caller that is not linked in here.
            if suspended.is_some() && frame.caller.is_some() {
                return Err(Stop::Unmodelled);
            }
            frame.caller = frame.caller.or(suspended);
            let object = frame.suspend(|local| self.width(frame.site.function, local));
            suspended = Some(heap.nodes.push(Node::Object(object.into())));
        }
        frames.push(Frame::new(id, suspended));
        evaluator.function = function;
        for (&parameter, passed) in function.parameters.iter().zip(passed) {
            evaluator.receive(parameter, passed)?;
        }
        if earlier.is_none() {
            return Ok(Next::GoOn);
        }
        self.trim(evaluator.path.state.frame_mut(), 0);
        Ok(Next::Pause)
    }

    pub fn width(&self, function: FunctionId, local: LocalId) -> u32 {
        let (types, function) = (&self.program.types, &self.program.functions[function]);
        match holds_block(function, local) {
            true => types.pointer_width(),
            false => (types.size(function.locals[local].ty) as u32 * 8).min(super::SLOT),
        }
    }

    fn leave(&self, path: &mut Path) -> Step<Next> {
        let Frame { site, caller, .. } = *path.state.frame();
        let function = &self.program.functions[site.function];
        let nodes = &path.state.heap.nodes;
        let blocks =
            (path.state.frame().locals.iter()).filter(|local| holds_block(function, local.0));
        let blocks: Vec<NodeId> = blocks.filter_map(|local| local.1.target()).collect();
        if let Some(&node) = blocks
            .iter()
            .chain(&caller)
            .find(|&&node| nodes[node] == Node::Folded)
        {
            return Err(Stop::Unfold(node));
        }
        let result = match function.result {
            Some(local) => {
                let ty = function.locals[local].ty;
                let place = crate::ir::Place::new(crate::ir::PlaceKind::Local(local), ty);
                Some((
                    ty,
                    self.evaluator(path, function.span)
                        .pass(&Expr::read(place))?,
                ))
            }
            None => None,
        };
        let state = &mut path.state;
        let locals = state
            .frame()
            .locals
            .iter()
            .filter(|local| holds_block(function, local.0));
        for node in locals
            .filter_map(|local| local.1.target())
            .collect::<Vec<_>>()
        {
            state.release(node);
        }
        if state.frames.len() == 1 && caller.is_none() {
            let returned: Vec<NodeId> = match &result {
                Some((_, Passed::Scalar(value))) => value.target().into_iter().collect(),
                Some((_, Passed::Aggregate(cells))) => cells
                    .iter()
                    .filter_map(|cell| cell.value.target())
                    .collect(),
                None => Vec::new(),
            };
            if returned
                .iter()
                .any(|&node| state.heap.nodes[node].is_dead())
            {
                return Err(Stop::Risks(Claim::new(ClaimKind::Memory, function.span)));
            }
            if self.explores() {
                let scalar = match result {
                    Some((_, Passed::Scalar(value))) => Some(value),
                    _ => None,
                };
                self.evaluator(path, function.span).hand_out(scalar);
            }
            return Err(Stop::Finishes {
                roots: path.state.globals().chain(returned).collect(),
                is_return: true,
            });
        }
        state.frames.pop();
        if let Some(node) = caller {
            let suspended = std::mem::replace(&mut state.heap.nodes[node], Node::Stale);
            let frame = suspended.object().and_then(|object| Frame::resume(object));
            state.frames.push(frame.ok_or(Stop::Unmodelled)?);
        }
        let site = state.frame().site;
        let call = &self.block(site).instructions[site.index as usize];
        if let InstructionKind::Call {
            result: Some(local),
            ..
        } = call.kind
        {
            let mut evaluator = self.evaluator(path, call.span);
            let (types, wanted) = (&self.program.types, evaluator.function.locals[local].ty);
            match result {
                Some((ty, passed))
                    if ty == wanted || types.pointee(ty).and(types.pointee(wanted)).is_some() =>
                {
                    // The frame is gone, so the return cannot be run afresh.
                    evaluator
                        .receive(local, passed)
                        .map_err(|_| Stop::Unmodelled)?;
                }
                _ => return Err(Stop::Unmodelled),
            }
        }
        let frame = path.state.frame_mut();
        frame.site.index += 1;
        if caller.is_none() {
            return Ok(Next::GoOn);
        }
        self.trim(frame, frame.site.index);
        Ok(Next::Pause)
    }
}

/// Whether the frame keeps, for this local, the address of a block that dies with it.
fn holds_block(function: &Function, local: LocalId) -> bool {
    let local = function.locals.get(local.index());
    local.is_none_or(|local| local.in_memory)
}

impl Evaluator<'_> {
    fn execute(&mut self, instruction: &Instruction) -> Step {
        use InstructionKind::*;
        let (types, site) = (&self.program.types, self.path.state.frame().site);
        let claim = self.memory_claim(None);
        match &instruction.kind {
            Assign(place, value) => match self.pass(value)? {
                Passed::Scalar(value) => self.write(place, value)?,
                Passed::Aggregate(contents) => {
                    let target = self.locate(place, Access::Write)?;
                    self.paste(target, contents);
                }
            },
            Zero(place) if types.is_aggregate(place.ty) => {
                let target = self.locate(place, Access::Write)?;
                self.fill(target, true);
            }
            Zero(place) => self.write(place, Value::ZERO)?,
            &Declare(local) if self.function.locals[local].in_memory => {
                let whole = self.whole(local)?;
                self.fill(whole, false);
            }
            &Declare(local) => self.path.state.frame_mut().forget(local),
            &Choose(local) => {
                let mut range = self.range_of(self.function.locals[local].ty)?;
                if let Some(samples) = &self.path.samples {
                    let samples =
                        Vec::from_iter(samples.iter().filter(|&&sample| range.has(sample)));
                    let question = Question::Number(std::ptr::from_ref(instruction).cast());
                    let position = self
                        .path
                        .guess(question, Range::new(0, samples.len() as i128 - 1))?;
                    range = Range::only(*samples[position as usize]);
                }
                let name = self.path.new_name();
                self.path.note(Event::Chose(site, name, range));
                let value = Value::Number(range, name.filter(|_| range.single().is_none()));
                self.path.state.frame_mut().set(local, value);
            }
            &Retire(local) => self.retire(local)?,
            Assume(condition) if !self.holds(condition)? => return Err(Stop::Ends),
            Assert(ClaimKind::Abort, _)
                if self.path.was_failed
                    || self.path.flags.contains(&crate::ir::Primitive::ANSWERING) => {}
            &Assert(kind, ref condition) if !self.holds(condition)? => {
                return Err(Stop::Fails(Claim::new(kind, self.span)));
            }
            Assume(_) | Assert(..) => {}
            Invariant { .. } if self.links.is_some() => {}
            Invariant { clauses, detached } if clauses.is_empty() && detached.is_empty() => {}
            Invariant { detached, .. } if detached.is_empty() => return Err(Stop::Invariant),
            &Allocate {
                result,
                ref size,
                manner,
            } => {
                let question = Question::Outcome(std::ptr::from_ref(instruction).cast());
                let size = match self.exactly(size) {
                    Err(Stop::Unmodelled) if self.links.is_some() && !manner.on_stack => 0,
                    size => size?,
                };
                self.meet(Claim::new(ClaimKind::Leak, self.span));
                let has_failed = manner.may_fail && self.path.guess(question, Range::TRUTH)? == 1;

                let pointer = if has_failed {
                    Value::ZERO
                } else {
                    self.allocate(size, manner)?
                };

                self.path.note(Event::Allocated(site, pointer.target()));
                self.path.state.frame_mut().set(result, pointer);
            }
            Free(pointer) => {
                if let Some(node) = self.freeable(pointer)? {
                    self.path.state.release(node);
                }
            }
            Relocate { new, old } => {
                let new = self.value(new)?;
                if let Some(node) = self.freeable(old)? {
                    if self.leads_outside(new) {
                        self.bytes_around(old, Access::Read)?;
                    }
                    let target = self.require(new, 0, Access::Write, claim)?;
                    let size = self.object(node).size.min(self.object(target.node).size);
                    let target = self.require(new, size.into(), Access::Write, claim)?;
                    let source =
                        self.require(Value::Pointer(node, 0), size.into(), Access::Read, claim)?;
                    let contents = self.contents(source);
                    self.paste(target, contents);
                    self.path.state.release(node);
                }
            }
            SetBytes {
                target,
                byte,
                count,
            } => {
                let byte = byte.as_ref().map(|byte| self.value(byte)).transpose()?;
                let target = self.require_bytes(target, count, Access::Write)?;
                if let Some(target) = target {
                    self.fill(target, byte == Some(Value::ZERO));
                }
            }
            CopyBytes {
                target,
                source,
                count,
            } => {
                let source = self.require_bytes(source, count, Access::Read)?;
                let target = self.require_bytes(target, count, Access::Write)?;
                if let Some((source, target)) = source.zip(target) {
                    let contents = self.contents(source);
                    self.paste(target, contents);
                }
            }
            Primitive(primitive) => self.primitive(primitive)?,
            AssertAnnotation(_) | Clause(..) if self.links.is_some() => {}
            _ => return Err(Stop::Unmodelled),
        }
        Ok(())
    }

    pub fn require_bytes(
        &mut self,
        pointer: &Expr,
        count: &Expr,
        access: Access,
    ) -> Step<Option<Bits>> {
        let start = (self.value(pointer)?, pointer);
        match self.exactly(count)? {
            0 => Ok(None),
            count => self.require_range(start, count, access).map(Some),
        }
    }

    pub fn require_range(
        &mut self,
        start: (Value, &Expr),
        size: i128,
        access: Access,
    ) -> Step<Bits> {
        let bits = self.require(start.0, size, access, self.memory_claim(None))?;
        self.stay_in_member(start, size).map(|()| bits)
    }

    fn whole(&mut self, local: LocalId) -> Step<Bits> {
        let size = self.program.types.size(self.function.locals[local].ty);
        let pointer = self.begin_life(local)?;
        self.require(
            pointer,
            size.into(),
            Access::Define,
            self.memory_claim(None),
        )
    }

    fn pass(&mut self, expr: &Expr) -> Step<Passed> {
        match &expr.kind {
            ExprKind::Read(place) if self.program.types.is_aggregate(expr.ty) => {
                let source = self.locate(place, Access::Read)?;
                Ok(Passed::Aggregate(self.contents(source)))
            }
            _ => self.counted(expr).map(Passed::Scalar),
        }
    }

    fn receive(&mut self, local: LocalId, passed: Passed) -> Step {
        match (passed, self.function.locals[local].in_memory) {
            (Passed::Scalar(value), false) => self.path.state.frame_mut().set(local, value),
            (Passed::Aggregate(contents), true) => {
                let whole = self.whole(local)?;
                self.paste(whole, contents);
            }
            _ => return Err(Stop::Unmodelled),
        }
        Ok(())
    }

    fn allocate(&mut self, size: i128, manner: Allocation) -> Step<Value> {
        let storage = if manner.on_stack {
            Storage::Stack { is_constant: false }
        } else {
            Storage::Heap {
                is_owed: !manner.is_stream && self.owed.contains(&self.span),
                is_stream: manner.is_stream,
            }
        };
        let pointer = self.create(storage, size, manner.ty)?;
        let whole = self.require(pointer, size, Access::Write, self.memory_claim(None))?;
        self.fill(whole, manner.is_zeroed);
        if manner.on_stack {
            let frame = self.path.state.frame_mut();
            let after = frame.locals.last().map_or(0, |local| local.0.index() + 1);
            frame.set(LocalId::new(after.max(self.function.locals.len())), pointer);
        }
        Ok(pointer)
    }

    fn retire(&mut self, local: LocalId) -> Step {
        let State { heap, frames, .. } = &mut self.path.state;
        let frame = frames.last_mut().expect("a run has its entry's frame");
        let Some(pointer @ Value::Pointer(node, _)) = frame.get(local) else {
            return Ok(());
        };
        let is_holder = |&(other, value): &(LocalId, Value)| {
            value == pointer && holds_block(self.function, other)
        };
        if let Some(position) = frame.locals.iter().position(is_holder) {
            if heap.nodes[node] == Node::Folded {
                return Err(Stop::Unfold(node));
            }
            frame.locals.remove(position);
            self.path.state.release(node);
        }
        Ok(())
    }

    /// The block that `free` would release. Nothing for NULL.
    fn freeable(&mut self, pointer: &Expr) -> Step<Option<NodeId>> {
        let (value, claim) = (self.value(pointer)?, self.memory_claim(None));
        if matches!(value, Value::Number(Range::ZERO, _)) {
            return Ok(None);
        }
        // A pointer that leads outside may have freed it.
        if self.leads_outside(value) {
            self.pass_over(claim)?;
        }
        let Bits { node, start, .. } = self.require(value, 0, Access::Write, claim)?;
        match self.object(node) {
            Object {
                storage: Storage::Outside,
                ..
            } => Ok(None),
            Object {
                storage: Storage::Heap { .. },
                ..
            } if start == 0 => Ok(Some(node)),
            Object {
                storage: Storage::Entry { .. } | Storage::Given,
                ..
            } if start == 0 => self.need(Need::Freeable, claim).map(|()| Some(node)),
            Object {
                storage: Storage::Entry { .. } | Storage::Global(_),
                ..
            } => Err(Stop::Risks(claim)),
            _ => Err(Stop::Fails(claim)),
        }
    }
}
