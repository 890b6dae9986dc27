//! Forms: a type's schema as one that any face can show, and asking until the answer fits.

mod by_field;
mod flat;

use helve::__private::{FORM_ATTEMPTS, asked_again};
use helve::{Question, Ui};
use serde_json::Value;

pub use by_field::{Filled, fill_by_field};
use flat::FlatForm;

use crate::schema::Checker;

/// How a face is asked.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    AsAWhole,
    ByField,
}

/// A value that the schema accepts, unless the person declines or keeps giving others.
pub async fn fill(ui: &Ui, asking: Asking, prompt: &str, schema: &Value) -> Option<Value> {
    let form = FlatForm::of(schema);
    // Rules that can't be read are left to the type.
    let rules = Checker::new(schema).ok();
    let mut asked = prompt.to_owned();
    for _ in 0..FORM_ATTEMPTS {
        let answer = match asking {
            Asking::AsAWhole => {
                let text = helve::__private::ask(ui, Question::Form(asked, form.schema().clone())).await?;
                serde_json::from_str(&text).unwrap_or_default()
            }
            Asking::ByField => match fill_by_field(ui, &asked, form.schema()).await {
                Filled::Accepted(fields) => Value::Object(fields),
                Filled::Declined | Filled::Cancelled => return None,
            },
        };
        let value = form.value_of(answer);
        let Some(problem) = rules.as_ref().and_then(|rules| rules.problems(&value).into_iter().next()) else {
            return Some(value);
        };
        let field = if problem.path.is_empty() { String::new() } else { format!(" for `{}`", problem.path.join(".")) };
        asked = asked_again(prompt, &format_args!("expected {}{field}", problem.expected));
    }
    None
}
