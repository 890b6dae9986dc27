//! End-to-end tests, in one binary so that they link once.

mod arguments;
mod cli;
mod dialects;
mod model_frames;
mod model_server;
mod packages;
mod portable_schema;
mod process;
mod provider_failures;
mod providers;
mod returns;
mod schema_properties;
mod signatures;
mod stores;
mod tool_builder;
