//! The `[drafting]` table.

use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

use crate::hosts::is_loopback;

/// The language model that writes drafts.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DraftingSettings {
    /// Its OpenAI-compatible API, up to `/chat/completions`.
    pub url: String,
    /// Its name on that server.
    pub model: String,
    /// A command that prints the key.
    pub key_command: Option<String>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    /// Certificate authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    /// Says that a server on loopback passes text on to another machine.
    #[serde(default)]
    pub relayed: bool,
    /// What the desk wants of every draft.
    #[serde(default)]
    pub style: String,
    /// Without it, the server's own.
    pub temperature: Option<f64>,
    /// The most characters in a prompt.
    #[serde(default = "usual_prompt_characters")]
    pub prompt_characters: usize,
    /// How long the server may be silent.
    #[serde(default = "usual_timeout_seconds")]
    pub timeout_seconds: u64,
}

/// With the answer, this fits the 4,096 tokens that local servers often allow.
fn usual_prompt_characters() -> usize {
    12_000
}

fn usual_timeout_seconds() -> u64 {
    60
}

impl DraftingSettings {
    /// The longest `style`.
    const MOST_STYLE: usize = 1_000;

    /// What the table must be, if it is not.
    pub fn fault(&self) -> Option<&'static str> {
        let Some(url) = self.endpoint() else {
            return Some("given a url such as http://127.0.0.1:11434/v1");
        };
        let faults = [
            (
                url.scheme() != "https" && !is_local(&url),
                "given an https url, unless the server is on this machine",
            ),
            (
                !url.username().is_empty() || url.password().is_some(),
                "given a url without a password; use key_command or key_env",
            ),
            (self.model.trim().is_empty(), "given the name of a model"),
            (
                self.key_command.is_some() && self.key_env.is_some(),
                "given only one of key_command and key_env",
            ),
            (
                self.style.chars().count() > Self::MOST_STYLE,
                "given a style of at most 1000 characters",
            ),
            (
                self.temperature.is_some_and(|it| !(0.0..=2.0).contains(&it)),
                "given a temperature from 0 to 2",
            ),
            (
                !(5_000..=200_000).contains(&self.prompt_characters),
                "given prompt_characters from 5000 to 200000",
            ),
            (!(1..=3_600).contains(&self.timeout_seconds), "given timeout_seconds from 1 to 3600"),
        ];
        faults.into_iter().find(|fault| fault.0).map(|fault| fault.1)
    }

    /// Whether the prompt leaves this machine.
    pub fn is_remote(&self) -> bool {
        self.relayed || !self.endpoint().is_some_and(|url| is_local(&url))
    }

    pub(super) fn endpoint(&self) -> Option<Url> {
        let mut url =
            Url::parse(&self.url).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
        let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));
        Some(url)
    }
}

fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}
