//! Checks what headings suggest against the values under them, and finds dates by their values.

use rustc_hash::FxHashSet;

use super::columns::{Columns, Findings, Misleading, flag, plain, side};
use crate::{
    import::{
        dates::is_date,
        options::{Column, Options},
    },
    pattern::{Pattern, pattern},
};

const CHECKED: [Column; 7] = [
    Column::Response,
    Column::Text,
    Column::Date,
    Column::Email,
    Column::Role,
    Column::Private,
    Column::Public,
];

/// Fewer values than this cannot show that they repeat.
const ENOUGH_VALUES: usize = 8;

/// A table's first rows.
pub(super) struct Sample<'a> {
    pub headings: &'a [String],
    pub rows: Vec<&'a [String]>,
}

impl<'a> Sample<'a> {
    /// The filled cells of a column.
    pub fn values(&self, at: usize) -> Vec<&'a str> {
        let cells = self.rows.iter().filter_map(|row| Some(row.get(at)?.trim()));
        cells.filter(|cell| !is_missing(cell)).collect()
    }

    pub fn findings(&self, options: &Options) -> Findings {
        let mut findings = Findings::default();
        loop {
            let columns = Columns::checked(self.headings.to_vec(), &options.columns, &findings);
            let mut guessed = CHECKED.into_iter().filter(|&column| !options.names(column));
            match guessed.find_map(|column| self.misleading(&columns, column)) {
                Some(misleading) => findings.misleading.push(misleading),
                None if columns.has(Column::Date) || options.names(Column::Date) => {
                    return findings;
                }
                None => return Findings { date: self.date_column(&columns), ..findings },
            }
        }
    }

    fn misleading(&self, columns: &Columns, column: Column) -> Option<Misleading> {
        let at = columns.place(column)?;
        let (heading, values) = (&self.headings[at], self.values(at));
        let example = values.first()?.chars().take(40).collect();
        let share = |is_so: &dyn Fn(&str) -> bool| share(&values, is_so);
        let misleads = match column {
            _ if columns.is_own_format()
                && ["request", "response", "date"].contains(&heading.as_str()) =>
            {
                false
            }
            Column::Response | Column::Text => {
                let distinct = values.iter().collect::<FxHashSet<_>>().len();
                let is_outcome = ["resolution", "solution"].contains(&plain(heading).as_str());
                let repeats = values.len() >= ENOUGH_VALUES && 4 * distinct <= values.len();
                share(&|value| !value.contains(char::is_alphabetic) || is_date(value)) >= 0.9
                    || share(&is_label) >= 0.9 && (repeats || is_outcome)
            }
            Column::Date => share(&is_date) < 0.2,
            Column::Email => share(&|value| flag(value).is_some() || value.len() > 120) >= 0.9,
            Column::Role if columns.a_message_a_row() => {
                share(&|value| flag(value).is_some() || side(value).is_some()) == 0.0
            }
            // A mark on every row tells no note from a reply.
            Column::Private | Column::Public if columns.a_message_a_row() => {
                let says = |value: &str| {
                    flag(value).is_some() || side(value).is_some() || plain(value) == "public"
                };
                values.len() == self.rows.len() && share(&says) == 0.0
            }
            _ => false,
        };
        misleads.then(|| Misleading { column, heading: heading.clone(), example })
    }

    /// The first column of dates, and for choice one that is not about what happened later.
    fn date_column(&self, columns: &Columns) -> Option<String> {
        static UNRELATED: Pattern = pattern!(
            r"birth|dob|due|expir|purchas|order|since|joined|signup|regist|deliver|renew|version"
        );
        static LATER: Pattern = pattern!(r"reply|respon|answer|updat|modif|clos|solv|edit|last");
        static DATED: Pattern =
            pattern!(r"dat[eu]|time|zeit|when|creat|(ed|en)(at|on)$|fecha|^ts$");
        let holds_dates = |&at: &usize| {
            let (heading, values) = (plain(&self.headings[at]), self.values(at));
            // Ids and prices can be read as counts of seconds or days, and versions as days.
            let is_clear = |value: &str| {
                DATED.is_match(&heading)
                    || value.contains(':')
                    || value.len() >= 10 && value.parse::<f64>().is_err()
            };
            !values.is_empty()
                && share(&values, &|value| {
                    value.len() < 60 && value.contains(|c: char| c.is_ascii_digit())
                }) >= 0.9
                && share(&values, &|value| is_clear(value) && is_date(value)) >= 0.9
                && !UNRELATED.is_match(&heading)
        };
        let found = (0..self.headings.len()).filter(|&at| !columns.is_used(at)).filter(holds_dates);
        let best = found.min_by_key(|&at| LATER.is_match(&plain(&self.headings[at])))?;
        Some(self.headings[best].clone())
    }
}

pub(super) fn share(values: &[&str], is_so: &dyn Fn(&str) -> bool) -> f64 {
    values.iter().filter(|value| is_so(value)).count() as f64 / values.len().max(1) as f64
}

/// What data frames and databases write for an empty cell.
pub(super) fn is_missing(value: &str) -> bool {
    value.len() <= 6 && matches!(plain(value).as_str(), "" | "na" | "nat" | "nan" | "null" | "none")
}

/// A status or a category, such as "Won't Do".
fn is_label(value: &str) -> bool {
    let most_characters = if value.is_ascii() || value.contains(' ') { 40 } else { 12 };
    value.chars().count() <= most_characters
        && value.split_whitespace().count() <= 4
        && !value.ends_with(['.', '!', '?', '。', '！', '？'])
}
