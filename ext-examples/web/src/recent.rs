//! The last few pages, for reading on.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use url::Url;

use crate::page::Page;

const KEPT_PAGES: usize = 8;

struct Entry {
    /// One participant shouldn't learn what another has read.
    participant: String,
    url: Url,
    page: Arc<Page>,
}

impl Entry {
    fn is_for(&self, participant: &str, url: &Url) -> bool {
        self.participant == participant && self.url == *url
    }
}

#[derive(Default)]
pub struct Recent(Mutex<VecDeque<Entry>>);

impl Recent {
    pub fn find(&self, participant: &str, url: &Url) -> Option<Arc<Page>> {
        self.entries().iter().find(|entry| entry.is_for(participant, url)).map(|entry| entry.page.clone())
    }

    pub fn keep(&self, participant: &str, url: Url, page: Arc<Page>) {
        let mut entries = self.entries();
        entries.retain(|entry| !entry.is_for(participant, &url));
        entries.push_front(Entry { participant: participant.to_owned(), url, page });
        entries.truncate(KEPT_PAGES);
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
