//! A proposed failing run. Nothing in it is trusted.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::{Exempt, Memory, Origin};
use crate::base::Budget;
use crate::ir::{Allocation, Claim, FieldId, FunctionId, Program, Site, TypeId};

/// Whatever it leaves out is zero, and an address that it leaves out is a new one.
#[derive(Debug, Clone, Default)]
pub struct Witness {
    /// What is live on entry, beside the globals. Each can be freed.
    pub objects: Vec<Object>,
    /// The contents of these objects, and of the globals unless the entry is `main`.
    pub memory: Vec<Write>,
    /// One for each parameter.
    pub arguments: Vec<Choice>,
    /// How each open choice falls, in turn, each time the run comes to the instruction.
    pub choices: FxHashMap<Site, VecDeque<Choice>>,
    /// A run of more instructions than this is not the one that was meant, and may never end.
    pub most_instructions: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Object {
    /// The start of a block among `address::ENTRY_OBJECTS`.
    pub address: u64,
    pub ty: TypeId,
    /// How many objects of that type lie side by side.
    pub count: u64,
}

/// | Instruction | `value` | `writes` |
/// |---|---|---|
/// | `Choose`, or `Declare` of a scalar not in memory | the value | |
/// | `Declare` in memory, `Allocate` | the address: new, freed, or NULL | the first contents |
/// | `Clobber`, or `Call` of a function with no body | the result | what it changes |
///
/// For an aggregate argument or result, `value` is a new address and `writes` include its contents there.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    pub value: u128,
    pub writes: Vec<Write>,
    /// What a function with no body allocates.
    pub objects: Vec<Object>,
}

/// A scalar of type `ty`. If `field` is a bit-field or a ghost field, that field alone is written.
#[derive(Debug, Clone, Copy)]
pub struct Write {
    pub address: u64,
    pub ty: TypeId,
    pub field: Option<FieldId>,
    pub value: u128,
}

/// What is open at an instruction.
#[derive(Debug, Clone, Copy)]
pub enum Question {
    /// The scalar of a `Choose`.
    Value(TypeId),
    /// What a scalar that is not in memory holds when it is declared.
    Uninitialised(TypeId),
    /// The address and first contents of a local in memory.
    Local,
    Allocation {
        manner: Allocation,
    },
    /// What a function with no body does, or a `Clobber` if none is named.
    Effects {
        function: Option<FunctionId>,
        result: Option<TypeId>,
    },
}

/// Settles the open choices of a run. It is not trusted: a write that the instruction may not make is left out.
pub trait Chooser {
    /// No answer means zeros, a new address, and no effects.
    fn choose(&mut self, site: Site, question: Question, memory: &Memory) -> Option<Choice>;
}

impl<F: FnMut(Site, Question, &Memory) -> Option<Choice>> Chooser for F {
    fn choose(&mut self, site: Site, question: Question, memory: &Memory) -> Option<Choice> {
        self(site, question, memory)
    }
}

/// These only help to find a witness. No verdict rests on them, since [`super::confirm`] starts afresh.
impl Witness {
    /// The claims that a run from this state fails before it ends or the budget does, and whether it uses a block that
    /// it has ended.
    pub fn try_out(
        &self,
        program: &Program,
        entry: FunctionId,
        chooser: &mut dyn Chooser,
        tables: &mut super::Tables,
        budget: &mut Budget,
    ) -> (Vec<Claim>, bool) {
        let mut machine = Machine::new(program, chooser, program.safety.is_strict);
        (machine.tables, machine.budget) = (std::mem::take(tables), budget.clone());
        _ = machine.run(entry, self);
        (*tables, *budget) = (machine.tables, machine.budget);
        (machine.failed, machine.has_used_dead)
    }

    /// Those of the contents under which a heap of just these objects satisfies the axioms. Each writes the same cells.
    pub fn lawful_contents(
        program: &Program,
        entry: FunctionId,
        objects: &[Object],
        contents: impl Iterator<Item = Vec<Write>>,
    ) -> Vec<Vec<Write>> {
        let mut no_choices = |_: Site, _: Question, _: &Memory| None;
        let mut machine = Machine::new(program, &mut no_choices, false);
        let span = program.functions[entry].span;
        let is_built = machine.push_frame(entry, span).is_ok()
            && objects
                .iter()
                .all(|&object| machine.add_object(object, Origin::Entry).is_ok());
        let is_lawful = |writes: &Vec<Write>| {
            is_built
                && writes.iter().all(|&write| machine.apply(write))
                && matches!(machine.broken_axiom(&Exempt::default()), Ok(Ok(None)))
        };
        contents.filter(is_lawful).collect()
    }
}

/// The choices of a witness, each given once.
pub(super) struct Script<'a> {
    witness: &'a Witness,
    taken: FxHashMap<Site, usize>,
}

impl<'a> Script<'a> {
    pub fn new(witness: &'a Witness) -> Self {
        Self {
            witness,
            taken: FxHashMap::default(),
        }
    }
}

impl Chooser for Script<'_> {
    fn choose(&mut self, site: Site, _: Question, _: &Memory) -> Option<Choice> {
        let choices = self.witness.choices.get(&site)?;
        let taken = self.taken.entry(site).or_default();
        *taken += 1;
        choices.get(*taken - 1).cloned()
    }
}
