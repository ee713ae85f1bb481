//! Reading a mailbox without changing it. The one write is a copy of our own mail into Sent.

use std::{fmt::Debug, sync::Arc, time::Duration};

use async_imap::{
    Authenticator, Client, Session,
    error::Error,
    imap_proto::{AttributeValue, MailboxDatum, NameAttribute, Response, ResponseCode, Status},
};
use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;

use super::{Login, Result, Security, Server, ServerError, brief, in_time, tls};
use crate::mail::{MAX_MESSAGE_MB, read::CUT_HEADER};

/// What Sent is called on servers that do not mark it.
const SENT_NAMES: [&str; 9] = [
    "sent",
    "sent items",
    "sent mail",
    "sent messages",
    "gesendet",
    "gesendete elemente",
    "enviados",
    "posta inviata",
    "verzonden items",
];

/// One round trip brings at most this many messages, or about this many bytes.
const BATCH_MESSAGES: usize = 200;
const BATCH_BYTES: usize = 8 << 20;

/// Of a message that is over the limit, this much is read, so that it can still be answered.
const START_BYTES: usize = 1 << 20;

trait Wire: AsyncRead + AsyncWrite + Unpin + Debug + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Debug + Send> Wire for T {}

/// A message on the server.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    /// Its number in its folder.
    pub uid: u32,
    size: usize,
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
        let can_idle = in_time(patience, 0, session.capabilities()).await??.has_str("IDLE");
        Ok(Self { session, patience, can_idle, exists: 0, has_news: false })
    }

    /// Whether the server can announce new mail.
    pub fn can_idle(&self) -> bool {
        self.can_idle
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

    /// The folder of sent mail, by its mark or else by its name.
    pub async fn find_sent(&mut self) -> Result<Option<String>> {
        let (mut marked, mut named) = (None, None);
        self.run(r#"LIST "" "*""#, 0, |response| {
            let Response::MailboxData(MailboxDatum::List(folder)) = response else { return };
            let name = folder.name.to_lowercase();
            let leaf = name.strip_prefix("inbox.").or(name.strip_prefix("inbox/")).unwrap_or(&name);
            if folder.name_attributes.contains(&NameAttribute::Sent) {
                marked.get_or_insert(folder.name.to_string());
            } else if SENT_NAMES.contains(&leaf) {
                named.get_or_insert(folder.name.to_string());
            }
        })
        .await?;
        Ok(marked.or(named))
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
            ServerError::Command(said) => ServerError::Folder(folder.to_owned(), said),
            other => other,
        })?;
        (self.exists, self.has_news) = (exists, false);
        Ok(validity)
    }

    /// The open folder's messages after a UID, in order.
    pub async fn list_after(&mut self, last: u32) -> Result<Vec<Listed>> {
        let mut listed = Vec::new();
        if self.exists > 0 {
            let command = format!("UID FETCH {}:* (UID RFC822.SIZE)", last.saturating_add(1));
            self.run(&command, 0, |response| {
                let (uid, size, _) = attributes(response);
                // `n:*` also names the last message when that is before n.
                listed.extend(uid.filter(|&uid| uid > last).map(|uid| Listed { uid, size }));
            })
            .await?;
        }
        // A notice of changed flags may repeat a message, without its size.
        listed.sort_unstable_by_key(|one| (one.uid, std::cmp::Reverse(one.size)));
        listed.dedup_by_key(|one| one.uid);
        Ok(listed)
    }

    /// The messages of one of the [`batches`], in order, less any deleted since they were listed.
    pub async fn download(&mut self, batch: &[Listed]) -> Result<Vec<(u32, Vec<u8>)>> {
        let uids: Vec<_> = batch.iter().map(|one| one.uid.to_string()).collect();
        let is_cut = batch.iter().any(Listed::is_too_large);
        let part = if is_cut { format!("<0.{START_BYTES}>") } else { String::new() };
        let command = format!("UID FETCH {} (UID BODY.PEEK[]{part})", uids.join(","));
        let mut mails = Vec::new();
        self.run(&command, batch.iter().map(|one| one.size).sum(), |response| {
            let (uid, _, body) = attributes(response);
            let mark = if is_cut { format!("{CUT_HEADER}: yes\r\n") } else { String::new() };
            mails.extend(uid.zip(body.map(|body| [mark.as_bytes(), body].concat())));
        })
        .await?;
        mails.sort_by_key(|&(uid, _)| uid);
        // Passing over one that is still there would lose it for good.
        let is_missing = |uid: u32| !mails.iter().any(|mail| mail.0 == uid);
        if let Some(first) = batch.iter().find(|one| is_missing(one.uid)) {
            let still_there = self.list_after(first.uid - 1).await?;
            let mut wanted =
                still_there.iter().filter(|one| batch.iter().any(|b| b.uid == one.uid));
            if let Some(kept) = wanted.find(|one| is_missing(one.uid)) {
                return Err(ServerError::Command(format!("it withheld message {}", kept.uid)));
            }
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

/// The UID, size and content in a response, as far as it has them.
fn attributes<'a>(response: &'a Response) -> (Option<u32>, usize, Option<&'a [u8]>) {
    let (mut uid, mut size, mut body) = (None, 0, None);
    if let Response::Fetch(_, attributes) = response {
        for attribute in attributes {
            match attribute {
                AttributeValue::Uid(stated) => uid = Some(*stated),
                AttributeValue::Rfc822Size(stated) => size = *stated as usize,
                AttributeValue::BodySection { data, .. } => body = data.as_deref(),
                _ => {}
            }
        }
    }
    (uid, size, body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_message_travels_alone() {
        let sizes = [[1_000; 250].as_slice(), &[200 << 20, 5, 5]].concat();
        let listed: Vec<_> = (1..).zip(sizes).map(|(uid, size)| Listed { uid, size }).collect();
        assert_eq!(batches(&listed).map(<[_]>::len).collect::<Vec<_>>(), [200, 50, 1, 2]);
    }
}
