//! Runs the program on symbolic heaps, from one pause to the next.
//!
//! A path pauses at a loop head and where a recursion goes down or comes up, so every stretch is finite. It allows every
//! run that C does, and gives up at whatever it cannot model.

use std::cell::OnceCell;
use std::rc::Rc;

use super::chains::Chains;
use super::ends::{EPILOGUE, PROLOGUE};
use super::evaluate::Evaluator;
use super::flow::Flow;
use super::mentions::Mentions;
use super::path::{Remark, Step, Stop};
use super::sharing::requires_sharing;
use super::trees::Links;
use super::{
    Frame, Node, NodeId, Path, PredicateId, Predicates, Range, Rule, State, Storage, written,
};
use crate::base::{IdVec, Span};
use crate::ir::{
    Claim, ClaimKind, FunctionId, Instruction, InstructionKind, Program, Site, Terminator,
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
    pub(super) survey: Rc<Survey>,
}

pub(super) struct Survey {
    pub mentions: Mentions,
    pub chains: Option<Chains>,
    flows: IdVec<FunctionId, OnceCell<Flow>>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Next {
    GoOn,
    Pause,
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
        (!requires_sharing(&program.types, entry)).then_some(Self { links, ..self })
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

    pub(super) fn has_footprint(&self) -> bool {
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
}
