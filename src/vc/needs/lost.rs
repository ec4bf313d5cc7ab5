//! The bounds of the pointers that a loop or a call has made opaque.
//!
//! Such a pointer may stand for one into a member array or a row, which is known only once the run is over. Each access
//! through it then gets a further goal for each such array.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fitness, Use};
use crate::ir::{Type, TypeId};
use crate::logic::{Node, Sort, Term};
use crate::vc::conditions::{Check, Goal};
use crate::vc::generator::Generator;
use crate::vc::memory::{EpochId, RegionId, kind_of};
use crate::vc::paths::PathId;

/// A pointer into an array, for which an opaque one may stand.
#[derive(Clone, Copy)]
struct Bound {
    /// When it does, as far as that can be said.
    case: Term,
    /// Nothing if a loop has moved it since.
    offset: Option<Term>,
    size: Term,
    /// Where a loop has let go of it.
    path: Option<PathId>,
}

impl Generator<'_> {
    pub(super) fn claim_lost_bounds(&mut self) {
        let (mut known, mut unbounded) = (FxHashMap::default(), FxHashSet::default());
        for index in 0..self.findings.goals.len() {
            let Goal { usage, check, .. } = self.findings.goals[index];
            let Some(usage) = usage.filter(|it| self.terms.sort(it.value) == Sort::Pointer) else {
                continue;
            };
            for (base, offset) in self.sources(usage.value) {
                let address = self.terms.offset(base, offset);
                let (root, distance) = self.root_of(address);
                let bounds = known
                    .entry(root)
                    .or_insert_with(|| self.bounds_of(root, &mut unbounded));
                for bound in bounds.clone() {
                    let count = match usage.fitness {
                        Fitness::Extends(Some(count)) => count,
                        Fitness::Valid => self.long(self.types.size(self.declared_pointee(root))),
                        _ => continue,
                    };
                    let is_it = self.terms.equal(usage.value, address);
                    let case = self.terms.all([usage.guard, is_it, bound.case]);
                    let (check, usage) =
                        self.within_bound(bound, (distance, count), case, check, usage);
                    let (goal, usage) = (self.findings.goals[index].clone(), Some(usage));
                    let is_needed = check.formula != Term::TRUE;
                    (self.findings.goals).extend(is_needed.then_some(Goal {
                        check,
                        usage,
                        ..goal
                    }));
                }
            }
        }
    }

    fn within_bound(
        &mut self,
        bound: Bound,
        (distance, count): (Term, Term),
        case: Term,
        Check { path, .. }: Check,
        usage: Use,
    ) -> (Check, Use) {
        let offset = self.sum([(bound.offset.unwrap_or(bound.size), 1), (distance, 1)]);
        let holds = match bound.offset {
            Some(_) => self.lies_within(offset, count, bound.size),
            None => Term::FALSE,
        };
        // An unknown offset from another turn is known only on the path of that turn.
        let is_unknown = bound
            .offset
            .is_some_and(|it| self.terms.value(it).is_none());
        let check = match bound
            .path
            .filter(|&it| is_unknown && !self.paths.starts_with(path, it))
        {
            Some(path) => Check {
                path,
                formula: holds,
            },
            None => Check {
                path,
                formula: self.terms.implies(case, holds),
            },
        };
        let (value, fitness) = match holds {
            Term::FALSE => (self.long(0), Fitness::Count),
            _ => self.need_of_range(offset, count, bound.size),
        };
        (
            check,
            Use {
                value,
                fitness,
                ..usage
            },
        )
    }

    /// `unbounded` has the regions in which no pointer to a type has been found to have any, so that each is gone through once.
    fn bounds_of(
        &mut self,
        root: Term,
        unbounded: &mut FxHashSet<(RegionId, TypeId)>,
    ) -> Vec<Bound> {
        let (types, mut bounds) = (self.types, Vec::new());
        let ty = Some(self.declared_pointee(root)).filter(|&it| it != TypeId::VOID);
        let ty = ty.unwrap_or(TypeId::BYTE);
        let is_array =
            |it| matches!(types[it], Type::Array(..)) && kind_of(types, it) == kind_of(types, ty);
        let mut regions = FxHashSet::default();
        let mut stood_for = |this: &mut Self, root, shift: Option<u64>| {
            if let Some(sightings) = this.origins.turning.get(&root) {
                return Vec::from_iter(sightings.iter().map(|it| (it.value, shift, Some(it.path))));
            }
            let is_new = |&region: &RegionId| {
                !unbounded.contains(&(region, ty)) && regions.insert((region, shift))
            };
            let region = this.changed_region(root).filter(is_new);
            let stores = region.iter().flat_map(|&region| {
                let all = this.memory.pointer_stores.iter();
                all.filter(move |it| it.0.region == region)
            });
            stores.map(|&(_, value)| (value, shift, None)).collect()
        };
        let mut waiting = stood_for(self, root, Some(0));
        if waiting.is_empty()
            || self.memory.rows.is_empty() && !types.fields.iter().any(|it| is_array(it.ty))
        {
            return bounds;
        }
        // A value that comes round again at another distance has been moved by any amount.
        let mut seen = FxHashMap::from_iter([(root, Some(0))]);
        while let Some((value, mut shift, path)) = waiting.pop() {
            match seen.get(&value) {
                Some(&known) if known == shift || known.is_none() => continue,
                Some(_) => shift = None,
                None => {}
            }
            seen.insert(value, shift);
            let (base, step) = self.terms.split_offset(value);
            let further = |step: u64| shift.map(|it| it.wrapping_add(step));
            let array = match self.terms.node(base) {
                Node::Ite(mark, address, _) if let Some(row) = self.memory.rows.named_by(mark) => {
                    Some((address, row.offset, row.size))
                }
                Node::Ite(_, a, b) => {
                    waiting.extend([a, b].map(|side| (side, further(step), path)));
                    continue;
                }
                _ => self
                    .place_in_member(value, ty)
                    .map(|(offset, size)| (value, offset, size)),
            };
            if let Some((address, offset, size)) = array {
                let case = match shift.filter(|_| self.is_path(address)) {
                    Some(shift) => {
                        let address = self.terms.offset(address, shift);
                        self.terms.equal(root, address)
                    }
                    None => Term::TRUE,
                };
                let offset = shift.map(|shift| self.terms.offset(offset, shift));
                bounds.push(Bound {
                    case,
                    offset,
                    size,
                    path,
                });
            } else {
                let (earlier, distance) = self.root_of(value);
                let shift = self.terms.value(distance).and_then(|it| further(it as u64));
                waiting.extend(stood_for(self, earlier, shift));
            }
        }
        if bounds.is_empty() {
            unbounded.extend(regions.into_iter().map(|(region, _)| (region, ty)));
        }
        bounds
    }

    /// The region that a value is read from, if the run may have changed it in ways that are not followed.
    fn changed_region(&mut self, value: Term) -> Option<RegionId> {
        let Node::Apply(contents, _) = self.terms.node(value) else {
            return None;
        };
        self.epoch_of(contents).filter(|&it| it != EpochId::ENTRY)?;
        self.region_of(value)
    }
}
