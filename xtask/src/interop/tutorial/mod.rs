//! Takes each step of docs/tutorial.md outside the checkout, with the real inspector, and aimock for a model.

mod steps;

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use self::steps::Step;
use super::{Report, aimock};
use crate::process::{self, Server};
use crate::{peers, workspace};

/// What the page has in place of an approval's id, which is random.
const PAGES_ID: &str = "3f9c2a1b7d40";

/// Someone at a shell.
struct Reader {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    approval: String,
}

pub fn run(report: &mut Report) -> Result<()> {
    let page = fs::read_to_string(workspace::root().join("docs/tutorial.md"))?;
    let home = tempfile::tempdir()?;
    let model = aimock::start(&model_replies(), home.path())?;
    let mut reader = Reader::new(home.path(), &model)?;
    for step in steps::read(&page)? {
        match step {
            Step::Run { line, prints } => report.check(line, || reader.run(line, &prints)),
            Step::Write { path, text } => reader.edit(path, |_| Some(text.to_owned()))?,
            Step::Append { path, text } => reader.edit(path, |old| Some(format!("{old}\n{text}")))?,
            Step::Change { path, old, new } => {
                reader.edit(path, |all| all.contains(old).then(|| all.replace(old, new)))?
            }
        }
    }
    Ok(())
}

fn model_replies() -> Value {
    let order = json!([{"name": "order", "arguments": json!({"size": "large", "cups": 2}).to_string()}]);
    json!({"fixtures": [
        {"match": {"userMessage": "Where are they?"}, "response": {"content": "They are on their way to the library."}},
        {"match": {"toolResultContains": "approval"}, "response": {"content": "Your order is waiting for approval."}},
        {"match": {"userMessage": "Order two", "toolName": "order"}, "response": {"toolCalls": order}},
    ]})
}

impl Reader {
    fn new(home: &Path, model: &Server) -> Result<Self> {
        // `npx` takes a package that is installed above it, and so the version that we pin.
        link(&peers::node_modules("")?, &home.join("node_modules"))?;
        let node = peers::node()?;
        let path = node.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH"));
        let variables = vec![
            ("HELVE", workspace::root().into()),
            ("MODEL", "openai-compatible/gpt-5".into()),
            ("OPENAI_BASE_URL", model.url("").into()),
            ("PATH", path.map(OsString::from).or_else(|| env::var_os("PATH")).unwrap_or_default()),
            ("XDG_CONFIG_HOME", home.join("config").into()),
            ("XDG_DATA_HOME", home.join("data").into()),
            ("CARGO_TARGET_DIR", workspace::root().join("target").into()),
            ("CARGO_PROFILE_DEV_DEBUG", "false".into()),
        ];
        Ok(Self { folder: home.into(), variables, approval: String::new() })
    }

    fn run(&mut self, line: &str, prints: &[&str]) -> Result<()> {
        if let Some(package) = line.strip_prefix("cd ") {
            return self.enter(package);
        }
        let mut shell = Command::new("sh");
        workspace::forget_xtask(&mut shell);
        shell.current_dir(&self.folder).envs(self.variables.clone());
        let ended = process::finish(shell.args(["-c", &line.replace(PAGES_ID, &self.approval)]), "")?;
        let output = format!("{}{}", ended.stdout, ended.stderr);
        ensure!(ended.status.success() != line.ends_with("# fails"), "it ended with {}:\n{output}", ended.status);
        ensure!(!output.contains("warning: unused"), "it has a warning:\n{output}");
        if prints.iter().any(|line| line.contains(PAGES_ID)) {
            let is_id = |word: &&str| word.len() == PAGES_ID.len() && word.bytes().all(|it| it.is_ascii_hexdigit());
            self.approval = output.split_whitespace().find(is_id).context("no id was printed")?.to_owned();
        }
        let mut rest = output.as_str();
        for wanted in prints.iter().flat_map(|line| line.split('…')) {
            let found = rest.split_once(&wanted.trim().replace(PAGES_ID, &self.approval));
            rest = found.with_context(|| format!("`{wanted}` is missing from:\n{output}"))?.1;
        }
        Ok(())
    }

    /// Our versions of its dependencies are downloaded already, and many are built.
    fn enter(&mut self, package: &str) -> Result<()> {
        self.folder.push(package);
        fs::copy(workspace::root().join("Cargo.lock"), self.folder.join("Cargo.lock"))?;
        link(&workspace::root().join("target"), &self.folder.join("target"))
    }

    fn edit(&self, path: &str, edit: impl FnOnce(&str) -> Option<String>) -> Result<()> {
        let path = self.folder.join(path);
        let text = edit(&fs::read_to_string(&path).unwrap_or_default());
        let text = text.with_context(|| format!("{} lacks what is to be changed", path.display()))?;
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text)?)
    }
}

fn link(target: &Path, name: &Path) -> Result<()> {
    process::run(Command::new("ln").arg("-s").arg(target).arg(name)).map(drop)
}
