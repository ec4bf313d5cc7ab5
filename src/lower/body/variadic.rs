//! A program's own functions that print their arguments by a format, as `log_error` does.
//!
//! What is in a `va_list` is not modelled. So the arguments are checked against the format where they are given, and
//! the `vprintf` inside may rely on that only if they reach it as they were.

use indexmap::IndexSet;
use rucc_sema::{DeclId, ExprId, ExprKind as C};

use super::Builder;
use super::library::{Builtin, Call};
use crate::base::Span;
use crate::ir::{Expr, ExprKind, LocalId, Place, PlaceKind, TypeId};
use crate::lower::build;
use crate::lower::front::Node;
use crate::lower::link::Declared;

/// Those of a function's body, in the order of its text.
fn expressions_in(function: Declared<'_>) -> Vec<ExprId> {
    let (mut nodes, mut found) = (Vec::from_iter(function.body.map(Node::Stmt)), Vec::new());
    while let Some(node) = nodes.pop() {
        function.unit.children(node, &mut |child| nodes.push(child));
        if let Node::Expr(expr) = node {
            found.push(expr);
        }
    }
    found.sort_by_key(|expr| expr.index());
    found
}

/// The calls by name in a function's body, in the order of its text.
fn calls_in(function: Declared<'_>) -> Vec<(Declared<'_>, &[ExprId])> {
    let unit = function.unit;
    let call = |expr: ExprId| match unit.tast[expr].kind {
        C::Call { callee, args } => {
            let id = unit.callee(callee)?;
            Some((Declared { unit, id }, &unit.tast[args]))
        }
        _ => None,
    };
    Vec::from_iter(expressions_in(function).into_iter().filter_map(call))
}

impl<'a> Builder<'_, 'a> {
    /// Which parameter is a format that the function prints with a `va_list`.
    fn format_parameter(&self, function: Declared<'a>, depth: u32) -> Option<usize> {
        const DEEPEST: u32 = 4;
        let signature = function.signature()?;
        if let Some(Builtin::Model(model)) = self.builtin(function) {
            let position = |name| {
                model
                    .parameters()
                    .iter()
                    .position(|&parameter| model.unit.name(parameter) == name)
            };
            let added = signature
                .params
                .len()
                .saturating_sub(model.parameters().len());
            return position("list")
                .and(position("format"))
                .map(|position| position + added);
        }
        // The signature is that of the declaration, which another file may hold.
        let (types, last) = (&function.unit.types, *signature.params.last()?);
        let takes_list =
            || rucc_types::pointee(types, last).is_some() || rucc_types::is_record(types, last);
        let function = self.linker.symbols.resolve(function);
        let unit = function.unit;
        let may_print =
            unit.names.find("__builtin_va_start").is_some() && (signature.variadic || takes_list());
        if !may_print || depth == DEEPEST {
            return None;
        }
        let own = |argument| {
            let variable = unit
                .variable(unit.unconverted(argument))
                .filter(|variable| !unit.uses.assigned.contains(variable))?;
            function
                .parameters()
                .iter()
                .position(|&parameter| parameter == variable)
        };
        let calls = calls_in(function);
        let (last, position) =
            calls
                .iter()
                .enumerate()
                .rev()
                .find_map(|(at, &(callee, arguments))| {
                    let is_candidate = !callee.signature()?.variadic
                        && arguments.iter().any(|&argument| own(argument).is_some());
                    let format =
                        is_candidate.then(|| self.format_parameter(callee, depth + 1))??;
                    Some((at, own(*arguments.get(format)?)?))
                })?;
        let frees = |it| matches!(self.builtin(it), Some(Builtin::Free | Builtin::Realloc));
        let may_free = |callee| self.leads_to(callee, |it| it != function, frees);
        (!calls[..last].iter().any(|&(callee, _)| may_free(callee))).then_some(position)
    }

    /// Whether the function passes the test, or one that it comes to call by name as far as `enters` allows.
    fn leads_to(
        &self,
        function: Declared<'a>,
        enters: impl Fn(Declared<'a>) -> bool,
        test: impl Fn(Declared<'a>) -> bool,
    ) -> bool {
        let (mut found, mut next) = (IndexSet::from([function]), 0);
        while let Some(&function) = found.get_index(next) {
            next += 1;
            let calls = calls_in(self.linker.symbols.resolve(function)).into_iter();
            found.extend(calls.map(|call| call.0).filter(|&callee| enters(callee)));
        }
        found.into_iter().any(test)
    }

    /// Nothing shows that a `va_arg` finds an argument, or one of its type.
    pub(super) fn check_arguments_taken(&mut self, call: &Call<'a>) {
        let is_variadic = |function: Declared| function.signature().is_some_and(|it| it.variadic);
        let takes_one = |function| {
            let function = self.linker.symbols.resolve(function);
            let mut parts = expressions_in(function).into_iter();
            parts.any(|part| matches!(function.unit.tast[part].kind, C::VaArg { .. }))
        };
        if is_variadic(call.function)
            && self.logic.is_none()
            && self.leads_to(call.function, |callee| !is_variadic(callee), takes_one)
        {
            self.doubt("which arguments the callee takes with `va_arg`", call.span);
        }
    }

    /// Whether the format is the running function's own, and every call of that is checked by `check_format`.
    pub(super) fn is_passed_on(&self, format: &Expr) -> bool {
        let ExprKind::Read(Place {
            kind: PlaceKind::Local(local),
            ..
        }) = self.make().uncast(format.clone()).kind
        else {
            return false;
        };
        let is_pointed_at = || {
            self.linker.units.iter().any(|unit| {
                let mut all = unit
                    .uses
                    .pointed_functions
                    .iter()
                    .map(|&id| Declared { unit, id });
                all.any(|function| self.linker.symbols.resolve(function) == self.owner)
            })
        };
        self.format_parameter(self.owner, 0)
            .is_some_and(|position| self.parameters[position] == local && !is_pointed_at())
    }

    /// If a function of the program prints its arguments by a format, checks them as `printf` would.
    pub(super) fn check_format(&mut self, call: &Call<'a>, arguments: &mut [Expr]) {
        let position = self
            .may_print()
            .then(|| self.format_parameter(call.function, 0))
            .flatten();
        let (Some(position), Some(signature)) = (
            position.filter(|&position| position < arguments.len()),
            call.function.signature(),
        ) else {
            return;
        };
        for argument in arguments.iter_mut() {
            *argument = self.stable(argument.clone(), call.span);
        }
        let rest = arguments
            .get(signature.params.len()..)
            .filter(|_| signature.variadic)
            .map(<[Expr]>::to_vec);
        let (named, others) = arguments.split_at(signature.params.len().min(arguments.len()));
        let make = self.make();
        let text = |it: &Expr| {
            let is_text = make
                .pointee(it.ty)
                .is_some_and(|ty| ty != TypeId::VOID && make.is_raw(ty));
            (is_text && self.literal(it).is_none()).then(|| make.uncast(it.clone()))
        };
        let printed = Vec::from_iter(others.iter().filter_map(text));
        if named[..position]
            .iter()
            .filter_map(text)
            .any(|it| printed.contains(&it))
        {
            self.doubt("whether the callee prints an array into itself", call.span);
        }
        // Such a function may take NULL for no message.
        if build::constant(&arguments[position]).is_none() {
            self.as_library(call, rest, |this| {
                this.print(arguments[position].clone(), None, call.span)
            });
        }
    }

    fn may_print(&self) -> bool {
        self.linker.library.model("unseen_format").is_some()
            && self.logic.is_none()
            && self.library_call.is_none()
    }

    /// The local that says whether a `va_list` variable still starts at the first argument.
    fn is_unread(&mut self, list: DeclId, span: Span) -> LocalId {
        let known = self.unread_lists.get(&list).copied();
        let local = known.unwrap_or_else(|| self.temporary(TypeId::BOOL, span));
        *self.unread_lists.entry(list).or_insert(local)
    }

    fn list_in(&self, operand: ExprId) -> Option<DeclId> {
        match self.unit.tast[self.unit.unconverted(operand)].kind {
            C::Unary { operand, .. } => self.list_in(operand),
            C::Decl(list) => Some(list),
            _ => None,
        }
    }

    /// A list that comes with a format is unread, since the caller has been checked for that.
    pub(super) fn receive_list(&mut self, span: Span) {
        if let Some(&list) = self.owner.parameters().last()
            && self.may_print()
            && self
                .owner
                .signature()
                .is_some_and(|signature| !signature.variadic)
            && self.format_parameter(self.owner, 0).is_some()
        {
            let is_unread = self.is_unread(list, span);
            self.set(is_unread, build::boolean(true), span);
        }
    }

    /// Follows `va_start` and its kin.
    pub(super) fn move_list(&mut self, operation: ExprId, span: Span) {
        let unknown = build::unmodelled("what is left in a `va_list`", TypeId::BOOL, span);
        let (list, value) = match self.unit.tast[operation].kind {
            _ if !self.may_print() => return,
            C::VaStart { list } => (list, build::boolean(true)),
            C::VaCopy { dst, src }
                if let Some(source) = self.list_in(src)
                    && let Some(&local) = self.unread_lists.get(&source) =>
            {
                (dst, self.read(local))
            }
            C::VaArg { list } | C::VaEnd { list } | C::VaCopy { dst: list, .. } => (list, unknown),
            _ => return,
        };
        if let Some(list) = self.list_in(list) {
            let is_unread = self.is_unread(list, span);
            self.set(is_unread, value, span);
        }
    }

    /// Checks that a list which is printed is unread. Any other callee that gets one may read it too.
    pub(super) fn pass_lists(
        &mut self,
        function: Option<Declared<'a>>,
        arguments: &[ExprId],
        span: Span,
    ) {
        let last = arguments.last().and_then(|&it| self.list_in(it));
        let is_unstarted = last.is_some_and(|list| {
            !self.unread_lists.contains_key(&list) && !self.owner.parameters().contains(&list)
        });
        if self.unread_lists.is_empty() && !is_unstarted || !self.may_print() {
            return;
        }
        let prints = function.filter(|&function| self.format_parameter(function, 0).is_some());
        if is_unstarted
            && prints
                .and_then(|it| it.signature())
                .is_some_and(|it| !it.variadic)
        {
            self.doubt("a `va_list` that no `va_start` or `va_copy` has set", span);
        }
        for &argument in arguments {
            let Some(&is_unread) = self
                .list_in(argument)
                .and_then(|list| self.unread_lists.get(&list))
            else {
                continue;
            };
            if prints.is_some() {
                self.require(
                    self.read(is_unread),
                    "is given a `va_list` that has been used",
                    span,
                );
            }
            let after = match prints.and_then(|function| self.builtin(function)) {
                Some(_) => build::boolean(false),
                None => build::unmodelled("what is left in a `va_list`", TypeId::BOOL, span),
            };
            self.set(is_unread, after, span);
        }
    }
}
