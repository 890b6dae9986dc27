//! Keeps a Helve agent's sessions, approvals and grants in PostgreSQL, for any number of processes on any machines.
//!
//! Give a [`PostgresStore`] to `HostBuilder::store` or `AgentBuilder::store`. helve-runtime's feature `postgres`
//! re-exports it, and adds `--store URL` to the command line.

mod database;
mod holds;
mod journal;
mod keeper;
mod migrations;
mod settings;
mod store;
mod tls;

pub use store::PostgresStore;
