//! The engine through the library: the methods, the tail, the holds and the saved model.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rand::{SeedableRng, rngs::SmallRng};
use replydesk::{
    demo,
    encoder::{Embeddings, HashedWords},
    records::{Inquiry, Method, Origin, Pair, PairId},
    suggest::{
        Engine, Evidence, Hold, HoldPhrases, Policy, Readiness, Rule, Seat, Suggestion, Training,
    },
};

use crate::generated::*;

fn about(topic: usize, seed: u64) -> Inquiry {
    request_about(topic, &mut SmallRng::seed_from_u64(seed))
}

fn recommended(suggestion: &Suggestion) -> String {
    text(suggestion, suggestion.chosen.unwrap())
}

fn day(days: i64) -> Timestamp {
    "2024-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(24 * days)
}

#[test]
fn a_tiny_desk_offers_what_it_has_and_does_not_estimate() {
    let nothing = suggest(&train(Vec::new()), &ask("Hello?"));
    assert_eq!((nothing.chosen, nothing.readiness), (None, Readiness::Nothing));
    for size in [1, 20] {
        let pairs = desk(size, 1.0, 1);
        let suggestion = suggest(&train(pairs.clone()), &pairs[0].inquiry);
        assert_eq!(text(&suggestion, Method::DocRet), pairs[0].response);
        assert_eq!(suggestion.readiness, Readiness::Unestimated);
        assert!(suggestion.candidates.iter().all(|candidate| candidate.estimate.is_none()));
    }
}

#[test]
fn training_is_repeatable_and_a_saved_engine_is_the_same_engine() {
    let (pairs, folder) = (desk(700, 0.8, 2), tempfile::tempdir().unwrap());
    let file = folder.path().join("model");
    let mut engines = vec![train(pairs[..600].to_vec()), train(pairs[..600].to_vec())];
    engines[0].save(&file).unwrap();
    engines.push(Engine::open(&file, &Training::default()).unwrap());
    for engine in &mut engines {
        pairs[600..650].iter().for_each(|pair| learn(engine, pair.clone()));
    }
    for pair in &pairs[650..] {
        let first = suggest(&engines[0], &pair.inquiry);
        assert!((first.clusters.iter().map(|it| it.posterior).sum::<f32>() - 1.0).abs() < 1e-4);
        engines[1..].iter().for_each(|other| assert_eq!(suggest(other, &pair.inquiry), first));
    }
}

#[test]
fn kept_rehearsals_change_no_suggestion() {
    let (folder, mut pairs) = (tempfile::tempdir().unwrap(), desk(500, 0.8, 4));
    let (model, kept) = (folder.path().join("model"), folder.path().join("rehearsals"));
    (1..).zip(&mut pairs).for_each(|(id, pair)| pair.id = PairId(id));
    train(pairs[..400].to_vec()).save(&model).unwrap();
    let after = |tail: &[Pair], keeps: bool| {
        let mut engine = Engine::open(&model, &Training::default()).unwrap();
        if keeps {
            engine.keep_rehearsals(kept.clone());
        }
        engine.learn(tail, Default::default()).unwrap();
        let asked = pairs[490..].iter().map(|pair| suggest(&engine, &pair.inquiry));
        (engine.experiences(), asked.collect::<Vec<_>>())
    };
    let tail = &pairs[400..460];
    let expected = after(tail, false);
    assert_eq!(after(tail, true), expected);
    let written = kept.metadata().unwrap().modified().unwrap();
    assert_eq!(after(tail, true), expected);
    assert_eq!(kept.metadata().unwrap().modified().unwrap(), written, "they were made again");

    // After a restore, other pairs may have the same ids.
    let reused = |(old, new): (&Pair, &Pair)| Pair { id: old.id, ..new.clone() };
    let others: Vec<_> = tail.iter().zip(&pairs[460..490]).map(reused).collect();
    assert_eq!(after(&others, true), after(&others, false));
    std::fs::write(&kept, "damaged").unwrap();
    assert_eq!(after(tail, true), expected);
}

#[test]
fn a_written_reply_is_offered_for_the_next_similar_request() {
    let mut engine = train(desk(600, 0.9, 3));
    let experiences = engine.experiences();
    let novel = "Hold the amber button until the quasar light blinks twice.";
    learn(
        &mut engine,
        Pair { origin: Origin::Written, ..pair(ask("My quasar dock hums at night"), novel) },
    );
    assert_eq!(
        text(&suggest(&engine, &ask("Why does the quasar dock hum?")), Method::DocRet),
        novel
    );
    assert_eq!(engine.experiences(), experiences + 1);
    assert_eq!(engine.search("quas", 5).unwrap(), [PairId(601)]);

    // It is offered even where many older replies say otherwise.
    let request = about(3, 1);
    learn(&mut engine, Pair { origin: Origin::Edited, ..pair(request.clone(), novel) });
    let shown = texts(&suggest(&engine, &request));
    assert!(shown[0] == novel && shown.contains(&stock_reply(3)), "{shown:?}");
}

#[test]
fn one_answer_serves_an_outage_and_groups_it_and_an_unknown_request_has_no_match() {
    let mut engine = train(desk(600, 0.9, 3));
    let outage = [
        "The certificate for mail.heron.example is not trusted",
        "Since today I get: certificate for mail.heron.example not trusted",
        "Why is the certificate of mail.heron.example no longer trusted? I cannot send",
    ];
    let unknown = suggest(&engine, &ask(outage[1]));
    assert_eq!((unknown.readiness, unknown.wording), (Readiness::NoMatch, None));
    assert!(!unknown.nearest.is_empty() && unknown.recommended().is_some());

    let answer = "Their certificate has expired. It is being replaced, so please try again later.";
    learn(&mut engine, Pair { origin: Origin::Written, ..pair(ask(outage[0]), answer) });
    let [second, third] = [outage[1], outage[2]].map(|request| suggest(&engine, &ask(request)));
    assert_eq!([recommended(&second), recommended(&third)], [answer; 2]);
    assert!(second.wording.is_some() && second.wording == third.wording);
    assert_eq!(recommended(&suggest(&engine, &about(3, 1))), stock_reply(3));
}

#[test]
fn meaning_finds_what_words_do_and_is_saved_with_the_engine() {
    let embeddings = Some(Arc::new(Embeddings::in_memory(HashedWords)));
    let training = Training { embeddings, ..Training::default() };
    let (pairs, folder) = (desk(330, 1.0, 2), tempfile::tempdir().unwrap());
    let mut trained = train_with(pairs[..300].to_vec(), &training);
    trained.save(&folder.path().join("model")).unwrap();
    assert!(Engine::open(&folder.path().join("model"), &Training::default()).is_err());
    let mut opened = Engine::open(&folder.path().join("model"), &training).unwrap();
    for engine in [&mut trained, &mut opened] {
        pairs[300..].iter().for_each(|pair| learn(engine, pair.clone()));
    }
    let mut right = 0;
    for topic in 0..25 {
        let suggestion = suggest(&trained, &about(topic, 1));
        assert_eq!(suggestion, suggest(&opened, &about(topic, 1)));
        right += usize::from(recommended(&suggestion) == stock_reply(topic));
    }
    assert!(right >= 22, "{right} of 25");
}

#[test]
fn a_rare_old_answer_is_among_the_candidates() {
    let answer = "Reflash the heron firmware over the serial header.";
    let mut pairs = vec![pair(ask("The heron board loops after a brownout"), answer)];
    pairs.extend(desk(1_500, 0.9, 4));
    assert_eq!(
        text(&suggest(&train(pairs), &ask("heron board loops after brownout")), Method::DocRet),
        answer
    );
}

#[test]
fn new_wording_takes_over_but_an_old_archive_stays_old() {
    let worded = |wording: usize, days: std::ops::Range<i64>| {
        let dated =
            move |at: i64| Inquiry { date: Some(day(at)), ..about(at as usize % 2, at as u64) };
        days.map(move |at| pair(dated(at), &stock_reply(wording + at as usize % 2)))
    };
    let mut engine = train(worded(10, 1_000..1_400).chain(worded(20, 1_400..1_500)).collect());
    assert_eq!(recommended(&suggest(&engine, &about(0, 7))), stock_reply(20));
    worded(30, 0..200).for_each(|old| learn(&mut engine, old));
    assert_eq!(recommended(&suggest(&engine, &about(0, 7))), stock_reply(20));
}

/// The desk of Figure 3 in the prediction paper, among other mail.
fn figure_three() -> Vec<Pair> {
    let devices = "notebook printer monitor scanner tablet router camera speaker keyboard projector modem plotter";
    let mut pairs = desk(600, 1.0, 5);
    for (at, device) in devices.split(' ').enumerate() {
        let request = |seed| {
            ask(&format!("Need to repair faulty {device}. {}", about(30 + seed, seed as u64).text))
        };
        let reply = format!(
            "For hardware repairs please contact our Support Team. They will arrange a service visit for your {device}."
        );
        [at * 45, at * 45 + 20]
            .into_iter()
            .for_each(|at| pairs.insert(at, pair(request(at / 2), &reply)));
    }
    pairs.insert(
        300,
        pair(
            ask("Is mine a T20?"),
            "The T20 model has known problems that occur 2-3 years after purchase.",
        ),
    );
    pairs
}

#[test]
fn the_three_sent_hybrid_cases_of_figure_three_hold() {
    let request = ask(
        "Need to repair faulty monitor. It is a T20 model which I've had for over 3 years with problems.",
    );
    let engine =
        train_with(figure_three(), &Training { policy: Policy::PUBLISHED, ..Training::default() });
    let suggestion = suggest(&engine, &request);
    assert_eq!(
        text(&suggestion, Method::SentPred),
        "For hardware repairs please contact our Support Team."
    );
    assert_eq!(
        text(&suggestion, Method::SentHybrid),
        "For hardware repairs please contact our Support Team. They will arrange a service visit for your monitor. \
         The T20 model has known problems that occur 2-3 years after purchase."
    );
    let Evidence::Composed(sentences) = &suggestion.candidate(Method::SentHybrid).evidence else {
        panic!("not composed")
    };
    assert_eq!(
        sentences.iter().map(|it| it.rule).collect::<Vec<_>>(),
        [Rule::Central, Rule::BestMatch, Rule::Retrieved]
    );
}

#[test]
fn composed_replies_read_as_one() {
    let history = demo::history(day(0)).into_iter().map(|(inquiry, reply)| pair(inquiry, &reply));
    let engine = train(history.collect());
    let mut winners = Vec::new();
    for request in demo::waiting(day(0)) {
        let suggestion = suggest(&engine, &request);
        winners.push((suggestion.chosen.unwrap(), suggestion.is_ready()));
        for reply in &texts(&suggestion)[2..] {
            let lower = reply.to_lowercase();
            assert!(lower.matches("sorry").count() <= 1, "{reply}");
            assert!(
                ["\nhi ", "\nhello ", "\ndear "].iter().all(|greeting| !lower.contains(greeting)),
                "{reply}"
            );
            assert!(!reply.contains("\n2. ") || reply.contains("\n1. "), "{reply}");
        }
    }
    for method in Method::ALL {
        assert!(winners.iter().any(|winner| winner.0 == method), "{method} never wins");
    }
    assert!(winners.iter().any(|winner| winner.1) && winners.iter().any(|winner| !winner.1));
}

#[test]
fn a_request_is_answered_in_its_own_language() {
    let languages = [
        (
            "My router is not working and I do not know why",
            "Please restart the router and then check that the light is green.",
        ),
        (
            "Mein Router ist kaputt und ich weiß nicht warum",
            "Bitte starten Sie den Router neu und prüfen Sie, ob das Licht an ist.",
        ),
    ];
    let pairs = (0..200)
        .map(|at| languages[usize::from(at % 10 == 0)])
        .map(|(request, reply)| pair(ask(request), reply));
    let engine = train(pairs.collect());
    for (request, reply) in [
        ("What is wrong with my router? It is so slow", languages[0].1),
        ("Was ist mit dem Router? Er ist so langsam", languages[1].1),
    ] {
        assert!(
            texts(&suggest(&engine, &ask(request)))
                .iter()
                .all(|text| text.is_empty() || text == reply),
            "{request}"
        );
    }
}

#[test]
fn each_hold_has_its_cause_and_stops_readiness() {
    let replies = [
        ("refund", "The amount has been refunded to you.", Hold::Claim),
        ("diagram", "See the attached picture for the wiring.", Hold::MissingAttachment),
        ("warranty", "Please write to help@example.com about warranties.", Hold::Repeat),
        ("voucher", "Enjoy the goodwill gesture.", Hold::Claim),
        ("modem", "Dial-up needs the grey cable.", Hold::Dormant),
    ];
    let mut pairs = Vec::new();
    for (at, other) in (0..).zip(desk(500, 1.0, 6)) {
        let from = |inquiry| Inquiry {
            date: Some(day(at)),
            email: Some(format!("c{at}@example.org")),
            ..inquiry
        };
        pairs.push(Pair { inquiry: from(other.inquiry.clone()), ..other });
        let (topic, reply, hold) = replies[at as usize % 5];
        pairs.extend((hold != Hold::Dormant || at < 50).then(|| pair(from(ask(topic)), reply)));
    }
    pairs.push(pair(ask("parrot"), "Keep the parrot away from the cable."));
    pairs.push(pair(
        Inquiry { email: Some("again@example.org".into()), ..about(1, 1) },
        &stock_reply(1),
    ));
    pairs.push(pair(ask("parcel"), "Tracking number 5550123 is yours."));
    let phrases = HoldPhrases { claims: vec!["goodwill gesture".into()], ..HoldPhrases::default() };
    let engine = train_with(pairs, &Training { phrases, ..Training::default() });
    let seat = Seat { desk_address: Some("help@example.com".into()), ..Seat::default() };

    assert!(engine.suggest(&about(1, 2), &seat).unwrap().is_ready());
    let others = [
        (ask("parrot"), Hold::SaidOnce),
        (ask("parcel"), Hold::UnfilledSlot),
        (Inquiry { email: Some("Again@example.org".into()), ..about(1, 2) }, Hold::Repeat),
        (Inquiry { subject: "My lawyer".into(), ..about(1, 2) }, Hold::Sensitive),
    ];
    for (request, hold) in
        replies.map(|(topic, _, hold)| (ask(topic), hold)).into_iter().chain(others)
    {
        let suggestion = engine.suggest(&request, &seat).unwrap();
        let held =
            |method| suggestion.candidate(method).reply.as_ref().unwrap().holds().contains(&hold);
        assert!(held(Method::DocRet), "{hold:?}: {suggestion:#?}");
        assert!(!suggestion.is_ready() || !held(suggestion.chosen.unwrap()), "{hold:?}");
    }
}

#[test]
fn a_reply_that_is_right_but_not_whole_is_partial() {
    let with_more = |(at, other): (usize, Pair)| {
        pair(
            other.inquiry,
            &format!(
                "Restart the dock before anything. Next {}.",
                (0..12).map(|more| word(at * 12 + more)).collect::<Vec<_>>().join(" ")
            ),
        )
    };
    let suggestion = suggest(
        &train(desk(300, 0.0, 7).into_iter().enumerate().map(with_more).collect()),
        &ask("dock"),
    );
    let reply = suggestion.candidate(Method::SentPred).reply.as_ref().unwrap();
    assert_eq!(
        (reply.text().as_str(), reply.holds()),
        ("Restart the dock before anything.", vec![Hold::Partial])
    );
    assert!(!suggestion.is_ready());
}

#[test]
fn expired_and_quotation_bound_replies_are_found_but_not_offered() {
    let outage = Pair {
        use_until: Some(day(1)),
        ..pair(ask("portal down"), "The portal is down until noon.")
    };
    let inline = Pair {
        needs_quotes: true,
        ..pair(ask("portal down"), "Yes to the first, no to the second.")
    };
    let engine = train([vec![outage; 5], vec![inline; 5], desk(100, 1.0, 8)].concat());
    let shown = |now| {
        texts(&engine.suggest(&ask("portal down"), &Seat { now, ..Seat::default() }).unwrap())
            .concat()
    };
    assert!(shown(day(0)).contains("until noon") && !shown(day(0)).contains("the first"));
    assert!(!shown(day(2)).contains("until noon"));
    assert_eq!(engine.search("portal AND (\"", 20).unwrap().len(), 10);
}

#[test]
fn completions_come_only_from_sentences_told_to_several_customers() {
    let reply = |name: &str| format!("Hi {name}, please restart the dock. It takes a minute.");
    let mut pairs: Vec<Pair> =
        ["Ines", "Bodo", "Tariq"].iter().map(|name| pair(ask("dock"), &reply(name))).collect();
    pairs.push(pair(ask("dock"), "Your divorce papers are in the printer."));
    let request = Inquiry { customer: Some("Dana Ruiz".into()), ..ask("dock") };
    let completions = train(pairs).completions(&request, &Seat::default()).unwrap();
    assert_eq!(completions.complete(""), Some("Hi Dana,"));
    assert_eq!(completions.complete("Hi Dana, "), Some("please restart the dock."));
    assert_eq!(completions.complete("Thanks. It t"), Some("akes a minute."));
    assert_eq!(completions.complete("Do restart the"), Some(" dock."));
    assert_eq!(completions.complete("Your div"), None);
}

#[test]
fn an_operator_who_accepts_everything_raises_no_estimate() {
    // Stock replies follow only half the time, so nothing here deserves to be ready.
    let pairs = desk(1_500, 0.55, 9);
    let (mut history, later) = (pairs[..800].to_vec(), &pairs[800..]);
    let mut engine = train(history.clone());
    let survey = |engine: &Engine| {
        let suggestions: Vec<_> =
            later[600..].iter().map(|pair| suggest(engine, &pair.inquiry)).collect();
        let estimates =
            suggestions.iter().map(|it| it.recommended().unwrap().estimate.unwrap().precision);
        (estimates.sum::<f32>() / 100.0, suggestions.iter().filter(|it| it.is_ready()).count())
    };
    let before = survey(&engine);
    for request in later[..600].iter().map(|pair| &pair.inquiry) {
        let accepted = pair(request.clone(), &recommended(&suggest(&engine, request)));
        history.push(Pair { origin: Origin::Accepted, ..accepted });
        learn(&mut engine, history[history.len() - 1].clone());
    }
    for after in [survey(&engine), survey(&train(history))] {
        assert!(after.0 <= before.0 + 0.005 && after.1 <= before.1, "{before:?} became {after:?}");
    }
}
