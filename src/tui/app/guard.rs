//! Keeps a held-down or hasty key from sending a reply that nobody saw.
//!
//! Most terminals report a held key as fresh presses: one after a delay, then a stream. So a press
//! soon after the last is refused, and a later one waits a moment to see if a stream follows.

use jiff::{SignedDuration, Timestamp};

/// A reply must have been on screen this long.
const GLANCE: SignedDuration = SignedDuration::from_millis(150);
/// Longer than the usual delays before a key repeats.
const PAUSE: SignedDuration = SignedDuration::from_millis(700);
/// Longer than the gap between two repeats.
const STREAM_GAP: SignedDuration = SignedDuration::from_millis(130);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Send,
    /// [`Guard::due`] says when to send, unless the key turns out to be held.
    Wait,
    Refuse,
}

#[derive(Debug, Default)]
pub struct Guard {
    on_screen_since: Option<Timestamp>,
    /// When the accept key was last pressed, if no other key has been since.
    last_press: Option<Timestamp>,
    due: Option<Timestamp>,
    last_dismissal: Option<Timestamp>,
    /// When a letter last came that was meant as text.
    last_letter: Option<Timestamp>,
    /// When the last key came, if it was a letter that ran a command.
    last_command: Option<Timestamp>,
}

impl Guard {
    /// Another reply is about to be shown.
    pub fn reply_changed(&mut self) {
        (self.on_screen_since, self.due) = (None, None);
    }

    pub fn reply_drawn(&mut self, now: Timestamp) {
        self.on_screen_since.get_or_insert(now);
    }

    pub fn press(&mut self, now: Timestamp) -> Verdict {
        let is_seen = self.on_screen_since.is_some_and(|since| apart(since, now) >= GLANCE);
        self.due = None;
        match self.last_press.replace(now) {
            _ if !is_seen => Verdict::Refuse,
            None => Verdict::Send,
            Some(last) if apart(last, now) < PAUSE => Verdict::Refuse,
            Some(_) => {
                self.due = Some(now + STREAM_GAP);
                Verdict::Wait
            }
        }
    }

    /// Whether the accept key is still held from before it opened a dialog, where it would type.
    pub fn is_still_held(&mut self, now: Timestamp) -> bool {
        goes_on(&mut self.last_press, now)
    }

    /// A letter that is no command has come, or the editor was asked for and did not open.
    pub fn typing_may_follow(&mut self, now: Timestamp) {
        self.last_letter = Some(now);
    }

    /// Notes a key, and says whether a letter came just before it, as within typed words.
    pub fn follows_a_letter(&mut self, is_letter: bool, now: Timestamp) -> bool {
        let last = std::mem::replace(&mut self.last_command, is_letter.then_some(now));
        last.is_some_and(|last| apart(last, now) < PAUSE / 2)
    }

    /// Whether letters have kept coming since.
    pub fn is_still_typing(&mut self, now: Timestamp) -> bool {
        goes_on(&mut self.last_letter, now)
    }

    /// Whether a key that closes requests is repeating, and would run through the whole queue.
    pub fn is_dismissing_blindly(&mut self, now: Timestamp) -> bool {
        self.last_dismissal.replace(now).is_some_and(|last| apart(last, now) < STREAM_GAP)
    }

    /// Another key shows that none is held. Says whether a press was waiting to learn that.
    pub fn other_key(&mut self) -> bool {
        self.last_press = None;
        self.due.take().is_some()
    }

    pub fn due(&self) -> Option<Timestamp> {
        self.due
    }

    /// Says, once, that a press has waited long enough.
    pub fn take_due(&mut self, now: Timestamp) -> bool {
        self.due.take_if(|due| *due <= now).is_some()
    }
}

/// Whether a press follows the `last` with no pause, in which case it becomes the last.
fn goes_on(last: &mut Option<Timestamp>, now: Timestamp) -> bool {
    *last = last.filter(|&last| apart(last, now) < PAUSE).map(|_| now);
    last.is_some()
}

/// A clock that was set back must not lock the key.
fn apart(earlier: Timestamp, now: Timestamp) -> SignedDuration {
    now.duration_since(earlier).abs()
}
