//! OAuth 2: getting a token by device code or by a loopback redirect with PKCE, and refreshing it.
//!
//! Tokens are kept in a private file on this machine, never in the database.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    DeviceAuthorizationUrl, EndpointMaybeSet, EndpointNotSet, EndpointSet, ErrorResponse,
    HttpRequest, HttpResponse, PkceCodeChallenge, RedirectUrl, RefreshToken, RequestTokenError,
    Scope, StandardDeviceAuthorizationResponse, TokenResponse, TokenUrl,
    basic::{BasicClient, BasicTokenResponse},
    url::Url,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::{Result, ServerError, brief, login::from_environment, tls};
use crate::{files, hosts::is_loopback};

/// A token is replaced this long before it expires.
const MARGIN: SignedDuration = SignedDuration::from_mins(2);
/// How long the person has to sign in.
const SIGN_IN_TIME: Duration = Duration::from_secs(15 * 60);
const REQUEST_TIME: Duration = Duration::from_secs(60);

/// The `[oauth]` table.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// The application as it is registered with the provider.
    pub client_id: String,
    /// The environment variable that holds the application's secret, if it has one.
    pub client_secret_env: Option<String>,
    /// Where tokens are issued and refreshed.
    pub token_url: TokenUrl,
    /// Where a device code is asked for.
    pub device_url: Option<DeviceAuthorizationUrl>,
    /// Where a browser signs in.
    pub auth_url: Option<AuthUrl>,
    /// Where the browser is sent back to, as registered with the provider. Without a port, any
    /// free one is used.
    pub redirect_url: Option<RedirectUrl>,
    /// What the token must allow.
    #[serde(default)]
    pub scopes: Vec<Scope>,
    /// A PEM file of certificate authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
}

impl Provider {
    /// What the table lacks, if it cannot be used.
    pub fn fault(&self) -> Option<&'static str> {
        let ways =
            [self.device_url.as_ref().map(|u| u.url()), self.auth_url.as_ref().map(|u| u.url())];
        let is_safe =
            |url: &Url| url.scheme() == "https" || url.host_str().is_some_and(is_loopback);
        let is_here = |url: &Url| url.scheme() == "http" && url.host_str().is_some_and(is_loopback);
        if ways == [None, None] {
            Some("given a device_url or an auth_url")
        } else if self.redirect_url.as_ref().is_some_and(|url| !is_here(url.url())) {
            Some("given a redirect_url on this machine, such as \"http://localhost\"")
        } else {
            let mut urls = ways.into_iter().flatten().chain([self.token_url.url()]);
            (!urls.all(is_safe)).then_some("given https addresses; http is for loopback only")
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// A token is never shown to any provider but the one that issued it.
    issuer: TokenUrl,
    access: String,
    refresh: Option<RefreshToken>,
    expires_at: Timestamp,
}

/// A provider, and the file that holds its tokens.
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    /// Who issues them.
    pub provider: &'a Provider,
    /// Where they are kept.
    pub file: PathBuf,
}

type Client =
    BasicClient<EndpointMaybeSet, EndpointMaybeSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

fn sign_in_again(why: impl std::fmt::Display) -> ServerError {
    ServerError::Secret(format!("{why}; run `replydesk login`"))
}

/// The answer's body is left out, since it may hold a token.
fn refusal<T: ErrorResponse>(error: RequestTokenError<ServerError, T>) -> ServerError {
    match error {
        RequestTokenError::Request(error) => error,
        RequestTokenError::ServerResponse(said) => {
            sign_in_again(format_args!("the provider gave no token ({})", brief(&said.to_string())))
        }
        _ => ServerError::Secret("the provider's answer is not OAuth; check [oauth]'s URLs".into()),
    }
}

impl Tokens<'_> {
    /// A token that is good for now.
    pub(super) async fn access_token(&self) -> Result<SecretString> {
        // Some providers honour a refresh token only once, so processes take turns.
        let path = self.file.with_extension("lock");
        let lock = move || {
            let file = File::create(&path)?;
            files::share(&path);
            file.lock().map(|()| file)
        };
        let locked = tokio::task::spawn_blocking(lock).await.map_err(io::Error::other).flatten();
        let _turn = locked.map_err(|error| self.unwritable(&error))?;
        let stored = self.load().ok_or_else(|| sign_in_again("nobody has signed in here"))?;
        if Timestamp::now() + MARGIN < stored.expires_at {
            return Ok(stored.access.into());
        }
        let refresh = stored.refresh.ok_or_else(|| sign_in_again("the token has expired"))?;
        let (client, http) = (self.client()?, |request| self.http(request));
        let answer = client.exchange_refresh_token(&refresh).request_async(&http).await;
        self.keep(&answer.map_err(refusal)?, Some(refresh))
    }

    /// Has the token refreshed before its next use, because a server refused it.
    pub fn distrust(&self) -> Result<()> {
        let stored = self.load().filter(|stored| stored.refresh.is_some());
        stored.map_or(Ok(()), |old| self.save(&Stored { expires_at: Timestamp::UNIX_EPOCH, ..old }))
    }

    /// Signs in on any device. `show` is given the address to visit and the code to type there.
    pub async fn sign_in_by_code(&self, show: impl FnOnce(&str, &str)) -> Result<()> {
        let (client, http) = (self.client()?, |request| self.http(request));
        let ask = client.exchange_device_code().map_err(|_| missing("device_url"))?;
        let ask = ask.add_scopes(self.provider.scopes.clone()).request_async(&http);
        let code: StandardDeviceAuthorizationResponse = ask.await.map_err(refusal)?;
        show(code.verification_uri(), code.user_code().secret());
        let poll = client.exchange_device_access_token(&code);
        let answer = poll.request_async(&http, tokio::time::sleep, None).await;
        self.keep(&answer.map_err(refusal)?, None).map(drop)
    }

    /// Signs in with a browser on this machine. `show` is given the address to visit.
    pub async fn sign_in_by_browser(&self, show: impl FnOnce(&str)) -> Result<()> {
        let mut here = match &self.provider.redirect_url {
            Some(registered) => registered.url().clone(),
            None => Url::parse("http://127.0.0.1/").map_err(io::Error::other)?,
        };
        // A browser that tries IPv6 for `localhost` first goes on to IPv4.
        let host = here.host_str().filter(|&host| host != "localhost").unwrap_or("127.0.0.1");
        let listener = TcpListener::bind(format!("{host}:{}", here.port().unwrap_or(0))).await?;
        here.set_port(Some(listener.local_addr()?.port())).ok();
        let client = self.client()?.set_redirect_uri(RedirectUrl::from_url(here.clone()));
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let visit = client.authorize_url(CsrfToken::new_random).map_err(|_| missing("auth_url"))?;
        let (url, state) =
            visit.add_scopes(self.provider.scopes.clone()).set_pkce_challenge(challenge).url();
        show(url.as_str());
        let code = tokio::time::timeout(SIGN_IN_TIME, redirected(&listener, &here, &state)).await;
        let code = code.map_err(|_| sign_in_again("nobody signed in within 15 minutes"))??;
        let http = |request| self.http(request);
        let answer =
            client.exchange_code(code).set_pkce_verifier(verifier).request_async(&http).await;
        self.keep(&answer.map_err(refusal)?, None).map(drop)
    }

    fn client(&self) -> Result<Client> {
        let provider = self.provider;
        let client = BasicClient::new(ClientId::new(provider.client_id.clone()))
            .set_auth_type(AuthType::RequestBody)
            .set_auth_uri_option(provider.auth_url.clone())
            .set_device_authorization_url_option(provider.device_url.clone())
            .set_token_uri(provider.token_url.clone());
        let secret = provider.client_secret_env.as_deref().map(from_environment).transpose()?;
        Ok(match secret {
            Some(secret) => {
                client.set_client_secret(ClientSecret::new(secret.expose_secret().into()))
            }
            None => client,
        })
    }

    async fn http(&self, request: HttpRequest) -> Result<HttpResponse> {
        let failed = |error: reqwest::Error| ServerError::of_connection(&error);
        let tls = tls::config(self.provider.ca_file.as_deref())?;
        let client = crate::http::client(request.uri().host(), tls).timeout(REQUEST_TIME);
        let request = request.try_into().map_err(failed)?;
        let answer = client.build().map_err(failed)?.execute(request).await.map_err(failed)?;
        let mut response = HttpResponse::default();
        (*response.status_mut(), *response.headers_mut()) =
            (answer.status(), answer.headers().clone());
        *response.body_mut() = answer.bytes().await.map_err(failed)?.into();
        Ok(response)
    }

    fn load(&self) -> Option<Stored> {
        let stored: Stored = serde_json::from_slice(&fs::read(&self.file).ok()?).ok()?;
        (stored.issuer == self.provider.token_url).then_some(stored)
    }

    fn keep(&self, answer: &BasicTokenResponse, old: Option<RefreshToken>) -> Result<SecretString> {
        let seconds = answer.expires_in().map_or(3_600, |time| time.as_secs().min(1 << 30));
        let stored = Stored {
            issuer: self.provider.token_url.clone(),
            access: answer.access_token().secret().clone(),
            refresh: answer.refresh_token().cloned().or(old),
            expires_at: Timestamp::now() + Duration::from_secs(seconds),
        };
        self.save(&stored).map(|()| stored.access.into())
    }

    /// A temporary file is private from the start, and takes the old one's place whole.
    fn save(&self, stored: &Stored) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut partial = tempfile::NamedTempFile::new_in(self.file.with_file_name(""))?;
            partial.write_all(&serde_json::to_vec(stored)?)?;
            files::share(partial.path());
            files::put_in_place(partial, &self.file)
        };
        write().map_err(|error| self.unwritable(&error))
    }

    fn unwritable(&self, error: &io::Error) -> ServerError {
        ServerError::Secret(format!(
            "cannot write {} ({error}); check its folder",
            self.file.display()
        ))
    }
}

fn missing(key: &str) -> ServerError {
    ServerError::Secret(format!("[oauth] has no {key}; add it, or sign in the other way"))
}

/// Waits for the browser to come back. Requests without our `state` are turned away.
async fn redirected(
    listener: &TcpListener,
    here: &Url,
    state: &CsrfToken,
) -> Result<AuthorizationCode> {
    loop {
        let (mut stream, _) = listener.accept().await?;
        let mut line = String::new();
        let mut reader = BufReader::new((&mut stream).take(1 << 16));
        // Browsers open spare connections, on which they say nothing.
        tokio::time::timeout(Duration::from_secs(2), reader.read_line(&mut line)).await.ok();
        let url = line.split(' ').nth(1).and_then(|target| here.join(target).ok());
        let value = |name: &str| {
            let (_, value) = url.as_ref()?.query_pairs().find(|(key, _)| key == name)?;
            Some(value.into_owned())
        };
        if value("state").as_ref() != Some(state.secret()) {
            stream.write_all(b"HTTP/1.0 404 Not Found\r\n\r\n").await.ok();
            continue;
        }
        let page = b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nGo back to replydesk.\r\n";
        stream.write_all(page).await.ok();
        let why = brief(&value("error_description").or(value("error")).unwrap_or_default());
        let refused = || sign_in_again(format_args!("the provider refused the sign-in ({why})"));
        return value("code").map(AuthorizationCode::new).ok_or_else(refused);
    }
}
