//! Small utilities for text, formats and values, and a script tool.
