//! The keys of `#[tool]`.

use proc_macro2::{Ident, TokenStream};
use syn::LitStr;

use super::approval::{self, Approval};
use super::parameter::Argument;
use super::signature::LocalNames;
use super::{scopes, template, values};
use crate::errors::Errors;
use crate::parse::{Entry, Function, Key, Keys, WrongForm, description};

const KEYS: Keys = Keys {
    attribute: "#[tool]",
    known: &[
        Key::new("name", &["name = \"notes_search\""]),
        Key::new("title", &["title = \"Search notes\""]),
        Key::new("description", &["description = \"Finds notes.\""]),
        Key::flag("read_only"),
        Key::flag("destructive"),
        Key::new("hints", &["hints(idempotent, open_world = false)"]),
        Key::flag("deferred"),
        Key::new("concurrent", &["concurrent", "concurrent = method"]),
        Key::flag("exclusive"),
        Key::flag("self_asking"),
        Key::flag("replaces"),
        Key::new("timeout", &["timeout = \"30s\""]),
        Key::new("label", &["label = \"Reading {path}\""]),
        Key::new("folded", &["folded = [\"read {n} file\", \"read {n} files\"]"]),
        Key::new("snippet", &["snippet = \"Finds notes by their words\""]),
        Key::new("guidelines", &["guidelines = [\"Search before you add a note.\"]"]),
        Key::new("group", &["group = \"Notes\""]),
        Key::new("needs", &["needs(secret = \"token\", program = \"git\")"]),
        Key::new("scopes", &["scopes = [\"notes:read\"]"]),
        Key::new("approval", &["approval", "approval(preview = \"Delete {id}\")"]),
    ],
    inner: &[&approval::KEYS, &NEEDS, &HINTS],
};

const NEEDS: Keys = Keys {
    attribute: "needs",
    known: &[
        Key::new("secret", &["secret = \"token\""]).repeatable(),
        Key::new("program", &["program = \"git\""]).repeatable(),
        Key::new("feature", &["feature = \"browser\""]).repeatable(),
    ],
    inner: &[],
};

const HINTS: Keys = Keys {
    attribute: "hints",
    known: &[
        Key::new("destructive", &["destructive", "destructive = false"]),
        Key::new("idempotent", &["idempotent", "idempotent = false"]),
        Key::new("open_world", &["open_world", "open_world = false"]),
    ],
    inner: &[],
};

pub struct Tool {
    pub name: LitStr,
    pub description: TokenStream,
    pub arguments: Vec<Argument>,
    pub options: ToolOptions,
}

/// What a tool may leave out. Text that is a `TokenStream` may be any constant.
#[derive(Default)]
pub struct ToolOptions {
    pub title: Option<TokenStream>,
    pub is_read_only: bool,
    /// The key, where a conflict with `read_only` is shown.
    pub destructive: Option<Ident>,
    pub hints: Hints,
    pub is_deferred: bool,
    pub concurrency: Option<Concurrency>,
    pub is_exclusive: bool,
    pub is_self_asking: bool,
    pub replaces: bool,
    pub timeout_millis: Option<u64>,
    pub label: Option<LitStr>,
    pub folded: Option<Folded>,
    pub snippet: Option<TokenStream>,
    pub guidelines: Vec<LitStr>,
    pub group: Option<TokenStream>,
    pub needs: Vec<Need>,
    pub scopes: Vec<LitStr>,
    pub approval: Option<Approval>,
}

#[derive(Default)]
pub struct Hints {
    pub destructive: Option<bool>,
    pub idempotent: Option<bool>,
    pub open_world: Option<bool>,
}

pub enum Concurrency {
    Always,
    /// The path of a function that decides for each call.
    When(TokenStream),
}

/// The phrases that count calls.
pub struct Folded {
    pub one: LitStr,
    pub several: LitStr,
}

pub enum Need {
    Secret(TokenStream),
    Program(TokenStream),
    Feature(TokenStream),
}

pub(super) fn check(
    function: &Function,
    entries: TokenStream,
    arguments: Vec<Argument>,
    names: &LocalNames<'_>,
    errors: &mut Errors,
) -> Tool {
    let mut tool = Tool::of(function, arguments);
    let errors_before = errors.count();
    KEYS.read(entries, errors, &mut |entry, errors| tool.read(entry, names, errors));

    // A key that was refused may have been meant as the description.
    if tool.description.is_empty() && errors.count() == errors_before {
        let advice = "add a doc comment (`/// …`) or `description = \"…\"`";
        errors.at(&function.name, format!("a model needs a description to choose this tool; {advice}"));
    }
    values::check_name(&tool.name, "a tool", errors);
    if let Some(key) = &tool.options.destructive
        && tool.options.is_read_only
    {
        errors.at(key, "a tool can't be both `read_only` and `destructive`; remove one");
    }
    if tool.options.is_read_only && tool.options.hints.destructive == Some(true) {
        errors.at(&function.name, "a `read_only` tool can't be hinted `destructive`; remove one");
    }
    for completion in tool.arguments.iter().filter_map(|argument| argument.completion.as_ref()) {
        let reason = "a model writes a tool's arguments, so nothing completes them";
        errors.at(&completion.key, format!("{reason}; `complete` is for a `#[resource]` or a `#[template]`"));
    }
    tool
}

impl Tool {
    /// As its function describes it, before any key is read.
    pub(super) fn of(function: &Function, arguments: Vec<Argument>) -> Self {
        Self {
            name: values::published(&function.name),
            description: description(&function.attributes).unwrap_or_default(),
            arguments,
            options: ToolOptions::default(),
        }
    }

    pub(super) fn read(&mut self, entry: &Entry, names: &LocalNames<'_>, errors: &mut Errors) -> Result<(), WrongForm> {
        let options = &mut self.options;
        match entry.name.as_str() {
            "name" => self.name = entry.literal()?,
            "title" => options.title = Some(names.export(entry.text()?)),
            "description" if entry.literal().is_ok_and(|text| text.value().trim().is_empty()) => return Err(WrongForm),
            "description" => self.description = names.export(entry.text()?),
            "read_only" => options.is_read_only = entry.flag()?,
            "destructive" => options.destructive = entry.flag()?.then(|| entry.key.clone()),
            "hints" => options.hints = read_hints(entry, errors)?,
            "deferred" => options.is_deferred = entry.flag()?,
            "concurrent" if entry.is_bare() => options.concurrency = Some(Concurrency::Always),
            "concurrent" => options.concurrency = Some(Concurrency::When(names.function(&entry.path()?))),
            "exclusive" => options.is_exclusive = entry.flag()?,
            "self_asking" => options.is_self_asking = entry.flag()?,
            "replaces" => options.replaces = entry.flag()?,
            "timeout" => options.timeout_millis = values::millis(&entry.literal()?, errors),
            "label" => options.label = Some(template::read(entry, &self.arguments, errors)?),
            "folded" => options.folded = Some(read_folded(entry, errors)?),
            "snippet" => options.snippet = Some(names.export(entry.text()?)),
            "guidelines" => options.guidelines = entry.literals()?,
            "group" => options.group = Some(names.export(entry.text()?)),
            "needs" => options.needs = read_needs(entry, names, errors)?,
            "scopes" => options.scopes = scopes::read(entry, errors)?,
            "approval" => options.approval = Some(approval::read(entry, &self.arguments, names, errors)?),
            _ => return Err(WrongForm),
        }
        Ok(())
    }
}

fn read_hints(entry: &Entry, errors: &mut Errors) -> Result<Hints, WrongForm> {
    let mut hints = Hints::default();
    HINTS.read(entry.nested()?, errors, &mut |entry, _| {
        match entry.name.as_str() {
            "destructive" => hints.destructive = Some(entry.switch()?),
            "idempotent" => hints.idempotent = Some(entry.switch()?),
            "open_world" => hints.open_world = Some(entry.switch()?),
            _ => return Err(WrongForm),
        }
        Ok(())
    });
    Ok(hints)
}

fn read_folded(entry: &Entry, errors: &mut Errors) -> Result<Folded, WrongForm> {
    let [one, several]: [LitStr; 2] = entry.literals()?.try_into().map_err(|_| WrongForm)?;
    template::check_folded(&one, errors);
    template::check_folded(&several, errors);
    Ok(Folded { one, several })
}

fn read_needs(entry: &Entry, names: &LocalNames<'_>, errors: &mut Errors) -> Result<Vec<Need>, WrongForm> {
    let mut needs = Vec::new();
    NEEDS.read(entry.nested()?, errors, &mut |entry, _| {
        let name = names.export(entry.text()?);
        needs.push(match entry.name.as_str() {
            "secret" => Need::Secret(name),
            "program" => Need::Program(name),
            "feature" => Need::Feature(name),
            _ => return Err(WrongForm),
        });
        Ok(())
    });
    Ok(needs)
}
