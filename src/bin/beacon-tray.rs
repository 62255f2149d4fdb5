fn main() {
    beacon_tray::main()
}
