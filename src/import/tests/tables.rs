use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;
use crate::records::Inquiry;

fn read_file(name: &str, bytes: impl AsRef<[u8]>) -> Found {
    read_files(&[(name, bytes)], &Options::default())
}

/// A workbook with one sheet, whose cells are all text.
fn workbook(rows: &[&[&str]]) -> Vec<u8> {
    let cell = |text: &&str| format!("<c t='inlineStr'><is><t>{text}</t></is></c>");
    let row = |row: &&[&str]| format!("<row>{}</row>", row.iter().map(cell).collect::<String>());
    let sheet = format!(
        "<worksheet><sheetData>{}</sheetData></worksheet>",
        rows.iter().map(row).collect::<String>()
    );
    let relation = |kind, target| {
        format!(
            "<Relationships><Relationship Id='r' Target='{target}' Type='http://schemas.openxmlformats.org/\
             officeDocument/2006/relationships/{kind}'/></Relationships>"
        )
    };
    zipped(&[
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml").as_str()),
        ("xl/workbook.xml", "<workbook><sheets><sheet name='A' r:id='r'/></sheets></workbook>"),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/a.xml")),
        ("xl/worksheets/a.xml", &sheet),
    ])
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_pair() {
    let utf16 = "\u{feff}Date\tBody\tReply\r\n2024-02-01\tÖl, bitte\tJa\r\n".encode_utf16();
    let object =
        json!({"created_at": "1 Feb 2024", "question": "<p>Öl, bitte</p>", "answer": "Ja"});
    let files: [(&str, Vec<u8>); 8] = [
        ("a.csv", "date,request,response\n2024-02-01,\"Öl, bitte\",Ja".into()),
        (
            "b.csv",
            "\u{feff}Tickets, all\r\n;;\r\nDatum;Frage;Antwort\r\n01.02.2024;Öl, bitte;Ja\r\n"
                .into(),
        ),
        (
            "c.csv",
            "date,body,answer\r01/02/2024, \"Öl, bitte\", Ja\r25/02/2024,Unanswered,\r".into(),
        ),
        ("d.tsv", utf16.flat_map(u16::to_le_bytes).collect()),
        ("e.json", json!([object]).to_string().into()),
        ("f.json", serde_json::to_vec_pretty(&json!({"count": 1, "data": [object]})).unwrap()),
        ("g.json", serde_json::to_vec_pretty(&object).unwrap()),
        (
            "h.xlsx",
            workbook(&[&["Report"], &["Date", "Body", "Reply"], &["45323", "Öl, bitte", "Ja"]]),
        ),
    ];
    for (name, bytes) in files {
        let found = read_file(name, bytes);
        assert_eq!(
            (found.texts(), &found.faults),
            (vec!["Öl, bitte => Ja".into()], &vec![]),
            "{name}"
        );
        assert_eq!(found.request(0).content.date, "2024-02-01T00:00Z".parse().ok(), "{name}");
    }
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let table = b"date,asked,said\n01/02/2024,\xd6l,Ja\n";
    let mut options = Options::default();
    let fault = |options: &Options| read_files(&[("a.csv", table)], options).faults.concat();
    assert!(fault(&options).contains(r#""date", "asked", "said"; name it with --request"#));
    options.columns = vec![(Column::Text, "asked".into()), (Column::Response, "Said".into())];
    assert!(fault(&options).contains("--encoding"));
    options.encoding = Some(encoding_rs::WINDOWS_1252);
    assert!(fault(&options).contains("--date-order"));
    options.date_order = Some(DateOrder::MonthFirst);
    assert_eq!(read_files(&[("a.csv", table)], &options).texts(), ["Öl => Ja"]);
}

#[test]
fn messages_are_threaded_by_their_parents_within_each_file() {
    let table =
        |ask| format!("id,inbound,text,parent_id\n2,False,@dana Restart.,1.0\n1,True,{ask},\n");
    let found =
        read_files(&[("a.csv", table("Stuck")), ("b.csv", table("Slow"))], &Options::default());
    assert_eq!(found.texts(), ["Stuck => Restart.", "Slow => Restart."]);
}

#[test]
fn a_note_is_private_under_any_heading_that_says_so() {
    let table = "Ticket,Role,Is internal note?,Text\n1,Customer,no,Stuck\n1,Agent,x,Liar\n1,Agent,,Restart.";
    assert_eq!(read_file("a.csv", table).texts(), ["Stuck => Restart."]);
}

#[test]
fn a_zendesk_ticket_gives_its_public_replies() {
    let comment =
        |author, public, body| json!({"author_id": author, "public": public, "body": body});
    let ticket = json!({
        "id": 7, "subject": "Lamp", "description": "It flickers.", "requester_id": 1, "collaborator_ids": [3],
        "comments": [
            comment(1, true, "It flickers."), comment(-1, true, "Received."), comment(1, true, "And hums."),
            comment(2, false, "A known fault."), comment(2, true, "Tighten it."),
            comment(3, true, "Mine too."), comment(2, true, "Likewise."),
        ],
    });
    for text in [ticket.to_string(), json!({"tickets": [ticket]}).to_string()] {
        let found = read_file("export.json", text);
        assert_eq!(
            found.texts(),
            ["It flickers.\n\nAnd hums. => Tighten it.", "+Mine too. => Likewise."]
        );
        assert_eq!(found.request(0).content.subject, "Lamp");
        assert_eq!(found.left_out, [LeftOut::Private; 2]);
    }
}

#[test]
fn zammad_articles_give_their_public_replies() {
    let article = |ticket, sender, internal, body| {
        json!({"ticket_id": ticket, "sender": sender, "internal": internal, "body": body, "type": "note",
               "content_type": "text/html", "from": "Dana Ruiz <dana@home.example>"})
    };
    let articles = json!([
        article(1, "Customer", false, "It <b>flickers</b>."),
        article(2, "Customer", false, "Another ticket."),
        article(1, "System", false, "Received."),
        article(1, "Agent", true, "A known fault."),
        article(1, "Agent", false, "Tighten it.<blockquote>It flickers.</blockquote>"),
    ]);
    let found = read_file("articles.json", articles.to_string());
    assert_eq!(found.texts(), ["It flickers. => Tighten it."]);
    assert_eq!(found.request(0).content.email.as_deref(), Some("dana@home.example"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn an_export_reads_back_and_holds_no_formula(
        texts in prop::array::uniform4("[-=+@'\"a][-=+@'\",;a\t\n ]{0,6}a|<p>a</p>"),
        flags: [bool; 2],
        is_csv: bool,
    ) {
        let [id, subject, text, response] = texts;
        let date = Timestamp::from_second(1_700_000_000).ok();
        let inquiry = Inquiry { source_id: Some(id), date, subject, text, follow_up: flags[0], ..Inquiry::default() };
        let line = export::Line::new(&inquiry, &response, flags[1]);
        let text = if is_csv { format!("{}\n{}", export::CSV_HEADING, line.csv()) } else { json!(line).to_string() };

        let found = read_file(if is_csv { "a.csv" } else { "a.jsonl" }, &text);
        let [Record::Pair { request, reply, needs_quotes }] = &found.records[..] else { panic!("{found:?}") };
        prop_assert_eq!((&request.content, &reply.content.text), (&inquiry, &response));
        prop_assert_eq!(*needs_quotes, flags[1]);
        if is_csv {
            let row = csv::Reader::from_reader(text.as_bytes()).records().next().unwrap().unwrap();
            prop_assert!(!row.iter().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
        }
    }
}
