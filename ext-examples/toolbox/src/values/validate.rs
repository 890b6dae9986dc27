//! Says whether a text has a certain form. Nothing is looked up.

use std::net::{Ipv4Addr, Ipv6Addr};

use email_address::{EmailAddress, Options};
use helve::PortType::Boolean;
use helve::{Engine, Preset};

use crate::ports::TEXT;

type Rule = fn(&str) -> bool;

const VALIDATE: Engine<Rule> = Engine::new("validate", |rule, inputs| Ok(rule(inputs.text("text")).into()));

#[rustfmt::skip]
pub static TABLE: &[Preset<Rule>] = &[
    VALIDATE.preset("validate_email", "Is an email address", "Says whether text has the form of an email address.",
        is_email, &[TEXT], Boolean),
    VALIDATE.preset("validate_url", "Is a web address", "Says whether text is an absolute http or https URL.",
        is_web_address, &[TEXT], Boolean),
    VALIDATE.preset("validate_ipv4", "Is an IPv4 address", "Says whether text is an IPv4 address.",
        |text| text.parse::<Ipv4Addr>().is_ok(), &[TEXT], Boolean),
    VALIDATE.preset("validate_ipv6", "Is an IPv6 address", "Says whether text is an IPv6 address.",
        |text| text.parse::<Ipv6Addr>().is_ok(), &[TEXT], Boolean),
    VALIDATE.preset("validate_uuid", "Is a UUID", "Says whether text is a UUID.",
        |text| uuid::Uuid::try_parse(text).is_ok(), &[TEXT], Boolean),
    VALIDATE.preset("validate_json", "Is JSON", "Says whether text is strict JSON, without comments or trailing commas.",
        |text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(), &[TEXT], Boolean),
    VALIDATE.preset("validate_date", "Is a date", "Says whether text is a real date, written as 2024-03-09.",
        |text| text.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == text), &[TEXT], Boolean),
    VALIDATE.preset("validate_semver", "Is a version", "Says whether text is a semantic version.",
        |text| semver::Version::parse(text).is_ok(), &[TEXT], Boolean),
    VALIDATE.preset("validate_luhn", "Passes Luhn", "Says whether digits pass the Luhn check of card and IMEI numbers.",
        passes_luhn, &[TEXT], Boolean),
    VALIDATE.preset("validate_iban", "Is an IBAN", "Says whether text has the form and the check digits of an IBAN.",
        is_iban, &[TEXT], Boolean),
];

fn is_email(text: &str) -> bool {
    let options = Options::default().with_required_tld().without_display_text().without_domain_literal();
    EmailAddress::parse_with_options(text, options).is_ok()
}

/// The parser mends spaces and missing slashes as a browser does, which a check must not.
fn is_web_address(text: &str) -> bool {
    let has_scheme = text.split_once("://").is_some_and(|(scheme, rest)| {
        ["http", "https"].contains(&&*scheme.to_ascii_lowercase()) && !rest.starts_with('/')
    });
    has_scheme && !text.contains(char::is_whitespace) && url::Url::parse(text).is_ok()
}

fn passes_luhn(text: &str) -> bool {
    let digits: Option<Vec<u32>> = text.chars().rev().filter(|c| !" -".contains(*c)).map(|c| c.to_digit(10)).collect();
    let weigh = |(place, digit): (usize, &u32)| if place % 2 == 0 { *digit } else { digit * 2 / 10 + digit * 2 % 10 };
    digits
        .is_some_and(|digits| digits.len() > 1 && digits.iter().enumerate().map(weigh).sum::<u32>().is_multiple_of(10))
}

/// ISO 13616: with its first four characters moved to the end, and letters as 10 to 35, it leaves 1 when divided by 97.
fn is_iban(text: &str) -> bool {
    let digits: Option<Vec<u32>> = text.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(36)).collect();
    let Some(mut digits) = digits.filter(|digits| (15..=34).contains(&digits.len())) else { return false };
    let has_country_and_check = matches!(digits[..4], [10..=35, 10..=35, 0..=9, 0..=9]);
    digits.rotate_left(4);
    let remainder = digits.iter().fold(0, |left, digit| (left * if *digit < 10 { 10 } else { 100 } + digit) % 97);
    has_country_and_check && remainder == 1
}
