use std::{fs, process};

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::{Action, Effect, ToolOutput, Zone};
use serde_json::json;

use crate::site::{SPONSOR, Site, TEAMMATE};

#[tokio::test]
async fn gives_the_file_that_the_path_leads_to() {
    let site = Site::new(SandboxChoice::Off);
    site.write("shared/report.txt", b"\xff figures");
    site.link("latest", "shared/report.txt");
    let call = site.read_file("latest");
    let path = site.folder.join("shared/report.txt").to_str().unwrap().into();
    assert_eq!((&call.action, call.effect), (&Action::Read { path, lines: None }, Effect::Read));
    let file = ToolOutput::File { name: "report.txt".into(), bytes: b"\xff figures"[..].into() };
    assert_eq!(site.carry_out(&call, TEAMMATE).await.unwrap(), file);
}

#[tokio::test]
async fn gives_a_range_of_lines() {
    let site = Site::new(SandboxChoice::Off);
    site.write("file", "a\nb\r\nc");
    for (start, end, expected) in [
        (Some(2), Some(2), "b\r\n"),
        (Some(2), None, "b\r\nc"),
        (None, Some(1), "a\n"),
        (Some(3), Some(9), "c"),
        (Some(4), None, "The file ends"),
        (Some(0), None, "The call's arguments"),
        (Some(2), Some(1), "The call's arguments"),
    ] {
        let text =
            site.make("read_file", json!({ "path": "file", "start_line": start, "end_line": end }), SPONSOR).await;
        assert!(text == expected || expected.starts_with("The") && text.starts_with(expected), "{text:?}");
    }
}

#[tokio::test]
async fn a_link_swapped_in_after_the_check_is_not_followed() {
    let site = Site::new(SandboxChoice::Off);
    site.write("shared/file", "");
    site.write("shared/folder/acme.toml", "");
    let approved = ["shared/file", "shared/folder/acme.toml"].map(|path| site.read_file(path));
    site.link("shared/file", "ROOT/acme.toml");
    fs::remove_dir_all(site.folder.join("shared/folder")).unwrap();
    site.link("shared/folder", "ROOT");
    for call in &approved {
        assert!(matches!(site.carry_out(call, TEAMMATE).await, Err(ToolError::Changed)));
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_with_the_reason() {
    let site = Site::new(SandboxChoice::Off);
    site.fifo("pipe");
    site.write("big", vec![0; (1 << 20) + 1]);
    for (path, reason) in [
        ("pipe", "not an ordinary file"),
        ("/dev/zero", "not an ordinary file"),
        ("shared", "not an ordinary file"),
        ("/", "not an ordinary file"),
        ("missing/file", "no such file"),
        ("big", "limit of 1.0 MiB"),
        ("ROOT/acme.toml", "off limits"),
        ("ROOT/notes.md", "off limits"),
    ] {
        let error = site.carry_out(&site.read_file(path), TEAMMATE).await.unwrap_err();
        assert!(error.to_string().contains(reason), "{path}: {error}");
    }
    site.carry_out(&site.read_file("ROOT/notes.md"), SPONSOR).await.unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn every_name_of_the_gateways_process_is_guarded() {
    let site = Site::new(SandboxChoice::Off);
    let thread = fs::read_link("/proc/thread-self").unwrap();
    for name in ["self", "thread-self", &process::id().to_string(), thread.file_name().unwrap().to_str().unwrap()] {
        assert_eq!(site.read_file(&format!("/proc/{name}/environ")).touches[0].zone, Zone::Gateway, "{name}");
    }
}
