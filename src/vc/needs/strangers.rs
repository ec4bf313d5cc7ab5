//! The need that unseen code leaves alone what the run does not show it.
//!
//! Such code may write whatever it can reach. If nothing that it is handed leads to a type, it is a *stranger* to the
//! objects of that type: it could find them only by pointers that it had before, and callers can see to it that it has none.

use rustc_hash::FxHashSet;

use super::Fitness;
use crate::base::Id;
use crate::ir::{Type, TypeId};
use crate::logic::{Node, Term};
use crate::vc::Need;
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
        if self.origins.shown.is_empty() {
            self.origins
                .shown
                .extend(self.outline.types_behind_callbacks());
        }
        let shown = shown.into_iter().chain(behind);
        self.origins.shown.extend(shown.map(|it| types[it]));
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
            && !self.origins.shown.contains(&owner)
    }

    /// Whether the pointer is a caller's that only strangers may have changed. A search counts any unseen code, which is
    /// seldom known to hand back the constants that it is shown.
    pub(in crate::vc) fn is_unlikely_constant(&mut self, pointer: Term) -> bool {
        let root = self.root_of(pointer).0;
        let Node::Apply(contents, owner) = self.terms.node(root) else {
            return false;
        };
        let Some(old) = self.before_foreign_write(contents, owner) else {
            return false;
        };
        let place = self.epoch_of(contents).zip(self.region_of(root));
        (self.is_searching()
            || place.is_some_and(|(epoch, region)| self.is_stranger_to(epoch, region)))
            && (self.is_from_entry(old) && self.may_need() || self.is_unlikely_constant(old))
    }

    /// Weakens each goal of safety by the runs in which a stranger changes a cell that the run goes on to read.
    pub(super) fn excuse_meddling(&mut self) {
        let Some(is_left_alone) = self.strangers_keep_off() else {
            return;
        };
        for goal in &mut self.findings.goals {
            let check = goal.check;
            if goal.claim.kind.depends_on_caller() && check.formula != Term::TRUE {
                goal.check.formula = self.terms.implies(is_left_alone, check.formula);
                self.findings.needs.push(Need {
                    check,
                    is_met: is_left_alone,
                    site: goal.claim.site,
                    value: is_left_alone,
                    fitness: Fitness::LeftAlone,
                    is_on_entry: true,
                });
            }
        }
    }

    /// A formula under which each such cell holds what it did before the call. Nothing if there is none.
    fn strangers_keep_off(&mut self) -> Option<Term> {
        (self.may_need() && !self.origins.strangers.is_empty()).then_some(())?;
        let goals = self.findings.goals.iter().map(|goal| goal.check.formula);
        let mut waiting = Vec::from_iter(goals.chain(self.paths.ends().map(|end| end.1)));
        let (mut seen, mut coin) = (FxHashSet::default(), None);
        while let Some(term) = waiting.pop().map(Term::positive) {
            if !seen.insert(term) {
                continue;
            }
            waiting.extend(self.terms.node(term).children());
            if let Node::Apply(contents, owner) = self.terms.node(term)
                && !self.terms.has_bound(term)
                && let Some((epoch, region)) = self.epoch_of(contents).zip(self.region_of(term))
                && self.is_stranger_to(epoch, region)
                && let Some(old) = self.before_foreign_write(contents, owner)
            {
                let coin = *coin.get_or_insert_with(|| self.coin("unseen code leaves it alone"));
                let is_same = self.terms.equal(term, old);
                let fact = self.terms.implies(coin, is_same);
                self.add_fact(fact);
                waiting.push(old);
            }
        }
        coin
    }
}
