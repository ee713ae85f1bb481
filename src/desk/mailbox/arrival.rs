//! What a fetched mail is, and what a customer's does to the queue.

use jiff::Timestamp;

use super::{
    Fetcher, Round,
    connections::{Folder, Side},
};
use crate::{
    desk::{Result, Status, follow_ups},
    mail::{self, Footers, Heading, Mail, Role, Staff, domain},
    records::{Envelope, Identity, Inquiry, Message},
    store::Transaction,
};

/// A mail from the server, read.
pub(super) struct Arrival {
    pub mail: Mail,
    pub side: Side,
    /// Whether its text is its own, and not a word on why it could not be read.
    pub is_readable: bool,
}

/// The source id of the request that stands in for a mail which cannot be read.
pub(super) fn stand_in_id(key: &[u8]) -> String {
    blake3::hash(key).to_hex()[..16].to_owned()
}

impl Arrival {
    /// A request that says why a mail cannot be read, so that somebody sees it. `raw` has as much of
    /// the mail as there is, and `key` tells it from others.
    pub fn unreadable(raw: &[u8], key: &[u8], why: String, folder: &Folder, staff: &Staff) -> Self {
        let mut message = Message { source: folder.source.clone(), ..Message::default() };
        if let Ok(heading) = Heading::parse(raw, staff) {
            message.content = Inquiry { follow_up: false, ..heading.inquiry() };
            message.envelope = heading.envelope;
        }
        message.content.source_id = Some(stand_in_id(key));
        message.content.text = why;
        message.original = Some(raw.to_vec()).filter(|raw| !raw.is_empty());
        let side = if folder.side == Side::Sent { Side::Sent } else { Side::Inbox };
        Self { mail: Mail::new(message, Role::Customer), side, is_readable: false }
    }

    /// The same for the same mail on the same side, under whichever UID it comes.
    pub fn identity(&self) -> Identity {
        self.identities(self.side)[0]
    }

    /// That, and what format 1 had in its place.
    fn identities(&self, side: Side) -> [Identity; 2] {
        let message = &self.mail.message;
        let former = message.former_identity();
        [message.fingerprint.map_or(former, |it| it.0), former].map(|own| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(&own).update(&[side as u8]);
            if !self.is_readable {
                hasher.update(message.original.as_deref().unwrap_or_default());
            }
            hasher.finalize().into()
        })
    }
}

/// What the desk knows that bears on reading its mail.
pub(super) struct Reader {
    staff: Staff,
    /// Whoever sends through the desk's mailbox from its own domain works there.
    senders: Staff,
    pub footers: Footers,
}

impl Reader {
    pub fn read(&self, raw: Vec<u8>, folder: &Folder) -> Arrival {
        let staff = if folder.side == Side::Sent { &self.senders } else { &self.staff };
        let mut mail = match mail::parse(raw.clone(), &folder.source, staff) {
            Ok(mail) => mail,
            Err(error) => {
                let why = format!("(This mail could not be read: {error}.)");
                return Arrival::unreadable(&raw, &raw, why, folder, staff);
            }
        };
        mail.tidy(&self.footers);
        let Envelope { to, cc, .. } = &mail.message.envelope;
        let is_for_desk = to.iter().chain(cc).any(|to| staff.is_desk(to));
        let side = match folder.side {
            Side::Archive if mail.role == Role::Staff && !is_for_desk => Side::Sent,
            Side::Archive => Side::Inbox,
            side => side,
        };
        Arrival { mail, side, is_readable: true }
    }
}

impl Fetcher {
    /// The staff, with the mailbox's own login and `others`.
    pub(super) async fn staff(&self, others: &[String]) -> Result<Staff> {
        let users = self.settings.imap.iter().filter_map(|server| server.user.clone());
        let others: Vec<_> =
            users.filter(|user| user.contains('@')).chain(others.to_vec()).collect();
        self.intake.staff(&self.settings, &others).await
    }

    pub(super) async fn reader(&self) -> Result<Reader> {
        let home = self.settings.desk.address.iter().map(|desk| format!("@{}", domain(desk)));
        Ok(Reader {
            staff: self.staff(&[]).await?,
            senders: self.staff(&Vec::from_iter(home)).await?,
            footers: self.intake.footers().await?,
        })
    }

    /// Whether a mail has been dealt with on a side.
    pub(super) async fn has_fetched(&self, arrival: &Arrival, side: Side) -> Result<bool> {
        let [own, former] = arrival.identities(side);
        Ok(self.store.was_fetched(own).await? || self.store.was_fetched(former).await?)
    }

    /// Deals with a mail, unless that has been done. All of it happens or none.
    pub(super) async fn take_in(&self, arrival: &Arrival, round: &mut Round) -> Result<()> {
        if self.has_fetched(arrival, arrival.side).await? {
            return Ok(());
        }
        // From here on nobody else writes, so what is read below stays true until the commit.
        let mut transaction = self.store.begin().await?;
        if !transaction.mark_fetched(arrival.identity()).await? {
            return Ok(());
        }
        let Arrival { mail, side, .. } = arrival;
        match (self.trace(&mut transaction, arrival).await?, mail.role, side) {
            (Some(trace), ..) => self.follow_trace(&mut transaction, trace, arrival, round).await?,
            (None, Role::Staff, _) => {
                self.take_colleagues(&mut transaction, arrival, round).await?
            }
            (None, Role::Customer, Side::Inbox) => {
                self.take_request(&mut transaction, &mail.clone().into_request().message, round)
                    .await?;
            }
            (None, Role::Automatic(_), Side::Inbox) => {
                set_aside(&mut transaction, &mail.message, round).await?;
            }
            (None, ..) => {}
        }
        Ok(transaction.commit().await?)
    }

    /// Queues a customer's mail.
    pub(super) async fn take_request(
        &self,
        transaction: &mut Transaction,
        message: &Message,
        round: &mut Round,
    ) -> Result<()> {
        round.received += usize::from(follow_ups::queue(transaction, message).await?.is_some());
        Ok(())
    }
}

/// Keeps automatic mail beside the queue, where it reopens nothing.
pub(super) async fn set_aside(
    transaction: &mut Transaction,
    message: &Message,
    round: &mut Round,
) -> Result<()> {
    let added = transaction.add_requests(&[message], Status::Automatic, Timestamp::now()).await?;
    round.automatic += added.new;
    Ok(())
}
