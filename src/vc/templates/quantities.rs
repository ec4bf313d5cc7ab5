//! What a guess can speak of: the variables in scope, and their fields.

use rustc_hash::FxHashSet;

use super::Quantity;
use super::conditions::tests_of;
use crate::base::Id;
use crate::ir::{Expr, ExprKind, FieldId, Place, PlaceKind, Role, Type, TypeId};
use crate::logic::Term;
use crate::vc::guesses::{Guesser, Thrice};
use crate::vc::memory::{Access, kind_of};
use crate::vc::outline::instructions;

const MOST_VARIABLES: usize = 12;

impl<'a> Guesser<'_, '_, 'a> {
    /// Those that the loop changes come first.
    pub(super) fn variables(&mut self) -> Vec<Quantity> {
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
            && self.each(|generator| generator.is_live(crate::vc::memory::BYTE, values[0]))[1]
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

    pub(super) fn mentioned_fields(&self) -> FxHashSet<FieldId> {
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
    pub(super) fn fields(
        &mut self,
        root: &Quantity,
        mentioned: &FxHashSet<FieldId>,
    ) -> Vec<Quantity> {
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
}
