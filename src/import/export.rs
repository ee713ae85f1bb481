//! Pairs in the forms that `import` reads back.

use jiff::Timestamp;
use serde::Serialize;

use crate::records::Inquiry;

/// The row above those of [`Line::csv`].
pub const CSV_HEADING: &str =
    "id,date,customer,email,subject,request,response,follow_up,needs_quotes";

/// One pair. As JSON, it is a line of the product's own format.
#[derive(Debug, Serialize)]
pub struct Line<'a> {
    id: Option<&'a str>,
    date: Option<Timestamp>,
    customer: Option<&'a str>,
    email: Option<&'a str>,
    subject: &'a str,
    request: &'a str,
    response: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    follow_up: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_quotes: bool,
}

impl<'a> Line<'a> {
    /// `needs_quotes` says that the response makes no sense without its quotations.
    pub fn new(inquiry: &'a Inquiry, response: &'a str, needs_quotes: bool) -> Self {
        Self {
            id: inquiry.source_id.as_deref(),
            date: inquiry.date,
            customer: inquiry.customer.as_deref(),
            email: inquiry.email.as_deref(),
            subject: &inquiry.subject,
            request: &inquiry.text,
            response,
            follow_up: inquiry.follow_up,
            needs_quotes,
        }
    }

    /// The pair as a row of CSV, without a line end.
    pub fn csv(&self) -> String {
        let date = self.date.map(|date| date.to_string());
        let optional = [self.id, date.as_deref(), self.customer, self.email];
        let texts = optional.map(Option::unwrap_or_default).into_iter();
        let cells: Vec<_> =
            texts.chain([self.subject, self.request, self.response]).map(csv_cell).collect();
        format!("{},{},{}", cells.join(","), self.follow_up, self.needs_quotes)
    }
}

/// Text as a CSV cell that no spreadsheet will run as a formula.
pub fn csv_cell(text: &str) -> String {
    let guard = if is_formula(text) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// Text that is guarded already is guarded again, so that reading can always take one mark off.
fn is_formula(text: &str) -> bool {
    let start = text.trim_start_matches('\'');
    start.starts_with(['\t', '\r'])
        || start.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Takes off the mark that [`csv_cell`] put on.
pub(super) fn unguard(mut cell: String) -> String {
    if cell.starts_with('\'') && is_formula(&cell) {
        cell.remove(0);
    }
    cell
}
