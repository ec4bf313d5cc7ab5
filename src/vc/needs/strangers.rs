//! The need that unseen code leaves alone what the run does not show it.
//!
//! Such code may write whatever it can reach. If nothing that it is handed leads to a type, it is a *stranger* to the
//! objects of that type: it could find them only by pointers that it had before, and callers can see to it that it has none.

use rustc_hash::FxHashSet;

use super::Fitness;
use crate::base::Id;
use crate::ir::{Type, TypeId};
use crate::logic::{Node, Sort, Term};
use crate::vc::Need;
use crate::vc::calls::Argument;
use crate::vc::generator::Generator;
use crate::vc::memory::{EpochId, Region, RegionId};

#[derive(Default)]
pub struct Strangers {
    /// Those of the calls in which none of the program's own functions can have run, and that no contract describes.
    epochs: FxHashSet<EpochId>,
    /// The types of all that unseen code can find.
    shown: FxHashSet<Type>,
    /// The pointers that the run has let go of and that have not been looked at, each with what its holder points at.
    pub loose: Vec<(Term, TypeId)>,
    /// The casts between pointers in the code, by what they point at. They are listed at the first call.
    casts: Option<Vec<[TypeId; 2]>>,
    /// Those of the branches that could go either way.
    pub conditions: Vec<Term>,
}

impl Generator<'_> {
    /// Notes the types that unseen code can find, once it has been handed the arguments and has made the result.
    pub(in crate::vc) fn note_shown(&mut self, arguments: &[Argument], result: Option<TypeId>) {
        let (types, outline) = (self.types, self.outline);
        let mut roots = Vec::from_iter(self.types_shown(arguments));
        roots.extend(result.and_then(|it| types.pointee(it)));
        for argument in arguments {
            if let Argument::Scalar(value, ty) = *argument
                && types.pointee(ty).is_some()
            {
                roots.extend(self.types_behind(value));
            }
        }
        // No type leads to an object that is held by a pointer to a part of it, or to something else.
        for (pointer, pointee) in std::mem::take(&mut self.origins.strangers.loose) {
            let behind = self.types_behind(pointer).into_iter();
            roots.extend(behind.filter(|&it| it != pointee && it != TypeId::VOID));
        }
        let (Strangers { shown, casts, .. }, entry) =
            (&mut self.origins.strangers, self.frames[0].function);
        let casts = casts.get_or_insert_with(|| {
            roots.extend(outline.types_behind_callbacks());
            outline.casts_within(entry)
        });
        while !roots.is_empty() {
            shown.extend(
                types
                    .reachable_from(roots.into_iter())
                    .into_iter()
                    .map(|it| types[it]),
            );
            let made = casts.extract_if(.., |cast| shown.contains(&types[cast[0]]));
            roots = made.map(|cast| cast[1]).collect();
        }
    }

    /// What a turn lets go of after a call, the call of the next turn may find.
    pub(in crate::vc) fn show_to_next_turn(&mut self) {
        if !self.origins.strangers.epochs.is_empty() {
            self.note_shown(&[], None);
        }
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
            self.origins.strangers.epochs.extend(epochs);
        }
    }

    pub(super) fn is_stranger_to(&self, epoch: EpochId, region: RegionId) -> bool {
        let (types, Region { field, ty, .. }) = (self.types, self.memory.regions[region]);
        let owner = field.map_or(types[ty], |it| Type::Record(types[it].record));
        self.origins.strangers.epochs.contains(&epoch)
            && !self.numbers.converts_pointers()
            && !self.origins.strangers.shown.contains(&owner)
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

    /// A formula under which each such cell holds what it did before the call, unless the code tests it. Nothing if there is none.
    fn strangers_keep_off(&mut self) -> Option<Term> {
        (self.may_need() && !self.origins.strangers.epochs.is_empty()).then_some(())?;
        // Code that tests a cell after a call expects that it may have changed.
        let tests = self.origins.tested.iter().map(|it| it.0);
        let tests = tests.chain(self.origins.strangers.conditions.iter().copied());
        let mut tested = FxHashSet::default();
        self.terms.subterms(tests, |it| {
            tested.insert(it) && !matches!(self.terms.node(it), Node::Apply(..))
        });
        // A counterexample in which a stranger relinks a structure would convince no one.
        tested.retain(|&it| !self.is_searching() || self.terms.sort(it) != Sort::Pointer);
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
                && !tested.contains(&term)
                && !self.origins.is_compared(self.terms.split_offset(owner).0)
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
