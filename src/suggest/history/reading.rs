//! What is read from a request or a pair before anything is known of the rest of the desk.

use std::ops::Range;

use super::audience::Person;
use crate::{
    pattern::{Pattern, pattern},
    records::{Inquiry, Pair},
    text::{
        Case, Closer, Detail, Key, Language, Particulars, Place, Salutation, Secrecy, SlotKind,
        Term, Word, Worded, closers, find_details, names_team, term_set,
    },
};

/// A request is understood from its first bytes, so that a pasted log costs no more than a letter.
const LONGEST_REQUEST: usize = 20_000;
/// A longer reply is searchable by its opening, and never offered.
const LONGEST_REPLY: usize = 20_000;

/// Where a first sentence runs on, the name that it greets is among this many words.
const NAME_REACH: usize = 4;
/// A quoted line with this many of the request's words, and no others, is the customer's.
const FEWEST_QUOTED: usize = 4;
/// So is an unmarked line of this many words that the request has too.
const FEWEST_COPIED: usize = 8;
/// A line such as "Dana said" or "On Monday, Dana wrote:", or one that opens with "re:".
static ATTRIBUTION: Pattern = pattern!(
    r"^(?:\S+ ){1,3}said\s*$|^[^.]{1,100} (?:wrote|schrieb|a écrit|ha scritto|escribió) ?:\s*$|^ ?[Rr][Ee][ \x{a0}]?:|^re "
);

/// The subject and text of a request, as far as they are read.
pub fn request_text(inquiry: &Inquiry) -> String {
    format!("{}\n{}", opening(&inquiry.subject, 500), opening(&inquiry.text, LONGEST_REQUEST))
}

/// With no room to spare, since a training holds every pair's reading. Shrinking frees nothing.
fn exact<T: Copy>(values: Vec<T>) -> Vec<T> {
    values.as_slice().into()
}

fn opening(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}

/// The terms of a request.
#[derive(Clone, Debug)]
pub struct RequestTerms {
    /// In order, the subject's first.
    pub terms: Vec<Term>,
    /// How many are the subject's.
    pub in_subject: usize,
    pub language: Option<Language>,
}

impl RequestTerms {
    /// Reads the words of a [`request_text`].
    pub fn new(request: &Worded, usual: Language) -> Self {
        let language = usual.of_text(request);
        let (subject, body) =
            request.words.split_at(request.within(&(0..request.text.find('\n').unwrap_or(0))).end);
        let mut terms = language.unwrap_or(usual).terms(request, subject);
        let in_subject = terms.len();
        terms.extend(language.unwrap_or(usual).terms(request, body));
        Self { terms: exact(terms), in_subject, language }
    }
}

/// One pair, read.
pub struct Reading<'a> {
    pub pair: &'a Pair,
    pub request: RequestTerms,
    /// The part of the reply that is read.
    pub reply: &'a str,
    pub reply_language: Option<Language>,
    /// Whether the reply may go to someone else: it stands alone, and is not too long to be read.
    pub is_reusable: bool,
    /// Every term of the reply and of the customer's name and address, for search.
    pub searchable: Vec<Term>,
    pub details: Vec<Detail>,
    /// For each amount or date among the details, the key of the words that lead up to it.
    pub contexts: Vec<Key>,
    pub salutation: Salutation,
    pub closers: Vec<Closer>,
    /// The words that the pair uses as ordinary ones: in small letters, and with capitals.
    pub small_words: Vec<Key>,
    pub capital_words: Vec<Key>,
    /// Tells this customer from others, as well as the pair allows.
    pub customer: Person,
    pub email: Option<Key>,
}

impl<'a> Reading<'a> {
    /// `see` is shown each text with its words, which are not kept.
    pub fn new(pair: &'a Pair, usual: Language, mut see: impl FnMut(&Worded)) -> Self {
        let inquiry = &pair.inquiry;
        let text = request_text(inquiry);
        let worded = Worded::new(&text);
        let request = RequestTerms::new(&worded, usual);
        let (name, email) = (inquiry.customer.as_deref(), inquiry.email.as_deref());
        let particulars = Particulars::new(&worded, request.language.unwrap_or(usual), name, email);

        let reply = Worded::new(opening(&pair.response, LONGEST_REPLY));
        let reply_language = usual.of_text(&reply);
        let language = reply_language.unwrap_or(usual);
        let details = find_details(&reply, language, &particulars);
        let context = |detail: &Detail| {
            let first = reply.within(&detail.bytes).start;
            let lead = &reply.words[first.saturating_sub(2)..first];
            lead.iter().fold(detail.kind as Key, |key, word| key.rotate_left(17) ^ word.key)
        };
        let contexts = details.iter().map(context).collect();
        let (salutation, mut closers) = (Salutation::of(&reply), closers(&reply, language));
        closers.retain(|closer| !particulars.is_name(closer.key));
        let mut plain_words = plain_words(&reply, &details, &salutation, &closers);
        plain_words.retain(|word| !particulars.is_name(word.0));
        plain_words.sort_unstable();
        plain_words.dedup();
        let spelled = |is_small: bool| {
            let words = plain_words.iter().filter(|word| word.1 == is_small);
            exact(words.map(|word| word.0).collect())
        };

        let sender =
            [name.unwrap_or(""), email.unwrap_or(""), inquiry.source_id.as_deref().unwrap_or("")]
                .join(" ");
        let sender = Worded::new(opening(&sender, 500));
        let mut searchable = language.terms(&reply, &reply.words);
        searchable.extend(usual.terms(&sender, &sender.words));
        [&worded, &reply, &sender].into_iter().for_each(&mut see);

        let greeted = details
            .iter()
            .find(|detail| detail.kind == SlotKind::Customer && detail.secrecy == Secrecy::Always);
        let mut names = particulars.name_keys().to_vec();
        names.extend(greeted.filter(|it| names.is_empty() && it.key != 0).map(|detail| detail.key));
        let asked =
            request.terms.iter().fold(0, |key: Key, &term| key.rotate_left(7) ^ Key::from(term));
        let customer = Person::new(
            email,
            &names,
            inquiry.source_id.as_deref(),
            asked ^ asked >> 16 ^ asked >> 32,
        );
        let email = particulars.email_key();
        Self {
            pair,
            request,
            reply: reply.text,
            reply_language,
            // An approved answer may repeat its example's words, and is its own if it has none.
            is_reusable: pair.id.is_written_answer()
                || !pair.needs_quotes
                    && pair.response.len() <= LONGEST_REPLY
                    && !quotes(&reply, &text, &particulars),
            searchable: exact(term_set(searchable)),
            details,
            contexts,
            salutation,
            closers,
            small_words: spelled(true),
            capital_words: spelled(false),
            customer,
            email,
        }
    }

    /// Whether a person chose the reply's words. Only then is it evidence of what people write.
    pub fn is_independent(&self) -> bool {
        self.pair.origin.is_independent()
    }

    /// The rest of a signature after its signer's name, unless that only names the team.
    pub fn lines_under(&self, signer: &Detail) -> Option<Range<usize>> {
        let rest = (signer.place == Place::Closing).then(|| &self.reply[signer.bytes.end..])?;
        let words = Worded::new(rest).words;
        let small = words.iter().filter(|word| word.case == Case::Lower).count();
        let is_signature = 2 * small < words.len() && rest.contains(['\n', '|']);
        (is_signature && !names_team(&words))
            .then(|| signer.bytes.end..signer.bytes.end + rest.trim_end().len())
    }
}

/// The words of a reply that stand neither where a name would, nor for a secret.
fn plain_words(
    reply: &Worded,
    details: &[Detail],
    salutation: &Salutation,
    closers: &[Closer],
) -> Vec<(Key, bool)> {
    let greeted = if salutation.is_whole { salutation.words.len() } else { NAME_REACH };
    let greeted = &reply.words[..greeted.min(reply.words.len())];
    let is_plain = |word: &&Word| {
        let next = details.partition_point(|detail| detail.bytes.end <= word.start);
        let detail = details.get(next).filter(|detail| detail.bytes.start <= word.start);
        // A capitalised word is a possible name wherever it stands, which is no reason to pass it over.
        let is_guess =
            |it: &Detail| matches!(it.secrecy, Secrecy::IfKnownName | Secrecy::UnlessRecurring);
        let is_in_place = match word.case {
            _ if closers.iter().any(|closer| closer.bytes.contains(&word.start)) => true,
            Case::Lower => {
                salutation.is_whole && greeted.last().is_some_and(|it| it.key == word.key)
            }
            _ => greeted.iter().any(|it| it.key == word.key),
        };
        !matches!(word.case, Case::Link | Case::Email)
            && !is_in_place
            && detail.is_none_or(is_guess)
    };
    reply
        .words
        .iter()
        .filter(is_plain)
        .map(|word| (word.spelling_key(), word.case == Case::Lower))
        .collect()
}

/// Whether a reply quotes someone, and so makes sense only where it was written.
fn quotes(reply: &Worded, request: &str, customer: &Particulars) -> bool {
    let mut start = 0;
    let is_quotation = |line: &str| {
        let mut words = reply.within(&(start..start + line.len()));
        start += line.len();
        let is_attribution = ATTRIBUTION.is_match(line);
        let is_marked = line.starts_with('>') && words.len() >= FEWEST_QUOTED;
        let is_copied = words.len() >= FEWEST_COPIED && request.contains(line.trim());
        is_attribution
            || is_copied
            || is_marked && words.all(|at| customer.is_echoed(reply.owner(at).0))
    };
    reply.text.split_inclusive('\n').any(is_quotation)
}
