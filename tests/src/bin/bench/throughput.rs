//! Streamed calls a second through an `api` provider, beside LiteLLM's proxy on the same cores and stand-in.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use capitoline_tests::harness::providers::api::PROVIDER;
use capitoline_tests::harness::{Client, Daemon, Gateway, Site, chat, merged, paths};
use serde_json::json;

use crate::wire::{CHAT, STAND_IN_CHAT, Wire};

const CONNECTIONS: usize = 16;
const SPAN: Duration = Duration::from_secs(3);
const ROUNDS: usize = 3;
const LITELLM_KEY: &str = "sk-made-up-0123456789abcdefghijklmnopqrstuv";

pub fn run() {
    let gateway = Site::with(&PROVIDER).configure_provider(PROVIDER.name, json!({"concurrency": CONNECTIONS})).up();
    let (_proxy, litellm) = start_litellm(&gateway);
    println!("  the gateway is at {}, and LiteLLM at {}", gateway.owner.url, litellm.url);
    let lanes = [(&Client::new(&gateway.vendor.url()), STAND_IN_CHAT), (&gateway.owner, CHAT), (&litellm, CHAT)];
    let rounds: Vec<_> =
        (0..ROUNDS).map(|_| lanes.map(|(client, path)| calls_a_second(&gateway, client, path))).collect();
    let [direct, ours, theirs] = [0, 1, 2].map(|lane| {
        let mut rates: Vec<f64> = rounds.iter().map(|round| round[lane]).collect();
        rates.sort_by(f64::total_cmp);
        rates[ROUNDS / 2]
    });
    println!("  calls a second over {CONNECTIONS} connections, the median of {ROUNDS} rounds of {SPAN:?}");
    println!(
        "  the stand-in directly {direct:.0}; the gateway {ours:.0}; LiteLLM {theirs:.0}: {:.1} times",
        ours / theirs
    );
}

fn calls_a_second(gateway: &Gateway, client: &Client, path: &str) -> f64 {
    let body = merged(chat(PROVIDER.model, "hi"), json!({"stream": true}));
    // LiteLLM fails a call now and then under load, and closes that connection. Only successes count.
    let connect = || Wire::post(client, path, &body).expecting("[DONE]");
    let failures = AtomicUsize::new(0);
    let call = |wire: &mut Wire| wire.attempt().inspect_err(|_| _ = failures.fetch_add(1, Relaxed)).is_ok();
    let mut wires: Vec<_> = std::iter::repeat_with(connect).take(CONNECTIONS).collect();
    wires.iter_mut().for_each(|wire| _ = call(wire));
    let start = Instant::now();
    let calls: usize = std::thread::scope(|scope| {
        let work = |mut wire: Wire| {
            std::iter::repeat_with(|| call(&mut wire))
                .take_while(|_| start.elapsed() < SPAN)
                .filter(|&done| done)
                .count()
        };
        let workers: Vec<_> = wires.into_iter().map(|wire| scope.spawn(move || work(wire))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    });
    if failures.load(Relaxed) > 0 {
        println!("  {failures:?} calls to {} failed, beside {calls} that did not", client.url);
    }
    gateway.vendor.forget_requests();
    // What either left to do after its answers must not run beside the next.
    std::thread::sleep(Duration::from_secs(1));
    calls as f64 / SPAN.as_secs_f64()
}

/// With a worker for each core, and no database.
fn start_litellm(gateway: &Gateway) -> (Daemon, Client) {
    let model =
        json!({"model": "openai/llama", "api_base": format!("{}/compatible/v1", gateway.vendor.url()), "api_key": "x"});
    let settings = json!({
        "model_list": [{"model_name": PROVIDER.model, "litellm_params": model}],
        "general_settings": {"master_key": LITELLM_KEY},
    });
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let workers = std::thread::available_parallelism().unwrap().to_string();
    let mut command = gateway.command(paths::tool("litellm/bin/litellm"));
    command.env("LITELLM_LOCAL_MODEL_COST_MAP", "True").env("LITELLM_LOG", "ERROR");
    command.args(["--host", "127.0.0.1", "--port", &port.to_string(), "--num_workers", &workers, "--config"]);
    let mut proxy = Daemon::start(command.arg(gateway.write("litellm.yaml", &settings.to_string())));
    proxy.wait_until("LiteLLM to listen", |_| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok());
    (proxy, Client::new(&format!("http://127.0.0.1:{port}")).with_key(LITELLM_KEY))
}
