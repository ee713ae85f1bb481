//! `completions` and `man`: the command line's description of itself, for shells and for `man`.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Arguments;

pub(super) fn completions(shell: Shell) -> Result<()> {
    // The generator panics if it cannot write, as on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "replydesk", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// One page for the program, with a section for each command.
pub(super) fn man() -> Result<()> {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    let out = &mut io::stdout().lock();
    let page = clap_mangen::Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    for command in program.get_subcommands() {
        let name = format!("replydesk {}", command.get_name());
        let help = command.clone().bin_name(&name).term_width(72).render_long_help().to_string();
        writeln!(out, ".SS {name}\n.nf")?;
        help.lines().try_for_each(|line| writeln!(out, "\\&{}", line.replace('\\', "\\e")))?;
        writeln!(out, ".fi")?;
    }
    Ok(page.render_extra_section(out)?)
}
