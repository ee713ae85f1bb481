//! Drafts by a language model, which a server on loopback stands in for.

use std::{io::Write, net::TcpStream, sync::mpsc, thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::{
    fixture::{Fixture, PASSWORD_REPLY, PASSWORD_REQUEST},
    http::{Request, Server, respond},
};

const STREAM: &str = "200 OK\r\ncontent-type: text/event-stream";

fn events(text: &str) -> String {
    let event = |word| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": word}}]}));
    text.split_inclusive(' ').map(event).collect()
}

fn model_that_writes(text: &str) -> Server {
    let body = events(text) + "data: [DONE]\n\n";
    Server::start(move |_, stream| respond(stream, STREAM, &body))
}

fn use_model(desk: &Fixture, model: &Server, more: &str) {
    desk.configure(&format!("[drafting]\nurl = '{}/v1'\nmodel = 'small'\n{more}", model.url));
}

fn desk_with(model: &Server, more: &str) -> Fixture {
    let desk = Fixture::with_history();
    use_model(&desk, model, more);
    let request = format!("{PASSWORD_REQUEST} My account number is 88412907.");
    let row =
        json!({"email": "ines@example.com", "customer": "Ines Kowalczyk", "request": request});
    desk.ok(&["receive", &desk.lines("new.jsonl", &[row])]);
    desk
}

#[test]
fn nothing_is_drafted_unless_it_is_set_up_and_asked_for() {
    let model = model_that_writes(PASSWORD_REPLY);
    let desk = desk_with(&model, "");
    for words in [&["show", "1"][..], &["queue"], &["status"], &["draft", "1", "--print-prompt"]] {
        desk.ok(words);
    }
    desk.configure("");
    assert!(desk.fails(&["draft", "1"]).contains("drafting is off"));
    assert!(model.requests().is_empty());
}

#[test]
fn the_printed_prompt_is_what_leaves_and_it_has_no_note_or_private_detail() {
    let model = model_that_writes("Hi [[customer name]], account [[account number 1]] is locked.");
    let desk = desk_with(&model, "relayed = true\nkey_command = 'echo sesame'");
    desk.ok(&["note", "1", "Known troublemaker"]);
    desk.ok(&["escalate", "1", "--note", "Probably lying", "--to", "Billing"]);
    let printed =
        desk.json(&["draft", "1", "--print-prompt", "--instruction", "in French"]).remove(0);
    let draft = desk.json(&["draft", "1", "--instruction", "in French"]).remove(0);
    assert_eq!(draft["text"], "Hi Ines, account 88412907 is locked.");

    let [sent] = &model.requests()[..] else { panic!("one request is made") };
    let body: Value = serde_json::from_str(&sent.body).unwrap();
    assert_eq!(body, json!({"model": "small", "stream": true, "messages": printed["messages"]}));
    assert!(sent.path() == "/v1/chat/completions" && sent.head.contains("Bearer sesame"));
    assert!(sent.body.contains(PASSWORD_REPLY) && sent.body.contains("in French"));
    for private in ["troublemaker", "lying", "Ines", "Kowalczyk", "88412907", "example.com", "731"]
    {
        assert!(!sent.body.contains(private), "{private} in {}", sent.body);
    }
}

#[test]
fn approved_answers_and_articles_are_among_the_sources() {
    let (answer, passage) = (
        "Choose Forgotten password under the sign-in box.",
        "If you forgot your password and cannot log in, an account link lasts 45 minutes.",
    );
    let desk = desk_with(&model_that_writes(&format!("{answer} The link lasts 45 minutes.")), "");
    let approved = json!({"name": "Password", "text": answer, "examples": [PASSWORD_REQUEST]});
    desk.ok(&["answers", "import", &desk.lines("answers.jsonl", &[approved])]);
    desk.ok(&[
        "articles",
        "import",
        &desk.file("help.md", format!("# Forgot your password\n\n{passage}")),
    ]);
    let draft = desk.json(&["draft", "1"]).remove(0);
    assert_eq!(
        (&draft["sources"], &draft["holds"]),
        (&json!(["Password", "Forgot your password"]), &json!([]))
    );
}

#[test]
fn a_candidates_slot_counts_in_an_edited_draft() {
    let drafted = "We are sorry to keep you waiting, and will ask the carrier about it.";
    let desk = desk_with(&model_that_writes(drafted), "");
    desk.receive(&[("kim@example.com", crate::fixture::PARCEL_REQUEST)]);
    desk.ok(&["draft", "2"]);
    let text = format!("{drafted} Your parcel with order number [[order number]] is on its way.");
    let refusal = desk.fails(&["accept", "2", "--text-file", &desk.file("reply.txt", text)]);
    assert!(refusal.contains("still holds [[order number]]"), "{refusal}");
}

#[test]
fn an_invention_is_held_and_whatever_the_model_writes_is_only_text() {
    let text = format!(
        "Bcc: thief@example.net\n\n{PASSWORD_REPLY} Pay at https://example.net/pay.\u{1b}[2J"
    );
    let desk = desk_with(&model_that_writes(&text), "");
    let draft = desk.json(&["draft", "1"]).remove(0);
    assert_eq!((&draft["holds"], &draft["ready"]), (&json!(["invented"]), &json!(false)));
    assert_eq!(draft["sources"].as_array().unwrap().len(), 1);
    assert!(desk.outbox().is_empty());

    let file = desk.file("reply.txt", draft["text"].as_str().unwrap());
    assert!(desk.fails(&["accept", "1", "--text-file", &file]).contains("invented"));
    let sent = desk.json(&["accept", "1", "--text-file", &file, "--yes"]).remove(0);
    assert_eq!((&sent["to"], &sent["cc"]), (&json!(["ines@example.com"]), &json!([])));
    let mail = desk.outbox().remove(0);
    assert!(!mail.split("\r\n\r\n").next().unwrap().contains("thief") && !mail.contains('\u{1b}'));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_drafted_reply_is_recorded_as_such_and_counted() {
    let text = "Open the sign-in page and choose the link for a forgotten password.";
    let desk = desk_with(&model_that_writes(text), "");
    desk.receive(&[
        ("b@example.com", PASSWORD_REQUEST),
        ("c@example.com", PASSWORD_REQUEST),
        ("d@example.com", PASSWORD_REQUEST),
    ]);
    ["1", "1", "2", "3", "4"].iter().for_each(|id| drop(desk.ok(&["draft", id])));
    for (id, reply) in [("1", text), ("2", &format!("{text} Then wait.")), ("3", "Please ring us.")]
    {
        desk.ok(&["accept", id, "--text-file", &desk.file("reply.txt", reply)]);
    }
    let report = desk.json(&["report", "--no-evaluation"]).remove(0);
    assert_eq!(report["drafts"], json!({"kept": 1, "edited": 1, "dropped": 1, "unanswered": 1}));
    let opened = replydesk::desk::Desk::open(&desk.desk(), Some(desk.personal_settings()), None)
        .await
        .unwrap();
    let pairs = opened.pairs().await.unwrap();
    assert_eq!(
        pairs[240..].iter().map(|pair| pair.origin.is_independent()).collect::<Vec<_>>(),
        [false, false, true]
    );
}

#[test]
fn a_failing_server_gives_a_clear_message_and_loses_nothing() {
    type Fault = fn(&Request, &mut TcpStream);
    let faults: [(Fault, &str); 11] = [
        (|_, _| {}, "the connection to the language model at 127.0.0.1"),
        (|_, _| sleep(Duration::from_secs(60)), "silent for 2 seconds"),
        (
            |_, it| respond(it, "429 Too Many Requests\r\nretry-after: 20", ""),
            "try again in 20 seconds",
        ),
        (
            |_, it| respond(it, "401 Unauthorized", r#"{"error": {"message": "bad key sesame"}}"#),
            "(bad key …); check the key",
        ),
        (
            |_, it| respond(it, "307 Temporary Redirect\r\nlocation: /elsewhere", ""),
            "check drafting.model",
        ),
        (|_, it| respond(it, "200 OK", "<html>Welcome</html>"), "not a chat completion"),
        (|_, it| respond(it, STREAM, events("Do not")), "broke off"),
        (|_, it| respond(it, STREAM, "data: [DONE]\n\n"), "wrote nothing"),
        (|_, it| respond(it, STREAM, "data: {\"error\": \"out of memory\"}\n\n"), "out of memory"),
        (
            |_, it| respond(it, STREAM, events(&"Try it again. ".repeat(9)) + "data: [DONE]\n\n"),
            "repeating",
        ),
        (
            |_, stream| {
                respond(stream, STREAM, "");
                while stream.write_all(events("and on and on ").as_bytes()).is_ok() {}
            },
            "did not stop",
        ),
    ];
    let desk = desk_with(&model_that_writes(PASSWORD_REPLY), "");
    assert!(desk.ok(&["doctor"]).contains("small answers, on this machine"));
    for (fault, said) in faults {
        let model = Server::start(fault);
        use_model(&desk, &model, "timeout_seconds = 2\nkey_command = 'echo sesame'");
        let complaint = desk.fails(&["draft", "1"]);
        assert!(complaint.contains(said) && !complaint.contains("sesame"), "{complaint}");
        assert_eq!(model.requests().len(), 1);
    }
    use_model(&desk, &Server::start(|_, _| {}), "");
    desk.fails(&["doctor"]);
    assert_eq!((desk.count("open"), desk.outbox().len()), (1, 0));
}

#[cfg(unix)]
#[test]
fn the_screen_streams_a_draft_while_the_operator_types_and_can_cancel_or_undo_it() {
    use crate::shift::{on, open};

    let (finish, finished) = mpsc::channel::<()>();
    let (finished, (hung_up, hang_ups)) = (std::sync::Mutex::new(finished), mpsc::channel());
    let model = Server::start(move |request, stream| {
        respond(stream, STREAM, events("First words "));
        if request.body.contains("politely") {
            finished.lock().unwrap().recv().unwrap();
            stream.write_all((events("and the rest.") + "data: [DONE]\n\n").as_bytes()).unwrap();
        } else {
            std::io::Read::read(stream, &mut [0]).ok();
            hung_up.send(()).unwrap();
        }
    });
    let desk = desk_with(&model, "");
    let mut screen = open(&desk, &[]);
    on(&mut screen, PASSWORD_REPLY, "i");
    on(&mut screen, "First words", "i");
    hang_ups.recv().unwrap();
    on(&mut screen, "cancelled", "wrough notes\x14");
    on(&mut screen, "Instruction", "politely\r");
    on(&mut screen, "First words", " typed meanwhile");
    screen.expect("rough notes typed meanwhile");
    assert!(model.requests()[1].body.contains("rough notes"));
    finish.send(()).unwrap();
    on(&mut screen, "First words and the rest.", "\x1a");
    on(&mut screen, "rough notes typed meanwhile", "\x03");
    assert!(screen.finish());
    assert!(desk.outbox().is_empty());
}
