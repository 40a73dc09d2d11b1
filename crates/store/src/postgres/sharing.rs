//! Which node should have which workspace. Every node works out the same answer, and does its own part.

use std::collections::{BTreeMap, BTreeSet};

pub(super) type NodeId = i64;
pub(super) type Owners = BTreeMap<String, Option<NodeId>>;

pub(super) struct Peer {
    /// `None` for a command that borrows a workspace, and takes no share.
    pub(super) origin: Option<String>,
    /// The workspaces that it has a file for.
    pub(super) offers: BTreeSet<String>,
}

/// A free workspace goes to whoever has fewest, and one moves only if that makes the shares more even.
pub(super) fn share<'a>(owners: &'a Owners, peers: &BTreeMap<NodeId, Peer>) -> BTreeMap<&'a str, NodeId> {
    let offers = |node: &NodeId, name: &str| peers.get(node).is_some_and(|peer| peer.offers.contains(name));
    let serves = |node: &NodeId| peers.get(node).is_some_and(|peer| peer.origin.is_some());
    let kept = owners.iter().filter_map(|(name, owner)| Some((&**name, owner.filter(|owner| offers(owner, name))?)));
    let mut shares: BTreeMap<_, _> = kept.collect();
    let mut loads: BTreeMap<NodeId, usize> = peers.keys().map(|&node| (node, 0)).collect();
    for owner in shares.values() {
        *loads.entry(*owner).or_default() += 1;
    }

    let (owned, mut free): (Vec<_>, Vec<_>) = owners.keys().partition(|name| shares.contains_key(name.as_str()));
    // Those with the least choice go first, or the others would have to move again to make room.
    free.sort_by_cached_key(|name| peers.keys().filter(|node| offers(node, name)).count());
    for name in free.into_iter().chain(owned) {
        let candidates = loads.iter().filter(|(node, _)| offers(node, name));
        let Some((&lightest, &load)) = candidates.min_by_key(|&(node, load)| (!serves(node), *load)) else { continue };
        if let Some(owner) = shares.get(name.as_str()) {
            let Some(heavier) = loads.get_mut(owner).filter(|heavier| serves(owner) && **heavier > load + 1) else {
                continue;
            };
            *heavier -= 1;
        }
        shares.insert(name, lightest);
        loads.insert(lightest, load + 1);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Workspaces are the letters from `a`. In `owners` and the result a digit is a node, and `-` is nobody.
    fn shared(owners: &str, offers: &[&str]) -> String {
        let owner = |(name, node): (char, char)| (name.into(), node.to_digit(10).map(NodeId::from));
        let owners: Owners = ('a'..).zip(owners.chars()).map(owner).collect();
        let peer = |offers: &&str| Peer {
            origin: (!offers.starts_with('?')).then(String::new),
            offers: offers.chars().map(String::from).collect(),
        };
        let shares = share(&owners, &(0..).zip(offers.iter().map(peer)).collect());
        owners.keys().map(|name| shares.get(name.as_str()).map_or("-".into(), NodeId::to_string)).collect()
    }

    #[test]
    fn workspaces_are_spread_evenly_with_the_fewest_moves() {
        assert_eq!(shared("----", &["abcd", "abcd"]), "0101");
        assert_eq!(shared("0000", &["abcd", "abcd"]), "1100");
        assert_eq!(shared("-000", &["abcd", "abcd"]), "1100");
        assert_eq!(shared("110", &["abc", "abc"]), "110");
        assert_eq!(shared("1", &["a", "a"]), "1");
    }

    #[test]
    fn a_workspace_goes_only_to_a_node_that_has_its_file() {
        assert_eq!(shared("----", &["abc", "a"]), "100-");
        assert_eq!(shared("00", &["", "ab"]), "11");
    }

    #[test]
    fn a_command_gets_only_what_no_node_wants_and_then_keeps_it() {
        assert_eq!(shared("11--", &["?abcd", "abc"]), "1110");
        assert_eq!(shared("00", &["?ab", "ab"]), "00");
    }
}
