use jiff::{SignedDuration, Timestamp};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{bursts::at_least, *};
use crate::encoder::HashedWords;

const KINDS: [[&str; 3]; 3] = [
    [
        "Late delivery. The courier never came",
        "The courier lost it: late delivery!",
        "Late delivery, and no courier in sight",
    ],
    [
        "Forgotten password. The login refuses me",
        "My login fails; forgotten password?",
        "Forgotten password, so the login is shut",
    ],
    [
        "Double charge. The invoice is wrong",
        "Check the invoice: double charge!",
        "Double charge, as the invoice shows",
    ],
];

fn from(customer: usize, text: &str) -> Inquiry {
    let email = Some(format!("customer{customer}@example.com"));
    Inquiry { email, text: format!("{text}. Kind regards"), ..Inquiry::default() }
}

fn mail(count: usize) -> Vec<Inquiry> {
    (0..count).map(|n| from(n, KINDS[n % 3][n / 3 % 3])).collect()
}

fn hour(hours: usize) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours as i64)
}

fn encoders() -> [Option<Arc<Embeddings>>; 2] {
    [None, Some(Arc::new(Embeddings::in_memory(HashedWords)))]
}

#[test]
fn planted_kinds_are_found_and_named_in_the_customers_words() {
    let mail = mail(90);
    for embeddings in encoders() {
        let learned = Learned::new(&Vec::from_iter(&mail), &[], &[], embeddings.as_deref());
        let model = TopicModel::new(learned.unwrap(), &[], embeddings);
        let asked =
            ["About a late delivery", "A forgotten password", "Why the double charge", "Xylophone"];
        let asked = asked.map(|text| from(0, text));
        let names = model.names_of(&asked.each_ref()).unwrap();
        assert_eq!(names, ["Late delivery", "Forgotten password", "Double charge", OTHER]);
    }
}

#[test]
fn one_customers_words_name_no_topic() {
    let mut mail = mail(30);
    mail.extend((0..20).map(|_| from(99, "Secret diagnosis")));
    let learned = Learned::new(&Vec::from_iter(&mail), &[], &[], None).unwrap();
    assert!(learned.phrases().count() >= 3);
    assert!(learned.phrases().all(|phrase| !phrase.to_lowercase().contains("diagnosis")));
}

#[test]
fn a_named_phrase_is_kept_though_no_mail_has_it_any_more() {
    let learned = Learned::new(&Vec::from_iter(&mail(30)), &["Gift card"], &[], None).unwrap();
    let naming = |phrase: &str| Naming { phrase: phrase.into(), name: "Money".into() };
    let model = TopicModel::new(learned, &["Gift card", "Double charge"].map(naming), None);
    let asked = ["My gift card", "A double charge"].map(|text| from(0, text));
    assert_eq!(model.names_of(&asked.each_ref()).unwrap(), ["Money"; 2]);
    assert_eq!(model.names().filter(|&name| name == "Money").count(), 1);
}

#[test]
fn a_burst_takes_several_customers_and_something_unusual() {
    let outage = "The certificate of the mail server is not trusted";
    for embeddings in encoders() {
        let bursts = |last: [Inquiry; 4]| {
            let mail: Vec<_> = mail(400).into_iter().chain(last).collect();
            let timed: Vec<_> = (0..).map(|n| Some(hour(6 * n))).zip(&mail).collect();
            find_bursts(&timed, 380, embeddings.as_deref()).unwrap()
        };
        let found = bursts([500, 501, 502, 503].map(|customer| from(customer, outage)));
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.members[..])), [[400, 401, 402, 403]]);
        assert_eq!(bursts([500; 4].map(|customer| from(customer, outage))), []);
        assert_eq!(bursts([500, 501, 502, 503].map(|customer| from(customer, KINDS[0][0]))), []);
    }
}

#[test]
fn a_trend_is_a_change_beyond_chance() {
    let week =
        |ago: usize, name, count| std::iter::repeat_n((hour(2_000 - 168 * ago), name), count);
    let earlier = (1..5).flat_map(|ago| ["up", "down", "same"].map(|name| week(ago, name, 10)));
    let latest = [week(0, "up", 25), week(0, "down", 1), week(0, "same", 13), week(0, "new", 4)];
    let found = trends([].into_iter(), earlier.chain(latest).flatten(), hour(2_000));
    let changes: Vec<_> = found.iter().map(|it| (it.name.as_str(), it.change)).collect();
    let expected = [Change::New, Change::Rising, Change::Falling, Change::Steady];
    assert_eq!(changes, Vec::from_iter(["new", "up", "down", "same"].into_iter().zip(expected)));
    assert_eq!(found[1].usual, Some(10.0));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..Default::default() })]

    #[test]
    fn poisson_tails_add_up_to_the_mean(mean in 0.01..900.0f64) {
        let sum: f64 = (1..mean as usize * 2 + 30).map(|count| at_least(count, mean)).sum();
        prop_assert!((sum - mean).abs() < 1e-4);
    }

    #[test]
    fn any_mail_gets_a_topic_that_survives_saving(texts in prop::collection::vec("[ab画é' .\n-]{0,12}", 0..12)) {
        let mail: Vec<_> = texts.iter().cycle().take(3 * texts.len()).enumerate().map(|(n, text)| from(n, text)).collect();
        let learned = Learned::new(&Vec::from_iter(&mail), &[], &[], None).unwrap();
        let saved = postcard::from_bytes(&postcard::to_stdvec(&learned).unwrap());
        prop_assert_eq!(saved.as_ref(), Ok(&learned));
        let model = TopicModel::new(learned, &[], None);
        prop_assert_eq!(model.names_of(&Vec::from_iter(&mail)).unwrap().len(), mail.len());
    }
}
