//! The emulators speak plain HTTP, and rustls panics at its first use unless the build has exactly one crypto provider.

use std::time::Duration;

use countersign_channel::http;
use tokio::io::{AsyncReadExt, duplex};

const HANDSHAKE_RECORD: u8 = 0x16;

#[tokio::test]
async fn the_http_client_and_the_sockets_can_speak_tls() {
    http::client(Duration::from_secs(1)).unwrap();

    let (near, mut far) = duplex(1 << 16);
    let first_byte = async move { far.read_u8().await.unwrap() };
    let (opened, first_byte) =
        tokio::join!(tokio_tungstenite::client_async_tls("wss://socket.invalid", near), first_byte);
    assert_eq!(first_byte, HANDSHAKE_RECORD);
    assert!(opened.is_err());
}
