//! Finds the customer in the fields of a contact form that names nobody in Reply-To.

use super::{Mailbox, Staff, header_blocks::mailbox_in};
use crate::pattern::{Pattern, pattern};

/// A form's fields are looked for in this many lines.
const MOST_LINES: usize = 200;

/// A label, which may have "your" before it, and then the value or the end of the line.
macro_rules! field {
    ($labels:literal) => {
        pattern!(concat!(
            r"(?ix) ^ [\W_]* (?: (?: your | customer | contact | sender | ihre? | deine? | votre | vos | su | tu | seu | sua
                | o\ seu | il\ tuo | la\ tua | uw | je | jouw | din | ditt? | tw[oó]ja? | twoje | ваше? | ваша ) \s+ )? (?:",
            $labels,
            r") (?: [\s*]* (?: $ | (?<mark> [:：=\]】|] ) ) | \s ) [\s*:：]* (?<value> .* ) $"
        ))
    };
}

static EMAIL: Pattern = field!(
    r"e-?\ ?mail (?: [-\ ]? (?: address | adresse | adres | adress | cím ) )? | mail (?:adresse)? | from | von | de | da | van
    | absender | reply-to | adresse\ (?: e-?mail | courriel | électronique | de\ messagerie | mail ) | courriel
    | (?: dirección\ de\ )? correo (?: \ electrónico )? | (?: indirizzo | endereço\ de | adres | adresa\ de ) \ e-?mail
    | e-?post (?: adresse? | a )? | sähköposti (?:osoite)? | (?: эл\. | электронная ) \ почта | почта
    | メール (?:アドレス)? | eメール | 电子邮[件箱] | 邮箱 | 電子郵件 | 이메일 (?:\ ?주소)?"
);
/// The labels of an address that a mail's own header has too.
static HEADER: Pattern = field!("from | von | de | da | van | reply-to");
static NAME: Pattern = field!(
    r"(?: full | first | vor ) \ ?name | name | nom (?: \ complet )? | prénom | nombre (?: \ completo )? | nome (?: \ completo )?
    | (?:voor)?naam | namn | navn | nimi | imię (?: \ i\ nazwisko )? | jméno | név | ad\ soyad | имя
    | お?名前 | 氏名 | 姓名 | 이름 | 성명"
);
static MESSAGE: Pattern = field!(
    r"message (?: \ body )? | comments? | enquiry | inquiry | question | nachricht (?:entext)? | mitteilung | anfrage | anliegen
    | kommentar | demande | commentaire | corps\ du\ message | mensaje | consulta | comentarios? | messaggio | richiesta
    | mensagem | bericht | vraag | opmerking | meddelande | melding | besked | viesti | wiadomość | treść | zpráva | üzenet
    | mesaj | сообщение | вопрос | (?:お問い?合わ?せ)? 内容 | メッセージ (?:本文)? | 本文 | 留言 | 消息 | 문의\ ?내용 | 내용"
);

/// What a form says of its author.
#[derive(Debug)]
pub(super) struct Form {
    pub author: Mailbox,
    /// It has a field for a message, as a notice of an order or a person's own mail has not.
    pub has_message: bool,
    /// Its address stands as in a mail that someone has pasted under words of their own.
    pub looks_pasted: bool,
}

/// Each value under a label: on its line or, if there is none there, on the next.
fn values<'a>(lines: &'a [&str], label: &'a Pattern) -> impl Iterator<Item = (&'a str, bool)> {
    lines.iter().enumerate().filter_map(|(at, line)| {
        let found = label.captures(line)?;
        match found.name("value")?.as_str() {
            "" => Some((*lines.get(at + 1)?, true)),
            value => Some((value, found.name("mark").is_some())),
        }
    })
}

pub(super) fn read(text: &str, sender: &str, staff: &Staff) -> Option<Form> {
    if !text.contains('@') {
        return None;
    }
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take(MOST_LINES).collect();
    // Only a line with an address, or the one above it, can be that field.
    let near = (0..lines.len()).filter(|&at| lines[at].contains('@') && lines[at].len() < 300);
    let mut addresses = near.flat_map(|at| values(&lines[at.saturating_sub(1)..=at], &EMAIL));
    let (mut author, is_marked) = addresses.find_map(|(value, is_marked)| {
        let found = mailbox_in(value)?;
        // A sentence that happens to begin with "Email" is no field.
        let is_whole = value.split_whitespace().count() <= if is_marked { 6 } else { 2 }
            && value.split_whitespace().all(|word| is_marked || word.contains('@'))
            && (is_marked || found.name.is_none());
        let is_other = found.address != sender && !staff.include(&found.address);
        (is_whole && is_other).then_some((found, is_marked))
    })?;
    // The cells of an HTML table have no colon between them, so then no label needs one.
    let field = |label| values(&lines, label).find(|&(_, marked)| marked || !is_marked);
    let name = field(&NAME)
        .map(|(name, _)| name)
        .filter(|name| name.len() < 80 && !name.contains(['@', ':']));
    author.name = name.map(str::to_owned).or(author.name);
    let is_header =
        |line: &&str| HEADER.is_match(line) && line.to_lowercase().contains(&author.address);
    let looks_pasted = lines.iter().position(is_header).is_some_and(|at| at > 0);
    Some(Form { author, has_message: field(&MESSAGE).is_some(), looks_pasted })
}
