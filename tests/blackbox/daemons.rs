//! The two daemons without `capctl up`, as an init system runs them.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};

use command_fds::{CommandFdExt, FdMapping};
use nix::sys::signal::Signal;
use nix::unistd::geteuid;
use serde_json::json;

use crate::common::*;

const FRONTEND: &str = "capitoline-frontend";
const RUNNER: &str = "capitoline-runner";

fn activated(site: &Site, program: &str, sockets: Vec<OwnedFd>) -> Daemon {
    let daemon = site.daemon_command(program);
    let mut command = site.command("/bin/sh");
    command.args(["-c", r#"LISTEN_PID=$$ exec "$@""#, "sh"]).arg(daemon.get_program()).args(daemon.get_args());
    command.env("LISTEN_FDS", sockets.len().to_string());
    let mappings = sockets.into_iter().zip(3..).map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd });
    Daemon::start(command.fd_mappings(mappings.collect()).unwrap())
}

fn new_caller(site: &Site, url: &str) -> Client {
    wait_for("the admin socket", || UnixStream::connect(site.path("state/run/admin.sock")).ok());
    Client::new(url).with_key(&site.capctl(&["keys", "create", "test"]).output())
}

fn wait_for_health(client: &Client, status: u16) {
    wait_until(&format!("/health to be {status}"), || client.get("/health").status == status);
}

#[test]
fn both_daemons_take_their_sockets_from_the_init_system() {
    let site = site();
    std::fs::create_dir_all(site.path("state/run")).unwrap();
    let unix = |name| OwnedFd::from(UnixListener::bind(site.path("state/run").join(name)).unwrap());
    let http = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", http.local_addr().unwrap());
    let _runner = activated(&site, RUNNER, vec![unix("runner.sock")]);
    let _frontend = activated(&site, FRONTEND, vec![unix("admin.sock"), http.into()]);
    assert_serves(&new_caller(&site, &url));
}

#[test]
fn both_daemons_bind_their_own_sockets_and_health_follows_the_runner() {
    // Every other test listens on 127.0.0.1, so none of them can take this port before the frontend does.
    let address = TcpListener::bind("127.0.0.2:0").unwrap().local_addr().unwrap();
    let site = site().configure(json!({"server": {"host": address.ip(), "port": address.port()}}));
    let _frontend = Daemon::start(&mut site.daemon_command(FRONTEND));
    let client = new_caller(&site, &format!("http://{address}"));
    assert_eq!(client.get("/health").json()["ok"], false);

    for signal in [Signal::SIGKILL, Signal::SIGTERM] {
        let runner = Daemon::start(&mut site.daemon_command(RUNNER));
        wait_for_health(&client, 200);
        assert_serves(&client);
        runner.process().signal(signal);
        wait_for_health(&client, 503);
        client.chat(&ask("hi")).assert_error(503, "model_unavailable");
    }
}

#[test]
fn a_daemon_that_holds_capabilities_refuses_to_start() {
    if !geteuid().is_root() {
        return eprintln!("skipped: only root has capabilities to pass on");
    }
    let site = Site::bare();
    for program in [FRONTEND, RUNNER] {
        run(&mut site.product_command(&[], program), "").assert_complains(&["capabilities"]);
    }
}

#[test]
fn the_runner_refuses_to_be_the_wrong_user() {
    let site = Site::bare().configure(json!({"runner": {"user": "daemon"}}));
    run(&mut site.daemon_command(RUNNER), "").assert_complains(&["runner.user"]);
}
