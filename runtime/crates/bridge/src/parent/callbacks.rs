//! What a process may ask of the call or the session that it serves. It never says whose that is: its token does.

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::__private::{Access, ActorHost, host_of_call};
use helve::{Call, Question, Result, Session, Timing};
use helve_core::disk::off_executor;
use helve_core::pipeline::gate_of;
use serde_json::{Value, json};

use crate::wire::context::Actor;
use crate::wire::events::read_progress;
use crate::wire::fields::{field, field_or_default};
use crate::wire::output;

fn host(actor: &Actor) -> Result<Arc<dyn ActorHost>> {
    Ok(actor.host().ok_or("this needs the token of a call or a session")?)
}

fn call(actor: &Actor) -> Result<&Call> {
    Ok(actor.call.as_ref().ok_or("this needs the token of a call")?)
}

fn session(actor: &Actor) -> Result<&Session> {
    Ok(actor.session.as_ref().ok_or("this needs the token of something in a session")?)
}

pub(super) fn timing(params: &Value) -> Result<Timing> {
    match field::<Option<String>>(params, "timing")?.as_deref() {
        None | Some("follow_up") => Ok(Timing::FollowUp),
        Some("steer") => Ok(Timing::Steer),
        Some("next_turn") => Ok(Timing::NextTurn),
        Some(other) => Err(format!("`{other}` is none of `steer`, `follow_up` and `next_turn`").into()),
    }
}

/// Takes a notification. None of these waits.
pub(super) fn act(extension: &str, actor: &Actor, method: &str, params: &Value) -> Result<()> {
    let text = || field::<String>(params, "text");
    match method {
        "notifications/progress" => {
            let progress =
                json!({ "done": params["progress"], "total": params["total"], "message": params["message"] });
            call(actor)?.progress(read_progress(&progress)?);
        }
        "helve/partial" => call(actor)?.partial(text()?),
        "helve/ui/notify" => host(actor)?.notify(&text()?),
        "helve/ui/status" => host(actor)?.status(&text()?),
        "helve/ui/panel" => host(actor)?.panel(&format!("{extension}/{}", field::<String>(params, "key")?), &text()?),
        "helve/session/send" => match field::<Option<String>>(params, "from")? {
            Some(from) if from == extension => session(actor)?.send_custom(from, text()?, timing(params)?),
            Some(from) => {
                let from = format!("{extension}, as {:?}", helve_core::text::shortened(&from, 60));
                session(actor)?.send_custom(from, text()?, timing(params)?);
            }
            None => session(actor)?.send_user(text()?, timing(params)?),
        },
        "helve/session/append" => match field::<String>(params, "kind")? {
            kind if kind.starts_with("helve:") => return Err("kinds that start with `helve:` are Helve's own".into()),
            kind => session(actor)?.append(kind, params["data"].clone()),
        },
        "helve/session/compact" => session(actor)?.compact(field_or_default::<String>(params, "guidance")?),
        _ => return Err(format!("there is no notification `{method}`").into()),
    }
    Ok(())
}

/// Answers a request with its `value`, or with `None` if it isn't one of these.
pub(super) async fn answer(actor: &Actor, method: &str, params: &Value) -> Result<Option<Value>> {
    let name = || field::<String>(params, "name");
    Ok(Some(match method {
        "helve/ui/present" => host(actor)?.is_present().into(),
        "helve/ui/ask" => host(actor)?.ask(question(params)?).await.into(),
        "helve/spawn_agent" => host(actor)?.spawn_agent(&name()?, &field::<String>(params, "task")?).await?.into(),
        "helve/call_tool" => output::write(&call(actor)?.call_tool(&name()?, params["arguments"].clone()).await),
        "helve/session/request_mode" => session(actor)?.request_mode(field(params, "mode")?).await.into(),
        "helve/session/read_file" => {
            BASE64_STANDARD.encode(session(actor)?.read_file(field::<PathBuf>(params, "path")?).await?).into()
        }
        "helve/session/fork" => session(actor)?.fork()?.into(),
        "helve/session/get" | "helve/session/set" | "helve/staging" | "helve/file/locate" | "helve/file/read"
        | "helve/file/write" => {
            let (actor, method, params) = (actor.clone(), method.to_owned(), params.clone());
            off_executor(move || answer_plainly(&actor, &method, &params)).await?
        }
        _ => return Ok(None),
    }))
}

fn question(params: &Value) -> Result<Question> {
    let prompt = field(params, "prompt")?;
    match params["kind"].as_str() {
        Some("select") => Ok(Question::Select(prompt, field(params, "options")?)),
        Some("confirm") => Ok(Question::Confirm(prompt)),
        Some("input") => Ok(Question::Input(prompt)),
        Some("form") => Ok(Question::Form(prompt, field(params, "schema")?)),
        _ => Err("`kind` must be `select`, `confirm`, `input` or `form`".into()),
    }
}

fn answer_plainly(actor: &Actor, method: &str, params: &Value) -> Result<Value> {
    let path = || field::<PathBuf>(params, "path");
    Ok(match method {
        "helve/session/get" => get(session(actor)?, params)?,
        "helve/session/set" => set(session(actor)?, params).map(|()| Value::Null)?,
        "helve/staging" if params["side"] == "in" => call(actor)?.staging_in()?.to_string_lossy().into(),
        "helve/staging" => call(actor)?.staging_out()?.to_string_lossy().into(),
        "helve/file/locate" => {
            let (gate, path) = (gate_of(call(actor)?), path()?);
            gate.open(&path)?;
            gate.target(&path, Access::Read)?.to_string_lossy().into()
        }
        "helve/file/read" => host_of_call(call(actor)?).read_text(&path()?)?.into(),
        _ => {
            host_of_call(call(actor)?).write_file(&path()?, &output::bytes(params, "base64")?).map(|()| Value::Null)?
        }
    })
}

fn get(session: &Session, params: &Value) -> Result<Value> {
    let approved = |it: &helve::Approved| json!({ "tool": it.tool(), "preview": it.preview(), "items": it.items(), "standing": it.is_standing() });
    Ok(match field::<String>(params, "what")?.as_str() {
        "mode" => json!(session.mode()),
        "entries" => json!(session.entries(&field::<String>(params, "kind")?)),
        "tools" => json!(session.active_tools()),
        "model" => json!(session.model()),
        "thinking" => json!(session.thinking()),
        "profile" => json!(session.profile()),
        "usage" => json!(session.usage()),
        "transcript" => json!(session.transcript()),
        "approved" => session.approved().iter().map(approved).collect(),
        other => return Err(format!("a session has no `{other}` to get").into()),
    })
}

fn set(session: &Session, params: &Value) -> Result<()> {
    let text = || field::<String>(params, "value");
    match field::<String>(params, "what")?.as_str() {
        "name" => session.set_name(text()?),
        "tools" => session.set_active_tools(field::<Vec<String>>(params, "value")?),
        "thinking" => session.set_thinking(field(params, "value")?),
        "model" => session.set_model(&text()?)?,
        "profile" => session.set_profile(&text()?)?,
        other => return Err(format!("a session has no `{other}` to set").into()),
    }
    Ok(())
}
