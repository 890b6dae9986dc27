//! The protocol's JSON, each form in both directions.

pub(crate) mod code;
pub(crate) mod context;
pub(crate) mod events;
pub(crate) mod fields;
pub(crate) mod items;
pub(crate) mod manifest;
pub(crate) mod output;
pub(crate) mod parts;
pub(crate) mod tools;
pub(crate) mod transforms;
