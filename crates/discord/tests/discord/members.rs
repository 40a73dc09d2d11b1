//! Who is on the team, and who can see a chat.

use std::time::Duration;

use countersign_testkit::{Emulator, Fault, Op, Spot, Standing, conformance::samples::open_card};
use countersign_types::Membership::{No, Unknown, Yes};

use crate::{connected, long_downtime, pass, restart, unstarted};

#[tokio::test]
async fn only_full_members_of_the_named_server_are_on_the_team() {
    let (discord, mut rig) = unstarted();
    rig.site.admits_members = true;
    restart(&mut rig).await;
    let people = [
        (discord.person("Priya"), Yes),
        (discord.account("Guest", Standing::Outsider), No),
        (discord.newcomer("Newcomer"), No),
    ];
    let room = discord.room("Ops", &people.each_ref().map(|(user, _)| user));
    rig.sent(&rig.delivery(&room, open_card("Priya", "df -h"))).await;
    let card = discord.screen().next_card(&room).await;
    for (user, expected) in &people {
        for spot in [&room, &Spot::direct(user)] {
            assert_eq!(rig.hear(user, spot, "hello").await.sender.team_member, *expected, "in {spot}");
        }
        discord.tap(user, &card, "Deny");
        assert_eq!(rig.inbox.next().await.sender.team_member, *expected);
    }
    let stranger = discord.stranger("Stranger");
    assert_eq!(rig.hear(&stranger, &Spot::direct(&stranger), "hello").await.sender.team_member, No);

    // History does not say who is a member.
    long_downtime(&discord, &mut rig);
    for (user, _) in &people {
        discord.say(user, &room, "missed");
    }
    restart(&mut rig).await;
    for (_, expected) in people {
        assert_eq!(rig.inbox.next().await.sender.team_member, expected);
    }
}

#[tokio::test]
async fn membership_of_some_other_server_counts_for_nothing() {
    let (discord, mut rig) = unstarted();
    rig.site.admits_members = true;
    rig.settings.insert("server".into(), "42".into());
    restart(&mut rig).await;
    let (priya, _) = rig.person("Priya");
    assert_eq!(rig.hear(&priya, &discord.room("Ops", &[&priya]), "hello").await.sender.team_member, Unknown);
}

#[tokio::test]
async fn a_failed_look_up_is_not_remembered_and_a_good_one_not_for_long() {
    let (discord, mut rig) = unstarted();
    rig.site.admits_members = true;
    restart(&mut rig).await;
    let (priya, direct) = rig.person("Priya");
    let standing = async || rig.hear(&priya, &direct, "hello").await.sender.team_member;
    discord.stage().faults.inject(Op::Membership, Fault::ServerError);
    assert_eq!((standing().await, standing().await), (Unknown, Yes));
    discord.leave_server(&priya);
    pass(Duration::from_secs(61)).await;
    assert_eq!(standing().await, No);
}

#[tokio::test]
async fn nobody_is_looked_up_where_members_are_not_admitted() {
    let (discord, rig) = connected().await;
    let (priya, _) = rig.person("Priya");
    assert_eq!(rig.hear(&priya, &discord.room("Ops", &[&priya]), "hello").await.sender.team_member, Unknown);
}

#[tokio::test]
async fn a_private_thread_is_seen_only_by_those_who_were_added() {
    let (discord, rig) = connected().await;
    let (priya, sam, gone) = (discord.person("Priya"), discord.person("Sam"), discord.person("Gone"));
    let thread = discord.private_thread(&discord.room("Ops", &[&priya, &sam, &gone]), &[&priya, &gone]);
    discord.leave_server(&gone);
    for (user, expected) in [(priya, Yes), (sam, No), (gone, No), ("@sam".into(), Unknown)] {
        assert_eq!(rig.channel().membership(&rig.chat(&thread), &user).await, expected, "{user}");
    }
}

#[tokio::test]
async fn a_voice_channels_chat_is_not_seen_by_those_who_cannot_join_it() {
    let (discord, rig) = connected().await;
    let priya = discord.person("Priya");
    let room = discord.room("Standup", &[&priya]);
    discord.make_voice(&room);
    assert_eq!(rig.channel().membership(&rig.chat(&room), &priya).await, No);
}
