//! What people see of a command while it runs, and afterwards.

use countersign_testkit::program::{Team, Via};

use crate::{SLOW, plan};

on_every_channel!(
    long_output_arrives_whole,
    any_bytes_can_be_shown,
    a_slow_command_holds_up_no_answer_and_can_be_stopped
);
on_every_platform!(output_pings_nobody, a_slow_command_shows_that_it_is_at_work);

async fn long_output_arrives_whole(via: Via) {
    let team = Team::on(plan(), via).await;
    for lines in [1_200, 50_000] {
        let earlier = team.sam.catches_up().await.len();
        team.sam.say(&format!("run seq {lines}")).await;
        let last = format!("\n{lines}");
        team.sam.reads(|seen| seen.says(&last) || !seen.files.is_empty()).await;

        let pieces = team.sam.catches_up().await.split_off(earlier);
        let file = pieces.iter().find_map(|piece| piece.files.first());
        let shown = file.map_or_else(
            || pieces.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join("\n"),
            |file| String::from_utf8(file.bytes.to_vec()).unwrap(),
        );
        assert!(shown.lines().filter_map(|line| line.parse::<u32>().ok()).eq(1..=lines), "{shown:.500}");
    }
}

async fn any_bytes_can_be_shown(via: Via) {
    let team = Team::on(plan(), via).await;
    team.sam.say(r"run printf 'caf\303\251 \377 <b>*a*</b> \140\140\140 &amp; end'; exit 3").await;
    let output = team.sam.hears("café").await;
    assert!(["\u{FFFD} <b>*a*</b>", "&amp; end", "The command exited"].iter().all(|it| output.says(it)), "{output}");
}

async fn output_pings_nobody(via: Via) {
    let team = Team::on(plan(), via).await;
    let pings =
        format!("@everyone @here <!channel> <@&123456789012345678> <@{}> @someone https://example.com", team.sam.id);
    team.program.plan.write("work/pings", format!("{pings}\n```\n{pings}"));
    let in_room = team.priya.at(&team.priya.line.room("general", &[&team.sam, &team.priya]));
    let card = team.ask_as(&in_room, "cat pings # @everyone").await;
    team.sam.tap(&card, "Approve once").await;
    in_room.hears("everyone").await;
    team.sam.sees_closed(&card).await;
    for seen in in_room.line.screen().everything() {
        assert!(seen.pings.is_empty() && seen.previews.is_empty(), "{seen:?}");
    }
}

async fn a_slow_command_shows_that_it_is_at_work(via: Via) {
    let team = Team::on(plan(), via).await;
    team.sam.say(&format!("run {SLOW}; {}", Team::COUNTED)).await;
    team.sam.line.screen().work_shown(&team.sam.spot, 1).await;
    assert_eq!(team.runs(), 0);
    team.program.plan.write("work/go", "");
    team.sam.hears(Team::OUTPUT).await;
}

async fn a_slow_command_holds_up_no_answer_and_can_be_stopped(via: Via) {
    let team = Team::on(plan(), via).await;
    team.sam.say(&format!("run {SLOW}; echo slow >> tally")).await;
    team.wait_for_file("started").await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;

    team.sam.say("stop").await;
    team.sam.hears("Stopped.").await;
    team.sam.say("run echo $((1 + 1)) later").await;
    team.sam.hears("2 later").await;
    assert_eq!(team.runs(), 1);
}

#[tokio::test]
async fn a_commands_end_and_its_limits_are_told() {
    let team = Team::on(plan().toml("limits.output = '1 KiB'"), Via::ReplyOnly).await;
    for (message, reply) in [
        ("run true", "The command printed nothing"),
        ("run seq 10000", "of output was past the limit"),
        ("run cat; echo $((1 + 1)) later", "2 later"),
        ("what can you do?", "Send `run` and a command"),
    ] {
        team.sam.say(message).await;
        let seen = team.sam.reads(|_| true).await;
        assert!(seen.says(reply), "{message}: {seen}");
    }
}
