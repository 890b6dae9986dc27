//! An agent for tests, in folders of its own.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use helve::catalog::{Model, ProviderDefinition};
use helve::model::Provider;
use helve::{Extension, Mode};
use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::OnceCell;

use crate::{Agent, AgentBuilder, Answer, Error, ErrorKind, Event, Host, HostBuilder, Purpose, Session};

/// An [`Agent`] with temporary folders, and one session for [`run`](Self::run).
///
/// A test that called a tool's method would miss its schema, its hooks and its approval. Through this, a call takes
/// the way that a model's does. It dereferences to the [`Agent`], and its folders are removed when it is dropped.
/// The [module's page](super) has an example.
pub struct TestAgent {
    agent: Agent,
    session: OnceCell<Session>,
    agent_dir: PathBuf,
    _folders: TempDir,
}

type Step = Box<dyn FnOnce(AgentBuilder) -> AgentBuilder + Send>;

/// Describes a [`TestAgent`]. It has every linked extension, unless some are chosen.
///
/// ```
/// use helve_runtime::Answer;
/// use helve_runtime::testing::{Script, TestAgent, json};
///
/// # #[tokio::main] async fn main() {
/// let model = Script::new().call("write", json!({"path": "a.txt", "content": "hi"})).say("Saved.");
/// let agent = TestAgent::builder().settings(json!({"file_tools": ["write"]})).model(model).answer(Answer::Once);
/// let agent = agent.start().await;
///
/// assert_eq!(agent.run("Save a greeting.").await.reply(), "Saved.");
/// assert_eq!(std::fs::read_to_string(agent.working_dir().join("a.txt")).unwrap(), "hi");
/// # }
/// ```
#[must_use]
pub struct TestAgentBuilder {
    host: HostBuilder,
    steps: Vec<Step>,
}

/// How a run went.
#[derive(Debug)]
pub struct Run {
    ended: Result<String, Error>,
    events: Vec<Event>,
    /// Why extensions were inactive, which is often why a run went otherwise than a test expects.
    inactive: Vec<String>,
}

impl TestAgent {
    /// Starts describing one.
    pub fn builder() -> TestAgentBuilder {
        TestAgentBuilder { host: Host::builder(), steps: Vec::new() }
    }

    /// An agent with just this extension and no settings.
    pub async fn of<T: Extension>() -> Self {
        Self::builder().extension::<T>().start().await
    }

    /// The agent's folder.
    pub fn agent_dir(&self) -> &Path {
        &self.agent_dir
    }

    /// The session of [`run`](Self::run), which also receives deliveries. Panics if it can't be opened.
    pub async fn conversation(&self) -> &Session {
        let open =
            || async { self.agent.session().default_session().open().await.unwrap_or_else(|error| panic!("{error}")) };
        self.session.get_or_init(open).await
    }

    /// Sends a message in the one session, and waits for the run to end.
    pub async fn run(&self, prompt: &str) -> Run {
        let session = self.conversation().await;
        let mut events = session.events();
        let ended = session.run(prompt).await;
        Run { ended, events: std::iter::from_fn(|| events.try_next()).collect(), inactive: self.inactive() }
    }

    /// A sentence for each extension that is switched on and has no instance.
    fn inactive(&self) -> Vec<String> {
        let extensions = self.extensions().into_iter().filter(|extension| extension.is_switched_on);
        extensions
            .filter_map(|it| Some(format!("the extension `{}` is inactive: {}", it.name(), it.reason()?)))
            .collect()
    }
}

impl Deref for TestAgent {
    type Target = Agent;

    fn deref(&self) -> &Agent {
        &self.agent
    }
}

impl TestAgentBuilder {
    /// Does to the host whatever a program could.
    pub fn host(mut self, describe: impl FnOnce(HostBuilder) -> HostBuilder) -> Self {
        self.host = describe(self.host);
        self
    }

    /// Does to the agent whatever a program could.
    pub fn agent(mut self, describe: impl FnOnce(AgentBuilder) -> AgentBuilder + Send + 'static) -> Self {
        self.steps.push(Box::new(describe));
        self
    }

    /// Chooses the extension of this type.
    pub fn extension<T: Extension>(self) -> Self {
        self.host(HostBuilder::extension::<T>)
    }

    /// Chooses the extension of this name.
    pub fn extension_named(self, extension: &str) -> Self {
        self.host(|host| host.extension_named(extension))
    }

    /// Gives an extension the settings that its `config.json` would hold, with no file to write.
    ///
    /// ```no_run
    /// # use helve_runtime::testing::{TestAgent, json};
    /// # async fn test() {
    /// let agent = TestAgent::builder()
    ///     .extension_named("forecast")
    ///     .config("forecast", json!({"city": "Oslo"}))
    ///     .secrets("forecast", json!({"api_token": "only-for-this-test"}))
    ///     .start()
    ///     .await;
    /// # }
    /// ```
    pub fn config(self, extension: &str, config: Value) -> Self {
        let extension = extension.to_owned();
        self.agent(|agent| agent.config(extension, config))
    }

    /// Gives an extension the secrets that its `secrets.json` would hold. They are redacted as real ones are.
    pub fn secrets(self, extension: &str, secrets: Value) -> Self {
        let extension = extension.to_owned();
        self.agent(|agent| agent.secrets(extension, secrets))
    }

    /// Gives the agent's own settings, such as its instructions and limits, as `agent.json` would hold them.
    ///
    /// ```no_run
    /// # use helve_runtime::testing::{TestAgent, json};
    /// # async fn test() {
    /// let agent = TestAgent::builder().settings(json!({"instructions": "Answer in French."})).start().await;
    /// # }
    /// ```
    pub fn settings(self, settings: Value) -> Self {
        self.agent(|agent| agent.settings(settings))
    }

    /// Gives the operator's policy as `capabilities.json` would hold it, to test an extension that is restricted.
    ///
    /// ```no_run
    /// # use helve_runtime::testing::{TestAgent, json};
    /// # async fn test() {
    /// let policy = json!({"extensions": {"forecast": {"enabled": false}}});
    /// let agent = TestAgent::builder().capabilities(policy).start().await;
    /// # }
    /// ```
    pub fn capabilities(self, capabilities: Value) -> Self {
        self.agent(|agent| agent.capabilities(capabilities))
    }

    /// Sets how much the agent may do without asking.
    pub fn mode(self, mode: Mode) -> Self {
        self.agent(move |agent| agent.mode(mode))
    }

    /// Gives this answer to every approval. Otherwise there is nobody to ask.
    pub fn answer(self, answer: Answer) -> Self {
        self.host(|host| host.approver(answer))
    }

    /// Uses this model, usually a [`Script`](super::Script), as `script/model`.
    pub fn model(self, model: impl Provider) -> Self {
        let provider = ProviderDefinition::custom("script", model).with_models([Model::new("model")]);
        self.host(|host| host.provider(provider)).agent(|agent| agent.model("script/model"))
    }

    /// Background tasks and live reload need [`Purpose::LongRunning`]. The default is [`Purpose::Single`].
    pub fn purpose(self, purpose: Purpose) -> Self {
        self.agent(move |agent| agent.purpose(purpose))
    }

    /// Uses this as the agent's folder, to test what a restart finds there.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        let folder: PathBuf = folder.into();
        self.agent(|agent| agent.folder(folder))
    }

    /// Opens the agent, and panics if that fails.
    ///
    /// An extension that can't be created is no failure, so that a test can look at [`Agent::extensions`]. The reason
    /// is the result of a call to any of its tools. It is also printed, so it shows beside whichever assertion fails.
    pub async fn start(self) -> TestAgent {
        self.try_start().await.unwrap_or_else(|error| panic!("the agent didn't start: {error}"))
    }

    /// Like [`start`](Self::start), but it gives the error.
    pub async fn try_start(self) -> Result<TestAgent, Error> {
        let agent = self.open().await?;
        for sentence in agent.inactive() {
            // The test harness keeps what this macro prints, and shows it only if the test fails.
            eprintln!("note: {sentence}");
        }
        Ok(agent)
    }

    pub(super) async fn open(self) -> Result<TestAgent, Error> {
        let failed = |error: std::io::Error| {
            ErrorKind::Storage.because(format!("can't make a temporary folder: {error}")).with_source(error)
        };
        let folders = tempfile::tempdir().map_err(failed)?;
        let (own, working) = (folders.path().join("agent"), folders.path().join("work"));
        std::fs::create_dir(&own).and_then(|()| std::fs::create_dir(&working)).map_err(failed)?;
        let builder = match package_to_drop_in() {
            Some((name, folder)) => self.host.without_package(name).build()?.agent().extension_folder(folder),
            None => self.host.build()?.agent(),
        };
        let mut builder = builder.folder(&own).working_dir(working).purpose(Purpose::Single);
        for step in self.steps {
            builder = step(builder);
        }
        let agent = builder.open().await?;
        let agent_dir = agent.folder().map_or(own, Path::to_owned);
        Ok(TestAgent { agent, session: OnceCell::new(), agent_dir, _folders: folders })
    }
}

/// The name and folder of the package that cargo is testing, if its tests are to run with it dropped in.
fn package_to_drop_in() -> Option<(String, PathBuf)> {
    std::env::var_os("HELVE_TEST_DROPPED_IN").filter(|value| value == "1")?;
    Some((std::env::var("CARGO_PKG_NAME").ok()?, std::env::var_os("CARGO_MANIFEST_DIR")?.into()))
}

impl Run {
    /// What the model last said. Panics with the reason if the run failed.
    #[track_caller]
    pub fn reply(&self) -> &str {
        match &self.ended {
            Ok(reply) => reply,
            Err(error) => panic!("{}", [&[format!("the run failed: {error}")], &*self.inactive].concat().join("\n")),
        }
    }

    /// Why the run failed, if it did.
    pub fn error(&self) -> Option<&Error> {
        self.ended.as_ref().err()
    }

    /// All that happened, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The text of each call's result, in the order in which the calls ended.
    pub fn results(&self) -> Vec<&str> {
        let results = self.events.iter().filter_map(|event| match event {
            Event::CallEnd { text, .. } => Some(text.as_str()),
            _ => None,
        });
        results.collect()
    }
}
