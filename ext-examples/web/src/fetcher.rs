//! Makes the requests for one page, within the limits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::header::{ACCEPT, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION};
use reqwest::{Client, Response, redirect};
use tokio::sync::OnceCell;
use url::Url;

use crate::content::ContentType;
use crate::error::{Fault, FetchError, Refusal};
use crate::page::Page;
use crate::policy::Policy;
use crate::resolver::{JudgingResolver, Resolver};
use crate::settings::Config;

const MAX_REDIRECTS: usize = 10;
const WANTED: &str = "text/html, application/xhtml+xml, text/*;q=0.9, application/json;q=0.9, */*;q=0.1";

pub struct Fetcher {
    /// Made on first use, as loading the certificates would slow every start of the agent.
    client: OnceCell<Client>,
    policy: Arc<Policy>,
    resolver: Arc<Resolver>,
    max_bytes: usize,
    max_time: Duration,
}

impl Fetcher {
    pub fn new(config: &Config, policy: Arc<Policy>, resolver: Arc<Resolver>) -> Self {
        let max_time = Duration::from_secs(config.timeout_seconds);
        Self { client: OnceCell::new(), policy, resolver, max_bytes: config.max_bytes, max_time }
    }

    /// `url` is one that the policy has admitted.
    pub async fn fetch(&self, url: &Url) -> Result<Page, FetchError> {
        let reading = self.read(url.clone(), Instant::now() + self.max_time);
        let page = tokio::time::timeout(self.max_time, reading).await.unwrap_or(Err(Fault::TimedOut));
        page.map_err(|fault| FetchError { url: url.clone(), fault })
    }

    async fn read(&self, url: Url, deadline: Instant) -> Result<Page, Fault> {
        let response = self.follow(url).await?;
        if !response.status().is_success() {
            return Err(Fault::Status(response.status()));
        }
        // The client removes this header when it decompresses.
        if let Some(coding) = header(&response, CONTENT_ENCODING).filter(|coding| is_compression(coding)) {
            return Err(Fault::Compressed(coding));
        }
        let content_type = ContentType::parse(header(&response, CONTENT_TYPE).as_deref())?;
        let url = response.url().clone();
        let body = self.body(response).await?;
        let converting = tokio::task::spawn_blocking(move || content_type.read(url, &body, deadline));
        converting.await.map_err(|error| Fault::Unreadable(error.to_string()))?
    }

    async fn follow(&self, url: Url) -> Result<Response, Fault> {
        let mut response = self.request(url).await?;
        let mut redirects = 0;
        while let Some(location) = header(&response, LOCATION).filter(|_| response.status().is_redirection()) {
            redirects += 1;
            if redirects > MAX_REDIRECTS {
                return Err(Fault::TooManyRedirects(MAX_REDIRECTS));
            }
            let next = self.redirect(response.url(), &location).await;
            response = next.map_err(|fault| Fault::Redirected(fault.into()))?;
        }
        Ok(response)
    }

    async fn redirect(&self, from: &Url, location: &str) -> Result<Response, Fault> {
        let next = from.join(location).map_err(Refusal::NotAUrl)?;
        self.request(self.policy.admit(next.as_str())?).await
    }

    async fn request(&self, url: Url) -> Result<Response, Fault> {
        let client = self.client.get_or_try_init(async || self.build_client()).await?;
        Ok(client.get(url).header(ACCEPT, WANTED).send().await?)
    }

    fn build_client(&self) -> reqwest::Result<Client> {
        Client::builder()
            .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
            .dns_resolver(JudgingResolver { resolver: self.resolver.clone(), policy: self.policy.clone() })
            // A proxy would resolve the name itself, and connect to an address that nobody has judged.
            .no_proxy()
            // `follow` does it, to judge each address.
            .redirect(redirect::Policy::none())
            .build()
    }

    /// Counts as it reads, because a server needn't say how much it will send, and a small body may unpack to a huge one.
    async fn body(&self, mut response: Response) -> Result<Vec<u8>, Fault> {
        if response.content_length().is_some_and(|length| length > self.max_bytes as u64) {
            return Err(Fault::TooLarge(self.max_bytes));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > self.max_bytes {
                return Err(Fault::TooLarge(self.max_bytes));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}

/// Some servers put other things in `Content-Encoding`, such as `UTF-8` or `none`.
fn is_compression(coding: &str) -> bool {
    let known = ["br", "compress", "deflate", "gzip", "x-gzip", "zstd"];
    coding.split(',').any(|coding| known.contains(&coding.trim().to_ascii_lowercase().as_str()))
}
