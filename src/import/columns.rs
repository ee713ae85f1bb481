//! Recognises what a table's columns hold, from their headings.

use super::{Options, Purpose, Reason};

/// What a column can hold. Earlier ones have the first choice of headings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// The desk's reply.
    Response,
    /// The customer's words or, with a message a row, anyone's.
    Text,
    /// The subject line.
    Subject,
    /// When the request or message was written.
    Date,
    /// The address of the customer or, with a message a row, of the author.
    Email,
    /// The name of the customer or, with a message a row, of the author.
    Author,
    /// The row's own id.
    Id,
    /// The ticket or thread that a message belongs to.
    Conversation,
    /// The id of the message that this one answers.
    Parent,
    /// Which side wrote a message. True means the customer.
    Role,
    /// True if staff wrote a message.
    FromStaff,
    /// Either the side that wrote a message or its author.
    Sender,
    /// True for a private note.
    Private,
    /// False for a private note.
    Public,
    /// The kind of message, which may say that it is a note.
    Kind,
    /// Who wrote the response.
    Agent,
    /// Whether the text is HTML.
    ContentType,
    /// True if the request continues a conversation.
    FollowUp,
    /// True if the response makes no sense without its quotations.
    NeedsQuotes,
}

/// Usual headings, the likeliest first, in lower case and without spaces or punctuation.
const HEADINGS: [(Column, &str); 19] = [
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

/// Where each kind of column is in one table.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    headings: Vec<String>,
    places: [Option<usize>; HEADINGS.len()],
}

impl Columns {
    /// Matches `headings` to those that the user named, and then to the usual ones.
    pub fn new(headings: Vec<String>, named: &[(Column, String)]) -> Self {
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
            let find = |form: fn(&str) -> &str| {
                usual.split(' ').find_map(|name| {
                    free.iter().position(|free| free.as_deref().map(form) == Some(name))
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
        Self { headings, places }
    }

    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    pub fn has(&self, column: Column) -> bool {
        self.places[column as usize].is_some()
    }

    /// Whether the column at a place holds the words of a request or a reply.
    pub fn holds_words(&self, at: usize) -> bool {
        [Column::Text, Column::Response]
            .iter()
            .any(|&column| self.places[column as usize] == Some(at))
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
        Reason::NoColumn {
            wanted: wanted.to_owned(),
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
    pub fn row(
        &self,
        mut cell: impl FnMut(usize) -> Result<String, Reason>,
    ) -> Result<Row, Reason> {
        let mut values = [const { None }; HEADINGS.len()];
        for (value, place) in values.iter_mut().zip(self.places) {
            let Some(mut text) = place.map(&mut cell).transpose()? else { continue };
            if text.contains(['\0', '\r']) {
                text = text.replace('\0', "").replace("\r\n", "\n").replace('\r', "\n");
            }
            *value = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        }
        let own_format =
            self.places[Column::Text as usize].is_some_and(|at| self.headings[at] == "request");
        Ok(Row { values, is_message: self.a_message_a_row(), own_format })
    }
}

/// One row's values, trimmed. An empty cell has none.
#[derive(Debug)]
pub(super) struct Row {
    values: [Option<String>; HEADINGS.len()],
    /// It is one message of a conversation.
    pub is_message: bool,
    /// It is in the shape that `export` writes, whose text is never HTML.
    pub own_format: bool,
}

impl Row {
    pub fn get(&self, column: Column) -> Option<&str> {
        self.values[column as usize].as_deref()
    }

    pub fn take(&mut self, column: Column) -> Option<String> {
        self.values[column as usize].take()
    }

    /// The value as yes or no, if it is one.
    pub fn flag(&self, column: Column) -> Option<bool> {
        match self.get(column)?.to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "1" | "1.0" | "wahr" | "vrai" | "ja" | "oui" => Some(true),
            "false" | "f" | "no" | "n" | "0" | "0.0" | "falsch" | "faux" | "nein" | "non" => {
                Some(false)
            }
            _ => None,
        }
    }
}

/// In lower case, with only its letters and digits.
pub(super) fn plain(heading: &str) -> String {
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
