//! A call's progress, as notifications.

use helve::{Output, Progress};
use helve_core::event::Event;
use helve_core::pipeline::CallBuilder;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::{Notify, mpsc};

/// Updates that may wait for a slow client. Further ones are dropped.
const BACKLOG: usize = 256;

/// Makes the call, and tells the client of its progress before giving the result.
pub(crate) async fn report(call: CallBuilder<'_>, peer: &Peer<RoleServer>, token: ProgressToken) -> Output {
    let (sender, mut updates) = mpsc::channel(BACKLOG);
    let call = call.on_event(move |event| {
        let update = match event {
            Event::Progress { progress, .. } => progress,
            Event::Partial { text, .. } => text.into(),
            _ => return,
        };
        let _ = sender.try_send(update);
    });
    let ended = Notify::new();
    let running = async {
        let output = call.await;
        ended.notify_one();
        output
    };
    let relaying = async {
        let mut reached = None;
        loop {
            let update = tokio::select! {
                biased;
                Some(update) = updates.recv() => update,
                () = ended.notified() => break,
            };
            let done = next_number(&update, reached);
            reached = Some(done);
            let mut news = ProgressNotificationParam::new(token.clone(), done);
            news.total = update.total().filter(|total| total.is_finite());
            news.message = update.message().map(Into::into);
            let _ = peer.notify_progress(news).await;
        }
    };
    let (output, ()) = tokio::join!(running, relaying);
    output
}

/// The protocol wants each update's number above the last one's, which a tool needn't keep to.
fn next_number(update: &Progress, reached: Option<f64>) -> f64 {
    match (update.done().filter(|done| done.is_finite()), reached) {
        (Some(done), Some(before)) => done.max(before.next_up()),
        (Some(done), None) => done,
        (None, Some(before)) => before + 0.001,
        (None, None) => 0.0,
    }
}
