//! End-to-end tests, in one binary so that they link once.

mod cli;
mod model_frames;
mod model_server;
mod packages;
mod portable_schema;
mod process;
mod returns;
mod signatures;
mod stores;
mod tool_builder;
