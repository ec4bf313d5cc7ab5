//! The state of a run, and the instructions that change it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::claims::Exempt;
use super::contents::ones;
use super::eval::{Lvalue, Scope};
use super::holdings::{Holdings, Lack};
use super::memory::{Cell, width};
use super::outcome::{Access, Fault, Step, illegal};
use super::trace::{Decision, Event, EventKind, Trace};
use super::{
    Choice, Chooser, Inconclusive, Memory, Origin, Question, Unknown, Value, Witness, Write,
};
use crate::base::{Budget, Id, IdVec, Span};
use crate::ir::address::{ALLOCATIONS, BLOCK, ENTRY_OBJECTS};
use crate::ir::*;

const MOST_STEPS: u64 = 20_000_000;

pub(super) struct Machine<'p, 'c> {
    pub program: &'p Program,
    pub types: &'p Types,
    chooser: &'c mut dyn Chooser,
    pub memory_safety: bool,
    /// The claim at whose failure the run stops.
    pub target: Option<Claim>,
    /// The state on entry has been found to satisfy the axioms, under another function's contract.
    pub is_admitted: bool,
    pub trace: Option<Trace>,
    pub memory: Memory,
    pub tables: super::Tables,
    /// The entry's frame is first, and stays after it returns.
    pub frames: Vec<Frame<'p>>,
    pub scope: Scope,
    pub detached_on_entry: Exempt,
    /// Nothing unless the entry has a footprint.
    pub holdings: Option<Holdings>,
    /// Why the latest spatial formula may be false, and how many pieces had been found by then.
    pub lack: Option<(usize, Lack)>,
    /// The run may abort, since the library has failed it.
    pub was_failed: bool,
    /// Those that are up, or may be.
    pub flags: BTreeSet<usize>,
    pub failed: Vec<Claim>,
    /// One of them is an access to a block that the run has ended.
    pub has_used_dead: bool,
    /// What has made a pointer into a block of the run unknown. That may be what keeps the block.
    pub blurred: Option<Unknown>,
    pub undecided: BTreeMap<Claim, Inconclusive>,
    /// What each [`Unknown`] stands for, counting from one.
    constructs: IndexSet<(Arc<str>, Span), FxBuildHasher>,
    pub histories: FxHashMap<FunctionId, Rc<super::calls::History>>,
    pub budget: Budget,
    /// Far above the addresses that witnesses use.
    next_address: u64,
}

pub(super) struct Frame<'p> {
    pub function: &'p Function,
    /// The instruction that is being run.
    pub site: Site,
    pub span: Span,
    /// For a local in memory: its address, or zero outside its life.
    pub locals: IdVec<LocalId, Value>,
    pub stack_blocks: Vec<u64>,
    /// All that may be a pointer among its variable arguments, which a `va_list` can take to unseen code.
    pub rest: Vec<u64>,
    pub history: Rc<super::calls::History>,
    pub at_call: Option<Rc<Snapshot>>,
    pub at_loop_entry: Vec<(BlockId, Rc<Snapshot>)>,
}

pub(super) struct Snapshot {
    pub memory: Memory,
    pub locals: IdVec<LocalId, Value>,
}

impl<'p, 'c> Machine<'p, 'c> {
    pub fn new(program: &'p Program, chooser: &'c mut dyn Chooser, memory_safety: bool) -> Self {
        Self {
            program,
            types: &program.types,
            chooser,
            memory_safety,
            target: None,
            is_admitted: false,
            trace: None,
            memory: Memory::new(&program.types),
            tables: Default::default(),
            frames: Vec::new(),
            scope: Scope::default(),
            detached_on_entry: Exempt::default(),
            holdings: None,
            lack: None,
            was_failed: false,
            flags: BTreeSet::new(),
            failed: Vec::new(),
            has_used_dead: false,
            blurred: None,
            undecided: BTreeMap::new(),
            constructs: IndexSet::default(),
            histories: FxHashMap::default(),
            budget: Budget::new(MOST_STEPS),
            next_address: ALLOCATIONS * 2,
        }
    }

    pub fn run(&mut self, entry: FunctionId, witness: &Witness) -> Step<'p> {
        self.start(entry, witness)?;
        for _ in 0..witness.most_instructions.unwrap_or(u64::MAX) {
            self.spend(1)?;
            let &Frame { function, site, .. } = self.frame();
            let Some(body) = &function.body else {
                return illegal("the entry has no body", Some(function.span));
            };
            let block = &body.blocks[site.block];
            if let Some(instruction) = block.instructions.get(site.index as usize) {
                self.frame_mut().span = instruction.span;
                let depth = self.frames.len();
                self.execute(instruction)?;
                // After a call of a body, the caller moves on when that returns.
                if self.frames.len() == depth {
                    self.frame_mut().site.index += 1;
                }
                continue;
            }
            self.frame_mut().span = block.span;
            match &block.terminator {
                Terminator::Jump(target) => self.jump(*target)?,
                Terminator::Branch(condition, then, otherwise) => {
                    let holds = self.known(condition)? != 0;
                    if !matches!(condition.kind, ExprKind::Constant(_)) {
                        self.note(EventKind::Other);
                    }
                    self.jump(if holds { *then } else { *otherwise })?;
                }
                Terminator::Return if self.frames.len() == 1 => return self.finish(),
                Terminator::Return => self.return_to_caller()?,
                Terminator::Exit => {
                    self.judge_lost_blocks(true)?;
                    return Err(Inconclusive::Halted(block.span).into());
                }
                Terminator::Halt => return Err(Inconclusive::Halted(block.span).into()),
            }
        }
        illegal("the real run takes another way", None)
    }

    fn jump(&mut self, target: BlockId) -> Step<'p> {
        if self
            .frame()
            .history
            .loop_entries
            .contains(&(self.frame().site.block, target))
        {
            let snapshot = self.snapshot()?;
            self.frame_mut().at_loop_entry.retain(|it| it.0 != target);
            self.frame_mut().at_loop_entry.push((target, snapshot));
        }
        let site = &mut self.frame_mut().site;
        (site.block, site.index) = (target, 0);
        Ok(())
    }

    fn execute(&mut self, instruction: &'p Instruction) -> Step<'p> {
        use InstructionKind::*;
        let span = instruction.span;
        match &instruction.kind {
            Assign(place, value) if self.types.is_aggregate(place.ty) => {
                let (source, size) = (self.aggregate(value)?, self.types.size(place.ty));
                let target = self.bytes_of(place, Access::Write)?;
                self.copy(target, source, size)?;
            }
            Assign(place, value) => {
                let value = self.eval(value)?;
                return self.assign(place, value);
            }
            Zero(place) if self.types.is_aggregate(place.ty) => {
                let (target, size) = (
                    self.bytes_of(place, Access::Write)?,
                    self.types.size(place.ty),
                );
                self.spend(size / 4)?;
                self.memory.fill(self.types, target, size, Ok(0));
            }
            Zero(place) => return self.assign(place, Ok(0)),
            &Declare(local) if self.frame().function.locals[local].in_memory => {
                return self.declare(local);
            }
            &Declare(local) | &Choose(local) => {
                let ty = self.frame().function.locals[local].ty;
                let is_asked_for = matches!(instruction.kind, Choose(_));
                let question = if is_asked_for {
                    Question::Value(ty)
                } else {
                    Question::Uninitialised(ty)
                };
                let value =
                    self.ask(question).map_or(0, |it| it.value) & ones(width(self.types, ty));
                self.frame_mut().locals[local] = Ok(value);
                self.decided(question, || Choice {
                    value,
                    ..Choice::default()
                });
                if is_asked_for {
                    self.note(EventKind::Chose(local, value));
                }
                return Ok(());
            }
            &Retire(local) => {
                self.retire(local);
                return Ok(());
            }
            Assume(condition) if self.known(condition)? == 0 => {
                return Err(Inconclusive::AssumptionFailed(span).into());
            }
            Assume(_) => {}
            Assert(ClaimKind::Abort, _)
                if self.was_failed
                    || self.flags.contains(&crate::ir::Primitive::ANSWERING)
                    || self.frames[0].function.is_fatal() => {}
            Assert(_, condition) | AssertAnnotation(condition) => {
                let (kind, in_code) = match instruction.kind {
                    Assert(kind, _) => (kind, true),
                    _ => (ClaimKind::Assert, false),
                };
                let truth = if in_code {
                    self.eval(condition)?
                } else {
                    self.annotation(condition)?
                };
                if let Some(why) = self.judge_condition(Claim::new(kind, span), condition, truth)? {
                    return Err(why.into());
                }
            }
            Clause(kind, clause) => {
                return self
                    .judge_clause(*kind, span, clause, 0)?
                    .map_or(Ok(()), |why| Err(why.into()));
            }
            Invariant { clauses, .. } => {
                return self
                    .judge_clauses(ClaimKind::Invariant, span, clauses)
                    .map(drop);
            }
            Call {
                result,
                callee,
                arguments,
            } => return self.call(*result, callee, arguments),
            &Allocate {
                result,
                ref size,
                manner,
            } => return self.allocate(result, size, manner),
            Free(pointer) => {
                let address = self.known(pointer)? as u64;
                return self.free(address);
            }
            Relocate { new, old } => {
                let (new, old) = (self.known(new)? as u64, self.known(old)? as u64);
                if old != 0 {
                    let size = self
                        .freeable(old)?
                        .min(self.memory.near(new).map_or(0, |region| region.size));
                    self.require(new, size, Access::Write, None)?;
                    self.copy(new, old, size)?;
                }
                return self.free(old);
            }
            SetBytes {
                target,
                byte,
                count,
            } => {
                let target = self.known(target)? as u64;
                let byte = match byte {
                    Some(byte) => self.eval(byte)?.map(|byte| byte as u8),
                    None => {
                        Err(self
                            .unmodelled(&"the bytes that a library function writes".into(), span)?)
                    }
                };
                if let count @ 1.. = self.known(count)? as u64 {
                    self.require(target, count, Access::Write, None)?;
                    self.spend(count / 4)?;
                    self.memory.fill(self.types, target, count, byte);
                }
            }
            CopyBytes {
                target,
                source,
                count,
            } => {
                let (target, source) = (self.known(target)? as u64, self.known(source)? as u64);
                if let count @ 1.. = self.known(count)? as u64 {
                    self.require(source, count, Access::Read, None)?;
                    self.require(target, count, Access::Write, None)?;
                    self.copy(target, source, count)?;
                }
            }
            Primitive(primitive) if !primitive.checks() => return self.primitive(primitive),
            Primitive(primitive) => self.primitive(primitive)?,
            Clobber(values) => return self.clobber(values),
            Unmodelled(construct) => {
                return Err(Inconclusive::Unmodelled {
                    construct: construct.clone(),
                    span,
                }
                .into());
            }
        }
        self.note(EventKind::Other);
        Ok(())
    }

    fn assign(&mut self, place: &'p Place, value: Value) -> Step<'p> {
        match self.locate(place)? {
            Lvalue::Register(local) => {
                self.frame_mut().locals[local] = value;
                self.note(EventKind::Set(local, value));
            }
            Lvalue::Cell(cell) => {
                self.require(
                    cell.address,
                    cell.size(self.types),
                    Access::Write,
                    Some(place),
                )?;
                self.memory.store(self.types, cell, value);
                self.note(EventKind::Store(cell, value));
            }
            Lvalue::Unknown(unknown) => return Err(self.blame(unknown).into()),
        }
        Ok(())
    }

    pub fn copy(&mut self, target: u64, source: u64, size: u64) -> Step<'p> {
        self.spend(size / 4)?;
        self.memory.copy(self.types, target, source, size);
        Ok(())
    }

    fn declare(&mut self, local: LocalId) -> Step<'p> {
        let question = Question::Local;
        let choice = self.ask(question).unwrap_or_default();
        let start = self.begin_life(local, choice.value as u64)?;
        if let Some(region) = self.memory.near_mut(start) {
            region.contents = Arc::default();
        }
        let writes = self.initialise(start, &choice);
        self.decided(question, || Choice {
            value: start.into(),
            writes,
            objects: Vec::new(),
        });
        Ok(())
    }

    /// The address of a local in memory. If its life has not begun, it begins at `wanted`.
    pub fn begin_life(&mut self, local: LocalId, wanted: u64) -> Step<'p, u64> {
        let frame = self.frame();
        if let Ok(address @ 1..) = frame.locals[local] {
            return Ok(address as u64);
        }
        let (origin, ty) = (
            Origin::Local(frame.site.function, local),
            frame.function.locals[local].ty,
        );
        let start = self.create(wanted, self.types.size(ty), origin, Some((ty, 1)))?;
        self.frame_mut().locals[local] = Ok(start.into());
        Ok(start)
    }

    pub fn retire(&mut self, local: LocalId) {
        let frame = self.frame();
        if let Ok(start @ 1..) = frame.locals[local]
            && (frame.function.locals[local].in_memory
                || frame.stack_blocks.contains(&(start as u64)))
        {
            self.frame_mut().locals[local] = Ok(0);
            self.destroy(start as u64);
        }
    }

    fn allocate(&mut self, result: LocalId, size: &'p Expr, manner: Allocation) -> Step<'p> {
        let size = self.known(size)? as u64;
        let question = Question::Allocation { manner };
        let choice = self.ask(question);
        let (mut start, mut writes) = (0, Vec::new());
        if !(manner.may_fail && choice.as_ref().is_some_and(|it| it.value == 0)) {
            let Allocation { is_array, .. } = manner;
            let origin = if manner.on_stack {
                Origin::Stack { is_array }
            } else {
                Origin::Heap { is_array }
            };
            let choice = choice.unwrap_or_default();
            start = self.create(choice.value as u64, size, origin, None)?;
            if let Some(ty) = manner.ty {
                self.give_type(start, ty);
            }
            if !manner.is_zeroed {
                writes = self.initialise(start, &choice);
            }
            if manner.on_stack {
                self.frame_mut().stack_blocks.push(start);
            } else if !manner.is_kept {
                self.owe(start);
            }
        }
        self.frame_mut().locals[result] = Ok(start.into());
        self.decided(question, || Choice {
            value: start.into(),
            writes,
            objects: Vec::new(),
        });
        self.note(EventKind::Allocate(start));
        Ok(())
    }

    /// Gives the allocated block that starts at `start` its type. One that it has gives way only to a struct that starts with it.
    pub fn give_type(&mut self, start: u64, ty: TypeId) {
        let types = self.types;
        if !types.is_raw(ty)
            && types.size(ty) > 0
            && let Some(region) = self.memory.near_mut(start).filter(|it| it.start == start)
            && let Origin::Heap { is_array } | Origin::Stack { is_array } = region.origin
            && region.objects.is_none_or(|(old, count)| {
                count == 1 && types.size(ty) <= region.size && types.has_at(ty, 0, old)
            })
        {
            // What follows one struct may be anything: a flexible array, or a payload.
            let is_alone = types.record(ty).is_some() && (!is_array || types.is_flexible(ty));
            let most = if is_alone { 1 } else { u64::MAX };
            region.objects = Some((ty, most.min(region.size / types.size(ty))));
        }
    }

    /// Begins a region's life at `wanted`, or at a new address if that is zero.
    pub fn create(
        &mut self,
        wanted: u64,
        size: u64,
        origin: Origin,
        objects: Option<(TypeId, u64)>,
    ) -> Step<'p, u64> {
        self.spend(16)?;
        self.next_address += BLOCK;
        let start = if wanted == 0 {
            self.next_address
        } else {
            wanted
        };
        if start >= ENTRY_OBJECTS && self.memory.add(start, size, origin, objects) {
            return Ok(start);
        }
        illegal(
            format!("no new block of {size} bytes can lie at {start:#x}"),
            self.frames.last().map(|it| it.span),
        )
    }

    pub fn destroy(&mut self, start: u64) {
        if let (Some(region), Some(trace)) = (self.memory.remove(start), &mut self.trace) {
            trace.bury(region);
        }
    }

    /// Fills the region at `start` with the choice's writes, which lie at the choice's own address.
    pub fn initialise(&mut self, start: u64, choice: &Choice) -> Vec<Write> {
        let offset = |write: &Write| {
            write
                .address
                .checked_sub(choice.value as u64)
                .filter(|&it| it < BLOCK / 2)
        };
        let moved = choice.writes.iter().filter_map(|it| {
            Some(Write {
                address: start + offset(it)?,
                ..*it
            })
        });
        moved.filter(|&write| self.apply(write)).collect()
    }

    /// Makes a write that the witness asks for, if it is to a live scalar.
    pub fn apply(
        &mut self,
        Write {
            address,
            ty,
            field,
            value,
        }: Write,
    ) -> bool {
        let cell = Cell { address, ty, field };
        let is_live = !self.types.is_aggregate(ty)
            && self
                .memory
                .holding(address, cell.size(self.types))
                .is_some();
        if is_live {
            self.memory.store(self.types, cell, Ok(value));
        }
        is_live
    }

    /// The size of the block that may be freed through this address.
    fn freeable(&mut self, address: u64) -> Step<'p, u64> {
        let is_kept = self.program.globals.entries().any(|(id, global)| {
            let (ty, field) = (global.ty, None);
            let held = || {
                self.memory.load(
                    self.types,
                    Cell {
                        address: address::of_global(id),
                        ty,
                        field,
                    },
                )
            };
            global.is_kept_result()
                && self.types.pointee(ty).is_some()
                && held() == Some(Ok(address.into()))
        });
        // Nothing has been allocated when `main` starts.
        let is_main = self.frames[0].function.is_main();
        match self.memory.near(address) {
            Some(it)
                if it.start == address
                    && !is_kept
                    && !(is_main && it.origin == Origin::Entry)
                    && (matches!(it.origin, Origin::Entry | Origin::Heap { .. })
                        || matches!(it.origin, Origin::Global(id) if self.program.globals[id].is_stream())) =>
            {
                Ok(it.size)
            }
            _ => self.memory_error(address, Access::Free, None),
        }
    }

    fn free(&mut self, address: u64) -> Step<'p> {
        if address != 0 {
            let size = self.freeable(address)?;
            self.permit(address, size, Access::Free, None)?;
            self.note(EventKind::Free(address));
            self.destroy(address);
        }
        Ok(())
    }

    /// Ends the run unless the code may access these bytes.
    pub fn require(
        &mut self,
        address: u64,
        size: u64,
        manner: Access,
        place: Option<&'p Place>,
    ) -> Step<'p> {
        let global = match self.memory.near(address).map(|region| region.origin) {
            Some(Origin::Global(global)) => Some(&self.program.globals[global]),
            _ => None,
        };
        // A `const` local gets its value by name.
        let is_named = place.is_some_and(|place| matches!(place.root().kind, PlaceKind::Local(_)));
        match self.memory.holding(address, size) {
            Some(region)
                if manner == Access::Write
                    && !is_named
                    && region.origin.is_constant(self.program) =>
            {
                self.memory_error(address, manner, place)
            }
            Some(_) => self.permit(address, size, manner, place),
            None if global.is_some_and(|it| self.types.size(it.ty) == 0) => {
                let construct = "a global of unknown size".into();
                Err(Inconclusive::Unmodelled {
                    construct,
                    span: self.frame().span,
                }
                .into())
            }
            None => self.memory_error(address, manner, place),
        }
    }

    pub fn memory_error<T>(
        &mut self,
        address: u64,
        manner: Access,
        place: Option<&'p Place>,
    ) -> Step<'p, T> {
        let site = place
            .and_then(Place::fault_site)
            .unwrap_or(self.frame().span);
        let fault = Fault::Access {
            address,
            manner,
            place,
        };
        self.judge(Claim::new(ClaimKind::Memory, site), Ok(Some(fault)))?;
        Err(Inconclusive::MemoryError(site).into())
    }

    pub fn undefined<T>(&self, what: &'static str) -> Step<'p, T> {
        Err(Inconclusive::Undefined {
            what,
            span: self.frame().span,
        }
        .into())
    }

    pub fn unmodelled(&mut self, construct: &Arc<str>, span: Span) -> Step<'p, Unknown> {
        let number = self.constructs.insert_full((construct.clone(), span)).0 + 1;
        u16::try_from(number)
            .map(Unknown)
            .map_err(|_| Inconclusive::TooLong.into())
    }

    /// Why a run cannot go on when it needs this value.
    pub fn blame(&self, unknown: Unknown) -> Inconclusive {
        match usize::from(unknown.0)
            .checked_sub(1)
            .map(|index| self.constructs[index].clone())
        {
            Some((construct, span)) => Inconclusive::Unmodelled { construct, span },
            None => Inconclusive::Unspecified(self.frame().span),
        }
    }

    pub fn spend(&mut self, steps: u64) -> Step<'p> {
        self.budget
            .spend(steps)
            .map_err(|_| Inconclusive::TooLong.into())
    }

    pub fn snapshot(&mut self) -> Step<'p, Rc<Snapshot>> {
        self.spend(self.memory.regions().len() as u64)?;
        Ok(Rc::new(Snapshot {
            memory: self.memory.clone(),
            locals: self.frame().locals.clone(),
        }))
    }

    pub fn frame(&self) -> &Frame<'p> {
        self.frames
            .last()
            .expect("the entry's frame is never popped")
    }

    pub fn frame_mut(&mut self) -> &mut Frame<'p> {
        self.frames
            .last_mut()
            .expect("the entry's frame is never popped")
    }

    pub fn ask(&mut self, question: Question) -> Option<Choice> {
        self.chooser
            .choose(self.frame().site, question, &self.memory)
    }

    pub fn decided(&mut self, question: Question, choice: impl FnOnce() -> Choice) {
        if let (Some(trace), Some(frame)) = (&mut self.trace, self.frames.last()) {
            trace.decide(Decision {
                site: frame.site,
                question,
                choice: choice(),
                births: self.memory.births,
            });
        }
    }

    pub fn note(&mut self, kind: EventKind) {
        if let (Some(trace), Some(frame)) = (&mut self.trace, self.frames.last()) {
            let (depth, births) = (self.frames.len() as u32 - 1, self.memory.births);
            trace.push(Event {
                span: frame.span,
                function: frame.site.function,
                depth,
                births,
                kind,
            });
        }
    }

    pub fn function_at(&self, pointer: u64) -> Option<FunctionId> {
        let index = address::index_in(address::FUNCTIONS, self.program.functions.len(), pointer);
        index
            .filter(|_| pointer.is_multiple_of(BLOCK))
            .map(FunctionId::new)
    }
}
