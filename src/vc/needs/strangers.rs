//! The need that unseen code leaves alone what the run does not show it.
//!
//! Such code may write whatever it can reach. If nothing that it is handed leads to a type, it is a *stranger* to the
//! objects of that type: it could find them only by pointers that it had before, and callers can see to it that it has none.

use crate::base::Id;
use crate::ir::{Type, TypeId};
use crate::logic::Term;
use crate::vc::calls::Argument;
use crate::vc::generator::Generator;
use crate::vc::memory::{EpochId, Region, RegionId};

impl Generator<'_> {
    /// Notes the types that a call of unseen code can find. A `void *` leads to what the run has made it from.
    pub(in crate::vc) fn note_shown(&mut self, arguments: &[Argument]) {
        let types = self.types;
        let is_raw = |ty| types.pointee(ty).is_some_and(|it| types.is_raw(it));
        let passed = arguments.iter().filter_map(|argument| match *argument {
            Argument::Scalar(value, ty) => types.pointee(ty).map(|_| value),
            _ => None,
        });
        let stores = self.memory.pointer_stores.iter();
        let stored = stores.filter(|it| is_raw(self.memory.regions[it.0.region].ty));
        let pointers = Vec::from_iter(passed.chain(stored.map(|it| it.1)));
        let behind = pointers.into_iter().flat_map(|it| self.types_behind(it));
        let behind = types.reachable_from(behind);
        let shown = self.types_shown(arguments);
        self.origins.shown.extend(shown.into_iter().chain(behind));
    }

    /// Those of the whole objects that the pointer may lead into.
    fn types_behind(&mut self, pointer: Term) -> Vec<TypeId> {
        let sources = self.sources(pointer);
        let whole = |(source, _)| {
            let (root, reach) = (self.root_of(source).0, self.reach(source));
            let block = self.enclosing(reach);
            block.map_or(self.declared_pointee(root), |area| area.ty)
        };
        sources.into_iter().map(whole).collect()
    }

    /// Notes a call of code from outside, which has made the epochs from `first` on.
    pub(in crate::vc) fn note_stranger(&mut self, first: usize, arguments: &[Argument]) {
        if self.callbacks_of(arguments).is_empty() {
            let epochs = (first..self.memory.epochs.len()).map(EpochId::new);
            self.origins.strangers.extend(epochs);
        }
    }

    pub(super) fn is_stranger_to(&self, epoch: EpochId, region: RegionId) -> bool {
        let (types, Region { field, ty, .. }) = (self.types, self.memory.regions[region]);
        let owner = field.map_or(types[ty], |it| Type::Record(types[it].record));
        self.origins.strangers.contains(&epoch)
            && !self.numbers.converts_pointers()
            && self.origins.shown.iter().all(|&it| types[it] != owner)
    }
}
