//! A trainer's corrections and findings, through the library.

use jiff::Timestamp;
use replydesk::{
    records::{Inquiry, Method, Origin, Pair},
    suggest::{Correction, Engine, Estimator, Hold, Selection},
    text::SlotKind,
};

use crate::generated::*;

const RESET: &str = "Hi [[customer name]], hold the reset button for ten seconds. It then blinks twice. Ring 555-010-2233 for more help.";

fn from_dana(text: &str) -> Inquiry {
    Inquiry { customer: Some("Dana".into()), ..ask(text) }
}

fn engine() -> Engine {
    let mut pairs = desk(400, 0.9, 1);
    for at in 0..30 {
        let name = replydesk::text::capitalise(&word(at));
        let request = Inquiry { customer: Some(name.clone()), ..ask("My router is frozen") };
        pairs.insert(at * 14, pair(request, &RESET.replace("[[customer name]]", &name)));
    }
    pairs.push(pair(ask("Who does trade-ins?"), "Write to tradein@example.com about that."));
    train(pairs)
}

fn shown(engine: &Engine, request: &str) -> String {
    texts(&suggest(engine, &from_dana(request))).join("\n")
}

#[test]
fn an_approved_answers_examples_do_not_crowd_out_a_search() {
    let mut engine =
        train((0..9).map(|n| pair(ask(&format!("Refund {n}")), "It is paid.")).collect());
    let (found, examples) = (engine.search("refund", 3).unwrap(), vec!["My refund?".into(); 5]);
    let (name, reply) = ("Paid".into(), "It is paid.".into());
    engine.correct(&[Correction::Write { name, reply, examples, date: Timestamp::now() }]).unwrap();
    assert_eq!((found.len(), engine.search("refund", 3).unwrap()), (3, found));
}

#[test]
fn each_correction_takes_effect_at_once_and_can_be_undone() {
    let mut engine = engine();
    let (frozen, trade) = ("My router is frozen", "Who does trade-ins?");
    let before = [frozen, trade].map(|request| shown(&engine, request));
    let sentence = "hold the reset button for ten seconds.";
    for (correction, request, has, lacks) in [
        (Correction::Retire { text: RESET.into() }, frozen, "", "reset button"),
        (Correction::Retire { text: sentence.into() }, frozen, "Ring 555", "blinks"),
        (
            Correction::Pin { text: sentence.replace("ten", "twenty") },
            frozen,
            "twenty seconds. It then",
            "ten sec",
        ),
        (
            Correction::Pin { text: RESET.replace("twice", "green") },
            frozen,
            "Hi Dana, hold the reset",
            "twice",
        ),
        (
            Correction::Replace { old: "(555) 010 2233".into(), new: "555-010-9999".into() },
            frozen,
            "Ring 555-010-9999 for",
            "2233",
        ),
        (
            Correction::Private { value: "555-010-2233".into() },
            frozen,
            "Ring [[phone number]] for",
            "2233",
        ),
        (
            Correction::Own { value: "tradein@example.com".into() },
            trade,
            "Write to tradein@example.com",
            "[[",
        ),
    ] {
        assert!(engine.touches(&correction) > 0, "{correction:?}");
        engine.correct(std::slice::from_ref(&correction)).unwrap();
        let now = shown(&engine, request);
        assert!(now.contains(has) && !now.contains(lacks), "{correction:?}: {now}");
        engine.correct(&[]).unwrap();
        assert_eq!(
            [frozen, trade].map(|request| shown(&engine, request)),
            before,
            "{correction:?}"
        );
    }
    assert_eq!(engine.touches(&Correction::Private { value: "nowhere".into() }), 0);
}

#[test]
fn a_correction_covers_later_replies_and_raises_no_hold() {
    let mut engine = engine();
    engine
        .correct(&[Correction::Replace { old: "555-010-2233".into(), new: "555-010-9999".into() }])
        .unwrap();
    for number in ["555-010-2233", "555-010-9999"] {
        let reply = RESET.replace("[[customer name]]", "Ines").replace("555-010-2233", number);
        learn(
            &mut engine,
            Pair { origin: Origin::Edited, ..pair(ask("My router is frozen"), &reply) },
        );
        let suggestion = suggest(&engine, &from_dana("My router is frozen"));
        let reply = suggestion.candidate(Method::DocRet).reply.as_ref().unwrap();
        assert!(
            reply.text().ends_with("Ring 555-010-9999 for more help.") && reply.holds().is_empty(),
            "{reply:?}"
        );
    }
}

#[test]
fn a_written_answer_makes_an_empty_desk_useful() {
    let reply =
        "Hello [[customer name]],\n\nOrder [[order number]] can be tracked on 555-010-7000."
            .to_owned();
    let written = Correction::Write {
        name: "Parcel".into(),
        reply,
        examples: vec!["Where is my parcel?".into()],
        date: Timestamp::now(),
    };
    for mut engine in [train(Vec::new()), engine()] {
        let pairs = engine.pairs();
        engine.correct(std::slice::from_ref(&written)).unwrap();
        let suggestion = suggest(&engine, &from_dana("Where is the parcel of order 48213?"));
        let reply = suggestion.recommended().unwrap().reply.as_ref().unwrap();
        assert_eq!(reply.text(), "Hello Dana,\n\nOrder 48213 can be tracked on 555-010-7000.");
        assert!(!reply.holds().contains(&Hold::SaidOnce));
        assert!(engine.answers().replies[0].text.contains("[[order number]]"));
        assert_eq!((engine.pairs(), engine.search("parcel", 5).unwrap()), (pairs, Vec::new()));
        engine.correct(&[]).unwrap();
        assert!(!shown(&engine, "Where is my parcel?").contains("tracked"));
    }
}

#[test]
fn answers_and_facts_are_listed_with_their_words() {
    let answers = engine().answers();
    let commonest = &answers.replies[0];
    assert_eq!(
        (commonest.text.as_str(), commonest.size, commonest.trend.iter().sum()),
        (RESET, 30, 30)
    );
    assert!(commonest.words.concat().contains("router"), "{commonest:?}");
    let fact = &answers.facts[0];
    assert_eq!((fact.kind, fact.value.as_str(), fact.uses), (SlotKind::Phone, "555-010-2233", 30));
}

#[test]
fn a_frequent_request_with_no_stock_answer_is_the_first_gap() {
    let mut pairs = desk(600, 1.0, 2);
    for (at, afresh) in desk(15, 0.0, 3).into_iter().enumerate() {
        pairs.insert(
            500 + 6 * at,
            pair(ask(&format!("Is the invoice {}?", word(at))), &afresh.response),
        );
    }
    let gaps = train(pairs).gaps(Selection::default());
    assert_eq!((gaps[0].words[0].as_str(), gaps[0].requests), ("invoice", 15));
}

#[test]
fn the_map_and_what_if_describe_the_experiences() {
    let engine = train(desk(1_000, 0.95, 4));
    let map = engine.cluster_map();
    assert!(
        map.clusters.iter().any(|it| it.winners.is_empty())
            && map.clusters.iter().any(|it| !it.winners.is_empty())
    );
    assert!((map.clusters.iter().map(|it| it.share).sum::<f32>() - 1.0).abs() < 1e-4);
    assert!(map.place(&suggest(&engine, &ask("anything"))).is_some());
    let at = |ready_precision| {
        engine.what_if(Selection {
            ready_precision,
            estimator: Estimator::Max,
            ..Selection::default()
        })
    };
    assert_eq!((at(0.0).cases, at(0.0).coverage), (200, 1.0));
    assert!(at(0.8).coverage < 0.9 && at(0.8).covered_precision > at(0.0).covered_precision);
}
