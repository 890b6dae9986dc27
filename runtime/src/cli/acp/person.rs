//! The person at the editor, as approver and user interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, ElicitationAction, ElicitationFormMode, ElicitationSessionScope, PermissionOption,
    PermissionOptionKind as Kind, RequestPermissionOutcome, RequestPermissionRequest, SessionId, ToolCallId,
    ToolCallUpdate, ToolCallUpdateFields,
};
use helve::{BoxFuture, Question};
use helve_core::text::printable;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::updates::Editor;
use crate::{Answer, ApprovalRequest, Approver, Reach, UserInterface};

/// What goes through the session's task, so that the editor has had all earlier updates.
pub(super) enum Telling {
    Note(String),
    Panel {
        key: String,
        text: String,
    },
    /// Wants the call as the editor is to show it.
    Approval(Box<ApprovalRequest>, oneshot::Sender<ToolCallUpdate>),
    /// Wants the call that a question belongs to.
    Question(oneshot::Sender<ToolCallId>),
}

pub(super) struct Person {
    editor: Editor,
    session: SessionId,
    has_forms: bool,
    /// The editor can't be asked about a session that it hasn't been told of.
    has_arrived: AtomicBool,
    tellings: UnboundedSender<Telling>,
}

/// An option that was picked.
struct Picked {
    id: String,
    /// The protocol has no field for it, so it is taken from `_meta.reason`.
    reason: Option<String>,
}

impl Person {
    pub(super) fn new(editor: Editor, session: SessionId, has_forms: bool) -> (Arc<Self>, UnboundedReceiver<Telling>) {
        let (tellings, received) = unbounded_channel();
        (Arc::new(Self { editor, session, has_forms, has_arrived: AtomicBool::new(false), tellings }), received)
    }

    pub(super) fn arrive(&self) {
        self.has_arrived.store(true, Ordering::Release);
    }

    async fn learn<T>(&self, telling: impl FnOnce(oneshot::Sender<T>) -> Telling) -> Option<T> {
        let (reply, replied) = oneshot::channel();
        self.is_present().then(|| self.tellings.send(telling(reply)))?.ok()?;
        replied.await.ok()
    }

    /// An option that wasn't offered counts as none.
    async fn pick(&self, call: ToolCallUpdate, options: Vec<PermissionOption>) -> Option<Picked> {
        let request = RequestPermissionRequest::new(self.session.clone(), call, options.clone());
        let response = self.editor.send_request(request).block_task().await.ok()?;
        let RequestPermissionOutcome::Selected(selected) = response.outcome else { return None };
        options.iter().find(|option| option.option_id == selected.option_id)?;
        let reason = selected.meta.iter().chain(&response.meta).find_map(|meta| meta.get("reason")?.as_str());
        Some(Picked { id: selected.option_id.to_string(), reason: reason.map(String::from) })
    }

    async fn choose(&self, prompt: &str, options: Vec<PermissionOption>) -> Option<String> {
        let fields = ToolCallUpdateFields::new().title(printable(prompt).into_owned());
        let call = ToolCallUpdate::new(self.learn(Telling::Question).await?, fields);
        Some(self.pick(call, options).await?.id)
    }

    async fn form(&self, prompt: &str, schema: Value) -> Option<Value> {
        self.has_forms.then_some(())?;
        self.learn(Telling::Question).await?;
        let scope = ElicitationSessionScope::new(self.session.clone());
        let mode = ElicitationFormMode::new(scope, serde_json::from_value(schema).ok()?);
        let request = CreateElicitationRequest::new(mode, printable(prompt));
        match self.editor.send_request(request).block_task().await.ok()?.action {
            ElicitationAction::Accept(accepted) => serde_json::to_value(accepted.content.unwrap_or_default()).ok(),
            _ => None,
        }
    }

    async fn text(&self, prompt: &str) -> Option<String> {
        let schema =
            json!({ "type": "object", "properties": { "answer": { "type": "string" } }, "required": ["answer"] });
        Some(self.form(prompt, schema).await?["answer"].as_str()?.to_owned())
    }

    fn options(&self, reach: &Reach) -> Vec<PermissionOption> {
        let mut options = vec![PermissionOption::new("once", "Allow once", Kind::AllowOnce)];
        let may_last = *reach != Reach::ThisCall;
        if may_last {
            options.push(PermissionOption::new(
                "session",
                format!("Allow in this session: {reach}"),
                Kind::AllowAlways,
            ));
            options.push(PermissionOption::new("always", format!("Always allow: {reach}"), Kind::AllowAlways));
        }
        options.push(PermissionOption::new("no", "Refuse", Kind::RejectOnce));
        options.extend(self.has_forms.then(|| PermissionOption::new("why", "Refuse, and say why", Kind::RejectOnce)));
        options.extend(
            may_last.then(|| PermissionOption::new("never", format!("Never allow: {reach}"), Kind::RejectAlways)),
        );
        options
    }
}

impl Approver for Person {
    fn decide<'a>(&'a self, request: &'a ApprovalRequest) -> BoxFuture<'a, helve::Result<Answer>> {
        Box::pin(async move {
            let call = self.learn(|reply| Telling::Approval(Box::new(request.clone()), reply)).await;
            let call = call.ok_or("the editor can't be asked now")?;
            let Some(Picked { id, reason }) = self.pick(call, self.options(request.reach())).await else {
                return Ok(Answer::No);
            };
            Ok(match id.as_str() {
                "once" => Answer::Once,
                "session" => Answer::Session,
                "always" => Answer::Always,
                "never" => Answer::Never,
                "why" if reason.is_none() => request.deny(self.text("Why not?").await.unwrap_or_default()),
                _ => request.deny(reason.unwrap_or_default()),
            })
        })
    }
}

impl UserInterface for Person {
    fn ask(&self, question: Question) -> BoxFuture<'_, Option<String>> {
        let decline = || PermissionOption::new("no", "No", Kind::RejectOnce);
        Box::pin(async move {
            match question {
                Question::Confirm(prompt) => {
                    self.choose(&prompt, vec![PermissionOption::new("yes", "Yes", Kind::AllowOnce), decline()]).await
                }
                Question::Select(prompt, choices) => {
                    let option = |(place, choice): (usize, &String)| {
                        PermissionOption::new(place.to_string(), printable(choice), Kind::AllowOnce)
                    };
                    let options = choices.iter().enumerate().map(option).chain([decline()]).collect();
                    choices.get(self.choose(&prompt, options).await?.parse::<usize>().ok()?).cloned()
                }
                Question::Input(prompt) => self.text(&prompt).await,
                Question::Form(prompt, schema) => Some(self.form(&prompt, schema).await?.to_string()),
                _ => None,
            }
        })
    }

    fn notify(&self, text: &str) {
        let _ = self.tellings.send(Telling::Note(text.to_owned()));
    }

    fn panel(&self, key: &str, text: &str) {
        let _ = self.tellings.send(Telling::Panel { key: key.to_owned(), text: text.to_owned() });
    }

    fn is_present(&self) -> bool {
        self.has_arrived.load(Ordering::Acquire)
    }

    fn takes_forms(&self) -> bool {
        self.has_forms
    }
}
