//! A server's form, put to the person.

use helve::Ui;
use helve_core::forms::{Filled, fill_by_field};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};

pub(super) async fn fill(server: &str, request: &ElicitRequestParams, ui: Option<Ui>) -> ElicitResult {
    let declined = ElicitResult::new(ElicitationAction::Decline);
    let (ElicitRequestParams::FormElicitationParams { message, requested_schema, .. }, Some(ui)) =
        (request, ui.filter(Ui::is_present))
    else {
        tracing::warn!("the MCP server `{server}` asked a question that nobody here could answer, so it was declined");
        return declined;
    };
    let schema = serde_json::to_value(requested_schema).unwrap_or_default();
    match fill_by_field(&ui, &format!("The MCP server `{server}` asks: {message}"), &schema).await {
        Filled::Accepted(fields) => ElicitResult::new(ElicitationAction::Accept).with_content(fields.into()),
        Filled::Declined => declined,
        Filled::Cancelled => ElicitResult::new(ElicitationAction::Cancel),
    }
}
