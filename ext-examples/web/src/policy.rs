//! Which hosts and addresses may be asked. Nothing here resolves or connects.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::address::is_public;
use crate::error::Refusal;
use crate::settings::Config;

const A_DOMAIN: &str = "a domain alone, such as `example.org`, with no scheme, port or path";
const A_NETWORK: &str = "an address or a range, such as `127.0.0.1`, `::1` or `10.1.0.0/16`, with no name or port";

#[derive(Debug, thiserror::Error)]
#[error("entry {number} of the setting `{setting}` must be {wanted}")]
pub struct BadEntry {
    setting: &'static str,
    number: usize,
    wanted: &'static str,
}

pub struct Policy {
    allowed: Vec<Site>,
    blocked: Vec<Site>,
    private: Vec<IpNet>,
}

impl Policy {
    pub fn new(config: &Config) -> Result<Self, BadEntry> {
        Ok(Self {
            allowed: entries("allowed_domains", &config.allowed_domains, Site::parse, A_DOMAIN)?,
            blocked: entries("blocked_domains", &config.blocked_domains, Site::parse, A_DOMAIN)?,
            private: entries("allowed_private_addresses", &config.allowed_private_addresses, network, A_NETWORK)?,
        })
    }

    pub fn has_allowed_domains(&self) -> bool {
        !self.allowed.is_empty()
    }

    /// The address in its normal form, if it may be requested. A name's addresses remain to be judged.
    pub fn admit(&self, url: &str) -> Result<Url, Refusal> {
        let mut url = Url::parse(url).map_err(Refusal::NotAUrl)?;
        let host = url.host().filter(|_| matches!(url.scheme(), "http" | "https")).ok_or(Refusal::Scheme)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Refusal::Credentials);
        }
        let site = Site::of(host.to_owned());
        if self.blocked.iter().any(|entry| entry.covers(&site)) {
            return Err(Refusal::Blocked(host.to_string()));
        }
        if self.has_allowed_domains() && !self.allowed.iter().any(|entry| entry.covers(&site)) {
            return Err(Refusal::Unlisted(host.to_string()));
        }
        // The client connects to a literal address without asking the resolver.
        if let Site::Address(address) = site {
            self.admit_address(address)?;
        }
        url.set_fragment(None);
        Ok(url)
    }

    pub fn admit_address(&self, address: IpAddr) -> Result<(), Refusal> {
        let address = address.to_canonical();
        if self.blocked.contains(&Site::Address(address)) {
            return Err(Refusal::Blocked(address.to_string()));
        }
        if is_public(address) || self.private.iter().any(|network| network.contains(&address)) {
            Ok(())
        } else {
            Err(Refusal::Private(address))
        }
    }
}

/// A host, with one spelling.
#[derive(PartialEq)]
enum Site {
    Domain(String),
    Address(IpAddr),
}

impl Site {
    fn of(host: Host) -> Self {
        match host {
            Host::Domain(name) => Self::Domain(name.trim_end_matches('.').to_owned()),
            Host::Ipv4(address) => Self::Address(address.into()),
            Host::Ipv6(address) => Self::Address(address.to_canonical()),
        }
    }

    fn parse(entry: &str) -> Option<Self> {
        if let Ok(address) = entry.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        let name = entry.strip_prefix("*.").or(entry.strip_prefix('.')).unwrap_or(entry);
        let site = Self::of(Host::parse(name).ok()?);
        // A pattern or a list would match nothing, and so block nothing.
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        match &site {
            Self::Domain(name) if !name.split('.').all(is_label) => None,
            Self::Domain(_) | Self::Address(_) => Some(site),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Domain(domain), Self::Domain(name)) => {
                name.strip_suffix(domain).is_some_and(|front| front.is_empty() || front.ends_with('.'))
            }
            _ => self == other,
        }
    }
}

fn network(entry: &str) -> Option<IpNet> {
    match entry.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => Some(address.to_canonical().into()),
        Err(_) => entry.parse().ok(),
    }
}

fn entries<T>(
    setting: &'static str,
    written: &[String],
    parse: fn(&str) -> Option<T>,
    wanted: &'static str,
) -> Result<Vec<T>, BadEntry> {
    let numbered = written.iter().zip(1..);
    numbered.map(|(entry, number)| parse(entry.trim()).ok_or(BadEntry { setting, number, wanted })).collect()
}

// These only compute. No address here is ever resolved or connected to.
#[cfg(test)]
mod tests {
    use super::*;

    fn list(entries: &[&str]) -> Vec<String> {
        entries.iter().map(|&entry| entry.to_owned()).collect()
    }

    fn admit(config: &Config, host: &str) -> Result<Url, Refusal> {
        Policy::new(config).unwrap().admit(&format!("http://{host}/"))
    }

    #[test]
    fn every_spelling_of_a_private_address_is_refused() {
        let hosts =
            "10.0.0.1 10.1 167772161 0xa000001 0xA.0.0.1 012.0.0.1 10.0.0.1. %31%30.0.0.1 １０。０。０。１ ⑩.0.0.1
            0 0x [::] [::1] [0:0:0:0:0:0:0:1] [::ffff:10.0.0.1] [::FFFF:A00:1] [::10.0.0.1] [64:ff9b::a00:1]
            [2002:a00:1::] 10.0.0.1\\@example.org 10.0.0.1#@example.org";
        for host in hosts.split_whitespace() {
            assert!(matches!(admit(&Config::default(), host), Err(Refusal::Private(_))), "{host}");
        }
    }

    #[test]
    fn a_public_address_is_admitted() {
        for host in ["11.0.0.1", "[2a00::1]", "[::ffff:11.0.0.1]"] {
            assert!(admit(&Config::default(), host).is_ok(), "{host}");
        }
    }

    #[test]
    fn the_operator_opens_only_the_ranges_that_are_listed() {
        let config = Config { allowed_private_addresses: list(&["10.1.0.0/16", " [::1] "]), ..Config::default() };
        for host in ["10.1.2.3", "[::ffff:10.1.2.3]", "[::1]"] {
            assert!(admit(&config, host).is_ok(), "{host}");
        }
        for host in ["10.2.0.0", "127.0.0.1", "[::2]"] {
            assert!(matches!(admit(&config, host), Err(Refusal::Private(_))), "{host}");
        }
    }

    #[test]
    fn a_domain_covers_its_subdomains_in_every_spelling() {
        for entry in ["bücher.example", " BÜCHER.Example. ", "*.xn--bcher-kva.example", ".bücher.example"] {
            let config = Config { blocked_domains: list(&[entry]), ..Config::default() };
            for host in ["bücher.example", "a.b.BÜCHER.example.:8080", "xn--bcher-kva.example", "b%C3%BCcher。example"]
            {
                assert!(matches!(admit(&config, host), Err(Refusal::Blocked(_))), "{entry} {host}");
            }
        }
    }

    #[test]
    fn a_domain_does_not_cover_its_lookalikes() {
        let config = Config { allowed_domains: list(&["docs.example"]), ..Config::default() };
        for host in ["mydocs.example", "docs.example.test", "example", "other.test/docs.example", "11.0.0.1"] {
            assert!(matches!(admit(&config, host), Err(Refusal::Unlisted(_))), "{host}");
        }
    }

    #[test]
    fn a_blocked_address_is_blocked_behind_any_name() {
        let policy = Policy::new(&Config { blocked_domains: list(&["11.0.0.1"]), ..Config::default() }).unwrap();
        assert!(matches!(policy.admit_address("::ffff:11.0.0.1".parse().unwrap()), Err(Refusal::Blocked(_))));
    }
}
