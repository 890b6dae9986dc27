//! Fair draws from the operating system's randomness.

use helve::Result;

/// A number from 0 up to but not including `choices`, each as likely as the next.
pub fn below(choices: u64) -> Result<u64> {
    loop {
        // Draws from the last, incomplete round would favour the small numbers.
        let drawn = getrandom::u64().map_err(helve::Error::msg)?;
        if drawn < u64::MAX - u64::MAX % choices {
            return Ok(drawn % choices);
        }
    }
}

/// So many of the items, none twice, in a random order.
pub fn sample<T>(items: &[T], size: usize) -> Result<Vec<&T>> {
    if size > items.len() {
        return Err(format!("{size} items can't be picked from {}", items.len()).into());
    }
    let mut pool: Vec<&T> = items.iter().collect();
    (0..size).map(|_| Ok(pool.swap_remove(below(pool.len() as u64)? as usize))).collect()
}
