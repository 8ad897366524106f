//! Fills the index, and notices when it has gone out of date.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::Reporter;
use crate::catalog::Catalog;
use crate::tui::state::{Index, Inputs, Progress, Subjects};
use crate::workspace::{Found, Workspace};

const SHORTEST_PAUSE: Duration = Duration::from_millis(80);
/// A compiler writes a file in many pieces; it is read again once it has been left alone so long.
const QUIET: Duration = Duration::from_millis(150);

/// Sends the index as it grows, and last of all with no `progress`.
pub fn scan(workspace: &Arc<Workspace>, reporter: &Reporter<Index>) {
    let index = |catalog: &Catalog, errors: &[Arc<anyhow::Error>], progress| Index {
        inputs: Inputs { workspace: workspace.clone(), catalog: catalog.clone() },
        subjects: Subjects::Pairs(catalog.pairs(&workspace.selection).into()),
        errors: errors.to_vec(),
        progress,
    };
    let (mut catalog, mut errors) = (Catalog::default(), Vec::new());
    let (mut progress, mut sent) = (Progress::default(), 0);
    let mut due = Instant::now();
    workspace.scan(&reporter.cancel, &mut |found| {
        match found {
            Found::Entries(entries) => catalog.extend(entries),
            Found::Progress { done, total } => progress = Progress { done, total },
            Found::Error(error) => errors.push(Arc::new(error)),
        }
        let now = Instant::now();
        // The first functions are sent at once: a slow pipe may bring no more for a long time.
        if now >= due || sent == 0 && !catalog.is_empty() {
            reporter.send(index(&catalog, &errors, Some(progress)));
            sent = catalog.len();
            // Pairing takes longer as the index grows; it is kept to a fifth of the time.
            due = Instant::now() + SHORTEST_PAUSE.max(now.elapsed() * 4);
        }
    });
    reporter.send(index(&catalog, &errors, None));
}

/// Reports each time that the inputs have changed. Where they cannot be watched it ends, and
/// there is still the key that reloads.
pub fn watch(workspace: &Workspace, reporter: &Reporter<()>) {
    let (sender, changes) = mpsc::channel();
    let Ok(_watcher) = workspace.watch(move || sender.send(()).unwrap_or(())) else { return };
    while changes.recv().is_ok() {
        while changes.recv_timeout(QUIET).is_ok() {}
        reporter.send(());
    }
}
