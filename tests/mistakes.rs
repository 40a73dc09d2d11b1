//! Mistakes in a workspace file. Each is refused with its file, line and key, and a fix.

use countersign_testkit::telegram::TelegramEmulator;

use crate::plan;

const FILE: &str = r#"[people.sam]
name = "Sam"
identities = ["telegram:100", "desk:sam"]

[people.priya]
role = "teammate"
identities = ["desk:priya"]

[channels.telegram]
kind = "telegram"
token = "123456:the-bots-token"
api_url = "http://telegram.invalid"

[channels.desk]
kind = "webhook"
secret = "the-desk-secret"
trust_senders = true

[agents.ops]
kind = "commands"
sponsor = "sam"
reports_to = "telegram:-100"
folder = "work"
shared = ["shared"]
allow = [{ who = "teammate", shell = "df *" }]
deny = [{ shell = "terraform destroy *" }]

[timeouts]
question = "24h"

[limits]
running_commands = 8

[routines.disks]
agent = "ops"
schedule = "0 9 * * 1-5"
timezone = "Europe/Berlin"
instruction = "run df -h"
chat = "telegram:-100"
"#;

/// Each case replaces one line of [`FILE`]. It then gives what must follow the file's name, and how the fix starts.
async fn assert_refused(cases: &[(usize, &str, &str, &str)]) {
    // A `serve` that started by mistake would reach nothing but this.
    let telegram = TelegramEmulator::polling();
    let file = FILE.replace("http://telegram.invalid", telegram.api_url());
    for &(number, mistake, problem, fix) in cases {
        let mut lines: Vec<_> = file.lines().collect();
        lines[number - 1] = mistake;
        let plan = plan().toml(&lines.join("\n")).env("EMPTY", "");
        let problem = problem.replace("FOLDER/", &plan.path("").to_string_lossy());
        for subcommand in ["check", "serve"] {
            let ended = plan.run(subcommand).await;
            let expected = format!("error: acme.toml, line {problem}\n  fix: {fix}");
            assert!(ended.log.starts_with(&expected), "{mistake}\nexpected {expected}\n but got {}", ended.log);
            assert!(!ended.log.contains("the-desk-secret"), "{ended:?}");
            assert!(ended.status.code() == Some(1) && ended.printed.is_empty() && !plan.path("data").exists());
        }
    }
}

#[tokio::test]
async fn a_sound_file_is_valid_however_it_was_saved() {
    for file in [FILE.into(), format!("\u{FEFF}{}", FILE.replace('\n', "\r\n")), FILE.replace('"', "'")] {
        let plan = plan().toml(&format!("{file}# the end"));
        let ended = plan.run("check").await;
        assert_eq!(ended.printed, "acme is valid (people: 2, channels: 2, agents: 1)\n", "{ended:?}");
        assert!(ended.status.success() && !plan.path("data").exists() && !plan.path("work").exists());
    }
}

#[rustfmt::skip]
#[tokio::test]
async fn a_misspelling_gets_a_suggestion() {
    assert_refused(&[
        (1, "[peple.sam]", "1, peple.sam: there is no such key", "did you mean `people`?"),
        (2, "nmae = 'Sam'", "2, people.sam.nmae: there is no such key", "did you mean `name`?"),
        (6, "role = 'admin'", "6, people.priya.role: there is no such choice", "use one of `teammate`, `guest`, `blocked`"),
        (10, "kind = 'telegarm'", "10, channels.telegram.kind: there is no such kind of channel", "did you mean `telegram`?"),
        (11, "", "9, channels.telegram: `token` is missing", "add `token` here"),
        (13, "pase = false", "13, channels.telegram.pase: there is no such key", "did you mean `pace`?"),
        (13, "agents = ['Ops']", "13, channels.telegram.agents: there is no [agents.Ops]", "did you mean `ops`?"),
        (17, "trust_sender = true", "17, channels.desk.trust_sender: there is no such key", "did you mean `trust_senders`?"),
        (21, "sponsor = 'Sam'", "21, agents.ops.sponsor: there is no [people.Sam]", "did you mean `sam`?"),
    ]).await;
}

#[rustfmt::skip]
#[tokio::test]
async fn broken_toml_is_explained() {
    const FIX: &str = "write each line as [a.heading] or key = \"text\", with straight double quotes";
    assert_refused(&[
        (2, "name = “Sam”", "2, people.sam.name: this is not valid TOML: string values must be quoted, expected literal string", FIX),
        (5, "[people.sam]", "5, people.sam: this is set twice", "remove one of the two"),
        (14, "[channels.desk", "14: this is not valid TOML: unclosed table, expected `]`", FIX),
        (16, "secret = the-desk-secret", "16, channels.desk.secret: this is not valid TOML: invalid boolean, expected `true`", FIX),
    ]).await;
}

#[rustfmt::skip]
#[tokio::test]
async fn a_value_of_the_wrong_kind_is_told_the_right_one() {
    assert_refused(&[
        (7, "identities = 'desk:priya'", "7, people.priya.identities: this is not a value that the key takes", "write a list"),
        (17, "trust_senders = 'yes'", "17, channels.desk.trust_senders: this is not a value that the key takes", "write true or false"),
        (18, "callback_url = 'localhost/the-desk-secret'", "18, channels.desk.callback_url: this is not an address: relative URL without a base", "write it in full"),
        (23, "sandbox = false", "23, agents.ops.sandbox: this is not a value that the key takes", "write text between double quotes"),
        (26, "deny = ['rm *']", "26, agents.ops.deny: this is not a value that the key takes", "write a rule such as"),
        (29, "question = 24", "29, timeouts.question: this is not a value that the key takes", "write a duration above zero"),
        (32, "running_commands = '8'", "32, limits.running_commands: this is not a value that the key takes", "write a whole number"),
    ]).await;
}

#[rustfmt::skip]
#[tokio::test]
async fn what_would_match_nothing_is_refused() {
    assert_refused(&[
        (7, "identities = ['telegram:@priya']", "7, people.priya.identities: `telegram:@priya` can match nobody", "a Telegram id is a number"),
        (7, "identities = ['dsek:priya']", "7, people.priya.identities: there is no channel `dsek`", "did you mean `desk`?"),
        (7, "identities = ['priya']", "7, people.priya.identities: this names no channel", "expected a channel and an id"),
        (7, "identities = []", "5, people.priya: this person has no identity", "add one"),
        (17, "sender = 'desk:sam'", "17, channels.desk.sender: this is a whole identity", "write only what follows the colon"),
        (18, "members_are = 'guest'", "18, channels.desk.members_are: a webhook channel has no members to admit", "list them under [people]"),
        (22, "reports_to = 'telegram:@ops'", "22, agents.ops.reports_to: this is neither the sponsor's identity nor a room", "a group's id is a negative number"),
        (24, "instructions = 'ops.md'", "24, agents.ops.instructions: there is no file at FOLDER/ops.md", "create it"),
        (24, "env = ['A=the-desk-secret']", "24, agents.ops.env: this names no variable", "write only its name"),
        (24, "env = ['AWS_*']", "24, agents.ops.env: this names no variable", "write only its name"),
        (25, "allow = [{ who = 'teammates', shell = 'df' }]", "25, agents.ops.allow.who: there is no [people.teammates]", "did you mean `teammate`?"),
        (26, "deny = [{ shell = '' }]", "26, agents.ops.deny.shell: this cannot be a pattern", "a pattern must start with a program's name"),
        (32, "running_commands = 0", "32, limits.running_commands: a limit cannot be zero or endless", "give a real one"),
        (32, "body = '0 KiB'", "32, limits.body: a limit cannot be zero or endless", "give a real one"),
    ]).await;
}

#[rustfmt::skip]
#[tokio::test]
async fn what_would_let_too_much_through_is_refused() {
    assert_refused(&[
        (7, "identities = ['desk:sam']", "7, people.priya.identities: `desk:sam` is already sam's", "list each identity once"),
        (17, "", "3, people.sam.identities: whoever can call `desk` could claim to be this sponsor", "set `sender` or `trust_senders = true`"),
        (22, "reports_to = 'telegram:101'", "22, agents.ops.reports_to: this is neither the sponsor's identity nor a room", "a group's id"),
        (22, "reports_to = 'desk:priya'", "22, agents.ops.reports_to: this is somebody else's direct chat", "name one of the sponsor's identities"),
        (24, "shared = ['']", "24, agents.ops.shared: this path is empty", "name a subfolder"),
        (24, "shared = ['..']", "24, agents.ops.shared: this is outside the agent's folder", "name something inside it"),
        (25, "allow = [{ who = 'priya', shell = '*' }]", "25, agents.ops.allow.shell: this cannot be a pattern", "a pattern must start with a program's name"),
    ]).await;
}

#[rustfmt::skip]
#[tokio::test]
async fn a_secret_that_is_not_there_is_refused() {
    assert_refused(&[
        (16, "secret = ''", "16, channels.desk.secret: this secret is empty, or is more than one line", "give it the secret"),
        (16, "secret = { env = 'EMPTY' }", "16, channels.desk.secret: the variable EMPTY is empty, or is more than one line", "give it the secret"),
        (16, "secret = { env = 'UNSET' }", "16, channels.desk.secret: the variable UNSET is not set", "set it where the gateway starts"),
        (16, "secret = { env = 'the-desk-secret' }", "16, channels.desk.secret: this names no variable", "write only its name"),
        (16, "secret = '$DESK_SECRET'", "16, channels.desk.secret: a variable is not expanded inside text", "write { env = \"NAME\" }"),
        (16, "secret = '${DESK_SECRET}'", "16, channels.desk.secret: a variable is not expanded inside text", "write { env = \"NAME\" }"),
    ]).await;
}

#[tokio::test]
async fn each_file_in_a_folder_is_a_workspace_and_answers_for_its_own_mistakes() {
    let plan = plan().flags(["--config", "teams"]);
    let without_folder = FILE.replace("folder = \"work\"", "");
    plan.write("teams/blue.toml", &without_folder);
    plan.write("teams/red.toml", without_folder.replace("\"the-desk-secret\"", "{ file = 'red.secret' }"));
    let ended = plan.run("check").await;
    assert!(ended.log.starts_with("error: teams/red.toml, line 16, channels.desk.secret: "), "{ended:?}");

    plan.write("teams/red.secret", "the-red-secret\n");
    let valid = plan.run("check").await.printed;
    assert!(valid.starts_with("blue is valid") && valid.contains("\nred is valid"), "{valid}");
}

#[tokio::test]
async fn mistakes_about_apps_are_refused() {
    assert_refused(&[
        (27, "apps = ['mail']", "27, agents.ops.apps: there is no [apps.mail]", ""),
        (27, "tools = ['mail__*']", "27, agents.ops.tools: this agent has no such app", "add the app"),
        (
            27,
            "[apps.my__mail]",
            "27, apps.my__mail: a model could not call the tools of an app with this name",
            "start",
        ),
        (27, "[apps.mail]", "27, apps.mail: this app has neither `command` nor `url`", "add command"),
        (27, "[apps.mail]\ncommand = []", "28, apps.mail.command: this names no program", "write"),
        (27, "[apps.mail]\nurl = 'mail'", "28, apps.mail.url: this is not an address that an app can have", "write"),
        (27, "[apps.mail]\ntools.a.effect = 'reed'", "28, apps.mail.tools.a.effect: there is no such choice", ""),
    ])
    .await;
}

#[tokio::test]
async fn a_missing_file_is_not_blamed_on_its_encoding() {
    let ended = plan().flags(["--config", "nope.toml"]).run("check").await;
    assert!(ended.log.starts_with("error: nope.toml: this cannot be read: No such file"), "{ended:?}");
}

#[rustfmt::skip]
#[tokio::test]
async fn a_routine_that_could_not_run_as_written_is_refused() {
    assert_refused(&[
        (35, r#"agent = "opps""#, "35, routines.disks.agent: there is no such agent", "did you mean `ops`?"),
        (36, r#"schedule = "tomorrow""#, "36, routines.disks.schedule: this is not a schedule", "I cannot read that as a schedule. Write it like"),
        (37, r#"timezone = "Berlin""#, "37, routines.disks.timezone: this is not a value that the key takes", "write a time zone such as `Europe/Berlin`"),
        (38, r#"instruction = "df -h""#, "38, routines.disks.instruction: this instruction could not be followed", "This agent has no model"),
        (39, r#"chat = "desk:priya""#, "39, routines.disks.chat: this is somebody else's direct chat", "name one of the sponsor's"),
    ])
    .await;
}
