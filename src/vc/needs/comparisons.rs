//! Which values the code and its specification test, and so allow to be unfit.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Fitness, LARGEST_BUFFER, Pace, Sources, Test};
use crate::ir::{BlockId, FunctionId};
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Node, Sort, Term};
use crate::vc::generator::{Frame, Generator};
use crate::vc::memory::{Event, Version};

impl Generator<'_> {
    /// Notes a comparison. Equality with another unknown allows for no value in particular.
    pub(in crate::vc) fn note_comparison(&mut self, sides: [Term; 2], is_order: bool) {
        if !self.reading.is_code && !self.origins.annotations_test {
            return;
        }
        for (side, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
            let is_pointer = self.terms.sort(side) == Sort::Pointer;
            let constant = self.terms.value(other);
            if self.origins.is_in_library {
                if is_order && constant.is_none_or(|bound| bound <= LARGEST_BUFFER) {
                    self.note_of_operands(side, Test::InLibrary);
                }
                continue;
            }
            let is_marker = constant.is_some() && (!is_pointer || !self.is_object(other));
            match constant {
                Some(_) if is_pointer && !is_marker => {
                    _ = self.origins.tested.insert((side, Test::Is(other)))
                }
                _ if is_pointer => {}
                Some(bound) => {
                    self.note_of_operands(side, Test::Marker);
                    if is_order && (2..=LARGEST_BUFFER).contains(&bound) {
                        self.note_of_operands(side, Test::Cap);
                    }
                }
                None if is_order && side == sides[0] => {
                    self.note_of_operands(side, Test::Below(other))
                }
                None => {}
            }
            if is_marker || is_order && !is_pointer {
                let pointer = self.numbers.pointer_behind(side).filter(|_| !is_order);
                self.note_tested(pointer.unwrap_or(side));
            } else if !is_order || self.root_of(side).0 != self.root_of(other).0 {
                let root = if is_pointer {
                    self.root_of(side).0
                } else {
                    side
                };
                self.origins.compared.insert(root);
            }
        }
    }

    /// Notes a branch, which may be one that leaves a loop.
    pub(in crate::vc) fn note_branch(&mut self, condition: Term, targets: [BlockId; 2]) {
        let depth = self.frames.len();
        (self.origins.strangers.conditions)
            .extend(condition.as_bool().is_none().then_some(condition));
        for exits in &mut self.origins.exits {
            if exits.depth == depth && targets.iter().any(|it| exits.blocks.contains(it)) {
                exits.tests.insert(targets, condition);
            }
        }
    }

    /// Notes a character that has been read. The goals from `first` on say which array it has had to lie in.
    pub(in crate::vc) fn note_character(
        &mut self,
        value: Term,
        address: Term,
        has_cases: bool,
        first: usize,
    ) {
        let base = self.terms.split_offset(address).0;
        if self.terms.value(value).is_none() && (has_cases || self.element_parts(base).is_some()) {
            let uses = self.findings.goals[first..]
                .iter()
                .filter_map(|it| it.usage);
            let sizes = uses.filter_map(|usage| match usage.fitness {
                Fitness::Offset { room } | Fitness::Index { length: room } => Some(room),
                _ => None,
            });
            let size = sizes.min().unwrap_or(u64::MAX);
            self.origins.characters.entry(value).or_insert(size);
        }
    }

    /// The outcome of comparing a character with a constant may have been rewritten so that it no longer shows that.
    pub(in crate::vc) fn note_outcome(&mut self, sides: [Term; 2], outcome: Term) {
        if !self.origins.characters.is_empty()
            && outcome.as_bool().is_none()
            && let [operand] = sides.map(|side| self.operands(side).into_vec()).concat()[..]
            && let Some(&size) = self.origins.characters.get(&operand)
        {
            self.origins.characters.insert(outcome.positive(), size);
        }
    }

    /// Whether each test that could end the innermost loop is the same in every turn, or one from which the counter moves away.
    pub(super) fn runs_away(&self, counter: Term, falls: bool) -> bool {
        let follows_from_parameters = |term: Term, may_read: bool| {
            let mut parts = self.terms.subterms([term], |_| true).into_iter();
            parts.all(|part| match self.terms.node(part) {
                Node::Variable(_) => self.origins.parameters.contains(&part),
                node => may_read || !matches!(node, Node::Apply(..)),
            })
        };
        // A bound in memory is not meant to come after the counter.
        let is_bound = |term| follows_from_parameters(term, true);
        let is_counter =
            |term| self.terms.split_offset(term).0 == self.terms.split_offset(counter).0;
        self.origins.exits.last().is_some_and(|exits| {
            exits.tests.iter().all(|(targets, &test)| {
                let stays_if_less = exits.blocks.contains(&targets[1]) == (test == test.positive());
                match self.terms.node(test.positive()) {
                    _ if follows_from_parameters(test, false) => true,
                    // An unsigned one may be meant to wrap.
                    Node::Less(Sign::Signed, a, b) if falls == stays_if_less => {
                        is_counter(a) && is_bound(b)
                    }
                    Node::Less(Sign::Signed, a, b) => is_counter(b) && is_bound(a),
                    _ => false,
                }
            })
        })
    }

    /// The comparisons that could end the innermost loop and have this very value for a side, each with its other side.
    fn exit_tests_of(&self, value: Term) -> impl Iterator<Item = (Node, Term)> {
        let exits = self.origins.exits.last().into_iter();
        let tests = exits.flat_map(|it| it.tests.values());
        tests.filter_map(move |&test| match self.terms.node(test) {
            node @ (Node::Less(_, a, b) | Node::Equal(a, b)) if a == value || b == value => {
                Some((node, if a == value { b } else { a }))
            }
            _ => None,
        })
    }

    pub(super) fn is_guarded(&self, value: Term) -> bool {
        (self.exit_tests_of(value)).any(|(_, other)| self.terms.value(other).is_some())
    }

    /// Of a counter that the innermost loop moves by a constant, and whose test orders it: whether it falls.
    pub(in crate::vc) fn falls_to_bound(&self, counter: Term) -> Option<bool> {
        let is_ordered = (self.exit_tests_of(counter)).any(|test| matches!(test.0, Node::Less(..)));
        self.origins
            .moving
            .get(&counter)?
            .falls
            .filter(|_| is_ordered)
    }

    /// That of the innermost loop, once a turn has shown what its values stand for.
    pub(super) fn pace(&self) -> Pace {
        let exits = self.origins.exits.last().filter(|it| !it.blocks.is_empty());
        exits.map_or(Pace::Callers, |exits| {
            let paces = exits.tests.values().map(|&test| self.pace_of(test));
            paces.fold(Pace::Input, Pace::max)
        })
    }

    fn pace_of(&self, condition: Term) -> Pace {
        const MOST_NODES: usize = 64;
        let Sources {
            inputs, turning, ..
        } = &self.origins;
        let mut count = 0..MOST_NODES;
        let text = |part: Term| match self.terms.node(part) {
            Node::Apply(function, _) if self.memory.strings.is_length(function) => Some(u64::MAX),
            _ => self.origins.characters.get(&part).copied(),
        };
        let mut texts = Vec::new();
        let parts = self.terms.subterms([condition], |part| {
            texts.extend(text(part).map(|size| Pace::Text(Reverse(size))));
            text(part).is_none() && count.next().is_some()
        });
        if count.is_empty() || condition.as_bool().is_some() {
            return Pace::Callers;
        }
        let pace = |part: Term| match (self.terms.node(part), turning.get(&part)) {
            (_, Some(seen)) if self.terms.value(seen[0].value).is_some() => Pace::Own,
            _ if inputs.contains(&part) || inputs.contains(&!part) => Pace::Input,
            (Node::Variable(_) | Node::Apply(..), _) if !self.numbers.is_overflow(part) => {
                Pace::Callers
            }
            _ => Pace::Input,
        };
        parts
            .into_iter()
            .map(pace)
            .chain(texts)
            .fold(Pace::Input, Pace::max)
    }

    fn note_of_operands(&mut self, number: Term, test: Test) {
        for operand in self.operands(number) {
            self.origins.tested.insert((operand, test));
        }
    }

    pub(super) fn has_test(&self, value: Term, test: Test) -> bool {
        self.origins.tested.contains(&(value, test))
    }

    pub(super) fn tests_of(&self, value: Term) -> Vec<(Term, Test)> {
        let all = self.origins.tested.iter().copied();
        all.filter(|&(tested, _)| tested == value).collect()
    }

    pub(super) fn is_tested(&self, value: Term, user: FunctionId) -> bool {
        [user, self.frames[0].function]
            .iter()
            .any(|&tester| self.has_test(value, Test::By(tester)))
            || self.has_test(value, Test::End)
            || matches!(self.terms.node(value), Node::Apply(field, _) if self.origins.tested_fields.contains(&field))
    }

    /// The unknown values from which arithmetic makes a number. A choice counts as one.
    pub(super) fn operands(&self, number: Term) -> SmallVec<[Term; 2]> {
        const MOST_STEPS: usize = 32;
        let (mut waiting, mut found) =
            (SmallVec::<[Term; 4]>::from_elem(number, 1), SmallVec::new());
        for _ in 0..MOST_STEPS {
            let Some(term) = waiting.pop() else { break };
            let term = self.without_overflow(term);
            match self.terms.node(term) {
                Node::Constant(_) => {}
                Node::Offset(inner, _) | Node::Resize(_, inner) => waiting.push(inner),
                Node::Binary(Operator::Add | Operator::Subtract | Operator::Multiply, a, b) => {
                    waiting.extend([a, b])
                }
                _ => found.push(term),
            }
        }
        found
    }

    fn is_object(&mut self, address: Term) -> bool {
        let reach = self.reach(address);
        self.storage(reach).is_some() || self.function_at(address).is_some()
    }

    fn note_tested(&mut self, value: Term) {
        let value = self.without_overflow(value);
        match self.terms.node(value) {
            Node::Constant(_) => {}
            Node::Offset(inner, _) | Node::Resize(_, inner) => self.note_tested(inner),
            Node::Binary(
                Operator::And | Operator::Or | Operator::Xor | Operator::Remainder(_),
                ..,
            ) => {}
            Node::Binary(_, a, b) if self.terms.sort(value) != Sort::Pointer => {
                if self
                    .origins
                    .tested
                    .insert((value, Test::By(self.frame().function)))
                {
                    [a, b]
                        .into_iter()
                        .for_each(|operand| self.note_tested(operand));
                }
            }
            Node::Apply(field, _) if self.terms.has_bound(value) => {
                self.origins.tested_fields.insert(field);
            }
            node => {
                let is_new = self
                    .origins
                    .tested
                    .insert((value, Test::By(self.frame().function)));
                // After stores, a field is a chain of choices that ends in what it held on entry.
                if let (true, Node::Ite(_, _, oldest)) = (is_new, node)
                    && matches!(self.terms.node(oldest), Node::Ite(..) | Node::Apply(..))
                {
                    self.note_tested(oldest);
                }
            }
        }
    }

    /// A callee that returns nothing but the outcome of some comparisons makes them on its caller's behalf.
    pub(in crate::vc) fn note_answer(&mut self, callee: &Frame, result: Term, depth: u32) {
        const DEEPEST: u32 = 4;
        const MOST_OUTCOMES: usize = 32;
        let is_constant = |term| self.terms.value(term).is_some();
        let is_outcome = |term| {
            let leaves = self.leaves(term, MOST_OUTCOMES);
            leaves.is_some_and(|leaves| leaves.into_iter().all(is_constant))
        };
        let is_tested = |side| {
            let mut recent = self.origins.tested.iter().skip(callee.first_test);
            let parts = self.operands(side);
            recent.any(|(value, _)| parts.contains(value))
                || parts
                    .iter()
                    .any(|&it| self.has_test(it, Test::By(callee.function)))
        };
        match self.terms.node(result) {
            _ if depth > DEEPEST => {}
            Node::Ite(test, a, b) if is_outcome(result) => [test, a, b]
                .into_iter()
                .for_each(|part| self.note_answer(callee, part, depth + 1)),
            Node::And(a, b) => [a, b]
                .into_iter()
                .for_each(|part| self.note_answer(callee, part, depth + 1)),
            // What tells the callee's paths apart also holds the checks that it has passed.
            Node::Less(_, a, b) | Node::Equal(a, b) if !is_tested(a) && !is_tested(b) => {}
            Node::Less(_, a, b) => self.note_comparison([a, b], true),
            Node::Equal(a, b) if is_constant(a) || is_constant(b) => {
                self.note_comparison([a, b], false)
            }
            // As in `clamp(i) == i`.
            Node::Equal(a, b) if self.terms.sort(a) != Sort::Pointer => {
                let tested = Vec::from_iter([a, b].into_iter().filter(|&it| is_tested(it)));
                tested.into_iter().for_each(|it| self.note_tested(it))
            }
            _ => {}
        }
    }

    /// A callee that tests a pointer and returns it, as a search does, allows for a result of NULL.
    pub(in crate::vc) fn hand_on_tests(&mut self, callee: FunctionId, result: Term) {
        if self.terms.sort(result) == Sort::Pointer {
            for (source, offset) in self.sources(result) {
                if offset == 0 && self.has_test(source, Test::By(callee)) {
                    self.note_tested(source);
                }
            }
        }
    }

    /// If each turn tests the value at the head of a loop, the next one tests the value that this turn leaves.
    pub(in crate::vc) fn inherit_tests(&mut self, at_head: Term, next: Term) {
        if self.has_test(at_head, Test::By(self.frame().function)) {
            if self.terms.sort(next) == Sort::Pointer {
                self.origins.tested.insert((next, Test::End));
            }
            self.note_tested(next);
        }
    }

    /// Notes a `\valid`. In the entry's `requires` it says all that may be assumed of the pointer.
    pub(in crate::vc) fn note_measured(&mut self, pointer: Term, is_range: bool) {
        if self.findings.start.is_none() && self.frames.len() == 1 && self.origins.annotations_test
        {
            let root = self.root_of(pointer).0;
            *self.origins.measured.entry(root).or_default() |= is_range;
        }
    }

    /// The objects at which the code, or what is known of a static variable, allows the pointer to point.
    pub(in crate::vc) fn objects_tried(&self, pointer: Term) -> Vec<Term> {
        let object = |(_, test)| match test {
            Test::Is(object) => Some(object),
            _ => None,
        };
        self.tests_of(pointer)
            .into_iter()
            .filter_map(object)
            .collect()
    }

    /// Notes the upper bounds and the targets among what every write keeps true of a static variable.
    pub(in crate::vc) fn note_ceilings(&mut self, invariant: Term) {
        match (self.terms.node(invariant), invariant.is_negated()) {
            (Node::And(a, b), false) => {
                [a, b].into_iter().for_each(|part| self.note_ceilings(part))
            }
            (Node::And(a, b), true) => [!a, !b]
                .into_iter()
                .for_each(|part| self.note_ceilings(part)),
            (Node::Equal(a, b), false) if self.terms.sort(a) == Sort::Pointer => {
                let (value, object) = if self.terms.value(a).is_some() {
                    (b, a)
                } else {
                    (a, b)
                };
                if self.terms.value(object).is_some() && self.is_object(object) {
                    self.origins.tested.insert((value, Test::Is(object)));
                }
            }
            (Node::Less(_, ceiling, value), true) if self.terms.value(ceiling).is_some() => {
                self.origins.ceilings.insert(value, ceiling);
            }
            _ => {}
        }
    }

    /// The greatest value of a number that wraps round, as the index of a ring buffer does.
    fn wraps_at(&self, number: Term) -> Option<u128> {
        match self.terms.node(number) {
            Node::Resize(_, inner) => self.wraps_at(inner),
            Node::Binary(Operator::Remainder(_), _, modulus) => {
                self.terms.value(modulus)?.checked_sub(1)
            }
            // A mask with gaps clears flags or aligns.
            Node::Binary(Operator::And, _, mask) => self
                .terms
                .value(mask)
                .filter(|&mask| mask & mask.wrapping_add(1) == 0),
            _ => None,
        }
    }

    pub(super) fn note_wrapping_stores(&mut self) {
        for event in Vec::from_iter(self.memory.history.events_since(Version::default())) {
            if let Event::Store(cell, value) = event
                && let Some(most) = self.wraps_at(value)
            {
                let on_entry = self.load_from(Version::default(), cell);
                let ceiling = self.terms.constant(self.terms.sort(value), most);
                self.origins.ceilings.insert(on_entry, ceiling);
            }
        }
    }
}
