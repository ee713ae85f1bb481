//! A desk of format 1 knows what it has erased by these hashes alone, so they must never change.

use super::*;

const DANA: &str =
    "From: Dana <dana@home.example>\nTo: help@shop.example\nDate: Tue, 4 Mar 2025 09:12:00 +0000\n";

#[test]
fn mail_is_still_known_by_the_hash_that_the_first_release_stored() {
    for (stored, rest) in [
        (
            "4eb7d43e4c59d981",
            "Subject: Re: Lamp\n\nIt works.\n\nKind regards,\nDana\nBuyer\nTel: 555 0100\n\nOn Tue, 4 Mar 2025 at 09:00, Shop <help@shop.example> wrote:\n> Old\n",
        ),
        (
            "4eb7a0794be1241f",
            "Subject: Re: Lamp\n\n> Colour?\nBlue.\n> Size?\nLarge.\n-- \nDana\n\nSent from my iPhone\n",
        ),
        (
            "4eb7015979144aac",
            "Subject: AW: Lamp\n\nDanke.\n\nThis e-mail is confidential. If you are not the intended recipient, delete it.\n\nVon: Shop\nGesendet: 4. März 2025 09:00\nAn: Dana\nBetreff: Lamp\n\nAlt\n",
        ),
        (
            "4eb76ba23a33751c",
            "Subject: Re: Lamp\n\nAčiū.\n\nNuo: Shop <help@shop.example>\nIšsiųsta: 2025-03-04 09:00\nKam: Dana\nTema: Lamp\n\nOld\n____\nusers-leave@shop.example\n",
        ),
        (
            "4eb77a9d3a487103",
            "Subject: Lamp\nContent-Type: text/html\n\n<p>See <a href='https://a.example/x'>this</a>.</p><ol><li>One<li>Two</ol><blockquote>Dim</blockquote>\n",
        ),
        (
            "4eb7d01cc2b6d56d",
            "Subject: =?cp932?B?k2SMuQ==?=\nContent-Type: text/plain; charset=cp932; format=flowed\nContent-Transfer-Encoding: base64\n\nk2SMuQ==\n",
        ),
        (
            "4eb7337924e18456",
            "Subject: Fwd: Bill\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nReal?\n--b\nContent-Type: message/rfc822\n\nSubject: Bill\n\nPay.\n--b--\n",
        ),
        (
            "4eb7cdc15abb95e9",
            "Subject: Secret\nContent-Type: application/pkcs7-mime; name=smime.p7m\n\nnoise\n",
        ),
        (
            "000098793b707c74",
            "From: www@host.example\nTo: help@shop.example\nSubject: Form\n\nEmail: dana@home.example\nMessage: Dim\n",
        ),
        (
            "000099f600b92079",
            "From: ana@shop.example\nTo: help@shop.example\nSubject: Fwd: Lamp\n\nYours.\n\nFrom: dana@home.example\nDate: 4 March 2025 09:12\nSubject: Lamp\n\nDim.\n",
        ),
    ] {
        let start = if rest.starts_with("From:") { "" } else { DANA };
        let message = read(format!("{start}{rest}")).into_request().message;
        assert_eq!(&blake3::Hash::from(message.former_identity()).to_hex()[..16], stored, "{rest}");
    }
}

#[test]
fn a_fingerprint_tells_mails_apart_but_not_the_ways_of_saving_one() {
    let fingerprint = |body: &str, end| {
        read(format!("{DANA}\n{body}").replace('\n', end)).message.fingerprint.unwrap()
    };
    assert_eq!(fingerprint("Hi\nFrom me\n", "\n"), fingerprint("Hi\n>From me\n\n", "\r\n"));
    assert_ne!(fingerprint("Hi\n> One\n", "\n"), fingerprint("Hi\n> Two\n", "\n"));
}
