//! The values of expressions, and the operators that evaluate an operand only sometimes.

use rucc_ast::{BinaryOp, UnaryOp};
use rucc_sema::{Category, Const, Conversion, ExprId, ExprKind as C, Stmt, StmtId};
use rucc_types::TypeKind;

use super::Builder;
use crate::base::{Id, Span};
use crate::ir::{BlockId, Expr, ExprKind, TypeId};
use crate::lower::build;
use crate::lower::front::Node;
use crate::lower::link::Declared;

pub const FLOATING: &str = "floating-point or vector arithmetic";

/// An operand that was lowered out of line, because it may not be evaluated.
struct Arm {
    value: Expr,
    /// If it has side effects: the block where they start, and the one where they end unless they never do.
    blocks: Option<(BlockId, Option<BlockId>)>,
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn value(&mut self, expr: ExprId) -> Expr {
        if let Some(value) = self
            .shared
            .get(&expr)
            .cloned()
            .or_else(|| self.logic_value(expr))
        {
            return value;
        }
        let (unit, ty) = (self.unit, self.type_of(expr));
        let span = unit.expr_span(expr);
        let value = match unit.tast[expr].kind {
            _ if unit.uses.member_lengths.contains(&expr) => {
                self.unmodelled("a struct of variable size", ty, span)
            }
            C::Const(constant) => match unit.tast[constant] {
                Const::Int(value) if self.make().is_modelled(ty) => self.make().integer(value, ty),
                _ => self.unmodelled("a floating-point constant", ty, span),
            },
            C::Convert {
                kind: Conversion::Lvalue,
                operand,
            } => {
                let place = self.place(operand);
                self.load(place, operand)
            }
            C::Convert {
                kind: Conversion::FunctionDecay,
                operand,
            }
            | C::Unary {
                op: UnaryOp::AddrOf,
                operand,
            } if unit.tast[operand].category == Category::Function => self.value(operand),
            C::Decl(decl) if unit.tast[expr].category == Category::Function => {
                return self.function_pointer(self.declared(decl), span);
            }
            C::Unary {
                op: UnaryOp::Deref,
                operand,
            } if unit.tast[expr].category == Category::Function => {
                return self.value(operand);
            }
            C::Convert {
                kind: Conversion::ArrayDecay,
                operand,
            }
            | C::Unary {
                op: UnaryOp::AddrOf,
                operand,
            } => self.address(operand, expr),
            C::Convert {
                kind: Conversion::Void,
                operand,
            } => {
                self.evaluate(operand);
                build::nothing()
            }
            C::Convert { operand, .. } => self.conversion(operand, expr, span),
            C::Cast(operand) => {
                self.evaluate_typeofs(Node::Expr(expr));
                self.measure(unit.tast[expr].ty);
                self.conversion(operand, expr, span)
            }
            C::Decl(_)
            | C::Str(_)
            | C::CompoundLiteral(_)
            | C::Member { .. }
            | C::Subscript { .. }
            | C::Unary {
                op: UnaryOp::Deref, ..
            } => {
                let place = self.place(expr);
                self.load(place, expr)
            }
            C::Unary { op, operand } => self.unary(op, operand, expr, true),
            C::Binary {
                op: op @ (BinaryOp::LogAnd | BinaryOp::LogOr),
                lhs,
                rhs,
            } => self.short_circuit(op, lhs, rhs, span),
            C::Binary { op, lhs, rhs } => {
                unit.evaluated
                    .measured
                    .get(&expr)
                    .into_iter()
                    .for_each(|&operand| self.evaluate_operand(operand));
                self.binary(op, lhs, rhs, expr)
            }
            C::Assign { .. } => self.assignment(expr, true),
            C::Cond {
                cond,
                then,
                otherwise,
            } => self.conditional(cond, then, otherwise, ty, span),
            C::Comma { lhs, rhs } => {
                self.evaluate(lhs);
                self.value(rhs)
            }
            C::Call { .. } => self.call(expr, None),
            C::StmtExpr(body) => self.statement_expression(body, span),
            C::LabelAddr(label) => self.label_address(label),
            _ => self.intrinsic(expr, ty, span),
        };
        self.convert(value, ty, span)
    }

    pub(super) fn truth(&mut self, expr: ExprId) -> Expr {
        if self.logic.is_some() && self.unit.is_integer(self.unit.tast[expr].ty) {
            let number = self.number(expr);
            return self.make().truth(number.expr);
        }
        let value = self.value(expr);
        self.convert(value, TypeId::BOOL, self.unit.expr_span(expr))
    }

    /// For the side effects alone.
    pub(super) fn evaluate(&mut self, expr: ExprId) {
        let value = match self.unit.tast[expr].kind {
            C::Assign { .. } => self.assignment(expr, false),
            C::Unary {
                op: op @ (UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec),
                operand,
            } => self.unary(op, operand, expr, false),
            C::Comma { lhs, rhs } => {
                self.evaluate(lhs);
                return self.evaluate(rhs);
            }
            _ => self.value(expr),
        };
        self.discard(value, self.unit.expr_span(expr));
    }

    /// The side effects of an operand of `sizeof` or `typeof`, whose value is not wanted.
    fn evaluate_operand(&mut self, operand: ExprId) {
        if self.effects(operand).emits() {
            match self.unit.tast[operand].category {
                Category::Lvalue => _ = self.place(operand),
                _ => self.evaluate(operand),
            }
        }
    }

    pub(super) fn evaluate_typeofs(&mut self, node: Node) {
        for operand in self.unit.typeof_operands(node) {
            self.evaluate_operand(operand);
        }
    }

    fn function_pointer(&mut self, function: Declared<'a>, span: Span) -> Expr {
        let ty = self.linker.make.intern(crate::ir::Type::Function);
        let ty = self.linker.make.pointer_to(ty);
        if self.linker.symbols.may_be_absent(function) {
            return build::unmodelled(
                "the address of a weak function, which may be NULL",
                ty,
                span,
            );
        }
        Expr::new(ExprKind::Function(self.linker.function(function)), ty)
    }

    fn conversion(&mut self, operand: ExprId, expr: ExprId, span: Span) -> Expr {
        let (unit, ty) = (self.unit, self.type_of(expr));
        let (from, to) = (unit.tast[operand].ty, unit.tast[expr].ty);
        if ty == TypeId::BOOL {
            return self.truth(operand);
        }
        let value = match unit.tast[operand].kind {
            C::Call { .. } if self.logic.is_none() && !self.shared.contains_key(&operand) => {
                self.call(operand, self.make().pointee(ty))
            }
            // `(int)1e6` is as good as an integer.
            C::Const(_)
                if unit.is_integer(to)
                    && let Ok(value) = unit.evaluator().integer(expr) =>
            {
                self.make().integer(value, ty)
            }
            _ if self.logic.is_some() && unit.is_integer(from) && unit.is_integer(to) => {
                self.number(operand).expr
            }
            _ => self.value(operand),
        }; // Different floating-point and vector types of one size are one type to the checker.
        if value.ty == ty && !self.make().is_modelled(ty) && unit.kind(from) != unit.kind(to) {
            self.discard(value, span);
            return self.unmodelled(FLOATING, ty, span);
        }
        let value = self.convert(value, ty, span);
        self.narrow(value, to)
    }

    /// gcc computes with a bit-field of more than 32 bits in a type of just that width.
    pub(super) fn narrow(&self, value: Expr, ty: rucc_types::TypeId) -> Expr {
        if let TypeKind::BitInt { width, .. } = self.unit.kind(ty) {
            self.make().truncate(value, width)
        } else {
            value
        }
    }

    fn arm(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Expr) -> Arm {
        let start = self.new_block(span);
        let before = self.current.replace(start);
        let value = lower(self);
        let end = std::mem::replace(&mut self.current, before);
        if end == Some(start)
            && self.blocks[start].instructions.is_empty()
            && start.index() + 1 == self.blocks.len()
        {
            self.blocks.truncate(start.index());
            return Arm {
                value,
                blocks: None,
            };
        }
        Arm {
            value,
            blocks: Some((start, end)),
        }
    }

    fn short_circuit(&mut self, op: BinaryOp, lhs: ExprId, rhs: ExprId, span: Span) -> Expr {
        let left = self.truth(lhs);
        let right = self.arm(span, |this| this.truth(rhs));
        let skipped = Arm {
            value: build::boolean(op == BinaryOp::LogOr),
            blocks: None,
        };
        match (op, right.blocks) {
            (BinaryOp::LogAnd, None) => build::and(left, right.value),
            (_, None) => build::or(left, right.value),
            (BinaryOp::LogAnd, _) => self.join(left, [right, skipped], TypeId::BOOL, span),
            _ => self.join(left, [skipped, right], TypeId::BOOL, span),
        }
    }

    fn conditional(
        &mut self,
        cond: ExprId,
        then: ExprId,
        otherwise: ExprId,
        ty: TypeId,
        span: Span,
    ) -> Expr {
        let shared = self.unit.shared_operand(cond, then);
        if let Some(shared) = shared {
            let value = self.value(shared);
            let value = self.stable(value, span);
            self.shared.insert(shared, value);
        }
        let condition = self.truth(cond);
        let [then, otherwise] = [then, otherwise].map(|operand| {
            self.arm(span, |this| {
                let value = this.value(operand);
                this.convert(value, ty, span)
            })
        });
        shared.map(|shared| self.shared.remove(&shared));
        match (then.blocks, otherwise.blocks) {
            (None, None) if ty == TypeId::VOID => self.convert(condition, ty, span),
            (None, None) if !self.make().is_aggregate(ty) => {
                build::choose(condition, then.value, otherwise.value)
            }
            _ if self.logic.is_some() => self.unmodelled("a choice between structs", ty, span),
            _ => self.join(condition, [then, otherwise], ty, span),
        }
    }

    /// Runs the first arm if the condition is true and otherwise the second, and gives that arm's value.
    fn join(&mut self, condition: Expr, arms: [Arm; 2], ty: TypeId, span: Span) -> Expr {
        let result = (ty != TypeId::VOID).then(|| self.temporary(ty, span));
        let blocks = [0, 1].map(|side| {
            arms[side].blocks.unwrap_or_else(|| {
                let block = self.new_block(span);
                (block, Some(block))
            })
        });
        let after = self.new_block(span);
        self.branch(condition, blocks[0].0, blocks[1].0, span);
        for (arm, (_, end)) in arms.into_iter().zip(blocks) {
            self.current = end;
            if let Some(result) = result.filter(|_| end.is_some()) {
                self.set(result, arm.value, span);
            }
            self.go_to(after, span);
        }
        self.current = Some(after);
        result.map_or_else(build::nothing, |result| self.read(result))
    }

    fn statement_expression(&mut self, body: StmtId, span: Span) -> Expr {
        let tast = &self.unit.tast;
        let Stmt::Block(statements) = tast[body] else {
            return build::nothing();
        };
        let Some((&(mut last), before)) = tast[statements].split_last() else {
            return build::nothing();
        };
        self.open_scope(span);
        before
            .iter()
            .for_each(|&statement| self.statement(statement));
        while let Stmt::Label { body, .. } = tast[last] {
            self.label(last);
            last = body;
        }
        let mut value = build::nothing();
        match tast[last] {
            Stmt::Expr(expr) => value = self.value(expr),
            _ => self.statement(last),
        }
        // Its objects die here, and the operand beside it may change a variable that it reads.
        if value.ty != TypeId::VOID
            && (self.scope_has_memory() || !self.make().is_aggregate(value.ty))
        {
            value = self.save(value, span);
        }
        self.close_scope(span);
        value
    }
}
