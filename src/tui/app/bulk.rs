//! Finding requests, selecting several, and doing one thing to them all.

use std::sync::Arc;

use super::{App, Filter, Undo};
use crate::{
    desk::{Move, Operation, Request, RequestId, Search, SharedText},
    printable::count,
    tui::{
        StoreJob,
        dialogs::{Dialog, Find, Form, Tags, Together},
        keymap::Command,
        views::View,
    },
};

/// Each reply of a group is looked over, which nobody does for more.
const MOST_ANSWERED_TOGETHER: usize = 500;

impl App {
    /// Runs the commands that are about the list, or about several requests. Says whether it was one.
    pub(super) fn run_in_bulk(&mut self, command: Command) -> bool {
        let has_marks = self.queue.marks() > 0;
        match command {
            Command::Find => self.open(Dialog::Find(Find::new(&self.queue.search_text()))),
            Command::SaveFilter if self.queue.search_text().is_empty() => {
                self.tell(format!(
                    "Search first: {} finds requests.",
                    self.keymap.name(Command::Find)
                ));
            }
            Command::SaveFilter => self.open(Dialog::Form(Form::filter())),
            Command::RemoveFilter => self.remove_filter(),
            Command::Sort => {
                self.queue.set_order(self.queue.order().next());
                self.tell(format!("Listed {}.", self.queue.order().label()));
            }
            Command::List => self.shows_list ^= true,
            Command::Back if has_marks => self.queue.clear_marks(),
            Command::Back => self.stop_searching(),
            _ if self.current.is_none() => return false,
            Command::Select => {
                if let Some(request) = self.request() {
                    self.mark_seen(&request);
                }
                self.queue.toggle_mark();
            }
            Command::SelectAll => self.queue.toggle_all_marks(),
            Command::Tag => self.open(Dialog::Tags(Tags::new(self))),
            Command::Priority => {
                let highest = self.targets().iter().map(|request| request.priority).max();
                self.open(Dialog::Form(Form::priority(highest.unwrap_or_default())));
            }
            _ if !has_marks => return false,
            Command::Close => self.operate(Operation::Move(Move::Close)),
            Command::Reopen => self.operate(Operation::Move(Move::Reopen)),
            Command::Take => self.operate(Operation::Assign(Some(self.operator.clone()))),
            Command::Snooze => self.open(Dialog::Form(Form::snooze())),
            Command::Escalate => self.open(Dialog::Form(Form::escalation(self))),
            Command::Group => self.write_to_marked(),
            _ => return false,
        }
        true
    }

    /// What a command acts on: the marked requests, or else the one on screen.
    pub(in crate::tui) fn targets(&self) -> Vec<Arc<Request>> {
        match self.queue.marks() {
            0 => self.request().into_iter().collect(),
            _ => self.queue.marked(),
        }
    }

    /// Does one thing to the targets, as one step that can be taken back.
    pub(in crate::tui) fn operate(&mut self, operation: Operation) {
        let mut requests = self.targets();
        if let Operation::Move(step) = &operation {
            requests.retain(|request| match step {
                Move::Reopen => !request.is_waiting(),
                _ => request.is_unfinished(),
            });
            if let ([_], 0) = (&requests[..], self.queue.marks()) {
                return self.move_on(requests, step.clone());
            }
            self.queue.clear_marks();
            self.leave(&requests.iter().map(|request| request.id).collect::<Vec<_>>());
        }
        let subject = match &requests[..] {
            [] => return self.tell(format!("None of them can be {}.", operation.done())),
            [one] => format!("{} is", one.id),
            all => format!("{} are", count(all.len(), "request")),
        };
        self.operations += 1;
        self.offer_undo(
            Undo::Operation(self.operations),
            &format!("{subject} {}.", operation.done()),
        );
        self.ask_store(StoreJob::Operate(self.operations, requests, operation));
    }

    pub(super) fn take_operated(&mut self, ids: &[RequestId], complaint: Option<String>) {
        self.queue.confirm(ids);
        if let Some(complaint) = complaint {
            self.alarm(complaint);
        }
    }

    /// Narrows the list to what a search finds among the requests that are loaded.
    pub(in crate::tui) fn search(&mut self, search: Search) {
        self.queue.set_search(search);
        self.was_led_here = false;
    }

    /// Lists the requests of a topic.
    pub(in crate::tui) fn list_topic(&mut self, name: &str) {
        match format!("topic:\"{}\"", name.replace('"', " ")).parse() {
            Ok(search) => {
                self.show_view(View::Queue);
                self.search(search);
            }
            Err(error) => self.fail(error),
        }
    }

    pub(in crate::tui) fn stop_searching(&mut self) {
        self.shows_list = false;
        if self.queue.filter() == Filter::Found {
            self.queue.set_search(Search::default());
        }
    }

    /// Lists a filter. A search that takes in finished requests has the store look through older ones.
    pub(in crate::tui) fn show_filter(&mut self, filter: Filter) {
        if filter != self.queue.filter() {
            self.queue.set_filter(filter);
        }
        let search = self.queue.search().filter(|it| filter == Filter::Found || it.names_a_state());
        if let Some(search) = search.cloned() {
            self.ask_store(StoreJob::FindFinished(search));
        }
    }

    fn remove_filter(&mut self) {
        let (Filter::Saved(_), Some(search)) = (self.queue.filter(), self.queue.search().cloned())
        else {
            return self.tell("Show the saved filter first.");
        };
        let name = self.queue.label(self.queue.filter()).to_owned();
        let save = self.keymap.name(Command::SaveFilter);
        self.tell(format!(
            "The filter {name} is removed. This is its search, which {save} saves again."
        ));
        self.ask_store(StoreJob::SetFilter(name, None));
        self.search(search);
    }

    /// Starts the one text from the reply on screen, if that is for one of them.
    fn write_to_marked(&mut self) {
        let mut members = self.queue.marked();
        members.retain(|request| request.is_unfinished());
        if !(1..=MOST_ANSWERED_TOGETHER).contains(&members.len()) {
            return self.tell(format!(
                "Select 1 to {MOST_ANSWERED_TOGETHER} open requests to answer together."
            ));
        }
        let drafted = members.iter().find_map(|one| Some((self.drafts.get(&one.id)?, one)));
        let on_screen = self.reply().zip(self.current.as_ref().map(|current| &current.request));
        let on_screen = on_screen.filter(|(_, shown)| members.iter().any(|one| one.id == shown.id));
        let start =
            drafted.or(on_screen).map(|(draft, request)| SharedText::from_reply(draft, request));
        let text = self.unsent_text.clone().or(start).unwrap_or_default();
        self.open(Dialog::Together(Box::new(Together::new(text, members))));
    }
}
