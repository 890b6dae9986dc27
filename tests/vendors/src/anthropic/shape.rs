//! The fields of a request and their types (sdk/types/message_create_params.py and the types that it names).
//!
//! Probed: unknown fields are refused at every depth, and so is `null` unless the type allows it.

use serde_json::Value;

use self::Shape::{Any, Fields, Flag, List, Number, Object, Tagged, Text, TextOrList, Whole, Word};
use super::errors::{Checked, fault, unknown_field};

enum Shape {
    Any,
    Flag,
    Whole,
    Number,
    Text,
    Object,
    Word(&'static [&'static str]),
    List(&'static Shape),
    TextOrList(&'static Shape),
    Fields(&'static [Field]),
    /// An object whose `type` chooses its shape.
    Tagged(&'static [(&'static str, Shape)]),
}

struct Field {
    name: &'static str,
    shape: Shape,
    presence: Presence,
}

enum Presence {
    Required,
    Optional,
    Nullable,
}

const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, presence: Presence::Required }
}

const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, presence: Presence::Optional }
}

const fn nullable(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, presence: Presence::Nullable }
}

const CACHE_MARK: Field =
    nullable("cache_control", Tagged(&[("ephemeral", Fields(&[optional("ttl", Word(&["5m", "1h"]))]))]));
const CALLER: Field = optional("caller", Object);

const TEXT: Shape = Fields(&[required("text", Text), nullable("citations", List(&Object)), CACHE_MARK]);

const IMAGE_TYPES: Shape = Word(&["image/jpeg", "image/png", "image/gif", "image/webp"]);
const IMAGE_SOURCE: Shape = Tagged(&[
    ("base64", Fields(&[required("media_type", IMAGE_TYPES), required("data", Text)])),
    ("file", Fields(&[required("file_id", Text)])),
    ("url", Fields(&[required("url", Text)])),
]);
const IMAGE: Shape = Fields(&[required("source", IMAGE_SOURCE), nullable("transformations", Object), CACHE_MARK]);

const DOCUMENT_SOURCE: Shape = Tagged(&[
    ("base64", Fields(&[required("media_type", Word(&["application/pdf"])), required("data", Text)])),
    ("content", Fields(&[required("content", Any)])),
    ("file", Fields(&[required("file_id", Text)])),
    ("text", Fields(&[required("media_type", Word(&["text/plain"])), required("data", Text)])),
    ("url", Fields(&[required("url", Text)])),
]);
const DOCUMENT: Shape = Fields(&[
    required("source", DOCUMENT_SOURCE),
    nullable("title", Text),
    nullable("context", Text),
    nullable("citations", Object),
    CACHE_MARK,
]);

const CALL: Shape =
    Fields(&[required("id", Text), required("name", Text), required("input", Object), CALLER, CACHE_MARK]);
const RESULT_PART: Shape =
    Tagged(&[("document", DOCUMENT), ("image", IMAGE), ("search_result", Object), ("text", TEXT)]);
const RESULT: Shape = Fields(&[
    required("tool_use_id", Text),
    optional("content", TextOrList(&RESULT_PART)),
    optional("is_error", Flag),
    CACHE_MARK,
]);
const SEARCH_RESULT: Shape = Fields(&[required("tool_use_id", Text), required("content", Any), CALLER, CACHE_MARK]);

const BLOCK: Shape = Tagged(&[
    ("document", DOCUMENT),
    ("image", IMAGE),
    ("redacted_thinking", Fields(&[required("data", Text)])),
    ("search_result", Object),
    ("server_tool_use", CALL),
    ("text", TEXT),
    ("thinking", Fields(&[required("thinking", Text), required("signature", Text)])),
    ("tool_result", RESULT),
    ("tool_use", CALL),
    ("web_search_tool_result", SEARCH_RESULT),
]);
const MESSAGE: Shape =
    Fields(&[required("role", Word(&["user", "assistant", "system"])), required("content", TextOrList(&BLOCK))]);

const DISPLAY: Field = nullable("display", Word(&["summarized", "omitted"]));
const BINDING: Field =
    nullable("block_binding", Fields(&[nullable("prefix_mismatch_behavior", Word(&["error", "drop_block"]))]));
const THINKING: Shape = Tagged(&[
    ("adaptive", Fields(&[DISPLAY, BINDING])),
    ("between_tools", Fields(&[])),
    ("disabled", Fields(&[])),
    ("enabled", Fields(&[required("budget_tokens", Whole), DISPLAY, BINDING])),
]);

const ONE_CALL: Field = optional("disable_parallel_tool_use", Flag);
const TOOL_CHOICE: Shape = Tagged(&[
    ("any", Fields(&[ONE_CALL])),
    ("auto", Fields(&[ONE_CALL])),
    ("none", Fields(&[])),
    ("tool", Fields(&[required("name", Text), ONE_CALL])),
]);
const CUSTOM_TOOL: Shape = Fields(&[
    nullable("type", Word(&["custom"])),
    required("name", Text),
    optional("description", Text),
    required("input_schema", Object),
    optional("strict", Flag),
    optional("defer_loading", Flag),
    nullable("eager_input_streaming", Flag),
    optional("input_examples", List(&Object)),
    optional("allowed_callers", List(&Text)),
    CACHE_MARK,
]);

const OUTPUT_CONFIG: Shape = Fields(&[
    nullable("effort", Word(&["low", "medium", "high", "xhigh", "max"])),
    nullable("format", Tagged(&[("json_schema", Fields(&[required("schema", Object)]))])),
]);

const REQUEST: Shape = Fields(&[
    required("model", Text),
    required("max_tokens", Whole),
    required("messages", List(&MESSAGE)),
    optional("system", TextOrList(&Tagged(&[("text", TEXT)]))),
    optional("stream", Flag),
    optional("tools", List(&Object)),
    optional("tool_choice", TOOL_CHOICE),
    optional("thinking", THINKING),
    optional("output_config", OUTPUT_CONFIG),
    optional("stop_sequences", List(&Text)),
    optional("temperature", Number),
    optional("top_p", Number),
    optional("top_k", Whole),
    optional("metadata", Fields(&[nullable("user_id", Text)])),
    optional("service_tier", Word(&["auto", "standard_only"])),
    nullable("speed", Word(&["standard", "fast"])),
    nullable("inference_geo", Text),
    nullable("container", Any),
    nullable("diagnostics", Object),
    nullable("context_management", Object),
    CACHE_MARK,
]);

pub(super) fn check_request(body: &Value) -> Checked {
    if !body.is_object() {
        return fault("field-type", "The request body is not valid JSON");
    }
    check(body, &REQUEST, "")
}

pub(super) fn check_custom_tool(tool: &Value, path: &str) -> Checked {
    check(tool, &CUSTOM_TOOL, path)
}

fn check(value: &Value, shape: &Shape, path: &str) -> Checked {
    let expect = |fits: bool, wanted: &str| {
        if fits { Ok(()) } else { fault("field-type", &format!("{path}: Input should be {wanted}")) }
    };
    match shape {
        Any => Ok(()),
        Flag => expect(value.is_boolean(), "a valid boolean"),
        Whole => expect(value.is_i64(), "a valid integer"),
        Number => expect(value.is_number(), "a valid number"),
        Text => expect(value.is_string(), "a valid string"),
        Object => expect(value.is_object(), "an object"),
        Word(words) => expect(words.iter().any(|word| value == word), &alternatives(words)),
        TextOrList(_) if value.is_string() => Ok(()),
        List(item) | TextOrList(item) => {
            expect(value.is_array(), "a valid array")?;
            for (index, value) in value.as_array().into_iter().flatten().enumerate() {
                check(value, item, &format!("{path}.{index}"))?;
            }
            Ok(())
        }
        Fields(fields) => {
            expect(value.is_object(), "an object")?;
            check_fields(value, fields, path, None)
        }
        Tagged(variants) => {
            expect(value.is_object(), "an object")?;
            check_variant(value, variants, path)
        }
    }
}

fn check_variant(value: &Value, variants: &[(&str, Shape)], path: &str) -> Checked {
    let Some(tag) = value["type"].as_str() else {
        return fault("missing-field", &format!("{path}.type: Field required"));
    };
    match variants.iter().find(|(name, _)| *name == tag) {
        Some((_, Fields(fields))) => check_fields(value, fields, &format!("{path}.{tag}"), Some("type")),
        Some((_, shape)) => check(value, shape, path),
        None => {
            let tags: Vec<String> = variants.iter().map(|(name, _)| format!("'{name}'")).collect();
            let message = format!(
                "{path}: Input tag '{tag}' found using 'type' does not match any of the expected tags: {}",
                tags.join(", ")
            );
            fault("field-type", &message)
        }
    }
}

fn check_fields(value: &Value, fields: &[Field], path: &str, tag_name: Option<&str>) -> Checked {
    let path_of = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    for Field { name, shape, presence } in fields {
        match (value.get(name), presence) {
            (None, Presence::Required) => return fault("missing-field", &format!("{}: Field required", path_of(name))),
            (None, _) | (Some(Value::Null), Presence::Nullable) => {}
            (Some(value), _) => check(value, shape, &path_of(name))?,
        }
    }
    let mut names = value.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    match names.find(|name| Some(*name) != tag_name && fields.iter().all(|field| field.name != *name)) {
        Some(name) => unknown_field(&path_of(name)),
        None => Ok(()),
    }
}

fn alternatives(words: &[&str]) -> String {
    match words {
        [first @ .., last] if !first.is_empty() => format!("'{}' or '{last}'", first.join("', '")),
        _ => format!("'{}'", words.concat()),
    }
}
