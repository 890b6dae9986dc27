//! Fetches feeds, and nothing that is off the allow-list.

use std::time::Duration;

use helve::{Context, Error, Result, Secret};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::{Client, Response, StatusCode, Url, redirect};

use crate::feed::Feed;
use crate::settings::{Config, Secrets};

const MAX_REQUESTS: usize = 5;

pub struct Reader {
    client: Client,
    allowed: Vec<Url>,
    token: Option<Secret>,
    token_feeds: Vec<Url>,
    max_bytes: usize,
}

impl Reader {
    pub fn new(cx: &Context<Config, Secrets>) -> Result<Self> {
        let config = cx.config();
        let secrets = cx.secrets();
        if config.feeds.is_empty() {
            return Err(
                cx.not_set_up("no feeds are set; list their addresses as `feeds` in config/ext/feeds/config.json")
            );
        }
        let allowed = parse_all("feeds", config.feeds.iter().map(String::as_str))?;
        let token_feeds = parse_all("token_feeds", config.token_feeds.iter().map(|url| &**url))?;
        if let Some(url) = token_feeds.iter().find(|url| !allowed.contains(url)) {
            return Err(Error::msg(format!("`token_feeds` has {url}, which `feeds` lacks; add it there too")));
        }
        let client = Client::builder()
            .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
            .timeout(Duration::from_secs(config.timeout_seconds))
            // `fetch` follows redirects itself, to judge each address and whether it gets the token.
            .redirect(redirect::Policy::none())
            .build()?;
        Ok(Self { client, allowed, token: secrets.token.clone(), token_feeds, max_bytes: config.max_bytes })
    }

    pub fn allowed(&self) -> impl Iterator<Item = &str> {
        self.allowed.iter().map(Url::as_str)
    }

    /// The address in its normal form, if it is on the list.
    pub fn allow(&self, url: &str) -> Result<Url> {
        let url = parse(url)?;
        if !self.allowed.contains(&url) {
            return Err(Error::msg(format!("{url} is not in the setting `feeds`; only the operator can add it")));
        }
        Ok(url)
    }

    pub async fn read(&self, url: &str) -> Result<Feed> {
        let url = self.allow(url)?;
        self.fetch(url.clone()).await.map_err(|error| Error::msg(format!("can't read {url}: {error}")))
    }

    async fn fetch(&self, mut url: Url) -> Result<Feed> {
        for _ in 0..MAX_REQUESTS {
            let mut request = self.client.get(url.clone());
            if let Some(token) = self.token.as_ref().filter(|_| self.token_feeds.contains(&url)) {
                request = request.bearer_auth(token.expose());
            }
            let response = request.send().await.map_err(explain)?;
            match (response.status(), response.headers().get(LOCATION)) {
                (status, Some(location)) if status.is_redirection() => {
                    let next = url.join(location.to_str()?)?;
                    url = self.allow(next.as_str()).map_err(|error| format!("it redirects, and {error}"))?;
                }
                (status, _) if status.is_success() => {
                    let charset = charset(&response);
                    let body = self.body(response).await?;
                    let parse = move || Feed::parse(url.as_str(), &body, charset.as_deref());
                    return tokio::task::spawn_blocking(parse).await?;
                }
                (status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN), _) => {
                    return Err(Error::msg(format!(
                        "{status}; check the secret `token` and the setting `token_feeds`"
                    )));
                }
                (status, _) => return Err(Error::msg(status)),
            }
        }
        Err(Error::msg(format!("it redirects {MAX_REQUESTS} times or more")))
    }

    /// Counts as it reads, because a server needn't say how much it will send.
    async fn body(&self, mut response: Response) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(explain)? {
            if body.len() + chunk.len() > self.max_bytes {
                return Err(Error::msg(format!("it is larger than the setting `max_bytes` ({})", self.max_bytes)));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

fn charset(response: &Response) -> Option<String> {
    let media_type: mime::Mime = response.headers().get(CONTENT_TYPE)?.to_str().ok()?.parse().ok()?;
    Some(media_type.get_param(mime::CHARSET)?.to_string())
}

/// Errors don't quote the text, which may hold a password.
pub fn parse(url: &str) -> Result<Url> {
    let mut url =
        Url::parse(url).map_err(|error| format!("the address is not a URL ({error}); start it with https://"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::msg("the address must start with https:// or http://"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::msg("the address holds a user or a password; use the secret `token` instead"));
    }
    url.set_fragment(None);
    Ok(url)
}

fn parse_all<'a>(setting: &str, urls: impl Iterator<Item = &'a str>) -> Result<Vec<Url>> {
    let placed = |index, error| Error::msg(format!("entry {index} of the setting `{setting}`: {error}"));
    urls.zip(1..).map(|(url, index)| parse(url).map_err(|error| placed(index, error))).collect()
}

fn explain(error: reqwest::Error) -> Error {
    if error.is_timeout() {
        Error::msg("it took longer than the setting `timeout_seconds`")
    } else {
        error.without_url().into()
    }
}
