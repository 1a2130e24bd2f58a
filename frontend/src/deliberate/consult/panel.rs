//! Which vendors a consultation asks, and with which models.

use std::collections::BTreeMap;

use capitoline_config::{Seat, is_model_of};
use capitoline_proto::Effort;

use crate::{
    auth::Caller,
    deliberate::{
        brief::Brief,
        quorum,
        seating::{Miss, Misses},
    },
    dispatch::{Dispatcher, Route},
    error::{ApiError, Code, excerpt},
};

/// A vendor, and how it would be asked now.
pub struct Chair {
    pub seat: Seat,
    pub route: Result<Route, Misses>,
}

pub struct Panel<'a> {
    pub dispatcher: &'a Dispatcher,
    pub caller: &'a Caller,
    pub models: BTreeMap<String, String>,
    pub effort: Effort,
}

/// Whether the caller's key allows a model, under the name given or the one that it stands for.
pub fn permit(dispatcher: &Dispatcher, caller: &Caller, name: &str) -> Result<(), ApiError> {
    let model = dispatcher.catalog().find(name);
    caller.may_use(&[name, model.as_ref().map_or(name, |model| &model.name)])
}

impl Panel<'_> {
    /// A vendor that is named and cannot answer now keeps its chair, and its failure is part of the result.
    pub fn seat(&self, named: &[String], brief: &Brief) -> Result<Vec<Chair>, ApiError> {
        for vendor in self.models.keys() {
            self.chain(vendor, "models")?;
        }
        let chairs = if named.is_empty() { self.every_chair(brief)? } else { self.named_chairs(named, brief)? };
        if chairs.is_empty() {
            return Err(Code::ModelUnavailable.because("no vendor is configured under consult.vendors"));
        }
        if chairs.iter().all(|chair| chair.route.is_err()) {
            return Err(chairs.into_iter().filter_map(|chair| chair.route.err()).collect::<Misses>().cause().1);
        }
        if named.is_empty() {
            return Ok(chairs.into_iter().filter(|chair| chair.route.is_ok()).take(2).collect());
        }
        Ok(chairs)
    }

    /// Fails if two vendors could answer with one model, which would agree with itself.
    pub fn check_distinct(&self, chairs: &[Chair]) -> Result<(), ApiError> {
        let (catalog, mut holders) = (self.dispatcher.catalog(), BTreeMap::new());
        for Seat { family, chain, .. } in chairs.iter().map(|chair| &chair.seat) {
            for model in chain.iter().filter_map(|name| catalog.find(name).ok()) {
                let holder = *holders.entry(model.lineage.clone()).or_insert(family);
                if holder != family {
                    let problem = format!(
                        "{holder} and {family} would both ask {}, and verify needs different models; choose them in `models`",
                        model.lineage
                    );
                    return Err(ApiError::field("vendors", problem));
                }
            }
        }
        Ok(())
    }

    /// One model, whoever its vendor is. Its seat is named for its provider.
    pub fn sole_chair(&self, name: &str, brief: &Brief) -> Result<Chair, ApiError> {
        permit(self.dispatcher, self.caller, name)?;
        let (chain, mut misses) = (vec![name.to_owned()], Misses::default());
        let model = misses.next(&mut chain.iter(), |name| quorum::available(self.dispatcher, name, self.caller));
        let model = model.ok_or_else(|| misses.cause().1)?;
        let seat = Seat { family: model.provider.clone(), chain, effort: self.effort };
        Ok(Chair { seat, route: Ok(brief.route(model, self.effort)?) })
    }

    fn every_chair(&self, brief: &Brief) -> Result<Vec<Chair>, ApiError> {
        let vendors = self.dispatcher.config().consult.ordered();
        vendors.into_iter().map(|(vendor, _)| self.chair(vendor, brief, "vendors")).collect()
    }

    fn named_chairs(&self, named: &[String], brief: &Brief) -> Result<Vec<Chair>, ApiError> {
        let chair = |(at, vendor): (usize, &String)| {
            if named[..at].contains(vendor) {
                return Err(ApiError::field("vendors", format!("{vendor} is named twice")));
            }
            self.named_chair(vendor, brief, "vendors")
        };
        named.iter().enumerate().map(chair).collect()
    }

    /// Fails for a vendor that could not take the request however long it waited.
    pub fn named_chair(&self, vendor: &str, brief: &Brief, param: &str) -> Result<Chair, ApiError> {
        let chair = self.chair(vendor, brief, param)?;
        match chair.route.as_ref().map_err(|misses| misses.cause().1) {
            Err(cause) if chair.seat.chain.is_empty() || cause.code == Code::BadRequest => Err(cause),
            _ => Ok(chair),
        }
    }

    fn chair(&self, vendor: &str, brief: &Brief, param: &str) -> Result<Chair, ApiError> {
        let configured = self.chain(vendor, param)?;
        let mut chain = match self.models.get(vendor) {
            Some(name) => vec![self.chosen(name, configured).map_err(|error| error.at(format!("models.{vendor}")))?],
            None => configured.to_vec(),
        };
        let (mut misses, mut forbidden) = (Misses::default(), Misses::default());
        chain.retain(|name| {
            permit(self.dispatcher, self.caller, name).map_err(|error| forbidden.add(name, error.at(param))).is_ok()
        });
        let route = misses.next(&mut chain.iter(), |name| {
            let model = quorum::available(self.dispatcher, name, self.caller)?;
            brief.route(model.clone(), self.effort).map_err(|error| Miss::new(&model.name, error))
        });
        let route = route.ok_or(if chain.is_empty() { forbidden } else { misses });
        Ok(Chair { seat: Seat { family: vendor.into(), chain, effort: self.effort }, route })
    }

    fn chain(&self, vendor: &str, param: &str) -> Result<&[String], ApiError> {
        let vendors = self.dispatcher.config().consult.ordered();
        vendors.iter().find(|(name, _)| *name == vendor).map(|(_, chain)| &chain[..]).ok_or_else(|| {
            let known: Vec<_> = vendors.iter().map(|(name, _)| name.as_str()).collect();
            ApiError::field(
                param,
                format!("there is no vendor {}; there are: {}", excerpt(vendor, 64), known.join(", ")),
            )
        })
    }

    /// The gateway's name for a model. Several providers may serve one vendor's id: those of the chain come first.
    fn chosen(&self, name: &str, chain: &[String]) -> Result<String, ApiError> {
        let catalog = self.dispatcher.catalog();
        let mut by_id: Vec<_> = catalog.models().filter(|it| it.cli_model == name || it.vendor_id == name).collect();
        let place = |provider: &str| chain.iter().position(|link| is_model_of(link, provider)).unwrap_or(usize::MAX);
        by_id.sort_by_key(|model| (model.image, place(&model.provider), model.cli_model != name));
        let by_name = catalog.find(name);
        let candidates = by_name.iter().chain(by_id).map(|model| model.name.clone());
        let usable = |name: &String| {
            quorum::available(self.dispatcher, name, self.caller).is_ok() && self.caller.may_use(&[name]).is_ok()
        };
        candidates.min_by_key(|name| !usable(name)).map_or_else(|| by_name.map(|model| model.name.clone()), Ok)
    }
}
