//! A bounded cache on disk, which processes share. Whatever goes wrong with it only makes a look-up miss.
//!
//! An entry is a file named by its key. It is written beside its place and then renamed, so nobody reads half of one.
//! It is [sealed](seal), so a damaged one is never used.

use std::fs;
use std::hash::Hash;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Names the folder, or is `off`.
pub const VARIABLE: &str = "ACLSPV_CACHE";
/// The first bytes of all that is sealed. The last of them is the version of that format.
const MAGIC: &[u8; 8] = b"aclspv\0\x01";
const MAX_BYTES: u64 = 512 << 20;

pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
    /// What this process has stored since it last looked at the folder's size.
    unchecked_bytes: AtomicU64,
}

/// A hash that is so wide that two different values never share one in practice.
pub fn key(of: impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    of.hash(&mut hasher);
    hasher.digest128()
}

/// Puts a version and a checksum in front of `content`.
pub fn seal(content: &[u8]) -> Vec<u8> {
    [MAGIC, &xxh3_128(content).to_le_bytes()[..], content].concat()
}

/// What was sealed, unless it is damaged or of another version.
pub fn unseal(sealed: &[u8]) -> Option<&[u8]> {
    let (checksum, content) = sealed.strip_prefix(MAGIC)?.split_first_chunk()?;
    (xxh3_128(content).to_le_bytes() == *checksum).then_some(content)
}

impl Cache {
    /// The user's cache, unless it is switched off.
    pub fn of_user() -> Option<Cache> {
        let folder = match std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) if folder == "off" => return None,
            Some(folder) => folder.into(),
            None => dirs::cache_dir()?.join("aclspv").join("kernels"),
        };
        Some(Cache::new(folder, MAX_BYTES))
    }

    pub fn new(folder: PathBuf, max_bytes: u64) -> Cache {
        Cache { folder, max_bytes, unchecked_bytes: AtomicU64::new(max_bytes) }
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}.aclspv"))
    }

    pub fn get(&self, key: u128) -> Option<Vec<u8>> {
        unseal(&fs::read(self.path(key)).ok()?).map(Vec::from)
    }

    pub fn put(&self, key: u128, content: &[u8]) {
        _ = self.store(key, &seal(content));
    }

    fn store(&self, key: u128, sealed: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let temporary = self.path(self::key((key, std::process::id(), std::thread::current().id())));
        fs::write(&temporary, sealed).and_then(|()| fs::rename(&temporary, self.path(key)))?;
        // Listing the folder is slow, so it is done at the first store, and then after each sixteenth of the limit.
        let size = sealed.len() as u64;
        if self.unchecked_bytes.fetch_add(size, Relaxed) + size >= self.max_bytes / 16 {
            self.unchecked_bytes.store(0, Relaxed);
            self.trim()?;
        }
        Ok(())
    }

    /// Removes the oldest entries until the rest fit. Other files in the folder are not ours to remove.
    fn trim(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let path = Some(entry.ok()?.path()).filter(|path| path.extension() == Some("aclspv".as_ref()))?;
            let metadata = path.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut entries: Vec<_> = self.folder.read_dir()?.filter_map(describe).collect();
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.max_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_stays_bounded_and_drops_what_is_damaged() {
        let folder = std::env::temp_dir().join(format!("aclspv-cache-test-{}", std::process::id()));
        let cache = Cache::new(folder.clone(), 1000);
        cache.put(7, b"seven");
        assert_eq!(cache.get(7).as_deref(), Some(&b"seven"[..]));
        fs::write(cache.path(7), [&seal(b"seven")[..24], b"eight"].concat()).unwrap();
        assert_eq!(cache.get(7), None);

        fs::write(folder.join("notes.txt"), [0; 2000]).unwrap();
        (0..40).for_each(|key| cache.put(key, &[1; 76]));
        assert_eq!((0..40).filter_map(|key| cache.get(key)).count(), 10);
        assert!(folder.join("notes.txt").exists());
        fs::remove_dir_all(folder).unwrap();
    }
}
