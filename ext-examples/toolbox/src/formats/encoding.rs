//! Text to and from the encodings of the web. Text is always UTF-8.

use data_encoding::{
    BASE32, BASE32_NOPAD, BASE64, BASE64_NOPAD, BASE64URL_NOPAD, Encoding, HEXLOWER, HEXLOWER_PERMISSIVE,
};
use helve::PortType::{Json, Text};
use helve::{Args, Engine, Inputs, Port, Preset, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use super::jwt;
use crate::ports::{TEXT, plain};
use crate::room::{Room, fitted};

type Convert = fn(&str, Inputs) -> Result<Value>;

const ENCODING: Engine<Convert> =
    Engine::new("encoding", |convert, inputs| fitted(convert(inputs.text("text"), inputs)?));

/// All but the unreserved characters of RFC 3986.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[rustfmt::skip]
pub static TABLE: &[Preset<Convert>] = &[
    ENCODING.preset("base64_encode", "Encode Base64", "Encodes text as Base64.",
        |text, _| Ok(BASE64.encode(text.as_bytes()).into()), &[TEXT], Text),
    ENCODING.preset("base64_decode", "Decode Base64", "Decodes Base64 to text.",
        |text, _| decode(&BASE64_NOPAD, text), &[TEXT], Text),
    ENCODING.preset("base64url_encode", "Encode Base64url", "Encodes text as URL-safe Base64 without padding.",
        |text, _| Ok(BASE64URL_NOPAD.encode(text.as_bytes()).into()), &[TEXT], Text),
    ENCODING.preset("base64url_decode", "Decode Base64url", "Decodes URL-safe Base64 to text.",
        |text, _| decode(&BASE64URL_NOPAD, text), &[TEXT], Text),
    ENCODING.preset("base32_encode", "Encode Base32", "Encodes text as Base32.",
        |text, _| Ok(BASE32.encode(text.as_bytes()).into()), &[TEXT], Text),
    ENCODING.preset("base32_decode", "Decode Base32", "Decodes Base32 to text.",
        |text, _| decode(&BASE32_NOPAD, &text.to_ascii_uppercase()), &[TEXT], Text),
    ENCODING.preset("hex_encode", "Encode hexadecimal", "Writes the bytes of text in hexadecimal.",
        |text, _| Ok(HEXLOWER.encode(text.as_bytes()).into()), &[TEXT], Text),
    ENCODING.preset("hex_decode", "Decode hexadecimal", "Reads hexadecimal bytes as text.",
        |text, _| decode(&HEXLOWER_PERMISSIVE, text), &[TEXT], Text),
    ENCODING.preset("url_encode", "Percent-encode", "Percent-encodes text for one part of a URL.",
        |text, _| Ok(utf8_percent_encode(text, RESERVED).to_string().into()), &[TEXT], Text),
    ENCODING.preset("url_decode", "Percent-decode", "Decodes percent-encoded text. A plus sign stays.",
        |text, _| utf8(percent_decode_str(text).collect()), &[TEXT], Text),
    ENCODING.preset("url_parse", "Parse a URL", "Splits a URL into scheme, host, port, path, query and fragment.",
        parse_url, &[TEXT], Json),
    ENCODING.preset("query_encode", "Write a query", "Writes an object as a query string. An array repeats its key.",
        encode_query, &[Port::required("value", Json, "An object.")], Text),
    ENCODING.preset("query_decode", "Parse a query", "Reads a query string as an object with an array of values for each key.",
        decode_query, &[TEXT], Json),
    ENCODING.preset("url_join", "Resolve a URL", "Makes a relative address absolute, as a browser would.", join_url,
        &[Port::required("text", Text, "Such as ../a?b=1."), Port::required("base", Text, "An absolute URL.")], Text),
    ENCODING.preset("jwt_decode", "Decode a JWT", "Gives a JSON Web Token's `header` and `payload`. It doesn't check the signature.",
        |text, _| jwt::decode(text), &[Port::required("text", Text, "The token. Like any argument, it is kept in a session's log.")],
        Json),
];

/// Line breaks and padding are optional, as they are in mail and in tokens.
fn decode(encoding: &Encoding, text: &str) -> Result<Value> {
    let bare: String = text.split_whitespace().collect();
    let bytes = encoding.decode(bare.trim_end_matches('=').as_bytes());
    utf8(bytes.map_err(|error| format!("`text` is not in this encoding: {error}"))?)
}

fn utf8(bytes: Vec<u8>) -> Result<Value> {
    Ok(String::from_utf8(bytes).map_err(|error| format!("the decoded bytes are not text: {error}"))?.into())
}

fn parse_url(text: &str, _: Inputs) -> Result<Value> {
    let url = Url::parse(text).map_err(|error| format!("`text` is not an absolute URL: {error}"))?;
    Ok(json!({
        "scheme": url.scheme(),
        "host": url.host_str(),
        "port": url.port_or_known_default(),
        "path": url.path(),
        "query": url.query(),
        "fragment": url.fragment(),
    }))
}

fn join_url(text: &str, inputs: Inputs) -> Result<Value> {
    let base = Url::parse(inputs.text("base")).map_err(|error| format!("`base` is not an absolute URL: {error}"))?;
    Ok(base.join(text).map_err(|error| format!("`text` is not an address: {error}"))?.as_str().into())
}

fn encode_query(_: &str, inputs: Inputs) -> Result<Value> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    let mut room = Room::new();
    for (key, value) in inputs.value("value").as_object().ok_or("`value` must be an object, not an array")? {
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            room.take(key.len())?;
            query.append_pair(key, &plain(item));
        }
    }
    Ok(query.finish().into())
}

fn decode_query(text: &str, _: Inputs) -> Result<Value> {
    // The parser would put a replacement character for bytes that aren't text.
    utf8(percent_decode_str(text).collect())?;
    let mut fields = Args::new();
    for (key, value) in form_urlencoded::parse(text.strip_prefix('?').unwrap_or(text).as_bytes()) {
        if let Value::Array(values) = fields.entry(key).or_insert(json!([])) {
            values.push(value.into());
        }
    }
    Ok(fields.into())
}
