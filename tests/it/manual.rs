//! The docs name only commands, options and pages that exist, and every command is in them.

use std::{fs, path::PathBuf};

use clap::CommandFactory;
use replydesk::cli::Arguments;

fn pages() -> Vec<(PathBuf, String)> {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain([root.join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn options(command: &clap::Command) -> Vec<String> {
    let own = command
        .get_arguments()
        .filter_map(|argument| argument.get_long())
        .map(|long| format!("--{long}"));
    own.chain(command.get_subcommands().flat_map(options)).collect()
}

#[test]
fn every_command_and_option_is_documented() {
    let manual: String = pages().into_iter().map(|page| page.1).collect();
    let program = Arguments::command();
    for name in program.get_subcommands().map(|command| command.get_name()) {
        assert!(
            [format!("`{name}"), format!("replydesk {name}")].iter().any(|it| manual.contains(it)),
            "{name}"
        );
    }
    let missing: Vec<_> =
        options(&program).into_iter().filter(|option| !manual.contains(option)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_documented_command_line_exists() {
    let mut program = Arguments::command();
    program.build();
    for (path, page) in pages() {
        let spans = page.split('`').skip(1).step_by(2).flat_map(str::lines);
        for line in spans.filter_map(|line| line.trim().strip_prefix("replydesk ")) {
            let line = line.split(['#', '|', '>', '&']).next().unwrap();
            let words: Vec<_> =
                line.split([' ', '[', ']', '=']).filter(|word| !word.is_empty()).collect();
            let command = words.iter().find_map(|word| program.find_subcommand(word));
            assert!(
                command.is_some()
                    || words.first().is_none_or(|it| !it.starts_with(char::is_lowercase)),
                "{path:?}: {line}"
            );
            let known = options(command.unwrap_or(&program));
            let unknown = words
                .iter()
                .find(|word| word.starts_with("--") && !known.contains(&word.to_string()));
            assert_eq!(unknown, None, "{path:?}: {line}");
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{path:?}: {target}");
        }
    }
}

#[test]
fn completions_and_the_manual_page_need_no_desk() {
    let folder = tempfile::tempdir().unwrap();
    let desk = folder.path().join("desk");
    for words in [&["completions", "bash"][..], &["man"]] {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_replydesk"))
            .arg("--desk")
            .arg(&desk)
            .args(words)
            .output()
            .unwrap();
        assert!(
            output.status.success()
                && String::from_utf8(output.stdout).unwrap().contains("--text-file")
        );
    }
    assert!(!desk.exists());
}

#[test]
fn every_example_in_the_help_is_understood() {
    let program = Arguments::command();
    let helps = program.get_subcommands().chain([&program]).filter_map(|it| it.get_after_help());
    let helps: Vec<_> = helps.map(ToString::to_string).collect();
    assert!(helps.len() > 10);
    for line in helps.iter().flat_map(|help| help.lines().skip(1)) {
        let typed = line.trim().split(['<', '>']).next().unwrap().split("  ").next().unwrap();
        let understood = program.clone().try_get_matches_from(shell_words::split(typed).unwrap());
        assert!(understood.is_ok(), "{line}");
    }
}
