//! Links, sessions and the web chat's archive, as time passes.

use countersign_core::{
    Event, Role,
    admin::{Act, QuestionFilter},
    filed,
    sign_in::{ADMIN_LINK_LIFE, Change, INVITE_LIFE, Proof, SESSION_LIFE, Visitor},
};
use countersign_types::{Digest, Filing};

use crate::harness::*;

fn change(team: &mut Team, change: Change) {
    team.handle(Event::SignIn(change));
}

fn print_link(team: &mut Team, link: &str) {
    change(team, Change::OfferToAdmin { link: Digest::of(link) });
}

/// The session takes the link's own name.
fn follow(team: &mut Team, link: &str, current: Option<&str>) -> Option<Visitor> {
    let (session, current) = (Digest::of(link), current.map(Digest::of));
    change(team, Change::Enter { proof: Proof::Link(session), session, name: "Zoe".into(), current });
    team.view().visitor(&session)
}

fn sponsored_from_a_browser() -> (Team, Visitor) {
    let mut team = setup().unpaired().with_web_chat().start();
    print_link(&mut team, "first");
    let sponsor = follow(&mut team, "first", None).unwrap();
    assert_eq!(sponsor.sponsors.len(), 1);
    (team, sponsor)
}

#[test]
fn the_admins_link_ends_with_its_hour_or_with_the_next_one() {
    let mut team = Team::new();
    print_link(&mut team, "old");
    print_link(&mut team, "late");
    assert!(follow(&mut team, "old", None).is_none());
    team.pass(ADMIN_LINK_LIFE);
    assert!(follow(&mut team, "late", None).is_none());
}

#[test]
fn an_invitation_gives_its_role_until_it_expires() {
    let mut team = Team::new();
    for link in ["prompt", "late"] {
        let (link, by) = (Digest::of(link), ADA.parse().unwrap());
        change(&mut team, Change::Invite { link, role: Role::Guest, note: String::new(), by });
    }
    team.pass(nearly(INVITE_LIFE));
    let guest = follow(&mut team, "prompt", None).unwrap();
    assert_eq!((guest.role, guest.session.admin), (Some(Role::Guest), false));
    team.pass(DAY);
    assert!(follow(&mut team, "late", None).is_none());
    assert_eq!(team.recorded("role_changed").column("by"), [ADA]);
    assert_eq!(team.recorded("invite_ended").column("detail"), ["expired"]);
}

#[test]
fn a_session_lasts_from_its_renewal() {
    let (mut team, Visitor { session, .. }) = sponsored_from_a_browser();
    team.pass(nearly(SESSION_LIFE));
    change(&mut team, Change::Renew { session: session.id });
    team.pass(nearly(SESSION_LIFE));
    assert!(team.view().visitor(&session.id).is_some());
    team.pass(DAY);
    assert!(team.view().visitor(&session.id).is_none());
}

#[test]
fn a_later_link_is_the_sponsors_only_in_their_own_browser() {
    let (mut team, _) = sponsored_from_a_browser();
    print_link(&mut team, "second");
    assert_eq!(follow(&mut team, "second", None).unwrap().sponsors, []);
    print_link(&mut team, "third");
    assert_eq!(follow(&mut team, "third", Some("first")).unwrap().sponsors.len(), 1);
}

#[test]
fn a_sponsor_who_can_never_sign_in_again_is_replaced_by_the_next_link_and_their_approvals_lapse() {
    let (mut team, Visitor { session, .. }) = sponsored_from_a_browser();
    team.attempt(SAM, &shell("df -h")).waits();
    let id = team.view().questions(&QuestionFilter::default()).questions.remove(0).id;
    team.say(&session.identity.to_string(), &format!("#{id} approve"));
    change(&mut team, Change::End { session: session.id, by: session.identity });
    assert!(!team.view().is_unclaimed());
    print_link(&mut team, "second");
    assert_eq!(follow(&mut team, "second", None).unwrap().sponsors.len(), 1);
    assert_eq!(team.recorded("grant_ended").column("detail"), ["whoever gave it may no longer approve"]);
}

#[test]
fn the_archive_reads_back_from_a_position_and_is_pruned_by_age() {
    let mut team = setup().timeouts(|timeouts| timeouts.history = 2 * DAY).start();
    let file = |team: &mut Team, drawer: &str, position: u64| {
        let filing = Filing { drawer: drawer.into(), position, text: position.to_string() };
        team.handle(Event::Filed { channel: "web".into(), filing });
    };
    let read = |team: &mut Team, latest| filed(team.view().records(), &"web".into(), "a", latest, 10);
    file(&mut team, "a", 1);
    team.pass(DAY + DAY / 2);
    for (drawer, position) in [("a", 2), ("a", 300), ("b", 3), ("ab", 4)] {
        file(&mut team, drawer, position);
    }
    assert_eq!(read(&mut team, 299), ["2", "1"]);
    team.pass(DAY);
    assert_eq!(read(&mut team, u64::MAX), ["300", "2"]);
}

#[test]
fn the_demonstration_teammate_is_never_given_the_sponsors_say() {
    let (mut team, Visitor { session, .. }) = sponsored_from_a_browser();
    change(&mut team, Change::AdmitDemo { name: "Demo".into(), by: session.identity.clone() });
    let declined = team.act(Act::SetSponsor { agent: "ops".into(), who: "web:demo".into() }).unwrap_err();
    assert!(declined.contains("Any admin can write as"), "{declined}");
    team.chat(&session.identity.to_string(), "/away until tomorrow deputy web:demo").only("Any admin can write as");
}
