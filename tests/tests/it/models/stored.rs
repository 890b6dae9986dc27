//! Version 2 of the session log.

use helve::catalog::Wire;
use helve::model::{Part, Thinking};
use serde_json::json;

use super::assert_has;
use crate::model_server::{ModelServer, Turn};
use crate::providers::agent;

#[tokio::test]
async fn version_2_of_the_log_opens_whole_and_each_raw_reply_goes_back() {
    let raw = [
        (Wire::Anthropic, r#""citations":[{"type":"novel"}]"#),
        (Wire::OpenAi, r#""phase":"final_answer""#),
        (Wire::OpenAiCompatible, r#""reasoning_details":[{"type":"reasoning.encrypted","data":"c2ln"}]"#),
        (Wire::Gemini, r#"{"text":"As Gemini said it.","thoughtSignature":"c2ln"}"#),
        (Wire::Ollama, r#""thinking":"as it came""#),
    ];
    for (wire, sign) in raw {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("sessions")).unwrap();
        std::fs::write(folder.path().join("sessions/s.jsonl"), include_str!("../../../samples/v2/sessions/s.jsonl"))
            .unwrap();
        let server = ModelServer::start(wire, [Turn::say("done")]);
        let agent = agent(&server, json!({}), Some(folder.path())).await;
        let session = agent.session().id("s").open().await.unwrap();
        let transcript = session.transcript();
        assert!(matches!(&transcript.messages()[0].parts()[1], Part::Document { name, .. } if name == "menu.pdf"));
        assert_eq!(
            (transcript.failures()[0].error(), session.thinking()),
            ("the run was cancelled", Some(Thinking::XHigh))
        );
        session.run("Go on.").await.unwrap();
        let body = server.body(0).to_string();
        assert_has(&body, &[sign, "They looked.", "Read the menu."]);
        assert_eq!(raw.iter().filter(|(_, other)| body.contains(other)).count(), 1, "{body}");
        assert!(!body.contains("Summarised."), "{body}");
    }
}
