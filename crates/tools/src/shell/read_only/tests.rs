use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::{super::lexer, *};

fn everyday(label: &str) -> Vec<&'static str> {
    include_str!("everyday.txt").lines().filter_map(|line| line.strip_prefix(label)).collect()
}

#[test]
fn most_everyday_reads_are_settled_and_nothing_else_is() {
    let (reads, acts) = (everyday("reads "), everyday("acts "));
    assert_eq!(reads.len() + acts.len(), 200);
    assert_eq!(acts.iter().find(|command| read_only(command).is_some()), None);
    let left: Vec<_> = reads.iter().filter(|command| read_only(command).is_none()).collect();
    let anywhere = reads.iter().filter(|command| read_only(command) > Some(Reads::IfConfined)).count();
    println!("{} of {} are settled, {anywhere} even with no sandbox: {left:#?}", reads.len() - left.len(), reads.len());
    assert!(left.len() * 5 <= reads.len());
}

#[test]
#[rustfmt::skip]
fn a_command_is_not_judged_by_its_first_words() {
    for command in [
        "git -C repo commit", "git log --output=f", "git log --out=f", "git log --author --output=f", "git diff --ext-diff",
        "git -c core.fsmonitor=x status", "git grep -Ovi x", "git reflog expire", "git branch -- new", "git branch -v new",
        "git tag --sort=x v1", "git remote -v add a b", "git stash list; git stash", "git -C {.,commit} log",
        "find . -delete", "find . -fprint f", "find . -name -delete", "find -- . -delete", "find *", "env rm x",
        "sort -ro f", "sort --compress-program=x f", "sort *", "sort {-o,f}", "sort ''*", "uniq a b", "uniq a -c",
        "uniq - b", "uniq a*", "xxd a b", "tree -Lo 2 f", "rg --pre x y", "rg -z x", "date 0101", "hostname x",
        "sed -n 1p f -i", "sed -n '1p;w f' g", "sed -n 1e f", "tar -tf a --to-command=x", "unzip a.zip -l", "file -C",
        "test -v 'a[PATH=0]'", "command rm x", "python3 --version x.py", "./ls", "/tmp/ls", "PATH=. ls", "ss -K",
        "xxd -l 1>/dev/null -l a b",
    ] {
        assert_eq!(read_only(command), None, "{command}");
    }
}

#[test]
#[rustfmt::skip]
fn what_shells_could_read_differently_is_left_to_the_review() {
    for command in [
        "git log \\ #; touch x", "git log \n\\touch x", "git log $'a\\'; touch x #'", "git log &>/dev/null touch x",
        "ls #; touch x", "ls & ls", "ls |& cat", "ls >f", "ls 2>f", "ls >/dev/null/../f", "cat <(ls)", "(ls)", "{ ls; }",
        "ls `ls`", "ls 'open", "ls |", "; ls", "", &"(".repeat(30), &"{ ".repeat(2000), &"$(".repeat(5000),
    ] {
        assert_eq!(read_only(command), None, "{command}");
    }
}

#[test]
fn one_program_that_needs_the_sandbox_makes_the_whole_command_need_it() {
    assert_eq!(read_only("ls -l 2>&1 | cut -d 'é|;' >/dev/null && echo yes "), Some(Reads::Anywhere));
    assert_eq!(read_only("cd repo && git status | head"), Some(Reads::IfConfined));
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", " ", " ls ", " ls ", " rm ", "é", "-", "2", "/dev/null", "'", "\"", "|", "&", ";", "#", ">", "<", "(", ")",
    "{", "}", "[", "*", "=", "!", "\\", "$", "`", "\n",
];

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_is_judged_and_another_reading_finds_no_other_program_in_what_passes(text in vec(select(FRAGMENTS), 0..8)) {
        let command = format!("ls {}", text.concat());
        let lexed = lexer::lex(&command);
        let is_harmless = |step: &lexer::Step| matches!(step, lexer::Step::Command(found)
            if found.words.first().is_some_and(|program| program.text == "ls")
                && found.redirects.iter().all(|(target, _)| target.text == "/dev/null"));
        prop_assert!(read_only(&command).is_none() || !lexed.doubtful && lexed.steps.iter().all(is_harmless), "{}", command);
    }
}
