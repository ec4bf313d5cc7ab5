//! The core program as text: what the executor runs, with each check that it owes and each assumption that it makes.

use super::outline::{Outline, direct_callee};
use crate::base::{Id, Sources};
use crate::ir::{
    Block, Claim, ClaimKind, Clause, Expr, Function, FunctionId, Instruction, InstructionKind,
    LocalId, Place, PlaceKind, Primitive, Terminator, Trust,
};
use crate::ir::{checks_of_branch, checks_of_instruction};

struct Listing<'a> {
    outline: &'a Outline<'a>,
    function: &'a Function,
    sources: &'a Sources,
    lines: Vec<String>,
}

impl Outline<'_> {
    /// The entries, and all that they call.
    pub fn listing(&self, sources: &Sources) -> String {
        let mut functions = self.reach(&self.with_targets(&self.program.entries), |_| true);
        functions.sort_unstable();
        let list = |id| {
            let mut listing = Listing {
                outline: self,
                function: &self.program.functions[id],
                sources,
                lines: Vec::new(),
            };
            listing.function(id);
            listing.lines.join("\n") + "\n"
        };
        Vec::from_iter(functions.into_iter().map(list)).join("\n")
    }
}

impl Listing<'_> {
    fn function(&mut self, id: FunctionId) {
        let (program, function) = (self.outline.program, self.function);
        let is_entry = program.entries.contains(&id);
        let role = match (&function.body, &function.contract) {
            _ if is_entry => "entry",
            (None, None) => "unseen",
            _ => "function",
        };
        let parameters = Vec::from_iter(function.parameters.iter().map(|&local| self.local(local)));
        (self.lines).push(format!(
            "{role} {}({})",
            function.name,
            parameters.join(", ")
        ));
        let has_axioms = is_entry && !program.axioms.is_empty();
        if has_axioms && !function.is_main() {
            self.statement("assume the axioms, since callers keep them".into());
        }
        let contract = function.contract.iter();
        for clause in contract.clone().flat_map(|contract| &contract.requires) {
            if clause.trust.is_assumed() {
                self.statement(format!("assume {}, since it is required", clause.text));
            }
        }
        for (id, block) in function.body.iter().flat_map(|body| body.blocks.entries()) {
            self.lines.push(format!("  b{}:", id.index()));
            self.block(block);
        }
        let before = self.lines.len();
        for contract in contract {
            self.clauses(ClaimKind::Ensures, &contract.ensures);
            if contract.assigns.is_some() {
                self.check(ClaimKind::Assigns, "nothing else has changed");
            }
        }
        if has_axioms {
            self.check(ClaimKind::Preserves, "the axioms");
        }
        if self.lines.len() > before {
            self.lines.insert(before, "  on return:".into());
        }
    }

    fn block(&mut self, block: &Block) {
        for instruction in &block.instructions {
            self.safety_checks(checks_of_instruction(instruction));
            self.instruction(instruction, block.is_library);
        }
        self.safety_checks(checks_of_branch(block));
        self.statement(match &block.terminator {
            Terminator::Jump(target) => format!("goto b{}", target.index()),
            Terminator::Branch(condition, then, otherwise) => {
                let (condition, then, otherwise) =
                    (self.show(condition), then.index(), otherwise.index());
                format!("if {condition} goto b{then} else b{otherwise}")
            }
            Terminator::Return => "return".into(),
            Terminator::Exit => "exit".into(),
            Terminator::Halt => "halt".into(),
        });
    }

    fn instruction(&mut self, instruction: &Instruction, is_library: bool) {
        use InstructionKind::*;
        let mut operands = Vec::new();
        let (name, result) = match &instruction.kind {
            Assign(place, value) => {
                let place = self.show(&Expr::read(place.clone()));
                return self.statement(format!("{place} = {}", self.show(value)));
            }
            Zero(place) => {
                operands.push(Expr::read(place.clone()));
                ("zero".into(), None)
            }
            Declare(local) => return self.statement(format!("declare {}", self.local(*local))),
            Retire(local) => return self.statement(format!("retire {}", self.local(*local))),
            Choose(local) => ("choose".into(), Some(*local)),
            Assume(condition) if is_library => {
                return self.assume(condition, "the library ensures it");
            }
            Assume(condition) => return self.assume(condition, "the program says so"),
            Assert(kind, condition) => return self.check(*kind, &self.show(condition)),
            AssertAnnotation(condition) => {
                return self.check(ClaimKind::Assert, &self.show(condition));
            }
            Clause(kind, clause) => return self.clauses(*kind, std::slice::from_ref(clause)),
            Invariant { clauses, .. } => return self.clauses(ClaimKind::Invariant, clauses),
            Call {
                result,
                callee,
                arguments,
            } => {
                let functions = &self.outline.program.functions;
                let contract =
                    direct_callee(instruction).and_then(|id| functions[id].contract.as_ref());
                for contract in contract.into_iter() {
                    self.clauses(ClaimKind::Requires, &contract.requires);
                }
                operands.extend_from_slice(arguments);
                (format!("call {}", self.show(callee)), *result)
            }
            Allocate {
                result,
                size,
                manner,
            } => {
                operands.push(size.clone());
                let name = if manner.may_fail {
                    "try_allocate"
                } else {
                    "allocate"
                };
                (name.into(), Some(*result))
            }
            Free(pointer) => {
                operands.push(pointer.clone());
                ("free".into(), None)
            }
            Relocate { new, old } => {
                operands.extend([new, old].map(Expr::clone));
                ("relocate".into(), None)
            }
            SetBytes {
                target,
                byte,
                count,
            } => {
                operands.extend([target].into_iter().chain(byte).chain([count]).cloned());
                (
                    if byte.is_some() { "fill" } else { "scribble" }.into(),
                    None,
                )
            }
            CopyBytes {
                target,
                source,
                count,
            } => {
                operands.extend([target, source, count].map(Expr::clone));
                ("copy".into(), None)
            }
            Primitive(self::Primitive::Known(fact)) => {
                return self.assume(fact, "every write keeps it so");
            }
            Primitive(primitive) => {
                operands.extend(primitive.operands().into_iter().cloned());
                (primitive.name().into(), primitive.result())
            }
            Clobber(values) => {
                operands.extend_from_slice(values);
                ("clobber".into(), None)
            }
            Unmodelled(what) => return self.statement(format!("havoc memory, for {what}")),
        };
        let operands = Vec::from_iter(operands.iter().map(|operand| self.show(operand))).join(", ");
        let target = result.map_or(String::new(), |local| self.local(local) + " = ");
        self.statement(format!("{target}{name}({operands})"));
    }

    fn safety_checks(&mut self, mut claims: Vec<Claim>) {
        claims.dedup();
        for claim in claims {
            let text = &self.sources[claim.site.file].text[claim.site.range()];
            self.check(
                claim.kind,
                &Vec::from_iter(text.split_whitespace()).join(" "),
            );
        }
    }

    fn clauses(&mut self, kind: ClaimKind, clauses: &[Clause]) {
        for clause in clauses {
            match clause.trust {
                Trust::Given => {
                    self.statement(format!("assume {}, since it is admitted", clause.text))
                }
                Trust::Earned | Trust::Withheld => self.check(kind, &clause.text),
            }
        }
    }

    fn check(&mut self, kind: ClaimKind, what: &str) {
        let is_checked = self.outline.program.safety.checks(kind);
        let verb = if is_checked { "check" } else { "skip" };
        let kind = format!("{kind:?}").to_lowercase();
        self.statement(format!("{verb} {kind}: {what}"));
    }

    fn assume(&mut self, condition: &Expr, reason: &str) {
        self.statement(format!("assume {}, since {reason}", self.show(condition)));
    }

    fn statement(&mut self, text: String) {
        self.lines
            .push(format!("    {}", crate::base::printable(&text)));
    }

    fn show(&self, expression: &Expr) -> String {
        self.outline.program.show(self.function, expression)
    }

    fn local(&self, local: LocalId) -> String {
        let place = Place::new(PlaceKind::Local(local), self.function.locals[local].ty);
        self.show(&Expr::read(place))
    }
}
