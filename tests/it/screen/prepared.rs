//! Approved answers, articles and alarms on the screen.

use replydesk::{
    desk::{Alarm, Proposal},
    suggest::Article,
    tui::{Amendment, AnswerChange, EngineJob, Finding},
};

use super::*;

impl Seat {
    fn find(&mut self, finding: Finding) {
        self.engine(EngineReport::Found(finding));
    }

    fn offer_answers(&mut self, id: i64) {
        let answers =
            [("Late parcel", "It is on its way."), ("Refund granted", "Send [[order number]].")];
        self.find(Finding::Replies(
            RequestId(id),
            answers.map(|(name, text)| (name.into(), reply(text))).into(),
        ));
    }
}

#[test]
fn an_answer_is_found_by_a_few_letters_and_keeps_its_name_and_its_slots() {
    let mut seat = Seat::new();
    seat.press("v");
    seat.offer_answers(1);
    seat.press("ltprc\ra");
    seat.wait(1000);
    let draft = &seat.answers()[0].draft;
    assert_eq!(
        (&*draft.text, draft.basis.approved.as_deref()),
        ("It is on its way.", Some("Late parcel"))
    );

    seat.press("e \x12");
    seat.offer_answers(2);
    seat.press("rfnd\r\x13");
    assert_eq!(
        seat.draft(),
        Some("Hello. Please reinstall the sound driver. Send [[order number]].")
    );
    assert_eq!(seat.answers().len(), 1);
}

#[test]
fn answers_filled_in_for_the_previous_customer_are_not_offered() {
    let mut seat = Seat::new();
    seat.press("v\x1bjv");
    seat.offer_answers(1);
    seat.press("\r");
    assert_eq!(seat.draft(), None);
}

#[test]
fn letters_meant_for_a_withdrawn_picker_are_no_commands() {
    let mut seat = Seat::new();
    seat.press("vrefun");
    seat.engine(EngineReport::Withdrawn);
    seat.hit('d');
    assert!(seat.jobs().all(|job| matches!(job, StoreJob::Details(_))));
}

#[test]
fn one_key_inserts_an_articles_link_or_passage() {
    let mut seat = Seat::new();
    let article = |title: &str, passage: Option<&str>| Article {
        title: title.into(),
        url: Some(format!("https://example.com/{title}")),
        passage: passage.map(str::to_owned),
    };
    seat.find(Finding::Beside(
        RequestId(1),
        vec![article("sound", None), article("drivers", Some("Restart."))],
    ));
    seat.shows("7↗ sound 8↗ drivers");
    seat.press("77C");
    let added = "\n\nhttps://example.com/sound\n\nRestart.\n\nhttps://example.com/drivers";
    assert_eq!(seat.draft().unwrap(), reply(USUAL).text() + added);
}

#[test]
fn each_proposal_takes_one_key_without_waiting_for_the_engine() {
    let mut seat = Seat::new();
    let proposal = |name: &str| Proposal {
        name: name.into(),
        text: format!("{name} text"),
        ..Proposal::default()
    };
    seat.press("&");
    seat.find(Finding::Proposals(["One", "Two", "Three"].map(proposal).into()));
    seat.press("axc!\x13");
    let changes = seat.effects.iter().filter_map(|effect| match effect {
        Effect::Engine(EngineJob::Amend(Amendment::Answer(change))) => Some(match change {
            AnswerChange::Approve(answer, _) => format!("approve {}", answer.text),
            AnswerChange::Reject(proposal) => format!("reject {}", proposal.text),
            other => format!("{other:?}"),
        }),
        _ => None,
    });
    assert_eq!(
        changes.collect::<Vec<_>>(),
        ["approve One text", "reject Two text", "approve Three text!"]
    );
}

#[test]
fn an_alarm_opens_its_requests_as_a_group() {
    let mut seat = Seat::new();
    let (requests, open) = (vec![String::new(); 3], [2, 4].map(RequestId).into());
    seat.event(Event::Alarms(Some(vec![Alarm {
        about: "Certificate".into(),
        noticed: START,
        requests,
        open,
    }])));
    seat.shows("3 requests of a new kind (+ opens them): Certificate");
    seat.press("+");
    seat.shows("2 requests selected");
    seat.shows("1 of 2");
}
