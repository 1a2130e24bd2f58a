//! What a request would run, and at what cost. Nothing is spent on finding out.

use serde::Serialize;

use super::{
    Effective, Estimate, Mode, Order, Request,
    effective::PerVendor,
    estimate::{self, Call},
    panel::Panel,
};
use crate::{
    ask::Ask,
    deliberate::{Council, brief::Brief},
    dispatch::{Context, Dispatcher},
    error::ApiError,
};

#[derive(Debug, Clone, Serialize)]
pub struct Quote {
    #[serde(skip)]
    pub order: Order,
    pub effective: Effective,
    pub estimated_cost: Estimate,
}

impl Quote {
    pub async fn new(dispatcher: &Dispatcher, context: &Context, mut request: Request) -> Result<Self, ApiError> {
        request.check()?;
        let ignored = request.foreign_fields(request.mode.unwrap_or_default());
        let order = Order::draft(&mut request, dispatcher.config())?;
        let schema_name = request.schema_name.take().filter(|_| order.schema.is_some());
        let mut quote = if let Some(name) = &order.council {
            let council = order.convene(dispatcher, context.clone()).await?;
            context.caller.may_use(&[name]).map_err(|error| error.at("council"))?;
            Self::of_council(dispatcher, &council, order)?
        } else {
            dispatcher.settled(|_| true).await;
            Self::of_panel(dispatcher, context, request, order).await?
        };
        quote.effective.ignored.splice(..0, ignored);
        quote.effective.schema_name = schema_name;
        Ok(quote)
    }

    /// For a council that was asked by another route, and is to be stored.
    pub fn of_conversation(dispatcher: &Dispatcher, council: &Council) -> Result<Self, ApiError> {
        let Ask { model, effort, prompt, .. } = council.ask();
        let order = Order {
            mode: Mode::Council,
            prompt: Some(super::prompts::transcript(prompt)),
            system: Some(prompt.system.clone()).filter(|system| !system.is_empty()),
            effort: *effort,
            temperature: prompt.sampling.temperature,
            max_tokens: prompt.sampling.max_tokens,
            council: Some(model.clone()),
            ..Order::default()
        };
        Self::of_council(dispatcher, council, order)
    }

    fn of_council(dispatcher: &Dispatcher, council: &Council, order: Order) -> Result<Self, ApiError> {
        let (members, judge) = council.foresee(dispatcher)?;
        let routes = members.iter().map(|(_, route)| route);
        let ballots = routes.clone().filter(|_| council.ranks() && members.len() > 1);
        let calls = routes.map(Call::First).chain(ballots.chain(&judge).map(Call::Second));
        let mut quote = Self::empty(dispatcher, order, &calls.collect::<Vec<_>>());
        members.iter().for_each(|(family, route)| quote.effective.add(family, route.into()));
        quote.effective.ignored.clone_from(&council.ignored);
        Ok(quote)
    }

    async fn of_panel(
        dispatcher: &Dispatcher,
        context: &Context,
        request: Request,
        order: Order,
    ) -> Result<Self, ApiError> {
        let (mode, named) = (order.mode, request.vendors.unwrap_or_default());
        let (models, effort) = (request.models.unwrap_or_default(), order.effort.unwrap_or_default());
        let panel = Panel { dispatcher, caller: &context.caller, models, effort };
        let brief = order.opening(dispatcher.config()).await?;
        let chairs = match &request.sole_model {
            Some(name) => vec![panel.sole_chair(name, &brief)?],
            None => panel.seat(&named, &brief)?,
        };
        if let [only] = &chairs[..] {
            check_alone(mode, &only.seat.family, !named.is_empty())?;
        }
        if mode == Mode::Verify {
            panel.check_distinct(&chairs)?;
        }
        let merger = request.synthesizer.filter(|_| mode == Mode::Synthesis);
        let merger = merger.map(|name| panel.named_chair(&name, &Brief::new(Ask::default()), "synthesizer"));
        let merger = merger.transpose()?;
        let second = match mode {
            Mode::Synthesis => vec![merger.as_ref().unwrap_or(&chairs[0])],
            Mode::Debate => chairs.iter().collect(),
            _ => Vec::new(),
        };
        let calls = chairs.iter().flat_map(|chair| &chair.route).map(Call::First);
        let calls = calls.chain(second.iter().flat_map(|chair| &chair.route).map(Call::Second));
        let mut quote = Self::empty(dispatcher, order, &calls.collect::<Vec<_>>());
        for chair in &chairs {
            let mut entry = chair.route.as_ref().map_or_else(PerVendor::absent, PerVendor::from);
            let effortless = quote.order.effort.is_some() && chair.route.is_ok() && entry.effort.is_none();
            entry.ignored.extend(effortless.then(|| "effort".into()));
            quote.effective.add(&chair.seat.family, entry);
        }
        let idle = |vendor: &&String| !chairs.iter().chain(&merger).any(|chair| chair.seat.family == **vendor);
        quote.effective.ignored = panel.models.keys().filter(idle).map(|vendor| format!("models.{vendor}")).collect();
        quote.effective.synthesizer = (mode == Mode::Synthesis).then(|| second[0].seat.family.clone());
        quote.order.synthesizer = merger.map(|chair| chair.seat);
        quote.order.seats = chairs.into_iter().map(|chair| chair.seat).collect();
        Ok(quote)
    }

    fn empty(dispatcher: &Dispatcher, order: Order, calls: &[Call]) -> Self {
        let effective = Effective::of(&order);
        Self { estimated_cost: estimate::estimate(&dispatcher.config().prices, calls), order, effective }
    }
}

fn check_alone(mode: Mode, vendor: &str, named: bool) -> Result<(), ApiError> {
    let why = if named { "is named" } else { "is available" };
    let cure = match mode {
        Mode::Synthesis | Mode::Debate => "use fanout to ask one",
        Mode::Verify if !named => "name it in `vendors` to have its verdicts alone",
        _ => return Ok(()),
    };
    Err(ApiError::field("vendors", format!("{mode} needs two vendors, and only {vendor} {why}; {cure}")))
}
