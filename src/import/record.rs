//! What reading gives: a pair, a request or automatic mail.

use crate::records::Message;

/// What a reader found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "records stream past one at a time")]
pub enum Record {
    /// A customer's message and the reply that it got.
    Pair {
        /// What the customer wrote.
        request: Message,
        /// What the desk answered.
        reply: Message,
        /// The reply makes no sense without its quotations.
        needs_quotes: bool,
    },
    /// A customer's message with no reply.
    Request(Message),
    /// A bounce, an absence notice, a receipt or list mail.
    Automatic(Message),
}

impl Record {
    /// The message that came to the desk.
    pub fn incoming(&self) -> &Message {
        match self {
            Self::Pair { request, .. } | Self::Request(request) | Self::Automatic(request) => {
                request
            }
        }
    }

    /// Each of its messages.
    pub fn messages_mut(&mut self) -> impl Iterator<Item = &mut Message> {
        let (first, second) = match self {
            Self::Pair { request, reply, .. } => (request, Some(reply)),
            Self::Request(message) | Self::Automatic(message) => (message, None),
        };
        [first].into_iter().chain(second)
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        let size =
            |one: &Message| one.content.text.len() + one.original.as_ref().map_or(0, Vec::len);
        size(self.incoming()) + if let Self::Pair { reply, .. } = self { size(reply) } else { 0 }
    }
}
