//! Takes text and links out of HTML. It is read as a stream of tags, so deep nesting costs nothing.

use helve::PortType::{Json, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use serde_json::{Value, json};
use url::Url;

use crate::ports::without_bom;
use crate::room::{collect, fitted};
use crate::text::string::squeeze;

type Extract = fn(&str, Inputs) -> Result<Value>;
type Tag = StartTag<()>;

const HTML: Engine<Extract> =
    Engine::new("html", |extract, inputs| fitted(extract(without_bom(inputs.text("text")), inputs)?));

const PAGE: Port = Port::required("text", Text, "HTML.");
const BASE: Port = Port::optional("base", Text, "The page's address, to make relative ones absolute.");

const UNSEEN: &[&str] = &["script", "style", "template", "title", "noscript", "iframe"];
const HEADINGS: &[&str] = &["h1", "h2", "h3", "h4", "h5", "h6"];
const BLOCKS: &str = "address article aside blockquote br caption dd details div dl dt figcaption figure footer form \
    h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table tr ul";

#[rustfmt::skip]
pub static TABLE: &[Preset<Extract>] = &[
    HTML.preset("html_escape", "Escape HTML", "Makes text safe inside HTML elements and quoted attributes.",
        escape, &[crate::ports::TEXT], Text),
    HTML.preset("html_unescape", "Unescape HTML", "Replaces character references such as &amp; with their characters.",
        unescape, &[crate::ports::TEXT], Text),
    HTML.preset("html_text", "HTML to text", "Gives the text of a page without scripts and styles, a line for each block.",
        visible_text, &[PAGE], Text),
    HTML.preset("html_title", "Page title", "Gives the title of a page, or empty text.",
        |page, _| Ok(elements(page, &["title"]).into_iter().next().map(|title| title.text).unwrap_or_default().into()),
        &[PAGE], Text),
    HTML.preset("html_headings", "Page headings", "Lists a page's headings, as objects with `level` and `text`.",
        headings, &[PAGE], Json),
    HTML.preset("html_links", "Page links", "Lists a page's links, as objects with `url` and `text`.", links, &[PAGE, BASE], Json),
    HTML.preset("html_images", "Page images", "Lists the images, as objects with `url` and `alt`.",
        images, &[PAGE, BASE], Json),
    HTML.preset("html_meta", "Page metadata", "Gives the content of the meta tags, by name or property.", meta, &[PAGE], Json),
];

enum Piece {
    Open(String, Tag),
    Close(String),
    Text(String),
}

fn pieces(page: &str) -> impl Iterator<Item = Piece> {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(page, emitter).flatten().filter_map(|token| match token {
        Token::StartTag(tag) => Some(Piece::Open(decoded(&tag.name), tag)),
        Token::EndTag(tag) => Some(Piece::Close(decoded(&tag.name))),
        Token::String(text) => Some(Piece::Text(decoded(&text))),
        Token::Comment(_) | Token::Doctype(_) | Token::Error(_) => None,
    })
}

/// The pieces outside the elements whose content a reader doesn't see, unless those are the ones wanted.
fn seen<'a>(page: &'a str, wanted: &'a [&str]) -> impl Iterator<Item = Piece> {
    let mut inside = None;
    pieces(page).filter(move |piece| {
        match piece {
            Piece::Open(name, _) if inside.is_none() && UNSEEN.contains(&&**name) && !wanted.contains(&&**name) => {
                inside = Some(name.clone());
            }
            Piece::Close(name) if inside.as_ref() == Some(name) => inside = None,
            _ => {}
        }
        inside.is_none()
    })
}

fn decoded(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn attribute(tag: &Tag, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| decoded(value))
}

fn is_block(name: &str) -> bool {
    BLOCKS.split(' ').any(|block| block == name)
}

struct Element {
    tag: Tag,
    text: String,
}

/// The elements with these names. As in a browser, one ends where the next begins.
fn elements(page: &str, names: &[&str]) -> Vec<Element> {
    let mut found: Vec<Element> = Vec::new();
    let mut is_open = false;
    for piece in seen(page, names) {
        match (piece, found.last_mut().filter(|_| is_open)) {
            (Piece::Open(name, tag), _) if names.contains(&&*name) => {
                is_open = true;
                found.push(Element { tag, text: String::new() });
            }
            (Piece::Close(name), _) if names.contains(&&*name) => is_open = false,
            (Piece::Open(name, _) | Piece::Close(name), Some(open)) if is_block(&name) => open.text.push(' '),
            (Piece::Text(more), Some(open)) => open.text += &more,
            _ => {}
        }
    }
    for element in &mut found {
        element.text = squeeze(&element.text);
    }
    found
}

fn escape(text: &str, _: Inputs) -> Result<Value> {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#x27;")];
    Ok(entities.into_iter().fold(text.to_owned(), |text, (raw, entity)| text.replace(raw, entity)).into())
}

fn unescape(text: &str, _: Inputs) -> Result<Value> {
    // Written as references, these two pass through the tokenizer unchanged.
    let guarded = text.replace('<', "&lt;").replace('\r', "&#13;");
    let texts = pieces(&guarded).filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    Ok(texts.collect::<String>().into())
}

fn visible_text(page: &str, _: Inputs) -> Result<Value> {
    let mut text = String::new();
    let mut is_preformatted = false;
    for piece in seen(page, &[]) {
        match &piece {
            Piece::Text(more) if is_preformatted => text += more,
            Piece::Text(more) => text += &more.replace('\n', " "),
            Piece::Open(name, _) | Piece::Close(name) if is_block(name) => {
                if name == "pre" {
                    is_preformatted = matches!(piece, Piece::Open(..));
                }
                text.push('\n');
            }
            Piece::Open(name, _) if name == "td" || name == "th" => text.push(' '),
            _ => {}
        }
    }
    Ok(text.lines().map(squeeze).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n").into())
}

fn headings(page: &str, _: Inputs) -> Result<Value> {
    Ok(elements(page, HEADINGS)
        .into_iter()
        .map(|Element { tag, text }| json!({ "level": tag.name[1] - b'0', "text": text }))
        .collect())
}

/// A function that makes an address absolute, if the port `base` was given.
fn resolver(inputs: Inputs) -> Result<impl Fn(String) -> String> {
    let base = Some(inputs.text("base")).filter(|base| !base.is_empty()).map(Url::parse).transpose();
    let base = base.map_err(|error| format!("`base` is not an absolute address: {error}"))?;
    Ok(move |address: String| base.as_ref().and_then(|base| base.join(&address).ok()).map_or(address, Into::into))
}

fn links(page: &str, inputs: Inputs) -> Result<Value> {
    let resolve = resolver(inputs)?;
    let links = elements(page, &["a"]).into_iter().filter_map(|Element { tag, text }| {
        let url = resolve(attribute(&tag, "href")?);
        Some(json!({ "url": url, "text": text }))
    });
    collect(links.map(Ok))
}

fn images(page: &str, inputs: Inputs) -> Result<Value> {
    let resolve = resolver(inputs)?;
    let images = elements(page, &["img"]).into_iter().filter_map(|Element { tag, .. }| {
        let url = resolve(attribute(&tag, "src")?);
        Some(json!({ "url": url, "alt": attribute(&tag, "alt").unwrap_or_default() }))
    });
    collect(images.map(Ok))
}

fn meta(page: &str, _: Inputs) -> Result<Value> {
    let mut found = Args::new();
    for Element { tag, .. } in elements(page, &["meta"]) {
        if let Some(name) = attribute(&tag, "name").or(attribute(&tag, "property"))
            && let Some(content) = attribute(&tag, "content")
        {
            found.entry(name).or_insert(content.into());
        }
    }
    Ok(found.into())
}
