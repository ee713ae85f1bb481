//! What stays out of learned text by its shape or its repeating, and joining wrapped lines.

use super::*;

const NOTICE: &str = "Tämä viesti on luottamuksellinen ja tarkoitettu vain sen vastaanottajalle. Jos olet saanut\n\
    viestin erehdyksessä, ilmoita siitä lähettäjälle ja poista viesti sekä sen liitteet heti kaikista laitteistasi.";

fn reply(headers: &str, body: &str) -> Mail {
    read(format!(
        "From: ana@shop.example\nTo: dana@home.example\nSubject: RE: Lamp\n{headers}\n{body}\n"
    ))
}

/// The first of some replies, as it is learned on a desk that has them all.
fn tidied(bodies: impl IntoIterator<Item = String>) -> Mail {
    let mut mails: Vec<_> = bodies.into_iter().map(|body| reply("", &body)).collect();
    let mut footers = Footers::default();
    for Mail { message, .. } in &mails {
        footers.observe(message.content.email.as_deref(), &message.content.text);
    }
    mails[0].tidy(&footers);
    mails.remove(0)
}

fn answer(number: usize) -> String {
    format!("Hei,\n\nVaihda lamppu numero {number} uuteen ja kokeile sitten uudelleen.")
}

#[test]
fn an_outlook_history_goes_in_any_language() {
    for block in [
        "Nuo: Dana <dana@home.example>\nIšsiųsta: 2025 m. kovo 4 d. 09:12\nKam: Ana\nTema: Lamp",
        "-----Mesaj original-----\nDe la: Dana Ruiz\nTrimis: 4 martie 2025 09:12\nCătre: Ana\nSubiect: Lamp",
        "________________\nจาก: Dana [mailto:dana@home.example]\nส่ง: 4 มีนาคม 2568 9:12\nถึง: Ana\nชื่อเรื่อง: Other",
    ] {
        let mail = reply("", &format!("Tighten it.\n\nAna\n\n{block}\n\nIt flickers."));
        assert_eq!(
            (mail.message.content.text.as_str(), mail.needs_quotes),
            ("Tighten it.\n\nAna", false),
            "{block}"
        );
    }
    let booking = "It is booked.\n\nRoom: 4\nDate: 4 March 2025 09:12\nHost: lee@shop.example\nPrice: 40\n\nSee you.";
    assert_eq!(reply("", booking).message.content.text, booking);
}

#[test]
fn a_lists_footer_goes_by_its_addresses() {
    for footer in [
        "____________\nListe Aide -- aide@listes.shop.example\nPour partir : aide-leave@listes.shop.example",
        "---\nKirjoita listalle: aide@listes.shop.example",
    ] {
        let mail = reply(
            "List-Post: <mailto:aide@listes.shop.example>\n",
            &format!("Tighten it.\n> It flickers.\n{footer}"),
        );
        assert_eq!(mail.message.content.text, "Tighten it.");
    }
}

#[test]
fn a_disclaimer_goes_once_it_has_followed_several_texts() {
    for (gap, enough) in [("\n\nTerveisin,\nAna\n\n", 3), ("\n\n-----\n", 3), ("\n\n", 5)] {
        let text = |count| {
            tidied((0..count).map(|n| format!("{}{gap}{NOTICE}", answer(n)))).message.content.text
        };
        assert_eq!(text(enough), format!("{}{}", answer(0), gap.trim_end_matches(['\n', '-'])));
        assert!(text(enough - 1).contains("luottamuksellinen"));
    }
}

#[test]
fn a_disclaimer_under_a_quotation_is_no_answer_to_it() {
    let mail =
        tidied((0..3).map(|n| format!("{}\n\nAna\n\n> It flickers.\n\n{NOTICE}", answer(n))));
    assert_eq!((mail.message.content.text, mail.needs_quotes), (answer(0) + "\n\nAna", false));
}

#[test]
fn a_stock_paragraph_stays() {
    let stock = NOTICE.replace('\n', " ");
    let greeted = (0..9).map(|n| format!("Hei Dana{n},\n\n{stock}"));
    let signed = (0..9).map(|n| format!("{}\n\n{stock}\n\nKind regards,\nAna", answer(n)));
    let sometimes =
        (0..20).map(|n| if n < 9 { format!("{}\n\n{stock}", answer(n)) } else { answer(n) });
    for mail in [tidied(greeted), tidied(signed), tidied(sometimes)] {
        assert!(mail.message.content.text.contains(&stock));
    }
}

#[test]
fn wrapped_prose_is_joined_and_lists_and_code_are_not() {
    let prose = "The driver in the lamp gets too warm when it is used on a dimmer that\nwas made for older bulbs, and then it turns itself off for a moment.";
    let rest = "\n\n- Take the lamp off the dimmer and leave it to cool for about an hour\n  before you go on.\n- Switch it on.\n\n\
        \x20 lampctl reset --all --force --wait-for-the-driver --and-say-nothing\n  lampctl status\n\nRegards,\nAna";
    assert_eq!(
        tidied([format!("{prose}{rest}")]).message.content.text,
        prose.replace('\n', " ") + rest
    );
    let by_hand = "We have sent you a new lamp, and it should be with you by Friday.\nPlease keep the old one until we have written to you about it.";
    assert_eq!(tidied([by_hand.to_owned()]).message.content.text, by_hand);
}
