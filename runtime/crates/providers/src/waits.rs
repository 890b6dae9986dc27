//! How long a server asks us to wait.

use std::time::{Duration, SystemTime};

use crate::failure::Refusal;
use crate::json::list;

pub(crate) fn asked_for(refusal: &Refusal) -> Option<Duration> {
    let header = |name: &str| refusal.headers.get(name)?.to_str().ok();
    let until =
        |date: &str| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    // Gemini has a field for it, and inside a stream there are only words.
    let in_field = || list(&refusal.error["details"]).iter().find_map(|detail| time(detail["retryDelay"].as_str()?));
    let in_words = || {
        let markers = ["try again in ", "retry in ", "retry after "];
        markers.into_iter().find_map(|marker| time(refusal.words.split_once(marker)?.1))
    };
    (header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000))
        .or_else(|| header("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait))))
        .or_else(in_field)
        .or_else(in_words)
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// The time that a text starts with, such as `1m23.5s`, `20ms` or `6 seconds`.
fn time(mut text: &str) -> Option<Duration> {
    let mut total: Option<f64> = None;
    loop {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let rest = rest.trim_start();
        let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
        let scale = match unit {
            "ms" | "milliseconds" => 0.001,
            "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hour" | "hours" => 3600.0,
            _ => break,
        };
        let Ok(number) = number.parse::<f64>() else { break };
        *total.get_or_insert(0.0) += number * scale;
        text = rest;
    }
    Some(Duration::from_millis((total? * 1000.0).round() as u64))
}
