//! Payloads that were recorded from the real Discord.

use countersign_testkit::{Spot, specs};
use countersign_types::{Incoming, Place, Sender};

use crate::connected;

#[tokio::test]
#[ignore = "needs COUNTERSIGN_SPECS"]
async fn every_recorded_event_has_its_expected_result() {
    let (discord, rig) = connected().await;
    let room = Spot::from(Place::Room("1457510428359004343".into()));
    let thread = room.in_thread("1457536551830421524");
    let heard = |spot, dedup: &str, text| Incoming {
        dedup: Some(dedup.into()),
        id: Some(dedup.into()),
        ..Incoming::new(rig.chat(spot), Sender::new("1000000000000000100".into(), "Test User"), text)
    };
    let mut recorded = specs::load_all("discord/events");
    let (bystander, direct) = rig.person("Priya");
    let mut so_far = 0;
    for (name, expected) in [
        ("mention", Some(heard(&room, "1457536551830421524", "Hey"))),
        ("thread-create", None),
        ("own-message-echo", None),
        ("tap", Some(Incoming { id: None, ..heard(&thread, "1457536583141163186", "hello") })),
        ("thread-message", Some(Incoming { addressed: false, ..heard(&thread, "1457536593454825552", "Hey") })),
        ("reaction", None),
    ] {
        let frame = recorded.remove(name).unwrap();
        discord.dispatch(frame["t"].as_str().unwrap(), frame["d"].clone());
        let new = rig.settled(&bystander, &direct).await.split_off(so_far);
        assert_eq!(new, Vec::from_iter(expected), "{name}");
        so_far += new.len();
    }
    assert!(recorded.is_empty(), "no result is expected for {:?}", recorded.keys());
}
