use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const WROTE: &str = "On Tue, 4 Mar 2025 at 09:12, Shop <help@shop.example> wrote:";
const OUTLOOK: &str = "________________\nFrom: Shop <help@shop.example>\nSent: 4 March 2025 09:12\n\
    To: Dana\nSubject: Lamp\n\nWhich colour?";

const HISTORIES: [&str; 18] = [
    "On Tue, 4 Mar 2025 at 09:12, Shop <help@shop.example> wrote:\n> Old",
    "On Tue, 4 Mar 2025 at 09:12, Shop <\nhelp@shop.example> wrote:\n\n> Old\n>\n>> Older",
    "On Tue, 4 Mar 2025 at 09:12, Shop <help@shop.example\n> wrote:\n\n> Old",
    "On 4 Mar 2025, at 09:12, Shop wrote:\n\nOld and unmarked",
    "> On 4 Mar 2025, at 09:12, Shop wrote:\n> Old",
    "On 4 March 2025 at 09:12, Shop wrote:\n| Old",
    "Am 04.03.25 um 09:12 schrieb Laden:\n> Alt",
    "Le mar. 4 mars 2025 à 09:12, Boutique\n<aide@shop.example> a écrit :\n> Ancien",
    "2025年3月4日(火) 9:12 店 <help@shop.example>:\n> 前",
    "4.3.2025 klo 9.12 Kauppa kirjoitti:\n> Vanha",
    "В Tue, 4 Mar 2025 09:12:00 +0300\nShop <help@shop.example> пишет:\n\n> Old",
    "? Tue, 4 Mar 2025 09:12:00 +0300\nShop <help at shop.example> ?????:\n\n> Old",
    "Shop writes:\n\n> Old",
    "-----Original Message-----\nOld",
    "-----Original Message-----\n> Old",
    "On Mar 4, at 9:12 AM, The Lamp Shop wrote:\n> Old",
    "*Von:* Laden\n*Gesendet:* Dienstag, 4. März 2025 09:12\n*An:* Dana\n*Betreff:* Lampe\n\nAlt",
    OUTLOOK,
];

fn reply(body: &str) -> NewText {
    new_text(body, Stance::Reply)
}

#[test]
fn answers_between_quotations_are_kept_and_marked() {
    let new = reply(&format!("Hi,\n{WROTE}\n> Colour?\nBlue, please.\n> Size?\n\nThe large one."));
    assert_eq!(new.text, "Hi,\n\nBlue, please.\n\nThe large one.");
    assert!(new.needs_quotes);
}

#[test]
fn a_full_answer_under_a_quotation_stands_alone_but_a_terse_one_does_not() {
    let under = |answer| reply(&format!("Hi Dana,\n\n{WROTE}\n> Can I?\n{answer}\n> Bye\nAna"));
    assert!(!under("You can return the lamp within thirty days of delivery.").needs_quotes);
    assert!(under("Yes, you can.").needs_quotes);
}

#[test]
fn answers_written_into_unmarked_history_are_kept() {
    let new = reply(&format!("My answers are below in red.\n\n{OUTLOOK} Blue."));
    assert!(new.text.ends_with("Which colour? Blue.") && new.needs_quotes);
}

#[test]
fn answers_under_a_snipped_quotation_are_kept() {
    let new = reply(&format!("Thanks.\n{WROTE}\n[snip]\n> Colour?\nBlue, please."));
    assert!(new.text.ends_with("Blue, please.") && !new.text.contains("Colour?"));
}

#[test]
fn answers_in_a_marked_quotation_under_headers_are_kept() {
    let marked = OUTLOOK.replace("Which", "> Which");
    assert_eq!(reply(&format!("Thanks.\n{marked}\nBlue.")).text, "Thanks.\n\nBlue.");
}

#[test]
fn forwarded_messages_are_kept() {
    let gmail = "Is this real?\n\n---------- Forwarded message ---------\nFrom: a@b.example\n\
        Date: 4 March 2025 09:12\nSubject: Bill\n\nPay now.";
    assert_eq!(reply(gmail).text, gmail);
    let outlook = format!("Is this real?\n{OUTLOOK}");
    assert_eq!(new_text(&outlook, Stance::Forward).text, outlook);
}

#[test]
fn what_only_looks_like_history_or_a_signature_is_kept() {
    for body in [
        "It says:\n> Disk full\nWhat now?",
        "This fails.\n> load(\"a\")\nError: no file",
        "Please rebook.\nFrom: Oslo\nTo: Bergen\nDate: 4 March 2025 09:12\nTwo adults.",
        "On 4 March 2025 your colleague wrote:\nWe will refund you.\nNothing has come.",
        "On 4 March 2025 at 09:12 the screen showed this error:\n> Disk full",
        "Sizes\n| S | M |\n| 1 | 2 |",
        "Two things.\n--\nThe lamp is still broken.",
        "Fixed.\n--\nDana\nP.S. The invoice is wrong",
        "Thanks,\nDana\nOrder 48213\nPhone: 555 0100",
        "Thanks\n\nActually it broke again.",
        "Mail is slow.\nSent from my iPhone it never arrives",
        "Hello.\n\nThis message is confidential, so can only the intended recipient open it?",
    ] {
        assert_eq!(reply(body).text, body);
    }
    let pasted = "It bounced\n\nFrom: a@b.example\nTo: c@d.example\nSubject: Hi\n\n> 550\nWhy?";
    assert_eq!(new_text(pasted, Stance::Opening).text, pasted);
}

#[test]
fn signatures_and_notices_go() {
    for ending in [
        "\n-- \nDana Ruiz\nBuyer, Lamps Ltd",
        "\n\nSent from my iPhone",
        "\n\nVon meinem iPad gesendet",
        "\nHead of Purchasing\nTel: +44 20 7946 0000\nwww.lamps.example",
        "\n\nThis e-mail is confidential. If you are not the\nintended recipient, delete it.",
        "\n\n-- \nYou received this message because you are subscribed to the group.",
    ] {
        let own = "It works.\n\nKind regards,\nDana";
        assert_eq!(reply(&format!("{own}{ending}\n\n{WROTE}\n> Old")).text, own, "{ending}");
    }
}

#[test]
fn a_message_that_is_all_quotation_is_kept_whole() {
    assert_eq!(reply("> Help me").text, "> Help me");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn history_goes_and_the_words_above_it_stay(
        own in r"((It|On Monday it|My order of 12\.03\.2024|Dana)( [a-zé]{2,8}){1,9}[.?]?\n){1,4}",
        gap in "\n{0,2}",
        history in prop::sample::select(&HISTORIES[..]),
    ) {
        let new = reply(&format!("{own}{gap}{history}"));
        prop_assert_eq!(new, NewText { text: own.trim().to_owned(), needs_quotes: false });
    }
}
