//! Ids, hashes and times, as programs read them.

use std::fmt::Write;
use std::io::{self, BufRead};

use sha2::{Digest, Sha256};

/// So many random bytes, in hexadecimal.
pub fn random_id(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the operating system supplies random numbers");
    hex(&random)
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn sha256_hex_of_reader(reader: impl io::Read) -> io::Result<String> {
    let (mut reader, mut digest) = (io::BufReader::new(reader), Sha256::new());
    while let piece @ [_, ..] = reader.fill_buf()? {
        digest.update(piece);
        let length = piece.len();
        reader.consume(length);
    }
    Ok(hex(&digest.finalize()))
}

fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() * 2);
    for byte in bytes {
        let _ = write!(text, "{byte:02x}");
    }
    text
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

/// Seconds since 1970, as OAuth counts them.
pub fn now_in_seconds() -> u64 {
    now() / 1000
}

/// Whether an id can be a file's name as it is.
pub fn is_safe_id(id: &str) -> bool {
    let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    plain && (1..=128).contains(&id.len()) && !id.starts_with('.')
}
