//! `init`, `doctor` and `login`, with TLS and OAuth.

use replydesk::desk::settings::Settings;

use super::*;

fn init(answers: &str) -> Settings {
    let desk = Fixture::empty();
    desk.configure("[desk]\noverdue_hours = 5");
    desk.command(&["init"]).write_stdin(answers).assert().success();
    has(&desk.fails(&["init"]), "--force");
    Settings::load(&[desk.desk().join("config.toml")]).unwrap()
}

/// The presets are only written and read back. Their hosts are never contacted.
#[test]
fn init_writes_each_preset_and_keeps_other_settings() {
    let gmail =
        init("gmail\nnot an address\nhelp@shop.example\nThe \"Shop\"\n@shop.example\n\npass x\n");
    assert_eq!((gmail.desk.overdue_hours, gmail.desk.name.unwrap()), (5, "The \"Shop\"".into()));
    assert_eq!(gmail.imap.clone().unwrap().password_command.unwrap(), "pass x");
    assert!(gmail.smtp.unwrap().files_sent_mail_in(&gmail.imap.unwrap()));
    assert!(init("gmail\nhelp@shop.example\n\n\nclient\n").oauth.unwrap().auth_url.is_some());
    let microsoft = init("microsoft\nhelp@shop.example\n\n\nclient\n");
    has(microsoft.oauth.unwrap().token_url.as_str(), "/shop.example/oauth2/");
    let shared = init("microsoft\nhelp@shop.example\n\n\nclient\n\nana@shop.example\n");
    let (imap, smtp) = (shared.imap.unwrap(), shared.smtp.unwrap());
    assert_eq!(
        [imap.user.as_deref(), smtp.user.as_deref()],
        [Some("help@shop.example"), Some("ana@shop.example")]
    );
    assert!(!smtp.files_sent_mail_in(&imap));
    assert_eq!(shared.oauth.unwrap().redirect_url.unwrap().as_str(), "http://localhost");
    let plain = init("imap\nhelp@shop.example\n\n\n\nmail.shop.example:587\n");
    assert_eq!(plain.imap.unwrap().host, "imap.shop.example");
    assert_eq!(plain.smtp.unwrap().port, Some(587));
    let sending = init("imap\nhelp@shop.example\n\n\n-\n");
    assert!(sending.imap.is_none() && sending.smtp.is_some());
    let local = init("imap\nhelp@shop.example\n\n127.0.0.1\n-\n127.0.0.1:1143\nlocalhost:2525\n")
        .smtp
        .unwrap();
    assert_eq!(
        (local.user, local.security),
        (None, Some(replydesk::mail::servers::Security::None))
    );
    has(&Fixture::empty().fails(&["init"]), "nothing was written");
}

#[test]
fn a_password_in_the_settings_is_refused_without_being_printed() {
    let desk = Fixture::empty();
    desk.configure("[imap]\nhost = '127.0.0.1'\npassword = 'open-sesame'");
    let told = desk.fails(&["status"]);
    assert!(told.contains("password_command") && !told.contains("sesame"), "{told}");
}

impl Site {
    /// What `doctor` says of IMAP and of SMTP, both of which must fail.
    fn complaints(&self) -> [String; 2] {
        let output = self.command(&["doctor"]).assert().code(1).get_output().stdout.clone();
        let lines: Vec<_> = output.lines().skip(1).take(2).map(Result::unwrap).collect();
        lines.iter().for_each(|line| has(line, "FAILED"));
        lines.try_into().unwrap()
    }

    fn secured(&self, security: &str, rest: &str) -> String {
        let [imap, smtp] = if security == "tls" { ["imaps", "smtps"] } else { ["imap", "smtp"] };
        self.server("imap", imap, security, rest) + &self.server("smtp", smtp, security, rest)
    }

    fn trust(&self) -> String {
        format!("ca_file = {:?}", self.path("ca.pem"))
    }

    fn works(&self) {
        self.ok(&["doctor"]);
        let (before, text) = (self.accepted().len(), self.file("new.txt", "Hello."));
        self.ok(&["compose", "--to", DANA, "--subject", "Hi", "--text-file", &text]);
        self.sync();
        assert_eq!((self.accepted().len(), self.sent().len()), (before + 1, before + 1));
    }

    fn use_oauth(&self) {
        let url = format!("http://127.0.0.1:{}", self.ports["oauth"]);
        let servers = self.secured("tls", &format!("oauth = true\n{}", self.trust()));
        self.configure(&format!(
            "{servers}[oauth]\nclient_id = 'desk'\ntoken_url = '{url}/token'\n\
             device_url = '{url}/device'\nauth_url = '{url}/authorize'"
        ));
    }

    fn assert_database_lacks(&self, secret: &str) {
        for name in ["desk.sqlite", "desk.sqlite-wal"] {
            let bytes = fs::read(self.desk().join(name)).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains(secret));
        }
    }
}

#[test]
#[ignore = "needs mail servers"]
fn tls_is_verified_and_a_companys_authority_can_be_trusted() {
    let site = Site::new();
    for security in ["tls", "starttls"] {
        site.configure(&site.secured(security, PASSWORD));
        site.complaints().iter().for_each(|told| has(told, "`ca_file`"));
        let trusting = site.secured(security, &format!("{PASSWORD}\n{}", site.trust()));
        site.configure(&trusting.replace("127.0.0.1", "localhost"));
        site.complaints().iter().for_each(|told| has(told, "certificate was refused"));
        site.configure(&trusting);
        site.works();
    }
}

#[test]
#[ignore = "needs mail servers"]
fn doctor_names_each_remedy_and_no_secret() {
    let site = Site::new();
    for (settings, remedy) in [
        (
            site.secured("none", "password_command = 'echo hunter2'"),
            "check the user and the password",
        ),
        (site.secured("none", "password_command = 'echo hunter2; false'"), "run it in a shell"),
        (site.secured("none", "password_env = 'REPLYDESK_TEST_UNSET'"), "export it"),
        (site.secured("none", "token_command = 'echo hunter2'"), "prints a current token"),
        (site.secured("none", PASSWORD).replace("'none'", "'tls'"), "`security` suits the port"),
        (site.secured("tls", &format!("{PASSWORD}\nca_file = 'none.pem'")), "PEM certificates"),
    ] {
        site.configure(&settings);
        for told in site.complaints().into_iter().chain([site.fails(&["sync"]), site.alarms()]) {
            has(&told, remedy);
            assert!(!told.contains("hunter2"), "{told}");
        }
    }
    site.assert_database_lacks("hunter2");
    site.configure(&site.secured("none", "password_env = 'MAIL_PASSWORD'"));
    site.command(&["doctor"]).env("MAIL_PASSWORD", "open-sesame").assert().success();
    site.configure(&site.secured("none", "token_command = 'echo good-token'"));
    site.works();
}

#[test]
#[ignore = "needs mail servers"]
fn a_device_code_signs_in_and_an_expired_token_is_an_alarm() {
    let site = Site::new();
    site.use_oauth();
    site.complaints().iter().for_each(|told| has(told, "replydesk login"));
    let told = site.command(&["login"]).assert().success().get_output().stderr.clone();
    has(&String::from_utf8(told).unwrap(), "ABCD");
    site.works();
    site.assert_database_lacks("-token");
    let mode = fs::metadata(site.desk().join("oauth.json")).unwrap().permissions();
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&mode) & 0o777, 0o600);
    site.script("expired");
    has(&site.fails(&["sync"]), "replydesk login");
    has(&site.ok(&["status"]), "PROBLEM   cannot fetch");
}

#[test]
#[ignore = "needs mail servers"]
fn a_browser_signs_in_with_pkce() {
    let site = Site::new();
    site.use_oauth();
    let mut login = site.start(&["login", "--browser"]);
    let url = BufReader::new(login.0.stderr.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    let browse =
        "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1])";
    assert!(
        Command::new("/usr/bin/python3").args(["-c", browse, &url]).status().unwrap().success()
    );
    assert!(login.0.wait().unwrap().success());
    site.works();
}

#[test]
fn an_unanswered_escalation_becomes_overdue() {
    use replydesk::{desk::RequestId, store::Store};

    let desk = Fixture::on_sqlite();
    desk.receive(&[(DANA, "Billed twice.")]);
    desk.ok(&["escalate", "1", "--note", "Refund?"]);
    assert_eq!(desk.json(&["status"])[0]["overdue_escalations"], serde_json::json!([]));
    let later = Timestamp::now() + SignedDuration::from_secs(1);
    let overdue = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::open_sqlite(&desk.desk().join("desk.sqlite")).await.unwrap();
        store.escalated_before(later).await.unwrap()
    });
    assert_eq!(overdue, [RequestId(1)]);
}
