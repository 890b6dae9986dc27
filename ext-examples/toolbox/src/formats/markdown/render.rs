//! Markdown as HTML that runs nothing in a browser.

use pulldown_cmark::{Event, Tag, TagEnd};

const ACTIVE_SCHEMES: [&str; 4] = ["javascript:", "vbscript:", "data:", "file:"];
/// Not SVG, which can hold a script.
const PICTURES: [&str; 4] = ["data:image/png;", "data:image/jpeg;", "data:image/gif;", "data:image/webp;"];

/// The events with HTML made into text, and with only the text of links and images that could run something.
pub fn inert<'a>(events: &'a [Event]) -> impl Iterator<Item = Event<'a>> {
    let mut kept = Vec::new();
    events.iter().filter_map(move |event| match event {
        // A table's cell has no other way to break a line.
        Event::InlineHtml(html) if is_line_break(html) => Some(Event::HardBreak),
        Event::Html(html) => Some(Event::Text(html.trim_end().into())),
        Event::InlineHtml(html) => Some(Event::Text(html.clone())),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            let is_kept = !is_active(dest_url);
            kept.push(is_kept);
            is_kept.then(|| event.clone())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => (kept.pop() == Some(true)).then(|| event.clone()),
        _ => Some(event.clone()),
    })
}

pub fn is_line_break(tag: &str) -> bool {
    tag.trim_end_matches(['>', '/', ' ']).eq_ignore_ascii_case("<br")
}

/// A browser ignores case, and white space and control characters in a scheme.
fn is_active(address: &str) -> bool {
    let start: String = address.chars().filter(|c| *c > ' ').take(20).map(|c| c.to_ascii_lowercase()).collect();
    ACTIVE_SCHEMES.iter().any(|scheme| start.starts_with(scheme))
        && !PICTURES.iter().any(|picture| start.starts_with(picture))
}
