//! `check --model`: one tiny request, and what is known of the model afterwards.

use helve::model::{Delta, Message, Reply, Request, Role};
use helve_core::{guard, text};
use parking_lot::Mutex;

use super::exit::Exit;
use super::screen;
use super::table;
use crate::Agent;
use crate::providers::ReadyModel;

/// The least that every API takes.
const OUTPUT_TOKENS: u32 = 16;

/// Prints what it learns, and gives the fault if the model didn't answer.
pub(super) async fn run(agent: &Agent) -> Result<Option<String>, Exit> {
    let (core, view) = (agent.core(), agent.core().view());
    let chosen = view.choose_model(core.options.model.as_deref())?;
    let model = ReadyModel::new(core, &view, chosen.clone(), &chosen).await?;
    let settings = &view.settings.agent;
    let request = Request::default().with_model(model.name()).with_max_tokens(OUTPUT_TOKENS);
    let mut request = request.with_messages([Message::user("Reply with OK.")]);
    if let Some(level) = settings.thinking.filter(|_| model.can("thinking")) {
        request = request.with_thinking(level);
    }
    if let Some(temperature) = settings.temperature {
        request = request.with_temperature(temperature);
    }
    let request = model.addressed(core, request).await?.request;
    let notices = Mutex::new(Vec::new());
    let listen = |delta: Delta<'_>| {
        if let Delta::Notice(notice) = delta {
            notices.lock().push(["Note".to_owned(), notice.to_owned()]);
        }
    };
    let asked = guard::catch_future(async { model.provider.reply(&request, &listen).await });
    let mut rows = facts(&model);
    let fault = match tokio::time::timeout(core.limits.model_silence, asked).await {
        Ok(Ok(Ok(reply))) => {
            rows.extend(answer(&reply, &model));
            None
        }
        Ok(Ok(Err(error))) => Some(error.to_string()),
        Ok(Err(panic)) => Some(format!("its provider panicked: {panic}")),
        Err(_) => Some("it didn't answer within `limits.model_silence`".to_owned()),
    };
    rows.extend(notices.into_inner());
    table::print(&rows);
    Ok(fault.map(|fault| format!("model `{}`: {fault}", model.id())))
}

fn facts(model: &ReadyModel) -> Vec<[String; 2]> {
    let row = |label: &str, value: Option<String>, is_set: bool, otherwise: &str| {
        let source = if is_set { "from the settings" } else { "told by the provider" };
        [label.to_owned(), value.map_or_else(|| otherwise.to_owned(), |value| format!("{value} ({source})"))]
    };
    let (set, tokens) = (model.as_set(), |count: u64| format!("{count} tokens"));
    let output_limit = set.output_limit().or_else(|| model.as_told()?.output_limit());
    let prices = model.prices().map(|it| format!("{} in and {} out for a million tokens", it.input(), it.output()));
    let capabilities = model.capabilities().map(|all| if all.is_empty() { "none".into() } else { all.join(", ") });
    vec![
        ["Model".to_owned(), model.id().to_owned()],
        row(
            "Window",
            model.window().map(tokens),
            model.window_as_set().is_some(),
            "not told; it is learned from a refusal",
        ),
        row("Output limit", output_limit.map(u64::from).map(tokens), set.output_limit().is_some(), "not told"),
        row("Capabilities", capabilities, set.capabilities().is_some(), "none is said to be lacking"),
        row("Prices", prices, set.prices().is_some(), "not told; give `prices` in agent.json to see costs"),
    ]
}

fn answer(reply: &Reply, model: &ReadyModel) -> [[String; 2]; 2] {
    let said = Message::new(Role::Assistant, reply.parts().iter().cloned()).text();
    let said =
        if said.trim().is_empty() { "none in so few tokens, but it answered".into() } else { screen::one_line(&said) };
    let usage = model.priced(reply.usage());
    let cost = usage.cost().map(|cost| format!(", costing {cost:.6}")).unwrap_or_default();
    [
        ["Reply".to_owned(), text::shortened(&said, 200).into()],
        ["Used".to_owned(), format!("{} tokens in, {} out{cost}", usage.input(), usage.output())],
    ]
}

/// Otherwise a misspelt one would show only on the day that it is needed.
pub(super) fn unknown_fallbacks(agent: &Agent) -> Vec<String> {
    let view = agent.core().view();
    let errors = view.settings.agent.fallback_models.iter().filter_map(|name| view.choose_model(Some(name)).err());
    errors.map(|error| format!("agent.json: in `fallback_models`, {error}")).collect()
}
