//! Holds mark particular words, on every path, and only where there is cause.

use replydesk::{
    records::{Inquiry, Origin, Pair, PairId},
    suggest::{Correction, Engine, Hold, Reply, Seat},
};

use crate::{fixture::Fixture, generated::*};

const FREEZE: &str = "I need to freeze my membership.";
const PRIVATE: &str = "Your membership can stay frozen during your chemotherapy.";
const CASES: [(&str, &str); 4] = [
    ("The login page rejects me.", "We are sorry that your login fails. Please write to us."),
    ("The invoice total is wrong.", "We are sorry about your invoice. Please write to us."),
    (
        "Lovely app, truly great.",
        "We are thrilled that you like it. Your membership can stay frozen.",
    ),
    ("Where is the refund form?", "We have refunded your order."),
];

fn from(at: usize, text: &str) -> Inquiry {
    Inquiry { email: Some(format!("c{at}@example.org")), ..ask(&format!("{text} {}", word(at))) }
}

/// The first pairs are the [`CASES`] in order, and the 121st is the first of `more`.
fn desk_with(more: &[(Inquiry, &str)]) -> Engine {
    let usual = (0..120).map(|at| pair(from(at, CASES[at % 4].0), CASES[at % 4].1));
    train(usual.chain(more.iter().map(|(inquiry, reply)| pair(inquiry.clone(), reply))).collect())
}

fn marked(reply: &Reply) -> Vec<(Hold, String)> {
    let sentences = reply.sentences.iter();
    sentences
        .flat_map(|it| it.marks.iter().map(|mark| (mark.hold, it.text[mark.range.clone()].into())))
        .collect()
}

fn marks(engine: &Engine, pair: i64, request: &str) -> Vec<(Hold, String)> {
    marked(&engine.reuse(PairId(pair), &ask(request), &Seat::default()).unwrap())
}

#[test]
fn only_the_rare_words_that_the_request_lacks_are_marked() {
    let engine = desk_with(&[
        (from(500, FREEZE), PRIVATE),
        (from(501, FREEZE), "Please write to us, and it can stay frozen."),
    ]);
    assert_eq!(marks(&engine, 121, FREEZE), [(Hold::SaidOnce, "chemotherapy".into())]);
    assert_eq!(marks(&engine, 121, "Can it be frozen during my chemotherapy?"), []);
    assert_eq!(marks(&engine, 122, FREEZE), []);
}

#[test]
fn a_second_address_or_an_edit_elsewhere_publishes_nothing() {
    let jo = |email: &str, text| Inquiry {
        customer: Some("Jo Quist".into()),
        email: Some(email.into()),
        ..ask(text)
    };
    let mut engine = desk_with(&[
        (jo("jo@x.example", FREEZE), PRIVATE),
        (jo("quist@work.example", "Again?"), PRIVATE),
    ]);
    for at in [600, 601] {
        let edited = pair(from(at, FREEZE), &format!("{PRIVATE} Please write to us."));
        learn(&mut engine, Pair { origin: Origin::Edited, ..edited });
    }
    assert_eq!(marks(&engine, 121, FREEZE), [(Hold::SaidOnce, "chemotherapy".into())]);
}

#[test]
fn a_topic_or_a_tone_needs_ground_in_the_request() {
    let engine = desk_with(&[]);
    assert_eq!(
        marks(&engine, 1, "The invoice total is wrong."),
        [(Hold::Unsupported, "login".into())]
    );
    assert_eq!(marks(&engine, 1, "The page rejects me."), []);
    assert_eq!(
        marks(&engine, 3, "The invoice is wrong."),
        [(Hold::Unsupported, "thrilled that".into())]
    );
    assert_eq!(marks(&engine, 3, "A lovely app."), []);
}

#[test]
fn one_customers_matter_is_marked_even_in_a_common_word() {
    let engine = desk_with(&[(from(500, FREEZE), "It can stay frozen with your invoice.")]);
    assert_eq!(marks(&engine, 121, "A lovely app."), [(Hold::Unsupported, "invoice".into())]);
}

#[test]
fn advice_for_one_case_is_marked_where_it_asserts_or_destroys() {
    let advice = "You are using the app, so delete the account.";
    let engine = desk_with(&[(from(500, "Stuck."), advice)]);
    let marks = marks(&engine, 121, "Should I delete the account that I am using in the app?");
    let expected =
        [(Hold::Unsupported, "You are using"), (Hold::Destructive, "delete the account")];
    assert_eq!(marks, expected.map(|(hold, words)| (hold, words.to_owned())));
}

#[test]
fn approval_settles_the_wording() {
    let mut engine = desk_with(&[]);
    assert_eq!(marks(&engine, 4, "Refund form?"), [(Hold::Claim, "We have refunded".into())]);
    let (name, examples) = ("Refunded".into(), vec![CASES[3].0.into()]);
    let approved = Correction::Write {
        name,
        reply: CASES[3].1.into(),
        examples,
        date: jiff::Timestamp::now(),
    };
    engine.correct(&[approved]).unwrap();
    assert_eq!(marks(&engine, 4, "Refund form?"), []);
}

#[test]
fn a_completed_sentence_keeps_its_hold() {
    let completions = desk_with(&[]).completions(&ask("Refund form?"), &Seat::default()).unwrap();
    let text = format!("We have re{}", completions.complete("We have re").unwrap());
    let held: Vec<_> =
        completions.held_in(&text).flat_map(|it| &it.marks).map(|it| it.hold).collect();
    assert_eq!(held, [Hold::Claim]);
    assert_eq!(completions.held_in("Please write to us.").count(), 0);
}

#[test]
fn a_date_in_the_future_makes_nothing_dormant() {
    let dated = |at: usize, date: &str| {
        let inquiry = Inquiry { date: date.parse().ok(), ..from(at, CASES[0].0) };
        pair(inquiry, if at < 20 { "Hold the grey button." } else { CASES[0].1 })
    };
    let history = |last: &str| {
        train(
            (0..100)
                .map(|at| dated(at, if at < 99 { "2020-01-01T00:00Z" } else { last }))
                .collect(),
        )
    };
    assert_eq!(marks(&history("2999-01-01T00:00Z"), 1, CASES[0].0), []);
    assert_eq!(marks(&history("2022-01-01T00:00Z"), 1, CASES[0].0)[0].0, Hold::Dormant);
}

#[test]
fn the_command_line_names_holds_and_asks_for_yes() {
    let fixture = Fixture::empty();
    let row = serde_json::json!({"email": "jo@x.example", "request": FREEZE, "response": PRIVATE});
    fixture.ok(&["import", &fixture.lines("history.jsonl", &[row])]);
    fixture.receive(&[("sam@y.example", FREEZE)]);
    assert_eq!(fixture.json(&["search", "freeze", "--for", "1"])[0]["holds"][0], "said-once");
    let copied = fixture.file("reply.txt", format!("{PRIVATE} Get well."));
    assert!(fixture.fails(&["accept", "1", "--text-file", &copied]).contains("rare words"));
    fixture.ok(&["accept", "1", "--text-file", &fixture.file("own.txt", "It is paused.")]);
}

#[test]
fn the_names_of_stored_holds_are_still_read() {
    let stored = r#"["unfilled-slot", "said-once", "claim", "sensitive", "missing-attachment", "dormant", "repeat", "partial"]"#;
    let holds: Vec<Hold> = serde_json::from_str(stored).unwrap();
    assert!(holds.is_sorted() && holds[1] == Hold::SaidOnce);
}
