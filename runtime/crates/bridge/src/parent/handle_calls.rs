//! What a process may ask of its extension's `Handle`.

use std::any::TypeId;
use std::sync::Arc;

use helve::__private::{DeliverySpec, ExtensionHost};
use helve::catalog::{Catalog, Item, Plugin};
use helve::{Args, Result};
use helve_core::agent::{View, kept};
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::callbacks::timing;
use crate::peer::Peer;
use crate::wire::fields::field;
use crate::wire::items::for_each_item;
use crate::wire::{output, transforms};

pub(super) fn is_plain(method: &str) -> bool {
    ["helve/dir", "helve/lock", "helve/catalog", "helve/use_account", "helve/plugin/load", "helve/plugin/dispose"]
        .contains(&method)
}

pub(super) fn answer_plainly(
    host: &dyn ExtensionHost,
    method: &str,
    params: &Value,
    view: impl FnOnce() -> Option<Arc<View>>,
) -> Result<Value> {
    let text = |key: &str| field::<String>(params, key);
    Ok(match method {
        "helve/dir" if params["kind"] == "shared" => host.shared_dir().to_string_lossy().into(),
        "helve/dir" => host.private_dir().to_string_lossy().into(),
        "helve/lock" => host.lock_private_dir().map(|()| Value::Null)?,
        "helve/catalog" => catalog(view(), &text("catalog")?)?,
        "helve/use_account" => host.use_account(&text("provider")?, &text("account")?).map(|()| Value::Null)?,
        "helve/plugin/dispose" => host.dispose_plugin(&text("name")?).into(),
        _ => {
            let report = host.load_plugin(plugin(params)?.with_servers(params["servers"] != false))?;
            json!({ "name": report.name(), "skills": report.skills(), "servers": report.servers(), "skipped": report.skipped() })
        }
    })
}

fn catalog(view: Option<Arc<View>>, kind: &str) -> Result<Value> {
    for_each_item!(T => {
        if kind == T::KIND {
            let catalog = view.and_then(|view| view.catalog_of(TypeId::of::<T>())?.downcast::<Catalog<T>>().ok());
            return Ok(transforms::write_catalog(&catalog.unwrap_or_default()));
        }
    });
    Err(format!("there is no catalog `{kind}` that can cross").into())
}

fn plugin(params: &Value) -> Result<Plugin> {
    let Some(files) = field::<Option<Args>>(params, "files")? else {
        return Ok(Plugin::at(field::<String>(params, "path")?));
    };
    let file = |name: &String| {
        let is_inside =
            std::path::Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_)));
        is_inside.then_some(()).ok_or_else(|| format!("`{name}` leads out of the plugin"))?;
        Ok((name.clone(), output::bytes(&params["files"], name)?))
    };
    Ok(Plugin::__embedded(kept::files(files.keys().map(file).collect::<Result<_>>()?)))
}

/// Answers a request that waits with its `value`, or with `None` if it isn't one of these.
pub(super) async fn answer(host: &dyn ExtensionHost, method: &str, params: &Value) -> Result<Option<Value>> {
    let text = |key: &str| field::<String>(params, key);
    Ok(Some(match method {
        "helve/deliver" => {
            let delivery =
                DeliverySpec { text: text("text")?, reply_to: field(params, "reply_to")?, timing: timing(params)? };
            host.deliver(delivery).await?.into()
        }
        "helve/call_server" => {
            output::write(&host.call_server(&text("server")?, &text("name")?, params["arguments"].clone()).await)
        }
        _ => return Ok(None),
    }))
}

/// Tells the process when its background work must end.
struct Turn(Arc<Peer>);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.notify("helve/background/end", json!({}));
    }
}

/// Answers when a linked extension's background task would start, and stands in for that task.
pub(super) fn lend_turn(
    host: &dyn ExtensionHost,
    peer: Arc<Peer>,
    id: Value,
    gone: CancellationToken,
    room: OwnedSemaphorePermit,
) {
    host.spawn(Box::pin(async move {
        peer.respond(id, Ok(json!({})));
        drop(room);
        let _turn = Turn(peer);
        gone.cancelled().await;
    }));
}
