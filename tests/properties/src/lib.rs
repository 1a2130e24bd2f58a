//! Inputs for property tests. A property draws its choices from a row of bytes, so the same function runs on seeded
//! bytes in `cargo test` and on a fuzzer's in `tests/fuzz`.

mod damage;
mod draw;
mod fuzzer;

pub use draw::Draw;

const FUZZING: bool = option_env!("CAPITOLINE_FUZZ").is_some();
/// More than any property draws.
const BYTES: usize = 4096;

/// Runs `property` once for each seed below `seeds`.
pub fn check(seeds: u64, property: impl Fn(&mut Draw<'_>)) {
    if FUZZING {
        return fuzzer::run(&|bytes| property(&mut Draw::new(bytes)));
    }
    let mut bytes = [0; BYTES];
    for seed in (0..seeds).map(Seed) {
        fastrand::Rng::with_seed(seed.0).fill(&mut bytes);
        property(&mut Draw::new(&bytes));
    }
}

struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the property fails for seed {}", self.0);
        }
    }
}
