//! Reads the payload as a stream, so that a tool's huge output is never held.

use std::io::{self, BufRead, BufReader, Read};

use beacon_agents::seam::Payload;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::clip::Clipped;

pub(crate) const MAX_PAYLOAD_BYTES: u64 = 64 << 20;
/// How long the agent may pause in mid-payload.
const PAUSE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };
/// How long to wait for the end of the input once the payload is whole.
const LINGER: Timespec = Timespec { tv_sec: 0, tv_nsec: 30_000_000 };

/// Its text names no part of the payload.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the payload is over the limit of 64 MiB")]
    TooLarge,
    #[error("the payload is not the JSON expected, at line {0}, column {1}")]
    Json(usize, usize),
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Fault::Json(error.line(), error.column())
    }
}

pub fn read<T>(decode: impl FnOnce(Payload) -> serde_json::Result<T>) -> Result<T, Fault> {
    let mut input = Stdin(PAUSE).take(MAX_PAYLOAD_BYTES);
    let mut clipped = Clipped::new(&mut input);
    let mut reader: Payload = BufReader::with_capacity(64 << 10, &mut clipped);
    if reader.fill_buf().is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        reader.consume(3);
    }
    let payload = decode(reader);
    let too_large = input.limit() == 0;
    // The agent gets a broken pipe unless all that it writes is read.
    let _ = io::copy(&mut Stdin(if too_large { PAUSE } else { LINGER }), &mut io::sink());
    payload.map_err(|error| if too_large { Fault::TooLarge } else { error.into() })
}

/// Reads a payload that nobody can decode, so that its sender gets no broken pipe.
pub fn discard() {
    let _ = read(|payload| {
        IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(payload))
    });
}

/// Standard input, which counts as ended after this long a silence.
struct Stdin(Timespec);

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let stdin = io::stdin();
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&self.0))? == 0 {
            self.0 = Timespec { tv_sec: 0, tv_nsec: 0 };
            return Ok(0);
        }
        Ok(rustix::io::read(&stdin, buffer)?)
    }
}
