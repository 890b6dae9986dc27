//! Speaks the five wire formats through genai.

use std::sync::Arc;
use std::task::Poll;

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use helve::BoxFuture;
use helve::catalog::Wire;
use helve::model::{Delta, Provider, ProviderError, Reply, Request};
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tracing::Dispatch;
use url::Url;

use crate::frames::Frames;
use crate::names::Names;
use crate::reply::Draft;
use crate::{address, conversation, failure, options};

/// genai wants a key even for a server that reads none.
const NO_KEY: &str = "none";

/// A provider for one wire format. The address, key and headers come with each request.
pub fn speak(wire: Wire) -> Arc<dyn Provider> {
    Arc::new(Http { wire, clients: Default::default() })
}

struct Http {
    wire: Wire,
    /// For other hosts and for this one, which a proxy couldn't reach.
    clients: [OnceCell<Client>; 2],
}

impl Provider for Http {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(self.attempt(request, stream))
    }
}

impl Http {
    async fn attempt(&self, request: &Request, show: &(dyn Fn(Delta<'_>) + Sync)) -> Result<Reply, ProviderError> {
        let base = address::base(self.wire, request.base_url())?;
        let failed = |error| failure::of_transport(&error, &base, request.api_key());
        let names = Names::new(request.tools());
        let frames = Arc::new(Mutex::new(Frames::new(self.wire)));
        let tap = frames.clone();
        let options =
            options::of(self.wire, request, &names).with_raw_frame_fn(move |_, frame| tap.lock().read(frame.data));
        let chat = conversation::of(self.wire, request, &names);
        let started =
            self.client(&base).await?.exec_chat_stream(self.target(request, &base), chat, Some(&options)).await;
        let mut events = started.map_err(failed)?.stream;

        let mut draft = Draft::new(self.wire);
        let broken = loop {
            let next = std::future::poll_fn(|cx| {
                // genai warns of ordinary chunks, and logs servers' errors as they came, where a key may be quoted.
                let event = tracing::dispatcher::with_default(&Dispatch::none(), || events.poll_next_unpin(cx));
                // Many frames make no event, and they are signs of life too.
                let (alive, has_failed) = frames.lock().news();
                if alive {
                    show(Delta::Alive);
                }
                if has_failed { Poll::Ready(None) } else { event }
            });
            match next.await {
                Some(Ok(event)) => draft.add(event, show),
                Some(Err(error)) => break Some(failed(error)),
                None => break None,
            }
        };
        let seen = frames.lock().finish(broken)?;
        Ok(draft.finish(seen, &names))
    }

    fn target(&self, request: &Request, base: &Url) -> ServiceTarget {
        let adapter = match self.wire {
            Wire::OpenAi => AdapterKind::OpenAIResp,
            Wire::Anthropic => AdapterKind::Anthropic,
            Wire::Gemini => AdapterKind::Gemini,
            Wire::Ollama => AdapterKind::Ollama,
            _ => AdapterKind::OpenAI,
        };
        let model = match self.wire {
            // Here the name is a part of the URL.
            Wire::Gemini => address::segment(request.model().trim_start_matches("models/")),
            // genai drops all up to the first `::`, and the names of fine-tuned models hold one.
            _ => format!("helve::{}", request.model()),
        };
        ServiceTarget {
            endpoint: Endpoint::from_owned(base.as_str()),
            auth: AuthData::from_single(request.api_key().map_or(NO_KEY, |key| key.expose().trim())),
            model: ModelIden::new(adapter, model),
        }
    }

    async fn client(&self, base: &Url) -> Result<&Client, ProviderError> {
        let is_local = address::is_local(base);
        let build = || async move {
            // A redirect would carry the key's header to whichever host it names.
            let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
            let http = if is_local { http.no_proxy() } else { http };
            let http = http.build().map_err(|error| failure::root_cause(&error))?;
            Client::builder().with_reqwest(http).build().map_err(|error| error.to_string())
        };
        let client = self.clients[usize::from(is_local)].get_or_try_init(build).await;
        client.map_err(|reason| ProviderError::fatal(format!("no HTTP client could be set up: {reason}")))
    }
}
