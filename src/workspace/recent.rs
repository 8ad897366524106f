//! The few large things last worked out, such as unpacked cubins.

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

type Slot<V> = Arc<Mutex<Option<Arc<V>>>>;

pub(super) struct Recent<K, V>(Mutex<VecDeque<(K, Slot<V>)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Recent(Mutex::default())
    }
}

impl<K: PartialEq, V> Recent<K, V> {
    /// Threads that want the same value wait for the first. So `make` must not use rayon,
    /// whose work stealing could have this thread wait for itself.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let slot = {
            let mut slots = self.0.lock().expect("no panic while held");
            let known = slots.iter().position(|(each, _)| *each == key);
            let slot =
                known.and_then(|at| slots.remove(at)).map_or_else(Slot::default, |old| old.1);
            slots.truncate(2 * rayon::current_num_threads() + 2);
            slots.push_front((key, slot.clone()));
            slot
        };
        let mut value = slot.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        Ok(match &*value {
            Some(value) => value.clone(),
            None => value.insert(Arc::new(make()?)).clone(),
        })
    }
}
