//! `manual!` and `plugin!`, which put a folder's files into the binary.

use std::path::{Path, PathBuf};
use std::{fs, io};

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, LitStr, Result};

use crate::errors::error;

/// Deeper than any real folder, so it is a link that leads back to its parent.
const DEEPEST: usize = 16;

pub fn manual(input: TokenStream) -> Result<TokenStream> {
    if !input.is_empty() {
        return Err(error(&input, "`manual!` takes nothing: it embeds the package's `manual/` folder"));
    }
    let files = folder("manual", "README.md", Span::call_site())?;
    Ok(quote! {
        helve::__private::inventory::submit! {
            helve::__private::ManualSpec { package: ::core::env!("CARGO_PKG_NAME"), files: #files }
        }
    })
}

pub fn plugin(input: TokenStream) -> Result<TokenStream> {
    let usage = "give the plugin's folder, relative to the package: `plugin!(\"plugins/review\")`";
    let name: LitStr = syn::parse2(input.clone()).map_err(|_| error(&input, usage))?;
    if Path::new(&name.value()).has_root() {
        return Err(error(&name, usage));
    }
    let files = folder(name.value().trim_end_matches('/'), "plugin.json", name.span())?;
    Ok(quote!(helve::catalog::Plugin::__embedded(#files)))
}

/// The files go through `include_bytes!`, so that editing one rebuilds the crate.
fn folder(name: &str, required: &str, span: Span) -> Result<TokenStream> {
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(name);
    if !root.join(required).is_file() {
        let message = format!("this package has no `{name}/{required}`; add it, relative to `Cargo.toml`");
        return Err(Error::new(span, message));
    }
    let mut files = Vec::new();
    list(&root, "", &mut files).map_err(|error| Error::new(span, format!("`{name}` can't be embedded: {error}")))?;
    files.sort();
    let paths = files.iter().map(|file| format!("/{name}/{file}"));
    Ok(quote!(&[#((#files, ::core::include_bytes!(::core::concat!(::core::env!("CARGO_MANIFEST_DIR"), #paths)))),*]))
}

/// Hidden files are left out: they are an editor's or git's, or hold secrets.
fn list(root: &Path, inside: &str, files: &mut Vec<String>) -> io::Result<()> {
    if inside.matches('/').count() > DEEPEST {
        return Err(io::Error::other(format!("`{inside}` is nested too deeply; remove the link that loops")));
    }
    for entry in fs::read_dir(root.join(inside))? {
        let entry = entry?;
        let name = entry.file_name().into_string();
        let name = name.map_err(|name| io::Error::other(format!("{name:?} isn't UTF-8; rename it")))?;
        if name.starts_with('.') {
            continue;
        }
        if entry.path().is_dir() {
            list(root, &format!("{inside}{name}/"), files)?;
        } else {
            files.push(format!("{inside}{name}"));
        }
    }
    Ok(())
}
