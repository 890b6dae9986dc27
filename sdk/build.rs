//! Cargo accepts the manifest's `links` key only beside a build script.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
