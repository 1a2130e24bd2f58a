//! Stop sequences. Few CLIs take them, so the answer is cut here.

use std::sync::Arc;

use crate::error::ApiError;

const MOST: usize = 32;
const LONGEST: usize = 256;

/// A few short sequences, none of them empty.
#[derive(Debug, Clone, Default)]
pub struct Stops(Arc<[String]>);

impl Stops {
    pub fn new(mut sequences: Vec<String>, param: &str) -> Result<Self, ApiError> {
        sequences.retain(|sequence| !sequence.is_empty());
        if sequences.len() > MOST || sequences.iter().any(|sequence| sequence.len() > LONGEST) {
            return Err(ApiError::field(param, format!("at most {MOST} sequences, of {LONGEST} bytes each")));
        }
        Ok(Self(sequences.into()))
    }

    pub fn cutter(&self) -> Cutter {
        Cutter { stops: self.clone(), held: String::new() }
    }
}

/// Passes text on, holding back only what may turn out to begin a stop sequence.
pub struct Cutter {
    stops: Stops,
    held: String,
}

impl Cutter {
    /// The text that may go out now, and the sequence that ends the answer after it, if any.
    pub fn push(&mut self, text: String) -> (String, Option<String>) {
        let mut text = if self.held.is_empty() { text } else { std::mem::take(&mut self.held) + &text };
        let stops = self.stops.0.iter();
        // The one that ends first, so that where the chunks break makes no difference.
        let found = stops.clone().filter_map(|stop| text.find(stop).map(|start| (start + stop.len(), start, stop)));
        if let Some((_, start, stop)) = found.min() {
            text.truncate(start);
            return (text, Some(stop.clone()));
        }
        let begun = stops.filter_map(|stop| {
            let mut starts = text.len().saturating_sub(stop.len() - 1)..text.len();
            starts.find(|&start| text.get(start..).is_some_and(|tail| stop.starts_with(tail)))
        });
        if let Some(start) = begun.min() {
            self.held = text.split_off(start);
        }
        (text, None)
    }

    /// What was held back, now that the answer has ended.
    pub fn rest(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn cut(stops: &Stops, chunks: impl IntoIterator<Item = String>) -> (String, Option<String>) {
        let (mut cutter, mut all) = (stops.cutter(), String::new());
        for chunk in chunks {
            let (text, stop) = cutter.push(chunk);
            all += &text;
            if stop.is_some() {
                return (all, stop);
            }
        }
        (all + &cutter.rest(), None)
    }

    #[test]
    fn a_sequence_split_over_chunks_is_found() {
        let stops = Stops::new(vec!["END".into()], "stop").unwrap();
        assert_eq!(cut(&stops, ["a E", "N", "D b"].map(String::from)), ("a ".into(), Some("END".into())));
        assert_eq!(cut(&stops, ["a E", "N"].map(String::from)), ("a EN".into(), None));
    }
}

#[cfg(test)]
mod properties {
    use capitoline_properties::check;

    use super::{tests::cut, *};

    #[test]
    fn where_the_chunks_break_makes_no_difference() {
        check(5000, |draw| {
            let [first, second, text] = [5, 4, 18].map(|most| draw.words(most, &["a", "b", "é"]));
            let stops = Stops::new(vec![first, second], "stop").unwrap();
            // The shortest start of the text that ends in a sequence, less the longest such sequence.
            let mut starts = (0..=text.len()).filter_map(|end| text.get(..end));
            let expected = starts.find_map(|start| {
                let stop = stops.0.iter().filter(|stop| start.ends_with(*stop)).max_by_key(|stop| stop.len())?;
                Some((start.strip_suffix(stop)?.into(), Some(stop.clone())))
            });
            let chunks = draw.pieces(&text);
            assert_eq!(cut(&stops, chunks.clone()), expected.unwrap_or((text, None)), "{stops:?} {chunks:?}");
        });
    }
}
