//! The objects of the C library that a program can see.

use super::{Declared, Linker};
use crate::ir::{Expr, Global, GlobalId, Initial, Place, PlaceKind, TypeId};

const STANDARD_STREAMS: [&str; 3] = ["stdin", "stdout", "stderr"];

impl<'a> Linker<'a> {
    /// Makes `stdin` and its kin point at streams of their own, for good unless the program assigns them.
    pub(super) fn define_standard_stream(&mut self, id: GlobalId, declared: Declared<'a>) {
        let (name, ty) = (declared.name(), self.program.globals[id].ty);
        let Some(pointee) = self
            .make
            .pointee(ty)
            .filter(|_| STANDARD_STREAMS.contains(&name))
        else {
            return;
        };
        let object = if self.make.size(pointee) == 0 {
            TypeId::BYTE
        } else {
            pointee
        };
        let stream = self.program.globals.push(Global {
            name: format!("*{name}"),
            ty: object,
            is_constant: false,
            is_volatile: false,
            is_private: true,
            is_sealed: false,
            initial: Some(Vec::new()),
        });
        let address = self
            .make
            .address(Place::new(PlaceKind::Global(stream), object));
        let is_changed = self.units.iter().any(|unit| {
            let mut changed = unit.uses.assigned.iter().chain(&unit.uses.addressed);
            changed.any(|&variable| unit.name(variable) == name)
        });
        let global = &mut self.program.globals[id];
        global.is_constant = !is_changed;
        global.initial = Some(vec![Initial {
            offset: 0,
            bits: None,
            value: self.make.convert(address, ty),
            count: 1,
        }]);
    }

    pub fn is_standard_stream(&self, id: GlobalId) -> bool {
        let global = &self.program.globals[id];
        global.is_constant && STANDARD_STREAMS.contains(&global.name.as_str())
    }

    /// The stream with this descriptor, if the program may have closed it.
    pub fn standard_stream(&mut self, number: usize) -> Option<Expr> {
        self.library.model("fclose")?;
        let global = self.global(self.symbols.external(STANDARD_STREAMS[number])?);
        Some(Expr::read(Place::new(
            PlaceKind::Global(global),
            self.program.globals[global].ty,
        )))
    }

    /// A pointer that the library keeps, such as the value of an environment variable.
    pub fn kept(&mut self, name: String, ty: TypeId) -> Place {
        let known = self
            .program
            .globals
            .entries()
            .find(|(_, global)| global.name == name);
        let global = known.map(|(id, _)| id).unwrap_or_else(|| {
            self.program.globals.push(Global {
                name,
                ty,
                is_constant: false,
                is_volatile: false,
                is_private: false,
                is_sealed: false,
                initial: None,
            })
        });
        Place::new(PlaceKind::Global(global), ty)
    }
}
