//! A server's form, put to the person one field at a time.

use helve::Ui;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value};

const LEAVE_OUT: &str = "(leave out)";
const ATTEMPTS: usize = 3;

pub(super) async fn fill(server: &str, request: &ElicitRequestParams, ui: Option<Ui>) -> ElicitResult {
    let declined = ElicitResult::new(ElicitationAction::Decline);
    let (ElicitRequestParams::FormElicitationParams { message, requested_schema, .. }, Some(ui)) =
        (request, ui.filter(Ui::is_present))
    else {
        tracing::warn!("the MCP server `{server}` asked a question that nobody here could answer, so it was declined");
        return declined;
    };
    let schema = serde_json::to_value(requested_schema).unwrap_or_default();
    let fields = schema["properties"].as_object().cloned().unwrap_or_default();
    let heading = format!("The MCP server `{server}` asks: {message}");
    if fields.is_empty() && !ui.confirm(&heading).await {
        return declined;
    }
    let mut content = Map::new();
    for (name, field) in &fields {
        let label = [&field["description"], &field["title"]].into_iter().find_map(Value::as_str).unwrap_or(name);
        let required = helve::__private::is_required(&schema, name);
        match ask(&ui, &format!("{heading}\n{label}"), field, required).await {
            Some(Value::Null) => {}
            Some(value) => drop(content.insert(name.clone(), value)),
            None => return ElicitResult::new(ElicitationAction::Cancel),
        }
    }
    ElicitResult::new(ElicitationAction::Accept).with_content(content.into())
}

/// The field's value, null if it is left out, or nothing if the person gave up.
async fn ask(ui: &Ui, prompt: &str, field: &Value, required: bool) -> Option<Value> {
    let default = &field["default"];
    let may_be_empty = !required || !default.is_null();
    let mut options = choices(field);
    if !options.is_empty() {
        options.sort_by_key(|(_, value)| value != default);
        if !required && default.is_null() {
            options.push((LEAVE_OUT.into(), Value::Null));
        }
        let chosen = ui.select(prompt, &options.iter().map(|(label, _)| label).collect::<Vec<_>>()).await?;
        return options.into_iter().find(|(label, _)| *label == chosen).map(|(_, value)| value);
    }
    let items = choices(&field["items"]);
    let mut prompt = prompt.to_owned();
    if !items.is_empty() {
        let labels: Vec<&str> = items.iter().map(|(label, _)| label.as_str()).collect();
        prompt += &format!(" (any of {}, with commas between)", labels.join(", "));
    }
    if !default.is_null() {
        prompt += &format!(" [{default}]");
    }
    for _ in 0..ATTEMPTS {
        let text = ui.input(&prompt).await?;
        if text.trim().is_empty() && may_be_empty {
            return Some(default.clone());
        }
        let value = typed(&text, field, &items);
        match jsonschema::validator_for(field).map(|rules| rules.validate(&value).map_err(|error| error.to_string())) {
            Ok(Err(problem)) => ui.notify(&problem),
            _ => return Some(value),
        }
    }
    None
}

/// What a field can be, as labels with their values.
fn choices(field: &Value) -> Vec<(String, Value)> {
    if field["type"] == "boolean" {
        return vec![("no".into(), false.into()), ("yes".into(), true.into())];
    }
    let list = |key: &str| field[key].as_array().into_iter().flatten();
    let plain = list("enum").enumerate().map(|(index, value)| (&field["enumNames"][index], value));
    let titled = list("oneOf").chain(list("anyOf")).map(|option| (&option["title"], &option["const"]));
    let labelled = |(title, value): (&Value, &Value)| Some((title.as_str().or(value.as_str())?.into(), value.clone()));
    plain.chain(titled).filter_map(labelled).collect()
}

/// Text that doesn't fit the field stays text, for the validator to name.
fn typed(text: &str, field: &Value, items: &[(String, Value)]) -> Value {
    let item = |word: &str| items.iter().find(|(label, _)| label == word).map_or(word.into(), |item| item.1.clone());
    match field["type"].as_str() {
        Some("number" | "integer") => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        Some("array") => text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(item).collect(),
        _ => text.into(),
    }
}
