//! `assert_manual`. It covers every extension of a package, so these tests are a binary with a registry of its own.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use helve::prelude::*;
use helve::settings::{Choice, Multiline};
use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::TempDir;

helve::manual!();

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Depth {
    Quick,
    Deep,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Shelf {
    /// A `Vec<u8>` | <b>not bold</b>
    label: String,
    inside: Option<Vec<Shelf>>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Config {
    /// Said first.
    ///
    /// <!-- /helve:config -->
    #[serde(default)]
    welcome: Multiline,
    room: Option<Choice>,
    depth: Option<Depth>,
    shelf: Option<Shelf>,
    #[serde(default)]
    limits: BTreeMap<String, u64>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Secrets {
    /// The library card's number.
    card: Secret,
}

/// Starts with its default settings.
#[extension]
struct Library;

#[extension]
impl Library {
    #[create]
    fn new(_: Context<Config>) -> Self {
        Self
    }

    /// Finds books
    /// by title.
    ///
    /// Only the first paragraph is listed.
    #[tool(read_only)]
    fn find(
        &self,
        #[arg(pattern = "^a|b$")] title: &str,
        /// How many.
        #[arg(default = 5, min = 1, max = 50)]
        limit: u32,
        extra: Option<serde_json::Value>,
    ) -> String {
        format!("{title} {limit} {extra:?}")
    }

    #[contribute]
    fn more(&self) -> Contribution {
        Contribution::new().tool(ToolDefinition::new("browse", "Made at run time.", |_: Args, _| async { Ok(()) }))
    }
}

/// Can't start without its secret.
#[extension]
struct Loans;

#[extension]
impl Loans {
    #[create]
    fn new(_: Context<(), Secrets>) -> Self {
        Self
    }

    /// Gives a book back.
    #[tool(destructive, needs(secret = "card"))]
    fn give_back(&self) {}

    /// Lists what is due.
    #[command]
    fn due(&self) {}

    #[connect]
    fn connect(_: Context<(), Secrets>) -> Connection {
        Connection::ok("open")
    }
}

const CURRENT: &str = include_str!("../manual/README.md");

/// The other tests run this one in a child, on a folder of their own.
#[tokio::test]
async fn manual_is_current() {
    let folder = env::var("SAMPLE_PACKAGE").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    helve_runtime::testing::assert_manual(env!("CARGO_PKG_NAME"), &folder).await;
}

struct Package(TempDir);

impl Package {
    fn with(readme: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("manual")).unwrap();
        fs::write(folder.path().join("manual/README.md"), readme).unwrap();
        Self(folder)
    }

    /// What the test printed, if it failed.
    fn failure(&self, update: &str) -> Option<String> {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--exact", "manual_is_current"]).env("SAMPLE_PACKAGE", self.0.path());
        let output = test.env("HELVE_UPDATE_MANUAL", update).env_remove("RUST_TEST_NOCAPTURE").output().unwrap();
        (!output.status.success()).then(|| String::from_utf8(output.stdout).unwrap())
    }

    fn readme(&self) -> String {
        fs::read_to_string(self.0.path().join("manual/README.md")).unwrap()
    }
}

#[test]
fn a_stale_table_fails_with_the_command_that_mends_it() {
    let stale = CURRENT.replace("at most 50", "at most 40");
    let package = Package::with(&stale);
    let failure = package.failure("0").unwrap();
    assert!(failure.contains("the tools table is stale") && !failure.contains("config table"), "{failure}");
    assert!(failure.contains("HELVE_UPDATE_MANUAL=1 cargo test -p helve-tests manual\n"), "{failure}");
    assert_eq!(package.readme(), stale);
}

#[test]
fn mending_restores_the_rows_and_keeps_every_other_byte() {
    let mut random = fastrand::Rng::with_seed(5);
    for (start, ending, end) in [("", "\n", ""), ("\u{feff}", "\r\n", ""), ("", "\r\n", "é, and no final newline  ")] {
        let saved = |text: &str| format!("{start}{}{end}", text.replace("\r\n", "\n").replace('\n', ending));
        assert_eq!(Package::with(&saved(CURRENT)).failure(""), None);
        let damaged = CURRENT.split_inclusive('\n').map(|line| match (line.starts_with('|'), random.u8(..3)) {
            (true, 0) => "",
            (true, 1) => "| `gone` | A row that the code no longer has. |\n",
            _ => line,
        });
        let package = Package::with(&saved(&damaged.collect::<String>()));
        assert_eq!(package.failure("1"), None);
        assert_eq!(package.readme(), saved(CURRENT));
    }
}

#[test]
fn what_only_the_author_can_mend_is_named_and_left_alone() {
    let cases = [
        ("## SECURITY", "SECURITY", "the section SECURITY is missing"),
        ("Storage\n", "Elsewhere\n", "the section STORAGE is missing"),
        ("\n<!-- /helve:config -->", "", "the config table needs"),
        ("Nothing is reached.", "<!-- helve:secrets -->", "the secrets table needs"),
    ];
    for (from, to, expected) in cases {
        let readme = CURRENT.replace(from, to);
        let package = Package::with(&readme);
        let failure = package.failure("1").unwrap();
        assert!(failure.contains(expected), "{failure}");
        assert_eq!(package.readme(), readme);
    }
}

#[test]
fn a_skill_that_would_not_load_fails() {
    let package = Package::with(CURRENT);
    fs::write(package.0.path().join("manual/SKILL.md"), "No front matter.").unwrap();
    assert!(package.failure("").unwrap().contains("manual/SKILL.md: "));
}

#[tokio::test]
#[should_panic(expected = "add `use not_linked as _;`")]
async fn a_package_that_is_not_linked_fails() {
    helve_runtime::testing::assert_manual("not-linked", env!("CARGO_MANIFEST_DIR")).await;
}
