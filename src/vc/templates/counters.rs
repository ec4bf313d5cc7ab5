//! Guesses about numbers that move in step with a counter or with a walk.

use super::Quantity;
use crate::base::Id;
use crate::ir::{LocalId, Type};
use crate::logic::bits::{self, Operator, Sign};
use crate::logic::{Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::guesses::{Guesser, Thrice};

impl<'a> Guesser<'_, '_, 'a> {
    /// How far a counter or a cursor has come since the loop was entered, and the least and the most that a turn adds.
    fn progress(&mut self, quantity: &Quantity) -> Option<(Thrice, [i128; 2])> {
        let (values, sign) = match self.generator.types[quantity.ty] {
            Type::Int(..=64, sign) if quantity.varies() => (quantity.values, sign),
            _ if self.is_cursor(quantity) => {
                let head = quantity.values[1];
                let [a, b, c] =
                    (quantity.values).map(|it| Some(self.generator.cursor_ranks(it, head)?[0]));
                ([a?, b?, c?], Sign::Signed)
            }
            _ => return None,
        };
        let generator = &mut *self.generator;
        let (base, start) = generator.terms.split_offset(values[1]);
        let width = generator.terms.sort(base).width();
        let mut sources = generator.sources(values[2]);
        sources.retain(|&(source, _)| !generator.numbers.is_overflow(source));
        let step = |(source, offset): (Term, u64)| {
            let bits = u128::from(offset.wrapping_sub(start)) & bits::mask(width);
            (source == base).then(|| Sign::Signed.number(bits, width))
        };
        let steps: Vec<i128> = sources.into_iter().map(step).collect::<Option<_>>()?;
        let wide = values.map(|it| generator.terms.resize(sign, it, Sort::Int(64)));
        let moved = wide.map(|it| generator.terms.binary(Operator::Subtract, it, wide[0]));
        Some((moved, [*steps.iter().min()?, *steps.iter().max()?]))
    }

    /// A counter that the loop's test orders does not go back past its start. Most indices need no more than that, and it
    /// is so seldom false that even the first try guesses it.
    pub(in crate::vc) fn counters(&mut self) {
        let (states, base) = (&self.turn.states, self.generator.frame().base);
        for slot in states[0].variables.differences(&states[1].variables) {
            let values = states.each_ref().map(|state| state.variables.get(slot));
            let ([Some(first), Some(at_head), Some(next)], Some(id)) =
                (values, slot.checked_sub(base))
            else {
                continue;
            };
            let local = &self.generator.function().locals[LocalId::new(id)];
            if let Type::Int(_, sign) = self.generator.types[local.ty]
                && let Some(falls) = self.generator.falls_to_bound(at_head)
            {
                let formula = [first, at_head, next].map(|value| match falls {
                    true => !self.generator.less(sign, first, value),
                    false => !self.generator.less(sign, value, first),
                });
                let relation = if falls { "<=" } else { ">=" };
                self.offer(formula, || {
                    Some(format!("{0} {relation} \\at({0}, LoopEntry)", local.name))
                });
            }
        }
    }

    /// One quantity moves by so much at least, and so much at most, for each step that a counter takes.
    pub(super) fn in_step(&mut self, mover: &Quantity, counter: &Quantity) {
        let Some(((moved, [least, most]), (turns, [step @ (1 | -1), other]))) =
            self.progress(mover).zip(self.progress(counter))
        else {
            return;
        };
        let is_twin = least == step && mover.values[0] == counter.values[0] && most == step;
        if step != other || is_twin {
            return;
        }
        let since = |it: &Quantity| format!("({0} - \\at({0}, LoopEntry))", it.text);
        let bounds = match least == most {
            true => vec![(most, "==")],
            false => vec![(least, ">="), (most, "<=")],
        };
        for (rate, relation) in bounds.into_iter().filter(|it| it.0 != 0) {
            let formula = self.combine(moved, turns, |generator, moved, turns| {
                let bound =
                    generator.with_constant(Operator::Multiply, turns, (rate * step) as u128);
                match relation {
                    "==" => generator.equal(moved, bound),
                    ">=" => !generator.less(Sign::Signed, moved, bound),
                    _ => !generator.less(Sign::Signed, bound, moved),
                }
            });
            let text = format!(
                "{} {relation} {} * {}",
                since(mover),
                rate * step,
                since(counter)
            );
            self.offer_sum(
                formula,
                Some(text).filter(|_| !mover.is_foreign && !counter.is_foreign),
            );
        }
    }

    /// A counter may reach its end just when a pointer does, and make up for what a field of the nodes loses on the way.
    pub(super) fn counted_walks(&mut self, quantities: &[Quantity]) {
        let types = self.generator.types;
        let moving = quantities
            .iter()
            .filter(|it| it.varies() && it.through.is_none());
        let counters = moving
            .clone()
            .filter(|it| matches!(types[it.ty], Type::Int(..)));
        for counter in counters {
            let zero = self
                .generator
                .terms
                .constant(self.generator.sort(counter.ty), 0);
            let zero = Quantity {
                text: "0".into(),
                values: [zero; 3],
                ..counter.clone()
            };
            let numbers = quantities.iter().filter(|it| it.ty == counter.ty);
            for end in numbers.clone().filter(|it| !it.varies()).chain([&zero]) {
                let is_there = self.combine(counter.values, end.values, Generator::equal);
                for pointer in moving.clone().filter(|it| types.pointee(it.ty).is_some()) {
                    let is_null = pointer.values.map(|it| self.generator.is_null(it));
                    let formula = self.combine(is_null, is_there, |generator, a, b| {
                        generator.terms.implies(a, b)
                    });
                    let text = format!(
                        "{} == \\null ==> {} == {}",
                        pointer.text, counter.text, end.text
                    );
                    let text = Some(text)
                        .filter(|_| [pointer, counter, end].iter().all(|it| !it.is_foreign));
                    match end.through {
                        Some(_) => self.offer_sum(formula, text),
                        None => self.offer(formula, || text),
                    }
                }
            }
            for field in numbers.clone() {
                for total in numbers
                    .clone()
                    .filter(|it| !it.varies() && it.through.is_some())
                {
                    self.add_up(field, counter, total);
                }
            }
        }
    }

    /// A field of the node at a pointer that moves, and a counter, may make a total.
    fn add_up(&mut self, field: &Quantity, counter: &Quantity, total: &Quantity) {
        let Some(pointer) = field.through.as_ref().filter(|it| it.varies()) else {
            return;
        };
        let sum = self.combine(field.values, counter.values, |generator, a, b| {
            generator.terms.binary(Operator::Add, a, b)
        });
        let is_total = self.combine(sum, total.values, Generator::equal);
        let is_null = pointer.values.map(|it| self.generator.is_null(it));
        let formula = self.combine(is_null, is_total, |generator, a, b| {
            generator.terms.or(a, b)
        });
        let text = format!(
            "{} != \\null ==> ({})({} + {}) == {}",
            pointer.text,
            self.generator.types.show(counter.ty),
            field.text,
            counter.text,
            total.text
        );
        let is_nameable = [field, counter, total].iter().all(|it| !it.is_foreign);
        self.offer_sum(formula, is_nameable.then_some(text));
    }
}
