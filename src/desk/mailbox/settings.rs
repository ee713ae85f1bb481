//! The settings that say which folders are read, how often, and who files in Sent.

use std::num::NonZeroU32;

use serde::Deserialize;

/// The `[fetching]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FetchingSettings {
    /// The folder that customers' mail arrives in.
    pub inbox: String,
    /// The folder of sent mail, if the server's own mark or name for it will not do.
    pub sent: Option<String>,
    /// The folder of archived mail, likewise. An empty name says that there is none.
    pub archive: Option<String>,
    /// How much history may be downloaded in a day. Without it, only Gmail has a limit.
    pub history_mb_per_day: Option<NonZeroU32>,
    /// Whether to have the server announce new mail, where it can.
    pub idle: bool,
    /// How often to look, announced or not.
    pub poll_seconds: u32,
    /// At first contact, unanswered mail up to this old is queued.
    pub queue_days: u16,
}

impl Default for FetchingSettings {
    fn default() -> Self {
        Self {
            inbox: "INBOX".into(),
            sent: None,
            archive: None,
            history_mb_per_day: None,
            idle: true,
            poll_seconds: 60,
            queue_days: 14,
        }
    }
}

/// Who puts the copy of a sent mail in Sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SentCopy {
    /// The desk, unless the provider is known to or is seen to.
    Auto,
    /// The server, however long it takes.
    Server,
}
