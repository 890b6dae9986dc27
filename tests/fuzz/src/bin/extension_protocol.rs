//! Whatever a dropped-in extension says, the agent opens, its calls and runs end, and the session's log reads back.
#![no_main]

use std::sync::LazyLock;

use helve::Contribution;
use helve::catalog::ProviderDefinition;
use helve_fuzz::{block_on, builder, edit};
use helve_runtime::testing::Script;
use libfuzzer_sys::arbitrary::Unstructured;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Answers each request from the file of its method. The last line there is the result, and the others go before it.
const CHILD: &str = r#"
while IFS= read -r request; do
  case $request in '{"jsonrpc":"2.0","id":'*',"method":'*) ;; *) continue ;; esac
  id=${request#*\"id\":} method=${request#*\"method\":\"} last=
  case $request in *'"token":"'*) token=${request#*\"token\":\"} ;; esac
  method=${method%%\"*}
  file=${method##*/}.txt
  [ -f "$file" ] || file=other.txt
  while IFS= read -r line; do
    [ -z "$last" ] || printf '%s\n' "$last"
    case $line in *TOKEN*) last=${line%%TOKEN*}${token%%\"*}${line#*TOKEN} ;; *) last=$line ;; esac
  done < "$file"
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%,*}" "$last"
done
"#;

static SAID: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../seeds/extension_protocol.json")).unwrap());
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

/// False if it would have the agent start or reach a server.
fn write_extension(said: &Value) -> bool {
    let folder = FOLDER.path().join("child");
    let write = |name: &str, text: String| std::fs::write(folder.join(name), text).unwrap();
    std::fs::create_dir_all(&folder).unwrap();
    write("extension.json", json!({ "version": 1, "command": ["sh", "-c", CHILD] }).to_string());
    for method in SAID.as_object().unwrap().keys() {
        let lines = said[method].as_array().filter(|lines| !lines.is_empty());
        let text = lines.map_or("null\n".into(), |lines| lines.iter().map(|line| format!("{line}\n")).collect());
        write(&format!("{method}.txt"), text);
    }
    !said.to_string().contains("mcp")
}

/// Rust's own `main` would do this, and libFuzzer's doesn't. Writing to a child that has ended must not end us.
fn survive_broken_pipes() {
    #[cfg(unix)]
    block_on(async { tokio::signal::unix::signal(tokio::signal::unix::SignalKind::pipe()).map(drop) }).unwrap();
}

libfuzzer_sys::fuzz_target!(init: survive_broken_pipes(), |bytes: &[u8]| {
    let mut said = SAID.clone();
    if edit(&mut said, &mut Unstructured::new(bytes)).is_err() || !write_extension(&said) {
        return;
    }
    block_on(async {
        let model = Script::new().call("look", json!({ "path": "a" })).say("done");
        let agent = builder(Contribution::new().item(ProviderDefinition::custom("script", model))).model("script/any");
        let working = TempDir::new().unwrap();
        let agent =
            agent.extension_folder(FOLDER.path().join("child")).working_dir(working.path()).open().await.unwrap();
        assert!(!bytes.is_empty() || agent.extensions()[0].is_active(), "{:?}", agent.extensions());
        let Ok(session) = agent.session().id("s").open().await else { return agent.close().await };
        let _reply_or_error = session.run("go").await;
        session.command("wave", "hello").await;
        let _messages_or_error = session.template("recap", "").await;
        agent.read("sample://page").await;
        agent.close().await;
        assert_eq!(agent.transcript("s").await.unwrap().messages(), session.transcript().messages());
    });
});
