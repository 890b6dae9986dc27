//! The released paths of `helve-runtime`.

use std::future::Ready;
use std::io::Empty;

use helve::catalog::Instruction;
use helve_runtime::testing::Script;
use helve_runtime::{Answer, UserInterface};
use serde_json::Value;

use crate::bounds::*;

#[helve::extension]
struct Declared;

pub fn helve_runtime_root<Person: UserInterface>() {
    traits!(helve_runtime::Agent: Shareable, Clone, Debug);
    methods!(helve_runtime::Agent:
        folder(_), working_dir(_), owner(_), mode(_), catalog::<Instruction>(_), tools(_), generation(_), changed(_, _),
        events(_), connect_servers(_), server_status(_, _), connect(_, _), service::<Declared>(_), api::<u8>(_, _),
        reload(_, _), use_account(_, _, _), call(_, _, &str), session(_), sessions(_, _), transcript(_, _),
        delete_session(_, _), approvals(_, _), approve(_, _, _), deny(_, _, _), forget_grant(_, _, _), close(_),
        extensions(_), warnings(_));
    traits!(helve_runtime::AgentBuilder: Shareable);
    methods!(helve_runtime::AgentBuilder:
        folder(_, &str), working_dir(_, &str), purpose(_, _), settings(_, _), capabilities(_, _), config(_, &str, _),
        secrets(_, &str, _), mode(_, _), model(_, &str), account(_, &str), base_url(_, &str), plugin(_, &str),
        user_plugins(_, _), owner(_, &str), assume_yes(_, _), store(_, _), open(_));
    traits!(helve_runtime::Answer: Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq);
    variants!(helve_runtime::Answer: Once, Session, Always, No, Never, Defer, ..);
    traits!(helve_runtime::ApprovalRequest: Shareable, PanicSafe, Clone, Debug);
    methods!(helve_runtime::ApprovalRequest:
        tool(_), preview(_), args(_), participant(_), session(_), is_owner_only(_));
    methods!(dyn helve_runtime::Approver: decide(_, _));
    traits!(helve_runtime::Arguments<'static>: Shareable, PanicSafe, Clone, Debug);
    traits!(helve_runtime::CallBuilder<'static>: Shareable);
    methods!(helve_runtime::CallBuilder<'static>:
        participant(_, &str), approver(_, Answer), ui(_, Person), on_event(_, fn(helve_runtime::Event)), isolated(_));
    traits!(helve_runtime::Error: Shareable, PanicSafe, Clone, Debug, Display, StdError);
    methods!(helve_runtime::Error: kind(_));
    traits!(helve_runtime::ErrorKind: Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq);
    variants!(helve_runtime::ErrorKind: Configuration, NoModel, Usage, Model, Storage, Refused, Cancelled, Failed, ..);
    traits!(helve_runtime::Event: Shareable, PanicSafe, Clone, Debug, PartialEq, Serialize);
    variants!(helve_runtime::Event:
        RunStart, TurnStart, Text, Thinking, Retry, CallStart, Progress, Partial, CallEnd, TurnEnd, Message, Notice,
        RunEnd, ..);
    traits!(helve_runtime::Events: Shareable, PanicSafe, Debug);
    methods!(helve_runtime::Events: next(_), try_next(_));
    traits!(helve_runtime::ExtensionInfo: Shareable, PanicSafe, Clone, Debug, Serialize);
    methods!(helve_runtime::ExtensionInfo: name(_), description(_), is_active(_), is_enabled(_), reason(_));
    traits!(helve_runtime::Host: Shareable, Clone, Debug);
    methods!(helve_runtime::Host: builder(), agent(_), shutdown(_));
    traits!(helve_runtime::HostBuilder: Shareable, Default);
    methods!(helve_runtime::HostBuilder:
        extension::<Declared>(_), extension_named(_, &str), instance(_, Declared), no_extensions(_),
        prefix(_, &str, &str), exclude(_, &str, Vec<&str>), resource(_, u8), feature(_, &str), provider(_, _),
        contribute(_, _), approver(_, Answer), ui(_, Person), store(_, _), env(_, &str, &str), version(_, &str),
        build(_));
    traits!(helve_runtime::PendingApproval: Shareable, PanicSafe, Clone, Debug, Serialize);
    methods!(helve_runtime::PendingApproval: id(_), tool(_), args(_), preview(_), session(_), participant(_));
    traits!(helve_runtime::Purpose: Shareable, PanicSafe, Clone, Copy, Debug, Default, PartialEq, Eq);
    variants!(helve_runtime::Purpose: Listing, Single, LongRunning, ..);
    traits!(helve_runtime::Session: Shareable, Clone, Debug);
    methods!(helve_runtime::Session:
        run(_, &str), cancel(_), idle(_), events(_), set_mode(_, _), call(_, _, &str), command(_, _, _), compact(_),
        fork(_), transcript(_), close(_));
    traits!(helve_runtime::SessionBuilder: Shareable);
    methods!(helve_runtime::SessionBuilder:
        id(_, &str), participant(_, &str), data(_, u8), approver(_, Answer), ui(_, Person), default_session(_),
        unsaved(_), open(_));
    traits!(helve_runtime::SessionInfo: Shareable, PanicSafe, Clone, Debug, Serialize);
    methods!(helve_runtime::SessionInfo: id(_), name(_), participant(_), created(_), message_count(_), opening(_));
    traits!(helve_runtime::Transcript: Shareable, PanicSafe, Clone, Debug, Serialize);
    methods!(helve_runtime::Transcript: name(_), messages(_), usage(_), context_rows(_));
    methods!(dyn helve_runtime::UserInterface: ask(_, _), notify(_, _), status(_, _), is_present(_));
    #[cfg(feature = "cli")]
    function!(helve_runtime::main());
    #[cfg(feature = "cli")]
    function!(helve_runtime::main_with(_));
}

#[cfg(feature = "console")]
pub fn helve_runtime_console() {
    traits!(helve_runtime::console::Console: Shareable);
    methods!(helve_runtime::console::Console: bind(_, _), url(_), serve(_, Ready<()>));
}

pub fn helve_runtime_flow<Person: UserInterface>() {
    traits!(helve_runtime::flow::NodeEvent: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Serialize);
    methods!(helve_runtime::flow::NodeEvent: node(_), state(_), output(_));
    traits!(helve_runtime::flow::NodeState:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize);
    variants!(helve_runtime::flow::NodeState: Running, Done, Failed, Skipped, ..);
    traits!(helve_runtime::flow::Workflow: Shareable, PanicSafe, Clone, Debug);
    methods!(helve_runtime::flow::Workflow:
        mermaid(_), input_schema(_), into_tool(_), to_tool(_, _), read(&str), parse(_), name(_), description(_),
        check(_, _), run(_, _, _));
    traits!(helve_runtime::flow::WorkflowRun<'static>: Shareable);
    methods!(helve_runtime::flow::WorkflowRun<'static>:
        on_event(_, fn(helve_runtime::flow::NodeEvent)), participant(_, &str), approver(_, Answer), ui(_, Person));
}

#[cfg(feature = "mcp")]
pub fn helve_runtime_mcp() {
    #[cfg(feature = "http")]
    traits!(helve_runtime::mcp::Http: Shareable, PanicSafe);
    #[cfg(feature = "http")]
    methods!(helve_runtime::mcp::Http: bind(_, _), address(_), allow_host(_, &str), allow_origin(_, &str));
    traits!(helve_runtime::mcp::Server: Shareable);
    methods!(helve_runtime::mcp::Server:
        new(_, &str, &str), include(_, &str), resource(_, &str, &str), prompt(_, &str), sealing_key(_, &str),
        serve(_, _, Ready<()>));
    #[cfg(feature = "http")]
    methods!(helve_runtime::mcp::Server: serve_http(_, _, Ready<()>));
    traits!(helve_runtime::mcp::Streams: Send, Unpin);
    methods!(helve_runtime::mcp::Streams: new(Empty, Empty), claim_stdio());
}

pub fn helve_runtime_schema() {
    traits!(helve_runtime::schema::Lowered: Shareable, PanicSafe, Clone, Debug);
    methods!(helve_runtime::schema::Lowered: schema(_), is_strict(_), notes(_));
    function!(helve_runtime::schema::lower(_, _));
}

pub fn helve_runtime_store() {
    use helve_runtime::store::OpenLog as _;

    traits!(helve_runtime::store::FileStore: Shareable, PanicSafe, Clone, Debug);
    methods!(helve_runtime::store::FileStore: new(&str));
    methods!(dyn helve_runtime::store::Journal: append(_, _), set_aside(_, _));
    traits!(helve_runtime::store::MemoryStore: Shareable, Clone, Debug, Default);
    methods!(dyn helve_runtime::store::Store:
        open_log(_, _), read_log(_, _), logs(_), delete_log(_, _), put(_, _, _), get(_, _), keys(_, _), claim(_, _, _),
        remove(_, _));
}

pub fn helve_runtime_testing() {
    use helve_runtime::testing::json as _;

    traits!(helve_runtime::testing::Run: Shareable, PanicSafe, Debug);
    methods!(helve_runtime::testing::Run: reply(_), error(_), events(_), results(_));
    traits!(helve_runtime::testing::Script: Shareable, Clone, Debug, Default);
    methods!(helve_runtime::testing::Script:
        new(), say(_, &str), call(_, _, _), calls(_, Vec<(&str, Value)>), reply(_, _), fail(_, _), requests(_));
    traits!(helve_runtime::testing::TestAgent: Shareable);
    methods!(helve_runtime::testing::TestAgent: builder(), of::<Declared>(), agent_dir(_), conversation(_), run(_, _));
    traits!(helve_runtime::testing::TestAgentBuilder: Send, Unpin);
    methods!(helve_runtime::testing::TestAgentBuilder:
        host(_, fn(helve_runtime::HostBuilder) -> helve_runtime::HostBuilder),
        agent(_, fn(helve_runtime::AgentBuilder) -> helve_runtime::AgentBuilder), extension::<Declared>(_),
        extension_named(_, _), config(_, _, _), secrets(_, _, _), settings(_, _), capabilities(_, _), mode(_, _),
        answer(_, _), model(_, Script), purpose(_, _), folder(_, &str), start(_), try_start(_));
    function!(helve_runtime::testing::assert_manual(_, _));
}

pub fn other_traits() {
    use std::ops::Deref;

    use helve_runtime::store::{FileStore, MemoryStore, Store};

    traits!(Answer: helve_runtime::Approver);
    traits!(helve_runtime::Arguments<'static>: From<&'static str>, From<String>, From<Value>);
    traits!(helve_runtime::CallBuilder<'static>: IntoFuture<Output = helve::Output, IntoFuture: Send>);
    traits!(helve_runtime::Session: Deref<Target = helve::Session>);
    traits!(helve_runtime::flow::WorkflowRun<'static>: IntoFuture<IntoFuture: Send>);
    traits!(helve_runtime::testing::TestAgent: Deref<Target = helve_runtime::Agent>);
    traits!(Script: helve::model::Provider);
    traits!(FileStore: Store);
    traits!(MemoryStore: Store);
}
