//! Nothing of one customer's case reaches another customer.

use replydesk::{
    records::{Inquiry, Pair, PairId},
    suggest::Seat,
};

use crate::generated::*;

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
