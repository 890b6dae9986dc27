//! One short use of each catalog.
