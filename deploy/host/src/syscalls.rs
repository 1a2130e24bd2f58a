//! The seccomp filter. It closes what Landlock leaves open, on older kernels above all.

use std::collections::BTreeMap;

use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};
use serde::{Deserialize, Serialize};

/// Whom the filter is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Runs no program. Under systemd it needs Unix sockets, to reach the runner and journald.
    Frontend {
        unix_sockets: bool,
    },
    Cli,
    /// A CLI that also listens on TCP and connects to any port.
    ListeningCli,
}

/// A system call with no rule always matches; otherwise it matches when any rule does.
type Rules = BTreeMap<i64, Vec<SeccompRule>>;

// Newer than the libc crate's tables, and the same on every architecture.
const SYS_FCHMODAT2: i64 = 452;
const SYS_SETXATTRAT: i64 = 463;
const SYS_REMOVEXATTRAT: i64 = 466;

const ALWAYS_REFUSED: &[i64] = &[
    // Other processes.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    // The user's keyrings and System V objects, which have no path.
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_shmat,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    // Changes to files that Landlock does not see, or not before Linux 6.2.
    libc::SYS_truncate,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SYS_SETXATTRAT,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    SYS_REMOVEXATTRAT,
    // Would show the names of files anywhere.
    libc::SYS_inotify_add_watch,
    libc::SYS_fanotify_mark,
    // A way round every rule here.
    libc::SYS_io_uring_setup,
    // Kernel surface that nothing here needs.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_unshare,
    libc::SYS_setns,
];

/// These report success and do nothing, because a CLI whose chmod fails may give up saving its refreshed token.
const FAKED: &[i64] = &[
    // Landlock does not cover modes, and the umask already keeps new files private.
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    // Nothing leaves the process group, so one signal ends the whole call.
    libc::SYS_setsid,
    libc::SYS_setpgid,
];

pub fn filter(role: Role) -> Result<(), Error> {
    install(refused(role)?, libc::EPERM)?;
    install(always(FAKED), 0)?;
    // Their flags are out of a filter's sight; on this error, callers fall back to openat and clone.
    install(always(&[libc::SYS_openat2, libc::SYS_clone3]), libc::ENOSYS)?;
    #[cfg(target_arch = "x86_64")]
    refuse_x32()?;
    Ok(())
}

fn refused(role: Role) -> Result<Rules, Error> {
    use SeccompCmpOp::{Eq, MaskedEq, Ne};
    let mut rules = always(ALWAYS_REFUSED);
    match role {
        Role::Frontend { .. } => rules.extend(always(&[libc::SYS_execve, libc::SYS_execveat, libc::SYS_listen])),
        Role::Cli => rules.extend(always(&[libc::SYS_listen])),
        Role::ListeningCli => {}
    }
    let kind = || MaskedEq(0xf);
    let mut family = vec![(0, Ne, libc::AF_INET), (0, Ne, libc::AF_INET6)];
    family.extend((role == Role::Frontend { unix_sockets: true }).then_some((0, Ne, libc::AF_UNIX)));
    // Landlock's port rules bind plain TCP only, not MPTCP or SCTP.
    let protocol = [(2, Ne, 0), (2, Ne, libc::IPPROTO_TCP), (2, Ne, libc::IPPROTO_UDP)];
    rules.insert(libc::SYS_socket, vec![all(&family)?, all(&protocol)?, all(&[(1, kind(), libc::SOCK_SEQPACKET)])?]);
    // A datagram pair can still send to any named socket. A raw Unix socket is a datagram one.
    let datagrams = vec![all(&[(1, kind(), libc::SOCK_DGRAM)])?, all(&[(1, kind(), libc::SOCK_RAW)])?];
    rules.insert(libc::SYS_socketpair, datagrams);
    // TCP Fast Open connects without calling connect.
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        rules.insert(call, vec![all(&[(flags, MaskedEq(libc::MSG_FASTOPEN as u64), libc::MSG_FASTOPEN)])?]);
    }
    // Before Linux 6.2, opening with O_TRUNC empties a file that may not be written.
    for (call, flags) in [
        (libc::SYS_openat, 2),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, 1),
    ] {
        let mode = |access| all(&[(flags, MaskedEq((libc::O_ACCMODE | libc::O_TRUNC) as u64), access | libc::O_TRUNC)]);
        rules.insert(call, vec![mode(libc::O_RDONLY)?, mode(libc::O_ACCMODE)?]);
    }
    // What `unshare` would give. Every other kind of namespace needs this one first.
    rules.insert(libc::SYS_clone, vec![all(&[(0, MaskedEq(libc::CLONE_NEWUSER as u64), libc::CLONE_NEWUSER)])?]);
    // Another process's limits, and typing into the owner's terminal.
    rules.insert(libc::SYS_prlimit64, vec![all(&[(0, Ne, 0)])?]);
    rules.insert(libc::SYS_ioctl, vec![all(&[(1, Eq, libc::TIOCSTI as i32)])?]);
    Ok(rules)
}

fn always(calls: &[i64]) -> Rules {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

/// A rule that matches when each `(argument, comparison, value)` holds.
fn all(conditions: &[(u8, SeccompCmpOp, i32)]) -> Result<SeccompRule, Error> {
    let conditions = conditions.iter().map(|(argument, comparison, value)| {
        SeccompCondition::new(*argument, SeccompCmpArgLen::Dword, comparison.clone(), *value as u64)
    });
    Ok(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?)
}

fn install(rules: Rules, errno: i32) -> Result<(), Error> {
    let (otherwise, on_match) = (SeccompAction::Allow, SeccompAction::Errno(errno as u32));
    let filter = SeccompFilter::new(rules, otherwise, on_match, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

/// The x32 ABI has the same architecture tag and other numbers, so it would pass every list above.
#[cfg(target_arch = "x86_64")]
fn refuse_x32() -> Result<(), Error> {
    const X32_BIT: u32 = 0x4000_0000;
    let step = |code: u32, jf, k| seccompiler::sock_filter { code: code as u16, jt: 0, jf, k };
    seccompiler::apply_filter(&[
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ])
}
