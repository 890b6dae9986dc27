//! Expands this repository's templates.
