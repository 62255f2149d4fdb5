//! What tells one Linux machine or container from another.

use std::fs;
use std::path::Path;

/// By `statfs`: NFS, SMB, CIFS, SMB2, Ceph, Lustre, GPFS, BeeGFS, OpenAFS, kAFS and 9P.
const NETWORK_FILE_SYSTEMS: [u32; 11] = [
    0x6969,
    0x517b,
    0xff53_4d42,
    0xfe53_4d42,
    0x00c3_6400,
    0x0bd0_0bd0,
    0x4750_4653,
    0x1983_0326,
    0x5346_414f,
    0x6b41_4653,
    0x0102_1997,
];

pub fn id() -> String {
    line("/etc/machine-id")
}

pub fn host() -> String {
    line("/proc/sys/kernel/hostname")
}

pub fn pid_namespace() -> String {
    fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn is_on_network(folder: &Path) -> bool {
    rustix::fs::statfs(folder)
        .is_ok_and(|found| NETWORK_FILE_SYSTEMS.contains(&(found.f_type as u32)))
}

fn line(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}
