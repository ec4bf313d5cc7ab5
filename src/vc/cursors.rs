//! Pointers that a loop moves along an array.
//!
//! At the head of the loop such a *cursor* is an element of that array at an unknown index, and not an opaque pointer. All
//! that is known of the array's elements then applies to it, and comparing it is comparing indices.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Loop;
use super::generator::Generator;
use super::memory::{Cell, Event, Version};
use super::state::State;
use crate::ir::TypeId;
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Node, Sort, Term};

/// A turn that can move a cursor in more ways than this is taken to move it anywhere in its array.
const MOST_CHOICES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Home {
    Variable(usize),
    Cell(Cell),
}

/// Which ways a turn may move a cursor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Heading {
    forwards: bool,
    backwards: bool,
}

/// The indices of all the cursors of a run.
#[derive(Debug, Default)]
pub struct Indices {
    all: FxHashSet<Term>,
    /// The number of elements in each distance from a cursor, with their size.
    counts: FxHashMap<Term, (Term, u64)>,
}

/// The cursors of one loop, found by running it.
#[derive(Default)]
pub struct Cursors {
    found: Vec<(Home, Heading)>,
    /// The index of each. All trials share it.
    indices: Vec<(Home, Term)>,
    /// Those that some turn does not merely move.
    refused: Vec<Home>,
    /// The pointers that change from turn to turn, with their values at the head in the latest trial.
    at_head: Vec<(Home, TypeId, Term)>,
}

/// A pointer as `root + index * stride`.
#[derive(Debug, Clone, Copy)]
struct Position {
    root: Term,
    index: Term,
}

impl Generator<'_> {
    fn held_in(&mut self, home: Home, state: &State) -> Option<Term> {
        match home {
            Home::Variable(slot) => state.variables.get(slot),
            Home::Cell(cell) => Some(self.load_from(state.heap.version(cell.region), cell)),
        }
    }

    /// Puts the cursors in a state that stands for the head of the loop, and whose cells were set from `first` on.
    pub(super) fn place_cursors(
        &mut self,
        cursors: &mut Cursors,
        cycle: &Loop,
        on_entry: &State,
        first: Version,
    ) {
        let locals = &self.function().locals;
        let variables = cycle.assigned.iter().filter(|&&id| !locals[id].in_memory);
        let mut homes =
            Vec::from_iter(variables.map(|&id| (Home::Variable(self.slot(id)), locals[id].ty)));
        for event in self.memory.history.events_since(first) {
            if let Event::Store(cell, _) = event {
                homes.push((Home::Cell(cell), self.memory.regions[cell.region].ty));
            }
        }
        cursors.at_head.clear();
        for (home, ty) in homes {
            let Some(ty) = self
                .types
                .pointee(ty)
                .filter(|&ty| ty != TypeId::VOID && self.types.size(ty) > 0)
            else {
                continue;
            };
            if let Some(&(_, heading)) = cursors.found.iter().find(|&&(known, _)| known == home)
                && let Some(start) = self.held_in(home, on_entry)
            {
                let known = cursors.indices.iter().find(|&&(known, _)| known == home);
                let index = known.map_or_else(
                    || self.terms.fresh("index", Sort::Int(64), None),
                    |&(_, index)| index,
                );
                cursors.indices.push((home, index));
                let pointer = self.any_cursor(start, index, ty, heading);
                match home {
                    Home::Variable(slot) => self.now.variables.set(slot, Some(pointer)),
                    Home::Cell(cell) => {
                        // Each real write is checked where it is made.
                        let checks_writes = std::mem::take(&mut self.checks_writes);
                        self.store(Term::TRUE, cell, pointer);
                        self.checks_writes = checks_writes;
                    }
                }
            }
            let value = self.held_in(home, &self.now.clone());
            cursors.at_head.extend(value.map(|value| (home, ty, value)));
        }
    }

    /// After a turn: notes which pointers it has only moved. Says whether that is news, which calls for another trial.
    pub(super) fn review_cursors(&mut self, cursors: &mut Cursors) -> bool {
        let (now, mut is_news) = (self.now.clone(), false);
        for &(home, ty, before) in cursors.at_head.iter().filter(|_| now.is_reached) {
            let (after, stride) = (
                self.held_in(home, &now).map(|after| self.refine(after)),
                self.types.size(ty),
            );
            after
                .into_iter()
                .for_each(|after| self.locate_element(after, ty));
            let mut row_of = |pointer| self.unmark(pointer).1.map(|row| (row.case, row.start));
            let indices = (after.filter(|&after| row_of(after) == row_of(before)))
                .and_then(|after| self.positions_of([before, after], stride));
            let heading = indices.map(|[before, after]| self.heading(before.index, after.index));
            match (
                cursors.found.iter().position(|&(known, _)| known == home),
                heading,
            ) {
                (Some(position), None) => {
                    cursors.found.remove(position);
                    cursors.refused.push(home);
                }
                (
                    Some(position),
                    Some(Heading {
                        forwards,
                        backwards,
                    }),
                ) => {
                    let known = &mut cursors.found[position].1;
                    let both = Heading {
                        forwards: forwards || known.forwards,
                        backwards: backwards || known.backwards,
                    };
                    if std::mem::replace(known, both) == both {
                        continue;
                    }
                }
                (None, Some(heading))
                    if heading != Heading::default() && !cursors.refused.contains(&home) =>
                {
                    cursors.found.push((home, heading))
                }
                _ => continue,
            }
            is_news = true;
        }
        is_news
    }

    fn heading(&mut self, before: Term, after: Term) -> Heading {
        let mut heading = Heading::default();
        let choices = self.alternatives(after, MOST_CHOICES);
        for (_, index) in choices.unwrap_or_else(|| vec![(Term::TRUE, after)]) {
            let step = self.terms.binary(Operator::Subtract, index, before);
            let step = self.terms.value(step).map(|step| step as i64);
            heading.forwards |= step.is_none_or(|step| step > 0);
            heading.backwards |= step.is_none_or(|step| step < 0);
        }
        heading
    }

    /// Nothing unless both lie a whole number of strides from one root.
    fn positions_of(&mut self, pointers: [Term; 2], stride: u64) -> Option<[Position; 2]> {
        let known = &mut FxHashMap::default();
        let [a, b] = pointers.map(|pointer| self.position(pointer, stride, known));
        (a.root == b.root).then_some([a, b])
    }

    fn position(
        &mut self,
        pointer: Term,
        stride: u64,
        known: &mut FxHashMap<Term, Position>,
    ) -> Position {
        let pointer = self.unmark(pointer).0;
        if let Some(&position) = known.get(&pointer) {
            return position;
        }
        let (base, offset) = match self.terms.value(pointer) {
            Some(_) => {
                let (block, offset) = self.root_of(pointer);
                (block, self.terms.value(offset).unwrap_or(0) as u64)
            }
            None => self.terms.split_offset(pointer),
        };
        let mut position = Position {
            root: base,
            index: self.long(0),
        };
        if let Some((first, index, _)) = self.element_at(base).filter(|&(.., own)| own == stride) {
            let outer = self.position(first, stride, known);
            position = Position {
                root: outer.root,
                index: self.terms.binary(Operator::Add, index, outer.index),
            };
        } else if let Node::Ite(condition, a, b) = self.terms.node(base) {
            let [a, b] = [a, b].map(|side| self.position(side, stride, known));
            if a.root == b.root {
                position = Position {
                    index: self.terms.ite(condition, a.index, b.index),
                    ..a
                };
            }
        }
        position.root = self.terms.offset(
            position.root,
            (offset as i64).rem_euclid(stride as i64) as u64,
        );
        position.index = self.terms.offset(
            position.index,
            (offset as i64).div_euclid(stride as i64) as u64,
        );
        known.insert(pointer, position);
        position
    }

    /// The start and the index of the element that has the address, in the array of `ty` at `array`, if it is made from that.
    pub(super) fn element_of(
        &mut self,
        array: Term,
        ty: TypeId,
        address: Term,
    ) -> Option<(Term, Term)> {
        let (stride, known) = (self.types.size(ty), &mut FxHashMap::default());
        (stride > 0 && self.terms.value(address).is_none()).then_some(())?;
        let [array, inside] = [array, address].map(|pointer| self.position(pointer, stride, known));
        let gap = self
            .terms
            .binary(Operator::Subtract, inside.root, array.root);
        let gap = Some(self.terms.value(gap)? as i64).filter(|gap| gap.unsigned_abs() < stride)?;
        let index = self
            .terms
            .binary(Operator::Subtract, inside.index, array.index);
        let (whole, within) = (gap.div_euclid(stride as i64), gap.rem_euclid(stride as i64));
        Some((
            self.terms.offset(address, -within as u64),
            self.terms.offset(index, whole as u64),
        ))
    }

    /// The first element, the index and the stride.
    fn element_at(&self, pointer: Term) -> Option<(Term, Term, u64)> {
        let (first, scaled) = self.scaled_index(pointer)?;
        Some(match self.terms.node(scaled) {
            Node::Binary(Operator::Multiply, index, stride)
                if let Some(stride) = self.terms.value(stride) =>
            {
                (first, index, stride as u64)
            }
            _ => (first, scaled, 1),
        })
    }

    /// Wherever any number of turns may have moved a pointer.
    fn any_cursor(&mut self, first: Term, index: Term, ty: TypeId, heading: Heading) -> Term {
        let ((first, row), stride) = (self.unmark(first), self.types.size(ty));
        let start = self.position(first, stride, &mut FxHashMap::default());
        // It has no other bounds, so `p++` may wrap, and ends a loop only if a test stops it.
        let bounds = [
            (start.index, index, !heading.backwards),
            (index, start.index, !heading.forwards),
        ];
        for (low, high, _) in bounds.into_iter().filter(|&(.., holds)| holds) {
            let is_outside = self.terms.less(Sign::Signed, high, low);
            self.assume(!is_outside, "the loop moves the pointer so");
        }
        self.numbers.indices.all.insert(index);
        self.findings.has_index_arithmetic = true;
        let steps = row.map(|_| self.terms.binary(Operator::Subtract, index, start.index));
        let row = steps.and_then(|steps| self.along(row, steps, stride));
        let address = self.advance_like(start.root, index, ty, None, first);
        self.mark(address, row)
    }

    /// Makes what is known of all elements apply to one that a cursor has been moved to, such as `p[-1]`.
    pub(super) fn locate_element(&mut self, pointer: Term, ty: TypeId) {
        let (pointer, stride) = (self.unmark(pointer).0, self.types.size(ty));
        if self.cursor_stride(pointer) != Some(stride) || self.terms.has_bound(pointer) {
            return;
        }
        let Position { root, index } = self.position(pointer, stride, &mut FxHashMap::default());
        self.note_index(index);
        let scaled = self.with_constant(Operator::Multiply, index, stride.into());
        let element = self.terms.binary(Operator::Add, root, scaled);
        let fact = self.terms.equal(pointer, element);
        self.add_fact(fact);
    }

    /// Whether the pointers are equal, if one is a cursor in the other's array.
    pub(super) fn cursors_meet(&mut self, a: Term, b: Term) -> Option<Term> {
        let [a, b] = self.cursor_indices(a, b)?;
        let cases = [
            self.equal(a, b),
            self.less(Sign::Signed, a, b),
            self.less(Sign::Signed, b, a),
        ];
        // Normal forms do not split a disequality by themselves.
        let fact = self.terms.any(cases);
        if !self.terms.has_bound(fact) {
            self.add_fact(fact);
        }
        Some(cases[0])
    }

    /// `a - b` in bytes, if one is a cursor in the other's array.
    pub(super) fn cursor_distance(&mut self, a: Term, b: Term) -> Option<Term> {
        let stride = self.cursor_stride(a).or_else(|| self.cursor_stride(b))?;
        let [a, b] = self.cursor_indices(a, b)?;
        let count = self.terms.binary(Operator::Subtract, a, b);
        let bytes = self.with_constant(Operator::Multiply, count, stride.into());
        self.numbers.indices.counts.insert(bytes, (count, stride));
        Some(bytes)
    }

    /// The quotient, if it turns such a distance back into a number of elements.
    pub(super) fn cursor_count(&self, bytes: Term, size: Term) -> Option<Term> {
        let &(count, stride) = self.numbers.indices.counts.get(&bytes)?;
        (self.terms.value(size) == Some(stride.into())).then_some(count)
    }

    /// The size of the elements, if the pointer is made from a cursor.
    pub(super) fn cursor_stride(&self, mut pointer: Term) -> Option<u64> {
        loop {
            let base = self.terms.split_offset(pointer).0;
            pointer = match (self.element_at(base), self.terms.node(base)) {
                (Some((_, index, stride)), _) if self.numbers.indices.all.contains(&index) => {
                    return Some(stride);
                }
                (Some((first, ..)), _) | (_, Node::Ite(_, first, _)) => first,
                _ => return None,
            };
        }
    }

    /// Two numbers that are equal, or ordered, as the pointers are. Nothing unless one is a cursor in the other's array.
    fn cursor_indices(&mut self, a: Term, b: Term) -> Option<[Term; 2]> {
        let stride = self.cursor_stride(a).or_else(|| self.cursor_stride(b))?;
        Some(
            self.positions_of([a, b], stride)?
                .map(|position| position.index),
        )
    }

    /// The same for an ordering, which C defines only within one array. The other pointer is measured from the cursor's root.
    pub(super) fn cursor_ranks(&mut self, a: Term, b: Term) -> Option<[Term; 2]> {
        // Any two elements will do, since a cursor is no cursor yet when its loop is entered.
        let stride_of = |pointer| Some(self.element_at(self.terms.split_offset(pointer).0)?.2);
        let stride = self
            .cursor_stride(a)
            .or_else(|| self.cursor_stride(b))
            .or_else(|| stride_of(a).or(stride_of(b)))?;
        if let Some(positions) = self.positions_of([a, b], stride) {
            return Some(positions.map(|position| position.index));
        }
        let is_first = self.cursor_stride(a).is_some();
        let (cursor, other) = if is_first { (a, b) } else { (b, a) };
        let stride = self.cursor_stride(cursor)?;
        let Position { root, index } = self.position(cursor, stride, &mut FxHashMap::default());
        let distance = self.distance(other, root);
        let is_whole = stride == 1
            || [root, other].into_iter().all(|pointer| {
                self.alignment(pointer)
                    .is_some_and(|alignment| alignment % stride == 0)
            });
        let ranks = match is_whole {
            true => [
                index,
                self.with_constant(Operator::Divide(Sign::Signed), distance, stride.into()),
            ],
            false => [
                self.with_constant(Operator::Multiply, index, stride.into()),
                distance,
            ],
        };
        Some(if is_first {
            ranks
        } else {
            [ranks[1], ranks[0]]
        })
    }
}
