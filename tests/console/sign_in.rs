//! Who gets in, and what guards each route.

use countersign_testkit::program::{Line, Plan, Via};

use super::{Page, Tab, find, printed_link, unpaired};
use crate::plan;

const PAGES: [&str; 9] =
    ["questions", "people", "rules", "tasks", "channels", "usage", "audit", "audit?export=csv", "audit/verify"];
const FORMS: [&str; 9] = [
    "questions",
    "link",
    "people",
    "invitations",
    "invitations/withdraw",
    "sessions/end",
    "rules/revoke",
    "tasks/cancel",
    "routines",
];

#[tokio::test]
async fn every_route_needs_a_sign_in_and_the_console_an_admins() {
    let program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    let forger = Tab { cookie: "countersign=00".into(), ..Tab::on(&program) };
    for (tab, status) in [(&Tab::on(&program), 401), (&forger, 401), (&sam.invite("Priya").await, 403)] {
        for path in PAGES.into_iter().chain(["audit/requests/1", "chat/demo", "chat/demo/files/1/0"]) {
            assert_eq!(tab.get(path).await.status, status, "{path}");
        }
        for path in FORMS.into_iter().chain(["chat/demo"]) {
            assert_eq!(tab.post(path, &[]).await.status, status, "{path}");
        }
    }
    for path in ["", "live?seen=0", "chat/own", "chat/own/files/1/0"] {
        forger.get(path).await.shows(401, "Admin token");
    }
    forger.post("chat/own", &[]).await.shows(401, "");
    forger.post("hooks/web", &[]).await.shows(404, "");
    for path in PAGES {
        let page = sam.get(path).await;
        assert_eq!((page.status, page.header("cache-control")), (200, "no-store"), "{path}");
        assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
    }
}

#[tokio::test]
async fn a_form_from_another_site_does_nothing() {
    let program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    let from = |name: &'static str, value: &str| Page::of(sam.bare_post("sign-out").header(name, value));
    for (name, value) in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "http://elsewhere.example"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("referer", program.url()),
    ] {
        from(name, value).await.shows(403, "did not come from this console");
    }
    sam.get("").await.shows(200, "Sponsor");
    from("origin", program.url()).await.shows(303, "");
    sam.get("").await.shows(401, "");
}

#[tokio::test]
async fn the_printed_link_survives_a_preview_works_once_and_voids_the_code() {
    let eve = Line::open(Via::ReplyOnly).person("Eve");
    let program = unpaired().channel(&eve.line).serve().await;
    let (link, code) = (printed_link(&program).await, program.prints("    /pair ").await);
    assert!(program.printed().find("/join/") < program.printed().find("/pair"));
    Tab::on(&program).get(&link).await.shows(200, "Become the sponsor");
    Tab::first(&program).await.get("people").await.shows(200, "Sponsor of ops");
    Tab::on(&program).post(&link, &[]).await.shows(410, "no longer works");
    eve.say(code.trim()).await;
    eve.hears("That code is wrong").await;
}

#[tokio::test]
async fn the_code_voids_the_printed_link() {
    let sam = Line::open(Via::ReplyOnly).person("Sam");
    let program = unpaired().channel(&sam.line).serve().await;
    sam.say(program.prints("    /pair ").await.trim()).await;
    sam.hears("You are now the sponsor").await;
    Tab::on(&program).post(&printed_link(&program).await, &[]).await.shows(410, "no longer works");
}

#[tokio::test]
async fn once_there_is_a_sponsor_no_link_goes_into_a_log() {
    let mut program = unpaired().serve().await;
    Tab::first(&program).await.post("sign-out", &[]).await.shows(303, "");
    program.restart().await;
    program.prints(&format!("give the admin token at {}/w/acme/", program.url())).await;
    assert!(!program.printed().contains("/join/"));
    Tab::with_token(&program).await.get("questions").await.shows(200, "countersign people set-sponsor web:");
}

#[tokio::test]
async fn a_token_that_could_be_guessed_is_refused() {
    let ended = unpaired().env("COUNTERSIGN_ADMIN_TOKEN", "hunter2").run("serve").await;
    assert!(!ended.status.success() && ended.log.contains("at least 16 characters"), "{ended:?}");
}

#[tokio::test]
async fn a_session_survives_a_restart_until_it_is_ended_and_no_secret_is_kept() {
    let mut program = unpaired().on_sled().env("COUNTERSIGN_LOG", "debug").serve().await;
    let link = printed_link(&program).await;
    let sam = Tab::on(&program).entering(&link, &[("name", Plan::ADMIN_TOKEN)]).await;
    let (priya, unused) = (sam.invite("Priya").await, sam.invitation().await);
    program.restart().await;
    let (sam, priya) = (sam.follow(&program), priya.follow(&program));
    priya.get("").await.shows(200, "Priya");

    let people = sam.get("people").await.body;
    let id = |label| find(&format!(r#"value="([0-9a-f]{{64}})"[^<>]*>{label}<"#), &people);
    sam.post("sessions/end", &[("id", &id("Sign out"))]).await.shows(303, "");
    priya.get("").await.shows(401, "");
    sam.post("invitations/withdraw", &[("id", &id("Withdraw"))]).await.shows(303, "");
    Tab::on(&program).get(&unused).await.shows(410, "");

    let stored = std::fs::read(program.plan.path("data/acme/store/db")).unwrap();
    let kept = program.log() + &String::from_utf8_lossy(&stored);
    assert!(kept.contains("Priya") && !kept.contains(Plan::ADMIN_TOKEN));
    for holder in [&sam.cookie, &unused, &link] {
        assert!(!kept.contains(&find("([0-9a-f]{32})", holder)));
    }
}

#[tokio::test]
async fn an_invitation_needs_a_name_and_never_replaces_a_sign_in() {
    let program = unpaired().serve().await;
    let sam = Tab::first(&program).await;
    let link = sam.invitation().await;
    sam.post(&link, &[("name", "Sam")]).await.shows(422, "already signed in");
    Tab::on(&program).post(&link, &[("name", " \u{200B}")]).await.shows(422, "Your name: ");
    Tab::on(&program).entering(&link, &[("name", "Priya")]).await.get("").await.shows(200, "Teammate");
    Tab::on(&program).post(&link, &[("name", "Eve")]).await.shows(410, "");
}

#[tokio::test]
async fn guesses_at_the_token_are_limited_and_links_still_work() {
    let program = unpaired().serve().await;
    let tab = Tab::on(&program);
    for _ in 0..10 {
        let page = tab.post("sign-in", &[("name", "Kept"), ("token", "a-wrong-guess")]).await;
        page.shows(401, "Admin token: that is not it");
        assert!(page.body.contains(r#"value="Kept""#) && !page.body.contains("a-wrong-guess"));
    }
    tab.post("sign-in", &[("token", Plan::ADMIN_TOKEN)]).await.shows(429, "too many wrong tries");
    Tab::first(&program).await;
}

#[tokio::test]
async fn links_and_cookies_follow_the_public_url() {
    for (url, path, secure) in [("http://box.example", "", ""), ("https://box.example/bot", "/bot", " Secure;")] {
        let program = unpaired().env("COUNTERSIGN_PUBLIC_URL", url).serve().await;
        program.prints(&format!("{url}/w/acme/join/")).await;
        let page = Tab::on(&program).post(&printed_link(&program).await, &[]).await;
        let attributes = format!("; HttpOnly; SameSite=Lax;{secure} Path={path}/w/acme/;");
        assert!(page.header("set-cookie").contains(&attributes), "{page:?}");
        assert_eq!(page.header("location"), format!("{path}/w/acme/"));
    }
}

#[tokio::test]
async fn each_workspace_has_its_own_sign_in_and_the_lobby_names_none() {
    let plan = plan().flags(["--config", "teams"]);
    for name in ["acme", "zoë"] {
        plan.write(&format!("teams/{name}.toml"), "channels.web.kind = 'web'\nagents.ops.kind = 'commands'");
    }
    let program = plan.serve().await;
    let sam = Tab::with_token(&program).await;
    sam.get("").await.shows(200, r#"href="/w/zo%C3%AB/""#);
    sam.get("../zoë/").await.shows(401, "Sign in to zoë");
    let lobby = sam.get("../../?workspace=acne").await;
    lobby.shows(200, r#"value="acne""#);
    assert!(!lobby.body.contains("acme"));
    assert_eq!(sam.get("../../?workspace=Acme").await.header("location"), "/w/acme/");
}
