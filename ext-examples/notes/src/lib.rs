//! Notes that last between conversations.
