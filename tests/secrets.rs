//! The gateway's own secrets reach no chat, record or log.

use countersign_testkit::program::{Person, Plan, Team, Via};

use crate::plan;

on_every_channel!(a_secret_goes_no_further_when_pasted_or_printed);

const SECRET: &str = "a-secret-from-the-environment";

async fn a_secret_goes_no_further_when_pasted_or_printed(via: Via) {
    let plan = plan().toml("channels.other = { kind = 'webhook', secret = { env = 'OTHER_SECRET' } }");
    let mut team = Team::on(plan.env("OTHER_SECRET", SECRET).env("COUNTERSIGN_LOG", "trace"), via).await;
    let line = team.sam.line.clone();
    let settings: toml::Table = std::fs::read_to_string(team.program.plan.path("acme.toml")).unwrap().parse().unwrap();
    let own = settings["channels"][line.name()].as_table().unwrap();
    let own = own.iter().filter(|(key, _)| key.contains("token") || key.contains("secret"));
    let secrets: Vec<_> = own.map(|(_, value)| value.as_str().unwrap()).chain([SECRET, Plan::ADMIN_TOKEN]).collect();
    let all = secrets.join(" ");

    team.priya.say(&format!("run echo {all}")).await;
    team.priya.hears("it holds one of the gateway's own secrets").await;
    let card = team.ask("true").await;
    team.sam.answer(&card, &format!("no, use {all}")).await;
    team.priya.hears("use [gateway secret]").await;
    team.priya.attach("", SECRET, b"named after it").await;
    team.priya.hears("what you attached").await;
    let id = line.emulator().map_or_else(|| "eve".into(), |emulator| emulator.person(SECRET));
    Person::new(&line, id, SECRET).say("hello").await;
    team.sam.hears("has not been admitted").await;

    team.program.plan.write("work/leak", &all);
    team.sam.say("run env; cat leak").await;
    assert!(!team.sam.hears("[gateway secret]").await.says("OTHER_SECRET"));
    team.sam.say("get leak").await;
    assert!(team.sam.reads(|seen| !seen.files.is_empty()).await.files[0].bytes.starts_with(b"[gateway secret]"));

    let (audit, health) = (team.program.audit("").await, team.program.health().await);
    let ended = team.program.stop().await;
    let told = format!("{:?}\n{audit:?}\n{health}\n{ended:?}", line.screen().everything());
    for secret in secrets {
        assert!(!told.contains(secret), "{secret} escaped:\n{told}");
    }
}
