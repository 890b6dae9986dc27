use helve::prelude::*;

#[extension]
struct Bank;

#[extension]
impl Bank {
    /// Pays.
    #[tool(approval(filter = judge))]
    fn pay(&self, #[arg(rename = "payeeName")] _payee: String, _amount: u64) {}

    async fn judge(&self, _amount: u64) -> bool {
        unimplemented!()
    }
}

fn main() {}
