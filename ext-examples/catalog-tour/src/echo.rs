//! The smallest provider: its models repeat the last message.

use helve::BoxFuture;
use helve::model::{Delta, Message, Part, Provider, ProviderError, Reply, Request};

pub struct Echo;

impl Provider for Echo {
    fn reply<'a>(
        &'a self,
        request: &'a Request,
        stream: &'a (dyn Fn(Delta<'_>) + Sync),
    ) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(async move {
            let heard = request.messages().last().map(Message::text).unwrap_or_default();
            let said = if request.model() == "shout" { heard.to_uppercase() } else { heard };
            stream(Delta::Text(&said));
            Ok(Reply::new([Part::Text(said)]))
        })
    }
}
