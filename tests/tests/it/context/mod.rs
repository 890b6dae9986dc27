//! A call's one context: who calls, with what rights, and what holds whatever the way in.

mod approved_later;
mod closing;
mod defaults;
mod entry_points;
mod exclusive;
mod guards;
mod handles;
mod namespaces;
mod reasons;
mod shop;
mod stale_files;
mod threads;
