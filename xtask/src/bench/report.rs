//! The table of results, in Markdown.

/// What the ratio of our figure to the other, or our figure alone, should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    Below(f64),
    AtLeast(f64),
    None,
}

/// What our figure is compared with.
pub struct Rival<'a> {
    pub name: &'a str,
    pub figure: f64,
}

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
}

/// One measurement, with a figure for each time that it was taken.
struct Row {
    what: String,
    rival: Option<String>,
    target: Target,
    ours: Vec<f64>,
    theirs: Vec<f64>,
}

impl Report {
    /// Our figure beside another, with a target for their ratio.
    pub fn compare(&mut self, what: &str, ours: f64, rival: Rival<'_>, target: Target) {
        self.add(what, ours, Some(rival), target);
    }

    /// Our figure, with a target for itself.
    pub fn state(&mut self, what: &str, ours: f64, target: Target) {
        self.add(what, ours, None, target);
    }

    pub fn print(&self) {
        println!("| Work | Helve | Compared with | Ratio | Target |\n|---|---|---|---|---|");
        for row in &self.rows {
            println!("{}", row.markdown());
        }
        let misses = self.rows.iter().filter(|row| !row.target.is_met_by(median(row.judged())));
        println!("\nTargets missed: {}", misses.count());
    }

    fn add(&mut self, what: &str, ours: f64, rival: Option<Rival<'_>>, target: Target) {
        let name = rival.as_ref().map(|rival| rival.name.to_owned());
        let position = self.rows.iter().position(|row| row.what == what && row.rival == name).unwrap_or_else(|| {
            self.rows.push(Row { what: what.to_owned(), rival: name, target, ours: Vec::new(), theirs: Vec::new() });
            self.rows.len() - 1
        });
        let row = &mut self.rows[position];
        row.ours.push(ours);
        row.theirs.extend(rival.map(|rival| rival.figure));
        // A whole run takes many minutes, and a failure late in it shouldn't lose the rest.
        eprintln!("{}", row.markdown());
    }
}

impl Row {
    /// The figures that the target is about.
    fn judged(&self) -> Vec<f64> {
        match self.rival {
            Some(_) => self.ours.iter().zip(&self.theirs).map(|(ours, theirs)| ours / theirs).collect(),
            None => self.ours.clone(),
        }
    }

    fn markdown(&self) -> String {
        let ours = shown(median(self.ours.clone()));
        let Some(rival) = &self.rival else {
            return format!("| {} | {ours} | | | {} |", self.what, self.verdict());
        };
        let theirs = shown(median(self.theirs.clone()));
        format!("| {} | {ours} | {rival}: {theirs} | {} | {} |", self.what, self.ratio(), self.verdict())
    }

    fn ratio(&self) -> String {
        let mut ratios = self.judged();
        ratios.sort_by(f64::total_cmp);
        let middle = median(ratios.clone());
        match ratios.as_slice() {
            [least, .., most] if least < most => format!("{middle:.2} ({least:.2} to {most:.2})"),
            _ => format!("{middle:.2}"),
        }
    }

    fn verdict(&self) -> String {
        let wanted = match self.target {
            Target::AtMost(most) => format!("At most {most}"),
            Target::Below(bound) => format!("Under {bound}"),
            Target::AtLeast(least) => format!("At least {least}"),
            Target::None => return String::new(),
        };
        let judged = self.judged();
        let misses = judged.iter().filter(|figure| !self.target.is_met_by(**figure)).count();
        if !self.target.is_met_by(median(judged.clone())) {
            format!("{wanted}: **missed**")
        } else if misses > 0 {
            format!("{wanted}: met, but **missed in {misses} of {} runs**", judged.len())
        } else {
            format!("{wanted}: met")
        }
    }
}

impl Target {
    fn is_met_by(self, figure: f64) -> bool {
        match self {
            Self::AtMost(most) => figure <= most,
            Self::Below(bound) => figure < bound,
            Self::AtLeast(least) => figure >= least,
            Self::None => true,
        }
    }
}

/// Of at least one figure.
pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() - 1) / 2].midpoint(figures[figures.len() / 2])
}

/// Measures each contender once in every round, so that a change in the machine's speed meets them all.
/// Gives each one's figures.
pub fn in_turns<C, F>(
    contenders: &[C],
    rounds: usize,
    mut measure: impl FnMut(&C, usize) -> anyhow::Result<F>,
) -> anyhow::Result<Vec<Vec<F>>> {
    let mut figures: Vec<Vec<F>> = contenders.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for (contender, figures) in contenders.iter().zip(&mut figures) {
            figures.push(measure(contender, round)?);
        }
    }
    Ok(figures)
}

fn shown(figure: f64) -> String {
    let decimals = if figure >= 100.0 || figure.fract() == 0.0 { 0 } else { 2 };
    format!("{figure:.decimals$}")
}
