//! Removes what programs and lawyers add to a message. A sign-off and the name under it stay.

use crate::pattern::{Pattern, pattern};

/// A longer ending is part of the message.
const MAX_SIGNATURE_LINES: usize = 12;

/// Notices are looked for only this many paragraphs from the end.
const MAX_NOTICES: usize = 8;

static SENT_FROM: Pattern = pattern!(
    r"(?ix) ^ \W* (?: sent\ (?:from|with|via|using) | get | envoyé\ (?:de|depuis|à\ partir) | von\ meinem
        | gesendet\ (?:von|mit) | diese\ nachricht\ wurde\ von\ meinem | enviado\ (?:desde|de|do) | inviato\ da
        | (?:verzonden|verstuurd)\ (?:vanaf|met) | sendt\ fra | skickat\ från | wysłane\ z | отправлено\ (?:с|из) )
      \ (?: (?:my|mon|mi|meu|mijn|min|meinem|mojego|моего|a|the) \ )?
      (?: iphone | ipad | android | samsung | galaxy | blackberry | huawei | outlook | yahoo | gmail | aol
        | mail\ for\ windows | proton | windows | mobile | smartphone | phone | verizon | t-mobile )
      [^,;?!]{0,60} $
    | ^ (?: iPhoneから送信 | 发自我的\ ?iPhone | \s*\[\[alternative\ HTML\ version\ deleted\]\] ) $"
);
static CLAUSE: Pattern =
    pattern!(r"(?i)\b(but|and|because|it|is|was|not|to|never|aber|nicht|mais|pas|pero)\b");
static FOOTER: Pattern = pattern!(
    r"(?ix) ^ [-_\s]* (?: you\ (?:received|are\ receiving)\ this\ (?:message|e-?mail)\ because\ you\ are\ subscribed
        | to\ unsubscribe\ from\ this\ (?:group|list) | to\ view\ this\ discussion
        | this\ e-?mail\ has\ been\ (?:checked|scanned)\ (?:for\ viruses|by)
        | please\ consider\ the\ environment\ before\ printing )
    | ^ _{20,} \s+ \S+\ mailing\ list \s"
);
static LEGAL_SUBJECT: Pattern = pattern!(
    r"(?ix) this\ (?:e-?mail|message|communication|transmission) | the\ information\ (?:contained|in|transmitted)
      | diese\ (?:e-?mail|nachricht) | ce\ (?:message|courriel|e-?mail) | este\ (?:mensaje|correo|e-?mail)
      | esta\ mensagem | questo\ messaggio | questa\ e-?mail | dit\ (?:bericht|e-?mail) | deze\ e-?mail"
);
static LEGAL_SECRECY: Pattern = pattern!(
    r"(?i)confiden[tcz]i|privileged|vertraulich|riservat|vertrouwelijk|intended (solely|only)"
);
static LEGAL_READER: Pattern = pattern!(
    r"(?ix) intended\ (?:recipient|solely|only|for) | addressee | (?:notify|contact)\ the\ sender | prohibited
      | adressat | empfänger | irrtümlich | destinata[ir] | destinatário | geadresseerde"
);
static BANNER: Pattern = pattern!(
    r"(?ix) ^ \W* (?: (?:caution|warning|external(?:\ e-?mail)?) \W+ this\ (?:e-?mail|message)\ (?:originated|came|was\ sent|is)\ from\ outside
        | you\ don['’]t\ often\ get\ email\ from )"
);
static SIGN_OFF: Pattern = pattern!(
    r"(?ix) ^ (?: (?: (?:with\ )? (?:best|kind|warm|kindest|warmest) \ )? (?:regards|wishes) | best | all\ the\ best
        | (?:yours\ )? (?:sincerely|faithfully) | cheers | (?:many\ )?thanks | thank\ you | hth
        | (?:mit\ )? (?:freundlichen?|besten?|viele|liebe) \ grü(?:ß|ss)en? | (?:bien\ )?cordialement
        | (?:un\ )?saludos?(?:\ cordiales)? | atentamente | atenciosamente | (?:cordiali|distinti)\ saluti
        | met\ vriendelijke\ groet(?:en)? | med\ (?:vänlig\ hälsning|venlig\ hilsen|vennlig\ hilsen) | mvh
        | pozdrawiam | с\ уважением ) [\s,.!]* $"
);
static GREETING: Pattern = pattern!(
    r"(?i)^(hi|hello|hey|dear|hallo|hej|hola|bonjour|ciao|olá|beste|liebe|sehr geehrte)r?([ ,][^\n.?]{0,30})?[,!:]?$"
);
static CONTACT: Pattern = pattern!(
    r"(?i)^\W*(tel|phone|telefon|fax|mobile?|cell|office|direct|web|e-?mail|[tpmfew])\b[.: ]+\S|www\.|^\+[0-9]{1,3}[ (]"
);
/// What people add under their name and expect to be read.
static AFTERTHOUGHT: Pattern = pattern!(
    r"(?ix) ^ \W* (?: p\.?\ ?p?\.?s | n\.?b | note | edit | update | btw ) \b | \? (?: \s | $ ) | ^ \[ [0-9]+ \]
      | \b (?: order | invoice | serial | ticket | ref(?:erence)? | account | customer | error ) \b .{0,12} [0-9]"
);

/// Takes notices and the signature off the end of a passage, and a warning banner off its start.
pub(super) fn trim(lines: &mut Vec<&str>) {
    let first = lines.iter().position(|line| !is_blank(line)).unwrap_or(lines.len());
    lines.drain(..first);
    // The banner's own line only: the writer's first words may follow with no gap.
    if lines.first().is_some_and(|line| BANNER.is_match(line)) {
        lines.remove(0);
    }
    for _ in 0..MAX_NOTICES {
        trim_rules(lines);
        let Some(start) = notice(lines) else { break };
        lines.truncate(start);
    }
    if let Some(start) = delimited(lines).or_else(|| contact_block(lines)) {
        lines.truncate(start);
    }
    trim_rules(lines);
}

/// Whether a passage holds more than a greeting, a sign-off and a name.
pub(super) fn says_something(lines: &[&str]) -> bool {
    let mut lines = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    lines.any(|line| !is_greeting(line) && !SIGN_OFF.is_match(line) && !is_name(line))
}

/// Whether a text is only a greeting such as "Hi Dana,".
pub(super) fn is_greeting(text: &str) -> bool {
    GREETING.is_match(text)
}

/// Whether a line is only a row of dashes or the like.
pub(super) fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 2 && line.chars().all(|c| "-_=*~—─━ ".contains(c))
}

pub(super) fn is_sign_off(line: &str) -> bool {
    line.len() < 60 && SIGN_OFF.is_match(line.trim())
}

/// Whether a line is a sign-off or a name. In any language, a sign-off may end in a comma.
pub(super) fn is_closing(line: &str) -> bool {
    is_sign_off(line) || line.ends_with(',') || is_name(line)
}

pub(super) fn is_contact(line: &str) -> bool {
    CONTACT.is_match(line) && !is_prose(line)
}

pub(super) fn is_afterthought(line: &str) -> bool {
    AFTERTHOUGHT.is_match(line)
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn is_name(line: &str) -> bool {
    let name = line.trim_matches(|c: char| c.is_whitespace() || "-/*~".contains(c));
    let words = || name.split_whitespace();
    (1..=4).contains(&words().count())
        && words().all(|word| word.starts_with(char::is_uppercase))
        && !name.contains(|c: char| c.is_ascii_digit() || "!?:".contains(c))
        && !name.ends_with('.')
}

fn is_prose(line: &str) -> bool {
    let words = line.split_whitespace().filter(|word| word.starts_with(char::is_lowercase)).count();
    words >= 6 || words >= 2 && line.trim_end().ends_with(['.', '!'])
}

/// Drops blank lines, and the rules that stood between the passage and what has gone.
fn trim_rules(lines: &mut Vec<&str>) {
    while lines.last().is_some_and(|line| line.trim().chars().all(|c| "-_=*".contains(c))) {
        lines.pop();
    }
}

/// Where the notice that ends a passage begins.
fn notice(lines: &[&str]) -> Option<usize> {
    let last = lines.last()?.trim();
    if SENT_FROM.is_match(last) && !CLAUSE.is_match(last) {
        return Some(lines.len() - 1);
    }
    let start = lines.iter().rposition(|line| is_blank(line)).map_or(0, |gap| gap + 1);
    let paragraph = &lines[start..];
    if paragraph.len() > 2 * MAX_SIGNATURE_LINES {
        return None;
    }
    let text = paragraph.join(" ");
    if FOOTER.is_match(&text) {
        return Some(start);
    }
    let legal = start > 0
        && LEGAL_SECRECY.is_match(&text)
        && LEGAL_READER.is_match(&text)
        && !text.contains('?')
        && !lines[start - 1..].iter().any(|line| line.starts_with("I ") || line.contains(" I "));
    // The name or the last sentence may stand right above it, with no gap.
    let opening =
        legal.then(|| paragraph.iter().position(|line| LEGAL_SUBJECT.is_match(line)))??;
    let announced = lines[..start].iter().rfind(|line| !is_blank(line))?.trim_end().ends_with(':');
    (!announced).then_some(start + opening)
}

fn fits_signature(lines: &[&str]) -> bool {
    lines.len() <= 2 * MAX_SIGNATURE_LINES
        && lines.iter().filter(|line| !is_blank(line)).count() <= MAX_SIGNATURE_LINES
        && !lines.iter().any(|line| AFTERTHOUGHT.is_match(line))
}

/// Where a signature behind `-- ` begins. People also type a bare `--` between their paragraphs.
fn delimited(lines: &[&str]) -> Option<usize> {
    let at = lines.iter().rposition(|line| line.trim_end() == "--")?;
    let below = &lines[at + 1..];
    let first = below.iter().find(|line| !is_blank(line))?;
    let signed = is_name(first.split([',', '|']).next()?) || SIGN_OFF.is_match(first.trim());
    let plain = !below.iter().any(|line| is_prose(line));
    let standard = lines[at] != "--";
    (fits_signature(below) && if standard { signed || plain } else { signed && plain })
        .then_some(at)
}

/// Where the title, company and telephone numbers under a sign-off and a name begin.
fn contact_block(lines: &[&str]) -> Option<usize> {
    let recent = lines.len().saturating_sub(2 * MAX_SIGNATURE_LINES);
    let sign_off = (recent..lines.len()).rfind(|&at| SIGN_OFF.is_match(lines[at].trim()))?;
    let name = (sign_off + 1..lines.len()).find(|&at| !is_blank(lines[at]))?;
    let below = &lines[name + 1..];
    let is_card = is_name(lines[name])
        && below.iter().filter(|line| !is_blank(line)).count() >= 2
        && below.iter().any(|line| CONTACT.is_match(line))
        && !below.iter().any(|line| is_prose(line));
    (is_card && fits_signature(below)).then_some(name + 1)
}
