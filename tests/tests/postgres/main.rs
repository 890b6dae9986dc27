//! The PostgreSQL store against a real server, which `cargo xtask interop postgres` starts.

mod command_line;
mod database;
mod replicas;
mod store;
