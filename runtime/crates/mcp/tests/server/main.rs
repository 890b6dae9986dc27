//! The builder, served over pipes within the test. Whole programs are tested in the workspace's `tests/`.

mod builder;
mod client;
mod dependencies;
