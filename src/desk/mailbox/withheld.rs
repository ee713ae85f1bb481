//! Messages that a server lists but will not give. Each becomes a request that says so, and is
//! asked for again, so that it neither stops the fetching nor is lost.

use jiff::{SignedDuration, Timestamp};

use super::{
    Fetcher, Round,
    arrival::{Arrival, stand_in_id},
    connections::Side,
    fetching::Unread,
    history::{Age, keep_as_older},
};
use crate::{
    desk::Result,
    mail::servers::imap::{Download, Imap, Listed},
};

/// How long to wait before asking again, on a connection that has asked already.
const PAUSE: SignedDuration = SignedDuration::from_mins(30);
/// So many are asked for in one round.
const AT_A_TIME: usize = 50;

/// Tells a withheld message from every other.
fn key(unread: &Unread, uid: u32) -> Vec<u8> {
    format!("{} {} {uid}", unread.folder.source, unread.validity).into()
}

impl Fetcher {
    pub(super) async fn take_withheld(
        &self,
        unread: &Unread,
        uid: u32,
        headers: &[u8],
        said: &str,
        age: Age,
        round: &mut Round,
    ) -> Result<()> {
        let (folder, name) = (&unread.folder, unread.folder.shown());
        tracing::warn!(uid, "the server withheld a message");
        let text = format!(
            "(The server lists message {uid} in {name}, but would not give it: {said}. Open it in a \
             mail program. It is asked for again, and will be queued if it comes.)"
        );
        let arrival =
            Arrival::unreadable(headers, &key(unread, uid), text, folder, &self.staff(&[]).await?);
        let mut transaction = self.store.begin().await?;
        match (age, folder.side) {
            (Age::History, Side::Sent) => {}
            (Age::History, _) => {
                keep_as_older(&mut transaction, &[&arrival.mail.message], round).await?
            }
            (Age::Recent, _) => {
                transaction
                    .set_withheld(&folder.source, unread.validity, uid, Some(Timestamp::now()))
                    .await?
            }
        }
        transaction.commit().await?;
        if age == Age::Recent && folder.side == Side::Inbox {
            self.take_in(&arrival, round).await?;
        }
        Ok(())
    }

    /// Asks again for what a folder has withheld. `is_fresh` says that this connection has not.
    pub(super) async fn ask_again(
        &self,
        imap: &mut Imap,
        unread: &Unread,
        is_fresh: bool,
        round: &mut Round,
    ) -> Result<()> {
        let (source, now) = (&unread.folder.source, Timestamp::now());
        let mut withheld = self.store.withheld(source, unread.validity).await?;
        withheld.retain(|&(_, tried_at)| is_fresh || now.duration_since(tried_at).abs() > PAUSE);
        if withheld.is_empty() || !unread.reopen(imap).await? {
            return Ok(());
        }
        let reader = self.reader().await?;
        for (uid, _) in withheld.into_iter().take(AT_A_TIME) {
            let download = imap.download(&[Listed { uid, ..Listed::default() }]).await?.pop();
            let tried_at = matches!(download, Some((_, Download::Withheld { .. }))).then_some(now);
            let has_come = matches!(download, Some((_, Download::Whole(_))));
            if let Some((_, Download::Whole(raw))) = download {
                self.take_new(raw, &unread.folder, &reader, round).await?;
            }
            let mut transaction = self.store.begin().await?;
            transaction.set_withheld(source, unread.validity, uid, tried_at).await?;
            if has_come {
                transaction.close_stand_in(&stand_in_id(&key(unread, uid))).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }
}
