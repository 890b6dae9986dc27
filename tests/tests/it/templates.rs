//! Templates, as MCP prompts and as what a person types after a slash.

use helve::Identity;
use helve::model::{Message, Part, Role};
use helve::prelude::*;
use helve_runtime::testing::{Script, TestAgent, json};
use helve_runtime::{ErrorKind, Reason};

use crate::resources::VERSIONS;

/// Has templates of every shape.
#[extension]
struct Phrasebook;

#[extension]
impl Phrasebook {
    /// Asks for a translation.
    #[template(title = "Translate")]
    fn translate(
        &self,
        /// The language to use.
        #[arg(complete = languages)]
        language: &str,
        #[arg(default = 1)] ways: u8,
        text: Option<&str>,
    ) -> String {
        format!("Say `{}` in {language}, in {ways} ways.", text.unwrap_or("hello"))
    }

    #[template]
    async fn drill(&self, word: String) -> Result<Vec<Message>> {
        let answer = Message::new(Role::Assistant, [Part::Text("hund".into())]);
        Ok(vec![Message::user("dog"), answer, Message::user(word)])
    }

    #[template]
    fn lesson(&self) -> Vec<Message> {
        vec![Message::user("Teach me."), Message::new(Role::Assistant, [Part::Text("Which language?".into())])]
    }

    #[template]
    fn sign(&self) -> Message {
        Message::new(Role::User, [Part::Text("Read it.".into()), Part::image("image/png", "AQI=")])
    }

    #[template(name = "exam-answers", scopes = ["teacher"])]
    fn answers(&self) -> &'static str {
        "All of them."
    }

    #[hook]
    fn no_shouting(&self, event: &mut Input) {
        if event.text().contains("LOUD") {
            event.handle("Quietly, please.");
        }
    }

    fn languages(&self) -> Vec<&'static str> {
        vec!["Norwegian", "Nahuatl", "Welsh"]
    }
}

async fn phrasebook(model: &Script) -> TestAgent {
    TestAgent::builder().extension::<Phrasebook>().model(model.clone()).start().await
}

fn spoken(messages: &[Message]) -> Vec<(Role, String)> {
    messages.iter().map(|message| (message.role(), message.text())).collect()
}

#[tokio::test]
async fn a_template_is_listed_with_its_arguments() {
    let agent = phrasebook(&Script::new()).await;
    let listed = agent.mcp_client().connect().await.request("prompts/list", json!({})).await.unwrap();
    let arguments = json!([
        {"name": "language", "description": "The language to use.", "required": true},
        {"name": "ways", "required": false},
        {"name": "text", "required": false},
    ]);
    let expected = json!({"name": "translate", "title": "Translate", "description": "Asks for a translation.", "arguments": arguments});
    assert_eq!(listed["prompts"][0], expected);
}

#[tokio::test]
async fn a_clients_texts_become_the_parameters_types() {
    let agent = phrasebook(&Script::new()).await;
    for version in VERSIONS {
        let mut client = agent.mcp_client().protocol_version(version).connect().await;
        for (ways, said) in [("2", "2 ways"), ("", "1 ways")] {
            let messages = client.prompt("translate", json!({"language": "Welsh", "ways": ways})).await.unwrap();
            assert_eq!(spoken(&messages), [(Role::User, format!("Say `hello` in Welsh, in {said}."))]);
        }
        assert!(client.prompt("translate", json!({})).await.unwrap_err().to_string().contains("language"));
        assert_eq!(client.complete("translate", "language", "N").await.unwrap(), ["Norwegian", "Nahuatl"]);
    }
}

#[tokio::test]
async fn messages_keep_their_roles_and_pictures() {
    let agent = phrasebook(&Script::new()).await;
    let mut client = agent.mcp_client().connect().await;
    let drill = client.prompt("drill", json!({"word": "cat"})).await.unwrap();
    assert_eq!(
        spoken(&drill),
        [(Role::User, "dog".into()), (Role::Assistant, "hund".into()), (Role::User, "cat".into())]
    );
    assert_eq!(client.prompt("sign", json!({})).await.unwrap()[1].parts(), [Part::image("image/png", "AQI=")]);
}

#[tokio::test]
async fn scopes_hide_a_template() {
    let agent = phrasebook(&Script::new()).await;
    let mut pupil = agent.mcp_client().identity(Identity::new("pupil")).connect().await;
    assert_eq!(pupil.prompts().await, ["translate", "drill", "lesson", "sign"]);
    assert!(pupil.prompt("exam-answers", json!({})).await.unwrap_err().to_string().contains("teacher"));
    let session = agent.session().participant("pupil").open().await.unwrap();
    assert_eq!(session.template("exam-answers", "").await.unwrap_err().kind(), ErrorKind::Refused);
}

#[tokio::test]
async fn typed_words_fill_the_parameters_in_turn() {
    for (typed, sent) in [
        ("Welsh", "Say `hello` in Welsh, in 1 ways."),
        ("Welsh 2 good \"old\" night", "Say `good \"old\" night` in Welsh, in 2 ways."),
        ("\"Old Norse\" 3 \"a b\"", "Say `a b` in Old Norse, in 3 ways."),
        (r#"{"language": "Welsh", "text": "bye"}"#, "Say `bye` in Welsh, in 1 ways."),
    ] {
        let model = Script::new().say("Done.");
        phrasebook(&model).await.conversation().await.template("translate", typed).await.unwrap();
        assert_eq!(spoken(model.requests()[0].messages()), [(Role::User, sent.into())]);
    }
}

#[tokio::test]
async fn a_template_that_is_used_wrongly_says_how_and_stores_nothing() {
    let agent = phrasebook(&Script::new()).await;
    let session = agent.conversation().await;
    for (name, typed, words) in
        [("translate", "", "language"), ("translate", "Welsh many", "ways"), ("lesson", "x", "no arguments")]
    {
        let error = session.template(name, typed).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(words), "{error}");
    }
    assert_eq!(session.template("translat", "").await.unwrap_err().reason(), Some(Reason::NotFound));
    assert!(session.transcript().messages().is_empty());
}

#[tokio::test]
async fn a_conversation_enters_the_session_and_outlasts_it() {
    let model = Script::new().say("katt").say("mus");
    let agent = phrasebook(&model).await;
    let session = agent.session().id("drill").open().await.unwrap();
    assert_eq!(session.template("drill", "cat").await.unwrap().reply(), "katt");
    session.close().await;
    agent.session().id("drill").open().await.unwrap().run("mouse").await.unwrap();
    let texts: Vec<String> = model.requests()[1].messages().iter().map(Message::text).collect();
    assert_eq!(texts, ["dog", "hund", "cat", "katt", "mouse"]);
    assert_eq!(model.requests()[1].messages()[1].role(), Role::Assistant);
}

#[tokio::test]
async fn one_that_ends_with_the_assistant_asks_no_model() {
    let model = Script::new();
    let agent = phrasebook(&model).await;
    assert_eq!(agent.conversation().await.template("lesson", "").await.unwrap().reply(), "Which language?");
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn input_hooks_see_what_a_template_says() {
    let agent = phrasebook(&Script::new()).await;
    assert_eq!(agent.conversation().await.template("drill", "LOUD").await.unwrap().reply(), "Quietly, please.");
}
