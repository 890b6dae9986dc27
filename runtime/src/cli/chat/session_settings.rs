//! `/mode`, `/model`, `/thinking`, `/profile` and `/context`.

use helve::Mode;
use helve::catalog::{Item, Model, Profile};
use helve::model::Thinking;

use crate::cli::exit::{Exit, Outcome};
use crate::cli::{screen, table};
use crate::{Agent, Session};

/// What a session lets the person choose.
#[derive(Clone, Copy)]
pub(super) enum Setting {
    Mode,
    Model,
    Thinking,
    Profile,
}

impl Setting {
    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Mode, Self::Model, Self::Thinking, Self::Profile].into_iter().find(|setting| setting.name() == name)
    }

    pub(super) fn choices(self, agent: &Agent) -> Vec<String> {
        match self {
            Self::Mode => Mode::ALL.iter().map(Mode::to_string).collect(),
            Self::Model => ids::<Model>(agent),
            Self::Thinking => Thinking::ALL.iter().map(Thinking::to_string).collect(),
            Self::Profile => ids::<Profile>(agent),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Mode => "mode",
            Self::Model => "model",
            Self::Thinking => "thinking",
            Self::Profile => "profile",
        }
    }

    fn get(self, session: &Session) -> Option<String> {
        match self {
            Self::Mode => Some(session.mode().to_string()),
            Self::Model => session.model(),
            Self::Thinking => session.thinking().map(|level| level.to_string()),
            Self::Profile => session.profile(),
        }
    }

    fn set(self, session: &Session, value: &str) -> helve::Result<()> {
        match self {
            Self::Mode => session.set_mode(value.parse()?),
            Self::Model => session.set_model(value)?,
            Self::Thinking => session.set_thinking(value.parse()?),
            Self::Profile => session.set_profile(value)?,
        }
        Ok(())
    }
}

/// Shows one of the session's settings, after changing it if a value is given.
pub(super) fn choose(agent: &Agent, session: &Session, setting: Setting, value: &str) -> Outcome {
    if !value.is_empty() {
        setting.set(session, value).map_err(Exit::usage)?;
    }
    screen::out_name(format!("{}: {}", setting.name(), setting.get(session).as_deref().unwrap_or("not set")));
    let choices = setting.choices(agent);
    if value.is_empty() && !choices.is_empty() {
        screen::out_name(format!("choices: {}", choices.join(", ")));
    }
    Ok(())
}

pub(super) fn ids<T: Item>(agent: &Agent) -> Vec<String> {
    agent.catalog::<T>().list().map(|item| item.id().to_owned()).collect()
}

pub(super) fn context(agent: &Agent, session: &Session) {
    // Four bytes to a token is the usual rule of thumb; only the provider can count.
    let size = |bytes: usize| format!("about {} tokens", bytes.div_ceil(4));
    let (transcript, tools, active) = (session.transcript(), agent.tools(), session.active_tools());
    let offered = active.iter().filter_map(|name| tools.get(name)).filter(|tool| !tool.is_deferred());
    let tool_bytes = offered.map(|tool| tool.description().len() + tool.input_schema().to_string().len()).sum();
    let model = session.model();
    let window = model.as_ref().and_then(|id| agent.catalog::<Model>().get(id)?.context_window());
    let window = window.map(|tokens| format!(", with a window of {tokens} tokens")).unwrap_or_default();
    let usage = transcript.usage();
    let cost = usage.cost().map(|cost| format!(", costing {cost:.4}")).unwrap_or_default();
    let used = format!("{} tokens in ({} cached), {} out{cost}", usage.input(), usage.cache_read(), usage.output());

    let mut rows = vec![["Session".into(), session.id().into()]];
    rows.push(["Model".into(), format!("{}{window}", model.as_deref().unwrap_or("not set"))]);
    rows.push(["System prompt".into(), size(session.core().prompt_bytes())]);
    rows.extend(
        agent.core().prompt_sections().iter().map(|(name, text)| [format!("Prompt: {name}"), size(text.len())]),
    );
    rows.push(["Tools".into(), format!("{}, {}", active.len(), size(tool_bytes))]);
    rows.push(["Used".into(), used]);
    rows.extend(transcript.context_rows().iter().map(|(name, value)| [screen::one_line(name), value.clone()]));
    table::print(&rows);
}
