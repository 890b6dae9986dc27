//! The log on disk: cut, damaged and of earlier versions.

use super::*;

#[tokio::test]
async fn a_log_cut_at_any_byte_resumes_with_every_whole_entry() {
    let source = tempfile::tempdir().unwrap();
    let model = Script::new().calls([("look", json!({"text": "één"})), ("save", json!({"name": "é"}))]).say("klaar é");
    go_on(source.path(), model, "café").await;
    let log = std::fs::read(source.path().join("sessions/s.jsonl")).unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let inside_characters = (0..log.len()).filter(|at| log[*at] & 0xC0 == 0x80);
    let line_ends = (0..log.len()).filter(|at| log[*at] == b'\n').flat_map(|at| [at, at + 1]);
    let cuts: Vec<usize> =
        inside_characters.chain(line_ends).chain((0..10).map(|_| random.usize(..log.len()))).collect();
    for cut in cuts {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("sessions")).unwrap();
        std::fs::write(folder.path().join("sessions/s.jsonl"), &log[..cut]).unwrap();
        go_on(folder.path(), Script::new().say("second"), "resume").await;
        let request = go_on(folder.path(), Script::new().say("third"), "again").await;
        let whole = log[..(cut + 1).min(log.len())].iter().rposition(|byte| *byte == b'\n').unwrap_or(0);
        assert!(
            std::fs::read(folder.path().join("sessions/s.jsonl")).unwrap().starts_with(&log[..whole]),
            "cut at {cut}"
        );
        let messages = request.messages();
        assert!(texts(messages).ends_with(&["resume".into(), "second".into(), "again".into()]));
        let results = messages.iter().filter(|message| message.role() == Role::Tool).count();
        assert_eq!(messages.iter().flat_map(Message::calls).count(), results, "cut at {cut}");
    }
}

#[tokio::test]
async fn an_open_call_is_interrupted_not_run_again_and_damage_is_reported_by_line() {
    let (trace, folder) = (Trace::default(), tempfile::tempdir().unwrap());
    let save = |name| ("save", json!({"name": name}));
    go_on(folder.path(), Script::new().calls([save("a"), save("b")]).say("done"), "go").await;
    let path = folder.path().join("sessions/s.jsonl");
    let log = std::fs::read_to_string(&path).unwrap();
    let lines: Vec<&str> = log.split_inclusive('\n').collect();
    std::fs::write(&path, lines[..lines.len() - 2].concat()).unwrap();
    let agent = workshop(&trace).folder(folder.path()).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    assert_eq!(texts(&session.transcript().messages()[2..]), ["(no output)", "interrupted, effects unknown"]);
    assert!(trace.all().is_empty());
    session.close().await;

    for (damaged, says) in [
        (log.replacen("{\"said\"", "{said", 1), "line 3"),
        (log.replacen("\"version\":3", "\"version\":4", 1), "version 4"),
    ] {
        std::fs::write(&path, &damaged).unwrap();
        let error = agent.session().id("s").open().await.unwrap_err().to_string();
        assert!(error.contains(says), "{error}");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), damaged);
    }
}

#[tokio::test]
async fn version_1_of_the_log_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    copy_sample(folder.path());
    let agent = workshop(&Trace::default()).folder(folder.path()).start().await;
    let session = agent.session().id("s").open().await.unwrap();
    assert_eq!(
        (session.participant(), session.mode(), session.thinking()),
        ("ann", Mode::Interactive, Some(Thinking::Low))
    );
    assert_eq!((session.model().as_deref(), session.entries("mark")), (Some("ollama/small"), vec![json!({"n": 1})]));
    assert_eq!(session.active_tools(), ["read_result", "look"]);
    let transcript = session.transcript();
    assert_eq!(
        (transcript.name(), transcript.usage().input(), transcript.usage().cost()),
        (Some("Sample"), 130, Some(0.5))
    );
    assert_eq!(
        texts(transcript.messages()),
        ["Show me.", "Looking.", "the start", "There.", "[Message from approvals]"]
    );
    let reply = transcript.messages()[1].parts();
    assert_eq!(
        reply[0],
        Part::Reasoning(Reasoning::default().with_text("hm").with_signature("sig").with_opaque(json!({"k": 1})))
    );
    assert_eq!(reply[2], Part::Call(ToolCall::new("c1", "look", "{}").with_signature("call-sig")));
    assert!(matches!(&transcript.messages()[2].parts()[1], Part::Image { mime, .. } if mime == "image/png"));
}
