//! Which of the run's blocks can still be found.

use std::collections::BTreeSet;

use super::machine::Machine;
use super::outcome::{Fault, Step};
use super::{Origin, Region, Unknown, Value};
use crate::ir::{Claim, ClaimKind, TypeId};

/// Any word that leads into a block keeps it, whatever its type, so that no leak is invented.
fn words(region: &Region) -> Vec<u64> {
    region.words().map(|(_, word)| word).collect()
}

fn words_at_any_byte(region: &Region) -> Vec<u64> {
    region.words_every(1).map(|(_, word)| word).collect()
}

impl<'p> Machine<'p, '_> {
    /// The starts of the regions that these addresses, the globals or what was live on entry lead to.
    pub fn anchored(&self, mut roots: Vec<u64>) -> BTreeSet<u64> {
        let is_root = |region: &&Region| match region.origin {
            Origin::Heap { .. } => region.owed_by.is_none(),
            origin => matches!(origin, Origin::Global(_) | Origin::Entry),
        };
        roots.extend(
            self.memory
                .regions()
                .filter(is_root)
                .map(|region| region.start),
        );
        let found = self.reach(roots.clone(), words);
        // Pointers that are not aligned are rare, and dear to look for.
        let is_lost = |it: &Region| it.owed_by.is_some() && !found.contains(&it.start);
        match self.memory.regions().any(is_lost) {
            true => self.reach(roots, words_at_any_byte),
            false => found,
        }
    }

    /// The running instruction has allocated the block that starts here.
    pub fn owe(&mut self, start: u64) {
        let site = self.frame().span;
        if let Some(region) = self.memory.near_mut(start) {
            region.owed_by = Some(site);
        }
    }

    /// Notes that an unknown value is made from these, which may be pointers.
    pub fn blur(&mut self, values: &[Value], unknown: Unknown) -> Unknown {
        let mut regions = (values.iter().flatten()).filter_map(|&it| self.memory.near(it as u64));
        if !self.scope.in_annotation && regions.any(|it| it.owed_by.is_some()) {
            self.blurred = Some(unknown);
        }
        unknown
    }

    /// Unseen code takes over all that these addresses lead to.
    pub fn hand_over(&mut self, addresses: Vec<u64>) {
        for start in self.reach(addresses, words) {
            if let Some(region) = self.memory.near_mut(start) {
                region.owed_by = None;
            }
        }
    }

    /// The pointers that the entry returns.
    pub fn result_words(&self) -> Vec<u64> {
        let frame = &self.frames[0];
        let Some(result) = frame.function.result else {
            return Vec::new();
        };
        let (local, value) = (
            &frame.function.locals[result],
            frame.locals[result].unwrap_or(0) as u64,
        );
        match self.memory.near(value) {
            Some(region) if local.in_memory => words(region),
            _ if self.types.pointee(local.ty).is_some() => vec![value],
            _ => Vec::new(),
        }
    }

    /// The run ends, by a return from the entry or at an `exit`.
    pub fn judge_lost_blocks(&mut self, is_exit: bool) -> Step<'p> {
        if self.holdings.is_some() || self.memory.regions().all(|it| it.owed_by.is_none()) {
            return Ok(());
        }
        let entry = &self.frames[0];
        let mut values = Vec::from_iter(entry.function.result.map(|result| entry.locals[result]));
        if is_exit {
            values.extend(self.frames.iter().flat_map(|frame| frame.locals.iter()));
        }
        // A number may stand for an address too.
        let as_address = |number| self.memory.decode(self.types, TypeId::VOID_POINTER, number);
        let roots = (values.iter().flatten()).flat_map(|&value| [value, as_address(value)]);
        let anchored = self.anchored(roots.map(|root| root as u64).collect());
        let lost = self
            .memory
            .regions()
            .filter(|region| !anchored.contains(&region.start));
        let lost = Vec::from_iter(lost.filter_map(|region| Some((region.start, region.owed_by?))));
        // A result that is not modelled may be the pointer that keeps a block.
        let doubt: Option<Unknown> = values
            .first()
            .and_then(|value| value.err())
            .filter(|_| !is_exit && self.returns_pointers())
            .or(self.blurred);
        for (start, site) in lost {
            self.judge(
                Claim::new(ClaimKind::Leak, site),
                doubt.map_or(Ok(Some(Fault::Leak(start))), Err),
            )?;
        }
        Ok(())
    }

    fn returns_pointers(&self) -> bool {
        let function = self.frames[0].function;
        function
            .result
            .is_some_and(|result| self.types.pointee(function.locals[result].ty).is_some())
    }
}
