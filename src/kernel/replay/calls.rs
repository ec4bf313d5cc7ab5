//! Calls: of bodies, by contract, and of code that we cannot see.

use std::collections::BTreeSet;
use std::rc::Rc;

use petgraph::algo::dominators;
use petgraph::graphmap::DiGraphMap;

use super::claims::{Exempt, Writable};
use super::contents::ones;
use super::machine::{Frame, Machine};
use super::memory::{Cell, width};
use super::outcome::{Access, Step, illegal};
use super::trace::EventKind;
use super::{Choice, Inconclusive, Origin, Question, Region, Value, Write};
use crate::base::Span;
use crate::ir::*;

const DEEPEST_CALL: usize = 10_000;

/// The earlier states that a function's annotations read. Others are not kept.
#[derive(Default)]
pub(super) struct History {
    reads_call: bool,
    /// The jumps that enter a loop whose invariant speaks of that moment.
    pub loop_entries: Vec<(BlockId, BlockId)>,
}

impl History {
    fn of(body: &Body) -> Self {
        let (mut history, mut heads) = (History::default(), Vec::new());
        for (id, block) in body.blocks.entries() {
            for instruction in &block.instructions {
                instruction.kind.walk(&mut |expr| match expr.moment() {
                    Some(Moment::Call) => history.reads_call = true,
                    Some(Moment::LoopEntry) => heads.push(id),
                    _ => {}
                });
            }
        }
        if !heads.is_empty() {
            let edges = || {
                body.blocks
                    .entries()
                    .flat_map(|(id, it)| it.terminator.successors().map(move |to| (id, to)))
            };
            let mut graph = DiGraphMap::<BlockId, ()>::from_edges(edges());
            let root = graph.add_node(BlockId::START);
            let tree = dominators::simple_fast(&graph, root);
            let goes_back = |from, to| {
                tree.dominators(from)
                    .is_some_and(|mut all| all.any(|it| it == to))
            };
            history.loop_entries = edges()
                .filter(|&(from, to)| heads.contains(&to) && !goes_back(from, to))
                .collect();
        }
        history
    }
}

impl<'p> Machine<'p, '_> {
    /// A frame whose parameters are zero.
    pub fn push_frame(&mut self, id: FunctionId, span: Span) -> Step<'p> {
        let function = &self.program.functions[id];
        if self.frames.len() >= DEEPEST_CALL {
            return Err(Inconclusive::TooLong.into());
        }
        let history = || Rc::new(function.body.as_ref().map(History::of).unwrap_or_default());
        let history = self.histories.entry(id).or_insert_with(history).clone();
        self.spend(function.locals.len() as u64 / 8)?;
        self.frames.push(Frame {
            function,
            site: Site {
                function: id,
                block: BlockId::START,
                index: 0,
            },
            span,
            locals: vec![Ok(0); function.locals.len()].into(),
            stack_blocks: Vec::new(),
            rest: Vec::new(),
            history,
            at_call: None,
            at_loop_entry: Vec::new(),
        });
        for &local in function
            .parameters
            .iter()
            .chain(&function.result)
            .filter(|&&it| function.locals[it].in_memory)
        {
            let ty = function.locals[local].ty;
            let start = self.create(0, self.types.size(ty), Origin::Passed, Some((ty, 1)))?;
            self.frame_mut().locals[local] = Ok(start.into());
        }
        Ok(())
    }

    pub fn call(
        &mut self,
        result: Option<LocalId>,
        callee: &'p Expr,
        arguments: &'p [Expr],
    ) -> Step<'p> {
        let (types, span, site) = (self.types, self.frame().span, self.frame().site);
        let pointer = self.known(callee)? as u64;
        let values = self.operands(arguments)?;
        let Some(id) = self.function_at(pointer) else {
            if pointer >= address::LOWEST_OBJECT && self.memory.near(pointer).is_none() {
                let construct = "a function that the program does not have".into();
                return Err(Inconclusive::Unmodelled { construct, span }.into());
            }
            return self.memory_error(pointer, Access::Call, None);
        };
        let function = &self.program.functions[id];
        let wanted = result.map(|local| self.frame().function.locals[local].ty);
        let agrees = |local: LocalId, ty: TypeId| {
            let own = function.locals[local].ty;
            (types.size(own), types.is_aggregate(own)) == (types.size(ty), types.is_aggregate(ty))
        };
        if arguments.len() < function.parameters.len()
            || !function
                .parameters
                .iter()
                .zip(arguments)
                .all(|(&parameter, argument)| agrees(parameter, argument.ty))
            || wanted.is_some_and(|ty| !function.result.is_some_and(|own| agrees(own, ty)))
        {
            return self.undefined("a call through a pointer of the wrong type");
        }
        let handed = self.handed(arguments, &values);
        if function.body.is_some() || function.contract.is_some() {
            self.note(EventKind::Call(id));
        }
        self.push_frame(id, span)?;
        let named = function.parameters.len();
        self.frame_mut().rest = self.handed(&arguments[named..], &values[named..]);
        for (&parameter, value) in function.parameters.iter().zip(values) {
            match (
                &function.locals[parameter],
                self.frame().locals[parameter],
                value,
            ) {
                (local, Ok(to), Ok(from)) if types.is_aggregate(local.ty) => {
                    self.copy(to as u64, from as u64, types.size(local.ty))?;
                }
                _ => self.frame_mut().locals[parameter] = value,
            }
        }
        if self.frame().history.reads_call || function.contract.is_some() {
            self.frame_mut().at_call = Some(self.snapshot()?);
        }
        let hidden = function
            .contract
            .as_ref()
            .map(|contract| self.establish(contract, span, &handed))
            .transpose()?;
        if function.body.is_some() {
            return Ok(());
        }
        if function.has_spatial_contract() {
            let construct = format!("what `{}` does to its footprint", function.name).into();
            return Err(Inconclusive::Unmodelled { construct, span }.into());
        }
        self.run_unseen(site, &handed, function.contract.as_ref().zip(hidden))?;
        self.return_to_caller()?;
        // The caller's own step moves it past the call.
        self.frame_mut().site = site;
        Ok(())
    }

    /// Scalars by value, and aggregates by address.
    fn operands(&mut self, expressions: &'p [Expr]) -> Step<'p, Vec<Value>> {
        let operand = |expr: &'p Expr| match self.types.is_aggregate(expr.ty) {
            true => self.aggregate(expr).map(|address| Ok(address.into())),
            false => self.eval(expr),
        };
        expressions.iter().map(operand).collect()
    }

    /// All that may be a pointer in these operands.
    fn handed(&self, expressions: &[Expr], values: &[Value]) -> Vec<u64> {
        let mut words = Vec::new();
        for (expr, value) in expressions.iter().zip(values) {
            let Ok(value) = value.map(|value| value as u64) else {
                continue;
            };
            match self
                .memory
                .near(value)
                .filter(|_| self.types.is_aggregate(expr.ty))
            {
                Some(region) => {
                    let range = value..value + self.types.size(expr.ty);
                    words.extend(
                        region
                            .words()
                            .filter(|it| range.contains(&(region.start + it.0)))
                            .map(|it| it.1),
                    );
                }
                None if self.types.pointee(expr.ty).is_some() => words.push(value),
                None => words.push(self.memory.decode(
                    self.types,
                    TypeId::VOID_POINTER,
                    value.into(),
                ) as u64),
            }
        }
        words
    }

    /// What a caller owes a contract. Gives the objects that are hidden from the callee.
    fn establish(
        &mut self,
        contract: &'p Contract,
        span: Span,
        handed: &[u64],
    ) -> Step<'p, Exempt> {
        let clauses = self.judge_clauses(ClaimKind::Requires, span, &contract.requires)?;
        let mut hidden = Exempt::default();
        let finding = match self.detached(&contract.detached_on_entry)? {
            Ok(mut exempt) => {
                hidden = self.hidden(handed, &exempt);
                exempt.parts.extend(hidden.parts.iter().cloned());
                self.broken_axiom(&exempt)?
            }
            Err(unknown) => Err(unknown),
        };
        let axioms = self.judge(Claim::new(ClaimKind::Requires, span), finding)?;
        clauses.or(axioms).map_or(Ok(hidden), |why| Err(why.into()))
    }

    /// What began its life in this run or was detached on entry, and cannot be found by following pointers from the
    /// arguments, the globals or the other entry objects. The fields of what the callee takes as detached are junk.
    fn hidden(&self, handed: &[u64], detached: &Exempt) -> Exempt {
        let pointers = |region: &Region| -> Vec<u64> {
            let is_pointer = |offset: u64| {
                let leaves = region.leaves(self.types, offset..offset + self.types.pointer_size);
                leaves.is_empty()
                    || leaves
                        .iter()
                        .any(|it| self.types.pointee(it.ty).is_some() || self.types.is_raw(it.ty))
            };
            let words = region
                .words()
                .filter(|it| !detached.has_byte(region.start + it.0) && is_pointer(it.0));
            words.map(|it| it.1).collect()
        };
        let mut roots = handed.to_vec();
        for region in self.memory.regions() {
            match region.origin {
                Origin::Global(_) => roots.push(region.start),
                Origin::Entry => {
                    let kept = region
                        .words()
                        .filter(|it| !self.detached_on_entry.has_byte(region.start + it.0));
                    let followed = pointers(region);
                    roots.extend(kept.map(|it| it.1).filter(|it| followed.contains(it)));
                }
                _ => {}
            }
        }
        let reached = self.reach(roots, pointers);
        let mut hidden = Exempt::default();
        for region in self
            .memory
            .regions()
            .filter(|it| !reached.contains(&it.start))
        {
            let whole = region.start..region.start + region.size;
            match region.origin {
                Origin::Entry => {
                    hidden.parts.extend(
                        self.detached_on_entry
                            .parts
                            .iter()
                            .filter(|it| whole.contains(&it.0.start))
                            .cloned(),
                    );
                }
                _ => hidden.parts.push((whole, None)),
            }
        }
        hidden
    }

    /// The starts of the regions that the addresses lead to.
    pub fn reach(
        &self,
        mut pending: Vec<u64>,
        pointers: impl Fn(&Region) -> Vec<u64>,
    ) -> BTreeSet<u64> {
        let mut reached = BTreeSet::new();
        while let Some(address) = pending.pop() {
            if let Some(region) = self
                .memory
                .near(address)
                .filter(|it| reached.insert(it.start))
            {
                pending.extend(pointers(region));
            }
        }
        reached
    }

    /// Marks all that unseen code can reach once it is handed these values. It may remember them for ever.
    fn expose(&mut self, handed: &[u64]) -> Step<'p> {
        let rest = self.frames.iter().flat_map(|frame| &frame.rest);
        self.hand_over(handed.iter().chain(rest).copied().collect());
        let is_known = |it: &&Region| match it.origin {
            Origin::Global(global) => it.is_exposed || !self.program.globals[global].is_private,
            origin => it.is_exposed || origin == Origin::Entry,
        };
        let roots = self
            .memory
            .regions()
            .filter(is_known)
            .map(|it| it.start)
            .chain(handed.iter().copied())
            .collect();
        for start in self.reach(roots, |region| region.words().map(|it| it.1).collect()) {
            self.spend(4)?;
            self.memory
                .near_mut(start)
                .into_iter()
                .for_each(|region| region.is_exposed = true);
        }
        Ok(())
    }

    pub fn clobber(&mut self, operands: &'p [Expr]) -> Step<'p> {
        let values = self.operands(operands)?;
        self.expose(&self.handed(operands, &values))?;
        let question = Question::Effects {
            function: None,
            result: None,
        };
        let choice = self.ask(question).unwrap_or_default();
        let writes = self.keeping_axioms(&self.handed(operands, &values), &choice)?;
        self.tell_effects(question, Choice { writes, ..choice });
        Ok(())
    }

    /// Stands in for the missing body of the function whose frame is on top.
    fn run_unseen(
        &mut self,
        site: Site,
        handed: &[u64],
        contract: Option<(&'p Contract, Exempt)>,
    ) -> Step<'p> {
        let &Frame {
            function,
            site: Site { function: id, .. },
            span,
            ..
        } = self.frame();
        let writable = match contract.as_ref().and_then(|it| it.0.assigns.as_ref()) {
            Some(footprints) => Some(
                self.writable(footprints)?
                    .map_err(|unknown| self.blame(unknown))?,
            ),
            None => None,
        };
        if function.may_keep_arguments(self.types) {
            self.expose(handed)?;
        }
        let result = function
            .result
            .map(|local| (local, &function.locals[local]));
        let question = Question::Effects {
            function: Some(id),
            result: result.map(|it| it.1.ty),
        };
        self.frame_mut().site = site;
        let mut choice = self.ask(question).unwrap_or_default();
        let mut writes = match contract {
            Some(_) => self.take_effects(&choice, writable.as_ref())?,
            None => self.keeping_axioms(handed, &choice)?,
        };
        if let Some((id, local)) = result {
            if let (true, Ok(start)) = (local.in_memory, self.frame().locals[id]) {
                writes.extend(self.initialise(start as u64, &choice));
                choice.value = start;
            } else {
                choice.value &= ones(width(self.types, local.ty));
                self.frame_mut().locals[id] = Ok(choice.value);
            }
        }
        let scalar_result = result
            .filter(|it| !it.1.in_memory)
            .map(|it| (it.1.ty, choice.value));
        for (ty, value) in writes
            .iter()
            .map(|write| (write.ty, write.value))
            .chain(scalar_result)
        {
            if self.is_secret(ty, value)
                || (contract.is_some() && self.memory_safety && self.dangles(ty, value))
            {
                return illegal(
                    format!("`{}` cannot come by a pointer that it gives", function.name),
                    Some(span),
                );
            }
        }
        self.tell_effects(question, Choice { writes, ..choice });
        if let Some((contract, hidden)) = contract {
            let when = format!("after the call of `{}`", function.name);
            self.assume_clauses(&contract.ensures, &when)?;
            let mut exempt = self
                .detached(&contract.detached_on_exit)?
                .map_err(|unknown| self.blame(unknown))?;
            exempt.parts.extend(hidden.parts);
            self.assume_axioms(&exempt, &when)?;
        }
        Ok(())
    }

    /// The effects of code that has no contract. If the axioms hold when it is called, it keeps them.
    fn keeping_axioms(&mut self, handed: &[u64], choice: &Choice) -> Step<'p, Vec<Write>> {
        // It may remember a block that nothing leads to any more, and it keeps the axioms there too.
        let remembered = self
            .memory
            .regions()
            .filter(|region| region.is_exposed && region.origin != Origin::Entry);
        let known = Vec::from_iter(
            remembered
                .map(|region| region.start)
                .chain(handed.iter().copied()),
        );
        let hidden = self.hidden(&known, &Exempt::default());
        let held = !choice.writes.is_empty() && matches!(self.broken_axiom(&hidden)?, Ok(None));
        let writes = self.take_effects(choice, None)?;
        if held {
            self.assume_axioms(&hidden, "after a call of unseen code")?;
        }
        Ok(writes)
    }

    /// Whether this is a pointer into a block that unseen code knows nothing of.
    fn is_secret(&self, ty: TypeId, value: u128) -> bool {
        self.types.pointee(ty).is_some()
            && self
                .memory
                .near(value as u64)
                .is_some_and(|region| !region.is_exposed)
    }

    /// Allocates the choice's objects, and makes those of its writes that unseen code may make and that change something.
    fn take_effects(
        &mut self,
        choice: &Choice,
        writable: Option<&Writable>,
    ) -> Step<'p, Vec<Write>> {
        let first_new = self.memory.births;
        let anchored = self.anchored(Vec::new());
        for &object in &choice.objects {
            let start = self.add_object(object, Origin::Heap { is_array: true })?;
            self.memory
                .near_mut(start)
                .into_iter()
                .for_each(|region| region.is_exposed = true);
        }
        let mut made = Vec::new();
        for &write in choice
            .writes
            .iter()
            .filter(|it| !self.program.types.is_aggregate(it.ty))
        {
            let cell = Cell {
                address: write.address,
                ty: write.ty,
                field: write.field,
            };
            let Some(region) = self.memory.holding(cell.address, cell.size(self.types)) else {
                continue;
            };
            let is_constant = region.origin.is_constant(self.program);
            let is_allowed = region.birth >= first_new
                || writable.map_or(region.is_exposed, |it| it.has(self.types, cell));
            let changes = self.memory.load(self.types, cell) != Some(Ok(write.value));
            if is_allowed
                && changes
                && !is_constant
                && !self.is_secret(write.ty, write.value)
                && self.apply(write)
            {
                made.push(write);
            }
        }
        // What it has moved out of our sight, it has taken over.
        self.hand_over(
            anchored
                .difference(&self.anchored(Vec::new()))
                .copied()
                .collect(),
        );
        Ok(made)
    }

    fn tell_effects(&mut self, question: Question, choice: Choice) {
        if let (Some(_), Question::Effects { function, result }) = (&self.trace, question) {
            let cell = |it: &Write| {
                (
                    Cell {
                        address: it.address,
                        ty: it.ty,
                        field: it.field,
                    },
                    it.value,
                )
            };
            let result = result
                .filter(|&ty| !self.types.is_aggregate(ty))
                .map(|ty| (ty, choice.value));
            self.note(EventKind::Unseen {
                function,
                result,
                writes: choice.writes.iter().map(cell).collect(),
            });
            self.decided(question, || choice);
        }
    }

    /// Ends the lives of the function's own objects. What is passed and returned stays.
    pub fn end_locals(&mut self) {
        let function = self.frame().function;
        for (id, local) in function.locals.entries() {
            if local.in_memory && function.result != Some(id) && !function.parameters.contains(&id)
            {
                self.retire(id);
            }
        }
        std::mem::take(&mut self.frame_mut().stack_blocks)
            .into_iter()
            .for_each(|start| self.destroy(start));
    }

    pub fn return_to_caller(&mut self) -> Step<'p> {
        self.end_locals();
        let callee = self
            .frames
            .pop()
            .expect("only a callee returns to a caller");
        let &Frame { function, site, .. } = self.frame();
        let call = function
            .body
            .as_ref()
            .map(|body| &body.blocks[site.block].instructions[site.index as usize].kind);
        if let (
            Some(&InstructionKind::Call {
                result: Some(target),
                ..
            }),
            Some(source),
        ) = (call, callee.function.result)
        {
            match (&function.locals[target], callee.locals[source]) {
                (local, Ok(from)) if self.types.is_aggregate(local.ty) => {
                    let to = self.begin_life(target, 0)?;
                    self.copy(to, from as u64, self.types.size(local.ty))?;
                }
                (_, value) => {
                    self.frame_mut().locals[target] = value;
                    self.note(EventKind::Set(target, value));
                }
            }
        }
        for &local in callee
            .function
            .parameters
            .iter()
            .chain(&callee.function.result)
        {
            if let (true, Ok(start)) = (
                callee.function.locals[local].in_memory,
                callee.locals[local],
            ) {
                self.destroy(start as u64);
            }
        }
        self.frame_mut().site.index += 1;
        Ok(())
    }
}
