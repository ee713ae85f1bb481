//! Putting the desk's prepared texts into a reply: approved answers, and help articles.

use std::sync::Arc;

use super::{App, Current, Input, Showing};
use crate::{
    desk::{Author, Basis, Draft, Request, RequestId},
    printable,
    suggest::{Article, Reply},
    text::{Language, Role, Shape, Template, Worded},
    tui::{
        EngineJob, Question,
        dialogs::{AnswerPicker, Cases, CorrectionForm, Dialog},
        keymap::Command,
    },
};

/// The commands that insert the links of the articles beside a request.
pub const ARTICLE_LINKS: [Command; 3] =
    [Command::FirstLink, Command::SecondLink, Command::ThirdLink];
/// Articles are remembered for this many requests: the one on screen, and those around it.
const REMEMBERED: usize = 32;

impl App {
    /// The articles beside the request on screen.
    pub(in crate::tui) fn articles(&self) -> &[Article] {
        let request = self.current.as_ref().map(|current| &current.request);
        let id = request.filter(|request| request.is_unfinished()).map(|request| request.id);
        self.articles.iter().find(|(own, _)| Some(*own) == id).map_or(&[], |(_, articles)| articles)
    }

    pub(in crate::tui) fn take_articles(&mut self, id: RequestId, articles: Vec<Article>) {
        // A key must insert what the operator has been looking at.
        if self.articles().is_empty() || !self.is_current(id) {
            self.articles.retain(|(own, _)| *own != id);
            self.articles.insert(0, (id, articles));
            self.articles.truncate(REMEMBERED);
        }
    }

    /// Runs the commands that are about prepared texts. Says whether it was one.
    pub(super) fn run_prepared(&mut self, command: Command, request: &Arc<Request>) -> bool {
        let is_writing =
            request.is_unfinished() && request.claimant_other_than(&self.operator).is_none();
        let quotes = command == Command::Passage || ARTICLE_LINKS.contains(&command);
        match command {
            Command::Nominate => self.nominate(request),
            Command::InsertAnswer if is_writing => {
                self.ask_engine(EngineJob::Ask(Question::Replies(Arc::clone(request))));
                self.open(Dialog::Answers(AnswerPicker::new()));
            }
            Command::Articles => {
                self.ask_engine(EngineJob::Ask(Question::Articles(
                    String::new(),
                    Some(Arc::clone(request)),
                )));
                self.open(Dialog::Cases(Cases::articles()));
            }
            // That says why the request cannot be written to.
            _ if (quotes || command == Command::InsertAnswer) && !is_writing => {
                self.run(Command::Edit)
            }
            _ if quotes => match self.quotation(command) {
                Some(words) => self.insert_words(words),
                None if command == Command::Passage => {
                    self.tell("No imported article stands beside this request.")
                }
                None => self.tell("No such article stands beside this request."),
            },
            _ => return false,
        }
        true
    }

    /// The link or the passage that a command inserts, if there is one.
    pub(in crate::tui) fn quotation(&self, command: Command) -> Option<String> {
        match ARTICLE_LINKS.iter().position(|&own| own == command) {
            Some(at) => Some(quotation(self.articles().get(at)?, false)),
            None if command == Command::Passage => {
                Some(quotation(self.articles().iter().find(|one| one.passage.is_some())?, true))
            }
            None => None,
        }
    }

    fn nominate(&mut self, request: &Arc<Request>) {
        let letters = self.current.iter().flat_map(|current| &current.details.conversation);
        let sent = letters
            .rev()
            .find(|letter| letter.author == Author::Staff)
            .map(|letter| &letter.content.text);
        match self.reply().map(|draft| &draft.text).or(sent) {
            Some(text) => {
                self.open(Dialog::Correction(CorrectionForm::nominate(Arc::clone(request), text)))
            }
            None => self.tell("Write the reply first."),
        }
    }

    fn is_editing(&self) -> bool {
        matches!(self.dialogs.last(), Some(Dialog::Editor(_)))
    }

    /// In the editor, it goes in at the cursor. Otherwise it becomes the draft.
    pub(in crate::tui) fn insert_answer(&mut self, name: &str, reply: &Reply) {
        let basis =
            Basis { reply: reply.clone(), approved: Some(name.to_owned()), ..Basis::default() };
        if !self.is_editing() {
            self.show_afresh(Showing::Unsaved, basis);
            let Some(draft) = self.reply().cloned() else { return };
            self.keep_draft(draft, false);
            if reply.unfilled().next().is_some() {
                self.edit();
            }
            return;
        }
        if let Some(Current { reply: Some((_, draft)), .. }) = &mut self.current {
            match draft.text.trim().is_empty() {
                true => draft.basis = basis,
                false => draft.borrow(&reply.sentences),
            }
        }
        self.dispatch(Input::Paste(reply.text()));
        if reply.unfilled().next().is_some() {
            self.dispatch(Input::Command(Command::NextSlot));
        }
    }

    pub(in crate::tui) fn insert_article(&mut self, article: &Article, with_passage: bool) {
        self.insert_words(quotation(article, with_passage));
    }

    /// In the editor they go in at the cursor, and otherwise at the end, above any farewell.
    fn insert_words(&mut self, words: String) {
        if self.is_editing() {
            return self.dispatch(Input::Paste(words));
        }
        if self.reply().is_none() {
            self.show_afresh(Showing::Unsaved, Basis::default());
        }
        let Some(draft) = self.reply().cloned() else { return };
        if draft.text.contains(&words) {
            return self.tell("The reply has that already.");
        }
        let is_continued = self.current.as_ref().and_then(Current::showing) == Some(Showing::Draft);
        self.keep_draft(Draft { text: above_farewell(&draft.text, &words), ..draft }, is_continued);
    }
}

/// An article's link, after its passage if that is wanted or it has no link.
fn quotation(article: &Article, with_passage: bool) -> String {
    let passage = article.passage.as_deref().filter(|_| with_passage || article.url.is_none());
    let parts: Vec<_> = passage.into_iter().chain(article.url.as_deref()).collect();
    printable::cleaned(&parts.join("\n\n"))
}

fn above_farewell(text: &str, addition: &str) -> String {
    let text = text.trim_end();
    let language = Language::ENGLISH.of_text(&Worded::new(text)).unwrap_or(Language::ENGLISH);
    let is_farewell = |(_, last): &(&str, &str)| {
        let sentences = Template::parse(last, language);
        sentences.first().is_some_and(|(first, _)| Shape::of(first, language).role == Role::SignOff)
    };
    let (body, farewell) = text.rsplit_once("\n\n").filter(is_farewell).unwrap_or((text, ""));
    [body, addition, farewell].join("\n\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_goes_above_the_farewell() {
        assert_eq!(
            above_farewell("Hi,\n\nSee this.\n\nKind regards,\nSam\n", "x"),
            "Hi,\n\nSee this.\n\nx\n\nKind regards,\nSam"
        );
        assert_eq!(above_farewell("Hi,\n\nSee this.", "x"), "Hi,\n\nSee this.\n\nx");
        assert_eq!(above_farewell("", "x"), "x");
    }
}
