//! A store that fails, and comes back.

use std::time::Duration;

use countersign_agent::Decision;
use countersign_channel::NotStored;
use countersign_core::audit::Filter;
use countersign_gateway::Gateway;
use countersign_types::ToolCall;

use crate::{
    disk::Failure,
    harness::{ADA, BEN, COUNTED_OUTPUT, CY, Site, TOKEN, bide, eventually},
    platform::Mood,
};

async fn fault(gateway: &Gateway) -> String {
    eventually("a fault in health", async || gateway.health().store_fault).await
}

async fn recovery(gateway: &Gateway) {
    eventually("health to recover", async || gateway.health().store_fault.is_none().then_some(())).await;
}

#[tokio::test]
async fn a_full_disk_refuses_messages_shows_in_health_and_passes_by_itself() {
    let (site, gateway) = Site::started().await;
    site.disk.memory.fail_commits(true);
    for text in ["shout lost", "shout again"] {
        assert_eq!(site.platform.offer(BEN, text).await, Err(NotStored));
    }
    assert!(fault(&gateway).await.contains("free some space"));
    assert!(gateway.admin().audit(Filter::default()).await.is_err());

    site.disk.memory.fail_commits(false);
    recovery(&gateway).await;
    assert_eq!(site.platform.offer(BEN, "shout again").await, Ok(()));
    assert_eq!(site.transcript(BEN).await, ["AGAIN"]);
}

#[tokio::test]
async fn an_outside_call_that_cannot_be_recorded_is_not_allowed() {
    let (site, gateway) = Site::started().await;
    let gate = gateway.gate_for(TOKEN).unwrap();
    let check = async || gate.check(ToolCall::read_file("notes.txt"), Some("one".into()), Duration::ZERO).await;
    site.disk.memory.fail_commits(true);
    for _ in 0..2 {
        assert!(matches!(check().await, Decision::Refuse(reason) if reason.contains("store")));
    }

    site.disk.memory.fail_commits(false);
    recovery(&gateway).await;
    assert_eq!(check().await, Decision::Allow);
}

#[tokio::test]
async fn a_failed_read_is_never_taken_for_an_absent_record() {
    let (site, gateway) = Site::started().await;
    site.platform.say(BEN, "shout once").await;
    site.platform.sees(BEN, "ONCE").await;
    site.disk.fail_reads(true);
    assert_eq!(site.platform.offer(BEN, "shout once").await, Err(NotStored));
    assert!(fault(&gateway).await.contains("a bad sector"));

    site.disk.fail_reads(false);
    site.transcript(BEN).await;
    assert_eq!(site.agent.heard(), ["shout once", "shout over"]);
}

#[tokio::test]
async fn what_was_acknowledged_waits_out_an_outage() {
    let (site, gateway) = Site::started().await;
    let approval = site.ask().await;
    site.platform.set_mood(CY, Mood::Stuck);
    for text in ["shout owed", "ponder", "shout queued"] {
        site.platform.say(CY, text).await;
    }
    site.agent.began(3).await;

    site.disk.memory.fail_commits(true);
    assert_eq!(site.platform.offer(ADA, &approval).await, Err(NotStored));
    // A second refusal comes only once the turns and sends have been called off.
    assert_eq!(site.platform.offer(ADA, &approval).await, Err(NotStored));
    site.platform.set_mood(CY, Mood::Willing);
    site.agent.end_pondering();
    bide().await;
    assert_eq!((site.runs(), site.platform.texts(CY)), (0, vec![]));

    site.disk.memory.fail_commits(false);
    recovery(&gateway).await;
    assert_eq!(site.transcript(CY).await, ["OWED", "Eureka", "QUEUED"]);
    site.platform.say(ADA, &approval).await;
    site.platform.sees(BEN, COUNTED_OUTPUT).await;
    assert_eq!(site.runs(), 1);
}

#[tokio::test]
async fn a_message_or_its_reply_comes_through_once_however_its_commit_fails() {
    for stored in ["shout hello", "HELLO"] {
        for failure in Failure::ALL {
            let (site, _gateway) = Site::started().await;
            let hold = site.disk.hold(stored);
            tokio::join!(site.platform.say(BEN, "shout hello"), async { hold.await.fail(failure) });
            assert_eq!(site.transcript(BEN).await, ["HELLO"], "{stored} {failure:?}");
        }
    }
}

#[tokio::test]
async fn an_approved_command_runs_at_most_once_however_a_commit_fails() {
    const UNKNOWN: &str = "will not be run again";
    let cases = [
        ("granted", Failure::BeforeWriting, 1, COUNTED_OUTPUT),
        ("granted", Failure::AfterWriting, 1, COUNTED_OUTPUT),
        ("run_started", Failure::BeforeWriting, 1, COUNTED_OUTPUT),
        ("run_started", Failure::AfterWriting, 0, UNKNOWN),
        (COUNTED_OUTPUT, Failure::BeforeWriting, 1, UNKNOWN),
        (COUNTED_OUTPUT, Failure::AfterWriting, 1, COUNTED_OUTPUT),
    ];
    for (stored, failure, runs, told) in cases {
        let (site, _gateway) = Site::started().await;
        let approval = site.ask().await;
        let hold = site.disk.hold(stored);
        tokio::join!(site.platform.say(ADA, &approval), async { hold.await.fail(failure) });
        site.platform.sees(BEN, told).await;
        site.transcript(BEN).await;
        assert_eq!(site.runs(), runs, "{stored} {failure:?}");
    }
}

#[tokio::test]
async fn a_store_that_cannot_be_written_at_the_start_is_an_error() {
    let site = Site::new();
    site.disk.memory.fail_commits(true);
    assert!(site.start().await.unwrap_err().to_string().contains("free some space"));
}
