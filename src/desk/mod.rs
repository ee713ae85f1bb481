//! What people do at a desk: receive, answer, escalate, look things up and retrain.
//!
//! The command line and the screen are two fronts over [`Desk`]. It works the queue itself, and
//! hands out a small type for each other job, such as [`Desk::models`] and [`Desk::courier`].

mod answering;
mod approvals;
mod articles;
mod attachments;
mod backup;
mod bulk;
mod claims;
mod composing;
mod corrections;
mod database;
mod deadlines;
mod draft;
mod drafter;
mod encoding;
mod erasure;
mod error;
mod explanation;
mod finder;
mod folder;
mod follow_ups;
mod housekeeper;
mod intake;
pub mod log;
mod lookup;
pub mod mailbox;
mod models;
mod moves;
mod outbox;
mod precedents;
mod recipients;
mod results;
mod review;
mod search;
pub mod settings;
mod shared_text;
mod spool;
mod thread;
mod topics;
mod trainer;
mod tuning;
pub mod when;

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use directories::ProjectDirs;
use jiff::Timestamp;

pub use answering::Answer;
pub use approvals::{
    Approval, ApprovalError, Approvals, Approved, MOST_PROPOSED, Proposal, TrackRecord,
};
pub use articles::{ARTICLES_SHOWN, Articles, ArticlesImported, KeptLibrary, PageBatch};
pub use backup::{Backups, Restored};
pub use bulk::{Applied, Bulk, Operation, Reversal};
pub use claims::CLAIM_TERM;
pub use corrections::{Corrected, CorrectionEntry, CorrectionError};
pub use deadlines::{Deadline, DeadlineSettings, Lateness, Urgency};
pub use draft::{Basis, Draft, Options};
pub use drafter::Drafter;
use encoding::Encoders;
pub use encoding::{Encoded, Encoder, Encoding, Fetched};
pub use erasure::Erasure;
pub use error::DeskError;
pub use explanation::{Change, Explanation, Piece};
pub use finder::{Finder, SavedFilter};
use folder::{
    at_path, create_private_folder, lock, open_shared, private_file, private_folder, try_lock,
    write_whole,
};
pub use housekeeper::{Housekeeper, Upkeep};
pub use intake::{Intake, Tally};
pub use lookup::{Case, Details};
use mailbox::Courier;
pub use models::{Freshness, Models};
pub use moves::Move;
pub use outbox::{Outbox, OutboxAction, Saved};
pub use precedents::{Advice, Precedents};
pub use recipients::Recipients;
pub use results::{
    Calibration, DraftFates, Fates, MethodFates, Results, Team, TopicNames, USUAL_WEEKS, Waits,
    Week,
};
pub use review::{INFORMATIVENESS, Informativeness, Rated, Review, ReviewItem};
pub use search::{Listing, Order, Search, SearchError};
use settings::{Settings, Sources};
pub use shared_text::{SharedText, without_name};
pub use topics::{Alarm, BURST_DAYS, TopicChange, TopicError, TopicSummary, TopicWeek, Topics};
pub use trainer::Trainer;
pub use tuning::Tuning;

pub use crate::store::{
    Action, Author, Claim, CorrectionId, Counts, Decision, DecisionId, Delivery, Erased, Expiry,
    Import, ImportId, LabelError, Priority, Request, RequestId, Revision, Status, Tag,
    ThreadMessage,
};
use crate::{
    store::Store,
    suggest::{Seat, Training},
};

/// The name of a settings file, in a desk's folder or a person's.
pub const SETTINGS_FILE: &str = "config.toml";

type Result<T, E = DeskError> = std::result::Result<T, E>;

/// A desk's folder, as one operator uses it. Clones share the database connections.
#[derive(Clone, Debug)]
pub struct Desk {
    folder: PathBuf,
    store: Store,
    settings: Arc<Settings>,
    sources: Arc<Sources>,
    operator: String,
    /// Tells this folder from those of other seats, where it matters which one saves a reply.
    folder_id: Arc<str>,
    encoders: Option<Arc<Encoders>>,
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
        let sources = Arc::new(Sources { files, adjust });
        let mut settings = sources.load()?;
        settings.operator.name = operator.or(settings.operator.name);
        let login = || ["USER", "LOGNAME", "USERNAME"].iter().find_map(|name| env::var(name).ok());
        let operator = settings.operator.name.clone().or_else(login);
        let operator = operator.unwrap_or_else(|| "operator".to_owned());

        let store = database::open(&folder, &settings.desk).await?;
        let folder_id = database::folder_id(&folder, &settings.desk)?.into();
        let settings = Arc::new(settings);
        let mut desk =
            Self { folder, store, settings, sources, operator, folder_id, encoders: None };
        // A screen says so if this fails, and the folder's own settings will do meanwhile.
        if desk.settings.desk.database.is_some() && desk.refresh_settings().await.is_err() {
            tracing::warn!("the settings saved at other seats could not be copied");
        }
        Ok(desk)
    }

    /// Where this user's sentence encoders are kept, for all desks.
    pub fn encoders_folder() -> Option<PathBuf> {
        Some(platform_folders()?.cache_dir().join("encoders"))
    }

    /// Lets the desk use the sentence encoders in a folder. Without one, it matches by words.
    pub fn with_encoders(self, folder: Option<PathBuf>) -> Self {
        Self { encoders: folder.map(|folder| Arc::new(Encoders::new(folder))), ..self }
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

    /// What training depends on, apart from the pairs and the encoder.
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

    /// The models, and keeping an engine in step with the store.
    pub fn models(&self) -> Models {
        Models::new(
            self.store.clone(),
            self.folder.join("models"),
            self.training(),
            self.encoding(),
        )
    }

    /// The sentence encoder, and the vectors of the desk's texts.
    pub fn encoding(&self) -> Encoding {
        Encoding {
            store: self.store.clone(),
            desk_folder: self.folder.clone(),
            choice: self.settings.learning.encoder.clone(),
            encoders: self.encoders.clone(),
        }
    }

    /// Having the language model write drafts.
    pub fn drafter(&self) -> Drafter {
        Drafter { desk: self.clone() }
    }

    /// Bringing pairs and requests in.
    pub fn intake(&self) -> Intake {
        Intake { store: self.store.clone(), operator: self.operator.clone() }
    }

    /// The mail that operators have decided to send.
    pub fn outbox(&self) -> Outbox {
        Outbox {
            store: self.store.clone(),
            settings: self.settings.clone(),
            desk_folder: self.folder.clone(),
            folder_id: self.folder_id.clone(),
            operator: self.operator.clone(),
        }
    }

    /// Changing many requests at once.
    pub fn bulk(&self) -> Bulk<'_> {
        Bulk { desk: self }
    }

    /// Finding requests, and the saved filters.
    pub fn finder(&self) -> Finder<'_> {
        Finder { desk: self }
    }

    /// Fetching and sending.
    pub fn courier(&self) -> Courier {
        Courier::new(self)
    }

    /// Correcting, reviewing and explaining suggestions.
    pub fn trainer(&self) -> Trainer {
        Trainer {
            store: self.store.clone(),
            models: self.models(),
            operator: self.operator.clone(),
        }
    }

    /// Erasing a customer, or what is past the retention period.
    pub fn erasure(&self) -> Erasure {
        Erasure {
            store: self.store.clone(),
            settings: self.settings.clone(),
            folder: self.folder.clone(),
            models: self.models(),
        }
    }

    /// Approving answers, and their track records.
    pub fn approvals(&self) -> Approvals {
        Approvals { store: self.store.clone(), operator: self.operator.clone() }
    }

    /// The help articles.
    pub fn articles(&self) -> Articles {
        Articles { store: self.store.clone() }
    }

    /// What the mail is about, and what is new in it.
    pub fn topics(&self) -> Topics {
        Topics { store: self.store.clone(), encoding: self.encoding() }
    }

    /// Backing up and restoring.
    pub fn backups(&self) -> Backups {
        Backups { store: self.store.clone(), folder: self.folder.clone() }
    }

    /// Doing what falls due with time.
    pub fn housekeeper(&self) -> Housekeeper {
        Housekeeper::new(self.outbox(), self.erasure())
    }

    fn decision(&self, action: Action, now: Timestamp) -> Decision {
        Decision::new(action, &self.operator, now)
    }
}

fn platform_folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "replydesk")
}
