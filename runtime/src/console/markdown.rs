//! Renders a manual or a model's reply, whose author is not the operator.

use helve_core::redact::Redactor;
use pulldown_cmark::{CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, TextMergeStream};

/// HTML in which the author's own HTML is text, nothing is loaded, and links lead only to the web.
pub(super) fn render(markdown: &str, redactor: &Redactor) -> String {
    let mut is_in_link = false;
    let redacted = |text: &str| CowStr::from(redactor.text(text).into_owned());
    // Merged, as the parser cuts text at characters that a secret may hold.
    let events =
        TextMergeStream::new(Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH))
            .filter_map(|event| match event {
                // A table's cell has no other way to break a line.
                Event::InlineHtml(html) if &*html == "<br>" => Some(Event::HardBreak),
                Event::Html(html) | Event::InlineHtml(html) => {
                    let is_comment = html.trim().starts_with("<!--") && html.trim().ends_with("-->");
                    (!is_comment).then_some(Event::Text(redacted(&html)))
                }
                Event::Text(text) => Some(Event::Text(redacted(&text))),
                Event::Code(code) => Some(Event::Code(redacted(&code))),
                Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
                Event::Start(Tag::Link { ref dest_url, ref title, .. }) => {
                    let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                    is_in_link = is_web && !redactor.finds(dest_url) && !redactor.finds(title);
                    is_in_link.then_some(event)
                }
                Event::End(TagEnd::Link) => std::mem::take(&mut is_in_link).then_some(event),
                // The page has its own first two levels.
                Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                    Some(Event::Start(Tag::Heading { level: lowered(level), id, classes, attrs }))
                }
                Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(lowered(level)))),
                other => Some(other),
            });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}
