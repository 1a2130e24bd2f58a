//! Who sits: the walk down a chain of models, and the labels that hide who wrote what.

use sha2::{Digest, Sha256};

use crate::error::{ApiError, Code};

const SEATED: &str = "seated";

/// A model that was passed over, or whose call failed.
#[derive(Debug, Clone)]
pub struct Miss {
    model: String,
    /// In a word.
    reason: &'static str,
    error: ApiError,
}

impl Miss {
    pub fn new(model: &str, error: ApiError) -> Self {
        Self { model: model.into(), reason: error.code.into(), error }
    }

    pub fn answered(model: &str) -> Self {
        let error = Code::ModelUnavailable.because(format!("{model} answered, so it may not judge"));
        Self { reason: "answered", ..Self::new(model, error) }
    }

    pub fn seated(model: &str) -> Self {
        let error = Code::ModelUnavailable.because(format!("{model} holds another seat"));
        Self { reason: SEATED, ..Self::new(model, error) }
    }
}

/// The model and the reason in an entry of [`Misses::listed`], unless the model is not served or sits elsewhere.
pub fn failure_of(entry: &str) -> Option<(&str, &str)> {
    let (model, reason) = entry.strip_suffix(')')?.rsplit_once(" (")?;
    (![SEATED, Code::UnknownModel.into()].contains(&reason)).then_some((model, reason))
}

#[derive(Debug, Clone, Default)]
pub struct Misses(Vec<Miss>);

impl Misses {
    pub fn add(&mut self, model: &str, mut error: ApiError) {
        // The error may be quoted beside a good reply, where advice to send the request again would be wrong.
        error.message.truncate(
            error.message.rfind("; send ").filter(|_| error.message.ends_with(" again")).unwrap_or(usize::MAX),
        );
        self.0.push(Miss::new(model, error));
    }

    /// Takes names off `chain` until `admit` accepts one, and notes why it refused the others.
    pub fn next<'a, T>(
        &mut self,
        chain: &mut impl Iterator<Item = &'a String>,
        admit: impl Fn(&str) -> Result<T, Miss>,
    ) -> Option<T> {
        chain.find_map(|name| admit(name).map_err(|miss| self.0.push(miss)).ok())
    }

    pub fn listed(&self) -> Vec<String> {
        self.0.iter().map(|miss| format!("{} ({})", miss.model, miss.reason)).collect()
    }

    /// The one that best tells a caller what to do, and its model if that is served.
    pub fn cause(&self) -> (Option<&str>, ApiError) {
        let soonest = |error: &ApiError| error.retry_after_s.filter(|_| error.code == Code::RateLimited);
        match self.0.iter().min_by_key(|miss| (usefulness(miss.error.code), soonest(&miss.error))) {
            Some(miss) if miss.error.code != Code::UnknownModel => (Some(&miss.model), miss.error.clone()),
            _ => {
                let names: Vec<_> = self.0.iter().map(|miss| miss.model.as_str()).collect();
                (None, Code::ModelUnavailable.because(format!("none of these is served: {}", names.join(", "))))
            }
        }
    }
}

impl FromIterator<Self> for Misses {
    fn from_iter<I: IntoIterator<Item = Self>>(seats: I) -> Self {
        Self(seats.into_iter().flat_map(|misses| misses.0).collect())
    }
}

/// Lower is more useful. A provider that was never set up says least about why this request failed.
fn usefulness(code: Code) -> u8 {
    match code {
        Code::RateLimited => 0,
        Code::BadRequest | Code::ContextLengthExceeded | Code::VendorRejected => 1,
        Code::AuthExpired | Code::Forbidden => 3,
        Code::ModelUnavailable => 4,
        Code::UnknownModel => 5,
        _ => 2,
    }
}

/// A label for each of `count` answers, in an order that only the deliberation's id decides.
pub fn labels(deliberation_id: &str, count: usize) -> Vec<String> {
    let mut labels: Vec<_> = ('A'..='Z').take(count).map(|letter| format!("Response {letter}")).collect();
    labels.sort_by_cached_key(|label| Sha256::digest(format!("{deliberation_id} {label}")));
    labels
}

/// The answers that the author of `all[own]` ranks. Over all the ballots, each answer takes each position once.
pub fn others<T>(all: &[T], own: usize) -> impl Iterator<Item = &T> {
    all[own + 1..].iter().chain(&all[..own])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn misses(errors: impl IntoIterator<Item = ApiError>) -> Misses {
        Misses(errors.into_iter().map(|error| Miss::new(&error.message, error.clone())).collect())
    }

    #[test]
    fn a_seat_takes_the_first_model_admitted_and_goes_on_from_there() {
        let names = ["off", "first", "off", "second"].map(String::from);
        let (mut chain, mut misses) = (names.iter(), Misses::default());
        let admit = |name: &str| match name {
            "off" => Err(Miss::new(name, Code::AuthExpired.because(""))),
            _ => Ok(name.to_owned()),
        };
        let seated: Vec<_> = std::iter::from_fn(|| misses.next(&mut chain, admit)).collect();
        assert_eq!(seated, ["first", "second"]);
        assert_eq!(misses.listed(), ["off (auth_expired)"; 2]);
    }

    #[test]
    fn the_cause_is_the_quota_that_resets_first_and_never_an_unknown_model() {
        let quota = |model, wait| Code::RateLimited.because(model).retry_after(wait);
        let all = misses([Code::UnknownModel.because("a"), Code::Timeout.because("b"), quota("c", 90), quota("d", 9)]);
        assert_eq!(all.cause(), (Some("d"), quota("d", 9)));
        assert_eq!(misses([Code::UnknownModel.because("a")]).cause().1.code, Code::ModelUnavailable);
    }

    #[test]
    fn any_seat_may_get_any_label() {
        let orders: BTreeSet<_> = (0..500).map(|id| labels(&id.to_string(), 4)).collect();
        assert_eq!(orders.len(), 24);
    }

    #[test]
    fn each_answer_takes_each_position_once_and_never_on_its_own_ballot() {
        let all = [0, 1, 2, 3, 4];
        let ballots = all.map(|own| others(&all, own).copied().collect::<Vec<_>>());
        assert!(all.iter().all(|own| ballots[*own].len() == 4 && !ballots[*own].contains(own)));
        assert!((0..4).all(|at| ballots.iter().map(|ballot| ballot[at]).collect::<BTreeSet<_>>().len() == 5));
    }
}
