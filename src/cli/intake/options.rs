//! The options that say how files are to be read.

use clap::{Args, ValueEnum};
use encoding_rs::Encoding;
use jiff::{Timestamp, tz::TimeZone};

use crate::{
    desk::Desk,
    import::{Column, DateColumn, DateOrder, Options, Purpose},
    mail::People,
};

const WHO: &str = "People and dates";
const TABLES: &str = "Tables";

#[derive(Debug, Args)]
pub(in crate::cli) struct ReadOptions {
    /// Someone who answers for the desk: an address, @domain or name (repeatable, and remembered)
    #[arg(long, value_name = "WHO", value_delimiter = ',', help_heading = WHO)]
    pub(super) staff: Vec<String>,
    /// Leave out what this address, @domain or name asked or answered (repeatable)
    #[arg(long, value_name = "WHO", help_heading = WHO)]
    exclude: Vec<String>,
    /// Leave out requests written before this date
    #[arg(long, value_name = "DATE", value_parser = date, help_heading = WHO)]
    since: Option<Timestamp>,
    /// Leave out requests written on or after this date
    #[arg(long, value_name = "DATE", value_parser = date, help_heading = WHO)]
    before: Option<Timestamp>,
    /// The column with the request or, with a message a row, the message
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    request: Option<String>,
    /// The column with the reply
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    response: Option<String>,
    /// The column with the subject
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    subject: Option<String>,
    /// The column with the date
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    date: Option<String>,
    /// The column with the customer's name or, with a message a row, the author's
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    customer: Option<String>,
    /// The column with their address
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    email: Option<String>,
    /// The column with the row's id
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    id: Option<String>,
    /// With a message a row, the column with its ticket or thread
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    conversation: Option<String>,
    /// With a message a row, the column that says customer, agent or system
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    role: Option<String>,
    /// With a message a row, the column that is true for a private note, or "none" if no row is one
    #[arg(long, value_name = "COLUMN", help_heading = TABLES)]
    private: Option<String>,
    /// How to read 01/02/2024, if no date in the table shows it
    #[arg(long, value_enum, value_name = "ORDER", help_heading = TABLES)]
    date_order: Option<Order>,
    /// The zone of a table's times that name none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = zone, help_heading = TABLES)]
    time_zone: Option<TimeZone>,
    /// The encoding of a table that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding, help_heading = TABLES)]
    encoding: Option<&'static Encoding>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Order {
    DayFirst,
    MonthFirst,
}

impl ReadOptions {
    /// Joins what was typed to the desk's settings.
    pub async fn resolve(self, desk: &Desk, purpose: Purpose) -> anyhow::Result<Options> {
        let columns = [
            (Column::Text, self.request),
            (Column::Response, self.response),
            (Column::Subject, self.subject),
            (Column::Date, self.date),
            (Column::Author, self.customer),
            (Column::Email, self.email),
            (Column::Id, self.id),
            (Column::Conversation, self.conversation),
            (Column::Role, self.role),
            (Column::Private, self.private),
        ];
        Ok(Options {
            purpose,
            staff: desk.intake().staff(desk.settings(), &self.staff).await?,
            columns: columns
                .into_iter()
                .filter_map(|(column, name)| Some((column, name?)))
                .collect(),
            date_order: self.date_order.map(|order| match order {
                Order::DayFirst => DateOrder::DayFirst,
                Order::MonthFirst => DateOrder::MonthFirst,
            }),
            encoding: self.encoding,
            since: self.since,
            before: self.before,
            excluded: People::new(&self.exclude),
            time_zone: self.time_zone,
            footers: desk.intake().footers().await?,
        })
    }
}

fn date(typed: &str) -> Result<Timestamp, &'static str> {
    DateColumn::default().read(typed).map_err(|_| "expected a date such as 2024-03-31")
}

fn zone(typed: &str) -> Result<TimeZone, &'static str> {
    TimeZone::get(typed).map_err(|_| "expected a zone's name, such as Europe/Berlin")
}

pub(in crate::cli) fn encoding(typed: &str) -> Result<&'static Encoding, &'static str> {
    let known = Encoding::for_label_no_replacement(typed.as_bytes());
    known.ok_or("expected a name such as windows-1252, shift_jis, gbk or utf-16le")
}
