//! The one data layout that the learners share.

/// A sparse matrix in compressed rows.
#[derive(Clone, Debug)]
pub struct Matrix {
    starts: Vec<usize>,
    entries: Vec<(u32, f32)>,
    columns: usize,
}

impl Matrix {
    /// A matrix of the given width with no rows yet.
    pub fn new(columns: usize) -> Self {
        Self { starts: vec![0], entries: Vec::new(), columns }
    }

    /// Appends a row of (column, value) entries, each column at most once.
    pub fn push(&mut self, row: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.extend(row);
        self.starts.push(self.entries.len());
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The entries of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }
}
