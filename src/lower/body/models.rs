//! Puts the model of a library function in the place of a call, and lowers the primitives that models are written in.

use std::mem::{replace, take};

use rucc_sema::{Conversion, DeclId, ExprKind as C, Stmt, StmtId};

use super::Builder;
use super::library::{Call, Shape};
use crate::base::Span;
use crate::ir::Primitive;
use crate::ir::{
    BlockId, Expr, ExprKind, InstructionKind, LocalId, Place, PlaceKind, Terminator, Type, TypeId,
};
use crate::logic::bits::Operator;
use crate::lower::build;
use crate::lower::front::Node;
use crate::lower::library::format;
use crate::lower::link::Declared;

/// The program's call that a model is standing in for.
pub struct LibraryCall<'a> {
    pub function: Declared<'a>,
    pub ty: TypeId,
    /// The arguments that a format speaks of. Nothing if they are in a `va_list`.
    pub rest: Option<Vec<Expr>>,
    is_unseen: bool,
    /// A test that the program ought to make of the result, so that no entry can need it to be true.
    test: Option<Expr>,
}

/// Where the `return`s of a model lead.
struct Exit {
    body: StmtId,
    ty: TypeId,
    /// Only if some `return` is conditional.
    join: Option<(BlockId, Option<LocalId>)>,
    value: Option<Expr>,
}

impl<'a> Builder<'_, 'a> {
    /// Gives the arguments back if they are not what the model takes, or if it only checks them.
    pub(super) fn model_call(
        &mut self,
        model: Declared<'a>,
        call: &Call<'a>,
        arguments: Vec<Expr>,
    ) -> Result<Expr, Vec<Expr>> {
        let span = call.span;
        if self.library_call.is_some() {
            return Ok(self.inline_model(model, arguments, span));
        }
        let given = arguments;
        let Some(arguments) = self.fitted(model, call.function, &given) else {
            if given
                .iter()
                .any(|it| self.make().is_pointer(it.ty) || self.make().is_aggregate(it.ty))
            {
                self.doubt(
                    &format!(
                        "a call of `{}` with arguments of other types",
                        call.function.name()
                    ),
                    span,
                );
            }
            return Err(given);
        };
        let arguments = Vec::from_iter(arguments.into_iter().map(|it| self.stable(it, span)));
        let is_variadic = model.signature().is_some_and(|it| it.variadic);
        let rest = is_variadic.then(|| arguments[model.parameters().len()..].to_vec());
        if call.function.name().starts_with("pthread_") {
            self.linker.assume(super::places::ONE_THREAD);
        }
        let value = self.as_library(call, rest, |this| {
            this.inline_model(model, arguments.clone(), span)
        });
        // The model has made the calls through its function pointers itself.
        let make = self.make();
        let handed = arguments
            .into_iter()
            .map(|argument| match make.pointee(argument.ty) {
                Some(pointee) if make[pointee] == Type::Function => Expr::constant(0, argument.ty),
                _ => argument,
            });
        value.ok_or_else(|| handed.collect())
    }

    /// Lowers code of the library into blocks of its own. It gives no value if the call goes on as one of unseen code.
    pub(super) fn as_library(
        &mut self,
        call: &Call<'a>,
        rest: Option<Vec<Expr>>,
        lower: impl FnOnce(&mut Self) -> Expr,
    ) -> Option<Expr> {
        let &Call {
            function, ty, span, ..
        } = call;
        self.library_call = Some(LibraryCall {
            function,
            ty,
            rest,
            is_unseen: false,
            test: None,
        });
        let first = self.new_block(span);
        self.enter(first, span);
        let mut value = lower(self);
        if build::any_part(&value, |part| matches!(part, ExprKind::Compare(..))) {
            value = self.save(value, span);
        }
        let after = self.new_block(span);
        for block in self
            .blocks
            .ids()
            .filter(|block| (first..after).contains(block))
        {
            self.blocks[block].is_library = true;
        }
        self.enter(after, span);
        if let Some(test) = self.present_call().test.clone() {
            self.save(test, span);
        }
        self.library_call
            .take()
            .filter(|call| !call.is_unseen)
            .map(|_| value)
    }

    /// The arguments without those that a checking variant such as `__sprintf_chk` adds, if they suit the model.
    fn fitted(
        &mut self,
        model: Declared<'a>,
        function: Declared,
        given: &[Expr],
    ) -> Option<Vec<Expr>> {
        let (parameters, mut arguments) = (model.parameters(), given.to_vec());
        let is_variadic = model.signature()?.variadic;
        if function.name().ends_with("_chk") {
            // A format comes after the additions, and otherwise they come last.
            let format = parameters
                .iter()
                .position(|&it| model.unit.name(it) == "format");
            let added = function
                .signature()?
                .params
                .len()
                .checked_sub(parameters.len())?;
            let first = format.unwrap_or(parameters.len());
            arguments.get(first..first + added)?;
            arguments.drain(first..first + added);
        }
        for argument in arguments
            .iter_mut()
            .take(parameters.len())
            .filter(|argument| self.make()[argument.ty] == Type::Opaque(8))
        {
            *argument = Expr::new(ExprKind::Convert(argument.clone().into()), TypeId::SIZE);
        }
        let suits = |(&parameter, argument): (&DeclId, &Expr)| {
            let wanted = self.linker.ty(model.unit, model.unit.tast[parameter].ty);
            let make = self.make();
            make.is_modelled(argument.ty)
                && (make.is_pointer(wanted) == make.is_pointer(argument.ty)
                    || build::constant(argument) == Some(0))
        };
        let is_counted = arguments.len() == parameters.len()
            || is_variadic && arguments.len() > parameters.len();
        (is_counted && parameters.iter().zip(&arguments).all(suits)).then_some(arguments)
    }

    /// Calls a helper that `primitives.c` says the present primitive needs.
    pub(super) fn helper(&mut self, name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
        let model = self
            .linker
            .library
            .model(name)
            .expect("it is compiled with what needs it");
        self.inline_model(model, arguments, span)
    }

    fn inline_model(&mut self, model: Declared<'a>, arguments: Vec<Expr>, span: Span) -> Expr {
        let outer = (
            replace(&mut self.unit, model.unit),
            take(&mut self.shared),
            take(&mut self.effects),
        );
        model.unit.placed_at.set(Some(span));
        let (body, signature) = model
            .body
            .zip(model.signature())
            .expect("a model is a definition");
        for (&parameter, argument) in model.parameters().iter().zip(arguments) {
            self.substitute(body, parameter, argument, span);
        }
        let mut exit = Exit {
            body,
            ty: self.ty(signature.ret),
            join: None,
            value: None,
        };
        self.model_statement(body, &mut exit, false, span);
        if let Some((join, result)) = exit.join {
            self.enter(join, span);
            exit.value = result.map(|result| self.read(result));
        }
        (self.unit, self.shared, self.effects) = outer;
        exit.value.unwrap_or_else(build::nothing)
    }

    /// Makes each read of a variable stand for its one value, so that constants fold and pointers keep their types.
    fn substitute(&mut self, body: StmtId, variable: DeclId, value: Expr, span: Span) {
        let (unit, ty) = (self.unit, self.ty(self.unit.tast[variable].ty));
        let value = match self.make().is_pointer(ty) && value.ty != ty {
            // Not `convert`, which would drop the type that `__kb_size` asks about.
            true if build::constant(&value).is_none() && ty == TypeId::VOID_POINTER => {
                Expr::new(ExprKind::Convert(value.into()), ty)
            }
            _ => self.convert(value, ty, span),
        };
        let (value, mut nodes) = (self.stable(value, span), vec![Node::Stmt(body)]);
        while let Some(node) = nodes.pop() {
            if let Node::Expr(expr) = node
                && let C::Convert {
                    kind: Conversion::Lvalue,
                    operand,
                } = unit.tast[expr].kind
                && matches!(unit.tast[operand].kind, C::Decl(decl) if decl == variable)
            {
                self.shared.insert(expr, value.clone());
            }
            unit.children(node, &mut |child| nodes.push(child));
        }
    }

    /// Says whether control may go on after it.
    fn model_statement(
        &mut self,
        statement: StmtId,
        exit: &mut Exit,
        is_conditional: bool,
        span: Span,
    ) -> bool {
        let tast = &self.unit.tast;
        match tast[statement] {
            Stmt::Block(body) => {
                return (tast[body].iter())
                    .all(|&part| self.model_statement(part, exit, is_conditional, span));
            }
            Stmt::Decls(decls) => {
                for &variable in &tast[decls] {
                    let initialiser = tast[variable].init.expect("a model's variable has a value");
                    let value = self.value(tast[initialiser][0].value);
                    self.substitute(exit.body, variable, value, span);
                }
            }
            Stmt::Expr(expr) => {
                let value = self.value(expr);
                self.discard(value, span);
            }
            Stmt::If {
                cond,
                then,
                otherwise,
            } => {
                let condition = self.truth(cond);
                if let Some(holds) = build::constant(&condition) {
                    let taken = if holds == 0 { otherwise } else { Some(then) };
                    return taken.is_none_or(|taken| {
                        self.model_statement(taken, exit, is_conditional, span)
                    });
                }
                let [yes, no, after] = [(); 3].map(|()| self.new_block(span));
                self.branch(condition, yes, no, span);
                let mut goes_on = false;
                for (block, arm) in [(yes, Some(then)), (no, otherwise)] {
                    self.current = Some(block);
                    goes_on |= arm.is_none_or(|arm| self.model_statement(arm, exit, true, span));
                    self.go_to(after, span);
                }
                self.current = goes_on.then_some(after);
                return goes_on;
            }
            Stmt::Return(value) => {
                exit.value = value.map(|value| self.value(value));
                if is_conditional && exit.join.is_none() {
                    let result = (exit.ty != TypeId::VOID).then(|| self.temporary(exit.ty, span));
                    exit.join = Some((self.new_block(span), result));
                }
                if let Some((join, result)) = exit.join {
                    if let (Some(result), Some(value)) = (result, exit.value.take()) {
                        self.set(result, value, span);
                    }
                    self.terminate(Terminator::Jump(join), span);
                }
                return false;
            }
            _ => unreachable!("a model has no loops or jumps"),
        }
        true
    }

    pub(super) fn present_call(&self) -> &LibraryCall<'a> {
        self.library_call
            .as_ref()
            .expect("only a model uses a primitive")
    }

    pub(super) fn emit_primitive(&mut self, primitive: Primitive, span: Span) {
        self.emit(InstructionKind::Primitive(primitive), span);
    }

    pub(super) fn require(&mut self, condition: Expr, fault: &str, span: Span) {
        if build::constant(&condition) != Some(1) {
            let fault = fault.into();
            self.emit_primitive(
                Primitive::Require {
                    condition,
                    count: None,
                    fault,
                },
                span,
            );
        }
    }

    /// A check that can be neither proved nor refuted.
    pub(super) fn doubt(&mut self, what: &str, span: Span) {
        self.require(
            build::unmodelled(what, TypeId::BOOL, span),
            "is undefined",
            span,
        );
    }

    pub(super) fn primitive_call(&mut self, call: &Call<'a>, arguments: Vec<Expr>) -> Expr {
        let (&Call { ty, span, .. }, name) = (call, self.present_call().function.name());
        let pointer = |at: usize| self.make().uncast(arguments[at].clone());
        let size = |at: usize| self.make().convert(arguments[at].clone(), TypeId::SIZE);
        let given = |at: usize| arguments[at].clone();
        let text = |at: usize| self.literal(&arguments[at]).expect("it is a literal");
        let words = |at: usize| String::from_utf8_lossy(&text(at)).into_owned();
        match &call.function.name()["__kb_".len()..] {
            "inspect" => self.inspect(pointer(0), size(1), span),
            "apart" => self.apart([(pointer(0), size(1)), (pointer(2), size(3))], span),
            "require" => self.require(given(0), &words(1), span),
            "limit" => {
                let (condition, count, fault) = (given(0), Some(size(1)), words(2).into());
                if build::constant(&condition) != Some(1) {
                    self.emit_primitive(
                        Primitive::Require {
                            condition,
                            count,
                            fault,
                        },
                        span,
                    );
                }
            }
            "find" => return self.find(pointer(0), given(1), size(2), ty, span),
            "compare" => {
                let (pointers, count) = ([pointer(0), pointer(1)], size(2));
                let is_text = build::constant(&arguments[3]) == Some(1);
                let result = self.temporary(ty, span);
                self.emit_primitive(
                    Primitive::Compare {
                        result,
                        pointers,
                        count,
                        is_text,
                    },
                    span,
                );
                return self.read(result);
            }
            "text" => self.use_as_text(pointer(0), span),
            "element" => {
                let (first, make) = (self.as_passed(given(0)), self.make());
                let stride = make.pointee(first.ty).map(|ty| make.size(ty).into());
                let element = match stride == build::constant(&size(2)) {
                    true => make.advance(first, size(1)),
                    false => {
                        make.advance(given(0), make.binary(Operator::Multiply, size(1), size(2)))
                    }
                };
                return make.convert(element, ty);
            }
            "time" => {
                let longest = self
                    .literal(&arguments[0])
                    .map(|text| format::longest_time(&text));
                return Expr::constant(longest.unwrap_or(u32::MAX.into()).into(), ty);
            }
            "example" => {
                let result = self.temporary(TypeId::BOOL, span);
                self.emit_primitive(Primitive::Example(result), span);
                return self.read(result);
            }
            "excuse" => self.excuse(given(0), span),
            "copy" => {
                let (target, source, count) = (pointer(0), pointer(1), size(2));
                self.stay_in_member(&source, &count, span);
                self.stay_in_member(&target, &count, span);
                self.emit(
                    InstructionKind::CopyBytes {
                        target,
                        source,
                        count,
                    },
                    span,
                );
            }
            "fill" => self.set_bytes(pointer(0), Some(given(1)), size(2), span),
            "scribble" => self.set_bytes(pointer(0), None, size(1), span),
            "receive" => self.receive(pointer(0), size(1), &text(2), span),
            "store" => {
                let object = self.make().dereference(self.as_passed(given(0)), span);
                match object.ty {
                    TypeId::VOID => self.emit(
                        InstructionKind::Unmodelled(format!("what `{name}` writes").into()),
                        span,
                    ),
                    _ => self.overwrite(object, &format!("what `{name}` writes"), span),
                }
            }
            "size" => {
                let pointee = self.make().pointee(self.as_passed(given(0)).ty);
                return Expr::constant(pointee.map_or(1, |it| self.make().size(it)).into(), ty);
            }
            kind @ ("choose" | "result") => {
                let local = self.temporary(ty, span);
                if kind == "result" {
                    self.locals[local].name = format!("{name}()");
                }
                self.emit(InstructionKind::Choose(local), span);
                return self.read(local);
            }
            "unknown" => return self.unmodelled(&format!("the result of `{name}`"), ty, span),
            "errno" => self.set_errno(span),
            "unseen" => self
                .library_call
                .iter_mut()
                .for_each(|call| call.is_unseen = true),
            "open" => return self.open_stream(span),
            "map" => return self.allocate(size(0), Shape::default().kept(true), span),
            "mapped" => self.emit_primitive(Primitive::Stream(pointer(0)), span),
            "use" => self.use_stream(Some(pointer(0)), span),
            "use_standard" => {
                let number = build::constant(&arguments[0]).expect("it is a constant");
                let stream = self.linker.standard_stream(number as usize);
                self.use_stream(stream, span);
            }
            "lend" => {
                let is_static = matches!(self.object_of(&arguments[0]), Some(PlaceKind::Global(_)));
                let outlives =
                    build::unmodelled("whether a buffer outlives its stream", TypeId::BOOL, span);
                self.require(
                    build::or(build::boolean(is_static), outlives),
                    "lends a buffer",
                    span,
                );
            }
            "resume" => {
                let position = match build::constant(&arguments[0]) {
                    Some(_) => {
                        Expr::read(self.linker.kept(format!("{name}()"), TypeId::VOID_POINTER))
                    }
                    None => given(0),
                };
                self.emit_primitive(Primitive::Intact(position), span);
            }
            "kept" => return self.kept(&words(0), &arguments[1], size(2), ty, span),
            "print" => _ = self.print(given(0), None, span),
            "format" => return self.print(given(0), Some((given(1), size(2))), span),
            "scan" => return self.scan(given(0), given(1), span),
            other => unreachable!("`{other}` is no primitive"),
        }
        build::nothing()
    }

    /// The pointer with the type that it had before it was made a `void *`.
    fn as_passed(&self, pointer: Expr) -> Expr {
        match pointer.kind {
            ExprKind::Convert(inner)
                if pointer.ty == TypeId::VOID_POINTER && self.make().is_pointer(inner.ty) =>
            {
                self.as_passed(*inner)
            }
            _ => pointer,
        }
    }

    /// The variable that the pointer plainly leads into.
    pub(super) fn object_of(&self, pointer: &Expr) -> Option<PlaceKind> {
        match self.make().uncast(pointer.clone()).kind {
            ExprKind::AddressOf(place) => Some(place.root().kind.clone())
                .filter(|kind| !matches!(kind, PlaceKind::Dereference(..))),
            ExprKind::Advance(start, _) => self.object_of(&start),
            _ => None,
        }
    }

    /// The characters of the constant array that the pointer is, up to the first zero.
    pub(super) fn literal(&self, pointer: &Expr) -> Option<Vec<u8>> {
        let ExprKind::AddressOf(Place {
            kind: PlaceKind::Global(global),
            ty,
        }) = self.make().uncast(pointer.clone()).kind
        else {
            return None;
        };
        let global = &self.linker.program.globals[global];
        let is_text = global.is_constant && self.make().is_raw(self.make().element(ty));
        let characters = global.initial.as_ref().filter(|_| is_text)?.iter().zip(0..);
        let text = characters
            .take_while(|(initial, at)| {
                initial.offset == *at && build::constant(&initial.value) != Some(0)
            })
            .map(|(initial, _)| {
                Some(build::constant(&initial.value).filter(|_| initial.count == 1)? as u8)
            })
            .collect::<Option<Vec<u8>>>()?;
        ((text.len() as u64) < self.make().size(ty)).then_some(text)
    }

    /// What starts in an array that is a member of a struct must not run on into the next member.
    fn stay_in_member(&mut self, pointer: &Expr, count: &Expr, span: Span) {
        let make = self.make();
        let (mut start, mut offset) = (
            make.uncast(pointer.clone()),
            Expr::constant(0, TypeId::SIZE),
        );
        let bytes = |index: Expr, ty| {
            let size = Expr::constant(make.size(ty).into(), TypeId::SIZE);
            make.binary(Operator::Multiply, make.convert(index, TypeId::SIZE), size)
        };
        if let ExprKind::Advance(first, index) = start.kind {
            offset = bytes(*index, make.pointee(first.ty).unwrap_or(TypeId::BYTE));
            start = make.uncast(*first);
        }
        let ExprKind::AddressOf(mut array) = start.kind else {
            return;
        };
        if let PlaceKind::Index(whole, index, _) = &array.kind
            && !make.is_aggregate(array.ty)
        {
            offset = make.binary(Operator::Add, offset, bytes((**index).clone(), array.ty));
            array = (**whole).clone();
        }
        let (&PlaceKind::Field(_, field), Type::Array(..)) = (&array.kind, make[array.ty]) else {
            return;
        };
        if make.checked_length(&array).is_none() || make.records[make[field].record].is_union {
            return;
        }
        let (name, size) = (&make[field].name, make.size(array.ty));
        let fault = format!("runs past the end of the member `{name}`, which has {size} bytes");
        let size = Expr::constant(size.into(), TypeId::SIZE);
        let rest = make.binary(Operator::Subtract, size.clone(), offset.clone());
        let overruns = build::or(make.less(size, offset), make.less(rest, count.clone()));
        if build::constant(&overruns) != Some(0) {
            let (condition, count, fault) =
                (build::not(overruns), Some(count.clone()), fault.into());
            self.emit_primitive(
                Primitive::Require {
                    condition,
                    count,
                    fault,
                },
                span,
            );
        }
    }

    pub(super) fn inspect(&mut self, pointer: Expr, count: Expr, span: Span) {
        let is_within = |text: Vec<u8>| {
            build::constant(&count).is_some_and(|count| count <= text.len() as u128 + 1)
        };
        if !self.literal(&pointer).is_some_and(is_within) {
            self.stay_in_member(&pointer, &count, span);
            self.emit_primitive(Primitive::Inspect { pointer, count }, span);
        }
    }

    pub(super) fn apart(&mut self, ranges: [(Expr, Expr); 2], span: Span) {
        let [a, b] = ranges
            .each_ref()
            .map(|(pointer, _)| self.object_of(pointer));
        let has_literal = ranges
            .iter()
            .any(|(pointer, _)| self.literal(pointer).is_some());
        if !has_literal && a.zip(b).is_none_or(|(a, b)| a == b) {
            self.emit_primitive(Primitive::Apart(ranges), span);
        }
    }

    /// Checks that the pointer leads to a string.
    pub(super) fn string_length(&mut self, pointer: Expr, span: Span) -> Expr {
        self.use_as_text(pointer.clone(), span);
        let (end, limit) = (
            Expr::constant(0, TypeId::BYTE),
            self.make().integer(-1, TypeId::SIZE),
        );
        self.find(pointer, end, limit, TypeId::SIZE, span)
    }

    fn use_as_text(&mut self, pointer: Expr, span: Span) {
        if !matches!(pointer.kind, ExprKind::AddressOf(_) | ExprKind::Constant(_)) {
            self.emit_primitive(Primitive::Text(pointer), span);
        }
    }

    fn find(&mut self, pointer: Expr, byte: Expr, limit: Expr, ty: TypeId, span: Span) -> Expr {
        if let (Some(text), Some(byte), Some(limit)) = (
            self.literal(&pointer),
            build::constant(&byte),
            build::constant(&limit),
        ) {
            let position = text
                .iter()
                .chain(&[0])
                .position(|&own| u128::from(own) == byte);
            if position.is_some() || limit <= text.len() as u128 + 1 {
                return Expr::constant(position.map_or(limit, |at| limit.min(at as u128)), ty);
            }
        }
        let result = self.temporary(TypeId::SIZE, span);
        let (start, is_end) = (pointer.clone(), build::constant(&byte) == Some(0));
        self.emit_primitive(
            Primitive::Find {
                result,
                pointer,
                byte,
                limit: limit.clone(),
            },
            span,
        );
        if is_end {
            let (make, position) = (self.make(), self.read(result));
            let found = make.convert(make.less(position.clone(), limit), TypeId::SIZE);
            self.stay_in_member(&start, &make.binary(Operator::Add, position, found), span);
        }
        self.make().convert(self.read(result), ty)
    }

    pub(super) fn set_bytes(&mut self, target: Expr, byte: Option<Expr>, count: Expr, span: Span) {
        self.stay_in_member(&target, &count, span);
        if build::constant(&count) != Some(0) {
            self.emit(
                InstructionKind::SetBytes {
                    target,
                    byte,
                    count,
                },
                span,
            );
        }
    }

    pub(super) fn receive(&mut self, target: Expr, count: Expr, except: &[u8], span: Span) {
        self.stay_in_member(&target, &count, span);
        let except = except.into();
        self.emit_primitive(
            Primitive::Receive {
                target,
                count,
                except,
            },
            span,
        );
    }

    fn open_stream(&mut self, span: Span) -> Expr {
        let make = self.make();
        let ty = make.pointee(self.present_call().ty);
        let ty = ty.filter(|&ty| !make.is_raw(ty) && make.size(ty) > 0);
        let size = Expr::constant(ty.map_or(1, |ty| make.size(ty)).into(), TypeId::SIZE);
        let manner = Shape {
            ty,
            ..Shape::default()
        }
        .kept(true);
        self.allocate(size, manner, span)
    }

    fn use_stream(&mut self, stream: Option<Expr>, span: Span) {
        let may_be_closed = self.linker.library.model("fclose").is_some();
        let is_standard = |stream: &Expr| match &stream.kind {
            ExprKind::Read(Place {
                kind: PlaceKind::Global(global),
                ..
            }) => self.linker.is_standard_stream(*global),
            _ => false,
        };
        if let Some(stream) = stream.filter(|stream| may_be_closed || !is_standard(stream)) {
            let pointee = self.make().pointee(stream.ty);
            let is_other =
                pointee.is_some_and(|ty| ty != TypeId::VOID && self.make().record(ty).is_none());
            self.require(
                build::boolean(!is_other),
                "is given something else for a stream",
                span,
            );
            self.emit_primitive(Primitive::Stream(stream.clone()), span);
            self.inspect(stream, Expr::constant(1, TypeId::SIZE), span);
        }
        if self
            .linker
            .units
            .iter()
            .any(|unit| unit.uses.lends_to_streams)
        {
            let what = "a stream that works in the program's own memory";
            self.emit(InstructionKind::Unmodelled(what.into()), span);
        }
    }

    /// Each call with the same literal, or else the same slot, gives the same string, unless unseen code has changed it.
    fn kept(&mut self, name: &str, argument: &Expr, slot: Expr, ty: TypeId, span: Span) -> Expr {
        const SLOTS: u64 = 512;
        let place = match self.literal(argument) {
            Some(text) => self
                .linker
                .kept(format!("{name}({:?})", String::from_utf8_lossy(&text)), ty),
            None => {
                let table = self.linker.make.intern(Type::Array(ty, Some(SLOTS)));
                let table = self.linker.kept(format!("{name}()"), table);
                self.make().element_of(table, slot, span)
            }
        };
        let value = self.save(Expr::read(place), span);
        let is_string = Expr::new(ExprKind::IsString(value.clone().into()), TypeId::BOOL);
        let is_set = self.make().truth(value.clone());
        self.library_call
            .iter_mut()
            .for_each(|call| call.test = Some(is_set.clone()));
        self.emit(
            InstructionKind::Assume(build::implies(is_set, is_string)),
            span,
        );
        value
    }
}
