//! What evaluating an expression may do, as far as the order of its operands could show.

use std::ops::{BitOr, BitOrAssign};

use rucc_ast::UnaryOp;
use rucc_sema::{Conversion, DeclId, ExprId, ExprKind as C, Stmt, StorageDuration};
use rustc_hash::FxHashSet;

use super::Builder;
use super::library::Builtin;
use crate::lower::acsl::Mark;
use crate::lower::front::tokens::Zone;
use crate::lower::front::{Node, Unit};
use crate::lower::link::Declared;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Effects(u8);

impl Effects {
    pub const NONE: Self = Self(0);
    /// It needs instructions.
    pub const EMITS: Self = Self(1);
    /// These two are of memory that a call can reach.
    const READS: Self = Self(2);
    const WRITES: Self = Self(4);
    /// These two are inside a call or a statement, which C runs wholly before or after the operands beside it.
    /// Whatever may end the run or fail counts as writing.
    pub const CALL_READS: Self = Self(8 | 1);
    pub const CALL_WRITES: Self = Self(16 | 1);
    const JUMPS: Self = Self(32);
    /// It holds a label, so it cannot be lowered twice.
    pub const LABELS: Self = Self(64);
    /// It assigns or steps something, outside any call.
    pub const ASSIGNS: Self = Self(128 | 1);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn emits(self) -> bool {
        self.has(Self::EMITS)
    }

    pub fn writes(self) -> bool {
        self.has(Self::WRITES) || self.has(Self::CALL_WRITES)
    }

    /// Whether both orders are defined and may differ. Plain accesses that conflict are undefined in either.
    pub fn conflicts_with(self, other: Self) -> bool {
        let disturbs = |a: Self, b: Self| {
            let touches = b.writes() || b.has(Self::READS) || b.has(Self::CALL_READS);
            a.has(Self::CALL_WRITES) && touches || a.has(Self::CALL_READS) && b.writes()
        };
        disturbs(self, other) || disturbs(other, self)
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Whether code other than that of the function itself could reach the lvalue.
fn is_shared(unit: &Unit, lvalue: ExprId) -> bool {
    unit.variable(lvalue).is_none_or(|decl| {
        unit.tast[decl].duration != StorageDuration::Automatic
            || unit.uses.addressed.contains(&decl)
    })
}

/// A step on the way to a place.
#[derive(PartialEq, Eq, Hash)]
pub enum PathStep {
    Variable(DeclId),
    Constant(i128),
    Member(u32),
    Dereference,
    Subscript,
}

/// Two places with the same path are the same, as long as nothing on the way is changed.
fn access_path(unit: &Unit, expr: ExprId) -> Option<Vec<PathStep>> {
    let expr = unit.unconverted(expr);
    let (operands, step) = match unit.tast[expr].kind {
        C::Decl(variable) => (vec![], PathStep::Variable(variable)),
        C::Const(_) => (
            vec![],
            PathStep::Constant(unit.evaluator().integer(expr).ok()?),
        ),
        C::Member { base, field } => (vec![base], PathStep::Member(field)),
        C::Unary {
            op: UnaryOp::Deref,
            operand,
        } => (vec![operand], PathStep::Dereference),
        C::Subscript { base, index } => (vec![base, index], PathStep::Subscript),
        _ => return None,
    };
    let paths: Option<Vec<_>> = operands
        .into_iter()
        .map(|it| access_path(unit, it))
        .collect();
    Some(paths?.into_iter().flatten().chain([step]).collect())
}

impl<'a> Builder<'_, 'a> {
    pub(super) fn effects(&mut self, expr: ExprId) -> Effects {
        if let Some(&known) = self.effects.get(&expr) {
            return known;
        }
        let mut effects = self.effects_within(Node::Expr(expr));
        if matches!(self.unit.tast[expr].kind, C::StmtExpr(_)) {
            effects |= Effects::CALL_READS.when(effects.has(Effects::READS));
            effects |= Effects::CALL_WRITES
                .when(effects.has(Effects::WRITES) || effects.has(Effects::JUMPS));
        }
        self.effects.insert(expr, effects);
        effects
    }

    /// The places that the expression reads or writes by name, each with whether it writes it.
    pub(super) fn named_accesses(&self, expr: ExprId) -> Vec<(Vec<PathStep>, bool)> {
        let (tast, mut waiting, mut found) = (&self.unit.tast, vec![expr], Vec::new());
        while let Some(expr) = waiting.pop() {
            let access = match tast[expr].kind {
                C::StmtExpr(_) => continue,
                C::Convert {
                    kind: Conversion::Lvalue,
                    operand,
                } => Some((operand, false)),
                C::Assign { lhs: operand, .. }
                | C::Unary {
                    op: UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec,
                    operand,
                } => Some((operand, true)),
                _ => None,
            };
            if let Some((operand, writes)) = access
                && let Some(path) = access_path(self.unit, operand)
            {
                found.push((path, writes));
            }
            self.unit.children(Node::Expr(expr), &mut |child| {
                if let Node::Expr(child) = child {
                    waiting.push(child);
                }
            });
        }
        found
    }

    fn effects_within(&mut self, node: Node) -> Effects {
        let unit = self.unit;
        let (mut effects, callee) = self.own_effects(unit, node);
        effects |= callee.map_or(Effects::NONE, |callee| self.call_effects(callee));
        unit.children(node, &mut |child| {
            effects |= if let Node::Expr(expr) = child {
                self.effects(expr)
            } else {
                self.effects_within(child)
            };
        });
        effects
    }

    /// Of the node without its children, and without the body of the function that it calls, which is given too.
    fn own_effects(&self, unit: &'a Unit, node: Node) -> (Effects, Option<Declared<'a>>) {
        let tast = &unit.tast;
        let effects = match node {
            Node::Stmt(statement) => match tast[statement] {
                Stmt::Asm(_) => Effects::CALL_WRITES,
                Stmt::Decls(decls) => Effects::CALL_WRITES
                    .when(tast[decls].iter().any(|&it| tast[it].cleanup.is_some())),
                Stmt::Goto(_)
                | Stmt::IndirectGoto(_)
                | Stmt::Break
                | Stmt::Continue
                | Stmt::Return(_) => Effects::JUMPS,
                Stmt::Label { .. } => Effects::LABELS,
                _ => Effects::NONE,
            },
            Node::Expr(expr) => match tast[expr].kind {
                C::Convert {
                    kind: Conversion::Lvalue,
                    operand,
                } => Effects::READS.when(is_shared(unit, operand)),
                C::Assign { lhs: operand, .. }
                | C::Unary {
                    op: UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec,
                    operand,
                } => Effects::ASSIGNS | Effects::WRITES.when(is_shared(unit, operand)),
                C::Call { callee, .. } => match (unit.mark(expr), unit.callee(callee)) {
                    (Some((Mark::Choice, _)), _) => Effects::EMITS,
                    (
                        Some((Mark::Assert | Mark::Assume | Mark::Invariant | Mark::Unread(_), _)),
                        _,
                    )
                    | (_, None) => Effects::CALL_WRITES,
                    (Some(_), _) => Effects::NONE,
                    (None, Some(id)) => {
                        let callee = self.linker.symbols.resolve(Declared { unit, id });
                        match self.builtin(callee) {
                            Some(Builtin::Model(model)) => {
                                return (Effects::CALL_READS, Some(model));
                            }
                            Some(builtin) => builtin.effects(),
                            None if callee.body.is_some() => {
                                return (Effects::CALL_READS, Some(callee));
                            }
                            None => Effects::CALL_WRITES,
                        }
                    }
                },
                C::StmtExpr(_) | C::CompoundLiteral(_) | C::Alloca { .. } => Effects::EMITS,
                C::Atomic {
                    op: rucc_sema::AtomicOp::Load,
                    ..
                } => Effects::CALL_READS,
                C::Atomic { .. }
                | C::Overflow { stores: true, .. }
                | C::Trap
                | C::Unreachable
                | C::Jump { .. } => Effects::CALL_WRITES,
                C::Apply { .. } | C::XState { .. } | C::TimeStamp { .. } => Effects::CALL_WRITES,
                _ => Effects::NONE,
            },
        };
        (effects, None)
    }

    /// Of a function with a body, and all that it calls.
    pub(super) fn call_effects(&mut self, function: Declared<'a>) -> Effects {
        let mut visited = FxHashSet::default();
        if self.may_write(function, &mut visited) {
            return Effects::CALL_WRITES;
        }
        self.linker
            .call_effects
            .extend(visited.into_iter().map(|it| (it, Effects::CALL_READS)));
        Effects::CALL_READS
    }

    /// Whether a call may recurse, or run real code that loops or follows a pointer. Ghost code has its own ways round
    /// those. `callers` are the functions on the way here.
    pub(super) fn may_stall(
        &self,
        function: Declared<'a>,
        callers: &mut Vec<Declared<'a>>,
    ) -> bool {
        const DEEPEST: usize = 6;
        let function = self.linker.symbols.resolve(function);
        if callers.contains(&function) || callers.len() == DEEPEST {
            return true;
        }
        let tast = &function.unit.tast;
        let is_real = function.unit.zone(tast.decl_span(function.id)) != Zone::Ghost;
        let (mut nodes, mut stalls) = (Vec::from_iter(function.body.map(Node::Stmt)), false);
        callers.push(function);
        while let Some(node) = nodes.pop().filter(|_| !stalls) {
            let is_risky = match node {
                Node::Stmt(it) => {
                    use Stmt::*;
                    matches!(
                        tast[it],
                        While { .. } | DoWhile { .. } | For { .. } | Goto(_) | IndirectGoto(_)
                    )
                }
                Node::Expr(it) => matches!(
                    tast[it].kind,
                    C::Unary {
                        op: UnaryOp::Deref,
                        ..
                    } | C::Subscript { .. }
                ),
            };
            let callee = self.own_effects(function.unit, node).1;
            stalls =
                is_real && is_risky || callee.is_some_and(|callee| self.may_stall(callee, callers));
            function.unit.children(node, &mut |child| nodes.push(child));
        }
        callers.pop();
        stalls
    }

    /// A "no" is final only for the function that the search began with, since a cycle may lead back to that.
    fn may_write(&mut self, function: Declared<'a>, visited: &mut FxHashSet<Declared<'a>>) -> bool {
        if let Some(known) = self.linker.call_effects.get(&function) {
            return known.writes();
        }
        if !visited.insert(function) {
            return false;
        }
        let (mut nodes, mut callees, mut writes) = (
            Vec::from_iter(function.body.map(Node::Stmt)),
            Vec::new(),
            false,
        );
        while let Some(node) = nodes.pop().filter(|_| !writes) {
            let (effects, callee) = self.own_effects(function.unit, node);
            writes = effects.writes();
            callees.extend(callee);
            function.unit.children(node, &mut |child| nodes.push(child));
        }
        let writes = writes
            || callees
                .into_iter()
                .any(|callee| self.may_write(callee, visited));
        self.linker
            .call_effects
            .extend(writes.then_some((function, Effects::CALL_WRITES)));
        writes
    }
}
