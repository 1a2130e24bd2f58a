//! Restarts, upgrades, removal and reboots.

use super::*;

#[test]
fn restarts_and_upgrades_under_load_lose_no_call() {
    need_container!();
    let host = Host::new();
    let caller = host.new_caller("app");
    for restart in ["systemctl restart capitoline-frontend", "systemctl restart capitoline-runner", INSTALL] {
        let pids = || ["frontend", "runner"].map(|daemon| host.property(daemon, "MainPID"));
        assert_serves(&caller);
        let before = pids();
        under_load(&caller, || drop(host.sh(restart)));
        assert_ne!(pids(), before);
    }

    let events = held_stream(&caller, MODEL);
    host.sh("systemctl stop --no-block capitoline-frontend capitoline-runner");
    wait_until("the drain", || host.property("frontend", "ActiveState") == "deactivating");
    host.site.vendor.release();
    assert_eq!(events.finish().text(), "one two");
}

/// Does `act` while two clients, one slow and one quick, keep asking. All that they ask must succeed.
fn under_load(caller: &Client, act: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let acting = std::sync::Arc::new(scope.spawn(act));
        for request in [assert_serves, |caller: &Client| drop(caller.get("/v1/usage").ok())] {
            let acting = acting.clone();
            scope.spawn(move || {
                wait_until("the restart", || {
                    let last = acting.is_finished();
                    request(caller);
                    last
                });
            });
        }
    });
}

#[test]
fn logins_keys_and_jobs_outlast_removal_and_a_reboot() {
    need_container!();
    let mut host = Host::new();
    let caller = host.new_caller("app");
    let (job, overlay) = (finished_job(&caller), host.site.path("overlay.yaml"));
    host.sh("apt-get remove -qy capitoline");
    assert!(std::net::TcpStream::connect(URL.trim_start_matches("http://")).is_err());
    host.sh(INSTALL);
    assert_eq!(host.sh("cat /etc/capitoline/overlay.yaml"), std::fs::read_to_string(&overlay).unwrap());
    assert_serves(&caller);

    host.sh("apt-get purge -qy capitoline");
    assert_eq!(host.sh("find /etc /usr /run/capitoline* -xdev -name '*capitoline*' || true"), "");
    host.sh(&format!("{INSTALL}; capctl config check"));
    host.put(&overlay, "/etc/capitoline/overlay.yaml");
    host.sh("echo MAX_CONCURRENT_TOTAL=1 >/etc/capitoline/frontend.env");
    host.sh("sed -i 's/drain_s.: [0-9]*/drain_s\": 0.1/' /etc/capitoline/overlay.yaml");
    host.sh("systemctl restart capitoline-frontend capitoline-runner");
    assert_eq!(caller.get(&job).ok()["state"], "done");
    a_queued_job_resumes_at_boot(&mut host, &caller);
    both_feed_the_watchdog(&host);
}

/// Gives the job's path.
fn consult(caller: &Client, prompt: &str) -> String {
    let accepted = Reply::from(caller.begin("/v1/consult", &json!({"prompt": prompt, "vendors": ["anthropic"]})));
    format!("/v1/jobs/{}", accepted.json()["job_id"].as_str().unwrap_or_else(|| panic!("{accepted:?}")))
}

fn finished_job(caller: &Client) -> String {
    let job = consult(caller, "hi");
    wait_until("the job", || caller.get(&job).ok()["state"] == "done");
    job
}

fn a_queued_job_resumes_at_boot(host: &mut Host, caller: &Client) {
    let asked = |host: &Host, text| host.site.vendor.requests().iter().any(|request| request.prompt.mentions(text));
    consult(caller, HELD);
    wait_until("the first job to take the only place", || asked(host, HELD));
    let queued = consult(caller, "next-in-line");
    host.container.power_off();
    assert!(!asked(host, "next-in-line"));
    host.container.power_on();
    wait_until("the job to resume with no request", || asked(host, "next-in-line"));
    wait_until("the job", || caller.get(&queued).ok()["state"] == "done");
}

#[test]
fn the_timers_backup_restores_onto_an_empty_host() {
    need_container!();
    let old = Host::new();
    let caller = old.new_caller("app");
    let job = finished_job(&caller);
    assert_eq!(old.property("backup.timer", "ActiveState"), "active");
    old.sh(
        "cd /var/backups/capitoline; for day in $(seq 10 29); do touch capitoline-200001${day}T000000.000Z.tar; done",
    );
    old.sh("systemctl start capitoline-backup");
    let backups = old.sh("ls /var/backups/capitoline/*");
    assert_eq!(backups.lines().count(), 14);
    let backup = tempfile::NamedTempFile::new().unwrap();
    std::fs::copy(old.path(backups.lines().last().unwrap()), &backup).unwrap();
    assert!(paths::files_holding(backup.path(), claude::TOKEN).is_empty());
    drop(old);

    let new = Host::new();
    // A client stays in the network that it was made in.
    let caller = Client::new(URL).with_key(&caller.key.unwrap());
    caller.get("/v1/models").assert_error(401, "unauthorized");
    new.put(backup.path(), "/root/backup.tar");
    new.try_sh("capctl restore /root/backup.tar").assert_complains(&["is running"]);
    new.sh(
        "systemctl stop 'capitoline-*.socket'; capctl restore /root/backup.tar; systemctl start capitoline-frontend",
    );
    assert_eq!(caller.get(&job).ok()["state"], "done");
    assert_serves(&caller);
}

fn both_feed_the_watchdog(host: &Host) {
    let fed = || ["frontend", "runner"].map(|daemon| host.property(daemon, "WatchdogTimestampMonotonic"));
    let (first, pid) = (fed(), host.property("runner", "MainPID"));
    wait_until("the watchdog to be fed", || fed().iter().zip(&first).all(|(now, first)| now != first));
    assert_eq!([host.property("runner", "MainPID"), host.property("frontend", "NRestarts")], [pid, "0".into()]);
}
