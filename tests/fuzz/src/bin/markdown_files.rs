//! A template's or a sub-agent's file is loaded, or skipped with a warning. A template takes whatever is typed.
#![no_main]

use std::sync::LazyLock;

use helve::Contribution;
use helve::catalog::{ProviderDefinition, SubAgent, Template};
use helve_fuzz::{block_on, builder};
use helve_runtime::testing::Script;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for (folder, name) in [("prompts", "review.md"), ("agents", "scout.md")] {
        let folder = FOLDER.path().join(folder);
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(name), file)).unwrap();
    }
    let typed = String::from_utf8_lossy(file.rsplit(|byte| *byte == b'\n').next().unwrap_or_default());
    block_on(async {
        let model = ProviderDefinition::custom("script", Script::new().say("done"));
        let agent =
            builder(Contribution::new().item(model)).model("script/any").folder(FOLDER.path()).open().await.unwrap();
        let is_warned_of = |name| agent.warnings().iter().any(|warning| warning.contains(name));
        assert!(agent.catalog::<SubAgent>().list().next().is_some() || is_warned_of("scout"));
        match agent.catalog::<Template>().list().next() {
            Some(template) => {
                let session = agent.session().unsaved().open().await.unwrap();
                let _messages_or_error = session.template(template.name(), typed).await;
            }
            None => assert!(is_warned_of("review")),
        }
        agent.close().await;
    });
});
