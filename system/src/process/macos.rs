//! Processes as libproc and sysctl show them.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::mem::{MaybeUninit, size_of};
use std::path::PathBuf;
use std::ptr::null_mut;

use super::start::Start;
use super::{Info, strings};

/// Only for the plain C structs that `flavor` fills in.
fn pidinfo<T>(pid: u32, flavor: c_int) -> Option<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    let size = size_of::<T>() as c_int;
    // SAFETY: the buffer holds `size` bytes.
    let filled =
        unsafe { libc::proc_pidinfo(pid as c_int, flavor, 0, value.as_mut_ptr().cast(), size) };
    // SAFETY: the kernel filled all of it, and any bytes are a valid `T`.
    (filled == size).then(|| unsafe { value.assume_init() })
}

/// `None` if it has exited, even if nobody has collected it yet.
pub fn info(pid: u32) -> Option<Info> {
    let bsd = pidinfo::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO)?;
    (bsd.pbi_status != libc::SZOMB).then(|| Info {
        pid,
        parent: bsd.pbi_ppid,
        group: bsd.pbi_pgid,
        stamp: bsd.pbi_start_tvsec * 1_000_000 + bsd.pbi_start_tvusec,
        tty: (bsd.e_tdev != u32::MAX).then_some(u64::from(bsd.e_tdev)),
        foreground: (bsd.e_tpgid != 0).then_some(bsd.e_tpgid),
        is_stopped: bsd.pbi_status == libc::SSTOP,
    })
}

/// Unlike [`info`], it works on another user's process, such as the `login` under each terminal tab.
pub fn parent(pid: u32) -> Option<u32> {
    pidinfo::<libc::proc_bsdshortinfo>(pid, libc::PROC_PIDT_SHORTBSDINFO)
        .map(|short| short.pbsi_ppid)
}

fn start(pid: u32) -> Option<Start> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid as c_int];
    let mut sysctl = |buffer: *mut c_void, size: &mut usize| {
        // SAFETY: `buffer` is null, which asks for the size, or holds `size` bytes.
        unsafe { libc::sysctl(name.as_mut_ptr(), 3, buffer, size, null_mut(), 0) == 0 }
    };
    let mut size = 0;
    sysctl(null_mut(), &mut size).then_some(())?;
    let mut buffer = vec![0_u8; size];
    sysctl(buffer.as_mut_ptr().cast(), &mut size).then_some(())?;
    Start::parse(buffer.get(..size)?)
}

pub fn arguments(pid: u32) -> Vec<String> {
    start(pid).unwrap_or_default().arguments
}

pub use arguments as all_arguments;

unsafe extern "C" {
    /// With no operation, it gives 1 for a process that is in any sandbox.
    fn sandbox_check(pid: libc::pid_t, operation: *const libc::c_char, filter: c_int, ...)
    -> c_int;
}

/// What the kernel holds it to. Two processes with the same text are both in a sandbox, or in none.
/// As on Linux, there is none for another user's, such as the `login` under each terminal tab.
pub fn confinement(pid: u32) -> Option<String> {
    let user = pidinfo::<libc::proc_bsdinfo>(pid, libc::PROC_PIDTBSDINFO)?.pbi_uid;
    // SAFETY: a null operation is allowed, and takes no further argument.
    let is_sandboxed = unsafe { sandbox_check(pid as libc::pid_t, std::ptr::null(), 0) } == 1;
    Some(format!("{user} {is_sandboxed}"))
}

/// All processes share one set of pids.
pub fn inner_pid(_pid: u32) -> Option<u32> {
    None
}

pub fn environment(pid: u32) -> Vec<String> {
    start(pid).unwrap_or_default().environment
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    let mut buffer = [0_u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the size given is the buffer's.
    let length = unsafe {
        libc::proc_pidpath(pid as c_int, buffer.as_mut_ptr().cast(), buffer.len() as u32)
    };
    // Once an upgrade has deleted the file, only the path that it was started by is left.
    let path = strings(&buffer).next().filter(|_| length > 0);
    path.or_else(|| Some(start(pid)?.program)).map(PathBuf::from)
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    let paths = pidinfo::<libc::proc_vnodepathinfo>(pid, libc::PROC_PIDVNODEPATHINFO)?;
    let bytes: Vec<u8> = paths.pvi_cdir.vip_path.as_flattened().iter().map(|c| *c as u8).collect();
    strings(&bytes).next().filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn children(pid: u32) -> Vec<u32> {
    let mut pids = [0_u32; 256];
    // SAFETY: the size given is the buffer's, in bytes.
    unsafe {
        libc::proc_listchildpids(
            pid as c_int,
            pids.as_mut_ptr().cast(),
            size_of_val(&pids) as c_int,
        )
    };
    pids.into_iter().filter(|pid| *pid != 0).collect()
}

/// When a process with this stamp started, in milliseconds since the epoch.
pub fn launched_ms(stamp: u64) -> i64 {
    (stamp / 1000) as i64
}

pub fn boot_id() -> String {
    let mut buffer = [0_u8; 64];
    let name = c"kern.bootsessionuuid";
    let mut size = buffer.len();
    // SAFETY: the name ends in a NUL, and the size given is the buffer's.
    unsafe {
        libc::sysctlbyname(name.as_ptr(), buffer.as_mut_ptr().cast(), &mut size, null_mut(), 0)
    };
    strings(&buffer).next().unwrap_or_default()
}

/// For a thread whose work must slow no other.
pub fn lower_thread_priority() {
    // SAFETY: it takes no pointer, and changes only the calling thread.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}
