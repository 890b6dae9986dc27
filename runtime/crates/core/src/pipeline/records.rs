//! Small records in the store: JSON with a version.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::redact::Redacted;
use crate::store::Store;
use crate::{Error, ErrorKind};

pub(super) trait Record: Serialize + DeserializeOwned + Send + Sync {
    /// The version that is written. Every earlier one is read too.
    const VERSION: u32;
}

#[derive(Debug, thiserror::Error)]
pub(super) enum RecordError {
    #[error(transparent)]
    Store(#[from] io::Error),
    #[error("{key} is damaged: {source}")]
    Damaged { key: String, source: serde_json::Error },
    #[error("{key} has version {found}, and this program reads version {newest}")]
    Version { key: String, found: String, newest: u32 },
}

impl From<RecordError> for Error {
    fn from(error: RecordError) -> Self {
        match error {
            RecordError::Store(error) => ErrorKind::Storage.caused_by(error),
            other => ErrorKind::Storage.caused_by(other),
        }
    }
}

/// Reads a record, whose version is looked at before its shape.
pub(super) async fn read<T: Record>(store: &dyn Store, key: &str) -> Result<Option<T>, RecordError> {
    let Some(bytes) = store.get(key).await? else { return Ok(None) };
    let damaged = |source| RecordError::Damaged { key: key.to_owned(), source };
    let record: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    if !(1..=T::VERSION).any(|known| record["version"] == known) {
        return Err(RecordError::Version { key: key.into(), found: record["version"].to_string(), newest: T::VERSION });
    }
    serde_json::from_value(record).map(Some).map_err(damaged)
}

pub(super) async fn write<T: Record>(store: &dyn Store, key: &str, record: &Redacted<T>) -> Result<(), RecordError> {
    let bytes = serde_json::to_vec(&**record).map_err(io::Error::from)?;
    Ok(store.put(key, bytes).await?)
}
