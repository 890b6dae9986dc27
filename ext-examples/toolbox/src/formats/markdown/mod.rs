//! CommonMark, with tables, task lists, strikethrough and front matter.

mod front_matter;
mod render;

use helve::PortType::{Boolean, Json, Text};
use helve::{Engine, Inputs, Port, Preset, Result};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use self::front_matter::FrontMatter;
use super::html;
use crate::ports::{unix_lines, without_bom};
use crate::room::{collect, fitted};

pub struct Document<'a> {
    front_matter: FrontMatter<'a>,
    events: Vec<Event<'a>>,
}

type Extract = fn(&Document, Inputs) -> Result<Value>;

const MARKDOWN: Engine<Extract> = Engine::new("markdown", |extract, inputs| {
    let text = unix_lines(without_bom(inputs.text("text")));
    let (front_matter, body) = front_matter::split(&text);
    fitted(extract(&Document { front_matter, events: events(body) }, inputs)?)
});

const TEXT: Port = Port::required("text", Text, "Markdown.");
const DOCUMENT: &[Port] = &[TEXT];

#[rustfmt::skip]
pub static TABLE: &[Preset<Extract>] = &[
    MARKDOWN.preset("markdown_to_html", "Markdown to HTML", "Renders Markdown as HTML. HTML in it is shown as text.", to_html, &[
        TEXT,
        Port::optional("keep_html", Boolean, "Passes HTML and javascript: links through. Only for text that you trust."),
    ], Text),
    MARKDOWN.preset("markdown_text", "Markdown to text", "Gives the text without its markup, a line for each block.",
        plain_text, DOCUMENT, Text),
    MARKDOWN.preset("markdown_headings", "List headings", "Lists the headings, as objects with `level` and `text`.",
        |document, _| list(document, headings), DOCUMENT, Json),
    MARKDOWN.preset("markdown_links", "List links", "Lists the links, as objects with `url` and `text`.",
        |document, _| list(document, links), DOCUMENT, Json),
    MARKDOWN.preset("markdown_code", "List code blocks", "Lists the code blocks, as objects with `language` and `code`.",
        |document, _| list(document, code), DOCUMENT, Json),
    MARKDOWN.preset("markdown_tasks", "List tasks", "Lists the items of task lists, as objects with `done` and `text`.",
        |document, _| list(document, task), DOCUMENT, Json),
    MARKDOWN.preset("markdown_front_matter", "Front matter", "Gives a document's YAML or TOML front matter, as an object.",
        |document, _| document.front_matter.read(), DOCUMENT, Json),
];

/// The parser gives a block of HTML line by line. Here it is one event.
fn events(body: &str) -> Vec<Event<'_>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut events = Vec::new();
    let mut block: Option<String> = None;
    for event in Parser::new_ext(body, options) {
        match (event, &mut block) {
            (Event::Html(line) | Event::Text(line), Some(block)) => *block += &line,
            (event, _) => {
                events.extend(block.take().map(|block| Event::Html(block.into())));
                block = (event == Event::Start(Tag::HtmlBlock)).then(String::new);
                events.push(event);
            }
        }
    }
    events
}

fn to_html(Document { events, .. }: &Document, inputs: Inputs) -> Result<Value> {
    let mut html = String::new();
    if inputs.flag("keep_html") {
        pulldown_cmark::html::push_html(&mut html, events.iter().cloned());
    } else {
        pulldown_cmark::html::push_html(&mut html, render::inert(events));
    }
    Ok(html.into())
}

fn words<'a>(event: &'a Event) -> &'a str {
    match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::SoftBreak | Event::HardBreak => " ",
        Event::InlineHtml(tag) if render::is_line_break(tag) => " ",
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

fn plain_text(document: &Document, _: Inputs) -> Result<Value> {
    let blocks = document.events.split(is_boundary).map(|block| match block {
        [Event::Html(block)] => html::visible_text(block),
        _ => block.iter().map(words).collect::<String>().trim_end().to_owned(),
    });
    Ok(blocks.filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n").into())
}

/// Shows `describe` each event and those after it, and lists what it gives.
fn list<D: IntoIterator<Item = Value>>(document: &Document, describe: fn(&Event, &[Event]) -> D) -> Result<Value> {
    let events = &document.events;
    collect(events.iter().enumerate().flat_map(|(index, event)| describe(event, &events[index + 1..])).map(Ok))
}

fn rest_of_block(events: &[Event]) -> String {
    events.iter().take_while(|event| !is_boundary(event)).map(words).collect()
}

fn headings(event: &Event, rest: &[Event]) -> Vec<Value> {
    match event {
        Event::Start(Tag::Heading { level, .. }) => vec![json!({ "level": *level as u8, "text": rest_of_block(rest) })],
        Event::Html(block) => html::headings(block),
        _ => Vec::new(),
    }
}

fn links(event: &Event, rest: &[Event]) -> Vec<Value> {
    let link = |url: &str, is_end: fn(&Event) -> bool| json!({ "url": url, "text": rest.iter().take_while(|event| !is_end(event)).map(words).collect::<String>() });
    match event {
        Event::Start(Tag::Link { dest_url, .. }) => vec![link(dest_url, |event| *event == Event::End(TagEnd::Link))],
        Event::InlineHtml(tag) => html::links(tag).map(|found| link(&found.url, ends_anchor)).collect(),
        Event::Html(block) => html::links(block).map(|found| json!({ "url": found.url, "text": found.text })).collect(),
        _ => Vec::new(),
    }
}

/// As in a browser, an `a` element also ends where the next begins.
fn ends_anchor(event: &Event) -> bool {
    let Event::InlineHtml(tag) = event else { return is_boundary(event) };
    let mut names = tag.trim_start_matches(['<', '/']).split(|c: char| c.is_whitespace() || c == '>' || c == '/');
    names.next().is_some_and(|name| name.eq_ignore_ascii_case("a"))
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
