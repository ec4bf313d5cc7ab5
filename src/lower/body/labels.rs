//! The states that annotations name: `Pre`, `Here`, `LoopEntry`, the labels of C, and those of predicates.

use rucc_sema::ExprId;

use super::Builder;
use super::annotations::{Setting, test};
use super::quantifiers::Range;
use crate::base::{Id, Span};
use crate::ir::{
    BlockId, Expr, ExprKind, Instruction, InstructionKind, Local, LocalId, Moment, Observation,
    Role, TypeId,
};
use crate::logic::bits::Operator;
use crate::lower::build;

/// The labels of the definition that is being unfolded.
#[derive(Default)]
pub struct Labels(Vec<(String, Moment)>);

/// The places in a body whose states an annotation may name.
#[derive(Default)]
pub struct Points {
    all: Vec<Point>,
    /// The loops around the present statement, by the position in `all` of the point at each one's head.
    loops: Vec<(usize, Option<usize>)>,
}

struct Point {
    name: String,
    block: BlockId,
    is_at_end: bool,
    /// How many locals had been declared by then.
    declared: usize,
    /// What keeps its state, once an annotation has named it.
    snapshot: Option<LocalId>,
}

pub fn at(moment: Moment, value: Expr) -> Expr {
    match (&value.kind, value.ty) {
        (ExprKind::Constant(_) | ExprKind::At(..), _) => value,
        (_, ty) => Expr::new(ExprKind::At(moment, value.into()), ty),
    }
}

pub fn observe(observation: Observation) -> Expr {
    test(ExprKind::Observe(observation.into()))
}

/// That a pointer, which is read in the state `here`, is valid at a moment.
pub fn valid_at(moment: Moment, pointer: Expr, here: Moment) -> Expr {
    about(moment, here, [pointer], |[pointer]| {
        test(ExprKind::Valid(pointer.into()))
    })
}

/// A formula in the state at `moment`, of operands that are read in the state `here`.
fn about<const N: usize>(
    moment: Moment,
    here: Moment,
    operands: [Expr; N],
    formula: impl FnOnce([Expr; N]) -> Expr,
) -> Expr {
    if moment == here {
        return formula(operands);
    }
    at(moment, formula(operands.map(|operand| at(here, operand))))
}

impl Setting {
    /// The state in which such an annotation is read.
    pub fn here(self) -> Moment {
        if self == Self::Footprint {
            Moment::Call
        } else {
            Moment::Present
        }
    }
}

impl Labels {
    /// If the use has no labels, the definition's one is `default`.
    pub fn of_definition(names: &[String], moments: &[Moment], default: Moment) -> Self {
        let moments = moments.iter().copied().chain([default]);
        Self(
            names
                .iter()
                .cloned()
                .zip(moments)
                .chain([("Here".into(), default)])
                .collect(),
        )
    }
}

impl Points {
    /// Whether the moment is a point that comes before the local's declaration.
    pub fn precedes(&self, moment: Moment, local: LocalId) -> bool {
        let is_it = |point: &&Point| point.snapshot.map(Moment::Label) == Some(moment);
        self.all
            .iter()
            .find(is_it)
            .is_some_and(|point| point.declared <= local.index())
    }

    pub fn leave_loop(&mut self, head: Option<BlockId>) {
        self.loops.pop_if(|_| head.is_some());
    }
}

impl Builder<'_, '_> {
    fn add_point(&mut self, name: &str, block: BlockId, is_at_end: bool) -> usize {
        self.points.all.push(Point {
            name: name.into(),
            block,
            is_at_end,
            declared: self.locals.len(),
            snapshot: None,
        });
        self.points.all.len() - 1
    }

    /// Notes that a labelled statement starts a block.
    pub(super) fn pass_label(&mut self, statement: rucc_diag::Span, block: BlockId) {
        let unit = self.unit;
        let name = unit
            .tokens(statement)
            .first()
            .and_then(|token| token.name());
        self.add_point(
            name.map_or("", |name| unit.names.resolve(name)),
            block,
            false,
        );
    }

    /// [`Self::enter_head`] of a loop, which lasts until [`Points::leave_loop`].
    pub(super) fn enter_loop(&mut self, span: Span) -> BlockId {
        let entry = self
            .current
            .map(|before| self.add_point("LoopEntry", before, true));
        let head = self.enter_head(span);
        let turn = self.add_point("LoopCurrent", head, false);
        self.points.loops.push((turn, entry));
        head
    }

    fn keep(&mut self, point: usize) -> Moment {
        let Point { name, snapshot, .. } = &mut self.points.all[point];
        let local = || {
            self.locals.push(Local {
                name: name.clone(),
                ty: TypeId::LONG,
                role: Role::Temporary,
                in_memory: false,
            })
        };
        Moment::Label(*snapshot.get_or_insert_with(local))
    }

    /// The start of the present turn of a loop.
    pub(super) fn start_of_turn(&mut self, head: BlockId) -> Moment {
        let known = self
            .points
            .all
            .iter()
            .position(|point| point.block == head && !point.is_at_end);
        let point = known.unwrap_or_else(|| self.add_point("LoopCurrent", head, false));
        self.keep(point)
    }

    /// The state that a label stands for in the present annotation, or else what is not modelled about it.
    pub(super) fn moment_of(&mut self, label: &str, span: Span) -> Result<Moment, &'static str> {
        let logic = self.logic();
        if let Some(&(_, moment)) = logic.labels.0.iter().find(|(name, _)| name == label) {
            return Ok(moment);
        }
        let (setting, innermost) = (logic.setting, self.points.loops.last().copied());
        let is_in_body = matches!(setting, Setting::Statement | Setting::Invariant);
        let point = match (label, setting) {
            ("Here", _)
            | ("Pre" | "Old", Setting::OnEntry)
            | ("LoopCurrent", Setting::Invariant) => return Ok(setting.here()),
            ("Pre" | "Old", _) => return Ok(Moment::Call),
            ("Post", Setting::OnEntry) => None,
            ("Post", _) => return Ok(Moment::Present),
            ("Init", _) => return Err("the label `Init`"),
            ("LoopEntry", Setting::Invariant) => return Ok(Moment::LoopEntry),
            ("LoopEntry", Setting::Statement) => Some(
                innermost
                    .and_then(|(_, entry)| entry)
                    .ok_or("`LoopEntry` outside a `for`, `while` or `do`")?,
            ),
            ("LoopCurrent", Setting::Statement) => Some(
                innermost
                    .ok_or("`LoopCurrent` outside a `for`, `while` or `do`")?
                    .0,
            ),
            _ => self
                .points
                .all
                .iter()
                .rposition(|point| is_in_body && point.name == label),
        };
        point.map(|point| self.keep(point)).ok_or_else(|| {
            self.linker.fail(
                span,
                format!("no label `{label}` comes before this annotation"),
            );
            "an unknown label"
        })
    }

    /// Makes the body keep the states that annotations have named.
    pub(super) fn take_snapshots(&mut self) {
        for point in std::mem::take(&mut self.points.all) {
            let Some(local) = point.snapshot else {
                continue;
            };
            let snapshot = Expr::new(
                ExprKind::Observe(Observation::Snapshot.into()),
                TypeId::LONG,
            );
            let kind = InstructionKind::Assign(self.local(local), snapshot);
            let block = &mut self.blocks[point.block];
            let position = match block.instructions.first().map(|first| &first.kind) {
                _ if point.is_at_end => block.instructions.len(),
                first => usize::from(matches!(first, Some(InstructionKind::Invariant { .. }))),
            };
            block.instructions.insert(
                position,
                Instruction {
                    kind,
                    span: block.span,
                },
            );
        }
    }

    /// `\fresh{Old, Here}(pointer, size)`: the pointer was not valid, and now starts a block of that size.
    pub(super) fn fresh(&mut self, arguments: &[ExprId], labels: &[Moment], span: Span) -> Expr {
        let here = self.logic().moment;
        let (before, after, pointer, size) = match (labels, arguments) {
            (&[before, after], &[pointer, size]) => (before, after, pointer, size),
            ([], &[pointer, size]) if let Ok(before) = self.moment_of("Old", span) => {
                (before, here, pointer, size)
            }
            _ => {
                self.linker.fail(
                    span,
                    "`\\fresh` takes a pointer and a size, and two labels or none",
                );
                return build::boolean(true);
            }
        };
        let (pointer, size) = (self.pointer_argument(pointer), self.number(size));
        let byte_pointer = self.linker.make.pointer_to(TypeId::BYTE);
        let index = self.bound_variable("index", TypeId::LONG);
        let make = self.make();
        let stride = make
            .pointee(pointer.ty)
            .filter(|&ty| ty != TypeId::VOID)
            .map_or(0, |ty| make.size(ty));
        let pointer = if stride == 0 {
            make.convert(pointer, byte_pointer)
        } else {
            pointer
        };
        let size = make.convert(size.expr, TypeId::SIZE);
        let count = make.binary(
            Operator::Divide(make.sign(TypeId::SIZE)),
            size.clone(),
            Expr::constant(stride.max(1).into(), TypeId::SIZE),
        );
        let is_live = if build::constant(&count) == Some(1) {
            valid_at(after, pointer.clone(), here)
        } else {
            let (variable, end) = make
                .number(index.clone())
                .zip(make.number(count))
                .expect("both have 64 bits");
            let range = Range {
                variable,
                first: make.exactly(0),
                last: end.clone(),
                end: Some(end),
                is_open: [false; 2],
            };
            range.throughout(
                valid_at(after, make.advance(pointer.clone(), index), here),
                make,
            )
        };
        build::all([
            build::not(make.equal(pointer.clone(), Expr::constant(0, pointer.ty))),
            build::not(valid_at(before, pointer.clone(), here)),
            is_live,
            about(after, here, [pointer, size], |[pointer, size]| {
                observe(Observation::StartsBlock { pointer, size })
            }),
        ])
    }
}
