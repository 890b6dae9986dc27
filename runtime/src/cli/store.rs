//! The store that `--store` or `HELVE_STORE` names.

use std::sync::Arc;

use super::exit::Exit;
use super::options::Options;
use crate::Host;
use crate::store::Store;

pub(super) const VARIABLE: &str = "HELVE_STORE";

pub(super) async fn chosen(host: &Host, options: &Options) -> Result<Option<Arc<dyn Store>>, Exit> {
    match options.store.clone().or_else(|| host.env(VARIABLE)) {
        Some(url) => connect(&url).await.map(Some),
        None => Ok(None),
    }
}

#[cfg(feature = "postgres")]
pub(super) async fn connect(url: &str) -> Result<Arc<dyn Store>, Exit> {
    match crate::store::PostgresStore::connect(url).await {
        Ok(store) => Ok(Arc::new(store)),
        Err(error) if error.kind() == std::io::ErrorKind::InvalidInput => Err(Exit::usage(error)),
        Err(error) => Err(Exit::failed(error)),
    }
}

#[cfg(not(feature = "postgres"))]
pub(super) async fn connect(_: &str) -> Result<Arc<dyn Store>, Exit> {
    Err(Exit::usage("a store's URL needs a build with helve-runtime's feature `postgres`"))
}
