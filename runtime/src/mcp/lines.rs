//! Reads a client's lines as messages, and says what is wrong with those that aren't.

use std::io::{self, BufRead, BufReader, Read};

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, JsonObject, JsonRpcVersion2_0,
    RequestId, RequestMetaObject,
};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use tokio::sync::mpsc;

use super::size;
use helve_core::Limits;

const BUFFER: usize = 64 * 1024;

#[allow(clippy::large_enum_variant, reason = "nearly all are messages")]
pub(super) enum Line {
    /// With its size in bytes.
    Message(ClientJsonRpcMessage, usize),
    Refused(RequestId, ErrorData),
}

/// Blocks until the input ends or nobody listens. Lines that arrived together are passed on together.
pub(super) fn read(input: impl Read, limits: &Limits, batches: &mpsc::Sender<Vec<Line>>) -> io::Result<()> {
    let most = limits.message_bytes;
    let mut input = BufReader::with_capacity(BUFFER, input);
    let (mut line, mut batch) = (Vec::new(), Vec::new());
    loop {
        line.clear();
        line.shrink_to(BUFFER);
        if (&mut input).take((most as u64).saturating_add(1)).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > most && !line.ends_with(b"\n") {
            batch.extend(oversized(&line, &mut input, most)?);
        } else if let Some(reason) = size::too_dense(&line, limits) {
            batch.extend(refuse(line.as_slice(), ErrorData::invalid_request(reason, None)));
        } else {
            batch.extend(parse(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii()));
        }
        let would_wait = !input.buffer().contains(&b'\n');
        if would_wait && !batch.is_empty() && batches.blocking_send(std::mem::take(&mut batch)).is_err() {
            return Ok(());
        }
    }
}

/// The commonest message. rmcp finds a message's type by trying each in turn, which costs more than
/// the rest of a call. Whatever this doesn't match is left to rmcp.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainCall {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    params: PlainParams,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlainParams {
    name: String,
    #[serde(default)]
    arguments: JsonObject,
    #[serde(rename = "_meta")]
    meta: Option<RequestMetaObject>,
}

fn parse(line: &[u8]) -> Option<Line> {
    if line.is_empty() {
        return None;
    }
    if let Ok(PlainCall { id, params, .. }) = serde_json::from_slice(line) {
        let mut call = CallToolRequest::new(CallToolRequestParams::new(params.name).with_arguments(params.arguments));
        if let Some(meta) = params.meta {
            call.extensions.insert(meta);
        }
        return Some(Line::Message(ClientJsonRpcMessage::request(call.into(), id), line.len()));
    }
    // A syntax error gives a position and never quotes the text, which could hold a secret.
    let error = match serde_json::from_slice(line) {
        Ok(message) => return Some(Line::Message(message, line.len())),
        Err(error) if error.is_data() => ErrorData::invalid_request("this is not a JSON-RPC 2.0 request", None),
        Err(error) => ErrorData::parse_error(format!("this is not valid JSON: {error}"), None),
    };
    refuse(line, error)
}

fn oversized(start: &[u8], input: &mut impl BufRead, most: usize) -> io::Result<Option<Line>> {
    let mut rest = RestOfLine { input, ended: false };
    // Some clients write the id last. The search for it is limited, as a key has to be held whole.
    let searched = BufReader::new((&mut rest).take((most as u64).saturating_mul(4)));
    let refusal = refuse(start.chain(searched), ErrorData::invalid_request(size::too_large(most), None));
    io::copy(&mut rest, &mut io::sink())?;
    Ok(refusal)
}

/// An answer if the text is a request with a readable id, and otherwise a log line.
fn refuse(text: impl Read, error: ErrorData) -> Option<Line> {
    let mut id = None;
    let _ = serde_json::Deserializer::from_reader(text).deserialize_map(FindId(&mut id));
    if id.is_none() {
        tracing::warn!("ignored a line from the MCP client: {}", error.message);
    }
    id.map(|id| Line::Refused(id, error))
}

/// Keeps the id that it has found even if the text breaks off later.
struct FindId<'a>(&'a mut Option<RequestId>);

impl<'de> Visitor<'de> for FindId<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            match key.as_str() {
                "id" => *self.0 = Some(fields.next_value()?),
                // An answer is never answered.
                "result" | "error" => {
                    *self.0 = None;
                    break;
                }
                "params" if self.0.is_some() => break,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let mut piece = Vec::new();
        self.input.take(into.len() as u64).read_until(b'\n', &mut piece)?;
        self.ended = piece.ends_with(b"\n");
        into[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}
