//! Collections that are part mapped from a snapshot and part held in memory as its tail.

use std::ops::Range;

use bytemuck::Pod;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Bulk;

/// A growing array.
#[derive(Debug)]
pub struct Column<T> {
    frozen: Bulk,
    changed: FxHashMap<u32, T>,
    tail: Vec<T>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Column<T> {
    fn from(tail: Vec<T>) -> Self {
        Self { frozen: Bulk::default(), changed: FxHashMap::default(), tail }
    }
}

impl<T: Pod> Column<T> {
    pub fn len(&self) -> u32 {
        (self.frozen().len() + self.tail.len()) as u32
    }

    #[inline]
    pub fn get(&self, at: u32) -> T {
        match self.frozen().get(at as usize) {
            Some(&value) if self.changed.is_empty() => value,
            Some(value) => *self.changed.get(&at).unwrap_or(value),
            None => self.tail[at as usize - self.frozen().len()],
        }
    }

    pub fn entry(&mut self, at: u32) -> &mut T {
        let frozen: &[T] = self.frozen.cast();
        match frozen.get(at as usize) {
            Some(&value) => self.changed.entry(at).or_insert(value),
            None => &mut self.tail[at as usize - frozen.len()],
        }
    }

    pub fn push(&mut self, value: T) {
        self.tail.push(value);
    }

    pub fn extend(&mut self, values: &[T]) {
        self.tail.extend_from_slice(values);
    }

    /// The mapped values and then the later ones, for a column whose entries are never changed.
    pub fn parts(&self) -> [&[T]; 2] {
        [self.frozen(), &self.tail]
    }

    fn frozen(&self) -> &[T] {
        self.frozen.cast()
    }

    /// Values that were pushed together and never changed.
    pub fn slice(&self, range: Range<usize>) -> &[T] {
        let frozen = self.frozen();
        frozen
            .get(range.clone())
            .unwrap_or_else(|| &self.tail[range.start - frozen.len()..range.end - frozen.len()])
    }
}

impl<T: Pod> Serialize for Column<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut frozen = self.frozen().to_vec();
        self.changed.iter().for_each(|(&at, &value)| frozen[at as usize] = value);
        Bulk::write(&[bytemuck::cast_slice(&frozen), bytemuck::cast_slice(&self.tail)], serializer)
    }
}

impl<'de, T> Deserialize<'de> for Column<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { frozen: Bulk::deserialize(deserializer)?, ..Self::default() })
    }
}

/// A growing list of rows of any length.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "T: Pod")]
pub struct Ragged<T> {
    ends: Column<u64>,
    values: Column<T>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { ends: Column::default(), values: Column::default() }
    }
}

impl<T: Pod> Ragged<T> {
    pub fn len(&self) -> u32 {
        self.ends.len()
    }

    pub fn row(&self, at: u32) -> &[T] {
        let start = at.checked_sub(1).map_or(0, |previous| self.ends.get(previous));
        self.values.slice(start as usize..self.ends.get(at) as usize)
    }

    pub fn push(&mut self, row: &[T]) {
        self.values.extend(row);
        self.ends.push((self.values.frozen().len() + self.values.tail.len()) as u64);
    }
}

/// A map from keys to values that start as all zeros.
#[derive(Debug)]
pub struct Table<V> {
    /// Sorted.
    keys: Bulk,
    values: Bulk,
    tail: FxHashMap<u64, V>,
}

impl<V> Default for Table<V> {
    fn default() -> Self {
        Self { keys: Bulk::default(), values: Bulk::default(), tail: FxHashMap::default() }
    }
}

impl<V: Pod> Table<V> {
    pub fn get(&self, key: u64) -> Option<V> {
        self.tail.get(&key).copied().or_else(|| frozen_value(&self.keys, &self.values, key))
    }

    /// The value, or zeros.
    pub fn at(&self, key: u64) -> V {
        self.get(key).unwrap_or_else(V::zeroed)
    }

    pub fn entry(&mut self, key: u64) -> &mut V {
        self.tail.entry(key).or_insert_with(|| {
            frozen_value(&self.keys, &self.values, key).unwrap_or_else(V::zeroed)
        })
    }
}

fn frozen_value<V: Pod>(keys: &Bulk, values: &Bulk, key: u64) -> Option<V> {
    place(keys.cast(), key).map(|at| values.cast()[at])
}

/// Where a key is among sorted ones. Keys are hashes, and so evenly spread: two steps of
/// interpolation come close, and spare most of a binary search's cache misses.
fn place(keys: &[u64], key: u64) -> Option<usize> {
    let last = keys.len().checked_sub(1)?;
    let density = last as f64 / keys[last] as f64;
    let step =
        |at: usize| ((at as f64 + (key as f64 - keys[at] as f64) * density) as usize).min(last);
    let (near, mut reach) = (step(step(0)), 8);
    loop {
        let (low, high) = (near.saturating_sub(reach), last.min(near + reach));
        if (low == 0 || keys[low] <= key) && (high == last || key <= keys[high]) {
            return keys[low..=high].binary_search(&key).ok().map(|at| low + at);
        }
        reach *= 4;
    }
}

impl<V: Pod> Serialize for Table<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys: Vec<u64> = self.keys.cast().iter().chain(self.tail.keys()).copied().collect();
        keys.sort_unstable();
        keys.dedup();
        let values: Vec<V> = keys.iter().map(|&key| self.at(key)).collect();
        (Column::from(keys), Column::from(values)).serialize(serializer)
    }
}

impl<'de, V> Deserialize<'de> for Table<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (keys, values) = Deserialize::deserialize(deserializer)?;
        Ok(Self { keys, values, tail: FxHashMap::default() })
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::place;

    #[test]
    fn a_key_is_found_however_the_keys_are_spread() {
        let mut random = SmallRng::seed_from_u64(1);
        for count in [0, 1, 2, 9, 300, 3_000] {
            for uneven in [0, 32, 64] {
                let mut key = || random.random::<u64>() >> random.random_range(0..uneven.max(1));
                let mut keys: Vec<u64> = (0..count).map(|_| key()).collect();
                keys.sort_unstable();
                keys.dedup();
                for key in keys.iter().flat_map(|&key| [key, key ^ 1]).chain([0, u64::MAX]) {
                    assert_eq!(place(&keys, key), keys.binary_search(&key).ok());
                }
            }
        }
    }
}
