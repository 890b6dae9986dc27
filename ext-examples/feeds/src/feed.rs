//! The little of a feed that a model needs.

use feed_rs::model::{Entry, Text};
use helve::Result;
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{encoding, markup};

const MAX_CHARS: usize = 500;

/// A feed as it was when it was read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Feed {
    title: String,
    pub(crate) items: Vec<Item>,
}

/// One item of a feed. Each of its texts is cut after 500 characters.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Item {
    /// What tells it from other items. A hash, so that stored ones have a bounded size.
    #[serde(skip)]
    pub(crate) key: String,
    title: String,
    link: String,
    summary: String,
}

impl Feed {
    pub(crate) fn parse(url: &str, body: &[u8], charset: Option<&str>) -> Result<Self> {
        let text = markup::mend(&encoding::decode(body, charset));
        // The parser's own ids may be random, which would make an item new at every look.
        let parser = feed_rs::parser::Builder::new().base_uri(Some(url)).id_generator(|_, _, _| String::new());
        let feed = parser
            .build()
            .parse(text.as_bytes())
            .map_err(|error| format!("it is not an RSS or Atom feed ({error})"))?;
        Ok(Self { title: shorten(content(&feed.title)), items: feed.entries.iter().map(Item::of).collect() })
    }

    /// Its title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Its items, in the publisher's order.
    pub fn items(&self) -> &[Item] {
        &self.items
    }
}

impl Item {
    fn of(entry: &Entry) -> Self {
        let page = entry.links.iter().find(|link| matches!(link.rel.as_deref(), None | Some("alternate")));
        let link = page.map_or("", |link| &link.href);
        let body = entry.content.as_ref().and_then(|content| content.body.as_deref()).unwrap_or_default();
        let summary = if entry.summary.is_some() { content(&entry.summary) } else { body };
        let title = content(&entry.title);
        let identity = match (entry.id.as_str(), link) {
            ("", "") => format!("{title}\n{summary}"),
            ("", link) => format!("{link}\n{title}"),
            (id, _) => id.to_owned(),
        };
        let key = Sha256::digest(identity)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { key, title: shorten(title), link: shorten(link), summary: shorten(summary) }
    }

    /// Its title, which may be empty.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The address of its page, which may be empty.
    pub fn link(&self) -> &str {
        &self.link
    }

    /// The start of its text, often as HTML. It is not sanitised.
    pub fn summary(&self) -> &str {
        &self.summary
    }
}

fn content(text: &Option<Text>) -> &str {
    text.as_ref().map_or("", |text| text.content.trim())
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
