//! Where chunks come from and where they go: the entry and its returns, variables, `malloc` and `free`, and assertions.

use super::chunks::{Block, Chunk, Resource};
use super::exhale::{Demand, Effect, Rule};
use super::scope::Scope;
use super::{Assertion, Footprints};
use crate::ir::{Capability, Claim, ClaimKind, Spatial, Usage};
use crate::logic::bits::{Operator, Sign};
use crate::logic::{Sort, Term};
use crate::vc::memory::{Area, Class, Event, Topic};

impl<'a> Footprints<'_, 'a> {
    /// Gives the entry what its `requires` describes, and `main` the globals.
    pub fn enter(&mut self) {
        let (function, program) = (self.vc.function(), self.vc.program);
        (self.vc.findings.has_footprint, self.shared().is_entering) = (true, true);
        for (id, global) in program.globals.entries() {
            if function.is_main() && !global.is_constant && !program.is_ambient(id) {
                let area = self.vc.global_area(id);
                self.hold_variable(area, Term::TRUE);
            }
        }
        // Its callers may hold pointers to what they have freed, and so `malloc` may hand those out again.
        self.vc.now.has_freed |=
            !self.vc.is_searching() && function.has_spatial_contract() && !function.is_main();
        if let Some(contract) = &function.contract
            && let Some((position, spatial)) = Spatial::among(&contract.requires)
            && contract.requires[position].trust.is_assumed()
        {
            self.vc.span = contract.requires[position].span;
            self.inhale(
                &Assertion::Formula(&spatial.formula, Scope::default()),
                Term::TRUE,
                Capability::Own,
            );
        }
        self.shared().is_entering = false;
    }

    /// At a `return` of the entry: the `ensures` holds, and has all that is owed.
    pub fn leave(&mut self) {
        let function = self.vc.function();
        let kept = function
            .parameters
            .iter()
            .chain(&function.result)
            .filter(|&&local| function.locals[local].in_memory);
        let kept = Vec::from_iter(
            kept.filter_map(|&local| self.vc.now.variables.get(self.vc.slot(local))),
        );
        for area in self
            .vc
            .frame()
            .stack
            .clone()
            .into_iter()
            .filter(|area| !kept.contains(&area.start))
        {
            self.end_variable(area);
        }
        let clauses = function
            .contract
            .as_ref()
            .map_or(&[][..], |contract| &contract.ensures);
        let ensures = Spatial::among(clauses);
        let assertions = Vec::from_iter(
            ensures.map(|(_, spatial)| Assertion::Formula(&spatial.formula, Scope::default())),
        );
        let demand = Demand {
            is_total: true,
            ..Demand::new(assertions, Rule::Usage(Usage::Ensures), Effect::Observe)
        };
        let outcome = self.exhale(&demand);
        if let Some((position, _)) = ensures {
            self.vc.claim(
                Claim::of_clause(
                    ClaimKind::Ensures,
                    function.span,
                    &clauses[position],
                    position,
                ),
                outcome.is_found,
            );
        }
        let is_clean = if self.vc.is_searching() {
            self.vc.terms.implies(outcome.is_found, outcome.holds)
        } else {
            outcome.holds
        };
        self.vc
            .claim(Claim::new(ClaimKind::Leak, self.vc.span), is_clean);
        self.vc.now.holdings.edit().clear();
    }

    /// At an `exit`: each block that the run has allocated, and still holds, is lost unless something leads to it.
    pub fn owe_blocks(&mut self) {
        for chunk in self.vc.now.holdings.chunks().iter() {
            if let (Resource::Block(held), Capability::Own) = (&chunk.resource, chunk.capability)
                && let Some(block) =
                    (self.vc.memory.blocks.iter()).position(|it| it.alias == held.start)
            {
                self.vc.now.owed.set(block, Some(chunk.condition));
            }
        }
        if self.vc.memory.history.has(Topic::UnseenBirths) && !self.vc.is_searching() {
            let holds = self.all_are_reached();
            self.vc
                .claim_of_entry(Claim::new(ClaimKind::Leak, self.vc.span), holds);
        }
    }

    /// That a variable leads, within a few links, to all that is owned and that the run has not allocated itself.
    fn all_are_reached(&mut self) -> Term {
        const MOST_LINKS: usize = 4;
        let variables = self.vc.now.variables.entries().map(|(_, value)| value);
        let given = self.vc.given.iter().map(|&(value, _)| value);
        let roots = Vec::from_iter(variables.chain(given));
        let (mut reached, mut all) = (
            Vec::from_iter(roots.into_iter().map(|root| (Term::TRUE, root))),
            Term::TRUE,
        );
        let chunks = self.vc.now.holdings.chunks();
        for round in 1..=MOST_LINKS {
            reached.retain(|&(_, value)| self.vc.terms.sort(value) == Sort::Pointer);
            let mut next = Vec::new();
            for chunk in chunks
                .iter()
                .filter(|chunk| chunk.capability == Capability::Own)
            {
                let (start, leads_to) = self.links_of(&chunk.resource);
                let cases = Vec::from_iter(
                    start
                        .into_iter()
                        .flat_map(|start| reached.iter().map(move |&known| (start, known))),
                );
                let cases =
                    Vec::from_iter(cases.into_iter().map(|(start, (condition, pointer))| {
                        let is_it = self.vc.terms.equal(start, pointer);
                        self.vc.terms.and(condition, is_it)
                    }));
                // The leaks of the run's own blocks are claimed apart, and a global is always reached.
                let is_own = start.is_some_and(|start| {
                    self.vc.terms.value(start).is_some()
                        || self.vc.memory.reused_at(start).is_some()
                });
                let is_reached = self
                    .vc
                    .terms
                    .any(cases.into_iter().chain([Term::from_bool(is_own)]));
                let is_held = self.vc.terms.and(chunk.condition, is_reached);
                next.extend(leads_to.into_iter().map(|pointer| (is_held, pointer)));
                if round == MOST_LINKS
                    && (chunk.resource.is_folded() || matches!(chunk.resource, Resource::Block(_)))
                {
                    let is_occupied = chunk
                        .surface
                        .as_ref()
                        .map_or(Term::TRUE, |surface| surface.is_occupied);
                    let holds = self
                        .vc
                        .terms
                        .any([!chunk.condition, !is_occupied, is_reached]);
                    all = self.vc.terms.and(all, holds);
                }
            }
            reached.extend(next);
        }
        all
    }

    /// The pointer by which a resource is reached, and the values to which it leads.
    pub(super) fn links_of(&mut self, resource: &Resource) -> (Option<Term>, Vec<Term>) {
        match resource {
            &Resource::Cell(cell) => {
                let place = self.vc.cell(cell.address, cell.ty, cell.class);
                (Some(self.owner(cell).1), vec![self.vc.load(place)])
            }
            Resource::Instance(instance) => {
                let definition = self.definition(instance.predicate);
                let target = definition
                    .segment
                    .as_ref()
                    .filter(|segment| segment.is_open)
                    .and_then(|segment| {
                        let position = definition
                            .moving
                            .iter()
                            .position(|&moving| Some(moving) == definition.root)?;
                        Some(instance.arguments[segment.targets.as_ref()?[position]])
                    });
                (
                    definition.root.map(|root| instance.arguments[root]),
                    Vec::from_iter(target),
                )
            }
            other => (other.address(), Vec::new()),
        }
    }

    /// Checks an assertion, or the invariant of a loop that is being unrolled.
    pub fn observe(&mut self, claim: Claim, spatial: &'a Spatial) {
        let assertion = Assertion::Formula(&spatial.formula, Scope::default());
        let demand = Demand::new(vec![assertion], Rule::Usage(spatial.usage), Effect::Observe);
        // In a callee, what is held includes its caller's frame.
        let is_entrys = self.vc.frames[1..]
            .iter()
            .all(|frame| !self.vc.program.functions[frame.function].has_spatial_contract());
        if !self.vc.frame().is_quiet {
            let holds = self
                .exhale(&Demand {
                    is_total: spatial.usage == Usage::Assert && is_entrys,
                    ..demand
                })
                .holds;
            self.vc.claim(claim, holds);
        }
    }

    fn block(&mut self, area: Area) -> Block {
        let (array, types) = (self.flexible_array(area.ty), self.vc.types);
        let (offset, element) =
            array.map_or((0, area.ty), |(offset, element, _)| (offset, element));
        let (bytes, stride) = (
            self.vc.terms.offset(area.size, offset.wrapping_neg()),
            types.size(element).max(1),
        );
        let count = self.vc.count_of(bytes, stride);
        let count = count.unwrap_or_else(|| {
            self.vc
                .with_constant(Operator::Divide(Sign::Signed), bytes, stride.into())
        });
        Block {
            start: area.start,
            ty: area.ty,
            count,
        }
    }

    /// All that a new object is made of. A struct has its fields only if the block is large enough for it.
    fn fresh_parts(&mut self, area: Area) -> (Block, Vec<(Term, Resource)>) {
        let mut block = self.block(area);
        let size = self.vc.long(self.vc.types.size(area.ty));
        let is_short = self.vc.less(Sign::Unsigned, area.size, size);
        let is_flexible = self.flexible_array(area.ty).is_some();
        if !area.repeats && !is_flexible && is_short == Term::FALSE {
            block.count = self.vc.long(1);
        }
        let fits = if is_flexible { !is_short } else { Term::TRUE };
        (
            block,
            self.contents(block)
                .into_iter()
                .map(|part| (fits, part))
                .collect(),
        )
    }

    /// A block of the heap, at the address that the program gets.
    pub fn allocate(&mut self, area: Area) {
        let (block, parts) = self.fresh_parts(area);
        for (fits, part) in parts
            .into_iter()
            .chain([(Term::TRUE, Resource::Block(block))])
        {
            self.gain(Chunk::new(part, fits, Capability::Own), area.condition);
        }
    }

    pub fn free(&mut self, pointer: Term) {
        let (pointer, is_null) = (self.vc.refine(pointer), self.vc.is_null(pointer));
        let demand = Demand::new(
            Vec::new(),
            Rule::Exact(Capability::Own),
            Effect::Give { kept: None },
        );
        let are_right = self.vc.now.holdings.are_right;
        let holds = self
            .exhale(&Demand {
                freed: Some(pointer),
                premise: !is_null,
                ..demand
            })
            .holds;
        self.claim_step(
            Claim::new(ClaimKind::Memory, self.vc.span),
            holds,
            are_right,
        );
    }

    /// Claims the condition of a step that has been taken, on what was relied on before it.
    pub(super) fn claim_step(&mut self, claim: Claim, holds: Term, were_right: Term) {
        let are_right = std::mem::replace(&mut self.vc.now.holdings.are_right, were_right);
        self.vc.claim(claim, holds);
        self.vc.now.holdings.are_right = are_right;
    }

    /// Something is about to happen to the life of a local.
    pub fn follow_variable(&mut self, event: Event) {
        match event {
            Event::Born(area) => self.begin_variable(area),
            Event::Died(area) => self.end_variable(area),
            _ => {}
        }
    }

    /// The life of a local begins, unless it has begun.
    fn begin_variable(&mut self, area: Area) {
        let (token, is_live) = self.token(area);
        let condition = self.vc.terms.and(area.condition, !is_live);
        self.hold_variable(area, condition);
        self.vc.now.holdings.insert(
            &mut self.vc.terms,
            Chunk::new(token, condition, Capability::None),
        );
    }

    /// What is held for as long as a local lives, wherever its cells are, and when it is held now.
    fn token(&mut self, area: Area) -> (Resource, Term) {
        let token = Resource::Block(Block {
            start: area.start,
            ty: area.ty,
            count: self.vc.long(0),
        });
        let held = self
            .vc
            .now
            .holdings
            .chunks()
            .iter()
            .find(|chunk| chunk.resource == token)
            .map(|chunk| chunk.condition);
        (
            token,
            held.map_or(Term::FALSE, |condition| self.vc.refine(condition)),
        )
    }

    fn hold_variable(&mut self, area: Area, condition: Term) {
        for part in self.variable_parts(area) {
            let chunk = Chunk::new(part, condition, Capability::Own);
            if !self.shared().is_entering {
                for (condition, cell) in self.cells_of(&chunk) {
                    self.assume_apart(condition, cell, None);
                }
            }
            self.vc.now.holdings.insert(&mut self.vc.terms, chunk);
        }
    }

    fn variable_parts(&mut self, area: Area) -> Vec<Resource> {
        if area.repeats {
            self.fresh_parts(area)
                .1
                .into_iter()
                .map(|part| part.1)
                .collect()
        } else {
            self.parts(area.start, area.ty, Class::Alone)
        }
    }

    /// The life of a local ends, if it has begun. It must not have been given away.
    fn end_variable(&mut self, area: Area) {
        let ((token, is_live), parts) = (self.token(area), self.variable_parts(area));
        self.vc
            .now
            .holdings
            .edit()
            .retain(|chunk| chunk.resource != token);
        let chunks = self.vc.now.holdings.chunks();
        let is_plain = |part: &Resource| {
            chunks.iter().any(|chunk| {
                chunk.resource == *part
                    && [is_live, Term::TRUE].contains(&self.vc.refine(chunk.condition))
            })
        };
        if is_live == Term::FALSE || parts.iter().all(is_plain) {
            return self
                .vc
                .now
                .holdings
                .edit()
                .retain(|chunk| !parts.contains(&chunk.resource));
        }
        let assertions = parts.into_iter().map(Assertion::Resource).collect();
        let demand = Demand::new(
            assertions,
            Rule::Exact(Capability::Own),
            Effect::Give { kept: None },
        );
        let are_right = self.vc.now.holdings.are_right;
        let outcome = self.exhale(&Demand {
            premise: is_live,
            ..demand
        });
        if !outcome.is_proved {
            self.claim_step(
                Claim::new(ClaimKind::Memory, self.vc.span),
                outcome.holds,
                are_right,
            );
        }
    }
}
