//! Where a server listens, and whom it lets in.

use std::io;
use std::net::{SocketAddr, TcpListener};

use helve_core::{Error, ErrorKind};

const SHORTEST_TOKEN: usize = 16;

/// Where and to whom a server answers over HTTP.
///
/// ```
/// # fn main() -> Result<(), helve_mcp::Error> {
/// let http = helve_mcp::Http::bind(([127, 0, 0, 1], 0).into(), None)?.allow_host("tools.example");
/// println!("http://{}/mcp", http.address());
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Http {
    pub(super) listener: TcpListener,
    address: SocketAddr,
    pub(super) token: Option<String>,
    pub(super) hosts: Vec<String>,
    pub(super) origins: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum UnfitToken {
    #[error("listening on {0} needs a bearer token")]
    Missing(SocketAddr),
    #[error("the bearer token needs at least {SHORTEST_TOKEN} characters")]
    Short,
}

pub(crate) fn check_token(address: SocketAddr, token: Option<&str>) -> Result<(), UnfitToken> {
    match token {
        None if !address.ip().is_loopback() => Err(UnfitToken::Missing(address)),
        Some(token) if token.trim().len() < SHORTEST_TOKEN => Err(UnfitToken::Short),
        _ => Ok(()),
    }
}

impl Http {
    /// Listens on an address. Any but a loopback address needs the token that clients must send as a bearer.
    pub fn bind(address: SocketAddr, token: Option<String>) -> Result<Self, Error> {
        check_token(address, token.as_deref()).map_err(|unfit| ErrorKind::Configuration.caused_by(unfit))?;
        Ok(Self { token: token.map(|token| token.trim().to_owned()), ..Self::bind_for_users(address)? })
    }

    /// Listens on any address with no shared token, for a server that has `authenticate` or `oauth`. Beyond loopback,
    /// a server that has neither refuses to serve it.
    pub fn bind_for_users(address: SocketAddr) -> Result<Self, Error> {
        let unusable = |error: io::Error| {
            ErrorKind::Configuration.because(format!("can't listen on {address}: {error}")).with_source(error)
        };
        let listener = TcpListener::bind(address).map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let hosts = vec![address.ip().to_string()];
        let origins =
            ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:{}", address.port())).into();
        Ok(Self { listener, address, token: None, hosts, origins })
    }

    /// The address that it listens on, with the port that was chosen if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Accepts this name in the `Host` header, beside the loopback names and the address itself.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Accepts requests that carry this `Origin`, such as `https://app.example:443`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }
}
