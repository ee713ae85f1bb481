//! How often a language model's drafts are kept.

use serde::Serialize;

use crate::{
    document::{Document, percent},
    printable::count,
    records::Origin,
};

/// What became of the requests for which a language model wrote a draft.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct DraftFates {
    /// The draft was sent as it stood, or with only its slots filled.
    pub kept: u32,
    /// It was changed and sent.
    pub edited: u32,
    /// Something else was sent.
    pub dropped: u32,
    /// Nothing has been sent.
    pub unanswered: u32,
}

impl DraftFates {
    pub(super) fn of(replies: Vec<Option<Origin>>) -> Self {
        let mut fates = Self::default();
        for origin in replies {
            *match origin {
                Some(Origin::Drafted) => &mut fates.kept,
                Some(Origin::DraftEdited) => &mut fates.edited,
                Some(_) => &mut fates.dropped,
                None => &mut fates.unanswered,
            } += 1;
        }
        fates
    }

    pub(super) fn write(self, document: &mut Document) {
        let answered = self.kept + self.edited + self.dropped;
        if answered > 0 {
            let share = |part: u32| percent(part as f32 / answered as f32);
            document.heading("Drafts by the language model");
            document.text(format!(
                "Of {} answered after a draft, {} got it as it stood, {} got it edited, and {} got something else.",
                count(answered as usize, "request"),
                share(self.kept),
                share(self.edited),
                share(self.dropped),
            ));
        }
    }
}
