//! Connections, and requests that are sent again when one breaks. So each request must be safe to repeat.

use std::error::Error;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::time::Duration;

use deadpool_postgres::{Manager, Object, Pool, PoolError};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_postgres::types::{FromSqlOwned, ToSql};
use tokio_postgres::{AsyncMessage, Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::task::AbortOnDropHandle;

use crate::settings::Settings;
use crate::tls;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(crate) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(crate) struct Database {
    pub(crate) settings: Settings,
    tls: MakeRustlsConnect,
    pool: Pool,
}

/// A connection outside the pool.
pub(crate) struct OwnConnection {
    pub(crate) client: Client,
    /// The payloads of its notifications. It ends with the connection.
    pub(crate) notifications: mpsc::UnboundedReceiver<String>,
    _driver: AbortOnDropHandle<()>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", described(.0))]
    Driver(#[from] tokio_postgres::Error),
    #[error("{0}")]
    Pool(PoolError),
    #[error("it was closed")]
    Closed,
    #[error("it didn't answer")]
    Silence,
}

fn described(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl Failure {
    /// Whether the same request may work in a moment.
    fn may_pass(&self) -> bool {
        let Self::Driver(error) = self else { return true };
        // A broken connection, a deadlock, too many connections, a server that stops or starts, and a standby.
        if let Some(code) = error.code() {
            return ["08", "40", "53300", "57", "25006"].iter().any(|class| code.code().starts_with(class));
        }
        // A certificate that isn't trusted is invalid data.
        let cause = error.source().map(|cause| cause.downcast_ref::<io::Error>());
        cause.is_none_or(|cause| cause.is_some_and(|cause| cause.kind() != ErrorKind::InvalidData))
    }
}

/// A pooled connection that is thrown away if its request is given up, as the next would wait behind that.
struct InUse(Option<Object>);

impl Drop for InUse {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

impl Database {
    pub(crate) fn new(settings: Settings) -> io::Result<Self> {
        let tls = tls::connector(&settings.trust)?;
        let manager = Manager::new(settings.config.clone(), tls.clone());
        let pool = Pool::builder(manager).max_size(settings.connections).build().map_err(io::Error::other)?;
        Ok(Self { settings, tls, pool })
    }

    pub(crate) async fn connect(&self) -> Result<OwnConnection, Failure> {
        let (client, mut connection) = self.settings.config.connect(self.tls.clone()).await?;
        let (sender, notifications) = mpsc::unbounded_channel();
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
                if let AsyncMessage::Notification(notification) = message {
                    let _ = sender.send(notification.payload().to_owned());
                }
            }
        });
        Ok(OwnConnection { client, notifications, _driver: AbortOnDropHandle::new(driver) })
    }

    pub(crate) async fn rows(&self, sql: &str, parameters: Parameters<'_>) -> io::Result<Vec<Row>> {
        self.retrying(|| self.attempt(sql, parameters)).await
    }

    /// The first value of each row.
    pub(crate) async fn column<T: FromSqlOwned>(&self, sql: &str, parameters: Parameters<'_>) -> io::Result<Vec<T>> {
        self.rows(sql, parameters).await?.iter().map(|row| row.try_get(0).map_err(io::Error::other)).collect()
    }

    /// Whether a function says yes.
    pub(crate) async fn agrees(&self, sql: &str, parameters: Parameters<'_>) -> io::Result<bool> {
        Ok(self.column::<bool>(sql, parameters).await? == [true])
    }

    async fn attempt(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>, Failure> {
        let mut in_use = InUse(None);
        let client = in_use.0.insert(self.pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => Failure::Driver(error),
            other => Failure::Pool(other),
        })?);
        let statement = client.prepare_cached(sql).await?;
        let rows = client.query(&statement, parameters).await?;
        drop(in_use.0.take());
        Ok(rows)
    }

    /// Tries until the patience is used up.
    pub(crate) async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> io::Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let (deadline, mut pause) = (Instant::now() + self.settings.patience, FIRST_PAUSE);
        loop {
            let failure = match timeout_at(deadline, attempt()).await.unwrap_or(Err(Failure::Silence)) {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            if matches!(failure, Failure::Silence) {
                // After a partition, the idle connections are as dead as this one.
                self.pool.retain(|_, _| false);
            }
            if !failure.may_pass() {
                return Err(io::Error::other(format!("the database at {} failed: {failure}", self.settings.place())));
            }
            if Instant::now() + pause >= deadline {
                let message = format!("the database at {} can't be reached: {failure}", self.settings.place());
                return Err(io::Error::new(ErrorKind::NotConnected, message));
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }
}
