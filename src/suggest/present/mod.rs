//! What an operator sees: replies with their slots filled and holds marked, evidence and completions.

mod completions;
mod evidence;
mod origin;
mod render;
mod reply;
mod support;
mod wording;

pub use completions::Completions;
pub(super) use evidence::Explainer;
pub(super) use render::{Renderer, hold_lists};
pub use reply::{Hold, Mark, Reply, Sentence};
