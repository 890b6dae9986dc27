//! What a person's message draws from the catalogs: the template that it names, and the resources that it mentions.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve::__private::{inline_media, spoken};
use helve::catalog::Template;
use helve::model::Role;
use helve::{Args, Content, Failure, Output};
use helve_core::pipeline::{CallOptions, Reading};
use helve_core::text;
use serde_json::Value;

use super::attachments::Attachment;
use super::core::SessionCore;
use super::prompt::Prompt;
use crate::{Error, ErrorKind, Reason};

/// What may stand between a mention and the next space without being part of the address.
const PUNCTUATION: [char; 9] = ['.', ',', ';', ':', '!', '?', ')', '"', '\''];

/// A template that a person named, with what they typed after the name.
pub(crate) struct NamedTemplate {
    pub(crate) name: String,
    pub(crate) typed: String,
}

/// Pieces of a template that one side says in a row.
pub(crate) struct Turn {
    pub(super) role: Role,
    pub(super) text: String,
    pub(super) attachments: Vec<Attachment>,
}

impl SessionCore {
    /// Puts a template's last message in the place of the prompt's text, and the others before it.
    pub(super) async fn expand_template(self: &Arc<Self>, prompt: &mut Prompt) -> Result<(), Error> {
        let Some(NamedTemplate { name, typed }) = prompt.template.take() else { return Ok(()) };
        self.agent().connect_servers_for(&name).await;
        let context = self.context();
        let templates = context.view().templates.clone();
        if let Some(skill) = context.view().skills.get(&name).filter(|_| templates.get(&name).is_none()) {
            prompt.text = Some(super::skills::typed(skill, &typed));
            return Ok(());
        }
        let entry = templates.entry(&name).ok_or_else(|| {
            let visible = templates.list().filter(|template| context.missing_scope(template.__reader()).is_none());
            ErrorKind::Usage
                .because(text::unknown("template", &name, visible.map(Template::name)))
                .with_reason(Reason::NotFound)
        })?;
        let args = arguments(entry.item(), &typed)?;
        let output = Reading::of_template(entry, args).run(context, CallOptions::default()).await;
        prompt.earlier = turns(succeeded(&output, &format!("/{name}"))?);
        if let Some(last) = prompt.earlier.pop_if(|last| last.role == Role::User) {
            prompt.text = Some(if last.text.trim().is_empty() { format!("/{name}") } else { last.text });
            prompt.attachments.extend(last.attachments);
        } else if prompt.earlier.is_empty() {
            return Err(ErrorKind::Failed.because(format!("/{name} gave no message")));
        }
        Ok(())
    }

    /// Attaches each resource that the text mentions as `@ADDRESS`. A word that is no resource's address stays a word.
    pub(super) async fn attach_mentions(self: &Arc<Self>, prompt: &mut Prompt) -> Result<(), Error> {
        let text = prompt.text.as_deref().filter(|_| prompt.reads_mentions).unwrap_or_default();
        let words =
            text.split_whitespace().filter_map(|word| word.trim_start_matches(['(', '"', '\'']).strip_prefix('@'));
        let (context, mut read) = (self.context(), Vec::new());
        for address in words.map(|word| word.trim_end_matches(PUNCTUATION)) {
            let reading = Reading::of_address(&context.view().resources, address).filter(|_| !read.contains(&address));
            let Some(reading) = reading else { continue };
            read.push(address);
            let output = reading.run(context.clone(), CallOptions::default()).await;
            let pieces = succeeded(&output, &format!("@{address}"))?.content();
            prompt.attachments.extend(pieces.iter().filter_map(attachment));
        }
        Ok(())
    }
}

fn succeeded<'a>(output: &'a Output, what: &str) -> Result<&'a Output, Error> {
    let failed = |kind: ErrorKind| kind.because(format!("{}: {}", text::printable(what), output.to_text()));
    match output.failure() {
        None => Ok(output),
        Some(Failure::NotFound) => Err(failed(ErrorKind::Usage).with_reason(Reason::NotFound)),
        Some(Failure::BadArguments) => Err(failed(ErrorKind::Usage)),
        Some(Failure::Refused | Failure::Pending) => Err(failed(ErrorKind::Refused)),
        Some(_) => Err(failed(ErrorKind::Failed)),
    }
}

fn turns(output: &Output) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for (role, piece) in spoken(output) {
        let mut turn = turns.pop_if(|last| last.role == role).unwrap_or(Turn {
            role,
            text: String::new(),
            attachments: Vec::new(),
        });
        match (piece, attachment(piece)) {
            (_, Some(attachment)) => turn.attachments.push(attachment),
            (Content::Text(text) | Content::Link { uri: text, .. }, None) => {
                turn.text += if turn.text.is_empty() { "" } else { "\n\n" };
                turn.text += text;
            }
            _ => {}
        }
        turns.push(turn);
    }
    turns
}

fn attachment(piece: &Content) -> Option<Attachment> {
    let (name, mime, bytes) = match piece {
        // It is text whatever its type says, and an empty one is worth telling too.
        Content::Resource { uri, text, .. } => {
            (Some(uri), "text/plain", if text.is_empty() { "\n" } else { text }.into())
        }
        Content::Blob { uri, mime, data, .. } => (Some(uri), mime.as_str(), data.clone()),
        Content::Image { mime, data, .. } | Content::Audio { mime, data, .. } => (None, mime.as_str(), data.clone()),
        Content::Link { uri, name, .. } => {
            let (mime, base64) = inline_media(uri)?;
            (Some(name), mime, BASE64_STANDARD.decode(base64).unwrap_or_default())
        }
        _ => return None,
    };
    Some(Attachment { name: name.cloned(), bytes, mime: mime.to_owned() })
}

/// A JSON object, or else one word for each parameter in turn, where the last takes all the rest.
fn arguments(template: &Template, typed: &str) -> Result<Args, Error> {
    let no_parameters = Args::new();
    let parameters = template.input_schema()["properties"].as_object().unwrap_or(&no_parameters);
    let mut rest = typed.trim();
    if let Ok(object) = serde_json::from_str::<Args>(rest)
        && object.keys().all(|name| parameters.contains_key(name))
    {
        return Ok(object);
    }
    let mut args = Args::new();
    for (place, name) in parameters.keys().enumerate() {
        if rest.is_empty() {
            break;
        }
        let is_last = place + 1 == parameters.len();
        let quoted = rest.strip_prefix('"').and_then(|inside| inside.split_once('"'));
        let (word, after) = match quoted.filter(|(_, after)| !is_last || after.is_empty()) {
            Some(quoted) => quoted,
            None if is_last => (rest, ""),
            None => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        args.insert(name.clone(), Value::from(word));
        rest = after.trim_start();
    }
    if !rest.is_empty() {
        return Err(ErrorKind::Usage.because(format!("/{} takes no arguments", template.name())));
    }
    Ok(args)
}
