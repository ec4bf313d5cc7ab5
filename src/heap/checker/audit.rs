//! Checks the axioms when the entry returns, by walking to an arbitrary object and evaluating them there.
//!
//! That covers every object of the heap if none is garbage, which is checked apart.

use super::chains::{self, Chains};
use super::evaluate::Evaluator;
use super::mentions::Mentions;
use super::path::{Question, Remark, Step, Stop};
use super::{Node, NodeId, Range, Storage, Value};
use crate::ir::{Claim, ClaimKind, Function, Program, TypeId};

/// An object with more members in it than this is not checked.
const MOST_MEMBERS: usize = 1024;

fn has_member(program: &Program, ty: TypeId, but: Option<TypeId>) -> bool {
    let is_subject =
        |part| Some(part) != but && program.axioms.iter().any(|axiom| axiom.subject == part);
    program.types.contains(ty, &is_subject)
}

/// Whether the axioms go on holding of the objects that are in no state, whatever the entry does to those that are.
pub fn spares_the_rest(
    program: &Program,
    entry: &Function,
    mentions: &Mentions,
    chains: Option<&Chains>,
) -> bool {
    let mut globals = mentions
        .globals
        .iter()
        .map(|&global| &program.globals[global]);
    let has_exemptions = entry.contract.iter().any(|contract| {
        !contract.detached_on_exit.is_empty()
            || chains.is_none() && !contract.detached_on_entry.is_empty()
    });
    let mut passed = entry.parameters.iter().chain(&entry.result);
    if has_exemptions || passed.any(|&local| has_member(program, entry.locals[local].ty, None)) {
        false
    } else if entry.is_main() {
        // The audit knows neither the axioms that have no object, nor what links to a global of another file.
        (program.axioms.iter()).all(|axiom| axiom.of_globals(&program.types).is_none())
            && globals
                .all(|global| global.initial.is_some() || !has_member(program, global.ty, None))
    } else if chains::are_only_chains(program) {
        globals.all(|global| !has_member(program, global.ty, chains.map(|chains| chains.link)))
    } else {
        chains.is_none() && globals.all(|global| global.is_constant)
    }
}

impl Evaluator<'_> {
    /// Checks the object at the node, and returns one at which it points.
    pub fn audit(&mut self, node: NodeId) -> Step<NodeId> {
        let object = match &self.path.state.heap.nodes[node] {
            Node::Object(object) => object.clone(),
            Node::Folded => return Err(Stop::Unfold(node)),
            _ => return Err(Stop::Ends),
        };
        let failure = Stop::Fails(Claim::new(ClaimKind::Preserves, self.function.span));
        match object
            .ty
            .map_or(Ok(true), |ty| self.satisfies_axioms(node, ty))
        {
            // The walk does not go on through slots that are taken together.
            Ok(true) if object.owning_cells().next().is_some() => Err(failure),
            Ok(true) => self.one_of(object.targets().collect()),
            Ok(false) | Err(Stop::Fails(_) | Stop::Risks(_) | Stop::Unmodelled) => Err(failure),
            Err(split) => Err(split),
        }
    }

    /// A field of this struct is about to be accessed.
    pub fn note_member(&mut self, pointer: Value, record: TypeId, claim: Claim) {
        let Program { types, axioms, .. } = self.program;
        let Value::Pointer(node, offset) = pointer else {
            return;
        };
        let Node::Object(object) = &self.path.state.heap.nodes[node] else {
            return;
        };
        let (offset, ty) = (offset as u64, object.ty.unwrap_or(TypeId::BYTE));
        if axioms.iter().any(|it| it.subject == record) && !types.has_at(ty, offset, record) {
            self.path.remarks.push(Remark::StrayMember);
        }
        if !types.has_at(ty, offset % types.size(ty).max(1), record)
            || offset.saturating_add(types.size(record)) > object.size.into()
        {
            self.path.remarks.push(Remark::Partial(claim));
        }
    }

    fn one_of(&self, nodes: Vec<NodeId>) -> Step<NodeId> {
        let question = Question::Number(std::ptr::from_ref(self.function).cast());
        Ok(nodes[self
            .path
            .guess(question, Range::new(0, nodes.len() as i128 - 1))? as usize])
    }

    fn satisfies_axioms(&mut self, node: NodeId, ty: TypeId) -> Step<bool> {
        let Program { types, axioms, .. } = self.program;
        if has_member(self.program, ty, None) && types.size(ty) != u64::from(self.object(node).size)
        {
            return Ok(false);
        }
        for axiom in axioms {
            let offsets = types.offsets_of(ty, &|part| part == axiom.subject, MOST_MEMBERS);
            for offset in offsets.ok_or(Stop::Unmodelled)? {
                self.subject = Some(Value::Pointer(node, offset as i32));
                if !self.holds(&axiom.holds)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether the pointer surely points at a live object of this type. Otherwise the axiom is not shown to hold.
    pub fn require_member(&self, pointer: Value, ty: TypeId) -> Step {
        let Value::Pointer(node, offset @ 0..) = pointer else {
            return Err(Stop::Unmodelled);
        };
        let types = &self.program.types;
        match &self.path.state.heap.nodes[node] {
            Node::Folded => Err(Stop::Unfold(node)),
            Node::Object(object)
                if object
                    .ty
                    .is_some_and(|outer| types.has_at(outer, offset as u64, ty))
                    && offset as u64 + types.size(ty) <= object.size.into()
                    && object.storage != Storage::Anchors =>
            {
                Ok(())
            }
            _ => Err(Stop::Unmodelled),
        }
    }
}
