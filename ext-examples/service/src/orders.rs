//! The bot's tools. A real shop's would reach its database; these only log what they would do.

use helve::prelude::*;

/// Looks after customers' orders.
#[extension]
pub struct Orders;

#[extension]
impl Orders {
    /// Says where one of the customer's orders is.
    #[tool(read_only)]
    fn order_status(&self, order: u64, call: &Call) -> String {
        tracing::info!("looked up order {order} for {}", call.participant());
        format!("Order {order} is on its way.")
    }

    /// Pays an order back.
    #[tool(approval(preview = "Refund order {order}"))]
    fn refund(&self, order: u64, call: &Call) -> String {
        tracing::info!("refunded order {order} for {}", call.participant());
        format!("Order {order} is refunded.")
    }
}
