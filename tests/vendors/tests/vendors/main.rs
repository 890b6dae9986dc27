//! Each mock refuses what its vendor refuses, and accepts a good conversation.

mod anthropic;
mod chat;
mod client;
mod edits;
mod gemini;
mod ollama;
mod responses;
