//! Downloading a model from the Hugging Face hub, or from the mirror that `HF_ENDPOINT` names.

use std::{env, fs::File, io::Write, path::Path, time::Duration};

use reqwest::{Client, Response, StatusCode, redirect::Policy};
use sha2::{Digest, Sha256};
use url::Url;

use super::{EncoderError, Result, at_path};
use crate::{
    http,
    pattern::{Pattern, pattern},
    printable,
};

const HUB: &str = "https://huggingface.co";
const WEIGHTS: &str = "model.safetensors";
const NEEDED: [&str; 2] = ["config.json", "tokenizer.json"];
const OPTIONAL: [&str; 2] = ["modules.json", "1_Pooling/config.json"];

/// The largest BERT takes 1.4 GB.
const MOST_MEGABYTES: u64 = 2_500;
const MOST_REDIRECTS: usize = 10;
const CONNECT_TIME: Duration = Duration::from_secs(15);
const SILENCE: Duration = Duration::from_secs(120);

static NAME: Pattern = pattern!(r"^(?-u)\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?$");

/// One of the models that are used unless the settings name another. Every byte is known.
#[derive(Debug, PartialEq, Eq)]
pub struct Pinned {
    name: &'static str,
    commit: &'static str,
    megabytes: u64,
    /// The SHA-256 of the two [`NEEDED`] files and of the weights. Both models pool by the mean.
    checksums: [&'static str; 3],
}

static ENGLISH: Pinned = Pinned {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    megabytes: 91,
    checksums: [
        "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ],
};

static MULTILINGUAL: Pinned = Pinned {
    name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes: 480,
    checksums: [
        "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ],
};

/// A model on the hub.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HubModel {
    /// One of the usual two.
    Pinned(&'static Pinned),
    /// `owner/name`, perhaps with `@revision`. It stays as it was when it was first downloaded.
    Named(String),
}

impl HubModel {
    /// The usual model for a desk that writes English.
    pub const ENGLISH: Self = Self::Pinned(&ENGLISH);
    /// The usual model for any other desk.
    pub const MULTILINGUAL: Self = Self::Pinned(&MULTILINGUAL);

    /// The model that a name stands for, if it has the form of one.
    pub fn named(name: &str) -> Option<Self> {
        let usual = [Self::ENGLISH, Self::MULTILINGUAL].into_iter().find(|it| it.name() == name);
        usual.or_else(|| NAME.is_match(name).then(|| Self::Named(name.to_owned())))
    }

    /// Its name on the hub.
    pub fn name(&self) -> &str {
        match self {
            Self::Pinned(pinned) => pinned.name,
            Self::Named(name) => name,
        }
    }

    /// The size of the download, if it is known beforehand.
    pub fn megabytes(&self) -> Option<u64> {
        match self {
            Self::Pinned(pinned) => Some(pinned.megabytes),
            Self::Named(_) => None,
        }
    }

    /// A name for its file, which changes with the version that is asked for.
    pub(super) fn file_stem(&self) -> String {
        let name = self.name().replace('/', "--");
        match self {
            Self::Pinned(pinned) => format!("{name}@{}", pinned.commit),
            Self::Named(_) => name,
        }
    }
}

/// Told how many bytes of the weights have come, and how many there are.
pub type Downloaded<'a> = &'a (dyn Fn(u64, u64) + Sync);

struct Download<'a> {
    hub: Url,
    name: &'a str,
    folder: &'a Path,
    progress: Downloaded<'a>,
}

/// Puts a model's files in `folder`.
pub(super) async fn download(
    model: &HubModel,
    folder: &Path,
    progress: Downloaded<'_>,
) -> Result<()> {
    let hub = env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let hub = Url::parse(hub.as_deref().unwrap_or(HUB)).ok().filter(Url::has_host);
    let hub = hub.ok_or_else(|| EncoderError::Download {
        name: model.name().to_owned(),
        cause: format!("HF_ENDPOINT is not a URL such as {HUB}"),
    })?;
    let (name, revision) = model.name().split_once('@').unwrap_or((model.name(), "main"));
    let download = Download { hub, name, folder, progress };
    let client = download.client(Policy::limited(MOST_REDIRECTS))?;
    match model {
        HubModel::Pinned(Pinned { commit, checksums, .. }) => {
            for (file, checksum) in NEEDED.into_iter().chain([WEIGHTS]).zip(checksums) {
                download.file(&client, commit, file, Some(checksum)).await?;
            }
            Ok(())
        }
        HubModel::Named(_) => {
            let (commit, checksum) = download.resolve(revision).await?;
            for file in NEEDED.into_iter().chain(OPTIONAL) {
                download.file(&client, &commit, file, None).await?;
            }
            super::bert::check_settings(folder)?;
            download.file(&client, &commit, WEIGHTS, checksum.as_deref()).await
        }
    }
}

impl Download<'_> {
    fn failed(&self, cause: impl ToString) -> EncoderError {
        EncoderError::Download { name: self.name.to_owned(), cause: cause.to_string() }
    }

    fn unreachable(&self, error: reqwest::Error) -> EncoderError {
        let cause = printable::line(&http::root_cause(&error).to_string(), 200);
        let host = self.hub.host_str().unwrap_or_default();
        self.failed(format!("the connection to {host} failed ({cause})"))
    }

    fn client(&self, redirects: Policy) -> Result<Client> {
        let tls = http::tls(Vec::new()).map_err(|error| self.failed(error))?;
        let client = http::client(self.hub.host_str(), tls).redirect(redirects);
        let client = client.connect_timeout(CONNECT_TIME).read_timeout(SILENCE);
        client.build().map_err(|error| self.unreachable(error))
    }

    fn url(&self, revision: &str, file: &str) -> String {
        let hub = self.hub.as_str().trim_end_matches('/');
        format!("{hub}/{}/resolve/{revision}/{file}", self.name)
    }

    fn accept(&self, response: &Response, file: &str) -> Result<()> {
        match response.status().as_u16() {
            200..=399 => Ok(()),
            // The hub does not tell a private model from one that does not exist.
            401 | 403 | 404 => {
                Err(self.failed(format!("the hub has no public {file} of that name")))
            }
            _ => Err(self.failed(format!("the hub answered {}", response.status()))),
        }
    }

    /// The commit that a revision stands for, so that all files are of one version, and the
    /// SHA-256 of its weights. The hub states both before it redirects to its file store.
    async fn resolve(&self, revision: &str) -> Result<(String, Option<String>)> {
        let hub = self.hub.origin();
        let client = self.client(Policy::custom(move |next| {
            let follows = next.url().origin() == hub && next.previous().len() < MOST_REDIRECTS;
            if follows { next.follow() } else { next.stop() }
        }))?;
        let response = client.head(self.url(revision, WEIGHTS)).send().await;
        let response = response.map_err(|error| self.unreachable(error))?;
        self.accept(&response, WEIGHTS)?;
        let hash = |header: &str, digits: usize| {
            let value = response.headers().get(header)?.to_str().ok()?.trim_matches('"');
            let is_hash = value.len() == digits && value.bytes().all(|b| b.is_ascii_hexdigit());
            is_hash.then(|| value.to_lowercase())
        };
        let commit = hash("x-repo-commit", 40).unwrap_or_else(|| revision.to_owned());
        Ok((commit, hash("x-linked-etag", 64).or_else(|| hash("etag", 64))))
    }

    async fn file(
        &self,
        client: &Client,
        commit: &str,
        file: &str,
        checksum: Option<&str>,
    ) -> Result<()> {
        let response = client.get(self.url(commit, file)).send().await;
        let mut response = response.map_err(|error| self.unreachable(error))?;
        if response.status() == StatusCode::NOT_FOUND && OPTIONAL.contains(&file) {
            return Ok(());
        }
        self.accept(&response, file)?;
        let path = self.folder.join(file);
        at_path(&path, path.parent().map_or(Ok(()), std::fs::create_dir_all))?;
        let mut saved = at_path(&path, File::create(&path))?;
        let (mut hasher, mut done) = (Sha256::new(), 0);
        let total = response.content_length().unwrap_or_default();
        while let Some(bytes) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            done += bytes.len() as u64;
            if done.max(total) > MOST_MEGABYTES * 1_000_000 {
                return Err(self.failed(format!("its {file} is over {MOST_MEGABYTES} MB")));
            }
            hasher.update(&bytes);
            at_path(&path, saved.write_all(&bytes))?;
            if file == WEIGHTS {
                (self.progress)(done, total.max(done));
            }
        }
        if checksum.is_some_and(|checksum| checksum != format!("{:x}", hasher.finalize())) {
            return Err(self.failed(format!("the {file} that came has the wrong checksum")));
        }
        Ok(())
    }
}

/// Every file of a model that is read.
pub(super) fn files() -> impl Iterator<Item = &'static str> {
    NEEDED.into_iter().chain(OPTIONAL).chain([WEIGHTS])
}
