//! Suggests help-desk replies from a desk's own past e-mails.
//!
//! The library's API is the engine, which needs no database, terminal or network:
//!
//! 1. [`Engine::train`] learns from [`Pair`]s, each an [`Inquiry`] with its reply.
//! 2. [`Engine::suggest`] gives a [`Suggestion`]: a [`Candidate`] from each [`Method`], and the choice
//!    among them. Send a [`Reply`] unread only if the suggestion is ready; otherwise its [`Hold`]s or
//!    the [`Readiness`] say why not.
//! 3. [`Engine::learn`] adds later pairs, [`Engine::correct`] applies [`Correction`]s, and
//!    [`Engine::save`] and [`Engine::open`] keep a model in a file.
//!
//! ```
//! use replydesk::{Engine, Inquiry, LogPosition, Origin, Pair, PairId, Seat, Training};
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
//! # Ok::<(), replydesk::ModelError>(())
//! ```
//!
//! Only the names on this page are kept stable. The modules behind them are hidden: they are
//! reachable so that the program, its tests and its benchmarks can use them, and
//! `docs/architecture.md` describes them.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod demo;
#[doc(hidden)]
pub mod desk;
#[doc(hidden)]
pub mod document;
#[doc(hidden)]
pub mod drafting;
#[doc(hidden)]
pub mod encoder;
#[doc(hidden)]
pub mod evaluate;
mod files;
mod hosts;
mod http;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod learn;
#[doc(hidden)]
pub mod mail;
mod pattern;
#[doc(hidden)]
pub mod printable;
#[doc(hidden)]
pub mod records;
mod secret;
mod signals;
mod simd;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod suggest;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod topics;
#[doc(hidden)]
pub mod tui;

#[doc(inline)]
pub use self::{
    records::{Inquiry, LogPosition, Method, Origin, Pair, PairId},
    suggest::{
        Candidate, Correction, Engine, Estimate, Hold, ModelError, Policy, Readiness, Reply, Seat,
        Selection, Sentence, Stage, Suggestion, Training, Usefulness,
    },
    text::{Language, SlotKind},
};
