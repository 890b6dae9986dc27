//! The table of results, in Markdown.

/// What the ratio of our figure to the other, or our figure alone, should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

#[derive(Default)]
pub struct Report {
    rows: Vec<String>,
    misses: usize,
}

impl Report {
    /// Our figure beside another, with a target for their ratio.
    pub fn compare(&mut self, what: &str, ours: f64, (other, theirs): (&str, f64), target: Target) {
        let ratio = ours / theirs;
        let verdict = self.judge(ratio, target);
        self.add(format!("| {what} | {} | {other}: {} | {ratio:.3} | {verdict} |", shown(ours), shown(theirs)));
    }

    /// Our figure, with a target for itself.
    pub fn state(&mut self, what: &str, ours: f64, target: Target) {
        let verdict = self.judge(ours, target);
        self.add(format!("| {what} | {} | | | {verdict} |", shown(ours)));
    }

    pub fn print(&self) {
        println!("| Work | Helve | Compared with | Ratio | Target |\n|---|---|---|---|---|\n{}", self.rows.join("\n"));
        println!("\nTargets missed: {}", self.misses);
    }

    fn add(&mut self, row: String) {
        // A whole run takes many minutes, and a failure late in it shouldn't lose the rest.
        eprintln!("{row}");
        self.rows.push(row);
    }

    fn judge(&mut self, value: f64, target: Target) -> String {
        let (is_met, wanted) = match target {
            Target::AtMost(most) => (value <= most, format!("≤ {most}")),
            Target::AtLeast(least) => (value >= least, format!("≥ {least}")),
            Target::None => return String::new(),
        };
        self.misses += usize::from(!is_met);
        format!("{wanted}: {}", if is_met { "met" } else { "**missed**" })
    }
}

fn shown(figure: f64) -> String {
    let decimals = if figure >= 100.0 || figure.fract() == 0.0 { 0 } else { 2 };
    format!("{figure:.decimals$}")
}
