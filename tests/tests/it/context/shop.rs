//! An extension whose tools say who calls them.

use helve::prelude::*;
use helve::{Failure, Identity, Timing};
use helve_runtime::testing::{TestAgent, TestAgentBuilder};
use helve_runtime::{Agent, Session};
use serde_json::Value;

use crate::workshop::assert_fails;

pub struct Customer(pub &'static str);

/// Serves customers.
#[extension]
pub struct Shop;

#[extension]
impl Shop {
    /// Needs approval, and leaves its marks on the session.
    #[tool(approval(preview = describe))]
    async fn refund(&self, call: &Call) -> Result<String> {
        let session = call.session().ok_or("no session")?;
        session.append("refund", session.entries("refund").len());
        session.set_name("Refunded");
        session.send_custom("the shop", "The money is on its way.", Timing::NextTurn);
        let customer = session.data::<Customer>().map_or("nobody", |customer| customer.0);
        Ok(format!("{} of {customer} in {} with {:?}", call.participant(), session.id(), call.scopes()))
    }

    fn describe(&self, _: &Args, call: &Call) -> String {
        format!("Refund {}", call.participant())
    }

    /// Is for some only.
    #[tool(read_only, scopes = ["books:read", "staff"])]
    async fn books(&self) -> &'static str {
        "balanced"
    }

    /// Asks everyone but staff.
    #[tool(approval(filter = staff_may))]
    async fn discount(&self) -> &'static str {
        "discounted"
    }

    fn staff_may(_: &Args, call: &Call) -> Decision {
        if call.has_scope("staff") { Decision::Run } else { Decision::Ask }
    }
}

pub fn shop() -> TestAgentBuilder {
    TestAgent::builder().extension::<Shop>()
}

pub fn ann() -> Identity {
    Identity::new("ann").with_scopes(["pay"]).with_data(Customer("Acme"))
}

/// Makes a call that nobody can be asked about, and gives the id of its approval.
pub async fn defer(agent: &Agent, session: &Session, tool: &str, args: Value) -> String {
    let output = session.call(tool, args).await;
    assert_fails(&output, Failure::Pending, "pending approval");
    let pending = agent.approvals(agent.owner()).await.unwrap();
    pending.iter().find(|pending| output.to_text().contains(pending.id())).unwrap().id().to_owned()
}

#[tokio::test]
async fn a_tool_with_scopes_is_for_those_who_have_them_all() {
    let agent = shop().start().await;
    let with = |scopes: &[&str]| agent.call("books", "").identity(Identity::new("ann").with_scopes(scopes.to_vec()));
    assert_fails(&with(&["staff"]).await, Failure::Refused, "`books:read`");
    assert_fails(&agent.call("books", "").participant("ann").await, Failure::Refused, "scope");
    assert_eq!(with(&["staff", "books:read"]).await.to_text(), "balanced");
}

#[tokio::test]
async fn the_owner_has_all_scopes_unless_given_an_identity() {
    let agent = shop().start().await;
    assert_eq!(agent.call("books", "").await.to_text(), "balanced");
    assert_eq!(agent.call("books", "").participant("owner").await.to_text(), "balanced");
    assert_fails(&agent.call("books", "").identity(Identity::new("owner")).await, Failure::Refused, "scope");
}

#[tokio::test]
async fn a_tool_with_scopes_is_hidden_from_the_model_and_from_suggestions() {
    let model = helve_runtime::testing::Script::new().say("hello");
    let agent = shop().model(model.clone()).start().await;
    let session = agent.session().identity(ann()).open().await.unwrap();
    session.run("hi").await.unwrap();
    let offered: Vec<String> = model.requests()[0].tools().iter().map(|tool| tool.name().to_owned()).collect();
    assert!(offered.contains(&"refund".into()) && !offered.contains(&"books".into()), "{offered:?}");
    assert!(!session.call("bookz", "").await.to_text().contains("`books`"));
}

#[tokio::test]
async fn a_filter_can_judge_by_who_calls() {
    let agent = shop().start().await;
    assert_fails(&agent.call("discount", "").identity(ann()).await, Failure::Refused, "nobody to ask");
    assert_eq!(agent.call("discount", "").identity(ann().with_scopes(["staff"])).await.to_text(), "discounted");
}
