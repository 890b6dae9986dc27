//! Pictures and files, from the person and from tools.

use helve::model::Part;
use helve_runtime::ErrorKind;
use helve_runtime::testing::Script;
use helve_vendors::{pdf, png};

use super::*;

/// Says what it was sent.
fn counting(seen: &Seen) -> Turn {
    let has_notes = seen.texts.iter().any(|text| text.contains("[Attached file notes.txt]\nGröße"));
    Turn::say(&format!("{} {} {has_notes}", seen.images, seen.documents))
}

#[tokio::test]
async fn attachments_reach_the_model_and_are_there_after_a_restart() {
    let models = [
        (Vendor::Anthropic, "alder"),
        (Vendor::Responses, "cedar"),
        (Vendor::Gemini, "birch"),
        (Vendor::OpenAiChat, "alder"),
        (Vendor::Mistral, "alder"),
    ];
    let notes: Vec<u8> = "\u{feff}Größe".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (vendor, model) in models {
        let (mock, folder) = (Mock::start(vendor, 50_000, counting), tempfile::tempdir().unwrap());
        for is_first in [true, false] {
            let agent = at(vendor, &mock, model).folder(folder.path()).start().await;
            let mut prompt = agent.session().id("s").open().await.unwrap().prompt("Look.");
            if is_first {
                prompt = prompt.attach(png(8, 8), "image/png").attach(pdf(), "application/pdf");
                prompt = prompt.attach_named("notes.txt", &notes, "text/plain; charset=utf-16");
            }
            assert_eq!(prompt.await.unwrap().reply(), "1 1 true", "{vendor:?}");
            agent.close().await;
        }
    }
}

#[tokio::test]
async fn an_attachment_that_the_model_cant_take_is_refused_before_it_is_stored() {
    let cases = [
        (Vendor::Anthropic, b"<svg/>".to_vec(), "image/svg+xml", "its type is `image/svg+xml`"),
        (Vendor::Anthropic, png(12_000, 5), "image/png", "12000 by 5 pixels"),
        (Vendor::Anthropic, b"GIF".to_vec(), "image/png", "not a PNG"),
        (Vendor::Anthropic, vec![0; 4 << 20], "image/png", "limits.image_bytes"),
        (Vendor::Anthropic, b"hello".to_vec(), "application/pdf", "not a PDF file"),
        (Vendor::Anthropic, b"caf\xe9".to_vec(), "text/plain", "not text in UTF-8"),
        (Vendor::Anthropic, Vec::new(), "text/plain", "it is empty"),
        (Vendor::Anthropic, vec![b'x'; 100_000], "application/json", "the window of `anthropic/alder` has 20000"),
        (Vendor::Ollama, png(8, 8), "image/png", "`ollama/alder` takes no pictures"),
        (Vendor::Ollama, pdf(), "application/pdf", "takes no PDF files"),
        (Vendor::LlamaCpp, pdf(), "application/pdf", "takes no PDF files"),
    ];
    for (vendor, bytes, mime, why) in cases {
        let mock = Mock::start(vendor, 20_000, counting);
        let agent = at(vendor, &mock, "alder").start().await;
        let session = agent.conversation().await;
        let error = session.prompt("Look.").attach("fine", "text/plain").attach(bytes, mime).await.unwrap_err();
        assert_has(&error, &["attachment 2 can't be attached", why]);
        assert_eq!(
            (error.kind(), session.transcript().messages().len(), bodies(&mock).len()),
            (ErrorKind::Usage, 0, 0)
        );
    }
}

#[tokio::test]
async fn a_tools_picture_that_no_api_takes_becomes_a_note() {
    for (side, why) in [(0, "not a PNG"), (1, "not a PNG"), (12_000, "12000 by 12000 pixels")] {
        for (vendor, model) in [(Vendor::Anthropic, "alder"), (Vendor::Responses, "cedar"), (Vendor::Gemini, "birch")] {
            let mock = Mock::start(vendor, 50_000, saying([Turn::call("draw", json!({"side": side}))]));
            at(vendor, &mock, model).extension::<Awkward>().start().await.run("Draw.").await.reply();
            assert_has(last_body(&mock), &["[A picture is not shown", why]);
            assert_eq!(broken_rules(&mock), [""; 0]);
        }
    }
}

#[tokio::test]
async fn a_picture_that_is_refused_all_the_same_is_left_out_from_then_on() {
    let mock = Mock::start(Vendor::Vllm, 50_000, saying([Turn::call("draw", json!({"side": 64}))]));
    let agent = at(Vendor::Vllm, &mock, "alder").extension::<Awkward>().start().await;
    assert_has(notices(&agent.run("Draw.").await).concat(), &["the provider refused it"]);
    assert_eq!((agent.run("More.").await.reply(), broken_rules(&mock).len()), ("done", 1));
}

#[tokio::test]
async fn old_pictures_make_way_where_a_request_would_have_too_many() {
    let mock = Mock::start(Vendor::Anthropic, 1_000_000, counting);
    let agent = at(Vendor::Anthropic, &mock, "alder").start().await;
    let session = agent.conversation().await;
    let with =
        |count: usize, side| (0..count).fold(session.prompt("Look."), |it, _| it.attach(png(side, side), "image/png"));
    for (count, side, shown) in [(60, 100, "60 0 false"), (60, 100, "100 0 false"), (15, 3000, "20 0 false")] {
        assert_eq!(with(count, side).await.unwrap().reply(), shown);
    }
    assert_has(with(21, 3000).await.unwrap_err(), &["attachment 21 can't be attached", "no room"]);
    assert_eq!(broken_rules(&mock), [""; 0]);
}

#[tokio::test]
async fn a_model_that_is_chosen_later_gets_a_note_for_what_it_cant_read() {
    let model = Script::new().say("seen").say("blind");
    let settings =
        json!({"providers": {"script": {"models": ["model", {"name": "blind", "capabilities": ["tools"]}]}}});
    let agent = TestAgent::builder().extension::<NoTools>().model(model.clone()).settings(settings).start().await;
    let session = agent.conversation().await;
    session.prompt("Look.").attach(png(8, 8), "image/png").attach(pdf(), "application/pdf").await.unwrap();
    assert!(matches!(model.requests()[0].messages()[0].parts(), [_, Part::Image { .. }, Part::Document { .. }]));
    session.set_model("script/blind").unwrap();
    session.run("And?").await.unwrap();
    assert_eq!(model.requests()[1].messages()[0].text().matches("is not shown").count(), 2);
}
