//! Many operators at one desk, and data that survives. The suite runs on both databases.
#![cfg(unix)]

mod erasing;
mod faults;
mod keeping;
mod sharing;
mod triage;
mod upgrading;

use std::{fs, path::Path};

use replydesk::desk::Desk;
use serde_json::json;
use sqlx::{AnyConnection, Connection, Executor};

use crate::{fixture::Fixture, postgres};

macro_rules! on_both_databases {
    ($($module:ident::$test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$module::$test(&crate::fixture::Fixture::on_sqlite());
            })*
        }
        mod postgresql {
            $(#[test]
            #[ignore = "needs PostgreSQL installed"]
            fn $test() {
                super::$module::$test(&crate::fixture::Fixture::on_postgres());
            })*
        }
    };
}

on_both_databases![
    sharing::of_simultaneous_accepts_one_wins,
    sharing::a_claim_keeps_others_off_until_it_lapses_or_is_taken_over,
    sharing::a_screen_claims_what_it_shows_and_follows_its_colleagues,
    sharing::a_lease_has_one_holder,
    sharing::of_simultaneous_claims_one_wins_and_every_seat_hears,
    sharing::two_requests_cannot_be_merged_into_each_other,
    keeping::a_backup_restores_whole_and_never_unasked,
    keeping::a_restore_holds_unsent_mail,
    keeping::the_first_format_restores,
    erasing::a_forgotten_customer_leaves_no_byte_and_stays_away,
    erasing::others_mail_under_a_forgotten_request_goes_on_waiting,
    erasing::a_model_draft_that_quotes_a_forgotten_customer_goes_too,
    erasing::old_conversations_expire,
    erasing::an_unusual_erasure_waits_for_a_person,
    erasing::a_forgotten_customer_goes_by_name_and_tag_too_and_no_restore_brings_them_back,
    faults::nothing_waits_for_a_clock_that_ran_ahead,
    faults::a_reply_is_saved_once_whenever_the_process_died,
    upgrading::a_desk_of_the_first_release_opens_whole,
    upgrading::its_backup_restores_whole,
    upgrading::a_failed_upgrade_changes_nothing,
    faults::a_newer_desk_is_refused,
    faults::odd_values_are_stored,
    triage::files_are_threaded_into_one_row_each,
    triage::requests_are_labelled_found_and_sorted,
    triage::one_undo_takes_back_a_whole_command,
    triage::an_undo_puts_back_duplicates_and_counts_no_reply,
    triage::a_reply_that_never_went_is_not_in_the_conversation,
    triage::one_text_answers_many_and_passes_on_nothing,
    triage::the_report_has_each_operators_figures,
    triage::saved_settings_and_filters_reach_an_open_screen,
];

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}

async fn seat(desk: &Fixture, operator: &str) -> Desk {
    Desk::open(&desk.desk(), Some(desk.personal_settings()), Some(operator.into())).await.unwrap()
}

fn answer(desk: &Fixture, id: &str, text: &str) {
    desk.ok(&["accept", id, "--text-file", &desk.file("reply.txt", text)]);
}

pub fn execute(desk: &Fixture, sql: &str) {
    sqlx::any::install_default_drivers();
    let url = match &desk.server {
        Some(server) => {
            let mut url = url::Url::parse(&server.url()).unwrap();
            url.query_pairs_mut().append_pair("password", postgres::PASSWORD);
            url.to_string()
        }
        None => format!("sqlite://{}", desk.desk().join("desk.sqlite").display()),
    };
    block_on(async {
        let mut connection = AnyConnection::connect(&url).await.unwrap();
        connection.execute(sqlx::raw_sql(sqlx::AssertSqlSafe(sql))).await.unwrap();
        connection.close().await.unwrap();
    });
}

/// Everything that the database holds, as text by table.
fn tables(desk: &Fixture) -> Vec<(String, String)> {
    let file = desk.home().join("look.zip");
    desk.ok(&["backup", "--yes", file.to_str().unwrap()]);
    tables_in(&file)
}

fn tables_in(backup: &Path) -> Vec<(String, String)> {
    let mut zip = zip::ZipArchive::new(fs::File::open(backup).unwrap()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    zip.extract(folder.path()).unwrap();
    let files = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap());
    let mut tables: Vec<_> = files
        .map(|file| {
            (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())
        })
        .collect();
    tables.sort();
    tables
}

fn open_screen(desk: &Fixture, operator: &str) -> crate::pty::Pty {
    in_terminal(desk, &["--operator", operator])
}

fn in_terminal(desk: &Fixture, words: &[&str]) -> crate::pty::Pty {
    let mut command = portable_pty::CommandBuilder::new(assert_cmd::cargo::cargo_bin!("replydesk"));
    desk.environment().iter().for_each(|(name, value)| command.env(name, value));
    command.args(words);
    crate::pty::Pty::start(command, 160, 30)
}
