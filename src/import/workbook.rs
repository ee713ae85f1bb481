//! Excel workbooks, read a cell at a time.

use std::io::BufReader;

use calamine::{DataRef, Reader, Xlsx};
use zip::ZipArchive;

use super::{
    MAX_RECORD_MB, Options, Reason,
    events::Halt,
    rows::{Cells, RowSink, under_heading},
    sources::Source,
};

/// The most that a workbook may unpack to, in megabytes. Its strings are held in memory.
pub(super) const MAX_UNPACKED_MB: u128 = 1024;

/// Excel's own limit.
const MAX_COLUMNS: usize = 16_384;

fn damaged(error: impl ToString) -> Reason {
    Reason::Workbook(error.to_string())
}

/// Reads every sheet that has a usable heading, and refuses a workbook with none.
pub(super) fn read(source: &Source, options: &Options, sink: &mut RowSink) -> Result<(), Halt> {
    let archive = ZipArchive::new(BufReader::new(source.open()?)).map_err(damaged)?;
    if !archive.file_names().flatten().any(|name| name.starts_with("xl/")) {
        let is_ods = archive.index_for_name("content.xml").is_some();
        return Err(
            if is_ods { damaged("it is not in Excel's format") } else { Reason::Archive }.into()
        );
    }
    if archive.decompressed_size().is_some_and(|size| size > MAX_UNPACKED_MB << 20) {
        return Err(Reason::WorkbookTooLarge.into());
    }
    let mut workbook = Xlsx::new(BufReader::new(source.open()?)).map_err(damaged)?;
    let (mut refusal, mut any_rows) = (None, false);
    for name in workbook.sheet_names() {
        let mut sheet = match workbook.worksheet_cells_reader(&name) {
            Ok(sheet) => sheet,
            Err(calamine::XlsxError::NotAWorksheet(_)) => continue,
            Err(error) => return Err(damaged(error).into()),
        };
        let cells = std::iter::from_fn(|| sheet.next_cell().transpose()).map(|cell| {
            cell.map(|cell| (cell.get_position(), text(cell.get_value()))).map_err(damaged)
        });
        let outcome = under_heading(rows(cells), options, &mut |line, row| {
            any_rows = true;
            sink(line, row)
        });
        match outcome {
            Err(Halt::Refused(reason @ Reason::NoColumn { .. })) => {
                refusal = refusal.or(Some(reason))
            }
            other => other?,
        }
    }
    refusal.filter(|_| !any_rows).map_or(Ok(()), |reason| Err(reason.into()))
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
