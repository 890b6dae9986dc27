//! The store.

use std::sync::Arc;
use std::{fmt, io};

use helve::BoxFuture;
use helve_core::ids;
use helve_core::store::names::{check_id, check_key, in_use};
use helve_core::store::{Change, Changes, Journal, Lease, OpenLog, Store, participant_of};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::task::AbortOnDropHandle;

use crate::database::Database;
use crate::holds::Holds;
use crate::journal::{PostgresJournal, as_bigint};
use crate::keeper::Keeper;
use crate::migrations::migrate;
use crate::settings::Settings;

/// A watcher that falls further behind is told that anything may have changed.
const UNREAD_CHANGES: usize = 1024;
/// How much of a log one request fetches, so that a long one doesn't outlast the patience.
const LONGEST_READ: usize = 8 * 1024 * 1024;

/// A piece that starts up to 256 KiB before an offset may reach past it.
const READ: &str = "
    SELECT substring(bytes FROM greatest($2 - start, 0)::int + 1 FOR least($3 - greatest(start, $2), 262144)::int)
    FROM helve_logs LEFT JOIN helve_pieces
        ON log = id AND start > $2::bigint - 262144 AND start < $3::bigint AND start + length(bytes) > $2
    WHERE id = $1 ORDER BY start";

/// A [`Store`] in PostgreSQL, which any number of processes can share. Clones are the same store.
///
/// ```no_run
/// # async fn example() -> std::io::Result<()> {
/// let store = helve_postgres::PostgresStore::connect("postgres://bot@db.example/support?sslmode=verify-full").await?;
/// # Ok(()) }
/// ```
///
/// A process that is silent for `helve_lease` can have its sessions taken by another, and can't append to those again.
/// Beside libpq's usual keys, the URL takes these:
///
/// | Key | Default | Meaning |
/// |---|---|---|
/// | `helve_lease` | `15s` | How long a process that is dead or cut off keeps its sessions and background tasks |
/// | `helve_patience` | `10s` | How long a request is tried before it fails with [`NotConnected`](io::ErrorKind::NotConnected) |
/// | `helve_connections` | `10` | The size of the pool. One more connection renews the lease and listens |
#[derive(Clone)]
pub struct PostgresStore {
    database: Arc<Database>,
    holds: Arc<Holds>,
    changes: broadcast::Sender<Change>,
    keeper: Arc<AbortOnDropHandle<()>>,
}

impl PostgresStore {
    /// Connects, and creates or upgrades the tables, whose names start with `helve_`. Replicas may do so at once.
    ///
    /// A URL that can't be read is [`InvalidInput`](io::ErrorKind::InvalidInput). No error holds the password.
    pub async fn connect(url: &str) -> io::Result<Self> {
        let database = Arc::new(Database::new(Settings::parse(url)?)?);
        migrate(&database).await?;
        let (holds, changes) = (Holds::new(), broadcast::Sender::new(UNREAD_CHANGES));
        let keeper = Keeper { database: database.clone(), holds: holds.clone(), changes: changes.clone() };
        let connection = database.retrying(|| keeper.connect()).await?;
        let keeper = Arc::new(AbortOnDropHandle::new(tokio::spawn(keeper.keep(connection))));
        Ok(Self { database, holds, changes, keeper })
    }

    async fn journal(&self, id: &str) -> io::Result<PostgresJournal> {
        check_id(id)?;
        let mut hold = self.holds.begin(format!("log/{id}")).ok_or_else(|| in_use(id))?;
        let sizes: Vec<Option<i64>> =
            self.database.column("SELECT helve_open($1, $2, $3)", &[&id, &self.holds.holder, &hold.token]).await?;
        let [Some(size)] = sizes[..] else {
            hold.is_released = true;
            return Err(in_use(id));
        };
        hold.grant();
        let (database, size) = (self.database.clone(), Some(size.unsigned_abs()));
        Ok(PostgresJournal { database, id: id.to_owned(), hold, size, _keeper: self.keeper.clone() })
    }

    async fn part(&self, id: &str, from: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        check_id(id)?;
        let mut bytes = Vec::new();
        loop {
            let (start, wanted) = (from.saturating_add(bytes.len() as u64), (length - bytes.len()).min(LONGEST_READ));
            let (start, end) = (as_bigint(start), as_bigint(start.saturating_add(wanted as u64)));
            let pieces: Vec<Option<Vec<u8>>> = self.database.column(READ, &[&id, &start, &end]).await?;
            if pieces.is_empty() {
                return Ok(None);
            }
            let before = bytes.len();
            for piece in pieces.into_iter().flatten() {
                bytes.extend_from_slice(&piece);
            }
            if bytes.len() == length || bytes.len() - before < wanted {
                return Ok(Some(bytes));
            }
        }
    }

    async fn change(&self, key: &str, to: Option<&str>, bytes: Option<Vec<u8>>) -> io::Result<bool> {
        check_key(key).and(to.map_or(Ok(()), check_key))?;
        let participant = bytes.as_deref().and_then(participant_of).map(String::into_bytes);
        let id = ids::random_id(16);
        self.database.agrees("SELECT helve_change($1, $2, $3, $4, $5)", &[&id, &key, &to, &bytes, &participant]).await
    }
}

impl Store for PostgresStore {
    fn open_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<OpenLog>> {
        Box::pin(async move {
            let journal = self.journal(id).await?;
            let bytes = match journal.size.map_or(0, |size| size as usize) {
                0 => Vec::new(),
                size => self.part(id, 0, size).await?.unwrap_or_default(),
            };
            Ok((Box::new(journal) as Box<dyn Journal>, bytes))
        })
    }

    fn read_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(self.part(id, 0, usize::MAX))
    }

    fn read_log_part<'a>(
        &'a self,
        id: &'a str,
        from: u64,
        length: usize,
    ) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(self.part(id, from, length))
    }

    fn logs(&self) -> BoxFuture<'_, io::Result<Vec<String>>> {
        Box::pin(self.database.column("SELECT id FROM helve_logs ORDER BY id", &[]))
    }

    fn logs_of<'a>(
        &'a self,
        participant: &'a str,
        after: &'a str,
        limit: usize,
    ) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let sql = "SELECT id FROM helve_logs WHERE participant = sha256($1) AND id > $2 ORDER BY id LIMIT $3";
        Box::pin(async move { self.database.column(sql, &[&participant.as_bytes(), &after, &as_bigint(limit)]).await })
    }

    fn delete_log<'a>(&'a self, id: &'a str) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move {
            let mut journal = self.journal(id).await?;
            journal.delete().await?;
            journal.release().await
        })
    }

    fn put<'a>(&'a self, key: &'a str, bytes: Vec<u8>) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move { self.change(key, None, Some(bytes)).await.map(drop) })
    }

    fn get<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<Option<Vec<u8>>>> {
        Box::pin(async move {
            check_key(key)?;
            Ok(self.database.column("SELECT bytes FROM helve_records WHERE key = $1", &[&key]).await?.pop())
        })
    }

    /// Every character of a key comes before `~`.
    fn keys<'a>(&'a self, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let sql = "SELECT key FROM helve_records WHERE key >= $1 AND key < $1 || '~' ORDER BY key";
        Box::pin(async move { self.database.column(sql, &[&prefix]).await })
    }

    fn keys_of<'a>(&'a self, participant: &'a str, prefix: &'a str) -> BoxFuture<'a, io::Result<Vec<String>>> {
        let sql = "SELECT key FROM helve_records WHERE participant = sha256($1) AND key >= $2 AND key < $2 || '~' ORDER BY key";
        Box::pin(async move { self.database.column(sql, &[&participant.as_bytes(), &prefix]).await })
    }

    fn claim<'a>(&'a self, from: &'a str, to: &'a str) -> BoxFuture<'a, io::Result<bool>> {
        Box::pin(self.change(from, Some(to), None))
    }

    fn remove<'a>(&'a self, key: &'a str) -> BoxFuture<'a, io::Result<()>> {
        Box::pin(async move { self.change(key, None, None).await.map(drop) })
    }

    fn watch(&self) -> Option<Changes> {
        Some(Box::pin(futures_util::stream::unfold(self.changes.subscribe(), |mut changes| async move {
            match changes.recv().await {
                Ok(change) => Some((change, changes)),
                Err(RecvError::Lagged(_)) => Some((Change::Unknown, changes)),
                Err(RecvError::Closed) => None,
            }
        })))
    }

    fn lease<'a>(&'a self, name: &'a str) -> BoxFuture<'a, io::Result<Box<dyn Lease>>> {
        Box::pin(async move {
            let taken = || io::Error::new(io::ErrorKind::WouldBlock, format!("another has the lease `{name}`"));
            let mut hold = self.holds.begin(format!("lease/{name}")).ok_or_else(taken)?;
            if !self
                .database
                .agrees("SELECT helve_hold($1, $2, $3)", &[&hold.name, &self.holds.holder, &hold.token])
                .await?
            {
                hold.is_released = true;
                return Err(taken());
            }
            hold.grant();
            Ok(Box::new(hold) as Box<dyn Lease>)
        })
    }

    fn password(&self) -> Option<&str> {
        std::str::from_utf8(self.database.settings.config.get_password()?).ok()
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresStore").field("at", &self.database.settings.place()).finish_non_exhaustive()
    }
}
