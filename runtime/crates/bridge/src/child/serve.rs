//! Answers the agent's requests.

use std::any::TypeId;
use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use helve::__private::{
    BadArgument, CommandInput, Contributed, Given, HookSpec, Invocation, JudgedCall, Payload, Routine, unbox,
};
use helve::catalog::{Command, Item, Origin, Resource, Template};
use helve::{Args, Failure, Output, Result, ToolDefinition};
use helve_core::agent::Declared;
use helve_core::guard::{self, Code, Serving, ThreadQuotas};
use helve_core::schema::Checker;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::actor::Remote;
use super::instance::{self, Instance};
use super::logs::Logs;
use super::table::Table;
use crate::peer::{Answer, CANCELLED, Fault, Incoming, Peer};
use crate::wire::context::{self, Actor, Context};
use crate::wire::events::{CrossingEvent, for_each_event};
use crate::wire::fields::{changed, field};
use crate::wire::items::for_each_item;
use crate::wire::{manifest, output, tools, transforms};

/// How long calls that are given up get to end the programs that they run.
const LAST_MOMENTS: Duration = Duration::from_secs(1);

struct Child {
    declared: Result<Declared, Fault>,
    peer: Arc<Peer>,
    table: Arc<Table>,
    instance: OnceLock<Instance>,
    threads: ThreadQuotas,
    /// By the id of the request.
    cancels: Mutex<HashMap<String, CancellationToken>>,
}

/// The `main` of the program that is generated around a package.
pub fn main(package: &str) -> ExitCode {
    let _ = tracing::subscriber::set_global_default(Logs { own_crate: package.replace('-', "_") });
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !guard::is_guarded() {
            usual(panic);
        }
    }));
    match serve(package) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve(package: &str) -> Result<()> {
    let (input, output) = helve_core::command_line::stdio::claim()?;
    let output = Mutex::new(output);
    let peer = Peer::new(move |line| drop(output.lock().write_all(&line)));
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let child = Arc::new(Child {
        declared: instance::declared_by(package).map_err(Fault::new),
        peer: peer.clone(),
        table: Arc::default(),
        instance: OnceLock::new(),
        threads: ThreadQuotas::default(),
        cancels: Mutex::default(),
    });
    let entered = runtime.enter();
    let ended = peer.read(BufReader::new(input), |incoming| {
        child.take(incoming);
        Ok(())
    });
    peer.close(Fault::new("the agent has gone"));
    drop(entered);
    runtime.shutdown_timeout(LAST_MOMENTS);
    Ok(ended?)
}

impl Child {
    fn take(self: &Arc<Self>, incoming: Incoming) {
        match incoming {
            Incoming::Request { id, method, .. } if method == "ping" => self.peer.respond(id, Ok(json!({}))),
            Incoming::Request { id, method, params } => {
                let (this, cancel) = (self.clone(), CancellationToken::new());
                self.cancels.lock().insert(id.to_string(), cancel.clone());
                tokio::spawn(async move {
                    let answer =
                        cancel.run_until_cancelled(guard::catch_future(this.answer(&method, params, &cancel))).await;
                    this.cancels.lock().remove(&id.to_string());
                    if let Some(answer) = answer {
                        this.peer.respond(id, answer.unwrap_or_else(|panic| Err(Fault::new(panic))));
                    }
                });
            }
            Incoming::Notification { method, params } if method == CANCELLED => {
                if let Some(cancel) = self.cancels.lock().get(&params["requestId"].to_string()) {
                    cancel.cancel();
                }
            }
            Incoming::Notification { method, .. } if method == "helve/background/end" => {
                if let Some(instance) = self.instance.get() {
                    instance.handle.unloaded.cancel();
                }
            }
            Incoming::Notification { .. } | Incoming::Junk(_) => {}
        }
    }

    async fn answer(self: &Arc<Self>, method: &str, mut params: Value, cancel: &CancellationToken) -> Answer {
        let declared = self.declared.as_ref().map_err(Fault::clone)?;
        let context: Option<Context> = field(&params["_meta"], context::KEY).map_err(Fault::of)?;
        let actor = context.map(|context| Remote::actor(&self.peer, context, cancel.clone())).unwrap_or_default();
        let id: String = field::<Option<String>>(&params, "id").map_err(Fault::of)?.unwrap_or_default();
        let answer = match method {
            "initialize" => instance::manifest(declared).map(|manifest| {
                json!({
                    "protocolVersion": manifest::MCP_VERSION,
                    "serverInfo": { "name": &*declared.name, "version": declared.location.version },
                    "capabilities": { "experimental": { manifest::KEY: manifest } },
                })
            }),
            "helve/start" => {
                let (instance, answer) = Instance::start(declared, &self.peer, &self.table, &params).await?;
                return self.instance.set(instance).map(|()| answer).map_err(|_| Fault::new("it has started already"));
            }
            "helve/stop" => return self.started().map_err(Fault::of)?.stop(declared).await,
            "helve/connect" => instance::connect(declared, &self.peer, &params).await,
            "tools/call" | "helve/read" => {
                self.call(&id, params["arguments"].take(), actor).await.map(|it| output::write(&it))
            }
            "helve/complete" => self.complete(&id, params, actor).await,
            "helve/command" => self.command(&id, field(&params, "text").map_err(Fault::of)?, actor).await,
            "helve/hook" => self.hook(&id, &params["data"], actor).await,
            "helve/judge" | "helve/prompt" | "helve/rows" | "helve/transform" | "helve/config" => {
                let (this, method, host) = (self.clone(), method.to_owned(), actor.clone());
                let work = async move { this.answer_plainly(&method, &id, &params, actor) };
                self.apart("", Code::Blocking, &host, work).await.map_err(Fault::new)?
            }
            _ => return Err(Fault::unknown_method(method)),
        };
        answer.map_err(Fault::of)
    }

    fn started(&self) -> Result<&Instance> {
        Ok(self.instance.get().ok_or("it hasn't been started")?)
    }

    async fn apart<T: Send + 'static>(
        &self,
        name: &str,
        code: Code,
        actor: &Actor,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, guard::Panic> {
        let serving = actor.host().map_or(Serving::Agent, Serving::Actor);
        guard::apart(self.threads.of(name), code, serving.during(work)).await
    }

    async fn routine<T: 'static>(&self, routine: &Routine, input: Payload, actor: &Actor) -> Result<T> {
        let run = routine.run.clone();
        let ended = self.apart("", Code::of_routine(routine), actor, async move { run(input).await }).await;
        Ok(unbox(ended.map_err(|panic| format!("it panicked: {panic}"))??))
    }

    fn tool(&self, id: &str) -> Result<Arc<ToolDefinition>> {
        let resource = || Some(self.table.item::<Resource>(id)?.__reader().clone());
        let template = || Some(self.table.item::<Template>(id)?.__reader().clone());
        Ok(self.table.item(id).or_else(resource).or_else(template).ok_or("the tool is no longer there")?)
    }

    async fn call(&self, id: &str, args: Value, actor: Actor) -> Result<Output> {
        self.run(self.tool(id)?, args, actor).await
    }

    /// The agent has gated the call. Only what the parameters' types tell is left.
    async fn run(&self, tool: Arc<ToolDefinition>, mut args: Value, actor: Actor) -> Result<Output> {
        let name = tool.name().to_owned();
        let checker = Checker::of(&tool).map_err(|fault| format!("`{name}` is declared wrongly: {fault}"))?;
        checker.coerce_for(&tool, &mut args);
        let (code, call) = (Code::of_tool(&tool), actor.call.clone().ok_or("a call needs a context")?);
        let invocation = Invocation::new(tool, Given::Object(Box::new(args)), call);
        Ok(match self.apart(&name, code, &actor, async move { invocation.run().await }).await {
            Ok(Ok(output)) => output,
            Ok(Err(BadArgument(why))) => Output::error(format_args!("`{name}` was not run. Invalid argument {why}"))
                .with_failure(Failure::BadArguments),
            Err(panic) => Output::error(format_args!("`{name}` panicked: {panic}")).with_failure(Failure::Panicked),
        })
    }

    async fn complete(&self, id: &str, params: Value, actor: Actor) -> Result<Value> {
        let parameter: String = field(&params, "parameter")?;
        let resource = || self.table.item::<Resource>(id)?.__completions().of(&parameter).cloned();
        let template = || self.table.item::<Template>(id)?.__completions().of(&parameter).cloned();
        let command = || self.table.item::<Command>(id)?.__completion().cloned();
        let function = resource().or_else(template).or_else(command).ok_or("nothing completes that")?;
        let output = self.run(function, params, actor).await?;
        Ok(json!({ "values": output.value().ok_or_else(|| output.to_text())? }))
    }

    async fn command(&self, id: &str, text: String, actor: Actor) -> Result<Value> {
        let command = self.table.item::<Command>(id).ok_or("the command is no longer there")?;
        let input = CommandInput { text, session: actor.session.clone().ok_or("a command needs a session")? };
        Ok(output::write(&self.routine(command.__routine(), Box::new(input), &actor).await?))
    }

    async fn hook(&self, id: &str, data: &Value, actor: Actor) -> Result<Value> {
        let Contributed::Hook(HookSpec { event, routine, .. }) = self.table.part(id)? else {
            return Err("that is no hook".into());
        };
        for_each_event!(E => {
            if event == TypeId::of::<E>() {
                let mut given = E::blank(data, actor.clone())?;
                given.apply(data)?;
                let before = CrossingEvent::data(&given);
                let edited: E = self.routine(&routine, Box::new(given), &actor).await?;
                return Ok(changed(&before, CrossingEvent::data(&edited)));
            }
        });
        unreachable!("events are sealed, and all are listed")
    }

    /// For the members that are plain functions.
    fn answer_plainly(&self, method: &str, id: &str, params: &Value, actor: Actor) -> Result<Value> {
        let instance = self.started()?;
        match method {
            "helve/judge" => return Ok(json!({ "value": judge(&*self.tool(id)?, params, actor)? })),
            "helve/config" => {
                let spec = self.declared.as_ref().ok().and_then(|declared| declared.settings);
                instance.handle.take_config(instance::decode(spec.map(|spec| spec.config), params, "config")?);
                return Ok(json!({}));
            }
            _ => {}
        }
        match self.table.part(id)? {
            Contributed::Prompt(text) => return Ok(json!({ "text": text() })),
            Contributed::Namespace(it) => {
                return Ok(json!({ "rows": it.rows(&field::<Vec<Value>>(params, "values")?) }));
            }
            Contributed::Transform(transform) => {
                for_each_item!(T => {
                    if transform.item == TypeId::of::<T>() {
                        let keep = |item: &Arc<T>| {
                            let id = format!("{id}/{}/{}/{}", params["is_run"], params["profile"], item.id());
                            self.table.put(id.clone(), Contributed::Item(item.clone()));
                            id
                        };
                        return transforms::run(&transform, params, Origin::Extension(instance.name.as_str().into()), keep);
                    }
                });
            }
            _ => {}
        }
        Err(format!("`{id}` doesn't answer `{method}`").into())
    }
}

fn judge(tool: &ToolDefinition, params: &Value, actor: Actor) -> Result<Value> {
    let args: Args = field(params, "arguments")?;
    if params["judge"] == "concurrent" {
        return Ok(tool.is_concurrent(&args).into());
    }
    // It gives the tool the examiner through which its judges read the arguments.
    let _ = Checker::of(tool);
    let approval = tool.approval().ok_or("the tool has no approval")?;
    let judged = JudgedCall { shown: args.clone(), passed: args, call: actor.call.ok_or("a judge needs a call")? };
    Ok(match params["judge"].as_str() {
        Some("filter") => tools::write_decision(approval.__decide(judged)?),
        Some("covers") => json!(approval.__covers(judged)?),
        Some("diff") => json!(approval.__diffs(judged)?),
        _ => json!(approval.__describe(judged).transpose()?),
    })
}
