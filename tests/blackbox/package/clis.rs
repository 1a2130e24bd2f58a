//! The other real CLIs, and how any CLI ends, under the runner's unit.

use super::*;

#[test]
fn codex_and_gemini_answer_under_the_hardening() {
    need_container!();
    let host = Host::new();
    let caller = host.new_caller("app");
    host.put(&host.site.path("bin/node"), "/usr/local/bin/node");
    if !host.try_sh("node --version").status.success() {
        return eprintln!("skipped: this host's Node.js needs libraries that the container lacks");
    }
    host.sh("ln -s /opt/clis/node_modules/.bin/codex /opt/clis/node_modules/.bin/gemini /usr/local/bin/");
    host.sh(&format!("echo {} | sudo capctl login gemini", gemini::KEY));
    let (login, dir) = (capitoline_tests::standin::codex::login(u32::MAX), format!("{LOGINS}/codex"));
    host.sh(&format!("echo '{login}' | runuser -u runner -- sh -c 'mkdir -p {dir}; cat >{dir}/auth.json'"));
    for provider in [codex::PROVIDER, gemini::PROVIDER] {
        wait_until(provider.name, || {
            caller.get("/health").ok()["models"].as_array().unwrap().contains(&provider.model.into())
        });
        assert_eq!(caller.chat(&chat(provider.model, "hi")).answer(), "ok");
    }
}

/// systemd's usual way, to signal or kill all that is left, could catch a CLI in the middle of a token refresh.
#[test]
fn a_cli_gets_its_grace_even_when_the_runner_crashes() {
    need_container!();
    let host = Host::new();
    let slow_to_stop = format!(
        "trap 'trap \"\" PIPE; sleep 0.3; echo >{LOGINS}/claude/saved; exit' TERM; echo >{LOGINS}/claude/started"
    );
    let script = host.site.write("claude", &format!("#!/bin/sh\n{slow_to_stop}\nwhile :; do sleep 1; done\n"));
    host.sh("rm /usr/local/bin/claude");
    host.put(&script, "/usr/local/bin/claude");
    host.sh("chmod 755 /usr/local/bin/claude; systemctl start capitoline-runner");
    wait_until("the CLI to start", || host.path(&format!("{LOGINS}/claude/started")).exists());
    host.sh(&format!("kill -KILL {}", host.property("runner", "MainPID")));
    wait_until("a new runner", || host.property("runner", "NRestarts") == "1");
    assert!(host.path(&format!("{LOGINS}/claude/saved")).exists());
}
