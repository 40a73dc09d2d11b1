//! Accepts connections, and sees that they end. `axum::serve` sets no timer, so it would let them linger for ever.

use std::{convert::Infallible, pin::pin, time::Duration};

use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// For a request's headers to arrive whole, from when the connection opened or its last response went out.
const HEADERS_TIMEOUT: Duration = Duration::from_secs(30);
/// For a caller to take any of what it is being sent.
const WRITE_TIMEOUT: Duration = Duration::from_mins(1);
const LAST_RESPONSES: Duration = Duration::from_secs(3);

#[derive(Debug, Default)]
pub struct Connections {
    open: TaskTracker,
    closing: CancellationToken,
}

impl Connections {
    /// Dropping the future closes the listener, and leaves open connections to [`Self::close`].
    pub async fn serve(&self, mut listener: TcpListener, routes: Router) -> Infallible {
        loop {
            // axum's `accept` waits out errors, such as having no descriptor left.
            let (stream, _) = Listener::accept(&mut listener).await;
            stream.set_nodelay(true).ok();
            self.attend(stream, routes.clone());
        }
    }

    /// Gives responses that are on their way a moment to go out.
    pub async fn close(self) {
        self.closing.cancel();
        self.open.close();
        tokio::time::timeout(LAST_RESPONSES, self.open.wait()).await.ok();
    }

    fn attend(&self, stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, routes: Router) {
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(WRITE_TIMEOUT));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADERS_TIMEOUT)
            .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(routes));
        let closing = self.closing.clone();
        self.open.spawn(async move {
            let mut connection = pin!(connection);
            if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                connection.await.ok();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt, duplex},
        time::{sleep, timeout},
    };

    use super::*;

    /// What a caller has received by the time that the server hangs up. A response takes ten minutes.
    async fn received_for(sent: &str) -> String {
        let (mut caller, stream) = duplex(1024);
        Connections::default().attend(stream, Router::new().fallback(async || sleep(Duration::from_mins(10)).await));
        caller.write_all(sent.as_bytes()).await.unwrap();
        let mut received = String::new();
        timeout(Duration::from_hours(1), caller.read_to_string(&mut received)).await.unwrap().unwrap();
        received
    }

    #[tokio::test(start_paused = true)]
    async fn a_caller_that_never_finishes_its_headers_is_hung_up_on() {
        for sent in ["", "GET / HTTP/1.1\r\nHost: "] {
            assert_eq!(received_for(sent).await, "");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_caller_that_never_reads_is_hung_up_on() {
        let ((mut caller, stream), connections) = (duplex(1024), Connections::default());
        connections.attend(stream, Router::new().fallback(async || "long ".repeat(10_000)));
        caller.write_all(b"GET / HTTP/1.1\r\nHost: here\r\n\r\n").await.unwrap();
        connections.open.close();
        assert!(timeout(Duration::from_hours(1), connections.open.wait()).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_long_wait_for_a_response_is_not_cut_short() {
        assert!(received_for("GET / HTTP/1.1\r\nHost: here\r\n\r\n").await.starts_with("HTTP/1.1 200"));
    }
}
