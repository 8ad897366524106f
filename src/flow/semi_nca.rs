//! Immediate dominators by the Semi-NCA algorithm of Georgiadis.
//!
//! The simpler iterative algorithm takes quadratic time where thousands of early exits meet, as
//! they do after an unrolled search.

use super::Cfg;

/// A block, by its place in a depth-first preorder. Place 0 joins the roots into one graph.
#[derive(Clone, Copy)]
struct Node {
    block: usize,
    parent: usize,
    semidominator: usize,
    /// In the forest of the nodes that are done, with its paths compressed.
    ancestor: usize,
    /// The least semidominator between it and `ancestor`.
    least: usize,
}

/// For each block; `None` for a root, and for a block that several roots reach.
pub(super) fn immediate_dominators(cfg: &Cfg) -> Vec<Option<usize>> {
    let (mut nodes, places) = preorder(cfg);
    let mut is_root = vec![false; cfg.blocks.len()];
    for &root in &cfg.roots {
        is_root[root] = true;
    }
    let mut path = Vec::new();
    for place in (1..nodes.len()).rev() {
        let block = nodes[place].block;
        let mut least = if is_root[block] { 0 } else { nodes[place].parent };
        for &predecessor in &cfg.blocks[block].predecessors {
            let from = places[predecessor];
            if from > place {
                compress(&mut nodes, from, place, &mut path);
                least = least.min(nodes[from].least);
            } else {
                least = least.min(from);
            }
        }
        (nodes[place].semidominator, nodes[place].least) = (least, least);
    }
    let mut dominators = vec![0; nodes.len()];
    let mut by_block = vec![None; cfg.blocks.len()];
    for (place, node) in nodes.iter().enumerate().skip(1) {
        let mut dominator = node.parent;
        while dominator > node.semidominator {
            dominator = dominators[dominator];
        }
        dominators[place] = dominator;
        if dominator > 0 {
            by_block[node.block] = Some(nodes[dominator].block);
        }
    }
    by_block
}

/// Also returns each block's place.
fn preorder(cfg: &Cfg) -> (Vec<Node>, Vec<usize>) {
    let node = |block, parent| Node { block, parent, semidominator: 0, ancestor: parent, least: 0 };
    let (mut nodes, mut places) = (vec![node(usize::MAX, 0)], vec![0; cfg.blocks.len()]);
    let mut pending: Vec<_> = cfg.roots.iter().rev().map(|root| (*root, 0)).collect();
    while let Some((block, parent)) = pending.pop() {
        if places[block] == 0 {
            places[block] = nodes.len();
            pending.extend(cfg.successors(block).map(|next| (next, nodes.len())));
            nodes.push(node(block, parent));
        }
    }
    (nodes, places)
}

/// Hangs a node, and those above it, from the first of their ancestors at or before `current`.
fn compress(nodes: &mut [Node], mut place: usize, current: usize, path: &mut Vec<usize>) {
    while nodes[place].ancestor > current {
        path.push(place);
        place = nodes[place].ancestor;
    }
    while let Some(below) = path.pop() {
        nodes[below].least = nodes[below].least.min(nodes[place].least);
        nodes[below].ancestor = nodes[place].ancestor;
        place = below;
    }
}
