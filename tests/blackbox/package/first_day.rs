//! From a bare host to a first answer.

use super::*;

const PROMPT: &str = "a-private-question";

#[test]
fn a_bare_host_becomes_a_hardened_gateway() {
    need_container!();
    let host = Host::new();
    the_first_request_starts_both_daemons(&host);
    let caller = host.new_caller("app --project shop");
    let reply = caller.chat(&ask(PROMPT));
    assert_eq!(reply.answer(), "ok");
    assert!(host.site.vendor.only_request().prompt.mentions(PROMPT));
    the_call_is_in_the_journal(&host, &caller, reply.header("x-request-id"));
    each_cli_is_confined_in_a_cgroup_of_its_own(&host, &caller);
    each_user_reaches_only_its_own(&host);
    systemd_rates_the_units(&host);
    the_doctor_finds_what_is_wrong(&host);
    a_sign_in_on_a_terminal_runs_as_the_runner(&host);
    host.sh("zgrep -q project /usr/share/man/man1/capctl-keys-create.1.gz");
    host.sh("bash -ec '. /usr/share/bash-completion/completions/capctl; complete -p capctl'");
}

fn the_first_request_starts_both_daemons(host: &Host) {
    for daemon in ["frontend", "runner"] {
        assert_eq!(host.property(daemon, "ActiveState"), "inactive");
    }
    wait_until("both daemons", || Client::new(URL).get("/health").status == 200);
    for (daemon, user) in [("frontend", "capitoline"), ("runner", "runner")] {
        let status = host.sh(&format!("cat /proc/{}/status", host.property(daemon, "MainPID")));
        let uid = host.sh(&format!("id -u {user}"));
        assert!(uid != "0" && status.contains(&format!("Uid:\t{uid}\t{uid}\t{uid}")), "{status}");
        assert!(status.contains("CapBnd:\t0000000000000000"), "{status}");
    }
}

fn the_call_is_in_the_journal(host: &Host, caller: &Client, request_id: &str) {
    let entry =
        |daemon| host.journal_entry(&format!("REQUEST_ID={request_id} _SYSTEMD_UNIT=capitoline-{daemon}.service"));
    let call = entry("frontend");
    let fields = ["CALLER", "PROJECT", "PROVIDER", "MODEL", "OUTCOME"].map(|name| call[name].as_str());
    assert_eq!(fields, ["app", "shop", PROVIDER_ID, MODEL, "ok"].map(Some), "{call}");
    assert!(call["DURATION_MS"].as_str().unwrap().parse::<u64>().is_ok(), "{call}");
    assert_eq!(entry("runner")["OUTCOME"], "ok");
    let journal = host.sh("journalctl --all --output json");
    for secret in [PROMPT, caller.key.as_ref().unwrap(), claude::TOKEN] {
        assert!(!journal.contains(secret), "{secret} is in the journal");
    }
}

fn each_cli_is_confined_in_a_cgroup_of_its_own(host: &Host, caller: &Client) {
    let groups = format!("/sys/fs/cgroup{}/call-*", host.property("runner", "ControlGroup"));
    let members = || host.sh(&format!("grep -H . {groups}/cgroup.procs || true"));
    let events = held_stream(caller, MODEL);
    let during =
        wait_for("the call and its successor's spare", || Some(members()).filter(|it| it.lines().count() == 2));
    let clis: Vec<_> = during.lines().map(|line| line.split_once(':').unwrap()).collect();
    assert_ne!(clis[0].0, clis[1].0);
    host.site.vendor.release();
    assert_eq!(events.finish().text(), "one two");
    wait_until("the call's cgroup to go", || clis.iter().any(|(group, _)| !host.path(group).exists()));
}

fn each_user_reaches_only_its_own(host: &Host) {
    host.sh("useradd guest; useradd --groups capitoline deputy");
    let may = |user: &str, act: &str| host.try_sh(&format!("runuser -u {user} -- {act}")).status.success();
    let login = format!("cat {}", host.sh(&format!("grep -rl {} {LOGINS}", claude::TOKEN)));
    let database = "head -c 6 /var/lib/capitoline/frontend/usage.sqlite";
    let admin = "capctl keys list";
    let runner = "perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift) or die' /run/capitoline/runner.sock";
    let table = ["capitoline", "runner", "deputy", "guest"]
        .map(|user| [&login, database, admin, runner].map(|act| may(user, act)));
    assert_eq!(
        table,
        [[false, true, true, true], [true, false, false, false], [false, false, true, false], [false; 4]]
    );
    host.try_sh("runuser -u guest -- capctl status").assert_complains(&["sudo"]);
    host.try_sh("runuser -u guest -- capctl login claude").assert_complains(&["sudo"]);
    // File modes do not stop root, but the runner does.
    assert!(may("root", runner));
    host.alert("Stranger refused");
}

fn a_sign_in_on_a_terminal_runs_as_the_runner(host: &Host) {
    let cli = "#!/bin/sh\n[ -t 0 ] && echo \"as $(id -un) with $PATH and [$SHELLS_OWN]\"\nexit 1\n";
    host.put(&host.site.write("codex", cli), "/usr/local/bin/codex");
    host.sh("chmod 755 /usr/local/bin/codex");
    // `script` gives it a terminal, whose input must stay open.
    let login = host.try_sh("mkfifo /root/keys; SHELLS_OWN=1 script -qec 'capctl login codex' /dev/null <>/root/keys");
    assert!(login.stdout.contains("as runner with /usr/local/bin:/usr/bin:/bin and []"), "{login:#?}");
    assert!(!login.status.success());
}

fn systemd_rates_the_units(host: &Host) {
    host.sh("systemd-analyze security --threshold=12 capitoline-frontend.service");
    host.sh("systemd-analyze security --threshold=16 capitoline-runner.service");
}

fn the_doctor_finds_what_is_wrong(host: &Host) {
    let report = host.sh("capctl doctor");
    assert!(report.contains("lockdown proof passed"), "{report}");
    host.sh("chmod 755 /var/lib/capitoline/runner");
    let finding = host.finding("permissions");
    assert_eq!(finding["level"], "fail");
    host.sh(finding["cure"].as_str().unwrap());
    host.sh("capctl doctor");
    host.sh("rm -f /var/backups/capitoline/*");
    host.sh(host.finding("backups")["cure"].as_str().unwrap());
    let detail = host.finding("backups")["detail"].take();
    assert!(detail.as_str().unwrap().starts_with("the newest in /var/backups/capitoline is "), "{detail}");
}
