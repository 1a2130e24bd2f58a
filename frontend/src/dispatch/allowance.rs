//! Limits that a vendor sets and does not report, counted from the gateway's own calls.

use capitoline_config::Allowance;
use capitoline_proto::Window;

/// A window opens at the first call after the one before it has closed. `calls_ms` is in order.
pub fn window(name: &str, allowance: Allowance, calls_ms: &[i64], now_ms: i64) -> Window {
    let length = allowance.window_s.get().as_millis() as i64;
    let (closes, calls) = calls_ms
        .iter()
        .fold((i64::MIN, 0), |(closes, calls), &at| if at < closes { (closes, calls + 1) } else { (at + length, 1) });
    let open = closes > now_ms;
    let used = if open { f64::from(calls) / f64::from(allowance.calls.get()) } else { 0.0 };
    Window { name: name.into(), used: used.min(1.0), resets_at: open.then_some(closes / 1000) }
}

#[cfg(test)]
mod tests {
    use capitoline_config::Seconds;

    use super::*;

    #[test]
    fn a_window_counts_from_its_first_call() {
        let allowance = Allowance { calls: 4.try_into().unwrap(), window_s: Seconds::whole(10) };
        let at = |now_ms| window("w", allowance, &[0, 9000, 11_000, 15_000], now_ms);
        assert_eq!((at(16_000).used, at(16_000).resets_at), (0.5, Some(21)));
        assert_eq!((at(21_000).used, at(21_000).resets_at), (0.0, None));
    }
}
