//! The operands of `sizeof` and `typeof` that C evaluates, because their types have arrays of variable length in them.
//!
//! The tree leaves them out, but the type checker has made their nodes, which the tokens lead to.

use std::collections::BTreeMap;

use rucc_base::Interner;
use rucc_lex::Punct;
use rucc_sema::{DeclId, ExprId, ExprKind, StmtId, Tast};
use rucc_types::{ArrayLen, TypeId, TypeKind, Types};
use rustc_hash::FxHashMap;

use super::tokens::{Token, Zone};

#[derive(Default)]
pub struct Evaluated {
    /// By the expression that works out the size.
    pub measured: FxHashMap<ExprId, ExprId>,
    /// By the position of the `typeof`.
    pub typed: BTreeMap<u32, ExprId>,
    /// By a function's body: the lengths in the types of its parameters.
    pub on_entry: FxHashMap<StmtId, Vec<ExprId>>,
}

impl Evaluated {
    pub fn of(tast: &Tast, types: &Types, tokens: &[Token], names: &Interner) -> Self {
        let (mut evaluated, all) = (
            Self::default(),
            (0..tast.counts().exprs).map(ExprId::from_usize),
        );
        for function in (0..tast.counts().decls).map(|at| &tast[DeclId::from_usize(at)]) {
            let written = |&it: &DeclId| tast.adjusted_from(it).unwrap_or(tast[it].ty);
            let parameters = tast[function.params].iter().map(written);
            let found = Vec::from_iter(parameters.flat_map(|ty| lengths(tast, types, ty)));
            if let Some(body) = function.body.filter(|_| !found.is_empty()) {
                evaluated.on_entry.insert(body, found);
            }
        }
        if !all
            .clone()
            .any(|expr| is_variably_modified(types, tast[expr].ty))
        {
            return evaluated;
        }
        // Of the expressions that start just after a keyword, the last to be made is the whole operand.
        let mut operands = BTreeMap::new();
        for expr in all.clone() {
            let before = tokens
                .get(..tast.expr_span(expr).lo as usize)
                .unwrap_or_default();
            let Some(at) = before.iter().rposition(|token| !token.is(Punct::LParen)) else {
                continue;
            };
            let word = tokens[at]
                .name()
                .filter(|_| tokens[at].zone != Zone::Annotation)
                .map(|it| names.resolve(it));
            if let Some(word @ ("sizeof" | "typeof" | "typeof_unqual")) =
                word.map(|it| it.trim_matches('_'))
            {
                operands.insert(at as u32, (word == "sizeof", expr));
            }
        }
        for (at, (is_sizeof, operand)) in operands {
            if !is_variably_modified(types, tast[operand].ty) {
                continue;
            }
            if !is_sizeof {
                evaluated.typed.insert(at, operand);
                continue;
            }
            // The parts of the size come next. They have the span of the `sizeof`, but for the lengths of the arrays.
            let mut later = all.clone().skip(operand.index() + 1).peekable();
            let whole = later
                .peek()
                .map(|&it| tast.expr_span(it))
                .filter(|span| span.lo == at);
            let is_length = |expr: ExprId| matches!(tast[expr].kind, ExprKind::Convert { .. });
            let parts = later.take_while(|&it| Some(tast.expr_span(it)) == whole || is_length(it));
            let size = parts
                .filter(|&it| matches!(tast[it].kind, ExprKind::Binary { .. }))
                .last();
            evaluated.measured.extend(size.map(|size| (size, operand)));
        }
        evaluated
    }
}

/// The lengths of arrays that declaring this type evaluates.
pub fn lengths(tast: &Tast, types: &Types, mut ty: TypeId) -> Vec<ExprId> {
    let mut lengths = Vec::new();
    while let TypeKind::Array { elem: inner, .. } | TypeKind::Pointer(inner) = types.kind(ty) {
        if let TypeKind::Array {
            len: ArrayLen::Variable(id),
            ..
        } = types.kind(ty)
        {
            lengths.push(tast.vla_size(id));
        }
        ty = inner;
    }
    lengths
}

fn is_variably_modified(types: &Types, ty: TypeId) -> bool {
    match types.kind(types.canonical(ty)) {
        TypeKind::Array {
            len: ArrayLen::Variable(_),
            ..
        } => true,
        TypeKind::Array { elem: inner, .. } | TypeKind::Pointer(inner) => {
            is_variably_modified(types, inner)
        }
        TypeKind::Record(record) => types.record_info(record).variable.is_some(),
        _ => false,
    }
}
