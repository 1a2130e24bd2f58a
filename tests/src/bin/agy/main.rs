//! A scripted Antigravity CLI, written from the documented shapes of the real one. It is strict about how it is
//! started, and gets its answers from the stand-in's OpenAI-compatible endpoint.

mod account;
mod start;
mod turn;
mod vendor;

use std::error::Error;
use std::process::ExitCode;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    run(&args.iter().map(String::as_str).collect::<Vec<_>>()).map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(args: &[&str]) -> Outcome {
    for name in ["AGY_CLI_DISABLE_AUTO_UPDATE", "AGY_CLI_FORCE_FILE_TOKEN_STORAGE"] {
        if std::env::var(name).as_deref() != Ok("true") {
            return Err(format!("{name} is not true").into());
        }
    }
    match args {
        [] => account::sign_in()?,
        ["--version"] => println!("0.0.0-scripted"),
        ["models"] => account::list_models()?,
        ["--output-format", "json", "-p", "/usage"] => account::report_usage()?,
        _ => turn::serve(&start::Start::read(args)?)?,
    }
    Ok(())
}
