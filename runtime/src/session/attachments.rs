//! Files that come with a prompt. One that the model can't take is refused before anything is stored.

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::model::Part;
use helve_core::{Limits, text};

use super::tokens::tokens_in;
use crate::providers::{self, ReadyModel};
use crate::{Error, ErrorKind, Reason};

const PICTURES: [&str; 5] = ["image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp"];
/// How the types of text end that don't start with `text/`.
const TEXTS: [&str; 8] = ["json", "xml", "yaml", "toml", "javascript", "sql", "ndjson", "x-sh"];

pub(crate) struct Attachment {
    pub(crate) name: Option<String>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) mime: String,
}

#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error("its type is `{0}`; attach a PNG, JPEG, GIF or WebP picture, a PDF file or text")]
    Type(String),
    #[error("it has {bytes} bytes, and `limits.{limit}` is {most}")]
    Size { bytes: usize, most: usize, limit: &'static str },
    #[error("it has about {tokens} tokens, and the window of `{model}` has {window}")]
    Window { tokens: u64, window: u64, model: String },
    #[error("`{model}` takes no {what}; choose another model, or give this one the capability `{capability}`")]
    Model { model: String, what: &'static str, capability: &'static str },
    #[error("it is empty")]
    Empty,
    #[error("it is not a PDF file")]
    NotPdf,
    #[error("it is not text in UTF-8 or UTF-16")]
    NotText,
    #[error("{0}")]
    Api(helve::Error),
}

pub(super) fn parts(attachments: &[Attachment], model: &ReadyModel, limits: &Limits) -> Result<Vec<Part>, Error> {
    let name_of = |place: usize| attachments[place].name.as_ref().map(|name| text::printable(name).replace('\n', " "));
    let refused = |place: usize, unfit: Unfit| {
        let which = name_of(place).map_or_else(|| format!("attachment {}", place + 1), |name| format!("`{name}`"));
        let is_too_large = matches!(unfit, Unfit::Size { .. } | Unfit::Window { .. });
        let error = ErrorKind::Usage.because(format!("{which} can't be attached: {unfit}")).with_source(unfit);
        if is_too_large { error.with_reason(Reason::OverLimit) } else { error }
    };
    let mut parts = Vec::new();
    for (place, attachment) in attachments.iter().enumerate() {
        parts.push(attachment.part(name_of(place).as_deref(), model, limits).map_err(|unfit| refused(place, unfit))?);
    }
    match providers::unusable_media(model.definition(), &parts) {
        Some((place, why)) => Err(refused(place, Unfit::Api(why))),
        None => Ok(parts),
    }
}

impl Attachment {
    fn part(&self, name: Option<&str>, model: &ReadyModel, limits: &Limits) -> Result<Part, Unfit> {
        let mime = self.mime.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let require = |capability, what| {
            let lacking = || Unfit::Model { model: model.id().to_owned(), what, capability };
            model.can(capability).then_some(()).ok_or_else(lacking)
        };
        let part = if PICTURES.contains(&mime.as_str()) {
            self.require_size(limits.image_bytes, "image_bytes")?;
            require("images", "pictures")?;
            Part::image(mime.replace("jpg", "jpeg"), BASE64_STANDARD.encode(&self.bytes))
        } else if mime == "application/pdf" {
            self.require_size(limits.attachment_bytes, "attachment_bytes")?;
            memchr::memmem::find(&self.bytes[..self.bytes.len().min(1024)], b"%PDF-").ok_or(Unfit::NotPdf)?;
            require("documents", "PDF files")?;
            Part::document(name.unwrap_or("attachment.pdf"), BASE64_STANDARD.encode(&self.bytes))
        } else if mime.starts_with("text/")
            || (!mime.starts_with("image/") && TEXTS.iter().any(|it| mime.ends_with(it)))
        {
            self.require_size(limits.attachment_bytes, "attachment_bytes")?;
            self.text(name, model)?
        } else {
            return Err(Unfit::Type(text::printable(&text::shortened(&mime, 100)).into()));
        };
        Ok(part)
    }

    fn require_size(&self, most: usize, limit: &'static str) -> Result<(), Unfit> {
        match self.bytes.len() {
            0 => Err(Unfit::Empty),
            bytes if bytes > most => Err(Unfit::Size { bytes, most, limit }),
            _ => Ok(()),
        }
    }

    fn text(&self, name: Option<&str>, model: &ReadyModel) -> Result<Part, Unfit> {
        let (content, _, is_malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        if is_malformed || content.contains('\0') {
            return Err(Unfit::NotText);
        }
        let tokens = tokens_in(content.len());
        if let Some(window) = model.window().filter(|window| tokens > *window) {
            return Err(Unfit::Window { tokens, window, model: model.id().to_owned() });
        }
        let name = name.map(|name| format!(" {name}")).unwrap_or_default();
        Ok(Part::Text(format!("\n[Attached file{name}]\n{content}\n[End of the file]")))
    }
}
