//! A hook gets an event's fields, and gives back those that it changed.

use helve::events::{
    AfterTool, BeforeCompact, BeforeFork, BeforeModel, BeforeRun, BeforeTool, Event, Input, MessageUpdate, ModeChange,
    ModelChange, RunEnd, RunStart, SessionEnd, SessionStart, ToolProgress, TurnEnd, TurnStart,
};
use helve::model::{Message, OfferedTool, Request, Thinking, ToolChoice};
use helve::{Args, Call, Progress, Result, Session};
use serde_json::{Value, json};

use super::context::Actor;
use super::fields::{field, field_or_default, plain_fields, with};
use super::output;

pub(crate) trait CrossingEvent: Event {
    const NAME: &'static str;

    fn served(&self) -> Actor;
    fn data(&self) -> Value;
    /// With the fields that a hook can't change.
    fn blank(data: &Value, actor: Actor) -> Result<Self>;

    fn apply(&mut self, _edits: &Value) -> Result<()> {
        Ok(())
    }
}

/// Runs an expression for each event, with `$event` as its name.
macro_rules! for_each_event {
    ($event:ident => $body:block) => {
        $crate::wire::events::for_each_event!(@of $event $body Input BeforeRun BeforeModel BeforeTool AfterTool
            BeforeCompact BeforeFork SessionStart SessionEnd RunStart RunEnd TurnStart TurnEnd MessageUpdate
            ToolProgress ModelChange ModeChange)
    };
    (@of $event:ident $body:block $($type:ident)*) => {$({
        type $event = helve::events::$type;
        $body
    })*};
}

pub(crate) use for_each_event;

fn session(actor: Actor) -> Result<Session> {
    Ok(actor.session.ok_or("this event needs a session")?)
}

fn call(actor: &Actor) -> Result<Call> {
    Ok(actor.call.clone().ok_or("this event needs a call")?)
}

/// For the events of a session. `given` are the fields of `__new`, and `own` those that hooks set.
macro_rules! of_session {
    ($type:ident { $($given:ident),* } $({ $($own:literal = $get:ident),* } |$event:ident, $edits:ident| $apply:block)?) => {
        impl CrossingEvent for $type {
            const NAME: &'static str = stringify!($type);

            fn served(&self) -> Actor {
                Actor::of_session(self.session())
            }

            fn data(&self) -> Value {
                json!({ $(stringify!($given): self.$given(),)* $($($own: self.$get(),)*)? })
            }

            fn blank(_data: &Value, actor: Actor) -> Result<Self> {
                Ok(Self::__new(session(actor)? $(, field(_data, stringify!($given))?)*))
            }

            $(fn apply(&mut self, $edits: &Value) -> Result<()> {
                let $event = self;
                $apply
                Ok(())
            })?
        }
    };
}

/// Does something with a field, if it is there.
fn on<T: serde::de::DeserializeOwned>(edits: &Value, key: &str, act: impl FnOnce(T)) -> Result<()> {
    with((), edits, key, |(), value| act(value))
}

of_session!(SessionStart {});
of_session!(SessionEnd {});
of_session!(RunStart {});
of_session!(RunEnd { reply, error });
of_session!(TurnStart { turn });
of_session!(TurnEnd { usage });
of_session!(MessageUpdate { text });
of_session!(ModelChange { model });
of_session!(ModeChange { mode });
of_session!(Input { text } { "handled" = handled } |event, edits| {
    on(edits, "text", |text: String| event.set_text(text))?;
    on(edits, "handled", |reply: String| event.handle(reply))?;
});
of_session!(BeforeRun { system_prompt, skills } { "messages" = messages } |event, edits| {
    on(edits, "system_prompt", |text| *event.system_prompt_mut() = text)?;
    on(edits, "skills", |skills| *event.skills_mut() = skills)?;
    for text in field_or_default::<Vec<String>>(edits, "messages")?.into_iter().skip(event.messages().len()) {
        event.add_message(text);
    }
});

macro_rules! cancellable {
    ($($type:ident),*) => {$(
        of_session!($type { messages } { "cancelled" = is_cancelled, "summary" = summary } |event, edits| {
            on(edits, "summary", |summary: String| event.set_summary(summary))?;
            if edits["cancelled"] == true {
                event.cancel();
            }
        });
    )*};
}

cancellable!(BeforeCompact, BeforeFork);

pub(crate) fn read_progress(data: &Value) -> Result<Progress> {
    let progress = with(Progress::default(), data, "done", Progress::with_done)?;
    let progress = with(progress, data, "total", Progress::with_total)?;
    with(progress, data, "message", |it, text: String| it.with_message(text))
}

impl CrossingEvent for ToolProgress {
    const NAME: &'static str = "ToolProgress";

    fn served(&self) -> Actor {
        Actor::of_session(self.session())
    }

    fn data(&self) -> Value {
        json!({ "tool": self.tool(), "progress": self.progress() })
    }

    fn blank(data: &Value, actor: Actor) -> Result<Self> {
        Ok(Self::__new(session(actor)?, field(data, "tool")?, read_progress(&data["progress"])?))
    }
}

impl CrossingEvent for BeforeTool {
    const NAME: &'static str = "BeforeTool";

    fn served(&self) -> Actor {
        Actor::of_call(self.__call())
    }

    fn data(&self) -> Value {
        let requires_approval = self.requires_approval();
        json!({ "tool": self.tool(), "args": self.args(), "block": self.blocked(), "require_approval": requires_approval })
    }

    fn blank(data: &Value, actor: Actor) -> Result<Self> {
        Ok(Self::__new(call(&actor)?, actor.session, field(data, "tool")?, Args::new()))
    }

    fn apply(&mut self, edits: &Value) -> Result<()> {
        on(edits, "args", |args| *self.args_mut() = args)?;
        on(edits, "block", |reason: String| self.block(reason))?;
        if field_or_default(edits, "require_approval")? {
            self.require_approval();
        }
        Ok(())
    }
}

impl CrossingEvent for AfterTool {
    const NAME: &'static str = "AfterTool";

    fn served(&self) -> Actor {
        Actor::of_call(self.__call())
    }

    fn data(&self) -> Value {
        let metadata: Args = self.output().metadata().iter().cloned().collect();
        json!({ "tool": self.tool(), "args": self.args(), "output": output::write(self.output()), "metadata": metadata })
    }

    fn blank(data: &Value, actor: Actor) -> Result<Self> {
        Ok(Self::__new(call(&actor)?, actor.session, field(data, "tool")?, field(data, "args")?, helve::Output::new()))
    }

    fn apply(&mut self, edits: &Value) -> Result<()> {
        if !edits["output"].is_null() {
            self.set_output(output::read(&edits["output"])?);
        }
        for (namespace, value) in field_or_default::<Args>(edits, "metadata")? {
            self.set_metadata(&namespace, value);
        }
        Ok(())
    }
}

plain_fields!(Request as request_data, request_patched {
    "model": String = model / with_model,
    "system": String = system / with_system,
    "messages": Vec<Message> = messages / with_messages,
    "thinking": Thinking = thinking / with_thinking,
    "temperature": f64 = temperature / with_temperature,
    "max_tokens": u32 = max_tokens / with_max_tokens,
    "stop_sequences": Vec<String> = stop_sequences / with_stop_sequences,
    "context_window": u64 = context_window / with_context_window,
    "cache_marks": bool = __has_cache_marks / __with_cache_marks,
});

impl CrossingEvent for BeforeModel {
    const NAME: &'static str = "BeforeModel";

    fn served(&self) -> Actor {
        Actor::of_session(self.session())
    }

    fn data(&self) -> Value {
        let (request, mut data) = (self.request(), request_data(self.request()));
        data["tool_choice"] = match request.tool_choice() {
            ToolChoice::None => "none".into(),
            ToolChoice::Required => "required".into(),
            ToolChoice::Tool(name) => json!({ "tool": name }),
            _ => "auto".into(),
        };
        (data["tools"], data["stop"]) = (json!(request.tools()), self.stopped().into());
        (data["headers"], data["body"]) = (json!(request.headers()), json!(request.extra_body()));
        data
    }

    fn blank(_: &Value, actor: Actor) -> Result<Self> {
        Ok(Self::__new(session(actor)?, Request::default()))
    }

    fn apply(&mut self, edits: &Value) -> Result<()> {
        let mut request = request_patched(self.request().clone(), edits)?;
        if let Some(tools) = edits["tools"].as_array() {
            let tool = |it: &Value| {
                let (name, description) = (field(it, "name")?, field(it, "description")?);
                Result::<_>::Ok(OfferedTool::__new(name, description, field(it, "schema")?, it["strict"] == true))
            };
            request = request.with_tools(tools.iter().map(tool).collect::<Result<Vec<_>>>()?);
        }
        request = with(request, edits, "tool_choice", |request, choice: Value| {
            request.with_tool_choice(match (choice.as_str(), choice["tool"].as_str()) {
                (Some("none"), _) => ToolChoice::None,
                (Some("required"), _) => ToolChoice::Required,
                (_, Some(name)) => ToolChoice::Tool(name.to_owned()),
                _ => ToolChoice::Auto,
            })
        })?;
        let known = request.headers().len();
        for (name, value) in field_or_default::<Vec<(String, String)>>(edits, "headers")?.into_iter().skip(known) {
            request = request.with_header(name, value);
        }
        for (name, value) in field_or_default::<Args>(edits, "body")? {
            request = request.with_body_field(name, value);
        }
        self.edit(|_| request);
        on(edits, "stop", |reason: String| self.stop(reason))
    }
}
