fn main() -> std::process::ExitCode {
    capitoline_host::exit("capitoline-frontend", capitoline_frontend::daemon::main())
}
