//! The parts of a [`Contribution`], as the runtime reads them.

use std::any::{Any, TypeId};
use std::path::PathBuf;
use std::sync::Arc;

use super::{Member, Payload, RoutineSpec, Shared};
use crate::catalog::{Command, Item};
use crate::{BoxFuture, Contribution, Editor, FileTool, Label, Namespace, Result};

#[derive(Clone)]
pub enum Contributed {
    Item(Shared),
    /// An item that its catalog refuses, and why.
    Fault(String),
    Hook(HookSpec),
    Transform(Transform),
    Prompt(Arc<dyn Fn() -> Option<String> + Send + Sync>),
    Help(String),
    ReadOnly(String),
    SelfAsking(String),
    TrustHints(String),
    Label(String, Label),
    FileTool(FileTool),
    ReadOnlyFolder(PathBuf),
    ToolOnlyFolder(PathBuf, String),
    Api(String, Shared),
    Namespace(Namespace),
}

#[inline]
pub fn parts(contribution: Contribution) -> Vec<Contributed> {
    contribution.0
}

/// A member, bound to its instance.
#[derive(Clone)]
pub struct Routine {
    pub blocking: bool,
    pub run: Arc<dyn Fn(Payload) -> BoxFuture<'static, Result<Payload>> + Send + Sync>,
}

impl RoutineSpec {
    #[inline]
    pub fn bind(self, instance: &Shared) -> Routine {
        let instance = instance.clone();
        Routine { blocking: self.blocking, run: Arc::new(move |input| (self.run)(instance.clone(), input)) }
    }
}

#[derive(Clone)]
pub struct HookSpec {
    pub event: TypeId,
    pub tools: Option<String>,
    pub is_guard: bool,
    pub routine: Routine,
}

type EditAny = dyn Fn(&mut dyn Any) -> Result<()> + Send + Sync;

#[derive(Clone)]
pub struct Transform {
    pub item: TypeId,
    /// Takes the `Editor` of that item type.
    pub run: Arc<EditAny>,
}

impl Transform {
    pub fn new<T: Item>(edit: impl Fn(&mut Editor<T>) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { item: TypeId::of::<T>(), run: Arc::new(move |editor| editor.downcast_mut().map_or(Ok(()), &edit)) }
    }
}

/// What a catalog is replayed for.
#[derive(Clone, Debug, Default)]
pub struct Occasion {
    pub is_run: bool,
    pub profile: Option<String>,
}

impl Member {
    /// What this member contributes, unless it belongs to the extension's life instead.
    #[inline]
    pub fn bind(&'static self, instance: &Shared) -> Option<Contributed> {
        let this = instance.clone();
        Some(match *self {
            Self::Tool(tool) => Contributed::Item(Arc::new(tool.bind(instance))),
            Self::Resource(resource) => Contributed::Item(Arc::new(resource.bind(instance))),
            Self::Template(template) => Contributed::Item(Arc::new(template.bind(instance))),
            Self::Prompt(text) => Contributed::Prompt(Arc::new(move || text(&this))),
            Self::Hook { event, tools, is_guard, routine } => Contributed::Hook(HookSpec {
                event,
                tools: tools.map(String::from),
                is_guard,
                routine: routine.bind(instance),
            }),
            Self::Command { name, description, routine, completion } => Contributed::Item(Arc::new(Command {
                name: name.into(),
                description: description.trim().into(),
                routine: routine.bind(instance),
                completions: completion.map(|completion| completion.alone(instance)).unwrap_or_default(),
            })),
            Self::Transform { item, run } => {
                Contributed::Transform(Transform { item, run: Arc::new(move |editor| run(&this, editor)) })
            }
            Self::Contribute(_) | Self::Start { .. } | Self::Stop { .. } | Self::Connect(_) => return None,
        })
    }
}
