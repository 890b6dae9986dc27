//! Digests of the UTF-8 bytes of a text, in hexadecimal.

use data_encoding::HEXLOWER;
use helve::PortType::Text;
use helve::{Engine, Port, Preset, Result};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256, Sha384, Sha512};

use crate::ports::TEXT;

/// A function of the text and the key.
type Algorithm = fn(&[u8], &[u8]) -> Result<Vec<u8>>;

const HASH: Engine<Algorithm> = Engine::new("hash", |algorithm, inputs| {
    Ok(HEXLOWER.encode(&algorithm(inputs.text("text").as_bytes(), inputs.text("key").as_bytes())?).into())
});

const KEYED: &[Port] =
    &[TEXT, Port::required("key", Text, "The key. Like any argument, it is kept in a session's log.")];

#[rustfmt::skip]
pub static TABLE: &[Preset<Algorithm>] = &[
    HASH.preset("hash_sha256", "SHA-256", "Gives the SHA-256 digest of text.", digest::<Sha256>, &[TEXT], Text),
    HASH.preset("hash_sha384", "SHA-384", "Gives the SHA-384 digest of text.", digest::<Sha384>, &[TEXT], Text),
    HASH.preset("hash_sha512", "SHA-512", "Gives the SHA-512 digest of text.", digest::<Sha512>, &[TEXT], Text),
    HASH.preset("hash_sha1", "SHA-1", "Gives the SHA-1 digest of text. For old formats, not for security.",
        |text, _| Ok(sha1_smol::Sha1::from(text).digest().bytes().into()), &[TEXT], Text),
    HASH.preset("hash_md5", "MD5", "Gives the MD5 digest of text. For old formats, not for security.",
        digest::<md5::Md5>, &[TEXT], Text),
    HASH.preset("hash_crc32", "CRC-32", "Gives the CRC-32 checksum of text, as in zip and PNG.",
        |text, _| Ok(crc32fast::hash(text).to_be_bytes().into()), &[TEXT], Text),
    HASH.preset("hash_hmac_sha256", "HMAC-SHA-256", "Signs text with a key, by HMAC-SHA-256.", sign::<Hmac<Sha256>>, KEYED, Text),
    HASH.preset("hash_hmac_sha512", "HMAC-SHA-512", "Signs text with a key, by HMAC-SHA-512.", sign::<Hmac<Sha512>>, KEYED, Text),
];

fn digest<D: Digest>(text: &[u8], _: &[u8]) -> Result<Vec<u8>> {
    Ok(D::digest(text).to_vec())
}

fn sign<M: Mac + KeyInit>(text: &[u8], key: &[u8]) -> Result<Vec<u8>> {
    Ok(M::new_from_slice(key)?.chain_update(text).finalize().into_bytes().to_vec())
}
