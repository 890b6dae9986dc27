//! Studies the working folder and keeps what it learns as a plugin.
