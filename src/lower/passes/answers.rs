//! Marks the aborts that *answer* a result of a library function, as in `if (pthread_mutex_lock(m)) die();`.
//!
//! Each variable or field on the way from such a result to a branch that decides on an abort gets a flag, which says
//! at run time whether it holds one. The branch sets [`Primitive::ANSWERING`] from the flags in its condition.

use std::hash::BuildHasher;

use indexmap::IndexSet;
use petgraph::visit::{Dfs, Reversed, Walker};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::base::{IdVec, Span};
use crate::ir::{
    Block, BlockId, Body, ClaimKind, Expr, ExprKind, FieldId, FunctionId, GlobalId, Instruction,
    InstructionKind, LocalId, Place, PlaceKind, Primitive, Program, Terminator, Type, TypeId,
};
use crate::lower::build;

/// Where library calls leave their results.
#[derive(Default)]
pub struct Results {
    pub locals: FxHashSet<(FunctionId, LocalId)>,
    /// The program puts codes of its own in `errno`.
    shares_errno: bool,
}

/// Somewhere that may hold a result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    /// It always does.
    Library,
    /// The decision to abort.
    Answer,
    Variable(Variable),
    /// That of the object at the end of a path from the variable, of which this is the hash.
    Field(Variable, u64, FieldId),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Variable {
    Local(FunctionId, LocalId),
    Global(GlobalId),
}

/// A value is a result if one of these conditions is true, and the holder beside it holds one.
type Sources = Vec<(Expr, Holder)>;
type Transfer = (Holder, Sources);
type Functions = FxHashSet<FunctionId>;

pub fn mark(program: &mut Program, mut results: Results) {
    let sets_errno = |it: &Instruction| {
        matches!(&it.kind, InstructionKind::Assign(place, code)
            if is_errno(program, place) && build::constant(code) > Some(0))
    };
    let mut blocks = bodies(program).flat_map(|it| it.1.blocks.iter());
    results.shares_errno = blocks.any(|it| it.instructions.iter().any(sets_errno));
    drop(blocks);
    let results = &results;
    let (endings, mut decisions, mut transfers) = (Endings::of(program), Vec::new(), Vec::new());
    for (function, body) in bodies(program) {
        let reader = Reader(program, results, function);
        for (edge, sources) in endings.decisions(body, reader) {
            transfers.push((Holder::Answer, sources.clone()));
            decisions.push((function, edge, sources));
        }
        for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
            transfers.extend(reader.transfers(instruction).into_iter().flatten());
        }
    }
    let flags = Flags::along(&transfers);
    let addressed = flags.addressed(program, results);
    for function in Vec::from_iter(bodies(program).map(|it| it.0)) {
        let is_fatal = endings.is_fatal(function) && !program.functions[function].is_main();
        let mut body = (program.functions[function].body.take()).expect("it has one");
        for block in body.blocks.iter_mut() {
            let instructions = std::mem::take(&mut block.instructions).into_iter();
            let reader = Reader(program, results, function);
            block.instructions = instructions
                .flat_map(|it| flags.follow(it, reader, &addressed))
                .collect();
        }
        for (_, (from, to), sources) in decisions.iter().filter(|it| it.0 == function) {
            let span = body.blocks[*from].span;
            if flags.may_be_result(sources) {
                let between = body.blocks.push(Block {
                    instructions: Vec::from_iter(flags.set(Holder::Answer, sources, span)),
                    terminator: Terminator::Jump(*to),
                    span,
                    is_library: true,
                    ends_loop: false,
                });
                body.blocks[*from].terminator.redirect(*to, between);
            }
        }
        program.functions[function].body = Some(Body { is_fatal, ..body });
    }
}

fn bodies(program: &Program) -> impl Iterator<Item = (FunctionId, &Body)> {
    (program.functions.entries()).filter_map(|(id, function)| Some((id, function.body.as_ref()?)))
}

fn is_errno(program: &Program, place: &Place) -> bool {
    matches!(place.kind, PlaceKind::Global(global) if program.globals[global].is_errno())
}

fn callee(instruction: &Instruction) -> Option<FunctionId> {
    match &instruction.kind {
        InstructionKind::Call { callee, .. } if let ExprKind::Function(id) = callee.kind => {
            Some(id)
        }
        _ => None,
    }
}

/// Whether the block aborts, or calls a function that passes the test.
fn aborts_or_calls(block: &Block, test: impl Fn(FunctionId) -> bool) -> bool {
    block.instructions.iter().any(|instruction| {
        matches!(
            instruction.kind,
            InstructionKind::Assert(ClaimKind::Abort, _)
        ) || callee(instruction).is_some_and(&test)
    })
}

/// The blocks from which every way leads, without a loop, to one that passes the test.
fn leading_to(body: &Body, test: impl Fn(&Block) -> bool) -> IdVec<BlockId, bool> {
    let mut leads: IdVec<BlockId, bool> = body.blocks.iter().map(test).collect();
    let mut has_grown = leads.iter().any(|&it| it);
    while std::mem::take(&mut has_grown) {
        for id in body.blocks.ids().rev() {
            let mut next = body.blocks[id].terminator.successors().peekable();
            if !leads[id] && next.peek().is_some() && next.all(|next| leads[next]) {
                (leads[id], has_grown) = (true, true);
            }
        }
    }
    leads
}

/// The blocks to which some way leads from this one, and through none that is barred.
fn passed(body: &Body, from: BlockId, is_barred: impl Fn(BlockId) -> bool) -> FxHashSet<BlockId> {
    let (mut waiting, mut passed) = (vec![from], FxHashSet::default());
    while let Some(id) = waiting.pop() {
        if !is_barred(id) && passed.insert(id) {
            waiting.extend(body.blocks[id].terminator.successors());
        }
    }
    passed
}

/// The functions that may abort, those that may exit, and those that are sure to do one or the other.
struct Endings {
    may_abort: Functions,
    may_exit: Functions,
    must_end: Functions,
}

impl Endings {
    fn of(program: &Program) -> Self {
        let least = |belongs: &dyn Fn(&Body, &Functions) -> bool| {
            let mut found = Functions::default();
            loop {
                let new =
                    bodies(program).filter(|it| !found.contains(&it.0) && belongs(it.1, &found));
                match Vec::from_iter(new.map(|it| it.0)) {
                    new if new.is_empty() => return found,
                    new => found.extend(new),
                }
            }
        };
        let aborts =
            |block: &Block, found: &Functions| aborts_or_calls(block, |it| found.contains(&it));
        let exits = |block: &Block, found: &Functions| {
            let mut callees = block.instructions.iter().filter_map(callee);
            matches!(block.terminator, Terminator::Exit) || callees.any(|it| found.contains(&it))
        };
        Self {
            may_abort: least(&|body, found| body.blocks.iter().any(|it| aborts(it, found))),
            may_exit: least(&|body, found| body.blocks.iter().any(|it| exits(it, found))),
            must_end: least(&|body, found| {
                let ends = |it: &Block| aborts(it, found) || exits(it, found);
                let leads = leading_to(body, ends);
                // A check that fails on a constant is still a check.
                let is_check = |&(from, to): &(_, BlockId)| {
                    !leads[to]
                        && passed(body, BlockId::START, |it| ends(&body.blocks[it])).contains(&from)
                };
                leads[BlockId::START] && !body.untaken.iter().any(is_check)
            }),
        }
    }

    fn is_fatal(&self, function: FunctionId) -> bool {
        self.must_end.contains(&function) && !self.may_exit.contains(&function)
    }

    /// The sides of branches that are surer to abort than the other side, each with what makes that an answer.
    fn decisions(&self, body: &Body, reader: Reader) -> Vec<((BlockId, BlockId), Sources)> {
        // A function such as `die` may choose between `abort` and `exit`.
        let dies = |it| self.must_end.contains(&it) && self.may_abort.contains(&it);
        let dying = leading_to(body, |block| aborts_or_calls(block, dies));
        let sure = leading_to(body, |block| aborts_or_calls(block, |it| self.is_fatal(it)));
        let is_last = |id: BlockId| body.blocks[id].terminator.successors().next().is_none();
        let is_main = reader.0.functions[reader.2].is_main();
        // Whoever calls such a function has decided that the run ends, and it only chooses how.
        let is_doomed = self.must_end.contains(&reader.2) && !is_main;
        let mut decisions = Vec::new();
        for (id, block) in body.blocks.entries() {
            let Terminator::Branch(ref condition, then, otherwise) = block.terminator else {
                continue;
            };
            let doubt = build::unmodelled("what this abort answers", TypeId::BOOL, block.span);
            for (side, other) in [(then, otherwise), (otherwise, then)] {
                if dying[side] && !sure[other] {
                    // A loop that leads nowhere else may await a failure, or only print the last words.
                    let only_delays = body.blocks[side].ends_loop
                        && !is_main
                        && !passed(body, other, |it| dying[it]).into_iter().any(is_last);
                    let is_decided = (sure[side] || !dying[other]) && !only_delays && !is_doomed;
                    let certainty = if is_decided {
                        build::boolean(true)
                    } else {
                        doubt.clone()
                    };
                    let mut sources = reader.sources(condition, certainty, block.span);
                    // On the way to an answer, a check of the program's own may be part of it or not.
                    sources.push((doubt.clone(), Holder::Answer));
                    decisions.push(((id, side), sources));
                }
            }
        }
        decisions
    }
}

/// A step on the way from a variable to a place.
#[derive(PartialEq, Hash)]
enum Step {
    Field(FieldId),
    Dereference,
    /// Nothing if the index is no constant.
    Index(Option<u128>),
}

/// From the last to the first.
fn steps(place: &Place) -> Vec<Step> {
    let (step, outer) = match &place.kind {
        PlaceKind::Field(outer, field) => (Step::Field(*field), &**outer),
        PlaceKind::Index(outer, index, _) => (Step::Index(build::constant(index)), &**outer),
        PlaceKind::Dereference(pointer, _) if let ExprKind::Read(outer) = &pointer.kind => {
            (Step::Dereference, outer)
        }
        _ => return Vec::new(),
    };
    [step].into_iter().chain(steps(outer)).collect()
}

/// Reads the code of one function.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a Program, &'a Results, FunctionId);

impl Reader<'_> {
    fn holder(self, place: &Place) -> Option<Holder> {
        let Self(program, results, function) = self;
        match place.kind {
            PlaceKind::Local(local) if results.locals.contains(&(function, local)) => {
                Some(Holder::Library)
            }
            _ if is_errno(program, place) => Some(Holder::Library),
            PlaceKind::Local(_) | PlaceKind::Global(_) => self.root(place).map(Holder::Variable),
            PlaceKind::Field(ref owner, field) => Some(Holder::Field(
                self.root(place)?,
                FxBuildHasher.hash_one(steps(owner)),
                field,
            )),
            PlaceKind::Dereference(..) | PlaceKind::Index(..) => None,
        }
    }

    /// The variable that the path to a place starts from.
    fn root(self, place: &Place) -> Option<Variable> {
        match &place.root().kind {
            &PlaceKind::Local(local) => Some(Variable::Local(self.2, local)),
            &PlaceKind::Global(global) => Some(Variable::Global(global)),
            PlaceKind::Dereference(pointer, _) if let ExprKind::Read(source) = &pointer.kind => {
                self.root(source)
            }
            _ => None,
        }
    }

    /// The conditions repeat parts of the value, so of a long one it is left open which part decides.
    fn sources(self, value: &Expr, guard: Expr, span: Span) -> Sources {
        const MOST_PARTS: usize = 200;
        let (mut parts, mut holders) = (0, Vec::new());
        value.walk(&mut |part| {
            parts += 1;
            if let ExprKind::Read(place) = &part.kind {
                holders.extend(self.holder(place));
            }
        });
        if parts <= MOST_PARTS {
            return self.deciding(value, guard, span);
        }
        let doubt = build::unmodelled("what decides this long condition", TypeId::BOOL, span);
        holders.into_iter().map(|it| (doubt.clone(), it)).collect()
    }

    /// A result is followed through copies and comparisons, and only from the operands that decide the value.
    fn deciding(self, value: &Expr, guard: Expr, span: Span) -> Sources {
        let when =
            |condition: Expr, part| self.deciding(part, build::and(guard.clone(), condition), span);
        let all = |part| self.deciding(part, guard.clone(), span);
        let (yes, no) = (|it: &Expr| it.clone(), |it: &Expr| build::not(it.clone()));
        let is_fixed = |it: &Expr| build::constant(it).is_some();
        let doubt = |what| build::unmodelled(what, TypeId::BOOL, span);
        // Where both operands decide, one is sure to be the answer only if the other is no test of the program's own.
        let jointly = |[a, b]: [&Expr; 2], alone: [Expr; 2], both: Expr| {
            let [ours, theirs] = [a, b].map(|it| self.deciding(it, build::boolean(true), span));
            let mut sources = Sources::new();
            for ((own, other), alone) in [(&ours, &theirs), (&theirs, &ours)].into_iter().zip(alone)
            {
                for (condition, holder) in own {
                    let is_sure = other
                        .iter()
                        .any(|it| [Holder::Library, *holder].contains(&it.1));
                    let is_sure =
                        build::or(build::boolean(is_sure), doubt("what this abort answers"));
                    let decides = build::or(alone.clone(), build::and(both.clone(), is_sure));
                    sources.push((
                        build::all([guard.clone(), decides, condition.clone()]),
                        *holder,
                    ));
                }
            }
            sources
        };
        match &value.kind {
            ExprKind::Read(place) => {
                let is_same = match steps(place).contains(&Step::Index(None)) {
                    true => doubt("which element holds a result of the library"),
                    _ if self.1.shares_errno && is_errno(self.0, place) => {
                        doubt("who has set `errno`")
                    }
                    false => build::boolean(true),
                };
                Vec::from_iter(
                    self.holder(place)
                        .map(|it| (build::and(guard.clone(), is_same), it)),
                )
            }
            ExprKind::Convert(inner) | ExprKind::Not(inner) => all(inner),
            // Where a block lies is no news from the library, but that there is none is.
            ExprKind::Compare(_, a, b)
                if self.0.types.pointee(a.ty).is_none() || is_fixed(a) || is_fixed(b) =>
            {
                [all(a), all(b)].concat()
            }
            ExprKind::And(a, b) => jointly([a, b], [no(a), build::and(yes(a), no(b))], yes(value)),
            ExprKind::Or(a, b) => jointly([a, b], [yes(a), build::and(no(a), yes(b))], no(value)),
            ExprKind::Choose(test, a, b) => {
                let arm = |is_taken, arm| when(is_taken, if is_fixed(arm) { test } else { arm });
                [arm(yes(test), a), arm(no(test), b)].concat()
            }
            _ => Vec::new(),
        }
    }

    /// The type of what the instruction writes without naming it as a holder. `void` stands for anything.
    fn blind_write(self, instruction: &InstructionKind) -> Option<TypeId> {
        let (Self(program, ..), types) = (self, &self.0.types);
        match instruction {
            InstructionKind::Assign(place, _) | InstructionKind::Zero(place) => {
                let is_blind = types.is_aggregate(place.ty)
                    || matches!(
                        place.kind,
                        PlaceKind::Dereference(..) | PlaceKind::Index(..)
                    ) && matches!(place.root().kind, PlaceKind::Dereference(..))
                    || matches!(place.kind, PlaceKind::Field(..)) && self.holder(place).is_none();
                (is_blind && !matches!(place.kind, PlaceKind::Local(_))).then_some(place.ty)
            }
            InstructionKind::SetBytes { target, .. }
            | InstructionKind::CopyBytes { target, .. }
            | InstructionKind::Primitive(Primitive::Receive { target, .. }) => Some(
                types
                    .pointee(target.before_casts().ty)
                    .unwrap_or(TypeId::VOID),
            ),
            InstructionKind::Call { callee, .. } => match callee.kind {
                ExprKind::Function(id) if program.functions[id].body.is_some() => None,
                _ => Some(TypeId::VOID),
            },
            InstructionKind::Clobber(_) | InstructionKind::Unmodelled(_) => Some(TypeId::VOID),
            _ => None,
        }
    }

    /// Whether such a write may change the holder. Its type is given if the program takes its address; a caller may
    /// have taken that of a field or a public global.
    fn may_hit(self, written: TypeId, holder: Holder, addressed: Option<TypeId>) -> bool {
        let Program { types, globals, .. } = self.0;
        let is_alike = |ty| !types.is_aggregate(written) && types.size(ty) == types.size(written);
        addressed.is_some_and(|ty| types.is_raw(written) || is_alike(ty))
            || match holder {
                Holder::Field(.., id) => {
                    let is_owner = |part| types[part] == Type::Record(types[id].record);
                    types[id].ty == written || types.contains(written, &is_owner)
                }
                Holder::Variable(Variable::Global(id)) => {
                    !globals[id].is_private && globals[id].ty == written
                }
                _ => false,
            }
    }

    /// What the instruction moves, as seen from before it and from after it.
    fn transfers(self, instruction: &Instruction) -> [Vec<Transfer>; 2] {
        let local = |function, local| Holder::Variable(Variable::Local(function, local));
        let sources = |value| self.sources(value, build::boolean(true), instruction.span);
        let (mut before, mut returned) = (Vec::new(), Vec::new());
        match (&instruction.kind, callee(instruction)) {
            (InstructionKind::Assign(place, value), _) => {
                return [
                    Vec::from_iter(self.holder(place).map(|it| (it, sources(value)))),
                    Vec::new(),
                ];
            }
            (InstructionKind::Call { arguments, .. }, Some(id)) => {
                let callee = &self.0.functions[id];
                let passed = callee.parameters.iter().zip(arguments);
                before.extend(passed.map(|(&it, argument)| (local(id, it), sources(argument))));
                returned.extend(
                    callee
                        .result
                        .map(|it| (build::boolean(true), local(id, it))),
                );
            }
            _ => {}
        }
        let target = instruction
            .kind
            .target()
            .map(|it| (local(self.2, it), returned));
        [before, Vec::from_iter(target)]
    }
}

/// The holders that have flags, by the flags' numbers.
struct Flags(IndexSet<Holder, FxBuildHasher>);

impl Flags {
    /// Those on some way from the library to an answer, which itself comes first.
    fn along(transfers: &[Transfer]) -> Self {
        let mut moves = petgraph::graphmap::DiGraphMap::<_, (), FxBuildHasher>::default();
        for (to, sources) in transfers {
            moves.extend(sources.iter().map(|&(_, from)| (from, *to)));
        }
        let reached = FxHashSet::from_iter(Dfs::new(&moves, Holder::Library).iter(&moves));
        let wanted = Dfs::new(&moves, Holder::Answer).iter(Reversed(&moves));
        Self(
            wanted
                .filter(|it| *it != Holder::Library && reached.contains(it))
                .collect(),
        )
    }

    /// Those whose addresses the program takes, with their types.
    fn addressed(&self, program: &Program, results: &Results) -> FxHashMap<Holder, TypeId> {
        let (mut found, mut fields) = (FxHashMap::default(), FxHashSet::default());
        for (function, body) in bodies(program).filter(|_| self.0.len() > 1) {
            let mut note = |part: &Expr| match &part.kind {
                ExprKind::AddressOf(place) if let PlaceKind::Field(_, field) = place.kind => {
                    fields.insert(field);
                }
                ExprKind::AddressOf(place) => {
                    let holder = Reader(program, results, function).holder(place);
                    found.extend(holder.map(|it| (it, place.ty)));
                }
                _ => {}
            };
            body.blocks.iter().for_each(|block| block.walk(&mut note));
        }
        found.extend(self.0.iter().filter_map(|&holder| match holder {
            Holder::Field(.., id) if fields.contains(&id) => Some((holder, program.types[id].ty)),
            _ => None,
        }));
        found
    }

    fn may_be_result(&self, sources: &Sources) -> bool {
        sources
            .iter()
            .any(|(_, it)| *it == Holder::Library || self.0.contains(it))
    }

    fn set(&self, holder: Holder, sources: &[(Expr, Holder)], span: Span) -> Option<Instruction> {
        let source = |(condition, from): &(Expr, Holder)| match from {
            Holder::Library => Some((condition.clone(), None)),
            _ => Some((condition.clone(), Some(self.0.get_index_of(from)?))),
        };
        let kind = InstructionKind::Primitive(Primitive::Flag {
            flag: self.0.get_index_of(&holder)?,
            sources: sources.iter().filter_map(source).collect(),
        });
        Some(Instruction { kind, span })
    }

    /// The instruction, among those that keep the flags right.
    fn follow(
        &self,
        instruction: Instruction,
        reader: Reader,
        addressed: &FxHashMap<Holder, TypeId>,
    ) -> Vec<Instruction> {
        let ([before, after], span) = (reader.transfers(&instruction), instruction.span);
        let is_set = |holder| before.iter().chain(&after).any(|it| it.0 == holder);
        let has_ended =
            |it| matches!(it, Variable::Local(owner, _) if Some(owner) == callee(&instruction));
        // A store may also be to the field of an object that another path leads to.
        let overwritten = match &instruction.kind {
            InstructionKind::Assign(place, _)
                if let PlaceKind::Field(_, field) = place.kind
                    && !before.iter().any(|it| self.may_be_result(&it.1)) =>
            {
                Some(field)
            }
            _ => None,
        };
        let stale = self.0.iter().filter(|&&holder| match holder {
            Holder::Variable(it) => has_ended(it) && after.iter().all(|it| it.0 != holder),
            Holder::Field(root, _, field) => {
                has_ended(root) || is_set(Holder::Variable(root)) || overwritten == Some(field)
            }
            Holder::Library | Holder::Answer => false,
        });
        let cleared = Vec::from_iter(stale.filter_map(|&holder| self.set(holder, &[], span)));
        let written = reader.blind_write(&instruction.kind);
        let may_be_hit = |&&holder: &&Holder| {
            written.is_some_and(|ty| reader.may_hit(ty, holder, addressed.get(&holder).copied()))
        };
        let doubted = Vec::from_iter(self.0.iter().filter(may_be_hit).filter_map(|&holder| {
            let is_kept = build::unmodelled(
                "whether this overwrites a result of the library",
                TypeId::BOOL,
                span,
            );
            self.set(holder, &[(is_kept, holder)], span)
        }));
        let set = |(holder, sources): &Transfer| self.set(*holder, sources, span);
        let before = before.iter().filter_map(set).chain([instruction]);
        before
            .chain(doubted)
            .chain(after.iter().filter_map(set))
            .chain(cleared)
            .collect()
    }
}
