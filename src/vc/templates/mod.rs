//! The shapes of the invariants that are guessed: the function's own tests, and comparisons of what is in scope.

mod conditions;
mod counters;
mod origins;
mod quantities;

use crate::ir::{Type, TypeId};
use crate::logic::Term;
use crate::vc::Guessing;
use crate::vc::generator::Generator;
use crate::vc::guesses::{Guesser, Thrice};
use crate::vc::memory::kind_of;

const MOST_FIELDS: usize = 24;

/// Something that a guess can compare.
#[derive(Debug, Clone)]
struct Quantity {
    text: String,
    ty: TypeId,
    /// For a struct that is a variable: its address, and its type in `ty`.
    values: Thrice,
    is_object: bool,
    /// The pointer that it dereferences.
    through: Option<Box<Quantity>>,
    /// It belongs to a caller, so the loop's own function cannot name it.
    is_foreign: bool,
}

impl Quantity {
    fn varies(&self) -> bool {
        self.values[0] != self.values[1]
    }
}

impl<'a> Guesser<'_, '_, 'a> {
    pub(in crate::vc) fn templates(&mut self, level: Guessing) {
        let mut quantities = self.variables();
        let variable_count = quantities.len();
        let tests = self.tests(level, &quantities);
        self.relaxed_tests();
        if level == Guessing::Fields {
            let mentioned = self.mentioned_fields();
            let fields: Vec<Quantity> = quantities
                .iter()
                .flat_map(|root| self.fields(root, &mentioned))
                .collect();
            quantities.extend(fields.into_iter().take(MOST_FIELDS));
        }
        for (index, a) in quantities.iter().enumerate() {
            self.alone(a, &tests);
            for b in quantities[..index]
                .iter()
                .filter(|b| a.varies() || b.varies())
            {
                self.pair(a, b);
            }
        }
        if level == Guessing::Fields {
            self.first_turn(&quantities[..variable_count]);
            self.sources(&quantities[..variable_count]);
            self.counted_walks(&quantities);
        }
    }

    fn pointee(&self, quantity: &Quantity) -> Option<TypeId> {
        if quantity.is_object {
            Some(quantity.ty)
        } else {
            self.generator.types.pointee(quantity.ty)
        }
    }

    fn combine(
        &mut self,
        a: Thrice,
        b: Thrice,
        join: impl Fn(&mut Generator<'a>, Term, Term) -> Term,
    ) -> Thrice {
        [0, 1, 2].map(|state| join(self.generator, a[state], b[state]))
    }

    /// Guesses a formula about some quantities, and that it holds where their pointers are not NULL.
    fn about(&mut self, quantities: &[&Quantity], formula: Thrice, text: impl Fn() -> String) {
        let is_nameable = quantities.iter().all(|it| !it.is_foreign);
        let (mut guarded, mut guard) = (formula, String::new());
        for pointer in quantities
            .iter()
            .filter_map(|it| it.through.as_ref())
            .filter(|it| it.varies())
        {
            let is_null = pointer.values.map(|it| self.generator.is_null(it));
            guarded = self.combine(is_null, guarded, |generator, a, b| generator.terms.or(a, b));
            guard += &format!("{} != \\null ==> ", pointer.text);
        }
        self.offer(formula, || is_nameable.then(&text));
        self.offer(guarded, || is_nameable.then(|| guard + &text()));
    }

    fn spelling(quantity: &Quantity) -> String {
        format!(
            "{}{}",
            if quantity.is_object { "&" } else { "" },
            quantity.text
        )
    }

    fn alone(&mut self, a: &Quantity, constants: &[(u128, TypeId)]) {
        let (types, text) = (self.generator.types, Self::spelling(a));
        if self.pointee(a).is_some() {
            let is_live = self.is_live(a);
            let is_null = a.values.map(|it| self.generator.is_null(it));
            let is_sound =
                self.combine(is_null, is_live, |generator, a, b| generator.terms.or(a, b));
            self.about(&[a], is_null.map(|it| !it), || format!("{text} != \\null"));
            self.about(&[a], is_sound, || {
                format!("{text} != \\null ==> \\valid({text})")
            });
            self.about(&[a], is_null, || format!("{text} == \\null"));
        }
        let is_text = types
            .pointee(a.ty)
            .is_some_and(|ty| ty != TypeId::VOID && types.is_raw(ty));
        let has_strings = !self.generator.memory.strings.lengths.is_empty();
        if is_text && has_strings && a.varies() && !self.is_cursor(a) {
            let mut values = a.values.into_iter();
            let is_string_or_null = self.each(|generator| {
                let pointer = values.next().expect("there are three");
                let (is_null, is_string) =
                    (generator.is_null(pointer), generator.is_string(pointer));
                generator.terms.or(is_null, is_string)
            });
            self.about(&[a], is_string_or_null, || {
                format!("{text} != \\null ==> valid_read_string({text})")
            });
        }
        let is_fixed_cell = a.through.as_ref().is_none_or(|pointer| !pointer.varies());
        let before = Quantity {
            text: format!("\\at({}, LoopEntry)", a.text),
            values: [a.values[0]; 3],
            ..a.clone()
        };
        if a.varies() && !a.is_object && (is_fixed_cell || self.pointee(a).is_none()) {
            self.pair(a, &before);
        }
        for &(value, ty) in constants.iter().filter(|(_, ty)| a.varies() && *ty == a.ty) {
            let (sort, sign) = (self.generator.sort(ty), types.sign(ty));
            let (text, values) = (
                sign.number(value, sort.width()).to_string(),
                [self.generator.terms.constant(sort, value); 3],
            );
            self.pair(
                a,
                &Quantity {
                    text,
                    values,
                    through: None,
                    ..before.clone()
                },
            );
        }
    }

    fn is_cursor(&self, quantity: &Quantity) -> bool {
        quantity.varies() && self.generator.cursor_stride(quantity.values[1]).is_some()
    }

    fn pair(&mut self, a: &Quantity, b: &Quantity) {
        self.in_step(a, b);
        self.in_step(b, a);
        let types = self.generator.types;
        let is_pointer = self.pointee(a).is_some();
        if if is_pointer {
            self.pointee(a) != self.pointee(b)
        } else {
            a.ty != b.ty
        } {
            return;
        }
        let (left, right, both) = (Self::spelling(a), Self::spelling(b), [a, b]);
        let equal = self.combine(a.values, b.values, Generator::equal);
        self.about(&both, equal, || format!("{left} == {right}"));
        self.about(&both, equal.map(|it| !it), || format!("{left} != {right}"));
        if is_pointer && a.through.is_none() && b.through.is_none() {
            let is_null = a.values.map(|it| self.generator.is_null(it));
            let apart = self.combine(is_null, equal, |generator, is_null, equal| {
                generator.terms.or(is_null, !equal)
            });
            self.about(&both, apart, || {
                format!("{left} != \\null ==> {left} != {right}")
            });
        }
        if matches!(types[a.ty], Type::Int(..)) || self.is_cursor(a) || self.is_cursor(b) {
            for (x, y, [strict, weak]) in [(a, b, ["<", ">="]), (b, a, [">", "<="])] {
                let less = self.combine(x.values, y.values, |generator, x, y| match is_pointer {
                    true => generator.pointer_less(x, y),
                    false => generator.less(types.sign(a.ty), x, y),
                });
                self.about(&both, less, || format!("{left} {strict} {right}"));
                self.about(&both, less.map(|it| !it), || {
                    format!("{left} {weak} {right}")
                });
            }
        }
    }

    fn is_live(&mut self, pointer: &Quantity) -> Thrice {
        let kind = kind_of(
            self.generator.types,
            self.pointee(pointer).expect("it is a pointer"),
        );
        let mut values = pointer.values.into_iter();
        self.each(|generator| generator.is_live(kind, values.next().expect("there are three")))
    }
}
