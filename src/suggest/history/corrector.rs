//! Applying a trainer's corrections to the replies that the methods draw on.
//!
//! A correction changes how past replies read to the engine, before anything is weighed, so
//! confidences and estimates describe what is really offered.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{History, Placed};
use crate::{
    records::{Inquiry, Origin, Pair, PairId},
    suggest::{
        Correction, ModelError,
        ids::{Id, Ids, PairIndex, SentenceId},
        train::{Approved, BACKGROUND, Clusters, Model, read, without_name},
    },
    text::{Footing, Gap, Needle, Overlap, Template, Term, facts, term_set},
};

/// A text is a variant of another with this F between them, or with the lower one within its cluster.
const VARIANT: f32 = 0.8;
const VARIANT_IN_CLUSTER: f32 = 0.5;

/// The corrections in force.
#[derive(Default)]
pub struct Corrector {
    corrections: Vec<Correction>,
    /// Every answer that was ever added, with its pairs. Pairs cannot be removed, only withdrawn.
    written: Vec<(Correction, Ids<PairIndex>)>,
    /// The pairs below this have been corrected.
    done: u32,
}

/// A reply or sentence that a trainer named.
struct Wording {
    templates: Vec<(Template, Gap)>,
    terms: Vec<Term>,
}

impl Wording {
    fn new(text: &str, history: &History) -> Self {
        let templates = Template::parse(text, history.language);
        let terms = templates.iter().flat_map(|(template, _)| template.terms(history.language));
        Self { terms: term_set(terms.collect()), templates }
    }

    /// Tells whether one of the clustered things, with its terms, is a variant of this wording.
    fn matcher<'a, T: Id>(
        &'a self,
        clusters: &'a Clusters<T>,
    ) -> impl Fn(T, &[Term]) -> bool + Sync + 'a {
        let own = without_name(&self.terms);
        let cluster = Some(clusters.classify(own)).filter(|&cluster| cluster != BACKGROUND);
        move |thing, terms| {
            let least =
                if Some(clusters.of(thing)) == cluster { VARIANT_IN_CLUSTER } else { VARIANT };
            Overlap::between(own, without_name(terms)).f() >= least
        }
    }
}

/// What a correction does to one reply.
enum Change {
    /// It reads as these templates, or is withdrawn if there are none.
    Whole(Vec<(Template, Gap)>),
    /// Each of these sentences is replaced, or dropped.
    Sentences(Vec<(SentenceId, Option<Template>)>),
}

impl Corrector {
    /// How many of the model's pairs are examples of written answers.
    pub fn written_pairs(&self) -> usize {
        self.written.iter().map(|(_, pairs)| pairs.len()).sum()
    }

    pub fn corrections(&self) -> &[Correction] {
        &self.corrections
    }

    pub fn set(&mut self, model: &mut Model, corrections: &[Correction]) -> Result<(), ModelError> {
        if self.corrections == corrections {
            return Ok(());
        }
        self.add_examples(model, corrections)?;
        self.corrections = corrections.to_vec();
        model.history.unamend();
        model.retired.clear();
        self.done = 0;
        model.approved.clear();
        for correction in corrections {
            if let Correction::Retire { text } = correction {
                model
                    .retired
                    .push(without_name(&Wording::new(text, &model.history).terms).to_vec());
            }
        }
        for (correction, pairs) in &self.written {
            let Correction::Write { name, reply, examples, .. } = correction else { continue };
            let mut templates = Vec::new();
            if corrections.contains(correction) {
                templates = Wording::new(reply, &model.history).templates;
                model.approved.push(Approved {
                    name: name.clone(),
                    examples: pairs.clone(),
                    has_examples: !examples.is_empty(),
                });
            }
            pairs.clone().for_each(|pair| apply(model, pair, Change::Whole(templates.clone())));
        }
        self.catch_up(model);
        Ok(())
    }

    /// Each example of a new approved answer becomes a pair that lives only in this engine. It
    /// counts as an accepted suggestion does: it is found, and is no evidence of what people write.
    fn add_examples(&mut self, model: &mut Model, all: &[Correction]) -> Result<(), ModelError> {
        let (mut pairs, mut added) = (Vec::new(), Vec::new());
        for correction in all {
            let Correction::Write { name, reply, examples, date } = correction else { continue };
            if self.written.iter().chain(&added).any(|written| written.0 == *correction) {
                continue;
            }
            let first = model.history.len() + pairs.len() as u32;
            let own_words = examples.is_empty().then(|| format!("{name}\n{reply}"));
            let texts = examples.iter().cloned().chain(own_words);
            pairs.extend((first..).zip(texts).map(|(at, text)| Pair {
                id: PairId(-1 - i64::from(at)),
                inquiry: Inquiry {
                    source_id: Some("approved answer".into()),
                    date: Some(*date),
                    text,
                    ..Inquiry::default()
                },
                response: reply.clone(),
                origin: Origin::Accepted,
                use_until: None,
                needs_quotes: false,
            }));
            let end = model.history.len() + pairs.len() as u32;
            added.push((correction.clone(), PairIndex::range(first..end)));
        }
        if !pairs.is_empty() {
            model.add(&read(&pairs.iter().collect::<Vec<_>>(), model.history.language).0)?;
        }
        self.written.extend(added);
        Ok(())
    }

    /// Corrects the pairs that were learned since the last time.
    pub fn catch_up(&mut self, model: &mut Model) {
        let first = std::mem::replace(&mut self.done, model.history.len());
        let pairs = model.history.pairs_from(first);
        // Values are put back first, while each sentence is still as it was stored.
        let own = own_values(&self.corrections, &model.history);
        for (pair, change) in restorations(&model.history, &own, pairs.clone()) {
            apply(model, pair, change);
        }
        for (at, correction) in self.corrections.iter().enumerate() {
            let is_revoked = |value: &str| {
                self.corrections[at..].contains(&Correction::Own { value: value.to_owned() })
            };
            if !matches!(correction, Correction::Private { value } if is_revoked(value)) {
                changes(model, correction, pairs.clone())
                    .into_iter()
                    .for_each(|(pair, change)| apply(model, pair, change));
            }
        }
    }
}

/// How many replies a correction would change.
pub fn touches(model: &Model, correction: &Correction) -> usize {
    let (history, pairs) = (&model.history, model.history.pairs());
    match correction {
        Correction::Own { value } => {
            restorations(history, &[Needle::new(value, history.language)], pairs).len()
        }
        _ => changes(model, correction, pairs).len(),
    }
}

/// What a trainer wrote is the desk's own, in every later reply too.
fn own_values(corrections: &[Correction], history: &History) -> Vec<Needle> {
    let language = history.language;
    let in_text = |text: &str| {
        facts(text, language)
            .into_iter()
            .map(|(_, bytes)| Needle::new(&text[bytes], language))
            .collect()
    };
    let values = corrections.iter().flat_map(|correction| match correction {
        Correction::Own { value } => vec![Needle::new(value, language)],
        Correction::Replace { new: text, .. }
        | Correction::Pin { text }
        | Correction::Write { reply: text, .. } => in_text(text),
        Correction::Retire { .. } | Correction::Private { .. } => Vec::new(),
    });
    values.collect()
}

fn restorations(
    history: &History,
    own: &[Needle],
    pairs: Ids<PairIndex>,
) -> Vec<(PairIndex, Change)> {
    let restore = |pair: PairIndex| {
        let sentences =
            history.hidden(pair).chunk_by(|a, b| a.sentence == b.sentence).filter_map(|hidden| {
                let value = |slot: usize| {
                    let key = hidden.iter().find(|it| it.slot as usize == slot)?.key;
                    own.iter().find(|needle| needle.is(key)).map(|needle| needle.value.as_str())
                };
                let is_own = hidden.iter().any(|it| value(it.slot as usize).is_some());
                is_own.then(|| {
                    (
                        hidden[0].sentence,
                        Some(history.sentences.template(hidden[0].sentence).restore(value)),
                    )
                })
            });
        Some(sentences.collect::<Vec<_>>())
            .filter(|sentences| !sentences.is_empty())
            .map(|sentences| (pair, Change::Sentences(sentences)))
    };
    pairs.filter(|_| !own.is_empty()).filter_map(restore).collect()
}

fn changes(
    model: &Model,
    correction: &Correction,
    pairs: Ids<PairIndex>,
) -> Vec<(PairIndex, Change)> {
    let (history, language) = (&model.history, model.history.language);
    match correction {
        Correction::Retire { text } | Correction::Pin { text } => {
            let wording = Wording::new(text, history);
            let templates = if matches!(correction, Correction::Pin { .. }) {
                wording.templates.clone()
            } else {
                Vec::new()
            };
            if wording.templates.len() == 1 {
                let is_variant = wording.matcher(&model.sentences);
                let replacement = templates.first().map(|first| first.0.clone());
                return by_sentence(history, pairs, |it| {
                    is_variant(it, history.sentences.terms(it)).then(|| replacement.clone())
                });
            }
            let is_variant = wording.matcher(&model.replies);
            pairs
                .filter(|&pair| is_variant(pair, history.reply_terms(pair)))
                .map(|pair| (pair, Change::Whole(templates.clone())))
                .collect()
        }
        Correction::Replace { old: value, .. } | Correction::Private { value } => {
            let needle = Needle::new(value, language);
            let new = if let Correction::Replace { new, .. } = correction {
                Some(new.as_str())
            } else {
                None
            };
            by_sentence(history, pairs, |it| {
                let template = needle
                    .may_be_in(history.sentences.bare_bytes(it))
                    .then(|| history.sentences.template(it))?;
                template.replace(&needle, new, language).map(Some)
            })
        }
        Correction::Own { .. } | Correction::Write { .. } => Vec::new(),
    }
}

/// `change` gives nothing for a sentence that stays, and is asked once about each.
fn by_sentence(
    history: &History,
    pairs: Ids<PairIndex>,
    change: impl Fn(SentenceId) -> Option<Option<Template>> + Sync,
) -> Vec<(PairIndex, Change)> {
    let mut is_asked = vec![false; history.sentences.len() as usize];
    let used = pairs.clone().flat_map(|pair| history.layout(pair)).map(|placed| placed.sentence);
    let used: Vec<_> =
        used.filter(|&it| !std::mem::replace(&mut is_asked[it.index()], true)).collect();
    let changed = used.into_par_iter().with_min_len(512).filter_map(|it| Some((it, change(it)?)));
    let changed: FxHashMap<_, _> = changed.collect();
    let of_pair = |pair: PairIndex| {
        let layout = history.layout(pair).iter().map(|placed| placed.sentence);
        let sentences: Vec<_> =
            layout.filter_map(|it| Some((it, changed.get(&it)?.clone()))).collect();
        (!sentences.is_empty()).then_some((pair, Change::Sentences(sentences)))
    };
    pairs.filter(|_| !changed.is_empty()).filter_map(of_pair).collect()
}

fn apply(model: &mut Model, pair: PairIndex, change: Change) {
    let history = &mut model.history;
    let language = history.language;
    let layout = match change {
        Change::Whole(templates) => templates
            .iter()
            .map(|(template, gap)| {
                Placed::new(history.sentences.add_corrected(template, language, pair, None), *gap)
            })
            .collect(),
        Change::Sentences(changes) => {
            let mut layout: Vec<Placed> = Vec::new();
            let (mut dropped_any, mut dropped_last) = (false, None);
            for placed in history.layout(pair).to_vec() {
                let leans =
                    history.sentences.traits(placed.sentence).shape.footing == Footing::Leaning;
                let sentence = match changes.iter().find(|change| change.0 == placed.sentence) {
                    _ if leans && dropped_last.is_some() => None,
                    Some((old, new)) => new.as_ref().map(|new| {
                        history.sentences.add_corrected(new, language, pair, Some(*old))
                    }),
                    None => Some(placed.sentence),
                };
                // The next sentence opens the paragraph that a dropped one did.
                let gap = placed.gap().max(dropped_last.unwrap_or(placed.gap()));
                dropped_last = sentence.is_none().then_some(gap);
                dropped_any |= sentence.is_none();
                layout.extend(sentence.map(|sentence| Placed::new(sentence, gap)));
            }
            let says_nothing = layout
                .iter()
                .all(|placed| history.sentences.traits(placed.sentence).shape.courtesy);
            if dropped_any && says_nothing { Vec::new() } else { layout }
        }
    };
    history.amend(pair, layout);
    model.add_sentences();
}
