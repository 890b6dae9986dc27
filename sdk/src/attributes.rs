//! The macros, documented here so that their examples compile.

/// Makes a function, or a method in an [`extension`] block, a tool.
///
/// The doc comment is the description and the signature is the schema. A parameter is any
/// `Deserialize + JsonSchema` type or a reference to one, `&str`, `&[T]`,
/// [`ReadPath`](crate::ReadPath), [`WritePath`](crate::WritePath), or [`&Call`](crate::Call). A tool
/// returns text, `()`, any `Serialize` value, an [`Output`](crate::Output), or a `Result` of one with
/// any displayable error, which is shown with its causes. A plain `fn` runs on the blocking pool.
///
/// ```
/// use helve::prelude::*;
///
/// /// Repeats a word.
/// #[tool(read_only, concurrent, label = "Repeating {word}")]
/// fn repeat(
///     /// The word to repeat.
///     word: &str,
///     #[arg(default = 2, min = 1, max = 10)] times: usize,
/// ) -> String {
///     word.repeat(times)
/// }
/// ```
///
/// | Key | Meaning |
/// |---|---|
/// | `name`, `title`, `description` | Replace the function's name and doc comment; give a name for people |
/// | `read_only`, `destructive` | Runs in plan mode; needs approval |
/// | `concurrent`, `concurrent = method` | May run beside its session's other calls; the method takes [`&Args`](crate::Args) |
/// | `exclusive` | One of the instance's exclusive calls runs at a time, whoever makes them |
/// | `scopes = ["orders:write"]` | Only for an [`Identity`](crate::Identity) that has them all |
/// | `hints(destructive, idempotent, open_world = false)` | What MCP clients are told. No hint adds or lifts a gate |
/// | `deferred` | Left out of a model's requests; the model looks it up with `find_tools` |
/// | `self_asking` | Asks the person itself, so interactive mode doesn't |
/// | `replaces` | Takes the place of another extension's tool of this name |
/// | `timeout = "30s"` | Replaces the agent's time limit |
/// | `label = "Reading {path}"`, `folded = ["read {n} file", "read {n} files"]` | How calls are shown |
/// | `snippet`, `guidelines = […]` | Prompt text, present while the tool is offered |
/// | `group` | A heading in listings |
/// | `needs(secret = "…", program = "…", feature = "…")` | Locks the tool while one is missing |
/// | `approval`, `approval(preview, filter, covers, diff, expires, approver)` | See [`Approval`](crate::Approval) |
///
/// `#[arg(…)]` on a parameter takes `default`, `min`, `max`, `min_len`, `max_len`, `pattern`,
/// `rename` and `flatten`.
pub use helve_macros::tool;

/// Makes a function a [`Resource`](crate::catalog::Resource): data that is read at an address.
///
/// The address is an RFC 6570 template, and its variables are the function's parameters. The function returns text, a
/// `Vec<u8>`, an [`Output`](crate::Output) or any `Serialize` value; an `Option` of one, where `None` is "not found";
/// or a `Result` of either. It may also take the [`&Call`](crate::Call).
///
/// ```
/// use helve::prelude::*;
///
/// /// The capital of a country.
/// #[resource(uri = "capitals://{country}", mime = "text/plain")]
/// fn capital(#[arg(complete = countries)] country: &str) -> Option<&'static str> {
///     (country == "norway").then_some("Oslo")
/// }
///
/// fn countries() -> Vec<&'static str> {
///     vec!["norway"]
/// }
/// ```
///
/// It takes `uri` and `mime`, and as a [`tool`] does, `name`, `title`, `description`, `scopes` and `timeout`.
///
/// `#[arg(complete = function)]` suggests values while a person types. The function may be `async`, and returns a list
/// or a `Result` of one. It may take `&self`, the text so far (`&str`), the other arguments ([`&Args`](crate::Args))
/// and the `&Call`. If it doesn't take the text, those of its values that start with the text are suggested.
pub use helve_macros::resource;

/// Makes a function a [`Template`](crate::catalog::Template): an MCP prompt, and a slash command in a chat.
///
/// Its parameters are those of a [`tool`], and can be completed as those of a [`resource`] are. It returns text, a
/// [`Message`](crate::model::Message) or a `Vec` of them, an [`Output`](crate::Output), or a `Result` of one.
///
/// ```
/// use helve::prelude::*;
///
/// /// Asks for a review.
/// #[template]
/// fn review(topic: &str, #[arg(default = 3)] points: u8) -> String {
///     format!("Review {topic}. Give at most {points} points.")
/// }
/// ```
///
/// It takes `name`, `title`, `description`, `scopes` and `timeout`.
pub use helve_macros::template;

/// Declares an extension on a type, or adds members to it on any number of `impl` blocks.
///
/// On the type it takes `name` (by default the type's name in kebab case), `provides = […]`,
/// `requires = […]` and `required`. A type with fields needs a [`create`] function.
///
/// ```
/// use helve::prelude::*;
///
/// /// Tells the time.
/// #[extension(provides = ["time"])]
/// pub struct Clock;
///
/// #[extension]
/// impl Clock {
///     /// Seconds since 1970.
///     #[tool(read_only)]
///     fn now(&self) -> Result<u64> {
///         Ok(std::time::UNIX_EPOCH.elapsed()?.as_secs())
///     }
/// }
/// ```
pub use helve_macros::extension;

/// Builds an agent's instance of the extension, from a [`Context`](crate::Context) or from nothing.
///
/// ```
/// use helve::prelude::*;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Config {
///     /// What to say first.
///     greeting: String,
/// }
///
/// /// Greets people.
/// #[extension]
/// struct Greeter(String);
///
/// #[extension]
/// impl Greeter {
///     #[create]
///     fn new(cx: Context<Config>) -> Self {
///         Self(cx.config().greeting.clone())
///     }
/// }
/// ```
pub use helve_macros::create;

/// Text that the model is always told: a `String`, a `&str` or an `Option` of one.
///
/// It is read at the start of each run. Keep it the same between runs, so that providers' caches work.
/// What MCP calls a prompt, which a person picks and gives arguments, is a [`template`].
///
/// ```
/// #[helve::prompt]
/// fn units() -> &'static str {
///     "Give lengths in metres."
/// }
/// ```
pub use helve_macros::prompt;

/// Runs on one of the [`events`](crate::events), picked by the parameter's type.
///
/// `tool = "notes_*"` narrows a tool event to the names that match.
///
/// `guard` makes the hook fail closed. If it fails, or its extension is inactive, the call, run, compaction, fork or
/// session that it would have seen doesn't go on. A `BeforeTool` hook is always a guard.
///
/// ```
/// use helve::prelude::*;
///
/// #[hook(tool = "deploy")]
/// fn not_production(event: &mut BeforeTool) -> Result<()> {
///     if event.arg::<&str>("target")? == "production" {
///         event.block("production is deployed by the release job");
///     }
///     Ok(())
/// }
/// ```
pub use helve_macros::hook;

/// A slash command, named after the function unless `name` is given.
///
/// It may take the text after the command (`&str` or `String`) and the
/// [`&Session`](crate::Session), and returns what a tool may.
///
/// ```
/// use helve::prelude::*;
///
/// /// Names this conversation.
/// #[command]
/// fn title(text: &str, session: &Session) {
///     session.set_name(text);
/// }
/// ```
pub use helve_macros::command;

/// Edits the catalog that the [`Editor`](crate::Editor)'s item type picks.
///
/// A transform may replay at any time, so it must have no other effect, and can't be `async`.
///
/// ```
/// use helve::prelude::*;
///
/// #[transform]
/// fn no_deleting(tools: &mut Editor<ToolDefinition>) {
///     tools.remove("notes_delete");
/// }
/// ```
pub use helve_macros::transform;

/// Returns a [`Contribution`](crate::Contribution) for what is only known at run time.
///
/// ```
/// use helve::prelude::*;
///
/// #[contribute]
/// fn files() -> Contribution {
///     Contribution::new().file_tools([helve::FileTool::Read, helve::FileTool::Grep])
/// }
/// ```
pub use helve_macros::contribute;

/// Runs before the extension is used: per agent with `&self` or `self: Arc<Self>`, else once per host.
///
/// It doesn't run for a mere listing. An error leaves the extension inactive.
///
/// ```
/// #[helve::start]
/// fn needs_a_home() -> helve::Result<()> {
///     std::env::home_dir().ok_or("there is no home folder")?;
///     Ok(())
/// }
/// ```
pub use helve_macros::start;

/// The counterpart of [`start`]. An instance is stopped once its calls have finished.
///
/// ```
/// #[helve::stop]
/// fn goodbye() {
///     eprintln!("stopping");
/// }
/// ```
pub use helve_macros::stop;

/// Checks credentials and reports what they reach. It needs no instance.
///
/// ```
/// use helve::prelude::*;
///
/// #[connect]
/// async fn connect(_: Context) -> Result<Connection> {
///     Ok(Connection::ok("signed in").with_item("channel", "C1", "general"))
/// }
/// ```
pub use helve_macros::connect;

/// Embeds the package's `manual/` folder. Write `helve::manual!();` once in a package.
pub use helve_macros::manual;

/// Embeds a plugin folder, given relative to the package, as a [`Plugin`](crate::catalog::Plugin).
pub use helve_macros::plugin;
