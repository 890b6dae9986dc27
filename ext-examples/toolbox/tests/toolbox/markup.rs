//! HTML and Markdown as people write them.

use serde_json::json;

use super::*;

async fn read(agent: &TestAgent, tool: &str, text: &str) -> Value {
    value(agent.call(tool, json!({ "text": text })).await)
}

#[tokio::test]
async fn nothing_unseen_swallows_the_rest_of_a_page() {
    let agent = toolbox().await;
    for unseen in [
        "<svg><title/></svg>",
        "<svg><title>An icon</svg>",
        "<svg><desc>An icon</desc><svg/><metadata>x</metadata></svg>",
        "<title/>",
        "<script src='a.js' />",
        "<STYLE/>",
        "<iframe src=x />",
        "<textarea/>",
        "<noscript/>",
        "<template/>",
        "<template><template>x</template>y</template>",
        "<noframes><p>x</noframes><noembed>y</noembed>",
    ] {
        let page = format!("<p>a</p>{unseen}<p><a href=/>b</a></p>");
        assert_eq!(read(&agent, "html_text", &page).await, "a\nb", "{unseen}");
        assert_eq!(read(&agent, "html_links", &page).await, json!([{ "url": "/", "text": "b" }]), "{unseen}");
    }
}

#[tokio::test]
async fn the_text_of_a_picture_or_a_text_area_is_kept() {
    let page = "<svg><text>a</text><text><![CDATA[b]]></text></svg><textarea><i>c\nd</textarea>";
    assert_eq!(read(&toolbox().await, "html_text", page).await, "a\nb\n<i>c\nd");
}

#[tokio::test]
async fn an_icons_title_is_not_the_pages() {
    let page = "<svg><title>Icon</title></svg><title>Page</title>";
    assert_eq!(read(&toolbox().await, "html_title", page).await, "Page");
}

#[tokio::test]
async fn a_table_inside_another_is_listed_on_its_own() {
    let page = "<table><tr><th>a<br>b<td><table><tr><td>c</table>d<tr><td>e</table>";
    assert_eq!(read(&toolbox().await, "html_tables", page).await, json!([[["a b", "d"], ["e"]], [["c"]]]));
}

#[tokio::test]
async fn html_in_markdown_is_rendered_as_text() {
    let agent = toolbox().await;
    for (markdown, html) in [
        ("<div onclick=x>\na\n</div>", "<p>&lt;div onclick=x&gt;\na\n&lt;/div&gt;</p>\n"),
        ("# <iframe src=x>", "<h1>&lt;iframe src=x&gt;</h1>\n"),
        ("a<br onclick=x>b<BR/>c", "<p>a&lt;br onclick=x&gt;b<br />\nc</p>\n"),
    ] {
        assert_eq!(read(&agent, "markdown_to_html", markdown).await, html);
    }
}

#[tokio::test]
async fn a_link_that_could_run_something_is_rendered_as_its_text() {
    let agent = toolbox().await;
    for link in [
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt&#58;x)",
        "[a](< java&#9;script:x>)",
        "[a][r]\n\n[r]: vbscript:x",
        "[a](data:text/html,x)",
        "![a](data:image/svg+xml;base64,AA)",
    ] {
        assert_eq!(read(&agent, "markdown_to_html", link).await, "<p>a</p>\n", "{link}");
    }
    assert_eq!(read(&agent, "markdown_to_html", "<javascript:x>").await, "<p>javascript:x</p>\n");
}

#[tokio::test]
async fn ordinary_links_and_pictures_are_rendered() {
    let html = read(&toolbox().await, "markdown_to_html", "[![a](data:image/png;base64,AA)](mailto:b)").await;
    assert_eq!(html, "<p><a href=\"mailto:b\"><img src=\"data:image/png;base64,AA\" alt=\"a\" /></a></p>\n");
}

#[tokio::test]
async fn html_is_kept_for_a_caller_who_asks() {
    let args = json!({ "text": "<script>\nx\n</script>\n\n[a](javascript:x)", "keep_html": true });
    let html = value(toolbox().await.call("markdown_to_html", args).await);
    assert_eq!(html, "<script>\nx\n</script>\n<p><a href=\"javascript:x\">a</a></p>\n");
}

#[tokio::test]
async fn front_matter_is_no_part_of_the_document() {
    let agent = toolbox().await;
    for front in [
        "---\ntitle: A\n---\n",
        "\u{feff}--- \r\n# A comment\r\ntitle: A\r\n\r\n...\r\n",
        "\n---\n\ntitle: A\n---\n",
        "+++\n# A comment\ntitle = \"A\"\n+++\n",
    ] {
        let document = format!("{front}# Top\n");
        assert_eq!(read(&agent, "markdown_headings", &document).await, json!([{ "level": 1, "text": "Top" }]));
        assert_eq!(read(&agent, "markdown_text", &document).await, "Top");
        assert_eq!(read(&agent, "markdown_to_html", &document).await, "<h1>Top</h1>\n");
        assert_eq!(read(&agent, "markdown_front_matter", &document).await, json!({ "title": "A" }));
    }
}

#[tokio::test]
async fn text_between_rules_is_not_front_matter() {
    let agent = toolbox().await;
    for (document, text) in [
        ("---\nHello\n\n---\n", "Hello"),
        ("---\n\n# Top\n\nNote: a\n\n---\n", "Top\nNote: a"),
        ("Top\n\n---\nNote: a\n---\n", "Top\nNote: a"),
        ("---\nNote: a\n", "Note: a"),
    ] {
        assert_eq!(read(&agent, "markdown_text", document).await, text);
    }
}

#[tokio::test]
async fn what_html_holds_in_markdown_is_found() {
    let agent = toolbox().await;
    let document = "<h1 align=center>Top</h1>\n<div>\nimportant &amp; <a href=/a>a</a><script>x</script></div>\n\n\
        b<br><a href=/c>*c*</a> d";
    assert_eq!(read(&agent, "markdown_text", document).await, "Top\nimportant & a\nb c d");
    assert_eq!(read(&agent, "markdown_headings", document).await, json!([{ "level": 1, "text": "Top" }]));
    let links = json!([{ "url": "/a", "text": "a" }, { "url": "/c", "text": "c" }]);
    assert_eq!(read(&agent, "markdown_links", document).await, links);
}
