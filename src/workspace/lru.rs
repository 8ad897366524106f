//! A least-recently-used cache for a few large values, such as unpacked cubins.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use anyhow::Result;

/// Tells `Arc`s apart by address. Holding one keeps the address from being used again.
pub(super) struct Identity<T>(pub Arc<T>);

impl<T> PartialEq for Identity<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Beyond the few that threads are working on, values are kept up to this size in all. Learning
/// passes several times over an architecture's cubins, and unpacking them is a fifth of its time.
const SPARE_BYTES: u64 = 96 << 20;
/// Each use of the cache looks through its values.
const MOST_VALUES: usize = 256;

type Slot<V> = Arc<Mutex<Option<Arc<V>>>>;

pub(super) struct LruCache<K, V>(Mutex<VecDeque<(K, u64, Slot<V>)>>);

impl<K, V> Default for LruCache<K, V> {
    fn default() -> Self {
        LruCache(Mutex::default())
    }
}

impl<K: PartialEq, V> LruCache<K, V> {
    /// Threads that want the same value wait for the first. So `make` must not use rayon,
    /// whose work stealing could have this thread wait for itself.
    pub(super) fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        self.get_of_size(key, u64::MAX, make)
    }

    /// As `get`. Values of a known size are kept for as long as they fit.
    pub(super) fn get_of_size(
        &self,
        key: K,
        bytes: u64,
        make: impl FnOnce() -> Result<V>,
    ) -> Result<Arc<V>> {
        let slot = self.slot(key, bytes);
        let mut value = slot.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(value) = &*value {
            return Ok(value.clone());
        }
        Ok(value.insert(Arc::new(make()?)).clone())
    }

    /// Moves a key's slot to the front. There is room for each thread to work on two values.
    fn slot(&self, key: K, bytes: u64) -> Slot<V> {
        let mut slots = self.0.lock().expect("no panic while held");
        let position = slots.iter().position(|(known, ..)| *known == key);
        if let Some((.., slot)) = position.and_then(|position| slots.remove(position)) {
            slots.push_front((key, bytes, slot.clone()));
            return slot;
        }
        let (fewest, mut total) = (2 * rayon::current_num_threads() + 2, bytes);
        let fitting = slots.iter().take(MOST_VALUES).take_while(|(_, bytes, _)| {
            total = total.saturating_add(*bytes);
            total <= SPARE_BYTES
        });
        let kept = fitting.count().max(fewest);
        slots.truncate(kept);
        let slot = Slot::default();
        slots.push_front((key, bytes, slot.clone()));
        slot
    }
}
