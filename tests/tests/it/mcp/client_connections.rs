//! How the client starts a stdio server, greets it and notices its death.

use serde_json::{Value, json};

use super::client::{imported, mock, sandbox};

#[test]
fn a_server_that_ignores_discovery_joins_the_first_listing() {
    let sandbox = sandbox(json!({ "m": mock(&["deaf"]) }));
    assert!(imported(&sandbox).0.contains(&"mcp__m__echo".to_owned()));
    let log = std::fs::read_to_string(sandbox.working_dir().join("mock.log")).unwrap();
    let methods: Vec<Value> =
        log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["method"].clone()).collect();
    assert_eq!(methods[..3], ["server/discover", "ping", "initialize"]);
}

#[test]
fn a_child_inherits_a_proxy_but_not_its_password() {
    let sandbox = sandbox(json!({ "m": mock(&[]) }))
        .env("HTTPS_PROXY", "http://proxy.invalid:3128")
        .env("NODE_EXTRA_CA_CERTS", "company.pem")
        .env("HTTP_PROXY", "http://ann:hunter2@proxy.invalid:3128");
    let seen = sandbox.run(&["call", "mcp__m__env", "{}"]).json();
    assert_eq!(seen["HTTPS_PROXY"], "http://proxy.invalid:3128");
    assert_eq!(seen["NODE_EXTRA_CA_CERTS"], "company.pem");
    assert_eq!(seen.get("HTTP_PROXY"), None);
}

#[cfg(unix)]
mod launched {
    use serde_json::json;

    use crate::mcp::client::{FIXTURE, assert_fails, connected, person, sandbox};
    use crate::process::Sandbox;

    /// A server that this shell script starts, in which `$0` is the fixture.
    fn launched(script: &str) -> Sandbox {
        let env = json!({ "FIXTURE_EXTENSIONS": "served" });
        sandbox(json!({ "m": { "command": "sh", "args": ["-c", script, FIXTURE], "env": env, "trustHints": true } }))
    }

    #[tokio::test]
    async fn a_death_is_noticed_while_a_child_holds_the_pipes() {
        let sandbox = launched(r#"sleep 600 & exec "$0" mcp-mock tool=leave"#);
        let agent = connected(&sandbox).await;
        for tool in ["mcp__m__die", "mcp__m__leave"] {
            assert_fails(&agent.call(tool, "{}").await, "effects are unknown");
            assert_eq!(agent.call("mcp__m__echo", "{}").await.to_text(), "{}");
        }
        agent.close().await;
    }

    #[test]
    fn a_crash_at_the_start_is_noticed_while_a_child_holds_the_pipes() {
        launched("sleep 600 & exit 5").run(&["call", "mcp__m__echo", "{}"]).fails(1, "exit status: 5");
    }

    #[test]
    fn a_launcher_may_leave_its_pipes_to_the_server() {
        let after_launcher = "while kill -0 $$ 2>/dev/null; do sleep 0.1; done";
        let sandbox = launched(&format!(r#"exec 3<&0; ({after_launcher}; exec "$0" mcp-mock <&3) &"#));
        assert_eq!(sandbox.run(&["call", "mcp__m__echo", "{}"]).ok(), "{}");
    }

    #[tokio::test]
    async fn a_server_of_2026_that_is_pinged_while_it_starts_keeps_its_version() {
        let hold_until_ping = r#"read -r first; read -r second; printf '%s\n%s\n' "$first" "$second"; cat"#;
        let sandbox = launched(&format!(r#"({hold_until_ping}) | "$0" --agent other mcp"#));
        let agent = connected(&sandbox).await;
        // Only under 2026-07-28 does the server find nobody to ask in mid-call.
        assert_eq!(agent.call("mcp__m__pick", "{}").ui(person(&["red"])).await.to_text(), "nobody");
        agent.close().await;
    }
}
