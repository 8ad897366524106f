//! Places each SASS block in the PTX's dominator tree by the unmistakable steps around it.

use std::ops::Range;

use super::program::{Program, StepId};

/// For each PTX block, the stretch of a preorder that holds all that it dominates.
pub struct Subtrees(Vec<Range<usize>>);

impl Subtrees {
    pub fn of(program: &Program) -> Self {
        let blocks = &program.blocks;
        let mut sizes = vec![1; blocks.len()];
        for (block, above) in
            (0..blocks.len()).rev().filter_map(|block| Some((block, blocks[block].above?)))
        {
            sizes[above] += sizes[block];
        }
        let mut next = vec![1; blocks.len()];
        let mut ranges: Vec<Range<usize>> = Vec::with_capacity(blocks.len());
        for (block, size) in blocks.iter().zip(sizes) {
            let start = block.above.map_or(0, |above| {
                next[above] += size;
                ranges[above].start + next[above] - size
            });
            ranges.push(start..start + size);
        }
        Subtrees(ranges)
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.0[above].contains(&self.0[below].start)
    }
}

/// The PTX blocks of the nearest certain steps that a SASS block comes after and before.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    pub above: Option<usize>,
    pub below: Option<usize>,
}

pub fn bounds(sass: &Program, ptx: &Program, labels: &[Option<StepId>]) -> Vec<Bounds> {
    // Only an anchored step is sure not to have been hoisted out of a later block.
    let latest = |block: usize, anchored: bool| {
        let steps = sass.blocks[block]
            .steps
            .clone()
            .filter(|step| !anchored || sass.steps[*step].kind.is_anchored());
        steps.filter_map(|step| labels[step]).map(|label| ptx.steps[label].block).max()
    };
    let count = sass.blocks.len();
    let mut bounds: Vec<_> =
        (0..count).map(|block| Bounds { above: None, below: latest(block, true) }).collect();
    let mut anchors: Vec<_> = bounds.iter().map(|each| each.below).collect();
    for block in 0..count {
        bounds[block].above = sass.blocks[block].above.and_then(|above| anchors[above]);
        anchors[block] = anchors[block].or(bounds[block].above);
    }
    for block in (0..count).rev() {
        bounds[block].below = bounds[block].below.or_else(|| latest(block, false));
        if let Some(above) = sass.blocks[block].above.filter(|above| bounds[*above].below.is_none())
        {
            bounds[above].below = bounds[block].below;
        }
    }
    bounds
}
