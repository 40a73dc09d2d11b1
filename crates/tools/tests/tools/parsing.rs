//! Which commands are simple, and what their parts are.

use countersign_tools::{SandboxChoice, ToolError};
use countersign_types::{ShellReading, ToolCall, Zone};
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::json;

use crate::site::Site;

fn reading(site: &Site, command: &str) -> ShellReading {
    site.shell(command).shell.unwrap()
}

fn has_part(site: &Site, command: &str, start: &str) -> bool {
    reading(site, command).parts.iter().any(|part| part.join(" ").starts_with(start))
}

#[test]
fn a_simple_command_gives_its_words_without_quotes() {
    let site = Site::new(SandboxChoice::Off);
    for (command, words) in [
        ("df -h", &["df", "-h"][..]),
        ("  git log 2>&1 ", &["git", "log"]),
        ("ls 2>/dev/null *.rs", &["ls", "*.rs"]),
        (r#"grep "it's; (a|b)" 'say "hi"' a''b """#, &["grep", "it's; (a|b)", r#"say "hi""#, "ab", ""]),
        ("make CC=clang if { 日本", &["make", "CC=clang", "if", "{", "日本"]),
        ("git log # ; touch x", &["git", "log"]),
    ] {
        assert_eq!(reading(&site, command).simple.unwrap(), words, "{command}");
    }
}

#[test]
fn anything_more_is_not_simple() {
    let site = Site::new(SandboxChoice::Off);
    #[rustfmt::skip]
    let commands = [
        "a | b", "a; b", "a;", "a &", "a && b", "a || b", "(a)", "{ a; }", "! a", "time a", "f() { a; }", "a\tb",
        "a $(b)", "a `b`", "a $b", "a \\b", "X=1 a", "X+=1 a", "a > f", "a >> f", "a < f", "a <<< b", "a <(b)",
        "a 2> f", "a >&2", "a 1>/dev/null", "a 2>&3", "2>&1 a", "a 'b", "a \u{85}", "# a", "./a", "sh a.sh",
        "a 99999999999999999999>f", "a 2 >/dev/null", "a 12>&1", "a 2>&1x", "a[ 1 ]=b c",
    ];
    for command in commands {
        assert_eq!(reading(&site, command).simple, None, "{command}");
    }
}

#[test]
fn commands_that_shells_and_parsers_split_differently_are_split_generously() {
    let site = Site::new(SandboxChoice::Off);
    for command in [
        r"git log \ #; touch x",
        "git log \n\\touch x",
        r"git log $'a\'; touch x #'",
        r"git log $'\''; touch x; #'",
        "git log &>/dev/null touch x",
    ] {
        assert_eq!(reading(&site, command).simple, None, "{command}");
        assert!(has_part(&site, command, "touch x"), "{command}");
    }
}

#[test]
fn a_command_is_found_however_it_is_nested_or_wrapped() {
    let site = Site::new(SandboxChoice::Off);
    #[rustfmt::skip]
    let commands = [
        "a; rm x", "a && rm x", "a | rm x", "a & rm x", "(rm x)", "{ rm x; }", "! rm x", "/bin/rm x", "'r'\"m\" \\x",
        "r\\\nm x", ">f rm 2>&1 x", "echo $(rm x)", "echo \"a $(b \"$(rm x)\")\"", "echo `rm x`",
        "echo `a \\`rm x\\``", "cat <(rm x)", "echo ${a:-$(rm x)}", "echo ${a:- #}; rm x", "echo $((1<<2))\nrm x",
        "if a; then rm x; fi", "while rm x; do a; done", "for a in b; do rm x; done", "f() { rm x; }",
        "function f { rm x; }", "case a in a) rm x;; esac", "echo \"$(case a in a) rm x;; esac)\"",
        "sh -c 'rm x'", "bash -o pipefail -lc 'a; rm x' name", "sh -c \"sh -c 'rm x'\"", "eval 'a;' rm x",
        "trap 'rm x' EXIT", "su bob -c 'rm x'", "watch -n 1 rm x", "env -S'rm x'", "flock lock -c 'rm x'",
        "A=1 B=2 rm x", "env -i -u A B=1 rm x", "sudo -u root -- rm x", "sudo --user=root nohup nice -n 5 rm x",
        "timeout -s KILL 5 rm x", "xargs -0 -I {} rm x", "command exec rm x", "time -p rm x",
        "find . -exec a {} + -execdir sudo rm x \\;", "sudo find . -exec sh -c 'rm x' \\;",
        "sh <<END\nrm x\nEND", "cat <<-'END' | sh\n\trm x\n\tEND", "cat <<END\nit's $(rm x)\nEND",
        "cat <<END\nit's\nEND\nrm x", "bash <<< 'rm x'", "echo rm x | sh", "echo 'a; rm x", "echo \"a; rm x", "a ) rm x",
    ];
    for command in commands {
        assert!(has_part(&site, command, "rm x"), "{command}: {:?}", reading(&site, command).parts);
    }
    assert!(has_part(&site, "nohup sudo rm x", "sudo rm x"));
}

#[test]
fn text_that_only_mentions_a_command_is_not_one() {
    let site = Site::new(SandboxChoice::Off);
    for command in
        ["echo rm x", "echo 'a; rm x'", "a # ; rm x", "sudo grep rm x", "cat <<'E'\n$(rm x)\nrm x\nE", "sh -c a rm x"]
    {
        assert!(!has_part(&site, command, "rm x"), "{command}");
    }
}

#[test]
fn the_deepest_and_longest_commands_are_still_read() {
    let site = Site::new(SandboxChoice::Off);
    #[rustfmt::skip]
    let units = [
        "(", "{ ", "$(", "\"$(", "${a:-", "`", "if ", "eval ", "env ", "sh -c ", "sh <<E\n", "a <<E ", "cd a;",
        "find -exec ", "cp a ", "echo a|sh|", "A=1 ", "ls */*/../*;", "'", "\\\\", "a/../", "env -C a ",
    ];
    for unit in units {
        let command = unit.repeat((100 << 10) / unit.len()) + "\nsudo cat ROOT/acme.toml";
        let described = site.shell(&command);
        let parts = described.shell.unwrap().parts;
        assert!(parts.iter().any(|part| part.first().is_some_and(|word| word == "cat")), "{unit}");
        assert!(described.touches.iter().any(|touch| touch.zone == Zone::Gateway), "{unit}");
        assert!(parts.iter().flatten().map(String::len).sum::<usize>() < 64 * command.len(), "{unit}");
    }
    assert_eq!(reading(&site, &"a { ".repeat(60_000)).simple.unwrap().len(), 120_000);
    assert_eq!(reading(&site, &format!("echo {}", "a[".repeat(100_000))).simple.unwrap().len(), 2);
}

#[test]
fn a_call_that_makes_no_sense_is_refused_with_the_reason() {
    let site = Site::new(SandboxChoice::Off);
    let refusal = |tool: &str, args| site.describe(&ToolCall { tool: tool.into(), args }).unwrap_err();
    for args in [json!({}), json!({"command": 1}), json!({"command": " "}), json!({"command": "a\0"}), json!("ls")] {
        assert!(matches!(refusal("shell", args), ToolError::Arguments(_)));
    }
    assert!(matches!(refusal("read_file", json!({"path": "a", "lines": 3})), ToolError::Arguments(_)));
    assert!(matches!(refusal("teleport", json!({})), ToolError::UnknownTool));
    let too_long = refusal("shell", json!({"command": "a".repeat((256 << 10) + 1)}));
    assert!(too_long.to_string().contains("limit of 256.0 KiB"), "{too_long}");
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", " ", "a", "é", "sh", "-c", "eval", "env", "cd", "cp", "case", "2", " 2>&1", "'", "\"", "`", "\\", "$", "(", ")",
    "{", "}", "<", ">", "&", "|", ";", "#", "\n", "=", "*", "[", "~", "-", ",", ".",
];

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_read_and_both_readings_agree_on_a_simple_command(texts in vec(vec(select(FRAGMENTS), 0..12), 200)) {
        let site = Site::new(SandboxChoice::Off);
        for text in texts {
            let command = format!("x {}", text.concat());
            let ShellReading { simple, parts, .. } = reading(&site, &command);
            if let Some(words) = simple {
                prop_assert_eq!(parts, [words], "{}", command);
            }
        }
    }
}
