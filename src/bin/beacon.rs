fn main() -> std::process::ExitCode {
    beacon_cli::main()
}
