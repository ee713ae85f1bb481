//! Excel workbooks, read a cell at a time.

use std::{
    fs::File,
    io::{BufReader, Seek},
};

use calamine::{DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::Cells;
use crate::import::skipped::{MAX_RECORD_MB, MAX_UNPACKED_MB, Reason};

/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

fn damaged(error: impl ToString) -> Reason {
    Reason::Workbook(error.to_string())
}

pub struct Workbook(Xlsx<BufReader<File>>);

impl Workbook {
    pub fn open(file: File) -> Result<Self, Reason> {
        let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_MB << 20) {
            return Err(Reason::WorkbookTooLarge);
        }
        let mut file = archive.into_inner();
        file.rewind()?;
        Xlsx::new(file).map(Self).map_err(damaged)
    }

    pub fn sheets(&self) -> Vec<String> {
        self.0.sheet_names()
    }

    /// A sheet's rows. A chart has none.
    pub fn rows<'a>(
        &'a mut self,
        sheet: &str,
    ) -> Result<impl Iterator<Item = Cells> + use<'a>, Reason> {
        let mut sheet = match self.0.worksheet_cells_reader(sheet) {
            Ok(sheet) => Some(sheet),
            Err(calamine::XlsxError::NotAWorksheet(_)) => None,
            Err(error) => return Err(damaged(error)),
        };
        Ok(rows(std::iter::from_fn(move || {
            let cell = sheet.as_mut()?.next_cell().transpose()?;
            Some(cell.map(|cell| (cell.get_position(), text(cell.get_value()))).map_err(damaged))
        })))
    }
}

/// Gathers cells, each with its row and column, into rows. Nothing is read past a fault.
fn rows(
    cells: impl Iterator<Item = Result<((u32, u32), String), Reason>>,
) -> impl Iterator<Item = Cells> {
    let mut cells = Some(cells.peekable());
    let mut line = 0;
    std::iter::from_fn(move || {
        let rest = cells.as_mut()?;
        let Ok(((number, _), _)) = *rest.peek()? else {
            return cells.take()?.next()?.err().map(|reason| (line + 1, Err(reason)));
        };
        line = u64::from(number) + 1;
        let (mut row, mut size) = (Vec::new(), 0);
        while let Some(Ok(((_, column), text))) =
            rest.next_if(|cell| cell.as_ref().is_ok_and(|((at, _), _)| *at == number))
        {
            size += text.len();
            let column = column as usize;
            if !text.is_empty() && column < MAX_COLUMNS && size <= MAX_RECORD_MB << 20 {
                row.resize(row.len().max(column + 1), String::new());
                row[column] = text;
            }
        }
        Some((line, if size > MAX_RECORD_MB << 20 { Err(Reason::TooLarge) } else { Ok(row) }))
    })
}

fn text(value: &DataRef) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}
