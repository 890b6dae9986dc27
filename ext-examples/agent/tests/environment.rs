//! What the examples make of their process's environment, which only a real process can be given.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// A home folder, a project and an agent's folder, side by side.
struct User(TempDir);

impl User {
    fn with(extension: &str, config: Value) -> Self {
        let root = tempfile::tempdir().unwrap();
        let settings = root.path().join("agent/config/ext").join(extension);
        for folder in [&settings, &root.path().join("home"), &root.path().join("project")] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(settings.join("config.json"), config.to_string()).unwrap();
        Self(root)
    }

    fn call(&self, args: &[&str]) -> Command {
        let (root, mut command) = (self.0.path(), Command::new(env!("CARGO_BIN_EXE_helve")));
        command.env("HOME", root.join("home")).env("USERPROFILE", root.join("home")).current_dir(root.join("project"));
        command.arg("--agent").arg(root.join("agent")).args(["--yes", "call"]).args(args);
        command
    }
}

fn printed(command: &mut Command) -> String {
    let ended = command.output().unwrap();
    assert!(ended.status.success(), "{ended:?}");
    String::from_utf8(ended.stdout).unwrap()
}

/// The address of a server on loopback that gives every request this text.
fn serve(text: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.0 200 OK\r\n\r\n{text}").unwrap();
        }
    });
    url
}

#[test]
fn notes_keeps_a_folder_with_a_tilde_at_home() {
    let user = User::with("notes", json!({ "folder": "~/notes" }));
    printed(&mut user.call(&["notes_add", "--text", "tea"]));
    assert!(user.0.path().join("home/notes/notes.json").is_file());
    assert!(!user.0.path().join("project/~").exists());
}

#[test]
fn sqlite_finds_a_database_at_home() {
    let user = User::with("sqlite", json!({ "path": "~/empty.db" }));
    fs::write(user.0.path().join("home/empty.db"), "").unwrap();
    assert!(printed(&mut user.call(&["sqlite_query", "--sql", "SELECT 6 * 7"])).contains("42"));
}

#[cfg(unix)]
#[test]
fn the_test_runner_finds_its_program_and_its_folder_at_home() {
    let user = User::with("test-runner", json!({ "command": ["~/shell", "-c", "ls"], "folder": "~/suite" }));
    std::os::unix::fs::symlink("/bin/sh", user.0.path().join("home/shell")).unwrap();
    fs::create_dir_all(user.0.path().join("home/suite/marker")).unwrap();
    assert!(printed(&mut user.call(&["run_tests"])).contains("marker"));
}

#[test]
fn web_fetch_goes_through_no_proxy() {
    let user = User::with("web", json!({ "allowed_private_addresses": ["127.0.0.1"] }));
    let proxy = serve("from the proxy");
    let mut command = user.call(&["web_fetch", "--url", &serve("from the site")]);
    for variable in ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"] {
        command.env(variable, &proxy);
    }
    assert!(printed(command.env_remove("NO_PROXY").env_remove("no_proxy")).contains("from the site"));
}
