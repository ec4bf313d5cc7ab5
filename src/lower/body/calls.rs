//! Calls: through pointers, of the program's functions, and of those that `library` knows.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_lex::Punct;
use rucc_sema::{DeclFlags, ExprId, ExprKind as C};
use rucc_types::TypeKind;

use super::Builder;
use super::library::{Builtin, Call, Shape};
use super::order::Operand;
use super::prototypes;
use crate::base::Span;
use crate::ir::Primitive;
use crate::ir::{
    ClaimKind, Expr, ExprKind, FunctionId, InstructionKind, Stall, Terminator, Type, TypeId,
};
use crate::lower::build;
use crate::lower::front::tokens::Zone;
use crate::lower::library::plain_name;
use crate::lower::link::Declared;

impl<'a> Builder<'_, 'a> {
    /// `wanted` is what the result is at once converted to a pointer to.
    pub(super) fn call(&mut self, expr: ExprId, wanted: Option<TypeId>) -> Expr {
        let (unit, ty) = (self.unit, self.type_of(expr));
        let span = self.with_arguments(unit.expr_span(expr));
        let C::Call { callee, args } = unit.tast[expr].kind else {
            return build::nothing();
        };
        if let Some((mark, arguments)) = unit.mark(expr) {
            return self.marked_statement(mark, arguments, expr);
        }
        let written = &unit.tast[args];
        let function = unit.callee(callee).map(|decl| self.declared(decl));
        let builtin = function.and_then(|function| self.builtin(function));
        if unit.zone(unit.tast.expr_span(expr)) == Zone::Ghost
            && !matches!(
                builtin,
                Some(Builtin::Assert | Builtin::Assume | Builtin::Havoc)
            )
        {
            let resolved = function
                .map(|it| self.linker.symbols.resolve(it))
                .filter(|it| it.body.is_some());
            let is_harmless = match (builtin, resolved) {
                (Some(Builtin::Model(model)), _) => !self.call_effects(model).writes(),
                (Some(builtin), _) => !builtin.effects().writes(),
                (None, Some(it)) => {
                    it.unit.zone(it.unit.tast.decl_span(it.id)) == Zone::Ghost
                        || !self.call_effects(it).writes()
                }
                (None, None) => false,
            };
            if !is_harmless {
                self.linker.fail(
                    span,
                    "ghost code may call only ghost functions, and functions that write nothing",
                );
            }
        }
        if let Some(result) = self.register(expr, ty, span) {
            return result;
        }
        if builtin == Some(Builtin::Havoc) {
            written
                .iter()
                .for_each(|&argument| self.havoc(argument, span));
            return self.unmodelled("the result of `havoc`", ty, span);
        }
        let operands = function
            .is_none()
            .then_some(callee)
            .into_iter()
            .chain(written.iter().map(|&it| self.without_union(function, it)));
        let mut arguments = self
            .operands(&operands.map(Operand::Value).collect::<Vec<_>>(), span)
            .into_vec();
        self.pass_lists(function, written, span);
        let Some(function) = function else {
            let pointer = arguments.remove(0);
            return self.call_through((callee, pointer), (written, arguments), wanted, ty, span);
        };
        if matches!(builtin, Some(Builtin::Model(_)))
            && matches!(
                plain_name(function.name()),
                "memset" | "memcpy" | "memmove" | "memcmp"
            )
            && let Some(&count) = written.get(2)
        {
            arguments
                .iter_mut()
                .for_each(|it| self.widen_to_rows(it, count));
        }
        let allocates =
            builtin.map_or_else(|| prototypes::is_allocator(function), Builtin::allocates);
        let shape = if allocates {
            self.shape(written, wanted.or(self.make().pointee(ty)))
        } else {
            Shape::default()
        };
        let call = Call {
            function,
            ty,
            shape,
            span,
        };
        let is_ghost = unit.zone(unit.tast.expr_span(expr)) == Zone::Ghost;
        if is_ghost && builtin.is_none() && self.may_stall(function, &mut Vec::new()) {
            return self.stalling_call(&call, arguments);
        }
        self.call_declared(&call, arguments)
    }

    /// Reads `m[i]` as `&m[i]` if the count is a multiple of the `sizeof` of such a row, or of an array of them.
    fn widen_to_rows(&mut self, pointer: &mut Expr, count: ExprId) {
        let ExprKind::AddressOf(row) = &pointer.before_casts().kind else {
            return;
        };
        match self.unit.tast[self.unit.unconverted(count)].kind {
            C::Binary {
                op: BinaryOp::Mul,
                lhs,
                rhs,
            } => [lhs, rhs]
                .into_iter()
                .for_each(|it| self.widen_to_rows(pointer, it)),
            C::Const(_) if self.make().row_of(pointer.before_casts()) == Some(row) => {
                let measured = self.measured_type(self.unit.unconverted(count));
                let mut parts = std::iter::successors(measured, |&ty| match self.make()[ty] {
                    Type::Array(element, _) => Some(element),
                    _ => None,
                });
                if parts.any(|ty| ty == row.ty) {
                    let whole = self.linker.make.address(row.clone());
                    *pointer = self.make().convert(whole, pointer.ty);
                }
            }
            _ => {}
        }
    }

    /// The pointer that an argument of a system function puts in a transparent union, as the address of a socket is.
    fn without_union(&self, function: Option<Declared<'a>>, argument: ExprId) -> ExprId {
        let (unit, symbols) = (self.unit, &self.linker.symbols);
        let is_bare = |it: Declared<'a>| {
            it.is_system() && it.body.is_none() && symbols.contracts(it).is_empty()
        };
        if let C::CompoundLiteral(literal) = unit.tast[unit.unconverted(argument)].kind
            && matches!(unit.kind(unit.tast[argument].ty), TypeKind::Record(it) if unit.types.record_info(it).transparent)
            && function.is_some_and(|it| is_bare(symbols.resolve(it)))
            && let Some([member]) = unit.tast[literal].init.map(|it| &unit.tast[it])
        {
            return member.value;
        }
        argument
    }

    /// The pointer and the arguments are given as they are written, and as values.
    fn call_through(
        &mut self,
        (callee, mut pointer): (ExprId, Expr),
        (written, mut arguments): (&[ExprId], Vec<Expr>),
        wanted: Option<TypeId>,
        ty: TypeId,
        span: Span,
    ) -> Expr {
        if let Some((targets, site)) = self.named_targets.take() {
            pointer = self.stable(pointer, span);
            let is = |target: &Expr| self.make().equal(pointer.clone(), target.clone());
            let is_one = targets
                .iter()
                .map(is)
                .fold(build::boolean(false), build::or);
            let cases = targets
                .iter()
                .rev()
                .cloned()
                .reduce(|rest, target| build::choose(is(&target), target, rest));
            self.emit(InstructionKind::Assert(ClaimKind::Assert, is_one), site);
            return self.emit_call(cases.unwrap_or(pointer), arguments, ty, span);
        }
        self.linker.note_pointer_call(self.unit, callee, span);
        let (names, options) = (
            self.linker.names_of_pointer(self.unit, callee),
            self.linker.options,
        );
        let is_in = |named: &[String]| named.iter().any(|name| names.contains(&name.as_str()));
        let builtin = is_in(&options.allocators).then_some(Builtin::Allocator);
        if let Some(builtin) = builtin.or(is_in(&options.deallocators).then_some(Builtin::Free)) {
            self.emit_primitive(Primitive::Live(pointer.clone()), span);
            let shape = self.shape(written, wanted.or(self.make().pointee(ty)));
            let builtin = self.flavour(builtin, &names, &arguments);
            match self.library_call(
                builtin,
                &Call {
                    function: self.owner,
                    ty,
                    shape,
                    span,
                },
                arguments,
            ) {
                Ok(value) => return self.allocated(value, &names, ty, span),
                Err(unfit) => arguments = unfit,
            }
        }

        for argument in &mut arguments {
            *argument = self.checked_argument(argument.clone(), Primitive::Intact, span);
        }
        let takes_all = |&id: &FunctionId| {
            self.linker.program.functions[id].parameters.len() == arguments.len() + 1
        };
        if let Some(dispatcher) = self
            .linker
            .dispatcher_of(self.unit, callee)
            .filter(takes_all)
        {
            let target = self.stable(pointer, span);
            self.emit_primitive(Primitive::Live(target.clone()), span);
            pointer = Expr::new(ExprKind::Function(dispatcher), target.ty);
            arguments.push(target);
        }
        self.emit_call(pointer, arguments, ty, span)
    }

    /// A call by ghost code that may not return. Its result then holds anything.
    fn stalling_call(&mut self, call: &Call<'a>, arguments: Vec<Expr>) -> Expr {
        let result = (call.ty != TypeId::VOID).then(|| self.temporary(call.ty, call.span));
        if let Some(local) = result.filter(|&it| !self.locals[it].in_memory) {
            self.emit(InstructionKind::Declare(local), call.span);
        }
        self.unless_stalled(Stall::Call, call.span, |this| {
            let value = this.call_declared(call, arguments);
            result
                .into_iter()
                .for_each(|local| this.set(local, value.clone(), call.span));
        });
        result.map_or_else(build::nothing, |local| self.read(local))
    }

    /// An allocator that the user has named is `calloc` or `realloc` if it is called so and takes their arguments.
    fn flavour(&self, builtin: Builtin<'a>, names: &[&str], arguments: &[Expr]) -> Builtin<'a> {
        let is_called = |part| names.iter().any(|name| name.to_lowercase().contains(part));
        let make = self.make();
        match (builtin, arguments) {
            (Builtin::Allocator, [count, _])
                if is_called("calloc") && make.is_integer(count.ty) =>
            {
                Builtin::Calloc
            }
            (Builtin::Allocator, [old, _]) if is_called("realloc") && make.is_pointer(old.ty) => {
                Builtin::Realloc
            }
            _ => builtin,
        }
    }

    /// The result of a call, which is not NULL if the callee is declared `infallible`.
    fn allocated(&mut self, value: Expr, names: &[&str], ty: TypeId, span: Span) -> Expr {
        let infallible = &self.linker.options.infallible;
        if self.make().is_pointer(value.ty)
            && let Some(name) = infallible
                .iter()
                .find(|name| names.contains(&name.as_str()))
        {
            self.linker.assume(&format!("`{name}` never returns NULL."));
            self.emit(
                InstructionKind::Assume(self.make().truth(value.clone())),
                span,
            );
        }
        self.convert(value, ty, span)
    }

    pub(super) fn call_declared(&mut self, call: &Call<'a>, mut arguments: Vec<Expr>) -> Expr {
        let &Call {
            function, ty, span, ..
        } = call;
        if let Some(builtin) = self.builtin(function) {
            let names = [function.name()];
            let builtin = self.flavour(builtin, &names, &arguments);
            match self.library_call(builtin, call, arguments) {
                Ok(value) if builtin.allocates() && !function.is_from_library() => {
                    return self.allocated(value, &names, ty, span);
                }
                Ok(value) if matches!(builtin, Builtin::Model(_) | Builtin::Numeric) => {
                    let value = self.convert(value, ty, span);
                    return self.answerable(call, value);
                }
                Ok(value) => return self.convert(value, ty, span),
                Err(unfit) => arguments = unfit,
            }
        }
        let resolved = self.linker.symbols.resolve(function);
        match resolved.body {
            Some(_) => {
                self.check_format(call, &mut arguments);
                self.check_arguments_taken(call);
            }
            None => self.check_pointers(call, &mut arguments),
        }
        let is_unseen_library = resolved.body.is_none() && function.is_from_library();
        let id = self.linker.function(function);
        let has_model = matches!(self.builtin(function), Some(Builtin::Model(_)));
        let callee = &mut self.linker.program.functions[id];
        callee.only_borrows =
            has_model || callee.is_from_system && !prototypes::keeps_pointer(function);
        let is_unseen =
            resolved.body.is_none() && self.linker.symbols.contracts(resolved).is_empty();
        let is_guessed = is_unseen && callee.is_from_system && !has_model;
        let parameters: Vec<_> = callee
            .parameters
            .iter()
            .map(|&it| callee.locals[it].ty)
            .collect();
        let returned = callee
            .result
            .map_or(TypeId::VOID, |result| callee.locals[result].ty);
        // An old-style definition takes its narrow parameters as `int`s.
        let is_promoted =
            |ty| resolved.signature().is_some_and(|it| !it.prototyped) && self.make().size(ty) < 4;
        let make = self.make();
        let conflicts = |ours, theirs| {
            resolved.body.is_some()
                && make.is_modelled(ours)
                && make.is_modelled(theirs)
                && make.size(ours) != make.size(theirs)
        };
        let is_wrong = (arguments.iter().zip(&parameters))
            .any(|(argument, &ty)| conflicts(argument.ty, ty) && !is_promoted(ty));
        let is_misread = conflicts(ty, returned);
        let pointer = self.linker.make.intern(Type::Function);
        let pointer = Expr::new(ExprKind::Function(id), self.linker.make.pointer_to(pointer));
        if is_wrong {
            let name = function.name();
            self.linker.warn(
                span,
                format!("`{name}` is defined with parameters of other types"),
            );
            // Only a call through a pointer may be of the wrong type.
            let pointer = self.save(pointer, span);
            return self.emit_call(pointer, arguments, ty, span);
        }
        let size = is_unseen
            .then(|| self.stated_size(call, &mut arguments))
            .flatten();
        let ended = is_guessed
            .then(|| self.released(function, &arguments))
            .flatten();
        let (mut given, mut unwrapped) = (arguments.into_iter(), Vec::new());
        let mut arguments = Vec::new();
        for ty in parameters {
            arguments.push(match given.next() {
                Some(argument) => {
                    // What is taken out of a transparent union is still handed over.
                    if self.make().is_aggregate(ty) && self.make().is_pointer(argument.ty) {
                        unwrapped.push(argument.clone());
                    }
                    self.convert(argument, ty, span)
                }
                None => self.unmodelled("an argument that the call leaves out", ty, span),
            });
        }
        arguments.extend(given.chain(unwrapped));
        let mut value = self.emit_call(pointer, arguments, returned, span);
        if let Some(block) = ended {
            self.as_library(call, None, |this| {
                this.emit(InstructionKind::Free(block), span);
                build::nothing()
            });
        }
        if let Some(size) = size {
            value = self.sized_result(call, value, size);
        }
        if is_misread {
            value = self.unmodelled("a result that is defined with another type", ty, span);
        }
        if is_unseen_library {
            value = self.answerable(call, value);
        }
        let flags = function.flags | resolved.flags;
        if flags.contains(DeclFlags::NORETURN) {
            if resolved.body.is_some() {
                self.require(
                    build::boolean(false),
                    "returns, though it is declared not to",
                    span,
                );
            }
            self.terminate(Terminator::Halt, span);
        } else if flags.contains(DeclFlags::RETURNS_TWICE) {
            self.return_again(function.name(), span);
        }
        self.convert(value, ty, span)
    }

    fn emit_call(&mut self, callee: Expr, arguments: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
        let result = (ty != TypeId::VOID).then(|| self.temporary(ty, span));
        self.emit(
            InstructionKind::Call {
                result,
                callee,
                arguments,
            },
            span,
        );
        if self.has_nested_function {
            self.lose_track("a nested function", span);
        }
        result.map_or_else(build::nothing, |result| self.read(result))
    }

    /// The span with the arguments of the macro that it ends in. A macro's tokens all stand at its name.
    pub(super) fn with_arguments(&self, span: Span) -> Span {
        let text = self.linker.sources[span.file].text.as_bytes();
        let rest = text.get(span.end as usize..).unwrap_or_default();
        let ends_in_name = span.end > span.start
            && text
                .get(span.end as usize - 1)
                .is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_');
        if !ends_in_name || rest.trim_ascii_start().first() != Some(&b'(') {
            return span;
        }
        let mut depth = 0;
        let length = rest.iter().take(1000).position(|&byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0 && byte == b')'
        });
        Span {
            end: length.map_or(span.end, |length| span.end + length as u32 + 1),
            ..span
        }
    }

    fn havoc(&mut self, argument: ExprId, span: Span) {
        let tast = &self.unit.tast;
        let mut lvalue = self.unit.unconverted(argument);
        if let C::Unary {
            op: UnaryOp::AddrOf,
            operand,
        } = tast[lvalue].kind
        {
            lvalue = operand;
        }
        if !matches!(
            tast[lvalue].category,
            rucc_sema::Category::Lvalue | rucc_sema::Category::Bitfield
        ) {
            return self
                .linker
                .fail(span, "`havoc` needs a variable, a field or an element");
        }
        let place = self.place(lvalue);
        self.check_write(&place, lvalue);
        match place.kind {
            crate::ir::PlaceKind::Local(local) if !self.locals[local].in_memory => {
                self.emit(InstructionKind::Choose(local), span)
            }
            _ => {
                let value = self.arbitrary(place.ty, span);
                self.assign(place, value, span);
            }
        }
    }

    /// What the arguments of an allocation, and the use of its result, show of the block.
    pub(super) fn shape(&mut self, arguments: &[ExprId], wanted: Option<TypeId>) -> Shape {
        let mut shape = Shape::default();
        for (position, &argument) in arguments.iter().enumerate() {
            self.read_size(argument, false, &mut shape);
            shape.size_position = shape.size_position.or(shape.ty.map(|_| position));
        }
        // A struct may be allocated whole and named by a pointer to its first member.
        let make = self.make();
        if let Some(wanted) = wanted.filter(|&ty| !make.is_raw(ty) && make.size(ty) > 0)
            && !shape
                .ty
                .is_some_and(|measured| make.has_at(measured, 0, wanted))
        {
            shape.ty = Some(wanted);
        }
        if let Some(Type::Array(..)) = shape.ty.map(|ty| make[ty]) {
            (shape.ty, shape.is_array) = (shape.ty.map(|ty| make.element(ty)), true);
        }
        shape.ty = shape.ty.filter(|&ty| !make.is_raw(ty));
        shape
    }

    /// The first `sizeof` gives the type. In `sizeof *p + n * sizeof(int)` the product is only what follows it.
    fn read_size(&mut self, size: ExprId, in_product: bool, shape: &mut Shape) {
        match self.unit.tast[size].kind {
            C::Convert { operand, .. } | C::Cast(operand) => {
                self.read_size(operand, in_product, shape)
            }
            C::Binary {
                op: op @ (BinaryOp::Mul | BinaryOp::Shl | BinaryOp::Add),
                lhs,
                rhs,
            } => {
                shape.is_array |= op != BinaryOp::Add && shape.ty.is_none();
                [lhs, rhs]
                    .into_iter()
                    .for_each(|it| self.read_size(it, in_product || op != BinaryOp::Add, shape));
            }
            C::Const(_) if shape.ty.is_none() => {
                shape.ty = self.measured_type(size);
                shape.is_array = if shape.ty.is_some() {
                    in_product
                } else {
                    shape.is_array
                };
            }
            _ => {}
        }
    }

    /// The type in a `sizeof`. The tree keeps only its value, so the tokens and the node before it must tell.
    fn measured_type(&mut self, constant: ExprId) -> Option<TypeId> {
        let unit = self.unit;
        let whole = unit.tast.expr_span(constant);
        let (keyword, rest) = unit.tokens(whole).split_first()?;
        keyword
            .name()
            .filter(|&name| unit.names.resolve(name) == "sizeof")?;
        let before = constant.index().checked_sub(1).map(ExprId::from_usize);
        let is_inside = |&it: &ExprId| {
            whole.lo < unit.tast.expr_span(it).lo && unit.tast.expr_span(it).hi <= whole.hi
        };
        let ty = match (before.filter(is_inside), rest) {
            (Some(operand), _) => self.type_of(operand),
            (None, [open, .., last, _]) if open.is(Punct::LParen) => {
                let tag = last.name().map(Some)?;
                let alias = unit
                    .types
                    .aliases()
                    .iter()
                    .find(|alias| Some(alias.name) == last.name());
                match alias.filter(|alias| {
                    rest.len() == 3 && !matches!(unit.kind(alias.of), TypeKind::Function(_))
                }) {
                    Some(alias) => self.ty(alias.of),
                    None => self
                        .linker
                        .record_type(unit, unit.types.records().find(|it| it.1.tag == tag)?.0),
                }
            }
            _ => return None,
        };
        (unit.evaluator().integer(constant) == Ok(self.make().size(ty).into())).then_some(ty)
    }
}
