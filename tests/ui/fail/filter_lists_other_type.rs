use helve::prelude::*;

fn is_unknown(payee: &str) -> bool {
    payee != "Ann"
}

/// Pays.
#[tool(approval(filter = is_unknown(payee)))]
fn pay(payee: String) -> String {
    payee
}

fn main() {}
