//! Pictures and voice notes in, and files out.

use countersign_testkit::model::{Answer, Api, KEY, Request, ScriptedModel};
use serde_json::json;

use super::{exchange, last, obedient, order, scripted, start};
use crate::{outcomes, plan};

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n a cat";

on_every_api!(a_picture_is_shown_for_one_turn_and_again_when_it_is_read);

fn pictures(request: &Request) -> Vec<&[u8]> {
    request.messages.iter().flat_map(|message| &message.pictures).map(|picture| &picture.bytes[..]).collect()
}

async fn a_picture_is_shown_for_one_turn_and_again_when_it_is_read(api: Api) {
    let (team, model) = start(plan(), api).await;
    team.priya.attach("what is this?", "cat.png", PICTURE).await;
    let reply = team.priya.hears("Heard").await;
    assert_eq!(pictures(&last(&model)), [PICTURE]);
    exchange(&team.priya, "thanks", "thanks").await;
    assert!(pictures(&last(&model)).is_empty());

    let path = reply.text.lines().find(|line| line.ends_with("cat.png")).unwrap();
    exchange(&team.priya, &order("read_file", json!({ "path": path })), "is a picture").await;
    assert_eq!(pictures(&last(&model)), [PICTURE]);
}

#[tokio::test]
async fn a_picture_that_cannot_be_shown_is_left_out_with_the_reason() {
    let blind = |request: &Request| {
        if pictures(request).is_empty() { obedient(request) } else { Answer::error(400, "images are not supported") }
    };
    let (team, _model) = scripted(plan(), Api::Chat, blind).await;
    team.priya.attach("look", "huge.png", &[PICTURE, &vec![0; 4_000_000]].concat()).await;
    assert!(team.priya.hears("Heard").await.says("A picture can be at most 3.75 MB"));
    team.priya.attach("look", "cat.png", PICTURE).await;
    assert!(team.priya.hears("Heard").await.says("would not look at the pictures"));
}

#[tokio::test]
async fn a_voice_note_is_a_transcript_and_never_an_answer() {
    let ears = ScriptedModel::start(obedient);
    let url = ears.base_url(Api::Chat);
    let plan = plan()
        .toml(&format!("models.ears = {{ api = 'openai', name = 'whisper', base_url = '{url}', key = '{KEY}' }}"))
        .toml("agents.ops.transcribe_model = 'ears'");
    let (team, model) = start(plan, Api::Gemini).await;
    team.priya.say(&super::shell("true")).await;
    let card = team.sam.card().await;

    team.sam.attach("", "voice.ogg", format!("{} approve", card.question()).as_bytes()).await;
    team.sam.hears("transcript of voice.ogg").await;
    assert!(model.requests().iter().any(|request| request.holds(" approve\n")));
    assert!(outcomes(&team).await.is_empty());

    team.sam.attach("", "noise.ogg", b"\xff\xfe").await;
    assert!(team.sam.hears("Heard").await.says("I could not listen to"));
}

#[tokio::test]
async fn without_a_model_to_transcribe_it_a_voice_note_gets_the_reason() {
    let (team, _model) = start(plan(), Api::Chat).await;
    team.priya.attach("", "voice.ogg", b"hello").await;
    team.priya.hears("No model is set up to transcribe").await;
}

#[tokio::test]
async fn a_reply_carries_only_files_that_the_speaker_may_read() {
    let plan = plan();
    plan.write("work/shared/menu.txt", "soup");
    plan.write("work/diary.txt", "dear diary");
    let (team, _model) = start(plan, Api::Chat).await;
    let attach = |path: &str| order("attach_file", json!({ "path": path }));
    let reply = exchange(&team.priya, &attach("shared/menu.txt"), "will go with your reply").await;
    assert_eq!((reply.files[0].name.as_str(), &reply.files[0].bytes[..]), ("menu.txt", &b"soup"[..]));
    assert!(exchange(&team.priya, &attach("diary.txt"), "cannot be done").await.files.is_empty());
    assert_eq!(exchange(&team.sam, &attach("diary.txt"), "Result").await.files.len(), 1);
}
