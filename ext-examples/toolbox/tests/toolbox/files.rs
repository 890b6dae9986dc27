//! CSV and JSON as people and spreadsheets save them.

use serde_json::json;

use super::*;

#[tokio::test]
async fn csv_reads_the_same_however_it_was_saved() {
    let agent = toolbox().await;
    let expected = json!([{ "name": "Lee, Zoë", "zip": "00123" }, { "name": "Bo", "zip": "" }]);
    for text in [
        "\u{feff}name,zip\r\n\"Lee, Zoë\",00123\r\nBo,\r\n\u{1a}",
        "name,zip\r\"Lee, Zoë\",00123\rBo,",
        "name;zip\nLee, Zoë;00123\nBo;\n",
        "name\tzip\nLee, Zoë\t00123\nBo\t\n",
        "```csv\nname;zip\nLee, Zoë;00123\nBo;\n```\n",
        "sep=:\nname:zip\nLee, Zoë:00123\nBo:\n",
        "\nname , zip\n \"Lee, Zoë\" , \"00123\"\n\n,\nBo , \n  \n",
        ",name,zip,,\n,\"Lee, Zoë\",00123,,\n,Bo,,,\n",
    ] {
        assert_eq!(value(agent.call("csv_parse", json!({ "text": text })).await), expected, "{text:?}");
    }
    let titled = json!({ "text": "Staff, 2024\n\nname;zip\nLee, Zoë;00123\nBo;\n", "skip_lines": 1 });
    assert_eq!(value(agent.call("csv_parse", titled).await), expected);
}

#[tokio::test]
async fn csv_in_doubt_is_refused_with_the_line_and_the_fix() {
    let agent = toolbox().await;
    for (text, phrase) in [
        ("a,b;c\n1,2;3\n", "give `delimiter`"),
        ("Report\na;b\n1;2\n", "give `skip_lines`"),
        ("Report,,\na,b,c\n1,2,3\n", "give `skip_lines`"),
        ("a,b\n\n1,2\n\n3\n", "line 5 has 1 cells"),
        ("a,b\n1,\"2\n3,4\n", "line 2 has a quote"),
        ("a,b\n1,\"say \"hi\"\"\n", "line 2 has a quote"),
        ("a,b\nx,2\nTotal,2\n", "line 3 looks like a row of totals"),
        ("a,b\n,$\nx,2\n", "line 2 looks like a row of units"),
        ("a,a\n1,2\n", "two columns are named `a`"),
        ("a,b\n1,2\na,b\n", "line 3 repeats the header"),
    ] {
        assert_fails(agent.call("csv_parse", json!({ "text": text })).await, phrase);
    }
}

#[tokio::test]
async fn numbers_are_read_in_the_notation_of_their_column_and_never_guessed() {
    let agent = toolbox().await;
    let read = async |cells: &str, decimal: &str| {
        let args = json!({ "text": format!("n\n{cells}"), "column": "n", "delimiter": ";", "decimal": decimal });
        agent.call("csv_numbers", args).await
    };
    for cells in ["1,234\n-0.5", "1.234\n−0,5", "1 234\n-,5", "1'234.0\n-5e-1"] {
        assert_eq!(value(read(cells, "").await), json!([1234, -0.5]), "{cells:?}");
    }
    assert_eq!(value(read("1.234", ".").await), json!([1.234]));
    assert_fails(read("7\n1.234", "").await, "line 3: `1.234` could be 1.234 or 1234; give `decimal`");
    assert_fails(read("1.5\n2,5", "").await, "line 3: `2,5`");
    assert_fails(read("$5", "").await, "line 2: `$5`");
    assert_fails(read("12345678901234567890", "").await, "too many digits");
}

#[tokio::test]
async fn any_table_survives_being_written_and_read() {
    let agent = toolbox().await;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut cell = || {
            let inner: String = (0..random.usize(..5))
                .map(|_| random.choice(",;\t|\"\n é".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            format!("{}{inner}z", random.choice(["\"", "x"]).unwrap())
        };
        let rows = json!([{ "a": cell(), "b": cell() }, { "a": cell(), "b": cell() }]);
        let delimiter = random.choice([",", ";", "\t", "|"]).unwrap();
        let text = value(agent.call("csv_write", json!({ "rows": rows, "delimiter": delimiter })).await);
        assert_eq!(value(agent.call("csv_parse", json!({ "text": text })).await), rows, "{text}");
    }
}

#[tokio::test]
async fn json_is_read_leniently_but_never_lossily() {
    let agent = toolbox().await;
    let parse = async |text: &str| agent.call("json_parse", json!({ "text": text })).await;
    assert_eq!(
        value(parse("\u{feff}// Mine.\r\n{ a: ['é', 18446744073709551615,], }").await),
        json!({ "a": ["é", u64::MAX] })
    );
    assert_fails(parse("{\"a\": 1,\n\"a\": 2}").await, "line 2: the key `a`");
    assert_fails(parse("[18446744073709551616]").await, "64 bits");
    assert_eq!(value(parse("```json\r\n[1]\r\n```").await), json!([1]));
    assert_fails(parse("[NaN]").await, "`NaN`");
    assert_fails(parse("[1e999]").await, "`1e999`");
    assert_fails(parse("{}\n{}").await, "json_parse_lines");
    assert_fails(parse(&"[".repeat(100_000)).await, "not JSON");
    assert_fails(parse(&["[".repeat(100), "]".repeat(100)].concat()).await, "limit of 64");
}

#[tokio::test]
async fn lines_read_the_same_however_they_end() {
    let agent = toolbox().await;
    for (tool, text, expected) in [
        ("string_lines", "a\nb\n", json!(["a", "b"])),
        ("json_parse", "```json\n// Mine.\n[1]\n```", json!([1])),
        ("json_parse_lines", "# Mine.\n1\n// Too.\n2\n", json!([1, 2])),
        ("csv_parse", "```\na\n1\n```", json!([{ "a": "1" }])),
        ("yaml_parse", "a: 1\nb: 2\n", json!({ "a": 1, "b": 2 })),
        ("toml_parse", "a = 1\nb = 2\n", json!({ "a": 1, "b": 2 })),
        ("markdown_code", "```sh\nls\n```\n", json!([{ "language": "sh", "code": "ls\n" }])),
    ] {
        for end in ["\n", "\r\n", "\r"] {
            let saved = format!("\u{feff}{}", text.replace('\n', end));
            assert_eq!(value(agent.call(tool, json!({ "text": saved })).await), expected, "{tool} {end:?}");
        }
    }
    assert_eq!(value(agent.call("regex_lines", json!({ "text": "a\rb\r", "pattern": "b" })).await), "b");
}

#[tokio::test]
async fn an_indented_array_is_told_from_json_lines() {
    assert_fails(toolbox().await.call("json_parse_lines", json!({ "text": "[\n1,\n2\n]" })).await, "use json_parse");
}

#[tokio::test]
async fn yaml_keeps_countries_and_postcodes_as_text() {
    let read = toolbox().await.call("yaml_parse", json!({ "text": "country: NO\nzip: 00123\non: true" })).await;
    assert_eq!(value(read), json!({ "country": "NO", "zip": "00123", "on": true }));
}

#[tokio::test]
async fn settings_that_json_cannot_hold_are_refused() {
    let agent = toolbox().await;
    for (tool, text, phrase) in [
        ("yaml_parse", "a: 1\na: 2", "line 2"),
        ("yaml_parse", "a: .inf", ".inf"),
        ("toml_parse", "a = 1\na = 2", "line 2"),
        ("yaml_parse", "a: !Ref b", "Ref"),
        ("toml_parse", "a = inf", "`inf`"),
    ] {
        assert_fails(agent.call(tool, json!({ "text": text })).await, phrase);
    }
}

#[tokio::test]
async fn a_no_break_space_in_settings_is_named() {
    let agent = toolbox().await;
    for (tool, text) in
        [("yaml_parse", "\na:\u{a0}1"), ("yaml_parse", "a:\n\u{a0}b: 1"), ("toml_parse", "\na =\u{a0}1")]
    {
        assert_fails(agent.call(tool, json!({ "text": text })).await, "line 2 has a no-break space");
    }
}

#[tokio::test]
async fn a_token_is_read_as_it_was_copied() {
    let agent = toolbox().await;
    for text in ["Authorization: Bearer e30.eyJhIjoxfQ.c2ln\r\n", "\"e30.eyJhIjoxfQ.\"", "e30=.eyJhI\njoxfQ==.c2ln"] {
        assert_eq!(value(agent.call("jwt_decode", json!({ "text": text })).await)["payload"], json!({ "a": 1 }));
    }
}
