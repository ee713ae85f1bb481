//! The `replydesk` program.

use std::process::ExitCode;

use clap::Parser;
use replydesk::cli::{self, Arguments};

// Analysis makes many small allocations on every core, which the system's allocator serves slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match cli::run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if cli::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            cli::tell(format_args!("replydesk: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
