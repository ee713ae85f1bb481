//! Flattens a ticket that holds its messages, as Zendesk's does, into a message a row.

use serde_json::{Value, json};

use crate::{
    import::readers::json::Object,
    pattern::{Pattern, pattern},
};

/// The keys under which a ticket holds its messages.
const MESSAGE_LISTS: [&str; 3] = ["comments", "articles", "messages"];

/// A ticket's messages, each with the ticket's id and subject. Any other object stays as it is.
pub(super) fn messages(mut object: Object) -> Vec<Object> {
    let is_list =
        |value: &Value| value.as_array().is_some_and(|all| all.iter().all(Value::is_object));
    let list = MESSAGE_LISTS.into_iter().find(|key| object.get(*key).is_some_and(is_list));
    let list = list.filter(|_| !object.contains_key("request") && !object.contains_key("response"));
    let Some(Value::Array(mut messages)) = list.and_then(|key| object.remove(key)) else {
        return vec![object];
    };
    let ticket = Value::Object(object);
    let requester = person_id(&ticket, "requester");
    if requester.is_some() && lacks_description(&ticket, &messages) {
        let (body, date) = (&ticket["description"], &ticket["created_at"]);
        messages.insert(0, json!({"author_id": requester, "body": body, "created_at": date}));
    }
    if messages.is_empty() {
        return ticket.as_object().cloned().into_iter().collect();
    }
    let id = ["id", "ticket_id", "number"].into_iter().find_map(|key| ticket.get(key).cloned());
    let id = id.unwrap_or_else(|| {
        blake3::hash(json!(messages).to_string().as_bytes()).to_hex()[..12].into()
    });
    let subject = ticket.get("subject").or(ticket.get("title"));
    let is_private = |message: &&Value| message["public"] == false;
    let insiders: Vec<_> =
        messages.iter().filter(is_private).filter_map(|it| person_id(it, "author")).collect();
    let flatten = |mut message: Value| {
        if let Some(requester) = &requester {
            add_author(&mut message, &ticket, requester, &insiders);
        }
        let Value::Object(mut message) = message else { return None };
        message.entry("ticket_id").or_insert_with(|| id.clone());
        if message.get("subject").is_none_or(Value::is_null) {
            message.insert("subject".into(), json!(subject));
        }
        Some(message)
    };
    messages.into_iter().filter_map(flatten).collect()
}

/// Ids come as numbers or as text.
fn id_text(id: &Value) -> Option<String> {
    id.as_str().map(str::to_owned).or_else(|| id.as_number().map(ToString::to_string))
}

/// People come as `requester_id` or as `requester: {id}`.
fn person_id(holder: &Value, key: &str) -> Option<String> {
    id_text(&holder[format!("{key}_id")]).or_else(|| id_text(&holder[key]["id"]))
}

/// The description repeats the first comment, unless the export has left that comment out.
fn lacks_description(ticket: &Value, messages: &[Value]) -> bool {
    let words =
        |text: &Value| text.as_str().unwrap_or_default().split_whitespace().collect::<String>();
    let description = words(&ticket["description"]);
    let repeats = |message: &Value| {
        ["body", "plain_body"].iter().any(|key| words(&message[key]) == description)
    };
    let opens = |first: &Value| person_id(first, "author") == person_id(ticket, "requester");
    !description.is_empty() && !messages.iter().any(repeats) && !messages.first().is_some_and(opens)
}

/// Zendesk writes these itself, in an agent's name and in public.
fn is_notice(message: &Value) -> bool {
    static MERGED: Pattern =
        pattern!(r"\A(This request|Requests? #[0-9]+.{0,300}) (was|were) closed and merged into ");
    matches!(message["via"]["channel"].as_str(), Some("rule" | "system"))
        || message["via"]["source"]["rel"] == "merge"
        || message["body"].as_str().is_some_and(|body| MERGED.is_match(body))
}

/// Zendesk names a comment's author only by id, so the ticket must say which side that is.
/// `insiders` have written its private comments.
fn add_author(message: &mut Value, ticket: &Value, requester: &str, insiders: &[String]) {
    let Some(author) = person_id(message, "author") else { return };
    let is_author =
        |one: &&Value| id_text(one).or_else(|| id_text(&one["id"])).as_ref() == Some(&author);
    let listed = |keys: &[&str]| {
        keys.iter().filter_map(|key| ticket[key].as_array()).flatten().find(is_author)
    };
    let named = ["requester", "assignee", "submitter"].iter().map(|key| &ticket[key]);
    let person = named.filter(|one| one.is_object()).find(is_author);
    let person = person.or_else(|| listed(&["users", "collaborator", "collaborators"]));
    let person = person.unwrap_or(&message["author"]).clone();
    let copied = listed(&["collaborator_ids", "email_cc_ids", "collaborator", "collaborators"]);
    let assignee = person_id(ticket, "assignee");
    let role = match person["role"].as_str() {
        _ if author == "-1" || is_notice(message) => "system",
        _ if author == requester => "customer",
        Some(role) => role,
        None if assignee.as_ref() == Some(&author) || insiders.contains(&author) => "agent",
        // Anyone to whom a ticket's mail is passed on can write into it.
        None if copied.is_some() || assignee.is_some() && message["via"]["channel"] == "email" => {
            "customer"
        }
        None => "agent",
    };
    message["role"] = role.into();
    message["author_name"] = person["name"].clone();
    message["author_email"] = match &person["email"] {
        Value::Null if role == "customer" => message["via"]["source"]["from"]["address"].clone(),
        email => email.clone(),
    };
}
