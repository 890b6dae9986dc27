//! Keys that don't last: those that a program prints or an extension supplies.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use helve::__private::program_spec;
use helve::catalog::{Credential, Token, TokenSource};
use helve::{Program, Secret};
use helve_core::agent::AgentCore;
use helve_core::guard::{self, TimeLimit};
use helve_core::text;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;

use crate::{Error, ErrorKind};

/// A token is replaced this long before its end, or after nine tenths of its life if that is later.
const MARGIN: Duration = Duration::from_secs(60);

/// One agent's tokens, by provider or account.
#[derive(Default)]
pub(super) struct Tokens(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Held>>>>>);

struct Held {
    source: Source,
    key: Secret,
    good_until: Option<Instant>,
}

#[derive(PartialEq)]
enum Source {
    Command(Vec<String>),
    Function(TokenSource),
}

impl Tokens {
    pub(super) fn of(agent: &AgentCore) -> &Self {
        agent.tokens.get_or_init(|| Arc::new(Self::default())).downcast_ref().expect("only this fills the cell")
    }

    /// `None` for a credential of another kind.
    pub(super) async fn get(
        &self,
        agent: &AgentCore,
        holder: &str,
        credential: &Credential,
    ) -> Result<Option<Secret>, Error> {
        let source = match credential {
            Credential::Command(words) => Source::Command(words.clone()),
            Credential::Tokens(source) => Source::Function(source.clone()),
            _ => return Ok(None),
        };
        let slot = self.0.lock().entry(holder.to_owned()).or_default().clone();
        // Held throughout, so that sessions which need a token at once wait for the same one.
        let mut held = slot.lock().await;
        let is_good = |held: &&Held| held.source == source && held.good_until.is_none_or(|end| Instant::now() < end);
        if let Some(held) = held.as_ref().filter(is_good) {
            return Ok(Some(held.key.clone()));
        }
        let fetched = TimeLimit::of_hooks(agent.limits.hook_time).hold(guard::catch_future(source.fetch(agent))).await;
        let token = fetched.map_err(|why| {
            ErrorKind::Configuration.because(format!("`{holder}` could not get a key: {why}")).with_source(why)
        })?;
        let key = Secret::new(token.key().expose().trim());
        agent.linked.redactor.add(key.expose());
        let good_until = token.lifetime().and_then(|life| Instant::now().checked_add(life - MARGIN.min(life / 10)));
        *held = Some(Held { source, key: key.clone(), good_until });
        Ok(Some(key))
    }

    /// Forgets a token that was refused, unless another session has replaced it already.
    pub(super) async fn forget(&self, holder: &str, refused: &Secret) {
        let slot = self.0.lock().get(holder).cloned();
        if let Some(slot) = slot {
            slot.lock().await.take_if(|held| held.key.expose() == refused.expose());
        }
    }
}

impl Source {
    async fn fetch(&self, agent: &AgentCore) -> helve::Result<Token> {
        let words = match self {
            Self::Function(source) => return source.__fetch().await,
            Self::Command(words) => words,
        };
        let (program, arguments) = words.split_first().ok_or("its `key_command` is empty")?;
        let spec = program_spec(Program::new(program).args(arguments));
        let ended = helve_core::program::run(spec, &agent.options.working_dir, &agent.linked.redactor).await?;
        // What it printed on stdout is never quoted, as it may hold the token.
        if !ended.status().success() {
            let said = text::printable(ended.stderr().trim());
            return Err(
                format!("its `key_command` ended with {}: {}", ended.status(), text::shortened(&said, 500)).into()
            );
        }
        token_in(ended.stdout().trim_start_matches('\u{feff}').trim())
    }
}

/// The token alone, or an object with it and its expiry, as OAuth servers and cloud programs write one.
fn token_in(printed: &str) -> helve::Result<Token> {
    let fields: Value = serde_json::from_str(printed).ok().filter(Value::is_object).unwrap_or_default();
    let key = match ["access_token", "accessToken", "token"].iter().find_map(|name| fields[name].as_str()) {
        Some(key) => key,
        None if fields.is_object() => return Err("its `key_command` printed an object with no `access_token`".into()),
        None => printed,
    };
    if key.is_empty() || key.contains(char::is_whitespace) {
        return Err("its `key_command` must print one token, and nothing else".into());
    }
    let seconds = |value: &Value| value.as_u64().or_else(|| value.as_str()?.parse().ok()).map(Duration::from_secs);
    let until = |end: Duration| end.saturating_sub(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
    let ends = [&fields["expires_on"], &fields["expires_at"], &claims_of(key)["exp"]].into_iter().find_map(seconds);
    let lifetime = seconds(&fields["expires_in"]).or(ends.map(until));
    Ok(lifetime.into_iter().fold(Token::new(key), Token::with_lifetime))
}

/// Null unless it is a JWT.
fn claims_of(token: &str) -> Value {
    let claims = token.split('.').nth(1).and_then(|claims| BASE64_URL_SAFE_NO_PAD.decode(claims).ok());
    claims.and_then(|claims| serde_json::from_slice(&claims).ok()).unwrap_or_default()
}
