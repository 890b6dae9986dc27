//! Read-only queries on a SQLite file.
