//! The news that has been found and not yet delivered.

use std::collections::HashSet;

use helve::Result;
use serde::{Deserialize, Serialize};

use crate::feed::Item;
use crate::subscriptions::Target;

/// More new items than this are only counted, so that one feed can't fill the model's context.
const ITEMS_IN_A_MESSAGE: usize = 20;

/// What one subscription is still to be told.
#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct News {
    #[serde(flatten)]
    target: Target,
    items: Vec<Announcement>,
    /// How many items there was no room for.
    more: usize,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
struct Announcement {
    key: String,
    /// The item as a line of JSON, so that its text can't pass for ours.
    line: String,
}

impl News {
    pub fn message(&self) -> String {
        let mut lines = vec![format!("New in {}:", self.target.url)];
        lines.extend(self.items.iter().map(|item| item.line.clone()));
        if self.more > 0 {
            lines.push(format!("And {} more, which `feeds_read` shows.", self.more));
        }
        lines.join("\n")
    }
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Outbox(Vec<News>);

impl Outbox {
    pub fn get(&self, target: &Target) -> Option<&News> {
        self.0.iter().find(|news| news.target == *target)
    }

    pub fn add(&mut self, target: &Target, items: &[Item]) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let index = self.0.iter().position(|news| news.target == *target).unwrap_or_else(|| {
            self.0.push(News { target: target.clone(), items: Vec::new(), more: 0 });
            self.0.len() - 1
        });
        let news = &mut self.0[index];
        for item in items {
            // A crash can leave an item here before it counts as seen.
            if news.items.iter().any(|waiting| waiting.key == item.key) {
                continue;
            }
            if news.items.len() < ITEMS_IN_A_MESSAGE {
                news.items.push(Announcement { key: item.key.clone(), line: serde_json::to_string(item)? });
            } else {
                news.more = news.more.saturating_add(1);
            }
        }
        Ok(())
    }

    /// Takes out what was delivered, and leaves what has been added since.
    pub fn subtract(&mut self, delivered: &News) {
        let keys: HashSet<_> = delivered.items.iter().map(|item| &item.key).collect();
        if let Some(news) = self.0.iter_mut().find(|news| news.target == delivered.target) {
            news.items.retain(|item| !keys.contains(&item.key));
            news.more = news.more.saturating_sub(delivered.more);
        }
        self.0.retain(|news| !news.items.is_empty() || news.more > 0);
    }

    pub fn discard(&mut self, target: &Target) {
        self.0.retain(|news| news.target != *target);
    }
}
