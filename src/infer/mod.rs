//! Guesses a specification for code that has none. Nothing here is trusted: the result is checked like a written one.
//!
//! A `sketch` shows what each function does to `links`. From that, `evidence` proposes each `law`, and `contracts` the
//! clauses that well-formed use would meet. A `trial` by the checker throws out the laws that too many functions break,
//! and `weaken` the clauses that are not needed. `unseen` and `postconditions` then add to what is left.

mod allocators;
mod calls;
mod contracts;
mod evidence;
mod law;
mod links;
mod postconditions;
mod sketch;
mod specification;
mod trial;
mod unseen;
mod weaken;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use self::evidence::Evidence;
use self::law::Law;
use self::links::Links;
use self::sketch::{Sketch, Speller};
use self::specification::{Contract, Specification};
use self::trial::{Court, Outcome};
use crate::base::{Diagnostic, IdVec, Sources, with_stack};
use crate::ir::{FunctionId, Program};
use crate::verify::{self, Session};

/// A law stays if at least this many places keep it for each that breaks it.
const KEEPERS_PER_BREAKER: usize = 2;
/// So many places that break the laws of one struct are no slip, unless far more functions are proved to keep them.
const MANY_PLACES: usize = 4;

pub struct Inferred {
    /// An axiom file.
    pub text: String,
    pub axioms: usize,
    pub contracts: usize,
    /// Likely bugs and surprising preconditions, a sentence each.
    pub findings: Vec<String>,
}

/// What has been seen of the program before the checker is asked.
struct Survey {
    program: Program,
    sketches: IdVec<FunctionId, Sketch>,
    links: Links,
}

pub fn infer(
    files: &[PathBuf],
    options: &verify::Options,
    sources: &mut Sources,
) -> Result<Inferred, Diagnostic> {
    let mut draft = Specification::default();
    let mut read = |options: &verify::Options| {
        Session::open(Path::new("none"), files, options, sources).map(Session::into_program)
    };
    let mut program = read(options)?;
    draft.allocators = allocators::guess(&program);
    if !draft.allocators.allocators.is_empty() {
        let mut options = options.clone();
        options
            .source
            .allocators
            .extend(draft.allocators.allocators.clone());
        options
            .source
            .deallocators
            .extend(draft.allocators.deallocators.clone());
        program = read(&options)?;
    }
    draft
        .allocators
        .allocators
        .extend(options.source.allocators.clone());
    draft
        .allocators
        .deallocators
        .extend(options.source.deallocators.clone());
    draft.steady = unseen::steady_pointers(&program);
    let sketches = with_stack(|| sketch::sketch_all(&program))
        .map_err(|error| Diagnostic::new(format!("cannot start a thread: {error}")))?;
    let survey = Survey {
        links: Links::of(&program.types, &sketches),
        program,
        sketches,
    };
    let Survey {
        program,
        sketches,
        links,
    } = &survey;
    let court = Court {
        program,
        files,
        options,
    };
    let mut evidence = evidence::gather(program, links, sketches);
    let mut outcomes = loop {
        draft.laws = evidence.laws.keys().cloned().collect();
        draft.contracts = survey.contracts(&evidence, sources);
        let concerned = survey.concerned(&draft);
        let outcomes = court.hear(&mut draft, &concerned)?;

        evidence.laws.retain(|law, _| draft.laws.contains(law));
        if !survey.reject_laws(&mut evidence, &outcomes) {
            break outcomes;
        }
    };
    weaken::weaken(&court, &mut draft, &mut outcomes)?;
    for (&function, outcome) in outcomes
        .iter()
        .filter(|(function, _)| !sketches[**function].is_destructor)
    {
        if let Some((law, _)) = &outcome.broken {
            draft
                .breakers
                .entry(law.clone())
                .or_default()
                .insert(program.functions[function].name.clone());
        }
    }

    unseen::add_contracts(&court, &mut draft)?;
    postconditions::add(&survey, &court, &mut draft, sources)?;
    Ok(Inferred {
        text: draft.text(&program.types),
        axioms: draft.laws.len(),
        contracts: draft
            .contracts
            .values()
            .filter(|contract| !contract.clauses.is_empty())
            .count(),
        findings: draft.findings(&program.types),
    })
}

impl Survey {
    /// For each entry with no contract of its own, all the clauses that it may need.
    fn contracts(&self, evidence: &Evidence, sources: &Sources) -> BTreeMap<FunctionId, Contract> {
        let contract = |&entry: &FunctionId| {
            let mut contract = self.empty_contract(entry, sources)?;
            contract.clauses = contracts::propose(
                self.speller(entry),
                &self.sketches[entry],
                &self.links,
                evidence,
                calls::is_recursive(&self.program, entry),
            );
            Some((entry, contract))
        };
        self.program.entries.iter().filter_map(contract).collect()
    }

    /// Nothing for a function that is to get no contract.
    fn empty_contract(&self, id: FunctionId, sources: &Sources) -> Option<Contract> {
        let Program {
            functions, entries, ..
        } = &self.program;
        let function = Some(&functions[id]).filter(|it| it.contract.is_none() && !it.is_main())?;
        let has_several_files =
            (entries.iter()).any(|&it| functions[it].span.file != function.span.file);
        let file = Path::new(&sources[function.span.file].name)
            .file_name()?
            .to_str();
        Some(Contract {
            function: function.name.clone(),
            file: file.filter(|_| has_several_files).map(str::to_owned),
            clauses: Vec::new(),
        })
    }

    fn speller(&self, function: FunctionId) -> Speller<'_> {
        Speller {
            program: &self.program,
            function: &self.program.functions[function],
        }
    }

    /// The entries that have clauses to try, or that may break a law.
    fn concerned(&self, draft: &Specification) -> BTreeSet<FunctionId> {
        let subjects: BTreeSet<_> = draft
            .laws
            .iter()
            .flat_map(Law::links)
            .map(|link| link.subject)
            .collect();
        let is_concerned = |entry: &FunctionId| {
            let mut writes = self.sketches[*entry]
                .runs
                .iter()
                .flat_map(|run| links::writes(&self.program.types, run));
            draft
                .contracts
                .get(entry)
                .is_some_and(|contract| !contract.clauses.is_empty())
                || writes.any(|write| {
                    subjects.contains(&write.link.subject) && self.links.contains(&write.link)
                })
        };
        self.program
            .entries
            .iter()
            .copied()
            .filter(is_concerned)
            .collect()
    }

    /// Drops or weakens the laws that are broken too often to be meant, and says whether there were any.
    fn reject_laws(
        &self,
        evidence: &mut Evidence,
        outcomes: &BTreeMap<FunctionId, Outcome>,
    ) -> bool {
        let mut places = IndexMap::<&Law, BTreeSet<&String>>::new();
        // To free a whole structure takes more than any local law says, so a destructor proves nothing against one.
        for (_, outcome) in outcomes
            .iter()
            .filter(|(function, _)| !self.sketches[**function].is_destructor)
        {
            if let Some((law, place)) = &outcome.broken {
                places.entry(law).or_default().insert(place);
            }
        }
        // If that many places break them, it is the objects that are often no part of any structure.
        let proved = outcomes.values().filter(|it| !it.is_doubtful).count();
        let is_lawless = |law: &Law| {
            let kin = places
                .iter()
                .filter(|(it, _)| it.subject() == law.subject());
            let count = BTreeSet::from_iter(kin.flat_map(|(_, places)| places)).len();
            count >= MANY_PLACES && KEEPERS_PER_BREAKER * count > proved
        };
        if evidence.laws.keys().any(is_lawless) {
            evidence.laws.retain(|law, _| !is_lawless(law));
            return true;
        }
        places.retain(|law, places| KEEPERS_PER_BREAKER * places.len() > evidence.laws[*law]);
        for &law in places.keys() {
            let support = evidence.laws.shift_remove(law);
            evidence.laws.extend(law.weaker().zip(support));
        }
        !places.is_empty()
    }
}
