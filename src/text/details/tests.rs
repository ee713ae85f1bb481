use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::text::{Shape, Template, split};

const ENGLISH: Language = Language::ENGLISH;

fn customer(name: Option<&str>, request: &str) -> Particulars {
    Particulars::new(&Worded::new(request), ENGLISH, name, None)
}

/// The reply as it would go to `new`, on a desk where no value is common.
fn reuse(reply: &str, old: &Particulars, new: &Particulars) -> String {
    let details = find_details(&Worded::new(reply), ENGLISH, old);
    let private: Vec<_> =
        details.iter().filter(|detail| detail.secrecy != Secrecy::IfKnownName).collect();
    Template::new(reply, 0..reply.len(), &private).fill(new, None).text
}

fn anonymous(reply: &str) -> String {
    reuse(reply, &Particulars::default(), &Particulars::default())
}

#[test]
fn values_become_slots() {
    for (reply, expected) in [
        ("Order #A-48213 ships on 3 March 2024.", "Order #[[order number]] ships on [[date]]."),
        (
            "We refunded $1,204.50 to the card ending in 4242.",
            "We refunded [[amount]] to the card ending in [[card number]].",
        ),
        ("It was 4111 1111 1111 1111, right?", "It was [[card number]], right?"),
        ("Ring (555) 010-2233 or +44 20 7946 0000.", "Ring [[phone number]] or [[phone number]]."),
        (
            "It goes to 12 Old Mill Road, Leeds LS1 4AB today.",
            "It goes to [[street address]] today.",
        ),
        ("An Lindenstraße 4, 10115 Berlin.", "An [[street address]]."),
        ("Pay into DE89 3704 0044 0532 0130 00 now.", "Pay into [[account number]] now."),
        ("Your serial number is 4G12DW36K9RK.", "Your serial number is [[serial number]]."),
        ("Your temporary password is Tr0ub4dor&3.", "Your temporary password is [[password]]."),
        ("We reset your password to \"walrus\".", "We reset your password to \"[[password]]\"."),
        ("Your username is li86.", "Your username is [[account number]]."),
        ("Open https://example.com/r/blakei now.", "Open [[link]] now."),
        ("It reads 7 3 9 1.", "It reads [[number]]."),
        ("Write to help@example,com now.", "Write to [[e-mail address]] now."),
        ("It is with {{ticket.group.name}}.", "It is with [[fill in]]."),
        ("Fill in https://s.example/jodiBU now.", "Fill in [[link]] now."),
        ("Your PIN: 4821", "Your PIN: [[password]]"),
        ("Open https://example.com/reset?token=abc now.", "Open [[link]] now."),
        ("Open example.com/r/x7Kp2 now.", "Open [[link]] now."),
        ("I wrote to d.ruiz@example.org.", "I wrote to [[e-mail address]]."),
    ] {
        assert_eq!(anonymous(reply), expected);
    }
}

#[test]
fn public_facts_stay() {
    for reply in [
        "Version 128.10.2 fixes error 0x80004005 and bug 1953623 on the CP-2W.",
        "See https://example.com/kb/reset-your-password and https://example.com/questions/1045144 too.",
        "Set it to 1920x1080, use port 993 and open 192.168.1.1 within 24-48 hours.",
        "If your password is incorrect, reset your password to regain access.",
        "We ship your order in 3-5 days, and answer 24/7.",
    ] {
        assert_eq!(anonymous(reply), reply);
    }
}

#[test]
fn a_missing_name_leaves_no_hole() {
    for (reply, expected) in [
        ("Hi Zorana, it works.", "Hi, it works."),
        ("Dear Ms. Vukić,", "Hello,"),
        ("hello dsjones54!", "hello!"),
        ("Hi there,", "Hi there,"),
        ("Please try again, anne-marie.", "Please try again."),
        ("We visit Will. May we?", "We visit [[name]]. May we?"),
        ("Done.\n\nRegards,\nSam | Acme", "Done.\n\nRegards,\nAcme"),
        ("Thank you for sharing this, Zorana!", "Thank you for sharing this!"),
        ("Thanks, Zorana, for waiting.", "Thanks for waiting."),
        ("Done.\n\nBest regards,\nIgnatius", "Done.\n\nBest regards"),
        ("Done.\nCheers,\nSam\nAcme Support", "Done.\nCheers,\nAcme Support"),
        ("We shipped it to Zorana Vukić.", "We shipped it to [[name]]."),
    ] {
        assert_eq!(anonymous(reply), expected);
    }
}

#[test]
fn slots_are_filled_where_the_request_is_unambiguous() {
    let old = customer(Some("Will Okafor"), "Where is order 48213? I live in Tromsø.");
    let reply = "Hi Will, order 48213 is in Tromsø. Will you tell Will's bank?";
    let reused = |request| reuse(reply, &old, &customer(Some("RUIZ, DANA"), request));
    assert_eq!(
        reused("Order no. 777123, tromsø"),
        "Hi Dana, order 777123 is in Tromsø. Will you tell Dana's bank?"
    );
    assert_eq!(
        reused("Order 777123 and order 777124"),
        "Hi Dana, order [[order number]] is in [[name]]. Will you tell Dana's bank?"
    );
}

#[test]
fn a_value_that_the_desk_supplied_is_not_taken_from_the_request() {
    let new = customer(None, "I paid $900 from me@example.org");
    assert_eq!(
        reuse("The fee is $20; ask billing@example.com.", &Particulars::default(), &new),
        "The fee is [[amount]]; ask [[e-mail address]]."
    );
}

#[test]
fn the_name_is_read_from_the_request() {
    for (request, name) in [
        ("It broke.\n\nThanks,\nZorana Vukić", Some("Zorana")),
        ("It broke. Thanks John", Some("John")),
        ("My name is ines and it broke.", Some("Ines")),
        ("It broke. Thank You", None),
        ("Great job, thanks Team", None),
    ] {
        assert_eq!(customer(None, request).name(false), name, "{request}");
    }
    assert_eq!(customer(Some("A Google user"), "").name(false), None);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_split_and_slotted_without_losing_a_word(
        reply in "(Hi |Dear |Mr\\. |Dana|Thanks|'s|password|order | is |Regards|https://|www\\.|[0-9]{1,5}|[a-zA-Zßİ画🙂]{1,4}|[ ,.:\n@$\"^-]){0,24}",
    ) {
        let (text, dana) = (Worded::new(&reply), customer(Some("Dana"), &reply));
        let details = find_details(&text, ENGLISH, &dana);
        prop_assert!(details.windows(2).all(|pair| pair[0].bytes.end <= pair[1].bytes.start));
        let spans = split(&text, ENGLISH, &details);
        let visible = |text: &str| text.replace(char::is_whitespace, "");
        let joined: String = spans.iter().map(|span| &reply[span.bytes.clone()]).collect();
        prop_assert_eq!(visible(&joined), visible(&reply));
        let mut placed = 0;
        for span in spans {
            let inside = |detail: &&Detail| span.bytes.start <= detail.bytes.start && detail.bytes.end <= span.bytes.end;
            let private: Vec<_> = details.iter().filter(inside).collect();
            placed += private.len();
            let template = Template::new(&reply, span.bytes.clone(), &private);
            let filled = template.fill(&Particulars::default(), None);
            Shape::of(&template, ENGLISH);
            prop_assert!(filled.unfilled.iter().all(|(kind, bytes)| &filled.text[bytes.clone()] == kind.marker()));
        }
        prop_assert_eq!(placed, details.len());
    }
}
