//! Which declaration each name finally means, and which contracts speak of it.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use rucc_base::Symbol;
use rucc_sema::{Decl, DeclFlags, DeclId, DeclKind, Definition, ExprId, Linkage};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::Span;
use crate::lower::acsl::{Mark, SpatialMark};
use crate::lower::front::Unit;

/// A function or an object as one unit declares it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub unit: &'a Unit,
    pub id: DeclId,
}

pub struct Symbols<'a> {
    units: &'a [Unit],
    /// The declarations of each external name that say most about it. Several only if they are rival definitions.
    external: FxHashMap<&'a str, SmallVec<[Declared<'a>; 1]>>,
    /// The functions that hold the contracts of a resolved function.
    contracts: FxHashMap<Declared<'a>, Vec<Declared<'a>>>,
    /// The inductive predicates: the name, where it is defined, and the function that holds the definition.
    predicates: Vec<(&'a str, Span, Declared<'a>)>,
    /// The holders of lemmas, and those of contracts that relate the behaviors of a function with no body.
    pub lemmas: Vec<Declared<'a>>,
    /// The function of each contract among those.
    subjects: FxHashMap<Declared<'a>, Declared<'a>>,
    /// The functions whose termination some contract claims, or rests on.
    ending: indexmap::IndexSet<Declared<'a>>,
    /// The answers to the axioms' questions.
    pub probes: Vec<(&'a Unit, &'a Mark, ExprId)>,
}

impl<'a> Declared<'a> {
    /// Every declaration of the unit, in any scope.
    pub fn all(unit: &'a Unit) -> impl Iterator<Item = Self> {
        (0..unit.tast.counts().decls).map(move |at| Self {
            unit,
            id: DeclId::from_usize(at),
        })
    }

    /// Whether a system header or the compiler declares it.
    pub fn is_from_library(self) -> bool {
        self.name().starts_with("__builtin_") || self.is_system()
    }

    pub fn name(self) -> &'a str {
        self.unit.name(self.id)
    }

    pub fn is_system(self) -> bool {
        let tast = &self.unit.tast;
        self.unit.is_system(if self.body.is_some() {
            tast.definition_span(self.id)
        } else {
            tast.decl_span(self.id)
        })
    }

    /// How much of a definition it is.
    fn rank(self) -> u8 {
        match self.state {
            Definition::Declared if self.alias.is_none() => 0,
            _ if !self.inline.emits() => 1,
            _ if self.flags.contains(DeclFlags::WEAK) => 2,
            Definition::Tentative => 3,
            Definition::Declared | Definition::Defined => 4,
        }
    }
}

impl Deref for Declared<'_> {
    type Target = Decl;

    fn deref(&self) -> &Decl {
        &self.unit.tast[self.id]
    }
}

impl PartialEq for Declared<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.unit.index, self.id) == (other.unit.index, other.id)
    }
}

impl Eq for Declared<'_> {}

impl Hash for Declared<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.unit.index, self.id).hash(state);
    }
}

/// If the rivals are one file under several commands: the one whose flags are most like the user's.
fn nearest_variant<'r, 'a>(rivals: &'r [Declared<'a>], user: &Unit) -> Option<&'r Declared<'a>> {
    let differences = |rival: &&Declared| {
        let (theirs, ours) = (&rival.unit.job.flags.recorded, &user.job.flags.recorded);
        theirs.len() + ours.len()
            - 2 * theirs
                .iter()
                .filter(|flag| ours.contains(flag))
                .count()
                .min(ours.len())
    };
    let is_one_file =
        rivals.len() > 1 && rivals.iter().all(|it| it.unit.main == rivals[0].unit.main);
    rivals
        .iter()
        .min_by_key(differences)
        .filter(|_| is_one_file)
}

fn top_level(unit: &Unit) -> impl Iterator<Item = Declared<'_>> {
    unit.tast
        .top_level()
        .iter()
        .map(move |&id| Declared { unit, id })
}

impl<'a> Symbols<'a> {
    pub fn new(units: &'a [Unit]) -> Self {
        let mut symbols = Self {
            units,
            external: FxHashMap::default(),
            contracts: FxHashMap::default(),
            predicates: Vec::new(),
            lemmas: Vec::new(),
            subjects: FxHashMap::default(),
            ending: indexmap::IndexSet::new(),
            probes: Vec::new(),
        };
        // A name that only a block declares still means one thing throughout the program.
        for declared in units
            .iter()
            .flat_map(Declared::all)
            .filter(|it| it.linkage == Linkage::External)
        {
            let best = symbols.external.entry(declared.name()).or_default();
            match best.first() {
                Some(known) if known.rank() == 4 && declared.rank() == 4 => best.push(declared),
                Some(known) if known.rank() >= declared.rank() => {}
                _ => *best = [declared].into(),
            }
        }
        units.iter().for_each(|unit| symbols.collect_marks(unit));
        symbols.ending = symbols.find_ending();
        symbols
    }

    fn collect_marks(&mut self, unit: &'a Unit) {
        let functions = || top_level(unit).filter(|it| it.kind == DeclKind::Function);
        let mut by_name: Option<FxHashMap<_, _>> = None;
        for holder in functions().filter(|it| it.name().starts_with(Mark::HOLDER)) {
            match unit.marks_in(holder.id).next() {
                Some((opening, &Mark::Contract(name), _)) => {
                    let by_name = by_name
                        .get_or_insert_with(|| functions().map(|it| (it.name, it)).collect());
                    let Some(&function) = by_name.get(&Some(name)) else {
                        continue;
                    };
                    let function = self.resolve(function);
                    let relates =
                        |(_, mark, _)| matches!(mark, &Mark::Complete(_) | &Mark::Disjoint(_));
                    if function.body.is_none() && unit.marks_in(holder.id).any(relates) {
                        self.lemmas.push(holder);
                        self.subjects.insert(holder, function);
                    }
                    let known = self.contracts.entry(function).or_default();
                    // Two files that include one header bring the same contract, unless its macros differ.
                    let is_same = |it: &Declared| {
                        let start = it.unit.marks_in(it.id).next();
                        it.unit.index != unit.index
                            && start.map(|first| it.unit.expr_span(first.0))
                                == Some(unit.expr_span(opening))
                            && it.unit.expansions(it.id).eq(unit.expansions(holder.id))
                    };
                    if !known.iter().any(is_same) {
                        known.push(holder);
                    }
                }
                Some((_, Mark::Lemma { .. }, _)) => self.lemmas.push(holder),
                Some((
                    definition,
                    &(Mark::Spatial(SpatialMark::Definition(name)) | Mark::Recursive { name, .. }),
                    _,
                )) => {
                    self.predicates.push((
                        unit.names.resolve(name),
                        unit.first_token(unit.tast.expr_span(definition)),
                        holder,
                    ));
                }
                Some((_, mark @ (Mark::Constant(_) | Mark::GhostType(_)), &[answer])) => {
                    self.probes.push((unit, mark, answer))
                }
                _ => {}
            }
        }
    }

    /// The definition, if there is one that is plainly meant, and otherwise one declaration that stands for all.
    pub fn resolve(&self, declared: Declared<'a>) -> Declared<'a> {
        // An alias may be of an alias. The bound ends a cycle.
        (0..8).fold(self.by_linkage(declared), |declared, _| {
            let is_renamed = declared.flags.contains(DeclFlags::WEAKREF)
                || declared.state == Definition::Declared && !declared.is_system();
            let Some(other) = declared.alias.or(declared.asm_label.filter(|_| is_renamed)) else {
                return declared;
            };
            let name = declared.unit.string(other);
            let own = top_level(declared.unit)
                .find(|it| it.name() == name)
                .map(|it| self.by_linkage(it));
            own.or_else(|| self.external(&name)).unwrap_or(declared)
        })
    }

    /// Whether it is a weak reference to something that no file of the run defines, so that its address may be NULL.
    pub fn may_be_absent(&self, declared: Declared<'a>) -> bool {
        let is_weak = |it: Declared| {
            it.flags.contains(DeclFlags::WEAK) || it.flags.contains(DeclFlags::WEAKREF)
        };
        let resolved = self.resolve(declared);
        let is_defined =
            resolved.state != Definition::Declared && !resolved.flags.contains(DeclFlags::WEAKREF);
        (is_weak(declared) || is_weak(resolved)) && !is_defined && resolved.body.is_none()
    }

    fn by_linkage(&self, declared: Declared<'a>) -> Declared<'a> {
        match self
            .external
            .get(declared.name())
            .filter(|_| declared.linkage == Linkage::External)
            .map(|it| &it[..])
        {
            Some(&[only]) if only.kind == declared.kind => only,
            // A build makes several programs, so a name may be defined twice. A file then knows only its own.
            Some(rivals) => {
                let own = rivals
                    .iter()
                    .find(|it| it.unit.index == declared.unit.index);
                own.or_else(|| nearest_variant(rivals, declared.unit))
                    .copied()
                    .unwrap_or(declared)
            }
            None => declared,
        }
    }

    /// The holder of the predicate that a unit means by this name. Units that share a definition share its holder.
    pub fn predicate(&self, unit: &Unit, name: Symbol) -> Option<Declared<'a>> {
        let mut named = self
            .predicates
            .iter()
            .filter(|it| it.0 == unit.names.resolve(name));
        let own = named.clone().find(|it| it.2.unit.index == unit.index)?;
        named.find(|it| it.1 == own.1).map(|it| it.2)
    }

    pub fn external(&self, name: &str) -> Option<Declared<'a>> {
        self.external.get(name).map(|best| best[0])
    }

    pub fn contracts(&self, resolved: Declared<'a>) -> &[Declared<'a>] {
        self.contracts.get(&resolved).map_or(&[], Vec::as_slice)
    }

    pub(super) fn with_contracts(&self) -> impl Iterator<Item = Declared<'a>> {
        self.contracts.keys().copied()
    }

    /// The function whose contract an entry among the lemmas holds. Any other function stands for itself.
    pub fn subject_of(&self, function: Declared<'a>) -> Declared<'a> {
        self.subjects.get(&function).copied().unwrap_or(function)
    }

    pub fn must_end(&self, function: Declared<'a>) -> bool {
        self.ending.contains(&function)
    }

    pub fn objects(&self) -> impl Iterator<Item = Declared<'a>> + use<'a> {
        self.units
            .iter()
            .flat_map(top_level)
            .filter(|it| it.kind == DeclKind::Object && !it.name().starts_with("__kb_"))
    }

    /// The functions that the user's files and their headers declare, in order.
    pub fn functions(&self) -> impl Iterator<Item = Declared<'a>> + use<'a> {
        let all = self.units.iter().flat_map(top_level);
        all.filter(|it| it.kind == DeclKind::Function && !it.name().starts_with("__kb_"))
    }
}
