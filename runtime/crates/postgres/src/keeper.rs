//! Keeps this process alive in the database and hears its notifications, on a connection that no request can hold up.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use helve_core::store::Change;
use tokio::sync::broadcast;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::database::{Database, Failure, OwnConnection};
use crate::holds::Holds;

const RECONNECT_PAUSE: Duration = Duration::from_millis(100);
/// The least time between renewals, however many holds are abandoned.
const REST: Duration = Duration::from_millis(20);
const SWEEP: Duration = Duration::from_secs(600);

const RENEW: &str = "
    WITH renewed AS (
        INSERT INTO helve_holders VALUES ($1, clock_timestamp() + make_interval(secs => $2))
        ON CONFLICT (id) DO UPDATE SET expires = EXCLUDED.expires
    )
    SELECT token FROM helve_holds WHERE holder = $1";

/// A change is sent again for ten minutes at most.
const FORGET: &str = "
    DELETE FROM helve_changes WHERE made < now() - interval '1 hour';
    WITH gone AS (DELETE FROM helve_holders WHERE expires < now() - interval '1 day' RETURNING id)
    DELETE FROM helve_holds WHERE holder IN (SELECT id FROM gone)";

pub(crate) struct Keeper {
    pub(crate) database: Arc<Database>,
    pub(crate) holds: Arc<Holds>,
    pub(crate) changes: broadcast::Sender<Change>,
}

impl Keeper {
    /// A connection that listens, with the process renewed through it.
    pub(crate) async fn connect(&self) -> Result<OwnConnection, Failure> {
        let connection = self.database.connect().await?;
        let table: u32 = connection.client.query_one("SELECT 'helve_records'::regclass::oid", &[]).await?.try_get(0)?;
        connection.client.batch_execute(&format!("LISTEN helve_{table}")).await?;
        self.renew(&connection).await?;
        Ok(connection)
    }

    /// Runs until the store and its journals are dropped.
    pub(crate) async fn keep(self, mut connection: OwnConnection) {
        let mut swept: Option<Instant> = None;
        loop {
            let failure = self.serve(&mut connection, &mut swept).await;
            tracing::warn!("the connection to the database at {} broke: {failure}", self.database.settings.place());
            connection = loop {
                match self.in_time(self.connect()).await {
                    Ok(connection) => break connection,
                    Err(_) => sleep(RECONNECT_PAUSE).await,
                }
            };
            let _ = self.changes.send(Change::Unknown);
        }
    }

    async fn serve(&self, connection: &mut OwnConnection, swept: &mut Option<Instant>) -> Failure {
        let period = self.database.settings.lease / 3;
        let mut due = Instant::now() + period;
        loop {
            tokio::select! {
                biased;
                () = sleep_until(due) => {
                    due = Instant::now() + period;
                    if let Err(failure) = self.in_time(self.renew(connection)).await {
                        return failure;
                    }
                    if swept.is_none_or(|swept| swept.elapsed() > SWEEP) {
                        *swept = Some(Instant::now());
                        self.sweep();
                    }
                }
                () = self.holds.abandoned.notified() => due = due.min(Instant::now() + REST),
                key = connection.notifications.recv() => match key {
                    Some(key) => drop(self.changes.send(Change::Record(key))),
                    None => return Failure::Closed,
                },
            }
        }
    }

    /// Short enough to connect again before the lease ends.
    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let limit = (self.database.settings.lease / 3).max(Duration::from_secs(2));
        timeout(limit, work).await.unwrap_or(Err(Failure::Silence))
    }

    /// Also learns which holds were taken meanwhile, and frees those that were dropped here.
    async fn renew(&self, connection: &OwnConnection) -> Result<(), Failure> {
        let (client, holder, lease) = (&connection.client, &self.holds.holder, self.database.settings.lease);
        let (sent, granted) = (Instant::now(), self.holds.granted());
        let rows = client.query(RENEW, &[holder, &lease.as_secs_f64()]).await?;
        let stored: HashSet<i64> = rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?;
        let still_granted: HashSet<i64> = self.holds.granted().into_iter().map(|(token, _)| token).collect();
        for (token, lost) in granted {
            if !stored.contains(&token) && still_granted.contains(&token) {
                lost.cancel();
            }
        }
        self.holds.renewed_until(sent + lease);
        let strays = self.holds.strays(&stored);
        if !strays.is_empty() {
            client.execute("DELETE FROM helve_holds WHERE holder = $1 AND token = ANY($2)", &[holder, &strays]).await?;
        }
        Ok(())
    }

    /// On a connection of its own, as it may take longer than a renewal can wait.
    fn sweep(&self) {
        let database = self.database.clone();
        tokio::spawn(timeout(SWEEP, async move {
            if let Ok(connection) = database.connect().await {
                let _ = connection.client.batch_execute(FORGET).await;
            }
        }));
    }
}
