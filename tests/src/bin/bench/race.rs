//! Times several ways of doing one thing in turn, so that a change in the machine's load falls on all alike.

use std::time::Duration;

/// Rounds that fill caches and are not counted.
const WARM_UP: usize = 2;

/// Does the thing once, and says how long the part that counts took.
pub type Contender<'a> = &'a mut dyn FnMut() -> Duration;

/// `settle` precedes each attempt, so that what the one before left running has come to rest.
pub fn race<const N: usize>(rounds: usize, settle: Duration, contenders: [Contender; N]) -> [Samples; N] {
    let mut lanes = contenders.map(|contender| (contender, Vec::new()));
    let mut order: [usize; N] = std::array::from_fn(|index| index);
    for _ in 0..WARM_UP + rounds {
        fastrand::shuffle(&mut order);
        for index in order {
            std::thread::sleep(settle);
            let (contender, times) = &mut lanes[index];
            times.push(contender().as_secs_f64() * 1000.0);
        }
    }
    lanes.map(|(_, mut times)| Samples(times.split_off(WARM_UP)))
}

/// Milliseconds, one for each round.
pub struct Samples(Vec<f64>);

impl Samples {
    fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Where the true median lies with 95 % confidence, whatever the distribution: the sign test's interval.
    fn median_interval(&self) -> String {
        let reach = (0.98 / (self.0.len() as f64).sqrt()).min(0.5);
        format!("{:.2} to {:.2}", self.quantile(0.5 - reach), self.quantile(0.5 + reach))
    }

    /// The differences, round by round.
    pub fn minus(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(mine, theirs)| mine - theirs).collect())
    }
}

pub fn print_table(rows: &[(&str, &Samples)]) {
    println!("  {:<44}{:>9}{:>20}{:>9}{:>9}", "ms", "median", "95 % interval", "p90", "p99");
    for (label, samples) in rows {
        let (median, interval, p90) = (samples.median(), samples.median_interval(), samples.quantile(0.9));
        println!("  {label:<44}{median:>9.2}{interval:>20}{p90:>9.2}{:>9.2}", samples.quantile(0.99));
    }
}
