//! What people do at a desk: receive, answer, escalate, look things up and retrain.
//!
//! The command line and the screen are two fronts over [`Desk`].

mod answering;
mod attachments;
mod backup;
mod claims;
mod composing;
mod corrections;
mod database;
mod draft;
mod explanation;
mod forgetting;
mod intake;
mod lookup;
pub mod mailbox;
mod model;
mod moves;
mod results;
mod review;
pub mod settings;
mod tuning;
pub mod when;

use std::{
    env,
    fs::{DirBuilder, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use directories::ProjectDirs;
use jiff::Timestamp;

pub use answering::{Answer, Saved};
pub use backup::Restored;
pub use claims::CLAIM_TERM;
pub use corrections::{Corrected, CorrectionEntry, CorrectionError};
pub use draft::{Basis, Draft, Options};
pub use explanation::{Change, Explanation, Piece};
pub use intake::Tally;
pub use lookup::{Case, Details};
pub use moves::Move;
pub use results::{Calibration, Fates, MethodFates, Results, USUAL_WEEKS, Waits, Week};
pub use review::{INFORMATIVENESS, Informativeness, Rated, Review, ReviewItem};
use settings::{Settings, SettingsError};
pub use tuning::Tuning;

pub use crate::store::{
    Action, Author, Claim, CorrectionId, Counts, Decision, DecisionId, Delivery, Erased, Import,
    ImportId, Letter, Request, RequestId, Revision, Status,
};
use crate::{
    group::share,
    mail::{compose::ComposeError, servers::ServerError},
    store::{Store, StoreError},
    suggest::{ModelError, Seat, Training},
    text::SlotKind,
};

/// The name of a settings file, in a desk's folder or a person's.
pub const SETTINGS_FILE: &str = "config.toml";

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
pub enum DeskError {
    /// The database failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The engine failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A settings file is wrong.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The reply cannot be written as mail.
    #[error(transparent)]
    Compose(#[from] ComposeError),
    /// A correction cannot be made or undone.
    #[error(transparent)]
    Correction(#[from] CorrectionError),
    /// A mail server cannot be used.
    #[error(transparent)]
    Server(#[from] ServerError),
    /// The SMTP server takes no mail for now.
    #[error("the server is busy ({0}); it will be tried again")]
    ServerBusy(String),
    /// Another process has kept the turn at a task.
    #[error("another replydesk has the turn to {0}; wait for it to finish")]
    Busy(&'static str),
    /// The request has a follow-up that had not been shown.
    #[error("not sent: the customer wrote again on {0}. Read that, then answer again: {1}")]
    WroteAgain(RequestId, String),
    /// No mail about the request is queued or of unknown outcome.
    #[error("no mail about {0} is waiting for that decision; `replydesk outbox` lists what is")]
    NothingToRuleOn(RequestId),
    /// A new mail has no recipient, or several.
    #[error("a new mail needs exactly one recipient; others can be copied")]
    OneRecipient,
    /// A new mail has no subject.
    #[error("a new mail needs a subject")]
    NoSubject,
    /// A new mail is to a blocked address, whose answer would be closed unread.
    #[error("{0} is blocked; `replydesk unblock {0}` lets their mail in again")]
    Blocked(String),
    /// The attachments are over the limit.
    #[error("attachments can be {} MB in all; send a link instead", attachments::MOST_ATTACHED_MB)]
    TooMuchAttached,
    /// A file or folder of the desk cannot be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// No request has this number.
    #[error("there is no request {0}; `replydesk queue --all` lists them")]
    NoSuchRequest(RequestId),
    /// No import with this number has any pairs.
    #[error("there is no such import to take back; `replydesk import --list` lists them")]
    NoSuchImport,
    /// The request cannot be reopened.
    #[error("request {0} is already open")]
    AlreadyOpen(RequestId),
    /// The request has been dealt with.
    #[error("request {id} is already {status}{by}; reopen it first", by = by.iter().map(|name| format!(" by {name}")).collect::<String>())]
    Finished {
        /// The request.
        id: RequestId,
        /// Where it stands.
        status: Status,
        /// Who dealt with it.
        by: Option<String>,
    },
    /// A colleague has claimed the request.
    #[error("{1} is working on request {0}, so nothing was done; take it over first")]
    Claimed(RequestId, String),
    /// The database's password could not be had.
    #[error("{0}")]
    Password(String),
    /// A restore would overwrite something.
    #[error("this desk is not empty, and all that it holds would be replaced")]
    NotEmpty,
    /// This cannot be forgotten.
    #[error("{0:?} is not a customer's e-mail address")]
    NoCustomer(String),
    /// Someone else moved the request first.
    #[error("request {id} was {} by {by} meanwhile, so nothing was done", action.done())]
    Overtaken {
        /// The request.
        id: RequestId,
        /// What they did.
        action: Action,
        /// Who did it.
        by: String,
    },
    /// The reply has no text.
    #[error("the reply is empty; write one, or close the request without a reply")]
    EmptyReply,
    /// The reply still holds the marker of one of its slots.
    #[error("the reply still holds {}; fill that in or remove it", .0.marker())]
    UnfilledSlot(SlotKind),
    /// The undo time is over.
    #[error("too late: the mail about {0} has already been saved or sent")]
    TooLate(RequestId),
    /// An escalation or a note has no text.
    #[error("the note is empty; say what the next person needs to know")]
    EmptyNote,
    /// The settings name no such target.
    #[error("no escalation target is called {name:?}; use one of: {known}")]
    NoSuchTarget {
        /// What was asked for.
        name: String,
        /// What the settings have.
        known: String,
    },
    /// Merging these would hide one customer's request behind another's.
    #[error("{0} and {1} are not two requests from one sender, so they cannot be merged")]
    NotDuplicates(RequestId, RequestId),
    /// There is no address to block.
    #[error("request {0} came with no address, so there is no sender to block")]
    NoSender(RequestId),
}

type Result<T, E = DeskError> = std::result::Result<T, E>;

fn at_path<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| DeskError::File { path: path.to_owned(), cause })
}

/// A desk's folder, as one operator uses it. Clones share the database connections.
#[derive(Clone, Debug)]
pub struct Desk {
    folder: PathBuf,
    store: Store,
    settings: Arc<Settings>,
    operator: String,
}

impl Desk {
    /// Where the desk is unless another is named.
    pub fn default_folder() -> Option<PathBuf> {
        Some(platform_folders()?.data_dir().join("desk"))
    }

    /// Where this user's own settings may stand.
    pub fn personal_settings_file() -> Option<PathBuf> {
        Some(platform_folders()?.config_dir().join(SETTINGS_FILE))
    }

    /// Opens a desk, and creates it on first use. `operator` wins over the name in the settings.
    pub async fn open(
        folder: &Path,
        personal_settings: Option<PathBuf>,
        operator: Option<String>,
    ) -> Result<Self> {
        Self::open_with(folder, personal_settings, operator, |_| {}).await
    }

    /// Opens a desk that keeps to its folder: it uses no server, whatever the settings say.
    pub async fn open_apart(
        folder: &Path,
        personal_settings: Option<PathBuf>,
        operator: Option<String>,
    ) -> Result<Self> {
        Self::open_with(folder, personal_settings, operator, |settings| {
            (settings.imap, settings.smtp, settings.desk.database) = (None, None, None);
        })
        .await
    }

    async fn open_with(
        folder: &Path,
        personal_settings: Option<PathBuf>,
        operator: Option<String>,
        adjust: fn(&mut Settings),
    ) -> Result<Self> {
        let folder = at_path(folder, std::path::absolute(folder))?;
        at_path(&folder, private_folder().create(&folder))?;
        let files: Vec<_> =
            [folder.join(SETTINGS_FILE)].into_iter().chain(personal_settings).collect();
        let mut settings = Settings::load(&files)?;
        adjust(&mut settings);
        settings.operator.name = operator.or(settings.operator.name);
        let login = || ["USER", "LOGNAME", "USERNAME"].iter().find_map(|name| env::var(name).ok());
        let operator = settings.operator.name.clone().or_else(login);
        let operator = operator.unwrap_or_else(|| "operator".to_owned());

        let store = database::open(&folder, &settings.desk).await?;
        Ok(Self { folder, store, settings: Arc::new(settings), operator })
    }

    /// Closes the database.
    pub async fn close(&self) {
        self.store.close().await;
    }

    /// The desk's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The desk's settings, with the personal ones applied.
    pub fn settings(&self) -> &Arc<Settings> {
        &self.settings
    }

    /// The name under which work is recorded.
    pub fn operator(&self) -> &str {
        &self.operator
    }

    /// What training depends on, apart from the pairs.
    pub fn training(&self) -> Training {
        Training {
            phrases: self.settings.holds.clone(),
            cohesion_alpha: self.settings.learning.cohesion_alpha,
            ..Training::default()
        }
    }

    /// Who is asking for suggestions, as of now.
    pub fn seat(&self) -> Seat {
        Seat {
            selection: self.settings.selection,
            operator_name: self.settings.operator.name.clone(),
            desk_address: self.settings.desk.address.clone(),
            now: Timestamp::now(),
        }
    }

    /// A decision by this operator, with nothing but its action filled in.
    fn decision(&self, action: Action, now: Timestamp) -> Decision {
        Decision {
            action,
            operator: self.operator.clone(),
            made_at: now,
            method: None,
            origin: None,
            shown: None,
            text: String::new(),
            target: None,
        }
    }
}

fn platform_folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "replydesk")
}

fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    builder
}

fn create_private_folder(folder: &Path) -> Result<()> {
    if let Some(around) = folder.parent().filter(|around| !around.exists()) {
        create_private_folder(around)?;
    }
    at_path(folder, private_folder().create(folder))?;
    share(folder);
    Ok(())
}

fn private_file() -> std::fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true);
    options
}

/// Opens or creates a file that every operator of the folder must be able to write.
fn open_shared(path: &Path) -> Result<File> {
    let file = at_path(path, private_file().read(true).open(path))?;
    share(path);
    Ok(file)
}

/// Waits for a lock that lasts until the file is dropped or the process ends.
fn lock(path: &Path) -> Result<File> {
    let file = open_shared(path)?;
    at_path(path, file.lock())?;
    Ok(file)
}
