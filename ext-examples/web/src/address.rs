//! Tells the addresses of the public internet from all others, after IANA's registries of special-purpose addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{Ipv4Net, Ipv6Net};

const NOT_PUBLIC_V4: &[Ipv4Net] = &[
    v4([0, 0, 0, 0], 8),        // "This network", which many systems take for themselves
    v4([10, 0, 0, 0], 8),       // Private
    v4([100, 64, 0, 0], 10),    // Behind a carrier's NAT
    v4([127, 0, 0, 0], 8),      // Loopback
    v4([168, 63, 129, 16], 32), // Public by the registry, but in Azure it is the machine's host
    v4([169, 254, 0, 0], 16),   // Link-local, where clouds serve credentials
    v4([172, 16, 0, 0], 12),    // Private
    v4([192, 0, 0, 0], 24),     // Protocol assignments
    v4([192, 0, 2, 0], 24),     // Documentation
    v4([192, 88, 99, 0], 24),   // 6to4 relays
    v4([192, 168, 0, 0], 16),   // Private
    v4([198, 18, 0, 0], 15),    // Benchmarks
    v4([198, 51, 100, 0], 24),  // Documentation
    v4([203, 0, 113, 0], 24),   // Documentation
    v4([224, 0, 0, 0], 3),      // Multicast, reserved and broadcast
];

/// Nothing outside it is public, so loopback, link-local, unique local and multicast need no entries.
const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);

const NOT_PUBLIC_V6: &[Ipv6Net] = &[
    v6(0x2001, 0, 23),     // Protocol assignments, among them Teredo's tunnels to IPv4
    v6(0x2001, 0xdb8, 32), // Documentation
    v6(0x3fff, 0, 20),     // Documentation
];

const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);
const SIX_TO_FOUR: Ipv6Net = v6(0x2002, 0, 16);

const fn v4([a, b, c, d]: [u8; 4], prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix)
}

const fn v6(first: u16, second: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix)
}

pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    !NOT_PUBLIC_V4.iter().any(|network| network.contains(&address))
}

/// One that stands for an IPv4 address is no more public than that.
fn is_public_v6(address: Ipv6Addr) -> bool {
    let bytes = address.octets();
    let is_public_at = |at: usize| is_public_v4(Ipv4Addr::new(bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]));
    if NAT64.contains(&address) {
        return is_public_at(12);
    }
    if SIX_TO_FOUR.contains(&address) && !is_public_at(2) {
        return false;
    }
    let is_isatap = matches!(address.segments(), [.., 0 | 0x200, 0x5efe, _, _]);
    if is_isatap && !is_public_at(12) {
        return false;
    }
    GLOBAL_UNICAST.contains(&address) && !NOT_PUBLIC_V6.iter().any(|network| network.contains(&address))
}

// These only compute. No address here is ever connected to.
#[cfg(test)]
mod tests {
    use super::*;

    fn misjudged(addresses: &str, judge: fn(IpAddr) -> bool) -> Vec<&str> {
        addresses.split_whitespace().filter(|address| !judge(address.parse().unwrap())).collect()
    }

    #[test]
    fn both_ends_of_each_special_range_are_not_public() {
        let addresses = "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.0
            127.255.255.255 168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 192.0.0.255
            192.0.2.0 192.0.2.255 192.88.99.0 192.88.99.255 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255
            198.51.100.0 198.51.100.255 203.0.113.0 203.0.113.255 224.0.0.0 239.255.255.255 240.0.0.0 255.255.255.255
            :: ::1 100::1 2001::1 2001:1ff:ffff::1 2001:db8::1 3fff:fff::1 5f00::1 fc00::1 fdff::1 fe80::1 fec0::1 ff02::1";
        assert_eq!(misjudged(addresses, |address| !is_public(address)), [""; 0]);
    }

    #[test]
    fn their_neighbours_are_public() {
        let addresses = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
            169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 192.167.255.255 192.169.0.0
            198.17.255.255 198.20.0.0 223.255.255.255 2001:200::1 2001:db7::1 2001:db9::1 2a00::1";
        assert_eq!(misjudged(addresses, is_public), [""; 0]);
    }

    #[test]
    fn ipv4_inside_ipv6_is_judged_as_itself() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let inner = Ipv4Addr::from_bits(random.u32(..));
            let (high, low) = (inner.to_bits() >> 16, inner.to_bits() & 0xffff);
            for outer in [
                format!("::ffff:{inner}"),
                format!("64:ff9b::{inner}"),
                format!("2002:{high:x}:{low:x}::1"),
                format!("2a00::5efe:{inner}"),
                format!("2a00::200:5efe:{inner}"),
            ] {
                assert_eq!(is_public(outer.parse().unwrap()), is_public(inner.into()), "{outer}");
            }
        }
    }

    #[test]
    fn obsolete_and_local_wrappers_are_never_public() {
        let addresses = "::11.0.0.1 ::ffff:0:11.0.0.1 64:ff9b:1::11.0.0.1 2001:0:b00:1::f4ff:fffe";
        assert_eq!(misjudged(addresses, |address| !is_public(address)), [""; 0]);
    }
}
