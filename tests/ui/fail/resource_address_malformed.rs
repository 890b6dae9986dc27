use helve::prelude::*;

#[resource(uri = "notes/{id}")]
fn no_scheme(id: &str) -> String {
    id.to_owned()
}

#[resource(uri = "notes://{id")]
fn unclosed(id: &str) -> String {
    id.to_owned()
}

#[resource(uri = "notes://{id:3}")]
fn prefix(id: &str) -> String {
    id.to_owned()
}

#[resource(uri = "notes://{id}/{id}")]
fn twice(id: &str) -> String {
    id.to_owned()
}

#[resource(uri = "notes://all{?id}/raw")]
fn after_query(id: &str) -> String {
    id.to_owned()
}

#[resource(uri = "my notes://{id}")]
fn space(id: &str) -> String {
    id.to_owned()
}

fn main() {}
