fn main() -> std::process::ExitCode {
    capitoline_host::exit("capctl", capitoline_frontend::ctl::main())
}
