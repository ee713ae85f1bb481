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

/// Starts it, if the desk has a mailbox. It has a thread of its own, as reading mail keeps one busy.
pub fn spawn(desk: Desk, outlet: EventSender) -> Option<Worker> {
    if !desk.settings().has_mailbox() {
        return None;
    }
    let stop = Stop::default();
    let asked = stop.clone();
    let thread = tokio::task::spawn_blocking(move || {
        let tell = |news| drop(outlet.send(Event::Mailbox(news)));
        Handle::current().block_on(desk.courier().watch(&asked, &tell));
    });
    Some(Worker { stop, thread })
}
