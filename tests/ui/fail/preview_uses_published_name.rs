use helve::prelude::*;

#[extension]
struct Bank;

#[extension]
impl Bank {
    /// Pays.
    #[tool(approval(preview = judge))]
    fn pay(&self, #[arg(rename = "payeeName")] _payee: String, _amount: u64) {}

    #[allow(non_snake_case)]
    fn judge(&self, _payeeName: &str) -> String {
        unimplemented!()
    }
}

fn main() {}
