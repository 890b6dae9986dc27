//! Takes text, links and tables out of HTML.

mod pieces;
mod tables;

use helve::PortType::{Json, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use serde_json::{Value, json};
use url::Url;

use self::pieces::{Piece, Tag, is_block, seen};
use crate::ports::without_bom;
use crate::room::{collect, fitted};
use crate::text::string::squeeze;

type Extract = fn(&str, Inputs) -> Result<Value>;

const HTML: Engine<Extract> =
    Engine::new("html", |extract, inputs| fitted(extract(without_bom(inputs.text("text")), inputs)?));

const PAGE: Port = Port::required("text", Text, "HTML.");
const BASE: Port = Port::optional("base", Text, "The page's address, to make relative ones absolute.");

const HEADINGS: &[&str] = &["h1", "h2", "h3", "h4", "h5", "h6"];
const PREFORMATTED: &[&str] = &["pre", "textarea", "xmp", "listing", "plaintext"];

#[rustfmt::skip]
pub static TABLE: &[Preset<Extract>] = &[
    HTML.preset("html_escape", "Escape HTML", "Makes text safe inside HTML elements and quoted attributes.",
        escape, &[crate::ports::TEXT], Text),
    HTML.preset("html_unescape", "Unescape HTML", "Replaces character references such as &amp; with their characters.",
        unescape, &[crate::ports::TEXT], Text),
    HTML.preset("html_text", "HTML to text", "Gives the text of a page without scripts and styles, a line for each block.",
        |page, _| Ok(visible_text(page).into()), &[PAGE], Text),
    HTML.preset("html_title", "Page title", "Gives the title of a page, or empty text.",
        |page, _| Ok(elements(page, &["title"]).into_iter().next().map(|title| title.text).unwrap_or_default().into()),
        &[PAGE], Text),
    HTML.preset("html_headings", "Page headings", "Lists a page's headings, as objects with `level` and `text`.",
        |page, _| Ok(headings(page).into()), &[PAGE], Json),
    HTML.preset("html_links", "Page links", "Lists a page's links, as objects with `url` and `text`.",
        resolved_links, &[PAGE, BASE], Json),
    HTML.preset("html_images", "Page images", "Lists the images, as objects with `url` and `alt`.",
        images, &[PAGE, BASE], Json),
    HTML.preset("html_meta", "Page metadata", "Gives the content of the meta tags, by name or property.", meta, &[PAGE], Json),
    HTML.preset("html_tables", "Page tables", "Lists a page's tables, each an array of rows of texts.",
        |page, _| tables::read(page), &[PAGE], Json),
];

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
            (Piece::Open(tag), _) if names.contains(&&*tag.name) => {
                is_open = true;
                found.push(Element { tag, text: String::new() });
            }
            (Piece::Close(name), _) if names.contains(&&*name) => is_open = false,
            (Piece::Open(Tag { name, .. }) | Piece::Close(name), Some(open)) if is_block(&name) => open.text.push(' '),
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
    let texts = pieces::all(&guarded).filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    Ok(texts.collect::<String>().into())
}

pub fn visible_text(page: &str) -> String {
    let mut text = String::new();
    let mut is_preformatted = false;
    for piece in seen(page, &[]) {
        match &piece {
            Piece::Text(more) if is_preformatted => text += more,
            Piece::Text(more) => text += &more.replace('\n', " "),
            Piece::Open(Tag { name, .. }) | Piece::Close(name) if is_block(name) => {
                if PREFORMATTED.contains(&name.as_str()) {
                    is_preformatted = matches!(piece, Piece::Open(..));
                }
                text.push('\n');
            }
            Piece::Open(tag) if tag.name == "td" || tag.name == "th" => text.push(' '),
            _ => {}
        }
    }
    text.lines().map(squeeze).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

pub fn headings(page: &str) -> Vec<Value> {
    let heading = |Element { tag, text }| json!({ "level": tag.name.as_bytes()[1] - b'0', "text": text });
    elements(page, HEADINGS).into_iter().map(heading).collect()
}

pub struct Link {
    pub url: String,
    pub text: String,
}

pub fn links(page: &str) -> impl Iterator<Item = Link> {
    elements(page, &["a"])
        .into_iter()
        .filter_map(|Element { tag, text }| Some(Link { url: tag.attribute("href")?, text }))
}

/// A function that makes an address absolute, if the port `base` was given.
fn resolver(inputs: Inputs) -> Result<impl Fn(String) -> String> {
    let base = Some(inputs.text("base")).filter(|base| !base.is_empty()).map(Url::parse).transpose();
    let base = base.map_err(|error| format!("`base` is not an absolute address: {error}"))?;
    Ok(move |address: String| base.as_ref().and_then(|base| base.join(&address).ok()).map_or(address, Into::into))
}

fn resolved_links(page: &str, inputs: Inputs) -> Result<Value> {
    let resolve = resolver(inputs)?;
    collect(links(page).map(|Link { url, text }| Ok(json!({ "url": resolve(url), "text": text }))))
}

fn images(page: &str, inputs: Inputs) -> Result<Value> {
    let resolve = resolver(inputs)?;
    let images = elements(page, &["img"]).into_iter().filter_map(|Element { tag, .. }| {
        let url = resolve(tag.attribute("src")?);
        Some(json!({ "url": url, "alt": tag.attribute("alt").unwrap_or_default() }))
    });
    collect(images.map(Ok))
}

fn meta(page: &str, _: Inputs) -> Result<Value> {
    let mut found = Args::new();
    for Element { tag, .. } in elements(page, &["meta"]) {
        if let Some(name) = tag.attribute("name").or(tag.attribute("property"))
            && let Some(content) = tag.attribute("content")
        {
            found.entry(name).or_insert(content.into());
        }
    }
    Ok(found.into())
}
