fn main() {
    beacon_hook::main();
}
