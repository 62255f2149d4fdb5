//! Generates the API from the `.proto` files, with no `protoc`.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=beacon");
    let descriptors = protox::compile(["beacon/v1/beacon.proto"], ["."])?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("beacon.bin"), prost::Message::encode_to_vec(&descriptors))?;
    tonic_prost_build::configure()
        .boxed(".beacon.v1.WatchResponse.update.session")
        .compile_fds(descriptors)?;
    Ok(())
}
