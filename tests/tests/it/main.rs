//! End-to-end tests, in one binary so that they link once.

mod cli;
mod model_frames;
mod model_server;
mod process;
mod stores;
