//! Runs a project's tests.
