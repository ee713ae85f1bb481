//! Suggests help-desk replies from a desk's own past e-mails.
//!
//! | Module | Job |
//! |---|---|
//! | [`cli`], [`tui`] | Two thin fronts over `desk` |
//! | [`demo`] | The fictional desk |
//! | [`desk`] | What people do: receive, answer, escalate, correct, retrain |
//! | [`store`] | Every SQL statement, once |
//! | [`import`], [`mail`] | Reading exports and mail; composing, fetching and sending |
//! | [`drafting`] | A draft by the desk's own language model, and its check |
//! | [`evaluate`] | The papers' tables, on a desk's own history |
//! | [`suggest`] | The four methods, the meta-learner and the model's file |
//! | [`encoder`] | The sentence encoder and its vectors |
//! | [`topics`] | What the mail is about, and what is new in it |
//! | [`learn`], [`text`] | Algorithms on numbers; terms, sentences and slots |
//! | [`records`], [`document`], [`printable`] | Shared records, and text for a terminal |
//! | `files`, `hosts`, `http`, `pattern`, `secret`, `signals` | What several of the above need of the system |
//!
//! Imports point down this table. The engine needs no database:
//!
//! ```
//! use replydesk::{
//!     records::{Inquiry, LogPosition, Origin, Pair, PairId},
//!     suggest::{Engine, Seat, Training},
//! };
//!
//! let from = |name: &str, text: &str| Inquiry {
//!     customer: Some(name.into()),
//!     text: text.into(),
//!     ..Inquiry::default()
//! };
//! let past = Pair {
//!     id: PairId(1),
//!     inquiry: from("Ines", "Where is order 48213?"),
//!     response: "Hi Ines, order 48213 is on its way.".into(),
//!     origin: Origin::Imported,
//!     use_until: None,
//!     needs_quotes: false,
//! };
//! let engine = Engine::train(&[past], LogPosition(1), &Training::default(), &|_stage| ())?;
//!
//! let suggestion = engine.suggest(&from("Dana", "Where is my order 77120?"), &Seat::default())?;
//! let reply = suggestion.recommended().and_then(|candidate| candidate.reply.as_ref());
//! assert_eq!(reply.unwrap().text(), "Hi Dana, order 77120 is on its way.");
//! assert!(!suggestion.is_ready(), "one pair is too few to estimate from");
//! # Ok::<(), replydesk::suggest::ModelError>(())
//! ```

#![warn(missing_docs)]

pub mod cli;
pub mod demo;
pub mod desk;
pub mod document;
pub mod drafting;
pub mod encoder;
pub mod evaluate;
mod files;
mod hosts;
mod http;
pub mod import;
pub mod learn;
pub mod mail;
mod pattern;
pub mod printable;
pub mod records;
mod secret;
mod signals;
pub mod store;
pub mod suggest;
pub mod text;
pub mod topics;
pub mod tui;
