//! A specification as data, and as the text of an axiom file.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::allocators::Allocators;
use super::contracts::{Clause, Role};
use super::law::Law;
use super::unseen::Unseen;
use crate::base::printable;
use crate::ir::{FunctionId, Types};

#[derive(Debug, Clone, Default)]
pub struct Specification {
    pub allocators: Allocators,
    pub laws: Vec<Law>,
    /// The volatile globals that only the program changes.
    pub steady: BTreeSet<String>,
    /// The code out of sight that writes nothing.
    pub idle: BTreeSet<Unseen>,
    pub contracts: BTreeMap<FunctionId, Contract>,
    /// The functions that break each law, whatever their contracts say.
    pub breakers: IndexMap<Law, BTreeSet<String>>,
}

#[derive(Debug, Clone)]
pub struct Contract {
    pub function: String,
    /// Where the function is defined, if the run has several files.
    pub file: Option<String>,
    pub clauses: Vec<Clause>,
}

/// What a line of the text says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    Other,
    Law(Law),
    Heading(FunctionId),
    Clause(FunctionId, Clause),
    Idle(Unseen),
}

impl Role {
    fn comment(self) -> &'static str {
        match self {
            Role::Asserted => "it asserts this",
            Role::Detached => "new, or not yet initialised",
            Role::Unlinked => "in no list yet",
            Role::Belongs => "the node is in this container",
            Role::First => "it starts a list of its own",
            Role::Ends => "both ends are of one list",
            Role::Counted => "the count is right",
            Role::Distinct => "different objects",
            Role::Unshared => "nothing is shared",
            Role::Acyclic => "no short cycle",
            Role::LeftDetached => "its links are left stale",
            Role::Cursor => "where it leaves the cursor",
            Role::Lost => "LIKELY BUG: it replaces this block and does not free it",
            Role::Dangling => "LIKELY BUG: it frees this block and keeps the pointer",
            Role::Surprising => {
                "SURPRISING: it checks its arguments, but not this. Without it an axiom breaks"
            }
        }
    }
}

impl Specification {
    pub fn lines(&self, types: &Types) -> Vec<(Line, String)> {
        let mut lines = Vec::new();
        let comment = |text: &str| (Line::Other, format!("# {}", printable(text)));
        let blank = (Line::Other, String::new());
        lines.push(comment("Inferred by kbprove. It is a guess, which each check verifies afresh: read it, edit it, and commit it."));
        let Allocators {
            allocators,
            deallocators,
            infallible,
        } = &self.allocators;
        let kinds = [
            ("allocator", &(allocators - infallible), ""),
            (
                "infallible",
                infallible,
                "  # nothing tests its result, so it is taken never to be NULL",
            ),
            ("deallocator", deallocators, ""),
        ];
        if !allocators.is_empty() {
            lines.push(blank.clone());
        }
        for (keyword, names, remark) in kinds.into_iter().filter(|(_, names, _)| !names.is_empty())
        {
            lines.push((
                Line::Other,
                format!(
                    "{keyword} {}{remark}",
                    Vec::from_iter(names.clone()).join(", ")
                ),
            ));
        }
        if !self.steady.is_empty() {
            let names = Vec::from_iter(self.steady.clone()).join(", ");
            let text = format!("global {names}  # volatile, but only the program changes them");
            lines.extend([blank.clone(), (Line::Other, text)]);
        }
        let mut laws = Vec::from_iter(&self.laws);
        laws.sort_by_key(|&law| {
            (
                law.subject(),
                law.links()
                    .iter()
                    .any(|link| types.pointee(link.ty).is_none()),
                law,
            )
        });
        for group in
            laws.chunk_by(|a, b| (a.subject(), a.topic(types)) == (b.subject(), b.topic(types)))
        {
            lines.extend([
                blank.clone(),
                comment(&format!(
                    "{}: {}",
                    types.show(group[0].subject()),
                    group[0].topic(types)
                )),
            ]);
            for &law in group {
                if let Some(breakers) = self.breakers.get(law) {
                    lines.push(comment(&format!(
                        "LIKELY BUG: the next axiom is broken by {}",
                        Vec::from_iter(breakers.clone()).join(", ")
                    )));
                }
                lines.push((Line::Law(law.clone()), law.text(types)));
            }
        }
        for unseen in &self.idle {
            let (name, reason) = match unseen {
                Unseen::Pointer(name) => (format!("*{name}"), "it only answers a question"),
                Unseen::Function(name) => (name.clone(), "it is handed nothing to write"),
            };
            let text = format!("contract {name} {{ assigns \\nothing; }}  # {reason}");
            lines.extend([blank.clone(), (Line::Idle(unseen.clone()), text)]);
        }
        for (&id, contract) in self
            .contracts
            .iter()
            .filter(|(_, contract)| !contract.clauses.is_empty())
        {
            let file = contract
                .file
                .as_ref()
                .map_or(String::new(), |file| format!(" in \"{file}\""));
            lines.extend([
                blank.clone(),
                (
                    Line::Heading(id),
                    format!("contract {}{file} {{", contract.function),
                ),
            ]);
            // ACSL has `requires` before `ensures`.
            let mut clauses = Vec::from_iter(&contract.clauses);
            clauses.sort_by_key(|clause| clause.text.starts_with("ensures"));
            let mut previous = None;
            for clause @ Clause { role, text } in clauses {
                let comment = if previous.replace(role) == Some(role) {
                    String::new()
                } else {
                    format!("  // {}", role.comment())
                };
                lines.push((
                    Line::Clause(id, clause.clone()),
                    format!("    {text}{comment}"),
                ));
            }
            lines.push((Line::Heading(id), "}".into()));
        }
        lines
    }

    pub fn text(&self, types: &Types) -> String {
        self.lines(types)
            .into_iter()
            .map(|(_, text)| text + "\n")
            .collect()
    }

    /// What the user should look at first, a sentence each.
    pub fn findings(&self, types: &Types) -> Vec<String> {
        let broken = self.breakers.iter().map(|(law, functions)| {
            let names = Vec::from_iter(functions.iter().map(|name| format!("`{name}`")));
            format!(
                "likely bug: `{}` is broken by {}",
                law.text(types),
                names.join(", ")
            )
        });
        let surprises = self.contracts.values().flat_map(|contract| {
            contract.clauses.iter().filter_map(|Clause { role, text }| {
                let (name, text) = (&contract.function, text.trim_end_matches(';'));
                match role {
                    Role::Surprising => Some(format!("surprising precondition: `{name}` {text}")),
                    Role::Lost | Role::Dangling => {
                        Some(format!("likely bug: `{text}` is broken by `{name}`"))
                    }
                    _ => None,
                }
            })
        });
        broken.chain(surprises).collect()
    }
}
