//! Keeps the operator's claim on the request that is on screen.

use jiff::{SignedDuration, Timestamp};

use crate::desk::{CLAIM_TERM, Desk, DeskError, RequestId};

/// A screen that is left alone for this long stops keeping colleagues away.
const ABSENCE: SignedDuration = SignedDuration::from_mins(15);

#[derive(Default)]
pub struct Claim {
    on_screen: Option<RequestId>,
    last_active: Timestamp,
    held: Option<RequestId>,
}

impl Claim {
    pub fn show(&mut self, id: RequestId) {
        self.on_screen = Some(id);
    }

    pub fn note_activity(&mut self) {
        self.last_active = Timestamp::now();
    }

    pub async fn release(&mut self, desk: &Desk) -> Result<(), DeskError> {
        if let Some(held) = self.held {
            desk.release(held).await?;
        }
        self.held = None;
        Ok(())
    }

    /// Gives up a claim that is no longer wanted, and takes or renews the one that is.
    pub async fn keep(&mut self, desk: &Desk) -> Result<(), DeskError> {
        let now = Timestamp::now();
        let wanted = self.on_screen.filter(|_| now < self.last_active + ABSENCE);
        if self.held != wanted {
            self.release(desk).await?;
        }
        let Some(id) = wanted else { return Ok(()) };
        // Read first, so that most looks write nothing.
        let request = match desk.request(id).await {
            Err(DeskError::NoSuchRequest(_)) => return Ok(()),
            request => request?,
        };
        let is_due = request.claim.as_ref().is_none_or(|claim| {
            claim.operator == desk.operator() && claim.until < now + CLAIM_TERM * 2 / 3
        });
        self.held = request.is_unfinished().then_some(id);
        if is_due && request.is_unfinished() {
            desk.claim(id, now).await?;
        }
        Ok(())
    }
}
