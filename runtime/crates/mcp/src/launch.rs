//! What this crate's command line and the runtime's `mcp` subcommand have in common.

use std::io;

use serde_json::{Value, json};

/// The variable with the key that seals approvals.
pub const KEY_VARIABLE: &str = "HELVE_MCP_KEY";
/// The variable with the bearer token.
pub const TOKEN_VARIABLE: &str = "HELVE_MCP_TOKEN";

/// How a client's settings start this program with these words.
pub fn stdio_entry(words: &[String]) -> io::Result<Value> {
    Ok(json!({ "command": std::env::current_exe()?.display().to_string(), "args": words }))
}

#[cfg(feature = "http")]
pub(crate) mod web {
    use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

    use helve_core::{Error, ErrorKind};
    use serde_json::{Value, json};

    use super::TOKEN_VARIABLE;
    use crate::http::{Http, check_token};

    /// `--http`, and what goes with it.
    pub struct WebOptions {
        /// `--http`.
        pub address: SocketAddr,
        /// `--allow-host`.
        pub hosts: Vec<String>,
        /// `--allow-origin`.
        pub origins: Vec<String>,
        /// The value of [`TOKEN_VARIABLE`].
        pub token: Option<String>,
        /// Whether the server tells its clients apart itself.
        pub has_users: bool,
    }

    /// Text that `--http` doesn't take.
    #[derive(Debug, thiserror::Error)]
    #[error("write it like `8080`, `127.0.0.1:8080` or `[::1]:8080`")]
    pub struct NotAnAddress;

    /// Reads `HOST:PORT`, or a port of loopback.
    pub fn parse_address(text: &str) -> Result<SocketAddr, NotAnAddress> {
        if let Ok(port) = text.trim_start_matches(':').parse() {
            return Ok((Ipv4Addr::LOCALHOST, port).into());
        }
        let found = text.to_socket_addrs().map_err(|_| NotAnAddress)?;
        found.min_by_key(SocketAddr::is_ipv6).ok_or(NotAnAddress)
    }

    impl WebOptions {
        /// Starts to listen.
        pub fn bind(&self) -> Result<Http, Error> {
            let mut http = if self.has_users && self.token.is_none() {
                Http::bind_for_users(self.address)?
            } else {
                check_token(self.address, self.token.as_deref()).map_err(|unfit| {
                    ErrorKind::Configuration.because(format!("{unfit}; set {TOKEN_VARIABLE}")).with_source(unfit)
                })?;
                Http::bind(self.address, self.token.clone())?
            };
            for host in &self.hosts {
                http = http.allow_host(host);
            }
            for origin in &self.origins {
                http = http.allow_origin(origin);
            }
            Ok(http)
        }

        /// What the operator is told once the server is ready.
        pub fn announcement(&self, http: &Http) -> String {
            let terms = match &self.token {
                Some(_) => "to holders of the token",
                None if self.has_users => "to users who are logged in",
                None => "with no token",
            };
            format!("Serving MCP, {terms}, at http://{}/mcp", http.address())
        }

        /// How a client's settings name this server.
        pub fn entry(&self) -> Value {
            let mut address = self.address;
            let needs_token = !address.ip().is_loopback() || self.token.is_some();
            if address.ip().is_unspecified() {
                address.set_ip(Ipv4Addr::LOCALHOST.into());
            }
            let mut entry = json!({ "type": "http", "url": format!("http://{address}/mcp") });
            if needs_token && !self.has_users {
                entry["headers"] = json!({ "Authorization": format!("Bearer ${{{TOKEN_VARIABLE}}}") });
            }
            entry
        }
    }
}
