//! End-to-end tests, in one binary so that they link once.

mod arguments;
mod child_programs;
mod cli;
mod dialects;
mod disk;
mod file_gate;
mod file_tools;
mod live_reload;
mod model_frames;
mod model_server;
mod packages;
mod plugin_folders;
mod portable_schema;
mod process;
mod provider_failures;
mod providers;
mod returns;
mod schema_properties;
mod settings_files;
mod signatures;
mod stores;
mod tool_builder;
