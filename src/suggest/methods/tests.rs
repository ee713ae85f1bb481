//! Neighbours, the forecast and composing, on small desks whose structure is planted.

use jiff::Timestamp;

use super::{
    compose::{Composer, Retrieval},
    *,
};
use crate::{
    records::{Inquiry, Origin, Pair, PairId},
    suggest::{Band, Rule, Training, train::read},
    text::Language,
};

const WRITE: &str = "Please write to help@kettle.example with your serial plate.";
const DESCALE: &str = "Descale the kettle with citric acid.";

fn ask(text: &str) -> Inquiry {
    Inquiry { text: text.into(), ..Inquiry::default() }
}

/// The model of some exchanges, each from a different customer.
fn model(exchanges: impl IntoIterator<Item = (String, String, Origin)>) -> Model {
    let pair = |(id, (request, response, origin)): (i64, (String, String, Origin))| Pair {
        id: PairId(id),
        inquiry: Inquiry {
            email: Some(format!("{}@x{id}.example", word(id as usize))),
            ..ask(&request)
        },
        response,
        origin,
        use_until: None,
        needs_quotes: false,
    };
    let pairs: Vec<Pair> = (1..).zip(exchanges).map(pair).collect();
    let readings = read(&pairs.iter().collect::<Vec<_>>(), Language::ENGLISH).0;
    Model::fit(&readings, readings.len(), Language::ENGLISH, &Training::default()).unwrap()
}

fn word(number: usize) -> String {
    [number, number / 6, number / 36]
        .map(|at| ["ba", "ko", "du", "fo", "zu", "mi"][at % 6])
        .concat()
}

/// Leaks get a sentence about their own model and then a stock one. Scale gets one stock sentence.
fn desk() -> Vec<(String, String, Origin)> {
    let exchange = |at: usize| match (at % 2, word(at / 8)) {
        (0, name) => (
            format!("My {name} kettle is leaking water"),
            format!(
                "The {name} range had a faulty {} {} gasket. {WRITE}",
                word(100 + at),
                word(101 + at)
            ),
        ),
        _ => ("White scale builds up inside".to_owned(), DESCALE.to_owned()),
    };
    (0..80).map(exchange).map(|(request, reply)| (request, reply, Origin::Imported)).collect()
}

fn query(model: &Model, text: &str) -> Query {
    Query::new(model, &ask(text), Timestamp::UNIX_EPOCH).unwrap()
}

#[test]
fn like_requests_outweigh_the_rest_and_newer_ones_outweigh_older() {
    let model = model(desk());
    let pool = Pool::gather(&model, &query(&model, "scale builds up")).unwrap();
    let (like, unlike) = pool.neighbours.split_at(40);
    assert!(like.iter().all(|it| it.pair.0 % 2 == 1) && unlike.iter().all(|it| it.closeness < 0.1));
    assert!(like.is_sorted_by_key(|it| it.age));
}

#[test]
fn the_forecast_expects_the_reply_that_like_requests_got() {
    let model = model(desk());
    let forecast = Attempt::new(&model, &query(&model, "scale builds up")).unwrap().forecast;
    let expect = |text: &str| forecast.expect(&Language::ENGLISH.terms_of(text));
    assert!(expect(DESCALE).precision > 0.85 && expect(DESCALE).recall > 0.85);
    assert!(expect(WRITE).f() < 0.1);
    let padded = expect(&format!("{DESCALE} {WRITE}"));
    assert!(padded.precision < 0.6 && padded.recall > 0.85, "{padded:?}");
    assert!((forecast.voters.iter().map(|it| it.weight).sum::<f32>() - 1.0).abs() < 1e-4);
}

#[test]
fn accepted_suggestions_have_no_vote() {
    let stamped = ("White scale builds up inside".to_owned(), WRITE.to_owned(), Origin::Accepted);
    let [before, after] = [0, 200].map(|count| {
        let model = model(desk().into_iter().chain(vec![stamped.clone(); count]));
        let attempt = Attempt::new(&model, &query(&model, "scale builds up")).unwrap();
        let proposal = attempt.proposals[0].clone().unwrap();
        (model.history.marked_text(&proposal.layout), proposal.usefulness.unwrap().as_is)
    });
    assert_eq!((before.0.as_str(), after.0.as_str()), (DESCALE, DESCALE));
    assert!((before.1 - after.1).abs() < 0.01, "{before:?} became {after:?}");
}

#[test]
fn a_composed_reply_is_one_past_reply_less_what_its_rules_reject() {
    let model = model(desk());
    let query = query(&model, "My new kettle is leaking water");
    let pool = Pool::gather(&model, &query).unwrap();
    let forecast = Forecast::new(&model, &query, &pool);
    let drafts = all_drafts(&Scorer::new(&model, &query, &pool, &forecast));
    let by = |method| drafts.iter().filter(move |it| it.0 == Some(method)).map(|it| &it.1);
    assert!(by(Method::SentPred).any(|draft| model.history.marked_text(&draft.layout) == WRITE));
    for draft in by(Method::SentPred).chain(by(Method::SentHybrid)) {
        let mut source = model.history.layout(draft.source.pair).iter();
        for (placed, reason) in draft.layout.iter().zip(&draft.reasons) {
            let cluster = model.sentences.of(placed.sentence);
            let is_its_place = |old: &&Placed| match reason.rule {
                Rule::Central | Rule::BestMatch => model.sentences.of(old.sentence) == cluster,
                _ => old.sentence == placed.sentence,
            };
            assert!(source.find(is_its_place).is_some(), "{draft:?}");
            assert!(reason.rule != Rule::Central || forecast.probability(cluster) > 0.0);
        }
    }
    assert!(by(Method::SentPred).flat_map(|it| &it.reasons).all(|it| it.rule == Rule::Central));
}

#[test]
fn a_sentence_that_leans_on_a_dropped_one_goes_too() {
    let exchange = |at: usize| {
        let one_off = (0..6).map(|more| word(at * 5 + more)).collect::<Vec<_>>().join(" ");
        let reply = format!("{DESCALE} Buy {one_off}. They will then arrange a service visit.");
        ("White scale builds up inside".to_owned(), reply, Origin::Imported)
    };
    let model = model((0..40).map(exchange).chain(desk().into_iter().step_by(2)));
    let query = query(&model, "scale builds up");
    let pool = Pool::gather(&model, &query).unwrap();
    let forecast = Forecast::new(&model, &query, &pool);
    let scorer = Scorer::new(&model, &query, &pool, &forecast);
    let reply = &scorer.drafts[0];
    assert!(forecast.probability(model.sentences.of(reply.layout[2].sentence)) > 0.5);
    let admitted = Composer::new(&scorer).admit_all(reply, Band::High, Retrieval::None);
    assert_eq!(admitted.unwrap(), [(reply.layout[0], Rule::Central)]);
}
