//! Guesses about where a variable has got its value.

use super::Quantity;
use crate::logic::Term;
use crate::vc::generator::Generator;
use crate::vc::guesses::{Guesser, Thrice};

const MOST_SOURCES: usize = 8;

impl<'a> Guesser<'_, '_, 'a> {
    /// While a variable that starts as a constant still has that value, the others may not have moved.
    pub(super) fn first_turn(&mut self, variables: &[Quantity]) {
        for marker in variables.iter().filter(|it| it.varies()) {
            if self.generator.terms.value(marker.values[0]).is_none() {
                continue;
            }
            let is_first = self.is_unchanged(marker);
            for other in variables.iter().filter(|it| it.varies()) {
                let is_same = self.is_unchanged(other);
                let formula = self.combine(is_first, is_same, |generator, a, b| {
                    generator.terms.implies(a, b)
                });
                self.about(&[marker, other], formula, || {
                    format!("{} ==> {}", unchanged(marker), unchanged(other))
                });
            }
        }
    }

    fn is_unchanged(&mut self, quantity: &Quantity) -> Thrice {
        self.combine(quantity.values, [quantity.values[0]; 3], Generator::equal)
    }

    /// A pointer is one of a few that are passed around, or a turn has left it at a field of another variable.
    pub(super) fn sources(&mut self, variables: &[Quantity]) {
        let types = self.generator.types;
        let pointers: Vec<&Quantity> = variables
            .iter()
            .filter(|it| it.varies() && types.pointee(it.ty).is_some())
            .collect();

        for &pointer in &pointers {
            let mut passed: Vec<(Thrice, String)> = Vec::new();
            for &other in pointers.iter().filter(|it| it.ty == pointer.ty) {
                passed.push((
                    [other.values[0]; 3],
                    format!("\\at({}, LoopEntry)", other.text),
                ));
                for leaf in self
                    .generator
                    .leaves(other.values[2], MOST_SOURCES)
                    .unwrap_or_default()
                {
                    let name = self
                        .generator
                        .names
                        .get(&leaf)
                        .filter(|name| name.starts_with('&'))
                        .cloned();
                    passed.extend(
                        name.or((leaf == Term::NULL).then(|| "\\null".into()))
                            .map(|name| ([leaf; 3], name)),
                    );
                }
            }
            let (formula, text) = self.is_among(pointer, &passed);
            self.about(&[pointer], formula, || format!("({text})"));

            for &owner in pointers.iter().filter(|it| it.ty != pointer.ty) {
                let fields = types
                    .pointee(owner.ty)
                    .and_then(|ty| types.record(ty))
                    .into_iter()
                    .flat_map(|it| &it.fields);
                let mut places = Vec::new();
                for field in fields
                    .map(|&id| &types[id])
                    .filter(|it| Some(it.ty) == types.pointee(pointer.ty))
                    .take(MOST_SOURCES)
                {
                    let place = owner
                        .values
                        .map(|it| self.generator.terms.offset(it, field.offset));
                    places.push((place, format!("&{}->{}", owner.text, field.name)));
                }
                if !places.is_empty() {
                    let (is_placed, text) = self.is_among(pointer, &places);
                    let (a, b) = (self.is_unchanged(pointer), self.is_unchanged(owner));
                    let is_first = self.combine(a, b, |generator, a, b| generator.terms.and(a, b));
                    let is_sound = self.is_live(owner);
                    let later = self.combine(is_placed, is_sound, |generator, a, b| {
                        generator.terms.and(a, b)
                    });
                    let formula =
                        self.combine(is_first, later, |generator, a, b| generator.terms.or(a, b));
                    self.about(&[pointer, owner], formula, || {
                        format!(
                            "({} && {} || ({text}) && \\valid({}))",
                            unchanged(pointer),
                            unchanged(owner),
                            owner.text
                        )
                    });
                }
            }
        }
    }

    fn is_among(&mut self, pointer: &Quantity, options: &[(Thrice, String)]) -> (Thrice, String) {
        let mut any = [Term::FALSE; 3];
        for (option, _) in options {
            let is_it = self.combine(pointer.values, *option, Generator::equal);
            any = self.combine(any, is_it, |generator, a, b| generator.terms.or(a, b));
        }
        (
            any,
            Vec::from_iter(
                options
                    .iter()
                    .map(|(_, text)| format!("{} == {text}", pointer.text)),
            )
            .join(" || "),
        )
    }
}

fn unchanged(quantity: &Quantity) -> String {
    format!("{0} == \\at({0}, LoopEntry)", quantity.text)
}
