//! Finds the shortest overlaps of left sides that are not yet resolved.
//!
//! Only *prime* overlaps count: those with no third left side strictly inside. Any other is resolved once the two
//! shorter overlaps with that third rule are. The search walks the trie below each suffix of a left side, and runs the
//! automaton alongside, so that a third left side cuts off a whole subtree.

use super::automaton::MATCH;
use super::rewriter::Rewriter;
use crate::base::{Budget, OutOfBudget};

/// Longer than any overlap.
pub const UNLIMITED: u32 = u32::MAX / 4;

/// The left side of `second` starts `at` letters into that of `first`.
#[derive(Debug, Clone, Copy)]
pub struct Overlap {
    pub first: u32,
    pub second: u32,
    pub at: u32,
}

/// All unresolved prime overlaps of at most `limit` letters.
#[derive(Debug, Default)]
pub struct Overlaps {
    pub by_length: Vec<Vec<Overlap>>,
    pub limit: u32,
    count: usize,
    summaries: Vec<Summary>,
}

/// Bounds over the rules below a node of the trie.
#[derive(Debug, Clone, Copy)]
struct Summary {
    shortest: u32,
    longest: u32,
    least_resolved: u32,
    /// A rule that starts later than this in an overlap may make it longer than the rule has been resolved to.
    slack: u32,
}

impl Overlaps {
    /// Takes the shortest overlaps, in whole lengths, until there are `quota` of them.
    pub fn collect(&mut self, rewriter: &Rewriter, quota: usize, budget: &mut Budget) -> Result<(), OutOfBudget> {
        let automaton = &rewriter.automaton;
        self.by_length.iter_mut().for_each(Vec::clear);
        (self.limit, self.count) = (UNLIMITED, 0);
        self.summarise(rewriter);
        let mut stack = Vec::new();
        for (first, (rule, suffix)) in rewriter.rules.iter().zip(&automaton.suffixes).enumerate() {
            let Some(suffix) = *suffix else { continue };
            let mut start = suffix;
            let mut steps = 1;
            while start != 0 {
                let at = rule.left.len() as u32 - automaton.nodes[start as usize].depth;
                if self.may_hold_any(start, at, rule.resolved) {
                    stack.push((start, automaton.nodes[suffix as usize].state));
                }
                while let Some((node, state)) = stack.pop() {
                    for edge in automaton.edges_of(&automaton.nodes[node as usize]) {
                        steps += 3;
                        if edge.target & MATCH != 0 {
                            let second = edge.target & !MATCH;
                            let other = &rewriter.rules[second as usize];
                            let length = at + other.left.len() as u32;
                            if length > rule.resolved.min(other.resolved) && length <= self.limit {
                                self.push(length, Overlap { first: first as u32, second, at }, quota);
                            }
                            continue;
                        }
                        let next = automaton.next(state, edge.letter);
                        if next & MATCH == 0 && self.may_hold_any(edge.target, at, rule.resolved) {
                            stack.push((edge.target, next));
                        }
                    }
                }
                start = automaton.nodes[start as usize].fallback;
                steps += 2;
            }
            budget.spend(steps)?;
        }
        Ok(())
    }

    #[inline]
    fn may_hold_any(&self, node: u32, at: u32, resolved: u32) -> bool {
        let below = &self.summaries[node as usize];
        at + below.shortest <= self.limit
            && (resolved < self.limit.min(at + below.longest) || below.least_resolved < self.limit && below.slack < at)
    }

    fn push(&mut self, length: u32, overlap: Overlap, quota: usize) {
        if self.by_length.len() <= length as usize {
            self.by_length.resize_with(length as usize + 1, Vec::new);
        }
        self.by_length[length as usize].push(overlap);
        self.count += 1;
        while self.count >= quota {
            self.limit = self.limit.min(self.by_length.len() as u32 - 1);
            let longest = &mut self.by_length[self.limit as usize];
            if self.count - longest.len() < quota {
                break;
            }
            self.count -= longest.len();
            *longest = Vec::new();
            self.limit -= 1;
        }
    }

    fn summarise(&mut self, rewriter: &Rewriter) {
        let automaton = &rewriter.automaton;
        let nothing = Summary { shortest: UNLIMITED, longest: 0, least_resolved: UNLIMITED, slack: UNLIMITED };
        self.summaries.clear();
        self.summaries.resize(automaton.nodes.len(), nothing);
        for (index, node) in automaton.nodes.iter().enumerate().rev() {
            self.summaries[index] = automaton.edges_of(node).iter().fold(nothing, |all, edge| {
                let one = if edge.target & MATCH == 0 {
                    self.summaries[edge.target as usize]
                } else {
                    let rule = &rewriter.rules[(edge.target & !MATCH) as usize];
                    let (length, least_resolved) = (rule.left.len() as u32, rule.resolved);
                    let slack = least_resolved.saturating_sub(length);
                    Summary { shortest: length, longest: length, least_resolved, slack }
                };
                Summary {
                    shortest: all.shortest.min(one.shortest),
                    longest: all.longest.max(one.longest),
                    least_resolved: all.least_resolved.min(one.least_resolved),
                    slack: all.slack.min(one.slack),
                }
            });
        }
    }
}
