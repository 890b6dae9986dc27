//! `Host` and `Origin`, which keep other sites' pages from reaching a server through a browser, and CORS for the rest.

use http::header::{self, HeaderValue};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, Response, StatusCode, Uri};

use super::body::{self, HttpBody};

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

pub(super) struct Sites {
    hosts: Vec<Site>,
    origins: Vec<Site>,
}

/// A host or an origin. One that is allowed with no port stands for every port.
struct Site {
    scheme: Option<String>,
    name: String,
    port: Option<u16>,
}

impl Site {
    fn of_host(host: &str) -> Self {
        let authority = Authority::try_from(host.trim()).ok();
        let name = authority.as_ref().map_or(host.trim(), Authority::host);
        let name = name.trim_matches(['[', ']']).to_ascii_lowercase();
        Self { scheme: None, name, port: authority.and_then(|authority| authority.port_u16()) }
    }

    fn of_origin(origin: &str) -> Option<Self> {
        if origin.eq_ignore_ascii_case("null") {
            return Some(Self { scheme: Some("null".to_owned()), name: String::new(), port: None });
        }
        let uri = Uri::try_from(origin).ok()?;
        Some(Self { scheme: Some(uri.scheme_str()?.to_ascii_lowercase()), ..Self::of_host(uri.authority()?.as_str()) })
    }

    fn port_or_usual(&self) -> Option<u16> {
        self.port.or(match self.scheme.as_deref() {
            Some("http") => Some(80),
            Some("https") => Some(443),
            _ => None,
        })
    }

    fn covers(&self, other: &Self) -> bool {
        self.scheme == other.scheme
            && self.name == other.name
            && self.port.is_none_or(|port| other.port_or_usual() == Some(port))
    }
}

impl Sites {
    pub(super) fn new<'a>(hosts: impl Iterator<Item = &'a str>, origins: impl Iterator<Item = &'a str>) -> Self {
        let read = |written: &str| {
            let origin = Site::of_origin(written.trim().trim_end_matches(":*"));
            if origin.is_none() {
                tracing::warn!("`{written}` allows no origin; write it like `https://app.example:443`");
            }
            origin
        };
        Self {
            hosts: LOOPBACK.into_iter().chain(hosts).map(Site::of_host).collect(),
            origins: origins.filter_map(read).collect(),
        }
    }

    pub(super) fn allow(&self, request: &Parts) -> bool {
        // HTTP/2 has the host in the address.
        let host = request.headers.get(header::HOST).and_then(|host| host.to_str().ok());
        let Some(host) = host.or(request.uri.authority().map(Authority::as_str)).map(Site::of_host) else {
            return false;
        };
        if !self.hosts.iter().any(|allowed| allowed.covers(&host)) {
            return false;
        }
        let Some(origin) = request.headers.get(header::ORIGIN) else { return true };
        origin.to_str().ok().and_then(Site::of_origin).is_some_and(|origin| {
            // A proxy may leave the port out of `Host`, so then only the usual one is the server's own.
            let is_own = origin.name == host.name && origin.port == host.port;
            is_own || self.origins.iter().any(|allowed| allowed.covers(&origin))
        })
    }
}

/// The answer to a browser that asks whether a page of an allowed origin may send a request.
pub(super) fn preflight(request: &HeaderMap) -> Response<HttpBody> {
    let mut response = body::text(StatusCode::NO_CONTENT, "");
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
    headers.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("600"));
    // A tool's arguments can have headers of their own, so there is no fixed list.
    if let Some(asked) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, asked.clone());
        headers.append(header::VARY, HeaderValue::from_static("Access-Control-Request-Headers"));
    }
    response
}

/// Lets a page of this origin read the response. Its cookies are not invited: it sends a token itself.
pub(super) fn share_with(origin: HeaderValue, response: &mut HeaderMap) {
    response.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    let exposed = "Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After";
    response.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static(exposed));
    response.append(header::VARY, HeaderValue::from_static("Origin"));
}
