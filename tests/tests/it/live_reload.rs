//! A long-running agent follows the changes to its folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use helve::catalog::Skill;
use helve::prelude::*;
use helve_runtime::testing::TestAgent;
use helve_runtime::{Event, Purpose};
use tokio::sync::Notify;

use crate::disk::{assert_says, put};
use crate::workshop::eventually_async;

#[derive(Default)]
struct Probe {
    /// The word of each instance of `Speaker` that was created.
    words: std::sync::Mutex<Vec<String>>,
    bystanders: AtomicUsize,
    entered: Notify,
    release: Notify,
}

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Config {
    word: String,
}

/// Says its configured word, and holds a file and a task.
#[extension(name = "speaker")]
struct Speaker {
    word: String,
    probe: Arc<Probe>,
    _file: std::fs::File,
}

#[extension]
impl Speaker {
    #[create]
    fn new(cx: Context<Config>) -> Result<Self> {
        let (word, probe) = (cx.config().word.clone(), Arc::clone(&*cx.resource::<Arc<Probe>>()?));
        if word == "unspeakable" {
            return Err(Error::msg("that word is unspeakable"));
        }
        probe.words.lock().unwrap().push(word.clone());
        cx.handle().spawn(std::future::pending());
        Ok(Self { word, probe, _file: tempfile::tempfile()? })
    }

    /// Says it.
    #[tool(read_only, concurrent)]
    async fn speak(&self, #[arg(default = false)] slowly: bool) -> String {
        if slowly {
            self.probe.entered.notify_one();
            self.probe.release.notified().await;
        }
        self.word.clone()
    }
}

/// Counts how often it is created.
#[extension(name = "bystander")]
struct Bystander;

#[extension]
impl Bystander {
    #[create]
    fn new(cx: Context) -> Result<Self> {
        cx.resource::<Arc<Probe>>()?.bystanders.fetch_add(1, SeqCst);
        Ok(Self)
    }
}

const CONFIG: &str = "config/ext/speaker/config.json";

struct Running {
    agent: TestAgent,
    probe: Arc<Probe>,
    folder: PathBuf,
    _keep: tempfile::TempDir,
}

fn config(word: &str) -> String {
    format!("{{\"word\": \"{word}\"}}")
}

async fn start(word: Option<&str>) -> Running {
    let keep = tempfile::tempdir().unwrap();
    let (folder, probe) = (keep.path().join("not/there/yet"), Arc::<Probe>::default());
    if let Some(word) = word {
        put(&folder, CONFIG, config(word));
    }
    let shared = probe.clone();
    let agent = TestAgent::builder()
        .extension::<Speaker>()
        .extension::<Bystander>()
        .host(move |host| host.resource(shared.clone()))
        .folder(&folder)
        .purpose(Purpose::LongRunning);
    Running { agent: agent.start().await, probe, folder, _keep: keep }
}

impl Running {
    async fn word(&self) -> String {
        self.agent.call("speak", "{}").await.to_text()
    }

    async fn comes_to_say(&self, word: &str) {
        eventually_async(word, async || self.word().await == word).await;
    }
}

#[tokio::test]
async fn every_way_of_saving_re_creates_that_extension_alone() {
    let running = start(Some("first")).await;
    let (folder, file) = (&running.folder, running.folder.join(CONFIG));
    put(folder, CONFIG, config("in place"));
    running.comes_to_say("in place").await;

    put(folder, "config/ext/speaker/.config.json.tmp", config("renamed"));
    std::fs::rename(file.with_file_name(".config.json.tmp"), &file).unwrap();
    running.comes_to_say("renamed").await;

    std::fs::rename(&file, file.with_extension("json~")).unwrap();
    put(folder, CONFIG, config("after a backup"));
    running.comes_to_say("after a backup").await;

    put(folder, CONFIG, "");
    put(folder, CONFIG, config("in two writes"));
    running.comes_to_say("in two writes").await;

    std::fs::remove_dir_all(folder.join("config")).unwrap();
    running.comes_to_say("").await;
    put(folder, CONFIG, config("back"));
    running.comes_to_say("back").await;

    let mut words = running.probe.words.lock().unwrap().clone();
    // A save that the machine holds up halfway looks like a removal.
    words.retain(|word| !word.is_empty());
    assert_eq!(words, ["first", "in place", "renamed", "after a backup", "in two writes", "back"]);
    assert_eq!(running.probe.bystanders.load(SeqCst), 1);
}

/// Whether a save with a pause after its first step can pass without a reload of the state in between.
/// A busy machine may stretch any one pause beyond the agent's patience, but an impatient agent fails every try.
async fn is_waited_for(first_step: fn(&Path)) -> bool {
    for _ in 0..20 {
        let running = start(Some("first")).await;
        first_step(&running.folder.join(CONFIG));
        tokio::time::sleep(Duration::from_millis(300)).await;
        put(&running.folder, CONFIG, config("second"));
        running.comes_to_say("second").await;
        if *running.probe.words.lock().unwrap() == ["first", "second"] {
            return true;
        }
    }
    false
}

#[tokio::test]
async fn a_file_that_is_missing_for_a_moment_is_waited_for() {
    assert!(is_waited_for(|file| std::fs::rename(file, file.with_extension("json~")).unwrap()).await);
}

#[tokio::test]
async fn a_file_that_is_empty_for_a_moment_is_waited_for() {
    assert!(is_waited_for(|file| std::fs::write(file, "").unwrap()).await);
}

#[tokio::test]
async fn a_folder_that_appears_later_is_followed_in_all_its_parts() {
    let running = start(None).await;
    put(&running.folder, CONFIG, config("new"));
    running.comes_to_say("new").await;
    put(&running.folder, "skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nTidy.");
    eventually_async("the skill loads", async || running.agent.catalog::<Skill>().get("tidy").is_some()).await;
    put(&running.folder, "capabilities.json", r#"{"extensions": {"speaker": {"enabled": false}}}"#);
    eventually_async("the tool goes", async || running.agent.call("speak", "{}").await.is_error()).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_that_is_kept_elsewhere_is_followed_through_its_link() {
    let (running, elsewhere) = (start(Some("first")).await, tempfile::tempdir().unwrap());
    put(&elsewhere, "kept.json", config("linked"));
    std::fs::remove_file(running.folder.join(CONFIG)).unwrap();
    std::os::unix::fs::symlink(elsewhere.path().join("kept.json"), running.folder.join(CONFIG)).unwrap();
    running.comes_to_say("linked").await;
    put(&elsewhere, "kept.json", config("edited there"));
    running.comes_to_say("edited there").await;
}

#[tokio::test]
async fn broken_settings_keep_the_old_instance_and_say_why() {
    let running = start(Some("first")).await;
    let mut events = running.agent.events();
    let cases = [
        (CONFIG, "{\n\"word\": oops}".to_owned(), "config.json:2:9"),
        (CONFIG, "{\"word\": 5}".to_owned(), "`word`: expected"),
        (CONFIG, config("unspeakable"), "that word is unspeakable"),
        ("capabilities.json", "{\"extensions\": ".to_owned(), "capabilities.json:1"),
    ];
    for (file, text, why) in cases {
        put(&running.folder, file, text);
        let notice = tokio::time::timeout(Duration::from_secs(60), events.next()).await.expect(why);
        let Some(Event::Notice { text, .. }) = notice else { panic!("expected a notice") };
        assert_says(&text, &[why]);
        assert_eq!(running.word().await, "first");
    }
    put(&running.folder, "capabilities.json", "{}");
    put(&running.folder, CONFIG, config("mended"));
    running.comes_to_say("mended").await;
}

#[tokio::test]
async fn a_change_made_while_another_file_is_broken_applies_once_that_is_mended() {
    let running = start(Some("first")).await;
    let mut events = running.agent.events();
    for (file, text) in [("mcp.json", "{"), ("capabilities.json", r#"{"extensions": {"speaker": {"enabled": false}}}"#)]
    {
        put(&running.folder, file, text);
        tokio::time::timeout(Duration::from_secs(60), events.next()).await.unwrap();
    }
    assert_eq!(running.word().await, "first");
    put(&running.folder, "mcp.json", "{}");
    eventually_async("the tool goes", async || running.agent.call("speak", "{}").await.is_error()).await;
}

#[tokio::test]
async fn a_call_under_way_finishes_on_the_instance_that_it_began_on() {
    let running = start(Some("old")).await;
    let meanwhile = async {
        running.probe.entered.notified().await;
        put(&running.folder, CONFIG, config("new"));
        running.comes_to_say("new").await;
        running.probe.release.notify_one();
    };
    let (slow, ()) = tokio::join!(running.agent.call("speak", r#"{"slowly": true}"#).into_future(), meanwhile);
    assert_eq!(slow.to_text(), "old");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_thousand_reloads_leave_no_task_file_or_instance_behind() {
    if !crate::disk::alone(&[]) {
        return;
    }
    let running = start(Some("start")).await;
    let reload = async |word: &str| {
        put(&running.folder, "draft", config(word));
        std::fs::rename(running.folder.join("draft"), running.folder.join(CONFIG)).unwrap();
        running.agent.reload(Some("speaker")).await.unwrap();
        assert_eq!(running.word().await, word);
    };
    let held = || {
        let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
        [tasks, std::fs::read_dir("/proc/self/fd").unwrap().count(), Arc::strong_count(&running.probe)]
    };
    reload("warm").await;
    let before = held();
    for round in 0..1000 {
        reload(&round.to_string()).await;
    }
    assert!(running.probe.words.lock().unwrap().len() > 1000);
    eventually_async("all is released", async || held().iter().zip(before).all(|(now, before)| *now <= before)).await;
}
