//! Outlook's own CSV, which has a mail a row with no date and no ids. Each row is written out as the
//! mail that it was, and its quoted history says which mail it answers.

use super::columns::Columns;
use crate::{
    import::options::Column,
    mail::{
        Stance,
        cutting::{Setting, cut, quoted_message},
        is_from_label, stance, topic,
    },
    pattern::{Pattern, pattern},
};

/// So many of a message's first words tell it from others with its subject.
const OPENING_WORDS: usize = 12;

/// The columns of From, To or Cc.
#[derive(Clone, Copy)]
struct People {
    names: usize,
    addresses: usize,
}

/// Where the fields are. Outlook heads its people like `From: (Name)` in every language, and unless
/// the columns are rearranged, the subject, the body, From, To and Cc come in that order.
pub(super) struct Mails {
    subject: usize,
    body: usize,
    from: People,
    recipients: [Option<People>; 2],
}

impl Mails {
    pub fn find(headings: &[String]) -> Option<Self> {
        static PERSON: Pattern = pattern!(r"^(.+?) ?[:：] ?[(（](.+)[)）]$");
        static ADDRESS: Pattern =
            pattern!(r"(?i)add?res|direcci|indirizzo|endere|osoite|адрес|アドレス|地址");
        static NAME: Pattern = pattern!(r"(?i)^(na+m|nom|navn|nimi|naz|имя|名|姓)");
        let mut groups: Vec<(String, Vec<usize>)> = Vec::new();
        for (at, found) in headings.iter().map(|heading| PERSON.captures(heading)).enumerate() {
            let Some(label) = found.map(|found| found[1].to_lowercase()) else { continue };
            match groups.iter_mut().find(|(known, _)| *known == label) {
                Some((_, columns)) => columns.push(at),
                None => groups.push((label, vec![at])),
            }
        }
        let rank = |label: &str| match label {
            _ if is_from_label(label) => 0,
            "cc" => 2,
            "bcc" | "cci" | "cco" | "ccn" => 3,
            _ => 1,
        };
        groups.sort_by_key(|(label, _)| rank(label));
        let people = |group: usize| {
            let columns = &groups.get(group).filter(|(label, _)| rank(label) < 3)?.1;
            let is_about = |kind: &Pattern, at: usize| {
                PERSON.captures(&headings[at]).is_some_and(|it| kind.is_match(&it[2]))
            };
            let find = |kind, usual| {
                columns.iter().find(|&&at| is_about(kind, at)).or(columns.get(usual)).copied()
            };
            Some(People { names: find(&NAME, 0)?, addresses: find(&ADDRESS, 1)? })
        };
        let (from, to) = (people(0)?, people(1)?);
        let columns = Columns::new(headings.to_vec(), &[]);
        let place = |column, before| columns.place(column).or(from.names.checked_sub(before));
        let (subject, body) = (place(Column::Subject, 2)?, place(Column::Text, 1)?);
        Some(Self { subject, body, from, recipients: [Some(to), people(2)] })
    }

    pub fn mail(&self, cells: &[String]) -> Vec<u8> {
        let cell = |at: usize| cells.get(at).map_or("", String::as_str);
        let line = |at| cell(at).replace('\0', "").split_whitespace().collect::<Vec<_>>().join(" ");
        let (subject, body) = (line(self.subject), cell(self.body).replace("\r\n", "\n"));
        let (name, address) =
            (line(self.from.names).replace(['"', '\\'], ""), line(self.from.addresses));
        let mut headers = match address.contains('@') {
            true => format!("From: \"{name}\" <{address}>\n"),
            // An Exchange account, which is how `readpst` would have written it.
            false => format!("From: \"{name}\" <unknown>\nX-libpst-forensic-sender: {address}\n"),
        };
        for (header, people) in ["To", "Cc"].into_iter().zip(self.recipients) {
            let Some(People { names, addresses }) = people else { continue };
            let (names, addresses) = (line(names), line(addresses));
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
