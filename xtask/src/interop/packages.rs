//! Programs that get Helve as its users do: from the crates' archives, from a git URL, and by `cargo install`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Report, aimock};
use crate::process::{self, Server};
use crate::workspace::{self, root};
use crate::{new, peers};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Where agents have their folders, in a home.
const DATA: &str = ".local/share";
const PUBLISHED: [&str; 8] = [
    "helve",
    "helve-bridge",
    "helve-core",
    "helve-macros",
    "helve-mcp",
    "helve-postgres",
    "helve-providers",
    "helve-runtime",
];

/// A folder outside the checkout, and a model that calls `add` or `math_add`.
struct User<'a> {
    home: PathBuf,
    model: &'a Server,
}

pub fn run(report: &mut Report) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let model = aimock::start(&fixtures(), scratch.path())?;
    let user = |name: &str| {
        let home = scratch.path().join(name);
        fs::create_dir(&home).map(|()| User { home, model: &model })
    };
    // Only what is committed gets there.
    let url = format!("file://{}", root().display());

    let (archives, git, installer) = (user("archives")?, user("git")?, user("installer")?);
    report.check("each crate packages, and builds from its archive", || archives.unpack_archives());
    for (user, source, from) in [(&archives, VERSION, "the archives"), (&git, &url, "a git URL")] {
        report.check(&format!("a server from {from} answers the inspector"), || {
            user.serves(&user.build("mcp-server", source)?, &[], "add")
        });
        report.check(&format!("an agent from {from} runs, serves, and builds an extension"), || {
            user.works(&user.build("agent", source)?, "add")
        });
    }
    report.check("so does the example agent, by `cargo install`", || {
        let options = ["install", "--debug", "--locked", "--root", ".", "--git", &url, "helve-agent"];
        process::run(installer.command(Path::new("cargo")).args(options))?;
        let toolbox = installer.home.join(DATA).join("helve/config/ext/toolbox");
        fs::create_dir_all(&toolbox)?;
        fs::write(toolbox.join("config.json"), json!({"groups": ["math"]}).to_string())?;
        installer.works(&installer.home.join("bin/helve"), "math_add")
    });
    Ok(())
}

fn fixtures() -> Value {
    let calling = |tool: &str| {
        let call = json!({"name": tool, "arguments": json!({"a": 48213, "b": 9377}).to_string()});
        json!({"match": {"userMessage": format!("Use {tool}.")}, "response": {"toolCalls": [call]}})
    };
    let answer = json!({"match": {"toolResultContains": "57590"}, "response": {"content": "It is 57590."}});
    json!({"fixtures": [answer, calling("add"), calling("math_add")]})
}

impl User<'_> {
    /// It shares the dependencies that are built already.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        workspace::forget_xtask(&mut command);
        command.current_dir(&self.home).env("CARGO_TARGET_DIR", root().join("target"));
        command.env("CARGO_PROFILE_DEV_DEBUG", "false");
        let folders = [("XDG_CACHE_HOME", ".cache"), ("XDG_CONFIG_HOME", ".config"), ("XDG_DATA_HOME", DATA)];
        command.envs(folders.map(|(name, folder)| (name, self.home.join(folder))));
        command
    }

    /// Every build in the home then finds them as if they were on crates.io.
    fn unpack_archives(&self) -> Result<()> {
        let packages = PUBLISHED.map(|name| format!("--package={name}"));
        process::run(
            self.command(Path::new("cargo")).current_dir(root()).args(["package", "--all-features"]).args(packages),
        )?;
        let mut config = "[patch.crates-io]\n".to_owned();
        for name in PUBLISHED {
            let archive = root().join(format!("target/package/{name}-{VERSION}.crate"));
            process::run(self.command(Path::new("tar")).arg("-xzf").arg(archive))?;
            config += &format!("{name} = {{ path = \"{name}-{VERSION}\" }}\n");
        }
        fs::create_dir(self.home.join(".cargo"))?;
        Ok(fs::write(self.home.join(".cargo/config.toml"), config)?)
    }

    /// Generates a program from a template, and builds it.
    fn build(&self, template: &str, source: &str) -> Result<PathBuf> {
        let name = format!("my-{template}");
        process::run(new::scaffold(template, &name, &self.home)?.arg(format!("helve_source={source}")))?;
        fs::copy(root().join("Cargo.lock"), self.home.join(&name).join("Cargo.lock"))?;
        process::run(self.command(Path::new("cargo")).current_dir(self.home.join(&name)).arg("build"))?;
        Ok(root().join("target/debug").join(name))
    }

    fn serves(&self, program: &Path, words: &[&str], tool: &str) -> Result<()> {
        let mut inspector = peers::node()?;
        inspector.current_dir(&self.home).env("HOME", &self.home).arg(peers::node_modules(".bin/mcp-inspector")?);
        inspector.arg("--cli").arg(program).args(words).args(["--method", "tools/call", "--tool-name", tool]);
        let answer = process::run(inspector.args(["--tool-arg", "a=48213", "--tool-arg", "b=9377"]))?;
        ensure!(answer.contains("57590"), "it answered: {answer}");
        Ok(())
    }

    fn works(&self, agent: &Path, tool: &str) -> Result<()> {
        let say = |words: &[&str]| process::run(self.command(agent).args(words));
        let address = self.model.url("");
        let reply =
            say(&["run", &format!("Use {tool}."), "--model", "openai-compatible/gpt-5", "--base-url", &address])?;
        ensure!(reply.trim() == "It is 57590.", "it replied: {reply}");
        self.serves(agent, &["mcp"], tool)?;
        let folder = self.home.join(DATA).join(agent.file_name().unwrap_or_default());
        say(&["extensions", "new", "fresh"])?;
        fs::copy(root().join("Cargo.lock"), folder.join("extensions/fresh/Cargo.lock"))?;
        let greeting = say(&["call", "fresh_greet", "--name", "Ann"])?;
        ensure!(greeting.trim() == "Hello, Ann!", "its extension said: {greeting}");
        Ok(())
    }
}
