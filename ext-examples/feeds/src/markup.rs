//! Mends the slips that publishers make in XML, at which the parser would stop or lose text.

/// Longer than any name of a character in HTML.
const LONGEST_REFERENCE: usize = 40;

/// The starts and ends of the stretches in which `&` and `<` mean nothing.
const VERBATIM: [(&str, &str); 3] = [("<![CDATA[", "]]>"), ("<!--", "-->"), ("<?", "?>")];

/// Gives XML without a declaration, whose encoding no longer applies. A JSON feed stays as it is.
pub fn mend(feed: &str) -> String {
    if feed.trim_start().starts_with('{') {
        return feed.to_owned();
    }
    let mut mended = String::with_capacity(feed.len());
    let mut rest = feed;
    while let Some(start) = rest.find(['&', '<']) {
        mended += &rest[..start];
        rest = &rest[start..];
        let used =
            if rest.starts_with('&') { mend_ampersand(rest, &mut mended) } else { mend_bracket(rest, &mut mended) };
        rest = &rest[used..];
    }
    mended + rest
}

/// Appends what the start of `rest` stands for, and says how many of its bytes that took.
fn mend_ampersand(rest: &str, mended: &mut String) -> usize {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'#';
    let end = 1 + rest.bytes().skip(1).take(LONGEST_REFERENCE).take_while(is_in_name).count();
    if !rest[end..].starts_with(';') {
        mended.push_str("&amp;");
        return 1;
    }
    // By the rules for attributes, `&copyright;` isn't taken for `&copy` and `right;`.
    let meaning = htmlize::unescape_attribute(&rest[..=end]);
    mended.push_str(&htmlize::escape_all_quotes(meaning));
    end + 1
}

/// Like [`mend_ampersand`], for a `<`.
fn mend_bracket(rest: &str, mended: &mut String) -> usize {
    if let Some((_, close)) = VERBATIM.iter().find(|(open, _)| rest.starts_with(open)) {
        let end = rest.find(close).map_or(rest.len(), |at| at + close.len());
        if !rest.starts_with("<?xml") {
            mended.push_str(&rest[..end]);
        }
        return end;
    }
    let starts_a_tag = rest[1..].starts_with(|next: char| next.is_alphabetic() || "/!_:".contains(next));
    mended.push_str(if starts_a_tag { "<" } else { "&lt;" });
    1
}
