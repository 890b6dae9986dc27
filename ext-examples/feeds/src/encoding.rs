//! Turns a feed's bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// `charset` is what the HTTP header claims.
pub fn decode(body: &[u8], charset: Option<&str>) -> String {
    choose(body, charset).decode_with_bom_removal(body).0.into_owned()
}

fn choose(body: &[u8], charset: Option<&str>) -> &'static Encoding {
    if let Some(encoding) = evident(body) {
        return encoding;
    }
    let header = charset.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    // Many servers claim ISO-8859-1 for every file, and any bytes fit it.
    let claims = if header == Some(WINDOWS_1252) {
        [declared(body), Some(UTF_8), header]
    } else {
        [header, declared(body), Some(UTF_8)]
    };
    let fits =
        |encoding: &&'static Encoding| encoding.decode_without_bom_handling_and_without_replacement(body).is_some();
    if let Some(encoding) = claims.into_iter().flatten().find(fits) {
        return encoding;
    }
    if let Some(encoding) = claims.into_iter().flatten().find(|encoding| *encoding != UTF_8) {
        return encoding;
    }
    if is_damaged_utf8(body) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(body, true);
    detector.guess(None, Utf8Detection::Deny)
}

/// What a byte order mark shows, or the width of the first character.
fn evident(body: &[u8]) -> Option<&'static Encoding> {
    match body {
        [b'<', 0, ..] => Some(UTF_16LE),
        [0, b'<', ..] => Some(UTF_16BE),
        _ => Encoding::for_bom(body).map(|(encoding, _)| encoding),
    }
}

/// The encoding in `<?xml version="1.0" encoding="…"?>`.
fn declared(body: &[u8]) -> Option<&'static Encoding> {
    let declaration = body.trim_ascii_start().strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    let (_, value) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = value.split(['"', '\'']).nth(1)?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

/// Publishers cut summaries in mid-character, which shouldn't garble all the other text.
fn is_damaged_utf8(body: &[u8]) -> bool {
    let (mut whole, mut broken) = (0, 0);
    for chunk in body.utf8_chunks() {
        whole += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    whole >= broken
}
