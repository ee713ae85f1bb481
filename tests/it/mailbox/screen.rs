//! The screen on a real mailbox, through a pseudo-terminal.

use super::*;
use crate::shift::{on, open};

#[test]
#[ignore = "needs mail servers"]
fn the_screen_fetches_sends_and_asks_about_an_unknown_outcome() {
    let site = Site::new();
    site.settings("[sending]\nundo_seconds = 0");
    let mut screen = open(&site, &[]);
    screen.expect("fetched just now");
    site.deliver(&mail(DANA, "d1", "No sound", "", "My speaker is silent."));
    on(&mut screen, "My speaker is silent.", "w");
    on(&mut screen, "Editing", REPLY);
    site.deliver(&mail(DANA, "d2", "Re: No sound", &answering("d1"), "It also smokes."));
    on(&mut screen, "wrote again on #1", "\x13");
    on(&mut screen, "Not sent: the customer wrote again", "");
    assert!(site.accepted().is_empty());
    site.script("data drop");
    on(&mut screen, "2 messages, newest first", "e");
    on(&mut screen, "Editing", "\x13");
    on(&mut screen, "may or may not have gone", "U");
    site.script("");
    on(&mut screen, "decide later", "i\r");
    until(|| site.sent().len() == 1);
    screen.send("q");
    assert!(screen.finish());
    assert_eq!(site.accepted().len(), 1);
}

#[test]
#[ignore = "needs mail servers"]
fn leaving_sends_a_new_mail_but_not_an_escalation_that_was_taken_back() {
    let site = Site::with_request();
    site.settings("[sending]\nundo_seconds = 600");
    let mut screen = open(&site, &[]);
    on(&mut screen, "My speaker is silent.", "x");
    on(&mut screen, "Escalate", "Yours?\r");
    on(&mut screen, "#1 is escalated", "u");
    on(&mut screen, "#1 is back", "N");
    on(&mut screen, "New mail", "kim@home.example\tYour part\r");
    on(&mut screen, "Editing", "It is in.");
    on(&mut screen, "It is in.", "\x13");
    on(&mut screen, "undoes", "q");
    assert!(screen.finish());
    assert_eq!(site.accepted().len(), 1);
    has(&site.accepted()[0], "Subject: Your part\r\n");
}
