//! A disk that is really full.

use std::{fs, io::ErrorKind, path::PathBuf, process::Stdio};

use countersign_testkit::{
    eventually,
    program::{Line, Plan, Team, Via},
};
use tokio::{
    io::AsyncReadExt,
    process::{Child, Command},
};

use super::errand::Errand;
use crate::plan;

const BYTES: usize = 8 << 20;
const FULL: &str = "the disk that holds the store is full; free some space";

/// A tmpfs over the data folder, in a mount namespace that ends with the test.
struct SmallDisk {
    _keeper: Child,
    filler: PathBuf,
}

impl SmallDisk {
    async fn under(plan: Plan) -> (Self, Plan) {
        let script = format!("mkdir data && mount -t tmpfs -o size={BYTES} tmpfs data && echo && read -r _");
        let mut keeper = Command::new("unshare");
        keeper.args(["--mount", "sh", "-c", &script]).current_dir(plan.path(""));
        let mut keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        keeper.stdout.as_mut().unwrap().read_u8().await.expect("a tmpfs cannot be mounted");
        let pid = keeper.id().unwrap().to_string();
        let disk = Self { _keeper: keeper, filler: format!("/proc/{pid}/cwd/data/filler").into() };
        (disk, plan.on_sled().wrapped_in(["nsenter", "--target", &pid, "--mount", "--wd"]))
    }

    fn fill(&self) {
        assert_eq!(fs::write(&self.filler, vec![1; BYTES + 1]).unwrap_err().kind(), ErrorKind::StorageFull);
    }

    fn free(&self) {
        fs::remove_file(&self.filler).unwrap();
    }
}

#[tokio::test]
#[ignore = "needs root"]
async fn a_full_disk_is_reported_and_passes_with_nothing_acknowledged_lost() {
    let (disk, plan) = SmallDisk::under(plan()).await;
    let team = Team::across(plan, &Line::open(Via::ReplyOnly), &Line::open(Via::TelegramPolling)).await;
    let card = team.ask("echo $((6 * 7)) approved").await;
    disk.fill();

    // The last page of the store's file may still have room.
    let mut acknowledged = Vec::new();
    let refused = loop {
        let errand = Errand::in_own_room(acknowledged.len(), &team.sam);
        match errand.post().await.unwrap() {
            answer if answer.status == 503 => break errand,
            answer => acknowledged.push((answer, errand)),
        }
        assert!(acknowledged.len() < 100, "a full disk takes everything");
    };
    team.program.logs(FULL).await;
    team.program.health_when(|health| health["ready"] == false && health.to_string().contains(FULL)).await;
    let unready = async || (team.program.get("/readyz", None).await.status == 503).then_some(());
    eventually(unready).await.expect("the gateway says that it is ready");
    assert_eq!(team.program.get("/healthz", None).await.status, 200);
    assert_eq!(refused.runs(&team), 0);
    team.priya.say("hello").await;

    disk.free();
    let retried = eventually(async || refused.post().await.filter(|answer| answer.status != 503)).await;
    acknowledged.push((retried.expect("the gateway does not recover"), refused));
    for (answer, errand) in acknowledged {
        errand.assert_ran_as_told(&team, &errand.outcome_after(&answer).await);
    }
    assert_eq!(team.program.get("/readyz", None).await.status, 200);
    team.priya.hears("lists the rest").await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears("42 approved").await;
}

#[tokio::test]
#[ignore = "needs root"]
async fn a_start_on_a_full_disk_says_so_and_harms_nothing() {
    let (disk, plan) = SmallDisk::under(plan()).await;
    let line = Line::open(Via::TelegramPolling);
    let (sam, priya) = (line.person("Sam"), line.person("Priya"));
    let plan = plan.sponsor(&sam).person(&priya);
    let assert_refused = async |plan: &Plan| {
        disk.fill();
        let ended = plan.run("serve").await;
        assert!(ended.status.code() == Some(1) && ended.log.contains(FULL), "{ended:?}");
        disk.free();
    };
    assert_refused(&plan).await;

    let mut team = Team { program: plan.serve().await, sam, priya };
    let card = team.ask(Team::COUNTED).await;
    team.program.kill().await;
    assert_refused(&team.program.plan).await;
    team.program.restart().await;
    team.sam.tap(&card, "Approve once").await;
    team.priya.hears(Team::OUTPUT).await;
}
