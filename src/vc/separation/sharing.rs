//! Recursive predicates that describe no footprint, so that their parts may share nodes.
//!
//! While the function runs, each application is only a new truth value. What the definitions say of those is stated
//! when the run is over: each is unfolded a few steps, and an induction carries what held in one state, or of one
//! predicate, to the next. A definition that is only recursive may be true or false of a cycle, so all that is stated
//! of it holds both of its least solution and of its greatest.

use super::Footprints;
use super::definitions::{calls, moving_parameters};
use super::scope::{Scope, equation};
use crate::base::Id;
use crate::ir::{Expr, ExprKind, Formula, FunctionId, PlaceKind, TypeId};
use crate::logic::bits::Sign;
use crate::logic::{Declaration, Sort, Symbol, Term};
use crate::vc::generator::Generator;
use crate::vc::memory::kind_of;
use crate::vc::state::{Heap, State};

/// How many steps of a definition are unfolded for an application, or one fewer if it branches.
const UNFOLDINGS: u32 = 3;
/// Likewise, on each side of an induction.
const STEPS_IN_INDUCTION: [u32; 2] = [2, 1];
const MOST_APPLICATIONS: usize = 400;
/// An application is derived from this many others, the latest first.
const MOST_SOURCES: usize = 4;
const MOST_WITNESSES: usize = 4;
const MOST_BLOCKS: usize = 16;
/// A search unfolds an application to this depth, or fewer steps if it branches.
const DEEPEST_SEARCH: [u32; 2] = [5, 3];

#[derive(Debug, Clone)]
pub struct Application {
    predicate: FunctionId,
    arguments: Vec<Term>,
    heap: Heap,
    holds: Term,
    /// Of an inductive predicate that holds: the height of its lowest derivation.
    rank: Term,
    /// How many unfoldings lie between it and an annotation.
    generation: u32,
    /// The run's own blocks to which its heap may hold pointers.
    escaped: Vec<usize>,
    /// If an argument is the variable of a `\forall`: the predicate as a function of that.
    open: Option<Symbol>,
}

/// Which way an expansion may err, where it cannot try every value for an `\exists`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    /// It follows from the formula.
    Necessary,
    Sufficient,
}

/// What stands for a recursive call with these arguments.
type Calls<'c, 'g, 'a> = &'c mut dyn FnMut(&mut Footprints<'g, 'a>, Vec<Term>) -> Term;

impl Application {
    fn is_in_family_of(&self, other: &Application) -> bool {
        self.predicate == other.predicate && self.heap.is_same_as(&other.heap)
    }

    fn time(&self) -> usize {
        let versions = self.heap.regions.entries().map(|(_, version)| version);
        versions
            .fold(self.heap.rest.max(self.heap.life), Ord::max)
            .index()
    }
}

impl Generator<'_> {
    pub(in crate::vc) fn holds(&mut self, predicate: FunctionId, arguments: &[Expr]) -> Term {
        let arguments = Vec::from_iter(arguments.iter().map(|argument| self.value(argument)));
        let open = Vec::from_iter(
            arguments
                .iter()
                .filter(|&&it| self.terms.has_bound(it))
                .copied(),
        );
        if !open.is_empty() && (open != [Term::BOUND] || self.is_searching()) {
            return self.unknown_value("predicate", TypeId::BOOL);
        }
        let like = Application {
            predicate,
            arguments: Vec::new(),
            heap: self.now.heap.clone(),
            holds: Term::TRUE,
            rank: Term::NULL,
            generation: 0,
            escaped: self.escaped_areas().into_iter().map(|it| it.0).collect(),
            open: None,
        };
        let mut this = Footprints { vc: self };
        if this.vc.is_searching() {
            return this.bounded(&like, arguments);
        }
        this.application(&like, arguments, 0).holds
    }

    pub(in crate::vc) fn state_definitions(&mut self) {
        let (now, written) = (std::mem::take(&mut self.now), self.applications.len());
        let (mut this, mut next) = (Footprints { vc: self }, 0);
        while let Some(it) = this.vc.applications.get(next).cloned()
            && this.vc.applications.len() < MOST_APPLICATIONS
        {
            next += 1;
            if it.open.is_none()
                && it.generation < this.depth(it.predicate, [UNFOLDINGS, UNFOLDINGS - 1])
            {
                let known = this.vc.applications.len();
                this.unfold_application(&it);
                this.state_origins(&it);
                if it.generation <= 1 {
                    for source in this.sources(&it, written) {
                        this.induce(&source, &it);
                    }
                }
                // Those of other predicates, which the definitions mention.
                for nested in &mut this.vc.applications[known..] {
                    nested.generation = nested.generation.max(it.generation + 1);
                }
            }
        }
        self.now = now;
    }
}

impl<'g, 'a> Footprints<'g, 'a> {
    /// The first for a predicate that calls itself once, and the second for one that branches.
    fn depth(&self, predicate: FunctionId, depths: [u32; 2]) -> u32 {
        let mut own = Vec::new();
        calls(&self.vc.program.separation.predicates[&predicate], &mut own);
        depths[usize::from(own.len() > 1)]
    }

    fn is_inductive_predicate(&self, it: &Application) -> bool {
        self.vc.program.separation.inductive.contains(&it.predicate)
    }

    fn state(&mut self, premise: Term, conclusion: Term) {
        let fact = self.vc.terms.implies(premise, conclusion);
        self.vc.add_fact(fact);
    }

    fn are_equal(&mut self, pairs: impl IntoIterator<Item = (Term, Term)>) -> Term {
        let terms = &mut self.vc.terms;
        let equations = Vec::from_iter(pairs.into_iter().map(|(a, b)| terms.equal(a, b)));
        terms.all(equations)
    }

    /// The predicate of `like`, in its heap, of other arguments. Equal arguments give equal values.
    fn application(
        &mut self,
        like: &Application,
        arguments: Vec<Term>,
        generation: u32,
    ) -> Application {
        let family = self
            .vc
            .applications
            .iter()
            .filter(|it| it.is_in_family_of(like));
        let family = Vec::from_iter(family.cloned());
        if let Some(known) = family.iter().find(|it| it.arguments == arguments) {
            return known.clone();
        }
        let name = &self.vc.program.functions[like.predicate].name;
        let shown = Vec::from_iter(arguments.iter().map(|&it| self.show_term(it)));
        let name = format!("{name}({})", shown.join(", "));
        let open = arguments.contains(&Term::BOUND).then(|| {
            let (name, sort, below) = (name.clone(), Sort::Bool, None);
            self.vc.terms.declare(Declaration { name, sort, below })
        });
        let new = Application {
            holds: match open {
                Some(function) => self.vc.terms.apply(function, Term::BOUND),
                None => self.vc.coin(&name),
            },
            rank: self.vc.terms.fresh("height", Sort::Int(64), None),
            arguments,
            generation,
            open,
            ..like.clone()
        };
        for old in &family {
            self.relate(old, &new);
        }
        self.vc.applications.push(new.clone());
        new
    }

    fn relate(&mut self, a: &Application, b: &Application) {
        let (a, b) = if b.open.is_some() { (b, a) } else { (a, b) };
        if b.open.is_some() {
            return;
        }
        let (mut value, mut pairs) = (a.holds, Vec::new());
        for (&ours, &theirs) in a.arguments.iter().zip(&b.arguments) {
            match a.open.filter(|_| ours == Term::BOUND) {
                Some(function) => value = self.vc.terms.apply(function, theirs),
                None => pairs.push((ours, theirs)),
            }
        }
        let ranks =
            (a.open.is_none() && self.is_inductive_predicate(a)).then_some((a.rank, b.rank));
        let (are_alike, agree) = (
            self.are_equal(pairs),
            self.are_equal([(value, b.holds)].into_iter().chain(ranks)),
        );
        self.state(are_alike, agree);
    }

    /// The definition of the predicate of `like`, in its heap, of these arguments.
    fn expand(
        &mut self,
        like: &Application,
        arguments: &[Term],
        bound: Bound,
        calls: Calls<'_, 'g, 'a>,
    ) -> Term {
        let (formula, scope) = self.body_of(like.predicate, arguments);
        let state = State {
            heap: like.heap.clone(),
            ..self.vc.now.clone()
        };
        let (now, stale) = (
            std::mem::replace(&mut self.vc.now, state),
            self.vc.reading.stale.take(),
        );
        let holds = self.truth_of(formula, &scope, bound, calls);
        (self.vc.now, self.vc.reading.stale) = (now, stale);
        holds
    }

    fn truth_of(
        &mut self,
        formula: &'a Formula,
        scope: &Scope,
        bound: Bound,
        calls: Calls<'_, 'g, 'a>,
    ) -> Term {
        match formula {
            Formula::Pure(condition) => {
                let (holds, is_stale) =
                    self.minding_frees(bound, |this| this.value(scope, condition));
                self.vc.terms.and(holds, !is_stale)
            }
            Formula::Call(predicate, arguments) => {
                let (call, is_stale) =
                    self.minding_frees(bound, |this| this.instance(scope, *predicate, arguments));
                let holds = calls(self, call.arguments);
                self.vc.terms.and(holds, !is_stale)
            }
            Formula::And(a, b) | Formula::Or(a, b) => {
                // By De Morgan's law, one is the other with its operands and its value negated.
                let is_or = matches!(formula, Formula::Or(..));
                let mut both = self.truth_of(a, scope, bound, calls).negated_if(is_or);
                if both != Term::FALSE {
                    let second = self.truth_of(b, scope, bound, calls).negated_if(is_or);
                    both = self.vc.terms.and(both, second);
                }
                both.negated_if(is_or)
            }
            &Formula::Exists(variable, ref body) => {
                let ty = self.type_of(scope, variable);
                let values = match self.solve(scope, body, variable, &[]) {
                    Some(value) => vec![value],
                    None if bound == Bound::Necessary => vec![self.vc.garbage("witness", ty)],
                    None => self.mentioned(self.vc.sort(ty)),
                };
                let mut any = Term::FALSE;
                for value in values {
                    let holds = self.truth_of(body, &scope.with(variable, value), bound, calls);
                    any = self.vc.terms.or(any, holds);
                }
                any
            }
            _ => unreachable!("it describes no footprint"),
        }
    }

    /// Also gives the runs in which it has read what has been freed, since nothing is shown by that.
    fn minding_frees<T>(&mut self, bound: Bound, read: impl FnOnce(&mut Self) -> T) -> (T, Term) {
        self.vc.reading.stale = (bound == Bound::Sufficient).then_some(Term::FALSE);
        let value = read(self);
        (value, self.vc.reading.stale.take().unwrap_or(Term::FALSE))
    }

    /// Some of the values to which annotations apply predicates, the latest first.
    fn mentioned(&self, sort: Sort) -> Vec<Term> {
        let written = self
            .vc
            .applications
            .iter()
            .rev()
            .filter(|it| it.generation == 0 && it.open.is_none());
        let values = written.flat_map(|it| it.arguments.iter().copied());
        let values = indexmap::IndexSet::<Term>::from_iter(
            values.filter(|&it| self.vc.terms.sort(it) == sort),
        );
        values.into_iter().take(MOST_WITNESSES).collect()
    }

    /// In a search: the predicate on small structures. On any other an inductive one is false, and the rest have no value.
    fn bounded(&mut self, like: &Application, arguments: Vec<Term>) -> Term {
        self.vc.findings.is_bounded = true;
        let depth = self.depth(like.predicate, DEEPEST_SEARCH);
        let least = self.cut_off(like, &arguments, depth, Term::FALSE);
        if !self.is_inductive_predicate(like) {
            let greatest = self.cut_off(like, &arguments, depth, Term::TRUE);
            let (reading, terms) = (&mut self.vc.reading, &mut self.vc.terms);
            let is_open = terms.all([reading.guard, greatest, !least]);
            reading.defined = terms.and(reading.defined, !is_open);
        }
        least
    }

    fn cut_off(&mut self, like: &Application, arguments: &[Term], depth: u32, rest: Term) -> Term {
        let Some(depth) = depth.checked_sub(1) else {
            return rest;
        };
        self.expand(like, arguments, Bound::Necessary, &mut |this, call| {
            this.cut_off(like, &call, depth, rest)
        })
    }

    /// That the call holds, and if the predicate is inductive, by a derivation that is lower than its caller's.
    fn holds_below(&mut self, call: &Application, caller: &Application) -> Term {
        let is_lower = self.vc.terms.less(Sign::Unsigned, call.rank, caller.rank);
        let is_founded = self
            .vc
            .terms
            .implies(Term::from_bool(self.is_inductive_predicate(call)), is_lower);
        self.vc.terms.and(call.holds, is_founded)
    }

    fn unfold_application(&mut self, it: &Application) {
        let necessary = self.expand(it, &it.arguments, Bound::Necessary, &mut |this, call| {
            let call = this.application(it, call, it.generation + 1);
            this.holds_below(&call, it)
        });
        self.state(it.holds, necessary);
        let sufficient = self.expand(it, &it.arguments, Bound::Sufficient, &mut |this, call| {
            this.application(it, call, it.generation + 1).holds
        });
        self.state(sufficient, it.holds);
    }

    /// The applications from which the goal may follow by induction. Each is one that an annotation has made in no
    /// later state, with the goal's arguments in the places that move from step to step.
    fn sources(&mut self, goal: &Application, written: usize) -> Vec<Application> {
        let program = self.vc.program;
        let moving = |it: &Application| {
            let function = &program.functions[it.predicate];
            let typed =
                |position: usize| (position, function.locals[function.parameters[position]].ty);
            Vec::from_iter(
                moving_parameters(program, it.predicate)
                    .into_iter()
                    .map(typed),
            )
        };
        let (wanted, mut sources) = (moving(goal), Vec::<Application>::new());
        let mut earlier = self.vc.applications[..written].to_vec();
        earlier.retain(|it| it.open.is_none() && it.time() <= goal.time());
        earlier.sort_by_key(|it| std::cmp::Reverse(it.time()));
        for mut source in earlier {
            let own = moving(&source);
            let is_alike = own.iter().map(|it| it.1).eq(wanted.iter().map(|it| it.1));
            if !is_alike
                || self.is_inductive_predicate(goal) && !self.is_inductive_predicate(&source)
            {
                continue;
            }
            for (ours, theirs) in own.iter().zip(&wanted) {
                source.arguments[ours.0] = goal.arguments[theirs.0];
            }
            let is_it = |other: &Application| {
                other.is_in_family_of(&source) && other.arguments == source.arguments
            };
            if !is_it(goal) && !sources.iter().any(is_it) && sources.len() < MOST_SOURCES {
                sources.push(source);
            }
        }
        sources
    }

    /// If the source holds and the goal does not, there is a first step of the source at which the goal fails: it fails
    /// there even if it is taken to hold at all the steps below.
    fn induce(&mut self, source: &Application, goal: &Application) {
        let program = self.vc.program;
        let start = self.application(source, source.arguments.clone(), UNFOLDINGS);
        let [own, wanted] = [source, goal].map(|it| moving_parameters(program, it.predicate));
        let as_goal = |step: &[Term]| {
            let mut arguments = goal.arguments.clone();
            own.iter()
                .zip(&wanted)
                .for_each(|(&ours, &theirs)| arguments[theirs] = step[ours]);
            arguments
        };
        let (function, mut arguments) = (
            &program.functions[source.predicate],
            source.arguments.clone(),
        );
        for &position in &own {
            let parameter = &function.locals[function.parameters[position]];
            arguments[position] = self
                .vc
                .garbage(&format!("{}'", parameter.name), parameter.ty);
        }
        let (step, mut below) = (self.application(source, arguments, UNFOLDINGS), Vec::new());
        let depth = self.depth(source.predicate, STEPS_IN_INDUCTION);
        let is_step = self.steps_below(&step, depth, &mut below);
        below
            .iter_mut()
            .for_each(|(_, arguments)| *arguments = as_goal(arguments));
        let follows = self.follows(goal, as_goal(&step.arguments), depth, &below);
        let is_higher = self.vc.terms.less(Sign::Unsigned, start.rank, step.rank);
        let is_higher = self.vc.terms.and(
            Term::from_bool(self.is_inductive_predicate(source)),
            is_higher,
        );
        let [starts_hidden, is_hidden] = [&start, &step].map(|it| {
            let arguments = it.arguments.iter().enumerate();
            let cases = Vec::from_iter(
                arguments.map(|(at, &argument)| self.is_hidden(source, at, argument)),
            );
            self.vc.terms.any(cases)
        });
        let only_reads = !guesses(program, &program.separation.predicates[&source.predicate]);
        let is_out_of_reach =
            self.vc
                .terms
                .all([Term::from_bool(only_reads), !starts_hidden, is_hidden]);
        let fails = self.vc.terms.and(start.holds, !goal.holds);
        let is_first =
            self.vc
                .terms
                .all([step.holds, is_step, !follows, !is_higher, !is_out_of_reach]);
        self.state(fails, is_first);
    }

    /// The definition of a step. Adds to `below` the arguments of the steps under it, each with when it is one.
    fn steps_below(
        &mut self,
        step: &Application,
        depth: u32,
        below: &mut Vec<(Term, Vec<Term>)>,
    ) -> Term {
        let Some(depth) = depth.checked_sub(1) else {
            return Term::TRUE;
        };
        self.expand(
            step,
            &step.arguments,
            Bound::Necessary,
            &mut |this, call| {
                let (is_below, call) = (
                    this.vc.coin("it is a later step"),
                    this.application(step, call, UNFOLDINGS),
                );
                below.push((is_below, call.arguments.clone()));
                let consequences = [
                    this.holds_below(&call, step),
                    this.steps_below(&call, depth, below),
                ];
                consequences
                    .into_iter()
                    .for_each(|it| this.state(is_below, it));
                is_below
            },
        )
    }

    /// That the goal's predicate holds of these arguments, if it holds of those that are `given`.
    fn follows(
        &mut self,
        goal: &Application,
        arguments: Vec<Term>,
        depth: u32,
        given: &[(Term, Vec<Term>)],
    ) -> Term {
        let by_definition = depth.checked_sub(1).map_or(Term::FALSE, |depth| {
            self.expand(goal, &arguments, Bound::Sufficient, &mut |this, call| {
                let mut cases = Vec::new();
                for (is_given, known) in given {
                    let is_it = this.are_equal(known.iter().copied().zip(call.iter().copied()));
                    cases.push(this.vc.terms.and(*is_given, is_it));
                }
                cases.push(this.follows(goal, call, depth, given));
                this.vc.terms.any(cases)
            })
        });
        let holds = self.application(goal, arguments, UNFOLDINGS).holds;
        self.vc.terms.or(holds, by_definition)
    }

    /// That the opaque pointers among the arguments lead into no block that was hidden.
    fn state_origins(&mut self, it: &Application) {
        // A spatial `\exists`, a cut point and an address that is used again make such pointers without an escape.
        if self.vc.separation.is_some() || self.vc.findings.has_cut_points {
            return;
        }
        for (position, &argument) in it.arguments.iter().enumerate() {
            if self.vc.terms.sort(argument) != Sort::Pointer {
                continue;
            }
            for (source, offset) in self.vc.sources(argument) {
                if self.vc.terms.limit(source).is_some() && self.vc.block_starting(source).is_none()
                {
                    let pointer = self.vc.terms.offset(source, offset);
                    let is_hidden = self.is_hidden(it, position, pointer);
                    self.state(is_hidden, Term::FALSE);
                }
            }
        }
    }

    /// Whether an argument at this position leads into a block to which only other such blocks had pointers.
    fn is_hidden(&mut self, it: &Application, position: usize, argument: Term) -> Term {
        let (function, types) = (&self.vc.program.functions[it.predicate], self.vc.types);
        let blocks = self.vc.memory.blocks.iter().enumerate();
        let hidden = Vec::from_iter(
            blocks
                .filter(|(block, _)| !it.escaped.contains(block))
                .map(|(_, block)| block.area),
        );
        let pointee = types.pointee(function.locals[function.parameters[position]].ty);
        let Some(pointee) = pointee.filter(|_| hidden.len() <= MOST_BLOCKS) else {
            return Term::FALSE;
        };
        let kind = kind_of(types, pointee);
        let cases = Vec::from_iter(
            hidden
                .into_iter()
                .map(|area| self.vc.holds_object(area, kind, argument)),
        );
        self.vc.terms.any(cases)
    }
}

/// Whether a step may lead to a value that it has not read.
fn guesses(program: &crate::ir::Program, formula: &Formula) -> bool {
    let is_moved = |value: &Expr| {
        let (types, mut is_moved) = (&program.types, false);
        value.walk(&mut |part| {
            is_moved |= match &part.kind {
                ExprKind::Advance(..) => true,
                ExprKind::AddressOf(place) => matches!(place.kind, PlaceKind::Index(..)),
                ExprKind::Convert(inner) => {
                    types.pointee(part.ty).is_some() && types.pointee(inner.ty).is_none()
                }
                _ => false,
            }
        });
        is_moved && types.pointee(value.ty).is_some()
    };
    matches!(formula, Formula::Exists(variable, body) if equation(&program.types, body, *variable, &[]).is_none_or(is_moved))
        || matches!(formula, Formula::Call(_, arguments) if arguments.iter().any(is_moved))
        || formula.operands().any(|operand| guesses(program, operand))
}
