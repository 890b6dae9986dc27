//! What a database's URL says. No message quotes it, as it may hold a password.

use std::io;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use crate::tls::Trust;

const SHORTEST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(600);

pub(crate) struct Settings {
    pub(crate) config: Config,
    pub(crate) trust: Trust,
    /// How long a silent process keeps what it holds.
    pub(crate) lease: Duration,
    /// How long one request to the database is tried.
    pub(crate) patience: Duration,
    pub(crate) connections: usize,
}

fn wrong(why: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("the store's URL {why}"))
}

impl Settings {
    pub(crate) fn parse(url: &str) -> io::Result<Self> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(wrong("must look like postgres://user:password@host/database"));
        }
        // The driver takes all before the first `@` for the login.
        let (login, rest) = url.split_at(url.find('@').map_or(0, |at| at + 1));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        if rest.contains('@') {
            return Err(wrong("has a second `@`; in a name or a password, write it `%40`"));
        }
        let mut settings = Self {
            config: Config::new(),
            trust: Trust::Anyone,
            lease: Duration::from_secs(15),
            patience: Duration::from_secs(10),
            connections: 10,
        };
        let (mut mode, mut for_driver) = (None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = percent_decode_str(value).decode_utf8_lossy();
            match name {
                "sslmode" => mode = Some(value.into_owned()),
                "sslrootcert" if value == "system" => settings.trust = Trust::System,
                "sslrootcert" => settings.trust = Trust::File(value.as_ref().into()),
                "helve_lease" => settings.lease = time(name, &value)?,
                "helve_patience" => settings.patience = time(name, &value)?,
                "helve_connections" => {
                    let count = value.parse().ok().filter(|count| (1..=1000).contains(count));
                    settings.connections = count.ok_or_else(|| wrong("needs `helve_connections` from 1 to 1000"))?;
                }
                _ => for_driver.push(pair),
            }
        }
        settings.config = format!("{login}{place}?{}", for_driver.join("&")).parse().map_err(|error| {
            wrong(format_args!("can't be read: {}", std::error::Error::source(&error).unwrap_or(&error)))
        })?;
        if settings.config.get_hosts().is_empty() && settings.config.get_hostaddrs().is_empty() {
            return Err(wrong("names no host"));
        }
        if settings.config.get_application_name().is_none() {
            settings.config.application_name("helve");
        }
        settings.secured(mode.as_deref())
    }

    /// As in libpq, but that wherever a certificate is checked, its name is too.
    fn secured(mut self, mode: Option<&str>) -> io::Result<Self> {
        let mode = match mode {
            Some("disable") => SslMode::Disable,
            Some("allow" | "prefer") => SslMode::Prefer,
            None if self.trust == Trust::Anyone => SslMode::Prefer,
            None | Some("require") => SslMode::Require,
            Some("verify-ca" | "verify-full") => {
                if self.trust == Trust::Anyone {
                    self.trust = Trust::System;
                }
                SslMode::Require
            }
            Some(_) => return Err(wrong("needs `sslmode` to be disable, prefer, require, verify-ca or verify-full")),
        };
        self.config.ssl_mode(mode);
        Ok(self)
    }

    /// Where the database is, for messages.
    pub(crate) fn place(&self) -> String {
        let port = self.config.get_ports().first().unwrap_or(&5432);
        match self.config.get_hosts().first() {
            Some(Host::Tcp(host)) => format!("{host}:{port}"),
            _ => format!("port {port}"),
        }
    }
}

fn time(name: &str, value: &str) -> io::Result<Duration> {
    let time = humantime::parse_duration(value).ok().filter(|time| (SHORTEST..=LONGEST).contains(time));
    time.ok_or_else(|| wrong(format_args!("needs `{name}` to be a time from 100ms to 10m, such as 15s")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_keys_are_taken_out_and_the_rest_reach_the_driver() {
        let url = " postgres://app:p%40ss?word@db:6000/bot?sslmode=verify-full&helve_lease=2s&connect_timeout=3\n";
        let settings = Settings::parse(url).unwrap();
        assert_eq!(settings.config.get_password(), Some(&b"p@ss?word"[..]));
        assert_eq!(settings.config.get_connect_timeout(), Some(&Duration::from_secs(3)));
        assert!(settings.trust == Trust::System && settings.config.get_ssl_mode() == SslMode::Require);
        assert_eq!((settings.lease, settings.place()), (Duration::from_secs(2), "db:6000".to_owned()));
    }

    #[test]
    fn a_wrong_url_is_explained_without_its_password() {
        for (url, words) in [
            ("mysql://app:hunter22@db/bot", "postgres://"),
            ("postgres://app:x@hunter22@db/bot", "%40"),
            ("postgres://app:hunter22@db:port/bot", "port"),
            ("postgres://app:hunter22@db/bot?colour=red", "colour"),
            ("postgres://app:hunter22@db/bot?helve_lease=0s", "100ms"),
            ("postgres://app:hunter22@db/bot?sslmode=yes", "verify-full"),
            ("postgres://app:hunter22@/bot", "no host"),
        ] {
            let message = Settings::parse(url).err().unwrap().to_string();
            assert!(message.contains(words) && !message.contains("hunter22"), "{url}: {message}");
        }
    }
}
