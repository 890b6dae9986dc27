//! Keeps punctuation from being escaped. htmd would write `max\_len` and `Vec\<T>`, and a model would copy them so.
//!
//! While it writes, control characters stand in. Those of the page itself are never shown anyway.

const STAND_INS: [(char, char); 9] = [
    ('_', '\x01'),
    ('*', '\x02'),
    ('[', '\x03'),
    (']', '\x04'),
    ('<', '\x05'),
    ('\\', '\x06'),
    ('~', '\x07'),
    ('&', '\x0e'),
    ('$', '\x0f'),
];

pub fn protect(text: &str) -> String {
    let swap = |character| match STAND_INS.iter().find(|(mark, _)| *mark == character) {
        Some((_, stand_in)) => *stand_in,
        None if STAND_INS.iter().any(|(_, stand_in)| *stand_in == character) => '\u{fffd}',
        None => character,
    };
    text.chars().map(swap).collect()
}

pub fn restore(text: &str) -> String {
    let swap = |character| match STAND_INS.iter().find(|(_, stand_in)| *stand_in == character) {
        Some((mark, _)) => *mark,
        None => character,
    };
    text.chars().map(swap).collect()
}
