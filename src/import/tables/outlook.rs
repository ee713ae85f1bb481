//! Outlook's own CSV, which has a mail a row with no date and no ids. Each row is written out as the
//! mail that it was, and its quoted history says which mail it answers.

use crate::{
    mail::{
        Stance,
        cutting::{Setting, cut, quoted_message},
        stance, topic,
    },
    printable,
};

/// So many of a message's first words tell it from others with its subject.
const OPENING_WORDS: usize = 12;

/// Where the fields are. In every language, the subject and the body come first, and then a name,
/// an address and a type for each of From, To and Cc, headed like `From: (Name)`.
pub(super) struct Mails {
    people: usize,
}

impl Mails {
    pub fn find(headings: &[String]) -> Option<Self> {
        let is_person =
            |heading: &String| heading.contains([':', '：']) && heading.ends_with([')', '）']);
        let people = headings.iter().position(is_person).filter(|&at| at >= 2)?;
        headings.get(people..people + 6)?.iter().all(is_person).then_some(Self { people })
    }

    pub fn mail(&self, cells: &[String]) -> Vec<u8> {
        let cell = |at: usize| cells.get(at).map_or("", String::as_str);
        let line = |at| printable::line(cell(at), usize::MAX);
        let (subject, body) = (line(self.people - 2), cell(self.people - 1).replace("\r\n", "\n"));
        let (name, address) = (line(self.people).replace(['"', '\\'], ""), line(self.people + 1));
        let mut headers = match address.contains('@') {
            true => format!("From: \"{name}\" <{address}>\n"),
            // An Exchange account, which is how `readpst` would have written it.
            false => format!("From: \"{name}\" <unknown>\nX-libpst-forensic-sender: {address}\n"),
        };
        for (header, at) in [("To", self.people + 3), ("Cc", self.people + 6)] {
            let (names, addresses) = (line(at), line(at + 1));
            let outside: Vec<_> = addresses.split(';').filter(|one| one.contains('@')).collect();
            let list = if outside.is_empty() { names } else { outside.join(", ") };
            headers += &format!("{header}: {list}\n");
        }
        let id = |text: &str, stance| {
            let own = cut(text, &Setting { stance, subject: &subject, list: None }).text;
            let words: Vec<_> = own.split_whitespace().take(OPENING_WORDS).collect();
            let hash = blake3::hash(format!("{}\n{}", topic(&subject), words.join(" ")).as_bytes());
            format!("<{}@outlook-csv.invalid>", &hash.to_hex()[..24])
        };
        let quoted = quoted_message(&body, &subject);
        headers += &format!("Message-ID: {}\n", id(&body, stance(&subject, quoted.is_some())));
        if let Some(quoted) = quoted {
            headers += &format!("In-Reply-To: {}\n", id(&quoted, Stance::Reply));
        }
        format!("{headers}Subject: {subject}\nContent-Type: text/plain; charset=utf-8\n\n{body}\n")
            .into_bytes()
    }
}
