//! Folder names as IMAP writes them: the modified UTF-7 of RFC 3501, section 5.1.3.

use base64::{
    Engine,
    alphabet::IMAP_MUTF7,
    engine::{GeneralPurpose, general_purpose::NO_PAD},
};

const BASE64: GeneralPurpose = GeneralPurpose::new(&IMAP_MUTF7, NO_PAD);

fn encode(name: &str) -> String {
    let is_plain = |unit: &u16| (0x20..0x7f).contains(unit);
    let units: Vec<u16> = name.encode_utf16().collect();
    let run = |run: &[u16]| match is_plain(&run[0]) {
        true => String::from_utf16_lossy(run).replace('&', "&-"),
        false => {
            let bytes: Vec<u8> = run.iter().flat_map(|unit| unit.to_be_bytes()).collect();
            format!("&{}-", BASE64.encode(bytes))
        }
    };
    units.chunk_by(|one, next| is_plain(one) == is_plain(next)).map(run).collect()
}

fn decode(name: &str) -> Option<String> {
    let mut runs = name.split('&');
    let mut text = runs.next()?.to_owned();
    for run in runs {
        let (coded, plain) = run.split_once('-')?;
        let bytes = BASE64.decode(coded).ok()?;
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
        text += &if coded.is_empty() { "&".to_owned() } else { String::from_utf16(&units).ok()? };
        text += plain;
    }
    (encode(&text) == name).then_some(text)
}

/// What the server calls a folder, given its name as people read it or as the server writes it.
pub fn for_server(name: &str) -> String {
    if decode(name).is_some() { name.to_owned() } else { encode(name) }
}

/// What people call a folder.
pub fn for_people(name: &str) -> String {
    decode(name).unwrap_or_else(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_name_may_be_given_either_way() {
        for (name, wire) in [("Envoyés", "Envoy&AOk-s"), ("R&D", "R&-D"), ("台北", "&U,BTFw-")] {
            assert_eq!([for_server(name), for_server(wire), for_people(wire)], [wire, wire, name]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_name_reads_back(name in "[a&é😀 -]{0,12}") {
            prop_assert!(encode(&name).is_ascii());
            prop_assert_eq!(decode(&encode(&name)), Some(name));
        }
    }
}
