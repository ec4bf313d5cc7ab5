//! What code does to the machine and to none of C's objects: barriers, interrupt masks, and the registers of devices.

use rucc_sema::ExprId;

use super::Builder;
use crate::ir::{Expr, ExprKind, Place, PlaceKind};

/// A constant address below this is NULL with an offset.
const FIRST_PAGE: u128 = 4096;

/// Barriers, hints, and what only masks interrupts or reads a special register.
const HARMLESS: &str =
    "isb dsb dmb mfence lfence sfence fence nop pause yield cpsid cpsie cli sti mrs";
const MASKS: &str = "basepri basepri_max primask faultmask daif daifset daifclr";

/// Whether the text of an `asm` has only instructions that write no memory, provided that no operand lies there.
pub(super) fn spares_memory(template: &str) -> bool {
    let is_among = |all: &str, word: &str| all.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let is_operand_or_number = |word: &str| {
        let digits = word.strip_prefix(['%', '#']);
        digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
    };
    template.split(['\n', ';']).all(|instruction| {
        let words = instruction.split([' ', '\t', ',']);
        match Vec::from_iter(words.filter(|word| !word.is_empty()))[..] {
            [] => true,
            ["mov", to, from] => is_operand_or_number(to) && is_operand_or_number(from),
            ["msr", register, _] => is_among(MASKS, register),
            [name] | [name, _] | [name, _, _] => is_among(HARMLESS, name),
            _ => false,
        }
    })
}

fn constant(expr: &Expr) -> Option<u128> {
    match expr.kind {
        ExprKind::Constant(bits) => Some(bits),
        _ => None,
    }
}

fn has_fixed_address(place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Dereference(pointer, _) => constant(pointer) >= Some(FIRST_PAGE),
        PlaceKind::Field(outer, _) => has_fixed_address(outer),
        _ => false,
    }
}

impl Builder<'_, '_> {
    /// Whether an access is to a device's register. If so, the report says that this is assumed.
    pub(super) fn is_device(&mut self, place: &Place, lvalue: ExprId) -> bool {
        let is_device = self.unit.job.target.is_bare_metal
            && self.logic.is_none()
            && !self.make().is_aggregate(place.ty)
            && has_fixed_address(place)
            && self.is_volatile(lvalue);
        if is_device {
            self.linker.assume(
                "a volatile scalar at a fixed address is a device's register, whose use changes no object",
            );
        }
        is_device
    }
}
