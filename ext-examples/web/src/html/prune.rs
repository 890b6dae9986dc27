//! Takes out of a tree what a reader doesn't see, and makes its links absolute.

use html5ever::Attribute;
use markup5ever_rcdom::{Handle, NodeData};
use url::Url;

use super::parse::MAX_DEPTH;
use super::verbatim;
use crate::error::Fault;

const UNSEEN: &[&str] = &["datalist", "iframe", "noembed", "noframes", "script", "style", "svg", "template", "title"];

/// Gives the page's title, which is taken out too.
pub fn prune(root: &Handle, url: &Url, source_bytes: usize) -> Result<String, Fault> {
    let mut pruner = Pruner { title: None, url, base: None, link_bytes: 10 * source_bytes + 100_000 };
    pruner.visit(root, 0)?;
    Ok(pruner.title.unwrap_or_default())
}

struct Pruner<'a> {
    title: Option<String>,
    url: &'a Url,
    base: Option<Url>,
    /// What links may still take. Each repeats the base, so a long one could multiply the page's size.
    link_bytes: usize,
}

impl Pruner<'_> {
    fn visit(&mut self, node: &Handle, depth: usize) -> Result<(), Fault> {
        // Some misnested tags make the tree deeper than the parser ever was, and the writer recurses.
        if depth > MAX_DEPTH + 32 {
            return Err(Fault::TooDeep);
        }
        let mut seen = Vec::new();
        for child in node.children.take() {
            if let NodeData::Element { name, attrs, .. } = &child.data {
                match &*name.local {
                    "title" if self.title.is_none() => self.title = Some(text_in(&child)),
                    "base" if self.base.is_none() => {
                        self.base = value(&attrs.borrow(), "href").and_then(|href| self.url.join(href).ok());
                    }
                    "a" => self.resolve_link(&mut attrs.borrow_mut()),
                    _ => {}
                }
                if is_hidden(&attrs.borrow()) || UNSEEN.contains(&&*name.local) {
                    continue;
                }
                self.visit(&child, depth + 1)?;
            }
            if let NodeData::Text { contents } = &child.data {
                contents.replace_with(|text| verbatim::protect(text).into());
            }
            seen.push(child);
        }
        node.children.replace(seen);
        Ok(())
    }

    /// A link that leads to no other page, such as `#top` or `javascript:…`, is left as its text.
    fn resolve_link(&mut self, attributes: &mut Vec<Attribute>) {
        let Some(index) = attributes.iter().position(|attribute| &*attribute.name.local == "href") else { return };
        let mut href = attributes.remove(index);
        let base = self.base.as_ref().unwrap_or(self.url);
        self.link_bytes = self.link_bytes.saturating_sub(base.as_str().len() + href.value.len());
        if self.link_bytes == 0 || href.value.starts_with('#') {
            return;
        }
        if let Ok(target) = base.join(&href.value)
            && matches!(target.scheme(), "http" | "https" | "mailto")
        {
            href.value = target.as_str().into();
            attributes.push(href);
        }
    }
}

fn is_hidden(attributes: &[Attribute]) -> bool {
    // React streams a page's content in such elements, for a script to reveal.
    let is_streamed = value(attributes, "id").is_some_and(|id| id.starts_with("S:"));
    // What is hidden "until-found" is a folded part of the text.
    value(attributes, "hidden").is_some_and(|how| how != "until-found") && !is_streamed
}

fn value<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a str> {
    attributes.iter().find(|attribute| &*attribute.name.local == name).map(|attribute| &*attribute.value)
}

fn text_in(element: &Handle) -> String {
    let mut text = String::new();
    for child in element.children.borrow().iter() {
        if let NodeData::Text { contents } = &child.data {
            text += &contents.borrow();
        }
    }
    text
}
