//! The primitives of the C library's models.

use super::bulk::Contents;
use crate::ir::Primitive;
use crate::ir::{Capability, Expr, Leaf, Type, TypeId};
use crate::logic::bits::Sign;
use crate::logic::{Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::{ApproximationKind, Fitness, Mode};

/// A search for a byte, or a comparison, follows this many bytes one by one if one side is known, and otherwise a few.
const MOST_KNOWN: u64 = 256;
const MOST_UNKNOWN: u64 = 8;

const INT: Sort = Sort::Int(32);

impl Generator<'_> {
    pub(in crate::vc) fn primitive(&mut self, primitive: &Primitive) {
        let site = Some(self.span);
        match primitive {
            Primitive::Inspect { pointer, count } => {
                let count = self.value(count);
                let (pointer, hint) = self.start_of_range(pointer, count);
                self.permit_bytes((pointer, hint), count, Capability::Read);
                self.byte_targets(pointer, hint, count);
            }
            Primitive::Apart(ranges) => {
                let typed = (ranges.each_ref())
                    .map(|(pointer, count)| (self.pointer_before_cast(pointer), self.value(count)));
                let ranges = typed.map(|((pointer, _), count)| (pointer, count));
                let [own, others] = self.overlap(ranges);
                let overlaps = self.terms.or(own, others);
                if self.goes_by_footprint()
                    && let Some(mut footprints) = self.footprints()
                {
                    let are_apart = footprints.are_apart(typed);
                    let holds = self.terms.or(are_apart, !overlaps);
                    return self.demand(holds, site);
                }
                // Only two pointers that have nothing to do with each other may be needed apart.
                self.demand(!own, site);
                let [a, b] = ranges.map(|(pointer, _)| self.root_of(pointer).0);
                let needed = if a == b { Term::NULL } else { a };
                self.demand_fit(!others, site, needed, Fitness::Extends(None));
            }
            Primitive::Require {
                condition, count, ..
            } => {
                let condition = self.value(condition);
                let count = count.as_ref().map_or(Term::NULL, |count| self.value(count));
                self.demand_fit(condition, site, count, Fitness::Count);
            }
            Primitive::Find {
                result,
                pointer,
                byte,
                limit,
            } => {
                let (pointer, row) = self.pointer_in_row(pointer);
                let (byte, limit) = (self.value(byte), self.value(limit));
                let position = if self.goes_by_footprint() {
                    self.as_annotation(|this| this.find(pointer, byte, limit)).0
                } else {
                    self.find(pointer, byte, limit)
                };
                if self.separation.is_some() || row.is_some() {
                    let passed = self.bytes_passed(position, limit);
                    self.permit_bytes(pointer, passed, Capability::Read);
                    if let Some(row) = row {
                        self.claim_found_in_row(row, pointer.0, byte, passed);
                    }
                }
                self.set_variable(*result, position);
            }
            Primitive::Compare {
                result,
                pointers,
                count,
                is_text,
            } => {
                let order = self.compare_bytes(pointers, count, *is_text);
                self.set_variable(*result, order);
            }
            Primitive::Receive { target, count, .. } => {
                let count = self.value(count);
                let target = self.start_of_range(target, count);
                self.permit_bytes(target, count, Capability::Write);
                let first = self.memory.history.next_version();
                self.as_input(|this| this.set_bytes(target, None, count));
                self.decide_effects(None, first, None);
            }
            Primitive::Text(pointer) => {
                let pointer = self.unmarked(pointer);
                self.use_as_text(pointer);
            }
            &Primitive::Example(result) => {
                let is_taken = match self.settings.mode {
                    Mode::Prove(_) => Term::FALSE,
                    Mode::Search { turns: ..=1 } => Term::TRUE,
                    Mode::Search { .. } => self.coin("an example is taken"),
                };
                self.findings.is_bounded |= is_taken == Term::TRUE;
                self.set_variable(result, is_taken);
                self.decide_storage(is_taken, Vec::new());
            }
            Primitive::Excuse(condition) => {
                let condition = self.value(condition);
                self.now.was_failed = self.terms.or(self.now.was_failed, condition);
            }
            Primitive::Flag { flag, sources } => {
                let mut is_up = Term::FALSE;
                for (condition, source) in sources {
                    let was_up = source.map_or(Term::TRUE, |source| self.flag(source));
                    if was_up != Term::FALSE {
                        let holds = self.annotation(condition);
                        let raises = self.terms.and(was_up, holds);
                        is_up = self.terms.or(is_up, raises);
                    }
                }
                self.now.flags.set(*flag, Some(is_up));
            }
            Primitive::Unwind => self.unwind(),
            Primitive::Stream(pointer) => {
                let (pointer, hint) = self.pointer_before_cast(pointer);
                for (case, pointer) in self.rooted_cases(pointer, hint) {
                    let reach = self.reach(pointer);
                    let is_stream = match (self.block_at(reach), self.global_at(reach)) {
                        (Some(block), _) => self.memory.blocks[block].is_stream,
                        (_, Some(global)) => self.program.globals[global].is_stream(),
                        _ => true,
                    };
                    if !is_stream {
                        self.demand(!case, site);
                    }
                }
            }
            Primitive::Live(pointer) => {
                let (pointer, hint) = self.pointer_before_cast(pointer);
                let is_null = self.is_null(pointer);
                let (mut is_fit, zero) = (Term::TRUE, self.long(0));
                if self.types[hint] == Type::Function {
                    return self.demand_fit(!is_null, site, pointer, Fitness::Valid);
                }
                for (case, pointer) in self.rooted_cases(pointer, hint) {
                    let root = self.root_of(pointer).0;
                    let is_live = self.are_live(root, zero, false);
                    let is_live = self.terms.any([!case, is_null, is_live]);
                    is_fit = self.terms.and(is_fit, is_live);
                }
                self.demand_fit(is_fit, site, pointer, Fitness::Valid);
            }
            Primitive::Intact(pointer) => {
                let value = self.value(pointer);
                self.claim_intact(value, pointer.ty);
            }
            Primitive::Known(fact) => {
                let fact = self.annotation(fact);
                self.note_ceilings(fact);
                self.assume(fact, "every write keeps it so");
            }
        }
    }

    fn find(&mut self, (pointer, hint): (Term, TypeId), byte: Term, limit: Term) -> Term {
        let mut found = None;
        for (case, pointer) in self.rooted_cases(pointer, hint) {
            let is_end = self.terms.value(byte) == Some(0);
            let length = is_end
                .then(|| self.demand_string((case, pointer), limit))
                .flatten();
            let position = length.unwrap_or_else(|| {
                let position = self.position_of((pointer, hint), byte, limit);
                let (position, is_live) = self.passes_only_live((case, pointer), position, limit);
                if !is_end {
                    let passed = self.bytes_passed(position, limit);
                    self.demand_range_inside((case, pointer), hint, passed);
                }
                self.demand_fit(is_live, Some(self.span), pointer, Fitness::Extends(None));
                position
            });
            found = Some(found.map_or(position, |rest| self.terms.ite(case, position, rest)));
        }
        found.unwrap_or(limit)
    }

    fn bytes_passed(&mut self, position: Term, limit: Term) -> Term {
        let is_found = self.is_below(position, limit);
        let past = self.terms.offset(position, 1);
        self.terms.ite(is_found, past, limit)
    }

    /// Where a search ends that would find its byte at `position`, and whether in this case all that it reads is live.
    pub(super) fn passes_only_live(
        &mut self,
        (case, pointer): (Term, Term),
        position: Term,
        limit: Term,
    ) -> (Term, Term) {
        let is_found = match self.terms.value(limit) {
            Some(limit) if limit >> self.memory.extent().width() > 0 => Term::TRUE,
            _ => self.is_below(position, limit),
        };
        let (passed, zero) = (self.terms.offset(position, 1), self.long(0));
        let passed = self.terms.ite(is_found, passed, limit);
        let (is_empty, is_live) = (
            self.terms.equal(limit, zero),
            self.are_live(pointer, passed, true),
        );
        (
            self.terms.ite(is_found, position, limit),
            self.terms.any([!case, is_empty, is_live]),
        )
    }

    /// Where the byte first occurs. If that is not before the limit, anything that is not.
    fn position_of(&mut self, (pointer, hint): (Term, TypeId), wanted: Term, limit: Term) -> Term {
        let (bytes, most) = (self.bytes_at(pointer, hint), self.most_of(limit));
        let (mut tests, mut unknown) = (Vec::new(), 0);
        while (tests.len() as u64) < most.min(MOST_KNOWN)
            && unknown < 1
            && tests.last() != Some(&Term::TRUE)
        {
            let byte = self.byte_of(&bytes, tests.len() as u64);
            unknown += u64::from(self.terms.value(byte).is_none());
            tests.push(self.terms.equal(byte, wanted));
        }
        let mut position = self.long(tests.len() as u64);
        if (tests.len() as u64) < most && tests.last() != Some(&Term::TRUE) {
            let further = self.terms.fresh("position", self.memory.extent(), None);
            let further = self.terms.resize(Sign::Unsigned, further, Sort::Int(64));
            let what = "where a character first occurs".into();
            self.approximate(
                ApproximationKind::Unmodelled(what),
                self.span,
                Some(further),
            );
            position = self.terms.offset(further, tests.len() as u64);
            if let Some(class) = self.class_of_text(pointer) {
                let address = self.advance(pointer, position, TypeId::BYTE, None);
                let cell = self.cell(address, TypeId::BYTE, class);
                let byte = self.load(cell);
                let (is_before, is_it) = (
                    self.is_below(position, limit),
                    self.terms.equal(byte, wanted),
                );
                let is_there = self
                    .terms
                    .any([!is_before, is_it].into_iter().chain(tests.clone()));
                self.assume(is_there, "the character is found there");
            }
        }
        for (index, is_it) in tests.into_iter().enumerate().rev() {
            let index = self.long(index as u64);
            position = self.terms.ite(is_it, index, position);
        }
        position
    }

    fn compare_bytes(&mut self, pointers: &[Expr; 2], count: &Expr, is_text: bool) -> Term {
        let pointers = (pointers.each_ref()).map(|pointer| self.pointer_before_cast(pointer));
        let (count, same) = (self.value(count), self.terms.constant(INT, 0));
        if pointers[0].0 == pointers[1].0 {
            return same;
        }
        let sides = pointers.map(|(pointer, hint)| self.bytes_at(pointer, hint));
        let (most, nul) = (self.most_of(count), self.terms.constant(Sort::Int(8), 0));
        let mut unknown_left = if most <= MOST_UNKNOWN || self.is_searching() {
            MOST_UNKNOWN
        } else {
            1
        };
        // For each position: whether the comparison ends before it, and the bytes there.
        let (mut steps, mut has_ended) = (Vec::new(), Term::FALSE);
        for position in 0..=most.min(MOST_KNOWN) {
            let number = self.long(position);
            let is_counted = self.is_below(number, count);
            has_ended = self.terms.or(has_ended, !is_counted);
            if has_ended == Term::TRUE || unknown_left == 0 || position == MOST_KNOWN {
                break;
            }
            let [a, b] = sides.each_ref().map(|side| self.byte_of(side, position));
            let known = [a, b]
                .into_iter()
                .find(|&byte| self.terms.value(byte).is_some());
            unknown_left -= u64::from(known.is_none());
            steps.push((has_ended, a, b));
            let is_nul = self.terms.equal(known.unwrap_or(a), nul);
            has_ended = self.terms.and(Term::from_bool(is_text), is_nul);
        }
        // C fixes only the sign. A search takes the strings to be alike beyond what it has followed, as a witness's are.
        let [less, greater, rest] = if self.is_searching() {
            [u32::MAX, 1, 0].map(|order| self.terms.constant(INT, order.into()))
        } else {
            let [size, rest] =
                [Sort::Int(30), INT].map(|sort| self.terms.fresh("order", sort, None));
            let what = "the order of two long strings".into();
            self.approximate(ApproximationKind::Unmodelled(what), self.span, Some(rest));
            let size = self.terms.resize(Sign::Unsigned, size, INT);
            [
                self.terms.offset(size, 0xc000_0000),
                self.terms.offset(size, 1),
                rest,
            ]
        };
        let mut order = self.terms.ite(has_ended, same, rest);
        for (has_ended, a, b) in steps.into_iter().rev() {
            let (is_equal, is_less) = (
                self.terms.equal(a, b),
                self.terms.less(Sign::Unsigned, a, b),
            );
            let unequal = self.terms.ite(is_less, less, greater);
            order = self.terms.ite(is_equal, order, unequal);
            order = self.terms.ite(has_ended, same, order);
        }
        order
    }

    fn most_of(&mut self, count: Term) -> u64 {
        self.small_range(count)
            .map_or(u64::MAX, |range| range.1 as u64)
    }

    /// The bytes from a pointer on, unchecked.
    fn bytes_at(&mut self, pointer: Term, hint: TypeId) -> Contents {
        let one = self.long(1);
        Contents::Copy((self.as_annotation(|this| this.byte_targets(pointer, hint, one))).0)
    }

    fn byte_of(&mut self, bytes: &Contents, offset: u64) -> Term {
        let (ty, field) = (TypeId::BYTE, None);
        self.leaf_of(bytes, Leaf { offset, ty, field })
    }
}
