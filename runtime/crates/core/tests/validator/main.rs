//! The validator: beside the `jsonschema` crate on random input, and alone where that crate is no guide.

mod differential;
mod generate;
mod limits;
mod patterns;
mod rules;
