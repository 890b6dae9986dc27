//! The instances that a host gives to all its agents. Each runs from its first agent's opening to its last one's closing.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use helve::__private::Shared;

use super::declared::Declared;
use super::errors::CreateError;
use super::start_stop::{self, Subject};
use crate::redact::Redactor;

/// One agent's use of a given instance. Dropping it, as an agent does that is never closed, stops nothing.
#[derive(Clone, Default)]
pub(super) struct Share(Arc<()>);

/// Those that have been started, by their extensions' names.
///
/// The lock is held while one starts or stops, so that another agent waits to see how that ends.
#[derive(Default)]
pub(super) struct RunningInstances(tokio::sync::Mutex<HashMap<Arc<str>, Share>>);

impl RunningInstances {
    /// Starts the instance, unless it runs already.
    pub(super) async fn join(
        &self,
        declared: &Declared,
        value: &Shared,
        limit: Duration,
    ) -> Result<Share, CreateError> {
        let mut running = self.0.lock().await;
        if !running.contains_key(&declared.name) {
            start_stop::start(declared, Subject::Instance(value), limit).await?;
        }
        Ok(running.entry(declared.name.clone()).or_default().clone())
    }

    /// Stops the instance, unless another agent still uses it.
    pub(super) async fn leave(
        &self,
        share: Share,
        declared: &Declared,
        value: &Shared,
        limit: Duration,
        redactor: &Redactor,
    ) {
        let mut running = self.0.lock().await;
        drop(share);
        if running.get(&declared.name).is_some_and(|own| Arc::strong_count(&own.0) == 1) {
            running.remove(&declared.name);
            start_stop::stop(declared, Subject::Instance(value), limit, redactor).await;
        }
    }
}
