fn main() -> std::process::ExitCode {
    beacon_tray::main()
}
