//! Recognises the lines with which mail programs introduce an earlier message.

use crate::pattern::{Pattern, pattern};

/// Programs wrap an attribution over at most this many lines.
const MAX_LINES: usize = 3;

/// A longer line is prose, whatever it holds.
const MAX_LINE_BYTES: usize = 400;

static WROTE: Pattern = pattern!(
    r"(?ix) (?: ^ | [^\p{L}] ) (?: wrote | writes | schrieb | schreibt | écrit | escribió | escriu
        | escreveu | scritto | schreef | geschreven | skrev | skrifaði | kirjoitti | kirjutas | napisał\S*
        | pisze | napsal\S* | napísal\S* | írta | scris | yazdı | έγραψε | написал\S* | написа | пишет
        | пише | написав | menulis | viết | כתב\S* | كتب ) (?: [^\p{L}] | $ )
      | 写道 | 寫道 | 書きました | のメール | のメッセージ | 작성 | เขียนว่า"
);
static OPENER: Pattern = pattern!(
    r"(?x) ^ [-\s]* (?: (?: On | At | Am | Le | El | Il | Op | Em | Den | Dne | Dňa | Dnia | W\ dniu | På | Pe | Στις
        | Pada | Vào | בתאריך | في ) \s | 在 | [0-9] | (?: \S \s )? \p{L}{2,12} [.,]* \s [0-9] )"
);
static DATE: Pattern =
    pattern!(r"(?:^|[^0-9])(?:19|20)[0-9]{2}(?:[^0-9]|$)|[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{2}");
static TIME: Pattern =
    pattern!(r"[0-9][:h][0-5][0-9]|(?:kl|klo|alle|um)\.? [0-9]{1,2}\.[0-5][0-9]");
/// List archives spell out the `@`.
static ADDRESS: Pattern = pattern!(r"(?:[A-Za-z0-9]@|<\S+ at )[A-Za-z0-9-]+\.[A-Za-z]");

static ORIGINAL: Pattern = pattern!(
    r"(?ix) ^ [-_=]{2,} \s* (?: original\ (?:message|e?-?mail|appointment) | original | reply\ message
        | ursprüngliche\ nachricht | original-?nachricht | message\ d['’]origine | (?:message|mail)\ original
        | mensaje\ original | mensagem\ original | messaggio\ originale | oorspronkelijk\ bericht
        | origineel\ bericht | ursprungligt\ meddelande | originalmeddelande | oprindelig\ meddelelse
        | opprinnelig\ melding | alkuperäinen\ viesti | oryginalna\ wiadomość | wiadomość\ oryginalna
        | původní\ (?:zpráva|e-mail) | исходное\ сообщение | 原始邮件 | 原始郵件 | 元のメッセージ | 원본\ 메시지 )
      \s* [-_=]{2,} $
    | ^ [\#\-=\s]+ (?:please\ )? (?:type\ your\ reply|reply|write) \ above\ this\ line [\#\-=.\s]* $"
);
static FORWARDED: Pattern = pattern!(
    r"(?ix) ^ (?: [-_=]{2,} \s* | (?:begin|anfang\ der|début\ du|inicio\ del?|início\ da) \s )
      (?: forwarded\ message | weitergeleiteten?\ nachricht | message\ (?:transféré|réexpédié)
        | mensaje\ reenviado | mensagem\ (?:re)?encaminhada | messaggio\ inoltrato | doorgestuurd\ bericht
        | vidarebefordrat\ meddelande | videresendt\ (?:melding|meddelelse) | wiadomość\ przekazana
        | пересылаемое\ сообщение | 转发的?邮件 | 転送メッセージ )"
);

static FROM_LABEL: Pattern = pattern!(
    r"(?i)^(from|von|de|van|da|från|fra|od|lähettäjä|feladó|kimden|от|від|από|发件人|寄件者|差出人|보낸 ?사람)$"
);
static SENT_LABEL: Pattern = pattern!(
    r"(?i)^(sent|gesendet|envoyé|enviad[oa]( el| em)?|verzonden|inviato|skickat|sendt|wysłano|odesláno|lähetetty|elküldve|gönderildi|отправлено|надіслано|发送时间|寄件日期|送信日時|보낸 ?날짜)$"
);
static OTHER_LABEL: Pattern = pattern!(
    r"(?ix) ^ (?: date | datum | data | fecha | dato | дата | 日期 | 时间 | 日時 | 날짜
        | to | cc | reply-to | an | à | pour | para | aan | a | till | til | do | komu | kime | vastaanottaja
        | címzett | кому | 收件人 | 收件者 | 宛先 | 받는\ ?사람 ) $"
);
static SUBJECT_LABEL: Pattern = pattern!(
    r"(?ix) ^ (?: subject | betreff | objet | asunto | assunto | onderwerp | oggetto | ämne | emne | temat | předmět
        | aihe | tárgy | konu | тема | 主题 | 主旨 | 件名 | 제목 ) $"
);

/// An "On Monday, Dana wrote:" line.
pub(super) struct Attribution {
    /// How many lines it takes, ending with the one asked about.
    pub lines: usize,
    /// Only a program writes like this, so what follows is history even if it is not marked.
    pub certain: bool,
}

/// Looks for an attribution that ends with the last of `lines`.
pub(super) fn ending(lines: &[&str]) -> Option<Attribution> {
    let last = lines.last()?.trim();
    if last.len() > MAX_LINE_BYTES {
        return None;
    }
    let announces = last.ends_with([':', '：']) || last.ends_with("--");
    let mut joined = String::new();
    for (taken, line) in lines.iter().rev().take(MAX_LINES).enumerate() {
        let line = line.trim();
        if line.is_empty() || line.len() > MAX_LINE_BYTES || taken > 0 && line.starts_with('>') {
            break;
        }
        joined = format!("{line} {joined}");
        let (wrote, address) = (WROTE.is_match(&joined), ADDRESS.is_match(&joined));
        // A line above belongs only if it starts one, or the writer's own last line would be lost.
        let starts = OPENER.is_match(line) || ADDRESS.is_match(line) && WROTE.is_match(line);
        let sentence = line.ends_with(['.', '!', '?']) && !ADDRESS.is_match(line);
        if !DATE.is_match(&joined) || taken > 0 && (!starts || sentence) {
            continue;
        }
        let time = TIME.is_match(&joined);
        let closed = announces || last.ends_with('>');
        if wrote && (announces || time && starts) || address && closed && starts {
            let certain = announces && (wrote && address || time && starts);
            return Some(Attribution { lines: taken + 1, certain });
        }
    }
    let short = last.split_whitespace().count() <= 6 || ADDRESS.is_match(last);
    let timed = OPENER.is_match(last) && TIME.is_match(last);
    let plausible = WROTE.is_match(last) && (short || timed)
        || last.ends_with(">:") && ADDRESS.is_match(last)
        || timed && DATE.is_match(last) && short;
    let certain = WROTE.is_match(last) && last.contains('<') && ADDRESS.is_match(last);
    (announces && plausible).then_some(Attribution { lines: 1, certain })
}

/// Whether a line is a rule such as `-----Original Message-----`.
pub(super) fn is_original_rule(line: &str) -> bool {
    line.starts_with(['-', '_', '=', '#']) && ORIGINAL.is_match(line)
}

/// Whether a line introduces a forwarded message.
pub(super) fn is_forward_rule(line: &str) -> bool {
    line.len() < MAX_LINE_BYTES && FORWARDED.is_match(line)
}

/// The From, Sent, To and Subject lines of an earlier message.
pub(super) struct HeaderBlock {
    /// It says "Sent", which a program writes and pasted headers do not.
    pub generated: bool,
    /// How many lines it takes.
    pub lines: usize,
}

/// Looks for a header block that begins with the first of `lines`.
pub(super) fn header_block(lines: &[&str]) -> Option<HeaderBlock> {
    const MAX_BLOCK_LINES: usize = 12;
    let (mut from, mut sent, mut labels, mut strays) = (false, false, 0, 0);
    let (mut address, mut time, mut end) = (false, false, 0);
    for (at, line) in lines.iter().take(MAX_BLOCK_LINES).enumerate() {
        match label(line) {
            Some(label) if FROM_LABEL.is_match(label) => from = true,
            Some(label) if SENT_LABEL.is_match(label) => sent = true,
            Some(label) if OTHER_LABEL.is_match(label) || is_subject_label(label) => {}
            // Long lists of recipients wrap, and some programs put blank lines in between.
            _ if labels > 0 && strays < 2 => {
                strays += 1;
                continue;
            }
            _ => break,
        }
        (labels, strays, end) = (labels + 1, 0, at + 1);
        address |= ADDRESS.is_match(line);
        time |= TIME.is_match(line);
    }
    // A journey also has a From, a To and a Date.
    let of_mail = address || time && (sent || labels > 3);
    (from && labels >= 3 && of_mail).then_some(HeaderBlock { generated: sent, lines: end })
}

/// Whether a header's label says "From", in a language that is known.
pub fn is_from_label(label: &str) -> bool {
    FROM_LABEL.is_match(label)
}

pub(super) fn is_subject_label(label: &str) -> bool {
    SUBJECT_LABEL.is_match(label)
}

/// Whether a short text has a date and a time of day.
pub(super) fn is_moment(text: &str) -> bool {
    static YEAR_AND_TIME: Pattern = pattern!(r"\d{4}.*\d[.:]\d\d|\d[.:]\d\d.*\d{4}");
    text.len() < 120 && (DATE.is_match(text) && TIME.is_match(text) || YEAR_AND_TIME.is_match(text))
}

fn label(line: &str) -> Option<&str> {
    let (end, _) = line.char_indices().take(24).find(|(_, c)| matches!(c, ':' | '：'))?;
    Some(line[..end].trim_matches(|c: char| c == '*' || c.is_whitespace()))
}
