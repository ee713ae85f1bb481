//! Meeting a mailbox for the first time. Its recent mail is fetched at once, and its history in the
//! rounds that follow, newest first and within what the provider allows in a day.
//!
//! An interrupted download goes on where it stopped, and the rest is safe to repeat.

use std::{
    cmp::Reverse,
    collections::HashSet,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};

use super::{
    Fetcher, News, Round,
    connections::Mailbox,
    fetching::Unread,
    history::Age,
    spool::{self, Item, Spool},
};
use crate::{
    desk::Result,
    mail::servers::imap::{Download, Imap, batches},
    store::Backfill,
};

const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Gmail allows 2,500 MB a day, and the rest is left for new mail and other mail programs.
const GMAIL_MB_A_DAY: u32 = 2_000;

/// History is downloaded for this long at a time, so that new mail and replies do not wait for it.
const TURN: Duration = Duration::from_secs(15);

/// Where history comes in parts, each is read with the mail of so many days after it.
const CONTEXT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The part of the history that is being downloaded.
pub(super) struct Part {
    spool: Spool,
    /// What arrived before this moment is left for later, if anything is.
    leaves_before: Option<Timestamp>,
}

/// A message with no date of arrival counts as new.
fn arrived(item: &Item) -> Timestamp {
    item.listed.arrived.unwrap_or(Timestamp::MAX)
}

fn items(folders: &[Unread]) -> Vec<Item> {
    let items = folders.iter().enumerate().flat_map(|(folder, unread)| {
        unread.listed.iter().map(move |&listed| Item { folder, listed, is_context: false })
    });
    let mut items: Vec<_> = items.collect();
    items.sort_by_key(|item| Reverse(arrived(item)));
    items
}

fn bytes(items: &[Item]) -> u64 {
    items.iter().map(|item| item.listed.size as u64).sum()
}

/// How many of some items fit in so many bytes.
fn fitting<'a>(items: impl Iterator<Item = &'a Item>, mut room: u64) -> usize {
    let fits =
        |item: &&Item| room.checked_sub(item.listed.size as u64).map(|left| room = left).is_some();
    items.take_while(fits).count()
}

/// Of all items, newest first, the next to be read, and the moment before which others are left.
fn next_part(
    mut items: Vec<Item>,
    before: Timestamp,
    room: Option<u64>,
) -> (Vec<Item>, Option<Timestamp>) {
    let first = items.partition_point(|item| arrived(item) >= before);
    items[..first].iter_mut().for_each(|item| item.is_context = true);
    let Some(room) = room else { return (items, None) };
    let near = items[..first].iter().rev().take_while(|item| arrived(item) <= before + CONTEXT);
    let start = first - fitting(near, room / 4);
    // At least one comes, however large, and those of one second come together.
    let end = first + fitting(items[first..].iter(), room - bytes(&items[start..first])).max(1);
    let oldest = items.get(end - 1).map_or(before, arrived);
    let end = items.partition_point(|item| arrived(item) >= oldest);
    (items[start..end].to_vec(), (end < items.len()).then_some(oldest))
}

impl Fetcher {
    /// Mail older than this is not queued when it is first met.
    pub(super) fn queue_since(&self) -> Timestamp {
        Timestamp::now() - DAY * i32::from(self.settings.fetching.queue_days)
    }

    /// Queues and learns the recent mail, and notes that the rest is to come.
    pub(super) async fn make_first_contact(
        &self,
        imap: &mut Imap,
        folders: Vec<Unread>,
        round: &mut Round,
        tell: &dyn Fn(News),
    ) -> Result<()> {
        let (mut recent, before) = (items(&folders), self.queue_since() - DAY);
        let has_history = recent.last().is_some_and(|oldest| arrived(oldest) < before);
        recent.retain(|item| arrived(item) >= before);
        let mut spool = Spool::new(&self.folder, folders, recent)?;
        if !self.download(imap, &mut spool, Age::Recent, round, tell).await? {
            // A folder was replaced just now. The next round starts afresh.
            return Ok(());
        }
        let mut transaction = self.read_spool(&spool, Age::Recent, round).await?;
        for unread in &spool.folders {
            transaction.set_cursor(&unread.folder.source, unread.end).await?;
        }
        let rest =
            Backfill { before, spent_bytes: bytes(&spool.items), spent_at: Timestamp::now() };
        transaction
            .set_backfill(&spool.folders[0].folder.source, has_history.then_some(rest))
            .await?;
        if !has_history {
            // Before the commit, so that a kill cannot leave customers' mail lying here for good.
            spool::clear(&self.folder)?;
        }
        Ok(transaction.commit().await?)
    }

    /// How many bytes of history may be downloaded in a day, if there is a limit.
    fn allowance(&self, imap: &Imap) -> Option<u64> {
        let usual = imap.is_gmail().then_some(GMAIL_MB_A_DAY);
        self.settings
            .fetching
            .history_mb_per_day
            .map(u32::from)
            .or(usual)
            .map(|mb| u64::from(mb) * 1_000_000)
    }

    /// Goes on with the history, if any is left and the day's allowance has room.
    pub(super) async fn backfill(
        &self,
        mailbox: &mut Mailbox,
        round: &mut Round,
        tell: &dyn Fn(News),
    ) -> Result<()> {
        let (inbox, part) = (mailbox.inbox.source.clone(), mailbox.history.take());
        mailbox.has_history_due = false;
        let Some(mut state) = self.store.backfill(&inbox).await? else {
            // Another seat may have finished what this one began.
            return spool::clear(&self.folder);
        };
        if Timestamp::now().duration_since(state.spent_at).abs() > DAY {
            state.spent_bytes = 0;
        }
        let allowance = self.allowance(&mailbox.imap);
        if allowance.is_some_and(|allowance| 4 * state.spent_bytes > 3 * allowance) {
            return Ok(());
        }
        let mut part = match part {
            Some(part) => part,
            None => {
                let folders = self.list(mailbox, Age::History).await?;
                let room = allowance.map(|allowance| allowance - state.spent_bytes);
                let (items, leaves_before) = next_part(items(&folders), state.before, room);
                Part { spool: Spool::new(&self.folder, folders, items)?, leaves_before }
            }
        };
        mailbox.has_history_due = true;
        if !self.download(&mut mailbox.imap, &mut part.spool, Age::History, round, tell).await? {
            return Ok(());
        }
        if !part.spool.missing().is_empty() {
            mailbox.history = Some(part);
            return Ok(());
        }
        let mut transaction = self.read_spool(&part.spool, Age::History, round).await?;
        let spent_bytes = state.spent_bytes + bytes(&part.spool.items);
        let rest = part.leaves_before.map(|before| Backfill {
            before,
            spent_bytes,
            spent_at: Timestamp::now(),
        });
        transaction.set_backfill(&inbox, rest).await?;
        spool::clear(&self.folder)?;
        Ok(transaction.commit().await?)
    }

    /// Downloads what the spool lacks: history for one turn, and recent mail to its end. What is not
    /// to be had is taken off its list. Says whether its folders are still the same.
    async fn download(
        &self,
        imap: &mut Imap,
        spool: &mut Spool,
        age: Age,
        round: &mut Round,
        tell: &dyn Fn(News),
    ) -> Result<bool> {
        let (missing, began, total) = (spool.missing(), Instant::now(), spool.items.len());
        let (mut done, mut lost) = (total - missing.len(), HashSet::new());
        'folders: for (at, unread) in spool.folders.iter().enumerate() {
            let wanted = missing.iter().filter(|item| item.folder == at);
            let listed: Vec<_> = wanted.map(|item| item.listed).collect();
            if !listed.is_empty() && !unread.reopen(imap).await? {
                return Ok(false);
            }
            for batch in batches(&listed) {
                if age == Age::History && began.elapsed() > TURN {
                    break 'folders;
                }
                let mails = imap.download(batch).await?;
                for &listed in batch {
                    match mails.iter().find(|(uid, _)| *uid == listed.uid) {
                        Some((_, Download::Whole(raw))) => {
                            spool.write(&Item { folder: at, listed, is_context: false }, raw)?;
                            continue;
                        }
                        Some((uid, Download::Withheld { headers, said })) => {
                            self.take_withheld(unread, *uid, headers, said, age, round).await?;
                        }
                        None => {}
                    }
                    lost.insert((at, listed.uid));
                }
                done += batch.len();
                tell(News::Downloading(done, total));
            }
        }
        spool.items.retain(|item| !lost.contains(&(item.folder, item.listed.uid)));
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::mail::servers::imap::Listed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parts_cover_the_history_once_and_keep_to_their_room(sizes in prop::collection::vec(1_usize..50, 1..60)) {
            let day = |day: usize| Timestamp::UNIX_EPOCH + DAY * (1_000 - day as i32);
            let item = |(at, &size)| {
                let listed = Listed { uid: at as u32, size, arrived: Some(day(at + 1)), ..Listed::default() };
                Item { folder: 0, listed, is_context: false }
            };
            let all: Vec<_> = sizes.iter().enumerate().map(item).collect();
            let (mut before, mut read) = (Some(day(0)), Vec::new());
            while let Some(moment) = before {
                let (part, rest) = next_part(all.clone(), moment, Some(200));
                prop_assert!(bytes(&part) <= 200);
                prop_assert_eq!(part[0].is_context, !read.is_empty());
                read.extend(part.iter().filter(|item| !item.is_context).map(|item| item.listed.uid));
                before = rest;
            }
            prop_assert_eq!(read, (0..sizes.len() as u32).collect::<Vec<_>>());
        }
    }
}
