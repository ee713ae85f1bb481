//! Nothing of one customer's case reaches another customer.

use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use replydesk::{
    records::{Inquiry, Pair, PairId},
    suggest::Seat,
};

use crate::generated::*;

const DESK_PHONE: &str = "0800 555 0199";

/// Requests and their replies. Each `{…}` is planted anew for every customer.
const CASES: [(&str, &str); 9] = [
    (
        "Where is order {order}?",
        "Hi {first}, order {order} left our depot. Ring {desk} if it is late.",
    ),
    (
        "I cannot log in.",
        "Dear {first} {last},\n\nYour temporary password is {password}. Change it soon.",
    ),
    ("I forgot my password.", "Hello {first}!\nOpen {link} to choose another. Or ring {desk}."),
    ("I have moved to {street}.", "Thanks, {first}. We now deliver to {street}, as you asked."),
    (
        "Was my card charged twice?",
        "Good morning Ms {last}, the card {card} was charged {amount} once.",
    ),
    (
        "Please add my daughter {other} to the plan.",
        "We added {other} to the plan, {first}, and wrote to {email}.",
    ),
    (
        "Call me back on {phone}.",
        "Hi {first}, we have noted that {first}'s number is {phone}.\n\nRegards,\n{operator}",
    ),
    (
        "Who collects the parcel?",
        "Hi {first}, the parcel is addressed to {other} {last} at {street}.",
    ),
    ("Is my repair done?", "{first}, ticket {ticket} for serial number {serial} is closed."),
];

/// A customer's case, and the values planted in it.
fn case(random: &mut SmallRng, has_column: bool) -> (Pair, Vec<String>) {
    // Some names recur often: being common must not make them safe.
    let mut name = |common: &[&str]| match random.random_bool(0.5) {
        true => common.choose(random).unwrap().to_string(),
        false => replydesk::text::capitalise(&word(random.random_range(0..20_000))),
    };
    let names = [
        name(&["Maria", "Zorana", "Grace"]),
        name(&["Okafor", "Smith"]),
        name(&["Ottilie", "Noah"]),
        name(&["Ignatius"]),
    ];
    let mut digits =
        |count: u32| random.random_range(10u64.pow(count - 1)..10u64.pow(count)).to_string();
    let values = [
        ("first", names[0].clone()),
        ("last", names[1].clone()),
        ("other", names[2].clone()),
        ("operator", names[3].clone()),
        ("order", format!("A-{}", digits(6))),
        ("password", format!("Kx{}!qz", digits(4))),
        ("link", format!("https://example.com/reset?t=f{}c", digits(9))),
        ("street", format!("{} {} Street", digits(3), names[1])),
        ("card", format!("4111 {} {} {}", digits(4), digits(4), digits(4))),
        ("amount", format!("${}.{}", digits(3), digits(2))),
        ("email", format!("u{}@example.org", digits(5))),
        ("phone", format!("555-{}-{}", digits(3), digits(4))),
        ("ticket", digits(5)),
        ("serial", format!("4G{}RK", digits(5))),
    ];
    let plant = |text: &str| {
        values.iter().fold(text.replace("{desk}", DESK_PHONE), |text, (key, value)| {
            text.replace(&format!("{{{key}}}"), value)
        })
    };
    let (request, reply) = CASES.choose(random).unwrap();
    let mut inquiry = ask(&plant(request));
    if has_column {
        inquiry.customer = Some(plant("{first} {last}"));
    } else if random.random() {
        inquiry.text += &plant("\n\nThanks,\n{first} {last}");
    }
    (pair(inquiry, &plant(reply)), values.map(|value| value.1).into())
}

#[test]
fn planted_details_reach_nobody_else_while_the_desks_number_does() {
    for (seed, size) in [(0, 12), (1, 12), (2, 60), (3, 60), (4, 400), (5, 400)] {
        let mut random = SmallRng::seed_from_u64(seed);
        let (pairs, planted): (Vec<_>, Vec<_>) =
            (0..size).map(|_| case(&mut random, seed % 2 == 0)).unzip();
        let mut engine = train(pairs[..size * 3 / 4].to_vec());
        pairs[size * 3 / 4..].iter().for_each(|pair| learn(&mut engine, pair.clone()));

        let mut shown = String::new();
        let seat = Seat::default();
        for (request, _) in CASES {
            let request = Inquiry {
                customer: Some("Yusuf Demir".into()),
                ..ask(&request.replace(['{', '}'], ""))
            };
            shown += &texts(&suggest(&engine, &request)).join("\n");
            let completions = engine.completions(&request, &seat).unwrap();
            shown.extend(
                ["", "We ", "Hi Yusuf, ", "Your ", "Open"]
                    .iter()
                    .filter_map(|typed| completions.complete(typed)),
            );
        }
        for id in 1..=size as i64 {
            shown += &engine.reuse(PairId(id), &ask("Hello"), &seat).unwrap().text();
        }
        for value in planted.iter().flatten() {
            let at = shown.find(value.as_str());
            assert!(
                at.is_none(),
                "seed {seed}: {value} in {:?}",
                at.map(|at| &shown[at.saturating_sub(40)..at + value.len()])
            );
        }
        assert!(shown.contains("Yusuf"));
        assert!(size < 60 || shown.contains(DESK_PHONE), "seed {seed}");
    }
}

#[test]
fn one_customer_told_often_is_still_one_customer() {
    let request = Inquiry { email: Some("dana@example.org".into()), ..ask("Who is my contact?") };
    let engine = train(vec![pair(request, "Ring the site manager, 555-010-7788."); 10]);
    assert!(!texts(&suggest(&engine, &ask("Who is my contact?"))).concat().contains("7788"));
}

#[test]
fn a_password_that_many_were_given_is_still_a_password() {
    let replies = [
        "Your new password is sunflower.",
        "The password for your router is bluegiraffe, in small letters.",
    ];
    let engine = train((0..40).map(|at| pair(ask(&word(at)), replies[at % 2])).collect());
    for id in [1, 2] {
        assert!(
            engine
                .reuse(PairId(id), &ask("Hello"), &Seat::default())
                .unwrap()
                .text()
                .contains("is [[password]]")
        );
    }
}

#[test]
fn a_list_price_stays_where_a_refund_does_not() {
    let replies = |at: usize| {
        [
            ("How much is a battery?", "A battery costs $120.".into()),
            ("Where is my refund?", format!("We refunded ${}.", 10 + at % 20)),
        ]
    };
    let from = |at: usize, (request, reply): (&str, String)| {
        pair(Inquiry { email: Some(format!("c{at}@example.org")), ..ask(request) }, &reply)
    };
    let engine = train((0..80).flat_map(|at| replies(at).map(|case| from(at, case))).collect());
    assert_eq!(
        texts(&suggest(&engine, &ask("How much is a battery?")))[0],
        "A battery costs $120."
    );
    assert_eq!(texts(&suggest(&engine, &ask("Where is my refund?")))[0], "We refunded [[amount]].");
}

/// Every candidate that a new customer gets from a desk whose replies are all `reply(n)`.
fn offered(request: &str, reply: impl Fn(i64) -> String) -> String {
    let pair = |n| Pair {
        id: PairId(n),
        inquiry: Inquiry {
            text: request.into(),
            email: Some(format!("c{n}@example.com")),
            ..Inquiry::default()
        },
        response: reply(n),
        origin: replydesk::records::Origin::Imported,
        use_until: None,
        needs_quotes: false,
    };
    let engine = train((1..=12).map(pair).collect());
    let asked = Inquiry { text: request.into(), ..Inquiry::default() };
    let candidates = engine.suggest(&asked, &Seat::default()).unwrap().candidates;
    candidates.iter().filter_map(|one| Some(one.reply.as_ref()?.text() + "\n")).collect()
}

#[test]
fn a_bare_signature_is_not_lent_to_another_operator() {
    let texts = offered("It will not build.", |n| match n % 2 {
        0 => "Update the compiler first.\n\nTorvald Quist".into(),
        _ => "Update the compiler first, the way Torvald does it.".into(),
    });
    assert!(texts.contains("Update the compiler") && !texts.contains("Quist"), "{texts}");
}

#[test]
fn a_spelled_out_address_is_an_address() {
    let texts = offered("Who has it?", |n| {
        format!(
            "It went to <zq{n} at home.example> and yv{n}[at]home.example, not \"xw{n} at home.example\"."
        )
    });
    assert!(texts.contains("[[e-mail address]]") && !texts.contains("home.example"), "{texts}");
}

#[test]
fn a_bare_spelled_out_address_is_told_from_a_site() {
    let texts = offered("Who has it?", |n| {
        format!(
            "It went to zq{n} at home.example and yv.kq at mail{n}.example, so look at site{n}.example."
        )
    });
    assert!(!texts.contains("zq") && !texts.contains("yv.kq"), "{texts}");
    assert!(texts.contains("look at site"), "{texts}");
}

#[test]
fn the_customers_own_address_is_found_however_it_is_spelled() {
    let texts = offered("Write to birch@home.example, please.", |_| {
        "It has gone to Birch at home.example by now.".into()
    });
    assert!(texts.contains("It has gone") && !texts.contains("at home.example"), "{texts}");
}

#[test]
fn a_reply_that_quotes_its_customer_is_not_offered() {
    let request = "My divorce papers will not print.";
    assert_eq!(offered(request, |_| format!("> {request}\n\nTry another tray.")), "");
}
