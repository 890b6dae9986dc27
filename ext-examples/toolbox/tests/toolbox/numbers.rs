use serde_json::json;

use super::*;

#[tokio::test]
async fn an_expression_may_be_typed_as_on_paper() {
    let agent = toolbox().await;
    for expression in ["=6 × 4 ÷ 3 − 1", " 3 + 4 = ", "SQRT(49)"] {
        assert_eq!(value(agent.call("math_evaluate", json!({ "expression": expression })).await), 7, "{expression}");
    }
}

#[tokio::test]
async fn an_expression_in_doubt_is_refused_with_the_fix() {
    let agent = toolbox().await;
    for (expression, phrase) in [
        ("50% + 2", "write 15% as 15 / 100"),
        ("200 * 15%", "write 15% as 15 / 100"),
        ("1,000 + 2", "nothing between thousands"),
        ("log(100)", "ln, log10"),
        ("2 pi", "at `pi`"),
        ("9007199254740993 - 1", "too many digits"),
    ] {
        assert_fails(agent.call("math_evaluate", json!({ "expression": expression })).await, phrase);
    }
}

#[tokio::test]
async fn a_formatted_number_reads_back_in_either_notation() {
    let agent = toolbox().await;
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let number = f64::from(random.i32(..) >> random.u8(..31)) / 100.0;
        let decimal = random.choice([".", ","]).unwrap();
        let text = agent.call("math_format", json!({ "a": number, "places": 2, "decimal": decimal })).await.to_text();
        let table = json!({ "text": format!("n\n{text}"), "column": "n", "delimiter": ";" });
        assert_eq!(value(agent.call("csv_numbers", table).await)[0].as_f64(), Some(number), "{text}");
    }
}
