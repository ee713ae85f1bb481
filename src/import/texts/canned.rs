//! Canned replies: Zendesk's macros, Zammad's text modules, Help Scout's saved replies,
//! Freshdesk's canned responses, and what `answers propose` and `answers list` print.

use std::path::Path;

use serde_json::Value;

use super::{
    Headings, Holder, Markup, Row, TextOptions, Texts, filled, markup, read, without_extension,
};
use crate::{import::Reason, records::NewAnswer};

const HEADINGS: Headings = Headings {
    names: "name title macro macroname macrotitle responsetitle responsename replyname templatename \
        shortcut label subject topic titel nom titre nombre titulo",
    texts: "text contenthtml content answer reply response cannedresponse cannedreply savedreply \
        replytext responsetext body message template comment commentvalue commentvaluehtml \
        macrotext html actions antwort inhalt texte réponse texto respuesta",
};
const EXAMPLES: &str = "examples example examplerequests requests request questions question";

/// The canned replies in a table, in a text file, or in a folder of either.
pub fn canned_replies(path: &Path, options: &TextOptions) -> Texts<NewAnswer> {
    read(path, options, HEADINGS, |holder| match holder {
        Holder::Row(row) => of_row(&row),
        Holder::File { path, markup, content } => {
            let text = match markup {
                Markup::Plain => content,
                Markup::Markdown => markup::from_markdown(markup::front_matter(&content).1, None),
                Markup::Html => crate::mail::html_to_text(&content),
            };
            let name = without_extension(&path).replace(['-', '_'], " ").replace('/', " / ");
            Ok(Some(NewAnswer { name, text: filled(text)?, examples: Vec::new() }))
        }
    })
}

fn of_row(row: &Row) -> Result<Option<NewAnswer>, Reason> {
    let text = match row.get("actions") {
        Some(Value::Array(actions)) if row.text.is_empty() => match public_comment(actions) {
            Some(comment) => comment,
            None => return Ok(None),
        },
        _ => &row.text,
    };
    let examples = match row.get(EXAMPLES) {
        Some(Value::Array(examples)) => examples.iter().map(example).collect(),
        Some(Value::String(lines)) => lines.lines().map(str::to_owned).collect(),
        _ => Vec::new(),
    };
    // The product's own output is plain text, whatever it may look like.
    let is_own = row.get("examples").is_some_and(Value::is_array);
    let text = filled(if is_own { text.to_owned() } else { markup::from_cell(text) })?;
    Ok(Some(NewAnswer { name: row.name.trim().to_owned(), text, examples }))
}

/// What a Zendesk macro tells the customer. Many only set fields, or add an internal note.
fn public_comment(actions: &[Value]) -> Option<&str> {
    let value =
        |field: &str| Some(&actions.iter().find(|action| action["field"] == field)?["value"]);
    if value("comment_mode_is_public").is_some_and(|public| public == "false" || public == false) {
        return None;
    }
    // A comment may come after the channel that it is for.
    let comment = value("comment_value_html").or(value("comment_value"))?;
    comment.as_array().map_or(Some(comment), |parts| parts.last())?.as_str()
}

fn example(request: &Value) -> String {
    let parts = [request, &request["subject"], &request["request"], &request["text"]];
    parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join("\n")
}
