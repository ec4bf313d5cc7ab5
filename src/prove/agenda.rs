//! The decision heuristic: variable move-to-front (VMTF) with phase saving. It picks the open formula that was most
//! recently of interest to the present question, with the value that it last had.

use super::assignment::Assignment;
use crate::logic::Term;

#[derive(Debug, Clone, Copy, Default)]
struct Entry {
    older: Option<Term>,
    newer: Option<Term>,
    /// When it last came to the front. Zero if it is not on the agenda.
    stamp: u64,
    preferred: bool,
}

/// A move-to-front list. Every formula newer than `cursor` has a value.
#[derive(Debug, Default)]
pub struct Agenda {
    entries: Vec<Entry>,
    newest: Option<Term>,
    cursor: Option<Term>,
    clock: u64,
    /// What came to the front up to this time was of interest to earlier questions.
    floor: u64,
}

impl Agenda {
    pub fn grow(&mut self, node_count: usize) {
        self.entries.resize(node_count, Entry::default());
    }

    fn entry(&mut self, formula: Term) -> &mut Entry {
        &mut self.entries[formula.node_index()]
    }

    pub fn stamp(&self, formula: Term) -> u64 {
        self.entries[formula.node_index()].stamp
    }

    /// Leaves all that is on it to be promoted again.
    pub fn clear(&mut self) {
        self.floor = self.clock;
    }

    /// The formula or its negation, whichever was last true.
    pub fn preferred(&self, formula: Term) -> Term {
        let holds = self.entries[formula.node_index()].preferred;
        formula.positive().negated_if(!holds)
    }

    pub fn promote(&mut self, formula: Term) {
        let formula = formula.positive();
        if self.newest != Some(formula) {
            let Entry { older, newer, .. } = *self.entry(formula);
            if let Some(older) = older {
                self.entry(older).newer = newer;
            }
            if let Some(newer) = newer {
                self.entry(newer).older = older;
            }
            let older = self.newest.replace(formula);
            if let Some(older) = older {
                self.entry(older).newer = Some(formula);
            }
            let entry = self.entry(formula);
            (entry.older, entry.newer) = (older, None);
        }
        self.clock += 1;
        self.entry(formula).stamp = self.clock;
        self.cursor = Some(formula);
    }

    /// Notes that the formula has lost its value, and that making it true is the case to try first.
    #[inline]
    pub fn reopen(&mut self, formula: Term) {
        self.entry(formula).preferred = !formula.is_negated();
        if self.stamp(formula) > self.cursor.map_or(0, |cursor| self.stamp(cursor)) {
            self.cursor = Some(formula.positive());
        }
    }

    pub fn next(&mut self, assignment: &Assignment) -> Option<Term> {
        loop {
            let formula = self.cursor.filter(|&it| self.stamp(it) > self.floor)?;
            if assignment.value(formula).is_none() {
                return Some(self.preferred(formula));
            }
            self.cursor = self.entries[formula.node_index()].older;
        }
    }
}
