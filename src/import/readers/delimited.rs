//! CSV and TSV.
//!
//! Cells are split here because CSV libraries let one stray quote swallow the rows after it
//! without a word. This reader reports that row, and goes on from the line below it.

use std::{collections::VecDeque, io::BufRead};

use super::{Cells, bounded_line};
use crate::import::{
    export::unguard,
    skipped::{MAX_RECORD_MB, Reason},
};

/// What may stand between cells, the likeliest first.
pub const SEPARATORS: [u8; 4] = [b',', b'\t', b';', b'|'];

/// The byte that ends the lines of a text which starts like this.
pub fn line_end(start: &str) -> u8 {
    let has_bare_return =
        start.split('\n').next().is_some_and(|line| line.trim_end().contains('\r'));
    if has_bare_return { b'\r' } else { b'\n' }
}

pub struct Rows<R> {
    input: Option<R>,
    separator: u8,
    line_end: u8,
    /// The number of the last line that belongs to a finished row.
    line: u64,
    /// A quote that is open at the end of any line up to this one is known to end badly. Without
    /// this, a file of stray quotes would be searched again from each of its lines.
    doomed_through: u64,
    /// Lines that were read for a row, and are not yet known to belong to it.
    ahead: VecDeque<Result<Vec<u8>, Reason>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Plain,
    Quoted,
    /// Just after a quote that closes the cell, unless another follows.
    Closed,
}

impl<R: BufRead> Rows<R> {
    pub fn new(input: R, separator: u8, line_end: u8) -> Self {
        Self {
            input: Some(input),
            separator,
            line_end,
            line: 0,
            doomed_through: 0,
            ahead: VecDeque::new(),
        }
    }

    /// Makes sure that the line `at` places ahead has been read, if there is one.
    fn reach(&mut self, at: usize) {
        let Some(input) = self.input.as_mut().filter(|_| at == self.ahead.len()) else { return };
        let line = bounded_line(input, self.line_end);
        if matches!(line.as_deref(), Ok([]) | Err(Reason::Unreadable(_))) {
            self.input = None;
        }
        self.ahead.extend(Some(line).filter(|line| !matches!(line.as_deref(), Ok([]))));
    }

    /// The cells of the next row and how many lines it takes, unless its quotes are unsound.
    fn split(&mut self) -> Result<(Vec<Vec<u8>>, usize), Reason> {
        let (mut cells, mut cell) = (Vec::new(), Vec::new());
        let (mut state, mut opened_on, mut size) = (State::Plain, 0, 0);
        let separator = self.separator;
        for at in 0.. {
            self.reach(at);
            let Some(Ok(line)) = self.ahead.get(at) else { return Err(Reason::OpenQuote) };
            size += line.len();
            if size > MAX_RECORD_MB << 20 {
                return Err(Reason::TooLarge);
            }
            for &byte in line {
                match (state, byte) {
                    (State::Quoted, b'"') => state = State::Closed,
                    (State::Quoted, _) => cell.push(byte),
                    (State::Closed, b'"') => {
                        cell.push(byte);
                        state = State::Quoted;
                    }
                    (_, b'\r' | b'\n') => {}
                    _ if byte == separator => {
                        cells.push(std::mem::take(&mut cell));
                        state = State::Plain;
                    }
                    (State::Plain, b'"') if cell.len() < 4 && cell.trim_ascii().is_empty() => {
                        cell.clear();
                        (state, opened_on) = (State::Quoted, at);
                    }
                    (State::Plain, _) => cell.push(byte),
                    (State::Closed, b' ') if opened_on < at => {}
                    (State::Closed, _) if opened_on < at => return Err(Reason::OpenQuote),
                    (State::Closed, b' ') => cell.push(byte),
                    // An unquoted cell that happens to begin with a quotation.
                    (State::Closed, _) => {
                        let words = cell.trim_ascii_end().len();
                        cell = [b"\"", &cell[..words], b"\"", &cell[words..], &[byte]].concat();
                        state = State::Plain;
                    }
                }
            }
            if state != State::Quoted {
                cells.push(cell);
                return Ok((cells, at + 1));
            }
            let number = self.line + 1 + at as u64;
            if number <= self.doomed_through {
                break;
            }
            self.doomed_through = number;
        }
        Err(Reason::OpenQuote)
    }
}

impl<R: BufRead> Iterator for Rows<R> {
    type Item = Cells;

    fn next(&mut self) -> Option<Cells> {
        self.reach(0);
        let first = self.line + 1;
        if self.ahead.front()?.is_err() {
            self.line += 1;
            return self.ahead.pop_front()?.err().map(|reason| (first, Err(reason)));
        }
        let split = self.split();
        let taken = split.as_ref().map_or(1, |(_, lines)| *lines);
        self.ahead.drain(..taken);
        self.line += taken as u64;
        let text = |cell| String::from_utf8(cell).map(unguard).map_err(|_| Reason::NotUtf8);
        Some((first, split.and_then(|(cells, _)| cells.into_iter().map(text).collect())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn read(text: &[u8]) -> Vec<(u64, Option<Vec<String>>)> {
        Rows::new(text, b',', b'\n').map(|(line, cells)| (line, cells.ok())).collect()
    }

    #[test]
    fn a_stray_quote_costs_one_row() {
        let rows = read(b"a,\"open\nb,2\nc,\"x, y\"\nd,\xff\ne,\"cut");
        let row = |a: &str, b: &str| Some(vec![a.to_owned(), b.to_owned()]);
        assert_eq!(
            rows,
            [(1, None), (2, row("b", "2")), (3, row("c", "x, y")), (4, None), (5, None)]
        );
    }

    #[test]
    fn a_cell_may_begin_with_a_quotation() {
        assert_eq!(read(b"\"Disk full\" it says")[0].1, Some(vec!["\"Disk full\" it says".into()]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_a_csv_library_writes_reads_back(
            rows in prop::collection::vec(prop::collection::vec("[aé,\" \r\n]{0,6}", 2), 0..6),
        ) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let found = read(&writer.into_inner().unwrap());
            prop_assert_eq!(found.into_iter().map(|(_, row)| row.unwrap()).collect::<Vec<_>>(), rows);
        }
    }
}
