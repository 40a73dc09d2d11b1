//! Starting with no file, or with no sponsor.

use std::net::TcpListener;

use countersign_testkit::program::{Line, Program, Team, Via};
use tokio::process::Command;

use crate::plan;

on_every_channel!(the_printed_code_makes_a_sponsor_for_good);

#[tokio::test]
#[ignore = "needs curl"]
async fn the_demonstrations_lines_take_a_command_through_its_approval() {
    let program = plan().without_env("COUNTERSIGN_DATA_DIR").serve().await;
    let printed = program.printed();
    assert!(printed.starts_with("To sign in"), "{printed}");
    let lines: Vec<_> = printed.lines().filter(|line| line.starts_with("    ") && !line.contains("/join/")).collect();
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).args(["-ec", &lines.join("\n")]);
    let output = shell.output().await.unwrap();
    assert!(output.status.success(), "{output:?}");

    let shown = String::from_utf8(output.stdout).unwrap();
    let steps = ["I have asked", "needs your permission", "Approved", "Filesystem"].map(|words| shown.find(words));
    assert!(steps[0].is_some() && steps.is_sorted(), "{shown}");
}

#[tokio::test]
async fn the_demonstration_is_refused_off_loopback_before_anything_is_bound() {
    // While this port is taken, a program that got as far as binding would give another error.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let plan = plan().flags(["--listen", &format!("0.0.0.0:{}", taken.local_addr().unwrap().port())]);
    let ended = plan.run("serve").await;
    assert!(!ended.status.success() && ended.log.contains("the demonstration runs only on loopback"), "{ended:?}");
    assert!(ended.printed.is_empty() && !plan.path("data").exists());
}

#[tokio::test]
async fn each_platforms_usual_variables_make_a_workspace() {
    let telegram = [("TELEGRAM_BOT_TOKEN", "123456:made-up-token")];
    let discord = [("DISCORD_BOT_TOKEN", "made.up.token")];
    let slack = [("SLACK_BOT_TOKEN", "xoxb-made-up"), ("SLACK_APP_TOKEN", "xapp-made-up")];
    let all = [&telegram[..], &discord, &slack].concat();
    for (variables, said) in [
        (&telegram[..], "default is valid (people: 0, channels: 2, agents: 1)"),
        (&discord, "default is valid (people: 0, channels: 2, agents: 1)"),
        (&slack, "default is valid (people: 0, channels: 2, agents: 1)"),
        (&all, "default is valid (people: 0, channels: 4, agents: 1)"),
        (&slack[..1], "the variable SLACK_APP_TOKEN is not set"),
        (&[("TELEGRAM_BOT_TOKEN", "")], "the variable TELEGRAM_BOT_TOKEN is empty"),
        (&[("TELEGRAM_BOT_TOKEN", "made-up")], "this cannot be a bot's token"),
        (&[], "there is nothing to check"),
    ] {
        let ended = variables.iter().fold(plan(), |plan, (name, value)| plan.env(name, value)).run("check").await;
        assert_eq!(ended.status.success(), said.contains("is valid"), "{ended:?}");
        assert!(ended.printed.contains(said) || ended.log.contains(said), "{ended:?}");
    }
}

async fn pairing_order(program: &Program) -> String {
    program.prints("    /pair ").await.trim().replace('/', "!")
}

async fn the_printed_code_makes_a_sponsor_for_good(via: Via) {
    let line = Line::open(via);
    let (sam, priya, eve) = (line.person("Sam"), line.person("Priya"), line.person("Eve"));
    let plan = plan().person(&priya).toml("agents.ops = { kind = 'commands', folder = 'work' }");
    let mut team = Team { program: plan.serve().await, sam, priya };
    let order = pairing_order(&team.program).await;
    team.sam.say("run true").await;
    team.sam.hears("This bot has no sponsor yet").await;
    team.sam.say("!pair 0000-0000").await;
    team.sam.hears("That code is wrong").await;
    team.sam.say(&order).await;
    team.sam.hears("You are now the sponsor").await;
    eve.say(&order).await;
    eve.hears("That code is wrong").await;

    team.program.restart().await;
    let card = team.ask(Team::COUNTED).await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
    assert!(!team.program.printed().contains("/pair"));
}
