//! What other people's rows hold of an erased customer: their address and name, and replies to them.

use futures_util::TryStreamExt;
use rustc_hash::FxHashSet;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Row, query, query_as, query_scalar};

use super::Mention;
use crate::store::{Result, StoredCorrection, Transaction, cells::Cell};

/// The pairs that are being erased, and their replies' text.
struct Doomed {
    pairs: FxHashSet<i64>,
    replies: String,
}

impl Doomed {
    /// Whether a stored suggestion or draft names one of the pairs, or has a sentence that was
    /// written to their customer alone.
    fn is_quoted_in(&self, value: &Value) -> bool {
        let is_doomed = |id: &Value| id.as_i64().is_some_and(|id| self.pairs.contains(&id));
        match value {
            Value::Array(items) => items.iter().any(|item| self.is_quoted_in(item)),
            Value::Object(fields) => {
                let is_made_of =
                    value["sources"].as_array().is_some_and(|ids| ids.iter().any(is_doomed));
                let text = value["text"].as_str().filter(|_| is_said_once(&value["marks"]));
                is_doomed(&value["pair"])
                    || (is_made_of && is_said_once(&value["reply"]))
                    || text.is_some_and(|text| self.replies.contains(text))
                    || fields.values().any(|field| self.is_quoted_in(field))
            }
            _ => false,
        }
    }
}

fn is_said_once(value: &Value) -> bool {
    !value.is_null() && value.to_string().contains(r#""hold":"said-once""#)
}

/// A name that is in more of other people's messages is a phrase, such as "Customer Care".
const MOST_NAMING_MESSAGES: i64 = 5;

/// What may point to a customer apart from their address. It is gathered before they are erased.
pub(super) struct Traces {
    /// Their full names. A single word would be other people's too.
    names: Vec<String>,
    /// What they wrote and were sent.
    text: String,
}

impl Transaction {
    pub(super) async fn traces_of(&mut self, address: &str) -> Result<Traces> {
        let sql = "SELECT CASE WHEN author = 'customer' THEN name END, body FROM messages
            WHERE correspondent = $1";
        let rows: Vec<(Option<String>, String)> =
            query_as(sql).bind(address).fetch_all(&mut *self.sql).await?;
        let (names, texts): (FxHashSet<_>, Vec<_>) = rows.into_iter().unzip();
        let is_full = |name: &String| {
            let is_of_name = |one: char| one.is_alphabetic() || " .,-'’".contains(one);
            name.len() <= 200 && name.chars().all(is_of_name) && name.split_whitespace().count() > 1
        };
        Ok(Traces {
            names: names.into_iter().flatten().filter(is_full).collect(),
            text: texts.join("\n"),
        })
    }

    /// Blots out the names that were the erased customer's alone, and what trainers copied from
    /// their mail alone. Returns how many values had either.
    pub(super) async fn blot_out_traces(&mut self, traces: Traces) -> Result<u64> {
        let mut count = 0;
        for StoredCorrection { id, content: mut correction, .. } in
            self.corrections::<Value>().await?
        {
            let field = match correction["kind"].as_str() {
                Some("retire") => "text",
                Some("private" | "own") => "value",
                Some("replace") => "old",
                _ => continue,
            };
            let Some(copied) = correction[field].as_str().filter(|it| traces.text.contains(it))
            else {
                continue;
            };
            let sql = "SELECT 1 FROM messages WHERE REPLACE(LOWER(body), LOWER($1), '') <> LOWER(body) LIMIT 1";
            if query(sql).bind(copied).fetch_all(&mut *self.sql).await?.is_empty() {
                correction[field] = "***".into();
                self.rewrite_correction(id, &correction).await?;
                count += 1;
            }
        }
        for name in traces.names {
            let sql = "SELECT (SELECT COUNT(*) FROM messages WHERE LOWER(name) = LOWER($1))
                    + (SELECT COUNT(*) FROM decisions WHERE LOWER(operator) = LOWER($1)),
                (SELECT COUNT(*) FROM messages
                    WHERE REPLACE(LOWER(body), LOWER($1), '') <> LOWER(body))";
            let (namesakes, naming): (i64, i64) =
                query_as(sql).bind(&name).fetch_one(&mut *self.sql).await?;
            if namesakes == 0 && naming <= MOST_NAMING_MESSAGES {
                count += self.blot_out(&Mention::new(&name.to_lowercase())).await?;
            }
        }
        Ok(count)
    }

    /// Removes the stored suggestions and drafts that quote the messages in `doomed`.
    pub(super) async fn erase_quotations(&mut self) -> Result<()> {
        let sql = "SELECT id FROM pairs WHERE request IN (SELECT id FROM doomed)";
        let pairs: Vec<i64> = query_scalar(sql).fetch_all(&mut *self.sql).await?;
        let sql =
            "SELECT body FROM messages WHERE author = 'staff' AND id IN (SELECT id FROM doomed)";
        let replies: Vec<String> = query_scalar(sql).fetch_all(&mut *self.sql).await?;
        let doomed = Doomed { pairs: pairs.into_iter().collect(), replies: replies.join("\n") };
        for (select, erase) in [
            (
                "SELECT id, shown FROM decisions WHERE shown IS NOT NULL",
                "UPDATE decisions SET shown = NULL WHERE id = $1 AND shown = $2",
            ),
            (
                "SELECT request, content FROM drafts",
                "DELETE FROM drafts WHERE request = $1 AND content = $2",
            ),
            (
                "SELECT request, content FROM model_drafts",
                "DELETE FROM model_drafts WHERE request = $1 AND content = $2",
            ),
            (
                "SELECT decision, draft FROM outbox WHERE draft <> ''",
                "UPDATE outbox SET draft = '' WHERE decision = $1 AND draft = $2",
            ),
        ] {
            let (mut rows, mut found) = (query(select).fetch(&mut *self.sql), Vec::new());
            while let Some(row) = rows.try_next().await? {
                let (key, json): (i64, String) = (row.try_get(0)?, row.try_get(1)?);
                if doomed.is_quoted_in(&serde_json::from_str(&json)?) {
                    found.push((key, json));
                }
            }
            drop(rows);
            for (key, json) in found {
                query(erase).bind(key).bind(json).execute(&mut *self.sql).await?;
            }
        }
        Ok(())
    }

    /// Overwrites an address in every column of every table. Returns how many values had it.
    pub(super) async fn blot_out(&mut self, mention: &Mention) -> Result<u64> {
        let mut count = 0;
        for table in &self.database.tables(&mut self.sql).await? {
            let Some(select) = table.select_like(&mention.like) else { continue };
            let (mut rows, mut found) = (select.fetch(&mut *self.sql), Vec::new());
            while let Some(row) = rows.try_next().await? {
                let cells = table.cells(&row)?;
                for (old, (column, _)) in cells.iter().zip(&table.columns) {
                    let new = match old {
                        Cell::Text(Some(text)) => mention
                            .blotted(text.as_bytes())
                            .map(|new| Cell::Text(Some(String::from_utf8_lossy(&new).into()))),
                        Cell::Blob(Some(bytes)) => {
                            mention.blotted(bytes).map(|new| Cell::Blob(Some(new)))
                        }
                        _ => None,
                    };
                    found.extend(new.map(|new| (column, [new, cells[0].clone(), old.clone()])));
                }
            }
            drop(rows);
            let (name, key) = (table.name, &table.columns[0].0);
            for (column, cells) in found {
                let sql =
                    format!("UPDATE {name} SET {column} = $1 WHERE {key} = $2 AND {column} = $3");
                let statement = cells
                    .into_iter()
                    .fold(query(AssertSqlSafe(sql)), |all, cell| cell.bind_to(all));
                count += statement.execute(&mut *self.sql).await?.rows_affected();
            }
        }
        Ok(count)
    }
}
