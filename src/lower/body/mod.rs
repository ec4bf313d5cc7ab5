//! One function to a control-flow graph and a contract.
//!
//! Lowering an expression emits its side effects into the current block and returns a tree without any. The tree is
//! evaluated where it is used, so whoever emits more before using it must first make it [`Builder::stable`].

mod annotations;
mod calls;
mod contracts;
mod cycles;
mod dependencies;
mod effects;
mod expressions;
mod families;
mod footprints;
mod formats;
mod initialisers;
mod intrinsics;
mod labels;
mod lemmas;
mod library;
mod loop_clauses;
mod machine;
mod models;
mod operators;
mod order;
mod places;
mod primitives;
mod prototypes;
mod quantifiers;
mod recursive;
mod scopes;
mod spatial;
mod startup;
mod statements;
mod termination;
mod variadic;

use rucc_sema::{DeclFlags, DeclId, ExprId};
use rustc_hash::FxHashMap;

use self::annotations::Logic;
pub use self::effects::Effects;
pub use self::initialisers::initial_values;
pub use self::library::is_replaced;
pub use self::prototypes::lends_result;
use self::scopes::Scopes;
pub use self::startup::Finalisers;
use super::build::{self, Factory};
use super::front::Unit;
use super::link::{Declared, Linker};
use crate::base::{Id, IdVec, Span};
use crate::ir::{
    Block, BlockId, Body, Expr, ExprKind, FunctionId, Instruction, InstructionKind, Local, LocalId,
    Place, PlaceKind, Role, Terminator, TypeId,
};

pub struct Builder<'l, 'a> {
    linker: &'l mut Linker<'a>,
    /// The function, or the global whose initialiser this is.
    owner: Declared<'a>,
    /// Where the expressions come from. A contract may be in another unit than the body.
    unit: &'a Unit,
    locals: IdVec<LocalId, Local>,
    constants: Vec<LocalId>,
    untaken: Vec<(BlockId, BlockId)>,
    parameters: Vec<LocalId>,
    result: Option<LocalId>,
    /// For an array of variable length, the local is a pointer to it.
    variables: FxHashMap<DeclId, LocalId>,
    blocks: IdVec<BlockId, Block>,
    /// Nothing after a jump, until there is something to emit.
    current: Option<BlockId>,
    /// The first blocks of loops, whose spans are kept.
    heads: Vec<BlockId>,
    scopes: Scopes,
    /// Aggregates that live until the end of their full expression.
    temporaries: Vec<LocalId>,
    /// Values that the tree mentions twice and C computes once: the `a` of `a ?: b`, and the length of an array.
    shared: FxHashMap<ExprId, Expr>,
    effects: FxHashMap<ExprId, Effects>,
    /// How many times the present expression is being lowered, once for each order of evaluation.
    copies: usize,
    /// A nested function has been declared, so any call may change the variables.
    has_nested_function: bool,
    /// Present while an annotation is lowered.
    logic: Option<Logic>,
    /// Present while the model of a library function is lowered.
    library_call: Option<models::LibraryCall<'a>>,
    /// The functions that a `calls` clause allows the next call through a pointer, and where it stands.
    named_targets: Option<(Vec<Expr>, Span)>,
    /// For each `va_list` variable, a local that says whether it is still at its start.
    unread_lists: FxHashMap<DeclId, LocalId>,
    /// In `main`: for each of its calls of `atexit`, a local that says whether it has been made.
    registrations: FxHashMap<ExprId, LocalId>,
    points: labels::Points,
    /// What the annotated loops ask of each turn, until the body is whole.
    loop_clauses: Vec<loop_clauses::LoopClauses>,
}

/// Gives the function, which has its signature already, its body and its contract.
pub fn lower_function<'a>(linker: &mut Linker<'a>, id: FunctionId, declared: Declared<'a>) {
    let function = &linker.program.functions[id];
    let (locals, parameters, result, span) = (
        function.locals.clone(),
        function.parameters.clone(),
        function.result,
        function.span,
    );
    let mut builder = Builder {
        locals,
        parameters,
        result,
        ..Builder::new(linker, declared, span)
    };
    let definition = builder.predicate_definition();
    if let Some((name, definition)) = definition.or_else(|| builder.recursive_definition(id)) {
        let (locals, function) = (builder.locals, &mut linker.program.functions[id]);
        (function.name, function.locals) = (name, locals);
        linker.program.separation.predicates.insert(id, definition);
        return;
    }
    let lemma = builder.lemma(span);
    if lemma.is_none() && declared.body.is_some() {
        builder.receive_list(span);
    }
    let has_body = lemma.is_some() || builder.function_body(span);
    let contract = builder.contract();
    if has_body {
        builder.finish_annotations(span);
    }
    let Builder {
        locals,
        blocks,
        constants,
        untaken,
        ..
    } = builder;
    let function = &mut linker.program.functions[id];
    if let Some(name) = lemma {
        (function.name, function.result) = (name, None);
    }
    (function.locals, function.contract, function.body) = (
        locals,
        contract,
        has_body.then_some(Body {
            blocks,
            is_fatal: false,
            constants,
            untaken,
        }),
    );
}

impl<'l, 'a> Builder<'l, 'a> {
    fn new(linker: &'l mut Linker<'a>, owner: Declared<'a>, span: Span) -> Self {
        Self {
            linker,
            owner,
            unit: owner.unit,
            locals: IdVec::default(),
            constants: Vec::new(),
            untaken: Vec::new(),
            parameters: Vec::new(),
            result: None,
            variables: FxHashMap::default(),
            blocks: vec![Block {
                instructions: Vec::new(),
                terminator: Terminator::Halt,
                span,
                is_library: false,
                ends_loop: false,
            }]
            .into(),
            current: Some(BlockId::START),
            heads: Vec::new(),
            scopes: Scopes::default(),
            temporaries: Vec::new(),
            shared: FxHashMap::default(),
            effects: FxHashMap::default(),
            copies: 1,
            has_nested_function: false,
            logic: None,
            library_call: None,
            named_targets: None,
            unread_lists: FxHashMap::default(),
            registrations: FxHashMap::default(),
            points: labels::Points::default(),
            loop_clauses: Vec::new(),
        }
    }

    /// Whether there is one.
    fn function_body(&mut self, span: Span) -> bool {
        let is_variadic = self.owner.signature().is_some_and(|it| it.variadic);
        if let Some(builtin) = self.builtin(self.owner).filter(|_| !is_variadic) {
            let arguments = self
                .parameters
                .iter()
                .map(|&parameter| self.read(parameter))
                .collect();
            let ty = self
                .result
                .map_or(TypeId::VOID, |result| self.locals[result].ty);
            let Ok(value) = self.library_call(
                builtin,
                &library::Call::plain(self.owner, ty, span),
                arguments,
            ) else {
                return false;
            };
            self.return_value(Some(value), span);
            return true;
        }
        let Some(body) = self.owner.body else {
            return false;
        };
        self.receive_parameters();
        let is_main = self.owner.name() == "main";
        if is_main {
            self.begin_main(span);
        }
        self.statement(body);
        let whole = self.unit.tast.stmt_span(body);
        let end = self
            .unit
            .first_token(rucc_diag::Span::empty_at(whole.hi.saturating_sub(1)));
        if self.current.is_some() {
            let status = is_main.then(|| self.make().integer(0, self.make().int));
            self.return_value(status, end);
        }
        self.resolve_jumps();
        if let Some((_, site)) = self.named_targets.take() {
            self.linker
                .fail(site, "`calls` must stand before a call through a pointer");
        }
        if is_main {
            self.assume_arguments(span);
        }
        true
    }

    /// What C promises of `argc`, and of `argv` if the finished body uses it. The system also passes the program's name.
    fn assume_arguments(&mut self, span: Span) {
        let [count, vector, ..] = self.parameters[..] else {
            return;
        };
        let text = self.make().types.pointee(self.locals[vector].ty);
        if !self.make().is_integer(self.locals[count].ty)
            || !text.is_some_and(|ty| self.make().is_pointer(ty))
        {
            return;
        }
        let index = self.temporary(TypeId::LONG, span);
        let (at, count, vector) = (self.read(index), self.read(count), self.read(vector));
        let make = self.make();
        let is_negative = |number: &Expr| make.less(number.clone(), make.integer(0, number.ty));
        let valid = |pointer: Expr| Expr::new(ExprKind::Valid(pointer.into()), TypeId::BOOL);
        let length = make.convert(count.clone(), TypeId::LONG);
        let (cell, last) = (
            make.advance(vector.clone(), at.clone()),
            make.advance(vector, length.clone()),
        );
        let is_text = build::and(
            valid(cell.clone()),
            Expr::new(
                ExprKind::IsString(Expr::read(make.dereference(cell, span)).into()),
                TypeId::BOOL,
            ),
        );
        let in_range = build::and(build::not(is_negative(&at)), make.less(at, length));
        let all = Expr::new(
            ExprKind::ForAll(index, build::implies(in_range, is_text).into()),
            TypeId::BOOL,
        );
        let mut is_used = false;
        let mut visit = |part: &Expr| is_used |= matches!(part.kind, ExprKind::Read(Place { kind: PlaceKind::Local(it), .. }) if it == self.parameters[1]);
        self.blocks.iter().for_each(|block| block.walk(&mut visit));
        let is_ended = build::not(make.truth(Expr::read(make.dereference(last.clone(), span))));
        let promise = build::and(
            make.less(make.integer(0, count.ty), count),
            if is_used {
                build::all([valid(last), is_ended, all])
            } else {
                build::boolean(true)
            },
        );
        self.blocks[BlockId::START].instructions.insert(
            0,
            Instruction {
                kind: InstructionKind::Assume(promise),
                span,
            },
        );
    }

    fn receive_parameters(&mut self) {
        let unit = self.unit;
        for (&decl, parameter) in self.owner.parameters().iter().zip(self.parameters.clone()) {
            self.variables.insert(decl, parameter);
            let span = unit.name_span(decl);
            if unit.uses.assigned.contains(&decl) || unit.uses.addressed.contains(&decl) {
                self.locals[parameter].role = Role::Superseded;
                let copy = self.named_local(decl);
                if self.locals[copy].in_memory {
                    self.emit(InstructionKind::Declare(copy), span);
                }
                self.set(copy, self.read(parameter), span);
            }
            self.measure(unit.tast.adjusted_from(decl).unwrap_or(unit.tast[decl].ty));
        }
    }

    fn make(&self) -> &Factory {
        &self.linker.make
    }

    fn ty(&mut self, ty: rucc_types::TypeId) -> TypeId {
        self.linker.ty(self.unit, ty)
    }

    fn type_of(&mut self, expr: ExprId) -> TypeId {
        self.ty(self.unit.tast[expr].ty)
    }

    fn declared(&self, id: DeclId) -> Declared<'a> {
        Declared {
            unit: self.unit,
            id,
        }
    }

    fn wraps(&self) -> bool {
        self.unit.wraps || self.owner.flags.contains(DeclFlags::WRAPV)
    }

    fn new_block(&mut self, span: Span) -> BlockId {
        self.blocks.push(Block {
            instructions: Vec::new(),
            terminator: Terminator::Halt,
            span,
            is_library: false,
            ends_loop: false,
        })
    }

    /// The block that is being filled. After a jump that is a new one, which nothing reaches.
    fn block(&mut self, span: Span) -> BlockId {
        let block = self.current.unwrap_or_else(|| self.new_block(span));
        *self.current.insert(block)
    }

    fn emit(&mut self, kind: InstructionKind, span: Span) {
        if self.logic.is_some() {
            return self
                .linker
                .fail(span, "an annotation cannot have side effects");
        }
        let block = self.block(span);
        self.blocks[block]
            .instructions
            .push(Instruction { kind, span });
    }

    fn terminate(&mut self, terminator: Terminator, span: Span) {
        let block = self.block(span);
        self.blocks[block].terminator = terminator;
        if self.heads.binary_search(&block).is_err() {
            self.blocks[block].span = span;
        }
        self.current = None;
    }

    fn go_to(&mut self, target: BlockId, span: Span) {
        if self.current.is_some() {
            self.terminate(Terminator::Jump(target), span);
        }
    }

    /// Goes on in `block`, to which the current one falls through.
    fn enter(&mut self, block: BlockId, span: Span) {
        self.go_to(block, span);
        self.current = Some(block);
    }

    /// Goes on in a new block that keeps this span, since jumps may come back to it.
    fn enter_head(&mut self, span: Span) -> BlockId {
        let head = self.new_block(span);
        self.heads.push(head);
        self.enter(head, span);
        head
    }

    fn branch(&mut self, condition: Expr, then: BlockId, otherwise: BlockId, span: Span) {
        let terminator = match build::constant(&condition) {
            Some(value) => {
                let from = self.block(span);
                self.untaken
                    .push((from, if value == 0 { then } else { otherwise }));
                Terminator::Jump(if value == 0 { otherwise } else { then })
            }
            None => Terminator::Branch(condition, then, otherwise),
        };
        self.terminate(terminator, span);
    }

    /// Emits `action` to run only if the condition is true.
    fn when(&mut self, condition: Expr, span: Span, action: impl FnOnce(&mut Self)) {
        match build::constant(&condition) {
            Some(0) => {}
            Some(_) => action(self),
            None => {
                let (then, after) = (self.new_block(span), self.new_block(span));
                self.branch(condition, then, after, span);
                self.current = Some(then);
                action(self);
                self.enter(after, span);
            }
        }
    }

    fn named_local(&mut self, decl: DeclId) -> LocalId {
        let (unit, ty) = (self.unit, self.ty(self.unit.tast[decl].ty));
        let in_memory = self.make().is_aggregate(ty)
            || unit.uses.addressed.contains(&decl)
            || unit.tast[decl].cleanup.is_some();
        let (name, role) = match unit.name(decl) {
            "" => ("a compound literal", Role::Temporary),
            name => (name, Role::Named),
        };
        let local = self.locals.push(Local {
            name: name.into(),
            ty,
            role,
            in_memory,
        });
        if in_memory && unit.is_constant(decl) {
            self.constants.push(local);
        }
        self.variables.insert(decl, local);
        local
    }

    /// An aggregate one holds anything, and lives until the end of the full expression.
    fn temporary(&mut self, ty: TypeId, span: Span) -> LocalId {
        let (name, in_memory) = (
            format!("tmp{}", self.locals.next_id().index()),
            self.make().is_aggregate(ty),
        );
        let local = self.locals.push(Local {
            name,
            ty,
            role: Role::Temporary,
            in_memory,
        });
        if in_memory {
            self.emit(InstructionKind::Declare(local), span);
            self.temporaries.push(local);
        }
        local
    }

    fn local(&self, local: LocalId) -> Place {
        Place::new(PlaceKind::Local(local), self.locals[local].ty)
    }

    fn read(&self, local: LocalId) -> Expr {
        Expr::read(self.local(local))
    }

    fn set(&mut self, local: LocalId, value: Expr, span: Span) {
        self.assign(self.local(local), value, span);
    }

    fn assign(&mut self, place: Place, value: Expr, span: Span) {
        let value = self.convert(value, place.ty, span);
        self.emit(InstructionKind::Assign(place, value), span);
    }

    /// The value as it is now.
    fn save(&mut self, value: Expr, span: Span) -> Expr {
        if self.logic.is_some() || build::constant(&value).is_some() {
            return value;
        }
        let local = self.temporary(value.ty, span);
        self.set(local, value, span);
        self.read(local)
    }

    /// An expression that has the value that this one has now, whatever is stored to memory from here on.
    fn stable(&mut self, value: Expr, span: Span) -> Expr {
        let may_change = |part: &ExprKind| match part {
            ExprKind::Read(place) => {
                !matches!(place.kind, PlaceKind::Local(local) if !self.locals[local].in_memory)
            }
            // Each evaluation of one that overflows may give another value.
            ExprKind::Unmodelled(..) | ExprKind::Binary(..) => true,
            _ => false,
        };
        if build::any_part(&value, may_change) {
            self.save(value, span)
        } else {
            value
        }
    }

    /// Evaluates a value that nothing uses, if that may fail.
    fn discard(&mut self, value: Expr, span: Span) {
        let may_fail = |part: &ExprKind| match part {
            ExprKind::Read(place) => place.fault_site().is_some(),
            kind => kind.may_divide_by_zero(),
        };
        if build::any_part(&value, may_fail) {
            self.save(value, span);
        }
    }

    /// Any value of the type, each of which can really occur.
    fn arbitrary(&mut self, ty: TypeId, span: Span) -> Expr {
        if ty == TypeId::VOID {
            return build::nothing();
        }
        let local = self.temporary(ty, span);
        if !self.locals[local].in_memory {
            self.emit(InstructionKind::Choose(local), span);
        }
        self.read(local)
    }

    fn unmodelled(&mut self, construct: &str, ty: TypeId, span: Span) -> Expr {
        if ty == TypeId::VOID {
            build::nothing()
        } else if !self.make().is_aggregate(ty) {
            build::unmodelled(construct, ty, span)
        } else if self.logic.is_some() {
            Expr::read(self.unmodelled_place(construct, ty, span))
        } else {
            let local = self.temporary(ty, span);
            self.overwrite(self.local(local), construct, span);
            self.read(local)
        }
    }

    fn unmodelled_place(&mut self, construct: &str, ty: TypeId, span: Span) -> Place {
        let pointer = build::unmodelled(construct, self.linker.make.pointer_to(ty), span);
        self.make().dereference(pointer, span)
    }

    /// Stores something unmodelled.
    fn overwrite(&mut self, place: Place, construct: &str, span: Span) {
        if !self.make().is_aggregate(place.ty) {
            let value = build::unmodelled(construct, place.ty, span);
            return self.emit(InstructionKind::Assign(place, value), span);
        }
        let count = Expr::constant(self.make().size(place.ty).into(), TypeId::SIZE);
        let target = self.linker.make.address(place);
        self.emit(
            InstructionKind::SetBytes {
                target,
                byte: None,
                count,
            },
            span,
        );
    }

    /// Between any two types. What is not integer or pointer arithmetic is unmodelled.
    fn convert(&mut self, value: Expr, ty: TypeId, span: Span) -> Expr {
        if value.ty == ty {
            value
        } else if self.make().is_modelled(value.ty) && self.make().is_modelled(ty) {
            self.make().convert(value, ty)
        } else {
            let construct = match (value.ty, &value.kind) {
                (_, ExprKind::Unmodelled(construct, _)) => construct.clone(),
                (TypeId::VOID, _) => "the value of a call that returns none".into(),
                (from, _) => format!(
                    "a conversion from `{}` to `{}`",
                    self.make().show(from),
                    self.make().show(ty)
                )
                .into(),
            };
            self.discard(value, span);
            self.unmodelled(&construct, ty, span)
        }
    }
}
