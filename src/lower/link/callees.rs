//! Which functions call which, as far as their text shows.

use indexmap::IndexSet;
use rucc_sema::{ExprId, ExprKind, Stmt};

use super::{Declared, Linker, Symbols};
use crate::ir::FunctionId;
use crate::lower::acsl::Mark;
use crate::lower::front::Node;

impl<'a> Linker<'a> {
    pub fn declaration_of(&self, function: FunctionId) -> Option<Declared<'a>> {
        self.functions
            .iter()
            .find(|&(_, &id)| id == function)
            .map(|(&declared, _)| declared)
    }
}

impl<'a> Symbols<'a> {
    /// The function's first clause of a kind that has one operand: its holder, the clause, and the operand.
    /// An `exits` in a behavior speaks only of some calls, and is passed over.
    pub fn clause(
        &self,
        function: Declared<'a>,
        kind: &Mark,
    ) -> Option<(Declared<'a>, ExprId, ExprId)> {
        self.contracts(function).iter().find_map(|&holder| {
            let mut in_behavior = false;
            let (clause, _, operands) = holder.unit.marks_in(holder.id).find(|&(_, mark, _)| {
                if let Mark::Behavior(name) = mark {
                    in_behavior = name.is_some();
                }
                mark == kind && !(in_behavior && *mark == Mark::Exits)
            })?;
            Some((holder, clause, *operands.first()?))
        })
    }

    /// What the function calls. Nothing stands for a call through a pointer.
    fn callees(&self, function: Declared<'a>) -> Vec<Option<Declared<'a>>> {
        let (unit, mut callees) = (function.unit, Vec::new());
        let mut waiting = Vec::from_iter(function.body.map(Node::Stmt));
        while let Some(node) = waiting.pop() {
            match node {
                Node::Expr(expr) if unit.mark(expr).is_some() => continue,
                Node::Expr(expr) if let ExprKind::Call { callee, args } = unit.tast[expr].kind => {
                    let callee = unit.callee(callee);
                    callees.push(callee);
                    // One with no body may call the functions that it is handed.
                    if callee.is_some_and(|id| self.resolve(Declared { unit, id }).body.is_none()) {
                        let is_code = |it: &&ExprId| {
                            let pointee = rucc_types::pointee(&unit.types, unit.tast[**it].ty);
                            pointee.is_some_and(|it| rucc_types::is_function(&unit.types, it))
                        };
                        callees.extend(
                            unit.tast[args]
                                .iter()
                                .filter(is_code)
                                .map(|&it| unit.callee(it)),
                        );
                    }
                }
                Node::Stmt(statement) if let Stmt::Decls(decls) = unit.tast[statement] => {
                    callees.extend(
                        unit.tast[decls]
                            .iter()
                            .filter_map(|&decl| unit.tast[decl].cleanup)
                            .map(Some),
                    );
                }
                _ => {}
            }
            unit.children(node, &mut |child| waiting.push(child));
        }
        callees
            .into_iter()
            .map(|callee| callee.map(|id| self.resolve(Declared { unit, id })))
            .collect()
    }

    /// The roots and all that they come to call, as far as `enters` allows. Also whether any calls through a pointer.
    fn closure(
        &self,
        roots: impl IntoIterator<Item = Declared<'a>>,
        enters: impl Fn(Declared<'a>) -> bool,
    ) -> (IndexSet<Declared<'a>>, bool) {
        let (mut found, mut is_open, mut next) = (IndexSet::from_iter(roots), false, 0);
        while let Some(&function) = found.get_index(next) {
            next += 1;
            let callees = self.callees(function);
            is_open |= callees.contains(&None);
            found.extend(
                callees
                    .into_iter()
                    .flatten()
                    .filter(|&callee| enters(callee)),
            );
        }
        (found, is_open)
    }

    /// The function and all that it comes to call, unless a call through a pointer hides some.
    pub fn reach(&self, function: Declared<'a>) -> Option<IndexSet<Declared<'a>>> {
        let (all, is_open) = self.closure([function], |_| true);
        (!is_open).then_some(all)
    }

    pub fn leads_to(&self, caller: Declared<'a>, callee: Declared<'a>) -> bool {
        self.closure([caller], |_| true).0.contains(&callee)
    }

    /// The functions that promise to end, and those with no `terminates` on which that rests.
    pub(super) fn find_ending(&self) -> IndexSet<Declared<'a>> {
        let clause = |function| self.clause(function, &Mark::Terminates);
        let promises = |&function: &Declared<'a>| {
            clause(function).is_some_and(|(holder, _, condition)| {
                holder.unit.evaluator().integer(condition) != Ok(0)
            })
        };
        self.closure(self.with_contracts().filter(promises), |callee| {
            clause(callee).is_none()
        })
        .0
    }
}
