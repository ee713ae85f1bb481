//! Recognises what a table's columns hold, from their headings.

use std::borrow::Cow;

use crate::import::{
    options::{Column, Options, Purpose},
    skipped::Reason,
};

/// Usual headings, the likeliest first, in lower case and without spaces or punctuation.
const HEADINGS: [(Column, &str); 21] = [
    (
        Column::Response,
        "response answer reply resolution solution agentmessage supportmessage staffmessage antwort \
         réponse reponse respuesta resposta risposta antwoord",
    ),
    (
        Column::Text,
        "request question inquiry enquiry query bodytext body plainbody message text content \
         description comment review complaint instruction issue problem htmlbody anfrage frage \
         nachricht demande pregunta consulta mensaje pergunta domanda vraag",
    ),
    (Column::Subject, "subject title summary betreff objet sujet asunto assunto oggetto onderwerp"),
    (
        Column::Date,
        "date createdat created createdtime createddate createdon datecreated creationdate timestamp \
         datetime at receivedat received sentat sent submittedat openedat opened datum fecha data",
    ),
    (
        Column::Email,
        "email customeremail requesteremail authoremail senderemail fromemail useremail \
         contactemail emailaddress fromaddress courriel correo",
    ),
    (
        Column::Author,
        "customer customername requester requestername author authorname from fromname sendername \
         username user name fullname contactname createdby authorid kunde client cliente klant",
    ),
    (Column::Id, "id messageid commentid articleid tweetid reviewid requestid"),
    (
        Column::Conversation,
        "conversationid ticketid threadid caseid ticketnumber casenumber conversation ticket thread",
    ),
    (
        Column::Parent,
        "inresponsetotweetid inresponseto inresponsetoid inreplyto inreplytoid inreplytostatusid \
         replytoid parentid parent",
    ),
    (
        Column::Role,
        "inbound incoming isinbound iscustomer fromcustomer role authorrole authortype senderrole \
         sendertype usertype direction speaker",
    ),
    (Column::FromStaff, "isstaff isagent fromstaff fromagent outbound outgoing"),
    (Column::Sender, "sender"),
    (Column::Private, "internal private isinternal isprivate isnote internalnote privatenote"),
    (Column::Public, "public ispublic"),
    (Column::Kind, "visibility messagetype parttype commenttype type kind"),
    (Column::Agent, "agent agentemail agentname answeredby responder assignee operator"),
    (Column::ContentType, "contenttype"),
    (Column::FollowUp, "followup"),
    (Column::NeedsQuotes, "needsquotes"),
    (Column::Recipients, "to toaddress toemail toemails recipient recipients"),
    (Column::Copies, "cc ccaddress ccemails"),
];

/// Given in place of a heading, this says that a table has no such column, whatever it seems.
const NO_COLUMN: &str = "none";

impl Column {
    fn option(self) -> &'static str {
        match self {
            Self::Response => "--response",
            Self::Subject => "--subject",
            Self::Date => "--date",
            Self::Email => "--email",
            Self::Author => "--customer",
            Self::Id => "--id",
            Self::Conversation => "--conversation",
            Self::Role => "--role",
            Self::Private => "--private",
            _ => "--request",
        }
    }
}

/// What a table's values show that its headings do not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Findings {
    pub misleading: Vec<Misleading>,
    /// The heading of a column of dates that is not called so.
    pub date: Option<String>,
}

/// A heading that promises one kind of column, above the values of another.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Misleading {
    pub column: Column,
    pub heading: String,
    pub example: String,
}

/// Where each kind of column is in one table.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    headings: Vec<String>,
    places: [Option<usize>; HEADINGS.len()],
    findings: Findings,
    /// By the headings alone, as format 1 read the table, if that differs.
    unchecked: Option<Box<Columns>>,
}

impl Columns {
    /// Matches `headings` to those that the user named, and then to the usual ones.
    pub fn new(headings: Vec<String>, named: &[(Column, String)]) -> Self {
        Self::placed(headings, named, Findings::default())
    }

    /// The same, but heeding what the values have shown.
    pub fn checked(headings: Vec<String>, named: &[(Column, String)], findings: &Findings) -> Self {
        let differs = *findings != Findings::default();
        let unchecked = differs.then(|| Box::new(Self::new(headings.clone(), named)));
        Self { unchecked, ..Self::placed(headings, named, findings.clone()) }
    }

    fn placed(headings: Vec<String>, named: &[(Column, String)], findings: Findings) -> Self {
        let mut free: Vec<_> = headings.iter().map(|heading| Some(plain(heading))).collect();
        let mut places = [None; HEADINGS.len()];
        for (column, name) in named {
            let exact = headings.iter().position(|heading| heading == name);
            places[*column as usize] =
                exact.or_else(|| free.iter().position(|free| *free == Some(plain(name))));
        }
        places.iter().flatten().for_each(|&place| free[place] = None);
        for (column, usual) in HEADINGS {
            if named.iter().any(|(named, _)| *named == column) {
                continue;
            }
            let misleads = |at: usize| {
                findings
                    .misleading
                    .iter()
                    .any(|one| one.column == column && one.heading == headings[at])
            };
            let find = |form: fn(&str) -> &str| {
                usual.split(' ').find_map(|name| {
                    (0..free.len())
                        .find(|&at| free[at].as_deref().map(form) == Some(name) && !misleads(at))
                })
            };
            let loosely = || match column {
                Column::Response | Column::Text | Column::Subject => find(stem),
                Column::Private | Column::Public => find(privacy),
                _ => None,
            };
            let place = find(|name| name).or_else(loosely);
            if let Some(place) = place {
                (places[column as usize], free[place]) = (Some(place), None);
            }
        }
        if let Some(date) = &findings.date {
            places[Column::Date as usize] = headings.iter().position(|heading| heading == date);
        }
        Self { headings, places, findings, unchecked: None }
    }

    pub fn place(&self, column: Column) -> Option<usize> {
        self.places[column as usize]
    }

    /// Whether the column at a place has been given a meaning.
    pub fn is_used(&self, at: usize) -> bool {
        self.places.contains(&Some(at))
    }

    /// Whether it is in the shape that `export` writes.
    pub fn is_own_format(&self) -> bool {
        self.place(Column::Text).is_some_and(|at| self.headings[at] == "request")
    }

    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    pub fn has(&self, column: Column) -> bool {
        self.place(column).is_some()
    }

    /// Whether the column at a place holds the words of a request or a reply.
    pub fn holds_words(&self, at: usize) -> bool {
        [self.place(Column::Text), self.place(Column::Response)].contains(&Some(at))
    }

    /// How many of the headings mean something.
    pub fn recognised(&self) -> usize {
        self.places.iter().flatten().count()
    }

    /// Whether a row is one message of a conversation, and not a request with its reply.
    pub fn a_message_a_row(&self) -> bool {
        let any = |columns: &[Column]| columns.iter().any(|&column| self.has(column));
        !self.has(Column::Response)
            && any(&[Column::Conversation, Column::Parent])
            && any(&[
                Column::Role,
                Column::FromStaff,
                Column::Sender,
                Column::Author,
                Column::Email,
            ])
    }

    /// Checks that a table with these headings can serve the purpose.
    pub fn check(&self, options: &Options) -> Result<(), Reason> {
        if let Some((column, name)) =
            options.columns.iter().find(|(column, name)| !self.has(*column) && name != NO_COLUMN)
        {
            return Err(self.lack(*column, &format!("the heading {name:?}")));
        }
        let replies = self.has(Column::Response) || self.a_message_a_row();
        match (self.has(Column::Text), replies || options.purpose == Purpose::Requests) {
            (true, true) => Ok(()),
            (true, false) => Err(self.lack(Column::Response, "the replies")),
            (false, true) => Err(self.lack(Column::Text, "the requests")),
            (false, false) => Err(Reason::NoColumn {
                wanted: "the requests or the replies".to_owned(),
                option: "--request COLUMN --response",
                found: self.listed(),
            }),
        }
    }

    pub fn lack(&self, column: Column, wanted: &str) -> Reason {
        let misleading = self.findings.misleading.iter().find(|one| one.column == column);
        let but = misleading
            .map(|one| format!(" ({:?} has only values such as {:?})", one.heading, one.example));
        Reason::NoColumn {
            wanted: wanted.to_owned() + &but.unwrap_or_default(),
            option: column.option(),
            found: self.listed(),
        }
    }

    fn listed(&self) -> String {
        let shown = self.headings.iter().filter(|heading| !heading.is_empty()).take(60);
        let shown =
            shown.map(|heading| format!("{:?}", heading.chars().take(40).collect::<String>()));
        shown.collect::<Vec<_>>().join(", ")
    }

    /// Picks a row's values, given a way to take the cell at a place.
    pub fn row<'a>(
        &self,
        cell: &dyn Fn(usize) -> Result<Cow<'a, str>, Reason>,
    ) -> Result<Row, Reason> {
        let mut values = [const { None }; HEADINGS.len()];
        for (value, place) in values.iter_mut().zip(self.places) {
            let Some(mut text) = place.map(cell).transpose()? else { continue };
            if memchr::memchr2(b'\0', b'\r', text.as_bytes()).is_some() {
                text = text.replace('\0', "").replace("\r\n", "\n").replace('\r', "\n").into();
            }
            *value = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        }
        Ok(Row {
            values,
            is_message: self.a_message_a_row(),
            own_format: self.is_own_format(),
            date_is_guess: self.findings.date.is_some(),
            unchecked: self
                .unchecked
                .as_ref()
                .and_then(|columns| columns.row(cell).ok())
                .map(Box::new),
        })
    }
}

/// One row's values, trimmed. An empty cell has none.
#[derive(Clone, Debug)]
pub(super) struct Row {
    values: [Option<String>; HEADINGS.len()],
    /// It is one message of a conversation.
    pub is_message: bool,
    /// It is in the shape that `export` writes, whose text is never HTML.
    pub own_format: bool,
    /// Its date column was found by its values, so a date that cannot be read costs only itself.
    pub date_is_guess: bool,
    /// The row as format 1 read it, if that differs.
    pub unchecked: Option<Box<Row>>,
}

impl Row {
    pub fn get(&self, column: Column) -> Option<&str> {
        self.values[column as usize].as_deref()
    }

    pub fn take(&mut self, column: Column) -> Option<String> {
        self.values[column as usize].take()
    }

    pub fn truncate(&mut self, column: Column, length: usize) {
        self.values[column as usize].iter_mut().for_each(|value| value.truncate(length));
    }

    /// The value as yes or no, if it is one.
    pub fn flag(&self, column: Column) -> Option<bool> {
        flag(self.get(column)?)
    }
}

/// A value as yes or no, if it is one.
pub(in crate::import) fn flag(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" | "1.0" | "wahr" | "vrai" | "ja" | "oui" => Some(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" | "falsch" | "faux" | "nein" | "non" => {
            Some(false)
        }
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Customer,
    Staff,
    /// The ticket system itself, or staff among themselves.
    Hidden,
}

pub(super) fn side(word: &str) -> Option<Side> {
    match plain(word).as_str() {
        "customer" | "client" | "user" | "enduser" | "requester" | "contact" | "visitor"
        | "lead" | "in" | "inbound" | "incoming" | "received" | "kunde" => Some(Side::Customer),
        "agent" | "staff" | "admin" | "support" | "operator" | "team" | "teammate"
        | "assistant" | "out" | "outbound" | "outgoing" | "sent" => Some(Side::Staff),
        "system" | "bot" | "automation" | "trigger" | "activity" | "note" | "internal"
        | "private" | "internalnote" | "privatenote" => Some(Side::Hidden),
        _ => None,
    }
}

/// In lower case, with only its letters and digits.
pub(in crate::import) fn plain(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// "customerquestiontext" is a "question".
fn stem(heading: &str) -> &str {
    const BEFORE: [&str; 12] = [
        "customer",
        "user",
        "client",
        "ticket",
        "email",
        "agent",
        "support",
        "staff",
        "our",
        "first",
        "developer",
        "company",
    ];
    const AFTER: [&str; 4] = ["text", "body", "content", "message"];
    let rest = BEFORE.iter().find_map(|word| heading.strip_prefix(word)).unwrap_or(heading);
    let stem = AFTER.iter().find_map(|word| rest.strip_suffix(word));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(rest)
}

/// To miss a column of this kind would be to learn private notes, so any mention counts.
fn privacy(heading: &str) -> &str {
    let word = ["private", "internal", "public"].into_iter().find(|word| heading.contains(word));
    word.filter(|_| !heading.ends_with("id") && !heading.contains("publicat")).unwrap_or(heading)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(headings: &str, named: &[(Column, String)]) -> Columns {
        Columns::new(headings.split(',').map(str::to_owned).collect(), named)
    }

    #[test]
    fn headings_are_recognised_in_any_case_and_with_qualifiers() {
        let found = columns("Ticket Subject,Customer Question,Agent Reply Text,E-Mail", &[]);
        let places = [Column::Subject, Column::Text, Column::Response, Column::Email];
        assert_eq!(places.map(|column| found.places[column as usize]), [0, 1, 2, 3].map(Some));
    }

    #[test]
    fn a_named_column_wins_over_a_usual_one() {
        let found = columns("body,Email,answer", &[(Column::Text, "email".into())]);
        assert_eq!(found.places[Column::Text as usize], Some(1));
        assert!(!found.has(Column::Email));
    }

    #[test]
    fn a_misleading_heading_can_be_ignored() {
        let options =
            Options { columns: vec![(Column::Date, "none".into())], ..Options::default() };
        let found = columns("sent,body,answer", &options.columns);
        assert!(found.check(&options).is_ok() && !found.has(Column::Date));
    }

    #[test]
    fn a_missing_column_is_reported_with_the_headings_and_the_option() {
        let error =
            columns("body,outcome", &[]).check(&Options::default()).unwrap_err().to_string();
        assert!(error.contains(r#""body", "outcome""#) && error.contains("--response"), "{error}");
    }
}
