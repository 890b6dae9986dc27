//! HTML as Markdown: html5ever parses it, what a reader wouldn't see is taken out, and htmd writes the rest.

mod markdown;
mod parse;
mod prune;
mod verbatim;

use std::time::Instant;

use markup5ever_rcdom::Handle;
use url::Url;

use crate::error::Fault;

pub struct Document {
    root: Handle,
    source_bytes: usize,
    encoding_labels: Vec<String>,
}

pub struct Article {
    pub title: String,
    pub text: String,
}

impl Document {
    pub fn parse(source: &str, deadline: Instant) -> Result<Self, Fault> {
        parse::parse(source, deadline)
    }

    /// The encodings that its `<meta>` elements name.
    pub fn encoding_labels(&self) -> &[String] {
        &self.encoding_labels
    }

    pub fn into_markdown(self, url: &Url) -> Result<Article, Fault> {
        let title = prune::prune(&self.root, url, self.source_bytes)?;
        let text = markdown::write(&self.root).map_err(|error| Fault::Unreadable(error.to_string()))?;
        Ok(Article { title, text: verbatim::restore(&text) })
    }
}
