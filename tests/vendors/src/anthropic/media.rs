//! Pictures and PDF files. The limits are from docs/build-with-claude/vision, and their texts follow reports.

use serde_json::{Value, json};

use super::conversation::{Block, Conversation};
use super::errors::{Checked, fault, invalid};
use super::headers::{Headers, Version};
use super::models::Profile;
use crate::api::RefusalKind;
use crate::media::{is_pdf, picture};
use crate::script::Seen;

const MAX_BASE64_BYTES: usize = 10 << 20;

pub(super) fn read(conversation: &Conversation, profile: &Profile, headers: &Headers, seen: &mut Seen) -> Checked {
    // docs/api/versioning has this rule but not its text.
    let mut replies = conversation.messages.iter().filter(|message| message.role == "assistant");
    if headers.version == Version::October2026 && replies.any(|reply| reply.of_kind("document").next().is_some()) {
        return fault("misplaced-block", "messages: 'document' blocks are not permitted within assistant turns.");
    }
    let in_results: Vec<Block> = conversation.blocks().flat_map(Block::parts).collect();
    let blocks = || conversation.blocks().chain(&in_results);
    let images: Vec<&Block> = blocks().filter(|block| block.kind() == "image").collect();
    let documents: Vec<&Block> =
        blocks().filter(|block| block.kind() == "document" && block.value["source"]["type"] != "text").collect();
    (seen.images, seen.documents) = (images.len(), documents.len());
    if seen.images + seen.documents > profile.media_limit() {
        let limit = profile.media_limit();
        let message = format!("too many images and documents: {} + {} > {limit}", seen.images, seen.documents);
        return fault("media-count", &message);
    }
    for image in images {
        check_image(image, seen.images)?;
    }
    for document in documents {
        // Probed.
        if document.value["source"]["data"].as_str().is_some_and(|data| !is_pdf(data)) {
            let message = format!("{}.pdf.source.base64.data: The PDF specified was not valid.", document.path);
            return fault_with_details("unreadable-document", &message, processing_failed(document));
        }
    }
    Ok(())
}

fn check_image(image: &Block, count: usize) -> Checked {
    let (source, path) = (&image.value["source"], format!("{}.image.source.base64", image.path));
    let (Some(data), Some(declared)) = (source["data"].as_str(), source["media_type"].as_str()) else { return Ok(()) };
    if data.len() > MAX_BASE64_BYTES {
        let message = format!("{path}: image exceeds 10 MB maximum: {} bytes > {MAX_BASE64_BYTES} bytes", data.len());
        return fault("image-bytes", &message);
    }
    // Probed.
    let Some(picture) = picture(data) else {
        return fault_with_details("unreadable-image", "Could not process image", processing_failed(image));
    };
    // Probed.
    if picture.mime != declared {
        let message = format!(
            "{path}: The image was specified using the {declared} media type, but the image appears to be a {} image",
            picture.mime
        );
        return fault("image-type", &message);
    }
    let (limit, reason) = if count > 20 { (2000, " for many-image requests") } else { (8000, "") };
    if picture.width.max(picture.height) > limit {
        let message = format!(
            "{path}.data: At least one of the image dimensions exceed max allowed size{reason}: {limit} pixels"
        );
        // sdk/types/image_dimensions_too_large_error_details.py
        let details =
            json!({"error_code": "image_dimensions_too_large", "max_side_length_pixels": limit, "paths": [image.path]});
        return fault_with_details("image-pixels", &message, details);
    }
    Ok(())
}

/// sdk/types/media_processing_failed_error_details.py
fn processing_failed(block: &Block) -> Value {
    json!({"error_code": "media_processing_failed", "paths": [block.path]})
}

fn fault_with_details(rule: &'static str, message: &str, details: Value) -> Checked {
    let mut refusal = invalid(RefusalKind::Fault, rule, message);
    refusal.body["error"]["details"] = details;
    Err(refusal)
}
