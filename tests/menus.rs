//! The platforms' own menus of commands.

use countersign_testkit::{
    eventually,
    program::{Team, Via},
};

use crate::plan;

on!(the_menu_has_just_the_commands_that_help_lists: telegram TelegramPolling, discord Discord);

async fn the_menu_has_just_the_commands_that_help_lists(via: Via) {
    let team = Team::on(plan(), via).await;
    team.sam.say("/help").await;
    let help = team.sam.hears("/whoami").await;
    let listed: Vec<_> = help.text.lines().filter_map(|line| line.strip_prefix('/')?.split(' ').next()).collect();

    let emulator = team.sam.line.emulator().unwrap();
    let menu = eventually(async || Some(emulator.menu()).filter(|menu| !menu.is_empty())).await.unwrap();
    assert_eq!(menu, listed);
}
