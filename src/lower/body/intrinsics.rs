//! The compiler's own operations: its builtins with nodes of their own, atomics, and `asm`.

use rucc_ast::BinaryOp;
use rucc_sema::{AsmId, AtomicOp, ExprId, ExprKind as C, JumpAsk, OverflowOp, Rmw};

use super::expressions::FLOATING;
use super::order::Operand;
use super::places::ONE_THREAD;
use super::{Builder, machine};
use crate::base::Span;
use crate::ir::{Allocation, ClaimKind, Expr, InstructionKind, Terminator, TypeId};
use crate::logic::axiom::Relation;
use crate::logic::bits::Operator;
use crate::lower::build;
use crate::lower::front::tokens::Zone;

impl Builder<'_, '_> {
    pub(super) fn intrinsic(&mut self, expr: ExprId, ty: TypeId, span: Span) -> Expr {
        let (unit, written) = (self.unit, self.unit.operands(expr));
        if self.effects(expr).writes() && unit.zone(unit.tast.expr_span(expr)) == Zone::Ghost {
            self.linker.fail(
                span,
                "ghost code may write only ghost variables and ghost fields",
            );
        }
        let mut values = self
            .operands(
                &written
                    .iter()
                    .map(|&it| Operand::Value(it))
                    .collect::<Vec<_>>(),
                span,
            )
            .into_vec();
        let construct = match unit.tast[expr].kind {
            C::Expect { .. } => {
                self.discard(values.remove(1), span);
                return values.remove(0);
            }
            // These two answer as they do when the compiler does not optimise.
            C::ConstantP { .. } => return Expr::constant(0, ty),
            C::ObjectSize { kind, .. } => {
                return self.make().integer(if kind & 2 == 0 { -1 } else { 0 }, ty);
            }
            C::Abs { .. } if self.make().is_integer(ty) => {
                let (value, zero) = (self.stable(values.remove(0), span), Expr::constant(0, ty));
                let negated = self.arithmetic(BinaryOp::Sub, zero.clone(), value.clone(), span);
                return build::choose(self.make().less(value.clone(), zero), negated, value);
            }
            C::Alloca { .. } => {
                let manner = Allocation {
                    may_fail: false,
                    on_stack: true,
                    ..self.shape(&written, None).on_heap()
                };
                return self.allocate(values.remove(0), manner, span);
            }
            C::Atomic { op, .. } => return self.atomic(op, values, ty, span),
            C::Overflow { op, stores, .. } => {
                return self.checked_arithmetic(op, values, stores, span);
            }
            C::Trap => {
                self.fail_here(ClaimKind::Abort, span);
                return build::nothing();
            }
            C::Jump {
                ask: JumpAsk::Restore,
                ..
            } => {
                self.unwind(span);
                return build::nothing();
            }
            C::Unreachable => {
                // It may state a precondition, or that a callee does not return, so a run that gets here shows no fault.
                let what = "what keeps runs from `__builtin_unreachable()`";
                let is_unreached = build::unmodelled(what, TypeId::BOOL, span);
                self.emit(
                    InstructionKind::Assert(ClaimKind::Assert, is_unreached),
                    span,
                );
                self.terminate(Terminator::Halt, span);
                return build::nothing();
            }
            C::Jump { .. } => {
                self.return_again("__builtin_setjmp", span);
                "`__builtin_setjmp`"
            }
            C::Apply { .. } | C::XState { .. } | C::TimeStamp { aux: Some(_) } => {
                self.emit(
                    InstructionKind::Unmodelled(
                        "a builtin that writes machine state to memory".into(),
                    ),
                    span,
                );
                "machine state"
            }
            // Only these operations may look inside a `va_list`, so what they store in it need not be shown.
            C::VaArg { .. } | C::VaStart { .. } | C::VaEnd { .. } | C::VaCopy { .. } => {
                self.move_list(expr, span);
                "`va_arg`"
            }
            C::ByteSwap { .. } | C::BitCount { .. } => "a builtin that counts or swaps bits",
            C::FrameAddress { .. } | C::ThreadPointer | C::SpEntry | C::TimeStamp { .. } => {
                "machine state"
            }
            C::Eflags { .. } | C::CpuModel { .. } | C::ApplyArgs => "machine state",
            _ => FLOATING,
        };
        values
            .into_iter()
            .for_each(|value| self.discard(value, span));
        self.unmodelled(construct, ty, span)
    }

    /// `__builtin_add_overflow` and its kin.
    fn checked_arithmetic(
        &mut self,
        op: OverflowOp,
        values: Vec<Expr>,
        stores: bool,
        span: Span,
    ) -> Expr {
        let [a, b, last] = [0, 1, 2].map(|at| self.stable(values[at].clone(), span));
        let make = self.make();
        let ty = make.pointee(last.ty).filter(|_| stores).unwrap_or(last.ty);
        let (op, operator) = match op {
            OverflowOp::Add => (BinaryOp::Add, Operator::Add),
            OverflowOp::Sub => (BinaryOp::Sub, Operator::Subtract),
            OverflowOp::Mul => (BinaryOp::Mul, Operator::Multiply),
        };
        let exact = make
            .number(a.clone())
            .zip(make.number(b.clone()))
            .and_then(|(a, b)| make.calculate(a, op, b));
        let (unsigned, make) = (self.unsigned(ty), self.make());
        let wrapped = make.convert(
            make.binary(
                operator,
                make.convert(a, unsigned),
                make.convert(b, unsigned),
            ),
            ty,
        );
        let overflows = match exact.zip(make.number(wrapped.clone())) {
            Some((exact, wrapped)) => make.relate_numbers(exact, Relation::NotEqual, wrapped),
            None => build::unmodelled(
                "an overflow test that needs more than 128 bits",
                TypeId::BOOL,
                span,
            ),
        };
        if stores {
            self.assign(make.dereference(last, span), wrapped, span);
        }
        overflows
    }

    fn atomic(&mut self, op: AtomicOp, values: Vec<Expr>, ty: TypeId, span: Span) -> Expr {
        self.linker.assume(ONE_THREAD);
        let values: Vec<_> = values
            .into_iter()
            .map(|value| self.stable(value, span))
            .collect();
        let Some(pointer) = values.first() else {
            return build::nothing();
        };
        let at =
            |this: &Self, position: usize| this.make().dereference(values[position].clone(), span);
        let object = match op {
            AtomicOp::TestAndSet => self.make().dereference(
                self.make()
                    .convert(pointer.clone(), self.make().byte_pointer),
                span,
            ),
            _ => at(self, 0),
        };
        if op == AtomicOp::Store && object.ty != TypeId::VOID {
            self.assign(object, values[1].clone(), span);
            return build::nothing();
        }
        if !self.make().is_modelled(object.ty) {
            self.emit(
                InstructionKind::Unmodelled(
                    "an atomic operation on what is no integer or pointer".into(),
                ),
                span,
            );
            return self.unmodelled("an atomic operation", ty, span);
        }
        let old = self.save(Expr::read(object.clone()), span);
        match op {
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Fence | AtomicOp::SignalFence => {}
            AtomicOp::LoadInto => self.assign(at(self, 1), old.clone(), span),
            AtomicOp::Exchange => self.assign(object, values[1].clone(), span),
            AtomicOp::TestAndSet => self.assign(object, build::boolean(true), span),
            AtomicOp::ExchangeInto => {
                self.assign(object, values[1].clone(), span);
                self.assign(at(self, 2), old.clone(), span);
            }
            AtomicOp::CompareExchange | AtomicOp::SwapBool | AtomicOp::SwapValue => {
                let expected = if op == AtomicOp::CompareExchange {
                    Expr::read(at(self, 1))
                } else {
                    values[1].clone()
                };
                let expected = self.convert(expected, old.ty, span);
                let matches = self.save(self.make().equal(old.clone(), expected), span);
                self.when(matches.clone(), span, |this| {
                    this.assign(object, values[2].clone(), span)
                });
                if op == AtomicOp::CompareExchange {
                    self.linker
                        .assume("a weak compare-and-exchange fails only when the values differ");
                    self.when(build::not(matches.clone()), span, |this| {
                        this.assign(at(this, 1), old.clone(), span)
                    });
                }
                return if op == AtomicOp::SwapValue {
                    old
                } else {
                    matches
                };
            }
            AtomicOp::Fetch(change) | AtomicOp::Update(change) => {
                let operator = match change {
                    Rmw::Add => Operator::Add,
                    Rmw::Sub => Operator::Subtract,
                    Rmw::And | Rmw::Nand => Operator::And,
                    Rmw::Or => Operator::Or,
                    Rmw::Xor => Operator::Xor,
                };
                // It wraps, and moves a pointer by bytes.
                let bits = self.unsigned(old.ty);
                let (operand, make) = (self.convert(values[1].clone(), bits, span), self.make());
                let mut new = make.binary(operator, make.convert(old.clone(), bits), operand);
                if change == Rmw::Nand {
                    new = make.binary(Operator::Xor, new, make.integer(-1, bits));
                }
                self.assign(object, new.clone(), span);
                return if matches!(op, AtomicOp::Update(_)) {
                    new
                } else {
                    old
                };
            }
        }
        old
    }

    pub(super) fn assembly(&mut self, asm: AsmId, span: Span) {
        let (unit, asm) = (self.unit, self.unit.tast[asm]);
        let tast = &unit.tast;
        let mut handed = Vec::new();
        let mut outputs = Vec::new();
        for (position, operand) in tast[asm.outputs]
            .iter()
            .chain(&tast[asm.inputs])
            .enumerate()
        {
            let is_output = position < tast[asm.outputs].len();
            if !is_output && !operand.memory {
                let value = self.value(operand.value);
                handed.push(self.stable(value, span));
                continue;
            }
            let lvalue = unit.unconverted(operand.value);
            if tast[lvalue].category == rucc_sema::Category::Rvalue {
                handed.push(self.value(operand.value));
                continue;
            }
            let place = self.place(lvalue);
            if operand.memory {
                let address = self.linker.make.address(place);
                let address = self.stable(address, span);
                outputs.extend(
                    is_output.then(|| (self.make().dereference(address.clone(), span), lvalue)),
                );
                handed.push(address);
            } else {
                handed.extend(
                    unit.string(operand.constraint)
                        .contains('+')
                        .then(|| Expr::read(place.clone())),
                );
                outputs.push((place, lvalue));
            }
        }
        // gcc takes a text without operands to clobber memory.
        let is_basic = tast[asm.outputs].is_empty()
            && tast[asm.inputs].is_empty()
            && tast[asm.clobbers].is_empty();
        let clobbers = tast[asm.clobbers]
            .iter()
            .any(|&it| unit.string(it) == "memory");
        let template = unit.string(asm.template);
        let mut operands = tast[asm.outputs].iter().chain(&tast[asm.inputs]);
        let is_in_register = |letter| "=+&rliI".contains(letter);
        // With no text it only keeps the compiler from moving accesses.
        let is_harmless = template.trim().is_empty()
            || machine::spares_memory(&template)
                && operands.all(|it| unit.string(it.constraint).chars().all(is_in_register));
        if (clobbers || is_basic) && !is_harmless {
            handed.retain(|value| !self.make().is_aggregate(value.ty));
            self.emit(InstructionKind::Clobber(handed), span);
        } else {
            handed
                .into_iter()
                .for_each(|value| self.discard(value, span));
        }
        for (place, lvalue) in outputs {
            self.check_write(&place, lvalue);
            self.overwrite(place, "the output of an `asm`", span);
        }
        for &label in &tast[asm.labels] {
            let target = self.scopes.label(label);
            self.jump_if(
                build::unmodelled("whether an `asm goto` jumps", TypeId::BOOL, span),
                target,
                false,
                span,
            );
        }
    }
}
