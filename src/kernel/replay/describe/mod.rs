//! Puts a failed run into words. The verdict has been reached by then, and does not depend on anything here.

mod failure;
mod heap;
mod lack;
mod names;
mod story;

pub use failure::{Culprit, Failure};
pub use heap::{Heap, HeapObject, Slot, globals_of};
pub use names::Names;
pub use story::RunStep;

use super::machine::Machine;
use super::outcome::Fault;
use super::trace::EventKind;
use super::{Decision, Memory, Value};
use crate::base::Span;
use crate::ir::{Claim, FunctionId, LocalId};

/// A run that has been seen to fail. Only this module can make one.
#[derive(Debug)]
pub struct Counterexample {
    claim: Claim,
    before: Heap,
    steps: Vec<RunStep>,
    after: Heap,
    failure: Failure,
    axiom: Option<String>,
    last_store: Option<Span>,
    needs_unseen_code: bool,
    evidence: Evidence,
}

/// The run in the terms of its [`crate::ir::Program`], from which it can be staged again.
#[derive(Debug)]
pub struct Evidence {
    pub entry: FunctionId,
    /// Scalars by value, and aggregates by their address in `before`.
    pub arguments: Vec<Value>,
    pub before: Memory,
    pub decisions: Vec<Decision>,
    pub after: Memory,
    pub names: Names,
    /// The function that was running or being called at the failure, and how many calls of it had begun.
    pub last_call: (FunctionId, u64),
    /// The values of that function's locals.
    pub locals: Vec<Value>,
    pub called: Vec<FunctionId>,
    pub culprit: Culprit,
    /// The values of quantified variables that show the failure.
    pub instances: Vec<(LocalId, u128)>,
}

impl Counterexample {
    /// The machine has stopped at the failure.
    pub(super) fn of<'p>(machine: &mut Machine<'p, '_>, claim: Claim, fault: &Fault<'p>) -> Self {
        let (program, trace) = (machine.program, machine.trace.take().unwrap_or_default());
        let entry = machine.frames[0].site.function;
        let start = machine.frames[0]
            .at_call
            .clone()
            .expect("the state on entry is always kept");
        let names = Names::new(program, entry, &start, &trace, &machine.memory);
        let diagnosis = failure::diagnose(machine, &names, fault);
        let (before, after) = heap::pictures(machine, &start, &trace, &names, &diagnosis.cells);
        let steps = story::tell(program, &program.functions[entry], &trace, &names);
        let is_blamed = |address| diagnosis.cells.iter().any(|cell| cell.address == address);
        let mut events = trace.events.iter();
        let needs_unseen_code = events.clone().any(
            |event| matches!(&event.kind, EventKind::Unseen { writes, .. } if !writes.is_empty()),
        );
        let last_store = events
            .rfind(
                |event| matches!(event.kind, EventKind::Store(cell, _) if is_blamed(cell.address)),
            )
            .map(|event| event.span);
        let running = machine.frame().site.function;
        let evidence = Evidence {
            entry,
            arguments: program.functions[entry]
                .parameters
                .iter()
                .map(|&local| start.locals[local])
                .collect(),
            before: start.memory.clone(),
            decisions: trace.decisions,
            after: machine.memory.clone(),
            names,
            last_call: (
                running,
                trace.calls.get(&running).copied().unwrap_or(0) + u64::from(running == entry),
            ),
            locals: machine.frame().locals.to_vec(),
            called: trace.calls.into_keys().collect(),
            culprit: diagnosis.culprit,
            instances: diagnosis.instances,
        };
        Self {
            claim,
            before,
            steps,
            after,
            failure: diagnosis.failure,
            axiom: match *fault {
                Fault::Axiom { position, .. } => Some(program.axioms[position].text.clone()),
                _ => None,
            },
            last_store,
            needs_unseen_code,
            evidence,
        }
    }

    pub fn claim(&self) -> Claim {
        self.claim
    }

    /// The state on entry. Its variables are the arguments.
    pub fn before(&self) -> &Heap {
        &self.before
    }

    /// What the run does, with long loops folded.
    pub fn steps(&self) -> &[RunStep] {
        &self.steps
    }

    /// The state at the failure. Its variables are those of the function that fails.
    pub fn after(&self) -> &Heap {
        &self.after
    }

    pub fn failure(&self) -> &Failure {
        &self.failure
    }

    /// The axiom that is false, in the program's own names.
    pub fn axiom(&self) -> Option<&str> {
        self.axiom.as_deref()
    }

    /// The last store to anything that the failing claim reads.
    pub fn last_store(&self) -> Option<Span> {
        self.last_store
    }

    /// Whether code with no body has to write something for the run to fail.
    pub fn needs_unseen_code(&self) -> bool {
        self.needs_unseen_code
    }

    /// The address in an object whose life has ended, if the failure is a use of it.
    pub fn dead_address(&self) -> Option<u64> {
        match self.evidence.culprit {
            Culprit::Access(address) if self.evidence.after.has_ended(address) => Some(address),
            _ => None,
        }
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }
}
