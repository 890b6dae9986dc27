//! The process's stdin and stdout, as lines for the protocol.

use std::io::{self, BufRead, BufReader, Read, Write};

use agent_client_protocol::Lines;
use futures_util::{Sink, Stream};
use helve_core::disk::off_executor;
use tokio::sync::mpsc;

/// Room for several pictures in one prompt.
const LONGEST_LINE: u64 = 64 << 20;

pub(super) fn claim() -> io::Result<Lines<impl Sink<String, Error = io::Error>, impl Stream<Item = io::Result<String>>>>
{
    let (input, output) = helve_core::command_line::stdio::claim()?;
    let (send, mut lines) = mpsc::channel(1);
    std::thread::Builder::new().name("editor".into()).spawn(move || {
        let mut input = BufReader::new(input);
        while let Some(line) = next_line(&mut input).transpose() {
            if send.blocking_send(line).is_err() {
                return;
            }
        }
    })?;
    let outgoing = futures_util::sink::unfold(output, |mut output, line: String| {
        off_executor(move || output.write_all((line + "\n").as_bytes()).and_then(|()| output.flush()).map(|()| output))
    });
    Ok(Lines::new(Box::pin(outgoing), futures_util::stream::poll_fn(move |task| lines.poll_recv(task))))
}

/// Of a line that is too long only the start is given, which gets the protocol's answer to broken JSON.
fn next_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let length = input.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        tracing::warn!("a message of more than {LONGEST_LINE} bytes was refused");
        input.skip_until(b'\n')?;
        line.truncate(1);
    }
    Ok((length > 0).then(|| String::from_utf8_lossy(&line).trim_end().to_owned()))
}
