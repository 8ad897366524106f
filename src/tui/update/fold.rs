//! Folding and unfolding loops and other regions.

use super::{Outcome, ready};
use crate::tui::state::{App, Pane, Side};

impl App {
    /// The active pane, once its regions are known.
    fn foldable(&self) -> Outcome<&Pane> {
        let (view, pane) = self.pane()?;
        if view.differences().is_some() {
            return Err("A diff folds only what is alike".into());
        }
        ready(&pane.analysis)?;
        Ok(pane)
    }

    fn change_folds(&mut self, change: impl FnOnce(&mut Vec<usize>)) -> Outcome {
        let view = self.view_mut()?;
        if let Some(pane) = view.pane_mut(view.side) {
            change(&mut pane.folded);
        }
        view.reshape(view.side);
        view.link();
        Ok(())
    }

    /// Folds a region. By default that is the cursor's or, if it is folded already, its parent.
    pub(super) fn fold(&mut self, region: Option<usize>) -> Outcome {
        let pane = self.foldable()?;
        let region = match (region, pane.folded_at_cursor()) {
            (Some(region), _) => region,
            (None, Some(folded)) => {
                let parent = ready(&pane.analysis)?.regions.all[folded].parent;
                parent.ok_or("No region is around this one")?
            }
            (None, None) => pane.region_at_cursor().ok_or("This row is in no region")?,
        };
        self.change_folds(|folded| folded.push(region))
    }

    /// Unfolds a region, by default the one that is folded at the cursor.
    pub(super) fn unfold(&mut self, region: Option<usize>) -> Outcome {
        let region = region.or(self.foldable()?.folded_at_cursor()).ok_or("This row is no fold")?;
        self.change_folds(|folded| folded.retain(|&each| each != region))
    }

    /// Folds each region that has none inside it, which leaves the shape of the function.
    pub(super) fn fold_all(&mut self) -> Outcome {
        if self.unfold_all() {
            return Ok(());
        }
        let all = &ready(&self.foldable()?.analysis)?.regions.all;
        let mut innermost = Vec::new();
        for (index, region) in all.iter().enumerate() {
            if region.is_notable()
                && all.get(index + 1).is_none_or(|next| next.parent != Some(index))
            {
                innermost.push(index);
            }
        }
        self.change_folds(|folded| *folded = innermost)
    }

    /// Says whether any region was folded.
    pub(super) fn unfold_all(&mut self) -> bool {
        let Some(view) = &mut self.view else { return false };
        let mut had_folds = false;
        for side in Side::BOTH {
            if let Some(pane) = view.pane_mut(side)
                && !pane.folded.is_empty()
            {
                pane.folded.clear();
                view.reshape(side);
                had_folds = true;
            }
        }
        view.link();
        had_folds
    }
}
