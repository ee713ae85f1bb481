//! Reading a mailbox without changing it. The one write is a copy of our own mail into Sent.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc, time::Duration};

use async_imap::{
    Authenticator, Client, Session,
    error::Error,
    imap_proto::{AttributeValue, MailboxDatum, NameAttribute, Response, ResponseCode, Status},
};
use jiff::Timestamp;
use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;

use super::{Login, Result, Security, Server, ServerError, brief, in_time, tls, utf7};
use crate::mail::{MAX_MESSAGE_MB, folders, read::CUT_HEADER};

/// One round trip brings at most this many messages, or about this many bytes.
const BATCH_MESSAGES: usize = 200;
const BATCH_BYTES: usize = 8 << 20;

/// Of a message that is over the limit, this much is read, so that it can still be answered.
const START_BYTES: usize = 1 << 20;

trait Wire: AsyncRead + AsyncWrite + Unpin + Debug + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Debug + Send> Wire for T {}

/// A message on the server.
#[derive(Clone, Copy, Debug, Default)]
pub struct Listed {
    /// Its number in its folder.
    pub uid: u32,
    /// In bytes.
    pub size: usize,
    /// When the server got it.
    pub arrived: Option<Timestamp>,
    /// It has the flag of a draft.
    pub is_draft: bool,
    /// The same in every folder that shows this message, if [`Imap::list_after`] was asked for it.
    pub key: Option<blake3::Hash>,
}

/// What the server gave for a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Download {
    /// The message.
    Whole(Vec<u8>),
    /// It lists the message, but will not give it.
    Withheld {
        /// The headers, if it gives those.
        headers: Vec<u8>,
        /// Its answer.
        said: String,
    },
}

/// The folders that have a special use, by their marks or else by their names.
#[derive(Clone, Debug, Default)]
pub struct SpecialFolders {
    /// Sent mail.
    pub sent: Option<String>,
    /// Every message, as Gmail shows them.
    pub all: Option<String>,
    /// Mail that was taken out of the inbox.
    pub archive: Option<String>,
    /// Drafts and spam.
    pub unwanted: Vec<String>,
}

impl Listed {
    fn is_too_large(&self) -> bool {
        self.size > MAX_MESSAGE_MB << 20
    }
}

/// Splits a listing into what [`Imap::download`] takes.
pub fn batches(listed: &[Listed]) -> impl Iterator<Item = &[Listed]> {
    let (mut count, mut bytes) = (0, 0);
    listed.chunk_by(move |one, next| {
        (count, bytes) = (count + 1, bytes + one.size);
        let goes_on = count < BATCH_MESSAGES && bytes + next.size <= BATCH_BYTES;
        if !goes_on {
            (count, bytes) = (0, 0);
        }
        goes_on
    })
}

/// A connection that has logged in. After an error it must be dropped.
#[derive(Debug)]
pub struct Imap {
    session: Session<Box<dyn Wire>>,
    patience: Duration,
    can_idle: bool,
    is_gmail: bool,
    /// How many messages the open folder had when it was opened.
    exists: u32,
    /// Whether the server has announced more since.
    has_news: bool,
}

impl From<Error> for ServerError {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error.into(),
            Error::ConnectionLost => closed(),
            other => Self::Command(brief(&other.to_string())),
        }
    }
}

fn closed() -> ServerError {
    ServerError::Connection("the server closed it".into())
}

/// Answers the first challenge. A second one is a refusal, which is acknowledged with nothing.
struct Once(String);

impl Authenticator for Once {
    type Response = String;

    fn process(&mut self, _: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}

async fn secure(server: &Server, wire: Box<dyn Wire>) -> Result<Box<dyn Wire>> {
    let name = ServerName::try_from(server.host.clone());
    let name = name.map_err(|error| ServerError::Tls(error.to_string()))?;
    let connector = TlsConnector::from(Arc::new(tls::config(server.ca_file.as_deref())?));
    let secured = connector.connect(name, wire).await?;
    Ok(Box::new(secured))
}

async fn greeted(server: &Server) -> Result<Client<Box<dyn Wire>>> {
    let plain = TcpStream::connect((server.host.as_str(), server.port_or(993, 143))).await?;
    plain.set_nodelay(true)?;
    let mut wire: Box<dyn Wire> = Box::new(plain);
    if server.security() == Security::Tls {
        wire = secure(server, wire).await?;
    }
    let mut client = Client::new(wire);
    client.read_response().await?.ok_or_else(closed)?;
    if server.security() == Security::Starttls {
        let started = client.run_command_and_check_ok("STARTTLS", None).await;
        started.map_err(|_| ServerError::Tls("the server does not offer STARTTLS".into()))?;
        client = Client::new(secure(server, client.into_inner()).await?);
    }
    Ok(client)
}

async fn log_in(client: Client<Box<dyn Wire>>, login: &Login) -> Result<Session<Box<dyn Wire>>> {
    let (user, secret) = (&login.user, login.secret());
    let session = if login.is_token() {
        let answer = format!("user={user}\x01auth=Bearer {secret}\x01\x01");
        client.authenticate("XOAUTH2", Once(answer)).await
    } else if user.is_ascii() && secret.is_ascii() {
        client.login(user, secret).await
    } else {
        client.authenticate("PLAIN", Once(format!("\0{user}\0{secret}"))).await
    };
    session.map_err(|(error, _)| match error {
        Error::Io(_) | Error::ConnectionLost => error.into(),
        // The library wraps the server's words in debugging output.
        Error::No(said) | Error::Bad(said) => {
            let words = said.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
            login.refused(words.map_or(&said, |(words, _)| words))
        }
        _ => login.refused("it cannot be written in IMAP"),
    })
}

impl Imap {
    /// Connects and logs in.
    pub async fn connect(server: &Server, login: &Login) -> Result<Self> {
        let patience = server.patience();
        let client = in_time(patience, 0, greeted(server)).await??;
        let mut session = in_time(patience, 0, log_in(client, login)).await??;
        let offered = in_time(patience, 0, session.capabilities()).await??;
        let (can_idle, is_gmail) = (offered.has_str("IDLE"), offered.has_str("X-GM-EXT-1"));
        Ok(Self { session, patience, can_idle, is_gmail, exists: 0, has_news: false })
    }

    /// Whether the server can announce new mail.
    pub fn can_idle(&self) -> bool {
        self.can_idle
    }

    /// Whether it is Gmail, which limits what may be downloaded in a day.
    pub fn is_gmail(&self) -> bool {
        self.is_gmail
    }

    /// Runs a command to its end. The library's own streams end quietly on a refusal or a dropped
    /// connection, which would pass for "no more mail".
    async fn run(
        &mut self,
        command: &str,
        bytes: usize,
        take: impl FnMut(&Response),
    ) -> Result<()> {
        in_time(self.patience, 0, self.session.run_command(command)).await??;
        self.finish(bytes, take).await
    }

    async fn finish(&mut self, bytes: usize, mut take: impl FnMut(&Response)) -> Result<()> {
        loop {
            let response = in_time(self.patience, bytes, self.session.read_response()).await??;
            match response.ok_or_else(closed)?.parsed() {
                Response::Done { status: Status::Ok, .. } => return Ok(()),
                Response::Done { outcome, .. } => {
                    let said = outcome.information.as_deref().unwrap_or_default();
                    return Err(ServerError::Command(brief(said)));
                }
                other => {
                    self.has_news |=
                        matches!(other, Response::MailboxData(MailboxDatum::Exists(_)));
                    take(other);
                }
            }
        }
    }

    /// Lists the folders.
    pub async fn special_folders(&mut self) -> Result<SpecialFolders> {
        let (mut marked, mut named) = (SpecialFolders::default(), SpecialFolders::default());
        self.run(r#"LIST "" "*""#, 0, |response| {
            let Response::MailboxData(MailboxDatum::List(folder)) = response else { return };
            let has = |mark| folder.name_attributes.contains(&mark);
            let name = utf7::for_people(&folder.name).to_lowercase();
            let leaf = name.strip_prefix("inbox.").or(name.strip_prefix("inbox/")).unwrap_or(&name);
            let place = match leaf {
                _ if has(NameAttribute::NoSelect) => return,
                _ if has(NameAttribute::Sent) => &mut marked.sent,
                _ if has(NameAttribute::All) => &mut marked.all,
                _ if has(NameAttribute::Archive) => &mut marked.archive,
                _ if has(NameAttribute::Drafts)
                    || has(NameAttribute::Junk)
                    || folders::is_unwanted(leaf) =>
                {
                    return marked.unwanted.push(folder.name.to_string());
                }
                _ if folders::is_sent(leaf) => &mut named.sent,
                _ if folders::is_archive(leaf) => &mut named.archive,
                _ => return,
            };
            place.get_or_insert(folder.name.to_string());
        })
        .await?;
        let (sent, archive) = (marked.sent.or(named.sent), marked.archive.or(named.archive));
        Ok(SpecialFolders { sent, archive, ..marked })
    }

    /// Opens a folder for reading only, and returns its UIDVALIDITY.
    pub async fn open(&mut self, folder: &str) -> Result<u32> {
        let (mut validity, mut exists) = (0, 0);
        let quoted = folder.replace('\\', r"\\").replace('"', "\\\"");
        self.run(&format!("EXAMINE \"{quoted}\""), 0, |response| match response {
            Response::MailboxData(MailboxDatum::Exists(count)) => exists = *count,
            Response::Data { outcome, .. } => {
                if let Some(ResponseCode::UidValidity(stated)) = outcome.code {
                    validity = stated;
                }
            }
            _ => {}
        })
        .await
        .map_err(|error| match error {
            ServerError::Command(said) => ServerError::Folder(utf7::for_people(folder), said),
            other => other,
        })?;
        (self.exists, self.has_news) = (exists, false);
        Ok(validity)
    }

    /// The open folder's messages after a UID, in order, with their keys if those are asked for.
    pub async fn list_after(&mut self, last: u32, with_keys: bool) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        if self.exists > 0 {
            let id = if with_keys { " BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)]" } else { "" };
            let first = last.saturating_add(1);
            let command = format!("UID FETCH {first}:* (UID RFC822.SIZE INTERNALDATE FLAGS{id})");
            self.run(&command, 0, |response| {
                let (mut one, id) = attributes(response);
                let id = id.map(<[u8]>::trim_ascii).filter(|id| !id.is_empty());
                one.key = id.map(|id| blake3::hash(&[id, &one.size.to_be_bytes()].concat()));
                // `n:*` also names the last message when that is before n.
                listed.extend((one.uid > last).then_some(one));
            })
            .await?;
        }
        // A notice of changed flags may repeat a message, without its size.
        listed.sort_unstable_by_key(|one| (one.uid, std::cmp::Reverse(one.size)));
        listed.dedup_by_key(|one| one.uid);
        Ok(listed)
    }

    /// Asks for an item of some messages. Gives what came, and the server's words if it refused.
    async fn ask(
        &mut self,
        batch: &[Listed],
        item: &str,
    ) -> Result<(BTreeMap<u32, Vec<u8>>, Option<String>)> {
        let uids: Vec<_> = batch.iter().map(|one| one.uid.to_string()).collect();
        let (command, mut found) =
            (format!("UID FETCH {} (UID{item})", uids.join(",")), BTreeMap::new());
        let outcome = self.run(&command, batch.iter().map(|one| one.size).sum(), |response| {
            let (one, content) = attributes(response);
            let kept: &mut Vec<u8> = found.entry(one.uid).or_default();
            kept.extend_from_slice(content.unwrap_or_default());
        });
        match outcome.await {
            Ok(()) => Ok((found, None)),
            Err(ServerError::Command(said)) => Ok((found, Some(said))),
            Err(other) => Err(other),
        }
    }

    /// The messages of one of the [`batches`], in its order, less any deleted since they were
    /// listed. Each that does not come with the others is asked for alone.
    pub async fn download(&mut self, batch: &[Listed]) -> Result<Vec<(u32, Download)>> {
        let (mark, item) = match batch.iter().any(Listed::is_too_large) {
            true => (format!("{CUT_HEADER}: yes\r\n"), format!(" BODY.PEEK[]<0.{START_BYTES}>")),
            false => (String::new(), " BODY.PEEK[]".to_owned()),
        };
        let (mut together, _) = self.ask(batch, &item).await?;
        let mut mails = Vec::new();
        for one @ &Listed { uid, .. } in batch {
            let (one, mut said) = (std::slice::from_ref(one), None);
            let mut raw = together.remove(&uid).unwrap_or_default();
            if raw.is_empty() {
                let (mut alone, refusal) = self.ask(one, &item).await?;
                (raw, said) = (alone.remove(&uid).unwrap_or_default(), refusal);
            }
            if !raw.is_empty() {
                raw.splice(..0, mark.bytes());
                mails.push((uid, Download::Whole(raw)));
                continue;
            }
            match self.ask(one, "").await? {
                (listed, _) if listed.contains_key(&uid) => {}
                (_, Some(_))
                    if self.list_after(uid - 1, false).await?.iter().any(|it| it.uid == uid) => {}
                _ => continue,
            }
            let headers =
                self.ask(one, " BODY.PEEK[HEADER]").await?.0.remove(&uid).unwrap_or_default();
            let said = said.unwrap_or_else(|| "it sent no content".to_owned());
            mails.push((uid, Download::Withheld { headers, said }));
        }
        Ok(mails)
    }

    /// Makes a folder.
    pub async fn create(&mut self, folder: &str) -> Result<()> {
        Ok(in_time(self.patience, 0, self.session.create(folder)).await??)
    }

    /// Files a copy of a mail, as read.
    pub async fn append(&mut self, folder: &str, mail: &[u8]) -> Result<()> {
        let append = self.session.append(folder, Some(r"(\Seen)"), None, mail);
        Ok(in_time(self.patience, mail.len(), append).await??)
    }

    /// Waits until the open folder changes or `enough` ends.
    pub async fn idle(&mut self, enough: impl Future<Output = ()>) -> Result<()> {
        in_time(self.patience, 0, self.session.run_command("IDLE")).await??;
        let mut enough = std::pin::pin!(enough);
        let (mut has_begun, mut has_news) = (false, self.has_news);
        while !(has_begun && has_news) {
            let response = tokio::select! {
                response = self.session.read_response() => response?.ok_or_else(closed)?,
                () = &mut enough, if has_begun => break,
                () = tokio::time::sleep(self.patience), if !has_begun => {
                    return Err(ServerError::Stalled);
                }
            };
            match response.parsed() {
                Response::Continue(_) => has_begun = true,
                Response::MailboxData(MailboxDatum::Exists(_)) => has_news = true,
                Response::Done { .. } => {
                    self.can_idle = false;
                    return Ok(());
                }
                _ => {}
            }
        }
        in_time(self.patience, 0, self.session.run_command_untagged("DONE")).await??;
        self.finish(0, |_| {}).await
    }
}

/// What a response says of a message, and any content. The UID is 0 if it has none.
fn attributes<'a>(response: &'a Response) -> (Listed, Option<&'a [u8]>) {
    let (mut one, mut body) = (Listed::default(), None);
    if let Response::Fetch(_, attributes) = response {
        for attribute in attributes {
            match attribute {
                AttributeValue::Uid(stated) => one.uid = *stated,
                AttributeValue::Rfc822Size(stated) => one.size = *stated as usize,
                AttributeValue::InternalDate(stated) => {
                    one.arrived = Timestamp::strptime("%d-%b-%Y %T %z", stated.trim()).ok();
                }
                AttributeValue::Flags(flags) => {
                    one.is_draft = flags.iter().any(|flag| flag.eq_ignore_ascii_case(r"\Draft"));
                }
                AttributeValue::BodySection { data, .. } => body = data.as_deref(),
                _ => {}
            }
        }
    }
    (one, body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_message_travels_alone() {
        let sizes = [[1_000; 250].as_slice(), &[200 << 20, 5, 5]].concat();
        let listed: Vec<_> =
            (1..).zip(sizes).map(|(uid, size)| Listed { uid, size, ..Listed::default() }).collect();
        assert_eq!(batches(&listed).map(<[_]>::len).collect::<Vec<_>>(), [200, 50, 1, 2]);
    }
}
