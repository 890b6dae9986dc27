//! Pictures and PDF files: small ones to send, and what a server finds in those that it gets.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;

/// What a picture really is, whatever it is said to be.
pub(crate) struct Picture {
    pub(crate) mime: &'static str,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

/// `None` unless it is a PNG, JPEG, GIF or WebP picture in Base64.
pub(crate) fn picture(base64: &str) -> Option<Picture> {
    let bytes = STANDARD.decode(base64).ok()?;
    let mime = match imagesize::image_type(&bytes).ok()? {
        ImageType::Png => "image/png",
        ImageType::Jpeg => "image/jpeg",
        ImageType::Gif => "image/gif",
        ImageType::Webp => "image/webp",
        _ => return None,
    };
    let size = imagesize::blob_size(&bytes).ok()?;
    Some(Picture { mime, width: size.width, height: size.height })
}

pub(crate) fn is_pdf(base64: &str) -> bool {
    STANDARD.decode(base64).is_ok_and(|bytes| bytes.starts_with(b"%PDF-"))
}

/// The start and the end of a PNG file of this size. It has no pixels, as no mock looks at them.
pub fn png(width: u32, height: u32) -> Vec<u8> {
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, 0], &[0; 4]].concat();
    [&b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"[..], &header, b"\0\0\0\0IEND\xae\x42\x60\x82"].concat()
}

/// The start and the end of a PDF file.
pub fn pdf() -> Vec<u8> {
    b"%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%%EOF\n".to_vec()
}
