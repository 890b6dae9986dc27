//! Splits a response into JSON frames, in time linear in its size.

use std::io;
use std::pin::pin;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use helve::__private::count_json_values;
use helve::catalog::Wire;
use helve::model::ProviderError;
use reqwest::Response;
use serde_json::Value;
use sse_stream::SseStream;

use crate::failure::{Failure, Refusal, broke, root_cause};
use crate::reading::{Flow, Reader};
use crate::shown::Shown;

/// Far above any model's output limit, and low enough that an endless stream can't use up the memory.
const MOST_BYTES: usize = 128 << 20;

/// In one frame. They take far more memory than their text does.
const MOST_VALUES: usize = 1_000_000;

/// How long the end of a response is awaited after its last frame, as only then can its connection be used again.
const DRAIN_TIME: Duration = Duration::from_millis(250);

/// How a response ended.
pub(crate) enum Ending {
    /// With its API's sign that nothing follows.
    Marked,
    /// It just stopped.
    Unmarked,
    /// It became unreadable, which matters only if the reply wasn't complete by then.
    Broken(ProviderError),
}

/// Feeds one response to a reader.
pub(crate) struct Frames<'a, 's> {
    pub(crate) wire: Wire,
    pub(crate) origin: String,
    pub(crate) reader: &'a mut dyn Reader,
    pub(crate) shown: &'a mut Shown<'s>,
}

impl Frames<'_, '_> {
    pub(crate) async fn read(&mut self, response: Response) -> Result<Ending, Failure> {
        let alive = self.shown.signs_of_life();
        let mut chunks = pin!(chunks(response).inspect(|_| alive()).peekable());
        while chunks.as_mut().next_if(|chunk| chunk.as_ref().is_ok_and(|it| it.trim_ascii().is_empty())).await.is_some()
        {
        }
        let first = chunks.as_mut().peek().await.and_then(|chunk| chunk.as_ref().ok()?.trim_ascii().first().copied());
        let ending = match first {
            _ if self.wire == Wire::Ollama => self.lines(&mut chunks).await,
            // Some servers answer whole, although they were asked to stream.
            Some(b'{' | b'[') => self.whole(&mut chunks).await,
            _ => self.events(&mut chunks).await,
        }?;
        if matches!(ending, Ending::Marked) {
            let _ = tokio::time::timeout(DRAIN_TIME, chunks.count()).await;
        }
        Ok(ending)
    }

    async fn events(&mut self, chunks: impl Stream<Item = io::Result<Vec<u8>>>) -> Result<Ending, Failure> {
        // The last event may lack its blank line.
        let ended = chunks.chain(stream::iter([Ok(b"\n\n".to_vec())])).map(|chunk| chunk.map(io::Cursor::new));
        let mut events = pin!(SseStream::from_bytes_stream(ended));
        while let Some(event) = events.next().await {
            let data = match event {
                Ok(event) => event.data.unwrap_or_default(),
                Err(sse_stream::Error::Body(error)) => return self.broken(error.downcast_ref(), &*error),
                Err(_) => return Ok(Ending::Broken(self.foreign())),
            };
            if data.trim() == "[DONE]" {
                return Ok(Ending::Marked);
            }
            if let Some(ending) = self.frame(data.as_bytes())? {
                return Ok(ending);
            }
        }
        Ok(Ending::Unmarked)
    }

    async fn lines(&mut self, chunks: impl Stream<Item = io::Result<Vec<u8>>>) -> Result<Ending, Failure> {
        let mut chunks = pin!(chunks.chain(stream::iter([Ok(b"\n".to_vec())])));
        let mut line = Vec::new();
        while let Some(chunk) = chunks.next().await {
            let chunk = match chunk {
                Ok(chunk) => chunk,
                Err(error) => return self.broken(Some(&error), &error),
            };
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n")
                    && let Some(ending) = self.frame(&std::mem::take(&mut line))?
                {
                    return Ok(ending);
                }
            }
        }
        Ok(Ending::Unmarked)
    }

    async fn whole(&mut self, chunks: impl Stream<Item = io::Result<Vec<u8>>>) -> Result<Ending, Failure> {
        let mut chunks = pin!(chunks);
        let mut body = Vec::new();
        while let Some(chunk) = chunks.next().await {
            match chunk {
                Ok(chunk) => body.extend(chunk),
                Err(error) => return self.broken(Some(&error), &error),
            }
        }
        refuse_too_many_values(&body)?;
        let replies = match serde_json::from_slice(&body).map_err(|_| self.foreign())? {
            Value::Array(replies) => replies,
            reply => vec![reply],
        };
        for reply in replies {
            refuse_errors(&reply)?;
            for frame in self.reader.frames_of_whole(reply) {
                self.reader.frame(frame, self.shown)?;
            }
        }
        Ok(Ending::Marked)
    }

    /// Gives the ending, if this is the last frame.
    fn frame(&mut self, data: &[u8]) -> Result<Option<Ending>, Failure> {
        if data.trim_ascii().is_empty() {
            return Ok(None);
        }
        refuse_too_many_values(data)?;
        let frame: Value = match serde_json::from_slice(data) {
            Ok(frame) => frame,
            Err(error) if error.is_eof() => return Ok(Some(Ending::Broken(cut_short()))),
            Err(_) => return Ok(Some(Ending::Broken(self.foreign()))),
        };
        refuse_errors(&frame)?;
        Ok((self.reader.frame(frame, self.shown)? == Flow::Over).then_some(Ending::Marked))
    }

    fn foreign(&self) -> ProviderError {
        ProviderError::transient(format!("{} sent something that is not a reply in this API's format", self.origin))
    }

    fn broken(&self, cause: Option<&io::Error>, error: &(dyn std::error::Error + 'static)) -> Result<Ending, Failure> {
        if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::FileTooLarge) {
            return Err(ProviderError::fatal(format!("the reply is over {} MiB long", MOST_BYTES >> 20)).into());
        }
        Ok(Ending::Broken(broke(&self.origin, &root_cause(error))))
    }
}

pub(crate) fn cut_short() -> ProviderError {
    ProviderError::transient("the stream ended before the reply was complete")
}

fn refuse_too_many_values(json: &[u8]) -> Result<(), ProviderError> {
    if json.len() > MOST_VALUES && count_json_values(json) > MOST_VALUES {
        return Err(ProviderError::fatal(format!("the reply has over {MOST_VALUES} JSON values in one piece")));
    }
    Ok(())
}

/// Each API has its own place for an error that comes after the status 200.
fn refuse_errors(frame: &Value) -> Result<(), Failure> {
    let places =
        [&frame["error"], &frame["response"]["error"], &frame["choices"][0]["error"], &frame["x_groq"]["error"]];
    let error = places.into_iter().find(|error| !error.is_null());
    match error.or((frame["type"] == "error" || frame["object"] == "error").then_some(frame)) {
        Some(error) => Err(Refusal::in_stream(error).into()),
        None => Ok(()),
    }
}

/// The body's chunks, up to the first error.
fn chunks(response: Response) -> impl Stream<Item = io::Result<Vec<u8>>> {
    let next = async |state: Option<(Response, usize)>| {
        let (mut response, so_far) = state?;
        match response.chunk().await.transpose()? {
            Ok(chunk) if so_far + chunk.len() > MOST_BYTES => Some((Err(io::ErrorKind::FileTooLarge.into()), None)),
            Ok(chunk) => Some((Ok(chunk.to_vec()), Some((response, so_far + chunk.len())))),
            Err(error) => Some((Err(io::Error::other(root_cause(&error))), None)),
        }
    };
    stream::unfold(Some((response, 0)), next).fuse()
}
