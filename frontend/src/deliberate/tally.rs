//! From ballots to standings. Positions count, not the numbers written.

use std::collections::BTreeMap;

use crate::ask::council::{Ballot, Placing, Standing};

/// Best first; tied answers are in the order of their labels.
pub fn tally(ballots: &[Ballot]) -> Vec<Standing> {
    let mut positions = BTreeMap::<&str, Vec<f64>>::new();
    for Ballot { ranking, .. } in ballots {
        ranking
            .iter()
            .for_each(|placing| positions.entry(&placing.label).or_default().push(position(placing, ranking)));
    }
    // Halves add up exactly, so equal averages are equal floats.
    let standing = |(label, positions): (&str, Vec<f64>)| Standing {
        label: label.into(),
        average_rank: positions.iter().sum::<f64>() / positions.len() as f64,
        votes: positions.len(),
    };
    let mut standings: Vec<_> = positions.into_iter().map(standing).collect();
    standings.sort_by(|a, b| a.average_rank.total_cmp(&b.average_rank));
    standings
}

/// Tied answers share the middle of the positions that they fill.
fn position(placing: &Placing, ranking: &[Placing]) -> f64 {
    let ahead = ranking.iter().filter(|other| other.rank < placing.rank).count();
    let level = ranking.iter().filter(|other| other.rank == placing.rank).count();
    ahead as f64 + (level + 1) as f64 / 2.0
}

/// The labels in first place. There are none unless the ballots placed all the `answers`, and some below them.
pub fn leaders(standings: &[Standing], answers: usize) -> Vec<&str> {
    let first = standings.iter().take_while(|standing| standing.average_rank == standings[0].average_rank);
    let labels: Vec<_> = first.map(|standing| standing.label.as_str()).collect();
    if standings.len() == answers && labels.len() < answers { labels } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn ballot(ranks: impl IntoIterator<Item = (char, u64)>) -> Ballot {
        let placing = |(label, rank): (char, u64)| Placing { label: label.into(), rank, reason: String::new() };
        Ballot { by: String::new(), ranking: ranks.into_iter().map(placing).collect() }
    }

    /// For each of 500 seeds, the ballots of two to seven members, with ties and abstentions.
    fn for_any_election(check: impl Fn(Vec<Ballot>, &mut Rng)) {
        for seed in 0..500 {
            let mut rng = Rng::with_seed(seed);
            let labels = 'A'..=rng.char('B'..='G');
            let voters: Vec<_> = labels.clone().filter(|_| rng.u8(..5) > 0).collect();
            let cast = |own| ballot(labels.clone().filter(|&label| label != own).map(|label| (label, rng.u64(1..6))));
            check(voters.into_iter().map(cast).collect(), &mut rng);
        }
    }

    #[test]
    fn tied_answers_share_their_mid_rank() {
        let standings = tally(&[ballot([('A', 1), ('B', 1), ('C', 2)]), ballot([('B', 5), ('C', 9), ('D', 9)])]);
        let rows: Vec<_> = standings.iter().map(|row| (&*row.label, row.average_rank, row.votes)).collect();
        assert_eq!(rows, [("B", 1.25, 2), ("A", 1.5, 1), ("D", 2.5, 1), ("C", 2.75, 2)]);
        assert_eq!(leaders(&standings, 4), ["B"]);
        assert!(leaders(&standings, 5).is_empty(), "the answer that no ballot placed may be the best");
    }

    #[test]
    fn two_answers_tie_even_if_one_member_abstains() {
        assert!(leaders(&tally(&[ballot([('A', 1)]), ballot([('B', 9)])]), 2).is_empty());
        assert!(leaders(&tally(&[ballot([('A', 1)])]), 2).is_empty());
    }

    #[test]
    fn the_order_of_ballots_and_of_their_entries_does_not_matter() {
        for_any_election(|mut ballots, rng| {
            let before = tally(&ballots);
            rng.shuffle(&mut ballots);
            ballots.iter_mut().for_each(|ballot| rng.shuffle(&mut ballot.ranking));
            assert_eq!(tally(&ballots), before);
        });
    }

    #[test]
    fn the_naming_of_labels_does_not_matter() {
        for_any_election(|mut ballots, rng| {
            let mut names: Vec<_> = ('A'..='G').map(String::from).collect();
            rng.shuffle(&mut names);
            let renamed = |label: &str| names[usize::from(label.as_bytes()[0] - b'A')].clone();
            let before = tally(&ballots);
            let placings = ballots.iter_mut().flat_map(|ballot| &mut ballot.ranking);
            placings.for_each(|placing| placing.label = renamed(&placing.label));
            let after = tally(&ballots);
            assert!(before.iter().all(|row| after.contains(&Standing { label: renamed(&row.label), ..*row })));
            assert_eq!(leaders(&before, before.len()).len(), leaders(&after, after.len()).len());
        });
    }

    #[test]
    fn a_rank_of_99_weighs_no_more_than_last_place() {
        for_any_election(|mut ballots, _| {
            let before = tally(&ballots);
            for Ballot { ranking, .. } in &mut ballots {
                let last = ranking.iter().map(|placing| placing.rank).max();
                ranking.iter_mut().filter(|placing| Some(placing.rank) == last).for_each(|placing| placing.rank = 99);
            }
            assert_eq!(tally(&ballots), before);
        });
    }
}
