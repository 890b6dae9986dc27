//! Memory is measured for the process, so this test has one to itself.

use helve_ext_toolbox::Toolbox;
use helve_runtime::testing::TestAgent;
use serde_json::json;

async fn agent(mib: usize) -> TestAgent {
    let config = json!({ "script_memory_mib": mib, "script_millis": 600_000 });
    TestAgent::builder().extension::<Toolbox>().config("toolbox", config).start().await
}

#[tokio::test]
async fn a_script_is_not_charged_for_its_neighbours_memory() {
    let modest_agent = agent(32).await;
    let greedy_agent = agent(128).await;
    let modest = "let n = 0; for i in 0..500000 { n += 1 } n";
    let greedy = r#"let s = "x"; for i in 0..20 { s += s } let m = #{}; for i in 0..3000 { m[`${i}${s}`] = 1 }"#;
    let (modest, greedy) = tokio::join!(
        modest_agent.call("script", json!({ "source": modest })),
        greedy_agent.call("script", json!({ "source": greedy })),
    );
    assert_eq!(modest.to_text(), "500000");
    assert!(greedy.to_text().contains("script_memory_mib"), "{}", greedy.to_text());
}
