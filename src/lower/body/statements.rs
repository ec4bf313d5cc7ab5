//! Statements and declarations.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{
    CaseList, Conversion, DeclId, DeclKind, ExprId, ExprKind as C, LabelId, Linkage, Stmt, StmtId,
    StorageDuration,
};
use rucc_types::{ArrayLen, TypeKind};

use super::Builder;
use super::scopes::TargetId;
use crate::base::{Id, Span};
use crate::ir::{
    Allocation, BlockId, Expr, InstructionKind, Local, LocalId, Role, Stall, Terminator, TypeId,
};
use crate::logic::axiom::Relation;
use crate::logic::bits::Operator;
use crate::lower::build;
use crate::lower::front::Node;
use crate::lower::front::tokens::Zone;

/// The parts of any of C's loops.
struct Loop {
    test_before: Option<ExprId>,
    body: StmtId,
    step: Option<ExprId>,
    test_after: Option<ExprId>,
}

impl Builder<'_, '_> {
    pub(super) fn statement(&mut self, statement: StmtId) {
        let tast = &self.unit.tast;
        let whole = tast.stmt_span(statement);
        let (span, is_ghost) = (
            self.unit.first_token(whole),
            self.unit.zone(whole) == Zone::Ghost,
        );
        let (temporaries, first_local) = (self.temporaries.len(), self.locals.next_id());
        // Each of these is a block, at whose end the compound literals of its own expressions die.
        let is_block = matches!(
            tast[statement],
            Stmt::If { .. }
                | Stmt::While { .. }
                | Stmt::DoWhile { .. }
                | Stmt::For { .. }
                | Stmt::Switch { .. }
        );
        if is_block {
            self.open_scope(span);
        }
        match tast[statement] {
            Stmt::Error | Stmt::Empty => {}
            Stmt::Expr(expr) => self.evaluate(expr),
            Stmt::Decls(decls) => {
                self.evaluate_typeofs(Node::Stmt(statement));
                tast[decls]
                    .iter()
                    .for_each(|&decl| self.full_expression(span, |this| this.declaration(decl)));
            }
            Stmt::Block(body) => {
                self.open_scope(span);
                tast[body].iter().for_each(|&inner| self.statement(inner));
                self.close_scope(
                    self.unit
                        .first_token(rucc_diag::Span::empty_at(whole.hi.saturating_sub(1))),
                );
            }
            Stmt::If {
                cond,
                then,
                otherwise,
            } => self.conditional_statement(cond, then, otherwise, span),
            Stmt::While { cond, body } => {
                self.repeat(
                    Loop {
                        test_before: Some(cond),
                        body,
                        step: None,
                        test_after: None,
                    },
                    is_ghost,
                    span,
                );
            }
            Stmt::DoWhile { body, cond } => {
                self.repeat(
                    Loop {
                        test_before: None,
                        body,
                        step: None,
                        test_after: Some(cond),
                    },
                    is_ghost,
                    span,
                );
            }
            Stmt::For {
                init,
                cond,
                step,
                body,
            } => {
                init.into_iter().for_each(|init| self.statement(init));
                self.repeat(
                    Loop {
                        test_before: cond,
                        body,
                        step,
                        test_after: None,
                    },
                    is_ghost,
                    span,
                );
            }
            Stmt::Switch {
                cond,
                body,
                cases,
                default,
            } => self.switch(cond, cases, default.is_some(), body, is_ghost, span),
            Stmt::Case { body, .. } | Stmt::Default { body } | Stmt::Label { body, .. } => {
                self.label(statement);
                self.statement(body);
            }
            Stmt::Goto(label) => self.go_to_label(label, is_ghost, span),
            Stmt::IndirectGoto(address) => self.computed_goto(address, is_ghost, span),
            Stmt::Break => self.jump_to_last(self.scopes.breaks.last().copied(), is_ghost, span),
            Stmt::Continue => {
                self.jump_to_last(self.scopes.continues.last().copied(), is_ghost, span)
            }
            Stmt::Asm(asm) => self.assembly(asm, span),
            Stmt::Return(value) => {
                if is_ghost && !self.is_ghost(self.owner.id) {
                    self.linker
                        .fail(span, "ghost code cannot return from a real function");
                }
                let value = value.map(|value| self.value(value));
                self.return_value(value, self.unit.span(whole));
            }
        }
        if is_block {
            self.close_scope(span);
        }
        self.retire_temporaries(temporaries, span);
        let is_simple = matches!(self.unit.tast[statement], Stmt::Expr(_) | Stmt::Decls(_));
        if is_simple && self.unit.zone(whole) == Zone::Code {
            self.drop_pointers(first_local, span);
        }
    }

    /// What a finished statement has left in its temporaries must not keep a block from leaking at an `exit`.
    fn drop_pointers(&mut self, first: LocalId, span: Span) {
        if self.current.is_none() || !self.linker.units.iter().any(|unit| unit.uses.exits) {
            return;
        }
        for id in (first.index()..self.locals.len()).map(LocalId::new) {
            let local = &self.locals[id];
            if local.role == Role::Temporary && !local.in_memory && self.make().is_pointer(local.ty)
            {
                self.set(id, Expr::constant(0, local.ty), span);
            }
        }
    }

    /// Ends the lives of all but the first few temporaries.
    fn retire_temporaries(&mut self, kept: usize, span: Span) {
        for local in self.temporaries.split_off(kept).into_iter().rev() {
            if self.current.is_some() {
                self.emit(InstructionKind::Retire(local), span);
            }
        }
    }

    /// Lowers a part of a statement at whose end the structs that calls have returned die.
    fn full_expression<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.temporaries.len();
        let result = lower(self);
        self.retire_temporaries(kept, span);
        result
    }

    /// [`Self::branch_on`] a full expression. Its temporaries die on the way to either target.
    fn test(&mut self, cond: ExprId, yes: BlockId, no: BlockId) {
        let span = self.unit.expr_span(cond);
        let (kept, start, first_new) =
            (self.temporaries.len(), self.block(span), self.blocks.len());
        self.branch_on(cond, yes, no);
        let dying = self.temporaries.split_off(kept);
        let blocks = Vec::from_iter(
            [start]
                .into_iter()
                .chain((first_new..self.blocks.len()).map(BlockId::new)),
        );
        for target in [yes, no].into_iter().filter(|_| !dying.is_empty()) {
            let detour = self.new_block(span);
            blocks
                .iter()
                .for_each(|&block| self.blocks[block].terminator.redirect(target, detour));
            self.current = Some(detour);
            dying
                .iter()
                .rev()
                .for_each(|&local| self.emit(InstructionKind::Retire(local), span));
            self.go_to(target, span);
        }
    }

    /// Puts the label of a labelled statement here.
    pub(super) fn label(&mut self, statement: StmtId) {
        let whole = self.unit.tast.stmt_span(statement);
        let (span, is_ghost) = (
            self.unit.first_token(whole),
            self.unit.zone(whole) == Zone::Ghost,
        );
        let forward = match self.unit.tast[statement] {
            Stmt::Case { case, .. } => self.scopes.cases.get(&case).copied(),
            Stmt::Label { label, .. } => {
                let (target, head) = (self.scopes.label(label), self.enter_head(span));
                self.pass_label(whole, head);
                return self.place_target(target, head, is_ghost);
            }
            _ => self.scopes.defaults.last().copied(),
        };
        forward
            .into_iter()
            .for_each(|target| self.land(target, is_ghost, span));
    }

    fn jump_to_last(&mut self, target: Option<TargetId>, is_ghost: bool, span: Span) {
        target
            .into_iter()
            .for_each(|target| self.jump(target, is_ghost, span));
    }

    pub(super) fn go_to_label(&mut self, label: LabelId, is_ghost: bool, span: Span) {
        let target = self.scopes.label(label);
        if is_ghost && self.scopes.is_placed(target) {
            self.unless_stalled(Stall::Loop, span, |this| this.jump(target, is_ghost, span));
        } else {
            self.jump(target, is_ghost, span);
        }
    }

    /// Emits ghost code that may never finish, with a way round it.
    pub(super) fn unless_stalled(
        &mut self,
        stall: Stall,
        span: Span,
        action: impl FnOnce(&mut Self),
    ) {
        let (past, on) = (self.new_block(span), self.new_block(span));
        self.branch(build::stalls(stall), past, on, span);
        self.current = Some(on);
        action(self);
        self.enter(past, span);
    }

    pub(super) fn return_value(&mut self, value: Option<Expr>, span: Span) {
        match (value, self.result) {
            (Some(value), Some(result)) => self.set(result, value, span),
            (Some(value), None) => self.discard(value, span),
            (None, _) => {}
        }
        let is_last = self.owner.name() == "main" && self.has_finalisers();
        self.clean_up_all(is_last, span);
        if is_last {
            self.run_finalisers(span);
        }
        self.terminate(Terminator::Return, span);
    }

    /// The body of an `if` or a loop, which is a block even without braces.
    fn substatement(&mut self, statement: StmtId, span: Span) {
        if !matches!(self.unit.tast[statement], Stmt::Expr(_)) {
            return self.statement(statement);
        }
        self.open_scope(span);
        self.statement(statement);
        self.close_scope(span);
    }

    fn conditional_statement(
        &mut self,
        cond: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
        span: Span,
    ) {
        let (yes, no) = (self.new_block(span), self.new_block(span));
        self.test(cond, yes, no);
        self.current = Some(yes);
        self.substatement(then, span);
        let Some(otherwise) = otherwise else {
            return self.enter(no, span);
        };
        let end_of_then = self.current.replace(no);
        self.substatement(otherwise, span);
        if end_of_then.is_some() {
            let after = self.new_block(span);
            self.go_to(after, span);
            self.current = end_of_then;
            self.enter(after, span);
        }
    }

    /// Short circuits with side effects become jumps, so that no temporary stands between a test and its branch.
    fn branch_on(&mut self, cond: ExprId, yes: BlockId, no: BlockId) {
        let span = self.unit.expr_span(cond);
        match self.unit.tast[cond].kind {
            C::Binary {
                op: op @ (BinaryOp::LogAnd | BinaryOp::LogOr),
                lhs,
                rhs,
            } if self.effects(cond).emits() => {
                let rest = self.new_block(span);
                if op == BinaryOp::LogAnd {
                    self.branch_on(lhs, rest, no)
                } else {
                    self.branch_on(lhs, yes, rest)
                }
                self.current = Some(rest);
                self.branch_on(rhs, yes, no);
            }
            C::Unary {
                op: UnaryOp::Not,
                operand,
            } if self.effects(cond).emits() => self.branch_on(operand, no, yes),
            C::Convert {
                kind: Conversion::Bool,
                operand,
            } if self.unit.is_integer(self.unit.tast[operand].ty) => {
                self.branch_on(operand, yes, no);
            }
            C::Comma { lhs, rhs } => {
                self.evaluate(lhs);
                self.branch_on(rhs, yes, no);
            }
            _ => {
                let condition = self.truth(cond);
                self.branch(condition, yes, no, span);
            }
        }
    }

    /// The literal of `while (1)` checks nothing.
    fn loop_test(&mut self, cond: ExprId, yes: BlockId, no: BlockId) {
        let known = self.untaken.len();
        self.test(cond, yes, no);
        if matches!(
            self.unit.tast[self.unit.unconverted(cond)].kind,
            C::Const(_)
        ) {
            self.untaken.truncate(known);
        }
    }

    fn repeat(&mut self, parts: Loop, is_ghost: bool, span: Span) {
        let (on_break, on_continue) = (self.scopes.new_target(), self.scopes.new_target());
        let runs_once = parts
            .test_after
            .is_some_and(|test| self.unit.evaluator().integer(test) == Ok(0));
        let head = (!runs_once).then(|| self.enter_loop(span));
        let mut exit = None;
        if let Some(test) = parts.test_before {
            let (body, after) = (self.new_block(span), self.new_block(span));
            self.loop_test(test, body, after);
            (self.current, exit) = (Some(body), Some(after));
        }
        self.scopes.breaks.push(on_break);
        self.scopes.continues.push(on_continue);
        self.substatement(parts.body, span);
        self.scopes.breaks.pop();
        self.scopes.continues.pop();
        self.land(on_continue, is_ghost, span);
        parts
            .step
            .into_iter()
            .for_each(|step| self.full_expression(span, |this| this.evaluate(step)));
        if is_ghost && head.is_some() && self.current.is_some() {
            self.jump_if(build::stalls(Stall::Loop), on_break, is_ghost, span);
        }
        match (head, parts.test_after) {
            (Some(head), Some(test)) => {
                let after = *exit.insert(self.new_block(span));
                self.loop_test(test, head, after);
            }
            (Some(head), None) => self.go_to(head, span),
            (None, _) => exit = self.current,
        }
        if let Some(after) = exit.filter(|_| head.is_some()) {
            self.blocks[after].ends_loop = true;
        }
        self.points.leave_loop(head);
        self.current = exit;
        self.land(on_break, is_ghost, span);
    }

    fn switch(
        &mut self,
        cond: ExprId,
        cases: CaseList,
        has_default: bool,
        body: StmtId,
        is_ghost: bool,
        span: Span,
    ) {
        let value = self.full_expression(span, |this| {
            let value = this.value(cond);
            this.stable(value, span)
        });
        for id in cases.iter() {
            let (case, make) = (self.unit.tast[id], self.make());
            let relate = |relation, bound| {
                make.relate(value.clone(), relation, make.integer(bound, value.ty))
            };
            let matches = match case.low == case.high {
                true => relate(Relation::Equal, case.low),
                false => build::and(
                    relate(Relation::GreaterOrEqual, case.low),
                    relate(Relation::LessOrEqual, case.high),
                ),
            };
            let target = self.scopes.new_target();
            self.scopes.cases.insert(id, target);
            self.jump_if(matches, target, is_ghost, span);
        }
        let (on_break, default) = (self.scopes.new_target(), self.scopes.new_target());
        self.jump(if has_default { default } else { on_break }, is_ghost, span);
        self.scopes.breaks.push(on_break);
        self.scopes.defaults.push(default);
        self.statement(body);
        self.scopes.breaks.pop();
        self.scopes.defaults.pop();
        self.land(on_break, is_ghost, span);
    }

    pub(super) fn jump_if(
        &mut self,
        condition: Expr,
        target: TargetId,
        is_ghost: bool,
        span: Span,
    ) {
        self.when(condition, span, |this| this.jump(target, is_ghost, span));
    }

    /// Labels have addresses that are too low for any object.
    pub(super) fn label_address(&self, label: LabelId) -> Expr {
        Expr::constant(4096 + label.index() as u128, TypeId::VOID_POINTER)
    }

    fn computed_goto(&mut self, address: ExprId, is_ghost: bool, span: Span) {
        let address = self.value(address);
        let address = self.convert(address, TypeId::VOID_POINTER, span);
        let address = self.stable(address, span);
        let mut unvisited = Vec::from_iter(self.owner.body.map(Node::Stmt));
        while let Some(node) = unvisited.pop() {
            self.unit.children(node, &mut |child| unvisited.push(child));
            if let Node::Stmt(statement) = node
                && let Stmt::Label { label, .. } = self.unit.tast[statement]
                && self.unit.uses.labels_taken.contains(&label)
            {
                let (is_it, target) = (
                    self.make()
                        .equal(address.clone(), self.label_address(label)),
                    self.scopes.label(label),
                );
                self.jump_if(is_it, target, is_ghost, span);
            }
        }
        self.require(build::boolean(false), "jumps to no label", span);
        self.terminate(Terminator::Halt, span);
    }

    fn declaration(&mut self, decl: DeclId) {
        let (unit, declared) = (self.unit, self.declared(decl));
        self.measure(declared.ty);
        self.has_nested_function |= declared.body.is_some() && declared.linkage == Linkage::None;
        if declared.kind != DeclKind::Object || declared.duration != StorageDuration::Automatic {
            return;
        }
        let span = unit.name_span(decl);
        if unit.is_variable(declared.ty) {
            return self.variable_length_array(decl, span);
        }
        let local = self.named_local(decl);
        if self.locals[local].in_memory || declared.init.is_none() {
            self.emit(InstructionKind::Declare(local), span);
        }
        if declared.register.is_some() {
            self.overwrite(self.local(local), "a variable that names a register", span);
        }
        self.initialise(local, decl, span);
        self.add_to_scope(local, declared.cleanup, span);
    }

    /// Evaluates the lengths of the arrays in a type that is being declared.
    pub(super) fn measure(&mut self, ty: rucc_types::TypeId) {
        for length in self.unit.lengths(ty) {
            if !self.shared.contains_key(&length) {
                let value = self.value(length);
                let value = self.save(value, self.unit.expr_span(length));
                self.shared.insert(length, value);
            }
        }
    }

    pub(super) fn size_of(&mut self, ty: rucc_types::TypeId, span: Span) -> Expr {
        if !self.unit.is_variable(ty) {
            let ty = self.ty(ty);
            return Expr::constant(self.make().size(ty).into(), TypeId::SIZE);
        }
        let Some(length) = self.length_of(ty, span) else {
            return build::unmodelled("a struct of variable size", TypeId::SIZE, span);
        };
        let element = rucc_types::element(&self.unit.types, ty).unwrap_or(self.unit.types.void());
        let size = self.size_of(element, span);
        self.make().binary(Operator::Multiply, length, size)
    }

    pub(super) fn length_of(&mut self, array: rucc_types::TypeId, span: Span) -> Option<Expr> {
        let TypeKind::Array { len, .. } = self.unit.kind(array) else {
            return None;
        };
        let length = match len {
            ArrayLen::Variable(id) => self.value(self.unit.tast.vla_size(id)),
            ArrayLen::Fixed(length) => Expr::constant(length.into(), TypeId::SIZE),
            _ => return None,
        };
        Some(self.convert(length, TypeId::SIZE, span))
    }

    fn variable_length_array(&mut self, decl: DeclId, span: Span) {
        let declared = self.declared(decl);
        let (size, ty) = (self.size_of(declared.ty, span), self.ty(declared.ty));
        let element = self.make().element(ty);
        let manner = Allocation {
            ty: Some(element),
            is_array: true,
            is_zeroed: declared.init.is_some(),
            may_fail: false,
            on_stack: true,
            is_stream: false,
            is_kept: false,
        };
        let (block, ty) = (
            self.allocate(size, manner, span),
            self.linker.make.pointer_to(element),
        );
        let local = self.locals.push(Local {
            name: declared.name().into(),
            ty,
            role: Role::Named,
            in_memory: false,
        });
        self.variables.insert(decl, local);
        self.set(local, block, span);
        self.add_array_to_scope(local, span);
        if declared.cleanup.is_some() {
            self.emit(
                InstructionKind::Unmodelled("a cleanup on an array of variable length".into()),
                span,
            );
        }
    }
}
