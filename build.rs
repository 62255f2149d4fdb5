fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // At a fixed address the hook skips thousands of relocations, a twentieth of its run time.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bin=beacon-hook=-no-pie");
    }
}
