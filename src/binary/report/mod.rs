//! Nsight Compute's reports: launches, with their cubins, source files and measurements.
//!
//! After its magic, a report is protobuf messages, each after its length: a header, and then blocks.

mod blocks;
mod launch;
mod messages;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use prost::bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::blocks::{Layout, StoredLaunch};
use self::launch::Use;
pub(crate) use self::launch::{Counter, ProfiledLaunch, Totals};
use super::Blob;
use super::blob::{BlobFile, read_range};
use crate::cancel::Cancel;

pub(crate) const MAGIC: &[u8] = b"NVR\0";

pub(crate) fn is_report(blob: &Blob) -> bool {
    blob.head(MAGIC.len() as u64).is_ok_and(|head| head == MAGIC)
}

/// What is wrong with a report whose cubins are read, and not its launches.
pub(super) fn damage(blob: &Arc<Blob>, file: &BlobFile, cancel: &Cancel) -> Vec<anyhow::Error> {
    Layout::read(blob, file, cancel).problems
}

/// What a report's launches need to read more of it later.
#[derive(Debug)]
struct Shared {
    blob: Arc<Blob>,
    names: Vec<Arc<str>>,
    files: FxHashMap<Arc<str>, Range<u64>>,
}

/// All of a report that could be read.
pub(crate) struct Report {
    pub launches: Vec<Arc<ProfiledLaunch>>,
    /// How many launches there are, whether or not they were asked for.
    pub launch_count: usize,
    /// Results of whole ranges and graphs, which are not read.
    pub other_results: usize,
    pub problems: Vec<anyhow::Error>,
}

impl Report {
    /// Reads every launch, or `only` that one.
    pub(crate) fn read(blob: &Arc<Blob>, only: Option<usize>, cancel: &Cancel) -> Result<Report> {
        let mut layout = blob.with_file(|file| Ok(Layout::read(blob, file, cancel)))?;
        let uses: Vec<_> = layout.names.iter().map(|name| Use::of(name)).collect();
        let shared = Arc::new(Shared {
            blob: blob.clone(),
            names: std::mem::take(&mut layout.names),
            files: std::mem::take(&mut layout.files),
        });
        let mut report = Report {
            launches: Vec::new(),
            launch_count: layout.launches.len(),
            other_results: layout.other_results,
            problems: std::mem::take(&mut layout.problems),
        };
        layout.launches.retain(|launch| only.is_none_or(|number| launch.number == number));
        let decode = |stored: &StoredLaunch| {
            cancel.check()?;
            let bytes = blob.with_file(|file| read_range(file, stored.bytes.clone()))?;
            ProfiledLaunch::decode(bytes.into(), stored, &layout, &uses, &shared)
                .map_err(|_| anyhow!("launch {} is damaged", stored.number))
        };
        for decoded in layout.launches.par_iter().map(decode).collect::<Vec<_>>() {
            match decoded {
                Ok(launch) => report.launches.push(Arc::new(launch)),
                Err(problem) => report.problems.push(problem),
            }
        }
        cancel.check()?;
        Ok(report)
    }
}

fn text(bytes: &Bytes) -> Arc<str> {
    String::from_utf8_lossy(bytes).into()
}
