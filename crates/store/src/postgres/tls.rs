//! `sslmode` and `sslrootcert`, with the meanings that libpq gives them.

use std::{env, path::Path, sync::Arc};

use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;

const SYSTEM: &str = "system";

/// The error says how to fix it.
pub(super) fn configure(mode: Option<&str>, roots: Option<&str>) -> Result<(SslMode, ClientConfig), String> {
    let mode = mode.unwrap_or(if roots == Some(SYSTEM) { "verify-full" } else { "prefer" });
    let wanted = match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err("`sslmode` is disable, allow, prefer, require, verify-ca or verify-full".into()),
    };
    let usual = env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|file| file.exists());
    let roots = match (mode, roots.map(Path::new).or(usual.as_deref())) {
        ("verify-full", file) if file.is_none_or(|file| file == SYSTEM) => {
            Some(trusting(rustls_native_certs::load_native_certs().certs)?)
        }
        (_, Some(file)) if file == SYSTEM => return Err("sslrootcert=system needs sslmode=verify-full".into()),
        ("verify-ca", None) => return Err("sslmode=verify-ca needs `sslrootcert`, the authority's certificate".into()),
        ("disable", _) | (_, None) => None,
        (_, Some(file)) => {
            let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
            Some(trusting(read.map_err(|error| format!("the `sslrootcert` file cannot be read: {error}"))?)?)
        }
    };

    #[expect(deprecated, reason = "ring is the one provider that builds with nothing but a C compiler")]
    let provider = crypto::ring::default_provider();
    let verifier =
        Verifier { roots, checks_name: mode == "verify-full", algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?.dangerous();
    let mut config = builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok((wanted, config))
}

fn trusting(certificates: Vec<CertificateDer>) -> Result<RootCertStore, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Some(roots).filter(|roots| !roots.is_empty()).ok_or("no authority is trusted: give `sslrootcert` a PEM file".into())
}

#[derive(Debug)]
struct Verifier {
    /// Without them the connection is encrypted, to whoever answers.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
