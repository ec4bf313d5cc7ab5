//! Builds the state on entry, and checks that the function may be entered in it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::contents::{Contents, ones};
use super::machine::Machine;
use super::memory::width;
use super::outcome::{Fault, Step, illegal};
use super::{Object, Origin, Unknown, Witness};
use crate::ir::address::{self, ALLOCATIONS};
use crate::ir::*;

/// The first size and contents of each global that starts alike in every run, so that trials need not fill it again.
#[derive(Default)]
pub struct Tables(FxHashMap<GlobalId, (u64, Arc<Contents>)>);

impl<'p> Machine<'p, '_> {
    pub fn start(&mut self, entry: FunctionId, witness: &Witness) -> Step<'p> {
        let function = &self.program.functions[entry];
        let is_main = function.is_main();
        self.push_frame(entry, function.span)?;
        self.add_globals(is_main)?;
        for &object in &witness.objects {
            let is_struct = self
                .types
                .contains(object.ty, &|ty| self.types.record(ty).is_some());
            if object.address == 0 || object.address >= ALLOCATIONS || (is_main && is_struct) {
                return illegal(
                    format!(
                        "no such object can be live at {:#x} on entry",
                        object.address
                    ),
                    None,
                );
            }
            self.add_object(object, Origin::Entry)?;
        }
        for &write in &witness.memory {
            let is_open = match self.memory.near(write.address).map(|region| region.origin) {
                Some(Origin::Global(global)) => {
                    !holds_initial_value(&self.program.globals[global], is_main)
                }
                origin => origin == Some(Origin::Entry),
            };
            if is_open {
                self.apply(write);
            }
        }
        let mut passed = Vec::new();
        for (&parameter, argument) in function.parameters.iter().zip(&witness.arguments) {
            let local = &function.locals[parameter];
            if let (true, Ok(start)) = (local.in_memory, self.frame().locals[parameter]) {
                self.initialise(start as u64, argument);
                passed.push(start as u64);
                continue;
            }
            let value = argument.value & ones(width(self.types, local.ty));
            if self.dangles(local.ty, value) {
                return illegal(
                    format!("the parameter `{}` dangles on entry", local.name),
                    Some(function.span),
                );
            }
            self.frame_mut().locals[parameter] = Ok(value);
        }
        self.frame_mut().at_call = Some(self.snapshot()?);

        if let Some(contract) = &function.contract {
            self.assume_clauses(&contract.requires, "on entry")?;
            self.detached_on_entry = self
                .detached(&contract.detached_on_entry)?
                .map_err(|it| self.blame(it))?;
        }
        self.grant(entry)?;
        if !is_main && !self.is_admitted {
            let exempt = self.detached_on_entry.clone();
            self.assume_axioms(&exempt, "on entry")?;
            if self
                .dangling(&exempt, &passed)?
                .map_err(|unknown| self.blame(unknown))?
                .is_some()
            {
                return illegal("a pointer dangles on entry", Some(function.span));
            }
        }
        Ok(())
    }

    fn add_globals(&mut self, is_main: bool) -> Step<'p> {
        for (id, global) in self.program.globals.entries() {
            let start = address::of_global(id);
            if !self.memory.add(
                start,
                self.types.size(global.ty),
                Origin::Global(id),
                Some((global.ty, 1)),
            ) {
                return illegal(format!("the global `{}` is too large", global.name), None);
            }
        }
        for (id, global) in self.program.globals.entries() {
            if holds_initial_value(global, is_main) {
                self.initialise_global(id)?;
            }
        }
        Ok(())
    }

    fn initialise_global(&mut self, id: GlobalId) -> Step<'p> {
        let (start, mut is_alike) = (address::of_global(id), true);
        if let Some(table) = self.tables.0.get(&id) {
            let region = self.memory.near_mut(start).expect("it has just been added");
            (region.size, region.contents) = table.clone();
            return Ok(());
        }
        for initial in self.program.globals[id].initial.iter().flatten() {
            let (ty, value) = (initial.value.ty, self.annotation(&initial.value)?);
            let value = value.and_then(|value| self.memory.encode(self.types, ty, value));
            let is_numbered = self.memory.numbering.is_some()
                && !matches!(initial.value.kind, ExprKind::Constant(_));
            is_alike &= value.is_ok() && !is_numbered;
            let whole = BitField {
                shift: 0,
                width: self.types.size(ty) as u32 * 8,
            };
            let region = self.memory.near_mut(start).expect("it has just been added");
            let bits = initial.bits.unwrap_or(whole);
            // An initialised flexible array makes the object larger than its type.
            region.size = region
                .size
                .max(initial.offset + u64::from(bits.shift + bits.width).div_ceil(8));
            let contents = Arc::make_mut(&mut region.contents);
            contents.write(initial.offset, bits, value);
            if initial.count > 1 {
                let end = initial.end(self.types);
                let steps = contents.repeat(initial.offset..end, (bits.width / 8).into());
                region.size = region.size.max(end);
                self.spend(steps)?;
            }
        }
        if let Some(region) = self.memory.near(start).filter(|_| is_alike) {
            let table = (region.size, region.contents.clone());
            self.tables.0.insert(id, table);
        }
        Ok(())
    }

    pub fn add_object(
        &mut self,
        Object { address, ty, count }: Object,
        origin: Origin,
    ) -> Step<'p, u64> {
        if count == 0 || self.types[ty] == Type::Function {
            return illegal(format!("the block at {address:#x} holds no object"), None);
        }
        self.create(
            address,
            self.types.size(ty).saturating_mul(count),
            origin,
            Some((ty, count)),
        )
    }

    pub fn assume_clauses(&mut self, clauses: &'p [Clause], when: &str) -> Step<'p> {
        for clause in clauses.iter().filter(|clause| clause.trust.is_assumed()) {
            match self.annotation(&clause.condition)? {
                Ok(0) => {
                    return illegal(
                        format!("`{}` is false {when}", clause.text),
                        Some(clause.span),
                    );
                }
                Ok(_) => {}
                Err(Unknown::UNSPECIFIED) => {
                    return Err(super::Inconclusive::Unspecified(clause.span).into());
                }
                Err(unknown) => return Err(self.blame(unknown).into()),
            }
        }
        Ok(())
    }

    pub fn assume_axioms(&mut self, exempt: &super::claims::Exempt, when: &str) -> Step<'p> {
        match self
            .broken_axiom(exempt)?
            .map_err(|unknown| self.blame(unknown))?
        {
            Some(Fault::Axiom { position, .. }) => {
                let axiom = &self.program.axioms[position];
                illegal(
                    format!("the axiom `{}` is false {when}", axiom.text),
                    Some(axiom.span),
                )
            }
            _ => Ok(()),
        }
    }
}

fn holds_initial_value(global: &Global, is_main: bool) -> bool {
    global.initial.is_some() && (is_main || global.is_constant)
}
