//! Charsets, signatures, encryption and `winmail.dat`.

use base64::{Engine, prelude::BASE64_STANDARD};
use encoding_rs::{
    BIG5, EUC_KR, ISO_2022_JP, SHIFT_JIS, UTF_8, WINDOWS_874, WINDOWS_1251, WINDOWS_1252,
};

use super::*;

pub(crate) fn with_body(kind: &str, body: &[u8]) -> Vec<u8> {
    let body = BASE64_STANDARD.encode(body);
    format!("From: dana@home.example\nContent-Type: {kind}\nContent-Transfer-Encoding: base64\n\n{body}\n").into()
}

#[test]
fn windows_labels_decode_in_the_body_and_the_headers() {
    for (label, encoding, text) in [
        ("CP932", SHIFT_JIS, "電源が入りません"),
        ("x-windows-949", EUC_KR, "전원이 안 켜져요"),
        ("ms950", BIG5, "無法開機"),
        ("cp874", WINDOWS_874, "เปิดไม่ติด"),
        ("win-1251", WINDOWS_1251, "Не включается"),
    ] {
        let bytes = encoding.encode(text).0;
        let word = format!("=?{label}?B?{}?=", BASE64_STANDARD.encode(&bytes));
        let headers = format!("Subject: {word}\nReply-To: {word} <lee@home.example>\n");
        let message = read(
            [headers.as_bytes(), &with_body(&format!("text/plain; charset={label}"), &bytes)]
                .concat(),
        )
        .message;
        let content = &message.content;
        assert_eq!(
            [&content.text, &content.subject, content.customer.as_ref().unwrap()],
            [text; 3],
            "{label}"
        );
        assert_eq!(notes(&message), "");
    }
}

#[test]
fn undeclared_and_mislabelled_text_is_read_and_a_guess_is_owned() {
    let german = "Die Tür lässt sich nicht öffnen, schöne Grüße";
    for (kind, encoding, text, is_guess) in [
        ("text/plain", WINDOWS_1252, german, true),
        ("text/plain; charset=utf-8", WINDOWS_1252, german, true),
        ("text/plain; charset=iso-8859-1", UTF_8, german, false),
        ("text/plain; charset=us-ascii", WINDOWS_1251, "Лампа мигает, когда я её включаю", true),
        ("text/plain", ISO_2022_JP, "電源が入りません", true),
    ] {
        let message = read(with_body(kind, &encoding.encode(text).0)).message;
        assert_eq!(
            (message.content.text.as_str(), notes(&message).contains("guessed")),
            (text, is_guess),
            "{kind}"
        );
    }
}

#[test]
fn one_stray_byte_does_not_garble_the_rest() {
    let message = read(with_body(
        "text/plain; charset=utf-8",
        b"Gr\xc3\xbc\xc3\x9fe\nT\xfcr und Schl\xfcssel",
    ))
    .message;
    assert_eq!(message.content.text, "Grüße\nTür und Schlüssel");
}

#[test]
fn a_stray_byte_in_an_encoded_word_is_decoded_once() {
    assert_eq!(read(b"Subject: =?iso-8859-1?Q?T\xfcr?=\n\nHi").message.content.subject, "Tür");
}

#[test]
fn what_cannot_be_decoded_says_so() {
    let message = read(with_body("text/plain; charset=iso-2022-kr", b"\x1b$)C\x0e0!\x0f")).message;
    assert!(notes(&message).contains("lost"), "{message:?}");
}

/// A CMS structure as streaming signers write it, with no lengths and the content in pieces.
fn signed(entity: &[u8]) -> Vec<u8> {
    let oid = |last| [6, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 7, last];
    let pieces = entity.chunks(100).flat_map(|piece| [&[4, piece.len() as u8], piece].concat());
    let cms = [
        &[0x30, 0x80][..],
        &oid(2),
        &[0xa0, 0x80, 0x30, 0x80, 2, 1, 1, 0x31, 0, 0x30, 0x80],
        &oid(1),
        &[0xa0, 0x80, 0x24, 0x80],
        &pieces.collect::<Vec<_>>(),
        &[0; 6],
        &[0xa0, 0x80, 0, 0, 0x31, 0],
        &[0; 6],
    ];
    cms.concat()
}

#[test]
fn a_signed_mail_gives_its_text_and_files() {
    let cms = signed(
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nIt flickers.\n--b\n\
          Content-Type: image/png; name=lamp.png\n\npicture\n--b--\n",
    );
    let raw = with_body("application/pkcs7-mime; smime-type=signed-data; name=smime.p7m", &cms);
    let message = read(&raw).message;
    assert_eq!((message.content.text.as_str(), message.attachments.len()), ("It flickers.", 1));
    assert_eq!(
        attachments::of(&raw),
        [attachments::File { name: "lamp.png".into(), content: "picture".into() }]
    );
}

#[test]
fn an_encrypted_mail_says_so() {
    let armoured = "-----BEGIN PGP MESSAGE-----\n\nhQEMA\n-----END PGP MESSAGE-----";
    for raw in [
        with_body("application/x-pkcs7-mime; smime-type=enveloped-data; name=smime.p7m", b"\x30\x03\x02\x01\x00"),
        with_body("text/plain", armoured.as_bytes()),
        format!("From: a@b.example\nContent-Type: multipart/encrypted; boundary=b\n\n--b\nContent-Type: application/pgp-encrypted\n\nVersion: 1\n--b\nContent-Type: application/octet-stream\n\n{armoured}\n--b--\n").into(),
    ] {
        let mail = read(raw);
        assert!(mail.is_encrypted && mail.message.content.text.starts_with("(This mail is encrypted"), "{mail:?}");
    }
}

/// `winmail.dat` with a body in one property, and a file whose long name is in another.
fn winmail(tag: u32, body: &[u8]) -> Vec<u8> {
    let attribute = |level: u8, id: u32, data: &[u8]| {
        let sum = data.iter().fold(0_u16, |sum, &byte| sum.wrapping_add(byte.into()));
        [
            &[level][..],
            &id.to_le_bytes(),
            &(data.len() as u32).to_le_bytes(),
            data,
            &sum.to_le_bytes(),
        ]
        .concat()
    };
    let list = |tag: u32, value: &[u8]| {
        let numbers = [2, 0x0017_0003, 1, tag, 1, value.len() as u32].map(u32::to_le_bytes);
        [numbers.as_flattened(), value, &[0; 3][..value.len().wrapping_neg() % 4]].concat()
    };
    let name: Vec<u8> = "Rechnung März.txt\0".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let stream = [
        vec![0x78, 0x9f, 0x3e, 0x22, 1, 0],
        attribute(1, 0x0006_9007, &[0xe4, 4, 0, 0, 0, 0, 0, 0]),
        attribute(1, 0x0006_9003, &list(tag, body)),
        attribute(2, 0x0006_9002, &[0; 14]),
        attribute(2, 0x0001_8010, b"RECHNU~1.TXT\0"),
        attribute(2, 0x0006_800f, b"40"),
        attribute(2, 0x0006_9005, &list(0x3707_001f, &name)),
    ];
    stream.concat()
}

const RICH: &str =
    r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}\f0 Gr\'fc\u223?e\par Dana}";

pub(crate) fn wrapped_samples() -> [Vec<u8>; 3] {
    [
        signed(b"Content-Type: text/plain\n\nIt flickers."),
        winmail(0x1013_0102, b"<p>It flickers."),
        winmail(0x1009_0102, &compressed_rtf::encode_rtf(RICH).unwrap()),
    ]
}

#[test]
fn winmail_gives_its_text_and_files() {
    for (tag, body) in [
        (0x1000_001e, b"Gr\xfc\xdfe\nDana\0".to_vec()),
        (0x1013_0102, b"<div>Gr\xfc\xdfe<br>Dana</div>".to_vec()),
        (0x1009_0102, compressed_rtf::compress_rtf(RICH).unwrap()),
    ] {
        let raw = with_body("application/ms-tnef; name=winmail.dat", &winmail(tag, &body));
        assert_eq!(read(&raw).message.content.text, "Grüße\nDana", "{tag:x}");
        assert_eq!(
            attachments::of(&raw),
            [attachments::File { name: "Rechnung März.txt".into(), content: "40".into() }]
        );
    }
}
