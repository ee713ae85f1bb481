use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::*;

fn now() -> Timestamp {
    "2026-06-15T10:00:00Z".parse().unwrap()
}

fn times_sent(pairs: &[(Inquiry, String)], words: &str) -> usize {
    pairs.iter().filter(|(_, reply)| reply.contains(words)).count()
}

#[test]
fn history_spans_eighteen_months_in_order_and_ends_before_the_queue() {
    let dates: Vec<_> = history(now()).iter().map(|(inquiry, _)| inquiry.date.unwrap()).collect();
    assert_eq!(dates.len(), 1_500);
    assert!(dates.is_sorted());
    assert!((530..548).contains(&(now().duration_since(dates[0]).as_hours() / 24)));
    assert!(dates.last().copied() < waiting(now())[0].date);
}

#[test]
fn any_size_can_be_asked_for() {
    for count in [0, 1, 7, 101] {
        assert_eq!(history_of(count, 3, now()).len(), count);
    }
}

#[test]
fn the_seed_decides_the_history() {
    assert_eq!(history_of(200, 5, now()), history_of(200, 5, now()));
    assert_ne!(history_of(200, 5, now()), history_of(200, 6, now()));
}

#[test]
fn requests_and_customers_vary() {
    let pairs = history(now());
    let texts: BTreeSet<_> = pairs.iter().map(|(inquiry, _)| &inquiry.text).collect();
    let names: BTreeSet<_> = pairs.iter().map(|(inquiry, _)| &inquiry.customer).collect();
    assert!(texts.len() > 1_480, "{} texts", texts.len());
    assert!(names.len() > 400, "{} names", names.len());
}

#[test]
fn rare_answers_stay_rare() {
    let pairs = history(now());
    for problem in &SCRIPT.problems {
        assert!((2..=4).contains(&times_sent(&pairs, &problem.answer)), "{}", problem.answer);
    }
    for answer in SCRIPT.oddities.iter().map(|oddity| &oddity.answer) {
        assert_eq!(times_sent(&pairs, answer), 1, "{answer}");
    }
}

#[test]
fn a_stock_reply_is_reworded_halfway() {
    let pairs = history(now());
    let (early, late) = pairs.split_at(pairs.len() / 2);
    assert!(times_sent(early, "prepaid label") > 10 && times_sent(late, "prepaid label") == 0);
    assert!(times_sent(late, "QR code") > 10 && times_sent(early, "QR code") == 0);
}

#[test]
fn every_pattern_is_expanded_and_replies_fit_their_requests() {
    let order = Regex::new(r"LF-\d+").unwrap();
    for (inquiry, reply) in history_of(5_000, 9, now()) {
        for text in [&inquiry.subject, &inquiry.text, &reply] {
            assert!(!text.contains(['{', '}', '<', '>', '|', '\\']), "{text}");
            assert!(!text.contains("  ") && !text.contains("\n\n\n"), "{text}");
        }
        let given = inquiry.customer.as_ref().unwrap().split(' ').next().unwrap();
        assert!(reply.lines().next().unwrap().contains(given), "{reply}");
        assert!(order.find_iter(&reply).all(|number| inquiry.text.contains(number.as_str())));
    }
}

#[test]
fn addresses_and_phone_numbers_are_reserved_ones() {
    let host = Regex::new(r"(?:@|://)([a-z.]*[a-z])").unwrap();
    let phone = Regex::new(r"\b\d{3}-\d{4}\b").unwrap();
    let queue = waiting(now()).into_iter().map(|inquiry| (inquiry, String::new()));
    for (inquiry, reply) in history(now()).into_iter().chain(queue) {
        let all = format!("{} {} {reply}", inquiry.email.unwrap(), inquiry.text);
        for found in host.captures_iter(&all) {
            assert!(&found[1] == "example.com" || found[1].ends_with(".example"), "{all}");
        }
        assert!(phone.find_iter(&all).all(|number| number.as_str().starts_with("555-01")));
    }
}

#[test]
fn the_queue_is_recent_and_one_customer_writes_twice() {
    let queue = waiting(now());
    assert!((28..=35).contains(&queue.len()));
    let mut letters = BTreeMap::new();
    for inquiry in &queue {
        assert!((1..48 * 60).contains(&now().duration_since(inquiry.date.unwrap()).as_mins()));
        *letters.entry(&inquiry.email).or_insert(0) += 1;
    }
    assert_eq!(letters.values().filter(|&&count| count > 1).count(), 1);
}

#[test]
fn settings_name_the_desk() {
    let settings: toml::Table = SETTINGS.parse().unwrap();
    assert_eq!(settings["desk"]["address"].as_str(), Some("support@larkfield.example"));
}
