//! An encoder together with the vectors that it has already made.

use std::{
    fmt,
    path::Path,
    sync::{Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Encode, Result, Vector, at_path,
    cache::{Cache, Key},
    quantise,
};

/// Vectors are saved after this many texts, so that a kill loses a second or two of work.
const TEXTS_PER_SAVE: usize = 512;

/// Gives texts their vectors, and encodes each text once.
pub struct Embeddings {
    encoder: Box<dyn Encode>,
    kept: RwLock<Kept>,
    first_read: Once,
}

struct Kept {
    on_disk: Option<Cache>,
    /// What the disk did not take. A full disk costs time later, and no suggestion now.
    in_memory: FxHashMap<Key, Vector>,
}

impl Kept {
    fn get(&self, key: Key) -> Option<&[i8]> {
        let on_disk = self.on_disk.as_ref().and_then(|cache| cache.get(key));
        on_disk.or_else(|| self.in_memory.get(&key).map(AsRef::as_ref))
    }
}

impl Embeddings {
    /// Keeps vectors under `folder`, where each encoder has its own. Nothing is read until needed.
    pub fn open(encoder: impl Encode + 'static, folder: &Path) -> Self {
        let cache = Cache::new(folder.join(format!("{:016x}", encoder.id())));
        Self::new(Box::new(encoder), Some(cache))
    }

    /// Keeps vectors only for as long as it lives.
    pub fn in_memory(encoder: impl Encode + 'static) -> Self {
        Self::new(Box::new(encoder), None)
    }

    fn new(encoder: Box<dyn Encode>, on_disk: Option<Cache>) -> Self {
        let kept = RwLock::new(Kept { on_disk, in_memory: FxHashMap::default() });
        Self { encoder, kept, first_read: Once::new() }
    }

    /// See [`Encode::id`].
    pub fn id(&self) -> u64 {
        self.encoder.id()
    }

    /// What people call the encoder.
    pub fn name(&self) -> &str {
        self.encoder.name()
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        self.encoder.dimensions()
    }

    /// A text's vector, if it has been encoded. Other processes' work shows after a
    /// [`refresh`](Self::refresh).
    pub fn cached(&self, text: &str) -> Option<Vector> {
        self.get(Key::of(text))
    }

    /// Whether [`cached`](Self::cached) would give a vector.
    pub fn has(&self, text: &str) -> bool {
        self.read().get(Key::of(text)).is_some()
    }

    /// Each text's vector. Those that are missing are encoded, on the current thread pool, and kept.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_PER_SAVE) {
            let keys: Vec<_> = texts.iter().map(|text| Key::of(text)).collect();
            if keys.iter().any(|&key| self.read().get(key).is_none()) {
                self.refresh();
            }
            let mut found = FxHashMap::default();
            let mut missing = FxHashMap::default();
            for (&key, &text) in keys.iter().zip(texts) {
                match self.get(key) {
                    Some(vector) => drop(found.insert(key, vector)),
                    None => drop(missing.insert(key, text)),
                }
            }
            if !missing.is_empty() {
                found.extend(self.encode_and_keep(missing)?);
            }
            vectors.extend(keys.iter().map(|key| found[key].clone()));
        }
        Ok(vectors)
    }

    fn encode_and_keep(&self, texts: FxHashMap<Key, &str>) -> Result<Vec<(Key, Vector)>> {
        let (keys, texts): (Vec<_>, Vec<_>) = texts.into_iter().unzip();
        let encoded = self.encoder.encode(&texts)?;
        let new: Vec<_> = keys.into_iter().zip(encoded.iter().map(|one| quantise(one))).collect();
        let mut kept = self.write();
        if kept.on_disk.as_mut().is_none_or(|cache| cache.add(&new).is_err()) {
            kept.in_memory.extend(new.iter().cloned());
        }
        Ok(new)
    }

    /// Encodes a text, and keeps nothing, to see that the encoder works.
    pub fn check(&self) -> Result<()> {
        self.encoder.encode(&["Does this work?"]).map(drop)
    }

    /// Takes in what other processes have encoded or removed.
    pub fn refresh(&self) {
        if let Some(cache) = &mut self.write().on_disk {
            cache.refresh();
        }
    }

    /// Removes from under `folder` every encoder's vectors for all texts but these.
    pub fn retain(folder: &Path, texts: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
        if !folder.exists() {
            return Ok(());
        }
        let wanted: FxHashSet<_> = texts.into_iter().map(|text| Key::of(text.as_ref())).collect();
        for entry in at_path(folder, folder.read_dir())? {
            let mut cache = Cache::new(at_path(folder, entry)?.path());
            if cache.folder().is_dir() {
                let retained = cache.retain(&wanted);
                at_path(cache.folder(), retained)?;
            }
        }
        Ok(())
    }

    fn get(&self, key: Key) -> Option<Vector> {
        self.read().get(key).map(Vector::from)
    }

    fn read(&self) -> RwLockReadGuard<'_, Kept> {
        self.first_read.call_once(|| self.refresh());
        self.kept.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Kept> {
        self.kept.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Two are equal if they give the same vectors.
impl PartialEq for Embeddings {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Embeddings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Embeddings").field(&self.name()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::{
        fs,
        sync::{Arc, Mutex},
    };

    use super::*;
    use crate::encoder::HashedWords;

    /// Lists the texts that it is given.
    #[derive(Clone, Debug, Default)]
    struct Watched(Arc<Mutex<Vec<String>>>);

    impl Encode for Watched {
        fn id(&self) -> u64 {
            HashedWords.id()
        }

        fn name(&self) -> &str {
            "watched"
        }

        fn dimensions(&self) -> usize {
            HashedWords.dimensions()
        }

        fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
            self.0.lock().unwrap().extend(texts.iter().map(|&text| text.to_owned()));
            HashedWords.encode(texts)
        }
    }

    fn expected(texts: &[&str]) -> Vec<Vector> {
        HashedWords.encode(texts).unwrap().iter().map(|one| quantise(one)).collect()
    }

    #[test]
    fn a_text_is_encoded_once_by_whichever_process_meets_it_first() {
        let (folder, watched) = (tempfile::tempdir().unwrap(), Watched::default());
        let [one, other] = [(); 2].map(|()| Embeddings::open(watched.clone(), folder.path()));
        assert_eq!(other.cached("a"), None);
        assert_eq!(one.embed(&["a", "a"]).unwrap(), expected(&["a", "a"]));
        assert_eq!(other.embed(&["b", "a"]).unwrap(), expected(&["b", "a"]));
        assert_eq!(one.embed(&["b"]).unwrap(), expected(&["b"]));
        assert_eq!(*watched.0.lock().unwrap(), ["a", "b"]);
    }

    #[test]
    fn writers_at_the_same_time_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let texts: Vec<_> = (0..120).map(|number| format!("text {number}")).collect();
        std::thread::scope(|scope| {
            for texts in texts.chunks(30) {
                let embeddings = Embeddings::open(HashedWords, folder.path());
                scope.spawn(move || {
                    texts.iter().for_each(|t| drop(embeddings.embed(&[t]).unwrap()))
                });
            }
        });
        let embeddings = Embeddings::open(HashedWords, folder.path());
        assert!(texts.iter().all(|text| embeddings.cached(text) == expected(&[text]).pop()));
    }

    #[test]
    fn files_that_are_cut_short_or_changed_never_give_a_wrong_vector_and_are_mended() {
        let texts = ["one", "two", "three"];
        for (name, step) in [("keys", 1), ("vectors", 37)] {
            for (at, cut) in (0..40).flat_map(|at| [(at * step, true), (at * step, false)]) {
                let folder = tempfile::tempdir().unwrap();
                Embeddings::open(HashedWords, folder.path()).embed(&texts).unwrap();
                let file = folder.path().join("0000000000000001").join(name);
                let mut bytes = fs::read(&file).unwrap();
                let at = at % bytes.len();
                if cut {
                    bytes.truncate(at)
                } else {
                    bytes[at] ^= 0x10
                }
                fs::write(&file, bytes).unwrap();
                let embedded = Embeddings::open(HashedWords, folder.path()).embed(&texts).unwrap();
                assert_eq!(embedded, expected(&texts), "{name} at {at}");
                let later = Embeddings::open(HashedWords, folder.path());
                assert!(texts.iter().all(|text| later.cached(text).is_some()), "{name} at {at}");
            }
        }
    }

    #[test]
    fn a_removed_vector_leaves_the_disk_and_every_process() {
        let folder = tempfile::tempdir().unwrap();
        let embeddings = Embeddings::open(HashedWords, folder.path());
        let vectors = embeddings.embed(&["kept", "erased"]).unwrap();
        Embeddings::retain(folder.path(), ["kept", "never seen"]).unwrap();
        embeddings.embed(&["later"]).unwrap();
        assert_eq!(embeddings.cached("kept").as_ref(), Some(&vectors[0]));
        assert_eq!(embeddings.cached("erased"), None);
        let bytes = fs::read(folder.path().join("0000000000000001/vectors")).unwrap();
        let on_disk = |vector| memchr::memmem::find(&bytes, bytemuck::cast_slice::<i8, u8>(vector));
        assert!(on_disk(&vectors[0]).is_some() && on_disk(&vectors[1]).is_none());
    }

    #[test]
    fn a_folder_that_cannot_be_written_costs_no_vector() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let embeddings = Embeddings::open(HashedWords, not_a_folder.path());
        assert_eq!(embeddings.embed(&["a"]).unwrap(), expected(&["a"]));
        assert!(embeddings.cached("a").is_some());
    }
}
