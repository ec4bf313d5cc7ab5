//! The lives of locals: what must happen on each way into and out of a block.
//!
//! What a jump passes is known only when its target has been seen, so all jumps are completed at the function's end.

use rucc_sema::{CaseId, DeclId, LabelId};
use rustc_hash::FxHashMap;

use super::Builder;
use super::library::Call;
use crate::base::{Id, IdVec, Span, index_type};
use crate::ir::{BlockId, Instruction, InstructionKind, LocalId, Terminator, TypeId};

index_type!(ScopeId);
index_type!(pub TargetId);

pub struct Scopes {
    all: IdVec<ScopeId, Scope>,
    innermost: ScopeId,
    targets: IdVec<TargetId, Target>,
    jumps: Vec<Jump>,
    pub labels: FxHashMap<LabelId, TargetId>,
    pub cases: FxHashMap<CaseId, TargetId>,
    pub breaks: Vec<TargetId>,
    pub continues: Vec<TargetId>,
    pub defaults: Vec<TargetId>,
}

struct Scope {
    /// Where it lies in the scope around it.
    outer: Option<Position>,
    depth: usize,
    objects: Vec<Object>,
    /// The block, and the position in it, where control enters from the top.
    start: (BlockId, usize),
    /// Some jump passes a declaration or comes back over one, so all its objects begin their lives at the top.
    is_hoisted: bool,
}

#[derive(Clone, Copy)]
struct Object {
    local: LocalId,
    cleanup: Option<DeclId>,
    span: Span,
    /// It is in memory, or points at an array of variable length.
    has_block: bool,
}

/// A scope, and how many of its objects have been declared.
#[derive(Clone, Copy)]
struct Position {
    scope: ScopeId,
    declared: usize,
}

#[derive(Default)]
struct Target {
    place: Option<(BlockId, Position)>,
    is_used: bool,
    is_ghost: bool,
}

struct Jump {
    from: BlockId,
    position: Position,
    target: TargetId,
    span: Span,
    is_ghost: bool,
}

impl Default for Scopes {
    fn default() -> Self {
        let function = Scope {
            outer: None,
            depth: 0,
            objects: Vec::new(),
            start: (BlockId::START, 0),
            is_hoisted: false,
        };
        Self {
            all: vec![function].into(),
            innermost: ScopeId::new(0),
            targets: IdVec::default(),
            jumps: Vec::new(),
            labels: FxHashMap::default(),
            cases: FxHashMap::default(),
            breaks: Vec::new(),
            continues: Vec::new(),
            defaults: Vec::new(),
        }
    }
}

impl Scopes {
    fn position(&self) -> Position {
        Position {
            scope: self.innermost,
            declared: self.all[self.innermost].objects.len(),
        }
    }

    pub fn new_target(&mut self) -> TargetId {
        self.targets.push(Target::default())
    }

    /// Whether a jump to the target goes back.
    pub fn is_placed(&self, target: TargetId) -> bool {
        self.targets[target].place.is_some()
    }

    pub fn label(&mut self, label: LabelId) -> TargetId {
        *self
            .labels
            .entry(label)
            .or_insert_with(|| self.targets.push(Target::default()))
    }
}

impl Builder<'_, '_> {
    pub(super) fn open_scope(&mut self, span: Span) {
        let (outer, block) = (self.scopes.position(), self.block(span));
        let (depth, start) = (
            self.scopes.all[outer.scope].depth + 1,
            (block, self.blocks[block].instructions.len()),
        );
        let scope = Scope {
            outer: Some(outer),
            depth,
            objects: Vec::new(),
            start,
            is_hoisted: false,
        };
        self.scopes.innermost = self.scopes.all.push(scope);
    }

    /// Whether leaving the innermost scope emits anything.
    pub(super) fn scope_has_memory(&self) -> bool {
        self.scopes.all[self.scopes.innermost]
            .objects
            .iter()
            .any(|object| object.has_block)
    }

    pub(super) fn close_scope(&mut self, span: Span) {
        let position = self.scopes.position();
        if self.current.is_some() {
            self.leave(position, span);
        }
        self.scopes.innermost = self.scopes.all[position.scope]
            .outer
            .map_or(position.scope, |outer| outer.scope);
    }

    pub(super) fn add_to_scope(&mut self, local: LocalId, cleanup: Option<DeclId>, span: Span) {
        let has_block = self.locals[local].in_memory;
        self.scopes.all[self.scopes.innermost].objects.push(Object {
            local,
            cleanup,
            span,
            has_block,
        });
    }

    pub(super) fn add_array_to_scope(&mut self, local: LocalId, span: Span) {
        self.scopes.all[self.scopes.innermost].objects.push(Object {
            local,
            cleanup: None,
            span,
            has_block: true,
        });
    }

    /// Runs the cleanups of the objects declared at `position`, down to the one at `first`.
    fn clean_up(&mut self, position: Position, first: usize) {
        for index in (first..position.declared).rev() {
            let Object {
                local,
                cleanup: Some(cleanup),
                span,
                ..
            } = self.scopes.all[position.scope].objects[index]
            else {
                continue;
            };
            let place = self.local(local);
            let address = self.linker.make.address(place);
            self.call_declared(
                &Call::plain(self.declared(cleanup), TypeId::VOID, span),
                vec![address],
            );
        }
    }

    fn leave(&mut self, position: Position, span: Span) {
        self.clean_up(position, 0);
        let scope = &self.scopes.all[position.scope];
        let live = if scope.is_hoisted {
            &scope.objects
        } else {
            &scope.objects[..position.declared]
        };
        let live: Vec<_> = live
            .iter()
            .rev()
            .filter(|it| it.has_block)
            .map(|it| it.local)
            .collect();
        live.into_iter()
            .for_each(|local| self.emit(InstructionKind::Retire(local), span));
    }

    /// Runs the cleanups of all open scopes, as `return` does. If more code is to run, their objects must also `end`.
    pub(super) fn clean_up_all(&mut self, end: bool, span: Span) {
        let mut next = Some(self.scopes.position());
        while let Some(position) = next {
            match end {
                true => self.leave(position, span),
                false => self.clean_up(position, 0),
            }
            next = self.scopes.all[position.scope].outer;
        }
    }

    pub(super) fn jump(&mut self, target: TargetId, is_ghost: bool, span: Span) {
        let Some(from) = self.current else { return };
        self.terminate(Terminator::Halt, span);
        self.scopes.targets[target].is_used = true;
        self.scopes.jumps.push(Jump {
            from,
            position: self.scopes.position(),
            target,
            span,
            is_ghost,
        });
    }

    /// Puts here a target that all its jumps come before.
    pub(super) fn land(&mut self, target: TargetId, is_ghost: bool, span: Span) {
        if self.scopes.targets[target].is_used {
            let block = self.new_block(span);
            self.enter(block, span);
            self.place_target(target, block, is_ghost);
        }
    }

    pub(super) fn place_target(&mut self, target: TargetId, block: BlockId, is_ghost: bool) {
        self.scopes.targets[target] = Target {
            place: Some((block, self.scopes.position())),
            is_used: true,
            is_ghost,
        };
    }

    /// The positions that a jump leaves and those that it enters, innermost first. The last of each is in one scope.
    fn route(&self, from: Position, to: Position) -> (Vec<Position>, Vec<Position>) {
        let (mut left, mut entered) = (vec![from], vec![to]);
        loop {
            let (from, to) = (left[left.len() - 1].scope, entered[entered.len() - 1].scope);
            match (&self.scopes.all[from], &self.scopes.all[to]) {
                _ if from == to => return (left, entered),
                (from, to) if from.depth >= to.depth => left.extend(from.outer),
                (_, to) => entered.extend(to.outer),
            }
        }
    }

    pub(super) fn resolve_jumps(&mut self) {
        let mut routes = Vec::new();
        for jump in std::mem::take(&mut self.scopes.jumps) {
            let Target {
                place: Some((block, to)),
                is_ghost,
                ..
            } = self.scopes.targets[jump.target]
            else {
                self.current = Some(jump.from);
                self.emit(
                    InstructionKind::Unmodelled("a jump into code that is never evaluated".into()),
                    jump.span,
                );
                self.terminate(Terminator::Return, jump.span);
                continue;
            };
            if jump.is_ghost != is_ghost {
                self.linker
                    .fail(jump.span, "no jump may enter or leave ghost code");
            }
            let (left, entered) = self.route(jump.position, to);
            let (from, to) = (left[left.len() - 1], entered[entered.len() - 1]);
            self.scopes.all[to.scope].is_hoisted |= from.declared != to.declared;
            routes.push((jump, block, left, entered));
        }
        for (jump, block, mut left, mut entered) in routes {
            let common = left.pop().zip(entered.pop());
            self.current = Some(jump.from);
            left.into_iter()
                .for_each(|position| self.leave(position, jump.span));
            if let Some((from, to)) = common {
                self.clean_up(from, to.declared);
                // A jump back over an array of variable length ends its life.
                let passed = self.scopes.all[from.scope]
                    .objects
                    .get(to.declared..from.declared)
                    .unwrap_or_default()
                    .to_vec();
                let arrays = passed
                    .into_iter()
                    .filter(|it| it.has_block && !self.locals[it.local].in_memory);
                Vec::from_iter(arrays)
                    .into_iter()
                    .for_each(|it| self.emit(InstructionKind::Retire(it.local), jump.span));
            }
            for position in entered.into_iter().rev() {
                let scope = &self.scopes.all[position.scope];
                let begun = if scope.is_hoisted {
                    &scope.objects
                } else {
                    &scope.objects[..position.declared]
                };
                let begun = begun.to_vec();
                begun
                    .iter()
                    .for_each(|it| self.emit(InstructionKind::Declare(it.local), it.span));
            }
            self.go_to(block, jump.span);
        }
        // From the last, so that the positions of the others stay right.
        for scope in self
            .scopes
            .all
            .iter()
            .rev()
            .filter(|scope| scope.is_hoisted)
        {
            let (block, at) = scope.start;
            let declare = |it: &Object| Instruction {
                kind: InstructionKind::Declare(it.local),
                span: it.span,
            };
            self.blocks[block]
                .instructions
                .splice(at..at, scope.objects.iter().map(declare));
        }
    }
}
