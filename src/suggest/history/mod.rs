//! The pairs as the engine holds them: vectors, templates and counts, with nothing private in a template.

mod amendments;
mod audience;
mod correction;
mod corrector;
mod frames;
mod index;
mod privacy;
mod reading;
mod search;
mod sentences;
mod spellings;
mod vocabulary;

use bytemuck::{Pod, Zeroable};
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use correction::Correction;
pub(super) use corrector::{Corrector, touches};
pub(super) use index::{Index, Partition};
pub(super) use reading::{Reading, RequestTerms, request_text};
pub(super) use search::search;
pub(super) use sentences::{Placed, wording_key};
pub(super) use spellings::{Spellings, WordCounts};
pub(super) use vocabulary::{TermUse, Vocabulary, Weighted, in_request};

use self::{
    amendments::Amendments,
    privacy::Privacy,
    sentences::{Hidden, Sentences},
};
use super::{
    Source,
    ids::{Id, Ids, PairIndex},
    snapshot::{Column, Ragged, Table},
};
use crate::{
    records::{Inquiry, Origin, Pair, PairId},
    text::{Key, Language, Particulars, Term, Worded, term_set},
};

/// Pairs are analysed in parallel this many at a time, and then stored in order.
const CHUNK: usize = 1_024;
/// A date without a time zone may be this far ahead.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(48);
const UNDATED: i64 = i64::MIN;
/// Mail is not answered strictly in order: a pair may be this many places late and still be new.
const LATE_ARRIVALS: u32 = 50;

/// What is kept of one pair besides its texts.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    id: i64,
    /// Its [`date_of`], in seconds.
    date: i64,
    use_until: i64,
    /// How many independent pairs are older.
    clock: u32,
    /// This customer's pair before this one, plus one.
    earlier: u32,
    /// The number of terms in the request.
    pub request_length: u16,
    origin: u8,
    offerable: u8,
    follow_up: u8,
    request_language: u8,
    reply_language: u8,
    padding: u8,
}

impl Record {
    pub fn id(self) -> PairId {
        PairId(self.id)
    }

    pub fn date(self) -> Option<Timestamp> {
        Timestamp::from_second(self.date).ok()
    }

    /// Whether a person chose the reply's words.
    pub fn is_independent(self) -> bool {
        self.is_taught() || self.origin == Origin::Imported as u8
    }

    /// Whether an operator wrote or corrected the reply here, having seen the suggestions.
    pub fn is_taught(self) -> bool {
        self.origin == Origin::Edited as u8 || self.origin == Origin::Written as u8
    }

    pub fn is_offerable(self) -> bool {
        self.offerable != 0
    }

    pub fn is_follow_up(self) -> bool {
        self.follow_up != 0
    }

    /// Whether the reply was to be offered only until some time before `now`.
    pub fn has_expired(self, now: Timestamp) -> bool {
        now.as_second() > self.use_until
    }

    /// Whether the reply may be offered at `now` by a desk that is answering in `language`.
    pub fn suits(self, now: Timestamp, language: Option<Language>) -> bool {
        self.is_offerable()
            && !self.has_expired(now)
            && self.language().zip(language).is_none_or(|(own, wanted)| own == wanted)
    }

    /// The reply's language, or the request's if the reply is too short to tell.
    pub fn language(self) -> Option<Language> {
        Language::from_index(self.reply_language.into())
            .or(Language::from_index(self.request_language.into()))
    }
}

/// Every pair that has been learned. Pairs are numbered in the order in which they were added.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct History {
    pub language: Language,
    pub vocabulary: Vocabulary,
    pub privacy: Privacy,
    pub sentences: Sentences,
    records: Column<Record>,
    source_ids: Ragged<u8>,
    vectors: Ragged<Weighted>,
    reply_terms: Ragged<Term>,
    /// For each reply term, out of 255, how likely it is to be used when the request lacks it.
    carries: Ragged<u8>,
    layouts: Ragged<Placed>,
    hidden: Ragged<Hidden>,
    #[serde(skip)]
    amendments: Amendments,
    /// The independent pairs, oldest first.
    by_age: Column<PairIndex>,
    /// Each e-mail address's latest pair, plus one.
    latest_of_customer: Table<u32>,
    newest_date: i64,
    /// How many pairs `privacy` has counted, some of which may be yet to come.
    counted: u32,
    /// How many replies in each language followed requests in each language.
    languages: [[u32; Language::COUNT]; Language::COUNT],
}

impl History {
    /// The history of the first `known` of `readings`, which are oldest first. Its bigrams, and
    /// what is private, are decided on all of them, so that it can go on to hold the rest.
    pub fn new(readings: &[Reading], known: usize, language: Language) -> Self {
        let independent = readings.iter().filter(|reading| reading.is_independent());
        let mut privacy = Privacy::default();
        let (vocabulary, ()) = rayon::join(
            || Vocabulary::new(independent.map(|reading| &reading.request)),
            || privacy.count(readings),
        );
        let mut history = Self {
            language,
            vocabulary,
            privacy,
            counted: readings.len() as u32,
            sentences: Sentences::default(),
            records: Column::default(),
            source_ids: Ragged::default(),
            vectors: Ragged::default(),
            reply_terms: Ragged::default(),
            carries: Ragged::default(),
            layouts: Ragged::default(),
            hidden: Ragged::default(),
            amendments: Amendments::default(),
            by_age: Column::default(),
            latest_of_customer: Table::default(),
            newest_date: UNDATED,
            languages: Default::default(),
        };
        history.add(&readings[..known]);
        history
    }

    /// Adds pairs. All of them are counted before any is weighed or has its slots decided.
    pub fn add(&mut self, readings: &[Reading]) {
        let first = self.len();
        self.privacy.count(readings.get((self.counted - first) as usize..).unwrap_or_default());
        self.counted = self.counted.max(first + readings.len() as u32);
        for chunk in readings.chunks(CHUNK) {
            let analyse = |reading| {
                let cuts =
                    self.sentences.cut(reading, &self.privacy.private(reading), self.language);
                let mut terms: Vec<Term> =
                    cuts.iter().flat_map(|cut| &cut.terms).copied().collect();
                terms.sort_unstable();
                (cuts, terms, self.vocabulary.features(&reading.request))
            };
            let analysed: Vec<_> = chunk.par_iter().with_min_len(16).map(analyse).collect();
            for (reading, (cuts, terms, features)) in chunk.iter().zip(analysed) {
                let pair = PairIndex(self.len());
                let record = self.record(reading, !cuts.is_empty());
                let is_source = record.offerable != 0 && reading.pair.use_until.is_none();
                let is_younger = |other: PairIndex| {
                    other == pair || self.records.get(other.0).date <= record.date
                };
                let layout: Vec<_> = cuts
                    .iter()
                    .map(|cut| self.sentences.add(cut, reading, pair, is_source, is_younger))
                    .collect();
                if reading.is_independent() {
                    self.vocabulary.count(&features, &terms);
                }
                self.records.push(record);
                self.layouts.push(&layout);
                let hidden = cuts.iter().zip(&layout).flat_map(|(cut, placed)| {
                    cut.hidden.iter().map(|&(slot, key)| Hidden {
                        key,
                        sentence: placed.sentence,
                        slot,
                    })
                });
                self.hidden.push(&hidden.collect::<Vec<_>>());
                self.reply_terms.push(&term_set(terms));
                self.source_ids
                    .push(reading.pair.inquiry.source_id.as_deref().unwrap_or("").as_bytes());
            }
        }
        self.weigh(readings);
    }

    /// Weighs every pair's terms anew, by how often all the pairs have them.
    pub fn reweigh(&mut self, readings: &[Reading]) {
        self.vectors.clear();
        self.carries.clear();
        self.weigh(readings);
    }

    /// Gives their vectors to the pairs that lack them, which are those of `readings`.
    fn weigh(&mut self, readings: &[Reading]) {
        for (chunk, start) in readings.chunks(CHUNK).zip((self.vectors.len()..).step_by(CHUNK)) {
            let weigh = |(at, reading): (usize, &Reading)| {
                let features = &self.vocabulary.features(&reading.request);
                let reply = self.reply_terms(PairIndex(start + at as u32));
                let carries: Vec<u8> =
                    reply.iter().map(|&term| self.carry_of(term, features)).collect();
                (self.vocabulary.vector(features, reply), carries)
            };
            for (vector, carries) in
                chunk.par_iter().enumerate().with_min_len(16).map(weigh).collect::<Vec<_>>()
            {
                self.vectors.push(&vector);
                self.carries.push(&carries);
            }
        }
    }

    /// A word that only echoed its request says little about the reply to a request without it.
    fn carry_of(&self, term: Term, request: &[(Term, u32)]) -> u8 {
        if request.binary_search_by_key(&term, |feature| feature.0).is_err() {
            return u8::MAX;
        }
        let (prompted, unprompted) = self.vocabulary.echo_rates(term);
        (255.0 * unprompted / prompted.max(1e-6)) as u8
    }

    /// Files the next pair by its age, customer and languages, and gives its record.
    fn record(&mut self, reading: &Reading, has_text: bool) -> Record {
        let (pair, at) = (reading.pair, self.len());
        let date = date_of(pair, Timestamp::from_second(self.newest_date).ok())
            .map_or(UNDATED, |date| date.as_second());
        self.newest_date = self.newest_date.max(date);
        // Pairs come almost in order. One that is older than the recent ones keeps its true rank,
        // and stays out of their list.
        let count = self.by_age.len();
        let is_later = |rank: u32| self.records.get(self.by_age.get(rank).0).date > date;
        let mut clock = count;
        if count > LATE_ARRIVALS && is_later(count - LATE_ARRIVALS) {
            clock = partition_point(count, |rank| !is_later(rank));
        } else if reading.is_independent() {
            self.by_age.push(PairIndex(at));
        }
        if let (Some(request), Some(reply)) = (reading.request.language, reading.reply_language) {
            self.languages[request.index()][reply.index()] += u32::from(reading.is_independent());
        }
        let index = |language: Option<Language>| {
            language.map_or(u8::MAX, |language| language.index() as u8)
        };
        Record {
            id: pair.id.0,
            date,
            use_until: pair.use_until.map_or(i64::MAX, |until| until.as_second()),
            clock,
            earlier: reading
                .email
                .map_or(0, |email| std::mem::replace(self.latest_of_customer.entry(email), at + 1)),
            request_length: reading.request.terms.len().try_into().unwrap_or(u16::MAX),
            origin: pair.origin as u8,
            offerable: (has_text && reading.is_reusable).into(),
            follow_up: pair.inquiry.follow_up.into(),
            request_language: index(reading.request.language),
            reply_language: index(reading.reply_language),
            padding: 0,
        }
    }

    pub fn len(&self) -> u32 {
        self.records.len()
    }

    /// Every pair, in the order in which they were added.
    pub fn pairs(&self) -> Ids<PairIndex> {
        self.pairs_from(0)
    }

    /// The pairs that were added after the first `count`.
    pub fn pairs_from(&self, count: u32) -> Ids<PairIndex> {
        PairIndex::range(count..self.len())
    }

    #[inline]
    pub fn get(&self, pair: PairIndex) -> Record {
        let record = self.records.get(pair.0);
        let withdrawn = self.amendments.get(&pair).is_some_and(|amended| amended.layout.is_empty());
        if withdrawn { Record { offerable: 0, ..record } } else { record }
    }

    pub fn find(&self, id: PairId) -> Option<PairIndex> {
        self.pairs().rev().find(|&pair| self.get(pair).id == id.0)
    }

    /// How many independent pairs are younger.
    #[inline]
    pub fn age(&self, pair: PairIndex) -> u32 {
        self.age_of(self.records.get(pair.0))
    }

    #[inline]
    pub fn age_of(&self, record: Record) -> u32 {
        self.by_age.len().saturating_sub(record.clock + 1)
    }

    /// How many days older a pair is than the newest, if it is dated.
    pub fn days_old(&self, pair: PairIndex) -> Option<i64> {
        self.get(pair).date().map(|date| (self.newest_date - date.as_second()) / 86_400)
    }

    /// The independent pairs, newest first.
    pub fn newest(&self) -> impl ExactSizeIterator<Item = PairIndex> + DoubleEndedIterator + '_ {
        (0..self.by_age.len()).rev().map(|rank| self.by_age.get(rank))
    }

    /// The first pair of a pair's e-mail address, or the pair itself if it has none.
    pub fn first_of_customer(&self, pair: PairIndex) -> PairIndex {
        let earlier = |&later: &PairIndex| self.get(later).earlier.checked_sub(1).map(PairIndex);
        std::iter::successors(Some(pair), earlier).last().unwrap_or(pair)
    }

    /// The pairs of one e-mail address, latest first.
    pub fn of_customer(&self, email: Key) -> impl Iterator<Item = PairIndex> + '_ {
        let pair = |plus_one: u32| plus_one.checked_sub(1).map(PairIndex);
        std::iter::successors(pair(self.latest_of_customer.at(email)), move |&later| {
            pair(self.get(later).earlier)
        })
    }

    /// What a request tells of its customer, with a name only if this desk would take it for one.
    pub fn particulars(
        &self,
        request: &Worded,
        language: Language,
        inquiry: &Inquiry,
    ) -> Particulars {
        let (name, email) = (inquiry.customer.as_deref(), inquiry.email.as_deref());
        let mut particulars = Particulars::new(request, language, name, email);
        particulars.doubt_name(|word| self.privacy.kind_of(word));
        particulars
    }

    /// The language in which the desk answers requests in `language`, if it has had any.
    pub fn answers_in(&self, language: Language) -> Option<Language> {
        let replies = &self.languages[language.index()];
        // A desk that sometimes answers in the customer's language is taken to prefer that.
        let favoured =
            |index: usize| replies[index] * if index == language.index() { 3 } else { 1 };
        Language::from_index(
            (0..Language::COUNT)
                .filter(|&index| replies[index] > 0)
                .max_by_key(|&index| favoured(index))?,
        )
    }

    #[inline]
    pub fn vector(&self, pair: PairIndex) -> &[Weighted] {
        self.vectors.row(pair.0)
    }

    /// Sorted.
    #[inline]
    pub fn reply_terms(&self, pair: PairIndex) -> &[Term] {
        self.amendments
            .get(&pair)
            .map_or_else(|| self.reply_terms.row(pair.0), |amended| &amended.terms)
    }

    #[inline]
    pub fn carries(&self, pair: PairIndex) -> &[u8] {
        self.amendments
            .get(&pair)
            .map_or_else(|| self.carries.row(pair.0), |amended| &amended.carries)
    }

    #[inline]
    pub fn layout(&self, pair: PairIndex) -> &[Placed] {
        self.amendments
            .get(&pair)
            .map_or_else(|| self.layouts.row(pair.0), |amended| &amended.layout)
    }

    pub fn hidden(&self, pair: PairIndex) -> &[Hidden] {
        self.hidden.row(pair.0)
    }

    /// Sentences as a trainer reads them, with a marker in each slot.
    pub fn marked_text(&self, layout: &[Placed]) -> String {
        let marked = |placed: &Placed| {
            placed.gap().as_str().to_owned()
                + &self.sentences.template(placed.sentence).marked_text()
        };
        layout.iter().map(marked).collect::<String>().trim_start().to_owned()
    }

    pub fn source(&self, pair: PairIndex) -> Source {
        let id = String::from_utf8_lossy(self.source_ids.row(pair.0));
        Source { pair: self.get(pair).id(), source_id: (!id.is_empty()).then(|| id.into_owned()) }
    }
}

/// The date by which a pair ages, given that of the newest pair that arrived before it.
pub(super) fn date_of(pair: &Pair, newest: Option<Timestamp>) -> Option<Timestamp> {
    // A reply sent from this desk has today's wording, however long its request waited.
    let was_sent_here = pair.origin != Origin::Imported && !pair.id.is_written_answer();
    // A date in the future is a wrong clock's, and would make everything else look old.
    let date = pair.inquiry.date.filter(|date| date.duration_since(Timestamp::now()) < CLOCK_SLACK);
    if was_sent_here { date.max(newest) } else { date.or(newest) }
}

/// The first number below `count` for which `holds` fails, given that it then fails for all.
pub(super) fn partition_point(count: u32, holds: impl Fn(u32) -> bool) -> u32 {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        (low, high) = if holds(middle) { (middle + 1, high) } else { (low, middle) };
    }
    low
}
