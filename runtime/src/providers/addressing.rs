//! Gives a request what its provider's settings say: the address, the key, headers and further fields.

use helve::Secret;
use helve::catalog::Credential;
use helve::model::Request;
use helve_core::agent::built_in_providers::is_redirected;
use helve_core::agent::{AgentCore, ChosenModel};

use super::tokens::Tokens;
use crate::{Error, ErrorKind, variables};

pub(crate) struct Addressed {
    pub(crate) request: Request,
    /// Its key, if that is one of which a new one can be had.
    pub(crate) token: Option<Secret>,
}

/// The name under which a model's token is kept.
pub(super) fn holder(model: &ChosenModel) -> &str {
    model.account.as_ref().map_or(model.definition.key(), |account| account.qualified_name())
}

/// What the request has already, as from a hook, wins. The key is read anew, so that a fresh one counts.
pub(super) async fn address(
    agent: &AgentCore,
    model: &ChosenModel,
    given_url: Option<&str>,
    mut request: Request,
) -> Result<Addressed, Error> {
    let provider = &model.definition;
    let credential = model.account.as_ref().map_or_else(|| provider.credential().clone(), |it| it.credential());
    let token = Tokens::of(agent).get(agent, holder(model), &credential).await?;
    let key = match &token {
        Some(token) => Some(token.clone()),
        None => fixed_key(agent, model, given_url, &credential)?,
    };
    let mut headers = headers(agent, model)?;
    match (key, provider.key_header()) {
        (Some(key), Some(name)) if name.eq_ignore_ascii_case("authorization") => {
            headers.push((name.to_owned(), format!("Bearer {}", key.expose())));
        }
        (Some(key), Some(name)) => headers.push((name.to_owned(), key.expose().to_owned())),
        (Some(key), None) => request = request.with_api_key(key),
        (None, _) => {}
    }
    for (name, value) in headers {
        if !request.headers().iter().any(|(other, _)| other.eq_ignore_ascii_case(&name)) {
            request = request.with_header(name, value);
        }
    }
    for (name, value) in provider.body() {
        if !request.extra_body().contains_key(name) {
            request = request.with_body_field(name, value.clone());
        }
    }
    if let Some(has_marks) = provider.has_cache_marks() {
        request = request.__with_cache_marks(has_marks);
    }
    if let Some(url) = given_url.or(provider.base_url()) {
        request = request.with_base_url(url);
    }
    Ok(Addressed { request, token })
}

fn fixed_key(
    agent: &AgentCore,
    model: &ChosenModel,
    given_url: Option<&str>,
    credential: &Credential,
) -> Result<Option<Secret>, Error> {
    match agent.key(credential) {
        // A server that the person points us at may well need none.
        Err(_) if given_url.is_some() => Ok(None),
        Err(_) if model.account.is_none() && is_redirected(&model.definition) => Ok(None),
        key => key.map_err(|missing| {
            let message = format!("`{}` needs a key; {missing}", model.definition.key());
            ErrorKind::Configuration.because(message).with_source(missing)
        }),
    }
}

fn headers(agent: &AgentCore, model: &ChosenModel) -> Result<Vec<(String, String)>, Error> {
    let redactor = &agent.linked.redactor;
    let env = |name: &str| {
        let value = agent.linked.env(name)?.trim().to_owned();
        redactor.add_credentials([&(name.to_owned(), value.clone())]);
        Some(value)
    };
    let mut headers = Vec::new();
    for (name, written) in model.definition.headers() {
        let value = variables::expand(written, &env).map_err(|unset| {
            let message = format!("the header `{name}` of `{}` needs a value: {unset}", model.definition.key());
            ErrorKind::Configuration.because(message).with_source(unset)
        })?;
        headers.push((name.clone(), value));
    }
    redactor.add_credentials(&headers);
    Ok(headers)
}
