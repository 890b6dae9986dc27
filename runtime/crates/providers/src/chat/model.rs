//! Reads a model's row in a server's list. Each server has its own names for the same facts.

use helve::catalog::Prices;
use serde_json::Value;

use crate::client::Server;
use crate::json::list;
use crate::lessons::{Lesson, Quirk, levels_beyond};
use crate::lookup::{Told, answer, names};

const WINDOWS: [&str; 6] = [
    "/top_provider/context_length",
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_model_len",
    "/meta/n_ctx",
];
const OUTPUT_LIMITS: [&str; 3] =
    ["/top_provider/max_completion_tokens", "/max_completion_tokens", "/max_output_tokens"];
const EFFORTS: [&str; 2] = ["/reasoning_efforts", "/capabilities/reasoning_effort"];

pub(crate) async fn look_up(server: &Server, name: &str) -> reqwest::Result<Told> {
    let listing = answer(server.get("models").await?).await;
    let rows = list(&listing["data"]);
    // llama.cpp serves its one model under any name.
    let only = rows.first().filter(|row| rows.len() == 1 && row["owned_by"] == "llamacpp");
    let is_named = |row: &&Value| row["id"] == name || names(&row["aliases"], name) == Some(true);
    let row = rows.iter().find(is_named).or(only);
    let mut told = row.map(read_row).unwrap_or_default();
    if row.is_none_or(|row| row["owned_by"] == "llamacpp")
        && let Ok(response) = server.get("../props").await
    {
        read_properties(&answer(response).await, &mut told);
    }
    Ok(told)
}

fn read_row(row: &Value) -> Told {
    let number = |places: &[&str]| places.iter().find_map(|place| row.pointer(place)?.as_u64());
    let mut told = Told::default();
    told.window = number(&WINDOWS);
    told.output_limit = number(&OUTPUT_LIMITS);
    told.prices = prices(&row["pricing"]);
    let inputs = row.pointer("/architecture/input_modalities").unwrap_or(&row["input_modalities"]);
    told.capability("images", names(inputs, "image").or(row["capabilities"]["vision"].as_bool()));
    // OpenRouter reads a PDF file for a model that can't.
    told.capability("documents", names(&row["input_modalities"], "file"));
    let features = row.get("supported_parameters").unwrap_or(&row["supported_features"]);
    told.capability("tools", names(features, "tools").or(row["capabilities"]["function_calling"].as_bool()));
    told.capability("thinking", names(features, "reasoning").or(row["capabilities"]["reasoning"].as_bool()));
    told.capability("structured_output", names(features, "structured_outputs"));

    let efforts = EFFORTS.iter().find_map(|place| row.pointer(place)?.as_array()).filter(|efforts| !efforts.is_empty());
    if let Some(efforts) = efforts {
        told.lessons.push(Lesson::Levels(levels_beyond(&efforts.iter().filter_map(Value::as_str).collect::<Vec<_>>())));
    }
    if row["reasoning"]["mandatory"] == true {
        told.lessons.push(Lesson::Levels(vec![helve::model::Thinking::Off]));
    }
    if price(&row["pricing"]["input_cache_write"]).is_some_and(|price| price > 0.0) {
        told.lessons.push(Lesson::Quirk(Quirk::CacheMarks));
    }
    told
}

/// llama.cpp's `/props`.
fn read_properties(properties: &Value, told: &mut Told) {
    let Some(window) = properties["default_generation_settings"]["n_ctx"].as_u64() else { return };
    told.window = Some(window).filter(|window| *window > 0).or(told.window);
    told.capability("images", properties["modalities"]["vision"].as_bool());
    told.capability("documents", Some(false));
    // It takes a tool's name as its choice, and then lets the model do as it likes.
    told.lessons.push(Lesson::Quirk(Quirk::NoNamedTool));
}

fn prices(pricing: &Value) -> Option<Prices> {
    let mut prices = Prices::new(price(&pricing["prompt"])?, price(&pricing["completion"])?);
    if let Some(price) = price(&pricing["input_cache_read"]) {
        prices = prices.with_cache_read(price);
    }
    if let Some(price) = price(&pricing["input_cache_write"]) {
        prices = prices.with_cache_write(price);
    }
    Some(prices)
}

/// For a million tokens, from text that gives it for one. A router that chooses the model gives -1.
fn price(for_one: &Value) -> Option<f64> {
    // Multiplying would turn 0.0000003 into 0.29999999999999993.
    let price: f64 = format!("{}e6", for_one.as_str()?).parse().ok()?;
    Some(price).filter(|price| price.is_finite() && *price >= 0.0)
}
