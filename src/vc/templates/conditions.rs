//! Guesses that are made from the function's own tests and assertions.

use rustc_hash::FxHashSet;

use super::Quantity;
use crate::ir::{
    Comparison, Expr, ExprKind, Function, InstructionKind, PlaceKind, Role, Terminator, Type,
    TypeId,
};
use crate::logic::Term;
use crate::vc::Guessing;
use crate::vc::generator::Generator;
use crate::vc::guesses::Guesser;
use crate::vc::outline::instructions;

const MOST_TESTS: usize = 24;
const MOST_CONSTANTS: usize = 6;

impl<'a> Guesser<'_, '_, 'a> {
    /// Guesses the function's assertions and their parts. Returns the integer constants that they compare with.
    pub(super) fn tests(&mut self, level: Guessing, variables: &[Quantity]) -> Vec<(u128, TypeId)> {
        let (program, function) = (self.generator.program, self.generator.function());
        let (mut parts, mut constants) = (Vec::<&Expr>::new(), Vec::new());
        for test in tests_of(function, true) {
            test.walk(&mut |part| {
                if let ExprKind::Constant(value) = part.kind
                    && matches!(program.types[part.ty], Type::Int(..))
                    && !constants.contains(&(value, part.ty))
                {
                    constants.push((value, part.ty));
                }
            });
        }
        tests_of(function, level == Guessing::Fields).for_each(|test| split(test, &mut parts));
        let mut seen = FxHashSet::default();
        parts.retain(|&part| self.is_in_scope(part) && seen.insert(program.show(function, part)));

        let markers = variables
            .iter()
            .filter(|it| it.varies() && level == Guessing::Fields)
            .take(3);
        let markers: Vec<&Quantity> = markers.collect();
        for part in parts.into_iter().take(MOST_TESTS) {
            let (text, value) = (
                program.show(function, part),
                self.each(|generator| generator.value(part)),
            );
            let mut pointers = Vec::new();
            part.walk(&mut |inner| {
                if let ExprKind::Read(place) = &inner.kind
                    && let PlaceKind::Dereference(pointer, _) = &place.root().kind
                {
                    pointers.insert(0, &**pointer);
                }
            });
            let is_null = self.each(|generator| {
                let each: Vec<Term> = pointers
                    .iter()
                    .map(|pointer| generator.value(pointer))
                    .collect();
                let each: Vec<Term> = each
                    .into_iter()
                    .map(|pointer| generator.is_null(pointer))
                    .collect();
                generator.terms.any(each)
            });
            let guard: String = pointers
                .iter()
                .map(|pointer| format!("{} != \\null ==> ", program.show(function, pointer)))
                .collect();
            let denial = program.show(
                function,
                &Expr::new(ExprKind::Not(part.clone().into()), TypeId::BOOL),
            );
            let text = if matches!(part.kind, ExprKind::Compare(..)) {
                text
            } else {
                format!("({text})")
            };
            for (value, text) in [(value, text), (value.map(|it| !it), denial)] {
                self.offer(value, || Some(text.clone()));
                let guarded =
                    self.combine(is_null, value, |generator, a, b| generator.terms.or(a, b));
                self.offer(guarded, || Some(format!("{guard}{text}")));
                // It may hold only once the loop has done something, such as set a flag.
                for marker in &markers {
                    let is_new =
                        self.combine(marker.values, [marker.values[0]; 3], Generator::equal);
                    let later =
                        self.combine(is_new, guarded, |generator, a, b| generator.terms.or(a, b));
                    self.offer(later, || {
                        Some(format!(
                            "{0} != \\at({0}, LoopEntry) ==> {guard}{text}",
                            marker.text
                        ))
                    });
                }
            }
        }
        constants.truncate(MOST_CONSTANTS);
        constants
    }

    fn is_in_scope(&self, test: &Expr) -> bool {
        let (mut bound, mut all) = (Vec::new(), true);
        test.walk(&mut |part| match &part.kind {
            ExprKind::ForAll(variable, _) => bound.push(*variable),
            ExprKind::Unmodelled(..) => all = false,
            ExprKind::Read(place) if let PlaceKind::Local(local) = place.root().kind => {
                let is_set = self.turn.states[1]
                    .variables
                    .get(self.generator.slot(local))
                    .is_some();
                all &= bound.contains(&local)
                    || is_set && self.generator.function().locals[local].role != Role::Temporary;
            }
            _ => {}
        });
        all
    }

    /// A loop that goes on while `a <= b` leaves `a <= b + 1`, and one that goes on while `a < b` leaves `a <= b`.
    pub(super) fn relaxed_tests(&mut self) {
        let (program, function) = (self.generator.program, self.generator.function());
        let mut parts = Vec::new();
        tests_of(function, true).for_each(|test| split(test, &mut parts));
        for part in parts.into_iter().take(MOST_TESTS) {
            if let ExprKind::Compare(Comparison::Less, a, b) = &part.kind
                && let Type::Int(..=64, sign) = program.types[a.ty]
                && self.is_in_scope(part)
            {
                let [x, y] = [a, b].map(|side| self.each(|generator| generator.value(side)));
                let [left, right] = [a, b].map(|side| program.show(function, side));
                let within = self.combine(x, y, |generator, x, y| !generator.less(sign, y, x));
                self.offer(within, || Some(format!("({left}) <= ({right})")));
                let near = self.combine(x, y, |generator, x, y| {
                    let below = generator.terms.offset(y, u64::MAX);
                    let [is_less, is_further] = [y, below].map(|it| generator.less(sign, x, it));
                    !generator.terms.and(is_less, is_further)
                });
                self.offer(near, || Some(format!("({left}) + 1 >= ({right})")));
            }
        }
    }
}

/// What a function asserts or promises, and if asked for, what it branches on and assumes.
pub(super) fn tests_of(function: &Function, with_branches: bool) -> impl Iterator<Item = &Expr> {
    let stated = instructions(function).filter_map(move |instruction| match &instruction.kind {
        InstructionKind::Assert(_, test) | InstructionKind::AssertAnnotation(test) => Some(test),
        InstructionKind::Assume(test) if with_branches => Some(test),
        _ => None,
    });
    let contract = function
        .contract
        .iter()
        .flat_map(|it| it.ensures.iter().chain(&it.requires))
        .map(|it| &it.condition);
    let blocks = function
        .body
        .iter()
        .flat_map(|body| body.blocks.iter())
        .filter(move |_| with_branches);
    let branches = blocks.filter_map(|block| {
        if let Terminator::Branch(test, ..) = &block.terminator {
            Some(test)
        } else {
            None
        }
    });
    stated.chain(contract).chain(branches)
}

/// A test, and the smaller tests that it is made of.
fn split<'e>(test: &'e Expr, parts: &mut Vec<&'e Expr>) {
    match &test.kind {
        ExprKind::Not(inner) => split(inner, parts),
        ExprKind::And(a, b) | ExprKind::Or(a, b) => {
            parts.push(test);
            [a, b].into_iter().for_each(|part| split(part, parts));
        }
        _ => parts.push(test),
    }
}
