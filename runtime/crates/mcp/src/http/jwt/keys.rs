//! An issuer's public keys. They are fetched when a token names one that isn't known, and again as they age.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, Header};
use parking_lot::Mutex;
use reqwest::Url;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

/// How long a key that the issuer has withdrawn may still be taken.
const LONGEST_KEPT: Duration = Duration::from_secs(300);
/// The rest after a fetch that was of no use, so that made-up tokens can't have the server flood the issuer.
const REST: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_BYTES: usize = 1024 * 1024;

pub(super) struct Keys {
    issuer: String,
    known: Mutex<Option<Arc<KeySet>>>,
    /// Held while fetching, and says until when nothing is fetched.
    resting_until: tokio::sync::Mutex<Option<Instant>>,
}

struct KeySet {
    keys: Vec<Key>,
    fetched: Instant,
}

struct Key {
    id: Option<String>,
    /// The only one that it may be used with, if it says.
    algorithm: Option<Algorithm>,
    key: Arc<DecodingKey>,
}

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error(transparent)]
    Request(#[from] reqwest::Error),
    #[error("{0} is no JSON document of at most {MOST_BYTES} bytes")]
    NoDocument(Url),
    #[error("its metadata says that the issuer is {0}; give exactly that")]
    OtherIssuer(Value),
    #[error("its metadata has no https:// `jwks_uri`")]
    NoKeysAddress,
    #[error("it has no metadata under /.well-known/")]
    NoMetadata,
}

impl KeySet {
    fn for_token(&self, header: &Header) -> Vec<Arc<DecodingKey>> {
        let is_named = |key: &&Key| header.kid.is_none() || key.id.is_none() || key.id == header.kid;
        let suits = |key: &&Key| key.algorithm.is_none_or(|algorithm| algorithm == header.alg);
        self.keys.iter().filter(is_named).filter(suits).map(|key| key.key.clone()).collect()
    }
}

impl Keys {
    pub(super) fn of(issuer: &str) -> Self {
        Self { issuer: issuer.to_owned(), known: Mutex::default(), resting_until: tokio::sync::Mutex::default() }
    }

    /// The keys that may have signed it, or `None` if none were ever fetched. While the issuer is away, the last stay.
    pub(super) async fn for_token(&self, header: &Header) -> Option<Vec<Arc<DecodingKey>>> {
        let seen = self.known.lock().clone();
        let keys = seen.as_ref().map(|set| set.for_token(header)).filter(|keys| !keys.is_empty());
        let mut resting_until = match (&seen, keys) {
            (Some(set), Some(keys)) if set.fetched.elapsed() < LONGEST_KEPT => return Some(keys),
            // Only one request waits for keys that are merely old.
            (_, Some(keys)) => match self.resting_until.try_lock() {
                Ok(turn) => turn,
                Err(_) => return Some(keys),
            },
            (_, None) => self.resting_until.lock().await,
        };
        let fetched_at = |set: &Option<Arc<KeySet>>| set.as_ref().map(|set| set.fetched);
        let is_unchanged = fetched_at(&self.known.lock()) == fetched_at(&seen);
        if is_unchanged && resting_until.is_none_or(|until| until <= Instant::now()) {
            let was_of_use = self.fetch_for(header).await;
            *resting_until = (!was_of_use).then(|| Instant::now() + REST);
        }
        self.known.lock().as_ref().map(|set| set.for_token(header))
    }

    async fn fetch_for(&self, header: &Header) -> bool {
        match fetch(&self.issuer).await {
            Ok(keys) => {
                let set = Arc::new(KeySet { keys, fetched: Instant::now() });
                *self.known.lock() = Some(set.clone());
                !set.for_token(header).is_empty()
            }
            Err(error) => {
                tracing::warn!("can't fetch the keys of the issuer {}: {}", self.issuer, helve::Error::from(error));
                false
            }
        }
    }
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Whether nobody between us and it could put keys of their own in its place.
pub(super) fn is_safe(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_local(url))
}

async fn fetch(issuer: &str) -> Result<Vec<Key>, FetchError> {
    let url = Url::parse(issuer).map_err(|_| FetchError::NoMetadata)?;
    let follows_safely = reqwest::redirect::Policy::custom(|attempt| {
        if is_safe(attempt.url()) && attempt.previous().len() <= 5 { attempt.follow() } else { attempt.stop() }
    });
    let builder = reqwest::Client::builder().timeout(PATIENCE).redirect(follows_safely);
    let client = if is_local(&url) { builder.no_proxy() } else { builder }.build()?;
    let metadata = metadata(&client, &url).await?;
    if metadata["issuer"] != issuer {
        return Err(FetchError::OtherIssuer(metadata["issuer"].clone()));
    }
    let address = metadata["jwks_uri"].as_str().and_then(|address| Url::parse(address).ok()).filter(is_safe);
    let set = document(&client, address.ok_or(FetchError::NoKeysAddress)?).await?;
    // A set may also have keys for encryption, or of kinds that are unknown here.
    Ok(set["keys"].as_array().into_iter().flatten().filter_map(signing_key).collect())
}

/// Tries the addresses of RFC 8414 and of OpenID Connect.
async fn metadata(client: &reqwest::Client, issuer: &Url) -> Result<Value, FetchError> {
    let path = issuer.path().trim_end_matches('/');
    let paths =
        [format!("/.well-known/oauth-authorization-server{path}"), format!("{path}/.well-known/openid-configuration")];
    for path in paths {
        let mut url = issuer.clone();
        url.set_path(&path);
        match document(client, url).await {
            Ok(metadata) if metadata["jwks_uri"].is_string() => return Ok(metadata),
            Err(FetchError::Request(error)) if !error.is_status() => return Err(error.into()),
            _ => {}
        }
    }
    Err(FetchError::NoMetadata)
}

async fn document(client: &reqwest::Client, url: Url) -> Result<Value, FetchError> {
    let mut response = client.get(url.clone()).send().await?.error_for_status()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MOST_BYTES {
            return Err(FetchError::NoDocument(url));
        }
    }
    serde_json::from_slice(&bytes).map_err(|_| FetchError::NoDocument(url))
}

fn signing_key(written: &Value) -> Option<Key> {
    if written["use"].as_str().is_some_and(|purpose| purpose != "sig") {
        return None;
    }
    let algorithm = written["alg"].as_str().map(str::parse).transpose().ok()?;
    let key = Arc::new(DecodingKey::from_jwk(&Jwk::deserialize(written).ok()?).ok()?);
    Some(Key { id: written["kid"].as_str().map(String::from), algorithm, key })
}
