//! What a fetched mail is, and what a customer's does to the queue.

use jiff::Timestamp;

use super::{
    Fetcher, Round,
    connections::{Folder, Side},
};
use crate::{
    desk::{Result, Status, follow_ups},
    mail::{self, Heading, Mail, Role, Staff, domain},
    records::{Inquiry, Message},
    store::Transaction,
};

/// A mail from the server, read.
pub(super) struct Arrival {
    pub mail: Mail,
    pub side: Side,
    /// Whether its text is its own, and not a word on why it could not be read.
    pub is_readable: bool,
}

impl Arrival {
    /// The same for the same mail on the same side, under whichever UID it comes.
    pub fn identity(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.mail.message.identity()).update(&[self.side as u8]);
        if !self.is_readable {
            hasher.update(self.mail.message.original.as_deref().unwrap_or_default());
        }
        hasher.finalize().into()
    }
}

impl Fetcher {
    /// The staff, with the mailbox's own login and `others`.
    pub(super) fn mailbox_staff(&self, others: &[String]) -> Staff {
        let user = self.settings.imap.iter().filter_map(|server| server.user.clone());
        self.settings.staff(
            &user.filter(|user| user.contains('@')).chain(others.to_vec()).collect::<Vec<_>>(),
        )
    }

    /// Reads a mail. One that cannot be read still becomes a request, so that somebody sees it.
    pub(super) fn read_arrival(&self, raw: Vec<u8>, folder: &Folder) -> Arrival {
        let (side, mut staff) = (folder.side, self.mailbox_staff(&[]));
        // Whoever sends through the desk's mailbox from its own domain works there.
        if let (Side::Sent, Some(desk)) = (side, &self.settings.desk.address) {
            staff = self.mailbox_staff(&[format!("@{}", domain(desk))]);
        }
        let error = match mail::parse(raw.clone(), &folder.source, &staff) {
            Ok(mail) => return Arrival { mail, side, is_readable: true },
            Err(error) => error,
        };
        let mut message = Message { source: folder.source.clone(), ..Message::default() };
        if let Ok(Heading { author, date, subject, envelope, .. }) = Heading::parse(&raw, &staff) {
            let (customer, email) =
                author.map(|one| (one.name, Some(one.address))).unwrap_or_default();
            message.content = Inquiry { date, customer, email, subject, ..Inquiry::default() };
            message.envelope = envelope;
        }
        message.content.source_id = Some(blake3::hash(&raw).to_hex()[..16].to_owned());
        message.content.text = format!("(This mail could not be read: {error}.)");
        message.original = Some(raw);
        let mail = Mail { message, role: Role::Customer, needs_quotes: false, cut_short: false };
        Arrival { mail, side, is_readable: false }
    }

    /// Deals with a mail, unless that has been done. All of it happens or none.
    pub(super) async fn take_in(&self, arrival: &Arrival, round: &mut Round) -> Result<()> {
        let identity = arrival.identity();
        if self.store.was_fetched(identity).await? {
            return Ok(());
        }
        // From here on nobody else writes, so what is read below stays true until the commit.
        let mut transaction = self.store.begin().await?;
        if !transaction.mark_fetched(identity).await? {
            return Ok(());
        }
        let Arrival { mail, side, .. } = arrival;
        match (self.trace(&mut transaction, arrival).await?, mail.role, side) {
            (Some(trace), ..) => self.follow_trace(&mut transaction, trace, arrival, round).await?,
            (None, Role::Staff, _) => {
                self.take_colleagues(&mut transaction, arrival, round).await?
            }
            (None, Role::Customer, Side::Inbox) => {
                self.take_request(&mut transaction, &mail.message, round).await?;
            }
            (None, Role::Automatic(_), Side::Inbox) => {
                set_aside(&mut transaction, &mail.message, round).await?;
            }
            (None, _, Side::Sent) => {}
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
