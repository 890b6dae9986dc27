//! A default server builds nothing that only an agent needs.

use std::process::Command;

/// Each kind of thing, with words that the names of its usual crates contain.
const UNWANTED: [(&str, &[&str]); 8] = [
    ("the runtime", &["helve-runtime", "helve-providers"]),
    ("HTTP", &["http", "hyper", "reqwest", "ureq", "axum"]),
    ("TLS", &["tls", "openssl", "aws-lc", "webpki"]),
    ("a terminal editor", &["rustyline", "reedline", "crossterm", "indicatif"]),
    ("a watcher", &["notify"]),
    ("YAML", &["yaml", "saphyr"]),
    ("search", &["grep", "ignore", "globset"]),
    ("clap", &["clap"]),
];

struct Dependency {
    name: String,
    features: Vec<String>,
}

/// What Cargo builds for this package alone, with its default features.
fn dependencies() -> Vec<Dependency> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--package=helve-mcp", "--edges=no-dev", "--prefix=none", "--no-dedupe"]);
    let output = cargo.arg("--format={p}|{f}").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let dependency = |line: &str| Dependency {
        name: line.split(' ').next().unwrap().to_owned(),
        features: line.rsplit('|').next().unwrap().split(',').map(str::to_owned).collect(),
    };
    String::from_utf8(output.stdout).unwrap().lines().map(dependency).collect()
}

#[test]
fn no_heavy_crate_is_built() {
    let dependencies = dependencies();
    assert!(dependencies.iter().any(|dependency| dependency.name == "helve-core"));
    for Dependency { name, .. } in dependencies {
        for (kind, words) in UNWANTED {
            assert!(!words.iter().any(|word| name.contains(word)), "`{name}` brings {kind}");
        }
    }
}

#[test]
fn rmcp_is_built_without_its_client() {
    let rmcp = dependencies().into_iter().find(|dependency| dependency.name == "rmcp").unwrap();
    assert!(rmcp.features.contains(&"server".to_owned()));
    assert!(!rmcp.features.iter().any(|feature| feature.contains("client")), "{:?}", rmcp.features);
}
