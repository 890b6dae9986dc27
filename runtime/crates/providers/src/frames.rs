//! Splits a response into JSON frames, in time linear in its size.

use std::io;
use std::pin::pin;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use helve::catalog::Wire;
use helve::model::ProviderError;
use reqwest::Response;
use serde_json::Value;
use sse_stream::SseStream;

use crate::failure::{Failure, Refusal, root_cause};
use crate::reading::{Flow, Reader};
use crate::shown::Shown;

/// Far above any model's output limit, and low enough that an endless stream can't use up the memory.
const MOST_BYTES: usize = 128 << 20;

/// How long the end of a response is awaited after its last frame, as only then can its connection be used again.
const DRAIN_TIME: Duration = Duration::from_millis(250);

/// How a response ended.
pub(crate) enum Ending {
    /// With its API's sign that nothing follows.
    Marked,
    /// It just stopped.
    Unmarked,
    Broken(String),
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
                Err(sse_stream::Error::Body(error)) => return broken(error.downcast_ref(), &*error),
                Err(_) => return Err(self.foreign()),
            };
            if data.trim() == "[DONE]" || self.frame(data.as_bytes())? == Flow::Over {
                return Ok(Ending::Marked);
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
                Err(error) => return broken(Some(&error), &error),
            };
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if piece.ends_with(b"\n") && self.frame(&std::mem::take(&mut line))? == Flow::Over {
                    return Ok(Ending::Marked);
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
                Err(error) => return broken(Some(&error), &error),
            }
        }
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

    fn frame(&mut self, data: &[u8]) -> Result<Flow, Failure> {
        if data.trim_ascii().is_empty() {
            return Ok(Flow::GoesOn);
        }
        let frame: Value = serde_json::from_slice(data).map_err(|error| match error.classify() {
            serde_json::error::Category::Eof => cut_short().into(),
            _ => self.foreign(),
        })?;
        refuse_errors(&frame)?;
        Ok(self.reader.frame(frame, self.shown)?)
    }

    fn foreign(&self) -> Failure {
        let origin = &self.origin;
        ProviderError::transient(format!("{origin} sent something that is not a reply in this API's format")).into()
    }
}

pub(crate) fn cut_short() -> ProviderError {
    ProviderError::transient("the stream ended before the reply was complete")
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

fn broken(cause: Option<&io::Error>, error: &(dyn std::error::Error + 'static)) -> Result<Ending, Failure> {
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::FileTooLarge) {
        return Err(ProviderError::fatal(format!("the reply is over {} MiB long", MOST_BYTES >> 20)).into());
    }
    Ok(Ending::Broken(root_cause(error)))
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
