//! Resolves the addresses in `$id` and `$ref`, by section 5 of RFC 3986. They are only ever compared.

/// The address of a document that gives itself none.
pub(super) const UNNAMED: &str = "schema:///";

/// An address, cut at its `#`.
pub(super) struct Address {
    pub(super) resource: String,
    /// A JSON pointer or an anchor's name, with its percent escapes decoded.
    pub(super) fragment: String,
}

impl Address {
    pub(super) fn resolve(reference: &str, base: &str) -> Self {
        let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy().into_owned();
        let resource = if resource.is_empty() { base.to_owned() } else { joined(Parts::of(base), Parts::of(resource)) };
        Self { resource, fragment }
    }
}

/// Each part keeps its punctuation, and is empty if it is absent.
#[derive(Clone, Copy)]
struct Parts<'a> {
    scheme: &'a str,
    authority: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn of(address: &'a str) -> Self {
        let (rest, query) = address.split_at(address.find('?').unwrap_or(address.len()));
        let scheme_end = rest.find(':').filter(|colon| !rest[..*colon].contains('/')).map_or(0, |colon| colon + 1);
        let (scheme, rest) = rest.split_at(scheme_end);
        let authority_end = match rest.strip_prefix("//") {
            Some(host) => 2 + host.find('/').unwrap_or(host.len()),
            None => 0,
        };
        let (authority, path) = rest.split_at(authority_end);
        Self { scheme, authority, path, query }
    }
}

fn joined(base: Parts<'_>, reference: Parts<'_>) -> String {
    let scheme = if reference.scheme.is_empty() { base.scheme } else { reference.scheme };
    let has_own_root = !reference.scheme.is_empty() || !reference.authority.is_empty();
    let authority = if has_own_root { reference.authority } else { base.authority };
    let path = if has_own_root || reference.path.starts_with('/') {
        reference.path.to_owned()
    } else if reference.path.is_empty() {
        base.path.to_owned()
    } else {
        match base.path.rsplit_once('/') {
            Some((folder, _)) => format!("{folder}/{}", reference.path),
            None if base.authority.is_empty() => reference.path.to_owned(),
            None => format!("/{}", reference.path),
        }
    };
    format!("{}{}{}{}", scheme.to_lowercase(), authority.to_lowercase(), without_dots(&path), reference.query)
}

fn without_dots(path: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        if segment == ".." && kept.len() > 1 {
            kept.pop();
        } else if segment != "." && segment != ".." {
            kept.push(segment);
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        kept.push("");
    }
    kept.join("/")
}
