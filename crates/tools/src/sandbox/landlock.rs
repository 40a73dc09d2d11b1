//! A policy as Landlock rules, which the program applies to a copy of itself that then becomes the command.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    env,
    error::Error,
    ffi::OsString,
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope,
};
use rustix::{
    fs::{FileType, Mode, OFlags},
    thread::{CapabilitySet, CapabilitySets},
};

use super::{
    CONFINE,
    policy::{Policy, Rights},
};
use crate::paths::NO_LINK;

type Failure = Box<dyn Error>;

/// The newest that these rules were tried with. An older kernel enforces the part that it knows.
const VERSION: ABI = ABI::V9;
const FLAGS: [(&str, Rights); 3] = [("--hide", Rights::Hidden), ("--read", Rights::ReadOnly), ("--open", Rights::Open)];
/// The rest of /dev holds the admin's terminal and, for root, the disk that holds the store.
const DEVICES: [&str; 5] = ["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];

pub(super) fn command(policy: &Policy) -> Command {
    // This link leads to the running program even after an upgrade has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command.arg(CONFINE);
    for (path, rights) in policy.rules() {
        command.args(FLAGS.iter().find(|(_, meant)| *meant == rights).map(|(flag, _)| flag)).arg(path);
    }
    command.arg("--");
    command
}

/// Another folder for temporary files, if the usual one holds a hidden path and so can take no new file.
pub(super) fn spare_temp_folder(policy: &Policy) -> Option<&'static Path> {
    let enclosing = policy.enclosing_folders();
    let is_usable = |folder: &Path| policy.rights(folder) == Rights::Open && !enclosing.contains(folder);
    let mut spares = ["/var/tmp", "/dev/shm"].into_iter().map(Path::new);
    if is_usable(&env::temp_dir()) { None } else { spares.find(|spare| is_usable(spare) && spare.is_dir()) }
}

pub(super) fn confine(mut args: impl Iterator<Item = OsString>) -> Result<Infallible, Failure> {
    restrict(parse_rules(&mut args)?)?;
    Err(Command::new(args.next().ok_or("no command was given")?).args(args).exec().into())
}

fn parse_rules(args: &mut impl Iterator<Item = OsString>) -> Result<Vec<(PathBuf, Rights)>, Failure> {
    let mut rules = Vec::new();
    while let Some(flag) = args.next().filter(|flag| flag != "--") {
        let (_, rights) = FLAGS.iter().find(|(known, _)| flag == *known).ok_or("only the gateway runs this")?;
        rules.push((args.next().ok_or("a path is missing")?.into(), *rights));
    }
    Ok(rules)
}

/// Confines the calling thread, and all that it starts.
fn restrict(rules: Vec<(PathBuf, Rights)>) -> Result<(), Failure> {
    let usual = Policy::from_rules(rules.clone()).rights("/".as_ref());
    let system =
        [("/dev", Rights::Hidden), ("/dev/shm", usual), ("/proc", Rights::ReadOnly), ("/sys", Rights::ReadOnly)];
    let system = system.into_iter().chain(DEVICES.map(|device| (device, Rights::Open)));
    let policy = Policy::from_rules(system.map(|(path, rights)| (path.into(), rights)).chain(rules));

    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(VERSION))?
        .scope(Scope::Signal)?
        .create()?;
    // Without this no folder above a hidden path could be listed, not even the root.
    allow(&mut ruleset, "/".as_ref(), AccessFs::ReadDir.into())?;
    let forks = policy.rules().flat_map(|(path, _)| path.ancestors().skip(1)).collect();
    grant(&mut ruleset, &policy, &forks, "/".as_ref())?;

    // With its capabilities root could read the gateway's memory. Landlock forbids regaining them at an exec.
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    if !ruleset.restrict_self()?.no_new_privs {
        return Err("privileges could be regained".into());
    }
    Ok(())
}

/// Rights reach all that a folder holds, so a folder with a rule beneath it gets none, and its entries get their own.
fn grant(ruleset: &mut RulesetCreated, policy: &Policy, forks: &BTreeSet<&Path>, path: &Path) -> Result<(), Failure> {
    let rights = policy.rights(path);
    if !forks.contains(path) {
        return match rights {
            Rights::Hidden => Ok(()),
            Rights::ReadOnly => allow(ruleset, path, AccessFs::from_read(VERSION)),
            Rights::Open => allow(ruleset, path, AccessFs::from_all(VERSION)),
        };
    }
    // A folder may let one pass and not list it, so the paths that have rules are not left to the listing.
    let ruled = forks.iter().copied().chain(policy.rules().map(|(ruled, _)| ruled));
    let mut entries: BTreeSet<_> = ruled.filter(|ruled| ruled.parent() == Some(path)).map(PathBuf::from).collect();
    if rights != Rights::Hidden {
        entries.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()));
    }
    entries.iter().try_for_each(|entry| grant(ruleset, policy, forks, entry))
}

fn allow(ruleset: &mut RulesetCreated, path: &Path, access: BitFlags<AccessFs>) -> Result<(), Failure> {
    // What is missing or out of reach needs no right.
    let Ok(handle) = rustix::fs::open(path, OFlags::PATH | NO_LINK, Mode::empty()) else { return Ok(()) };
    let access = match FileType::from_raw_mode(rustix::fs::fstat(&handle)?.st_mode) {
        FileType::Symlink => return Ok(()),
        FileType::Directory => access,
        _ => access & AccessFs::from_file(VERSION),
    };
    ruleset.add_rule(PathBeneath::new(handle, access))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{process, thread};

    use super::*;

    #[test]
    #[ignore = "needs Landlock"]
    fn a_confined_shell_reaches_what_the_policy_leaves_and_no_more() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path().canonicalize().unwrap();
        for file in ["data/store", "data/work/file", "data/mine/file", "beside"].map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "text").unwrap();
        }
        let rules = [("data", Rights::Hidden), ("data/work", Rights::Open), ("data/mine", Rights::ReadOnly)];
        let launch = command(&Policy::from_rules(rules.map(|(path, rights)| (root.join(path), rights))));
        let rules = parse_rules(&mut launch.get_args().skip(1).map(OsString::from)).unwrap();

        let confined = thread::spawn(move || {
            restrict(rules).unwrap();
            let works = |text: &str| {
                let mut shell = Command::new("/bin/sh");
                shell.args(["-c", text]).current_dir(root.join("data/work")).output().unwrap().status.success()
            };
            for text in ["mkdir d && cp file d && mv d/file new", "cat ../mine/file ../../beside", "ls / >/dev/null"] {
                assert!(works(text), "{text}");
            }
            let environment = format!("cat /proc/{}/environ", process::id());
            for text in ["cat ../store", "ln ../store s", "echo >../mine/file", "mv ../../data ../../d", &environment] {
                assert!(!works(text), "{text}");
            }
        });
        confined.join().unwrap();
    }
}
