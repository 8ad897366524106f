//! Tool results by key: on disk between runs, or in memory where the disk cannot be used.
//!
//! An entry is written whole and then renamed, so runs can share the folder. It carries a
//! checksum, so a damaged one reads as missing and is made again.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use etcetera::BaseStrategy;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::process::{Scratch, lock};

/// Each has an equal part of the limit, so that trimming reads a part of the cache.
const SHARDS: usize = 16;
const MEMORY_LIMIT: usize = 128 << 20;
const BLOCK: u64 = 4096;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Cache {
    folder: Option<PathBuf>,
    limit: u64,
    /// Whether the folder exists and is the user's alone.
    is_usable: OnceLock<bool>,
    /// For each shard, how much more may be written before it is trimmed.
    allowances: [AtomicU64; SHARDS],
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    entries: FxHashMap<u128, Vec<u8>>,
    oldest_first: VecDeque<u128>,
    size: usize,
}

impl Cache {
    pub(crate) const LIMIT: u64 = 512 << 20;

    pub(crate) fn default_folder() -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("sasslens"))
    }

    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        let (is_usable, allowances, memory) = Default::default();
        Cache { folder, limit: Self::LIMIT, is_usable, allowances, memory }
    }

    fn path(&self, key: u128) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        let shard = format!("{:x}", key as usize % SHARDS);
        let is_usable = self.is_usable.get_or_init(|| make_private(folder).is_ok());
        if *is_usable { Some(folder.join(shard).join(format!("{key:032x}"))) } else { None }
    }

    /// The bytes that the cache takes on disk.
    pub(crate) fn size(&self) -> u64 {
        let Some(folder) = &self.folder else { return 0 };
        let mut total = 0;
        for (_, _, shard) in files(folder) {
            for (_, size, _) in files(&shard) {
                total += size;
            }
        }
        total
    }

    fn packed(&self, key: u128) -> Option<Vec<u8>> {
        if let Some(packed) = lock(&self.memory).entries.get(&key) {
            return Some(packed.clone());
        }
        let (file, mut bytes) = (File::open(self.path(key)?).ok()?, Vec::new());
        (&file).take(self.limit).read_to_end(&mut bytes).ok()?;
        // The time of last use decides what is trimmed.
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > DAY) {
            let _ = file.set_modified(SystemTime::now());
        }
        let (packed, sum) = bytes.split_last_chunk()?;
        if *sum == checksum(key, packed) { Some(packed.to_vec()) } else { None }
    }

    pub(super) fn contains(&self, key: u128) -> bool {
        self.packed(key).is_some()
    }

    pub(super) fn get(&self, key: u128) -> Option<Vec<u8>> {
        zstd::decode_all(&self.packed(key)?[..]).ok()
    }

    pub(super) fn put(&self, key: u128, value: &[u8]) {
        let Ok(packed) = zstd::bulk::compress(value, 1) else { return };
        let fits = (packed.len() as u64) < self.limit / SHARDS as u64 / 2;
        if fits
            && let Some(path) = self.path(key)
            && self.write(key, &path, &packed).is_ok()
        {
            return;
        }
        let memory = &mut *lock(&self.memory);
        while memory.size > MEMORY_LIMIT
            && let Some(oldest) = memory.oldest_first.pop_front()
        {
            memory.size -= memory.entries.remove(&oldest).map_or(0, |packed| packed.len());
        }
        memory.size += packed.len();
        memory.size -= memory.entries.insert(key, packed).map_or(0, |replaced| replaced.len());
        memory.oldest_first.push_back(key);
    }

    fn write(&self, key: u128, path: &Path, packed: &[u8]) -> Result<()> {
        let shard = path.parent().expect("an entry is in a shard");
        make_private(shard)?;
        let scratch = Scratch::inside(shard)?;
        let mut file = tempfile::NamedTempFile::new_in(scratch.path(""))?;
        file.write_all(&[packed, &checksum(key, packed)].concat())?;
        file.persist(path)?;

        let (limit, size) = (self.limit / SHARDS as u64, (packed.len() as u64).max(BLOCK));
        let allowance = &self.allowances[key as usize % SHARDS];
        let spend = |left: u64| left.checked_sub(size);
        if allowance.try_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err() {
            allowance.store(limit / 8, Ordering::Relaxed);
            trim(shard, limit - limit / 8);
        }
        Ok(())
    }
}

fn checksum(key: u128, packed: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(packed, key as u64).to_le_bytes()
}

fn make_private(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        let metadata = folder.metadata()?;
        anyhow::ensure!(metadata.uid() == rustix::process::geteuid().as_raw(), "not the user's");
        if metadata.mode() & 0o077 != 0 {
            fs::set_permissions(folder, PermissionsExt::from_mode(metadata.mode() & 0o700))?;
        }
    }
    Ok(())
}

/// The time, size on disk and path of everything in a folder.
fn files(folder: &Path) -> impl Iterator<Item = (SystemTime, u64, PathBuf)> + use<> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| {
        let (metadata, path) =
            entry.and_then(|entry| Ok((entry.metadata()?, entry.path()))).ok()?;
        Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), path))
    })
}

/// Removes the entries unused for longest, until the rest fit.
fn trim(shard: &Path, limit: u64) {
    let mut files: Vec<_> = files(shard).collect();
    files.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in files.into_iter().rev() {
        kept += size;
        if kept > limit {
            // A folder here is what a killed run was writing.
            if fs::remove_file(&path).is_err() {
                let _ = fs::remove_dir_all(&path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(folder: &Path) -> Cache {
        Cache::new(Some(folder.join("cache")))
    }

    #[test]
    fn a_damaged_entry_reads_as_missing_and_can_be_replaced() {
        let folder = tempfile::tempdir().unwrap();
        cache(folder.path()).put(7, b"listing");
        let later = cache(folder.path());
        assert_eq!(later.get(7).unwrap(), b"listing");
        let path = later.path(7).unwrap();
        let mut bytes = fs::read(&path).unwrap();
        bytes[10] ^= 1;
        fs::write(&path, bytes).unwrap();
        assert_eq!(later.get(7), None);
        later.put(7, b"listing");
        assert_eq!(cache(folder.path()).get(7).unwrap(), b"listing");
    }

    #[test]
    fn it_stays_within_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let small = Cache { limit: 1 << 20, ..cache(folder.path()) };
        for key in 0..600 {
            small.put(key, b"listing");
        }
        assert!((1 << 19..=1 << 20).contains(&small.size()), "{}", small.size());
    }

    #[test]
    fn without_a_usable_folder_it_serves_this_run_from_memory() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let blocked = cache(file.path());
        blocked.put(1, b"listing");
        assert_eq!(blocked.get(1).unwrap(), b"listing");
    }
}
