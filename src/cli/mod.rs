//! The command line: what can be typed, and one module for each family of commands.

mod accept;
mod answers;
mod articles;
mod bulk;
mod correct;
mod doctor;
mod draft;
mod encoder;
mod evaluate;
mod explain;
mod init;
mod input;
mod intake;
mod keeping;
mod login;
mod mail;
mod manual;
mod moves;
mod output;
mod queue;
mod report;
mod screen;
mod search;
mod show;
mod status;
mod suggest;
mod sync;
mod team;
mod topics;
mod train;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, builder::NonEmptyStringValueParser};
use jiff::Timestamp;

use input::request_id;
use output::Output;
pub use output::{is_closed_pipe, tell};

use crate::{
    desk::{Desk, DeskError, log},
    tui::Keymap,
};

const EXAMPLES: &str = "Examples:
  replydesk demo                    Try it on a fictional desk
  replydesk import history.jsonl    Learn from past requests and replies
  replydesk init                    Connect a mailbox
  replydesk receive new.jsonl       Put requests in the queue
  replydesk                         Work the queue";

/// Suggests help-desk replies from the desk's own past e-mails. With no command, opens the screen.
#[derive(Debug, Parser)]
#[command(name = "replydesk", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The desk's folder [default: under the platform's data directory]
    #[arg(long, global = true, env = "REPLYDESK_DESK", value_name = "DIR")]
    desk: Option<PathBuf>,
    /// Who is working [default: the name in the settings, or the login name]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    operator: Option<String>,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Log in more detail, and show the log as it is written
    #[arg(long, short, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Open the screen on a fictional desk in a temporary folder
    Demo,
    /// Add past requests and their replies; safe to repeat
    Import(intake::Import),
    /// Rebuild the model from every pair
    Train(train::Train),
    /// Get the sentence encoder, which matches requests by meaning
    #[command(subcommand)]
    Encoder(encoder::Command),
    /// Put requests in the queue
    Receive(intake::Receive),
    /// Print suggestions for requests, and store nothing
    Suggest(suggest::Suggest),
    /// List the open requests, or search for any
    Queue(queue::Queue),
    /// Print a request with its notes and candidates
    Show(show::Show),
    /// Say why each candidate was produced, and why one was chosen
    Explain(explain::Explain),
    /// Have the desk's language model write a draft, and send nothing
    Draft(draft::WriteDraft),
    /// Answer a request with a candidate, or one or more with your own text
    Accept(accept::Accept),
    #[command(flatten)]
    Move(moves::Command),
    #[command(flatten)]
    Bulk(bulk::Command),
    #[command(flatten)]
    Team(team::Command),
    #[command(flatten)]
    Keeping(keeping::Command),
    /// Look through every past request and reply
    Search(search::Search),
    /// Measure how well this desk's own past requests would have been answered
    Evaluate(evaluate::Evaluate),
    /// Correct what is suggested, list the corrections, or undo one
    #[command(subcommand)]
    Correct(correct::Correct),
    /// Propose, approve, import and list the answers that may go out as they are
    #[command(subcommand)]
    Answers(answers::Answers),
    /// Import and list help articles
    #[command(subcommand)]
    Articles(articles::Articles),
    /// Say what the mail is about and what is new, or rename and merge topics
    #[command(subcommand)]
    Topics(topics::Topics),
    /// Print the team's figures, and what became of the suggestions
    Report(report::Report),
    /// Print every pair
    Export(intake::Export),
    /// Set a mailbox up, by answering a few questions
    Init(init::Init),
    /// Try the servers' logins, the encoder and the language model, and name the remedy for each failure
    Doctor,
    /// Sign in to the mail provider by OAuth
    Login(login::Login),
    /// Fetch mail and send what is due
    Sync(sync::Sync),
    #[command(flatten)]
    Mail(mail::Command),
    /// Print counts and health
    Status,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

/// Does what was typed.
pub fn run(arguments: Arguments) -> Result<()> {
    // Commands run on this thread, so the engine may block it while the store's tasks go on.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime?.block_on(async {
        let Arguments { desk, operator, json, verbose, command } = arguments;
        // These need no desk, and must not create one.
        match command {
            Some(Command::Demo) => return screen::demo(operator).await,
            Some(Command::Completions { shell }) => return manual::completions(shell),
            Some(Command::Man) => return manual::man(),
            _ => {}
        }
        let folder = desk.or_else(Desk::default_folder);
        let folder = folder.context("there is no home folder; name a desk with --desk DIR")?;
        // On the screen, it would be written across what is shown.
        log::start(&folder, verbose, verbose && command.is_some());
        let name = || command.as_ref().map(log::variant);
        tracing::debug!(version = env!("CARGO_PKG_VERSION"), command = name(), "started");
        let done = async {
            let desk = Desk::open(&folder, Desk::personal_settings_file(), operator).await?;
            let desk = desk.with_encoders(Desk::encoders_folder());
            let done = dispatch(command, &desk, &mut Output::new(json)).await;
            desk.close().await;
            done
        };
        done.await.inspect_err(|error: &anyhow::Error| match error.downcast_ref::<DeskError>() {
            Some(error) => error.log("finish a command"),
            None => tracing::debug!("the command failed"),
        })
    })
}

async fn dispatch(command: Option<Command>, desk: &Desk, output: &mut Output) -> Result<()> {
    Keymap::new(&desk.settings().keys)?;
    // A killed screen may have left replies whose undo time has since run out.
    keeping::report_upkeep(desk.housekeeper().run(Timestamp::now()).await).iter().for_each(tell);
    match command {
        None => screen::run(desk).await,
        Some(Command::Demo | Command::Completions { .. } | Command::Man) => {
            unreachable!("it has no desk")
        }
        Some(Command::Import(import)) => import.run(desk, output).await,
        Some(Command::Train(train)) => train.run(desk, output).await,
        Some(Command::Encoder(command)) => command.run(desk, output).await,
        Some(Command::Receive(receive)) => receive.run(desk, output).await,
        Some(Command::Suggest(suggest)) => suggest.run(desk, output).await,
        Some(Command::Queue(queue)) => queue.run(desk, output).await,
        Some(Command::Show(show)) => show.run(desk, output).await,
        Some(Command::Draft(draft)) => draft.run(desk, output).await,
        Some(Command::Accept(accept)) => accept.run(desk, output).await,
        Some(Command::Move(command)) => command.run(desk, output).await,
        Some(Command::Bulk(command)) => command.run(desk, output).await,
        Some(Command::Team(command)) => command.run(desk, output).await,
        Some(Command::Keeping(command)) => command.run(desk, output).await,
        Some(Command::Search(search)) => search.run(desk, output).await,
        Some(Command::Evaluate(evaluate)) => evaluate.run(desk, output).await,
        Some(Command::Explain(explain)) => explain.run(desk, output).await,
        Some(Command::Correct(correct)) => correct.run(desk, output).await,
        Some(Command::Answers(answers)) => answers.run(desk, output).await,
        Some(Command::Articles(articles)) => articles.run(desk, output).await,
        Some(Command::Topics(topics)) => topics.run(desk, output).await,
        Some(Command::Report(report)) => report.run(desk, output).await,
        Some(Command::Export(export)) => export.run(desk, output).await,
        Some(Command::Init(init)) => init.run(desk, output).await,
        Some(Command::Doctor) => doctor::run(desk, output).await,
        Some(Command::Login(login)) => login.run(desk, output).await,
        Some(Command::Sync(sync)) => sync.run(desk, output).await,
        Some(Command::Mail(command)) => command.run(desk, output).await,
        Some(Command::Status) => status::run(desk, output).await,
    }?;
    Ok(output.flush()?)
}
