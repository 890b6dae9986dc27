//! A PostgreSQL server on loopback, with a password and TLS, that ends with its owner.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::peers;
use crate::process::{self, Server, run};

pub const PASSWORD: &str = "Tq7-vz41-Lk0p";

pub struct Postgres {
    /// First, so that it stops before its folder goes.
    server: Option<Server>,
    programs: PathBuf,
    folder: TempDir,
    pub port: u16,
}

impl Postgres {
    pub fn start() -> Result<Self> {
        let (programs, folder) = (peers::conda("postgres", &["postgresql=18.6"])?, tempfile::tempdir()?);
        let mut postgres = Self { server: None, programs, folder, port: process::free_port()? };
        fs::write(postgres.path("password"), PASSWORD)?;
        let options =
            ["-D", "data", "-U", "helve", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8"];
        // A language whose order isn't that of the bytes, as most databases have.
        run(postgres.program("initdb").args(options).args(["--locale=C", "--locale-provider=icu", "--icu-locale=en"]))?;
        postgres.make_certificates()?;
        postgres.serve()?;
        Ok(postgres)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// PostgreSQL refuses to run as root. In a user namespace it is someone else, who can still read the checkout.
    fn program(&self, name: &str) -> Command {
        let mut command = Command::new("unshare");
        command.args(["--map-user=65534", "--map-group=65534"]).arg(self.programs.join(name)).current_dir(&self.folder);
        command
    }

    fn make_certificates(&self) -> Result<()> {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
        let authority = "-subj /CN=authority -keyout authority.key -out authority.pem";
        let server = "-subj /CN=server -keyout data/server.key -out data/server.crt -CA authority.pem -CAkey authority.key \
                      -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        for words in [authority, server] {
            run(self.program("openssl").args(request.split(' ')).args(words.split_whitespace()))?;
        }
        Ok(())
    }

    /// The certificate that signed the server's.
    pub fn authority(&self) -> PathBuf {
        self.path("authority.pem")
    }

    fn serve(&mut self) -> Result<()> {
        let mut postgres = self.program("postgres");
        postgres.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-l", "-N", "200", "-p", &self.port.to_string()]);
        let mut server = Server::start(&mut postgres, self.port)?;
        server.wait_until(|server| server.log().contains("ready to accept connections"))?;
        self.server = Some(server);
        Ok(())
    }

    /// Stops it with no checkpoint, so that it has to recover from its write-ahead log, and starts it again.
    pub fn crash_and_restart(&mut self) -> Result<()> {
        run(self.program("pg_ctl").args(["stop", "-D", "data", "-m", "immediate"]).arg("--no-wait"))?;
        self.server = None;
        self.serve()
    }

    /// The URL of a database, as it is reached through a port.
    pub fn url(port: u16, database: &str) -> String {
        format!("postgres://helve:{PASSWORD}@127.0.0.1:{port}/{database}?sslmode=disable")
    }

    /// What some SQL prints, with no headings.
    pub fn sql(&self, database: &str, sql: &str) -> Result<String> {
        let mut psql = Command::new(self.programs.join("psql"));
        Ok(run(psql.args(["-XAt", "-c", sql]).arg(Self::url(self.port, database)))?.trim().to_owned())
    }
}

impl Drop for Postgres {
    /// Asked to end in the usual way, it would wait for its clients.
    fn drop(&mut self) {
        let _ = run(self.program("pg_ctl").args(["stop", "-D", "data", "-m", "immediate", "--no-wait"]));
    }
}
