//! `report`: what became of the suggestions, with the evaluation's tables.

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use jiff::Zoned;
use serde::Serialize;
use serde_json::Value;

use super::{
    evaluate::evaluation,
    output::{Output, tell},
    train,
};
use crate::{
    desk::{Desk, Results, Team, USUAL_WEEKS, when},
    evaluate::{self, EvaluationError, Protocol},
    import::export::csv_cell,
};

const CSV_HEADING: &str = "table,week,item,measure,value";

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk report --weeks 4 --no-evaluation
  replydesk report --format csv > report.csv")]
pub(super) struct Report {
    /// How many weeks to cover, this one included
    #[arg(long, value_name = "N", default_value_t = USUAL_WEEKS, value_parser = value_parser!(u16).range(1..=2600))]
    weeks: u16,
    /// The form to print it in
    #[arg(long, value_enum, default_value_t = Format::Text, conflicts_with = "json")]
    format: Format,
    /// Leave out the tables of `evaluate`, which take a few trainings
    #[arg(long)]
    no_evaluation: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// Tables to read
    Text,
    /// One object
    Json,
    /// One figure a row, in which no cell can run as a formula
    Csv,
}

#[derive(Serialize)]
struct Printed {
    #[serde(flatten)]
    results: Results,
    #[serde(flatten)]
    team: Team,
    evaluation: Option<evaluate::Report>,
}

impl Report {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        let language = desk.models().language(&train::progress()).await?;
        let now = Zoned::now();
        let results = desk.trainer().results(&now, self.weeks, language).await?;
        let since = when::weeks_back(&now, self.weeks);
        let team =
            Team::of(desk, since, now.timestamp(), &desk.finder().topic_names().await?).await?;
        let mut printed = Printed { results, team, evaluation: None };
        if !self.no_evaluation {
            match evaluation(desk, Protocol::Folds).await {
                Err(error)
                    if matches!(error.downcast_ref(), Some(EvaluationError::TooFewPairs(_))) =>
                {
                    tell(format_args!("The evaluation is left out: {error}."));
                }
                report => printed.evaluation = Some(report?),
            }
        }
        match self.format {
            Format::Text => output.report(&printed, || {
                let mut document = printed.team.document();
                document.append(printed.results.overview());
                document.append(printed.results.weekly());
                if let Some(evaluation) = &printed.evaluation {
                    document.gap();
                    document.text(evaluation.to_string());
                }
                document.to_string()
            })?,
            Format::Json => output.json_line(&serde_json::to_string(&printed)?)?,
            Format::Csv => {
                // By way of its text, in which a single-precision figure has no stray digits.
                let value = serde_json::from_str(&serde_json::to_string(&printed)?)?;
                let mut rows = vec![CSV_HEADING.to_owned()];
                flatten(&value, &Place::default(), &mut rows);
                rows.iter().try_for_each(|row| output.data(row))?;
            }
        }
        Ok(())
    }
}

/// Where a value stands in the JSON. The CSV is made from that, so the two cannot disagree.
#[derive(Clone, Default)]
struct Place {
    path: Vec<String>,
    week: String,
    item: Vec<String>,
}

fn flatten(value: &Value, place: &Place, rows: &mut Vec<String>) {
    /// The fields that say what a row is about, and are no figures themselves.
    const LABELS: [&str; 7] = ["week", "method", "operator", "topic", "range", "policy", "against"];
    let cell = match value {
        Value::Null => return,
        Value::Object(fields) => {
            let mut place = place.clone();
            for (label, name) in
                LABELS.iter().filter_map(|&label| Some((label, fields.get(label)?)))
            {
                match (label, name.as_str().unwrap_or("none").to_owned()) {
                    ("week", week) => place.week = week,
                    (_, name) => place.item.push(name),
                }
            }
            for (name, field) in fields.iter().filter(|(name, _)| !LABELS.contains(&name.as_str()))
            {
                place.path.push(name.clone());
                flatten(field, &place, rows);
                place.path.pop();
            }
            return;
        }
        Value::Array(elements) => {
            for (at, element) in elements.iter().enumerate() {
                let mut place = place.clone();
                if LABELS.iter().all(|label| element.get(label).is_none()) {
                    place.path.push(at.to_string());
                }
                flatten(element, &place, rows);
            }
            return;
        }
        Value::String(text) => csv_cell(text),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    };
    let (measure, table) =
        place.path.split_last().map_or(("", &[][..]), |(last, rest)| (last, rest));
    let names = [&table.join("."), &place.week, &place.item.join(" against "), measure];
    rows.push(format!("{},{cell}", names.map(csv_cell).join(",")));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_figure_has_a_row_and_text_is_no_formula() {
        let methods = json!([{"method": "doc-ret", "edited": -2, "mean": null}]);
        let value = json!({"note": "=1+1", "weeks": [{"week": "2026-03-02", "methods": methods}]});
        let mut rows = Vec::new();
        flatten(&value, &Place::default(), &mut rows);
        assert_eq!(
            rows,
            [r#""","","","note","'=1+1""#, r#""weeks.methods","2026-03-02","doc-ret","edited",-2"#]
        );
    }
}
