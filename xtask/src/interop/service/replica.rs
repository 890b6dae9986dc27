//! One replica of the service, across its deaths.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::line::Line;
use crate::postgres::Postgres;
use crate::process::{self, Server};

pub const LEASE_MILLIS: u64 = 400;

pub struct Replica {
    server: Option<Server>,
    /// What it printed in its earlier lives.
    earlier: String,
    program: PathBuf,
    folder: TempDir,
    pub port: u16,
    pub line: Line,
}

impl Replica {
    pub fn start(program: &Path, postgres: &Postgres) -> Result<Self> {
        let (line, folder) = (Line::to(postgres.port)?, tempfile::tempdir()?);
        let (program, port) = (program.to_owned(), process::free_port()?);
        let mut replica = Self { server: None, earlier: String::new(), program, folder, port, line };
        replica.serve()?;
        Ok(replica)
    }

    fn serve(&mut self) -> Result<()> {
        let store =
            format!("{}&helve_lease={LEASE_MILLIS}ms&helve_patience=1s", Postgres::url(self.line.port, "postgres"));
        let mut service = Command::new(&self.program);
        service.current_dir(&self.folder).env("HELVE_STORE", store).env("HELVE_LOG", "warn,service=info");
        service
            .env("SERVICE_ADDRESS", format!("127.0.0.1:{}", self.port))
            .env("SERVICE_DAILY_TOKENS", u64::MAX.to_string());
        self.server = Some(Server::start(&mut service, self.port)?);
        Ok(())
    }

    /// Sends the signal of this name, such as `STOP`.
    pub fn signal(&self, name: &str) -> Result<()> {
        self.server.as_ref().map_or(Ok(()), |server| server.signal(name))
    }

    pub fn kill_and_restart(&mut self) -> Result<()> {
        if let Some(server) = self.server.take() {
            self.earlier += &server.kill()?;
        }
        // On a busy machine its short patience may not last for the first connection.
        self.serve().or_else(|_| self.serve())
    }

    pub fn log(&self) -> String {
        self.earlier.clone() + &self.server.as_ref().map(Server::log).unwrap_or_default()
    }
}
