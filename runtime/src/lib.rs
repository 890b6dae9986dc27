//! Runs Helve extensions.
