//! The lengths of strings, found as the contents of cells are: by a walk back through the history.
//!
//! The *length* at an address is the distance from there to the first zero byte, whether or not that is live. Each
//! event says how it follows from the lengths before, and those of unknown contents are an unknown function.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::history::Change;
use super::{Area, Cell, Class, EpochId, Event, Source, Version};
use crate::ir::TypeId;
use crate::logic::bits::Sign;
use crate::logic::{Declaration, Sort, Symbol, Term};
use crate::vc::generator::Generator;
use crate::vc::{Fitness, Mode};

/// Known characters are counted up to this many.
const MOST_COUNTED: u64 = 1 << 14;
/// One question passes this many events that bear on it. What lies behind them is unknown.
const MOST_EVENTS: u32 = 200;
const FEW_EVENTS: u32 = 6;
/// So many reads of characters are related to each unknown length.
const MOST_READS: usize = 40;

#[derive(Debug, Default)]
pub struct Strings {
    /// The unknown functions, for the contents that each epoch gave.
    pub lengths: IndexMap<EpochId, Symbol, FxBuildHasher>,
    /// Where those functions, and the contents themselves, have been asked about.
    measured: IndexSet<(EpochId, Term), FxBuildHasher>,
    pub(super) read: IndexSet<(EpochId, Cell), FxBuildHasher>,
    /// The pointers through which the run has written to memory of unknown type.
    pub(super) scribbled: Vec<Term>,
    answers: FxHashMap<(Version, Cell), Term>,
    /// By the limit too.
    unended: FxHashMap<(Version, Cell, Term), Term>,
    events_left: u32,
}

impl Strings {
    pub fn is_length(&self, function: Symbol) -> bool {
        self.lengths.values().any(|&length| length == function)
    }
}

impl Generator<'_> {
    /// The length at a pointer with one root, if it leads to characters.
    fn length(&mut self, pointer: Term) -> Option<Term> {
        let class = self.class_of_text(pointer)?;
        let cell = self.cell(pointer, TypeId::BYTE, class);
        Some(self.length_from_start(self.version(cell.region), cell))
    }

    /// Within a string, the length is what is left of the whole.
    fn length_from_start(&mut self, version: Version, cell: Cell) -> Term {
        self.memory.strings.events_left = if self.is_coarse() {
            FEW_EVENTS
        } else {
            MOST_EVENTS
        };
        let (length, member) = (
            self.length_in(version, cell),
            self.member_array(cell.address),
        );
        let (start, offset) = member.map_or_else(
            || self.root_of(cell.address),
            |(member, offset)| (member.start, offset),
        );
        if start == cell.address || self.terms.value(length).is_some() {
            return length;
        }
        let whole = self.length_in(
            version,
            Cell {
                address: start,
                ..cell
            },
        );
        self.rest_of(whole, offset, length)
    }

    /// Whether the pointer leads to a string that is live up to its end.
    pub(in crate::vc) fn is_string(&mut self, pointer: Term) -> Term {
        self.use_as_text(pointer);
        // A counterexample has to give all the arguments of `main`, and not only those that the run reads.
        for index in 0..if self.is_searching() && self.terms.has_bound(pointer) {
            4
        } else {
            0
        } {
            let index = self.long(index);
            self.note_index(index);
        }
        let mut all = Term::TRUE;
        for (case, pointer) in self.rooted_cases(pointer, TypeId::BYTE) {
            let is_one = match self.length(pointer) {
                Some(length) => {
                    let count = self.terms.offset(length, 1);
                    self.are_live(pointer, count, true)
                }
                None => self.unknown_value("it is a string", TypeId::BOOL),
            };
            let is_one = self.terms.implies(case, is_one);
            all = self.terms.and(all, is_one);
        }
        all
    }

    /// Demands that the string at a pointer with one root is live up to its end, or for `limit` characters.
    ///
    /// That a string ends is left to whoever made it: a caller, or unseen code. What the run has written to it since is
    /// the run's own doing.
    pub(super) fn demand_string(
        &mut self,
        (case, pointer): (Term, Term),
        limit: Term,
    ) -> Option<Term> {
        let class = self.class_of_text(pointer)?;
        let (cell, site) = (self.cell(pointer, TypeId::BYTE, class), Some(self.span));
        let now = self.version(cell.region);
        let (length, holds) = self.ends_in(now, (case, cell), limit);
        let root = self.root_of(pointer).0;
        let (made, is_written) = self.last_made(now, cell);
        let is_known = self.block_from(root).is_some();
        if holds != Term::TRUE {
            self.assume_left_ended(made, (case, cell), limit);
        }
        let mut is_own = Term::FALSE;
        if !is_known {
            is_own = self.was_left_unended(now, cell, limit);
        }
        if is_written && !is_known {
            let held = self.ends_in(made, (case, cell), limit).1;
            is_own = self.terms.or(is_own, held);
        }
        let either = self.terms.or(holds, is_own);
        self.demand_fit(either, site, pointer, Fitness::Extends(None));
        if is_own != Term::FALSE {
            self.demand(holds, site);
        }
        Some(length)
    }

    /// The runs in which the run had overwritten the end of the string when it last lost sight of it. Unseen code need
    /// not mend that.
    fn was_left_unended(&mut self, version: Version, cell: Cell, limit: Term) -> Term {
        let reach = self.reach(cell.address);
        let version = self.memory.history.relevant(version, reach, None);
        if let Some(&known) = self.memory.strings.unended.get(&(version, cell, limit)) {
            return known;
        }
        self.steps += 1;
        let runs = match self.memory.history.change(version) {
            Change::Start => Term::FALSE,
            Change::Merge(condition, then, otherwise) => {
                let [a, b] = [then, otherwise].map(|side| self.was_left_unended(side, cell, limit));
                self.terms.ite(condition, a, b)
            }
            Change::Event(Event::Havoc(_, None), before) => {
                let mut is_own = self.was_left_unended(before, cell, limit);
                if let (made, true) = self.last_made(before, cell) {
                    let held = self.ends_in(made, (Term::TRUE, cell), limit).1;
                    is_own = self.terms.or(is_own, held);
                }
                let is_unended =
                    |this: &mut Self| !this.ends_in(before, (Term::TRUE, cell), limit).1;
                self.either(is_own, is_unended, |_| Term::FALSE)
            }
            Change::Event(_, previous) => self.was_left_unended(previous, cell, limit),
        };
        self.memory
            .strings
            .unended
            .insert((version, cell, limit), runs);
        runs
    }

    /// Unseen code leaves a string ended, and ends one in a buffer of the run that was blank.
    fn assume_left_ended(&mut self, mut made: Version, (case, cell): (Term, Cell), limit: Term) {
        const MOST_CALLS: usize = 8;
        let root = self.root_of(cell.address).0;
        let (is_known, reach) = (self.block_from(root).is_some(), self.reach(root));
        let global = self.global_at(reach).map(|it| &self.program.globals[it]);
        let was_blank =
            is_known && global.is_none_or(|it| it.initial.as_ref().is_none_or(Vec::is_empty));
        // Any other is left to callers, which `main` has none of.
        let calls = match (self.memory.is_fresh, is_known) {
            _ if global.is_some_and(|it| it.is_constant) => 0,
            (true, _) => MOST_CALLS,
            (false, known) => known.into(),
        };
        for _ in 0..calls {
            let Change::Event(Event::Havoc(epoch, _), before) = self.memory.history.change(made)
            else {
                return;
            };
            if !self.origins.is_foreign(epoch) {
                return;
            }
            let (zero, (earlier, is_written)) = (self.long(0), self.last_made(before, cell));
            let was_string = self.ends_in(before, (case, cell), limit).1;
            let (was_fit, is_live) = (
                self.terms
                    .or(Term::from_bool(was_blank && !is_written), was_string),
                self.are_live(cell.address, zero, true),
            );
            let (is_left_so, is_kept) = (
                self.ends_in(made, (case, cell), limit).1,
                self.terms.and(was_fit, is_live),
            );
            let fact = self.terms.implies(is_kept, is_left_so);
            self.assume(fact, "unseen code leaves a string ended");
            made = earlier;
        }
    }

    fn ends_in(
        &mut self,
        version: Version,
        (case, cell): (Term, Cell),
        limit: Term,
    ) -> (Term, Term) {
        let length = self.length_from_start(version, cell);
        self.passes_only_live((case, cell.address), length, limit)
    }

    /// The newest version in which anything may have been put in the string, and whether the run may have written it since.
    fn last_made(&mut self, newest: Version, cell: Cell) -> (Version, bool) {
        let (reach, root) = (self.reach(cell.address), self.root_of(cell.address).0);
        let may_meet = |this: &mut Self, pointer| {
            let other = this.root_of(pointer).0;
            other == root || this.block_from(root).is_some() && !this.are_strangers(other, root)
        };
        let mut is_written = (self.memory.strings.scribbled.clone().into_iter())
            .any(|pointer| may_meet(self, pointer));
        let (mut waiting, mut seen, mut made) =
            (vec![newest], FxHashSet::default(), Version::default());
        while let Some(version) = waiting.pop() {
            let version = self.memory.history.relevant(version, reach, None);
            self.steps += 1;
            match self.memory.history.change(version) {
                _ if !seen.insert(version) => {}
                Change::Start => {}
                Change::Merge(_, then, otherwise) => waiting.extend([then, otherwise]),
                Change::Event(event @ Event::Havoc(_, None), _)
                    if self.is_changed_by(event, cell) != Term::FALSE =>
                {
                    made = made.max(version)
                }
                Change::Event(event, previous) => {
                    is_written |= match event {
                        Event::Store(stored, _) => {
                            stored.class.can_be(cell.class) && may_meet(self, stored.address)
                        }
                        // A block is born with garbage, which no string was meant by.
                        Event::Fill(_, _, Source::Anything(epoch))
                            if self.memory.epochs[epoch].is_garbage =>
                        {
                            false
                        }
                        Event::Fill(_, area, _) => {
                            self.may_hold_text(area, cell.class) && may_meet(self, area.start)
                        }
                        Event::Havoc(_, Some(_)) => self.is_changed_by(event, cell) != Term::FALSE,
                        _ => false,
                    };
                    waiting.push(previous);
                }
            }
        }
        (made, is_written)
    }

    fn length_in(&mut self, version: Version, cell: Cell) -> Term {
        let reach = self.reach(cell.address);
        let is_constant =
            (self.global_at(reach)).is_some_and(|id| self.program.globals[id].is_constant);
        let version = match is_constant {
            true => Version::default(),
            false => self.memory.history.relevant(version, reach, None),
        };
        if let Some(&known) = self.memory.strings.answers.get(&(version, cell)) {
            return known;
        }
        self.steps += 1;
        let length = match self.memory.history.change(version) {
            _ if let Some(length) = self.count_characters(version, cell) => self.long(length),
            _ if self.is_among_zeros(version, cell) => self.long(0),
            Change::Start => self.length_on_entry(cell),
            _ if self.memory.strings.events_left == 0 => self.any_length(),
            Change::Merge(condition, then, otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|side| self.length_in(side, cell));
                self.terms.ite(condition, then, otherwise)
            }
            Change::Event(event, previous) => self.length_after(event, previous, cell),
        };
        self.memory.strings.answers.insert((version, cell), length);
        length
    }

    /// The length, if every character up to the end is known.
    fn count_characters(&mut self, version: Version, cell: Cell) -> Option<u64> {
        self.terms.value(cell.address)?;
        for position in 0..MOST_COUNTED {
            let address = self.terms.offset(cell.address, position);
            let byte = self.load_from(version, Cell { address, ..cell });
            if self.terms.value(byte)? == 0 {
                return Some(position);
            }
        }
        None
    }

    /// Whether the address may be one of several, at each of which there is known to be a zero.
    fn is_among_zeros(&mut self, version: Version, cell: Cell) -> bool {
        const MOST_PLACES: i128 = 1024;
        let (root, offset) = self.root_of(cell.address);
        let places = self
            .small_range(offset)
            .filter(|(first, last)| last - first < MOST_PLACES);
        places.is_some_and(|(first, last)| {
            (first..=last).all(|place| {
                let address = self.terms.offset(root, place as u64);
                let byte = self.load_from(version, Cell { address, ..cell });
                self.terms.value(byte) == Some(0)
            })
        })
    }

    fn length_on_entry(&mut self, cell: Cell) -> Term {
        let reach = self.reach(cell.address);
        let global = self.global_at(reach).map(|id| &self.program.globals[id]);
        let initial = global
            .filter(|global| global.is_constant || self.memory.is_fresh)
            .and_then(|global| global.initial.as_ref());
        let Some(initial) = initial else {
            return self.length_of_contents(EpochId::ENTRY, cell.address);
        };
        // The address is not constant. The string ends where the first one does, or at the latest with the initialiser.
        let (root, offset) = self.root_of(cell.address);
        let end = self.long(initial.last().map_or(0, |last| last.end(self.types)));
        let (any, zero, rest) = (
            self.any_length(),
            self.long(0),
            self.difference(end, offset),
        );
        let (is_shorter, is_inside) = (self.is_below(any, rest), self.is_below(offset, end));
        let mut length = self.terms.ite(is_shorter, any, rest);
        length = self.terms.ite(is_inside, length, zero);
        let first = Cell {
            address: root,
            ..cell
        };
        match self.count_characters(Version::default(), first) {
            Some(first) => {
                let first = self.long(first);
                self.rest_of(first, offset, length)
            }
            None => length,
        }
    }

    /// The length at an offset into a string of length `whole`, or `beyond` if the offset lies past its end.
    fn rest_of(&mut self, whole: Term, offset: Term, beyond: Term) -> Term {
        let (is_beyond, rest) = (self.is_below(whole, offset), self.difference(whole, offset));
        self.terms.ite(is_beyond, beyond, rest)
    }

    fn any_length(&mut self) -> Term {
        let length = self.terms.fresh("length", self.memory.extent(), None);
        self.terms.resize(Sign::Unsigned, length, Sort::Int(64))
    }

    fn length_of_contents(&mut self, epoch: EpochId, address: Term) -> Term {
        let own = self.measure(epoch, address);
        let member = self.member_array(address);
        let (root, offset) = member.map_or_else(
            || self.root_of(address),
            |(member, offset)| (member.start, offset),
        );
        if root == address || !self.memory.strings.measured.contains(&(epoch, root)) {
            return own;
        }
        let whole = self.measure(epoch, root);
        self.rest_of(whole, offset, own)
    }

    fn measure(&mut self, epoch: EpochId, address: Term) -> Term {
        let sort = self.memory.extent();
        let declare = || {
            self.terms.declare(Declaration {
                name: "strlen(%)".into(),
                sort,
                below: None,
            })
        };
        let function = *(self.memory.strings.lengths.entry(epoch)).or_insert_with(declare);
        if !self.terms.has_bound(address) {
            self.memory.strings.measured.insert((epoch, address));
        }
        let length = self.terms.apply(function, address);
        self.terms.resize(Sign::Unsigned, length, Sort::Int(64))
    }

    fn length_after(&mut self, event: Event, previous: Version, cell: Cell) -> Term {
        let (area, write) = match event {
            Event::Store(stored, value) if stored.class.can_be(cell.class) => (
                self.area(stored.address, TypeId::BYTE, stored.class),
                Write::Byte(value),
            ),
            Event::Fill(_, area, source) if self.may_hold_text(area, cell.class) => {
                (area, Write::Range(source))
            }
            Event::Havoc(epoch, _) | Event::Vacancies(epoch, _) => {
                return match self.is_changed_by(event, cell) {
                    Term::TRUE => self.length_of_contents(epoch, cell.address),
                    Term::FALSE => self.length_in(previous, cell),
                    is_changed => {
                        let new = self.length_of_contents(epoch, cell.address);
                        let old = self.length_in(previous, cell);
                        self.terms.ite(is_changed, new, old)
                    }
                };
            }
            _ => return self.length_in(previous, cell),
        };
        let [(root, from), (own_root, own_from)] =
            [area.start, cell.address].map(|address| self.root_of(address));
        if root != own_root && self.are_strangers(root, own_root) {
            return self.length_in(previous, cell);
        }
        self.memory.strings.events_left -= 1;
        if root != own_root {
            let old = self.length_in(previous, cell);
            let string = (cell.address, self.terms.offset(old, 1));
            let overlaps = self.overlap_from_roots([(area.start, area.size), string]);
            let (is_changed, new) = (self.terms.and(area.condition, overlaps), self.any_length());
            return self.terms.ite(is_changed, new, old);
        }
        let gap = self.difference(from, own_from);
        let new = self.length_over((area, write), gap, previous, cell);
        self.either(
            area.condition,
            |_| new,
            |this| this.length_in(previous, cell),
        )
    }

    fn may_hold_text(&self, area: Area, class: Class) -> bool {
        let mut classes = self.classes(area.ty, area.class).into_iter();
        classes.any(|(ty, own)| self.types.is_raw(ty) && own.can_be(class))
    }

    /// The length once an area has been written that starts `gap` bytes after the string, or before it if negative.
    fn length_over(
        &mut self,
        written: (Area, Write),
        gap: Term,
        previous: Version,
        cell: Cell,
    ) -> Term {
        let zero = self.long(0);
        let starts_later = match self.small_range(gap) {
            Some(_) => Term::TRUE,
            None => self.less(Sign::Signed, zero, gap),
        };
        let from_before = |this: &mut Self| {
            let old = this.length_in(previous, cell);
            let ends_first = this.is_below(old, gap);
            let into_it = |this: &mut Self| {
                let rest = this.length_within(written, zero, previous, cell);
                this.sum([(gap, 1), (rest, 1)])
            };
            this.either(ends_first, |_| old, into_it)
        };
        let from_its_start_on = |this: &mut Self| {
            let offset = this.difference(zero, gap);
            // An area that is known to hold the start spares a question about what it hides.
            let is_inside = match this.is_whole(written.0) {
                true => Term::TRUE,
                false => this.is_below(offset, written.0.size),
            };
            this.either(
                is_inside,
                |this| this.length_within(written, offset, previous, cell),
                |this| this.length_in(previous, cell),
            )
        };
        self.either(starts_later, from_before, from_its_start_on)
    }

    /// Whether the area is all of a block of the run. No string that can be used goes on past it.
    fn is_whole(&mut self, area: Area) -> bool {
        let block = self.block_from(area.start);
        block.is_some_and(|block| block.size == area.size)
    }

    /// The length at an offset into an area that has just been written.
    fn length_within(
        &mut self,
        (area, write): (Area, Write),
        offset: Term,
        previous: Version,
        cell: Cell,
    ) -> Term {
        let (zero, rest) = (self.long(0), self.difference(area.size, offset));
        let at = |this: &mut Self, start, offset| this.advance(start, offset, TypeId::BYTE, None);
        let own = match write {
            Write::Byte(byte) | Write::Range(Source::Byte(byte)) => {
                let nul = self.terms.constant(Sort::Int(8), 0);
                let is_nul = self.terms.equal(byte, nul);
                self.terms.ite(is_nul, zero, rest)
            }
            Write::Range(Source::Zero) => zero,
            Write::Range(Source::Anything(epoch)) => {
                let address = at(self, area.start, offset);
                self.length_of_contents(epoch, address)
            }
            Write::Range(Source::Copy(from, version, class)) => {
                let (address, class) = (at(self, from, offset), class.unwrap_or(cell.class));
                let source = Cell {
                    address,
                    class,
                    ..cell
                };
                self.length_in(version, source)
            }
        };
        if self.is_whole(area) && self.terms.value(area.size) != Some(0) {
            return own;
        }
        let ends_in_it = self.is_below(own, rest);
        let past_it = |this: &mut Self| {
            let address = at(this, area.start, area.size);
            let more = this.length_in(previous, Cell { address, ..cell });
            // No length is larger than an object, and saying so keeps the sums from wrapping.
            let more = match this.small_range(more) {
                Some(_) => more,
                None => {
                    let narrow = this
                        .terms
                        .resize(Sign::Unsigned, more, this.memory.extent());
                    this.terms.resize(Sign::Unsigned, narrow, Sort::Int(64))
                }
            };
            this.sum([(rest, 1), (more, 1)])
        };
        self.either(ends_in_it, |_| own, past_it)
    }

    /// A choice that works out only the sides that can be taken.
    fn either(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Term,
        otherwise: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        match condition {
            Term::TRUE => then(self),
            Term::FALSE => otherwise(self),
            _ => {
                let (then, otherwise) = (then(self), otherwise(self));
                self.terms.ite(condition, then, otherwise)
            }
        }
    }

    /// That each character which the run has read is zero at the end of its string, and not before.
    pub(super) fn state_lengths(&mut self) {
        let strings = &self.memory.strings;
        let (read, mut measured) = (strings.read.clone(), strings.measured.clone());
        // What is said of all the strings in an array names none of them, so those that are read are measured here.
        if strings.lengths.contains_key(&EpochId::ENTRY) && self.memory.is_fresh {
            for &(epoch, Cell { address, .. }) in
                read.iter().filter(|read| read.0 == EpochId::ENTRY)
            {
                let root = self.root_of(address).0;
                if self.terms.value(root).is_none() && !self.terms.has_bound(root) {
                    measured.insert((epoch, root));
                }
            }
        }
        let mut by_root = FxHashMap::<_, Vec<_>>::default();
        for &(epoch, cell) in &read {
            let (root, to) = self.root_of(cell.address);
            if !self.terms.has_bound(cell.address) {
                by_root.entry((epoch, root)).or_default().push((cell, to));
            }
        }
        for (epoch, start) in measured {
            let length = self.measure(epoch, start);
            self.bound_in_search(length);
            let (root, from) = self.root_of(start);
            // Without these facts less is proved, and a search has more false leads.
            let is_affordable = self.pay().is_ok();
            let related = by_root.get(&(epoch, root)).filter(|_| is_affordable);
            for &(cell, to) in related.into_iter().flatten().take(MOST_READS) {
                let byte = self.unknown_contents(epoch, cell);
                let (nul, position) = (
                    self.terms.constant(Sort::Int(8), 0),
                    self.difference(to, from),
                );
                let (is_nul, is_before) =
                    (self.terms.equal(byte, nul), self.is_below(position, length));
                let is_end = self.terms.equal(position, length);
                for fact in [
                    self.terms.implies(is_before, !is_nul),
                    self.terms.implies(is_end, is_nul),
                ] {
                    self.add_fact(fact);
                }
            }
        }
    }

    /// Short strings make better counterexamples, so each round of the search allows longer ones.
    fn bound_in_search(&mut self, length: Term) {
        const LONGEST: u64 = 1 << 17;
        if let Mode::Search { turns } = self.settings.mode {
            let most = (40 * u64::from(turns).pow(2)).min(LONGEST);
            self.findings.is_bounded |= most < LONGEST;
            let most = self.long(most);
            let is_longer = self.less(Sign::Unsigned, most, length);
            self.add_fact(!is_longer);
        }
    }
}

#[derive(Debug, Clone, Copy)]
enum Write {
    Byte(Term),
    Range(Source),
}
