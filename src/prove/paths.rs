//! The theory of paths: what the completed rules say about the program's pointers.
//!
//! Each read of a field is an *edge*, in every heap that has that version of the field. Once the search has given every
//! atom a value, the edges at members and the equalities between their ends are completed on top of the rules. Two
//! terms with one normal form give a clause for the search. No term is made for the paths on the way, and no axiom is
//! instantiated there, so the cost does not depend on how long the derivation of a rule is.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::problem::Problem;
use crate::base::{Budget, Id, IdVec, OutOfBudget};
use crate::kernel::check::{Guards, Lemmas, PathChecker};
use crate::logic::axiom::AxiomId;
use crate::logic::derivation::{Corollary, Rule};
use crate::logic::paths::{
    HeapId, Letter, Move, Path, PathEquation, PathProof, Premise, Signature, Target,
};
use crate::logic::{Hypotheses, Node, Origin, Sort, Symbol, Term, Terms, UniversalId};
use crate::rewrite::Theory;
use crate::rewrite::closure::Cell;
use crate::rewrite::ground::{GroundCompletion, IndexedRules, Orientation};

/// A field that calls leave alone belongs to every heap after them. It has edges in only so many.
const MOST_HEAPS_PER_FIELD: usize = 12;
/// How many of the latest universals for an axiom are looked through for one that speaks of a given heap.
const MOST_UNIVERSALS_TRIED: usize = 8;
/// Steps of ground completion to one of the search.
const LETTERS_PER_STEP: u64 = 4;
/// Completion pauses to compare normal forms after this many of its steps, and then after twice as many each time.
const FIRST_SLICE: u64 = 10_000;

/// The completed rules, as they apply to the structs of one program.
#[derive(Debug)]
pub struct Rules {
    pub indexed: Arc<IndexedRules>,
    pub lemmas: Arc<Lemmas>,
    /// The axiom behind each given equation.
    pub axioms: Vec<AxiomId>,
    is_certified: bool,
}

impl Rules {
    pub fn new(theory: &Theory, signature: Signature) -> Self {
        Self {
            indexed: theory.completed.get().clone(),
            lemmas: theory.completed.lemmas(signature),
            axioms: theory.equations.axioms[..theory.equations.bare().len()].to_vec(),
            is_certified: theory.analysis.certificate.is_ok(),
        }
    }
}

/// A term, as a pointer to some struct or as a plain value.
type Root = (Term, Target);

#[derive(Debug, Clone, Copy)]
struct Edge {
    from: Root,
    letter: Letter,
    to: Root,
    is_member: Term,
}

/// A universal that states something of a heap if its guards are true.
#[derive(Debug, Clone)]
struct Source {
    universal: UniversalId,
    guards: Guards,
}

#[derive(Debug, Default)]
struct Graph {
    edges: Vec<Edge>,
    /// By bit of [`Lemmas`]. They are looked for when the heap gets its first edge.
    premises: Vec<Option<Source>>,
    /// For each field that leads from members to members: the axiom that says so.
    closed: FxHashMap<(Target, Letter), (Corollary, Guards)>,
}

/// A function that stands for a field of a heap where it is applied to a pointer plus `offset`.
#[derive(Debug, Clone, Copy)]
struct Trigger {
    heap: HeapId,
    target: Target,
    letter: Letter,
    offset: u64,
}

#[derive(Debug)]
pub struct Paths {
    pub rules: Rules,
    graphs: IdVec<HeapId, Graph>,
    triggers: FxHashMap<Symbol, Vec<Trigger>>,
    /// How many of the problem's terms have been looked at.
    seen: usize,
}

/// How far to go for new equalities.
#[derive(Debug)]
pub struct Reach<'a> {
    /// Whether to report those that contradict nothing by themselves.
    pub all_equalities: bool,
    /// For critical pairs beyond the first slice, in steps of the search.
    pub allowance: &'a mut Budget,
}

impl Paths {
    pub fn new(rules: Rules, kernel: &PathChecker, terms: &Terms) -> Self {
        let mut fields = Vec::from_iter(&rules.lemmas.signature().links);
        fields.sort_unstable();
        let mut triggers = FxHashMap::<Symbol, Vec<Trigger>>::default();
        for (heap, state) in kernel.heaps().entries() {
            for &(&(target, letter), &(link, _)) in &fields {
                let open = terms.subterms([state.links[link]], |term| terms.has_bound(term));
                for term in open.into_iter().filter(|&it| terms.sort(it) != Sort::Bool) {
                    if let Node::Apply(function, argument) = terms.node(term)
                        && let (Term::BOUND, offset) = terms.split_offset(argument)
                        && let known = triggers.entry(function).or_default()
                        && known.len() < MOST_HEAPS_PER_FIELD
                    {
                        known.push(Trigger {
                            heap,
                            target,
                            letter,
                            offset,
                        });
                    }
                }
            }
        }
        Self {
            graphs: kernel.heaps().iter().map(|_| Graph::default()).collect(),
            rules,
            triggers,
            seen: 0,
        }
    }

    /// Makes edges of the problem's new terms, and tells the search which of them lead from members to members.
    pub fn catch_up(
        &mut self,
        terms: &mut Terms,
        hypotheses: &Hypotheses,
        kernel: &mut PathChecker,
        problem: &mut Problem,
    ) {
        for index in self.seen..problem.known.len() {
            let read = problem.known[index];
            let Node::Apply(function, argument) = terms.node(read) else {
                continue;
            };
            for trigger in self.triggers.get(&function).into_iter().flatten() {
                let pointer = terms.offset(argument, trigger.offset.wrapping_neg());
                let (from, letter) = ((pointer, trigger.target), trigger.letter);
                let Some((is_member, to)) = kernel.step(terms, trigger.heap, from, letter) else {
                    continue;
                };
                let graph = &mut self.graphs[trigger.heap];
                if graph.premises.is_empty() {
                    graph.find_sources(&self.rules, trigger.heap, terms, hypotheses, kernel);
                }
                problem.add_companions(terms, read, &[pointer, is_member, to.0]);
                graph.edges.push(Edge {
                    from,
                    letter,
                    to,
                    is_member,
                });
                if let Some((corollary, guards)) = graph.closed.get(&(from.1, letter)) {
                    let stays = kernel.substitute(terms, corollary.consequent, pointer);
                    let mut clause = Vec::from_iter(guards.iter().map(|&guard| !guard));
                    clause.extend([!is_member, stays]);
                    problem.add_lemma(terms, read, &clause, Rule::Corollary(*corollary, pointer));
                }
            }
        }
        // What the edges themselves brought in must not call for more of them.
        self.seen = problem.known.len();
    }

    /// Clauses that the search's present assignment, which must be whole, does not satisfy.
    pub fn lemmas(
        &self,
        terms: &mut Terms,
        problem: &Problem,
        reach: &mut Reach,
        budget: &mut Budget,
    ) -> Result<Vec<(Vec<Term>, Rule)>, OutOfBudget> {
        let start = budget.left().saturating_mul(LETTERS_PER_STEP);
        let mut letters = Budget::new(start);
        let mut lemmas = Vec::new();
        for (heap, graph) in self.graphs.entries() {
            let Some(case) = Case::new(&self.rules, graph, terms, problem, &mut letters) else {
                continue;
            };
            // Running out here is for the search to notice, when it next spends.
            let proofs = case.proofs(reach, &mut letters).unwrap_or_default();
            lemmas.extend(
                proofs
                    .into_iter()
                    .map(|proof| case.lemma(terms, heap, proof)),
            );
        }
        budget.spend((start - letters.left()) / LETTERS_PER_STEP)?;
        Ok(lemmas)
    }
}

impl Graph {
    fn find_sources(
        &mut self,
        rules: &Rules,
        heap: HeapId,
        terms: &mut Terms,
        hypotheses: &Hypotheses,
        kernel: &mut PathChecker,
    ) {
        let mut by_axiom = FxHashMap::<AxiomId, Vec<UniversalId>>::default();
        let end = kernel.heaps()[heap].universals;
        for (id, universal) in hypotheses.universals.entries().take(end) {
            if let (Origin::Axiom(axiom), false) = (universal.origin, universal.body == Term::TRUE)
            {
                by_axiom.entry(axiom).or_default().push(id);
            }
        }
        for bit in 0..rules.lemmas.premise_count() {
            let premise @ (equation, _) = rules.lemmas.premise(bit);
            let statement = kernel.statement(terms, heap, premise);
            let source = statement.and_then(|(antecedent, consequent)| {
                let latest = by_axiom.get(&rules.axioms[equation as usize])?.iter().rev();
                latest.take(MOST_UNIVERSALS_TRIED).find_map(|&universal| {
                    let body = hypotheses.universals[universal].body;
                    let guards = kernel.guards(terms, body, antecedent, consequent)?;
                    Some(Source { universal, guards })
                })
            });
            if let Some(source) = &source {
                self.note_closed(rules, heap, premise, source, terms, kernel);
            }
            self.premises.push(source);
        }
    }

    /// A side that goes on after its first field says that this leads to a member.
    fn note_closed(
        &mut self,
        rules: &Rules,
        heap: HeapId,
        (equation, target): Premise,
        source: &Source,
        terms: &mut Terms,
        kernel: &mut PathChecker,
    ) {
        let lemma = rules.lemmas.get(equation).expect("it has a statement");
        for side in [&lemma.left, &lemma.right] {
            if let [first, second, ..] = side[..]
                && !self.closed.contains_key(&(target, first))
                && let Some((antecedent, next)) =
                    kernel.step(terms, heap, (Term::BOUND, target), first)
                && let Some((consequent, _)) = kernel.step(terms, heap, next, second)
            {
                let corollary = Corollary {
                    universal: source.universal,
                    antecedent,
                    consequent,
                };
                self.closed
                    .insert((target, first), (corollary, source.guards.clone()));
            }
        }
    }
}

/// One heap as the search's assignment has it.
struct Case<'a> {
    rules: &'a Rules,
    graph: &'a Graph,
    /// The premises whose guards are not false.
    available: FixedBitSet,
    roots: IndexSet<Root, FxBuildHasher>,
    /// For each root, the first that the search knows to be equal.
    firsts: Vec<u32>,
    hypotheses: Vec<(Path, Path)>,
    /// For each root that an edge starts at: that it is a member.
    members: FxHashMap<u32, Term>,
    /// Pairs of roots that the search takes to differ.
    apart: Vec<(u32, u32)>,
}

impl<'a> Case<'a> {
    fn new(
        rules: &'a Rules,
        graph: &'a Graph,
        terms: &Terms,
        problem: &Problem,
        budget: &mut Budget,
    ) -> Option<Self> {
        let may_hold = |source: &Source| {
            let mut guards = source.guards.iter();
            guards.all(|&guard| problem.value(guard) != Some(false))
        };
        let sources = graph.premises.iter().enumerate();
        let mut available = FixedBitSet::with_capacity(graph.premises.len());
        available.extend(sources.filter_map(|(bit, it)| may_hold(it.as_ref()?).then_some(bit)));
        if available.is_clear() {
            return None;
        }
        let mut case = Self {
            rules,
            graph,
            available,
            roots: IndexSet::default(),
            firsts: Vec::new(),
            hypotheses: Vec::new(),
            members: FxHashMap::default(),
            apart: Vec::new(),
        };

        type Class = (Sort, (Option<Cell>, u64));
        let class = |term| (terms.sort(term), problem.search.forms.normal_form(term));
        let mut classes = FxHashMap::<(Class, Target), u32>::default();
        for edge in &graph.edges {
            if problem.value(edge.is_member) != Some(true) || terms.sort(edge.to.0) == Sort::Bool {
                continue;
            }
            let [from, to] = [edge.from, edge.to].map(|root| case.roots.insert_full(root).0 as u32);
            case.members.insert(from, edge.is_member);
            let word = vec![edge.letter];
            case.hypotheses
                .push((Path { root: from, word }, Path::at(to)));
            for new in case.firsts.len() as u32..case.roots.len() as u32 {
                let (term, target) = case.roots[new as usize];
                let first = *classes.entry((class(term), target)).or_insert(new);
                case.firsts.push(first);
                if first != new {
                    case.hypotheses.push((Path::at(new), Path::at(first)));
                }
            }
        }
        let trail = &problem.search.assignment.trail;
        budget.charge((graph.edges.len() + trail.len()) as u64);
        for &formula in trail.iter().filter(|formula| formula.is_negated()) {
            if let Node::Equal(a, b) = terms.node(formula) {
                for target in (0..rules.lemmas.signature().targets).map(Target::new) {
                    // A clause about the atom's own sides serves in more cases, and reads better.
                    let root = |term| {
                        let own = case
                            .roots
                            .get_index_of(&(term, target))
                            .map(|root| root as u32);
                        own.or_else(|| classes.get(&(class(term), target)).copied())
                    };
                    case.apart.extend(root(a).zip(root(b)));
                }
            }
        }
        Some(case)
    }

    fn premises(&self, root: u32, before: &[Letter], lemma: u32) -> Option<&'a FixedBitSet> {
        let lemmas = &self.rules.lemmas;
        let there = lemmas
            .signature()
            .follow(self.roots[root as usize].1, before)?;
        lemmas.premises(lemma, there)
    }

    /// Proofs of equalities that the search does not know.
    fn proofs(
        &self,
        reach: &mut Reach,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<PathEquation>>, OutOfBudget> {
        let holds = |root, before: &[Letter], lemma| {
            let premises = self.premises(root, before, lemma);
            premises.is_some_and(|premises| premises.is_subset(&self.available))
        };
        let (indexed, mut completions) = (&self.rules.indexed, Vec::new());
        let orientations = [Orientation::RootFirst, Orientation::WordFirst];
        let mut slice = 0;
        loop {
            // The second orientation is sure to finish, if slowly. It joins in once the first has had a slice.
            let wanted = 1 + usize::from(self.rules.is_certified && slice > FIRST_SLICE);
            for &orientation in &orientations[completions.len()..wanted] {
                let mut new = GroundCompletion::new(indexed, &indexed.order, orientation, &holds);
                for (left, right) in self.hypotheses.iter().cloned() {
                    new.assume(left, right);
                }
                new.orient(budget)?;
                completions.push(new);
            }
            let is_last = slice >= FIRST_SLICE && reach.allowance.left() == 0;
            for completion in &mut completions {
                let mut steps = Budget::new(slice);
                let is_finished = completion.complete(&mut steps).is_ok();
                reach
                    .allowance
                    .charge((slice - steps.left()) / LETTERS_PER_STEP);
                budget.spend(slice - steps.left())?;
                let all = reach.all_equalities && (is_finished || is_last);
                let pairs = self.new_equalities(completion, all, budget)?;
                if is_finished || !pairs.is_empty() {
                    let prove = |(a, b)| completion.proof(a, b, budget);
                    return pairs.into_iter().map(prove).collect();
                }
            }
            if is_last {
                return Ok(Vec::new());
            }
            let most = reach.allowance.left() * LETTERS_PER_STEP;
            slice = (2 * slice).min(most).max(FIRST_SLICE);
        }
    }

    /// Those that the search takes to be false. If there are none and `all` are wanted, the others.
    fn new_equalities(
        &self,
        completion: &GroundCompletion<impl Fn(u32, &[Letter], u32) -> bool>,
        all: bool,
        budget: &mut Budget,
    ) -> Result<Vec<(u32, u32)>, OutOfBudget> {
        let mut pairs = Vec::new();
        for &(a, b) in FxHashSet::from_iter(&self.apart) {
            if completion.normal_form(a, budget)? == completion.normal_form(b, budget)? {
                pairs.push((a, b));
            }
        }
        if all && pairs.is_empty() {
            let mut earliest = FxHashMap::default();
            for (root, _) in (0..)
                .zip(&self.firsts)
                .filter(|(root, first)| root == *first)
            {
                let form = completion.normal_form(root, budget)?;
                let other = *earliest.entry(form).or_insert(root);
                if other != root {
                    pairs.push((other, root));
                }
            }
        }
        Ok(pairs)
    }

    /// The clause that says that the proof's hypotheses and guards imply its last equation.
    fn lemma(
        &self,
        terms: &mut Terms,
        heap: HeapId,
        mut equations: Vec<PathEquation>,
    ) -> (Vec<Term>, Rule) {
        let mut clause = IndexSet::<Term, FxBuildHasher>::default();
        let mut equal = |equation: &PathEquation| {
            let [a, b] = [&equation.left, &equation.right].map(|it| self.roots[it.root as usize].0);
            terms.equal_atom(a, b)
        };
        for hypothesis in equations.iter().filter(|it| it.moves.is_empty()) {
            clause.insert(match hypothesis.left.word[..] {
                [] => !equal(hypothesis),
                _ => !self.members[&hypothesis.left.root],
            });
        }
        clause.insert(equal(equations.last().expect("a proof has its conclusion")));

        let mut needed = FixedBitSet::with_capacity(self.available.len());
        for equation in &equations {
            self.rules
                .indexed
                .replay(&equations, equation, |path, step| {
                    if let Move::Rule(step) = step {
                        let premises =
                            self.premises(path.root, &path.word[..step.at as usize], step.lemma);
                        needed.union_with(premises.expect("only rules that hold are used"));
                    }
                });
        }
        let mut premises = Vec::new();
        for bit in needed.ones() {
            let source = self.graph.premises[bit].as_ref().expect("it is available");
            clause.extend(source.guards.iter().map(|&guard| !guard));
            premises.push((self.rules.lemmas.premise(bit), source.universal));
        }

        let mut roots = IndexSet::<Root, FxBuildHasher>::default();
        for path in equations
            .iter_mut()
            .flat_map(|it| [&mut it.left, &mut it.right])
        {
            path.root = roots.insert_full(self.roots[path.root as usize]).0 as u32;
        }
        let proof = PathProof {
            heap,
            roots: roots.into_iter().collect(),
            equations,
            premises,
        };
        (clause.into_iter().collect(), Rule::Paths(Box::new(proof)))
    }
}
