fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=packaging/beacond.plist");
    let target = std::env::var("TARGET").unwrap_or_default();
    // At a fixed address the hook skips thousands of relocations, a twentieth of its run time.
    if target.ends_with("-linux-gnu") {
        println!("cargo::rustc-link-arg-bin=beacon-hook=-no-pie");
    }
    // macOS takes its reasons for asking consent from the program that it holds responsible.
    if target.ends_with("-apple-darwin") {
        let plist = concat!(env!("CARGO_MANIFEST_DIR"), "/packaging/beacond.plist");
        for word in ["-sectcreate", "__TEXT", "__info_plist", plist] {
            println!("cargo::rustc-link-arg-bin=beacond={word}");
        }
    }
}
