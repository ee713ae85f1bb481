//! Tells mail that a program wrote from mail that a person wrote. In doubt, it is a person's.

use mail_parser::MimeHeaders;

use super::{Stance, parts::header, route::Route};
use crate::pattern::{Pattern, pattern};

/// The kinds of mail that nobody should answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Automatic {
    /// A mail server's report of a failure or a delay.
    Bounce,
    /// An absence notice or an acknowledgement.
    AutoReply,
    /// A read receipt, or another report on a message.
    Receipt,
    /// A newsletter, a notification, or a post to a list other than the desk's own.
    Bulk,
}

static DAEMON: Pattern =
    pattern!(r"^(mailer[-_.]?daemon|mail[-_.]?daemon|mail[-_.]?delivery[-_.]?(sub)?system)(@|$)");
static POSTMASTER: Pattern = pattern!(r"^(post[-_]?master|bounces?)(@|$)");
static UNATTENDED: Pattern = pattern!(r"^[^@]*(no|do[-_.]?not)[-_.]?reply[^@]*@");

/// Words that mean a bounce only when the sender is a machine's address.
static FAILURE: Pattern = pattern!(
    r"(?i)deliver|returned|failure|failed|unknown|error|notif|rejected|unzustellbar|non remis|不達|配信|エラー|退信|доставл"
);

/// Subjects that only mail servers write.
static BOUNCE_SUBJECT: Pattern = pattern!(
    r"(?ix) ^ (?: (?: undeliverable | unzustellbar | non\ remis | no\ se\ puede\ entregar
                    | non\ recapitabile | onbestelbaar | returned\ mail | mail\ delivery\ failed ) \s* :
                | delivery\ status\ notification\ \( | undelivered\ mail\ returned\ to\ sender $ )"
);

/// The colon matters: people do write to ask why their "out of office reply" fails.
static AUTO_REPLY_SUBJECT: Pattern = pattern!(
    r"(?ix) ^ (?: \[ [^\]]{0,60} \] \s* )? (?:
        auto(?:matic|mated)? [\ -]? (?:reply|response|respons|svar) | out\ of\ (?:the\ )?office (?:\ auto\ ?reply|\ reply)?
      | automatische\ antwort | abwesenheitsnotiz | réponse\ automatique | respuesta\ automática
      | risposta\ automatica | resposta\ automática | automatisch\ antwoord | automatiskt?\ svar
      | automaattinen\ vastaus | odpowiedź\ automatyczna | automatická\ odpověď | otomatik\ yanıt
      | автоматический\ ответ | автоответ | 自動返信 | 自動応答 | 自动回复 | 自动答复 | 자동\ 회신 ) \s* [:：]"
);

/// Whether an address says that nobody reads it.
pub(super) fn is_unattended(address: &str) -> bool {
    UNATTENDED.is_match(address)
}

/// Whether a mailbox's rule redirected or forwarded it. Exchange marks such mail as generated, and
/// marks the replies that rules write in the same way, so the route must show that it was sent on.
pub(super) fn is_passed_on(mail: &mail_parser::Message, stance: Stance, route: &Route) -> bool {
    let has = |name| header(mail, name).is_some();
    let ruled_by = header(mail, "X-MS-Exchange-Inbox-Rules-Loop");
    let source = header(mail, "X-MS-Exchange-Generated-Message-Source");
    ["Resent-From", "X-MS-Exchange-ForwardingLoop", "X-MS-Exchange-Transport-Rules-Loop"]
        .into_iter()
        .any(has)
        || ruled_by.is_some_and(|mailbox| !mailbox.eq_ignore_ascii_case(&route.sender))
        || stance == Stance::Forward && (ruled_by.is_some() || source.is_some())
}

pub(super) fn kind(
    mail: &mail_parser::Message,
    subject: &str,
    stance: Stance,
    route: &Route,
) -> Option<Automatic> {
    let has = |name| header(mail, name).is_some();
    let value = |name| header(mail, name).unwrap_or_default().to_ascii_lowercase();
    let report = mail
        .content_type()
        .filter(|kind| kind.subtype().is_some_and(|subtype| subtype.eq_ignore_ascii_case("report")))
        .map(|kind| kind.attribute("report-type").unwrap_or_default());
    if report.is_some_and(|report| !report.eq_ignore_ascii_case("delivery-status")) {
        return Some(Automatic::Receipt);
    }

    let return_path = value("Return-Path");
    let no_return = return_path == "<>" || DAEMON.is_match(return_path.trim_matches(['<', '>']));
    let postmaster = POSTMASTER.is_match(&route.sender);
    let machine = postmaster || no_return || route.sender.is_empty() && has("From");
    if report.is_some()
        || has("X-Failed-Recipients")
        || DAEMON.is_match(&route.sender)
        || DAEMON.is_match(&value("From"))
        || BOUNCE_SUBJECT.is_match(subject)
        || postmaster && no_return
        || machine && !route.on_behalf && stance != Stance::Forward && FAILURE.is_match(subject)
    {
        return Some(Automatic::Bounce);
    }

    let (submitted, precedence) = (value("Auto-Submitted"), value("Precedence"));
    if submitted.starts_with("auto-replied")
        || precedence == "auto_reply"
        || ["X-Autoreply", "X-Autorespond", "X-Autoresponder"].into_iter().any(has)
        || value("X-Apple-Action") == "vacation"
        || AUTO_REPLY_SUBJECT.is_match(subject)
    {
        return Some(Automatic::AutoReply);
    }

    let listed =
        has("List-Id") || has("List-Post") || has("List-Unsubscribe") && stance != Stance::Reply;
    let by_rule = is_passed_on(mail, stance, route) && !is_unattended(&route.sender);
    let generated = !by_rule && (submitted.starts_with("auto-") || no_return);
    let bulk = matches!(precedence.as_str(), "bulk" | "list" | "junk");
    let automatic = if route.own_list {
        // The group adds list headers to everything, so only the sender's own marks count.
        !route.on_behalf && (generated || is_unattended(&route.sender))
    } else {
        listed || !route.on_behalf && (generated || bulk)
    };
    automatic.then_some(Automatic::Bulk)
}
