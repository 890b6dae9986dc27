//! Tables of changes to a good request, each with the rule that it breaks.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use helve_vendors::{Mock, Seen, Step, Turn};
use serde_json::{Value, json};

/// In place of a rule, for a request that breaks none.
pub const ACCEPTED: &str = "accepted";

/// The rule, the model, and new values by their JSON pointers.
pub type Case = (&'static str, &'static str, Value);

/// Thinks and calls `look` at every step.
pub fn looker(_: &Seen) -> Turn {
    let call = Step::Call { name: "look".into(), arguments: json!({"at": "sky"}) };
    Turn::of([Step::Think("I should look.".into()), call])
}

pub fn look_schema() -> Value {
    json!({"type": "object", "properties": {"at": {"type": "string"}}, "required": ["at"]})
}

pub fn png(width: u32, height: u32) -> String {
    STANDARD.encode(helve_vendors::png(width, height))
}

pub fn pdf() -> String {
    STANDARD.encode(helve_vendors::pdf())
}

/// A value of `null` removes what is there, and a last step of `-` appends to a list.
pub fn edit(body: &mut Value, changes: &Value) {
    for (pointer, value) in changes.as_object().unwrap() {
        let (parent, step) = pointer.rsplit_once('/').unwrap();
        match (body.pointer_mut(parent).unwrap_or_else(|| panic!("nothing is at {parent}")), value) {
            (Value::Array(list), _) if step == "-" => list.push(value.clone()),
            (Value::Array(list), Value::Null) => drop(list.remove(step.parse().unwrap())),
            (Value::Array(list), _) => list[step.parse::<usize>().unwrap()] = value.clone(),
            (Value::Object(fields), Value::Null) => drop(fields.shift_remove(step)),
            (parent, _) => parent[step] = value.clone(),
        }
    }
}

/// The one rule that has been broken, or [`ACCEPTED`].
pub fn verdict(mock: &Mock) -> &'static str {
    match mock.refusals().as_slice() {
        [] => ACCEPTED,
        [refusal] => refusal.rule,
        refusals => panic!("more than one refusal: {refusals:#?}"),
    }
}

/// Makes each case's changes to a good request of its own.
pub fn check(cases: &[Case], start: fn(&str) -> (Mock, Value), post: impl Fn(&Mock, &str, &Value)) {
    for (rule, model, changes) in cases {
        let (mock, mut body) = start(model);
        edit(&mut body, changes);
        post(&mock, model, &body);
        assert_eq!(verdict(&mock), *rule, "{model} with {:.300}: {:?}", changes.to_string(), mock.refusals());
    }
}
