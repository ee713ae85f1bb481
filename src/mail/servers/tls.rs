//! Verified TLS: the system's certificate authorities, and any of the company's own.

use std::{path::Path, sync::Arc};

use lettre::transport::smtp::client::{Certificate, TlsParameters};
use rustls::{
    ClientConfig,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::Verifier;

use super::{Result, Server, ServerError};

fn authorities(file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let found: Result<Vec<_>, _> = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    let cause = match found {
        Ok(found) if !found.is_empty() => return Ok(found),
        Ok(_) => "it has none".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(ServerError::Authority { file: file.to_owned(), cause })
}

fn failed(error: impl ToString) -> ServerError {
    ServerError::Tls(error.to_string())
}

pub(super) fn config(ca_file: Option<&Path>) -> Result<ClientConfig> {
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = Verifier::new_with_extra_roots(authorities(ca_file)?, Arc::clone(&provider));
    let builder = ClientConfig::builder_with_provider(provider);
    // rustls calls any verifier but its own dangerous. This one is the platform's.
    let builder = builder.with_safe_default_protocol_versions().map_err(failed)?.dangerous();
    let verifier = Arc::new(verifier.map_err(failed)?);
    Ok(builder.with_custom_certificate_verifier(verifier).with_no_client_auth())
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
