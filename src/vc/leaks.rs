//! Leaks: blocks that the run has allocated, and that nothing leads to when it ends.
//!
//! The state says of each block in which runs it is still *owed*. Reachability follows only the cells in which the run
//! itself has stored a pointer to a block, so it may miss a way to one, but never invents one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ApproximationKind;
use super::generator::Generator;
use super::memory::{BYTE, Cell, Class, Event, Storage};
use crate::ir::{
    Claim, ClaimKind, Contract, FunctionId, InstructionKind, Primitive, Terminator, TypeId,
};
use crate::logic::{Node, Term};

/// A chain of blocks that were allocated in order, in either direction, is followed in one round.
const ROUNDS: usize = 3;

/// For each owed block, by its number: the runs in which something leads to it.
pub type Reached = FxHashMap<usize, Term>;

/// Where the search for pointers starts.
#[derive(Clone, Copy)]
pub struct Roots<'r> {
    pub pointers: &'r [Term],
    /// The globals and what was live on entry.
    pub has_outside: bool,
    pub has_locals: bool,
}

/// A store of a pointer into a block.
struct Edge {
    cell: Cell,
    pointer: Term,
    block: usize,
}

impl Generator<'_> {
    fn minds_leaks(&self) -> bool {
        self.program.safety.checks(ClaimKind::Leak)
            && !self
                .program
                .separation
                .entries
                .contains(&self.frames[0].function)
    }

    /// The newest block is on the heap in the runs that satisfy the condition.
    pub(super) fn owe_newest_block(&mut self, condition: Term) {
        if self.minds_leaks() {
            let block = self.memory.blocks.len() - 1;
            self.now.owed.set(block, Some(condition));
            self.claim_of_entry(self.leak_claim(block), Term::TRUE);
        }
    }

    fn owed_blocks(&self) -> Vec<(usize, Term)> {
        let owed = self
            .now
            .owed
            .entries()
            .map(|(block, owed)| (block, self.refine(owed)));
        owed.filter(|&(_, owed)| owed != Term::FALSE).collect()
    }

    fn discharge(&mut self, block: usize, condition: Term) {
        if let Some(owed) = self.now.owed.get(block)
            && self.memory.blocks[block].stands_for_many_since.is_none()
        {
            let left = self.terms.and(owed, !condition);
            self.now.owed.set(
                block,
                Some(left).filter(|&left| self.refine(left) != Term::FALSE),
            );
        }
    }

    /// The pointer, which is not NULL, is freed in the runs that satisfy the condition.
    pub(super) fn discharge_freed(&mut self, condition: Term, pointer: Term) {
        for (block, address) in self.blocks_behind(pointer) {
            let is_it = self.terms.equal(pointer, address);
            let is_freed = self.terms.and(condition, is_it);
            self.discharge(block, is_freed);
        }
    }

    /// The owed blocks that a pointer may lead into, each with the value that the pointer then has.
    fn blocks_behind(&mut self, pointer: Term) -> Vec<(usize, Term)> {
        let (mut found, mut owed) = (Vec::new(), None);
        for (source, offset) in self.sources(pointer) {
            self.steps += 1;
            let root = self.root_of(source).0;
            if let Some(block) = self.block_starting(root) {
                found.push((block, self.terms.offset(source, offset)));
            } else if self.terms.value(root).is_none() && self.is_ours(root) {
                for &(block, _) in &*owed.get_or_insert_with(|| self.owed_blocks()) {
                    let start = self.memory.blocks[block].alias;
                    found.push((block, self.terms.offset(start, offset)));
                    // A pointer to a link inside the block, which `container_of` leads back from.
                    if offset != 0 {
                        found.push((block, start));
                    }
                }
            }
        }
        let mut seen = FxHashSet::default();
        found.retain(|&way| seen.insert(way));
        found
    }

    /// The runs in which the memory at this address stays within reach.
    fn is_anchored(
        &mut self,
        address: Term,
        roots: Roots,
        reached: &Reached,
        known: &mut FxHashMap<Term, Term>,
    ) -> Term {
        let root = self.root_of(address).0;
        if let Some(&anchored) = known.get(&root) {
            return anchored;
        }
        let anchored = match (self.terms.node(root), self.block_starting(root)) {
            (Node::Ite(condition, a, b), _) => {
                let [a, b] = [a, b].map(|side| self.is_anchored(side, roots, reached, known));
                self.terms.ite(condition, a, b)
            }
            (_, Some(block)) if self.memory.blocks[block].storage == Storage::Stack => {
                let is_root = roots.has_locals
                    || roots
                        .pointers
                        .iter()
                        .any(|&pointer| self.root_of(pointer).0 == root);
                let is_live = self.is_live(BYTE, root);
                self.terms.and(Term::from_bool(is_root), is_live)
            }
            // A block that is live and not owed has been handed over, with all that it leads to.
            (_, Some(block)) => {
                let owed = self.now.owed.get(block).unwrap_or(Term::FALSE);
                self.terms.ite(
                    owed,
                    reached.get(&block).copied().unwrap_or(Term::FALSE),
                    Term::TRUE,
                )
            }
            _ if roots.pointers.contains(&root) && !self.is_ours(root) => Term::TRUE,
            _ if !roots.has_outside => Term::FALSE,
            _ if self.terms.value(root).is_some() || !self.is_ours(root) => Term::TRUE,
            _ => self.is_outside(root),
        };
        known.insert(root, anchored);
        anchored
    }

    /// Whether an opaque pointer that the run has made leads into no local and no owed block.
    fn is_outside(&mut self, pointer: Term) -> Term {
        let mut inside = Term::FALSE;
        for (index, area) in self.escaped_areas() {
            let counts = match self.memory.blocks[index].storage {
                Storage::Stack => Term::TRUE,
                _ => self.now.owed.get(index).unwrap_or(Term::FALSE),
            };
            if counts != Term::FALSE {
                let is_there = self.holds_object(area, BYTE, pointer);
                let is_there = self.terms.and(counts, is_there);
                inside = self.terms.or(inside, is_there);
            }
        }
        !inside
    }

    fn edges(&mut self) -> Vec<Edge> {
        let (mut edges, mut seen) = (Vec::new(), FxHashSet::default());
        for (cell, value) in self.memory.pointer_stores.clone() {
            for (block, pointer) in self.blocks_behind(value) {
                if self.now.owed.get(block).is_some() && seen.insert((cell, pointer)) {
                    edges.push(Edge {
                        cell,
                        pointer,
                        block,
                    });
                }
            }
        }
        edges
    }

    pub(super) fn reached_blocks(&mut self, roots: Roots) -> Reached {
        let mut reached = Reached::default();
        if self.owed_blocks().is_empty() {
            return reached;
        }
        let add = |this: &mut Self, reached: &mut Reached, block, way| {
            let before = reached.get(&block).copied().unwrap_or(Term::FALSE);
            reached.insert(block, this.terms.or(before, way));
        };
        for &root in roots.pointers {
            for (block, pointer) in self.blocks_behind(root) {
                let way = self.terms.equal(root, pointer);
                add(self, &mut reached, block, way);
            }
        }
        let mut edges = Vec::new();
        for edge in self.edges() {
            let (held, (kind, owner)) = (self.load(edge.cell), self.owner(edge.cell));
            let (holds, is_live) = (
                self.terms.equal(held, edge.pointer),
                self.is_live(kind, owner),
            );
            let holds = self.terms.and(holds, is_live);
            if self.refine(holds) != Term::FALSE {
                edges.push((edge, holds));
            }
        }
        let mut used = FxHashSet::default();
        for _ in 0..ROUNDS {
            for (edge, holds) in &edges {
                let is_anchored = self.is_anchored(
                    edge.cell.address,
                    roots,
                    &reached,
                    &mut FxHashMap::default(),
                );
                if used.insert((edge.cell, edge.pointer, is_anchored)) {
                    let way = self.terms.and(*holds, is_anchored);
                    add(self, &mut reached, edge.block, way);
                }
            }
            edges.reverse();
        }
        reached
    }

    /// Lets unseen code act. It takes over what it is handed, and what it has moved out of our sight.
    pub(super) fn hand_blocks_to<T>(
        &mut self,
        arguments: &[Term],
        act: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let handed = Roots {
            pointers: arguments,
            has_outside: false,
            has_locals: false,
        };
        for (block, way) in sorted(self.reached_blocks(handed)) {
            self.discharge(block, way);
        }
        let outside = Roots {
            pointers: &[],
            has_outside: true,
            has_locals: false,
        };
        let before = self.reached_blocks(outside);
        let result = act(self);
        let after = self.reached_blocks(outside);
        for (block, was_reached) in sorted(before) {
            let is_moved = self.terms.and(
                was_reached,
                !after.get(&block).copied().unwrap_or(Term::FALSE),
            );
            self.discharge(block, is_moved);
        }
        result
    }

    /// It stands at the allocation.
    fn leak_claim(&self, block: usize) -> Claim {
        Claim::new(ClaimKind::Leak, self.memory.blocks[block].site)
    }

    /// At an `exit`, what the variables of every running function lead to is not lost.
    pub(super) fn exit(&mut self) {
        if let Some(mut footprints) = self.footprints() {
            footprints.owe_blocks();
        }
        let pointers = self.held_pointers();
        self.claim_no_leak(Roots {
            pointers: &pointers,
            has_outside: true,
            has_locals: true,
        });
    }

    fn held_pointers(&self) -> Vec<Term> {
        let values = self.now.variables.entries().map(|(_, value)| value);
        Vec::from_iter(
            values.filter(|&value| self.terms.sort(value) == crate::logic::Sort::Pointer),
        )
    }

    /// The run ends here.
    pub(super) fn claim_no_leak(&mut self, roots: Roots) {
        let reached = self.reached_blocks(roots);
        for (block, owed) in self.owed_blocks() {
            let is_reached = reached.get(&block).filter(|_| !self.may_be_cut(block));
            let is_kept = self
                .terms
                .implies(owed, is_reached.copied().unwrap_or(Term::FALSE));
            self.claim_of_entry(self.leak_claim(block), is_kept);
        }
    }

    /// The blocks from this number on stand for those of any turn of a loop, and are about to be forgotten.
    pub(super) fn claim_settled_since(&mut self, first: usize) {
        let what = "a block that outlives the turn of the loop, or the call, that allocates it";
        self.doubt_blocks(first, &[], what);
    }

    pub(super) fn unwind(&mut self) {
        self.leave_footprint("`longjmp`");
        self.doubt_blocks(0, &[], "what becomes of a block after `longjmp`");
    }

    /// A call that is not followed may end the run. The blocks from this number on are then safe only in variables.
    pub(super) fn claim_held_during(&mut self, callee: FunctionId, first: usize) {
        if self.owed_blocks().iter().all(|&(block, _)| block < first) {
            return;
        }
        let outline = self.outline;
        let functions = outline.reach(&outline.with_targets(&[callee]), |_| true);
        let bodies = (functions.iter()).flat_map(|&it| &self.program.functions[it].body);
        let (mut exits, mut unwinds) = (false, false);
        for block in bodies.flat_map(|body| body.blocks.iter()) {
            exits |= matches!(block.terminator, Terminator::Exit);
            unwinds |= (block.instructions.iter())
                .any(|it| matches!(it.kind, InstructionKind::Primitive(Primitive::Unwind)));
        }
        if exits || unwinds {
            let held = if unwinds {
                Vec::new()
            } else {
                self.held_pointers()
            };
            self.doubt_blocks(
                first,
                &held,
                "a block that is owed when a callee ends the run",
            );
        }
    }

    /// Leaves it open whether the blocks from this number on are lost, unless one of the pointers leads into them.
    fn doubt_blocks(&mut self, first: usize, held: &[Term], what: &str) {
        let mut ways = Vec::new();
        for &root in held {
            for (block, pointer) in self.blocks_behind(root) {
                ways.push((block, self.terms.equal(root, pointer)));
            }
        }
        for (block, owed) in self
            .owed_blocks()
            .into_iter()
            .filter(|&(block, _)| block >= first)
        {
            let is_lost = self.coin("it is lost later");
            self.approximate(
                ApproximationKind::Unmodelled(what.into()),
                self.span,
                Some(is_lost),
            );
            let ways = ways.iter().filter(|it| it.0 == block).map(|it| it.1);
            let is_kept = self.terms.any(ways.chain([!owed, !is_lost]));
            self.claim_of_entry(self.leak_claim(block), is_kept);
        }
    }

    /// In the frame of a call that goes by its contract: what the callee has allocated, its caller may lose.
    ///
    /// If it assigns nothing, its own check shows that the result leads to all of that. One block at the result then
    /// stands for all that each of its allocations has made, and is kept for as long as nothing can cut into it.
    pub(super) fn owe_result(&mut self, callee: FunctionId, contract: &Contract) {
        let function = self.function();
        let result = function.result.filter(|&result| {
            self.types.pointee(function.locals[result].ty).is_some()
                && contract.assigns.as_ref().is_some_and(Vec::is_empty)
        });
        for claim in self.outline.obligations_within(&[callee]) {
            if claim.kind != ClaimKind::Leak || !self.minds_leaks() {
                continue;
            }
            let Some(result) = result.map(|result| self.variable(result)) else {
                self.claim_of_entry(claim, Term::FALSE);
                continue;
            };
            let shape = self.area(Term::NULL, TypeId::BYTE, Class::Alone);
            let start = self
                .new_block(shape, Storage::Heap, "new objects".into())
                .start;
            let now = self.memory.history.next_version();
            let block = self.memory.blocks.last_mut().expect("it was just made");
            (block.alias, block.site, block.stands_for_many_since) =
                (result, claim.site, Some(now));
            self.escape(start);
            let is_null = self.is_null(result);
            self.owe_newest_block(!is_null);
        }
    }

    /// Whether a block stands for many, and something has happened since that may have parted them.
    fn may_be_cut(&mut self, block: usize) -> bool {
        let Some(first) = self.memory.blocks[block].stands_for_many_since else {
            return false;
        };
        let events = Vec::from_iter(self.memory.history.events_since(first));
        events.into_iter().any(|event| {
            let address = match event {
                Event::Store(cell, _) => cell.address,
                Event::Fill(_, area, _) | Event::Died(area) => area.start,
                Event::Havoc(..) | Event::Shrink(_) => return true,
                Event::Vacancies(..) | Event::Born(_) | Event::Grow(_) => return false,
            };
            self.sources(address).into_iter().any(|(source, _)| {
                let root = self.root_of(source).0;
                self.terms.value(root).is_none()
                    && self.block_starting(root).is_none()
                    && self.is_ours(root)
            })
        })
    }
}

fn sorted(reached: Reached) -> Vec<(usize, Term)> {
    let mut reached = Vec::from_iter(reached);
    reached.sort_unstable();
    reached
}
