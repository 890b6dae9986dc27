use crate::address::segment;
use crate::client::Server;
use crate::lookup::{Told, answer};

/// Google writes a name both with and without `models/`.
pub(super) fn path_of(name: &str) -> String {
    format!("models/{}", segment(name.trim_start_matches("models/")))
}

pub(crate) async fn look_up(server: &Server, name: &str) -> reqwest::Result<Told> {
    let model = answer(server.get(&path_of(name)).await?).await;
    let mut told = Told::default();
    told.window = model["inputTokenLimit"].as_u64();
    told.output_limit = model["outputTokenLimit"].as_u64();
    told.capability("thinking", model["thinking"].as_bool());
    Ok(told)
}
