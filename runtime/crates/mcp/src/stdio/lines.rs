//! Reads a client's lines as messages, and says what is wrong with those that aren't.

use std::io::{self, BufRead, BufReader, Read};

use helve_core::Limits;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, RequestId};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use tokio::sync::mpsc;

use crate::message::{Outline, plain_call};
use crate::size::{self, Oversize};

const BUFFER: usize = 64 * 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) enum Line {
    Message { message: Box<ClientJsonRpcMessage>, bytes: usize },
    Refused { id: RequestId, error: ErrorData },
}

/// Blocks until the input ends or nobody listens. Lines that arrived together are passed on together.
pub(super) fn read(input: impl Read, limits: &Limits, batches: &mpsc::Sender<Vec<Line>>) -> io::Result<()> {
    let most = limits.message_bytes;
    let mut input = BufReader::with_capacity(BUFFER, input);
    let mut line = Vec::new();
    let mut batch = Vec::new();
    loop {
        line.clear();
        line.shrink_to(BUFFER);
        if (&mut input).take((most as u64).saturating_add(1)).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() > most && !line.ends_with(b"\n") {
            batch.extend(oversized(&line, &mut input, most)?);
        } else if let Err(oversize) = size::check_values(&line, limits) {
            batch.extend(refuse(line.as_slice(), ErrorData::invalid_request(oversize.to_string(), None)));
        } else {
            batch.extend(parse(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii(), limits));
        }
        let would_wait = !input.buffer().contains(&b'\n');
        if would_wait && !batch.is_empty() && batches.blocking_send(std::mem::take(&mut batch)).is_err() {
            return Ok(());
        }
    }
}

fn any_message(line: &[u8], limits: &Limits) -> serde_json::Result<ClientJsonRpcMessage> {
    let outline = Outline::of(line);
    let mut message = serde_json::from_slice(outline.with_arguments_for_null(line).as_deref().unwrap_or(line))?;
    if let (ClientJsonRpcMessage::Request(call), Some(text)) = (&mut message, outline.argument_text(limits)) {
        call.request.extensions_mut().insert(text);
    }
    Ok(message)
}

fn parse(line: &[u8], limits: &Limits) -> Option<Line> {
    if line.is_empty() {
        return None;
    }
    let parsed = match plain_call(line, limits) {
        Some(call) => Ok(call),
        None => any_message(line, limits),
    };
    // A syntax error gives a position and never quotes the text, which could hold a secret.
    let error = match parsed {
        Ok(message) => return Some(Line::Message { message: Box::new(message), bytes: line.len() }),
        Err(error) if error.is_data() => ErrorData::invalid_request("this is not a JSON-RPC 2.0 request", None),
        Err(error) => ErrorData::parse_error(format!("this is not valid JSON: {error}"), None),
    };
    refuse(line, error)
}

fn oversized(start: &[u8], input: &mut impl BufRead, most: usize) -> io::Result<Option<Line>> {
    let mut rest = RestOfLine { input, ended: false };
    // Some clients write the id last. The search for it is limited, as a key has to be held whole.
    let searched = BufReader::new((&mut rest).take((most as u64).saturating_mul(4)));
    let error = ErrorData::invalid_request(Oversize::Bytes { most }.to_string(), None);
    let refusal = refuse(start.chain(searched), error);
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
    id.map(|id| Line::Refused { id, error })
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
                _ => {
                    fields.next_value::<IgnoredAny>()?;
                }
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
