//! Hosts that are not as the package would have them.

use super::*;

#[test]
fn with_landlock_hidden_the_runner_runs_nothing_and_says_why() {
    need_container!();
    let host = Host::set_up(Container::boot(&[]));
    host.new_caller("app").chat(&ask("hi")).assert_error(503, "model_unavailable");
    assert!(host.alert("Provider failing")["MESSAGE"].as_str().unwrap().contains("Landlock"));
    host.alert("Unconfined");
    assert!(host.finding(PROVIDER_ID)["cure"].as_str().unwrap().contains("Landlock"));
    // The first process that it starts would make this.
    assert!(!host.path("/var/lib/capitoline/runner/sandboxes").exists());
    assert!(host.site.vendor.requests().is_empty());
}

#[test]
fn a_runner_account_of_someone_elses_gets_no_login_and_a_port_in_dispute_is_reported() {
    need_container!();
    let container = Container::boot(&[container::LANDLOCK]);
    container.sh("useradd --create-home --shell /bin/bash runner");
    let host = Host::set_up(container);
    host.sh("sed -i s/8080,/9000,/ /etc/capitoline/overlay.yaml");
    let caller = host.new_caller("app");
    assert_serves(&caller);
    assert_eq!(host.sh("find /var/lib/capitoline -user runner -o -group runner"), "");
    host.try_sh("runuser -u runner -- ls /var/lib/capitoline/runner").assert_complains(&["Permission denied"]);
    assert_eq!(host.finding("users")["detail"], "the frontend is capitoline, and the runner is capitoline-runner");

    let cure = host.finding("address")["cure"].as_str().unwrap().to_owned();
    assert!(host.alert("Address ignored")["MESSAGE"].as_str().unwrap().ends_with(&cure));
    // Its pieces in backquotes: the editor's command, the lines to write, and the command that applies them.
    let [_, section, reset, listen, apply] = cure.split('`').skip(1).step_by(2).collect::<Vec<_>>()[..] else {
        panic!("{cure}");
    };
    let dir = "/etc/systemd/system/capitoline-http.socket.d";
    host.sh(&format!(
        "mkdir {dir}; printf '{section}\n{reset}\n{listen}\n' >{dir}/override.conf; systemctl daemon-reload"
    ));
    host.sh(apply);
    assert_serves(&Client::new("http://127.0.0.1:9000").with_key(&caller.key.unwrap()));
    assert_eq!(host.finding("address")["level"], "ok");
}
