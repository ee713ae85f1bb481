//! Verified TLS, and the HTTP client that is built on it.

use std::{error::Error, io, path::Path, sync::Arc};

use rustls::{
    ClientConfig,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

use crate::hosts::is_loopback;

/// The certificate authorities in a company's own file.
pub fn authorities(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err("it has none".to_owned()),
        found => found.map_err(|error| error.to_string()),
    }
}

/// Trusts the system's certificate authorities, and `own`.
pub fn tls(own: Vec<CertificateDer<'static>>) -> Result<ClientConfig, rustls::Error> {
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = Arc::new(Verifier::new_with_extra_roots(own, Arc::clone(&provider))?);
    let builder = ClientConfig::builder_with_provider(provider);
    // rustls calls any verifier but its own dangerous. This one is the platform's.
    let builder = builder.with_safe_default_protocol_versions()?.dangerous();
    Ok(builder.with_custom_certificate_verifier(verifier).with_no_client_auth())
}

/// A client for `host` that follows no redirect, and uses no proxy to reach this machine.
pub fn client(host: Option<&str>, tls: ClientConfig) -> reqwest::ClientBuilder {
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("replydesk/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none());
    if host.is_some_and(is_loopback) { client.no_proxy() } else { client }
}

/// The innermost error, which is the one that says what went wrong.
pub fn root_cause<'a>(mut error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    loop {
        let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        match (wrapped, error.source()) {
            _ if error.is::<rustls::Error>() => return error,
            (Some(inner), _) => error = inner,
            (None, Some(inner)) => error = inner,
            (None, None) => return error,
        }
    }
}
