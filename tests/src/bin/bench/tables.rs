//! The shapes in which results are printed.

use crate::race::{Contender, Pace, Samples, is_wanted, race};

/// The spread of each row.
pub fn print_table(rows: &[(&str, &Samples)]) {
    println!("  {:<44}{:>7}{:>9}{:>20}{:>9}{:>9}", "ms", "rounds", "median", "95 % interval", "p90", "p99");
    for (label, samples) in rows {
        let (rounds, interval) = (samples.rounds(), samples.median_interval());
        let [median, p90, p99] = [0.5, 0.9, 0.99].map(|share| samples.quantile(share));
        println!("  {label:<44}{rounds:>7}{median:>9.2}{interval:>20}{p90:>9.2}{p99:>9.2}");
    }
}

/// Rows that each race the gateway against a baseline.
pub struct Comparison;

impl Comparison {
    pub fn against(baseline: &str) -> Self {
        println!("Against {baseline}");
        let added = format!("{:>9}{:>22}{:>9}", "added", "95 % interval", "p99");
        println!("  {:<52}{:>7}{:>10}{:>10}{added}{:>8}", "ms", "rounds", "gateway", "baseline", "ratio");
        Self
    }

    pub fn row(&self, label: &str, pace: Pace, gateway: Contender, baseline: Contender) {
        if !is_wanted(label) {
            return;
        }
        let [gateway, baseline] = race(pace, [&mut || gateway(), &mut || baseline()]);
        let (added, ours, theirs) = (gateway.minus(&baseline), gateway.median(), baseline.median());
        let spread = format!("{:>9.2}{:>22}{:>9.2}", added.median(), added.median_interval(), added.quantile(0.99));
        println!("  {label:<52}{:>7}{ours:>10.2}{theirs:>10.2}{spread}{:>8.2}", added.rounds(), ours / theirs);
    }
}

pub fn growth_heading(first: &str) -> String {
    format!("  {first:<52}{:>7}{:>10}{:>11}{:>7}", "rounds", "usual ms", "tenfold ms", "ratio")
}

pub fn growth_row(label: &str, usual: &Samples, tenfold: &Samples) -> String {
    let (rounds, usual, tenfold) = (usual.rounds(), usual.median(), tenfold.median());
    format!("  {label:<52}{rounds:>7}{usual:>10.2}{tenfold:>11.2}{:>7.1}", tenfold / usual)
}
