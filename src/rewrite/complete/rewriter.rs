//! A set of rules that rewrites words to normal form.

use serde::{Deserialize, Serialize};

use super::automaton::{Automaton, MATCH, SuffixTrie};
use crate::base::{Budget, OutOfBudget};
use crate::rewrite::word::{Letter, Word};

/// The indexes together stay within this many entries of four bytes.
const TABLE_CAPACITY: usize = 16 << 20;
/// Under RPO, or with weights, a word can grow exponentially on its way to normal form.
const MAX_WORD_LENGTH: usize = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub left: Word,
    pub right: Word,
    /// Its place among the derivations, if those were kept.
    pub lemma: u32,
    /// The overlaps of two rules have been resolved up to the lesser of their lengths here.
    #[serde(skip)]
    pub(super) resolved: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Rewriter {
    pub rules: Vec<Rule>,
    width: usize,
    pub(super) automaton: Automaton,
    recent: SuffixTrie,
    /// The letters still to be read, last first.
    unread: Word,
    /// The automaton's state before each letter that has been read.
    states: Vec<u32>,
}

impl Rewriter {
    pub fn new(rules: Vec<Rule>, letters: usize, budget: &mut Budget) -> Result<Self, OutOfBudget> {
        let mut rewriter = Self { rules, width: letters, ..Self::default() };
        rewriter.reindex(budget)?;
        Ok(rewriter)
    }

    /// Moves every rule into the automaton.
    pub(super) fn reindex(&mut self, budget: &mut Budget) -> Result<(), OutOfBudget> {
        self.recent.clear(self.width);
        let capacity = TABLE_CAPACITY.min(budget.left().saturating_mul(2) as usize);
        if !self.automaton.rebuild(self.width, self.rules.iter().map(|rule| &*rule.left), capacity) {
            return Err(OutOfBudget);
        }
        budget.spend((self.automaton.table_size() / 2 + 4 * self.automaton.nodes.len()) as u64 + 100)
    }

    pub(super) fn add(&mut self, rule: Rule) -> Result<(), OutOfBudget> {
        if self.automaton.table_size() + self.recent.table_size() + rule.left.len() * self.width > TABLE_CAPACITY {
            return Err(OutOfBudget);
        }
        self.recent.insert(&rule.left, self.rules.len());
        self.rules.push(rule);
        Ok(())
    }

    /// How many rules are newer than the automaton.
    pub(super) fn recent_count(&self) -> usize {
        self.rules.len() - self.automaton.suffixes.len()
    }

    /// Whether no rule of the automaton applies.
    pub(super) fn is_normal(&self, word: &[Letter]) -> bool {
        let next = |state, &letter| Some(self.automaton.next(state, letter)).filter(|state| state & MATCH == 0);
        word.iter().try_fold(0, next).is_some()
    }

    /// Rewrites `word` to normal form. Before each step, `on_step` gets what precedes the left side, and the rule.
    pub fn normalise(
        &mut self,
        word: &mut Word,
        budget: &mut Budget,
        on_step: impl FnMut(&[Letter], &Rule),
    ) -> Result<(), OutOfBudget> {
        if self.recent_count() == 0 {
            self.rewrite::<false>(word, budget, on_step)
        } else {
            self.rewrite::<true>(word, budget, on_step)
        }
    }

    /// Without `RECENT`, only the rules of the automaton apply.
    #[inline]
    pub(super) fn rewrite<const RECENT: bool>(
        &mut self,
        word: &mut Word,
        budget: &mut Budget,
        mut on_step: impl FnMut(&[Letter], &Rule),
    ) -> Result<(), OutOfBudget> {
        let cost = if RECENT { 3 } else { 1 };
        budget.spend(cost * word.len() as u64 + 4)?;
        // Locals, so that their lengths can stay in registers.
        let (mut unread, mut states) = (std::mem::take(&mut self.unread), std::mem::take(&mut self.states));
        let mut read = std::mem::take(word);
        unread.clear();
        unread.extend(read.iter().rev());
        read.clear();
        states.clear();
        let mut state = 0;
        while let Some(letter) = unread.pop() {
            read.push(letter);
            states.push(state);
            state = self.automaton.next(state, letter);
            if RECENT && state & MATCH == 0 {
                state = self.recent.ending(&read).unwrap_or(state);
            }
            if state & MATCH != 0 {
                let rule = &self.rules[(state & !MATCH) as usize];
                let kept = read.len() - rule.left.len();
                state = states[kept];
                read.truncate(kept);
                states.truncate(kept);
                on_step(&read, rule);
                unread.extend(rule.right.iter().rev());
                budget.spend(cost * rule.right.len() as u64 + 4)?;
                if kept + unread.len() > MAX_WORD_LENGTH {
                    return Err(OutOfBudget);
                }
            }
        }
        (*word, self.unread, self.states) = (read, unread, states);
        Ok(())
    }
}
