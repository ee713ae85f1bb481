//! Many operators work one desk while mail arrives, processes are killed and PostgreSQL restarts.
//!
//! `cargo bench --bench load -- [sqlite|postgres] [REQUESTS] [OPERATORS]`. Each operator is a
//! process that claims, answers and saves as the screen does, with no pause and no suggestions.
//! It fails unless every request ends answered exactly once, by whoever was told that they had.

#[path = "../tests/it/postgres.rs"]
mod postgres;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IteratorRandom};
use replydesk::{
    desk::{Action, Answer, Basis, Desk, DeskError, Draft, Options, RequestId, Revision},
    import::Record,
    records::{Inquiry, Message},
};
use tokio::time::sleep;

const TICK: Duration = Duration::from_millis(100);
const TICKS_TO_A_KILL: u32 = 5;

#[tokio::main(worker_threads = 1)]
async fn main() -> Result<()> {
    let words: Vec<_> = env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [role, folder, name] = &words[..]
        && role == "--operator"
    {
        operate(Path::new(folder), name).await;
    }
    let number = |at: usize, usual| words.get(at).map_or(Ok(usual), |word| word.parse());
    for database in ["sqlite", "postgres"] {
        if words.first().is_none_or(|chosen| chosen == database) {
            run(database, number(1, 10_000)?, number(2, 20)?).await?;
        }
    }
    Ok(())
}

/// Works until it is killed, and prints a line for each reply that the desk confirms.
async fn operate(folder: &Path, name: &str) {
    let mut random = SmallRng::seed_from_u64(std::process::id().into());
    let desk = loop {
        match Desk::open(folder, None, Some(name.to_owned())).await {
            Ok(desk) => break desk,
            Err(_) => sleep(TICK).await,
        }
    };
    let (mut revision, mut waiting) = (None, BTreeSet::new());
    loop {
        match answer_one(&desk, &mut revision, &mut waiting, &mut random).await {
            Ok(()) => {}
            Err(error) if error.is_collision() => {}
            Err(_) => sleep(TICK).await,
        }
    }
}

async fn answer_one(
    desk: &Desk,
    revision: &mut Option<Revision>,
    waiting: &mut BTreeSet<RequestId>,
    random: &mut SmallRng,
) -> Result<(), DeskError> {
    desk.housekeeper().run(Timestamp::now()).await.saved?;
    let (latest, changed) = desk.changes(*revision).await?;
    *revision = Some(latest);
    for request in changed {
        match request.is_waiting() && request.claimant_other_than(desk.operator()).is_none() {
            true => waiting.insert(request.id),
            false => waiting.remove(&request.id),
        };
    }
    // Everyone works near the head of the queue, so they do get in each other's way.
    let Some(&id) = waiting.iter().take(100).choose(random) else {
        sleep(TICK).await;
        return Ok(());
    };
    if desk.claim(id, Timestamp::now()).await? {
        let request = Arc::new(desk.request(id).await?);
        let mut draft =
            Draft::new(Basis::default(), Options::for_request(&request, desk.settings()));
        draft.text = format!("Please restart device {}.", id.0);
        let start = Instant::now();
        desk.answer(&Answer { request, draft, shown: None }, SignedDuration::ZERO).await?;
        println!("{} {}", id.0, start.elapsed().as_micros());
    }
    Ok(())
}

struct Operator(Child);

impl Operator {
    fn start(
        folder: &Path,
        number: usize,
        confirmed: &mpsc::Sender<(usize, String)>,
    ) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.arg("--operator").arg(folder).arg(number.to_string());
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().context("no output")?).lines();
        let confirmed = confirmed.clone();
        thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| confirmed.send((number, line)))
        });
        Ok(Self(child))
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn mail(number: usize) -> Record {
    let email = Some(format!("customer{number}@example.com"));
    let content =
        Inquiry { email, text: format!("Device {number} is silent."), ..Inquiry::default() };
    Record::Request(Message { content, ..Message::default() })
}

async fn run(database: &str, requests: usize, operators: usize) -> Result<()> {
    let home = tempfile::tempdir()?;
    let folder = home.path();
    let server = (database == "postgres").then(postgres::Postgres::start);
    if let Some(server) = &server {
        fs::write(folder.join("config.toml"), server.settings())?;
    }
    let desk = Desk::open(folder, None, None).await?;
    let (sender, confirmed) = mpsc::channel();
    let seats = (0..operators).map(|number| Operator::start(folder, number, &sender));
    let mut seats = seats.collect::<Result<Vec<_>>>()?;
    let mut random = SmallRng::seed_from_u64(1);
    let (start, mut arrived, mut kills, mut restarts) = (Instant::now(), 0, 0, 0);
    loop {
        sleep(TICK).await;
        // A connection that the restart broke fails once, and the next round makes up for it.
        let Ok(counts) = desk.counts().await else { continue };
        let answered = counts.answered as usize;
        if answered == requests {
            break;
        }
        let due = (answered + 500).min(requests);
        if due > arrived && desk.intake().receive((arrived..due).map(mail)).await.is_ok() {
            arrived = due;
        }
        if random.random_ratio(1, TICKS_TO_A_KILL) {
            let number = random.random_range(0..operators);
            seats[number] = Operator::start(folder, number, &sender)?;
            kills += 1;
        }
        if let Some(server) = server.as_ref().filter(|_| restarts == 0 && answered >= requests / 2)
        {
            server.crash();
            server.resume();
            restarts += 1;
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    drop((seats, sender));

    let (mut winners, mut times) = (BTreeMap::new(), Vec::new());
    for (operator, line) in confirmed {
        let (id, time) = line.split_once(' ').context("a broken line")?;
        ensure!(winners.insert(id.parse::<i64>()?, operator).is_none(), "{id} was confirmed twice");
        times.push(time.parse::<f64>()? / 1000.0);
    }
    check(&desk, requests, &winners).await?;
    times.sort_by(f64::total_cmp);
    println!(
        "{database}: {operators} operators answered {requests} requests, each exactly once, in \
         {seconds:.0} s: {:.0} a second. Accept: median {:.0} ms, 99th percentile {:.0} ms. \
         Kills: {kills}. Restarts: {restarts}.",
        requests as f64 / seconds,
        times[times.len() / 2],
        times[times.len() * 99 / 100],
    );
    Ok(())
}

async fn check(desk: &Desk, requests: usize, winners: &BTreeMap<i64, usize>) -> Result<()> {
    desk.housekeeper().run(Timestamp::now()).await.saved?;
    for request in desk.all_requests().await? {
        let (id, decisions) = (request.id, desk.details(&request).await?.decisions);
        ensure!(
            decisions.len() == 1 && decisions[0].action == Action::Answer,
            "{id}: {decisions:?}"
        );
        let is_kept =
            winners.get(&id.0).is_none_or(|told| told.to_string() == decisions[0].operator);
        ensure!(is_kept, "the confirmed reply to {id} was lost");
    }
    let (saved, learned) =
        (fs::read_dir(desk.outbox().folder())?.count(), desk.counts().await?.pairs);
    ensure!(saved == requests && learned as usize == requests, "{saved} saved, {learned} learned");
    Ok(())
}
