//! Each kind of card through an approval, a refusal, an expiry and a restart, with the sponsor in the room and not.

use countersign_testkit::{
    Ping, Seen,
    program::{Person, Plan, Team, Via},
};
use serde_json::json;

use super::{RECEIPT, calls, send, start, with_app};
use crate::model::order;

/// One kind of card. To cover another, implement this and name it in `kinds!`.
trait Kind {
    const TITLE: &str;
    const APPROVE: &str;
    /// Only the sponsor's own request raises it.
    const SPONSOR_ASKS: bool;

    fn plan() -> Plan {
        with_app()
    }

    /// The message that raises the card. `mark` makes it an action of its own.
    fn request(mark: &str) -> String;

    /// Sees an approval through, until the asker has the result.
    async fn see_through(team: &Team, asker: &Person);

    fn runs(team: &Team) -> usize;
}

struct Confirmation;

impl Kind for Confirmation {
    const TITLE: &str = "needs your confirmation";
    const APPROVE: &str = "Approve";
    const SPONSOR_ASKS: bool = false;

    fn request(mark: &str) -> String {
        send(mark)
    }

    async fn see_through(_team: &Team, asker: &Person) {
        assert!(asker.hears(RECEIPT).await.says("the gateway has made the call"));
    }

    fn runs(team: &Team) -> usize {
        calls(team).len()
    }
}

struct Review;

impl Kind for Review {
    const TITLE: &str = "needs your review";
    const APPROVE: &str = "Approve once";
    const SPONSOR_ASKS: bool = true;

    fn request(mark: &str) -> String {
        order("shell", json!({ "command": format!("{} {mark}", Team::COUNTED) }))
    }

    async fn see_through(_team: &Team, asker: &Person) {
        asker.hears(Team::OUTPUT).await;
    }

    fn runs(team: &Team) -> usize {
        team.runs()
    }
}

macro_rules! kinds {
    ($($module:ident $kind:ident),*) => {$(
        mod $module {
            use super::Via;

            on_each_platform!(is_approved_across_a_restart_or_refused_with_a_reason, expires);

            async fn is_approved_across_a_restart_or_refused_with_a_reason(via: Via) {
                super::approve_and_refuse::<super::$kind>(via).await;
            }

            async fn expires(via: Via) {
                super::expire::<super::$kind>(via).await;
            }
        }
    )*};
}

kinds!(a_confirmation Confirmation, a_review Review);

/// The asker where they ask, and the sponsor where the card is due.
struct Scene {
    asker: Person,
    sponsor: Person,
}

impl Scene {
    /// With the sponsor in the room, and then not. A sponsor who asks is in no room only in their direct chat.
    fn both<K: Kind>(Team { sam, priya, .. }: &Team) -> [Self; 2] {
        let (shared, apart) = (sam.line.room("Ops", &[sam, priya]), sam.line.room("Sales", &[priya]));
        let askers =
            if K::SPONSOR_ASKS { [sam.at(&shared), sam.clone()] } else { [priya.at(&shared), priya.at(&apart)] };
        let [near, far] = askers;
        [Self { asker: near, sponsor: sam.at(&shared) }, Self { asker: far, sponsor: sam.clone() }]
    }

    async fn raise<K: Kind>(&self, team: &Team, mark: &str) -> Seen {
        self.asker.say(&K::request(mark)).await;
        let is_it = |seen: &Seen| seen.says(K::TITLE) && seen.says(mark);
        let card = self.sponsor.line.screen().any(&self.sponsor.spot, is_it).await;
        let in_room = self.sponsor.spot != team.sam.spot;
        let pings = Vec::from_iter(in_room.then(|| Ping::Person(team.sam.id.clone())));
        assert_eq!(card.earlier.first().unwrap_or(&card.look).pings, pings, "{card}");
        card
    }

    /// Only the one chat was ever shown the card.
    fn assert_shown_once<K: Kind>(&self, mark: &str) {
        let everything = self.sponsor.line.screen().everything();
        assert_eq!(everything.iter().filter(|seen| seen.says(K::TITLE) && seen.says(mark)).count(), 1);
    }
}

async fn approve_and_refuse<K: Kind>(via: Via) {
    let (mut team, _model) = start(K::plan(), via).await;
    for (number, scene) in Scene::both::<K>(&team).iter().enumerate() {
        let card = scene.raise::<K>(&team, &format!("refused{number}")).await;
        scene.sponsor.answer(&card, "no, not before Friday").await;
        assert!(scene.asker.hears("The sponsor refused").await.says("not before Friday"));
        assert!(scene.sponsor.sees_closed(&card).await.says("Refused"));
    }
    for (number, scene) in Scene::both::<K>(&team).iter().enumerate() {
        let approved = format!("approved{number}");
        let card = scene.raise::<K>(&team, &approved).await;
        // By then the card is known to have been sent, so the restart does not send it again.
        scene.sponsor.catches_up().await;
        team.program.audit("").await;
        team.program.restart().await;
        assert_eq!(K::runs(&team), number);

        scene.sponsor.tap(&card, K::APPROVE).await;
        K::see_through(&team, &scene.asker).await;
        let closed = scene.sponsor.sees_closed(&card).await;
        assert!(closed.says("Approved") && closed.buttons.is_empty() && closed.pings.is_empty(), "{closed}");
        assert_eq!(K::runs(&team), number + 1);
        scene.assert_shown_once::<K>(&approved);
    }
}

async fn expire<K: Kind>(via: Via) {
    let (team, _model) = start(K::plan().toml("timeouts.question = '300ms'"), via).await;
    for (number, scene) in Scene::both::<K>(&team).iter().enumerate() {
        let mark = format!("expired{number}");
        scene.raise::<K>(&team, &mark).await;
        scene.asker.hears("did not answer in time").await;
        let is_closed = |seen: &Seen| seen.says(&mark) && seen.says("Expired") && seen.buttons.is_empty();
        scene.sponsor.line.screen().any(&scene.sponsor.spot, is_closed).await;
    }
    assert_eq!(K::runs(&team), 0);
}
