//! The static data that the macros emit and `inventory` collects.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::Duration;

use schemars::{Schema, SchemaGenerator};
use serde_json::Value;

use super::{CompletionSpec, Invocation, JudgedCall, Judging, Outcome, ParamKind, Started};
use crate::catalog::{Resource, Template};
use crate::tools::{Body, Signature};
use crate::{Approval, Args, BoxFuture, Decision, Diff, Label, Need, Result, ToolDefinition};

/// An extension's instance, or its settings, with the type erased.
pub type Shared = Arc<dyn Any + Send + Sync>;
/// What goes into or comes out of a member, with the type erased.
pub type Payload = Box<dyn Any + Send>;
pub type SchemaFn = fn(&mut SchemaGenerator) -> Schema;
pub type ValueFn = fn() -> Value;
pub type JudgeFn<T> = fn(&Shared, &Args) -> Result<T>;
pub type CallJudgeFn<T> = fn(&Judging) -> Result<T>;
/// Paths relative to a folder, and their contents.
pub type EmbeddedFiles = &'static [(&'static str, &'static [u8])];

inventory::collect!(ExtensionLink);
inventory::collect!(Block);
inventory::collect!(ManualSpec);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub package: &'static str,
    pub version: &'static str,
    pub file: &'static str,
    pub line: u32,
}

pub struct ExtensionLink(pub &'static ExtensionSpec);

pub struct ExtensionSpec {
    pub id: TypeId,
    pub name: &'static str,
    pub description: &'static str,
    pub provides: &'static [&'static str],
    pub requires: &'static [&'static str],
    pub required: bool,
    pub location: Location,
    pub create: Option<Constructor>,
    /// Makes a unit struct that has no `#[create]`.
    pub unit: Option<fn() -> Shared>,
}

/// A `#[create]` or `#[connect]`: a routine that takes a `Context`.
#[derive(Clone, Copy)]
pub struct Constructor {
    pub settings: SettingsSpec,
    pub routine: RoutineSpec,
}

#[derive(Clone, Copy)]
pub struct SettingsSpec {
    pub config: SettingsType,
    pub secrets: SettingsType,
}

#[derive(Clone, Copy)]
pub struct SettingsType {
    pub schema: SchemaFn,
    pub decode: fn(&Args) -> Result<Shared, FieldError>,
    /// In the place of `schema`, where the type is in another process.
    pub given: Option<&'static Value>,
}

impl SettingsType {
    /// For settings that stay JSON.
    pub fn given(schema: &'static Value) -> Self {
        Self { schema: |_| true.into(), decode: |fields| Ok(Arc::new(fields.clone())), given: Some(schema) }
    }

    pub fn described(&self) -> Value {
        self.given.cloned().unwrap_or_else(|| super::of_settings(self.schema))
    }
}

/// A value that didn't decode, and the top-level key that holds it.
pub struct FieldError {
    pub key: Option<String>,
    pub message: String,
}

pub struct ManualSpec {
    pub package: &'static str,
    pub files: EmbeddedFiles,
}

/// One `impl` block, or one free function.
pub struct Block {
    pub owner: Option<TypeId>,
    pub location: Location,
    pub members: &'static [Member],
}

pub enum Member {
    Tool(&'static ToolSpec),
    Resource(&'static ResourceSpec),
    Template(&'static TemplateSpec),
    Prompt(fn(&Shared) -> Option<String>),
    Hook { event: TypeId, tools: Option<&'static str>, is_guard: bool, routine: RoutineSpec },
    Command { name: &'static str, description: &'static str, routine: RoutineSpec, completion: Option<CompletionSpec> },
    Transform { item: TypeId, run: fn(&Shared, &mut dyn Any) -> Result<()> },
    Contribute(RoutineSpec),
    Start { per_agent: bool, routine: RoutineSpec },
    Stop { per_agent: bool, routine: RoutineSpec },
    Connect(Constructor),
}

#[derive(Clone, Copy)]
pub struct RoutineSpec {
    /// A plain `fn`: its future is ready when first polled, and belongs on the blocking pool.
    pub blocking: bool,
    pub run: fn(Shared, Payload) -> BoxFuture<'static, Result<Payload>>,
}

#[derive(Clone, Copy)]
pub struct ParamSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub kind: ParamKind<'static>,
    pub flatten: bool,
    pub default: Option<ValueFn>,
    pub rules: &'static [(&'static str, ValueFn)],
}

impl ParamSpec {
    pub const EMPTY: Self =
        Self { name: "", description: "", kind: ParamKind::AMBIENT, flatten: false, default: None, rules: &[] };
}

pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub line: u32,
    pub params: &'static [ParamSpec],
    /// The schema of what is inside a `Result`, and of the return type itself.
    pub returns: [Option<SchemaFn>; 2],
    pub options: &'static [ToolOption],
    pub run: ToolFn,
}

pub struct ResourceSpec {
    pub uri: &'static str,
    pub mime: Option<&'static str>,
    pub reader: ToolSpec,
    pub completions: &'static [CompletionSpec],
}

pub struct TemplateSpec {
    pub reader: ToolSpec,
    pub completions: &'static [CompletionSpec],
}

/// Neither kind wraps the author's function in a future of its own, which would be compiled per tool.
#[derive(Clone, Copy)]
pub enum ToolFn {
    Blocking(fn(&Invocation) -> Outcome),
    Async(fn(&Invocation) -> Started<'_>),
}

pub enum ToolOption {
    Title(&'static str),
    ReadOnly,
    Destructive,
    DestructiveHint(bool),
    IdempotentHint(bool),
    OpenWorldHint(bool),
    Deferred,
    Concurrent,
    ConcurrentIf(JudgeFn<bool>),
    Exclusive,
    Scopes(&'static [&'static str]),
    SelfAsking,
    Replaces,
    Timeout(u64),
    Label(&'static str, Option<(&'static str, &'static str)>),
    Snippet(&'static str),
    Guidelines(&'static [&'static str]),
    Group(&'static str),
    NeedsSecret(&'static str),
    NeedsProgram(&'static str),
    NeedsFeature(&'static str),
    Approval,
    Preview(&'static str),
    PreviewBy(CallJudgeFn<String>),
    Filter(CallJudgeFn<Decision>),
    Covers(CallJudgeFn<Vec<String>>),
    DiffBy(CallJudgeFn<Vec<Diff>>),
    Expires(u64),
    OwnerOnly,
}

impl ToolSpec {
    #[inline]
    pub fn replaces(&self) -> bool {
        self.options.iter().any(|option| matches!(option, ToolOption::Replaces))
    }

    /// The tool, bound to an instance of its extension.
    #[inline]
    pub fn bind(&'static self, instance: &Shared) -> ToolDefinition {
        let returns = self.returns[0].or(self.returns[1]);
        let signature = Signature { params: self.params.into(), returns, ..Signature::default() };
        let body = Body::Linked(self.run, instance.clone());
        let mut tool = ToolDefinition::assemble(self.name.into(), self.description.trim().into(), signature, body);
        tool.blocking = matches!(self.run, ToolFn::Blocking(_));
        self.options.iter().fold(tool, |tool, option| option.apply(tool, instance))
    }
}

impl ResourceSpec {
    pub fn bind(&'static self, instance: &Shared) -> Resource {
        let mut resource = Resource::__read_by(self.uri.to_owned(), self.reader.bind(instance));
        for completion in self.completions {
            completion.add_to(&mut resource.completions, instance);
        }
        match self.mime {
            Some(mime) => resource.with_mime(mime),
            None => resource,
        }
    }
}

impl TemplateSpec {
    pub fn bind(&'static self, instance: &Shared) -> Template {
        let mut template = Template::__filled_by(self.reader.bind(instance));
        for completion in self.completions {
            completion.add_to(&mut template.completions, instance);
        }
        template
    }
}

impl ToolOption {
    #[inline]
    fn apply(&self, tool: ToolDefinition, instance: &Shared) -> ToolDefinition {
        let approve = |tool: ToolDefinition, edit: &dyn Fn(Approval) -> Approval| {
            let approval = edit(tool.approval().cloned().unwrap_or_default());
            tool.with_approval(approval)
        };
        let need = |tool: ToolDefinition, need: Need| {
            let needs = [tool.needs(), &[need]].concat();
            tool.with_needs(needs)
        };
        match *self {
            Self::Title(title) => tool.with_title(title),
            Self::ReadOnly => tool.with_read_only(true),
            Self::Destructive => tool.with_destructive(true),
            Self::DestructiveHint(hint) => tool.with_destructive_hint(hint),
            Self::IdempotentHint(hint) => tool.with_idempotent_hint(hint),
            Self::OpenWorldHint(hint) => tool.with_open_world_hint(hint),
            Self::Deferred => tool.with_deferred(true),
            Self::Concurrent => tool.with_concurrent(true),
            Self::ConcurrentIf(judge) => {
                let instance = instance.clone();
                tool.with_concurrent_if(move |args| judge(&instance, args).unwrap_or(false))
            }
            Self::Exclusive => tool.with_exclusive(true),
            Self::Scopes(scopes) => tool.with_scopes(scopes.iter().copied()),
            Self::SelfAsking => tool.with_self_asking(true),
            Self::Replaces => tool,
            Self::Timeout(millis) => tool.with_timeout(Duration::from_millis(millis)),
            Self::Label(line, None) => tool.with_label(Label::new(line)),
            Self::Label(line, Some((one, more))) => tool.with_label(Label::new(line).with_folded(one, more)),
            Self::Snippet(snippet) => tool.with_snippet(snippet),
            Self::Guidelines(lines) => tool.with_guidelines(lines.iter().copied()),
            Self::Group(group) => tool.with_group(group),
            Self::NeedsSecret(key) => need(tool, Need::Secret(key.into())),
            Self::NeedsProgram(name) => need(tool, Need::Program(name.into())),
            Self::NeedsFeature(name) => need(tool, Need::Feature(name.into())),
            Self::Approval => approve(tool, &|it| it),
            Self::Preview(preview) => approve(tool, &|it| it.with_preview(preview)),
            Self::PreviewBy(describe) => approve(tool.clone(), &|it| it.with_describing(bound(describe, &tool))),
            Self::Filter(filter) => approve(tool.clone(), &|it| it.with_deciding(bound(filter, &tool))),
            Self::Covers(covers) => approve(tool.clone(), &|it| it.with_covering(bound(covers, &tool))),
            Self::DiffBy(diff) => approve(tool.clone(), &|it| it.with_diffing(bound(diff, &tool))),
            Self::Expires(millis) => approve(tool, &|it| it.with_expires(Duration::from_millis(millis))),
            Self::OwnerOnly => approve(tool, &|it| it.with_owner_only(true)),
        }
    }
}

/// A judge keeps the tool that it was written for, as a transform may give its `Approval` to another.
fn bound<T>(judge: CallJudgeFn<T>, tool: &ToolDefinition) -> impl Fn(JudgedCall) -> Result<T> + Send + Sync + use<T> {
    let tool = Arc::new(tool.clone());
    move |judged| judge(&Judging::new(tool.clone(), judged))
}
