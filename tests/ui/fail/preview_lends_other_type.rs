use helve::prelude::*;

#[extension]
struct Bank;

#[extension]
impl Bank {
    /// Pays.
    #[tool(approval(preview = judge))]
    fn pay(&self, #[arg(rename = "payeeName")] _payee: String, _amount: u64) {}

    fn judge(&self, _payee: &std::path::Path) -> String {
        unimplemented!()
    }
}

fn main() {}
