//! Writes a tree as Markdown for a model, which pays for every character.

use std::io;

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use markup5ever_rcdom::Handle;

/// Each of these indents or fences all that it holds, so deep nesting would multiply the text.
const WRAPPERS: [&str; 4] = ["blockquote", "code", "li", "ol"];
const MAX_WRAPPERS: usize = 12;
const MAX_CELL_BYTES: usize = 2000;

pub fn write(root: &Handle) -> io::Result<String> {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        ..Options::default()
    };
    let writer = HtmlToMarkdown::builder()
        .options(options)
        .add_handler(vec!["a"], link)
        .add_handler(vec!["del", "sup"], marked)
        .add_handler(vec!["img"], image)
        .add_handler(vec!["table"], table)
        .add_handler(WRAPPERS.to_vec(), wrapper);
    writer.build().convert(root)
}

/// htmd's own links escape `&` and brackets in the address, which could then not be fetched as it stands.
fn link(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let text = handlers.walk_children_content(element.node, element.context);
    // In code, a link would be taken for code.
    let target = element.node.attr("href").filter(|_| !element.context.literal && !text.trim().is_empty());
    let Some(target) = target else { return Some(text.into()) };
    let before = &text[..text.len() - text.trim_start().len()];
    let after = &text[text.trim_end().len()..];
    Some(format!("{before}[{}]({}){after}", one_line(&text), &*target).into())
}

/// Without a mark, 10² would read as 102, and a price that is struck out as the price.
fn marked(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let text = handlers.walk_children_content(element.node, element.context);
    let shown = match element.tag {
        _ if text.trim().is_empty() => text,
        "sup" => format!("^{text}"),
        _ => format!("~~{text}~~"),
    };
    Some(shown.into())
}

/// A picture can't be fetched, so only its description is of use.
fn image(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let description = one_line(&element.node.attr("alt")?);
    (!description.is_empty()).then(|| format!("(image: {description})").into())
}

fn wrapper(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let ancestors = std::iter::successors(element.node.parent(), Node::parent);
    if ancestors.filter(|ancestor| is_one_of(ancestor, &WRAPPERS)).count() < MAX_WRAPPERS {
        return handlers.fallback(element);
    }
    Some(format!("\n{}\n", handlers.walk_children_content(element.node, element.context).trim()).into())
}

/// htmd's own tables pad every cell to the widest, and leave out the headings of rows.
fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let mut blocks = Vec::new();
    let mut rows = Vec::new();
    for part in element.node.children().iter() {
        if is_one_of(&part, &["caption"]) {
            blocks.push(content(handlers, &part));
            continue;
        }
        for row in part.children().iter().filter(|row| is_one_of(row, &["tr"])) {
            let children = row.children();
            let cells = children.iter().filter(|cell| is_one_of(cell, &["td", "th"]));
            rows.push(cells.map(|cell| content(handlers, &cell)).collect::<Vec<_>>());
        }
    }
    rows.retain(|cells| cells.iter().any(|cell| !cell.is_empty()));
    // A table around headings, code, tables or much text lays the page out, and one line to a row would ruin those.
    let has_long_cell = rows.iter().flatten().any(|cell| cell.len() > MAX_CELL_BYTES);
    if has_long_cell || element.node.children().iter().any(|part| holds_layout(&part)) {
        blocks.extend(rows.into_iter().flatten().filter(|cell| !cell.is_empty()));
    } else {
        blocks.push(grid(&rows));
    }
    Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into())
}

fn holds_layout(part: &Node) -> bool {
    part.find(|inner| is_one_of(inner, &["h1", "h2", "h3", "pre", "table"])).is_some()
}

fn grid(rows: &[Vec<String>]) -> String {
    let mut lines = Vec::new();
    for cells in rows {
        let cells: Vec<_> = cells.iter().map(|cell| one_line(cell).replace('|', "\\|")).collect();
        lines.push(format!("| {} |", cells.join(" | ")));
        if lines.len() == 1 {
            lines.push(format!("|{}", "---|".repeat(cells.len())));
        }
    }
    lines.join("\n")
}

fn content(handlers: &dyn Handlers, node: &Node) -> String {
    handlers.walk_children_content(node, Context::BLOCK).trim().to_owned()
}

fn is_one_of(node: &Node, tags: &[&str]) -> bool {
    node.tag_name().is_some_and(|tag| tags.contains(&tag))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
