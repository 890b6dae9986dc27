use serde_json::{Value, json};

use crate::client::Server;
use crate::json::{list, text};
use crate::lookup::{Told, answer, names};

/// Ollama sets memory aside for the whole window, so it isn't asked for more than this unless someone says so.
pub(super) const USUAL_WINDOW: u64 = 32_768;

pub(crate) async fn look_up(server: &Server, name: &str) -> reqwest::Result<Told> {
    let running = answer(server.get("api/ps").await?).await;
    let model = answer(server.post("api/show", &json!({"model": name})).await?).await;
    let is_named = |it: &&Value| it["model"] == name || it["model"] == format!("{name}:latest");
    // Asking for less than it is loaded with would load it again.
    let loaded = list(&running["models"]).iter().find(is_named).and_then(|it| it["context_length"].as_u64());
    let wanted = in_modelfile(&model).unwrap_or(loaded.unwrap_or(0).max(USUAL_WINDOW));
    let mut facts = model["model_info"].as_object().into_iter().flatten();
    let trained = facts.find(|(name, _)| name.split_once('.').is_some_and(|(_, fact)| fact == "context_length"));

    let mut told = Told::default();
    told.window = Some(trained.and_then(|(_, length)| length.as_u64()).map_or(wanted, |trained| trained.min(wanted)));
    for (capability, word) in [("tools", "tools"), ("images", "vision"), ("thinking", "thinking")] {
        told.capability(capability, names(&model["capabilities"], word));
    }
    told.capability("documents", Some(false));
    Ok(if model.is_null() { Told::default() } else { told })
}

fn in_modelfile(model: &Value) -> Option<u64> {
    text(&model["parameters"]).lines().find_map(|line| line.trim().strip_prefix("num_ctx")?.trim().parse().ok())
}
