//! Reads a JSON Web Token (RFC 7519) without judging it.

use data_encoding::BASE64URL_NOPAD;
use helve::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::json_text;

/// The token is a credential, so no error quotes it.
pub fn decode(text: &str) -> Result<Value> {
    // It may have been copied from a header or from JSON, or wrapped by a terminal.
    let is_label = |word: &&str| word.eq_ignore_ascii_case("authorization:") || word.eq_ignore_ascii_case("bearer");
    let token: String = text.trim().trim_matches(['"', '\'']).split_whitespace().skip_while(is_label).collect();
    let (header, payload) = match token.split('.').collect::<Vec<_>>()[..] {
        [header, payload, _signature] => (part(header, "header")?, part(payload, "payload")?),
        [_, _, _, _, _] => return Err("this token is encrypted (JWE), and can't be read without its key".into()),
        ref parts => return Err(format!("a JWT has 3 parts with dots between, and this has {}", parts.len()).into()),
    };
    let expires = payload["exp"].as_f64().and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
    let expires = expires.map(|moment| moment.display_with_offset(jiff::tz::Offset::UTC).to_string());
    Ok(json!({ "header": header, "payload": payload, "expires": expires, "signature_checked": false }))
}

fn part(encoded: &str, name: &str) -> Result<Value> {
    let bytes = BASE64URL_NOPAD.decode(encoded.trim_end_matches('=').as_bytes());
    let bytes = bytes.map_err(|error| format!("the token's {name} is not Base64url: {error}"))?;
    let text = String::from_utf8(bytes).map_err(|_| format!("the token's {name} is not text"))?;
    match json_text::parse(&text).map_err(|error| format!("in the token's {name}: {error}"))? {
        object @ Value::Object(_) => Ok(object),
        _ => Err(format!("the token's {name} is not a JSON object").into()),
    }
}
