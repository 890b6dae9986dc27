//! CommonMark, with tables, task lists and strikethrough.

use helve::PortType::{Json, Text};
use helve::{Engine, Port, Preset, Result};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::ports::without_bom;
use crate::room::{collect, fitted};

type Extract = fn(&[Event]) -> Result<Value>;

const MARKDOWN: Engine<Extract> = Engine::new("markdown", |extract, inputs| {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    fitted(extract(&Parser::new_ext(without_bom(inputs.text("text")), options).collect::<Vec<_>>())?)
});

const DOCUMENT: &[Port] = &[Port::required("text", Text, "Markdown.")];

#[rustfmt::skip]
pub static TABLE: &[Preset<Extract>] = &[
    MARKDOWN.preset("markdown_to_html", "Markdown to HTML", "Renders Markdown as HTML. HTML in it is kept, not made safe.",
        to_html, DOCUMENT, Text),
    MARKDOWN.preset("markdown_text", "Markdown to text", "Gives the text without its markup, a line for each block.",
        plain_text, DOCUMENT, Text),
    MARKDOWN.preset("markdown_headings", "List headings", "Lists the headings, as objects with `level` and `text`.",
        |events| list(events, heading), DOCUMENT, Json),
    MARKDOWN.preset("markdown_links", "List links", "Lists the links, as objects with `url` and `text`.",
        |events| list(events, link), DOCUMENT, Json),
    MARKDOWN.preset("markdown_code", "List code blocks", "Lists the code blocks, as objects with `language` and `code`.",
        |events| list(events, code), DOCUMENT, Json),
    MARKDOWN.preset("markdown_tasks", "List tasks", "Lists the items of task lists, as objects with `done` and `text`.",
        |events| list(events, task), DOCUMENT, Json),
];

fn to_html(events: &[Event]) -> Result<Value> {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.iter().cloned());
    Ok(html.into())
}

fn words<'a>(event: &'a Event) -> &'a str {
    match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::SoftBreak | Event::HardBreak => " ",
        _ => "",
    }
}

/// Whether a block begins or ends here.
fn is_boundary(event: &Event) -> bool {
    use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
    let end = match event {
        Event::Start(tag) => tag.to_end(),
        Event::End(end) => *end,
        _ => return false,
    };
    !matches!(end, Emphasis | Strong | Strikethrough | Link | Image)
}

fn plain_text(events: &[Event]) -> Result<Value> {
    let blocks =
        events.split(is_boundary).map(|block| block.iter().map(words).collect::<String>().trim_end().to_owned());
    Ok(blocks.filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n").into())
}

/// Shows `describe` each event and those after it, and lists what it gives.
fn list(events: &[Event], describe: fn(&Event, &[Event]) -> Option<Value>) -> Result<Value> {
    collect(events.iter().enumerate().filter_map(|(index, event)| describe(event, &events[index + 1..])).map(Ok))
}

fn rest_of_block(events: &[Event]) -> String {
    events.iter().take_while(|event| !is_boundary(event)).map(words).collect()
}

fn heading(event: &Event, rest: &[Event]) -> Option<Value> {
    let Event::Start(Tag::Heading { level, .. }) = event else { return None };
    Some(json!({ "level": *level as u8, "text": rest_of_block(rest) }))
}

fn link(event: &Event, rest: &[Event]) -> Option<Value> {
    let Event::Start(Tag::Link { dest_url, .. }) = event else { return None };
    let text: String = rest.iter().take_while(|event| **event != Event::End(TagEnd::Link)).map(words).collect();
    Some(json!({ "url": &**dest_url, "text": text }))
}

fn code(event: &Event, rest: &[Event]) -> Option<Value> {
    let language = match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => info.split_whitespace().next(),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => None,
        _ => return None,
    };
    Some(json!({ "language": language.unwrap_or_default(), "code": rest_of_block(rest) }))
}

fn task(event: &Event, rest: &[Event]) -> Option<Value> {
    let Event::TaskListMarker(done) = event else { return None };
    let rest = rest.strip_prefix(&[Event::Start(Tag::Paragraph)]).unwrap_or(rest);
    Some(json!({ "done": done, "text": rest_of_block(rest) }))
}
