/// About how many values a text of JSON holds, without parsing it. Parsed, a value of two bytes takes over seventy.
#[inline]
pub fn count_json_values(json: &[u8]) -> usize {
    let mut values = 0;
    let mut is_in_text = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_text = !is_in_text,
            b'\\' => {
                bytes.next();
            }
            b',' | b'[' | b'{' if !is_in_text => values += 1,
            _ => {}
        }
    }
    values
}
