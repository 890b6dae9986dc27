use serde_json::json;

use super::*;

#[tokio::test]
async fn a_short_year_is_refused_with_the_fix() {
    let agent = toolbox().await;
    for (text, format) in [
        ("09/03/24", "%d/%m/%Y"),
        ("24-03-09", "%F"),
        ("9.3.24 14:30 +0100", "%-d.%-m.%-Y %H:%M %z"),
        ("March 9, 00", "%B %d, %Y"),
        ("24-069", "%Y-%j"),
    ] {
        assert_fails(agent.call("date_parse", json!({ "text": text, "format": format })).await, "use %y");
    }
}
