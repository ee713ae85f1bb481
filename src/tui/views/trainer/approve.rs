//! Approve: each proposed answer settled with one key, and the track records of the approved.

use ratatui::layout::Rect;

use super::{Tab, Trainer, panes::list_and_details};
use crate::{
    desk::{Approval, CorrectionId, Proposal},
    document::{Document, Run, Tone, percent, row},
    printable::count,
    tui::{
        Amendment, AnswerChange, App, Question,
        cursor::Cursor,
        dialogs::CorrectionForm,
        keymap::Command,
        views::{Hint, View},
        widgets::Canvas,
    },
};

#[derive(Default)]
pub struct State {
    /// They stay as they are while the view is open, so that a review comes to an end.
    proposals: Option<Vec<Proposal>>,
    pub approved: Vec<Approval>,
    /// The proposals settled at this seat, oldest first, each with its number if it was approved.
    settled: Vec<(Proposal, Option<CorrectionId>)>,
    /// Whether the screen opened here by itself, after a first import.
    pub is_first_review: bool,
    /// The texts of the proposals that the operator has been told of, or has seen.
    known: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Proposed(&'a Proposal),
    Approved(&'a Approval),
}

impl State {
    pub fn items(&self) -> Vec<Item<'_>> {
        let proposed = self.proposals.iter().flatten().map(Item::Proposed);
        proposed.chain(self.approved.iter().map(Item::Approved)).collect()
    }

    /// The question to ask when the view is opened.
    pub fn question(&self) -> Option<Question> {
        self.proposals.is_none().then_some(Question::Proposals)
    }

    pub fn leave(&mut self) {
        self.proposals = None;
    }

    fn remove(&mut self, proposal: &Proposal) {
        self.proposals.iter_mut().for_each(|all| all.retain(|one| one.text != proposal.text));
    }
}

fn selected(trainer: &Trainer) -> Option<Item<'_>> {
    trainer.approve.items().get(trainer.cursor(Tab::Approve).selected).copied()
}

pub fn hints(trainer: &Trainer) -> &'static [Hint] {
    macro_rules! hints {
        ($($command:ident $label:literal)*) => {&[
            $((Command::$command, $label),)*
            (Command::WriteAnswer, "write"),
            (Command::Open, "read"),
            (Command::ShowQueue, "queue"),
            (Command::NextView, "view"),
            (Command::Help, "keys"),
        ]};
    }
    match selected(trainer) {
        Some(Item::Proposed(_)) => {
            hints!(Approve "approve" Change "change" Retire "reject" UndoCorrection "undo")
        }
        Some(Item::Approved(one)) if !one.trusted => {
            hints!(Approve "trust again" Change "change" Retire "remove")
        }
        _ => hints!(Change "change" Retire "remove" UndoCorrection "undo"),
    }
}

pub fn run(command: Command, app: &mut App) {
    let change = match (command, selected(&app.trainer)) {
        (Command::Approve, Some(Item::Proposed(one))) => {
            AnswerChange::Approve(one.into(), Some(one.clone()))
        }
        (Command::Retire, Some(Item::Proposed(one))) => AnswerChange::Reject(one.clone()),
        (Command::Approve, Some(Item::Approved(one))) if one.trusted => {
            return app.tell("That one is approved already.");
        }
        (Command::Approve, Some(Item::Approved(one))) => AnswerChange::Renew(one.name.clone()),
        (Command::Retire, Some(Item::Approved(one))) => {
            return app.open_form(CorrectionForm::remove_answer(&one.name));
        }
        (Command::Change, Some(Item::Proposed(one))) => {
            return app.open_form(CorrectionForm::proposal(one));
        }
        (Command::Change, Some(Item::Approved(one))) => {
            return app.open_form(CorrectionForm::approved(one));
        }
        (Command::Open, Some(item)) => return app.open_sheet("The answer", document(item)),
        (Command::UndoCorrection, _) if !app.trainer.approve.settled.is_empty() => {
            let Some((proposal, id)) = app.trainer.approve.settled.pop() else { return };
            AnswerChange::Reopen(proposal, id)
        }
        _ => return app.run_correction(command, ""),
    };
    // The next proposal is under the cursor at once, however long the engine takes.
    if let AnswerChange::Approve(_, Some(proposal)) | AnswerChange::Reject(proposal) = &change {
        app.trainer.approve.remove(proposal);
        app.trainer.cursors[Tab::Approve as usize].scroll = 0;
    }
    app.amend(Amendment::Answer(change));
}

impl App {
    pub(super) fn take_proposals(&mut self, proposals: Vec<Proposal>) {
        let is_open = self.view == View::Trainer(Tab::Approve);
        let state = &mut self.trainer.approve;
        let is_news = |one: &&Proposal| one.is_notable() && !state.known.contains(&one.text);
        let news = proposals.iter().filter(is_news).count();
        state.known.extend(proposals.iter().map(|one| one.text.clone()));
        if std::mem::take(&mut state.is_first_review) && is_open && proposals.is_empty() {
            self.show_view(View::Trainer(Tab::Answers));
        } else if is_open && state.proposals.is_none() {
            state.proposals = Some(proposals);
            self.trainer.cursors[Tab::Approve as usize] = Cursor::default();
        } else if news > 0 && !is_open && self.notice.is_none() {
            let key = self.keymap.name(Command::ShowApprove);
            self.tell(format!("Worth approving: {}. {key} reviews them.", count(news, "answer")));
        }
    }

    /// Takes the outcome of a change: the answer that is now in force, if the change leaves one.
    pub(super) fn take_answer_change(
        &mut self,
        change: AnswerChange,
        outcome: Result<Option<Approval>, String>,
    ) {
        let state = &mut self.trainer.approve;
        let approval = match outcome {
            Ok(approval) => approval,
            Err(reason) => {
                state.proposals.take_if(|_| self.dialogs.is_empty());
                return self.settle_form(Err(reason));
            }
        };
        let name = approval.as_ref().map(|one| one.name.clone()).unwrap_or_default();
        let news = match change {
            AnswerChange::Approve(_, proposal) => {
                proposal.iter().for_each(|one| state.remove(one));
                state.settled.extend(proposal.map(|one| (one, approval.map(|it| it.id))));
                format!("Approved: {name}.")
            }
            AnswerChange::Reject(proposal) => {
                let news = format!("Rejected: {}.", proposal.name);
                state.settled.push((proposal, None));
                news
            }
            AnswerChange::Reopen(proposal, _) => {
                state.proposals.iter_mut().for_each(|all| all.insert(0, proposal.clone()));
                self.trainer.cursors[Tab::Approve as usize] = Cursor::default();
                format!("Proposed again: {}.", proposal.name)
            }
            AnswerChange::Edit(..) => format!("Saved: {name}."),
            AnswerChange::Renew(_) => format!("Trusted again, with a new track record: {name}."),
            AnswerChange::Remove(name) => format!("Removed: {name}."),
            AnswerChange::Nominate(..) => "Proposed. A trainer can now approve it.".to_owned(),
        };
        self.settle_form(Ok(news));
    }
}

fn document(item: Item) -> Document {
    match item {
        Item::Proposed(proposal) => proposal.document(),
        Item::Approved(approval) => approval.document(),
    }
}

fn cells(item: Item) -> Vec<Run> {
    match item {
        Item::Proposed(one) => {
            let share = one.share.map(percent).unwrap_or_default();
            row![Tone::Accent.of("proposed"), share, "", "", "", one.name.as_str()]
        }
        Item::Approved(Approval { name, trusted, record, .. }) => {
            let standing =
                if *trusted { Tone::Faint.of("approved") } else { Tone::Bad.of("fallen") };
            let [sent, edited, passed] =
                [record.sent_unchanged, record.edited, record.passed_over].map(|it| it.to_string());
            row![standing, "", sent, edited, passed, name.as_str()]
        }
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, cursor: &mut Cursor, app: &App) -> Option<()> {
    let state = &app.trainer.approve;
    let (waiting, items) = (state.proposals.as_ref()?.len(), state.items());
    let title = match waiting {
        0 => "Nothing is left to review. In Answers, check the facts that replies give",
        _ => "Approve what may go out as it is",
    };
    // The text is what is judged, so on a small screen it gets the room.
    let [list, beside] =
        list_and_details(area, if canvas.is_compact() { 4 } else { items.len() + 1 });
    let inside = canvas.pane(
        list,
        title,
        &format!("{waiting} to review, {} approved", state.approved.len()),
    );
    if items.is_empty() {
        let text = "No reply recurs yet. Write an answer, or run `replydesk answers import`.";
        canvas.text(inside, text, app.theme.faint);
        return Some(());
    }
    canvas.choices(
        inside,
        &["", "mail", "as is", "edited", "passed", "name"],
        items.iter().map(|&item| cells(item)),
        cursor,
    );
    canvas.details(beside, "The answer", &document(items[cursor.selected]), cursor);
    Some(())
}
