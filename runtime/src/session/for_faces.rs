//! What a face that a person sits at shows of a session, and completes for them.

use std::sync::Arc;

use helve::__private::{AddressPart, SessionHost};
use helve::Args;
use helve::catalog::{Entry, Resource};
use helve::model::Message;
use helve_core::pipeline::{CallContext, Suggester, Typing};

use super::core::SessionCore;
use super::messages::heading;
use super::showing::Showing;
use super::window::USUAL_WINDOW;

#[derive(Clone, Copy)]
pub(crate) struct ContextUse {
    pub(crate) tokens: u64,
    pub(crate) window: u64,
}

/// Who a message to the model is from, if not from the person, and its text without that heading.
pub(crate) fn sender_of(message: &Message) -> (Option<String>, String) {
    let (text, pattern) = (message.text(), heading("\0"));
    let named = pattern.split_once('\0').zip(text.split_once('\n')).and_then(|((start, end), (first, rest))| {
        Some((Some(first.strip_prefix(start)?.strip_suffix(end)?.to_owned()), rest.to_owned()))
    });
    named.unwrap_or((None, text))
}

impl SessionCore {
    /// What the provider last counted, and an estimate of what came since.
    pub(crate) fn context_use(&self) -> ContextUse {
        let (view, model) = (self.agent().view(), self.model().unwrap_or_default());
        let learned = self.fit.lock().latest.clone().filter(|(latest, _)| *latest == model).map(|(_, window)| window);
        let stated = view.models.get(&model).and_then(|model| model.context_window());
        let window = learned.or(stated).or(view.settings.agent.context_window).unwrap_or(USUAL_WINDOW);
        let size = self.history.lock().size(&Showing::to_nobody(), 0);
        ContextUse { tokens: size.counted.saturating_add(size.estimated), window }
    }

    /// What may follow `/name `, as whole replacements of `typed`.
    pub(crate) async fn complete_command(self: &Arc<Self>, name: &str, typed: &str) -> Vec<String> {
        let context = self.context();
        let view = context.view().clone();
        if let Some(command) = view.commands.entry(name) {
            return Suggester::of_command(command, typed).values(context).await;
        }
        let Some(template) = view.templates.entry(name) else { return Vec::new() };
        let parameters = template.item().input_schema()["properties"].as_object().into_iter().flatten();
        let parameters: Vec<&String> = parameters.map(|(name, _)| name).collect();
        let mut words: Vec<&str> = typed.splitn(parameters.len(), ' ').collect();
        let Some(last) = words.pop() else { return Vec::new() };
        let others = parameters.iter().zip(&words).map(|(name, word)| ((*name).clone(), (*word).into())).collect();
        let typing = Typing { parameter: parameters[words.len()], typed: last, others };
        let values = Suggester::of_template(template, typing).values(context).await;
        values.iter().map(|value| format!("{}{value}", &typed[..typed.len() - last.len()])).collect()
    }

    /// The addresses of resources that start with `typed`, each as far as it can be told.
    pub(crate) async fn complete_address(self: &Arc<Self>, typed: &str) -> Vec<String> {
        let context = self.context();
        let mut addresses = Vec::new();
        for entry in context.view().resources.entries() {
            if context.missing_scope(entry.item().__reader()).is_none() {
                addresses.extend(addresses_of(entry, typed, &context).await);
            }
        }
        addresses
    }
}

/// Only the first variable is completed. What is typed of it can't be told from what follows.
async fn addresses_of(entry: &Entry<Resource>, typed: &str, context: &CallContext) -> Vec<String> {
    let parts = entry.item().__parts();
    let Some(AddressPart::Literal(start)) = parts.first() else { return Vec::new() };
    let (Some(rest), Some(AddressPart::Expression { operator: None | Some('+'), variables })) =
        (typed.strip_prefix(start.as_str()), parts.get(1))
    else {
        return start.starts_with(typed).then(|| start.clone()).into_iter().collect();
    };
    let Some(variable) = variables.first() else { return Vec::new() };
    let after = if let Some(AddressPart::Literal(after)) = parts.get(2) { after } else { "" };
    let typing = Typing { parameter: &variable.name, typed: rest, others: Args::new() };
    let values = Suggester::of_resource(entry, typing).values(context.clone()).await;
    values.iter().map(|value| format!("{start}{}{after}", value.replace('%', "%25").replace(' ', "%20"))).collect()
}
