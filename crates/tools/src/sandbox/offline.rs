//! Keeps a command from opening any connection. Mounts and Landlock alone would leave it the daemons' own sockets.

use std::{collections::BTreeMap, env, io, thread};

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// On x86-64 each system call has a second number, with this bit set.
const X32: i64 = 0x4000_0000;

/// Runs `launch` on a thread of its own, since a filter holds for good, and passes to all that its thread starts.
pub(super) fn run<T: Send>(launch: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let filtered = || {
        seccompiler::apply_filter(&filter().map_err(io::Error::other)?).map_err(io::Error::other)?;
        launch()
    };
    let ended =
        thread::scope(|scope| thread::Builder::new().spawn_scoped(scope, filtered).map(thread::ScopedJoinHandle::join));
    ended?.map_err(|_panic| io::Error::other("the command's thread failed"))?
}

fn filter() -> Result<BpfProgram, seccompiler::BackendError> {
    // Netlink is how a program asks the kernel about the network, and with no capabilities it changes nothing.
    let family = u64::from(libc::AF_NETLINK.unsigned_abs());
    let not_netlink =
        SeccompRule::new(vec![SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family)?])?;
    let refused =
        [(libc::SYS_socket, vec![not_netlink]), (libc::SYS_socketpair, vec![]), (libc::SYS_io_uring_setup, vec![])];
    let refused: BTreeMap<_, _> =
        refused.into_iter().flat_map(|(call, rules)| [(call | X32, rules.clone()), (call, rules)]).collect();
    let refusal = SeccompAction::Errno(libc::EACCES.unsigned_abs());
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, env::consts::ARCH.try_into()?)?.try_into()
}

#[cfg(test)]
mod tests {
    use std::{net::UdpSocket, os::unix::net::UnixDatagram};

    #[test]
    fn no_socket_opens_inside_and_the_caller_is_left_as_it_was() {
        let open = || Ok([UdpSocket::bind("127.0.0.1:0").is_ok(), UnixDatagram::unbound().is_ok()]);
        assert_eq!(super::run(open).unwrap(), [false, false]);
        assert_eq!(open().unwrap(), [true, true]);
    }
}
