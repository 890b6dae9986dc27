//! Notices rows that hold units or totals rather than data.

use super::numbers::{is_amount, readings};
use super::table::Row;

const UNITS: &str = "$ € £ ¥ ₹ % usd eur gbp chf jpy cad aud inr kg g t km m cm mm l ml h min s ms kwh pcs °c °f";
const TOTALS: &str = "total totals totalen totale totali totales totaux totais totaal totalt subtotal subtotals \
    grandtotal sum summe summa suma somme soma gesamt gesamtsumme gesamtbetrag gesamtergebnis zwischensumme insgesamt \
    eindtotaal razem celkem yhteensä összesen toplam итого итог всего σύνολο σ ∑ 合計 合计 総計 总计 總計 小計 小计 합계 총계";
/// These are names of things too, so they count only at the end of a table.
const SUMMARIES: &str = "average avg mean median durchschnitt mittelwert moyenne promedio";
const QUALIFIERS: &str = "grand sub net gross overall all amount amounts due in for of the year ytd général general \
    geral ht ttc netto brutto incl excl vat tax";

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Its cells are all units, or dashes for columns that have none.
pub fn has_units(row: &Row) -> bool {
    let is_bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    // A capital letter alone is more often a size or a grade.
    let is_unit = |cell: &str| is_among(UNITS, cell) || cell.len() > 2 && is_among(UNITS, &cell.to_lowercase());
    let mut cells = row.filled().filter(|cell| !is_among("- – — unit units", &cell.to_lowercase())).peekable();
    row.cells.len() > 1
        && cells.peek().is_some()
        && cells.all(|cell| (is_bracketed(cell) || is_unit(cell)) && !cell.contains(char::is_numeric))
}

/// The words of a row's first cell of text, up to any remark in brackets.
fn label(row: &Row) -> Vec<String> {
    let cell = row.filled().find(|cell| !is_amount(cell)).filter(|_| row.cells.len() > 1).unwrap_or_default();
    let cell = cell.trim_start_matches(['(', '[']).split(['(', '[', '（']).next().unwrap_or_default().to_lowercase();
    let words = cell.split(|c: char| !c.is_alphanumeric() && c != '∑');
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether the label has a word of this list, and no other but the likes of `Grand`, `EUR` and `2024`.
fn is_only(label: &[String], list: &str) -> bool {
    let is_aside = |word: &str| is_among(QUALIFIERS, word) || is_among(UNITS, word) || word.contains(char::is_numeric);
    label.iter().any(|word| is_among(list, word)) && label.iter().all(|word| is_among(list, word) || is_aside(word))
}

/// Whether the row's label says that it is a total, and nothing else.
pub fn is_labelled_total(row: &Row) -> bool {
    is_only(&label(row), TOTALS)
}

/// How many rows at the end are totals, or notes below them. One row is always left.
pub fn at_end(rows: &[Row]) -> usize {
    const MOST: usize = 5;
    let mut count = 0;
    for (at, row) in rows.iter().enumerate().skip(1).rev().take(MOST) {
        if is_total(row, &rows[..at]) {
            count = rows.len() - at;
        } else if row.filled().count() > 1 {
            break;
        }
    }
    count
}

/// `Total Recall` may be a film and `All` a category, so such a label, or none, counts only if the row adds up.
fn is_total(row: &Row, above: &[Row]) -> bool {
    let label = label(row);
    if is_only(&label, TOTALS) || is_only(&label, SUMMARIES) && row.filled().any(is_amount) {
        return true;
    }
    let has_the_word = label.iter().any(|word| is_among(TOTALS, word));
    let is_unlabelled = label.is_empty() && row.cells[0].is_empty() && above.iter().all(|row| !row.cells[0].is_empty());
    let is_sparse = above.iter().all(|other| other.filled().count() > row.filled().count());
    let may_be = has_the_word || (is_unlabelled || is_only(&label, "all overall")) && above.len() > 1;
    has_the_word && is_sparse || may_be && (0..row.cells.len()).any(|column| adds_up(row, above, column))
}

fn adds_up(row: &Row, above: &[Row], column: usize) -> bool {
    readings(&row.cells[column]).into_iter().enumerate().any(|(notation, stated)| {
        let Some(stated) = stated.filter(|stated| *stated != 0.0) else { return false };
        let sum: f64 = above.iter().filter_map(|row| readings(&row.cells[column])[notation]).sum();
        // Each cell may have been rounded on its own.
        (sum - stated).abs() <= stated.abs() * 1e-4
    })
}
