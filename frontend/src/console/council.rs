//! A council's record, arranged for reading: its members by standing, the dissent by answer, the ballots as a matrix.

use crate::ask::council::{Ballot, Dissent, Member, Placing, Record, Standing};

pub struct Sitting<'a> {
    pub record: &'a Record,
    /// Best first.
    pub seats: Vec<Seat<'a>>,
}

pub struct Seat<'a> {
    pub member: &'a Member,
    pub standing: Option<&'a Standing>,
    /// Counted from 1. Tied answers share one.
    pub place: Option<usize>,
    pub objections: Vec<&'a Dissent>,
}

impl<'a> Sitting<'a> {
    pub fn new(record: &'a Record) -> Self {
        let seat = |member: &'a Member| {
            let objections = record.dissent.iter().filter(|dissent| dissent.label == member.label).collect();
            Seat { member, standing: record.standing(member), place: record.place(member), objections }
        };
        let mut seats: Vec<_> = record.members.iter().map(seat).collect();
        seats.sort_by_key(|seat| seat.place.unwrap_or(usize::MAX));
        Self { record, seats }
    }

    /// A seat that was lost comes last.
    pub fn order(&self, family: &str) -> usize {
        self.seats.iter().position(|seat| seat.member.family == family).unwrap_or(usize::MAX)
    }

    pub fn seat(&self, family: &str) -> Option<&Seat<'a>> {
        self.seats.get(self.order(family))
    }

    /// In the order of the seats, so that each voter's own answer lies on the matrix's diagonal.
    pub fn ballots(&self) -> Vec<&Ballot> {
        let mut ballots = Vec::from_iter(&self.record.rankings);
        ballots.sort_by_key(|ballot| self.seats.iter().position(|seat| seat.placing_in(ballot).is_none()));
        ballots
    }
}

impl Seat<'_> {
    /// None in its own ballot.
    pub fn placing_in<'b>(&self, ballot: &'b Ballot) -> Option<&'b Placing> {
        ballot.ranking.iter().find(|placing| placing.label == self.member.label)
    }

    /// `A` for `Response A`.
    pub fn letter(&self) -> &str {
        self.member.label.rsplit(' ').next().unwrap_or_default()
    }
}
