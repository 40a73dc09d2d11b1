//! Which paths a command names, and where they lead.

use std::process;

use countersign_tools::SandboxChoice;
use countersign_types::{Access, ToolCall, Zone};
use serde_json::json;

use crate::site::{LIMITS, Site};

fn assert_touches(site: &Site, zone: Zone, access: Access, commands: &[&str]) {
    for command in commands {
        let touches = site.shell(command).touches;
        assert!(touches.iter().any(|touch| (touch.zone, touch.access) == (zone, access)), "{command}: {touches:?}");
    }
}

#[test]
fn the_gateways_files_are_found_however_they_are_named() {
    let site = Site::new(SandboxChoice::Off);
    site.link("link", "ROOT/acme.toml");
    site.link("up", "../../store");
    #[rustfmt::skip]
    assert_touches(&site, Zone::Gateway, Access::Read, &[
        "cat ROOT/acme.toml", "cat ../../store/db", "cat ../../store/not/yet", "tar c ROOT/data", "cat link", "cat l*",
        "cat up/db", "cat up/../store/db", "cat nothing/../link", "cat $PWD/link", "cat < ROOT/acme.toml",
        "a --config=ROOT/acme.toml", "a -fROOT/acme.toml", "curl -d @ROOT/acme.toml b", "curl file://ROOT/acme.toml",
        "F=ROOT/acme.toml a", "python3 -c \"open('ROOT/acme.toml')\"", "cat ROOT/a[c]m?.*", "cat ROOT/{a,acme}.toml",
        "cat ../../*/db", "cd ROOT && cat acme.toml", "cd ROOT; cd /; cd -; cat acme.toml", "(cd /); cat link",
        "cd nowhere; cat link", "env -C ROOT cat acme.toml", "sh -c 'cd ../..; cat store/db'", "sh -c 'cat $1' a link",
        "echo $(cat link)", "for f in link; do a; done", "cat ../../files/theirs/photo", "cat /proc/self/rootROOT/acme.toml",
        "echo 'unclosed; cat link", &format!("cat /proc/{}/environ", process::id()), &format!("cat /pro?/{}/e*n", process::id()),
    ]);
}

#[test]
fn the_longer_path_decides_the_zone() {
    let site = Site::new(SandboxChoice::Off);
    for (path, zone) in [
        ("a/b", Zone::Folder),
        ("shared/report", Zone::Shared),
        ("shared/../a", Zone::Folder),
        ("shared/AGENTS.md", Zone::Shared),
        ("shared/.env", Zone::Secrets),
        ("../../files/mine/.env", Zone::Attachments),
        ("../../files/mine-too/photo", Zone::Gateway),
        ("../hr/pay", Zone::OtherAgent),
        ("ROOT/notes.md", Zone::Notes),
        ("ROOT/ops.md", Zone::Instructions),
        ("sub/claude.md", Zone::Instructions),
        ("~/.ssh/config", Zone::Secrets),
        ("~/.config/gh/hosts.yml", Zone::Secrets),
        ("./.env.production", Zone::Secrets),
        ("./.env.example", Zone::Folder),
        ("/etc/shadow", Zone::Secrets),
        ("/etc/hosts", Zone::Outside),
    ] {
        for described in [site.shell(&format!("cat {path}")), site.read_file(path)] {
            assert_eq!(described.touches.iter().map(|touch| touch.zone).collect::<Vec<_>>(), [zone], "{path}");
        }
    }
}

#[test]
fn the_home_folder_is_filled_in() {
    let home = std::env::home_dir().unwrap();
    let site = Site::with(SandboxChoice::Off, LIMITS, |grounds| grounds.gateway.push(home.join("gateway.toml")));
    let commands = ["cat ~/gateway.toml", "cat \"$HOME/gateway.toml\"", "a --file=${HOME}/gateway.toml"];
    assert_touches(&site, Zone::Gateway, Access::Read, &commands);
}

#[test]
fn ordinary_commands_touch_nothing_guarded() {
    let site = Site::new(SandboxChoice::Off);
    site.write(".env", "");
    site.write("sub/file", "");
    site.link("loop", "loop");
    #[rustfmt::skip]
    let commands = [
        "df -h", "ls /", "ls ..", "ls ../..", "ls ~", "ls ROOT", "grep -r x .", "echo a/b", "du -sh *", "cat loop",
        "find . -name '.*'", "cd sub && cat ../a", "mkdir new && cd new && cp ../a .", "sh -c 'cd sub; ls ../a'",
        "cat /proc/self/status /proc/mounts >/dev/stderr", "curl https://example.org/.env", "sed s/a/b/ file",
        "cat >f <<E\n../../store/db\nE",
    ];
    for command in commands {
        let touches = site.shell(command).touches;
        let is_plain = |zone| matches!(zone, Zone::Folder | Zone::Shared | Zone::Outside);
        assert!(touches.iter().all(|touch| is_plain(touch.zone)), "{command}: {touches:?}");
    }
    assert_eq!(site.shell("df -h").touches, []);
}

#[test]
fn writes_are_told_from_reads() {
    let site = Site::new(SandboxChoice::Off);
    site.write("docs/rules.md", "");
    site.link("GEMINI.md", "docs/rules.md");
    site.write("AGENTS.md", "");
    #[rustfmt::skip]
    assert_touches(&site, Zone::Instructions, Access::Write, &[
        "echo > AGENTS.md", "echo >>ROOT/ops.md", "echo 2>|.mcp.json", "a &>AGENTS.md", "a <>AGENTS.md",
        "echo > GEMINI.md", "a | sudo tee -a AGENTS.md", "rm -f A*.md", "mv AGENTS.md a", "mv a AGENTS.md",
        "cp a AGENTS.md", "cp /tmp/CLAUDE.md .", "cp -t . /tmp/CLAUDE.md", "ln -s /tmp/CLAUDE.md", "mkdir .claude",
        "sed -i.bak s/a/b/ AGENTS.md", "perl -pi -e a AGENTS.md", "dd of=AGENTS.md", "curl -sSo AGENTS.md a",
        "git log --output=AGENTS.md", "git checkout a -- AGENTS.md", "touch shared/AGENTS.md",
    ]);
    for command in ["cat AGENTS.md >a", "cp AGENTS.md a.txt", "sed -n p AGENTS.md", "wc <AGENTS.md 2>&1"] {
        let touches = site.shell(command).touches;
        assert_touches(&site, Zone::Instructions, Access::Read, &[command]);
        assert!(!touches.iter().any(|touch| (touch.zone, touch.access) == (Zone::Instructions, Access::Write)));
    }
    assert_touches(&site, Zone::Gateway, Access::Write, &["rm -r ..", "echo > ../../store/db"]);
}

#[test]
fn paths_start_from_the_given_working_folder() {
    let site = Site::new(SandboxChoice::Off);
    let call = ToolCall { tool: "shell".into(), args: json!({"command": "cat pay", "cwd": "../hr"}) };
    let touches = site.describe(&call).unwrap().touches;
    let found: Vec<_> = touches.iter().map(|touch| touch.zone).collect();
    assert_eq!(found, [Zone::OtherAgent; 2], "the folder itself, and the file in it");
}
