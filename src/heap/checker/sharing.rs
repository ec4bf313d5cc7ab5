//! When an entry may need what it is handed to share nothing.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::graphmap::DiGraphMap;

use super::path::{Need, Remark};
use crate::ir::{
    Comparison, Expr, ExprKind, FieldId, Function, GlobalId, LocalId, Program, Type, TypeId, Types,
};

/// The variable or field by which the run has come to an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Parameter(LocalId),
    Global(GlobalId),
    Field(FieldId),
}

/// Code that looks for one object among others, and never finds it, is written for heaps that these runs leave out.
pub fn finds_what_it_seeks(remarks: &BTreeSet<Remark>) -> bool {
    remarks.iter().all(|&remark| match remark {
        Remark::Compared(test, false) => remarks.contains(&Remark::Compared(test, true)),
        _ => true,
    })
}

/// Whether runs that have done these things keep track of all their objects, and have no second way to a node that would
/// show that callers share it. More remarks never make it true.
pub fn may_explore(program: &Program, remarks: &BTreeSet<Remark>) -> bool {
    let types = &program.types;
    let frees = (remarks.iter()).any(|it| matches!(it, Remark::Need(_, Need::Freeable)));
    let (mut entrances, mut owners) = (BTreeMap::new(), DiGraphMap::<TypeId, ()>::new());
    let mut onward = BTreeMap::new();
    let is_fair = |&remark: &Remark| match remark {
        Remark::Disguise => false,
        Remark::Confined => !remarks.contains(&Remark::ByteView),
        // Of two links between nodes, one may undo the other.
        Remark::Explored(Way::Field(id), node) if types.is_self_link(id) => {
            let first = *onward.entry(node).or_insert(id);
            first == id || types[first].leads_down() && types[id].leads_down()
        }
        Remark::Explored(Way::Parameter(_), _) if !frees => true,
        Remark::Explored(way, node) => {
            if let Way::Field(id) = way
                && let Some(owner) = types.find(Type::Record(types[id].record))
            {
                owners.add_edge(owner, node, ());
            }
            *entrances
                .entry(types.pointee(node).unwrap_or(node))
                .or_insert(way)
                == way
        }
        _ => true,
    };
    remarks.iter().all(is_fair) && !petgraph::algo::is_cyclic_directed(&owners)
}

pub fn requires_sharing(types: &Types, entry: &Function) -> bool {
    let equates = |part: &Expr| {
        matches!(&part.kind, ExprKind::Compare(Comparison::Equal, a, b)
            if types.pointee(a.ty).is_some() && [a, b].iter().all(|it| it.kind != ExprKind::Constant(0)))
    };
    let mut equations = 0;
    for clause in entry.contract.iter().flat_map(|it| &it.requires) {
        clause.condition.walk(&mut |part| match &part.kind {
            ExprKind::Not(inner) => equations -= i32::from(equates(inner)),
            _ => equations += i32::from(equates(part)),
        });
    }
    equations > 0
}
