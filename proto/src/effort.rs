use serde::{Deserialize, Serialize};

/// How long a model may think, from least to most.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    Low,
    #[default]
    Medium,
    High,
    Xhigh,
    Max,
    Ultra,
}

impl Effort {
    /// The closest of `levels`; a tie goes up.
    pub fn nearest(self, levels: &[Effort]) -> Option<Effort> {
        levels.iter().copied().min_by_key(|&level| ((level as u8).abs_diff(self as u8), std::cmp::Reverse(level)))
    }
}

#[cfg(test)]
mod tests {
    use super::Effort::*;

    #[test]
    fn the_nearest_level_runs_and_a_tie_goes_up() {
        assert_eq!(Medium.nearest(&[Low, High]), Some(High));
        assert_eq!(Ultra.nearest(&[Low, Medium, Max]), Some(Max));
        assert_eq!(Medium.nearest(&[Low, Xhigh]), Some(Low));
        assert_eq!(Low.nearest(&[]), None);
    }
}
