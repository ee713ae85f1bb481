//! What goes into the state machine, and what it asks to have done.

use std::{path::PathBuf, sync::Arc};

use super::{Amendment, DraftNews, DraftOrder, Finding, Question};
use crate::{
    desk::{
        Advice, Alarm, Answer, Case, Details, Draft, Move, Operation, Request, RequestId,
        SavedFilter, Search,
        mailbox::{Health, News, OutboxAction},
        settings::Settings,
    },
    records::{Method, PairId},
    suggest::{Candidate, Completions, Estimate, Hold, Stage, Suggestion},
};

/// From this estimate on, a candidate under its method's threshold is still no wild guess.
const LIKELY_PRECISION: f32 = 0.7;

/// Something that happened.
#[derive(Debug)]
pub enum Event {
    /// A key, a paste, the mouse or a resize.
    Terminal(crossterm::event::Event),
    /// The moment that [`App::next_wake`](super::App::next_wake) asked for.
    Tick,
    /// The store's worker has news.
    Store(StoreReport),
    /// The engine's worker has news.
    Engine(EngineReport),
    /// The mailbox's worker has news.
    Mailbox(News),
    /// These requests have topics with these names.
    Topics(Vec<(RequestId, Arc<str>)>),
    /// The recent bursts of new requests, the newest first, unless the search for them failed.
    Alarms(Option<Vec<Alarm>>),
    /// The outside editor closed, leaving a text or a complaint.
    Edited(Result<String, String>),
}

/// Something to be done.
#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Work for the store. It is done in order.
    Store(StoreJob),
    /// Work for the engine.
    Engine(EngineJob),
    /// Look for bursts of new requests.
    FindAlarms,
    /// Open this text in `$VISUAL` or `$EDITOR`.
    EditOutside(String),
    /// End the shift.
    Quit,
}

/// Work for the store.
#[derive(Debug, PartialEq)]
pub enum StoreJob {
    /// Read what surrounds the request on screen, and claim it.
    Details(Arc<Request>),
    /// Read a request's mail as it arrived.
    Original(Arc<Request>),
    /// Record that a request's follow-ups have been read.
    MarkSeen(RequestId),
    /// Keep or discard a draft.
    SetDraft(RequestId, Option<Box<Draft>>),
    /// Send a reply, once its undo time is over.
    Answer(Box<Answer>),
    /// Take a reply back.
    TakeBack(RequestId),
    /// Move a request, with the candidates that were on screen.
    Move(Arc<Request>, Move, Option<Arc<Suggestion>>),
    /// Put requests back as they were here, and lift a block on their sender if one was set.
    Restore(Vec<Arc<Request>>, Option<String>),
    /// Do one thing to some requests, and keep what takes it back under a number.
    Operate(u64, Vec<Arc<Request>>, Operation),
    /// Take back the operation with this number.
    Reverse(u64),
    /// Look through the finished requests that are too old to be loaded.
    FindFinished(Search),
    /// Save a search under a name or, given none, remove that filter.
    SetFilter(String, Option<Search>),
    /// Make a request the operator's, even if a colleague is working on it.
    TakeOver(RequestId),
    /// Give a request to an operator, or to nobody.
    Assign(RequestId, Option<String>),
    /// Start a mail, to this recipient and with this subject.
    StartMail(String, String),
    /// Save a request's attachments.
    SaveAttachments(Arc<Request>),
    /// Say what is to become of a request's mail.
    Rule(RequestId, OutboxAction),
    /// Add an internal note.
    Note(Arc<Request>, String),
    /// Flag a candidate as bad, with a note.
    Flag(Arc<Request>, Arc<Suggestion>, Method, String),
}

/// News from the store.
#[derive(Debug)]
pub enum StoreReport {
    /// The operator's drafts, before anything else.
    Drafts(Vec<(RequestId, Draft)>),
    /// Requests that are new or have changed.
    Changed(Vec<Request>),
    /// Requests may have been erased or restored. These are all that the screen is to keep.
    Reloaded(Vec<Request>),
    /// The store works again, after a failure.
    Recovered,
    /// What surrounds a request.
    Details(RequestId, Details),
    /// A request's mail as it arrived, if it came as mail.
    Original(RequestId, Option<String>),
    /// A request was answered or moved, and its change has been reported.
    Done(RequestId),
    /// A request could not be answered or moved. A reply's draft comes back with the reason.
    Refused(RequestId, String, Option<Box<Draft>>),
    /// A request is back in the queue, with the draft of any reply that was taken back.
    Restored(RequestId, Option<Box<Draft>>),
    /// This many replies were written to the outbox folder.
    Saved(usize),
    /// What colleagues did with requests like one.
    Advice(RequestId, Advice),
    /// An operation on these requests is over, with any complaint about those that were refused.
    Operated(Vec<RequestId>, Option<String>),
    /// An operation was taken back for these requests, with any complaint about the others.
    Reversed(Vec<RequestId>, Option<String>),
    /// Finished requests that a search has found.
    Found(Vec<Request>),
    /// The saved filters have changed.
    Filters(Vec<SavedFilter>),
    /// The settings have changed.
    Settings(Arc<Settings>),
    /// How the mailbox is doing has changed.
    Health(Health),
    /// A new mail has its request, whose arrival has been reported.
    Started(RequestId),
    /// Attachments were saved as these files.
    AttachmentsSaved(Vec<PathBuf>),
    /// Something else went wrong.
    Failed(String),
}

/// Work for the engine.
#[derive(Debug, PartialEq)]
pub enum EngineJob {
    /// Say which of these are sensitive.
    FindSensitive(Vec<Arc<Request>>),
    /// Suggest for the request on screen and the next ones.
    Suggest(Vec<Arc<Request>>),
    /// Suggest for requests that are to be answered together.
    Group(Vec<Arc<Request>>),
    /// Find these requests' readiness when there is nothing else to do, before any earlier ones.
    Triage(Vec<Arc<Request>>),
    /// Search the history, and make the hits over for a request.
    Search(String, Option<Arc<Request>>),
    /// Fetch the past pairs behind a candidate for a request.
    Sources(Vec<PairId>, Arc<Request>),
    /// Fetch the nearest past pairs of a request that has no good match.
    Nearest(Vec<PairId>, Arc<Request>),
    /// Rank the desk's sentences for a request.
    Completions(Arc<Request>),
    /// Find something out for a trainer's view.
    Ask(Question),
    /// Download the sentence encoder, and encode the history with it.
    FetchEncoder,
    /// Have the language model write this draft, or none, in place of any that is under way.
    Draft(Option<DraftOrder>),
    /// Make a trainer's change.
    Amend(Amendment),
}

/// News from the engine.
#[derive(Debug)]
pub enum EngineReport {
    /// Training has reached a stage, or has ended.
    Training(Option<Stage>),
    /// The sentence encoder has news.
    Encoder(EncoderNews),
    /// The draft with this serial number has news.
    Drafting(u32, DraftNews),
    /// The engine was opened, taught or replaced, so earlier suggestions may be out of date.
    Learned(EngineStatus),
    /// A correction or an erasure has made the candidates found so far unfit to send.
    Withdrawn,
    /// These requests are sensitive.
    Sensitive(Vec<RequestId>),
    /// The candidates for a request.
    Suggested(RequestId, Arc<Suggestion>),
    /// The candidates for requests that are to be answered together.
    Grouped(Vec<(Arc<Request>, Arc<Suggestion>)>),
    /// What the queue shows of some requests' candidates.
    Triaged(Vec<(RequestId, Triage)>),
    /// The hits for a query or, with none, the past pairs behind a candidate, with the request that
    /// their replies were made over for.
    Cases(Option<String>, Option<RequestId>, Vec<Case>),
    /// The nearest past cases of a request that has no good match.
    Nearest(RequestId, Vec<Case>),
    /// The desk's sentences, ranked for a request.
    Completions(RequestId, Completions),
    /// News for the trainer's views.
    Found(Finding),
    /// Something went wrong.
    Failed(String),
}

/// What is going on with the sentence encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EncoderNews {
    /// Nothing.
    Idle,
    /// It can be downloaded, at a size of so many megabytes if that is known.
    Offered(Option<u64>),
    /// So many percent of it have been downloaded.
    Downloading(u8),
    /// So many percent of the history have been encoded.
    Encoding(u8),
}

/// What the engine has learned from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EngineStatus {
    /// Past pairs.
    pub pairs: usize,
    /// Cases in which the candidates were compared with the reply really sent.
    pub experiences: usize,
    /// Whether those are enough for estimates.
    pub can_estimate: bool,
    /// Whether this is a whole new model, and not a few more pairs.
    pub is_new_model: bool,
}

/// What the queue shows of a request's candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triage {
    /// Whether the recommended reply can go out as it is.
    pub is_ready: bool,
    /// Whether the recommended reply is more than a wild guess, which many requests may share.
    pub is_plausible: bool,
    /// Whether the request is sensitive, by its phrases or its meaning.
    pub is_sensitive: bool,
    /// Equal for requests that would get the same reply.
    pub wording: Option<u64>,
}

impl From<&Suggestion> for Triage {
    fn from(suggestion: &Suggestion) -> Self {
        let is_likely = |estimate: Estimate| estimate.precision >= LIKELY_PRECISION;
        let is_plausible = |one: &Candidate| one.confident || one.estimate.is_some_and(is_likely);
        Self {
            is_ready: suggestion.is_ready(),
            is_plausible: !suggestion.is_no_match()
                && suggestion.recommended().is_some_and(is_plausible),
            is_sensitive: suggestion
                .candidates
                .iter()
                .flat_map(|one| &one.reply)
                .any(|reply| reply.general_holds.contains(&Hold::Sensitive)),
            wording: suggestion.wording,
        }
    }
}
