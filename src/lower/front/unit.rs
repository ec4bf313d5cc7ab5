//! A checked translation unit, and the questions that the rest of the lowering asks of it.

use std::cell::Cell;
use std::sync::OnceLock;

use rucc_ast::UnaryOp;
use rucc_base::{Interner, Symbol};
use rucc_lex::{PpTokenKind, Punct};
use rucc_sema::{Conversion, DeclId, Eval, ExprId, ExprKind, Stmt, StmtId, Tast};
use rucc_target::TargetInfo;
use rucc_types::{Qualifiers, TypeId, TypeKind, Types};
use rustc_hash::FxHashSet;

use super::files::Positions;
use super::tokens::{Token, Zone, skip};
use super::varying::{Evaluated, lengths};
use crate::base::{Diagnostic, FileId, Span};
use crate::lower::acsl::Mark;

/// How many tokens [`Unit::written_span`] looks at, so that a long path costs no more than its length.
const LONGEST_ARGUMENT: usize = 64;

pub struct Unit {
    pub index: usize,
    pub main: FileId,
    pub job: super::Job,
    pub names: Interner,
    /// Its spans are ranges of `tokens`.
    pub tast: Tast,
    pub types: Types,
    pub target: TargetInfo,
    pub marks: Vec<Mark>,
    pub uses: Uses,
    pub evaluated: Evaluated,
    /// Signed arithmetic wraps.
    pub wraps: bool,
    pub warnings: Vec<Diagnostic>,
    pub(super) tokens: Vec<Token>,
    pub(super) positions: Positions,
    /// The identifiers that occur outside system headers.
    pub(super) user_names: OnceLock<FxHashSet<Symbol>>,
    pub(super) writes: OnceLock<super::writes::Writes>,
    /// Only in the unit of the library's models: the call that they now stand in for, which is the span of all in it.
    pub placed_at: Cell<Option<Span>>,
}

#[derive(Debug, Clone, Copy)]
pub enum Node {
    Expr(ExprId),
    Stmt(StmtId),
}

/// What the unit does with its variables, anywhere.
#[derive(Default)]
pub struct Uses {
    pub addressed: FxHashSet<DeclId>,
    pub assigned: FxHashSet<DeclId>,
    /// The functions that are named other than to be called.
    pub pointed_functions: FxHashSet<DeclId>,
    pub labels_taken: FxHashSet<rucc_sema::LabelId>,
    /// The variable lengths of arrays in the types of members.
    pub member_lengths: FxHashSet<ExprId>,
    pub has_errno: bool,
    pub aborts: bool,
    pub exits: bool,
    /// It calls a function that makes a stream work in the program's own memory.
    pub lends_to_streams: bool,
}

impl Uses {
    pub fn of(tast: &Tast, types: &Types, names: &Interner) -> Self {
        let mut uses = Self::default();
        let (havoc, errno) = (names.find("havoc"), names.find("__errno_location"));
        let lenders = [
            "open_memstream",
            "open_wmemstream",
            "fmemopen",
            "fopencookie",
        ]
        .map(|it| names.find(it));
        let borrowers = ["setbuf", "setvbuf", "setbuffer"].map(|it| names.find(it));
        let aborts = ["abort", "__builtin_abort"].map(|it| names.find(it));
        let all = || (0..tast.counts().exprs).map(ExprId::from_usize);
        let called = FxHashSet::from_iter(all().filter_map(|expr| match tast[expr].kind {
            ExprKind::Call { callee, .. } => Some(unconverted(tast, callee)),
            _ => None,
        }));
        for expr in all() {
            match tast[expr].kind {
                // The parts of a complex number or a vector are reached through its address.
                ExprKind::Unary {
                    op: UnaryOp::AddrOf | UnaryOp::Real | UnaryOp::Imag,
                    operand,
                }
                | ExprKind::Subscript { base: operand, .. }
                | ExprKind::Convert {
                    kind: Conversion::ArrayDecay,
                    operand,
                } => {
                    uses.addressed.extend(variable(tast, operand));
                }
                ExprKind::Assign { lhs: operand, .. }
                | ExprKind::Unary {
                    op: UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec,
                    operand,
                } => uses.assigned.extend(variable(tast, operand)),
                ExprKind::Trap => uses.aborts = true,
                ExprKind::Decl(decl) => {
                    if tast[decl].kind == rucc_sema::DeclKind::Function && !called.contains(&expr) {
                        uses.pointed_functions.insert(decl);
                    }
                    uses.aborts |= tast[decl].name.is_some() && aborts.contains(&tast[decl].name)
                }
                ExprKind::LabelAddr(label) => _ = uses.labels_taken.insert(label),
                ExprKind::Call { callee, args } => {
                    let Some(name) =
                        variable(tast, unconverted(tast, callee)).and_then(|it| tast[it].name)
                    else {
                        continue;
                    };
                    uses.exits |= matches!(names.resolve(name), "exit" | "err" | "errx");
                    uses.has_errno |= Some(name) == errno;
                    uses.lends_to_streams |= lenders.contains(&Some(name))
                        || borrowers.contains(&Some(name))
                            && tast[args]
                                .get(1)
                                .is_some_and(|&buffer| !is_null(tast, buffer));
                    let changed = tast[args].iter().filter(|_| Some(name) == havoc);
                    uses.assigned
                        .extend(changed.filter_map(|&it| variable(tast, unconverted(tast, it))));
                }
                _ => {}
            }
        }
        for statement in (0..tast.counts().stmts).map(StmtId::from_usize) {
            if let Stmt::Asm(asm) = tast[statement] {
                let (outputs, inputs) = (&tast[tast[asm].outputs], &tast[tast[asm].inputs]);
                uses.assigned.extend(
                    outputs
                        .iter()
                        .filter_map(|it| variable(tast, unconverted(tast, it.value))),
                );
                let in_memory = outputs.iter().chain(inputs).filter(|it| it.memory);
                uses.addressed
                    .extend(in_memory.filter_map(|it| variable(tast, unconverted(tast, it.value))));
            }
        }
        for field in types.records().flat_map(|it| &it.1.fields) {
            uses.member_lengths.extend(lengths(tast, types, field.ty));
        }
        uses
    }
}

fn variable(tast: &Tast, expr: ExprId) -> Option<DeclId> {
    match tast[expr].kind {
        ExprKind::Decl(decl) | ExprKind::CompoundLiteral(decl) => Some(decl),
        ExprKind::Member { base, .. }
        | ExprKind::Unary {
            op: UnaryOp::Real | UnaryOp::Imag,
            operand: base,
        } => variable(tast, base),
        // Only a vector is subscripted without first becoming a value.
        ExprKind::Subscript { base, .. } => variable(tast, base),
        _ => None,
    }
}

fn is_null(tast: &Tast, expr: ExprId) -> bool {
    match tast[expr].kind {
        ExprKind::Convert { operand, .. } | ExprKind::Cast(operand) => is_null(tast, operand),
        kind => matches!(kind, ExprKind::Const(_)),
    }
}

fn unconverted(tast: &Tast, expr: ExprId) -> ExprId {
    if let ExprKind::Convert { operand, .. } = tast[expr].kind {
        unconverted(tast, operand)
    } else {
        expr
    }
}

impl Unit {
    /// The variable that an lvalue is, or is a field of.
    pub fn variable(&self, expr: ExprId) -> Option<DeclId> {
        variable(&self.tast, expr)
    }

    /// The expression without the conversions that C applies unasked.
    pub fn unconverted(&self, expr: ExprId) -> ExprId {
        unconverted(&self.tast, expr)
    }

    pub fn name(&self, decl: DeclId) -> &str {
        self.tast[decl]
            .name
            .map_or("", |name| self.names.resolve(name))
    }

    /// What the type is, under its typedefs, qualifiers and `_Atomic`.
    pub fn kind(&self, ty: TypeId) -> TypeKind {
        match self.types.kind(self.types.canonical(ty)) {
            TypeKind::Atomic(inner) => self.kind(inner),
            kind => kind,
        }
    }

    pub fn is_integer(&self, ty: TypeId) -> bool {
        matches!(
            self.kind(ty),
            TypeKind::Bool | TypeKind::Int(_) | TypeKind::Enum(_) | TypeKind::BitInt { .. }
        )
    }

    /// Whether its size is known only when the program runs.
    pub fn is_variable(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Array { .. } | TypeKind::Record(_))
            && rucc_types::layout(&self.types, ty, &self.target)
                == Err(rucc_types::LayoutError::Variable)
    }

    pub fn evaluator(&self) -> Eval<'_> {
        Eval::new(&self.tast, &self.types, &self.target, &self.names)
    }

    pub fn string(&self, string: rucc_sema::StrId) -> String {
        self.tast[string]
            .elements
            .iter()
            .filter_map(|&element| char::from_u32(element))
            .collect()
    }

    /// The function that a call names.
    pub fn callee(&self, callee: ExprId) -> Option<DeclId> {
        match self.tast[self.unconverted(callee)].kind {
            ExprKind::Decl(decl) => {
                (self.tast[decl].kind == rucc_sema::DeclKind::Function).then_some(decl)
            }
            ExprKind::Unary {
                op: UnaryOp::AddrOf | UnaryOp::Deref,
                operand,
            }
            | ExprKind::Cast(operand) => self.callee(operand),
            _ => None,
        }
    }

    /// The mark that the expression carries, and the mark's arguments.
    pub fn mark(&self, expr: ExprId) -> Option<(&Mark, &[ExprId])> {
        let ExprKind::Call { callee, args } = self.tast[expr].kind else {
            return None;
        };
        let (&number, arguments) = self.tast[args].split_first()?;
        let ExprKind::Const(number) = self.tast[number].kind else {
            return None;
        };
        let rucc_sema::Const::Int(number) = self.tast[number] else {
            return None;
        };
        (self.name(self.callee(callee)?) == Mark::CARRIER)
            .then(|| Some((self.marks.get(number as usize)?, arguments)))?
    }

    /// The marks that make up the body of a function that we wrote.
    pub fn marks_in(&self, holder: DeclId) -> impl Iterator<Item = (ExprId, &Mark, &[ExprId])> {
        let statements = match self.tast[holder].body.map(|body| self.tast[body]) {
            Some(Stmt::Block(statements)) => &self.tast[statements],
            _ => &[],
        };
        statements.iter().filter_map(|&statement| {
            let Stmt::Expr(expr) = self.tast[statement] else {
                return None;
            };
            self.mark(self.unconverted(expr))
                .map(|(mark, arguments)| (expr, mark, arguments))
        })
    }

    pub fn tokens(&self, span: rucc_diag::Span) -> &[Token] {
        self.tokens
            .get(span.lo as usize..span.hi as usize)
            .unwrap_or_default()
    }

    /// Those of the span, and all after it.
    pub fn tokens_from(&self, span: rucc_diag::Span) -> &[Token] {
        self.tokens.get(span.lo as usize..).unwrap_or_default()
    }

    /// The tokens that macros have put in the body of a function.
    pub fn expansions(
        &self,
        function: DeclId,
    ) -> impl Iterator<Item = (PpTokenKind, Option<&str>)> {
        let tokens = self.tokens_from(self.tast.decl_span(function));
        let start = tokens.iter().position(|it| it.is(Punct::LBrace));
        let body = start.map_or(&[][..], |start| &tokens[start..skip(tokens, start)]);
        let expanded = body.iter().filter(|it| it.spelled != it.pp.span);
        expanded.map(|it| (it.pp.kind, it.pp.value.map(|it| self.names.resolve(it))))
    }

    pub fn zone(&self, span: rucc_diag::Span) -> Zone {
        self.tokens
            .get(span.lo as usize)
            .map_or(Zone::Code, |token| token.zone)
    }

    pub fn is_system(&self, span: rucc_diag::Span) -> bool {
        self.tokens
            .get(span.lo as usize)
            .is_some_and(|token| self.positions.is_system(token.pp.span))
    }

    /// Whether the struct is the user's, rather than a system header's. Structs have no spans, so its names tell.
    pub fn is_users(&self, record: rucc_types::RecordId) -> bool {
        let written = self.user_names.get_or_init(|| {
            let mut written = FxHashSet::default();
            let mut depth = 0;
            let mut is_system = false;
            for token in self.tokens.iter().filter(|token| token.zone == Zone::Code) {
                // A declaration lies in one file, so one look at its outermost tokens is enough.
                is_system = if depth == 0 {
                    self.positions.is_system(token.pp.span)
                } else {
                    is_system
                };
                depth += i32::from(token.opens()) - i32::from(token.closes());
                written.extend(token.name().filter(|_| !is_system));
            }
            written
        });
        let info = self.types.record_info(record);
        info.fields
            .iter()
            .filter_map(|field| field.name)
            .chain(info.tag)
            .all(|name| written.contains(&name))
    }

    /// Whether no part of the object may ever change.
    pub fn is_constant(&self, object: DeclId) -> bool {
        let qualifiers = self
            .types
            .object_quals(self.types.canonical(self.tast[object].ty));
        qualifiers.has(Qualifiers::CONST) && !qualifiers.has(Qualifiers::VOLATILE)
    }

    pub fn is_library(&self) -> bool {
        self.placed_at.get().is_some()
    }

    pub fn span(&self, span: rucc_diag::Span) -> Span {
        if let Some(call) = self.placed_at.get() {
            return call;
        }
        let tokens = self.tokens(span);
        let ends = tokens.first().zip(tokens.last());
        let found =
            ends.and_then(|(first, last)| self.positions.between(first.pp.span, last.pp.span));
        found.unwrap_or(Span::new(self.main, 0..0))
    }

    pub fn first_token(&self, span: rucc_diag::Span) -> Span {
        self.span(rucc_diag::Span::new(span.lo, span.lo.saturating_add(1)))
    }

    pub fn expr_span(&self, expr: ExprId) -> Span {
        self.span(self.tast.expr_span(expr))
    }

    /// The span of an expression. If it is written out in the argument of a macro, on the macro's line, that text.
    pub fn written_span(&self, expr: ExprId) -> Span {
        let (tokens, whole) = (self.tokens(self.tast.expr_span(expr)), self.expr_span(expr));
        let Some((first, last)) = tokens
            .first()
            .zip(tokens.last())
            .filter(|_| tokens.len() <= LONGEST_ARGUMENT)
        else {
            return whole;
        };
        let is_in_order = first.pp.span.hi <= first.spelled.lo
            && tokens.is_sorted_by(|a, b| a.spelled.hi <= b.spelled.lo);
        match is_in_order && self.positions.share_line(first.pp.span, last.spelled) {
            true => self
                .positions
                .between(first.spelled, last.spelled)
                .unwrap_or(whole),
            false => whole,
        }
    }

    /// The name in the definition, or else in the first declaration.
    pub fn name_span(&self, decl: DeclId) -> Span {
        let has_body = self.tast[decl].body.is_some();
        let whole = if has_body {
            self.tast.definition_span(decl)
        } else {
            self.tast.decl_span(decl)
        };
        let name = self.tast[decl].name;
        let at = self
            .tokens(whole)
            .iter()
            .position(|token| token.name() == name)
            .unwrap_or(0) as u32;
        self.first_token(rucc_diag::Span::empty_at(whole.lo.saturating_add(at)))
    }

    /// The lengths of arrays that declaring this type evaluates.
    pub fn lengths(&self, ty: TypeId) -> Vec<ExprId> {
        lengths(&self.tast, &self.types, ty)
    }

    /// The operands of `typeof` that are evaluated for the type in a cast, or at the start of a declaration.
    pub fn typeof_operands(&self, node: Node) -> Vec<ExprId> {
        let tast = &self.tast;
        let tokens = match node {
            Node::Expr(expr) if let ExprKind::Cast(operand) = tast[expr].kind => {
                tast.expr_span(expr).lo..tast.expr_span(operand).lo
            }
            Node::Stmt(statement) if let Stmt::Decls(decls) = tast[statement] => {
                let whole = tast.stmt_span(statement);
                whole.lo
                    ..tast[decls]
                        .first()
                        .map_or(whole.hi, |&it| tast.decl_span(it).lo)
            }
            _ => return Vec::new(),
        };
        let later = self.evaluated.typed.range(tokens.start..);
        later
            .take_while(|it| tokens.contains(it.0))
            .map(|it| *it.1)
            .collect()
    }

    /// What the types that are written in the node make it evaluate.
    fn evaluated_in_types(&self, node: Node) -> Vec<ExprId> {
        let (tast, mut found) = (&self.tast, self.typeof_operands(node));
        match node {
            Node::Expr(expr) if let ExprKind::Cast(_) = tast[expr].kind => {
                found.extend(self.lengths(tast[expr].ty))
            }
            Node::Expr(_) => {}
            Node::Stmt(statement) if let Stmt::Decls(decls) = tast[statement] => {
                found.extend(tast[decls].iter().flat_map(|&it| self.lengths(tast[it].ty)))
            }
            Node::Stmt(body) => {
                found.extend(self.evaluated.on_entry.get(&body).into_iter().flatten())
            }
        }
        found
    }

    /// Calls `visit` on each expression and statement that running `node` may run directly.
    pub fn children(&self, node: Node, visit: &mut dyn FnMut(Node)) {
        let tast = &self.tast;
        let initialiser = |decl: DeclId| {
            tast[decl]
                .init
                .into_iter()
                .flat_map(|init| &tast[init])
                .map(|it| it.value)
        };
        self.evaluated_in_types(node)
            .into_iter()
            .map(Node::Expr)
            .for_each(&mut *visit);
        let mut exprs =
            |exprs: &mut dyn Iterator<Item = ExprId>| exprs.map(Node::Expr).for_each(&mut *visit);
        let statements = match node {
            Node::Expr(expr) => match tast[expr].kind {
                ExprKind::StmtExpr(body) => [Some(body), None],
                ExprKind::CompoundLiteral(decl) => return exprs(&mut initialiser(decl)),
                _ => {
                    return exprs(
                        &mut self
                            .evaluated
                            .measured
                            .get(&expr)
                            .copied()
                            .into_iter()
                            .chain(self.operands(expr)),
                    );
                }
            },
            Node::Stmt(statement) => match tast[statement] {
                Stmt::Block(body) => {
                    return tast[body].iter().for_each(|&it| visit(Node::Stmt(it)));
                }
                Stmt::Decls(decls) => {
                    return exprs(&mut tast[decls].iter().flat_map(|&decl| initialiser(decl)));
                }
                Stmt::Expr(value) | Stmt::IndirectGoto(value) | Stmt::Return(Some(value)) => {
                    return visit(Node::Expr(value));
                }
                Stmt::If {
                    cond,
                    then,
                    otherwise,
                } => {
                    visit(Node::Expr(cond));
                    [Some(then), otherwise]
                }
                Stmt::While { cond, body }
                | Stmt::DoWhile { cond, body }
                | Stmt::Switch { cond, body, .. } => {
                    visit(Node::Expr(cond));
                    [Some(body), None]
                }
                Stmt::For {
                    init,
                    cond,
                    step,
                    body,
                } => {
                    exprs(&mut cond.into_iter().chain(step));
                    [init, Some(body)]
                }
                Stmt::Case { body, .. } | Stmt::Default { body } | Stmt::Label { body, .. } => {
                    [Some(body), None]
                }
                Stmt::Asm(asm) => {
                    return exprs(
                        &mut tast[tast[asm].outputs]
                            .iter()
                            .chain(&tast[tast[asm].inputs])
                            .map(|it| it.value),
                    );
                }
                Stmt::Error
                | Stmt::Empty
                | Stmt::Goto(_)
                | Stmt::Break
                | Stmt::Continue
                | Stmt::Return(None) => return,
            },
        };
        statements
            .into_iter()
            .flatten()
            .map(Node::Stmt)
            .for_each(visit);
    }

    /// Whether the expression is GNU's `a ?: b`, and if so the `a` that both the test and the first arm are made of.
    pub fn shared_operand(&self, cond: ExprId, mut then: ExprId) -> Option<ExprId> {
        loop {
            match (self.tast[cond].kind, self.tast[then].kind) {
                _ if cond == then => return Some(then),
                (ExprKind::Convert { operand, .. }, _) if operand == then => return Some(then),
                (_, ExprKind::Convert { operand, .. }) => then = operand,
                _ => return None,
            }
        }
    }

    pub fn operands(&self, expr: ExprId) -> smallvec::SmallVec<[ExprId; 4]> {
        use ExprKind::*;
        use smallvec::smallvec;
        let list = |list: rucc_sema::ExprList| self.tast[list].iter().copied();
        match self.tast[expr].kind {
            Error | Const(_) | Str(_) | Decl(_) | CompoundLiteral(_) | StmtExpr(_)
            | LabelAddr(_) => smallvec![],
            Unreachable
            | Trap
            | FrameAddress { .. }
            | ThreadPointer
            | SpEntry
            | CpuModel { .. } => smallvec![],
            // The last two only look at their operands.
            ApplyArgs | ObjectSize { .. } | ConstantP { .. } => smallvec![],
            Member { base: a, .. }
            | Unary { operand: a, .. }
            | Cast(a)
            | Convert { operand: a, .. } => smallvec![a],
            VaArg { list: a } | VaStart { list: a } | VaEnd { list: a } | Alloca { size: a } => {
                smallvec![a]
            }
            ConvertVector { operand: a } | Abs { operand: a } | ByteSwap { operand: a } => {
                smallvec![a]
            }
            BitCount { operand: a, .. } | Prefetch { address: a, .. } | Jump { buffer: a, .. } => {
                smallvec![a]
            }
            Subscript { base: a, index: b }
            | Binary { lhs: a, rhs: b, .. }
            | Comma { lhs: a, rhs: b } => {
                smallvec![a, b]
            }
            Assign { lhs: a, rhs: b, .. }
            | VaCopy { dst: a, src: b }
            | Complex { real: a, imag: b } => smallvec![a, b],
            Expect {
                value: a, hint: b, ..
            }
            | XState {
                address: a,
                mask: b,
                ..
            } => smallvec![a, b],
            Apply { function, args, .. } => smallvec![function, args],
            Cond {
                cond,
                then,
                otherwise,
            } if self.shared_operand(cond, then).is_some() => smallvec![cond, otherwise],
            Cond {
                cond,
                then,
                otherwise,
            } => smallvec![cond, then, otherwise],
            Classify { lhs, rhs, .. } | Sign { lhs, rhs, .. } | Elementwise { lhs, rhs, .. } => {
                [lhs].into_iter().chain(rhs).collect()
            }
            Shuffle { lhs, rhs, mask } => [lhs, mask].into_iter().chain(rhs).collect(),
            TimeStamp { aux: a } | Eflags { value: a } => a.into_iter().collect(),
            Call {
                callee: first,
                args,
            }
            | FpClassify {
                value: first,
                answers: args,
            } => [first].into_iter().chain(list(args)).collect(),
            ShuffleVector { operands: args } | Overflow { args, .. } | Atomic { args, .. } => {
                list(args).collect()
            }
        }
    }
}
