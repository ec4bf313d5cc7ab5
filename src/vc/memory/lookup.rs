//! What a cell holds, and whether an object is live: a walk back through the history that ends in an unknown function.

use rustc_hash::FxHashMap;

use super::history::{Change, Reach};
use super::{
    Area, Cell, Class, EpochId, Event, Kind, Memory, Provenance, Source, Storage, Version, kind_of,
};
use crate::ir::{Type, address};
use crate::logic::bits::Operator;
use crate::logic::{Declaration, Sort, Symbol, Term};
use crate::vc::ApproximationKind;
use crate::vc::generator::Generator;

/// The answer at a join is kept, which costs as much as passing so many events.
const STEPS_PER_JOIN: u64 = 16;
/// Past its recall, a run looks for a number through this many joins, and stores that may or may not have written it.
const HORIZON: usize = 8;
/// A coarse run looks so far for any number, and as far as `HORIZON` for whether an opaque address is live.
const COARSE_HORIZON: usize = 4;
/// What has come in an [`Event::Grow`] may be taken to be all that is live after it, so earlier ones can be left out.
const MOST_GROWTHS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Holds(Cell),
    IsLive(Kind, Term),
    /// It has been live ever since entry.
    Survives(Kind, Term),
    /// The run has not ended it, but for what the entry may need to be another block.
    IsOwned(Kind, Term),
    /// The run has not ended it at all.
    IsIntact(Kind, Term),
}

#[derive(Debug, Default)]
pub struct Lookups {
    at_joins: FxHashMap<(Version, Question), Term>,
    /// The last answer to each question and the growths in it, so that asking again costs only the events since.
    latest: FxHashMap<Question, (Version, Term, usize)>,
    forgotten: FxHashMap<(Version, Class), EpochId>,
    forgotten_lives: FxHashMap<(Version, Kind), Symbol>,
    /// The joins and doubtful events that lookups have passed: all of them, and those of numbers.
    choices: u64,
    number_choices: u64,
}

impl Generator<'_> {
    pub(in crate::vc) fn load(&mut self, cell: Cell) -> Term {
        self.load_from(self.version(cell.region), cell)
    }

    pub(in crate::vc) fn load_from(&mut self, version: Version, cell: Cell) -> Term {
        self.constant_cell(cell, false)
            .unwrap_or_else(|| self.answer(version, Question::Holds(cell)))
    }

    pub(in crate::vc) fn is_live(&mut self, kind: Kind, address: Term) -> Term {
        self.was_live(self.now.heap.life, kind, address)
    }

    pub(in crate::vc) fn was_live(&mut self, version: Version, kind: Kind, address: Term) -> Term {
        self.answer(version, Question::IsLive(kind, address))
    }

    pub(in crate::vc) fn survives(&mut self, kind: Kind, address: Term) -> Term {
        self.answer(self.now.heap.life, Question::Survives(kind, address))
    }

    /// Whether the run has freed nothing, and has stepped past no object of this type.
    pub(in crate::vc) fn keeps_to_objects(&self, ty: crate::ir::TypeId) -> bool {
        self.memory.freed.is_empty() && !self.memory.aliasing.stepped.contains(&ty)
    }

    /// Whether the run has left alone what an opaque pointer leads to, if the blocks that it frees are its own.
    pub(in crate::vc) fn is_owned(&mut self, version: Version, pointer: Term) -> Term {
        let kind = kind_of(self.types, self.declared_pointee(pointer));
        self.answer(version, Question::IsOwned(kind, pointer))
    }

    /// Whether the run has ended the life of what the pointer leads to.
    pub(in crate::vc) fn has_ended(&mut self, version: Version, pointer: Term) -> Term {
        let kind = kind_of(self.types, self.declared_pointee(pointer));
        !self.answer(version, Question::IsIntact(kind, pointer))
    }

    /// The kind and address of the smallest object that has to be live for the cell to be.
    pub(in crate::vc) fn owner(&mut self, cell: Cell) -> (Kind, Term) {
        match cell.class {
            Class::Field(id) if !matches!(self.types[self.types[id].ty], Type::Array(..)) => {
                let field = &self.types[id];
                (
                    Type::Record(field.record),
                    self.terms.offset(cell.address, field.offset.wrapping_neg()),
                )
            }
            _ => (
                kind_of(self.types, self.memory.regions[cell.region].ty),
                cell.address,
            ),
        }
    }

    fn answer(&mut self, newest: Version, question: Question) -> Term {
        let is_number = matches!(question, Question::Holds(cell) if self.memory.regions[cell.region].sort != Sort::Pointer);
        if !is_number {
            let is_vague = matches!(question, Question::IsLive(_, address) if self.terms.value(address).is_none());
            let horizon = if is_vague && self.is_coarse() {
                HORIZON
            } else {
                usize::MAX
            };
            return self.answer_within(horizon, newest, question);
        }
        let is_spent = self.memory.lookups.number_choices > self.settings.recall;
        let horizon = if self.is_coarse() {
            COARSE_HORIZON
        } else if is_spent {
            HORIZON
        } else {
            usize::MAX
        };
        let before = self.memory.lookups.choices;
        let answer = self.answer_within(horizon, newest, question);
        self.memory.lookups.number_choices += self.memory.lookups.choices - before;
        answer
    }

    fn answer_within(&mut self, horizon: usize, newest: Version, question: Question) -> Term {
        let (Question::Holds(Cell { address, .. })
        | Question::IsLive(_, address)
        | Question::Survives(_, address)
        | Question::IsOwned(_, address)
        | Question::IsIntact(_, address)) = question;
        let (reach, constant) = (
            self.reach(address),
            self.terms.value(address).map(|it| it as u64),
        );
        let newest = self.memory.history.relevant(newest, reach, constant);
        let latest = self.memory.lookups.latest.get(&question).copied();
        let (mut version, mut choices, mut growths) = (newest, Vec::new(), 0);
        let oldest = loop {
            match self.memory.history.change(version) {
                _ if let Some((_, answer, more)) = latest.filter(|latest| latest.0 == version)
                    && (growths == 0 || growths + more <= MOST_GROWTHS) =>
                {
                    growths += more;
                    break answer;
                }
                Change::Start => break self.on_entry(question),
                _ if let (Question::Holds(cell), true) = (question, choices.len() >= horizon) => {
                    break self.forgotten(version, cell);
                }
                _ if let (Question::IsLive(kind, _), true) =
                    (question, choices.len() >= horizon) =>
                {
                    break self.forgotten_life(version, kind, address);
                }
                Change::Merge(condition, then, otherwise) => {
                    if let Some(&answer) = self.memory.lookups.at_joins.get(&(version, question)) {
                        break answer;
                    }
                    self.steps += STEPS_PER_JOIN;
                    self.memory.lookups.choices += 1;
                    // The older first, since the newer may go on from it.
                    let (sides, horizon) = (
                        [then.min(otherwise), then.max(otherwise)],
                        horizon - choices.len() - 1,
                    );
                    let mut sides = sides.map(|side| self.answer_within(horizon, side, question));
                    sides.rotate_left(usize::from(otherwise < then));
                    let [then, otherwise] = sides;
                    let answer = self.terms.ite(condition, then, otherwise);
                    self.memory
                        .lookups
                        .at_joins
                        .insert((version, question), answer);
                    break answer;
                }
                Change::Event(event, previous) => {
                    self.steps += 1;
                    let grows = matches!((event, question), (Event::Grow(_), Question::IsLive(..)))
                        && !self.is_searching();
                    growths += usize::from(grows);
                    let decides = (!grows || growths <= MOST_GROWTHS)
                        .then(|| self.decides(event, question, reach));
                    match decides.unwrap_or(Term::FALSE) {
                        Term::FALSE => {}
                        Term::TRUE => break self.outcome(event, question),
                        condition => choices.push((condition, self.outcome(event, question))),
                    }
                    version = self.memory.history.relevant(previous, reach, constant);
                }
            }
        };
        self.memory.lookups.choices += choices.len() as u64;
        let answer = choices
            .into_iter()
            .rev()
            .fold(oldest, |rest, (condition, value)| {
                self.terms.ite(condition, value, rest)
            });
        self.memory
            .lookups
            .latest
            .insert(question, (newest, answer, growths));
        answer
    }

    /// Either answer, but the same one each time that it is asked of this version.
    fn forgotten_life(&mut self, version: Version, kind: Kind, address: Term) -> Term {
        let known = self.memory.lookups.forgotten_lives.entry((version, kind));
        let function = *known.or_insert_with(|| {
            self.terms.declare(Declaration {
                name: "\\valid(%)'".into(),
                sort: Sort::Bool,
                below: None,
            })
        });
        self.terms.apply(function, address)
    }

    /// Any number, but the same one for each read of the cell in this version.
    fn forgotten(&mut self, version: Version, cell: Cell) -> Term {
        let known = self
            .memory
            .lookups
            .forgotten
            .get(&(version, cell.class))
            .copied();
        let epoch = known.unwrap_or_else(|| self.memory.new_epoch());
        // What the run has tested of it is forgotten too, so no use of it can be left to callers.
        self.memory.epochs[epoch].is_garbage = true;
        self.memory
            .lookups
            .forgotten
            .insert((version, cell.class), epoch);
        let value = self.unknown_contents(epoch, cell);
        self.approximate(
            ApproximationKind::Unmodelled("a number that lies behind so many stores".into()),
            self.span,
            Some(value),
        );
        value
    }

    pub(super) fn is_changed_by(&mut self, event: Event, cell: Cell) -> Term {
        let reach = self.reach(cell.address);
        self.decides(event, Question::Holds(cell), reach)
    }

    /// When the event settles the question.
    fn decides(&mut self, event: Event, question: Question, reach: Reach) -> Term {
        match (event, question) {
            (Event::Store(stored, _), Question::Holds(cell)) if stored.class.can_be(cell.class) => {
                self.same_cell(stored.address, cell.address)
            }
            (Event::Fill(_, area, _), Question::Holds(cell)) => self.holds_cell(area, cell),
            (Event::Havoc(epoch, None), Question::Holds(cell))
                if self.origins.is_foreign(epoch) && self.is_private_argument(cell.address) =>
            {
                Term::FALSE
            }
            (Event::Havoc(epoch, class), Question::Holds(cell))
                if class.is_none_or(|(_, class)| class.can_be(cell.class)) =>
            {
                let holds = |this: &mut Self, area| this.holds_cell(area, cell);
                !self.is_sheltered(epoch, cell.address, false, holds)
            }
            (Event::Vacancies(..), Question::Holds(_)) if self.is_known_block(reach) => Term::FALSE,
            (Event::Vacancies(_, life), Question::Holds(cell)) => {
                let (kind, owner) = self.owner(cell);
                !self.was_live(life, kind, owner)
            }
            (Event::Born(area), Question::IsLive(kind, address)) => {
                self.holds_object(area, kind, address)
            }
            (Event::Died(area), Question::IsOwned(_, root) | Question::IsIntact(_, root))
                if self.root_of(area.start).0 == root =>
            {
                area.condition
            }
            (
                Event::Shrink(epoch),
                Question::IsLive(kind, address)
                | Question::Survives(kind, address)
                | Question::IsOwned(kind, address)
                | Question::IsIntact(kind, address),
            ) if !self.may_release(epoch, kind, address) => Term::FALSE,
            (Event::Shrink(epoch), Question::IsOwned(_, root))
                if self.is_needed_to_outlive(epoch, root) =>
            {
                Term::FALSE
            }
            (Event::Died(area), Question::IsOwned(_, root))
                if self.are_needed_apart(area, root) =>
            {
                let is_it = self.are_from_one_member([area.start, root]);
                self.terms.and(area.condition, is_it)
            }
            (Event::Died(area), Question::IsOwned(_, root))
                if let Some(is_it) = self.shares_payload(area, root) =>
            {
                self.terms.and(area.condition, is_it)
            }
            (
                Event::Died(area),
                Question::IsLive(kind, address)
                | Question::Survives(kind, address)
                | Question::IsOwned(kind, address)
                | Question::IsIntact(kind, address),
            ) => {
                // Freeing an opaque pointer demands that it is not one of these.
                let is_safe = self.storage(reach).is_some_and(|it| it != Storage::Heap)
                    && self.reach(area.start) != reach;
                let root = self.root_of(address).0;
                let is_element = self
                    .element_parts(self.terms.split_offset(address).0)
                    .is_some();
                if is_safe {
                    Term::FALSE
                } else if is_element && self.memory.reused.contains_key(&root) {
                    // Whatever its address, a block ends only when it is itself freed.
                    let is_it = self.same_cell(area.start, root);
                    self.terms.and(area.condition, is_it)
                } else {
                    self.dies_with(area, kind, address)
                }
            }
            (
                Event::Shrink(epoch),
                Question::IsLive(kind, address)
                | Question::Survives(kind, address)
                | Question::IsOwned(kind, address)
                | Question::IsIntact(kind, address),
            ) => {
                let holds = |this: &mut Self, area| this.holds_object(area, kind, address);
                let is_sheltered = self.is_sheltered(epoch, address, true, holds);
                let stayed = self.lives(epoch, kind, false);
                let stayed = self.terms.apply(stayed, address);
                self.terms.and(!is_sheltered, !stayed)
            }
            (Event::Grow(epoch), Question::IsLive(kind, address))
                if !matches!(reach, Reach::Block(_)) =>
            {
                let came = self.lives(epoch, kind, true);
                self.terms.apply(came, address)
            }
            _ => Term::FALSE,
        }
    }

    /// Whether an object of this kind at the address ends with the area. What is freed as a `void *` may be an object of
    /// any type to which such a pointer is cast.
    pub(in crate::vc) fn dies_with(&mut self, area: Area, kind: Kind, address: Term) -> Term {
        let mut dies = self.holds_object(area, kind, address);
        if self.types.is_raw(area.ty) && self.terms.value(area.start).is_none() {
            for (source, root) in self.retyped_sources(address) {
                let (is_it, is_freed) = (
                    self.terms.equal(address, source),
                    self.same_cell(area.start, root),
                );
                let is_dead = self.terms.all([area.condition, is_it, is_freed]);
                dies = self.terms.or(dies, is_dead);
            }
        }
        dies
    }

    /// Whether the address lies in the `argv` of a `main` that has shown it to no one.
    fn is_private_argument(&mut self, address: Term) -> bool {
        let root = self.root_of(address).0;
        self.memory.is_fresh
            && self.given.get(1).is_some_and(|&(vector, _)| vector == root)
            && !self.has_escaped(root)
    }

    /// A global, or a block of the run that cannot be freed. A heap block's address may come back as something else.
    pub(super) fn is_known_block(&self, reach: Reach) -> bool {
        self.storage(reach)
            .is_some_and(|storage| storage != Storage::Heap)
    }

    fn outcome(&mut self, event: Event, question: Question) -> Term {
        let Question::Holds(cell) = question else {
            return Term::from_bool(matches!(event, Event::Born(_) | Event::Grow(_)));
        };
        match event {
            Event::Store(_, value) => value,
            Event::Fill(_, _, Source::Zero) => self
                .terms
                .constant(self.memory.regions[cell.region].sort, 0),
            Event::Fill(_, _, Source::Byte(byte)) => byte,
            Event::Fill(_, area, Source::Copy(from, version, class)) => {
                let distance = self.distance_within(cell.address, area.start);
                let address = match self.memory.regions[cell.region].sort {
                    Sort::Int(8)
                        if !self.terms.has_bound(distance) && !self.types.is_aggregate(area.ty) =>
                    {
                        self.advance(from, distance, area.ty, class)
                    }
                    _ => self.terms.binary(Operator::Add, from, distance),
                };
                let class = class.unwrap_or(cell.class);
                let source = Cell {
                    address,
                    class,
                    ..cell
                };
                // Copies of copies multiply the choices, so that one read could take more than any budget.
                let is_number = self.memory.regions[cell.region].sort != Sort::Pointer;
                if is_number && (self.is_coarse() || self.pay().is_err()) {
                    return self.forgotten(version, source);
                }
                self.load_from(version, source)
            }
            Event::Fill(_, _, Source::Anything(epoch))
            | Event::Havoc(epoch, _)
            | Event::Vacancies(epoch, _) => self.unknown_contents(epoch, cell),
            Event::Born(_) | Event::Died(_) | Event::Shrink(_) | Event::Grow(_) => {
                unreachable!("they change no cell")
            }
        }
    }

    pub(in crate::vc) fn unknown_contents(&mut self, epoch: EpochId, cell: Cell) -> Term {
        let (function, region) = (
            self.contents(epoch, cell.region),
            self.memory.regions[cell.region],
        );
        let argument = self.terms.offset(cell.address, region.bias.wrapping_neg());
        let value = self.terms.apply(function, argument);
        if region.field.is_none() && self.types.is_raw(region.ty) {
            self.memory.strings.read.insert((epoch, cell));
        }
        self.adopt(
            value,
            region.ty,
            if epoch == EpochId::ENTRY {
                Provenance::Entry
            } else {
                Provenance::Run
            },
        );
        value
    }

    /// Whether all the structs of a kind that are live on entry lie in globals. The C library has its own when `main`
    /// starts, but none that axioms speak of, unless a global that we cannot see leads to them.
    pub(in crate::vc) fn is_only_in_globals(&self, kind: Kind) -> bool {
        let ty = self
            .types
            .find(kind)
            .filter(|_| self.memory.is_fresh && matches!(kind, Type::Record(_)));
        ty.is_some_and(|ty| {
            self.is_searching() || self.outline.has_axioms(ty) && !self.outline.imports_members()
        })
    }

    fn on_entry(&mut self, question: Question) -> Term {
        let (kind, address) = match question {
            Question::Holds(cell) => {
                let initial = self.constant_cell(cell, self.memory.is_fresh);
                return initial.unwrap_or_else(|| self.unknown_contents(EpochId::ENTRY, cell));
            }
            Question::IsLive(kind, address) | Question::Survives(kind, address) => (kind, address),
            Question::IsOwned(..) | Question::IsIntact(..) => return Term::TRUE,
        };
        let reach = self.reach(address);
        if kind == Type::Function {
            return !self.is_null(address);
        }
        if let Some(global) = self.global_at(reach) {
            let area = self.global_area(global);
            return self.holds_object(area, kind, address);
        }
        if matches!(reach, Reach::Block(block) if block < address::ENTRY_OBJECTS || block >= Memory::limit(0))
        {
            return Term::FALSE;
        }
        if self.is_only_in_globals(kind) {
            let mut any = Term::FALSE;
            for global in self.program.globals.ids() {
                let area = self.global_area(global);
                let is_there = self.holds_object(area, kind, address);
                any = self.terms.or(any, is_there);
            }
            return any;
        }
        let lives = self.lives(EpochId::ENTRY, kind, true);
        self.terms.apply(lives, address)
    }
}
