//! Which commands can carry data off this machine.

use countersign_types::Script;

use super::{file_name, lists};

const ALWAYS: &str = "aria2c autossh aws az curl dig doctl drill elinks fetch flyctl ftp gcloud gh glab gsutil host \
                      http httpie https lftp links lynx mail mailx mosh msmtp mutt nc ncat netcat netlify nslookup \
                      ping rclone rcp rsh rsync s3cmd scp sendmail sftp smbclient socat ssh sshfs sshpass swaks \
                      telnet tftp twine vercel w3m websocat wget whois wrangler xh";
/// Whatever these start runs later, when no guard is watching.
const SCHEDULERS: &str = "at batch crontab launchctl systemd-run";

/// Programs, and the subcommands with which they send. A download counts where its address can be any at all.
const SOMETIMES: &[(&str, &str)] = &[
    ("git", "clone fetch ls-remote pull push send-email send-pack"),
    ("hg jj svn", "ci commit push"),
    ("buildah crane docker helm nerdctl oras podman skopeo", "--push copy push"),
    ("bun cargo dotnet flit gem hatch npm pdm pnpm poetry uv yarn", "publish push"),
    ("gradle gradlew mvn mvnw", "deploy publish"),
    ("kubectl oc", "apply cp create exec"),
    ("openssl", "s_client"),
];

/// `parts` are a command's own. A script may be in any language, so each of its lines is taken word by word.
pub(crate) fn is_outbound(command: &str, parts: &[Vec<String>], scripts: &[Script]) -> bool {
    let mut lines = scripts.iter().filter_map(|script| script.text.as_deref()).flat_map(str::lines);
    names_a_socket(command)
        || parts.iter().filter_map(|words| words.split_first()).any(|(program, args)| sends(program, args))
        || lines.any(|line| !line.trim_start().starts_with('#') && (names_a_socket(line) || line_sends(line)))
}

fn sends(program: &str, args: &[impl AsRef<str>]) -> bool {
    let program = file_name(program);
    let has_any = |subcommands| args.iter().any(|word| lists(subcommands, word.as_ref()));
    lists(ALWAYS, program)
        || lists(SCHEDULERS, program)
        || SOMETIMES.iter().any(|&(names, subcommands)| lists(names, program) && has_any(subcommands))
}

/// A command may start at the line's start, or after any of the marks that join or quote one.
fn line_sends(line: &str) -> bool {
    line.split([';', '&', '|', '(', '`', '[']).any(|command| {
        let words = command.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | ',' | ')' | ']'));
        let is_lead_in = |word: &&str| super::is_assignment(word) || lists("! do else exec if sudo then", word);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).skip_while(is_lead_in).collect();
        words.split_first().is_some_and(|(program, args)| sends(program, args))
    })
}

fn names_a_socket(text: &str) -> bool {
    text.contains("/dev/tcp/") || text.contains("/dev/udp/")
}
