//! A server's form, put to the person one field at a time.

use helve::Ui;
use helve_core::schema::Checker;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value};

const LEAVE_OUT: &str = "(leave out)";
const ATTEMPTS: usize = 3;

/// A field of a form.
struct Field<'a> {
    schema: &'a Value,
    is_required: bool,
}

/// One thing that a field can be.
struct Choice {
    label: String,
    value: Value,
}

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
        let field = Field { schema: field, is_required: helve::__private::is_required(&schema, name) };
        match ask(&ui, &format!("{heading}\n{label}"), field).await {
            Some(Value::Null) => {}
            Some(value) => {
                content.insert(name.clone(), value);
            }
            None => return ElicitResult::new(ElicitationAction::Cancel),
        }
    }
    ElicitResult::new(ElicitationAction::Accept).with_content(content.into())
}

/// The field's value, null if it is left out, or nothing if the person gave up.
async fn ask(ui: &Ui, prompt: &str, Field { schema: field, is_required }: Field<'_>) -> Option<Value> {
    let default = &field["default"];
    let may_be_empty = !is_required || !default.is_null();
    let mut options = choices(field);
    if !options.is_empty() {
        options.sort_by_key(|option| option.value != *default);
        if !is_required && default.is_null() {
            options.push(Choice { label: LEAVE_OUT.into(), value: Value::Null });
        }
        let chosen = ui.select(prompt, &options.iter().map(|option| &option.label).collect::<Vec<_>>()).await?;
        return options.into_iter().find(|option| option.label == chosen).map(|option| option.value);
    }
    let items = choices(&field["items"]);
    let mut prompt = prompt.to_owned();
    if !items.is_empty() {
        let labels: Vec<&str> = items.iter().map(|item| item.label.as_str()).collect();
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
        // Rules that can't be read are left for the server to apply.
        let Ok(rules) = Checker::new(field) else { return Some(value) };
        match rules.problems(&value).first() {
            Some(problem) => ui.notify(&format!("expected {}", problem.expected)),
            None => return Some(value),
        }
    }
    None
}

fn choices(field: &Value) -> Vec<Choice> {
    if field["type"] == "boolean" {
        return vec![
            Choice { label: "no".into(), value: false.into() },
            Choice { label: "yes".into(), value: true.into() },
        ];
    }
    let list = |key: &str| field[key].as_array().map(Vec::as_slice).unwrap_or_default().iter();
    let labelled = |title: &Value, value: &Value| {
        Some(Choice { label: title.as_str().or(value.as_str())?.into(), value: value.clone() })
    };
    let plain = list("enum").enumerate().filter_map(|(index, value)| labelled(&field["enumNames"][index], value));
    let titled = list("oneOf").chain(list("anyOf")).filter_map(|option| labelled(&option["title"], &option["const"]));
    plain.chain(titled).collect()
}

/// Text that doesn't fit the field stays text, for the validator to name.
fn typed(text: &str, field: &Value, items: &[Choice]) -> Value {
    let item = |word: &str| items.iter().find(|item| item.label == word).map_or(word.into(), |item| item.value.clone());
    match field["type"].as_str() {
        Some("number" | "integer") => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        Some("array") => text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(item).collect(),
        _ => text.into(),
    }
}
