//! The real system calls. `kill -9` cannot show a missing sync, since the kernel keeps the pages.
//!
//! Only root can trace the program, which shields its memory from its own user.

use std::fs;

use countersign_testkit::{
    Fault, Op, eventually,
    program::{Plan, Team, Via},
};
use serde_json::json;

use crate::{
    apps::{TOKEN, call},
    plan,
};

const TRACED: &str = "trace=pwrite64,fdatasync,fsync,write,writev,sendto,sendmsg,execve";
const COMMAND: &str = "echo $((6 * 7))done";
// Each is one word, so that it looks the same in the store and in any encoding.
const IN_REPLY: &str = "lists";
const IN_CARD: &str = "permission";
const IN_RESULT: &str = "42done";

fn traced() -> Plan {
    plan().on_sled().wrapped_in([
        "strace",
        "-D",
        "-f",
        "-y",
        "--seccomp-bpf",
        "-s",
        "100000",
        "-o",
        "trace",
        "-e",
        TRACED,
    ])
}

/// The calls that the program makes from some moment on.
struct Trace<'a> {
    team: &'a Team,
    earlier: usize,
}

impl<'a> Trace<'a> {
    fn from_now(team: &'a Team) -> Self {
        Self { team, earlier: Self { team, earlier: 0 }.calls().len() }
    }

    fn calls(&self) -> Vec<String> {
        let trace = fs::read_to_string(self.team.program.plan.path("trace")).unwrap();
        trace.lines().skip(self.earlier).map(String::from).collect()
    }

    /// Checks that `stored` was written and synced before the first call with all of `deed` in it began.
    /// Returns how many syncs of any file came before that call.
    async fn syncs_before(&self, stored: &str, deed: [&str; 2]) -> usize {
        let find = async || {
            let mut calls = self.calls();
            calls.truncate(calls.iter().position(|call| deed.iter().all(|part| call.contains(part)))?);
            Some(calls)
        };
        let calls = eventually(find).await.unwrap_or_else(|| panic!("no call holds {deed:?}"));
        // A call that another thread's interrupts takes two lines, and its result is on the second.
        let ends_a_sync =
            |call: &&String| (call.contains("sync(") || call.contains("sync resumed>")) && call.ends_with("= 0");
        let written = calls.iter().skip_while(|call| !(call.contains("/store/db>") && call.contains(stored)));
        let mut syncing = written.skip_while(|call| !(call.contains("fdatasync(") && call.contains("/store/db>")));
        assert!(syncing.any(|call| ends_a_sync(&call)), "{deed:?} came before the sync of {stored:?}");
        calls.iter().filter(ends_a_sync).count()
    }

    async fn syncs_before_sending(&self, words: &str) -> usize {
        self.syncs_before(words, ["<socket:[", words]).await
    }

    async fn syncs_before_the_result(&self) -> usize {
        self.syncs_before("run_started", ["execve(", COMMAND]).await;
        self.syncs_before_sending(IN_RESULT).await
    }
}

/// A stall can add a sync, for a change that has waited too long for one, and can never take one away. So the order
/// of the calls must hold in every trial, and each count must be met in some trial.
async fn assert_budget<const N: usize>(budget: [usize; N], trial: impl AsyncFn() -> [usize; N]) {
    let mut fewest = [usize::MAX; N];
    for _ in 0..10 {
        let counts = trial().await;
        fewest = std::array::from_fn(|index| fewest[index].min(counts[index]));
        if fewest == budget {
            return;
        }
    }
    panic!("the fewest syncs were {fewest:?}, and the budget is {budget:?}");
}

async fn reply_card_and_result(via: Via) -> [usize; 3] {
    let team = Team::on(traced(), via).await;
    team.priya.catches_up().await;

    let trace = Trace::from_now(&team);
    team.priya.say("hello").await;
    team.priya.hears(IN_REPLY).await;
    let to_reply = trace.syncs_before_sending(IN_REPLY).await;

    team.program.audit("").await;
    let trace = Trace::from_now(&team);
    let card = team.ask(COMMAND).await;
    let to_card = trace.syncs_before_sending(IN_CARD).await;

    // The card's edit is held up, or the note that it was sent would be synced whenever the command is slow.
    team.sam.line.stage().faults.inject(Op::Send(team.sam.spot.place.clone()), Fault::Hang);
    team.program.audit("").await;
    let trace = Trace::from_now(&team);
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(IN_RESULT).await;
    [to_reply, to_card, trace.syncs_before_the_result().await]
}

#[tokio::test]
#[ignore = "needs strace and root"]
async fn on_a_platform_two_syncs_come_before_a_reply_or_a_card_and_three_before_a_result() {
    for via in Via::PLATFORMS {
        eprintln!("{via:?}");
        assert_budget([2, 2, 3], async || reply_card_and_result(via).await).await;
    }
}

#[tokio::test]
#[ignore = "needs strace and root"]
async fn on_a_webhook_two_syncs_come_before_a_reply_and_three_before_a_result() {
    assert_budget([2, 3], async || {
        let team = Team::on(traced(), Via::ReplyOnly).await;
        let hook = team.sam.line.hook();
        let trace = Trace::from_now(&team);
        hook.post(&json!({ "id": 1, "from": { "id": team.sam.id }, "text": "hello" })).await;
        let to_reply = trace.syncs_before_sending(IN_REPLY).await;

        let trace = Trace::from_now(&team);
        hook.post(&json!({ "id": 2, "from": { "id": team.sam.id }, "text": format!("run {COMMAND}") })).await;
        [to_reply, trace.syncs_before_the_result().await]
    })
    .await;
}

#[tokio::test]
#[ignore = "needs strace and root"]
async fn three_syncs_come_between_a_tap_and_a_confirmed_message() {
    assert_budget([3], async || {
        let team = Team::on(traced().toml(&format!("agents.ops.token = '{TOKEN}'")), Via::TelegramPolling).await;
        call(&team, "send_message", json!({ "to": team.priya.identity(), "text": IN_RESULT })).await;
        let card = team.sam.card().await;
        team.sam.catches_up().await;
        team.sam.line.stage().faults.inject(Op::Send(team.sam.spot.place.clone()), Fault::Hang);
        team.program.audit("").await;

        let trace = Trace::from_now(&team);
        team.sam.tap(&card, "Approve").await;
        team.priya.hears(IN_RESULT).await;
        [trace.syncs_before("run_started", ["SendMessage", "<socket:["]).await]
    })
    .await;
}
