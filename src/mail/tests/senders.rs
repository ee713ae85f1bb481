//! Whose mail it is: behind a forward, a rule or a form.

use super::*;

const REMARK: &str = "Be firm, she always wants a discount.";
const WORDS: &str = "The lamp flickers.\n\nDana";

fn from_ana(subject: &str, rest: &str) -> Mail {
    read(format!(
        "From: Ana Lund <ana@shop.example>\nTo: help@shop.example\nSubject: {subject}\n{rest}\n"
    ))
}

#[track_caller]
fn is_danas(mail: Mail, form: &str) {
    let request = mail.into_request().message;
    let content = &request.content;
    assert_eq!(content.email.as_deref(), Some("dana@home.example"), "{form}");
    assert_eq!(content.text, WORDS, "{form}");
    assert!(["Lamp", ""].contains(&content.subject.as_str()), "{form}: {}", content.subject);
    assert!(notes(&request).contains(REMARK) && request.envelope.is_relayed, "{form}");
    assert!(request.envelope.to.is_empty() && request.envelope.cc.is_empty(), "{form}");
}

#[test]
fn a_forward_in_any_clients_form_is_the_customers() {
    let dana = "Dana Ruiz <dana@home.example>";
    for (prefix, block) in [
        ("Fwd", format!("---------- Forwarded message ---------\nFrom: {dana}\nDate: Tue, 4 Mar 2025 at 09:12\nSubject: Lamp\nTo: Ana <ana@shop.example>")),
        ("FW", "-----Original Message-----\nFrom: Dana Ruiz [mailto:dana@home.example]\nSent: 4 March 2025 09:12\nTo: Ana Lund\nSubject: Lamp".into()),
        ("WG", "________________________________\n*Von:* Ruiz, Dana <dana@home.example<mailto:dana@home.example>>\n*Gesendet:* 4. März 2025 09:12\n*An:* Ana\n*Betreff:* Lamp".into()),
        ("Fwd", format!("-------- Forwarded Message --------\nSubject: \tLamp\nDate: \tTue, 4 Mar 2025 09:12:00 +0100\nFrom: \t{dana}\nTo: \tana@shop.example")),
        ("TR", format!("De : {dana}\n\nEnvoyé : mardi 4 mars 2025 09:12\n\nÀ : Ana\n\nObjet : Lamp")),
        ("Fwd", format!("----- Forwarded message from {dana} -----\n\nDate: Tue, 4 Mar 2025 09:12:00 +0000\nFrom: {dana}\nTo: ana@shop.example,\n\tbo@shop.example\nSubject: Lamp")),
        ("Fw", format!("   ----- Forwarded Message ----- From: {dana}To: Ana <ana@shop.example>Sent: Tuesday, 4 March 2025 at 09:12 AMSubject: Lamp")),
        ("转发", format!("发件人：{dana}\n发送时间：2025年3月4日 9:12\n收件人：Ana\n主题：Lamp")),
        ("Trs", format!("Dari: {dana}\nDikirim: Selasa, 04 Maret 2025 09.12\nKepada: Ana\nSubjek: Lamp")),
        ("הועבר", format!("מאת: {dana}\nנשלח: 4 מרץ 2025 09:12\nאל: Ana\nנושא: Lamp")),
        ("Fwd", format!("On 4 March 2025 at 09:12, {dana} wrote:")),
    ] {
        is_danas(from_ana(&format!("{prefix}: Lamp"), &format!("\n{REMARK}\n\n{block}\n\n{WORDS}")), &block);
    }
}

#[test]
fn a_remark_under_a_quoted_forward_or_in_its_subject_stays_inside() {
    let quoted = "Begin forwarded message:\n\n> From: Dana Ruiz <dana@home.example>\n> Subject: Lamp\n\
        > Date: 4 March 2025 at 09:12:00 GMT\n>\n> The lamp flickers.\n>\n> Dana";
    is_danas(from_ana("Fwd: Lamp (a pest)", &format!("\n{quoted}\n\n{REMARK}")), quoted);
}

#[test]
fn a_forward_of_a_colleagues_forward_is_still_the_customers() {
    let block = |from| format!("From: {from}\nSent: 4 March 2025 09:12\nTo: Ana\nSubject: Lamp");
    let (bo, dana) = (block("Bo <bo@shop.example>"), block("Dana <dana@home.example>"));
    is_danas(
        from_ana("FW: Lamp", &format!("\nYours.\n\n{bo}\n\n{REMARK}\n\n{dana}\n\n{WORDS}")),
        "twice",
    );
}

#[test]
fn an_attached_mail_is_the_customers() {
    for kind in ["message/rfc822", "application/octet-stream; name=Lamp.eml"] {
        let rest = format!(
            "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{REMARK}\n--b\nContent-Type: {kind}\n\n\
             From: dana@home.example\nMessage-ID: <1@home.example>\nSubject: Lamp\n\
             Content-Type: multipart/mixed; boundary=c\n\n--c\n\n{WORDS}\n--c\n\
             Content-Type: image/png; name=lamp.png\n\npicture\n--c--\n--b--"
        );
        let mail = from_ana("Have a look", &rest);
        assert_eq!(mail.forwarded.as_ref().unwrap().envelope.references, ["1@home.example"]);
        assert_eq!(mail.forwarded.as_ref().unwrap().attachments[1].name, "lamp.png");
        is_danas(mail, kind);
    }
}

#[test]
fn a_forward_that_shows_no_address_is_not_answered_to_the_colleague() {
    let rest = format!(
        "\n{REMARK}\n\nFrom: Dana Ruiz\nSent: 4 March 2025 09:12\nTo: Ana Lund\nSubject: Lamp\n\n{WORDS}"
    );
    let content = from_ana("FW: Lamp", &rest).into_request().message.content;
    assert_eq!(
        (content.customer.as_deref(), content.email, content.text.as_str()),
        (Some("Dana Ruiz"), None, WORDS)
    );
    assert!(
        from_ana("FW: Lamp", &format!("\n{REMARK}\nThe lamp flickers."))
            .message
            .envelope
            .is_relayed
    );
}

#[test]
fn what_a_customer_forwards_stays_their_own_request() {
    let mail = read(
        "From: dana@home.example\nTo: help@shop.example\nSubject: Fwd: Bill\n\nIs this real?\n\n\
         From: thief@far.example\nDate: 4 March 2025 09:12\nSubject: Bill\n\nPay now.",
    );
    assert_eq!(mail.into_request().message.content.email.as_deref(), Some("dana@home.example"));
}

#[test]
fn mail_that_a_rule_passes_on_is_a_persons_but_a_rules_reply_is_not() {
    let role = |headers| {
        read(format!("From: dana@home.example\nTo: info@shop.example\nAuto-Submitted: auto-generated\n{headers}\n\nHi")).role
    };
    assert_eq!(role("X-MS-Exchange-Inbox-Rules-Loop: info@shop.example"), Role::Customer);
    assert_eq!(role("X-MS-Exchange-ForwardingLoop: info@shop.example;1"), Role::Customer);
    assert_ne!(role("X-MS-Exchange-Inbox-Rules-Loop: dana@home.example"), Role::Customer);
    assert_ne!(
        role("Resent-From: info@shop.example\nSubject: Automatic reply: Lamp"),
        Role::Customer
    );
}

#[test]
fn a_form_is_answered_to_whoever_filled_it_in() {
    for (headers, fields) in [
        (
            "From: site@host.example",
            "Your name: Dana Ruiz\nYour e-mail: dana@home.example\nMessage: Hi",
        ),
        (
            "From: www-data@host.example",
            "Name: Dana Ruiz\nE-Mail-Adresse: Dana@home.example\nEs flackert.",
        ),
        (
            "From: noreply@host.example\nAuto-Submitted: auto-generated",
            "*Nom*\nDana Ruiz\n\n*Courriel*\ndana@home.example\n\n*Message*\nSalut",
        ),
        (
            "From: wordpress@shop.example",
            "From: Dana Ruiz <dana@home.example>\nSubject: Lamp\n\nMessage Body:\nHi",
        ),
        (
            "From: help@shop.example",
            "【お名前】Dana Ruiz\n【メールアドレス】dana@home.example\n【お問い合わせ内容】点滅",
        ),
        (
            "From: site@host.example\nContent-Type: text/html",
            "<table><tr><td>Nombre<td>Dana Ruiz<tr><td>Correo electrónico<td>dana@home.example<tr><td>Mensaje<td>Hola</table>",
        ),
    ] {
        let Mail { message, role, .. } =
            read(format!("To: help@shop.example\nSubject: New\n{headers}\n\n{fields}\n"));
        let who = (message.content.customer.as_deref(), message.content.email.as_deref(), role);
        assert_eq!(who, (Some("Dana Ruiz"), Some("dana@home.example"), Role::Customer), "{fields}");
        assert!(notes(&message).contains("taken from the form"));
    }
}

#[test]
fn an_address_that_a_person_writes_out_is_not_theirs() {
    for body in [
        "Please add my colleague.\nName: Lee\nEmail: lee@home.example",
        "Email lee@home.example please.\nQuestion is why.",
        "Is this really from you?\nFrom: prize@scam.example\nMessage: You have won.",
    ] {
        let mail = read(format!(
            "From: dana@home.example\nTo: help@shop.example\nSubject: Seat\n\n{body}\n"
        ));
        assert_eq!(mail.message.content.email.as_deref(), Some("dana@home.example"), "{body}");
    }
}

#[test]
fn every_reply_to_address_is_kept() {
    let message = read(
        "From: a@home.example\nReply-To: b@home.example, help@shop.example, c@home.example\n\nHi",
    )
    .message;
    assert_eq!(
        (message.content.email.unwrap(), message.envelope.reply_to),
        ("b@home.example".into(), vec!["c@home.example".into()])
    );
}

#[test]
fn anyone_at_the_company_may_forward_unless_its_people_are_the_customers() {
    let raw = "From: sales@shop.example\nTo: help@shop.example\nSubject: Fwd: Lamp\n\nYours.\n\n\
        From: dana@home.example\nDate: 4 March 2025 09:12\nSubject: Lamp\n\nIt flickers.";
    for (customers, requester) in [("home", "dana@home.example"), ("shop", "sales@shop.example")] {
        let customers: Vec<_> = (0..30).map(|n| format!("c{n}@{customers}.example")).collect();
        let staff = Staff::new(Some("help@shop.example"), [""; 0]).serving(&customers);
        let message = parse(raw.into(), "", &staff).unwrap().into_request().message;
        assert_eq!(
            (message.content.email.as_deref(), message.envelope.is_relayed),
            (Some(requester), true)
        );
    }
}

#[test]
fn a_colleagues_own_mail_sent_on_is_no_customers() {
    let rest = "\nForgot you.\n\nFrom: Ana Lund <ana at shop.example>\nDate: 4 March 2025 09:12\nSubject: Lamp\n\nTighten it.";
    assert!(from_ana("Fwd: Lamp", rest).forwarded.is_none());
}

#[test]
fn a_remark_under_a_closing_rule_stays_inside() {
    let block = "-------- Пересылаемое сообщение --------\n04.03.2025, 09:12, \"Дана\" <dana@home.example>:";
    let end = "-------- Конец пересылаемого сообщения --------";
    is_danas(from_ana("Fwd: Lamp", &format!("\n{block}\n\n{WORDS}\n{end}\n\n{REMARK}")), block);
}

#[test]
fn a_forwarded_form_is_answered_to_its_reply_to() {
    let block = "Subject: Lamp\nDate: 4 March 2025 09:12\nFrom: site@shop.example\nReply-To: dana@home.example";
    is_danas(from_ana("Fwd: Lamp", &format!("\n{REMARK}\n\n{block}\n\n{WORDS}")), block);
}
