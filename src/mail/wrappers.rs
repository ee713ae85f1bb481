//! Opens what hides a message's text from the parser: an opaque S/MIME signature, and `winmail.dat`.

use mail_parser::{
    Attribute, ContentType, Header, HeaderName, HeaderValue, Message, MessagePart, MimeHeaders,
    PartType,
};
use yasna::{ASN1Result, BERReader, BERReaderSeq, Tag};

use super::{
    charsets::{self, Decoding},
    parts::{body, tree},
    tnef,
};

/// RFC 5652's `id-signedData`.
const SIGNED_DATA: [u64; 7] = [1, 2, 840, 113_549, 1, 7, 2];

/// A signed mail may hold `winmail.dat`, and may be signed again by a gateway.
const MOST_LAYERS: usize = 4;

/// What opening a message found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Opened {
    /// Its text or its attachments are not what the parser first gave.
    pub is_changed: bool,
    pub decoding: Decoding,
    pub is_encrypted: bool,
}

/// Decodes a message's text rightly, and puts each wrapper's contents in the wrapper's place.
pub(super) fn open(mail: &mut Message) -> Opened {
    let mut opened = Opened::default();
    open_layers(mail, MOST_LAYERS, &mut opened);
    opened
}

fn open_layers(mail: &mut Message, layers: usize, opened: &mut Opened) {
    if let Some(decoding) = charsets::repair(mail) {
        (opened.is_changed, opened.decoding) = (true, opened.decoding.max(decoding));
    }
    opened.is_encrypted |= mail.parts.iter().any(is_pgp);
    for id in if layers > 0 { mail.attachments.clone() } else { Vec::new() } {
        let Some(part) = mail.parts.get_mut(id as usize) else { continue };
        if let PartType::Message(inner) = &mut part.body {
            let was_encrypted = opened.is_encrypted;
            open_layers(inner, layers - 1, opened);
            opened.is_encrypted = was_encrypted;
            continue;
        }
        if is_smime(part) {
            let signed = signed_content(part.contents());
            let Some(mut inner) = signed.as_deref().and_then(|entity| tree(entity).ok()) else {
                opened.is_encrypted |=
                    part.attachment_name().is_none_or(|name| name == "smime.p7m");
                continue;
            };
            open_layers(&mut inner, layers - 1, opened);
            graft(mail, inner.into_owned());
        } else if let Some(contents) = tnef::read(part.contents()) {
            if contents == tnef::Contents::default() {
                continue;
            }
            add_contents(mail, contents);
        } else {
            continue;
        }
        mail.attachments.retain(|&other| other != id);
        opened.is_changed = true;
    }
}

fn is_pgp(part: &MessagePart) -> bool {
    let armoured = |text: &str| text.trim_start().starts_with("-----BEGIN PGP MESSAGE-----");
    part.is_content_type("multipart", "encrypted")
        || matches!(&part.body, PartType::Text(text) if armoured(text) && part.attachment_name().is_none())
}

fn is_smime(part: &MessagePart) -> bool {
    ["pkcs7-mime", "x-pkcs7-mime"].iter().any(|kind| part.is_content_type("application", kind))
        && part.attachment_name().is_none_or(|name| name.starts_with("smime."))
        || part.attachment_name() == Some("smime.p7m")
}

/// The entity inside a CMS `SignedData`. The signature is not checked, as no From line is.
fn signed_content(cms: &[u8]) -> Option<Vec<u8>> {
    /// A sequence of a type's identifier and, under an explicit tag, a value of that type.
    fn typed<T>(
        reader: BERReader,
        value: impl FnOnce(&[u64], BERReader) -> ASN1Result<T>,
    ) -> ASN1Result<T> {
        reader.read_sequence(|fields| {
            let kind = fields.next().read_oid()?;
            fields.next().read_tagged(Tag::context(0), |inner| value(kind.components(), inner))
        })
    }
    let signed_data = |fields: &mut BERReaderSeq| {
        let (_version, _digests) = (fields.next().read_der()?, fields.next().read_der()?);
        let content = typed(fields.next(), |_, content| content.read_bytes())?;
        while fields.read_optional(|certificates| certificates.read_der())?.is_some() {}
        Ok(content)
    };
    let content = yasna::parse_ber(cms, |whole| {
        typed(whole, |kind, value| match kind == SIGNED_DATA {
            true => value.read_sequence(|fields| signed_data(fields)).map(Some),
            false => value.read_der().map(|_| None),
        })
    });
    content.ok().flatten()
}

/// Adds another message's bodies and attachments to a message's own.
fn graft<'a>(mail: &mut Message<'a>, inner: Message<'a>) {
    let first = mail.parts.len() as u32;
    mail.text_body.extend(inner.text_body.iter().map(|id| first + id));
    mail.html_body.extend(inner.html_body.iter().map(|id| first + id));
    mail.attachments.extend(inner.attachments.iter().map(|id| first + id));
    mail.parts.extend(inner.parts);
}

fn add_contents(mail: &mut Message, contents: tnef::Contents) {
    // Outlook usually repeats the text outside.
    if body(mail).trim().is_empty() {
        mail.text_body.push(mail.parts.len() as u32);
        mail.parts
            .push(MessagePart { body: PartType::Text(contents.text.into()), ..Default::default() });
    }
    for (name, bytes) in contents.files {
        let name = Attribute { name: "name".into(), value: name.into() };
        let kind = ContentType {
            c_type: "application".into(),
            c_subtype: Some("octet-stream".into()),
            attributes: Some(vec![name]),
        };
        let headers = vec![Header {
            name: HeaderName::ContentType,
            value: HeaderValue::ContentType(kind),
            offset_field: 0,
            offset_start: 0,
            offset_end: 0,
        }];
        mail.attachments.push(mail.parts.len() as u32);
        mail.parts.push(MessagePart {
            headers,
            body: PartType::Binary(bytes.into()),
            ..Default::default()
        });
    }
}
