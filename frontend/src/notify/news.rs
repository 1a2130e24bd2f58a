//! What has changed since the owner was last told. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use capitoline_proto::{ProviderStatus, State, Window};

use crate::{store::pauses::Pause, time};

/// A window with less than this left is worth a word.
const LOW: f64 = 0.2;
const PAUSE: &str = "pause ";
const STANDING: &str = "standing";

pub struct Change {
    pub subject: String,
    pub state: String,
    /// None if it is only to be remembered.
    pub text: Option<String>,
}

/// `told` holds each subject's state when it was last reported.
pub fn changes<'a>(
    told: &BTreeMap<String, String>,
    providers: impl Iterator<Item = (&'a ProviderStatus, Vec<Window>)>,
    pauses: &[Pause],
    now: i64,
) -> Vec<Change> {
    let mut news = News { told, changes: Vec::new() };
    for (status, windows) in providers {
        news.state(status);
        news.catalog(status);
        windows.iter().for_each(|window| news.window(&status.id, window, now));
    }
    news.pauses(pauses);
    news.changes
}

struct News<'a> {
    told: &'a BTreeMap<String, String>,
    changes: Vec<Change>,
}

impl News<'_> {
    /// `text` is given the state before, if there was one.
    fn note(&mut self, subject: String, state: &str, text: impl FnOnce(Option<&str>) -> Option<String>) {
        let before = self.told.get(&subject).map(String::as_str);
        if before != Some(state) {
            self.changes.push(Change { text: text(before), state: state.into(), subject });
        }
    }

    fn state(&mut self, status: &ProviderStatus) {
        let ProviderStatus { id, state, detail, .. } = status;
        // The other states pass, and must not make an old one news again.
        if matches!(state, State::Ok | State::SignedOut | State::Unsafe) {
            self.note(format!("state {id}"), &state.to_string(), |before| match state {
                // A provider that was never signed in has not been signed out.
                State::SignedOut => before.map(|_| format!("{id} is signed out: {detail}")),
                State::Unsafe => Some(format!("{id} is unsafe and serves nothing: {detail}")),
                _ => None,
            });
        }
    }

    fn catalog(&mut self, status: &ProviderStatus) {
        if status.listed_at.is_none() {
            return;
        }
        let now: BTreeSet<&str> =
            status.models.iter().map(|model| model.resolved.as_deref().unwrap_or(&model.id)).collect();
        let list = |ids: BTreeSet<&str>| Vec::from_iter(ids).join(" ");
        self.note(format!("catalog {}", status.id), &list(now.clone()), |before| {
            let before: BTreeSet<&str> = before?.split(' ').collect();
            let parts =
                [("New", &now - &before), ("Retired", &before - &now)].into_iter().filter(|(_, ids)| !ids.is_empty());
            let parts: String = parts.map(|(label, ids)| format!(" {label}: {}.", list(ids))).collect();
            Some(format!("The models of {} have changed.{parts}", status.id))
        });
    }

    fn window(&mut self, provider: &str, window: &Window, now: i64) {
        let (name, left) = (&window.name, 1.0 - window.used);
        let low = left < LOW - f64::EPSILON && window.resets_at.is_none_or(|at| at > now);
        self.note(format!("window {provider} {name}"), if low { "low" } else { "ample" }, |_| {
            let reset =
                window.resets_at.map(|at| format!("; it resets in {}", time::span(at - now))).unwrap_or_default();
            low.then(|| format!("{provider} has {:.0} % of its {name} quota left{reset}.", left.max(0.0) * 100.0))
        });
    }

    fn pauses(&mut self, pauses: &[Pause]) {
        let for_quota = pauses.iter().filter(|pause| !pause.by_admin);
        for_quota
            .for_each(|pause| self.note(format!("{PAUSE}{}", pause.target()), STANDING, |_| Some(format!("{pause}."))));
        let targets = self.told.keys().filter_map(|subject| subject.strip_prefix(PAUSE));
        for target in targets.filter(|target| !pauses.iter().any(|pause| pause.target() == *target)) {
            self.note(format!("{PAUSE}{target}"), "over", |_| Some(format!("The pause of {target} has ended.")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The texts for a run of statuses.
    fn texts(steps: &[(State, f64)]) -> Vec<String> {
        let (mut told, mut texts) = (BTreeMap::new(), Vec::new());
        for &(state, used) in steps {
            let status = ProviderStatus { id: "p".into(), state, ..ProviderStatus::default() };
            let windows = vec![Window { name: "week".into(), used, resets_at: None }];
            for change in changes(&told, [(&status, windows)].into_iter(), &[], 0) {
                told.insert(change.subject, change.state);
                texts.extend(change.text);
            }
        }
        texts
    }

    #[test]
    fn a_sign_out_is_told_once_and_only_after_a_sign_in() {
        use State::*;
        assert_eq!(
            texts(&[SignedOut, Ok, SignedOut, Starting, SignedOut].map(|state| (state, 0.0))),
            ["p is signed out: "]
        );
    }

    #[test]
    fn a_low_window_is_told_once_each_time_that_it_runs_low() {
        let told = texts(&[0.8, 0.85, 0.9, 0.1, 0.95].map(|used| (State::Ok, used)));
        assert_eq!(told, ["p has 15 % of its week quota left.", "p has 5 % of its week quota left."]);
    }
}
