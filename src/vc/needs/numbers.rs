//! The runs in which an index, a count or a divisor that is unfit is left to callers, and those in which it cannot be.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fitness, LARGEST_BUFFER, Movement, Pace, Standing, Test, Use};
use crate::ir::ExprKind;
use crate::logic::bits::{self, Operator, Sign};
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::Version;

impl Generator<'_> {
    /// The runs in which a failure of this use of a number is none of the entry's making.
    pub(super) fn excuse_of_number(&mut self, usage: Use) -> Term {
        let operands = self.operands(usage.value);
        match usage.fitness {
            _ if !self.may_need() => Term::FALSE,
            Fitness::Offset { .. } | Fitness::Index { .. } if self.is_unending(usage.value) => {
                Term::FALSE
            }
            Fitness::Offset { room } => {
                let is_bounded = |&part: &Term| {
                    self.has_test(part, Test::Cap)
                        || matches!(self.terms.node(part), Node::Binary(Operator::And | Operator::Remainder(_), _, bound)
                            if self.terms.value(bound).is_some())
                };
                let is_unfit = |part| is_bounded(part) || self.is_beyond_callers(*part, room);
                if operands.is_empty() || operands.iter().any(is_unfit) {
                    return Term::FALSE;
                }
                !self.is_own_result(usage.value, &mut FxHashMap::default())
            }
            Fitness::Index { .. } if let [counter] = operands[..] => {
                let (is_given, is_counted) = (
                    self.is_given_or_below(usage),
                    self.is_counted(counter, usage),
                );
                self.terms.or(is_given, is_counted)
            }
            _ => self.is_given_or_below(usage),
        }
    }

    /// Whether the number follows from input, from unseen code, or from a loop that turns as often whoever calls. As
    /// with `strcpy`, so does one that goes to the end of a string which may not fit in `room` bytes.
    fn is_beyond_callers(&self, number: Term, room: u64) -> bool {
        let origins = &self.origins;
        let is_arithmetic =
            |part| !matches!(self.terms.node(part), Node::Apply(..) | Node::Ite(..));
        let parts = self.terms.subterms([number], is_arithmetic);
        let has_input = self.ingredients(number).iter().any(|&it| self.is_input(it));
        has_input
            || parts.into_iter().any(|part| {
                origins.is_root(&self.terms, part) && !origins.parameters.contains(&part)
                    || match self.pace_of_counter(part) {
                        Some(Pace::Text(size)) => size.0 > room,
                        pace => matches!(pace, Some(Pace::Own | Pace::Endless)),
                    }
            })
    }

    /// The unknown values that any operators and choices make a number from, as shifts do from bytes.
    fn ingredients(&self, number: Term) -> Vec<Term> {
        let (mut waiting, mut seen, mut found) = (vec![number], FxHashSet::default(), Vec::new());
        while let Some(part) = waiting.pop() {
            match self.terms.node(part) {
                _ if !seen.insert(part) => {}
                Node::Constant(_) => {}
                Node::Offset(inner, _) | Node::Resize(_, inner) => waiting.push(inner),
                Node::Binary(_, a, b) | Node::Ite(_, a, b) => waiting.extend([a, b]),
                _ => found.push(part),
            }
        }
        found
    }

    /// Whether a number is made from input, or from results of unseen code that nothing tests, and from nothing of a
    /// caller's. Only a proof minds those results, since a contract that is not written may bound them.
    fn is_from_outside(&self, number: Term) -> bool {
        let is_outside = |&part: &Term| {
            let is_untested = || {
                !self.origins.is_compared(part)
                    && self.tests_of(part).iter().all(|it| it.1 == Test::InLibrary)
            };
            self.is_input(part) && !self.has_test(part, Test::InLibrary)
                || !self.is_searching() && self.origins.is_root(&self.terms, part) && is_untested()
        };
        let parts = self.ingredients(number);
        !parts.iter().any(|&part| self.is_path(part)) && parts.iter().any(is_outside)
    }

    /// Whether arithmetic makes the number from what was there on entry, and at most from variables besides, such as the
    /// counter of a loop.
    pub(in crate::vc) fn is_callers_number(&self, number: Term) -> bool {
        let parts = self.operands(number);
        let is_plain =
            |&part: &Term| self.is_path(part) || matches!(self.terms.node(part), Node::Variable(_));
        parts.iter().any(|&part| self.is_path(part)) && parts.iter().all(is_plain)
    }

    /// Notes what a turn of the innermost loop has made of a counter or a cursor: on entry, at the head, and next.
    pub(in crate::vc) fn note_moving(&mut self, values: [Term; 3]) {
        let [first, at_head, next] = values.map(|value| match self.terms.sort(value) {
            Sort::Pointer => {
                let address = self.unmark(value).0;
                self.root_of(address).1
            }
            _ => value,
        });
        if let [counter] = self.operands(at_head)[..]
            && at_head != next
            && self.operands(next)[..] == [counter]
        {
            let step =
                (self.terms).binary(Operator::Subtract, self.without_overflow(next), at_head);
            let width = self.terms.sort(step).width();
            let falls = (self.terms.value(step)).map(|it| Sign::Signed.number(it, width) < 0);
            let pace = match falls.is_some_and(|falls| self.runs_away(at_head, falls)) {
                true => Pace::Endless,
                false => self.pace(),
            };
            let movement = Movement {
                pace,
                first,
                at_head,
                falls,
                is_guarded: self.is_guarded(at_head),
            };
            self.origins.moving.insert(counter, movement);
        }
    }

    pub(super) fn pace_of_counter(&self, counter: Term) -> Option<Pace> {
        Some(self.origins.moving.get(&counter)?.pace)
    }

    /// The runs in which a loop has come to the element just before an array by the run's own doing. Only that first
    /// step out counts, which spares a proof the bounds of the counter.
    pub(super) fn steps_off_front(&mut self, offset: Term) -> Term {
        let Some((counter, stride, within)) = self.as_multiple(offset) else {
            return Term::FALSE;
        };
        let Some(&movement) = self.origins.moving.get(&counter) else {
            return Term::FALSE;
        };
        let starts = self.operands(movement.first);
        let value = -1 - within.div_euclid(stride);
        let is_own = match (movement.falls, &starts[..]) {
            // Its own test lets it come so low.
            (Some(true), _) if movement.is_guarded => Term::from_bool(value >= 0),
            // It may rely on a sentinel, or on the number of digits that it writes.
            (Some(true), []) => Term::FALSE,
            (Some(true), [start]) if self.origins.moving.contains_key(start) => Term::TRUE,
            (Some(true), _) => self.is_own_result(movement.first, &mut FxHashMap::default()),
            (_, []) => self.terms.equal(movement.at_head, movement.first),
            _ => Term::FALSE,
        };
        let value = self.terms.constant(self.terms.sort(counter), value as u128);
        let is_there = self.terms.equal(counter, value);
        self.terms.and(is_own, is_there)
    }

    /// The number as `term * factor + constant` with a positive factor, as far as nothing wraps.
    fn as_multiple(&self, number: Term) -> Option<(Term, i128, i128)> {
        let number = self.without_overflow(number);
        let width = self.terms.sort(number).width().min(64);
        let signed = |it: u128| Sign::Signed.number(it & bits::mask(width), width);
        let (inner, times, plus) = match self.terms.node(number) {
            Node::Offset(inner, constant) => (inner, 1, signed(constant.into())),
            Node::Resize(_, inner) => (inner, 1, 0),
            Node::Binary(Operator::Multiply, inner, factor) => {
                (inner, signed(self.terms.value(factor)?), 0)
            }
            _ => return Some((number, 1, 0)),
        };
        let (term, factor, constant) = self.as_multiple(inner).filter(|_| times > 0)?;
        let constant = constant.checked_mul(times)?.checked_add(plus)?;
        Some((term, factor.checked_mul(times)?, constant))
    }

    /// Whether a loop moves the number on for ever, or for as long as input comes while nothing tests it.
    pub(super) fn is_unending(&self, number: Term) -> bool {
        let is_wrapped = || {
            let mut parts = self.terms.subterms([number], |_| true).into_iter();
            parts.any(|it| {
                matches!(
                    self.terms.node(it),
                    Node::Binary(Operator::And | Operator::Remainder(_), ..)
                )
            })
        };
        let is_one = |&part: &Term| match self.pace_of_counter(part) {
            Some(Pace::Endless) => !is_wrapped(),
            Some(Pace::Input) => !self.origins.is_compared(part) && self.tests_of(part).is_empty(),
            _ => false,
        };
        self.operands(number).iter().any(is_one)
    }

    /// The runs in which a number has a value that the constant table from which it is read does not hold.
    fn is_outside_table(&mut self, number: Term) -> Option<Term> {
        let Node::Apply(_, owner) = self.terms.node(number) else {
            return None;
        };
        let (reach, sort) = (self.reach(owner), self.terms.sort(number));
        let table = &self.program.globals[self.global_at(reach)?];
        let initial = table.initial.as_ref().filter(|_| table.is_constant)?;
        let filled = initial
            .iter()
            .map(|part| part.count * self.types.size(part.value.ty));
        let has_zeros = filled.sum::<u64>() < self.types.size(table.ty);
        let mut values = Vec::from_iter(has_zeros.then_some(0));
        for part in initial {
            match part.value.kind {
                ExprKind::Constant(bits) if self.sort(part.value.ty) == sort => values.push(bits),
                ExprKind::Constant(_) => {}
                _ if self.types.pointee(part.value.ty).is_some()
                    || self.sort(part.value.ty) != sort => {}
                _ => return Some(Term::FALSE),
            }
        }
        let [least, most] = [values.iter().min()?, values.iter().max()?]
            .map(|&bits| self.terms.constant(sort, bits));
        let outside =
            [(number, least), (most, number)].map(|(a, b)| self.terms.less(Sign::Unsigned, a, b));
        Some(self.terms.any(outside))
    }

    /// The runs in which a loop keeps the index below a count that memory held on entry, as in `i < s->count`. What is
    /// needed is that the count fits the array, so it must not be tested against a constant.
    fn is_counted(&mut self, counter: Term, usage: Use) -> Term {
        let Some(sightings) = self.origins.turning.get(&counter) else {
            return Term::FALSE;
        };
        let mut bounds = vec![sightings[0].value];
        bounds.extend(
            self.tests_of(counter)
                .into_iter()
                .filter_map(|(_, test)| match test {
                    Test::Below(bound) => Some(bound),
                    _ => None,
                }),
        );
        let mut any = Term::FALSE;
        for count in Vec::from_iter(bounds.into_iter().flat_map(|bound| self.operands(bound))) {
            let is_stored = matches!(self.terms.node(count), Node::Apply(..))
                && (self.is_path(count) || self.is_left_alone(count));
            if is_stored && !self.has_test(count, Test::Marker) {
                let wide = self.terms.resize(Sign::Unsigned, count, Sort::Int(64));
                let mut is_below = self.less(Sign::Unsigned, usage.value, wide);
                if let Some(&ceiling) = self.origins.ceilings.get(&count) {
                    let is_beyond = self.less(Sign::Unsigned, ceiling, count);
                    is_below = self.terms.and(is_below, is_beyond);
                }
                any = self.terms.or(any, is_below);
            }
        }
        any
    }

    /// A ceiling says nothing of an index that falls below 0, as that of the top of an empty stack does.
    fn is_given_or_below(&mut self, usage: Use) -> Term {
        let is_given = self.is_given_number(usage.value, usage);
        if self.origins.ceilings.is_empty() || !matches!(usage.fitness, Fitness::Index { .. }) {
            return is_given;
        }
        let unbounded = Use {
            fitness: Fitness::Count,
            ..usage
        };
        let (would_be_given, zero) = (self.is_given_number(usage.value, unbounded), self.long(0));
        let is_below = self.less(Sign::Signed, usage.value, zero);
        let is_excused = self.terms.and(would_be_given, is_below);
        self.terms.or(is_given, is_excused)
    }

    /// The runs in which the number is computed from given ones, by steps that do not bound it.
    fn is_given_number(&mut self, number: Term, usage: Use) -> Term {
        let key = (number, false, usage.fitness, usage.user, Version::default());
        if let Some(&known) = self.origins.excuses.get(&key) {
            return known;
        }
        let excuse = match self.terms.node(number) {
            _ if !self.may_need() || self.is_tested(number, usage.user) => Term::FALSE,
            _ if usage.fitness == Fitness::Divisor && self.origins.is_compared(number) => {
                Term::FALSE
            }
            _ if self.without_overflow(number) != number => {
                self.is_given_number(self.without_overflow(number), usage)
            }
            Node::Ite(condition, a, b) => {
                let [a, b] = [a, b].map(|side| self.is_given_number(side, usage));
                self.terms.ite(condition, a, b)
            }
            Node::Offset(inner, _) | Node::Resize(_, inner) => self.is_given_number(inner, usage),
            Node::Binary(
                Operator::And | Operator::Or | Operator::Xor | Operator::Remainder(_),
                ..,
            ) => Term::FALSE,
            Node::Binary(_, a, b) => {
                let unknown = [a, b]
                    .into_iter()
                    .filter(|&side| self.terms.value(side).is_none());
                let each = Vec::from_iter(
                    Vec::from_iter(unknown)
                        .into_iter()
                        .map(|side| self.is_given_number(side, usage)),
                );
                self.terms.all(each)
            }
            // No caller has a say in a constant table, and no run reads what it does not hold.
            _ if let Some(is_impossible) = self.is_outside_table(number) => is_impossible,
            _ if self.standing(number, usage.user, &mut FxHashMap::default())
                != Standing::Given =>
            {
                Term::FALSE
            }
            // An array must have room for all that the code itself counts up to.
            _ => match (usage.fitness, self.origins.ceilings.get(&number)) {
                (Fitness::Index { .. }, Some(&ceiling)) => {
                    self.terms.less(Sign::Unsigned, ceiling, number)
                }
                _ => Term::TRUE,
            },
        };
        self.origins.excuses.insert(key, excuse);
        excuse
    }

    /// The runs in which a caller has asked for so many objects that their size may have wrapped.
    pub(super) fn is_oversized(&mut self, size: Term) -> Term {
        const MOST_OBJECTS: u64 = 1 << 24;
        let mut any = Term::FALSE;
        let choices = self
            .operands(size)
            .into_iter()
            .flat_map(|part| self.sources(part));
        let counts = choices.flat_map(|(choice, _)| self.operands(choice));
        for count in Vec::from_iter(counts) {
            if self.may_need() && self.is_path(count) && !self.has_test(count, Test::Cap) {
                let (count, most) = (
                    self.terms.resize(Sign::Unsigned, count, Sort::Int(64)),
                    self.long(MOST_OBJECTS),
                );
                let is_more = self.less(Sign::Unsigned, most, count);
                any = self.terms.or(any, is_more);
            }
        }
        any
    }

    /// The runs in which the number follows, by steps that keep its sign, from leaves that satisfy a condition.
    fn follows_from(
        &mut self,
        number: Term,
        known: &mut FxHashMap<Term, Term>,
        of_leaf: fn(&mut Self, Term) -> Term,
    ) -> Term {
        if let Some(&condition) = known.get(&number) {
            return condition;
        }
        let condition = match self.terms.node(number) {
            Node::Offset(inner, _) | Node::Resize(_, inner) => {
                self.follows_from(inner, known, of_leaf)
            }
            Node::Binary(Operator::Multiply, inner, factor)
                if self
                    .terms
                    .value(factor)
                    .is_some_and(|factor| factor <= LARGEST_BUFFER) =>
            {
                self.follows_from(inner, known, of_leaf)
            }
            Node::Binary(Operator::Subtract, a, b) => {
                let sides = [a, b].map(|side| self.follows_from(side, known, of_leaf));
                self.terms.all(sides)
            }
            Node::Ite(choice, a, b) => {
                let [a, b] = [a, b].map(|side| self.follows_from(side, known, of_leaf));
                self.terms.ite(choice, a, b)
            }
            _ => of_leaf(self, number),
        };
        known.insert(number, condition);
        condition
    }

    /// The runs in which the number is one that the run has come by itself: the length of a string, an input, or a
    /// constant such as the -1 of a search that has failed.
    pub(super) fn is_own_result(
        &mut self,
        number: Term,
        known: &mut FxHashMap<Term, Term>,
    ) -> Term {
        self.follows_from(number, known, |this, leaf| match this.terms.node(leaf) {
            Node::Constant(_) => Term::TRUE,
            Node::Apply(function, _) => Term::from_bool(this.memory.strings.is_length(function)),
            _ if let Some(first) = this.origins.turning.get(&leaf).map(|all| all[0].value)
                && let Some(bits) = this.terms.value(first)
                && bits >> (this.terms.sort(first).width() - 1) == 1 =>
            {
                this.terms.equal(leaf, first)
            }
            _ => Term::from_bool(this.is_input(leaf)),
        })
    }

    /// The runs in which the number is an input that nothing holds within bounds.
    pub(super) fn is_unbounded_input(
        &mut self,
        number: Term,
        known: &mut FxHashMap<Term, Term>,
    ) -> Term {
        let is_input = self.follows_from(number, known, |this, leaf| {
            Term::from_bool(this.is_from_outside(leaf))
        });
        if is_input == Term::FALSE {
            return Term::FALSE;
        }
        let parts = known
            .keys()
            .flat_map(|&part| self.operands(part).into_iter().chain([part]));
        let parts = FxHashSet::from_iter(parts);
        let bounds_it = |&(value, test): &(Term, Test)| match test {
            Test::Below(_) | Test::Cap if parts.contains(&value) => true,
            // As in `if (length > capacity) return`.
            Test::Below(other) => {
                self.is_path(value) && self.operands(other).iter().any(|it| parts.contains(it))
            }
            _ => false,
        };
        if self.origins.tested.iter().any(bounds_it) {
            return Term::FALSE;
        }
        let most = self.terms.constant(self.terms.sort(number), LARGEST_BUFFER);
        let is_huge = self.less(Sign::Unsigned, most, number);
        self.terms.and(is_input, is_huge)
    }
}
