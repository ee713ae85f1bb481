//! The OpenAI-compatible chat API, as Ollama, llama.cpp, vLLM and hosted providers serve it.

use std::{env, time::Duration};

use reqwest::{Client, Response, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::{DraftingError, DraftingSettings, Prompt, Result};
use crate::{http, printable, secret};

/// No help-desk reply is this long, so a model that gets there is babbling.
const MOST_CHARACTERS: usize = 8_000;
/// The most that is read of an answer, with its framing and any reasoning.
const MOST_BYTES: usize = 16 << 20;
const MOST_ERROR_BYTES: usize = 1 << 16;
/// A line that stands this often is a loop.
const MOST_REPEATS: usize = 5;
/// The whole answer may take this many times as long as one silence.
const PATIENCE: u32 = 10;
const CONNECT_TIME: Duration = Duration::from_secs(10);

/// A client for the server that the settings name.
pub struct Chat<'a> {
    settings: &'a DraftingSettings,
    endpoint: Url,
    client: Client,
    key: Option<SecretString>,
    silence: Duration,
}

impl<'a> Chat<'a> {
    /// Gets the key. Nothing is sent yet.
    pub async fn new(settings: &'a DraftingSettings) -> Result<Self> {
        let endpoint =
            settings.endpoint().filter(|_| settings.fault().is_none()).ok_or(DraftingError::Off)?;
        let silence = Duration::from_secs(settings.timeout_seconds);
        let setup = |error: &dyn std::fmt::Display| {
            DraftingError::Setup(format!("cannot set up TLS: {error}"))
        };
        let own = settings.ca_file.as_deref().map(http::authorities).transpose();
        let own = own.map_err(|cause| {
            DraftingError::Setup(format!(
                "cannot read the certificates in drafting.ca_file: {cause}"
            ))
        })?;
        let tls = http::tls(own.unwrap_or_default()).map_err(|error| setup(&error))?;
        let client = http::client(endpoint.host_str(), tls).connect_timeout(CONNECT_TIME);
        let client = client.build().map_err(|error| setup(&error))?;
        let key = key(settings, silence).await.map_err(DraftingError::Setup)?;
        Ok(Self { settings, endpoint, client, key, silence })
    }

    /// The model's answer. `written` is shown it as it grows. Dropping the future closes the
    /// connection, which makes the server stop.
    pub async fn complete(&self, prompt: &Prompt, written: impl FnMut(&str)) -> Result<String> {
        let limit = self.silence * PATIENCE;
        let late =
            |_| DraftingError::Slow(format!("did not finish in {} seconds", limit.as_secs()));
        tokio::time::timeout(limit, self.stream(prompt, written)).await.map_err(late)?
    }

    /// Has the model begin an answer to a question that holds nothing of the desk's.
    pub async fn try_out(&self) -> Result<()> {
        let prompt = Prompt { system: "Answer in one word.".into(), user: "Say yes.".into() };
        let begun = tokio::sync::Notify::new();
        tokio::select! {
            answer = self.complete(&prompt, |_| begun.notify_one()) => answer.map(drop),
            () = begun.notified() => Ok(()),
        }
    }

    async fn stream(&self, prompt: &Prompt, mut written: impl FnMut(&str)) -> Result<String> {
        // No limit of tokens is sent, since servers disagree on its name. We hang up instead.
        let mut body =
            json!({"model": self.settings.model, "messages": prompt.messages(), "stream": true});
        if let Some(temperature) = self.settings.temperature {
            body["temperature"] = temperature.into();
        }
        let mut request = self
            .client
            .post(self.endpoint.clone())
            .header(header::CONTENT_TYPE, "application/json");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose_secret());
        }
        let mut response = self.in_time(request.body(body.to_string()).send()).await?;
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        let mut answer = Answer::default();
        while !answer.is_finished {
            let Some(bytes) = self.in_time(response.chunk()).await? else { break };
            let before = answer.text.len();
            answer.read(&bytes).map_err(|error| self.without_key(error))?;
            if answer.text.len() > before && !answer.visible().is_empty() {
                written(answer.visible());
            }
        }
        answer.finish().map_err(|error| self.without_key(error))
    }

    async fn in_time<T>(&self, step: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        let silent =
            |_| DraftingError::Slow(format!("was silent for {} seconds", self.silence.as_secs()));
        tokio::time::timeout(self.silence, step).await.map_err(silent)?.map_err(|error| {
            let cause = printable::line(&http::root_cause(&error).to_string(), 200);
            DraftingError::Connection { host: self.endpoint.authority().to_owned(), cause }
        })
    }

    async fn refusal(&self, mut response: Response) -> DraftingError {
        let status = response.status();
        let wait = response.headers().get(header::RETRY_AFTER);
        let wait = wait.and_then(|wait| wait.to_str().ok()?.parse::<u32>().ok());
        let mut body = Vec::new();
        while body.len() < MOST_ERROR_BYTES
            && let Ok(Some(bytes)) = self.in_time(response.chunk()).await
        {
            body.extend_from_slice(&bytes);
        }
        let remedy = match (status.as_u16(), wait) {
            (429 | 503, Some(seconds)) => &format!("try again in {seconds} seconds"),
            (429, _) => "its rate limit or your quota is reached, so try again later",
            (401 | 403, _) => "check the key, which comes from drafting.key_command or key_env",
            (300..400 | 404 | 405, _) => {
                "check drafting.model, and drafting.url, which usually ends in /v1"
            }
            (400..500, _) => "check drafting.model, or lower drafting.prompt_characters",
            _ => "try again later",
        };
        let words = serde_json::from_slice(&body).ok().and_then(|body| complaint(&body));
        let said =
            format!("answered {status}{}", words.map(|it| format!(" ({it})")).unwrap_or_default());
        self.without_key(DraftingError::Refused { said, remedy: remedy.to_owned() })
    }

    /// Some servers repeat the key that they refuse.
    fn without_key(&self, mut error: DraftingError) -> DraftingError {
        if let DraftingError::Refused { said, .. } = &mut error {
            if let Some(key) = &self.key {
                *said = said.replace(key.expose_secret(), "…");
            }
            *said = printable::excerpt(said, 300);
        }
        error
    }
}

async fn key(
    settings: &DraftingSettings,
    patience: Duration,
) -> Result<Option<SecretString>, String> {
    let key = match (&settings.key_command, &settings.key_env) {
        (Some(command), _) => secret::printed_by("drafting.key_command", command, patience).await?,
        (None, Some(name)) => env::var(name).unwrap_or_default().into(),
        (None, None) => return Ok(None),
    };
    match key.expose_secret().trim() {
        "" => Err("the variable that drafting.key_env names is not set; put the key in it".into()),
        key if key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(key.into())),
        _ => {
            Err("the key for [drafting] has spaces or special characters; give the key alone"
                .into())
        }
    }
}

/// What a server says went wrong. They differ in where they put it.
fn complaint(body: &Value) -> Option<String> {
    let places = ["/error/message", "/error", "/message", "/detail"];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).map(str::to_owned)
}

/// An answer as it arrives: server-sent events or, from a server that does not stream, one object.
#[derive(Default)]
struct Answer {
    text: String,
    /// What has come since the last event, or everything if there has been none.
    unread: Vec<u8>,
    /// How much of `unread` is whole lines that hold no event.
    passed: usize,
    bytes: usize,
    has_events: bool,
    is_finished: bool,
}

impl Answer {
    fn read(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes += bytes.len();
        if self.bytes > MOST_BYTES {
            return Err(DraftingError::Unusable("did not stop"));
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.unread.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.read_line()?;
            }
        }
        Ok(())
    }

    fn read_line(&mut self) -> Result<()> {
        let line = &self.unread[self.passed..];
        match line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) {
            None | Some(b"") => {
                self.passed = self.unread.len();
                return Ok(());
            }
            Some(b"[DONE]") => self.is_finished = true,
            Some(data) => {
                let event = serde_json::from_slice(data).map_err(|_| DraftingError::NotChat)?;
                self.take(&event, "delta")?;
            }
        }
        (self.passed, self.has_events) = (0, true);
        self.unread.clear();
        Ok(())
    }

    fn take(&mut self, event: &Value, part: &str) -> Result<()> {
        if let Some(words) = complaint(event) {
            let (said, remedy) = (format!("failed ({words})"), "try again later".to_owned());
            return Err(DraftingError::Refused { said, remedy });
        }
        let choice = &event["choices"][0];
        self.text += choice[part]["content"].as_str().unwrap_or_default();
        match choice["finish_reason"].as_str() {
            _ if self.visible().chars().count() > MOST_CHARACTERS => {
                return Err(DraftingError::Unusable("did not stop"));
            }
            Some("length") => {
                return Err(DraftingError::Unusable("ran out of room before it had finished"));
            }
            Some("content_filter") => {
                return Err(DraftingError::Unusable("was stopped by its provider's filter"));
            }
            reason => self.is_finished |= reason.is_some_and(|reason| !reason.is_empty()),
        }
        Ok(())
    }

    /// The text without the reasoning that some models put before it.
    fn visible(&self) -> &str {
        match self.text.trim_start().strip_prefix("<think>") {
            Some(rest) => rest.split_once("</think>").map_or("", |(_, text)| text.trim()),
            None => self.text.trim(),
        }
    }

    fn finish(mut self) -> Result<String> {
        if !self.has_events {
            let whole: Value =
                serde_json::from_slice(&self.unread).map_err(|_| DraftingError::NotChat)?;
            self.take(&whole, "message")?;
            whole.get("choices").ok_or(DraftingError::NotChat)?;
        } else if !self.is_finished {
            // The last line may lack its line end.
            if self.read_line().is_err() || !self.is_finished {
                return Err(DraftingError::Unusable("broke off in the middle"));
            }
        }
        let text = self.visible();
        let mut parts: Vec<_> = text.split(['\n', '.', '!', '?']).map(str::trim).collect();
        parts.retain(|part| part.split_whitespace().count() >= 3);
        parts.sort_unstable();
        if parts.chunk_by(|a, b| a == b).any(|same| same.len() >= MOST_REPEATS) {
            Err(DraftingError::Unusable("kept repeating itself"))
        } else if text.contains(char::is_alphanumeric) {
            Ok(text.to_owned())
        } else {
            Err(DraftingError::Unusable("wrote nothing"))
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    use super::*;

    fn read(pieces: &[&[u8]]) -> Result<String> {
        let mut answer = Answer::default();
        pieces.iter().try_for_each(|piece| answer.read(piece))?;
        answer.finish()
    }

    #[test]
    fn an_answer_is_the_same_wherever_the_network_cuts_it() {
        let delta = |text: &str| json!({"choices": [{"delta": {"content": text}}]});
        let events = [
            delta("<think>Hm.</think>\n"),
            json!({"choices": []}),
            delta("Grüße, "),
            delta("日本\ndata: x"),
        ];
        let streamed: String =
            events.iter().map(|event| format!(": ping\r\ndata:{event}\r\n\r\n")).collect();
        let whole =
            format!("{:#}", json!({"choices": [{"message": {"content": "Grüße, 日本\ndata: x"}}]}));
        let mut rng = SmallRng::seed_from_u64(1);
        for body in [streamed + "data: [DONE]", whole] {
            for _ in 0..200 {
                let (first, rest) = body.as_bytes().split_at(rng.random_range(0..body.len()));
                let pieces: Vec<_> =
                    [first].into_iter().chain(rest.chunks(rng.random_range(1..40))).collect();
                assert_eq!(read(&pieces).unwrap(), "Grüße, 日本\ndata: x");
            }
        }
    }

    #[test]
    fn a_stream_that_is_cut_short_is_never_taken_for_a_draft() {
        let first = r#"data: {"choices": [{"delta": {"content": "Do not"}}]}"#;
        let last =
            r#"data: {"choices": [{"delta": {"content": " pay."}, "finish_reason": "stop"}]}"#;
        let body = format!("{first}\n\n{last}");
        assert_eq!(read(&[body.as_bytes()]).unwrap(), "Do not pay.");
        assert!((0..body.len()).all(|end| read(&[&body.as_bytes()[..end]]).is_err()));
    }
}
