//! Operands that C may evaluate in any order. Where the order can matter, the run chooses it.

use rucc_sema::ExprId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, Effects};
use crate::base::Span;
use crate::ir::{Expr, ExprKind, InstructionKind, LocalId, Place, PlaceKind, TypeId};
use crate::lower::build;

const WHOLE_OPERANDS: &str =
    "where C leaves their order open, operands are evaluated in any order, but each as a whole";
/// How many times one expression may be lowered, counting the orders of all the expressions around it.
const MOST_COPIES: usize = 36;

#[derive(Debug, Clone, Copy)]
pub enum Operand {
    Value(ExprId),
    /// One that C evaluates wholly before or after the others, so that its value is taken at once.
    Whole(ExprId),
    /// An integer that indexes or moves a pointer.
    Count(ExprId),
    /// An lvalue. It comes back wrapped, for [`Operand::into_place`].
    Place(ExprId),
}

type Values = SmallVec<[Expr; 2]>;

impl Operand {
    fn expr(self) -> ExprId {
        let (Self::Value(expr) | Self::Whole(expr) | Self::Count(expr) | Self::Place(expr)) = self;
        expr
    }

    pub fn into_place(wrapped: Expr) -> Place {
        let ExprKind::AddressOf(place) = wrapped.kind else {
            unreachable!("a place operand comes back as an address")
        };
        place
    }

    /// What evaluating the operand fixes: its value, or the pointer and the indices that locate it.
    fn parts(self, value: &mut Expr) -> Vec<&mut Expr> {
        let mut place = match (self, value) {
            (
                Self::Place(_),
                Expr {
                    kind: ExprKind::AddressOf(place),
                    ..
                },
            ) => place,
            (_, value) => {
                return if value.ty == TypeId::VOID {
                    Vec::new()
                } else {
                    vec![value]
                };
            }
        };
        let mut parts = Vec::new();
        loop {
            place = match &mut place.kind {
                PlaceKind::Local(_) | PlaceKind::Global(_) => return parts,
                PlaceKind::Dereference(pointer, _) => {
                    return parts.into_iter().chain([&mut **pointer]).collect();
                }
                PlaceKind::Field(outer, _) => outer,
                PlaceKind::Index(array, index, _) => {
                    parts.push(&mut **index);
                    array
                }
            };
        }
    }
}

impl Builder<'_, '_> {
    pub(super) fn both(&mut self, first: Operand, second: Operand, span: Span) -> [Expr; 2] {
        self.operands(&[first, second], span)
            .into_inner()
            .expect("there is a value for each operand")
    }

    pub(super) fn operands(&mut self, operands: &[Operand], span: Span) -> Values {
        if self.are_unsequenced(operands) {
            self.doubt("a place that one operand changes and another uses", span);
        }
        let rivals = self.rivals(operands);
        let is_rival = |at: usize| rivals.binary_search(&at).is_ok();
        let values = operands.iter().enumerate().map(|(at, &it)| {
            if is_rival(at) {
                build::nothing()
            } else {
                self.operand(it)
            }
        });
        let mut values: Values = values.collect();
        if rivals.is_empty() {
            return values;
        }
        self.linker.assume(WHOLE_OPERANDS);
        let effects: Vec<_> = rivals
            .iter()
            .map(|&at| self.effects(operands[at].expr()))
            .collect();
        let mut active = rivals
            .iter()
            .zip(&effects)
            .filter(|it| it.1.emits())
            .map(|it| *it.0);
        let orders = match rivals[..] {
            [a, b] => vec![vec![a, b], vec![b, a]],
            [a, b, c] => [
                [a, b, c],
                [a, c, b],
                [b, a, c],
                [b, c, a],
                [c, a, b],
                [c, b, a],
            ]
            .map(Vec::from)
            .into(),
            _ => Vec::new(),
        };
        let can_copy = self.copies * orders.len() <= MOST_COPIES
            && !effects.iter().any(|it| it.has(Effects::LABELS));
        if let (Some(only), None) = (active.next(), active.next()) {
            self.read_before_or_after(operands, &rivals, only, &mut values, span);
        } else if can_copy && !orders.is_empty() {
            self.in_each_order(operands, &orders, &mut values, span);
        } else {
            let unknown = || {
                InstructionKind::Unmodelled("the order of many operands with side effects".into())
            };
            for &at in &rivals {
                self.emit(unknown(), span);
                values[at] = self.operand(operands[at]);
                self.fix(operands[at], &mut values[at], &mut Vec::new(), span);
            }
            self.emit(unknown(), span);
        }
        values
    }

    fn operand(&mut self, operand: Operand) -> Expr {
        match operand {
            Operand::Count(expr) if self.logic.is_some() => self.number(expr).expr,
            Operand::Value(expr) | Operand::Count(expr) => self.value(expr),
            Operand::Whole(expr) => {
                let value = self.value(expr);
                self.save(value, self.unit.expr_span(expr))
            }
            Operand::Place(expr) => {
                Expr::new(ExprKind::AddressOf(self.place(expr)), TypeId::VOID_POINTER)
            }
        }
    }

    /// Whether one operand changes a place that another uses, as in `a[i] = i++`. C defines no order of those.
    fn are_unsequenced(&mut self, operands: &[Operand]) -> bool {
        let is_plain = |operand: &&Operand| !matches!(operand, Operand::Whole(_));
        let plain = || {
            operands
                .iter()
                .filter(is_plain)
                .map(|operand| operand.expr())
        };
        if self.logic.is_some()
            || operands.len() < 2
            || !plain().any(|expr| self.effects(expr).has(Effects::ASSIGNS))
        {
            return false;
        }
        let mut earlier = FxHashMap::default();
        plain().any(|expr| {
            let own = self.named_accesses(expr);
            let clashes = own.iter().any(|(variable, writes)| {
                earlier
                    .get(variable)
                    .is_some_and(|was_written| *was_written || *writes)
            });
            own.into_iter()
                .for_each(|(variable, writes)| *earlier.entry(variable).or_insert(false) |= writes);
            clashes
        })
    }

    /// The positions of the operands that conflict with some other.
    fn rivals(&mut self, operands: &[Operand]) -> Vec<usize> {
        if self.logic.is_some() || operands.len() < 2 {
            return Vec::new();
        }
        let effects: SmallVec<[_; 4]> = operands
            .iter()
            .map(|operand| self.effects(operand.expr()))
            .collect();
        let mut after: SmallVec<[_; 4]> = smallvec::smallvec![Effects::NONE; effects.len()];
        (1..effects.len())
            .rev()
            .for_each(|at| after[at - 1] = after[at] | effects[at]);
        let mut before = Effects::NONE;
        let conflicts = |&at: &usize| {
            let others = before | after[at];
            before |= effects[at];
            effects[at].conflicts_with(others)
        };
        (0..effects.len()).filter(conflicts).collect()
    }

    /// Copies the operand's parts into temporaries, which are made if `holders` has none yet.
    fn fix(&mut self, operand: Operand, value: &mut Expr, holders: &mut Vec<LocalId>, span: Span) {
        for (at, part) in operand.parts(value).into_iter().enumerate() {
            match holders.get(at) {
                None => holders.push(self.temporary(part.ty, span)),
                Some(&holder) if self.locals[holder].in_memory => {
                    self.emit(InstructionKind::Declare(holder), span)
                }
                Some(_) => {}
            }
            let value = std::mem::replace(part, self.read(holders[at]));
            self.set(holders[at], value, span);
        }
    }

    /// One operand has side effects, and is lowered once. Each of the others only reads, before it or after.
    fn read_before_or_after(
        &mut self,
        operands: &[Operand],
        rivals: &[usize],
        active: usize,
        values: &mut Values,
        span: Span,
    ) {
        let mut late = Vec::new();
        for &at in rivals.iter().filter(|&&at| at != active) {
            let (value, mut holders) = (self.operand(operands[at]), Vec::new());
            let is_early = self.arbitrary(TypeId::BOOL, span);
            self.when(is_early.clone(), span, |this| {
                this.fix(operands[at], &mut value.clone(), &mut holders, span)
            });
            values[at] = value;
            late.push((at, holders, build::not(is_early)));
        }
        values[active] = self.operand(operands[active]);
        for (at, mut holders, is_late) in late {
            self.when(is_late, span, |this| {
                this.fix(operands[at], &mut values[at], &mut holders, span)
            });
        }
    }

    fn in_each_order(
        &mut self,
        operands: &[Operand],
        orders: &[Vec<usize>],
        values: &mut Values,
        span: Span,
    ) {
        let mut holders = vec![Vec::new(); operands.len()];
        let after = self.new_block(span);
        self.copies *= orders.len();
        for (number, order) in orders.iter().enumerate() {
            let is_chosen = if number + 1 == orders.len() {
                build::boolean(true)
            } else {
                self.arbitrary(TypeId::BOOL, span)
            };
            self.when(is_chosen, span, |this| {
                for &at in order {
                    values[at] = this.operand(operands[at]);
                    this.fix(operands[at], &mut values[at], &mut holders[at], span);
                }
                this.go_to(after, span);
            });
        }
        self.copies /= orders.len();
        self.current = Some(after);
    }
}
