//! The prepared forms of a module's kernels: one for each set of specialisation constants that was used lately.

use crate::{Dispatch, lock};
use aclspv_common::diagnostic::Result;
use lru::LruCache;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Arc, Mutex};

/// A program that keeps changing its constants must not keep growing.
const MAX_VARIANTS: NonZero<usize> = NonZero::new(1024).unwrap();

/// A kernel's name, and the bits of each constant by its id.
type Key = (String, BTreeMap<u32, u64>);

pub struct Variants<T>(Mutex<LruCache<Key, Arc<T>>>);

impl<T> Default for Variants<T> {
    fn default() -> Self {
        Variants(Mutex::new(LruCache::sparse(MAX_VARIANTS)))
    }
}

impl<T> Variants<T> {
    /// `prepare` runs under no lock, so a slow compile holds up no other kernel.
    pub fn get_or_prepare(
        &self,
        dispatch: &Dispatch,
        constants: BTreeMap<u32, u64>,
        prepare: impl FnOnce(&BTreeMap<u32, u64>) -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = (dispatch.kernel.clone(), constants);
        if let Some(known) = lock(&self.0).get(&key) {
            return Ok(known.clone());
        }
        let prepared = Arc::new(prepare(&key.1)?);
        lock(&self.0).put(key, prepared.clone());
        Ok(prepared)
    }
}
