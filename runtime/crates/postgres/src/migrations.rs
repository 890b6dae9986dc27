//! Brings the database's tables up to this version.

use std::io;

use tokio_postgres::{Client, GenericClient};

use crate::database::{Database, Failure};

/// The first is version 1. One that has been released is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];

/// Replicas that start together take turns. One that freezes in its turn is thrown out.
const TAKE_TURN: &str = "
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SET LOCAL client_min_messages = warning;
    SELECT pg_advisory_xact_lock(448378076773);
    CREATE TABLE IF NOT EXISTS helve_migrations (version int PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())";

pub(crate) async fn migrate(database: &Database) -> io::Result<()> {
    let found =
        database.retrying(|| async { Ok::<_, Failure>(apply(&mut database.connect().await?.client).await?) }).await?;
    if found > MIGRATIONS.len() {
        let newest = MIGRATIONS.len();
        let message =
            format!("the database has Helve's tables of version {found}, and this program knows {newest}; upgrade it");
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(())
}

/// Gives the version that it found. With nothing to do it changes nothing, and so needs no right to create tables.
async fn apply(client: &mut Client) -> Result<usize, tokio_postgres::Error> {
    if client.query_one("SELECT to_regclass('helve_migrations') IS NOT NULL", &[]).await?.try_get(0)? {
        let found = version(client).await?;
        if found >= MIGRATIONS.len() {
            return Ok(found);
        }
    }
    let transaction = client.transaction().await?;
    transaction.batch_execute(TAKE_TURN).await?;
    let found = version(&transaction).await?;
    for (number, migration) in (1_i32..).zip(MIGRATIONS).skip(found) {
        transaction.batch_execute(migration).await?;
        transaction.execute("INSERT INTO helve_migrations VALUES ($1)", &[&number]).await?;
    }
    transaction.commit().await.map(|()| found)
}

async fn version(client: &impl GenericClient) -> Result<usize, tokio_postgres::Error> {
    let version: i32 =
        client.query_one("SELECT coalesce(max(version), 0) FROM helve_migrations", &[]).await?.try_get(0)?;
    Ok(version.unsigned_abs() as usize)
}
