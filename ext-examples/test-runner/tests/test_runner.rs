//! The runner, with small shell scripts in the place of test suites.

use helve::{Failure, Mode};
use helve_ext_test_runner::TestRunner;
use helve_runtime::testing::TestAgent;
use helve_runtime::{Answer, Event};
use serde_json::{Value, json};
use tokio::sync::mpsc;

async fn runner(config: Value) -> TestAgent {
    TestAgent::builder().extension::<TestRunner>().config("test-runner", config).answer(Answer::No).start().await
}

#[tokio::test]
async fn without_a_command_it_says_what_to_set() {
    let agent = TestAgent::of::<TestRunner>().await;
    let found = agent.extensions().into_iter().find(|found| found.name() == "test-runner").unwrap();
    assert!(found.reason().unwrap().contains("config/ext/test-runner/config.json"));
}

#[tokio::test]
async fn the_setting_decides_which_runs_are_asked_about() {
    for (ask, expected) in
        [(Value::Null, [false, false]), ("with-filter".into(), [true, false]), ("never".into(), [true, true])]
    {
        let agent = runner(json!({ "command": ["true"], "ask": ask })).await;
        for (args, runs) in [json!({}), json!({ "filter": "parser" })].into_iter().zip(expected) {
            let failure = agent.call("run_tests", args.clone()).await.failure();
            assert_eq!(failure, (!runs).then_some(Failure::Refused), "{ask} {args}");
        }
    }
}

#[tokio::test]
async fn a_filter_is_one_argument_and_never_an_option() {
    let agent = runner(json!({ "command": ["printf", "[%s]", "$HOME;"] })).await;
    let output = agent.call("run_tests", json!({ "filter": "two words" })).approver(Answer::Once).await;
    assert_eq!(output.to_text(), "The tests passed.\n\nstdout:\n[$HOME;][two words]");
    let option = agent.call("run_tests", json!({ "filter": "--config=x" })).await;
    assert_eq!(option.failure(), Some(Failure::BadArguments));
}

#[tokio::test]
async fn a_failure_is_an_error_with_the_end_of_the_output() {
    let command = ["sh", "-c", "seq 5; echo broken >&2; exit 3"];
    let agent = runner(json!({ "command": command, "ask": "never", "tail_lines": 2 })).await;
    let output = agent.call("run_tests", json!({})).await;
    assert_eq!(output.failure(), Some(Failure::Failed));
    assert_eq!(
        output.to_text(),
        "The tests failed (exit status: 3).\n\nstdout, last 2 lines:\n4\n5\n\nstderr:\nbroken"
    );
}

#[tokio::test]
async fn output_that_is_cut_within_its_last_lines_says_so() {
    let command = ["sh", "-c", "head -c 2000000 /dev/zero | tr '\\0' ."];
    let output = runner(json!({ "command": command, "ask": "never" })).await.call("run_tests", json!({})).await;
    assert!(output.to_text().starts_with("The tests passed.\n\nstdout, without its first 951424 bytes:\n..."));
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let agent = runner(json!({ "command": ["no-such-test-program"], "ask": "never" })).await;
    let output = agent.call("run_tests", json!({})).await;
    assert!(output.is_error() && output.to_text().contains("no-such-test-program"), "{output:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn progress_streams_and_cancelling_leaves_no_child() {
    // The grandchild holds a pipe open, so reading it ends exactly when that process does.
    let script = "mkfifo alive; (echo made; sleep 600 >alive & wait) & wait";
    let agent = runner(json!({ "command": ["sh", "-c", script], "ask": "never" })).await;
    let (sender, mut lines) = mpsc::unbounded_channel();
    let call = agent.call("run_tests", json!({})).on_event(move |event| {
        if let Event::Progress { progress, .. } = event {
            sender.send(progress.message().map(str::to_owned)).unwrap();
        }
    });
    let running = async {
        assert_eq!(lines.recv().await.flatten().as_deref(), Some("made"));
        let pipe = agent.working_dir().join("alive");
        tokio::task::spawn_blocking(|| std::fs::File::open(pipe)).await.unwrap().unwrap()
    };
    let pipe = tokio::select! {
        output = call => panic!("it ended by itself: {output:?}"),
        pipe = running => pipe,
    };
    let (sender, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::read_to_string(pipe)));
    ended.recv_timeout(std::time::Duration::from_secs(60)).expect("the grandchild is still running").unwrap();
}

#[tokio::test]
async fn a_filter_that_leads_out_of_the_project_is_refused_in_every_mode() {
    let filters = ["sub/../../x", "sub/..", "a ../x", "a/..::test", "a /bin", "C:/x", "file:///x", "a:../x"];
    for mode in [Mode::Guided, Mode::Interactive, Mode::Autonomous] {
        let config = json!({ "command": ["true"], "ask": "never" });
        let builder = TestAgent::builder().extension::<TestRunner>().config("test-runner", config);
        let agent = builder.mode(mode).answer(Answer::Once).start().await;
        for filter in filters {
            let output = agent.call("run_tests", json!({ "filter": filter })).await;
            assert_eq!(output.failure(), Some(Failure::Refused), "{filter}");
            assert!(output.to_text().contains("leads out of the project"), "{output:?}");
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_filter_may_follow_a_link_only_within_the_project() {
    let agent = runner(json!({ "command": ["true"], "ask": "never" })).await;
    std::fs::create_dir(agent.working_dir().join("tests")).unwrap();
    std::os::unix::fs::symlink("tests", agent.working_dir().join("near")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_MANIFEST_DIR"), agent.working_dir().join("far")).unwrap();
    for (filter, failure) in [("near/a.py", None), ("far/a.py::test", Some(Failure::Refused))] {
        assert_eq!(agent.call("run_tests", json!({ "filter": filter })).await.failure(), failure, "{filter}");
    }
}

#[tokio::test]
async fn names_and_paths_inside_the_project_are_passed_on() {
    let agent = runner(json!({ "command": ["printf", "%s"], "ask": "never" })).await;
    for filter in ["pkg/...", "parser::range 1..5", "tests/a.py::Case", "spec/a.rb:12", "GET /widgets/7", "a / b"] {
        let output = agent.call("run_tests", json!({ "filter": filter })).await;
        assert_eq!(output.to_text(), format!("The tests passed.\n\nstdout:\n{filter}"));
    }
}

#[tokio::test]
async fn a_folder_that_is_a_file_is_refused_at_once() {
    let agent =
        runner(json!({ "command": ["true"], "folder": concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml") })).await;
    let found = agent.extensions().into_iter().find(|found| found.name() == "test-runner").unwrap();
    assert!(found.reason().unwrap().contains("is not a folder"), "{:?}", found.reason());
}

#[tokio::test]
async fn a_missing_folder_is_named_until_it_is_made() {
    let agent = runner(json!({ "command": ["true"], "ask": "never", "folder": "build" })).await;
    assert!(agent.call("run_tests", json!({})).await.to_text().contains("check the setting `folder`"));
    std::fs::create_dir(agent.working_dir().join("build")).unwrap();
    assert_eq!(agent.call("run_tests", json!({})).await.to_text(), "The tests passed.");
}

#[tokio::test]
async fn the_manual_is_current() {
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), env!("CARGO_MANIFEST_DIR")).await;
}
