//! Totals, indexes and formulas in CSV.

use serde_json::json;

use super::*;

async fn amounts(agent: &TestAgent, rows: &str) -> Output {
    agent.call("csv_numbers", json!({ "text": format!("item,n\n{rows}\n"), "column": "n" })).await
}

#[tokio::test]
async fn a_last_row_of_totals_is_asked_about_however_it_is_labelled() {
    let agent = toolbox().await;
    let sure =
        ["Total (EUR)", "TOTAL:", "**Total**", "Sub-total", "Grand total 2024", "Total €", "Gesamtsumme", "Average"];
    let rows = sure.map(|label| format!("{label},99"));
    let adding_up = ["Total revenue", "Sales total", "Sum of everything", "All", ""].map(|label| format!("{label},7"));
    for row in rows.iter().chain(&adding_up) {
        assert_fails(amounts(&agent, &format!("a,5\nb,2\n{row}")).await, "line 4 looks like a row of totals");
    }
}

#[tokio::test]
async fn a_name_that_only_sounds_like_a_total_is_data() {
    let agent = toolbox().await;
    for label in ["Total Recall", "TotalEnergies", "Dim sum", "Summer", "All", ""] {
        assert_eq!(value(amounts(&agent, &format!("a,5\nb,2\n{label},9")).await), json!([5, 2, 9]), "{label}");
    }
}

#[tokio::test]
async fn the_question_counts_every_row_from_the_first_total() {
    let output = amounts(&toolbox().await, "a,5\nb,2\nTotal,7\nMean,3.5\nSource: ours,").await;
    assert_fails(output, "line 4 looks like a row of totals; give `skip_last` as 3");
}

#[tokio::test]
async fn a_total_among_the_rows_is_not_added_in_unasked() {
    let agent = toolbox().await;
    let text = "item,n\na,5\nSubtotal,5\nb,2\n";
    assert_fails(agent.call("csv_numbers", json!({ "text": text, "column": "n" })).await, "line 3");
    assert_fails(agent.call("csv_group", json!({ "text": text, "column": "item" })).await, "line 3");
    let every_row = json!({ "text": text, "column": "n", "skip_last": 0 });
    assert_eq!(value(agent.call("csv_numbers", every_row).await), json!([5, 5, 2]));
}

#[tokio::test]
async fn a_row_of_units_may_have_dashes() {
    let output = toolbox().await.call("csv_count", json!({ "text": "a,b,c\n,$,-\nx,1,2\n" })).await;
    assert_fails(output, "line 2 looks like a row of units");
}

#[tokio::test]
async fn an_unnamed_first_column_is_read_and_written_back() {
    let agent = toolbox().await;
    for text in [",n\n0,2.5\n1,1\n", "\"\",\"n\"\n\"0\",2.5\n\"1\",1\n"] {
        let args = json!({ "text": text, "column": "n" });
        assert_eq!(value(agent.call("csv_numbers", args.clone()).await), json!([2.5, 1]));
        assert_eq!(value(agent.call("csv_sort", args).await), ",n\n1,1\n0,2.5\n");
    }
}

#[tokio::test]
async fn a_column_is_found_whichever_way_its_accents_are_stored() {
    let args = json!({ "text": "Cafe\u{301}\u{a0}noir\nx\n", "column": "café noir" });
    assert_eq!(value(toolbox().await.call("csv_column", args).await), json!(["x"]));
}

async fn written_cell(agent: &TestAgent, cell: &str) -> String {
    let text = agent.call("csv_write", json!({ "rows": [{ "a": cell }] })).await.to_text();
    csv::Reader::from_reader(text.as_bytes()).records().next().unwrap().unwrap()[0].to_owned()
}

#[tokio::test]
async fn what_a_spreadsheet_would_run_is_marked_as_text() {
    let agent = toolbox().await;
    for cell in ["=1+1", "+A1", "-1+2", "-A1", "@SUM(1)", "\t1", "\r1", " =1", "\n=1", "＝1", "+49 30 1234"] {
        assert_eq!(written_cell(&agent, cell).await, format!("'{cell}"));
    }
}

#[tokio::test]
async fn signed_numbers_stay_numbers() {
    let agent = toolbox().await;
    for cell in ["-5", "+5", "-1.234,5", "-1e-3", "-.5", "-5%", "-$5", "-"] {
        assert_eq!(written_cell(&agent, cell).await, cell);
    }
}

#[tokio::test]
async fn every_preset_that_writes_csv_keeps_formulas_only_when_asked() {
    let agent = toolbox().await;
    let text = "a\n=1+1\n";
    for (tool, mut args) in [
        ("csv_write", json!({ "rows": [{ "a": "=1+1" }] })),
        ("csv_select", json!({ "text": text, "columns": ["a"] })),
        ("csv_filter", json!({ "text": text, "column": "a", "equals": "=1+1" })),
        ("csv_sort", json!({ "text": text, "column": "a" })),
        ("csv_unique", json!({ "text": text })),
    ] {
        assert_eq!(value(agent.call(tool, args.clone()).await), "a\n'=1+1\n", "{tool}");
        args["keep_formulas"] = true.into();
        assert_eq!(value(agent.call(tool, args).await), text, "{tool}");
    }
}

#[tokio::test]
async fn numbers_are_never_sorted_as_text_unasked() {
    let agent = toolbox().await;
    for text in ["n\n10\nn/a\n9\n", "n\n$10\n$9\n"] {
        assert_fails(agent.call("csv_sort", json!({ "text": text, "column": "n" })).await, "give `as_text`");
    }
}
