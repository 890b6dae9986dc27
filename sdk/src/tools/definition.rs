use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;

use super::{Approval, Label, Port, PortType};
use crate::__private::{Access, Examiner, Invocation, ParamSpec, SchemaFn, Shared, ToolFn, ToolFuture};
use crate::{Args, Result, schema};

/// Something without which a tool is locked: listed with the reason, and not offered to the model.
///
/// `#[tool(needs(program = "git"))]` declares one, and this adds one to a tool that is built at run time:
///
/// ```
/// # fn guard(tool: helve::ToolDefinition) -> helve::ToolDefinition {
/// tool.with_needs([helve::Need::Program("git".into())])
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// The secret with this key, of the tool's extension.
    Secret(String),
    /// A program on the `PATH`.
    Program(String),
    /// A feature that the host declares.
    Feature(String),
}

/// A tool: its name, schema, rules and code. [`#[tool]`](crate::tool) makes one from a function.
///
/// ```
/// use helve::prelude::*;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Shout {
///     text: String,
/// }
///
/// let shout = ToolDefinition::new("shout", "Makes text loud.", |args: Shout, _| async move {
///     Ok(args.text.to_uppercase())
/// })
/// .with_read_only(true);
/// assert_eq!(shout.input_schema()["required"][0], "text");
/// ```
#[derive(Clone)]
pub struct ToolDefinition {
    pub(crate) name: Cow<'static, str>,
    pub(crate) description: Cow<'static, str>,
    pub(crate) signature: Arc<Signature>,
    pub(crate) body: Body,
    pub(crate) blocking: bool,
    uses_servers: bool,
    title: Option<String>,
    is_read_only: bool,
    is_destructive: bool,
    destructive_hint: Option<bool>,
    idempotent_hint: Option<bool>,
    open_world_hint: Option<bool>,
    is_deferred: bool,
    concurrent: Concurrency,
    is_exclusive: bool,
    scopes: Vec<String>,
    is_self_asking: bool,
    is_offered: bool,
    timeout: Option<Duration>,
    labels: Vec<Label>,
    snippet: Option<String>,
    guidelines: Vec<String>,
    group: Option<String>,
    needs: Vec<Need>,
    locked: Option<String>,
    approval: Option<Approval>,
}

opaque_debug!(ToolDefinition, name, description);

#[derive(Clone)]
enum Concurrency {
    Fixed(bool),
    PerInput(Arc<dyn Fn(&Args) -> bool + Send + Sync>),
}

#[derive(Clone)]
pub(crate) enum Body {
    Linked(ToolFn, Shared),
    Built(Arc<dyn for<'a> Fn(&'a Invocation) -> ToolFuture<'a> + Send + Sync>),
}

/// What goes in and out. Schemas are derived on first use, so a linked tool costs little until then.
#[derive(Default)]
pub(crate) struct Signature {
    pub(crate) params: Cow<'static, [ParamSpec]>,
    pub(crate) returns: Option<SchemaFn>,
    /// Set where the parameters are in another process.
    pub(crate) elsewhere: Option<Elsewhere>,
    pub(crate) input: OnceLock<schema::Input>,
    pub(crate) output: OnceLock<Option<Value>>,
    /// The runtime's compiled validator.
    pub(crate) compiled: OnceLock<Box<dyn Any + Send + Sync>>,
    /// Set with that.
    pub(crate) examiner: OnceLock<Examiner>,
}

/// What parameters tell beyond the schema that a model is shown.
#[derive(Clone)]
pub(crate) struct Elsewhere {
    enforced: Option<Value>,
    paths: Vec<(String, Access)>,
}

impl Signature {
    /// For a schema that was written by hand.
    pub(crate) fn given(schema: Value) -> Self {
        Self { input: OnceLock::from(schema::Input::given(schema)), ..Self::default() }
    }
}

impl ToolDefinition {
    pub(crate) fn assemble(
        name: Cow<'static, str>,
        description: Cow<'static, str>,
        signature: Signature,
        body: Body,
    ) -> Self {
        Self {
            name,
            description,
            signature: Arc::new(signature),
            body,
            blocking: false,
            uses_servers: false,
            title: None,
            is_read_only: false,
            is_destructive: false,
            destructive_hint: None,
            idempotent_hint: None,
            open_world_hint: None,
            is_deferred: false,
            concurrent: Concurrency::Fixed(false),
            is_exclusive: false,
            scopes: Vec::new(),
            is_self_asking: false,
            is_offered: true,
            timeout: None,
            labels: Vec::new(),
            snippet: None,
            guidelines: Vec::new(),
            group: None,
            needs: Vec::new(),
            locked: None,
            approval: None,
        }
    }

    properties! {
        /// The name that it is called by: at most 64 letters, digits, `_` and `-`.
        text name / with_name;
        /// What the model is told it does.
        text description / with_description;
        /// Its name for people.
        maybe_text title / with_title;
        /// Whether it changes nothing, and so may run in plan mode.
        copy is_read_only / with_read_only: bool;
        /// Whether it may destroy something, and so needs approval.
        copy is_destructive / with_destructive: bool;
        /// What MCP clients are told in the place of [`is_destructive`](Self::is_destructive). No hint adds or lifts a gate.
        maybe_copy destructive_hint / with_destructive_hint: bool;
        /// Tells MCP clients whether a second call with the same arguments changes nothing more.
        maybe_copy idempotent_hint / with_idempotent_hint: bool;
        /// Tells MCP clients whether it reaches beyond the server's own data, as a web search does.
        maybe_copy open_world_hint / with_open_world_hint: bool;
        /// Whether it is left out of a model's requests. The model finds it with `find_tools`, and calls it with `use_tool`.
        copy is_deferred / with_deferred: bool;
        /// Whether it waits for every other exclusive call of its extension's instance, whoever makes that.
        copy is_exclusive / with_exclusive: bool;
        /// The scopes that a caller needs, all of them, to see it and to call it.
        list scopes / with_scopes: String;
        /// Whether it asks the person itself.
        copy is_self_asking / with_self_asking: bool;
        /// Whether models and MCP clients get it. If not, it is still there for `call` and workflows.
        copy is_offered / with_offered: bool;
        /// Its time limit, unless the agent's applies.
        maybe_copy timeout / with_timeout: Duration;
        /// A line about it in the system prompt.
        maybe_text snippet / with_snippet;
        /// Rules for its use, in the system prompt.
        list guidelines / with_guidelines: String;
        /// Its heading in listings.
        maybe_text group / with_group;
        /// What it can't work without.
        list needs / with_needs: Need;
        /// Why it can't be called now, if it can't.
        maybe_text locked / with_locked;
        /// How its calls are approved, if it says.
        maybe approval / with_approval: Approval;
    }

    /// Removes its [`approval`](Self::approval).
    #[inline]
    #[must_use]
    pub fn without_approval(mut self) -> Self {
        self.approval = None;
        self
    }

    /// Whether a call with these arguments may run beside the others of its session.
    #[inline]
    pub fn is_concurrent(&self, args: &Args) -> bool {
        match &self.concurrent {
            Concurrency::Fixed(concurrent) => *concurrent,
            Concurrency::PerInput(judge) => judge(args),
        }
    }

    /// Says whether its calls may run beside others.
    #[inline]
    #[must_use]
    pub fn with_concurrent(mut self, concurrent: bool) -> Self {
        self.concurrent = Concurrency::Fixed(concurrent);
        self
    }

    /// Judges from each call's arguments whether it may run beside others.
    #[must_use]
    pub fn with_concurrent_if(mut self, judge: impl Fn(&Args) -> bool + Send + Sync + 'static) -> Self {
        self.concurrent = Concurrency::PerInput(Arc::new(judge));
        self
    }

    /// Its label in this language, or failing that in English.
    #[inline]
    pub fn label(&self, language: &str) -> Option<&Label> {
        let find = |language: &str| self.labels.iter().rfind(|label| label.language() == language);
        find(language).or_else(|| find("en"))
    }

    /// Sets its label for the label's language.
    #[inline]
    #[must_use]
    pub fn with_label(mut self, label: Label) -> Self {
        self.labels.push(label);
        self
    }

    /// The JSON Schema of its arguments.
    #[inline]
    pub fn input_schema(&self) -> &Value {
        &self.input().schema
    }

    /// The JSON Schema of its structured result. A tool that may return text or nothing has none.
    #[inline]
    pub fn output_schema(&self) -> Option<&Value> {
        self.returned().filter(|schema| schema::is_structured(schema))
    }

    /// Its inputs, as a workflow sees them.
    #[inline]
    pub fn input_ports(&self) -> Vec<Port<'_>> {
        Port::all_of(self.input_schema())
    }

    /// The type of its result, as a workflow sees it.
    #[inline]
    pub fn output_port(&self) -> PortType {
        self.returned().map_or(PortType::Any, PortType::of)
    }

    fn input(&self) -> &schema::Input {
        self.signature.input.get_or_init(|| schema::Input::derive(&self.signature.params))
    }

    fn returned(&self) -> Option<&Value> {
        self.signature.output.get_or_init(|| self.signature.returns.map(schema::of_result)).as_ref()
    }

    pub(crate) fn check_name(&self) -> Result<()> {
        if crate::__private::is_tool_name(&self.name) {
            return Ok(());
        }
        let rule = "use at most 64 letters, digits, `_` and `-`, and start with a letter or `_`";
        Err(format!("`{}` can't be a tool's name: {rule}", self.name).into())
    }

    /// Its input schema, with the inner objects of a derived one closed.
    #[doc(hidden)]
    #[inline]
    pub fn __enforced_schema(&self) -> Value {
        match &*self.signature.params {
            [] => self
                .signature
                .elsewhere
                .as_ref()
                .and_then(|it| it.enforced.as_ref())
                .unwrap_or(self.input_schema())
                .clone(),
            params => schema::Input::enforced(params),
        }
    }

    /// What is wrong with its declaration that the compiler couldn't see.
    #[doc(hidden)]
    #[inline]
    pub fn __faults(&self) -> &[String] {
        &self.input().faults
    }

    #[doc(hidden)]
    #[inline]
    pub fn __compiled(&self) -> &OnceLock<Box<dyn Any + Send + Sync>> {
        &self.signature.compiled
    }

    #[doc(hidden)]
    #[inline]
    pub fn __examiner(&self) -> &OnceLock<Examiner> {
        &self.signature.examiner
    }

    /// Whether its calls may run beside others, unless that depends on the arguments.
    #[doc(hidden)]
    #[inline]
    pub fn __fixed_concurrency(&self) -> Option<bool> {
        if let Concurrency::Fixed(concurrent) = self.concurrent { Some(concurrent) } else { None }
    }

    /// Whether it calls tools of MCP servers, which must then be connected before it is.
    #[doc(hidden)]
    #[inline]
    pub fn __uses_servers(&self) -> bool {
        self.uses_servers
    }

    #[doc(hidden)]
    #[inline]
    pub fn __with_servers(self, uses_servers: bool) -> Self {
        Self { uses_servers, ..self }
    }

    /// Its parameters, if each of its arguments belongs to one by name.
    #[doc(hidden)]
    #[inline]
    pub fn __named_params(&self) -> Option<&[ParamSpec]> {
        let params = &*self.signature.params;
        (matches!(self.body, Body::Linked(..)) && params.iter().all(|param| !param.flatten)).then_some(params)
    }

    /// The parameters of its Rust function, if it has one.
    #[doc(hidden)]
    #[inline]
    pub fn __params(&self) -> &[ParamSpec] {
        &self.signature.params
    }

    /// Whether the argument of this name is for the flattened parameter at this index.
    #[doc(hidden)]
    #[inline]
    pub fn __is_flattened_into(&self, index: usize, name: &str) -> bool {
        self.input().owners.gives(index, name)
    }

    /// The schema of all that it may return, structured or not.
    #[doc(hidden)]
    #[inline]
    pub fn __returned_schema(&self) -> Option<&Value> {
        self.signature.returns.and(self.returned())
    }

    /// The parameters that name files.
    #[doc(hidden)]
    #[inline]
    pub fn __paths(&self) -> impl Iterator<Item = (&str, Access)> {
        let elsewhere =
            self.signature.elsewhere.iter().flat_map(|it| &it.paths).map(|(name, access)| (&**name, *access));
        self.signature.params.iter().filter_map(|param| Some((param.name, param.kind.access?))).chain(elsewhere)
    }

    /// For a tool that was just made from a schema, and stands for one in another process.
    #[doc(hidden)]
    pub fn __standing_for(mut self, enforced: Option<Value>, paths: Vec<(String, Access)>) -> Self {
        let elsewhere = Some(Elsewhere { enforced, paths });
        self.signature = Arc::new(Signature { elsewhere, ..Signature::given(self.input_schema().clone()) });
        self
    }

    /// Whether both were built around the same closure.
    #[doc(hidden)]
    pub fn __has_body_of(&self, other: &Self) -> bool {
        matches!((&self.body, &other.body), (Body::Built(one), Body::Built(two)) if Arc::ptr_eq(one, two))
    }

    #[doc(hidden)]
    pub fn __labels(&self) -> &[Label] {
        &self.labels
    }

    /// The schema of what it returns, also where that is no structured value.
    #[doc(hidden)]
    pub fn __any_output_schema(&self) -> Option<&Value> {
        self.returned()
    }

    #[doc(hidden)]
    #[inline]
    pub fn __is_blocking(&self) -> bool {
        self.blocking
    }
}
