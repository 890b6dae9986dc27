use helve::model::Thinking;
use serde_json::Value;

use crate::address::segment;
use crate::client::Server;
use crate::lessons::{Lesson, Quirk};
use crate::lookup::{Told, answer};

pub(crate) async fn look_up(server: &Server, name: &str) -> reqwest::Result<Told> {
    let model = answer(server.get(&format!("models/{}", segment(name))).await?).await;
    let capabilities = &model["capabilities"];
    let mut told = Told::default();
    told.window = model["max_input_tokens"].as_u64();
    told.output_limit = model["max_tokens"].as_u64();
    told.capability("images", has(&capabilities["image_input"]));
    told.capability("documents", has(&capabilities["pdf_input"]));
    told.capability("thinking", has(&capabilities["thinking"]));
    told.capability("structured_output", has(&capabilities["structured_outputs"]));

    let types = &capabilities["thinking"]["types"];
    if has(&types["adaptive"]) == Some(true) {
        told.lessons.push(Lesson::Quirk(Quirk::AdaptiveThinking));
        if capabilities["effort"].is_object() {
            let efforts = Thinking::ALL.iter().copied().filter(|level| *level != Thinking::Off);
            let lacked = efforts.filter(|level| has(&capabilities["effort"][level.name()]) != Some(true));
            told.lessons.push(Lesson::Levels(lacked.collect()));
        }
        // The API doesn't tell of the temperature. It went with the budget.
        if has(&types["enabled"]) == Some(false) {
            told.lessons.push(Lesson::Quirk(Quirk::NoTemperature));
        }
    }
    if has(&types["disabled"]) == Some(false) {
        told.lessons.push(match has(&types["between_tools"]) {
            Some(true) => Lesson::Quirk(Quirk::ThinkingBetweenTools),
            _ => Lesson::Levels(vec![Thinking::Off]),
        });
    }
    Ok(told)
}

fn has(capability: &Value) -> Option<bool> {
    capability["supported"].as_bool()
}
