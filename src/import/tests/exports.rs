//! Tables and ticket exports whose plain reading would teach the wrong thing. All are model-written.

use serde_json::json;

use super::*;

fn read_table(table: &str) -> Found {
    read_files(&[("a.csv", table)], &Options::default())
}

#[test]
fn jiras_replies_are_its_agents_comments() {
    let found = read_table(
        "Zusammenfassung;Vorgangsschlüssel;Lösung;Autor;Autor-ID;Beschreibung;Kommentar;Kommentar;Kommentar\n\
         Lampe;H-1;Fertig;Dana;7a;Sie flackert.;\"13.03.2025 09:00;7a;Und summt.\";\"13.03.2025 10:00;9b;[~accountid:3c] Deiner?\";\"13.03.2025 11:00;9b;Festdrehen; dann testen.\"\n",
    );
    assert_eq!(found.texts(), ["Sie flackert.\n\nUnd summt. => Festdrehen; dann testen."]);
    assert!(found.notices[0].contains("internal comments"));
}

#[test]
fn jiras_customers_are_not_taken_for_agents_when_only_ids_name_them() {
    let found = read_table(
        "Summary,Issue key,Reporter,Description,Comment\nLamp,H-1,Dana Ruiz,It flickers.,13/Mar/25 9:00 AM;5b10ac8d;Any news?\n",
    );
    assert_eq!(found.texts(), [""; 0]);
}

#[test]
fn a_column_of_labels_or_times_is_no_reply() {
    let found =
        read_table("Description,Resolution\nIt flickers.,Fixed\nIt hums.,Cannot Reproduce\n");
    assert!(
        found.records.is_empty()
            && found.faults[0].contains(r#""Resolution" has only values such as "Fixed""#),
        "{found:?}"
    );
    let found = read_table(
        "Issue,Description,First Response,Solution\n17,It flickers.,2025-03-04 09:12,Tighten it.\n",
    );
    assert_eq!(found.texts(), ["It flickers. => Tighten it."]);
}

#[test]
fn a_databases_null_is_no_reply() {
    let found = read_table("question,answer\nOpen?,Yes.\nPrice?,NULL\n");
    assert_eq!(found.texts(), ["Open? => Yes."]);
    assert_eq!(found.left_out, [LeftOut::Unanswered]);
}

#[test]
fn a_pair_with_an_empty_list_of_comments_is_no_empty_ticket() {
    let row = json!({"question": "Open?", "answer": "Yes.", "comments": []});
    let found = read_files(&[("a.jsonl", row.to_string())], &Options::default());
    assert_eq!(found.texts(), ["Open? => Yes."]);
}

#[test]
fn no_guess_rejects_every_row() {
    assert_eq!(read_table("Question,Answer,Data\nOpen?,Yes.,blob\n").texts(), ["Open? => Yes."]);
    let table = "Ticket,Role,Sender,Internal reference,Text\n1,Buyer,customer,A7,Stuck\n1,Engineer,agent,A7,Restart.\n";
    assert_eq!(read_table(table).texts(), ["Stuck => Restart."]);
}

#[test]
fn dates_are_found_by_their_values() {
    let row = json!({"q_no": 45000, "birthday": "1990-01-13", "answered": "2025-03-20 10:00", "posted": "2025-03-14 09:30", "question": "Open?", "answer": "Yes."});
    let found = read_files(&[("a.jsonl", row.to_string())], &Options::default());
    assert_eq!(found.request(0).content.date, "2025-03-14T09:30Z".parse().ok());
    assert!(found.notices[0].contains("\"posted\""));
    assert_eq!(found.request(0).former.as_ref().unwrap().content.date, None);
    let found = read_table("question,answer,posted\nOpen?,Yes.,01/02/2025 09:30\n");
    assert_eq!((found.request(0).content.date, found.notices.len()), (None, 2));
}

#[test]
fn outlooks_csv_is_threaded_by_what_its_replies_quote() {
    let heading =
        "Betreff,Text,Von: (Name),Von: (Adresse),Von: (Typ),An: (Name),An: (Adresse),An: (Typ)\n";
    let quote = |text| {
        format!(
            "\n\nVon: Dana <dana@home.example>\nGesendet: 4. März 2025 09:12\nAn: Hilfe\nBetreff: Lampe\n\n{text}"
        )
    };
    let ask = |subject, text: &str| {
        format!("{subject},\"{text}\",Dana,dana@home.example,SMTP,Hilfe,/o=Shop/cn=hilfe,EX\n")
    };
    let answer = |text: String| {
        format!("AW: Lampe,\"{text}\",Ana Lund,/o=Shop/cn=ana,EX,Dana,dana@home.example,SMTP\n")
    };
    let inbox =
        [heading.into(), ask("AW: Lampe", "Hilft nicht."), ask("Lampe", "Sie flackert.")].concat();
    let sent = [
        heading.into(),
        answer(format!("Festdrehen.{}", quote("Sie flackert."))),
        answer(format!("Wir tauschen.{}", quote("Hilft nicht."))),
    ]
    .concat();
    let found = read_files(&[("in.csv", inbox), ("out.csv", sent)], &Options::default());
    assert_eq!(found.texts(), ["Sie flackert. => Festdrehen.", "+Hilft nicht. => Wir tauschen."]);
}

#[test]
fn outlooks_columns_may_be_rearranged() {
    let table = "To: (Address),To: (Name),From: (Address),From: (Name),Body,Subject\nhelp@shop.example,Shop,dana@home.example,Dana,Dim.,Lamp\n";
    let found = read_files(
        &[("a.csv", table)],
        &Options { purpose: Purpose::Requests, ..Options::default() },
    );
    assert_eq!(
        (found.texts(), found.request(0).content.email.as_deref()),
        (vec!["Dim.".into()], Some("dana@home.example"))
    );
}

#[test]
fn zammads_calls_suppliers_and_signatures_are_not_learned() {
    let article = |sender, kind, from, to, body| json!({"ticket_id": 1, "sender": sender, "type": kind, "internal": false, "from": from, "to": to, "body": body, "content_type": "text/html"});
    let (dana, desk, works) = ("dana@home.example", "help@shop.example", "rma@works.example");
    let articles = json!([
        article("Customer", "email", dana, desk, "It flickers."),
        article("Agent", "phone", "Ana", "", "No answer."),
        article("Agent", "email", desk, works, "Another dud."),
        article("Customer", "email", works, desk, "Send it back."),
        article("Agent", "email", desk, works, "At your cost."),
        article(
            "Agent",
            "email",
            desk,
            dana,
            "We will replace it.<div data-signature=\"true\">Ana, Shop</div>"
        ),
    ]);
    assert_eq!(
        read_files(&[("a.json", articles.to_string())], &Options::default()).texts(),
        ["It flickers. => We will replace it."]
    );
}

#[test]
fn zendesks_merge_notices_and_passers_by_are_not_agents() {
    let comment =
        |author, via, body| json!({"author_id": author, "public": true, "via": via, "body": body});
    let ticket = json!({"id": 7, "requester_id": 1, "assignee_id": 2, "comments": [
        comment(1, json!({}), "It flickers."),
        comment(2, json!({"source": {"rel": "merge"}}), "Anfrage 8 wurde zusammengeführt."),
        comment(2, json!({}), "Tighten it."),
        comment(1, json!({}), "Still."),
        comment(5, json!({"channel": "email"}), "Mine does that too."),
    ]});
    assert_eq!(
        read_files(&[("a.json", ticket.to_string())], &Options::default()).texts(),
        ["It flickers. => Tighten it."]
    );
}

#[test]
fn a_tables_replies_lose_their_history_and_footer() {
    let notice = "Ez az üzenet bizalmas, és kizárólag a címzett részére készült, ezért kérjük, hogy másnak ne adja tovább.";
    let history = "Feladó: Dana <dana@home.example>\nElküldve: 2025. március 4. 9:12\nCímzett: Ana\nTárgy: Lámpa\n\nVillog.";
    let rows = (0..3).map(|n| {
        format!("Villog {n},\"Húzza meg a {n}. csavart.\n\nAna\n\n{notice}\n\n{history}\"\n")
    });
    let found = read_table(&format!("question,answer\n{}", rows.collect::<String>()));
    assert_eq!(found.texts()[0], "Villog 0 => Húzza meg a 0. csavart.\n\nAna");
}
