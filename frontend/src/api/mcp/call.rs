//! One call of a tool: who makes it, and what they are told while they wait.

use std::{pin::pin, sync::Arc, time::Duration};

use rmcp::{
    Peer, RoleServer,
    model::{ProgressNotificationParam, ProgressToken},
    service::RequestContext,
};
use tokio::{sync::Mutex, time::Instant};

use crate::{ask::progress::Progress, dispatch::Context, gateway::Gateway};

/// Clients are promised a report at least every five seconds.
const PULSE: Duration = Duration::from_secs(4);

pub struct Call {
    pub gateway: Arc<Gateway>,
    pub context: Context,
    /// None unless the client asked for progress.
    listener: Option<Listener>,
}

struct Listener {
    peer: Peer<RoleServer>,
    token: ProgressToken,
    /// Locked while a report is sent, because each must carry a higher number than the last.
    reports: Mutex<u32>,
}

impl Call {
    pub fn new(gateway: Arc<Gateway>, context: Context, request: &RequestContext<RoleServer>) -> Self {
        let listener = |token| Listener { peer: request.peer.clone(), token, reports: Mutex::new(0) };
        Self { gateway, context, listener: request.meta.get_progress_token().map(listener) }
    }

    pub fn is_followed(&self) -> bool {
        self.listener.is_some()
    }

    pub async fn report_progress(&self, progress: &Progress) {
        self.report(format!("{}: {}", progress.stage, progress.line())).await;
    }

    async fn report(&self, message: String) {
        let Some(Listener { peer, token, reports }) = &self.listener else { return };
        let mut reports = reports.lock().await;
        *reports += 1;
        let report = ProgressNotificationParam::new(token.clone(), (*reports).into()).with_message(message);
        // If the client has gone, the call is about to be dropped.
        _ = peer.notify_progress(report).await;
    }

    /// Runs `work` beside a pulse of reports, on which clients restart their timeout.
    pub async fn reporting<T>(&self, work: impl Future<Output = T>) -> T {
        self.report("Started".into()).await;
        let (started, mut work) = (Instant::now(), pin!(work));
        loop {
            let pulse = async {
                tokio::time::sleep(PULSE).await;
                self.report(format!("Still working, after {} s", started.elapsed().as_secs())).await;
            };
            tokio::select! {
                result = &mut work => return result,
                () = pulse => {}
            }
        }
    }
}
