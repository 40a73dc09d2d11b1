//! Servers on loopback, and a network between them and their clients that a test can break.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll, ready},
};

use axum::Router;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpSocket, TcpStream},
};
use tokio_util::{
    sync::{CancellationToken, DropGuard, WaitForCancellationFutureOwned},
    task::AbortOnDropHandle,
};

/// Room for a benchmark's thousand chats to connect at once.
const BACKLOG: u32 = 4096;

/// An HTTP server on a free port. Dropping it closes the port and every connection, upgraded ones too.
#[derive(Debug)]
pub struct Loopback {
    url: String,
    _accepting: AbortOnDropHandle<io::Result<()>>,
    _connections: DropGuard,
}

impl Loopback {
    /// `routes` is given the server's origin.
    pub fn start(wire: &Wire, routes: impl FnOnce(&str) -> Router) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let stopped = CancellationToken::new();
        let listener = Listener { tcp: socket.listen(BACKLOG).unwrap(), wire: wire.clone(), stopped: stopped.clone() };
        let accepting = AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, routes(&url)).into_future()));
        Self { url, _accepting: accepting, _connections: stopped.drop_guard() }
    }

    /// `http://127.0.0.1:PORT`, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }
}

/// The network under one or more servers. It works on bytes, so it breaks HTTP and WebSocket alike.
#[derive(Debug, Clone, Default)]
pub struct Wire(Arc<Mutex<WireState>>);

#[derive(Debug, Default)]
struct WireState {
    /// Shared by the connections made since the last cut.
    cut: CancellationToken,
    steps_to_cut: Option<usize>,
    down: bool,
    connections: usize,
    /// The connections numbered up to this are silent.
    silenced: usize,
}

impl WireState {
    fn cut(&mut self) {
        std::mem::take(&mut self.cut).cancel();
    }
}

impl Wire {
    /// Breaks every open connection.
    pub fn cut(&self) {
        self.0.lock().unwrap().cut();
    }

    /// Lets `steps` more reads and writes through, and cuts in place of the next. `None` calls that off.
    pub fn cut_after(&self, steps: Option<usize>) {
        self.0.lock().unwrap().steps_to_cut = steps;
    }

    /// Every open connection stays open, and carries nothing more in either direction. New ones work.
    pub fn silence(&self) {
        let mut state = self.0.lock().unwrap();
        state.silenced = state.connections;
    }

    /// While the network is down, every connection breaks at once.
    pub fn set_down(&self, down: bool) {
        let mut state = self.0.lock().unwrap();
        state.down = down;
        if down {
            state.cut();
        }
    }

    /// How many connections have been tried so far.
    pub fn connections(&self) -> usize {
        self.0.lock().unwrap().connections
    }

    fn step(&self) -> io::Result<()> {
        let mut state = self.0.lock().unwrap();
        let due = state.steps_to_cut == Some(0);
        state.steps_to_cut = state.steps_to_cut.and_then(|steps| steps.checked_sub(1));
        if due {
            state.cut();
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        Ok(())
    }
}

struct Listener {
    tcp: TcpListener,
    wire: Wire,
    stopped: CancellationToken,
}

impl axum::serve::Listener for Listener {
    type Io = Connection;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Connection, SocketAddr) {
        loop {
            let (tcp, peer) = axum::serve::Listener::accept(&mut self.tcp).await;
            tcp.set_nodelay(true).ok();
            let mut state = self.wire.0.lock().unwrap();
            state.connections += 1;
            if !state.down {
                let ends = [&state.cut, &self.stopped].map(|token| Box::pin(token.clone().cancelled_owned()));
                return (Connection { tcp, wire: self.wire.clone(), number: state.connections, ends }, peer);
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

struct Connection {
    tcp: TcpStream,
    wire: Wire,
    number: usize,
    ends: [Pin<Box<WaitForCancellationFutureOwned>>; 2],
}

impl Connection {
    /// Fails once the connection is cut, and has the task woken when it is.
    fn is_silent(&mut self, cx: &mut Context<'_>) -> io::Result<bool> {
        if self.ends.iter_mut().any(|end| end.as_mut().poll(cx).is_ready()) {
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        Ok(self.number <= self.wire.0.lock().unwrap().silenced)
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.is_silent(cx)? {
            return Poll::Pending;
        }
        let before = buf.filled().len();
        ready!(Pin::new(&mut self.tcp).poll_read(cx, buf))?;
        Poll::Ready(self.wire.step().inspect_err(|_| buf.set_filled(before)))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        if self.is_silent(cx)? {
            return Poll::Ready(Ok(buf.len()));
        }
        self.wire.step()?;
        Pin::new(&mut self.tcp).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.is_silent(cx)? {
            return Poll::Pending;
        }
        Pin::new(&mut self.tcp).poll_shutdown(cx)
    }
}
