//! The mailbox's worker: fetches and sends for as long as the screen is open.

use tokio::{runtime::Handle, task::JoinHandle};

use super::EventSender;
use crate::{
    desk::{Desk, mailbox::Stop},
    tui::Event,
};

pub struct Worker {
    pub stop: Stop,
    pub thread: JoinHandle<()>,
}

/// It has a thread of its own, since reading mail keeps one busy.
pub fn spawn(desk: Desk, outlet: EventSender) -> Worker {
    let stop = Stop::default();
    let asked = stop.clone();
    let thread = tokio::task::spawn_blocking(move || {
        if desk.settings().has_mailbox() {
            let tell = |news| drop(outlet.send(Event::Mailbox(news)));
            Handle::current().block_on(desk.courier().watch(&asked, &tell));
        }
    });
    Worker { stop, thread }
}
