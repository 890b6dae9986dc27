//! The one writer of a log.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use helve::BoxFuture;
use helve_core::store::{Journal, participant_of};
use tokio_util::task::AbortOnDropHandle;

use crate::database::{Database, Parameters};
use crate::holds::Hold;

pub(crate) struct PostgresJournal {
    pub(crate) database: Arc<Database>,
    pub(crate) id: String,
    pub(crate) hold: Hold,
    /// The log's size, unless a write has failed that may yet have happened.
    pub(crate) size: Option<u64>,
    pub(crate) _keeper: Arc<AbortOnDropHandle<()>>,
}

pub(crate) fn as_bigint(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

impl PostgresJournal {
    /// Calls a function whose first parameters are the log, the holder and the token.
    async fn fenced(&self, sql: &str, more: Parameters<'_>) -> io::Result<()> {
        let own: Parameters<'_> = &[&self.id, &self.hold.holds.holder, &self.hold.token];
        if self.hold.lost.is_cancelled() || !self.database.agrees(sql, &[own, more].concat()).await? {
            self.hold.lost.cancel();
            return Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "another process has taken it over; open it again",
            ));
        }
        Ok(())
    }

    fn known_size(&self) -> io::Result<u64> {
        self.size.ok_or_else(|| io::Error::other("an earlier write may or may not have happened; open the log again"))
    }
}

impl Journal for PostgresJournal {
    fn append(&mut self, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move { self.append_at(self.known_size()?, bytes).await })
    }

    fn append_at(&mut self, offset: u64, bytes: Vec<u8>) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move {
            let participant = if offset == 0 { participant_of(&bytes).map(String::into_bytes) } else { None };
            self.size = None;
            self.fenced("SELECT helve_append($1, $2, $3, $4, $5, $6)", &[&as_bigint(offset), &bytes, &participant])
                .await?;
            self.size = Some(offset + bytes.len() as u64);
            Ok(())
        })
    }

    fn set_aside(&mut self, from: u64) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move {
            let size = self.known_size()?;
            self.size = None;
            self.fenced("SELECT helve_cut($1, $2, $3, $4)", &[&as_bigint(from)]).await?;
            self.size = Some(size.min(from));
            Ok(())
        })
    }

    fn release(&mut self) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(async move {
            self.hold.forget();
            let sql = "DELETE FROM helve_holds WHERE name = $1 AND holder = $2 AND token = $3";
            self.database.rows(sql, &[&self.hold.name, &self.hold.holds.holder, &self.hold.token]).await?;
            self.hold.is_released = true;
            Ok(())
        })
    }

    fn delete(&mut self) -> BoxFuture<'_, io::Result<()>> {
        Box::pin(self.fenced("SELECT helve_delete($1, $2, $3)", &[]))
    }

    fn lost(&self) -> Option<BoxFuture<'static, ()>> {
        Some(Box::pin(self.hold.lost.clone().cancelled_owned()))
    }
}
