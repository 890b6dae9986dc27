//! Which pictures and files an API takes. One that it refuses would be refused in every later request too.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::catalog::Wire;
use helve::model::Part;
use imagesize::ImageType;

use crate::lessons::Lessons;

/// Anthropic's limits, which are the tightest of the hosted APIs.
const LONGEST_SIDE: usize = 8000;
const MOST_PIECES: usize = 100;
const MANY_PIECES: usize = 20;
const LONGEST_SIDE_AMONG_MANY: usize = 2000;

/// Why a picture or a file can't be sent.
#[derive(Debug)]
pub struct UnusableMedia(Cow<'static, str>);

impl std::fmt::Display for UnusableMedia {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnusableMedia {}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Medium {
    Picture,
    Document,
}

/// A picture or a file that can be sent.
pub(crate) struct Media<'a> {
    pub(crate) medium: Medium,
    /// What it really is, whatever it was said to be.
    pub(crate) mime: &'static str,
    pub(crate) name: &'a str,
    pub(crate) base64: &'a str,
    longest_side: usize,
    /// What tells its message from others. A refusal may have been meant for a neighbour, so it holds only there.
    setting: &'a str,
}

/// Fails, with its place, for the first picture or file of one message that this API doesn't take beside the others.
pub fn check_media(wire: Wire, parts: &[Part]) -> Result<(), (usize, UnusableMedia)> {
    let lessons = Lessons::default();
    let mut room = MediaRoom::new(wire, &lessons);
    for (place, part) in parts.iter().enumerate() {
        Media::of(wire, part).map(|media| room.admit(media?)).transpose().map_err(|why| (place, why))?;
    }
    Ok(())
}

impl<'a> Media<'a> {
    /// `None` for any other part.
    pub(crate) fn of(wire: Wire, part: &'a Part) -> Option<Result<Self, UnusableMedia>> {
        Some(match part {
            Part::Image { base64, .. } => Self::picture(wire, base64),
            Part::Document { .. } if wire == Wire::Ollama => Err(UnusableMedia("Ollama takes no PDF files".into())),
            Part::Document { name, base64, .. } => Ok(Self {
                medium: Medium::Document,
                mime: "application/pdf",
                name,
                base64,
                longest_side: 0,
                setting: "",
            }),
            _ => return None,
        })
    }

    fn picture(wire: Wire, base64: &'a str) -> Result<Self, UnusableMedia> {
        let unknown = || UnusableMedia("it is not a PNG, JPEG, GIF or WebP picture".into());
        let bytes = BASE64_STANDARD.decode(base64).map_err(|_| unknown())?;
        let mime = match imagesize::image_type(&bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Webp) => "image/webp",
            Ok(ImageType::Gif) if matches!(wire, Wire::Gemini | Wire::Ollama) => {
                return Err(UnusableMedia("this API takes no GIF pictures".into()));
            }
            Ok(ImageType::Gif) => "image/gif",
            _ => return Err(unknown()),
        };
        let size = imagesize::blob_size(&bytes).ok().filter(|size| size.width.min(size.height) > 0);
        let size = size.ok_or(UnusableMedia("it is damaged".into()))?;
        let longest_side = size.width.max(size.height);
        if longest_side > LONGEST_SIDE {
            let why = format!("it is {} by {} pixels, and a side may have {LONGEST_SIDE}", size.width, size.height);
            return Err(UnusableMedia(why.into()));
        }
        Ok(Self { medium: Medium::Picture, mime, name: "", base64, longest_side, setting: "" })
    }

    pub(crate) fn within(self, setting: &'a str) -> Self {
        Self { setting, ..self }
    }

    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime, self.base64)
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.base64, self.setting).hash(&mut hasher);
        hasher.finish()
    }
}

/// The room that one request has for media. They are offered newest first.
pub(crate) struct MediaRoom<'a> {
    wire: Wire,
    lessons: &'a Lessons,
    pieces: usize,
    bytes_left: usize,
    has_large: bool,
}

impl<'a> MediaRoom<'a> {
    pub(crate) fn new(wire: Wire, lessons: &'a Lessons) -> Self {
        // A whole request may have 32 MB at Anthropic, and 20 MB at Gemini.
        let bytes_left = if wire == Wire::Gemini { 18_000_000 } else { 28_000_000 };
        Self { wire, lessons, pieces: 0, bytes_left, has_large: false }
    }

    pub(crate) fn admit<'m>(&mut self, media: Media<'m>) -> Result<Media<'m>, UnusableMedia> {
        if self.lessons.refuses(|| media.fingerprint()) {
            return Err(UnusableMedia("the provider refused it".into()));
        }
        let is_large = self.wire == Wire::Anthropic && media.longest_side > LONGEST_SIDE_AMONG_MANY;
        let most = if is_large || self.has_large { MANY_PIECES } else { MOST_PIECES };
        if self.pieces >= most || media.base64.len() > self.bytes_left {
            return Err(UnusableMedia(
                "one request has no room for so many pictures and files, or such large ones".into(),
            ));
        }
        self.pieces += 1;
        self.bytes_left -= media.base64.len();
        self.has_large |= is_large;
        Ok(media)
    }
}
