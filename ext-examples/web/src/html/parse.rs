//! Builds a page's tree within limits. Left alone, the parser's work grows with the square of the nesting.

use std::cell::Cell;
use std::time::Instant;

use html5ever::TokenizerResult;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer};
use html5ever::tree_builder::{Tracer, TreeBuilder, TreeBuilderOpts};
use markup5ever_rcdom::{Handle, RcDom};

use super::Document;
use crate::error::Fault;

/// Deeper elements lose their tags and keep their text.
pub const MAX_DEPTH: usize = 128;
const MAX_TAGS: usize = 400_000;
/// How much is parsed between two looks at the limits.
const STEP_BYTES: usize = 4096;

/// These only style text. Pages often leave them open, and the parser then copies them into every later paragraph.
const STYLES: &[&str] = &["b", "big", "em", "font", "i", "nobr", "small", "strong", "tt", "u"];
/// What follows these is not markup, so it would show if they were left out.
const RAW_TEXT: &[&str] = &["iframe", "noembed", "noframes", "script", "style", "textarea", "title"];
const USED_ATTRIBUTES: &[&str] = &["alt", "charset", "content", "hidden", "href", "http-equiv", "id", "start"];

pub fn parse(source: &str, deadline: Instant) -> Result<Document, Fault> {
    // No script runs, so what a page offers in `<noscript>` counts.
    let options = TreeBuilderOpts { scripting_enabled: false, ..TreeBuilderOpts::default() };
    let filter = TagFilter { builder: TreeBuilder::new(RcDom::default(), options), tags: Cell::new(0) };
    let tokenizer = Tokenizer::new(filter, Default::default());
    let input = BufferQueue::default();
    let mut encoding_labels = Vec::new();
    let mut rest = source;
    while !rest.is_empty() {
        let (step, later) = rest.split_at(rest.floor_char_boundary(STEP_BYTES));
        rest = later;
        input.push_back(step.into());
        loop {
            match tokenizer.feed(&input) {
                TokenizerResult::Done => break,
                TokenizerResult::EncodingIndicator(label) => encoding_labels.push(label.to_string()),
                TokenizerResult::Script(_) => {}
            }
        }
        if tokenizer.sink.tags.get() > MAX_TAGS {
            return Err(Fault::TooManyTags(MAX_TAGS));
        }
        // The caller has given up by then, but only this thread can stop itself.
        if Instant::now() > deadline {
            return Err(Fault::TimedOut);
        }
    }
    tokenizer.end();
    Ok(Document { root: tokenizer.sink.builder.sink.document.clone(), source_bytes: source.len(), encoding_labels })
}

/// Stands between the tokenizer and the tree's builder.
struct TagFilter {
    builder: TreeBuilder<Handle, RcDom>,
    tags: Cell<usize>,
}

impl TagFilter {
    fn filter(&self, mut tag: Tag) -> Option<Token> {
        // It means the same, and the parser doesn't copy it.
        if matches!(&*tag.name, "s" | "strike") {
            tag.name = "del".into();
        }
        let name = &*tag.name;
        let is_raw_text = RAW_TEXT.contains(&name);
        // XHTML's `<script/>` would swallow the rest of the page.
        if is_raw_text && tag.self_closing {
            return None;
        }
        // Inside a `<select>`, the tree would search all of the options at the end of each.
        if STYLES.contains(&name) || name == "select" {
            return None;
        }
        self.tags.set(self.tags.get() + 1);
        let room = if is_raw_text { MAX_DEPTH + 8 } else { MAX_DEPTH };
        if tag.kind == TagKind::StartTag && self.depth() > room {
            return Some(Token::CharacterTokens(" ".into()));
        }
        // The parser copies an open `<code>` too, but at most three that are alike.
        tag.attrs.retain(|attribute| name != "code" && USED_ATTRIBUTES.contains(&&*attribute.name.local));
        Some(Token::TagToken(tag))
    }

    /// A little more than the number of open elements.
    fn depth(&self) -> usize {
        let counter = Counter(Cell::new(0));
        self.builder.trace_handles(&counter);
        counter.0.get()
    }
}

impl TokenSink for TagFilter {
    type Handle = Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Handle> {
        let kept = match token {
            Token::TagToken(tag) => self.filter(tag),
            Token::CommentToken(_) | Token::ParseError(_) => None,
            other => Some(other),
        };
        kept.map_or(TokenSinkResult::Continue, |token| self.builder.process_token(token, line))
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

struct Counter(Cell<usize>);

impl Tracer for Counter {
    type Handle = Handle;

    fn trace_handle(&self, _: &Handle) {
        self.0.set(self.0.get() + 1);
    }
}
