//! On whose behalf a call is made, and how long it may wait.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::Bill;
use crate::{ask::progress::Stage, auth::Caller};

#[derive(Clone)]
pub struct Context {
    pub request_id: String,
    pub caller: Arc<Caller>,
    pub deliberation_id: Option<String>,
    pub job_id: Option<String>,
    pub stage: Option<Stage>,
    /// For a slot. With none, `limits.queue_wait_s`.
    pub queue_wait: Option<Duration>,
    /// For a call, once it has a slot. With none, its provider's `timeout_s`.
    pub timeout: Option<Duration>,
    /// When the caller will drop the call for taking too long, which is then a timeout and not a cancellation.
    pub cutoff: Option<Instant>,
    /// Each attempt is added to it.
    pub bill: Option<Bill>,
    /// A deliberation's errors will be stored, and its prompt may not be.
    pub secret_prompt: bool,
}

impl Context {
    pub fn new(request_id: String, caller: Arc<Caller>) -> Self {
        Self {
            request_id,
            caller,
            deliberation_id: None,
            job_id: None,
            stage: None,
            queue_wait: None,
            timeout: None,
            cutoff: None,
            bill: None,
            secret_prompt: false,
        }
    }
}
