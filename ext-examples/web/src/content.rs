//! Turns a body into text, by its type and its encoding.

use std::time::Instant;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use url::Url;

use crate::error::Fault;
use crate::html::Document;
use crate::page::Page;

/// How much of a body's start is searched for signs of what it is.
const SNIFFED_BYTES: usize = 1024;

enum Format {
    Html,
    Text,
    /// The server names no type.
    Unknown,
}

/// What the header `Content-Type` says of a body that may be text.
pub struct ContentType {
    format: Format,
    charset: Option<&'static Encoding>,
}

impl ContentType {
    /// Refuses what is surely no text, so that it needn't be downloaded.
    pub fn parse(header: Option<&str>) -> Result<Self, Fault> {
        let header = header.unwrap_or_default();
        // A slip in the parameters shouldn't hide the type.
        let essence = header.split([';', ',']).next().unwrap_or_default().trim().to_ascii_lowercase();
        let format = match essence.split_once('/') {
            Some(("text", "html") | ("application", "xhtml+xml")) => Format::Html,
            Some(("image", "svg+xml")) => Format::Text,
            Some(("image" | "audio" | "video" | "font", _) | ("application", "pdf" | "zip" | "gzip" | "wasm")) => {
                return Err(Fault::NotText(essence));
            }
            // Text has countless types under `application/`, so the bytes decide.
            Some(_) => Format::Text,
            None => Format::Unknown,
        };
        let media_type = header.trim_end_matches([';', ' ']).replace(" ;", ";").parse::<Mime>().ok();
        let charset = media_type.and_then(|media_type| labelled(media_type.get_param(mime::CHARSET)?.as_str()));
        Ok(Self { format, charset })
    }

    pub fn read(&self, url: Url, body: &[u8], deadline: Instant) -> Result<Page, Fault> {
        let stated = Encoding::for_bom(body).map(|(encoding, _)| encoding).or(self.charset);
        let (start, _) = stated.unwrap_or(UTF_8).decode_with_bom_removal(&body[..body.len().min(SNIFFED_BYTES)]);
        if start.starts_with("%PDF-") || start.contains('\0') {
            return Err(Fault::NotText("binary data".into()));
        }
        let is_html = match self.format {
            Format::Html => true,
            Format::Text => false,
            Format::Unknown => looks_like_html(&start),
        };
        let declared = xml_encoding(&start);
        if !is_html {
            let encoding = stated.or(declared).unwrap_or_else(|| guess(body));
            let (text, has_errors) = encoding.decode_with_bom_removal(body);
            return Ok(Page::new(url, "", &text, has_errors.then_some(encoding)));
        }

        // As in a browser, a `<meta>` is found by parsing, and another encoding means parsing again.
        let tentative = stated.unwrap_or(UTF_8);
        let (mut source, mut has_errors) = tentative.decode_with_bom_removal(body);
        let mut document = Document::parse(&source, deadline)?;
        let in_meta = document.encoding_labels().iter().find_map(|label| self_declared(label));
        let encoding = stated.or(in_meta).or(declared).unwrap_or_else(|| guess(body));
        if encoding != tentative {
            (source, has_errors) = encoding.decode_with_bom_removal(body);
            document = Document::parse(&source, deadline)?;
        }
        let article = document.into_markdown(&url)?;
        Ok(Page::new(url, &article.title, &article.text, has_errors.then_some(encoding)))
    }
}

fn labelled(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The encoding that a text names for itself. One that could be read as ASCII is not in UTF-16, whatever it says.
fn self_declared(label: &str) -> Option<&'static Encoding> {
    labelled(label).map(Encoding::output_encoding)
}

fn xml_encoding(start: &str) -> Option<&'static Encoding> {
    let (declaration, _) = start.strip_prefix("<?xml")?.split_once("?>")?;
    let (_, value) = declaration.split_once("encoding")?;
    self_declared(value.split(['"', '\'']).nth(1)?)
}

fn looks_like_html(start: &str) -> bool {
    let start = start.trim_start().to_ascii_lowercase();
    ["<!doctype html", "<html", "<head", "<body", "<title", "<h1", "<p>", "<div"]
        .iter()
        .any(|tag| start.starts_with(tag))
}

fn guess(body: &[u8]) -> &'static Encoding {
    if str::from_utf8(body).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(body, true);
    detector.guess(None, Utf8Detection::Deny)
}
