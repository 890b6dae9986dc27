//! HTML as a stream of tags and text, so deep nesting costs nothing.

use html5gum::{StartTag, State, Token, Tokenizer};

const UNSEEN: &[&str] = &["script", "style", "template", "title", "noscript", "iframe", "noembed", "noframes"];
const UNSEEN_IN_PICTURES: &[&str] = &["title", "desc", "metadata", "annotation", "annotation-xml"];
const BLOCKS: &str = "address article aside blockquote br caption center dd details dialog div dl dt fieldset \
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li listing main menu nav ol option p plaintext \
    pre section summary table text textarea tr ul xmp";

pub struct Tag {
    pub name: String,
    /// Whether it is inside SVG or MathML, where some names mean other things.
    is_in_picture: bool,
    source: StartTag<()>,
}

impl Tag {
    pub fn attribute(&self, name: &str) -> Option<String> {
        self.source.attributes.get(name.as_bytes()).map(|value| decoded(value))
    }

    fn is_unseen(&self, wanted: &[&str]) -> bool {
        let name = self.name.as_str();
        self.is_in_picture && UNSEEN_IN_PICTURES.contains(&name) || UNSEEN.contains(&name) && !wanted.contains(&name)
    }

    /// How the element's content is read, if it holds text and no tags.
    fn raw_content(&self) -> Option<State> {
        match self.name.as_str() {
            "title" if self.is_in_picture => None,
            "title" | "textarea" => Some(State::RcData),
            "script" => Some(State::ScriptData),
            "style" | "iframe" | "xmp" | "noembed" | "noframes" | "noscript" => Some(State::RawText),
            "plaintext" => Some(State::PlainText),
            _ => None,
        }
    }

    /// A browser honours `<title/>` only in pictures and in XHTML, and otherwise loses the rest of the page. Here it
    /// is honoured wherever that loss is at stake.
    fn is_empty(&self) -> bool {
        self.source.self_closing && (self.is_in_picture || self.raw_content().is_some() || self.is_unseen(&[]))
    }
}

pub enum Piece {
    Open(Tag),
    Close(String),
    Text(String),
}

pub fn is_block(name: &str) -> bool {
    BLOCKS.split_whitespace().any(|block| block == name)
}

fn is_picture(name: &str) -> bool {
    name == "svg" || name == "math"
}

fn decoded(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Every piece. An element that closes itself is given an end tag.
pub fn all(page: &str) -> impl Iterator<Item = Piece> {
    let mut tokenizer = Tokenizer::new(page);
    let mut pictures = 0_usize;
    let step = move || {
        let Ok(token) = tokenizer.next()?;
        Some(match token {
            Token::StartTag(source) => {
                let name = decoded(&source.name);
                pictures += usize::from(is_picture(&name) && !source.self_closing);
                let tag = Tag { name, is_in_picture: pictures > 0, source };
                let end = tag.is_empty().then(|| Piece::Close(tag.name.clone()));
                if let Some(state) = tag.raw_content().filter(|_| end.is_none()) {
                    tokenizer.set_state(state);
                }
                [Some(Piece::Open(tag)), end]
            }
            Token::EndTag(tag) => {
                let name = decoded(&tag.name);
                pictures = pictures.saturating_sub(usize::from(is_picture(&name)));
                [Some(Piece::Close(name)), None]
            }
            Token::String(text) => [Some(Piece::Text(decoded(&text))), None],
            // The tokenizer takes a picture's character data for a comment.
            Token::Comment(text) if pictures > 0 => {
                let data = text.strip_prefix(b"[CDATA[").and_then(|text| text.strip_suffix(b"]]"));
                [data.map(|data| Piece::Text(decoded(data))), None]
            }
            Token::Comment(_) | Token::Doctype(_) | Token::Error(_) => [None, None],
        })
    };
    std::iter::from_fn(step).flatten().flatten()
}

/// The pieces outside the elements whose content a reader doesn't see, unless those are the ones wanted.
pub fn seen<'a>(page: &'a str, wanted: &'a [&str]) -> impl Iterator<Item = Piece> {
    struct Unseen {
        name: String,
        is_in_picture: bool,
        /// Templates nest.
        depth: usize,
    }

    let mut inside: Option<Unseen> = None;
    all(page).filter(move |piece| {
        let Some(unseen) = &mut inside else {
            if let Piece::Open(tag) = piece
                && tag.is_unseen(wanted)
            {
                inside = Some(Unseen { name: tag.name.clone(), is_in_picture: tag.is_in_picture, depth: 1 });
            }
            return inside.is_none();
        };
        match piece {
            Piece::Open(tag) if tag.name == unseen.name => unseen.depth += 1,
            Piece::Close(name) if *name == unseen.name => unseen.depth -= 1,
            Piece::Close(name) if unseen.is_in_picture && is_picture(name) => unseen.depth = 0,
            _ => {}
        }
        if unseen.depth == 0 {
            inside = None;
        }
        false
    })
}
