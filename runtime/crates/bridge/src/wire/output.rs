//! A call's result: MCP's, with the rest in its `_meta`.

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::{Content, Diff, Failure, Output, Result};
use serde_json::{Value, json};

use super::fields::{field, field_or_default, with};

const KEY: &str = "dev.helve/result";

pub(crate) fn write(output: &Output) -> Value {
    let content: Vec<Value> = output.content().iter().filter_map(block).collect();
    let mut result = json!({ "content": content, "isError": output.is_error() });
    let mut rest = serde_json::Map::new();
    match output.value() {
        Some(value) if value.is_object() => result["structuredContent"] = value.clone(),
        Some(value) => drop(rest.insert("value".into(), value.clone())),
        None => {}
    }
    rest.extend(output.failure().map(|failure| ("failure".into(), json!(failure))));
    rest.extend(output.details().map(|details| ("details".into(), details.clone())));
    rest.extend((!output.diffs().is_empty()).then(|| ("diffs".into(), json!(output.diffs()))));
    if !rest.is_empty() {
        result["_meta"] = json!({ KEY: rest });
    }
    result
}

fn block(piece: &Content) -> Option<Value> {
    let encoded = |data: &[u8]| BASE64_STANDARD.encode(data);
    let embedded = |resource: Value| json!({ "type": "resource", "resource": resource });
    Some(match piece {
        Content::Text(text) => json!({ "type": "text", "text": text }),
        Content::Image { mime, data, .. } => json!({ "type": "image", "mimeType": mime, "data": encoded(data) }),
        Content::Audio { mime, data, .. } => json!({ "type": "audio", "mimeType": mime, "data": encoded(data) }),
        Content::Resource { uri, mime, text, .. } => embedded(json!({ "uri": uri, "mimeType": mime, "text": text })),
        Content::Blob { uri, mime, data, .. } => {
            embedded(json!({ "uri": uri, "mimeType": mime, "blob": encoded(data) }))
        }
        Content::Link { uri, name, .. } => json!({ "type": "resource_link", "uri": uri, "name": name }),
        _ => return None,
    })
}

pub(crate) fn read(result: &Value) -> Result<Output> {
    let blocks = result["content"].as_array().ok_or("a result needs `content`, a list of blocks")?;
    let mut output = blocks.iter().try_fold(Output::new(), with_block)?;
    let rest = &result["_meta"][KEY];
    if let Some(value) = result.get("structuredContent").or(rest.get("value")) {
        output = output.with_value(value.clone());
    }
    if result["isError"] == true {
        output = output.with_failure(field::<Option<Failure>>(rest, "failure")?.unwrap_or(Failure::Failed));
    }
    output = with(output, rest, "details", |output, details: Value| output.with_details(details))?;
    Ok(field_or_default::<Vec<Diff>>(rest, "diffs")?.into_iter().fold(output, Output::with_diff))
}

fn with_block(output: Output, block: &Value) -> Result<Output> {
    let text = |object: &Value, key: &str| field::<String>(object, key);
    let (resource, mime) = (&block["resource"], |object: &Value| field_or_default::<String>(object, "mimeType"));
    Ok(match block["type"].as_str() {
        Some("text") => output.with_text(text(block, "text")?),
        Some("image") => output.with_image(mime(block)?, bytes(block, "data")?),
        Some("audio") => output.with_audio(mime(block)?, bytes(block, "data")?),
        Some("resource") if resource.get("blob").is_some() => {
            output.with_blob(text(resource, "uri")?, mime(resource)?, bytes(resource, "blob")?)
        }
        Some("resource") => output.with_resource(text(resource, "uri")?, mime(resource)?, text(resource, "text")?),
        Some("resource_link") => output.with_link(text(block, "uri")?, text(block, "name")?),
        _ => output,
    })
}

pub(crate) fn bytes(object: &Value, key: &str) -> Result<Vec<u8>> {
    let text = object[key].as_str().ok_or_else(|| format!("`{key}` must be base64"))?;
    BASE64_STANDARD.decode(text).map_err(|error| format!("`{key}`: {error}").into())
}
