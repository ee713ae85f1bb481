//! Verified TLS: the system's certificate authorities, and any of the company's own.

use std::path::Path;

use lettre::transport::smtp::client::{Certificate, TlsParameters};
use rustls::{ClientConfig, pki_types::CertificateDer};

use super::{Result, Server, ServerError};
use crate::http;

fn authorities(file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    http::authorities(file).map_err(|cause| ServerError::Authority { file: file.to_owned(), cause })
}

fn failed(error: impl ToString) -> ServerError {
    ServerError::Tls(error.to_string())
}

pub(super) fn config(ca_file: Option<&Path>) -> Result<ClientConfig> {
    http::tls(authorities(ca_file)?).map_err(failed)
}

/// The same trust as [`config`], in the only form that lettre takes.
pub(super) fn for_smtp(server: &Server) -> Result<TlsParameters> {
    let mut builder = TlsParameters::builder(server.host.clone());
    for authority in authorities(server.ca_file.as_deref())? {
        builder = builder
            .add_root_certificate(Certificate::from_der(authority.to_vec()).map_err(failed)?);
    }
    builder.build_rustls().map_err(failed)
}
