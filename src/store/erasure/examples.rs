//! The requests that approved answers keep as examples.
//!
//! An example may have come through a file, or been shortened by a trainer, so it is known by its
//! words and not by a key.

use futures_util::TryStreamExt;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use sqlx::query_as;

use crate::{
    store::{Result, StoredCorrection, Transaction},
    text::{Key, Worded},
};

/// Texts are compared by their runs of this many words.
const RUN: usize = 4;
/// A text quotes another if they share this many runs, and half of those of the shorter.
const FEWEST_SHARED: usize = 3;

/// The key of a text's words in order, and those of its runs.
fn fingerprint(text: &str) -> (Key, FxHashSet<Key>) {
    let words: Vec<_> = Worded::new(text).words.iter().map(|word| word.key).collect();
    let key = |words: &[Key]| words.iter().fold(0, |key: Key, word| key.rotate_left(7) ^ word);
    (key(&words), words.windows(RUN).map(key).collect())
}

impl Transaction {
    /// Removes from every correction, undone or not, the examples taken from `doomed` messages.
    pub(super) async fn erase_examples(&mut self) -> Result<()> {
        let mut corrections = self.corrections::<Value>().await?;
        let examples = corrections.iter().filter_map(|one| one.content["examples"].as_array());
        let examples: Vec<_> =
            examples.flatten().map(|one| fingerprint(one.as_str().unwrap_or(""))).collect();
        if examples.is_empty() {
            return Ok(());
        }
        let mut holders = FxHashMap::<Key, Vec<usize>>::default();
        for (at, (_, runs)) in examples.iter().enumerate() {
            runs.iter().for_each(|&run| holders.entry(run).or_default().push(at));
        }

        let (mut quoting, mut wholes) = (FxHashSet::default(), FxHashSet::default());
        let sql = "SELECT subject, body FROM messages
            WHERE author = 'customer' AND id IN (SELECT id FROM doomed)";
        let mut rows = query_as::<_, (String, String)>(sql).fetch(&mut *self.sql);
        while let Some((subject, body)) = rows.try_next().await? {
            let (whole, runs) = fingerprint(&format!("{subject}\n{body}"));
            wholes.extend([whole, fingerprint(&body).0]);
            let mut shared = FxHashMap::<usize, usize>::default();
            for &at in runs.iter().filter_map(|run| holders.get(run)).flatten() {
                *shared.entry(at).or_default() += 1;
            }
            let least =
                |at: usize| FEWEST_SHARED.max(runs.len().min(examples[at].1.len()).div_ceil(2));
            quoting
                .extend(shared.into_iter().filter(|&(at, runs)| runs >= least(at)).map(|it| it.0));
        }
        drop(rows);

        let mut kept = (0..examples.len())
            .map(|at| !quoting.contains(&at) && !wholes.contains(&examples[at].0));
        for StoredCorrection { id, content, .. } in &mut corrections {
            let Some(Value::Array(own)) = content.get_mut("examples") else { continue };
            let before = own.len();
            own.retain(|_| kept.next() == Some(true));
            if own.len() < before {
                self.rewrite_correction(*id, content).await?;
            }
        }
        Ok(())
    }
}
