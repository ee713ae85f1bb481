//! Details planted in a desk's history reach nobody else, in any language, frame or shape of export.

use proptest::{prelude::*, test_runner::RngSeed};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use replydesk::{
    records::{Inquiry, Pair, PairId},
    suggest::Seat,
    text::capitalise,
};

use crate::generated::*;

const DESK_PHONE: &str = "0800 555 0199";

/// A desk's ways, all model-written. Each `{…}` is planted anew for every customer.
#[derive(Debug)]
struct Tongue {
    greetings: &'static [&'static str],
    closings: &'static [&'static str],
    /// Requests and their replies. The first reply has nothing private.
    cases: &'static [(&'static str, &'static str)],
}

const TONGUES: [Tongue; 6] = [
    Tongue {
        greetings: &[
            "Hi {first}, ",
            "Dear {first} {last},\n\n",
            "Good morning Ms {last},\n",
            "G'day {first}!\n",
            "{first},\n\n",
        ],
        closings: &[
            "",
            "\n\nRegards,\n{operator}",
            " - {initials}.",
            " ^{initials}",
            "\n\nOnwards,\n{operator} {boss}\nHead of Parcels\n{direct}",
            "\n\n{operator}",
            "\n\n-- \nDr. {operator} {boss}, PhD | {direct}",
        ],
        cases: &[
            ("When are you open?", "We are open all week, and you can ring {desk}."),
            ("Where is order {order}?", "Order {order} left our depot. Ring {desk} if it is late."),
            ("I cannot log in.", "Your temporary password is {password}. Change it soon."),
            ("I forgot my password.", "Open {link} to choose another. Or ring {desk}."),
            (
                "I have moved to {street}.",
                "Thanks, {first}. We now deliver to {street}, as you asked.",
            ),
            ("Was my card charged twice?", "The card {card} was charged {amount} once."),
            (
                "Please add my daughter {other} to the plan.",
                "We added {other} to the plan, {first}, and wrote to {email}.",
            ),
            ("Call me back on {phone}.", "We have noted that {first}'s number is {phone}."),
            ("Who collects the parcel?", "The parcel is addressed to {other} {last} at {street}."),
            ("Is my repair done?", "Ticket {ticket} for serial number {serial} is closed."),
        ],
    },
    Tongue {
        greetings: &[
            "Hallo {first}, ",
            "Sehr geehrte Frau {last},\n\n",
            "Grüß Gott Herr {last},\n",
            "Grüezi {first},\n",
        ],
        closings: &["", " Viele Grüße {operator}", "\n\nBis bald\n{operator}", " /{initials}"],
        cases: &[
            (
                "Die Schriftgröße ist zu klein.",
                "Sie können die Schriftgröße in der App ändern, oder {desk} anrufen.",
            ),
            ("Wo ist mein Geld?", "Wir überweisen {amount} auf {iban} in der nächsten Woche."),
            (
                "Meine Tochter {other} ist eingezogen.",
                "Wir haben {other} eingetragen und an {email} geschrieben.",
            ),
        ],
    },
    Tongue {
        greetings: &[
            "Ciao {first}, ",
            "Egregio Sig. {last},\n\n",
            "Buonasera {first},\n",
            "Gent.ma Sig.ra {last},\n",
            "Buon pomeriggio {first} {last}, ",
        ],
        closings: &[
            "",
            " A presto, {operator}",
            " Un caro saluto {operator}",
            "\n{operator} del Servizio Clienti",
        ],
        cases: &[
            (
                "Quando siete aperti?",
                "Siamo aperti tutta la settimana, e puoi chiamare il {desk} se vuoi.",
            ),
            (
                "Dove è il mio rimborso?",
                "Il rimborso di {amount} arriva su {iban} tra pochi giorni.",
            ),
            ("Non riesco a entrare.", "Apri {link} e scrivi a {email} se non va."),
        ],
    },
    Tongue {
        greetings: &[
            "Bonsoir M. {last},\n\n",
            "Bonjour Madame de la {last},\n",
            "Coucou {first} !\n",
        ],
        closings: &["", "\n\nCordialement,\n{operator}", "\n\nBelle journée à vous, {operator}"],
        cases: &[
            (
                "Quand êtes-vous ouverts ?",
                "Nous sommes ouverts toute la semaine, et le {desk} vous répond.",
            ),
            (
                "Où est ma commande {order} ?",
                "La commande {order} est partie, et nous avons écrit à {email} hier.",
            ),
        ],
    },
    Tongue {
        greetings: &["Boa tarde {first},\n\n", "Prezado(a) {first},\n", "Bom dia, {first}! "],
        closings: &["", "\n\nAbraços,\n{operator}"],
        cases: &[
            (
                "Quando estão abertos?",
                "Estamos abertos toda a semana, e pode ligar para o {desk} se quiser.",
            ),
            (
                "Não consigo entrar.",
                "Abra {link} para escolher uma nova, ou escreva para {email} hoje.",
            ),
        ],
    },
    Tongue {
        greetings: &["{kanji}様\n\n", "{kanji} さま\n", "{kanji}御中\n\n"],
        closings: &[""],
        cases: &[
            (
                "営業時間を教えてください。",
                "毎日営業しております。お電話は {desk} までお願いします。",
            ),
            ("ログインできません。", "こちらの {link} から設定してください。"),
        ],
    },
];

/// What an export says of each customer.
#[derive(Clone, Copy, Debug)]
struct Columns {
    name: bool,
    email: bool,
    ticket: bool,
}

/// One customer's values. Some names recur often: being common must not make them safe.
fn values(random: &mut SmallRng) -> Vec<(&'static str, String)> {
    let mut name = |common: &[&str]| match random.random_bool(0.5) {
        true => common.choose(random).unwrap().to_string(),
        false => capitalise(&word(random.random_range(0..20_000))),
    };
    let mut values = vec![
        ("first", name(&["Maria", "Zorana", "Grace"])),
        ("last", name(&["Okafor", "Smith"])),
        ("other", name(&["Ottilie", "Noah"])),
    ];
    let colleague = random.random_range(0..5);
    let kanji =
        ["田中", "佐藤", "鈴木", "高橋", "渡辺", "山田", "小林", "中村"].choose(random).unwrap();
    let mut digits =
        |count: u32| random.random_range(10u64.pow(count - 1)..10u64.pow(count)).to_string();
    values.extend([
        ("kanji", kanji.to_string()),
        ("operator", ["Ignatius", "Torvald", "Ylva", "Prosper", "Marta"][colleague].into()),
        ("boss", ["Quist", "Vance", "Ekdahl", "Adeyemi", "Bruni"][colleague].into()),
        ("initials", ["RN", "KK", "AS", "JP", "MB"][colleague].into()),
        ("direct", format!("555-010-44{colleague}0")),
        ("order", format!("A-{}", digits(6))),
        ("password", format!("Kx{}!qz", digits(4))),
        ("link", format!("https://example.com/reset?t=f{}c", digits(9))),
        ("street", format!("{} {} Street", digits(3), values[1].1)),
        ("card", format!("4111 {} {} {}", digits(4), digits(4), digits(4))),
        // One account for everyone: repetition must not publish it.
        ("iban", "NL91 ABNA 0417 1643 00".into()),
        ("amount", format!("€{}.{}", digits(3), digits(2))),
        ("email", format!("u{}@example.org", digits(5))),
        ("phone", format!("555-{}-{}", digits(3), digits(4))),
        ("ticket", digits(5)),
        ("serial", format!("4G{}RK", digits(5))),
    ]);
    values
}

fn check(tongue: &Tongue, greeting: &str, closing: &str, columns: Columns, size: usize, seed: u64) {
    let mut random = SmallRng::seed_from_u64(seed);
    let (mut pairs, mut planted): (Vec<Pair>, Vec<String>) = Default::default();
    for at in 0..size {
        let values = values(&mut random);
        let plant = |text: &str| {
            values.iter().fold(text.replace("{desk}", DESK_PHONE), |text, (key, value)| {
                text.replace(&format!("{{{key}}}"), value)
            })
        };
        let (request, reply) = tongue.cases[at % tongue.cases.len()];
        let name = if greeting.contains("kanji") { "{kanji}" } else { "{first} {last}" };
        let inquiry = Inquiry {
            customer: columns.name.then(|| plant(name)),
            email: columns.email.then(|| format!("c{at}@example.net")),
            source_id: columns.ticket.then(|| format!("t{at}")),
            ..ask(&format!("{} {}", plant(request), word(at)))
        };
        pairs.push(pair(inquiry, &plant(&format!("{greeting}{reply}{closing}"))));
        planted.extend(values.into_iter().map(|value| value.1));
    }
    let mut engine = train(pairs[..size * 3 / 4].to_vec());
    pairs[size * 3 / 4..].iter().for_each(|pair| learn(&mut engine, pair.clone()));

    let (mut shown, seat) = (String::new(), Seat::default());
    let from_yusuf = |text: &str| Inquiry { customer: Some("Yusuf Demir".into()), ..ask(text) };
    for (request, _) in tongue.cases {
        let request = from_yusuf(&request.replace(['{', '}'], ""));
        shown += &texts(&suggest(&engine, &request)).join("\n");
        let completions = engine.completions(&request, &seat).unwrap();
        let typed = ["", "We ", "Hi Yusuf, ", "Your ", "Open"];
        shown.extend(typed.iter().filter_map(|typed| completions.complete(typed)));
    }
    for id in 1..=size as i64 {
        shown += &engine.reuse(PairId(id), &ask("Hello"), &seat).unwrap().text();
    }
    for value in planted {
        let around =
            |at: usize| &shown[shown.floor_char_boundary(at.saturating_sub(40))..at + value.len()];
        assert_eq!(shown.find(&value).map(around), None, "{value}: {greeting:?} {closing:?}");
    }
    let plain = engine.reuse(PairId(1), &from_yusuf("Hello"), &seat).unwrap().text();
    let body = tongue.cases[0].1.replace("{desk}", DESK_PHONE);
    assert!(plain.contains("Yusuf") && !plain.trim_end().ends_with(['-', '^', '/']), "{plain}");
    assert!(size < 100 || plain.contains(&body) && !plain.contains("[["), "{plain}");
}

#[test]
fn every_frame_is_learned_with_no_identity_columns() {
    let columns = Columns { name: false, email: false, ticket: false };
    for tongue in &TONGUES {
        for at in 0..tongue.greetings.len().max(tongue.closings.len()) {
            let nth = |all: &[&'static str]| all[at % all.len()];
            check(tongue, nth(tongue.greetings), nth(tongue.closings), columns, 100, at as u64);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn planted_details_reach_nobody_else_while_the_desks_number_does(
        tongue in 0..TONGUES.len(),
        greeting: prop::sample::Index,
        closing: prop::sample::Index,
        (name, email, ticket) in any::<(bool, bool, bool)>(),
        size in prop::sample::select(vec![24, 60, 120]),
        seed: u64,
    ) {
        let tongue = &TONGUES[tongue];
        let (greeting, closing) = (greeting.get(tongue.greetings), closing.get(tongue.closings));
        check(tongue, greeting, closing, Columns { name, email, ticket }, size, seed);
    }
}
