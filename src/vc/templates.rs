//! The shapes of the invariants that are guessed: the function's own tests, and comparisons of what is in scope.

use rustc_hash::FxHashSet;

use super::Guessing;
use super::generator::Generator;
use super::guesses::{Guesser, Thrice};
use super::memory::{Access, kind_of};
use super::outline::instructions;
use crate::base::Id;
use crate::ir::{
    Comparison, Expr, ExprKind, FieldId, Function, InstructionKind, Place, PlaceKind, Role,
    Terminator, Type, TypeId,
};
use crate::logic::bits::{self, Operator, Sign};
use crate::logic::{Sort, Term};

const MOST_VARIABLES: usize = 12;
const MOST_FIELDS: usize = 24;
const MOST_TESTS: usize = 24;
const MOST_CONSTANTS: usize = 6;
const MOST_SOURCES: usize = 8;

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
    pub(super) fn templates(&mut self, level: Guessing) {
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

    /// Those that the loop changes come first.
    fn variables(&mut self) -> Vec<Quantity> {
        let mut found = Vec::new();
        let frames = self
            .generator
            .frames
            .iter()
            .rev()
            .filter(|frame| !frame.is_contract);
        let frames: Vec<_> = frames.map(|frame| (frame.function, frame.base)).collect();
        for (depth, (function, base)) in frames.into_iter().enumerate() {
            for (id, local) in self.generator.program.functions[function].locals.entries() {
                let values = self
                    .turn
                    .states
                    .each_ref()
                    .map(|state| state.variables.get(base + id.index()));
                let ([Some(a), Some(b), Some(c)], false) = (values, local.role == Role::Temporary)
                else {
                    continue;
                };
                let text = if local.role == Role::Superseded {
                    format!("\\at({}, Pre)", local.name)
                } else {
                    local.name.clone()
                };
                found.extend(self.variable(text, local.ty, [a, b, c], local.in_memory, depth > 0));
            }
        }
        for global in self.generator.memory.globals.clone() {
            let (address, global) = (
                self.generator.global_address(global),
                &self.generator.program.globals[global],
            );
            found.extend(
                self.variable(global.name.clone(), global.ty, [address; 3], true, false)
                    .filter(|_| !global.is_constant),
            );
        }
        for quantity in found.clone().into_iter().filter(Quantity::varies) {
            let text = format!("\\at({}, LoopEntry)", quantity.text);
            let values = [quantity.values[0]; 3];
            found.extend((values[0] != Term::NULL).then_some(Quantity {
                text,
                values,
                ..quantity
            }));
        }
        found.sort_by_key(|quantity| !quantity.varies());
        let mut seen = FxHashSet::default();
        found.retain(|it| seen.insert((it.values[1], it.ty)));
        found.truncate(MOST_VARIABLES);
        found
    }

    fn variable(
        &mut self,
        text: String,
        ty: TypeId,
        values: Thrice,
        in_memory: bool,
        is_foreign: bool,
    ) -> Option<Quantity> {
        let quantity = Quantity {
            text,
            ty,
            values,
            is_object: false,
            through: None,
            is_foreign,
        };
        let is_dead = in_memory
            && self.each(|generator| generator.is_live(super::memory::BYTE, values[0]))[1]
                == Term::FALSE;
        match self.generator.types[ty] {
            Type::Opaque(_) | Type::Array(..) => None,
            _ if is_dead => None,
            Type::Record(_) => Some(Quantity {
                is_object: true,
                ..quantity
            }),
            _ if in_memory => Some(Quantity {
                values: self.read(values.map(|it| Access::through(it, ty))),
                ..quantity
            }),
            _ => Some(quantity),
        }
    }

    fn read(&mut self, accesses: [Access; 3]) -> Thrice {
        let mut accesses = accesses.into_iter();
        self.each(|generator| generator.read(&[accesses.next().expect("there are three")], None))
    }

    fn mentioned_fields(&self) -> FxHashSet<FieldId> {
        fn note(place: &Place, fields: &mut FxHashSet<FieldId>) {
            if let PlaceKind::Field(outer, field) = &place.kind {
                fields.insert(*field);
                note(outer, fields);
            }
        }
        let (program, mut fields) = (self.generator.program, self.generator.memory.used_fields());
        let mut visit = |expression: &Expr| {
            if let ExprKind::Read(place) | ExprKind::AddressOf(place) = &expression.kind {
                note(place, &mut fields);
            }
        };
        for frame in &self.generator.frames {
            tests_of(&program.functions[frame.function], true)
                .for_each(|test| test.walk(&mut visit));
            instructions(&program.functions[frame.function])
                .for_each(|it| it.kind.walk(&mut visit));
        }
        fields
    }

    /// The scalars in what the quantity points at, and the structs that are embedded there.
    fn fields(&mut self, root: &Quantity, mentioned: &FxHashSet<FieldId>) -> Vec<Quantity> {
        let types = self.generator.types;
        let Some(ty) = self.pointee(root) else {
            return Vec::new();
        };
        let through = (!root.is_object).then(|| Box::new(root.clone()));
        let accesses = root.values.map(|pointer| Access::through(pointer, ty));
        let mut waiting = vec![(
            format!("{}{}", root.text, if root.is_object { "." } else { "->" }),
            accesses,
        )];
        let mut found = Vec::new();
        let mut add = |text, ty, values, is_object| {
            found.push(Quantity {
                text,
                ty,
                values,
                is_object,
                through: through.clone(),
                ..*root
            })
        };
        if !types.is_aggregate(ty)
            && self
                .generator
                .memory
                .aliasing
                .open
                .contains(&kind_of(types, ty))
        {
            add(format!("*{}", root.text), ty, self.read(accesses), false);
        }
        while let Some((prefix, accesses)) = waiting.pop() {
            let fields = types
                .record(accesses[0].ty)
                .into_iter()
                .flat_map(|record| &record.fields);
            for &id in
                fields.filter(|&id| mentioned.contains(id) || types.record(types[*id].ty).is_some())
            {
                let (field, accesses) = (
                    &types[id],
                    accesses.map(|access| access.select(id, &types[id])),
                );
                let text = format!("{prefix}{}", field.name);
                match types[field.ty] {
                    Type::Opaque(_) | Type::Array(..) => {}
                    Type::Record(_) if field.name.is_empty() => waiting.push((text, accesses)),
                    Type::Record(_) => {
                        waiting.push((format!("{text}."), accesses));
                        if mentioned.contains(&id) {
                            add(
                                text,
                                field.ty,
                                accesses.map(|access| self.generator.start_of(access)),
                                true,
                            );
                        }
                    }
                    _ => add(text, field.ty, self.read(accesses), false),
                }
            }
        }
        found
    }

    fn pointee(&self, quantity: &Quantity) -> Option<TypeId> {
        if quantity.is_object {
            Some(quantity.ty)
        } else {
            self.generator.types.pointee(quantity.ty)
        }
    }

    /// Guesses the function's assertions and their parts. Returns the integer constants that they compare with.
    fn tests(&mut self, level: Guessing, variables: &[Quantity]) -> Vec<(u128, TypeId)> {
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

    /// One quantity moves by so much at least, and so much at most, for each step that a counter takes.
    fn in_step(&mut self, mover: &Quantity, counter: &Quantity) {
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

    /// A loop that goes on while `a <= b` leaves `a <= b + 1`, and one that goes on while `a < b` leaves `a <= b`.
    fn relaxed_tests(&mut self) {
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

    /// A counter may reach its end just when a pointer does, and make up for what a field of the nodes loses on the way.
    fn counted_walks(&mut self, quantities: &[Quantity]) {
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

    /// While a variable that starts as a constant still has that value, the others may not have moved.
    fn first_turn(&mut self, variables: &[Quantity]) {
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
    fn sources(&mut self, variables: &[Quantity]) {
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

    fn is_live(&mut self, pointer: &Quantity) -> Thrice {
        let kind = kind_of(
            self.generator.types,
            self.pointee(pointer).expect("it is a pointer"),
        );
        let mut values = pointer.values.into_iter();
        self.each(|generator| generator.is_live(kind, values.next().expect("there are three")))
    }
}

fn unchanged(quantity: &Quantity) -> String {
    format!("{0} == \\at({0}, LoopEntry)", quantity.text)
}

/// What a function asserts or promises, and if asked for, what it branches on and assumes.
fn tests_of(function: &Function, with_branches: bool) -> impl Iterator<Item = &Expr> {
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
