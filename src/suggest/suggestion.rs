//! What the engine says about one request: four candidates, a choice, and the evidence.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Reply, Selection};
use crate::{
    records::{Method, PairId},
    text::Overlap,
};

/// The four candidates for a request and the meta-learner's verdict on them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// In the order of [`Method::ALL`].
    pub candidates: [Candidate; 4],
    /// The recommended method, unless every method has nothing.
    pub chosen: Option<Method>,
    /// Whether the recommended reply can go out as it is, and if not, why.
    pub readiness: Readiness,
    /// The meta-learner's clusters, likeliest first. Empty while it cannot estimate.
    pub clusters: Vec<Posterior>,
    /// Where there is no good match, the past cases that are most like the request.
    #[serde(default)]
    pub nearest: Vec<NeighbourEvidence>,
    /// Equal for requests that the same reply would probably serve, apart from its slots.
    pub wording: Option<u64>,
    /// The settings under which the choice was made.
    pub selection: Selection,
}

impl Suggestion {
    /// The candidate of one method.
    pub fn candidate(&self, method: Method) -> &Candidate {
        &self.candidates[method.index()]
    }

    /// The recommended candidate.
    pub fn recommended(&self) -> Option<&Candidate> {
        self.chosen.map(|method| self.candidate(method))
    }

    /// Whether the recommended reply can go out as it is.
    pub fn is_ready(&self) -> bool {
        self.readiness == Readiness::Ready
    }
}

/// Whether the recommended reply can go out as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    /// It is an approved answer that clearly fits, or its estimated precision is high enough, and
    /// it has no hold.
    Ready,
    /// No method has anything to offer.
    Nothing,
    /// Even the best reply is probably beside the point, so none is recommended.
    NoMatch,
    /// It is an approved answer that operators have lately changed or passed over.
    Distrusted,
    /// There is too little history to estimate.
    Unestimated,
    /// Its estimated precision is under the ready precision.
    Imprecise,
    /// It has a hold.
    Held,
    /// Recent replies with such estimates really fell short, as after a change of wording.
    RecentlyShort,
}

impl Readiness {
    /// The verdict in plain words.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Ready => "Ready to send.",
            Self::Nothing => "Nothing to suggest: no past reply fits.",
            Self::NoMatch => "No good match: the desk has not answered quite this before.",
            Self::Distrusted => "Not ready: this approved answer has lately needed changes.",
            Self::Unestimated => "Not ready: there is too little history to estimate yet.",
            Self::Imprecise => "Not ready: the best candidate probably needs editing.",
            Self::Held => "Not ready: the best candidate has a hold.",
            Self::RecentlyShort => "Not ready: recent replies fell short of their estimates.",
        }
    }
}

/// One method's attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The method that produced it.
    pub method: Method,
    /// Its reply, unless the method has nothing.
    pub reply: Option<Reply>,
    /// The method's own confidence, from 0 to 1. Not comparable between methods.
    pub confidence: Option<f32>,
    /// The confidence that this desk's history asks of the method.
    pub threshold: f32,
    /// Whether the confidence reaches the threshold, with more than courtesies to say.
    pub confident: bool,
    /// Whether the method's best was on offer already, and this is its next best.
    pub second_choice: bool,
    /// Whether it says anything beyond courtesies.
    pub informative: bool,
    /// The overlap that the neighbours lead one to expect, which the meta-learner is given too.
    pub expected: Option<Overlap>,
    /// The meta-learner's estimates, once there is enough history.
    pub estimate: Option<Estimate>,
    /// How likely an operator is to use it.
    #[serde(default)]
    pub usefulness: Option<Usefulness>,
    /// Whether another candidate is clearly more useful, so that this one is not chosen.
    #[serde(default)]
    pub set_aside: bool,
    /// Its name, if it is an approved answer.
    #[serde(default)]
    pub approved: Option<String>,
    /// The past pairs that it drew on, the most important first.
    pub sources: Vec<Source>,
    /// When its least recently used sentence was last sent.
    pub last_used: Option<Timestamp>,
    /// How the method came to it.
    pub evidence: Evidence,
}

impl Candidate {
    /// That of a method which has nothing.
    pub fn silent(method: Method) -> Self {
        Self {
            method,
            reply: None,
            confidence: None,
            threshold: 0.0,
            confident: false,
            second_choice: false,
            informative: false,
            expected: None,
            estimate: None,
            usefulness: None,
            set_aside: false,
            approved: None,
            sources: Vec::new(),
            last_used: None,
            evidence: Evidence::None,
        }
    }
}

/// The chances that a candidate would get each of the two best marks in a blind rating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usefulness {
    /// That an operator would send it after one small edit at most.
    pub usable: f32,
    /// That an operator would send it as it is.
    pub as_is: f32,
}

/// How much of a candidate is expected to match the reply that an operator would write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The share of its words that the operator would use.
    pub precision: f32,
    /// The share of the operator's words that it has.
    pub recall: f32,
    /// The weighted F-score of the two.
    pub f: f32,
}

/// Each method's estimate, in the order of [`Method::ALL`].
pub type Estimates = [Option<Estimate>; 4];

/// A past pair behind a candidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The store's key.
    pub pair: PairId,
    /// The id that its source gave it.
    pub source_id: Option<String>,
}

/// How well a request fits one of the meta-learner's clusters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posterior {
    /// The cluster's number, which lasts until the next training.
    pub id: usize,
    /// Its probability, given the confidences.
    pub posterior: f32,
    /// The cluster's typical experience of each method, unless the method is silent there.
    pub centroid: [Option<Centroid>; 4],
    /// What each candidate would achieve if the request is of this cluster: the centroid's outcome,
    /// moved by how far the candidate's expected overlap differs from the centroid's.
    ///
    /// The Max estimate is the likeliest cluster's. The Weighted one is their mean by posterior.
    pub outcomes: [Option<Overlap>; 4],
}

/// One method's typical experience in a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Centroid {
    /// Its mean confidence.
    pub confidence: f32,
    /// Its aged mean precision and recall.
    pub outcome: Overlap,
}

/// How a method came to its candidate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// The method had nothing.
    #[default]
    None,
    /// Doc-Ret's reply answered a past request.
    Retrieved {
        /// Whether only the requests that are far the likest were considered.
        narrowed: bool,
        /// The pair whose reply it is, then the heaviest other neighbours.
        neighbours: Vec<NeighbourEvidence>,
    },
    /// Doc-Pred's graph led to a cluster of replies.
    Predicted {
        /// The tests on the way to the leaf, in order.
        path: Vec<Test>,
        /// The reply cluster. Its aged share of the leaf is the confidence.
        cluster: u32,
    },
    /// A sentence method put these sentences together, in reading order.
    Composed(Vec<SentenceEvidence>),
}

/// A past pair that bears on the request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NeighbourEvidence {
    /// The pair.
    pub source: Source,
    /// The cosine of the request with that pair's request and reply.
    pub similarity: f32,
    /// How many pairs have come since.
    pub age: u32,
    /// Its share of the neighbours' vote.
    pub weight: f32,
    /// The words that match, the most telling first.
    pub words: Vec<String>,
}

/// One test of the decision graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The word, or two, that it looks for.
    pub word: String,
    /// Whether the request has it.
    pub present: bool,
}

/// Why one sentence is in a composed reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentenceEvidence {
    /// Its sentence cluster; 0 holds the one-offs.
    pub cluster: u32,
    /// The probability that the reply has a sentence like it.
    pub probability: f32,
    /// The cluster's cohesion.
    pub cohesion: f32,
    /// The rule that admitted it.
    pub rule: Rule,
    /// The request's words that drove its SVM or its retrieval, the strongest first.
    pub words: Vec<String>,
}

/// The rule by which a sentence was admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The central sentence of a cohesive, confidently predicted cluster.
    Central,
    /// The member of a looser predicted cluster that best matches the request.
    BestMatch,
    /// Found by retrieval alone, since it all but repeats a sentence of the request.
    Retrieved,
    /// Found by retrieval alone, as part of one of the few replies that suit the request best.
    Passage,
    /// Needed by the other sentences, as a greeting or a sign-off is.
    Context,
}
