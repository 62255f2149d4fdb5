fn main() -> std::process::ExitCode {
    beacond::main()
}
