//! Takes the editor's requests, in the order in which they come.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, CancelNotification, CloseSessionRequest, CloseSessionResponse, Implementation,
    InitializeRequest, InitializeResponse, ListSessionsRequest, ListSessionsResponse, LoadSessionRequest,
    LoadSessionResponse, McpCapabilities, McpServer, NewSessionRequest, NewSessionResponse, PromptCapabilities,
    PromptRequest, ResumeSessionRequest, ResumeSessionResponse, SessionCapabilities, SessionCloseCapabilities,
    SessionId, SessionInfo, SessionListCapabilities, SessionResumeCapabilities, SetSessionModeRequest,
    SetSessionModeResponse,
};
use agent_client_protocol::{Error, JsonRpcRequest, Responder, V1, on_receive_notification, on_receive_request};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::errors::{error_of, invalid, unknown_session};
use super::thread::{OpenThread, Order, Thread};
use super::transport;
use super::updates::Editor;
use super::workspaces::Workspaces;
use crate::cli::exit::{Exit, Outcome};
use crate::cli::folder::program_name;
use crate::cli::setup::Setup;
use crate::cli::{last_session, screen};

const SESSIONS_IN_A_PAGE: usize = 100;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Instead, print the entry for Zed's settings
    #[arg(long)]
    print_config: bool,
}

type Answerer<R> = Responder<<R as JsonRpcRequest>::Response, V1>;

#[expect(clippy::large_enum_variant, reason = "a person makes these, one at a time")]
enum Incoming {
    Initialize(InitializeRequest, Answerer<InitializeRequest>),
    New(NewSessionRequest, Answerer<NewSessionRequest>),
    Load(LoadSessionRequest, Answerer<LoadSessionRequest>),
    Resume(ResumeSessionRequest, Answerer<ResumeSessionRequest>),
    List(ListSessionsRequest, Answerer<ListSessionsRequest>),
    Close(CloseSessionRequest, Answerer<CloseSessionRequest>),
    SetMode(SetSessionModeRequest, Answerer<SetSessionModeRequest>),
    Prompt(PromptRequest, Answerer<PromptRequest>),
    Cancel(CancelNotification),
}

pub(in crate::cli) async fn run(setup: &Setup, Arguments { print_config }: Arguments) -> Outcome {
    if print_config {
        let mut words = [vec!["acp".to_owned()], setup.options.to_words()?].concat();
        words.extend(setup.options.yes.then(|| "--yes".to_owned()));
        let mut entry = helve_mcp::__private::stdio_entry(&words)?;
        (entry["type"], entry["env"]) = ("custom".into(), json!({}));
        screen::json(&json!({ "agent_servers": { program_name(): entry } }));
        return Ok(());
    }
    let (send, incoming) = unbounded_channel();
    // A handler holds up the connection while it runs, so each only passes its request on.
    macro_rules! passing_on {
        ($builder:expr, $($variant:ident),*) => {
            $builder$(.on_receive_request(
                {
                    let send = send.clone();
                    async move |request, responder, _| {
                        send.send(Incoming::$variant(request, responder)).map_err(|_| Error::internal_error())
                    }
                },
                on_receive_request!(),
            ))*
        };
    }
    let builder = agent_client_protocol::Agent.v1().name(program_name());
    let served = passing_on!(builder, Initialize, New, Load, Resume, List, Close, SetMode, Prompt)
        .on_receive_notification(
            async move |cancel, _| send.send(Incoming::Cancel(cancel)).map_err(|_| Error::internal_error()),
            on_receive_notification!(),
        )
        .connect_with(transport::claim()?, async |editor| {
            let workspaces = Workspaces::new(setup);
            Server { setup, editor, workspaces, threads: HashMap::new(), has_forms: false }.serve(incoming).await
        });
    served.await.map_err(|error| Exit::failed(format_args!("the connection to the editor failed: {error}")))
}

struct Server<'a> {
    setup: &'a Setup,
    editor: Editor,
    workspaces: Workspaces<'a>,
    threads: HashMap<SessionId, OpenThread>,
    /// Whether the editor can show a form.
    has_forms: bool,
}

impl Server<'_> {
    async fn serve(mut self, mut incoming: UnboundedReceiver<Incoming>) -> Result<(), Error> {
        loop {
            tokio::select! {
                biased;
                Some(message) = incoming.recv() => self.take(message).await?,
                () = self.editor.incoming_closed() => break,
            }
        }
        for (_, thread) in self.threads {
            thread.close().await;
        }
        Ok(())
    }

    async fn take(&mut self, message: Incoming) -> Result<(), Error> {
        match message {
            Incoming::Initialize(request, responder) => responder.respond(self.initialize(&request)),
            Incoming::New(request, responder) => match self.open(&request.cwd, &request.mcp_servers, None).await {
                Ok(thread) => {
                    // First, as an editor drops the updates of a session that it doesn't know yet.
                    responder.respond(NewSessionResponse::new(thread.id()).modes(thread.modes()))?;
                    self.start(thread)
                }
                Err(error) => responder.respond_with_error(error),
            },
            Incoming::Load(LoadSessionRequest { cwd, mcp_servers, session_id, .. }, responder) => {
                let opened = self.open(&cwd, &mcp_servers, Some(&session_id)).await;
                let opened = opened.inspect(Thread::replay);
                responder
                    .respond_with_result(answer(&opened, |thread| LoadSessionResponse::new().modes(thread.modes())))?;
                opened.map_or(Ok(()), |thread| self.start(thread))
            }
            Incoming::Resume(ResumeSessionRequest { cwd, mcp_servers, session_id, .. }, responder) => {
                let opened = self.open(&cwd, &mcp_servers, Some(&session_id)).await;
                responder.respond_with_result(answer(&opened, |thread| {
                    ResumeSessionResponse::new().modes(thread.modes())
                }))?;
                opened.map_or(Ok(()), |thread| self.start(thread))
            }
            Incoming::List(request, responder) => responder.respond_with_result(self.list(request).await),
            Incoming::Close(request, responder) => match self.threads.remove(&request.session_id) {
                Some(thread) => {
                    thread.close().await;
                    responder.respond(CloseSessionResponse::new())
                }
                None => responder.respond_with_error(unknown_session(&request.session_id)),
            },
            Incoming::SetMode(request, responder) => responder.respond_with_result(self.set_mode(request)),
            Incoming::Prompt(request, responder) => match self.thread(&request.session_id) {
                Ok(thread) => thread.order(Order::Prompt(request.prompt, Box::new(responder))),
                Err(error) => responder.respond_with_error(error),
            },
            Incoming::Cancel(cancel) => self.thread(&cancel.session_id).map_or(Ok(()), |it| it.order(Order::Cancel)),
        }
    }

    fn initialize(&mut self, request: &InitializeRequest) -> InitializeResponse {
        self.has_forms = request.client_capabilities.elicitation.as_ref().is_some_and(|it| it.form.is_some());
        let sessions = SessionCapabilities::new()
            .list(SessionListCapabilities::new())
            .resume(SessionResumeCapabilities::new())
            .close(SessionCloseCapabilities::new());
        let capabilities = AgentCapabilities::new()
            .load_session(true)
            .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
            .mcp_capabilities(McpCapabilities::new().http(cfg!(feature = "http")))
            .session_capabilities(sessions);
        let about = Implementation::new(program_name(), self.setup.host.version().unwrap_or("unknown"));
        InitializeResponse::new(ProtocolVersion::V1).agent_capabilities(capabilities).agent_info(about)
    }

    async fn open(&mut self, folder: &Path, servers: &[McpServer], id: Option<&SessionId>) -> Result<Thread, Error> {
        let agent = self.workspaces.agent(folder, Some(servers)).await.map_err(|exit| invalid(exit.message()))?;
        if let Some(id) = id {
            match self.threads.remove(id) {
                Some(earlier) => earlier.close().await,
                None => drop(agent.transcript(&id.0).await.map_err(|error| error_of(&error))?),
            }
        }
        let problems = self.workspaces.problems(&agent);
        let opened = Thread::open(agent, id, self.editor.clone(), self.has_forms, problems).await;
        opened.map_err(|error| error_of(&error))
    }

    fn start(&mut self, thread: Thread) -> Result<(), Error> {
        self.threads.insert(thread.id(), thread.start());
        Ok(())
    }

    fn thread(&self, id: &SessionId) -> Result<&OpenThread, Error> {
        self.threads.get(id).ok_or_else(|| unknown_session(id))
    }

    fn set_mode(&self, request: SetSessionModeRequest) -> Result<SetSessionModeResponse, Error> {
        let mode = request.mode_id.0.parse().map_err(|error: helve::Error| invalid(&error.to_string()))?;
        self.thread(&request.session_id)?.set_mode(mode);
        Ok(SetSessionModeResponse::new())
    }

    async fn list(&mut self, request: ListSessionsRequest) -> Result<ListSessionsResponse, Error> {
        let here = || std::env::current_dir().map_err(Error::into_internal_error);
        let folder: PathBuf = request.cwd.clone().map_or_else(here, Ok)?;
        let agent = self.workspaces.agent(&folder, None).await.map_err(|exit| invalid(exit.message()))?;
        let mut all = last_session::own_sessions(&agent).await.map_err(|error| error_of(&error))?;
        all.retain(|info| request.cwd.is_none() || last_session::is_from(info, &folder));
        let first = match &request.cursor {
            Some(id) => all.iter().position(|info| info.id() == id).ok_or_else(|| invalid("that cursor has lapsed"))?,
            None => 0,
        };
        let row = |info: &crate::SessionInfo| {
            let title = screen::one_line(info.name().unwrap_or(info.opening()));
            let started = humantime::format_rfc3339_seconds(info.created()).to_string();
            SessionInfo::new(info.id().to_owned(), info.working_dir().unwrap_or(&folder))
                .title(title)
                .updated_at(started)
        };
        let page = ListSessionsResponse::new(all[first..].iter().take(SESSIONS_IN_A_PAGE).map(row).collect());
        Ok(page.next_cursor(all.get(first + SESSIONS_IN_A_PAGE).map(|next| next.id().to_owned())))
    }
}

fn answer<T>(opened: &Result<Thread, Error>, response: impl FnOnce(&Thread) -> T) -> Result<T, Error> {
    opened.as_ref().map(response).map_err(Error::clone)
}
