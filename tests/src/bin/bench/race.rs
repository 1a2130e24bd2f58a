//! Times several ways of doing one thing in turn, so that a change in the machine's load falls on all alike.

use std::time::{Duration, Instant};

const FEWEST_ROUNDS: usize = 3;

/// Does the thing once, and says how long the part that counts took.
pub type Contender<'a> = &'a mut dyn FnMut() -> Duration;

/// A contender that owns what it needs.
pub type Timer = Box<dyn FnMut() -> Duration>;

/// A race ends after `rounds`, or once its `budget` is spent. `BENCH_ROUNDS` overrides both.
#[derive(Clone, Copy)]
pub struct Pace {
    pub rounds: usize,
    pub budget: Duration,
    /// Precedes each attempt, so that what the one before left running has come to rest.
    pub settle: Duration,
}

impl Pace {
    /// For one of many rows. The pause is long enough for the usage row of the call before to be written.
    pub const BRISK: Self =
        Self { rounds: 500, budget: Duration::from_millis(400), settle: Duration::from_micros(300) };

    pub const fn within(seconds: u64, settle: Duration) -> Self {
        Self { rounds: 500, budget: Duration::from_secs(seconds), settle }
    }

    fn is_over(self, rounds: usize, spent: Duration) -> bool {
        match setting("BENCH_ROUNDS") {
            Some(wanted) => rounds >= wanted.max(1),
            None => rounds >= self.rounds || rounds >= FEWEST_ROUNDS && spent >= self.budget,
        }
    }
}

pub fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Whether `BENCH_ONLY` lets a row run.
pub fn is_wanted(label: &str) -> bool {
    label.contains(&std::env::var("BENCH_ONLY").unwrap_or_default())
}

pub fn race<const N: usize>(pace: Pace, mut contenders: [Contender; N]) -> [Samples; N] {
    let mut round = || {
        let (mut order, mut times) = (std::array::from_fn::<_, N, _>(|index| index), [0.0; N]);
        fastrand::shuffle(&mut order);
        for index in order {
            std::thread::sleep(pace.settle);
            times[index] = contenders[index]().as_secs_f64() * 1000.0;
        }
        times
    };
    // The first round fills caches, and is not counted.
    round();
    let (began, mut rounds) = (Instant::now(), Vec::new());
    while !pace.is_over(rounds.len(), began.elapsed()) {
        rounds.push(round());
    }
    std::array::from_fn(|index| Samples(rounds.iter().map(|times| times[index]).collect()))
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Milliseconds, one for each round.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn rounds(&self) -> usize {
        self.0.len()
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Where the true median lies with 95 % confidence, whatever the distribution: the sign test's interval.
    pub fn median_interval(&self) -> String {
        let reach = (0.98 / (self.0.len() as f64).sqrt()).min(0.5);
        format!("{:.2} to {:.2}", self.quantile(0.5 - reach), self.quantile(0.5 + reach))
    }

    /// The differences, round by round.
    pub fn minus(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(mine, theirs)| mine - theirs).collect())
    }
}
