//! Puts the model of a library function in the place of a call.

use std::mem::{replace, take};

use rucc_sema::{Conversion, DeclId, ExprKind as C, Stmt, StmtId};

use super::Builder;
use super::library::Call;
use crate::base::Span;
use crate::ir::{BlockId, Expr, ExprKind, LocalId, Terminator, Type, TypeId};
use crate::lower::build;
use crate::lower::front::Node;
use crate::lower::link::Declared;

/// The program's call that a model is standing in for.
pub struct LibraryCall<'a> {
    pub function: Declared<'a>,
    pub ty: TypeId,
    /// The arguments that a format speaks of. Nothing if they are in a `va_list`.
    pub rest: Option<Vec<Expr>>,
    pub is_unseen: bool,
    /// A test that the program ought to make of the result, so that no entry can need it to be true.
    pub test: Option<Expr>,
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
}
