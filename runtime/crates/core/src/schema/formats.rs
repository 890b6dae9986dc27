//! What is known of the Rust types behind the schemas that schemars derives.

use helve::__private::marks;
use serde_json::Value;

/// The patterns of a map's integer keys.
pub(super) const UNSIGNED_KEYS: &str = r"^\d+$";
pub(super) const SIGNED_KEYS: &str = r"^-?\d+$";

/// A string of each `format`.
pub(super) const EXAMPLES: &[(&str, &str)] = &[
    ("date-time", "2024-01-15T09:30:00Z"),
    ("partial-date-time", "2024-01-15T09:30:00"),
    ("zoned-date-time", "2024-01-15T09:30:00+01:00[Europe/Paris]"),
    ("date", "2024-01-15"),
    ("partial-time", "09:30:00"),
    ("duration", "PT1H30M"),
    ("uuid", "67e55044-10b1-426f-9247-bb680e5fe0c8"),
    ("uri", "https://example.com/page"),
    ("email", "name@example.com"),
    ("ip", "192.0.2.1"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
];

pub(super) fn example(schema: &Value) -> Option<&'static str> {
    EXAMPLES.iter().find(|(format, _)| schema["format"] == *format).map(|(_, example)| *example)
}

/// Whether it is an `i128` or a `u128`.
pub(super) fn is_wide(schema: &Value) -> bool {
    schema[marks::WIDTH].as_str().is_some_and(|width| width.ends_with("int128"))
}

/// The values of a number's type, which its schema doesn't bound.
pub(super) fn range(schema: &Value) -> Option<String> {
    Some(match schema[marks::WIDTH].as_str()? {
        "int32" => format!("{} to {}", i32::MIN, i32::MAX),
        "uint32" => format!("0 to {}", u32::MAX),
        "int64" => format!("{} to {}", i64::MIN, i64::MAX),
        "uint64" => format!("0 to {}", u64::MAX),
        "int" => format!("{} to {}", isize::MIN, isize::MAX),
        "uint" => format!("0 to {}", usize::MAX),
        "int128" => format!("{} to {}", i128::MIN, i128::MAX),
        "uint128" => format!("0 to {}", u128::MAX),
        "float" => format!("{:e} to {:e}", f32::MIN, f32::MAX),
        _ => return None,
    })
}
