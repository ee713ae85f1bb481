//! What a trainer tells the engine. A correction names content, since cluster numbers change.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A change to what is suggested. History itself stays as it was.
///
/// In a trainer's text, a slot's marker such as `[[customer name]]` stands for that slot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Correction {
    /// Stop offering a reply, or a single sentence, and its close variants.
    Retire {
        /// Its wording.
        text: String,
    },
    /// Use this wording for every reply, or single sentence, of its cluster.
    Pin {
        /// The wording.
        text: String,
    },
    /// Replace an outdated fact in every suggestion.
    Replace {
        /// The fact as it was. A number matches however it is spaced.
        old: String,
        /// The fact as it is.
        new: String,
    },
    /// Make a value a slot, however many customers were told it.
    Private {
        /// The value.
        value: String,
    },
    /// Keep a value in replies, however few customers were told it.
    Own {
        /// The value.
        value: String,
    },
    /// Approve an answer. It is offered whole, and never recombined.
    Write {
        /// What operators call it.
        #[serde(default)]
        name: String,
        /// The answer.
        reply: String,
        /// Requests that it answers.
        examples: Vec<String>,
        /// When it was approved.
        date: Timestamp,
    },
}
