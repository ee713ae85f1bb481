//! What is worked out once about each sentence and pair, since every request asks it of hundreds.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Clusters, features::Features, predictor::Predictor};
use crate::{
    suggest::{
        history::{History, wording_key},
        ids::{PairIndex, SentenceId},
        snapshot::{Column, Ragged},
    },
    text::{Footing, Key, Role, key_of},
};

/// A property that a sentence has or lacks.
#[derive(Clone, Copy, Debug)]
pub enum Property {
    /// It is a greeting or a sign-off.
    Frames,
    Informs,
    Asks,
    Apologises,
    Directs,
    Promises,
    Leans,
    Bound,
    MayStayUnfilled,
    /// It points to a picture or an attachment.
    Attaches,
    /// It is glad about something.
    Rejoices,
    /// It says what the customer's case is.
    Restates,
    /// It has a link.
    Links,
}

impl Property {
    pub const COUNT: usize = Self::Links as usize + 1;
}

/// A set of [`Property`]s.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Properties(u16);

impl Properties {
    pub fn has(self, property: Property) -> bool {
        self.0 >> property as u16 & 1 == 1
    }

    /// Each property that it has, as a number.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..Property::COUNT).filter(move |at| self.0 >> at & 1 == 1)
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SentenceFacts {
    pub properties: Properties,
    pub words: u16,
    /// The words that have a digit, links aside.
    pub numbers: u16,
    /// A hash of the first address or phone number that it refers the customer to, or 0.
    pub contact: u16,
    /// Equal for sentences with the same terms, and 0 for a greeting or a sign-off.
    pub wording: Key,
}

impl SentenceFacts {
    fn of(history: &History, sentence: SentenceId) -> Self {
        let (traits, template) =
            (history.sentences.traits(sentence), history.sentences.template(sentence));
        let (shape, text) = (traits.shape, template.bare_text());
        let (mut words, mut numbers, mut asks, mut links) = (0u16, 0u16, false, false);
        for word in text.split_whitespace() {
            let is_link = word.contains("://");
            words = words.saturating_add(1);
            let is_number = !is_link && word.bytes().any(|byte| byte.is_ascii_digit());
            numbers = numbers.saturating_add(is_number.into());
            asks |= !is_link && word.contains(['?', '？', '؟']);
            links |= is_link;
        }
        let frames = matches!(shape.role, Role::Greeting | Role::SignOff);
        let properties = [
            (Property::Frames, frames),
            (Property::Informs, !shape.courtesy),
            (Property::Asks, asks),
            (Property::Apologises, shape.role == Role::Apology),
            (Property::Directs, shape.directs),
            (Property::Promises, shape.promises),
            (Property::Leans, shape.footing == Footing::Leaning),
            (Property::Bound, shape.footing == Footing::Bound),
            (Property::MayStayUnfilled, traits.may_stay_unfilled),
            (Property::Attaches, shape.attaches),
            (Property::Rejoices, shape.rejoices),
            (Property::Restates, shape.restates),
            (Property::Links, links),
        ];
        let bits = properties.iter().map(|&(property, has)| u16::from(has) << property as u16);
        Self {
            properties: Properties(bits.sum()),
            words,
            numbers,
            contact: if shape.directs { contact(text) } else { 0 },
            wording: if frames { 0 } else { wording_key(history.sentences.terms(sentence)) },
        }
    }
}

/// A hash of a sentence's first e-mail address, or else of its digits. It is never 0.
fn contact(text: &str) -> u16 {
    let address = text.split_whitespace().find(|word| word.contains('@'));
    let letters = address.unwrap_or(text).chars();
    let value: String = match address {
        Some(_) => letters.filter(|letter| letter.is_alphanumeric()).collect(),
        None => letters.filter(char::is_ascii_digit).collect(),
    };
    (key_of(&value) >> 48) as u16 | 1
}

#[derive(Default, Serialize, Deserialize)]
pub struct Facts {
    sentences: Column<SentenceFacts>,
    /// How strongly the SVMs expect each reply's sentences for its own request.
    svm_fits: Column<f32>,
    /// Each pair's [`Predictor::profile`].
    profiles: Ragged<i8>,
}

impl Facts {
    #[inline]
    pub fn sentence(&self, sentence: SentenceId) -> SentenceFacts {
        self.sentences.get(sentence.0)
    }

    #[inline]
    pub fn has(&self, sentence: SentenceId, property: Property) -> bool {
        self.sentence(sentence).properties.has(property)
    }

    #[inline]
    pub fn svm_fit(&self, pair: PairIndex) -> f32 {
        self.svm_fits.get(pair.0)
    }

    #[inline]
    pub fn profile(&self, pair: PairIndex) -> &[i8] {
        self.profiles.row(pair.0)
    }

    /// Drops what depends on the SVMs, which have been fitted again.
    pub fn forget_pairs(&mut self) {
        self.svm_fits = Column::default();
        self.profiles.clear();
    }

    /// Covers the sentences that the history has gained.
    pub fn add_sentences(&mut self, history: &History) {
        let new = (self.sentences.len()..history.sentences.len()).into_par_iter().with_min_len(256);
        let facts: Vec<_> = new.map(|it| SentenceFacts::of(history, SentenceId(it))).collect();
        self.sentences.extend(&facts);
    }

    /// Covers the pairs that the history has gained.
    pub fn add_pairs(
        &mut self,
        history: &History,
        clusters: &Clusters<SentenceId>,
        features: &Features,
        predictor: &Predictor,
    ) {
        let describe = |pair| {
            let (vector, layout) =
                (history.vector(PairIndex(pair)), history.layout(PairIndex(pair)));
            let prediction = predictor.predict(&features.row(vector));
            (predictor.fit_of(&prediction, clusters, layout), predictor.profile(&prediction))
        };
        let new = (self.svm_fits.len()..history.len()).into_par_iter().with_min_len(64);
        for (svm_fit, profile) in new.map(describe).collect::<Vec<_>>() {
            self.svm_fits.push(svm_fit);
            self.profiles.push(&profile);
        }
    }
}
