//! Writing many cells at once: struct assignment, `memset` and `memcpy`.

use super::fit::Fit;
use super::origin::Within;
use super::targets::{Target, Targets};
use super::{Access, Area, Cell, Class, EpochId, Provenance, Source};
use crate::base::Span;
use crate::ir::{Leaf, Type, TypeId};
use crate::logic::bits::Sign;
use crate::logic::{Sort, Term};
use crate::vc::ApproximationKind;
use crate::vc::generator::Generator;

/// A write of at most this many bytes goes cell by cell.
pub(super) const MOST_BYTES_LISTED: u64 = 1024;

#[derive(Debug, Clone)]
pub(super) enum Contents {
    Byte(Term),
    Copy(Targets),
    /// Values that unseen code makes.
    Anything,
}

impl Generator<'_> {
    pub(in crate::vc) fn assign_aggregate(
        &mut self,
        target: (&[Access], Option<Span>),
        source: (&[Access], Option<Span>),
    ) {
        let (types, sources) = (self.types, self.resolve(source.0, source.1));
        let large = target
            .0
            .first()
            .filter(|it| types.size(it.ty) > MOST_BYTES_LISTED)
            .and_then(|it| types.record(it.ty));
        let Some(record) = large.filter(|it| {
            !it.is_union
                && source.0.iter().chain(target.0).all(|access| {
                    types
                        .record(access.ty)
                        .is_some_and(|own| std::ptr::eq(own, *it))
                })
        }) else {
            return self.overwrite(target, &Contents::Copy(sources));
        };
        // Field by field, so that only its arrays need arithmetic.
        self.resolve(target.0, target.1);
        for &id in record
            .fields
            .iter()
            .filter(|&&id| !matches!(types[types[id].ty], Type::Array(_, None)))
        {
            let [to, from] = [target.0, source.0]
                .map(|side| Vec::from_iter(side.iter().map(|it| it.select(id, &types[id]))));
            if types.is_aggregate(types[id].ty) {
                self.assign_aggregate((&to, None), (&from, None));
            } else {
                let value = self.read(&from, None);
                self.write(&to, None, value);
            }
        }
    }

    pub(in crate::vc) fn zero_aggregate(&mut self, target: (&[Access], Option<Span>)) {
        let zero = self.terms.constant(Sort::Int(8), 0);
        self.overwrite(target, &Contents::Byte(zero));
    }

    /// Gives a place any contents, where it is valid.
    pub(in crate::vc) fn scramble(&mut self, accesses: &[Access]) {
        match accesses.first() {
            Some(access) if !self.types.is_aggregate(access.ty) => {
                let name = access.field.map_or("value".into(), |field| {
                    format!("new {}", self.types[field].name)
                });
                let value = self.any_value(&name, access.ty, Provenance::Run);
                self.write(accesses, None, value);
            }
            _ => self.overwrite((accesses, None), &Contents::Anything),
        }
    }

    /// Gives each scalar of a small object a value of its own. A large one keeps the garbage that it was born with.
    pub(in crate::vc) fn fill_with_values(
        &mut self,
        area: Area,
        name: &str,
        provenance: Provenance,
    ) {
        let (object, size) = (
            Within {
                start: area.start,
                ty: area.ty,
                class: area.class,
                offset: 0,
            },
            self.types.size(area.ty),
        );
        for leaf in self.types.leaves(area.ty, 0..size.min(MOST_BYTES_LISTED)) {
            let name = leaf.field.map_or(name.into(), |field| {
                format!("{name}.{}", self.types[field].name)
            });
            let value = self.any_value(&name, leaf.ty, provenance);
            let value = self
                .terms
                .resize(Sign::Unsigned, value, self.leaf_sort(leaf));
            self.write_leaf(Term::TRUE, object, leaf, value);
        }
    }

    fn overwrite(&mut self, (accesses, site): (&[Access], Option<Span>), contents: &Contents) {
        let Some(access) = accesses.first() else {
            return;
        };
        let (targets, size) = (
            self.resolve(accesses, site),
            self.long(self.types.size(access.ty)),
        );
        if !access.is_named {
            self.demand_writable(&targets, site);
        }
        self.write_bytes(&targets, size, contents, accesses);
    }

    /// `memset`, or with no byte a write of unknown bytes. `hint` is the type that the pointer had before it was cast.
    pub(in crate::vc) fn set_bytes(
        &mut self,
        (pointer, hint): (Term, TypeId),
        byte: Option<Term>,
        count: Term,
    ) {
        let targets = self.writable_bytes(pointer, hint, count);
        self.write_bytes(
            &targets,
            count,
            &byte.map_or(Contents::Anything, Contents::Byte),
            &[Access::through(pointer, hint)],
        );
    }

    pub(in crate::vc) fn copy_bytes(
        &mut self,
        target: (Term, TypeId),
        source: (Term, TypeId),
        count: Term,
    ) {
        let (sources, targets) = (
            self.byte_targets(source.0, source.1, count),
            self.writable_bytes(target.0, target.1, count),
        );
        self.write_bytes(
            &targets,
            count,
            &Contents::Copy(sources),
            &[Access::through(target.0, target.1)],
        );
    }

    /// Gives a run of objects any contents, whatever is really there.
    pub(in crate::vc) fn scramble_range(&mut self, area: Area, epoch: EpochId) {
        if self.fit(area.start, 0, area.ty) <= Fit::Conjured && !self.may_stray(area.start, area.ty)
        {
            return self.fill_and_echo(area, |_, _| Source::Anything(epoch));
        }
        self.only_if(area.condition, |this| {
            _ = this.as_annotation(|this| this.set_bytes((area.start, area.ty), None, area.size))
        });
    }

    pub(super) fn write_bytes(
        &mut self,
        targets: &[(Term, Target)],
        count: Term,
        contents: &Contents,
        by: &[Access],
    ) {
        let listed = self
            .terms
            .value(count)
            .map(|count| count as u64)
            .filter(|&count| count <= MOST_BYTES_LISTED);
        // All is read before anything is written, since source and target may overlap.
        let mut stores = Vec::new();
        for &(condition, target) in targets {
            match (target, listed) {
                (Target::Known(within), Some(count)) if self.is_listable(within, count) => {
                    let cells = self.new_cells(within, count, contents);
                    stores.extend(cells.into_iter().map(|store| (condition, within.ty, store)));
                }
                (Target::Known(within), _) => {
                    self.fill_bytes(condition, within, count, contents, by)
                }
                (Target::Unknown(pointer), _) => {
                    self.escape_contents(contents);
                    self.write_unknown(condition, by, pointer);
                }
            }
        }
        for (condition, outer, (cell, value)) in stores {
            self.store_and_echo(condition, outer, cell, value);
        }
    }

    /// Whether what lies past the end of the object is more of the same.
    pub(super) fn repeats(&mut self, within: Within) -> bool {
        let reach = self.reach(within.start);
        match self.enclosing(reach) {
            _ if self.types.is_flexible(within.ty) => false,
            Some(area) => area.repeats || area.ty != within.ty,
            None => true,
        }
    }

    fn is_listable(&mut self, within: Within, count: u64) -> bool {
        let size = self.types.size(within.ty).max(1);
        within.offset + count <= size || !self.repeats(within) || within.offset == 0
    }

    /// The objects that `count` bytes from `within` touch: each with the offset of those bytes that it starts at.
    fn pieces(&mut self, within: Within, count: u64) -> Vec<(Within, u64)> {
        let size = self.types.size(within.ty).max(1);
        let objects = if self.repeats(within) {
            (within.offset + count).div_ceil(size)
        } else {
            1
        };
        (0..objects)
            .map(|index| {
                (
                    Within {
                        start: self.terms.offset(within.start, index * size),
                        ..within
                    },
                    index * size,
                )
            })
            .collect()
    }

    fn new_cells(&mut self, within: Within, count: u64, contents: &Contents) -> Vec<(Cell, Term)> {
        let (first, end) = (within.offset, within.offset + count);
        let mut stores = Vec::new();
        for (object, at) in self.pieces(within, count) {
            for leaf in self
                .types
                .leaves(object.ty, first.saturating_sub(at)..end - at)
            {
                let (cell, leaf) = (
                    self.cell_of(object, leaf),
                    Leaf {
                        offset: at + leaf.offset,
                        ..leaf
                    },
                );
                let bytes = self.types.bit_range(leaf);
                let bytes = bytes.start / 8..bytes.end.div_ceil(8);
                let value = if first <= bytes.start && bytes.end <= end {
                    self.leaf_of(
                        contents,
                        Leaf {
                            offset: leaf.offset - first,
                            ..leaf
                        },
                    )
                } else {
                    let byte = |offset| Leaf {
                        offset,
                        ty: TypeId::BYTE,
                        field: None,
                    };
                    let written = bytes.start.max(first)..bytes.end.min(end);
                    let parts: Vec<_> = written
                        .map(|at| (byte(at), self.leaf_of(contents, byte(at - first))))
                        .collect();
                    let old = self.load(cell);
                    self.assemble(leaf, Some(old), &parts)
                };
                stores.push((cell, value));
            }
        }
        stores
    }

    pub(super) fn leaf_of(&mut self, contents: &Contents, leaf: Leaf) -> Term {
        let range = self.types.bit_range(leaf);
        match contents {
            Contents::Byte(byte) if self.terms.value(*byte) == Some(0) => {
                self.terms.constant(self.leaf_sort(leaf), 0)
            }
            Contents::Byte(byte) if !range.is_empty() => {
                let bytes = range.start / 8..range.end.div_ceil(8);
                let parts: Vec<_> = bytes
                    .map(|offset| {
                        (
                            Leaf {
                                offset,
                                ty: TypeId::BYTE,
                                field: None,
                            },
                            *byte,
                        )
                    })
                    .collect();
                self.assemble(leaf, None, &parts)
            }
            Contents::Copy(sources) => {
                let mut stepped: Targets = Targets::new();
                for &(condition, source) in sources {
                    let Target::Known(within) = source else {
                        stepped.push((condition, source));
                        continue;
                    };
                    let (at, size) = (
                        within.offset + leaf.offset,
                        self.types.size(within.ty).max(1),
                    );
                    let skipped = if at >= size && self.repeats(within) {
                        at / size * size
                    } else {
                        0
                    };
                    let within = Within {
                        start: self.terms.offset(within.start, skipped),
                        offset: at - skipped,
                        ..within
                    };
                    stepped.push((condition, Target::Known(within)));
                }
                self.read_targets(&stepped, Leaf { offset: 0, ..leaf })
            }
            _ => {
                let value = self.any_value("new value", leaf.ty, Provenance::Run);
                self.terms
                    .resize(Sign::Unsigned, value, self.leaf_sort(leaf))
            }
        }
    }

    /// Writes a long or unknown number of bytes, as one event.
    fn fill_bytes(
        &mut self,
        condition: Term,
        within: Within,
        size: Term,
        contents: &Contents,
        by: &[Access],
    ) {
        let start = self.terms.offset(within.start, within.offset);
        let first = self
            .types
            .leaves(within.ty, within.offset..within.offset + 1)
            .first()
            .copied();
        let array =
            first.filter(|leaf| leaf.offset == within.offset && !self.outline.has_union(within.ty));
        let array = array.filter(|leaf| {
            leaf.field
                .is_some_and(|it| matches!(self.types[self.types[it].ty], Type::Array(..)))
        });
        let array = array.filter(|_| {
            self.member_array(start)
                .is_some_and(|it| it.0.class(self.types).is_some())
        });
        let names_array = by[0].ty != TypeId::VOID && self.types.is_raw(by[0].ty);
        let (ty, class) = match array {
            // A write of unknown length that starts in an array stays there, or C does not define it.
            Some(leaf)
                if self.terms.value(size).is_none() && (within.offset > 0 || names_array) =>
            {
                (leaf.ty, leaf.field.map_or(within.class, Class::Field))
            }
            _ if within.offset == 0
                || !self.types.is_aggregate(self.types.element(within.ty))
                    && self.is_aligned(within) =>
            {
                (self.types.element(within.ty), within.class)
            }
            _ => {
                self.escape_contents(contents);
                return self.write_unknown(
                    condition,
                    by,
                    "a long write into the middle of a struct",
                );
            }
        };
        let area = Area {
            condition,
            start,
            ty,
            class,
            size,
            repeats: !self.types.is_flexible(ty),
        };
        let is_whole = self.is_multiple(size, ty)
            || self.types.is_flexible(ty) && self.terms.value(size).is_some();
        match contents {
            Contents::Byte(byte) if is_whole && self.terms.value(*byte) == Some(0) => {
                self.fill_and_echo(area, |_, _| Source::Zero)
            }
            &Contents::Byte(byte) if self.types.is_raw(ty) => {
                self.fill_and_echo(area, |_, _| Source::Byte(byte))
            }
            Contents::Copy(sources)
                if let Some(texts) =
                    self.texts(sources, size).filter(|_| self.types.is_raw(ty)) =>
            {
                // All is read before anything is written.
                let region = self.region(ty, class);
                let version = self.version(region);
                for (case, from, own) in texts {
                    let condition = self.terms.and(condition, case);
                    self.fill_and_echo(Area { condition, ..area }, |_, _| {
                        Source::Copy(from, version, Some(own))
                    });
                }
            }
            Contents::Copy(sources)
                if let [(_, Target::Known(from))] = sources[..]
                    && is_whole
                    && (self.types.element(from.ty), from.offset) == (ty, 0)
                    && (from.class == class || self.types.is_aggregate(ty)) =>
            {
                self.escape_all_held();
                let own = (!self.types.is_aggregate(ty)).then_some(from.class);
                self.fill_and_echo(area, |this, region| {
                    Source::Copy(from.start, this.version(region), own)
                });
            }
            _ => {
                self.escape_contents(contents);
                let epoch = self.memory.new_epoch();
                self.fill_and_echo(area, |_, _| Source::Anything(epoch));
                self.approximate(
                    ApproximationKind::Unmodelled(
                        "the contents that a long or variable write leaves".into(),
                    ),
                    self.span,
                    None,
                );
            }
        }
    }

    /// Each case of a source with its address and class, if `size` bytes from there are all characters.
    fn texts(&mut self, sources: &Targets, size: Term) -> Option<Vec<(Term, Term, Class)>> {
        let text = |&(case, source): &(Term, Target)| {
            let Target::Known(from) = source else {
                return None;
            };
            let (start, case) = (
                self.terms.offset(from.start, from.offset),
                if sources.len() == 1 { Term::TRUE } else { case },
            );
            let member = self
                .member_array(start)
                .and_then(|(member, offset)| Some((offset, self.long(member.size?))));
            // A check of the source has kept a copy of unknown length to its array, unless it is one of the whole struct.
            let is_checked = self.terms.value(size).is_none() && self.types.is_raw(from.ty);
            let stays = is_checked
                || member.is_none_or(|(offset, whole)| {
                    self.lies_within(offset, size, whole) == Term::TRUE
                });
            Some((case, start, self.class_of_text(start).filter(|_| stays)?))
        };
        sources.iter().map(text).collect()
    }

    fn is_aligned(&self, within: Within) -> bool {
        within
            .offset
            .is_multiple_of(self.types.size(self.types.element(within.ty)).max(1))
    }

    /// Copied pointers that are no longer followed may turn up anywhere.
    fn escape_contents(&mut self, contents: &Contents) {
        if let Contents::Copy(_) = contents {
            self.escape_all_held();
        }
    }
}
