//! The macros in packages of their own, built by the real Cargo. These depend on the SDK alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Prints what is linked, in the order of the locations by which the runtime sorts it.
const LISTING: &str = r#"
fn main() {
    use helve::__private::{Block, Member, inventory};
    let mut blocks: Vec<&Block> = inventory::iter::<Block>().collect();
    blocks.sort_by_key(|block| block.location);
    for block in blocks {
        for member in block.members {
            if let Member::Tool(tool) = member {
                print!("{}/{} ", block.location.package, tool.name);
            }
        }
    }
}
"#;

struct Package(PathBuf);

impl Package {
    /// `manifest` continues the `[dependencies]` table, with `SDK` for the path of the SDK.
    fn new(name: &str, manifest: &str) -> Self {
        let package = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages").join(name));
        if package.0.exists() {
            fs::remove_dir_all(&package.0).unwrap();
        }
        let manifest = manifest.replace("SDK", &format!("{:?}", repository().join("sdk")));
        let head = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n");
        package.write("Cargo.toml", &(head + &manifest));
        fs::copy(repository().join("Cargo.lock"), package.0.join("Cargo.lock")).unwrap();
        package
    }

    fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn try_cargo(&self, arguments: &str) -> Output {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.0).args(arguments.split(' '));
        cargo.env("CARGO_NET_OFFLINE", "true").env("CARGO_TERM_QUIET", "true");
        cargo.env("CARGO_TARGET_DIR", self.0.with_file_name("target")).env("CARGO_PROFILE_DEV_DEBUG", "0");
        // Lets that one crate print its expansion. Build scripts watch this, so it is the same for all.
        cargo.env("RUSTC_BOOTSTRAP", "expansion").output().unwrap()
    }

    /// The output of a command that succeeds without a warning.
    fn cargo(&self, arguments: &str) -> String {
        let output = self.try_cargo(arguments);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn tools(names: &[&str]) -> String {
    names.iter().map(|name| format!("/// Does it.\n#[helve::tool]\nfn {name}() {{}}\n")).collect()
}

#[test]
fn a_renamed_dependency_builds_under_the_strictest_lints() {
    let source = r#"
        //! A strict crate.
        #![forbid(unsafe_code)]
        #![deny(warnings, missing_docs, clippy::pedantic)]

        use kit::prelude::*;

        kit::manual!();

        /// Counts.
        #[extension]
        pub struct Counter(u32);

        #[extension]
        impl Counter {
            #[create]
            fn new() -> Self {
                Self(1)
            }

            /// Adds.
            #[tool(approval(filter = ask))]
            fn add(&self, #[arg(default = 1)] more: u32, items: &[u32]) -> u32 {
                self.0 + more + items[0]
            }

            fn ask(_: &Args) -> Decision {
                Decision::Ask
            }

            #[hook(tool = "add")]
            fn watch(_: &BeforeTool) {}
        }

        /// Waits.
        #[kit::tool]
        async fn wait(call: &Call) {
            call.cancelled().await;
        }
    "#;
    let package = Package::new("renamed", "kit = { package = \"helve\", path = SDK }");
    package.write("manual/README.md", "# Counter");
    package.write("src/main.rs", &(source.to_owned() + &LISTING.replace("helve::", "kit::")));
    assert_eq!(package.cargo("run"), "renamed/add renamed/wait ");
    package.cargo("clippy");
}

#[test]
fn every_profile_links_the_same_tools_in_the_same_order() {
    let manifest = "helve.path = SDK\nnamed.path = \"named\"\nunnamed.path = \"unnamed\"\n\
                    [profile.fat]\ninherits = \"release\"\nlto = \"fat\"\ncodegen-units = 1\nstrip = true\n";
    // These have no part in linking, and optimising them would take most of the test's time.
    let unoptimised = ["schemars", "serde_core", "serde_json", "memchr", "zmij"];
    let unoptimised = unoptimised.map(|name| format!("[profile.release.package.{name}]\nopt-level = 0\n")).concat();
    let package = Package::new("profiles", &format!("{manifest}{unoptimised}"));
    for library in ["named", "unnamed"] {
        let sdk = repository().join("sdk");
        let manifest =
            format!("[package]\nname = \"{library}\"\nedition = \"2024\"\n[dependencies]\nhelve.path = {sdk:?}");
        package.write(&format!("{library}/Cargo.toml"), &manifest);
        package.write(&format!("{library}/src/lib.rs"), &format!("mod deep;\n{}", tools(&["zebra", "apple"])));
        package.write(&format!("{library}/src/deep.rs"), &tools(&["mango"]));
    }
    package.write("src/main.rs", &format!("use named as _;\n{}{LISTING}", tools(&["own"])));
    for profile in ["dev", "release", "fat"] {
        let listed = package.cargo(&format!("run --profile {profile}"));
        // A crate that only the manifest mentions isn't linked.
        assert_eq!(listed, "named/mango named/zebra named/apple profiles/own ", "{profile}");
    }
}

#[test]
fn two_versions_of_the_sdk_fail_to_build() {
    let package =
        Package::new("two-versions", "helve.path = SDK\nnewer = { package = \"helve\", path = \"../newer/sdk\" }");
    package.write("src/lib.rs", "");
    // The real manifests under another version. Cargo refuses before it reads any source.
    let newer = Package::new("newer", "");
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    newer.write("Cargo.toml", &read("Cargo.toml").replace(env!("CARGO_PKG_VERSION"), "99.0.0"));
    for path in ["sdk/Cargo.toml", "sdk/build.rs", "sdk/src/lib.rs", "macros/Cargo.toml", "macros/src/lib.rs"] {
        newer.write(path, &read(path));
    }
    let output = package.try_cargo("check");
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && error.contains("links to the native library `helve`"), "{error}");
}

#[test]
fn folders_are_embedded_without_hidden_files_and_follow_edits() {
    let source = r#"
        use helve::__private::{EmbeddedFiles, ManualSpec, PluginSource, inventory};

        helve::manual!();

        fn show(files: EmbeddedFiles) {
            for (path, bytes) in files {
                print!("{path}={} ", String::from_utf8_lossy(bytes));
            }
        }

        fn main() {
            for manual in inventory::iter::<ManualSpec> {
                show(manual.files);
            }
            if let PluginSource::Embedded(files) = helve::plugin!("plugins/tidy/").__source() {
                show(files);
            }
        }
    "#;
    let package = Package::new("embedding", "helve.path = SDK");
    package.write("src/main.rs", source).write("manual/SKILL.md", "skill").write("manual/README.md", "old");
    package.write("plugins/tidy/plugin.json", "{}").write("plugins/tidy/.env", "TOKEN=1");
    package.write("plugins/tidy/skills/größe 2/SKILL.md", "deep");
    let rest = "SKILL.md=skill plugin.json={} skills/größe 2/SKILL.md=deep ";
    assert_eq!(package.cargo("run"), format!("README.md=old {rest}"));
    package.write("manual/README.md", "new");
    assert_eq!(package.cargo("run"), format!("README.md=new {rest}"));
}

/// Every line that a macro adds is compiled once per use, so growth should show in review.
#[test]
fn expansions_stay_small() {
    let tool = "/// Adds.\n#[tool(read_only, exclusive, scopes = [\"sums\"])]\n\
                async fn add(a: i64, #[arg(default = 1)] b: i64) -> i64 { a + b }";
    let extension = "/// Keeps notes.\n#[extension]\nstruct Notes(u8);\n#[extension]\nimpl Notes {\n\
                     #[create]\nfn new(_: Context) -> Result<Self> { Ok(Self(0)) }\n\
                     #[hook(guard)]\nasync fn guard(&self, _: &mut BeforeTool) {}\n}";
    let package = Package::new("expansion", "helve.path = SDK");
    for (name, source) in [("free_tool", tool), ("extension", extension)] {
        package.write("src/lib.rs", &format!("use helve::prelude::*;\n{source}"));
        let expanded = package.cargo("rustc --lib -- -Zunpretty=expanded");
        // The sections that hold constructors are named differently on each platform.
        let lines = expanded.lines().skip_while(|line| !line.starts_with("use helve"));
        let portable: Vec<&str> = lines.filter(|line| !line.contains("link_section")).collect();
        insta::assert_snapshot!(name, portable.join("\n"));
    }
}
