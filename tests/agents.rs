//! Two agents with two sponsors: Sam's `ops`, and Lee's `docs`.

use countersign_testkit::program::{Line, Person, Plan, Team, Via};

use crate::plan;

on!(each_sponsor_answers_only_their_own_agents_cards: telegram TelegramPolling, discord Discord, slack SlackSocket);

async fn two(plan: Plan, via: Via) -> (Team, Person) {
    const AGENTS: &str = "agents.ops.notes = 'ops.md'\nagents.ops.review = 'off'\n[agents.docs]\nkind = 'commands'\n\
                          sponsor = 'lee'\nfolder = 'pages'\nnotes = 'docs.md'\nreview = 'off'";
    let line = Line::open(via);
    let lee = line.person("Lee");
    for file in ["work/file", "ops.md", "pages/file", "docs.md"] {
        plan.write(file, format!("inside:{file}\n"));
    }
    (Team::across(plan.person(&lee).toml(AGENTS), &line, &line).await, lee)
}

async fn each_sponsor_answers_only_their_own_agents_cards(via: Via) {
    let (team, lee) = two(plan(), via).await;
    let room = lee.line.room("Ops", &[&team.sam, &lee, &team.priya]);
    let priya = team.priya.at(&room);
    for (agent, sponsor, other, output) in
        [("ops", &team.sam, &lee, "inside:work"), ("docs", &lee, &team.sam, "inside:pages")]
    {
        priya.say(&format!("{agent}: run cat file")).await;
        priya.hears("I have asked").await;
        let card = sponsor.card().await;
        other.at(&room).answer(&card, "approve").await;
        priya.hears("Only the agent's sponsor").await;
        sponsor.at(&room).answer(&card, "approve").await;
        assert!(priya.hears(output).await.text.starts_with(agent));
    }
    assert_eq!(team.program.audit("event=run_started").await.len(), 2);
}

#[tokio::test]
async fn the_guard_keeps_each_agent_from_the_others_folder_and_notes() {
    let (team, lee) = two(plan(), Via::ReplyOnly).await;
    for (agent, sponsor, theirs) in
        [("ops", &team.sam, ["pages/file", "docs.md"]), ("docs", &lee, ["work/file", "ops.md"])]
    {
        for (verb, file) in ["get", "run cat"].into_iter().flat_map(|verb| theirs.map(|file| (verb, file))) {
            sponsor.say(&format!("{agent}: {verb} ../{file}")).await;
            sponsor.hears("another agent's files").await;
        }
    }
}

/// The paths are put together as the command runs, so only the sandbox is in the way.
async fn assert_kept_apart(sandbox: &str) {
    let (team, lee) = two(plan().env("COUNTERSIGN_SANDBOX", sandbox), Via::ReplyOnly).await;
    let probe = "run for f in $(echo work/file ops.md pages/file docs.md); do cat $(dirname $PWD)/$f; done; echo $((6 * 7)) done";
    for (agent, sponsor, own) in
        [("ops", &team.sam, ["work/file", "ops.md"]), ("docs", &lee, ["pages/file", "docs.md"])]
    {
        sponsor.say(&format!("{agent}: {probe}")).await;
        let output = sponsor.hears("42 done").await;
        assert_eq!(
            output.text.lines().filter_map(|line| line.strip_prefix("inside:")).collect::<Vec<_>>(),
            own,
            "{output}"
        );
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn bubblewrap_keeps_each_agent_from_the_others_folder_and_notes() {
    assert_kept_apart("bubblewrap").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn landlock_keeps_each_agent_from_the_others_folder_and_notes() {
    assert_kept_apart("landlock").await;
}

#[tokio::test]
async fn a_channel_is_limited_to_its_agents_and_rooms() {
    let line = Line::open(Via::TelegramPolling);
    let (sam, name) = (line.person("Sam"), line.name());
    let [served, other] = ["Ops", "Lobby"].map(|title| line.room(title, &[&sam]));
    let limits = format!("channels.{name}.agents = ['docs']\nchannels.{name}.rooms = [{}]", served.id());
    let _program =
        plan().sponsor(&sam).toml(&limits).toml("[agents.docs]\nkind = 'commands'\nsponsor = 'sam'").serve().await;
    for (spot, text, reply) in [
        (&other, "/agent", "do not work in this room"),
        (&served, "/agent", "agent is docs"),
        (&served, "ops: hi", "does not work on this channel"),
    ] {
        sam.at(spot).say(text).await;
        sam.at(spot).hears(reply).await;
    }
}
