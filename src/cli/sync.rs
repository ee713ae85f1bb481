//! `sync`.

use std::{cell::RefCell, io, pin::pin, time::Duration};

use anyhow::{Result, bail, ensure};
use clap::Args;
use indicatif::ProgressBar;
use jiff::{Timestamp, Zoned};

use super::{
    encoder,
    keeping::report_upkeep,
    output::{Output, tell},
};
use crate::{
    desk::{
        Desk, DeskError, Housekeeper,
        mailbox::{News, Round, Stop},
    },
    printable::count,
    signals::Ending,
    store::StoreError,
};

/// How an unknown outcome is ruled on from the command line.
pub(super) const DECIDE: &str = "decide with `replydesk outbox --went`, `--resend` or `--cancel`";

const HOUSEKEEPING: Duration = Duration::from_millis(500);
const ENCODING: Duration = Duration::from_secs(300);

#[derive(Debug, Args)]
pub(super) struct Sync {
    /// Keep going until interrupted, and reconnect after any failure
    #[arg(long)]
    watch: bool,
    /// Work from the mailbox in the settings, though the desk has had another
    #[arg(long)]
    new_mailbox: bool,
}

impl Sync {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        ensure!(
            desk.settings().has_mailbox(),
            "the settings have no [imap] or [smtp]; run `replydesk init`"
        );
        if self.new_mailbox {
            desk.courier().adopt_mailbox().await?;
        }
        let stop = stop_on_signal()?;
        let (output, bar) = (RefCell::new(output), RefCell::new(None));
        let print = |round: &Round| {
            bar.take().iter().for_each(ProgressBar::finish_and_clear);
            round.failures.iter().for_each(|failure| tell(format_args!("replydesk: {failure}")));
            let mut output = output.borrow_mut();
            output.report(round, || describe(round)).and_then(|()| output.flush())
        };
        let show = |news| match news {
            News::Downloading(done, total) => {
                let mut bar = bar.borrow_mut();
                bar.get_or_insert_with(|| ProgressBar::new(total as u64)).set_position(done as u64);
            }
            News::Round(round) if round == Round::default() => {}
            // A log that has gone is no reason to stop the mail.
            News::Round(round) => drop(print(&round)),
        };
        if self.watch {
            let housekeeping = tokio::spawn(keep_house(desk.housekeeper(), stop.clone()));
            let encoding = tokio::spawn(keep_encoding(desk.clone()));
            desk.courier().watch(&stop, &show).await;
            encoding.abort();
            housekeeping.abort();
            return housekeeping.await.map_or(Ok(()), |ended| Err(ended.into()));
        }
        let round = desk.courier().sync(&stop, &show).await;
        print(&round)?;
        encoder::encode_in_background(desk).await.ok();
        conclude(desk, &round).await
    }
}

/// Stands in for the screen, which may have been killed with replies in their undo time.
/// Once a newer release has upgraded the desk, it stops the mail, and gives that as the reason.
async fn keep_house(mut housekeeper: Housekeeper, stop: Stop) -> DeskError {
    let mut told = Vec::new();
    loop {
        tokio::time::sleep(HOUSEKEEPING).await;
        let upkeep = housekeeper.run(Timestamp::now()).await;
        if let Err(newer @ DeskError::Store(StoreError::Newer)) = upkeep.saved {
            stop.ask();
            return newer;
        }
        let news = report_upkeep(upkeep);
        news.iter().filter(|line| !told.contains(*line)).for_each(tell);
        told = news;
    }
}

/// Has the history encoded while nobody waits for it. A failure is no reason to stop the mail.
async fn keep_encoding(desk: Desk) {
    loop {
        encoder::encode_in_background(&desk).await.ok();
        tokio::time::sleep(ENCODING).await;
    }
}

/// Sends what was accepted just before the screen closed.
pub(super) async fn last_round(desk: &Desk) -> Result<()> {
    let round = desk.courier().sync(&stop_on_signal()?, &drop).await;
    round.failures.iter().for_each(|failure| tell(format_args!("replydesk: {failure}")));
    tell(describe(&round));
    conclude(desk, &round).await
}

/// Names the mail that has not gone, and fails if anything needs a person.
async fn conclude(desk: &Desk, round: &Round) -> Result<()> {
    let health = desk.courier().health().await?;
    health.outbox.iter().for_each(|mail| tell(format_args!("Note: {}.", mail.describe())));
    if health.unknown().next().is_some() {
        bail!("nothing of unknown outcome is sent again unasked; {DECIDE}");
    }
    ensure!(round.failures.is_empty(), "not everything could be done; nothing is lost");
    Ok(())
}

/// The first signal lets the mail in hand finish, so that its outcome is known. A second does not.
fn stop_on_signal() -> io::Result<Stop> {
    let signal = || -> io::Result<_> {
        let (one, other) = (Ending::Terminated.listen()?, Ending::Interrupted.listen()?);
        Ok(async {
            futures_util::future::select(pin!(one), pin!(other)).await;
        })
    };
    let (stop, first) = (Stop::default(), signal()?);
    let asked = stop.clone();
    tokio::spawn(async move {
        first.await;
        asked.ask();
        if let Ok(second) = signal() {
            second.await;
            std::process::exit(1);
        }
    });
    Ok(stop)
}

fn describe(round: &Round) -> String {
    let Round { received, sent, learned, notes, automatic, deferred, older, .. } = *round;
    let rest = [
        (learned, format!("learned {}", count(learned, "pair"))),
        (notes, format!("took {}", count(notes, "note"))),
        (automatic, format!("set {automatic} automatic aside")),
        (deferred, format!("{deferred} put off by the server")),
        (older, format!("{older} older unanswered (see `replydesk queue --older`)")),
    ];
    let rest = rest.into_iter().filter(|(n, _)| *n > 0).map(|(_, text)| format!(", {text}"));
    let time = Zoned::now().strftime("%F %T").to_string();
    format!("{time} Received {received}, sent {sent}{}.", rest.collect::<String>())
}
