//! Finds a table's separator, and its heading below any title.

use std::cmp::Reverse;

use super::columns::Columns;
use crate::import::{
    options::Options,
    readers::{
        Cells, HEADING_ROWS,
        delimited::{Rows, SEPARATORS},
    },
};

/// Of a table's first rows, the one that is most like a heading.
pub(super) fn find(rows: &[Cells], options: &Options) -> Option<(usize, Columns)> {
    let candidates = rows.iter().take(HEADING_ROWS).enumerate().filter_map(|(at, (_, cells))| {
        let headings = cells.as_ref().ok()?.iter().map(|cell| cell.trim().to_owned());
        Some((at, Columns::new(headings.collect(), &options.columns)))
    });
    candidates.min_by_key(|(_, columns)| Reverse(merit(columns, options)))
}

/// Orders possible headings: a usable one first, then the fullest.
fn merit(columns: &Columns, options: &Options) -> (usize, usize) {
    let filled = columns.headings().iter().filter(|heading| !heading.is_empty()).count();
    if columns.check(options).is_ok() { (columns.recognised(), 0) } else { (0, filled) }
}

/// The separator that gives the best heading to a text which starts like this.
pub(super) fn separator(start: &str, line_end: u8, options: &Options) -> u8 {
    let best = SEPARATORS.into_iter().min_by_key(|&separator| {
        let rows: Vec<_> =
            Rows::new(start.as_bytes(), separator, line_end).take(HEADING_ROWS).collect();
        let best = find(&rows, options).map(|(_, columns)| merit(&columns, options).0);
        let width =
            rows.iter().find_map(|(_, cells)| Some(cells.as_ref().ok()?.len()).filter(|&n| n > 1));
        Reverse((best, width))
    });
    best.unwrap_or(SEPARATORS[0])
}
