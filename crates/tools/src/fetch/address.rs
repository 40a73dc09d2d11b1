//! Which addresses are on the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

const fn v4(a: u8, b: u8, c: u8, length: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), length)
}

const fn v6(a: u16, b: u16, length: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), length)
}

/// IANA's special-purpose blocks, with multicast and all above it.
const SPECIAL_V4: [Ipv4Net; 15] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 3),
    // Azure's host agent, which every machine there reaches at this one address.
    Ipv4Net::new_assert(Ipv4Addr::new(168, 63, 129, 16), 32),
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// Protocol assignments such as Teredo, documentation, 6to4, and more documentation.
const SPECIAL_V6: [Ipv6Net; 4] = [v6(0x2001, 0, 23), v6(0x2001, 0xdb8, 32), v6(0x2002, 0, 16), v6(0x3fff, 0, 20)];
/// How a network with only IPv6 reaches IPv4.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

pub(crate) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|block| block.contains(&address)),
        IpAddr::V6(address) if NAT64.contains(&address) => {
            let [.., a, b, c, d] = address.octets();
            is_public([a, b, c, d].into())
        }
        IpAddr::V6(address) => GLOBAL_V6.contains(&address) && !SPECIAL_V6.iter().any(|block| block.contains(&address)),
    }
}

pub(crate) fn anywhere(_: IpAddr) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_open_internet_is_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.0 100.127.255.255 127.9.9.9 169.254.1.1 172.16.0.0 172.31.255.255 \
                       192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 \
                       64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fd00::1 fe80::1 fec0::1 ff02::1";
        let public = "9.255.255.255 11.0.0.0 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 ::ffff:11.0.0.1 \
                      64:ff9b::11.0.0.1 2001:200::1 2a00::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
