//! End-to-end tests, in one binary so that they link once.

mod agent_phases;
mod approvals;
mod arguments;
mod catalogs;
mod child_programs;
mod cli;
mod console;
mod context;
mod deferred;
mod dialects;
mod diffs;
mod disk;
#[cfg(unix)]
mod drafts;
mod dropped_in;
mod error_causes;
mod file_encodings;
mod file_gate;
mod file_line_ends;
#[cfg(unix)]
mod file_sharing;
mod file_tools;
mod flow;
mod forms;
#[cfg(target_os = "linux")]
mod full_disk;
mod given_instances;
mod lifecycle;
#[cfg(target_os = "linux")]
mod limits;
mod live_reload;
mod mcp;
mod model_frames;
mod model_server;
mod models;
#[cfg(unix)]
mod needed_programs;
mod packages;
mod permissions;
mod pipeline;
mod plain_files;
mod plugin_folders;
mod portable_schema;
mod process;
mod progress_steps;
mod provider_failures;
mod providers;
mod redaction;
mod resources;
mod returns;
mod schema_properties;
mod secret_forms;
mod services;
mod session_actions;
mod sessions;
mod settings_files;
mod settings_spelling;
mod signatures;
mod stores;
mod stress;
mod templates;
mod test_agent;
mod tool_builder;
mod trust_record;
mod typed_hooks;
mod typed_judges;
mod workshop;
