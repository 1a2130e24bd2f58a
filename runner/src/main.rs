fn main() -> std::process::ExitCode {
    capitoline_host::exit("capitoline-runner", capitoline_runner::main())
}
