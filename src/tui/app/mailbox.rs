//! What the screen does about the mailbox: its news, stuck mail, new mail and attachments.

use std::path::PathBuf;

use super::{App, Showing};
use crate::{
    desk::{
        Basis, RequestId,
        mailbox::{News, Round},
    },
    printable::count,
    tui::dialogs::{Dialog, Form},
};

impl App {
    /// Failures are not told here. They come with the desk's health, whichever seat met them.
    pub(super) fn take_mailbox_news(&mut self, news: News) {
        match news {
            News::Downloading(done, total) => {
                self.tell(format!("Reading the mailbox: {done} of {total}."));
            }
            News::Round(Round { older: older @ 1.., .. }) => self.tell(format!(
                "{} too old to queue: see `replydesk queue --older`.",
                count(older, "unanswered mail")
            )),
            News::Round(Round { sent: sent @ 1.., .. }) => {
                self.tell(format!("{} sent.", count(sent, "mail")));
            }
            News::Round(_) => {}
        }
    }

    pub(super) fn open_outbox(&mut self) {
        let stuck = self.health.unknown().chain(self.health.queued()).next().cloned();
        let Some(mail) = stuck else { return self.tell("No mail is stuck.") };
        self.fail(format!("{} (to {})", mail.describe(), mail.recipients.join(", ")));
        self.open(Dialog::Form(Form::ruling(&mail)));
    }

    pub(super) fn write_new_mail(&mut self, id: RequestId) {
        if self.dialogs.is_empty() && self.go_to(id) {
            self.show_afresh(Showing::Unsaved, Basis::default());
            self.edit();
        }
    }

    pub(super) fn tell_of_attachments(&mut self, files: &[PathBuf]) {
        self.tell(match files.first().and_then(|file| file.parent()) {
            Some(folder) => format!("{} in {}", count(files.len(), "file"), folder.display()),
            None => "This request has no attachments.".to_owned(),
        });
    }
}
