//! The released paths of `helve`.

use std::future::Ready;
use std::sync::Arc;

use helve::catalog::Instruction;
use helve::prelude::*;
use helve_runtime::testing::Script;
use serde_json::Value;

use crate::bounds::*;

pub fn helve_root() {
    use helve::{
        Args as _, BoxFuture as _, Extension as _, Result as _, command as _, connect as _, contribute as _,
        create as _, extension as _, hook as _, manual as _, plugin as _, prompt as _, start as _, stop as _,
        tool as _, transform as _,
    };

    traits!(helve::Approval: Shareable, Clone, Debug, Default);
    methods!(helve::Approval:
        new(), preview(_), with_preview(_, &str), expires(_), with_expires(_, _), is_owner_only(_),
        with_owner_only(_, _), with_preview_fn(_, fn(&Args) -> Result<String>),
        with_filter(_, fn(&Args) -> Result<Decision>));
    traits!(helve::Call: Shareable, Clone, Debug);
    methods!(helve::Call:
        id(_), participant(_), working_dir(_), is_cancelled(_), cancelled(_), progress(_, helve::Progress),
        partial(_, &str), staging_in(_), staging_out(_), ui(_), session(_), run_program(_, _), spawn_agent(_, _, _));
    traits!(helve::Connection: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Serialize);
    methods!(helve::Connection: ok(&str), failed(&str), with_item(_, &str, &str, &str), is_ok(_), message(_), items(_));
    traits!(helve::Content: Shareable, PanicSafe, Clone, Debug, PartialEq);
    variants!(helve::Content: Text, Image, Audio, Resource, Blob, Link, ..);
    traits!(helve::Context<(), ()>: Shareable, Debug);
    methods!(helve::Context<(), ()>:
        config(_), secrets(_), private_dir(_), shared_dir(_), lock_private_dir(_), not_set_up(_, &str),
        resource::<u8>(_), handle(_), live_config(_));
    traits!(helve::Contribution: Shareable, Clone, Debug, Default);
    methods!(helve::Contribution:
        new(), item(_, Instruction), tool(_, _), presets(_, &[helve::Preset<u8>]), command(_, _), mcp_server(_, _),
        hook(_, _), transform(_, fn(&mut Editor<Instruction>) -> Result<()>), prompt(_, &str), help(_, &str),
        read_only_tools(_, Vec<&str>), self_asking_tools(_, Vec<&str>), read_only_hint_servers(_, Vec<&str>),
        label(_, &str, _), file_tools(_, Vec<helve::FileTool>), read_only_folder(_, &str),
        tool_only_folder(_, &str, &str), api(_, &str, u8), namespace(_, _));
    traits!(helve::Decision: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq);
    variants!(helve::Decision: Run, Ask, Block, ..);
    traits!(helve::Delivery: Shareable, Debug);
    methods!(helve::Delivery: reply_to(_, &str), timing(_, _));
    traits!(helve::Editor<Instruction>: Shareable, Debug);
    methods!(helve::Editor<Instruction>:
        list(_), get(_, _), origin(_, _), add(_, _), update(_, _, fn(Instruction) -> Instruction), remove(_, _));
    methods!(helve::Editor<ToolDefinition>: is_run(_), profile(_));
    methods!(helve::Editor<helve::catalog::Model>: default_item(_), set_default(_, &str));
    methods!(helve::Editor<helve::catalog::Profile>: default_item(_), set_default(_, &str));
    traits!(helve::Engine<u8>: Shareable, PanicSafe, Debug);
    methods!(helve::Engine<u8>: new(_, _), preset(_, _, _, _, _, _, _));
    traits!(helve::Error: Shareable, Debug, Display);
    methods!(helve::Error: msg(&str), downcast_ref::<std::fmt::Error>(_), into_inner(_));
    traits!(helve::Failure:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::Failure: UnknownTool, BadArguments, Refused, Pending, Failed, Panicked, TimedOut, Cancelled, ..);
    let _ = <helve::Failure>::ALL;
    methods!(helve::Failure: name(_));
    traits!(helve::FileTool:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::FileTool: Read, Write, Edit, Glob, Grep, ..);
    let _ = <helve::FileTool>::ALL;
    methods!(helve::FileTool: name(_));
    traits!(helve::Handle: Shareable, Clone, Debug);
    methods!(helve::Handle:
        working_dir(_), has_channel(_), deliver(_, &str), spawn(_, Ready<()>), register(_, Instruction),
        transform(_, fn(&mut Editor<Instruction>) -> Result<()>), reload(_), catalog::<Instruction>(_),
        use_account(_, _, _), load_plugin(_, _), call(_, _, _, _));
    traits!(helve::Hook: Shareable, Clone, Debug);
    methods!(helve::Hook: new(fn(Input) -> Ready<Result<Input>>), for_tools(_, &str));
    traits!(helve::Inputs<'static>: Shareable, PanicSafe, Clone, Copy, Debug);
    methods!(helve::Inputs<'static>: value(_, _), text(_, _), number(_, _), flag(_, _));
    traits!(helve::Label: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq);
    methods!(helve::Label:
        new(&str), with_folded(_, &str, &str), line(_), language(_), with_language(_, &str), folded(_, _));
    traits!(helve::Live<()>: Shareable, Clone, Debug);
    methods!(helve::Live<()>: get(_), on_change(_, fn(&())));
    traits!(helve::LockedFolder: Shareable, PanicSafe, Debug);
    methods!(helve::LockedFolder: acquire(_), write(_, &str, &str));
    traits!(helve::Mode:
        Shareable, PanicSafe, Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::Mode: Plan, Interactive, Guided, Autonomous, ..);
    let _ = <helve::Mode>::ALL;
    methods!(helve::Mode: name(_));
    traits!(helve::Namespace: Shareable, Clone, Debug);
    methods!(helve::Namespace: new(&str, fn(&[Value]) -> Vec<(String, String)>), name(_), rows(_, _));
    traits!(helve::Need: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq);
    variants!(helve::Need: Secret, Program, Feature, ..);
    traits!(helve::Output: Shareable, PanicSafe, Clone, Debug, Default, PartialEq);
    methods!(helve::Output:
        new(), text(&str), json(&u8), error(&str), with_text(_, &str), with_image(_, &str, &str),
        with_audio(_, &str, &str), with_resource(_, &str, &str, &str), with_blob(_, &str, &str, &str),
        with_link(_, &str, &str), content(_), value(_), with_value(_, Value), details(_), with_details(_, Value),
        metadata(_), failure(_), with_failure(_, _), is_error(_), to_text(_));
    traits!(helve::Port<'static>: Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq);
    methods!(helve::Port<'static>:
        required(_, _, _), optional(_, _, _), name(_), kind(_), description(_), is_required(_));
    traits!(helve::PortType:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::PortType: Text, Json, Number, Boolean, Binary, Any, ..);
    let _ = <helve::PortType>::ALL;
    methods!(helve::PortType: name(_), connects_to(_, _), schema(_));
    traits!(helve::Preset<u8>: Shareable, PanicSafe, Debug);
    methods!(helve::Preset<u8>: to_tool(_));
    traits!(helve::Program: Shareable, Clone, Debug);
    methods!(helve::Program:
        new(&str), args(_, Vec<&str>), env(_, &str, &str), current_dir(_, &str), on_line(_, fn(&str)));
    traits!(helve::ProgramOutput: Shareable, PanicSafe, Clone, Debug);
    methods!(helve::ProgramOutput: status(_), stdout(_), stderr(_));
    traits!(helve::Progress: Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Serialize);
    methods!(helve::Progress:
        new(u32, u32), done(_), with_done(_, _), total(_), with_total(_, _), message(_), with_message(_, &str));
    traits!(helve::Question: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq);
    variants!(helve::Question: Select, Confirm, Input, ..);
    traits!(helve::Reachable: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Serialize);
    methods!(helve::Reachable: kind(_), id(_), label(_));
    traits!(helve::ReadPath: Shareable, Clone, Debug);
    methods!(helve::ReadPath: as_given(_), open(_), read(_), read_to_string(_));
    traits!(helve::Registration: Shareable, Debug);
    methods!(helve::Registration: dispose(_));
    traits!(helve::Secret: Shareable, PanicSafe, Clone, Debug, DeserializeOwned);
    methods!(helve::Secret: new(&str), expose(_));
    traits!(helve::Session: Shareable, Clone, Debug);
    methods!(helve::Session:
        id(_), participant(_), data::<u8>(_), ui(_), mode(_), send_user(_, &str, _), send_custom(_, &str, &str, _),
        append(_, &str, Value), entries(_, _), set_name(_, &str), run_program(_, _), active_tools(_),
        set_active_tools(_, Vec<&str>), model(_), set_model(_, _), thinking(_), set_thinking(_, _), profile(_),
        set_profile(_, _), spawn_agent(_, _, _));
    traits!(helve::Timing: Shareable, PanicSafe, Clone, Copy, Debug, Default, PartialEq, Eq);
    variants!(helve::Timing: Steer, FollowUp, NextTurn, ..);
    traits!(helve::ToolDefinition: Shareable, Clone, Debug);
    methods!(helve::ToolDefinition:
        new(&str, &str, fn(u8, Call) -> Ready<Result<String>>),
        raw(&str, &str, _, fn(Args, Call) -> Ready<Result<String>>), with_output::<u8>(_), with_output_schema(_, _),
        name(_), with_name(_, &str), description(_), with_description(_, &str), title(_), with_title(_, &str),
        is_read_only(_), with_read_only(_, _), is_destructive(_), with_destructive(_, _), is_self_asking(_),
        with_self_asking(_, _), is_offered(_), with_offered(_, _), timeout(_), with_timeout(_, _), snippet(_),
        with_snippet(_, &str), guidelines(_), with_guidelines(_, Vec<&str>), group(_), with_group(_, &str), needs(_),
        with_needs(_, Vec<helve::Need>), locked(_), with_locked(_, &str), approval(_),
        with_approval(_, helve::Approval), without_approval(_), is_concurrent(_, _), with_concurrent(_, _),
        with_concurrent_if(_, fn(&Args) -> bool), label(_, _), with_label(_, _), input_schema(_), output_schema(_),
        input_ports(_), output_port(_));
    traits!(helve::Ui: Shareable, Clone, Debug);
    methods!(helve::Ui: is_present(_), select(_, _, &[&str]), confirm(_, _), input(_, _), notify(_, _), status(_, _));
    traits!(helve::Unanswered: Shareable, PanicSafe, Clone, Debug, Display, StdError);
    traits!(helve::WritePath: Shareable, Clone, Debug);
    methods!(helve::WritePath: as_given(_), as_read(_), write(_, &str));
}

pub fn helve_catalog() {
    use helve::catalog::{Editor as _, Item as _};

    traits!(helve::catalog::Account: Shareable, PanicSafe, Clone, Debug);
    methods!(helve::catalog::Account:
        new(&str, &str, _), qualified_name(_), provider(_), name(_), models(_),
        with_models(_, Vec<helve::catalog::Model>), credential(_), set_credential(_, _));
    traits!(helve::catalog::Catalog<Instruction>: Shareable, PanicSafe, Clone, Debug, Default);
    methods!(helve::catalog::Catalog<Instruction>: entries(_), list(_), entry(_, _), get(_, _), default_item(_));
    traits!(helve::catalog::Command: Shareable, Clone, Debug);
    methods!(helve::catalog::Command:
        new(&str, &str, fn(String, Session) -> Ready<Result<String>>), name(_), description(_),
        with_description(_, &str));
    traits!(helve::catalog::Credential: Shareable, PanicSafe, Clone, Debug, Default);
    variants!(helve::catalog::Credential: None, Env, Key, ..);
    traits!(helve::catalog::Entry<Instruction>: Shareable, PanicSafe, Clone, Debug);
    methods!(helve::catalog::Entry<Instruction>: item(_), origin(_), replaced(_), edited_by(_));
    traits!(helve::catalog::Instruction: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq);
    methods!(helve::catalog::Instruction:
        new(&str), key(_), with_key(_, &str), with_session(_, &str), with_text(_, &str), text(_), session(_));
    traits!(helve::catalog::McpServer: Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq);
    methods!(helve::catalog::McpServer:
        stdio(&str, &str), http(&str, &str), name(_), command(_), args(_), with_args(_, Vec<&str>), env(_),
        with_env(_, Vec<(String, String)>), cwd(_), with_cwd(_, &str), url(_), headers(_),
        with_headers(_, Vec<(String, String)>), timeout(_), with_timeout(_, _), is_enabled(_), with_enabled(_, _),
        trusts_hints(_), with_trust_hints(_, _));
    traits!(helve::catalog::Model: Shareable, PanicSafe, Clone, Debug, Default, PartialEq);
    methods!(helve::catalog::Model:
        new(&str), with_provider(_, _), qualified_name(_), name(_), title(_), with_title(_, &str), is_enabled(_),
        with_enabled(_, _), context_window(_), with_context_window(_, _), output_limit(_), with_output_limit(_, _),
        capabilities(_), with_capabilities(_, Vec<&str>), prices(_), with_prices(_, _));
    traits!(helve::catalog::Origin: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Display);
    variants!(helve::catalog::Origin: BuiltIn, Host, Settings, Extension, McpServer, Plugin, ..);
    traits!(helve::catalog::Plugin: Shareable, PanicSafe, Clone, Debug);
    methods!(helve::catalog::Plugin: at(&str), loads_servers(_), with_servers(_, _));
    traits!(helve::catalog::PluginReport: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq);
    methods!(helve::catalog::PluginReport: name(_), skills(_), servers(_), skipped(_));
    traits!(helve::catalog::Prices: Shareable, PanicSafe, Clone, Copy, Debug, PartialEq);
    methods!(helve::catalog::Prices:
        new(_, _), input(_), output(_), cache_read(_), with_cache_read(_, _), cache_write(_), with_cache_write(_, _),
        cost(_, _));
    traits!(helve::catalog::Profile: Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq);
    methods!(helve::catalog::Profile:
        new(&str), name(_), description(_), with_description(_, &str), prompt(_), with_prompt(_, &str), tools(_),
        with_tools(_, Vec<&str>), model(_), with_model(_, &str), thinking(_), with_thinking(_, _));
    traits!(helve::catalog::ProviderDefinition: Shareable, Clone, Debug, Default);
    methods!(helve::catalog::ProviderDefinition:
        new(&str, _), custom(&str, Script), wrap(_, fn(Arc<dyn helve::model::Provider>) -> Script), key(_),
        description(_), with_description(_, &str), wire(_), with_wire(_, _), base_url(_), with_base_url(_, &str),
        credential(_), with_credential(_, _), headers(_), with_headers(_, Vec<(String, String)>), models(_),
        with_models(_, Vec<helve::catalog::Model>), default_model(_), with_default_model(_, &str), active_account(_),
        with_active_account(_, &str), dialect(_), with_dialect(_, _), max_tools(_), with_max_tools(_, _));
    traits!(helve::catalog::ServerStatus: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Display);
    variants!(helve::catalog::ServerStatus: Idle, Connecting, Connected, Failed, Disabled, ..);
    traits!(helve::catalog::Skill: Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq);
    methods!(helve::catalog::Skill:
        new(&str, &str, &str), name(_), description(_), with_description(_, &str), body(_), with_body(_, &str),
        allowed_tools(_), with_allowed_tools(_, Vec<&str>), is_auto_invoked(_), with_auto_invoke(_, _), folder(_),
        with_folder(_, &str));
    traits!(helve::catalog::SubAgent: Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq);
    methods!(helve::catalog::SubAgent:
        new(&str, &str, &str), name(_), description(_), with_description(_, &str), prompt(_), with_prompt(_, &str),
        tools(_), with_tools(_, Vec<&str>), is_read_only(_), with_read_only(_, _), thinking(_), with_thinking(_, _));
    traits!(helve::catalog::Wire:
        Shareable, PanicSafe, Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::catalog::Wire: OpenAi, OpenAiCompatible, Anthropic, Gemini, Ollama, ..);
    let _ = <helve::catalog::Wire>::ALL;
    methods!(helve::catalog::Wire: name(_));
}

pub fn helve_events() {
    use helve::events::Event as _;

    traits!(helve::events::AfterTool: Shareable, Clone, Debug);
    methods!(helve::events::AfterTool:
        session(_), tool(_), args(_), output(_), set_output(_, _), set_metadata(_, _, Value));
    traits!(helve::events::BeforeCompact: Shareable, Clone, Debug);
    methods!(helve::events::BeforeCompact:
        session(_), messages(_), is_cancelled(_), summary(_), cancel(_), set_summary(_, &str));
    traits!(helve::events::BeforeFork: Shareable, Clone, Debug);
    methods!(helve::events::BeforeFork:
        session(_), messages(_), is_cancelled(_), summary(_), cancel(_), set_summary(_, &str));
    traits!(helve::events::BeforeModel: Shareable, Clone, Debug);
    methods!(helve::events::BeforeModel:
        session(_), request(_), edit(_, fn(helve::model::Request) -> helve::model::Request));
    traits!(helve::events::BeforeRun: Shareable, Clone, Debug);
    methods!(helve::events::BeforeRun:
        session(_), system_prompt(_), skills(_), messages(_), system_prompt_mut(_), skills_mut(_),
        add_message(_, &str));
    traits!(helve::events::BeforeTool: Shareable, Clone, Debug);
    methods!(helve::events::BeforeTool:
        session(_), participant(_), tool(_), args(_), blocked(_), requires_approval(_), args_mut(_), block(_, &str),
        require_approval(_));
    traits!(helve::events::Input: Shareable, Clone, Debug);
    methods!(helve::events::Input: session(_), text(_), handled(_), set_text(_, &str), handle(_, &str));
    traits!(helve::events::MessageUpdate: Shareable, Clone, Debug);
    methods!(helve::events::MessageUpdate: session(_), text(_));
    traits!(helve::events::ModeChange: Shareable, Clone, Debug);
    methods!(helve::events::ModeChange: session(_), mode(_));
    traits!(helve::events::ModelChange: Shareable, Clone, Debug);
    methods!(helve::events::ModelChange: session(_), model(_));
    traits!(helve::events::RunEnd: Shareable, Clone, Debug);
    methods!(helve::events::RunEnd: session(_), reply(_), error(_));
    traits!(helve::events::RunStart: Shareable, Clone, Debug);
    methods!(helve::events::RunStart: session(_));
    traits!(helve::events::SessionEnd: Shareable, Clone, Debug);
    methods!(helve::events::SessionEnd: session(_));
    traits!(helve::events::SessionStart: Shareable, Clone, Debug);
    methods!(helve::events::SessionStart: session(_));
    traits!(helve::events::ToolProgress: Shareable, Clone, Debug);
    methods!(helve::events::ToolProgress: session(_), tool(_), progress(_));
    traits!(helve::events::TurnEnd: Shareable, Clone, Debug);
    methods!(helve::events::TurnEnd: session(_), usage(_));
    traits!(helve::events::TurnStart: Shareable, Clone, Debug);
    methods!(helve::events::TurnStart: session(_), turn(_));
}

pub fn helve_model() {
    traits!(helve::model::Delta<'static>: Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq);
    variants!(helve::model::Delta: Text, Thinking, Alive, ..);
    traits!(helve::model::Dialect:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::model::Dialect: Mcp, OpenAi, OpenAiStrict, Anthropic, Gemini, LlamaCpp, ..);
    let _ = <helve::model::Dialect>::ALL;
    methods!(helve::model::Dialect: name(_));
    traits!(helve::model::Message: Shareable, PanicSafe, Clone, Debug, PartialEq, Serialize, DeserializeOwned);
    methods!(helve::model::Message: new(_, Vec<helve::model::Part>), user(&str), role(_), parts(_), text(_), calls(_));
    traits!(helve::model::OfferedTool: Shareable, PanicSafe, Clone, Debug, PartialEq, Serialize);
    methods!(helve::model::OfferedTool: name(_), description(_), schema(_), is_strict(_));
    traits!(helve::model::Part: Shareable, PanicSafe, Clone, Debug, PartialEq, Serialize, DeserializeOwned);
    variants!(helve::model::Part: Text, Image, Reasoning, Call, Result, ..);
    methods!(helve::model::Part: image(&str, &str));
    methods!(dyn helve::model::Provider: reply(_, _, _));
    traits!(helve::model::ProviderError: Shareable, PanicSafe, Clone, Debug, Display, StdError);
    methods!(helve::model::ProviderError:
        fatal(&str), transient(&str), is_transient(_), retry_after(_), with_retry_after(_, _));
    traits!(helve::model::Reasoning:
        Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Serialize, DeserializeOwned);
    methods!(helve::model::Reasoning:
        text(_), with_text(_, &str), signature(_), with_signature(_, &str), opaque(_), with_opaque(_, Value));
    traits!(helve::model::Reply: Shareable, PanicSafe, Clone, Debug, Default);
    methods!(helve::model::Reply:
        new(Vec<helve::model::Part>), parts(_), with_parts(_, Vec<helve::model::Part>), stop(_), with_stop(_, _),
        usage(_), with_usage(_, _));
    traits!(helve::model::Request: Shareable, PanicSafe, Clone, Debug, Default);
    methods!(helve::model::Request:
        model(_), with_model(_, &str), system(_), with_system(_, &str), messages(_),
        with_messages(_, Vec<helve::model::Message>), tools(_), with_tools(_, Vec<helve::model::OfferedTool>),
        thinking(_), with_thinking(_, _), temperature(_), with_temperature(_, _), max_tokens(_), with_max_tokens(_, _),
        headers(_), extra_body(_), base_url(_), with_base_url(_, &str), api_key(_), with_api_key(_, Secret),
        with_header(_, &str, &str), with_body_field(_, &str, Value));
    traits!(helve::model::Role:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::model::Role: User, Assistant, Tool, ..);
    let _ = <helve::model::Role>::ALL;
    methods!(helve::model::Role: name(_));
    traits!(helve::model::StopReason: Shareable, PanicSafe, Clone, Copy, Debug, Default, PartialEq, Eq);
    variants!(helve::model::StopReason: Done, Length, Filtered, ..);
    traits!(helve::model::Thinking:
        Shareable, PanicSafe, Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, DeserializeOwned);
    variants!(helve::model::Thinking: Off, Minimal, Low, Medium, High, ..);
    let _ = <helve::model::Thinking>::ALL;
    methods!(helve::model::Thinking: name(_));
    traits!(helve::model::ToolCall: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Serialize, DeserializeOwned);
    methods!(helve::model::ToolCall:
        new(&str, &str, &str), id(_), with_id(_, &str), name(_), arguments(_), signature(_), with_signature(_, &str));
    traits!(helve::model::ToolResult: Shareable, PanicSafe, Clone, Debug, PartialEq, Eq, Serialize, DeserializeOwned);
    methods!(helve::model::ToolResult: new(_, &str, _), id(_), name(_), text(_), with_text(_, &str), is_error(_));
    traits!(helve::model::Usage:
        Shareable, PanicSafe, Clone, Copy, Debug, Default, PartialEq, Serialize, DeserializeOwned);
    methods!(helve::model::Usage:
        input(_), with_input(_, _), output(_), with_output(_, _), cache_read(_), with_cache_read(_, _), cache_write(_),
        with_cache_write(_, _), cost(_), with_cost(_, _));
}

pub fn helve_settings() {
    use helve::settings::Secret as _;

    traits!(helve::settings::Choice:
        Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq, Serialize, DeserializeOwned);
    traits!(helve::settings::CommandLine:
        Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq, Serialize, DeserializeOwned);
    traits!(helve::settings::Multiline:
        Shareable, PanicSafe, Clone, Debug, Default, PartialEq, Eq, Serialize, DeserializeOwned);
}

pub fn helve_prelude() {
    use helve::prelude::{
        AfterTool as _, Args as _, BeforeModel as _, BeforeRun as _, BeforeTool as _, Call as _, Connection as _,
        Context as _, Contribution as _, Decision as _, Editor as _, Error as _, Handle as _, Input as _, Output as _,
        ReadPath as _, Result as _, Secret as _, Session as _, ToolDefinition as _, WritePath as _, command as _,
        connect as _, contribute as _, create as _, extension as _, hook as _, prompt as _, start as _, stop as _,
        tool as _, transform as _,
    };
}

pub fn other_traits() {
    use std::ops::{AddAssign, Deref};
    use std::str::FromStr;

    use helve::catalog::*;
    use helve::events::*;
    use helve::settings::{Choice, CommandLine, Multiline};

    macro_rules! each {
        ($bound:path: $($ty:ty),*) => { $(traits!($ty: $bound);)* };
    }
    each!(Item: ToolDefinition, Command, Instruction, Profile, Skill, SubAgent, Account, Model, ProviderDefinition);
    each!(Item: McpServer);
    each!(Event: Input, BeforeRun, BeforeModel, BeforeTool, AfterTool, BeforeCompact, BeforeFork, SessionStart);
    each!(Event: SessionEnd, RunStart, RunEnd, TurnStart, TurnEnd, MessageUpdate, ToolProgress, ModelChange, ModeChange);
    each!(FromStr: helve::FileTool, helve::Failure, helve::Mode, helve::PortType, Wire);
    each!(FromStr: helve::model::Role, helve::model::Dialect, helve::model::Thinking);
    each!(Deref: Multiline, Choice, CommandLine);
    each!(From<String>: Multiline, Choice);
    traits!(CommandLine: From<Vec<String>>);
    traits!(Error: From<std::fmt::Error>);
    traits!(helve::Delivery: IntoFuture);
    traits!(helve::model::Usage: AddAssign);
}
