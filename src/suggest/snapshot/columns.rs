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
    #[inline]
    pub fn len(&self) -> u32 {
        (self.frozen().len() + self.tail.len()) as u32
    }

    #[inline(always)]
    pub fn get(&self, at: u32) -> T {
        match self.frozen().get(at as usize) {
            Some(&value) if self.changed.is_empty() => value,
            Some(&value) => self.as_changed(at, value),
            None => self.tail[at as usize - self.frozen().len()],
        }
    }

    #[cold]
    fn as_changed(&self, at: u32, frozen: T) -> T {
        self.changed.get(&at).copied().unwrap_or(frozen)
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

    fn clear(&mut self) {
        self.frozen = Bulk::default();
        self.changed.clear();
        self.tail.clear();
    }

    /// The mapped values and then the later ones, for a column whose entries are never changed.
    pub fn parts(&self) -> [&[T]; 2] {
        [self.frozen(), &self.tail]
    }

    #[inline(always)]
    fn frozen(&self) -> &[T] {
        self.frozen.cast()
    }

    /// Values that were pushed together and never changed.
    #[inline(always)]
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

    #[inline(always)]
    pub fn row(&self, at: u32) -> &[T] {
        let start = at.checked_sub(1).map_or(0, |previous| self.ends.get(previous));
        self.values.slice(start as usize..self.ends.get(at) as usize)
    }

    /// Removes every row, and keeps their room for the next.
    pub fn clear(&mut self) {
        self.ends.clear();
        self.values.clear();
    }

    pub fn push(&mut self, row: &[T]) {
        self.values.extend(row);
        self.ends.push((self.values.frozen().len() + self.values.tail.len()) as u64);
    }
}

/// A map from keys to values that start as all zeros.
#[derive(Debug)]
pub struct Table<V> {
    /// Where each [`bucket`]'s keys start, and where the last one's end.
    starts: Bulk,
    keys: Bulk,
    values: Bulk,
    tail: FxHashMap<u64, V>,
}

impl<V> Default for Table<V> {
    fn default() -> Self {
        let (starts, keys, values, tail) = Default::default();
        Self { starts, keys, values, tail }
    }
}

impl<V: Pod> Table<V> {
    #[inline]
    pub fn get(&self, key: u64) -> Option<V> {
        self.tail.get(&key).copied().or_else(|| self.frozen(key))
    }

    /// The value, or zeros.
    #[inline]
    pub fn at(&self, key: u64) -> V {
        self.get(key).unwrap_or_else(V::zeroed)
    }

    #[inline]
    pub fn entry(&mut self, key: u64) -> &mut V {
        let frozen = self.frozen(key);
        self.tail.entry(key).or_insert(frozen.unwrap_or_else(V::zeroed))
    }

    #[inline]
    fn frozen(&self, key: u64) -> Option<V> {
        let starts: &[u32] = self.starts.cast();
        let bucket = bucket(key, starts.len().checked_sub(1)?);
        let (start, end) = (starts[bucket] as usize, starts[bucket + 1] as usize);
        let at = self.keys.cast::<u64>()[start..end].iter().position(|&other| other == key)?;
        Some(self.values.cast()[start + at])
    }
}

/// One of `count` buckets, by Fibonacci hashing.
#[inline]
fn bucket(key: u64, count: usize) -> usize {
    ((u128::from(key.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * count as u128) >> 64) as usize
}

impl<V: Pod> Serialize for Table<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys: Vec<u64> = self.keys.cast().iter().chain(self.tail.keys()).copied().collect();
        let buckets = 2 * keys.len() + 1;
        keys.sort_unstable_by_key(|&key| (bucket(key, buckets), key));
        keys.dedup();
        let mut starts = vec![0u32; buckets + 1];
        keys.iter().for_each(|&key| starts[bucket(key, buckets) + 1] += 1);
        (0..buckets).for_each(|at| starts[at + 1] += starts[at]);
        let values: Vec<V> = keys.iter().map(|&key| self.at(key)).collect();
        (Column::from(starts), Column::from(keys), Column::from(values)).serialize(serializer)
    }
}

impl<'de, V> Deserialize<'de> for Table<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (starts, keys, values) = Deserialize::deserialize(deserializer)?;
        Ok(Self { starts, keys, values, tail: FxHashMap::default() })
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::{
        super::{open, save},
        *,
    };

    #[test]
    fn a_saved_key_is_found_however_the_keys_are_spread() {
        let (mut random, folder) = (SmallRng::seed_from_u64(1), tempfile::tempdir().unwrap());
        let file = folder.path().join("table");
        for count in [0, 1, 2, 9, 300, 3_000] {
            for uneven in [1, 32, 64] {
                let mut table = Table::<u32>::default();
                for value in 0..count {
                    *table.entry(random.random::<u64>() >> random.random_range(0..uneven)) = value;
                }
                save(&table, 1, &file).unwrap();
                let saved: Table<u32> = open(1, &file).unwrap();
                for key in table.tail.keys().flat_map(|&key| [key, key ^ 1]).chain([0, u64::MAX]) {
                    assert_eq!(saved.get(key), table.get(key));
                }
            }
        }
    }
}
