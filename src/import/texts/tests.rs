use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use tempfile::TempDir;

use super::*;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn canned(name: &str, content: &str) -> (Vec<String>, Vec<String>, usize) {
    let texts = canned_replies(folder(&[(name, content)]).path(), &TextOptions::default());
    let found = texts
        .found
        .iter()
        .map(|(_, it)| format!("{}|{}|{}", it.name, it.text, it.examples.join(";")));
    (
        found.collect(),
        texts.skipped.iter().map(|it| it.reason.to_string()).collect(),
        texts.withheld,
    )
}

#[test]
fn each_systems_export_gives_the_same_reply() {
    for (file, content) in [
        ("a.csv", "Our macros\n\nTitle;Content;active\nLate refund;\"<p>Hi,</p><p>Sorry &amp; thanks.</p>\";true\nOld;Gone;false\n"),
        ("a.txt", "name\ttext\tactive\nLate refund\t\"Hi,\n\nSorry & thanks.\"\t\nOld\tGone\tno\n"),
        ("a.json", r#"{"macros":[{"title":"Late refund","actions":[{"field":"comment_value","value":["channel:all","Hi,\n\nSorry & thanks."]}]},
            {"title":"Note","actions":[{"field":"comment_value","value":"Fraud?"},{"field":"comment_mode_is_public","value":"false"}]}]}"#.replace('\n', "").as_str()),
        ("a.json", r#"[{"title":"Late refund","content":"Hi, Sorry","content_html":"<div>Hi,<br><br>Sorry &amp; thanks.</div>"},{"name":"Old","text":"x","active":false}]"#),
    ] {
        assert_eq!(canned(file, content), (vec!["Late refund|Hi,\n\nSorry & thanks.|".into()], vec![], 1), "{content}");
    }
    assert_eq!(
        canned("billing/late-refund.md", "Hi {{ticket.requester.first_name}},\r\n\r\n**Sorry**.").0,
        ["billing / late refund|Hi {{ticket.requester.first_name}},\n\nSorry.|"]
    );
}

#[test]
fn examples_are_texts_or_requests_and_a_bad_record_costs_only_itself() {
    let lines = r#"{"name":"A","text":"Use <b>x</b>","examples":["one",{"subject":"s","request":"two"}]}
{"name":"B","text":" "}
{"name":"#;
    let (found, skipped, _) = canned("a.jsonl", lines);
    assert_eq!((found, skipped.len()), (vec!["A|Use <b>x</b>|one;s\ntwo".to_owned()], 2));
    assert!(canned("a.csv", "id,words\n1,Hello\n").1[0].contains("--text"));
}

#[test]
fn a_page_has_its_title_and_address_however_it_states_them() {
    let site = folder(&[
        (
            "a.md",
            "---\ntitle: \"Reset it\"\nurl: https://example.com/reset\n---\nHold [the button](/button):\n\n1. Press\n2. Wait",
        ),
        (
            "b.html",
            "<title>Pair it | Help</title><link rel=canonical href='https://example.com/pair'><nav>Home</nav><main><h1>Pair it</h1><p>Open Settings.</main>",
        ),
        ("c.txt", "Charge it\nURL: https://example.com/charge\n\nUse the cable."),
        ("d e/index.md", "# Clean it\n\nUse a cloth."),
        ("draft.md", "---\ndraft: true\n---\nSoon."),
        ("logo.png", "\0"),
    ]);
    let base = "https://example.com/help".parse().unwrap();
    let texts = help_pages(site.path(), Some(&base), &TextOptions::default());
    let found = texts.found.iter().map(|(_, it)| [&it.title, it.url.as_ref().unwrap(), &it.text]);
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            [
                "Reset it",
                "https://example.com/reset",
                "Hold the button (https://example.com/button):\n1. Press\n2. Wait"
            ],
            ["Pair it", "https://example.com/pair", "Open Settings."],
            ["Charge it", "https://example.com/charge", "Use the cable."],
            ["Clean it", "https://example.com/help/d%20e/", "Use a cloth."],
        ]
    );
    assert_eq!((texts.skipped.len(), texts.withheld), (0, 1));
}

#[test]
fn front_matter_withholds_a_page_as_a_column_does_a_row() {
    for mark in ["published: false", "internal: true", "draft = true"] {
        let page = format!("---\n{mark}\n---\nRefund without asking.");
        assert_eq!(canned("a.md", &page), (vec![], vec![], 1), "{mark}");
        let texts = help_pages(folder(&[("a.md", &page)]).path(), None, &TextOptions::default());
        assert_eq!((texts.found.len(), texts.withheld), (0, 1), "{mark}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..Default::default() })]

    #[test]
    fn any_page_is_read_or_reported(content in "(---|url:|é|\n| |# |<h1>|</h1>|\\[a\\]\\(b\\)|- |http://x.y|\t|text){0,14}") {
        let site = folder(&["a.md", "b.html"].map(|name| (name, content.as_str())));
        let texts = help_pages(site.path(), None, &TextOptions::default());
        prop_assert_eq!(texts.found.len() + texts.skipped.len(), 2);
        prop_assert!(texts.found.iter().all(|(_, page)| !page.title.is_empty() && !page.text.is_empty()));
    }
}
