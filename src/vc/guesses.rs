//! Possible invariants of a loop. Each is assumed under a selector, and the caller drops those that it cannot prove.

use rustc_hash::{FxHashMap, FxHashSet};

use super::generator::Generator;
use super::memory::Area;
use super::state::State;
use super::{Check, Guess, Guessing, Mode};
use crate::base::Span;
use crate::ir::{Claim, ClaimKind, InstructionKind, LocalId, Type};
use crate::logic::{Origin, Term};

/// A term's value on entry to the loop, at its head, and after a turn.
pub type Thrice = [Term; 3];

/// The selector of each guess so far, by what must be proved of it. A recursion assumes one guess in several states.
pub type Selectors = FxHashMap<[Term; 2], Term>;

/// One turn of a loop that has been cut.
pub struct Turn<'a> {
    pub site: Span,
    /// True of the runs that come to the head.
    pub landmark: Term,
    /// On entry, at the head, and on coming round again.
    pub states: [State; 3],
    pub written: Option<&'a InstructionKind>,
    /// If not, it is a recursion or a cut point, on which no invariant can be written.
    pub is_loop: bool,
}

impl Turn<'_> {
    /// A step from one state to the next that never comes round again.
    pub fn once(site: Span, landmark: Term, before: State, after: State) -> Self {
        let never = State {
            is_reached: false,
            ..after.clone()
        };
        Self {
            site,
            landmark,
            states: [before, after, never],
            written: None,
            is_loop: false,
        }
    }
}

/// The guesses for one loop, as they are made.
pub struct Guesser<'t, 'g, 'a> {
    pub generator: &'g mut Generator<'a>,
    pub turn: &'t Turn<'a>,
    made: FxHashSet<Term>,
    selectors: &'g mut Selectors,
}

impl<'a> Generator<'a> {
    pub(super) fn guess(&mut self, mut turn: Turn<'a>, selectors: &mut Selectors) {
        if !turn.states[2].is_reached {
            turn.states[2] = State {
                is_reached: false,
                ..turn.states[1].clone()
            };
        }
        self.reading.loop_entry = Some(turn.states[0].clone());
        let level = if let Mode::Prove(strategy) = self.settings.mode {
            strategy.guessing
        } else {
            Guessing::Written
        };
        let mut guesser = Guesser {
            generator: self,
            turn: &turn,
            made: FxHashSet::default(),
            selectors,
        };
        guesser.written();
        if !guesser.generator.is_coarse() {
            let variants = guesser.exemptions();
            guesser.universals(variants);
        }
        if level > Guessing::Written {
            guesser.templates(level);
        } else if turn.is_loop {
            guesser.counters();
        }
        self.reading.loop_entry = None;
    }

    /// Guesses that a variable moves one way in every turn. It has finitely many values, so the loop then ends.
    pub(super) fn guess_counters(
        &mut self,
        turn: &Turn<'a>,
        variables: &[LocalId],
        never_ends: Term,
    ) {
        let mut steps = Vec::from_iter((!turn.states[2].is_reached).then_some(Term::TRUE));
        for &id in variables {
            let (ty, slot) = (self.function().locals[id].ty, self.slot(id));
            let values = [&turn.states[1], &turn.states[2]].map(|state| state.variables.get(slot));
            let ([Some(before), Some(after)], false) =
                (values, self.function().locals[id].in_memory)
            else {
                continue;
            };
            for (low, high) in [(before, after), (after, before)] {
                steps.extend(match self.types[ty] {
                    Type::Int(_, sign) => Some(self.less(sign, low, high)),
                    _ => self
                        .cursor_stride(before)
                        .map(|_| self.pointer_less(low, high)),
                });
            }
        }
        let selectors = &mut Selectors::default();
        let mut guesser = Guesser {
            generator: self,
            turn,
            made: FxHashSet::default(),
            selectors,
        };
        for step in steps {
            guesser.add(
                [Term::TRUE, !never_ends, step],
                None,
                None,
                Origin::Memory("a counter ends the loop"),
            );
        }
    }

    /// Guesses that a formula holds in the first state. Returns what is true if that is proved.
    pub(super) fn guess_once(&mut self, turn: &Turn<'a>, formula: Term) -> Term {
        let selector = self.coin("the axioms hold at the call");
        self.findings.guesses.push(Guess {
            selector,
            on_entry: Check {
                path: turn.states[0].path,
                formula,
            },
            after_turn: None,
            text: None,
            function: self.frame().function,
            site: turn.site,
            is_written: false,
            is_template: false,
            claim: None,
        });
        selector
    }

    pub(super) fn guess_universals(&mut self, turn: Turn<'a>, exempt: Vec<Area>) {
        Guesser {
            generator: self,
            turn: &turn,
            made: FxHashSet::default(),
            selectors: &mut Selectors::default(),
        }
        .universals(vec![exempt]);
    }
}

impl<'a> Guesser<'_, '_, 'a> {
    pub fn each<T>(&mut self, mut evaluate: impl FnMut(&mut Generator<'a>) -> T) -> [T; 3] {
        self.turn.states.each_ref().map(|state| {
            let now = std::mem::replace(&mut self.generator.now, state.clone());
            let (value, _) = self.generator.as_annotation(&mut evaluate);
            self.generator.now = now;
            value
        })
    }

    /// Guesses a formula, unless the loop cannot affect it or it is plainly false on entry.
    pub fn offer(&mut self, formula: Thrice, text: impl FnOnce() -> Option<String>) {
        let is_false = self
            .generator
            .paths
            .value(self.turn.states[0].path, formula[0])
            == Some(false);
        if !is_false
            && formula[1] != formula[0]
            && formula[1].as_bool().is_none()
            && self.made.insert(formula[1])
        {
            self.add(
                formula,
                self.turn.is_loop.then(text).flatten(),
                None,
                Origin::Annotation(self.turn.site),
            );
        }
    }

    /// [`Self::offer`] for one of the few guesses that only Z3 can prove.
    pub fn offer_sum(&mut self, formula: Thrice, text: Option<String>) {
        let known = self.generator.findings.guesses.len();
        self.offer(formula, || text);
        for guess in &mut self.generator.findings.guesses[known..] {
            guess.is_template = false;
        }
    }

    fn add(&mut self, formula: Thrice, text: Option<String>, claim: Option<Claim>, origin: Origin) {
        let (generator, [on_entry, _, after_turn]) = (&mut *self.generator, &self.turn.states);
        let known = self
            .selectors
            .get(&[formula[0], formula[2]])
            .copied()
            .filter(|_| !self.turn.is_loop);
        let selector = known.unwrap_or_else(|| generator.coin("the invariant holds"));
        self.selectors.insert([formula[0], formula[2]], selector);
        let guard = generator.terms.and(self.turn.landmark, selector);
        let assumed = generator.terms.implies(guard, formula[1]);
        let is_open = formula.iter().any(|&it| generator.terms.has_bound(it));
        if generator.terms.has_bound(assumed) {
            generator.add_universal(assumed, origin, None);
        } else {
            generator.add_fact(assumed);
        }
        if known.is_some() {
            return;
        }
        let mut check = |state: &State, formula| Check {
            path: state.path,
            formula: if is_open {
                generator.anywhere(formula)
            } else {
                formula
            },
        };
        let (on_entry, after_turn) = (
            check(on_entry, formula[0]),
            after_turn.is_reached.then(|| check(after_turn, formula[2])),
        );
        let (function, site, is_written) =
            (generator.frame().function, self.turn.site, claim.is_some());
        let is_template = !is_written && matches!(origin, Origin::Annotation(_));
        let is_checked = generator.program.safety.checks(ClaimKind::Invariant);
        let claim = claim.filter(|_| is_checked && !generator.frame().is_quiet);
        generator.findings.guesses.push(Guess {
            selector,
            on_entry,
            after_turn,
            text,
            function,
            site,
            is_written,
            is_template,
            claim,
        });
    }

    fn written(&mut self) {
        let Some(InstructionKind::Invariant { clauses, .. }) = self.turn.written else {
            return;
        };
        for (position, clause) in clauses.iter().enumerate() {
            if self.generator.spatial(&clause.condition).is_some() {
                continue;
            }
            let mut formula = self.each(|generator| generator.value(&clause.condition));
            for stage in [0, 2] {
                let are_right = self.turn.states[stage].holdings.are_right;
                formula[stage] = self.generator.terms.and(are_right, formula[stage]);
            }
            let claim = Claim::of_clause(ClaimKind::Invariant, self.turn.site, clause, position);
            self.made.insert(formula[1]);
            self.add(
                formula,
                Some(clause.text.clone()),
                Some(claim),
                Origin::Annotation(clause.span),
            );
        }
    }

    /// The sets of objects that may be no members.
    fn exemptions(&mut self) -> Vec<Vec<Area>> {
        let [hidden, ..] = self.each(Generator::hidden_objects);
        let mut variants: Vec<Vec<Area>> = vec![
            Vec::new(),
            hidden.clone(),
            [hidden, self.generator.detached.clone()].concat(),
        ];
        variants.dedup_by_key(|exempt| exempt.len());
        variants
    }

    /// The axioms and that nothing dangles, of all objects but each of the `variants`, and the entry's `assigns`.
    fn universals(&mut self, variants: Vec<Vec<Area>>) {
        let written = match self.turn.written {
            Some(InstructionKind::Invariant { detached, .. }) => {
                self.each(|generator| generator.detached_areas(detached))
            }
            _ => Default::default(),
        };
        for exempt in variants {
            let mut exempts = written
                .each_ref()
                .map(|written| [&written[..], &exempt[..]].concat())
                .into_iter()
                .cycle();
            let mut next = || exempts.next().expect("it is a cycle");
            let known = self.generator.hypotheses.universals.len();
            let are_guessed =
                !matches!(self.generator.settings.mode, Mode::Prove(it) if !it.guesses_axioms);
            for axiom in self.generator.program.axioms.iter().filter(|_| are_guessed) {
                let body = self.each(|generator| generator.axiom_at(axiom, &next(), Term::BOUND));
                self.offer_everywhere(body, Origin::Axiom(axiom.axiom));
            }
            if self.generator.hypotheses.universals.len() > known {
                let exempt = [&written[1][..], &exempt[..]].concat();
                let at_head = &self.turn.states[1];
                let now = std::mem::replace(&mut self.generator.now, at_head.clone());
                self.generator
                    .as_annotation(|generator| generator.note_heap(&exempt));
                self.generator.now = now;
            }
            if self.turn.is_loop && self.generator.separation.is_none()
                || self.generator.program.safety.is_strict
            {
                let bodies = self.each(|generator| {
                    let bodies = generator.nothing_dangles(&next());
                    generator.terms.all(bodies)
                });
                self.offer_everywhere(
                    bodies,
                    Origin::Memory("nothing dangles at the head of the loop"),
                );
            }
        }
        if let Some(footprint) = self
            .generator
            .assignable
            .clone()
            .filter(|_| !self.generator.checks_writes)
        {
            let [on_entry, at_head, after_turn] =
                self.each(|generator| generator.frame_holds(&footprint));
            for ((a, b), c) in on_entry.into_iter().zip(at_head).zip(after_turn) {
                self.offer_everywhere(
                    [a, b, c],
                    Origin::Memory("the loop keeps to the `assigns` clause"),
                );
            }
        }
    }

    fn offer_everywhere(&mut self, body: Thrice, origin: Origin) {
        if body[1] != body[0] && self.made.insert(body[1]) {
            self.add(body, None, None, origin);
        }
    }
}
