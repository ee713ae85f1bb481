//! `init`: a few questions, and the settings that follow from them. No server is contacted.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;
use toml::{Table, Value, toml};
use toml_edit::DocumentMut;

use super::output::{Output, tell};
use crate::{
    desk::Desk,
    hosts::is_loopback,
    mail::{compose::is_address, domain},
};

const PASSWORD_VARIABLE: &str = "REPLYDESK_PASSWORD";
const CLIENT_SECRET_VARIABLE: &str = "REPLYDESK_CLIENT_SECRET";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Preset {
    Gmail,
    #[value(alias = "microsoft365", alias = "m365")]
    Microsoft,
    Imap,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  replydesk init
  replydesk init --preset gmail --address support@example.com")]
pub(super) struct Init {
    /// Who hosts the mailbox; asked if it is not given
    #[arg(long)]
    preset: Option<Preset>,
    /// The address that customers write to; asked if it is not given
    #[arg(long)]
    address: Option<String>,
    /// Replace the mailbox that the settings already have
    #[arg(long)]
    force: bool,
}

impl Init {
    pub async fn run(self, desk: &Desk, output: &mut Output) -> Result<()> {
        ensure!(
            self.force || !desk.settings().has_mailbox(),
            "the settings already name a mailbox; edit them, or add --force to replace it"
        );
        let preset = match self.preset {
            Some(preset) => preset,
            None => {
                ask_until("Who hosts the mailbox: gmail, microsoft or imap?", "imap", |typed| {
                    Preset::from_str(typed, true).ok()
                })?
            }
        };
        let address = match self.address {
            Some(address) => address,
            None => {
                let known = desk.settings().desk.address.as_deref().unwrap_or_default();
                let check = |typed: &str| is_address(typed).then(|| typed.to_owned());
                ask_until("Which address do customers write to?", known, check)?
            }
        };
        let mut identity = toml! { address = (address.as_str()) };
        let name = ask("What name do replies come from? (optional)", "")?;
        identity.extend((!name.is_empty()).then(|| ("name".into(), name.into())));
        let mut known = desk.settings().desk.staff.clone();
        if known.is_empty() {
            known = desk.busiest_staff().await?;
            known.retain(|one| is_address(one) && !one.eq_ignore_ascii_case(&address));
        }
        let question = "Who else answers, by address or @domain? (- for nobody)";
        let staff = ask_until(question, &known.join(" "), people)?;
        identity.insert("staff".into(), staff.into());
        let servers = match preset {
            Preset::Gmail => gmail(&address)?,
            Preset::Microsoft => microsoft(&address)?,
            Preset::Imap => plain(&address)?,
        };
        let next = if servers.contains_key("oauth") { "`replydesk login`, then " } else { "" };

        let (identity, servers): (DocumentMut, DocumentMut) =
            (identity.to_string().parse()?, servers.to_string().parse()?);
        let file = desk.edit_settings(|settings| {
            let desk = settings.entry("desk").or_insert(toml_edit::table());
            identity.iter().for_each(|(key, value)| desk[key] = value.clone());
            settings.retain(|name, _| !["imap", "smtp", "oauth"].contains(&name));
            for (name, table) in servers.iter() {
                // Made anew, so that it takes its place at the end.
                let keys =
                    table.as_table().into_iter().flatten().map(|(key, it)| (key, it.clone()));
                settings[name] = toml_edit::Item::Table(keys.collect());
            }
        });
        let file = file.context("nothing was written")?;
        let text = || format!("Wrote {}. Next run {next}`replydesk doctor`.", file.display());
        Ok(output.report(&json!({"settings": file}), text)?)
    }
}

/// Reads a list of addresses and `@domains`.
fn people(typed: &str) -> Option<Vec<String>> {
    let entries = typed.split([',', ' ']).filter(|one| !["", "-"].contains(one));
    let is_sound =
        |one: &str| is_address(one) || one.starts_with('@') && is_address(&format!("a{one}"));
    entries.map(|one| is_sound(one).then(|| one.to_owned())).collect()
}

fn gmail(address: &str) -> Result<Table> {
    let client = ask("The OAuth client id? (none, to use an app password)", "")?;
    let login = if client.is_empty() { password(address)? } else { oauth(address) };
    let mut tables = servers(("imap.gmail.com", 993), ("smtp.gmail.com", 465), &login);
    if !client.is_empty() {
        tell(format_args!("Keep the client's secret in the variable {CLIENT_SECRET_VARIABLE}."));
        // Google gives no device codes for mail.
        tables.extend(toml! {
            [oauth]
            client_id = client
            client_secret_env = CLIENT_SECRET_VARIABLE
            auth_url = "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent"
            token_url = "https://oauth2.googleapis.com/token"
            scopes = ["https://mail.google.com/"]
        });
    }
    Ok(tables)
}

fn microsoft(address: &str) -> Result<Table> {
    let given = |typed: &str| (!typed.is_empty()).then(|| typed.to_owned());
    let client = ask_until("The application (client) id of your Entra registration?", "", given)?;
    let tenant = ask("Your tenant's id or domain?", domain(address))?;
    let url = |end| format!("https://login.microsoftonline.com/{tenant}/oauth2/v2.0/{end}");
    let mut tables =
        servers(("outlook.office365.com", 993), ("smtp.office365.com", 587), &oauth(address));
    // A shared mailbox cannot sign in. IMAP takes its name with a delegate's token, and SMTP only the delegate's.
    let check = |typed: &str| is_address(typed).then(|| typed.to_owned());
    let person = ask_until(
        "Who signs in? For a shared mailbox, someone who may send as it.",
        address,
        check,
    )?;
    tables["smtp"]["user"] = person.into();
    tables.extend(toml! {
        [oauth]
        client_id = client
        redirect_url = "http://localhost"
        device_url = (url("devicecode"))
        auth_url = (url("authorize"))
        token_url = (url("token"))
        scopes = [
            "https://outlook.office.com/IMAP.AccessAsUser.All",
            "https://outlook.office.com/SMTP.Send",
            "offline_access"
        ]
    });
    Ok(tables)
}

fn plain(address: &str) -> Result<Table> {
    let place = |protocol: &str, port: u16| {
        let usual = format!("{}.{}:{port}", protocol.to_lowercase(), domain(address));
        ask_until(&format!("The {protocol} server, as host:port? (- for none)"), &usual, |typed| {
            let Some((host, port)) = typed.rsplit_once(':') else {
                return Some((typed.into(), port));
            };
            Some((host.to_owned(), port.parse().ok()?))
        })
    };
    let (imap, smtp) = (place("IMAP", 993)?, place("SMTP", 465)?);
    let mut login = password(&ask("The user name?", address)?)?;
    let authority = ask("A file with your company's own certificate authority? (optional)", "")?;
    if !authority.is_empty() {
        login
            .insert("ca_file".into(), std::path::absolute(authority)?.display().to_string().into());
    }
    let mut tables = servers((&imap.0, imap.1), (&smtp.0, smtp.1), &login);
    // Only on this machine may a server do without TLS, and a relay there often has no login.
    for (name, (host, _)) in [("imap", imap), ("smtp", smtp)] {
        if host == "-" {
            tables.remove(name);
        }
        let Some(Value::Table(table)) = tables.get_mut(name).filter(|_| is_loopback(&host)) else {
            continue;
        };
        let protocol = name.to_uppercase();
        let question = format!("The {protocol} server's security: tls, starttls or none?");
        table["security"] = choose(&question, &["none", "tls", "starttls"])?.into();
        if name == "smtp" && choose("Does it need a login: yes or no?", &["no", "yes"])? == "no" {
            table.retain(|key, _| key != "user" && !key.starts_with("password"));
        }
    }
    Ok(tables)
}

fn password(user: &str) -> Result<Table> {
    let question =
        format!("A command that prints the password? (none, to use ${PASSWORD_VARIABLE})");
    Ok(match ask(&question, "")? {
        command if command.is_empty() => toml! { user = user password_env = PASSWORD_VARIABLE },
        command => toml! { user = user password_command = command },
    })
}

fn oauth(user: &str) -> Table {
    toml! { user = user oauth = true }
}

fn servers(imap: (&str, u16), smtp: (&str, u16), login: &Table) -> Table {
    let server = |(host, port): (&str, u16)| {
        let security = if matches!(port, 993 | 465) { "tls" } else { "starttls" };
        let mut table = toml! { host = host port = (i64::from(port)) security = security };
        table.extend(login.clone());
        Value::Table(table)
    };
    Table::from_iter([("imap".into(), server(imap)), ("smtp".into(), server(smtp))])
}

/// Asks for one of some words, by default the first.
fn choose(question: &str, words: &[&'static str]) -> Result<&'static str> {
    ask_until(question, words[0], |typed| {
        words.iter().copied().find(|word| word.starts_with(&typed.to_lowercase()))
    })
}

fn ask(question: &str, usual: &str) -> Result<String> {
    ask_until(question, usual, |typed| Some(typed.to_owned()))
}

/// Asks until `read` accepts the answer. No answer, or the end of the input, means `usual`.
fn ask_until<T>(question: &str, usual: &str, read: impl Fn(&str) -> Option<T>) -> Result<T> {
    loop {
        let offer = if usual.is_empty() { String::new() } else { format!(" [{usual}]") };
        write!(io::stderr(), "{question}{offer} ")?;
        let mut line = String::new();
        let is_at_end = io::stdin().read_line(&mut line)? == 0;
        match read(Some(line.trim()).filter(|typed| !typed.is_empty()).unwrap_or(usual)) {
            Some(answer) => return Ok(answer),
            None if is_at_end => {
                bail!("the input ended before that was answered; nothing was written")
            }
            None => tell("That will not do."),
        }
    }
}
