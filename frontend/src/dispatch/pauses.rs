//! Pauses: a spent quota, or an admin's word, keeps calls from the vendor. They last through restarts.

use capitoline_config::Dispatch;
use capitoline_host::now_ms;
use capitoline_proto::QuotaScope;
use parking_lot::RwLock;

use super::{Model, failure};
use crate::{
    error::{ApiError, Code},
    store::{
        Db,
        pauses::{self as table, Pause},
    },
    time,
};

/// A pause with no known reset doubles up to this many times the first.
const LONGEST_BACKOFF: u32 = 30;

pub struct Pauses {
    settings: Dispatch,
    db: Db,
    /// One that has run out is kept until a call succeeds, for its count of strikes.
    all: RwLock<Vec<Pause>>,
}

impl Pauses {
    pub async fn load(settings: Dispatch, db: Db) -> Result<Self, ApiError> {
        Ok(Self { all: RwLock::new(db.read(|db| table::all(db)).await?), settings, db })
    }

    pub fn standing(&self) -> Vec<Pause> {
        self.all.read().iter().filter(|pause| pause.stands(now_ms())).cloned().collect()
    }

    pub fn admit(&self, model: &Model) -> Result<(), ApiError> {
        let all = self.all.read();
        let standing = all.iter().filter(|pause| covers(pause, model) && pause.stands(now_ms()));
        let Some(last) = standing.max_by_key(|pause| pause.until.unwrap_or(jiff::Timestamp::MAX)) else {
            return Ok(());
        };
        let wait = last.seconds_left().unwrap_or(3600);
        Err(if last.by_admin {
            Code::RateLimited.because(format!("{last}; use another model")).retry_after(wait.max(0).unsigned_abs())
        } else {
            failure::quota_spent(&model.name, wait)
        })
    }

    /// Gives the error for the call that found it out.
    pub fn quota_spent(&self, model: &Model, scope: QuotaScope, resets_at: Option<i64>) -> ApiError {
        let key = (scope == QuotaScope::Model).then(|| key(model));
        self.change(|all| {
            let earlier = take(all, &model.provider, key.as_ref(), false);
            all.push(after_quota(&self.settings, &model.provider, key, earlier, resets_at, now_ms()));
        });
        let (message_id, provider) = (capitoline_host::alert::QUOTA_SPENT, &model.provider);
        tracing::warn!(message_id, provider, model = model.name, "paused: the quota is spent");
        self.admit(model).err().unwrap_or_else(|| failure::quota_spent(&model.name, 1))
    }

    pub fn succeeded(&self, model: &Model) {
        let over = |pause: &Pause| covers(pause, model) && !pause.stands(now_ms());
        if self.all.read().iter().any(over) {
            self.change(|all| all.retain(|pause| !over(pause)));
        }
    }

    /// An admin's pause of a whole provider, or of one of its models.
    pub fn impose(&self, provider: &str, model: Option<&Model>, seconds: Option<u32>) -> Pause {
        let until = seconds.map(|seconds| time::from_ms(now_ms() + i64::from(seconds) * 1000));
        let pause = Pause { provider: provider.into(), model: model.map(key), until, strikes: 0, by_admin: true };
        self.change(|all| {
            take(all, provider, pause.model.as_ref(), true);
            all.push(pause.clone());
        });
        pause
    }

    /// Lifts one model's own pause, or all of a provider's. Gives those that stood.
    pub fn lift(&self, provider: &str, model: Option<&Model>) -> Vec<Pause> {
        let named =
            |pause: &mut Pause| pause.provider == provider && model.is_none_or(|model| pause.model == Some(key(model)));
        self.change(|all| all.extract_if(.., named).filter(|pause| pause.stands(now_ms())).collect())
    }

    fn change<T>(&self, edit: impl FnOnce(&mut Vec<Pause>) -> T) -> T {
        let mut all = self.all.write();
        let (result, saved) = (edit(&mut all), all.clone());
        self.db.note(move |db| table::replace_all(db, &saved));
        result
    }
}

/// By the id that the provider is given, so that every name for it is paused. Images have a quota of their own.
fn key(model: &Model) -> String {
    if model.image { format!("{} (images)", model.cli_model) } else { model.cli_model.clone() }
}

fn covers(pause: &Pause, model: &Model) -> bool {
    pause.provider == model.provider && pause.model.as_ref().is_none_or(|paused| *paused == key(model))
}

/// An admin's pause and a quota's stand apart, so that the end of one does not end the other.
fn take(all: &mut Vec<Pause>, provider: &str, model: Option<&String>, by_admin: bool) -> Option<Pause> {
    all.extract_if(.., |pause| {
        pause.provider == provider && pause.model.as_ref() == model && pause.by_admin == by_admin
    })
    .last()
}

fn after_quota(
    settings: &Dispatch,
    provider: &str,
    model: Option<String>,
    earlier: Option<Pause>,
    resets_at: Option<i64>,
    now_ms: i64,
) -> Pause {
    let reset_ms = resets_at.map(|at| at.saturating_mul(1000)).filter(|&at| at > now_ms);
    let strikes = match earlier {
        // Calls that were under way together fail together, and that is one strike.
        Some(earlier) if earlier.stands(now_ms) && reset_ms.is_none() => return earlier,
        Some(earlier) if reset_ms.is_none() => earlier.strikes,
        _ => 0,
    };
    let backoff = settings.pause_s.get() * 2_u32.saturating_pow(strikes).min(LONGEST_BACKOFF);
    let (from, wait) = reset_ms.map_or((now_ms, backoff), |reset| (reset, settings.pause_margin_s.get()));
    let until = Some(time::from_ms(from.saturating_add(wait.as_millis() as i64)));
    Pause { provider: provider.into(), model, until, strikes: strikes + u32::from(reset_ms.is_none()), by_admin: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(earlier: Option<Pause>, resets_at: Option<i64>, now_ms: i64) -> Pause {
        let settings = capitoline_config::Config::layered(None, None).unwrap().dispatch;
        after_quota(&settings, "p", None, earlier, resets_at, now_ms)
    }

    fn end_ms(pause: &Pause) -> i64 {
        pause.until.unwrap().as_millisecond()
    }

    #[test]
    fn a_known_reset_pauses_until_a_minute_after_it() {
        assert_eq!(end_ms(&next(None, Some(1000), 0)), 1_060_000);
    }

    #[test]
    fn with_no_reset_a_minute_doubles_to_thirty() {
        let pauses =
            std::iter::successors(Some(next(None, None, 0)), |last| Some(next(Some(last.clone()), None, end_ms(last))));
        let ends: Vec<i64> = pauses.take(7).map(|pause| end_ms(&pause) / 60_000).collect();
        assert_eq!(ends, [1, 3, 7, 15, 31, 61, 91]);
    }

    #[test]
    fn calls_that_fail_together_are_one_strike() {
        let first = next(None, None, 0);
        assert_eq!(next(Some(first.clone()), None, 10), first);
    }
}
