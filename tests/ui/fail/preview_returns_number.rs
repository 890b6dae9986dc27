use helve::prelude::*;

#[extension]
struct Bank;

#[extension]
impl Bank {
    /// Pays.
    #[tool(approval(preview = judge))]
    fn pay(&self, #[arg(rename = "payeeName")] _payee: String, _amount: u64) {}

    fn judge(&self, _amount: u64) -> u64 {
        unimplemented!()
    }
}

fn main() {}
