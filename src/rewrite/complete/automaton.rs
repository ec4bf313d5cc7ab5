//! Two indexes of left sides: a fast one that is built in one go, and a slower one that takes a rule at a time.

use std::ops::Range;

use crate::rewrite::word::Letter;

/// Set in a transition that completes a left side. The other bits then hold the rule's number.
pub const MATCH: u32 = 1 << 31;

/// An Aho-Corasick automaton. A state is a proper prefix of a left side, and is named by where its row starts in the
/// table. After reading a word, the automaton is in the state for the longest suffix of that word that has one.
#[derive(Debug, Clone, Default)]
pub struct Automaton {
    width: usize,
    table: Vec<u32>,
    /// The trie of the states, parents first. Node 0 is the empty word.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// For each rule, the node reached by its left side without the first letter. `None` if the left side contains
    /// another, which makes the rule unreachable.
    pub suffixes: Vec<Option<u32>>,
    /// The node of each row.
    row_nodes: Vec<u32>,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub state: u32,
    pub depth: u32,
    /// The node of the longest proper suffix.
    pub fallback: u32,
    pub edges: Range<u32>,
}

#[derive(Debug, Clone, Copy)]
pub struct Edge {
    pub letter: Letter,
    /// A node, or [`MATCH`] and a rule.
    pub target: u32,
}

impl Automaton {
    /// Indexes `left_sides`, which are not empty, over `width` letters. Returns false if the table would have more
    /// than `capacity` entries.
    pub fn rebuild<'a>(
        &mut self,
        width: usize,
        left_sides: impl Iterator<Item = &'a [Letter]>,
        capacity: usize,
    ) -> bool {
        self.width = width.max(1);
        self.table.clear();
        self.table.resize(self.width, 0);
        self.suffixes.clear();
        for left in left_sides {
            if self.table.len() + left.len() * self.width > capacity {
                return false;
            }
            insert(&mut self.table, self.width, left.len(), |index| left[index], self.suffixes.len());
            self.suffixes.push(None);
        }
        self.link();
        true
    }

    /// Fills the gaps of the trie with the transitions of each state's fallback, breadth first.
    fn link(&mut self) {
        let width = self.width;
        self.nodes.clear();
        self.edges.clear();
        self.row_nodes.clear();
        self.row_nodes.resize(self.table.len() / width, 0);
        self.nodes.push(Node { state: 0, depth: 0, fallback: 0, edges: 0..0 });
        let mut index = 0;
        while let Some(&Node { state, depth, fallback, .. }) = self.nodes.get(index) {
            let (first_edge, fallback_state) = (self.edges.len() as u32, self.nodes[fallback as usize].state);
            for letter in 0..width {
                let child = self.table[state as usize + letter];
                let shorter = if index == 0 { 0 } else { self.table[fallback_state as usize + letter] };
                if child == 0 || shorter & MATCH != 0 {
                    self.table[state as usize + letter] = shorter;
                    continue;
                }
                let fallback = self.row_nodes[(shorter / width as u32) as usize];
                let mut target = child;
                if child & MATCH != 0 {
                    self.suffixes[(child & !MATCH) as usize] = Some(fallback);
                } else {
                    target = self.nodes.len() as u32;
                    self.row_nodes[(child / width as u32) as usize] = target;
                    self.nodes.push(Node { state: child, depth: depth + 1, fallback, edges: 0..0 });
                }
                self.edges.push(Edge { letter: letter as Letter, target });
            }
            self.nodes[index].edges = first_edge..self.edges.len() as u32;
            index += 1;
        }
    }

    #[inline(always)]
    pub fn next(&self, state: u32, letter: Letter) -> u32 {
        self.table[state as usize + letter as usize]
    }

    #[inline]
    pub fn edges_of(&self, node: &Node) -> &[Edge] {
        &self.edges[node.edges.start as usize..node.edges.end as usize]
    }

    pub fn table_size(&self) -> usize {
        self.table.len()
    }
}

/// A trie of left sides read backwards, for the rules that are newer than the automaton.
#[derive(Debug, Clone, Default)]
pub struct SuffixTrie {
    width: usize,
    shortest: usize,
    table: Vec<u32>,
}

impl SuffixTrie {
    pub fn clear(&mut self, width: usize) {
        (self.width, self.shortest) = (width.max(1), usize::MAX);
        self.table.clear();
        self.table.resize(self.width, 0);
    }

    pub fn insert(&mut self, left: &[Letter], rule: usize) {
        self.shortest = self.shortest.min(left.len());
        insert(&mut self.table, self.width, left.len(), |index| left[left.len() - 1 - index], rule);
    }

    /// [`MATCH`] and a rule whose left side ends `word`, if there is one.
    #[inline(always)]
    pub fn ending(&self, mut word: &[Letter]) -> Option<u32> {
        if word.len() < self.shortest {
            return None;
        }
        let mut state = 0;
        while let [rest @ .., letter] = word {
            (state, word) = (self.table[state as usize + *letter as usize], rest);
            if state as i32 <= 0 {
                return (state != 0).then_some(state);
            }
        }
        None
    }

    pub fn table_size(&self) -> usize {
        self.table.len()
    }
}

/// Adds a word to a trie. Of two words of which one starts the other, only the shorter stays reachable.
fn insert(table: &mut Vec<u32>, width: usize, length: usize, letter: impl Fn(usize) -> Letter, rule: usize) {
    let mut state = 0;
    for index in 0..length - 1 {
        let entry = state as usize + letter(index) as usize;
        if table[entry] == 0 {
            table[entry] = table.len() as u32;
            table.resize(table.len() + width, 0);
        }
        state = table[entry];
        if state & MATCH != 0 {
            return;
        }
    }
    let entry = &mut table[state as usize + letter(length - 1) as usize];
    if *entry & MATCH == 0 {
        *entry = MATCH | rule as u32;
    }
}
