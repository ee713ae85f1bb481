//! Requests that would get the same reply, reviewed and answered together.

use std::{cell::Cell, sync::Arc};

use ratatui::{
    layout::Rect,
    style::Style,
    text::{Line, Span},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dialog, Flow, Together};
use crate::{
    desk::{Answer, Basis, Draft, Options, Request, RequestId, SharedText, settings::Settings},
    printable::count,
    suggest::Suggestion,
    tui::{
        App, EngineJob, Triage,
        app::Input,
        cursor::Cursor,
        keymap::Command,
        letters,
        page::{cut, fit},
        views::Hint,
        widgets::{Canvas, tick},
    },
};

const REVIEWING: &[Hint] = &[
    (Command::Send, "send the ticked"),
    (Command::Toggle, "tick"),
    (Command::TickAlike, "tick all alike"),
    (Command::Edit, "edit the text"),
    (Command::Down, "next"),
    (Command::ReplyDown, "scroll"),
    (Command::Leave, "cancel"),
];
const CONFIRMING: &[Hint] = &[(Command::Confirm, "send"), (Command::Leave, "cancel")];

#[derive(Debug)]
struct Member {
    answer: Answer,
    /// Its holds, or else the words that only some of the replies have, such as its name.
    remark: String,
    is_held: bool,
    /// Whether the operator has a draft for it with other words, which may be half done.
    is_rewritten: bool,
    is_ticked: bool,
    /// Whether its row has been on screen.
    is_seen: Cell<bool>,
}

#[derive(Debug, Default)]
pub struct Group {
    /// What they all get, in place of the recommended reply.
    text: Option<SharedText>,
    /// Those that it has asked about. An answer about others is for a group that was cancelled.
    awaited: Vec<RequestId>,
    members: Vec<Member>,
    cursor: Cursor,
    is_confirming: bool,
}

impl Group {
    /// Opens on some requests, and asks for their candidates.
    pub fn open(text: Option<SharedText>, requests: Vec<Arc<Request>>, app: &mut App) {
        let awaited = requests.iter().map(|request| request.id).collect();
        app.ask_engine(EngineJob::Group(requests));
        app.open(Dialog::Group(Self { text, awaited, ..Self::default() }));
    }

    /// Keeps those that would still get the first one's reply, each with its own name and slots.
    /// One with a hold, a wild guess, a no-reply address or a draft in other words starts unticked.
    pub fn fill(
        &mut self,
        mut found: Vec<(Arc<Request>, Arc<Suggestion>)>,
        drafts: &FxHashMap<RequestId, Draft>,
        settings: &Settings,
    ) {
        if !found.iter().map(|(request, _)| &request.id).eq(&self.awaited) {
            return;
        }
        let wording = found.first().and_then(|(_, suggestion)| suggestion.wording);
        found.retain(|(_, suggestion)| self.text.is_some() || suggestion.wording == wording);
        let text = self.text.take();
        let mut written = text.as_ref().map(|text| text.drafts(&found, settings).into_iter());
        let members = found.into_iter().filter_map(|(request, suggestion)| {
            let offered = match &mut written {
                Some(drafts) => drafts.next()?,
                None => Draft::new(
                    Basis::from(suggestion.recommended()?),
                    Options::for_request(&request, settings),
                ),
            };
            let is_plausible = text.is_some() || Triage::from(&*suggestion).is_plausible;
            let own = drafts.get(&request.id).cloned().map(|own| match &text {
                Some(text) if text.was_written_for(&request) => {
                    Draft { options: own.options, ..offered.clone() }
                }
                _ => own,
            });
            let is_rewritten = own.as_ref().is_some_and(|own| own.text != offered.text);
            let mut draft = own.unwrap_or(offered);
            draft.options.follow(&request, settings);
            let is_read = draft.options.no_reply_address().is_none();
            let answer = Answer { request, draft, shown: Some(suggestion) };
            let is_held = !answer.draft.holds().is_empty();
            let is_ticked = is_plausible && is_read && !is_held && !is_rewritten;
            let is_seen = Cell::new(false);
            Some(Member {
                answer,
                remark: String::new(),
                is_held,
                is_rewritten,
                is_ticked,
                is_seen,
            })
        });
        let members = members.collect();
        *self = Self { text, members, ..Self::default() };
        self.write_remarks();
    }

    fn write_remarks(&mut self) {
        let words = |member: &Member| -> FxHashSet<String> {
            member.answer.draft.text.split_whitespace().map(str::to_owned).collect()
        };
        let offered = self.members.iter().filter(|member| !member.is_rewritten);
        let common = offered.map(words).reduce(|all, one| &all & &one).unwrap_or_default();
        for member in &mut self.members {
            let draft = &member.answer.draft;
            let own = draft.text.split_whitespace().filter(|word| !common.contains(*word));
            member.remark = match (member.is_rewritten, member.is_held) {
                (true, _) => "your draft".to_owned(),
                (_, true) => format!("hold: {}", letters::hold_names(&draft.holds())),
                _ if draft.options.no_reply_address().is_some() => "no-reply address".to_owned(),
                _ => own.collect::<Vec<_>>().join(" "),
            };
        }
    }

    pub fn hints(&self) -> &'static [Hint] {
        if self.is_confirming { CONFIRMING } else { REVIEWING }
    }

    pub fn take(&mut self, input: &Input, app: &mut App) -> Flow {
        let was_confirming = std::mem::take(&mut self.is_confirming);
        let length = self.members.len();
        match (input, self.members.get_mut(self.cursor.selected)) {
            (Input::Command(Command::Toggle), Some(member)) => match member.answer.draft.check() {
                Ok(()) => {
                    member.is_ticked ^= true;
                    self.cursor.follow(&Input::Command(Command::Down), length);
                }
                Err(error) => app.fail(format!("{error}, outside the group")),
            },
            (Input::Command(Command::TickAlike), Some(member)) => {
                let holds = member.answer.draft.holds();
                for other in self.members.iter_mut().filter(|one| !one.is_rewritten) {
                    let draft = &other.answer.draft;
                    other.is_ticked |= draft.holds() == holds
                        && draft.check().is_ok()
                        && draft.options.no_reply_address().is_none();
                }
            }
            (Input::Command(Command::Edit), Some(Member { answer, .. })) => {
                let text = self
                    .text
                    .take()
                    .unwrap_or_else(|| SharedText::from_reply(&answer.draft, &answer.request));
                let requests = self.members.iter().map(|member| Arc::clone(&member.answer.request));
                app.open(Dialog::Together(Box::new(Together::new(text, requests.collect()))));
                return Flow::Close;
            }
            (Input::Command(Command::Send), _) => self.ask_to_confirm(app),
            (Input::Command(Command::Confirm), _) if was_confirming => {
                app.unsent_text.take_if(|_| self.text.is_some());
                let answers = self.answers();
                let repeats = self.ticked() - answers.len();
                app.send(answers);
                if repeats > 0 {
                    let requests = count(repeats, "request");
                    app.tell(format!(
                        "Left open, as their senders get this reply once: {requests}."
                    ));
                }
                return Flow::Close;
            }
            _ => drop(self.cursor.follow(input, length)),
        }
        Flow::Stay
    }

    /// No reply goes out whose row was never on screen.
    fn ask_to_confirm(&mut self, app: &mut App) {
        let unseen = self.members.iter().position(|one| one.is_ticked && !one.is_seen.get());
        if let Some(unseen) = unseen {
            let last = (unseen + self.cursor.rows.saturating_sub(1)).min(self.members.len() - 1);
            self.cursor.follow(&Input::Row(last), self.members.len());
            app.tell("Not sent yet: here are more of them to look over.");
        } else if self.ticked() == 0 {
            app.tell("None is ticked.");
        } else {
            self.is_confirming = true;
        }
    }

    fn answers(&self) -> Vec<Answer> {
        let ticked = self.members.iter().filter(|member| member.is_ticked);
        Answer::once_each(ticked.map(|member| member.answer.clone()).collect())
    }

    fn ticked(&self) -> usize {
        self.members.iter().filter(|member| member.is_ticked).count()
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, app: &App) {
        let title = match self.is_confirming {
            true => {
                let key = app.keymap.name(Command::Confirm);
                format!("Send {}? {key} sends", count(self.answers().len(), "reply"))
            }
            false => format!("Answer together: {} of {} ticked", self.ticked(), self.members.len()),
        };
        let inside = canvas.popup(area, &title, 180, 50);
        let item = |at: usize, width: usize| {
            let Member { answer, remark, is_held, is_ticked, is_seen, .. } = &self.members[at];
            is_seen.set(true);
            let remark = cut(remark, width / 3);
            let room = width.saturating_sub(20 + Span::raw(&remark).width());
            Line::from(vec![
                tick(*is_ticked),
                Span::styled(fit(answer.request.sender(), 14) + " ", Style::new().bold()),
                Span::raw(fit(answer.request.topic(), room) + " "),
                Span::styled(remark, if *is_held { app.theme.warning } else { app.theme.accent }),
            ])
        };
        self.cursor.draw_with_preview(canvas, inside, self.members.len(), item, |at, page| {
            let Answer { request, draft, .. } = &self.members[at].answer;
            let asked = cut(&request.to_answer().text, 3 * usize::from(inside.width) / 2);
            page.text(&format!("{} {asked}", request.id), Style::new().italic());
            letters::outgoing(page, request, draft, app, Style::new());
        });
    }
}
