//! Dominators and dominance frontiers. A block dominates those that only paths through it reach.

use std::ops::Range;

use super::Cfg;
use super::semi_nca::immediate_dominators;

/// The dominator forest: one tree for each root of the graph.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dominators {
    parents: Vec<Option<usize>>,
    /// Every block, each followed at once by all that it dominates.
    pub preorder: Vec<usize>,
    /// Where in `preorder` each block's subtree lies.
    subtrees: Vec<Range<usize>>,
}

impl Dominators {
    pub(crate) fn of(cfg: &Cfg) -> Self {
        let count = cfg.blocks.len();
        let parents = immediate_dominators(cfg);
        let mut children = vec![Vec::new(); count + 1];
        for &block in cfg.order.iter().rev() {
            children[parents[block].unwrap_or(count)].push(block);
        }
        let mut preorder = Vec::with_capacity(count);
        let mut stack = std::mem::take(&mut children[count]);
        while let Some(block) = stack.pop() {
            preorder.push(block);
            stack.append(&mut children[block]);
        }
        let mut subtrees = vec![0..0; count];
        for (place, &block) in preorder.iter().enumerate().rev() {
            subtrees[block] = place..subtrees[block].end.max(place + 1);
            if let Some(parent) = parents[block] {
                subtrees[parent].end = subtrees[parent].end.max(subtrees[block].end);
            }
        }
        Dominators { parents, preorder, subtrees }
    }

    /// The immediate dominator: the nearest other block that every path to `block` goes through.
    pub(crate) fn parent(&self, block: usize) -> Option<usize> {
        self.parents[block]
    }

    /// A block dominates itself.
    pub(crate) fn dominates(&self, dominator: usize, block: usize) -> bool {
        self.subtrees[dominator].contains(&self.subtrees[block].start)
    }

    /// For each block, the joins where its dominance ends.
    pub(super) fn frontiers(&self, cfg: &Cfg) -> Vec<Vec<usize>> {
        let mut frontiers = vec![Vec::new(); cfg.blocks.len()];
        for (join, block) in cfg.blocks.iter().enumerate() {
            for &predecessor in &block.predecessors {
                let mut runner = Some(predecessor);
                while let Some(block) = runner
                    && runner != self.parents[join]
                    && frontiers[block].last() != Some(&join)
                {
                    frontiers[block].push(join);
                    runner = self.parents[block];
                }
            }
        }
        frontiers
    }
}
