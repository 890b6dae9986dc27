//! Any template is refused or can be read against. An address that one expands to is matched by it.
#![no_main]

use helve::Contribution;
use helve::catalog::Resource;
use helve_fuzz::{block_on, builder};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::Value;

const LITERALS: [&str; 6] = ["/", "a", "-", ".txt", "/x/", "é"];
/// Each operator, and what stands before its variable's value.
const OPERATORS: [(&str, &str); 5] = [("", ""), ("+", ""), ("#", "#"), ("/", "/"), (".", ".")];

/// A template, and an address that it expands to.
fn expansion(data: &mut Unstructured) -> Result<(String, String)> {
    let (mut template, mut address) = ("x://".to_owned(), "x://".to_owned());
    for number in 0..data.int_in_range(1..=4)? {
        let (literal, (operator, lead)) = (data.choose(&LITERALS)?, data.choose(&OPERATORS)?);
        template += &format!("{literal}{{{operator}v{number}}}");
        address += &format!("{literal}{lead}{}", encoded(data.arbitrary()?));
    }
    if data.arbitrary()? {
        template += "{?q}";
        address += &format!("?q={}", encoded(data.arbitrary()?));
    }
    Ok((template, address))
}

/// Never empty, as an empty value is none.
fn encoded(text: &str) -> String {
    let plain_or_escaped =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") };
    text.bytes().chain([b'z']).map(plain_or_escaped).collect()
}

/// Whether the address could be read.
async fn read(template: &str, address: &str) -> bool {
    let resource = Resource::raw(template, "echo", "Echoes.", |args, _| async { Ok(Value::Object(args)) });
    let agent = builder(Contribution::new().item(resource)).open().await.unwrap();
    let is_listed = agent.catalog::<Resource>().list().next().is_some();
    assert!(is_listed || !agent.warnings().is_empty());
    !agent.read(address).await.is_error()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((template, address)) = str::from_utf8(bytes).ok().and_then(|text| text.split_once('\n')) {
        block_on(read(template, address));
    }
    if let Ok((template, address)) = expansion(&mut Unstructured::new(bytes)) {
        assert!(block_on(read(&template, &address)), "{template} doesn't match {address}");
    }
});
