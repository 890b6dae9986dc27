//! A form for a face that has none: one field at a time, and then all of them to look over.

use helve::Ui;
use serde_json::{Map, Value};

use crate::schema::Checker;

const LEAVE_OUT: &str = "(leave out)";
const SEND: &str = "Send";
const DECLINE: &str = "Decline";
const ATTEMPTS: usize = 3;

/// A field of a form.
struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

impl Field<'_> {
    fn prompt(&self, heading: &str) -> String {
        let label = [&self.schema["description"], &self.schema["title"]].into_iter().find_map(Value::as_str);
        format!("{heading}\n{}", label.unwrap_or(self.name))
    }
}

/// One thing that a field can be.
struct Choice {
    label: String,
    value: Value,
}

/// What a person made of a form.
pub enum Filled {
    Accepted(Map<String, Value>),
    Declined,
    /// They gave up on a field.
    Cancelled,
}

/// The schema is an object of texts, numbers, booleans and choices.
pub async fn fill_by_field(ui: &Ui, heading: &str, schema: &Value) -> Filled {
    let mut fields = Vec::new();
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        fields.push(Field { name, schema: field, is_required: helve::__private::is_required(schema, name) });
    }
    if fields.is_empty() && !ui.confirm(heading).await {
        return Filled::Declined;
    }
    answer(ui, heading, &fields).await.unwrap_or(Filled::Cancelled)
}

/// Nothing if the person gave up.
async fn answer(ui: &Ui, heading: &str, fields: &[Field<'_>]) -> Option<Filled> {
    let mut content = Map::new();
    for field in fields {
        content.insert(field.name.into(), ask(ui, &field.prompt(heading), field).await?);
    }
    // Whoever answers a single field has the whole form in view.
    if fields.len() > 1 {
        let change = |field: &Field<'_>| format!("Change {}", field.name);
        let options: Vec<String> =
            [SEND.into()].into_iter().chain(fields.iter().map(change)).chain([DECLINE.into()]).collect();
        loop {
            let chosen = ui.select(&summary(heading, &content), &options).await?;
            match fields.iter().find(|field| change(field) == chosen) {
                Some(field) => content[field.name] = ask(ui, &field.prompt(heading), field).await?,
                None if chosen == SEND => break,
                None => return Some(Filled::Declined),
            }
        }
    }
    content.retain(|_, value| !value.is_null());
    Some(Filled::Accepted(content))
}

fn summary(heading: &str, content: &Map<String, Value>) -> String {
    let mut summary = format!("{heading}\nYour answers:");
    for (name, value) in content {
        let shown = if value.is_null() { LEAVE_OUT.to_owned() } else { value.to_string() };
        summary += &format!("\n  {name}: {shown}");
    }
    summary
}

/// The field's value, null if it is left out, or nothing if the person gave up.
async fn ask(ui: &Ui, prompt: &str, &Field { schema: field, is_required, .. }: &Field<'_>) -> Option<Value> {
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
        // Rules that can't be read are left to whoever asked.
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
