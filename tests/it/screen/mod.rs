//! The screen without a terminal: events go in, and effects and drawings come out.

mod editing;
mod prepared;
mod queue;
mod sending;
mod snapshots;
mod triage;

use std::sync::Arc;

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use ratatui::{Terminal, backend::TestBackend};
use replydesk::{
    desk::{Answer, Request, RequestId, settings::Settings},
    records::{Inquiry, Method, PairId},
    suggest::{
        Candidate, Estimate, Hold, Mark, Posterior, Readiness, Reply, Sentence, Source, Suggestion,
    },
    text::{Gap, SlotKind},
    tui::{App, Effect, EngineReport, Event, StoreJob, StoreReport},
};

const SETTINGS: &str = "
    operator.signature = 'Example Support'
    escalation = [{ name = 'Billing' }, { name = 'Repairs' }]";
const START: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// Request `n` has waited `30 - 3n` hours.
fn request(id: i64) -> Request {
    let name = ["Dana Ruiz", "山本 さくら", "Lee Chan", "Ola Berg"][(id as usize - 1) % 4];
    let since = START - SignedDuration::from_hours(30 - 3 * id);
    let inquiry = Inquiry {
        date: Some(since),
        customer: Some(name.into()),
        email: Some(format!("customer{id}@example.com")),
        subject: "No sound 🔇".into(),
        text: "Since the update my speakers are silent.\x1b[2J Can you help?".into(),
        ..Inquiry::default()
    };
    Request { id: RequestId(id), waiting_since: since, inquiry, ..Request::default() }
}

/// Sentences are separated by `|`. "refunded" is a claim, and an order number's marker a slot.
fn reply(text: &str) -> Reply {
    let sentence = |text: &str| {
        let holds = [("refunded", Hold::Claim), (SlotKind::Order.marker(), Hold::UnfilledSlot)];
        let mark = |&(word, hold): &(&str, Hold)| {
            text.find(word).map(|at| Mark { hold, range: at..at + word.len() })
        };
        Sentence {
            gap: Gap::Space,
            text: text.into(),
            unfilled: text.matches(SlotKind::Order.marker()).map(|_| SlotKind::Order).collect(),
            marks: holds.iter().filter_map(mark).collect(),
        }
    };
    Reply { sentences: text.split('|').map(sentence).collect(), general_holds: Vec::new() }
}

/// The first candidate is recommended, the second the same, the third a claim, the last weak.
fn suggestion(recommended: &str) -> Arc<Suggestion> {
    let texts =
        [recommended, recommended, "Hello.|We have refunded you.", "Send [[order number]]."];
    let candidates = Method::ALL.map(|method| {
        let share = 0.9 - 0.2 * method.index() as f32;
        Candidate {
            method,
            reply: Some(reply(texts[method.index()])),
            confidence: Some(share - 0.1),
            threshold: 0.3,
            confident: method != Method::SentHybrid,
            informative: true,
            estimate: Some(Estimate { precision: share, recall: share, f: share }),
            sources: vec![Source { pair: PairId(7), source_id: None }],
            last_used: Some(START - SignedDuration::from_hours(100)),
            ..Candidate::silent(method)
        }
    });
    Arc::new(Suggestion {
        readiness: if reply(recommended).holds().is_empty() {
            Readiness::Ready
        } else {
            Readiness::Held
        },
        candidates,
        chosen: Some(Method::DocRet),
        clusters: [(4, 0.7), (1, 0.3)]
            .map(|(id, posterior)| Posterior {
                id,
                posterior,
                centroid: [None; 4],
                outcomes: [None; 4],
            })
            .into(),
        selection: Default::default(),
        nearest: Vec::new(),
        wording: Some(1),
    })
}

const USUAL: &str = "Hello.|Please reinstall the sound driver.";

/// A screen with a clock of its own, drawn after every event as the real one is.
struct Seat {
    app: App,
    now: Timestamp,
    terminal: Terminal<TestBackend>,
    effects: Vec<Effect>,
}

impl Seat {
    fn empty(settings: &str) -> Self {
        let settings = Arc::new(Settings::parse(settings).unwrap());
        let app = App::new(settings, "Sam", TimeZone::UTC, START).unwrap();
        let terminal = Terminal::new(TestBackend::new(80, 24)).unwrap();
        Self { app, now: START, terminal, effects: Vec::new() }
    }

    fn new() -> Self {
        Self::with_settings(SETTINGS)
    }

    /// Four requests, with their candidates.
    fn with_settings(settings: &str) -> Self {
        let mut seat = Self::empty(settings);
        seat.store(StoreReport::Changed((1..=4).map(request).collect()));
        for id in 1..=4 {
            seat.engine(EngineReport::Suggested(RequestId(id), suggestion(USUAL)));
        }
        seat
    }

    fn event(&mut self, event: Event) {
        self.effects.extend(self.app.handle(event, self.now));
        self.terminal.draw(|frame| self.app.draw(frame)).unwrap();
    }

    fn store(&mut self, report: StoreReport) {
        self.event(Event::Store(report));
    }

    fn engine(&mut self, report: EngineReport) {
        self.event(Event::Engine(report));
    }

    fn resize(&mut self, width: u16, height: u16) {
        self.terminal.backend_mut().resize(width, height);
        self.event(Event::Terminal(Input::Resize(width, height)));
    }

    /// Lets time pass, waking the screen when it asks.
    fn wait(&mut self, milliseconds: i64) {
        let end = self.now + SignedDuration::from_millis(milliseconds);
        while self.app.next_wake() <= end {
            self.now = self.app.next_wake();
            self.event(Event::Tick);
        }
        self.now = end;
    }

    /// Presses a key at once. Control characters stand for Tab, Enter, Esc and Ctrl with a letter.
    fn hit(&mut self, key: char) {
        let key = match key {
            '\t' => KeyCode::Tab.into(),
            '\r' => KeyCode::Enter.into(),
            '\x1b' => KeyCode::Esc.into(),
            '\x01'..='\x1a' => {
                KeyEvent::new(KeyCode::Char((key as u8 + 96) as char), KeyModifiers::CONTROL)
            }
            _ => KeyCode::Char(key).into(),
        };
        self.event(Event::Terminal(Input::Key(key)));
    }

    /// Presses keys a second apart.
    fn press(&mut self, keys: &str) {
        for key in keys.chars() {
            self.wait(1000);
            self.hit(key);
        }
    }

    fn jobs(&self) -> impl DoubleEndedIterator<Item = &StoreJob> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Store(job) => Some(job),
            _ => None,
        })
    }

    fn answers(&self) -> Vec<&Answer> {
        let answers = self.jobs().filter_map(|job| match job {
            StoreJob::Answer(answer) => Some(&**answer),
            _ => None,
        });
        answers.collect()
    }

    /// The text of the draft that was last saved.
    fn draft(&self) -> Option<&str> {
        self.jobs().rev().find_map(|job| match job {
            StoreJob::SetDraft(_, draft) => Some(draft.as_ref().map(|draft| draft.text.as_str())),
            _ => None,
        })?
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        let screen = self.terminal.backend().to_string();
        assert!(screen.contains(text), "{text:?} is not on the screen:\n{screen}");
    }
}
