//! Watches RSS and Atom feeds.
