//! The web chat, over HTTP.

use countersign_testkit::{
    model::{Answer, Api, Cue, ScriptedModel},
    oauth::GuardedApp,
    postgres::Postgres,
    program::{Line, Plan, Team, Via},
};
use reqwest::multipart::{Form, Part};

use super::{Tab, WEB_CHAT, find, printed_link, unpaired};
use crate::{
    model::{obedient, order},
    plan,
};

#[tokio::test]
async fn an_invited_teammates_command_is_approved_across_a_restart() {
    let mut program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    let priya = sam.invite("Priya").await;
    priya.say("own", &format!("run {}", Team::COUNTED)).await;
    let approve = sam.button("", "Approve once").await;
    priya.say("own", &approve).await;
    priya.sees("", "Only the agent's sponsor can answer").await;

    program.restart().await;
    let (sam, priya) = (sam.follow(&program), priya.follow(&program));
    sam.say("own", &approve).await;
    let hers = priya.sees("", Team::OUTPUT).await;
    assert!(hers.contains("I have asked") && !hers.contains("needs your permission"));
    let his = sam.sees("", "<strong>Approved</strong>").await;
    assert!(!his.contains("Approve once</button>") && !his.contains(Team::OUTPUT));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_web_chat_works_through_a_node_that_is_not_the_owner_and_outlasts_a_hand_over() {
    let database = Postgres::start();
    let mut owner = unpaired().on_postgres(&database.url()).serve().await;
    let other = owner.plan.clone().serve().await;
    let sam = Tab::on(&other).entering(&printed_link(&owner).await, &[("name", "Sam")]).await;
    let priya = sam.invite("Priya").await;
    priya.say("own", &format!("run {}", Team::COUNTED)).await;
    let approve = sam.button("", "Approve once").await;
    let pending = other.plan.run_with(&["pending", "--url", other.url()]).await;
    assert!(pending.printed.contains("tally"), "{pending:?}");

    owner.stop().await;
    other.health_when(|health| health["workspaces"]["acme"]["state"] == "serving").await;
    sam.say("own", &approve).await;
    priya.sees("", Team::OUTPUT).await;
}

#[tokio::test]
async fn the_demonstration_teammate_can_become_nobody_else() {
    let program = unpaired().serve().await;
    let admin = Tab::with_token(&program).await;
    admin.say("demo", program.prints("    /pair ").await.trim()).await;
    admin.sees("", "neither a sponsor nor linked").await;

    let priya = Tab::first(&program).await.invite("Priya").await;
    priya.say("own", "/link").await;
    admin.say("demo", &find("<code>(/pair [^<]+)", &priya.sees("", "other account").await)).await;
    admin.say("demo", "/link").await;
    admin.say("demo", "/whoami").await;
    let page = admin.sees("", "You are <code>Demo teammate</code> <code>web:demo</code>: teammate").await;
    assert_eq!(page.matches("neither a sponsor nor linked").count(), 3);

    let ended = unpaired().toml("people.priya.identities = ['web:demo']").run("check").await;
    assert!(ended.log.contains("it can be nobody's identity"), "{ended:?}");
}

#[tokio::test]
async fn no_other_channel_can_pass_for_the_web_chat() {
    for channel in
        ["channels.web = { kind = 'webhook', secret = 'long-enough-to-be-one' }", "channels.site.kind = 'web'"]
    {
        let ended = plan().toml(channel).toml("agents.ops.kind = 'commands'").run("check").await;
        assert!(ended.log.contains("the name `web` and the kind `web` go together"), "{ended:?}");
    }
}

#[tokio::test]
async fn a_sponsor_who_links_a_platform_gets_their_cards_there() {
    let phone = Line::open(Via::TelegramPolling).person("Sam");
    let program = unpaired().channel(&phone.line).serve().await;
    let sam = Tab::first(&program).await;
    sam.say("own", "/link").await;
    phone.say(&find("<code>(/pair [^<]+)", &sam.sees("", "other account").await)).await;
    phone.hears("is now linked").await;
    sam.say("demo", "run true").await;
    phone.hears("needs your permission").await;
    sam.get("").await.shows(200, "Your cards go to");
    let examined = program.plan.clone().flags(["--timeout=1h"]).run("doctor").await;
    assert!(examined.printed.contains("Sam can be written to at telegram:"), "{examined:?}");
}

#[tokio::test]
async fn files_go_both_ways_and_are_never_pages() {
    let program = unpaired().toml("limits.attachment = '1 KiB'").serve().await;
    let sam = Tab::first(&program).await;
    let form = |contents: String| {
        let part = Part::text(contents).file_name("a page.html").mime_str("text/html").unwrap();
        Form::new().text("message", "").part("file", part)
    };
    sam.send("own", form("x".repeat(1025))).await.shows(413, "over the limit of 1024 bytes");
    sam.send("own", form("<script>1</script>".into())).await.shows(303, "");
    let link = |page: &str| find(r#"href="/w/acme/(chat/own/files/[^"]+)""#, page);
    let page = sam.sees("", "what you attached").await;
    let uploaded = link(&page);
    assert_eq!(std::fs::read_to_string(find(">(/[^<]+a_page.html)<", &page)).unwrap(), "<script>1</script>");

    program.plan.write("work/drawing.svg", "<svg/>");
    sam.say("own", "get drawing.svg").await;
    let sent = link(&sam.sees("", "<bdi>drawing.svg").await);
    let priya = sam.invite("Priya").await;
    for (path, name, contents) in [(uploaded, "a%20page.html", "<script>1</script>"), (sent, "drawing.svg", "<svg/>")] {
        let file = sam.get(&path).await;
        assert_eq!((file.body.as_str(), file.header("content-type")), (contents, "application/octet-stream"));
        assert_eq!(file.header("content-disposition"), format!("attachment; filename*=UTF-8''{name}"));
        assert_eq!(file.header("x-content-type-options"), "nosniff");
        priya.get(&path).await.shows(404, "");
    }
}

#[tokio::test]
async fn a_reply_streams_into_one_message_and_its_markup_stays_text() {
    let cue = Cue::default();
    let given = cue.clone();
    let model =
        ScriptedModel::start(move |_| Answer::text("**Once** <img> [a](javascript:1) time").pausing_for(&given));
    let agent = "agents.ops = { kind = 'model', model = 'main', review = 'ask' }";
    let program = plan().toml(WEB_CHAT).toml(agent).toml(&model.toml(Api::Anthropic)).serve().await;
    let sam = Tab::first(&program).await;
    sam.say("own", "a story, please").await;
    sam.sees("", "<strong>Once</strong>").await;
    sam.sees("", "The agent is working").await;
    cue.give();
    let page = sam.sees("", "<strong>Once</strong> &lt;img&gt; a (<code>javascript:1</code>) time").await;
    assert_eq!(page.matches("Once").count(), 1);
}

#[tokio::test]
async fn the_link_that_connects_an_app_arrives_whole() {
    let (model, app) = (ScriptedModel::start(obedient), GuardedApp::start());
    let agent = "agents.ops = { kind = 'model', model = 'main', apps = ['wiki'] }";
    let plan = plan().toml(WEB_CHAT).toml(agent).toml(&format!("apps.wiki.url = '{}'", app.url()));
    let program = plan.toml(&model.toml(Api::Chat)).serve().await;
    let sam = Tab::first(&program).await;
    sam.say("own", &order("wiki__search", serde_json::json!({}))).await;
    sam.say("own", &sam.button("", "Connect").await).await;
    let link = find("(connect/[0-9a-zA-Z]+)", &sam.sees("", "sign in here").await);
    sam.get(&link).await.shows(200, "Connect wiki");
}

#[tokio::test]
async fn earlier_messages_are_a_page_away_and_no_secret_is_among_them() {
    let program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    sam.say("own", &format!("the first, {}", Plan::ADMIN_TOKEN)).await;
    sam.sees("", "lists the rest").await;
    for _ in 0..20 {
        sam.say("own", "/whoami").await;
    }
    sam.say("own", "/link").await;
    let page = sam.sees("", "other account").await;
    assert!(!page.contains("the first"));
    let earlier = sam.get(&find(r"(chat/own\?from=\d+)", &page)).await;
    earlier.shows(200, &format!("the first, {}", countersign_types::REDACTED));
}
