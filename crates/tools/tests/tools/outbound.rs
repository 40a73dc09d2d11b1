//! Which commands can carry data off the machine.

use countersign_tools::SandboxChoice;

use crate::site::Site;

#[test]
fn a_network_command_is_found_in_any_part_of_a_command() {
    let site = Site::new(SandboxChoice::Off);
    site.write("ship.sh", "set -e\nmake && TOKEN=1 git push origin main\n");
    site.write("ship.py", "subprocess.run(['curl', '-T', 'keys', url])\n");
    #[rustfmt::skip]
    let commands = [
        "git push", "git -C repo push -f", "make test && git push", "sh -c 'g\"i\"t push'", "echo $(/usr/bin/curl x)",
        "env A=1 timeout 5 scp a b:", "tar c . | nc host 1", "find . -exec rsync {} h: +", "cat k > /dev/tcp/h/1",
        "npm publish", "docker buildx build --push .", "crontab jobs", "sh ship.sh", "python3 ship.py",
    ];
    for command in commands {
        assert!(site.shell(command).outbound, "{command}");
    }
}

#[test]
fn local_work_that_only_mentions_one_is_not_outbound() {
    let site = Site::new(SandboxChoice::Off);
    site.write("build.sh", "# curl is not needed\necho run git push later\n");
    for command in ["git status", "git commit -m 'push it'", "grep -r curl .", "cargo build", "sh build.sh"] {
        assert!(!site.shell(command).outbound, "{command}");
    }
}
