//! A database's URL. No error quotes any of it, since any part of a mistyped one may be the password.

use std::{env, time::Duration};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use super::tls;
use crate::StoreError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const FORM: &str = "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any `@` in the password as %40, \
                    and only the options that docs/cluster.md lists";

/// What was acknowledged must be on disk, and fencing counts on a statement seeing what it has waited for.
const SESSION: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET default_transaction_isolation = 'read committed';
    SET statement_timeout = '20s'";

#[derive(Clone)]
pub(super) struct Address {
    config: Config,
    tls: MakeRustlsConnect,
}

/// Dropping it hangs up, even on a server that has stopped answering.
pub(super) struct Connection {
    pub(super) client: Client,
    _driver: AbortOnDropHandle<Result<(), tokio_postgres::Error>>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let url = url.trim();
        let malformed = || StoreError::Address(FORM.into());
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme))
            || url.matches('@').count() > 1
        {
            return Err(malformed());
        }
        // The driver knows only some of the TLS options, so they are taken out.
        let (credentials, rest) = url.split_at(url.find('@').unwrap_or_default());
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut mode, mut roots, mut others) =
            (env::var("PGSSLMODE").ok(), env::var("PGSSLROOTCERT").ok(), Vec::new());
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let decoded = percent_decode_str(option).decode_utf8_lossy();
            match decoded.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value.into()),
                Some(("sslrootcert", value)) => roots = Some(value.into()),
                _ => others.push(option),
            }
        }
        let mut config: Config =
            format!("{credentials}{place}?{}", others.join("&")).parse().map_err(|_| malformed())?;
        let (mode, tls) = tls::configure(mode.as_deref(), roots.as_deref()).map_err(StoreError::Address)?;
        config.ssl_mode(mode);
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("countersign");
        }
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }

    pub(super) fn password(&self) -> Option<String> {
        self.config.get_password().map(|password| String::from_utf8_lossy(password).into())
    }

    pub(super) async fn connect(&self) -> Result<Connection, StoreError> {
        let (client, driver) = self.config.connect(self.tls.clone()).await.map_err(StoreError::from_postgres)?;
        let connection = Connection { client, _driver: AbortOnDropHandle::new(tokio::spawn(driver)) };
        connection.client.batch_execute(SESSION).await.map_err(StoreError::from_postgres)?;
        Ok(connection)
    }
}
