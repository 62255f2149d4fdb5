//! `tools/release` and the install script, against a local server.

use std::path::Path;

use crate::bed::{Bed, root, run};

#[test]
fn the_install_script_checks_its_archive_and_installs_a_beacon_that_works() {
    let bed = Bed::new();
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let dist = bed.path("dist");
    let built = Path::new(env!("CARGO_BIN_EXE_beacon")).parent().unwrap();
    let mut release = bed.command(root("tools/release").to_str().unwrap());
    release.arg(&dist).arg(&url).env("BEACON_BUILT", built).env("GZIP_LEVEL", "1");
    let released = run(&mut release, b"");
    assert_eq!(released.code, 0, "{released:?}");
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let file = std::fs::File::open(dist.join(&request.url()[1..])).unwrap();
            let _ = request.respond(tiny_http::Response::from_file(file));
        }
    });
    let install = format!("curl -fsS {url}/install.sh | sh -s --");
    bed.sh(&format!(
        "{install} --prefix \"$HOME/a b\" --no-desktop; test ! -e 'a b/bin/beacon-tray'; {install}"
    ));
    let report = bed.sh("rm ../bin/beacon*; PATH=~/.local/bin:$PATH; beacon daemon start; beacon selftest --unattended; ln -s ~/.local/bin/beacon ../bin; ls .local/bin");
    assert!(report.contains("ok    alert") && report.contains("beacon-tray"), "{report}");
    assert!(
        !bed.read("dist/beacon.rb").contains("@URL@")
            && !bed.read("dist/beacon.rb").contains("@SHA256@")
    );

    let damaged = bed.sh(&format!("for file in ../dist/*.tar.gz; do echo >> $file; done; {install} --prefix other 2>&1 || echo refused"));
    assert!(
        damaged.contains("checksum")
            && damaged.ends_with("refused\n")
            && !bed.path("home/other").exists(),
        "{damaged}"
    );
}
