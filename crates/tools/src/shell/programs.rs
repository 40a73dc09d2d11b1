//! What well-known programs run: another command, a piece of shell code, or a script.

use super::{KEYWORDS, file_name, is_assignment, lexer::Word, lists};

/// What a program goes on to run.
#[derive(Debug, Default)]
pub(super) struct Runs<'a> {
    pub(super) command: &'a [Word],
    /// Shell code, in the words that hold it, which are joined by spaces.
    pub(super) code: &'a [Word],
    /// Shell code that is in the same word as its option.
    pub(super) attached_code: Option<&'a str>,
    /// The program's own arguments that come before the command or code, and those after it.
    pub(super) own: [&'a [Word]; 2],
    one_word_of_code: bool,
    pub(super) scripts: Vec<&'a str>,
    /// The folder in which it runs them.
    pub(super) folder: Option<&'a str>,
    /// It runs what comes on its input.
    pub(super) input: Option<Language>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Shell,
    Other,
}

/// What the words after a program's options are.
#[derive(Clone, Copy)]
enum Operands {
    /// A command, after this many of the program's own.
    Command(usize),
    Code,
    Script(Language),
    Data,
}

/// Each field but `operands` is a list separated by spaces.
struct Program {
    names: &'static str,
    operands: Operands,
    /// Options with a value that does not matter here.
    valued: &'static str,
    subcommands: &'static str,
    /// Options whose value is the code to run.
    inline: &'static str,
    /// Options whose value is a script.
    loads: &'static str,
    /// Options whose value is a folder to work in.
    moves: &'static str,
}

const WRAPPER: Program = Program {
    names: "",
    operands: Operands::Command(0),
    valued: "",
    subcommands: "",
    inline: "",
    loads: "",
    moves: "",
};
const INTERPRETER: Program = Program { operands: Operands::Script(Language::Other), ..WRAPPER };
const SHELL: Program = Program { operands: Operands::Script(Language::Shell), ..WRAPPER };

#[rustfmt::skip]
const PROGRAMS: &[Program] = &[
    Program { names: "builtin busybox caffeinate command nohup setsid unbuffer", ..WRAPPER },
    Program { names: "chroot chrt taskset", operands: Operands::Command(1), ..WRAPPER },
    Program { names: "env", valued: "-u --unset -a --argv0", inline: "-S --split-string", moves: "-C --chdir", ..WRAPPER },
    Program { names: "exec", valued: "-a", ..WRAPPER },
    Program { names: "flock", operands: Operands::Command(1), valued: "-E -w --timeout", inline: "-c --command", ..WRAPPER },
    Program { names: "ionice nice", valued: "-c -n --adjustment --class --classdata", ..WRAPPER },
    Program { names: "ltrace strace", valued: "-E -e -o -P -p -s -u", ..WRAPPER },
    Program { names: "runuser", valued: "-G -g -s -u --group --shell --user", inline: "-c --command", ..WRAPPER },
    Program { names: "stdbuf", valued: "-e -i -o --error --input --output", ..WRAPPER },
    Program {
        names: "doas pkexec sudo",
        valued: "-C -g -h -p -R -r -T -t -U -u --chroot --close-from --group --host --prompt --role --type --user",
        moves: "-D --chdir",
        ..WRAPPER
    },
    Program { names: "time", valued: "-f -o --format --output", ..WRAPPER },
    Program { names: "timeout", operands: Operands::Command(1), valued: "-k -s --kill-after --signal", ..WRAPPER },
    Program {
        names: "parallel xargs",
        valued: "-a -d -E -I -j -L -n -P -s --arg-file --delimiter --jobs --max-args --max-chars --max-procs",
        ..WRAPPER
    },
    Program { names: "bundle pipenv poetry uv", subcommands: "exec run", valued: "-p --python --with", ..WRAPPER },
    Program { names: "function", operands: Operands::Command(1), ..WRAPPER },
    Program { names: "case for select", operands: Operands::Data, ..WRAPPER },
    Program { names: "eval trap", operands: Operands::Code, ..WRAPPER },
    Program { names: "watch", operands: Operands::Code, valued: "-n --interval", ..WRAPPER },
    Program { names: "script su", operands: Operands::Data, inline: "-c --command", ..WRAPPER },
    Program { names: "ash bash dash fish ksh sh zsh", valued: "-O -o +O +o", inline: "-c", loads: "--rcfile", ..SHELL },
    Program { names: ". source", ..SHELL },
    Program { names: "pypy python", valued: "-W -X", inline: "-c -m", ..INTERPRETER },
    Program {
        names: "bun deno node nodejs ts-node tsx",
        subcommands: "run",
        inline: "-e -p --eval --print",
        loads: "-r --import --require",
        ..INTERPRETER
    },
    Program { names: "perl", valued: "-I -M", inline: "-E -e", ..INTERPRETER },
    Program { names: "ruby", valued: "-I -r", inline: "-e", moves: "-C", ..INTERPRETER },
    Program { names: "php", valued: "-c -d", inline: "-r", ..INTERPRETER },
    Program { names: "expect julia lua luajit osascript pwsh Rscript tclsh", inline: "-c -e", ..INTERPRETER },
    Program { names: "java", operands: Operands::Data, loads: "-jar", ..WRAPPER },
    Program { names: "awk gawk mawk sed", operands: Operands::Data, valued: "-e -F -v", loads: "-f --file", ..WRAPPER },
    Program { names: "make", operands: Operands::Data, loads: "-f --file --makefile", moves: "-C --directory", ..WRAPPER },
];

/// In `unquoted` text, code has fallen apart into words, and so is a command like any other.
pub(super) fn runs<'a>(first: &str, args: &'a [Word], unquoted: bool) -> Runs<'a> {
    // A version is no part of the name, as in `python3.12`.
    let name = Some(file_name(first).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let name = name.filter(|name| !name.is_empty()).unwrap_or(first);
    let mut runs = Runs::default();
    match PROGRAMS.iter().find(|program| lists(program.names, name)) {
        _ if is_assignment(first) => runs.command = args,
        Some(program) => program.read(args, &mut runs),
        None if KEYWORDS.contains(&first) => runs.command = args,
        None => {}
    }
    if unquoted && runs.command.is_empty() {
        runs = Runs { command: runs.code, scripts: runs.scripts, input: runs.input, ..Runs::default() };
    } else if runs.one_word_of_code {
        (runs.code, runs.own[1]) = runs.code.split_at(runs.code.len().min(1));
    }
    runs.own[0] = args.split_at(args.len() - runs.command.len() - runs.code.len() - runs.own[1].len()).0;
    runs
}

/// The commands that `find` runs for each file.
pub(super) fn run_by_find(args: &[Word]) -> impl Iterator<Item = &[Word]> {
    let sections = args.split(|word| lists("-exec -execdir -ok -okdir", &word.text)).skip(1);
    sections.filter_map(|section| section.split(|word| lists("; +", &word.text)).next())
}

impl Program {
    fn read<'a>(&self, mut args: &'a [Word], runs: &mut Runs<'a>) {
        let mut operands = self.operands;
        while let Some((word, rest)) = args.split_first() {
            let word = word.text.as_str();
            let is_operand = !word.starts_with(['-', '+']) && !lists(self.subcommands, word);
            match (&mut operands, word) {
                (Operands::Script(language), "-" | "/dev/stdin")
                | (Operands::Script(language @ Language::Shell), "-s") => {
                    runs.input = Some(*language);
                    return;
                }
                (Operands::Data, _) => {}
                (Operands::Command(own @ 1..), _) if is_operand => *own -= 1,
                _ if is_operand => break,
                _ => {}
            }
            args = rest;
            let Some((option, attached)) = self.option_in(word) else { continue };
            if lists(self.inline, &option) {
                match operands {
                    Operands::Script(Language::Other) => return,
                    // A shell's `-c` is a switch: the code is its first operand, and the words after that are data.
                    Operands::Script(Language::Shell) => runs.one_word_of_code = true,
                    _ => runs.attached_code = attached,
                }
                operands = Operands::Code;
                continue;
            }
            let value = attached.or_else(|| args.split_off_first().map(|value| value.text.as_str()));
            if lists(self.loads, &option) {
                runs.scripts.extend(value);
            } else if lists(self.moves, &option) {
                runs.folder = value;
            }
        }
        match (operands, args.first()) {
            (Operands::Command(_), _) => runs.command = args,
            (Operands::Code, _) => runs.code = args,
            (Operands::Script(_), Some(script)) => runs.scripts.push(&script.text),
            (Operands::Script(language), None) => runs.input = Some(language),
            (Operands::Data, _) => {}
        }
    }

    /// The first option in `word` that takes a value, and the value if it is in the same word.
    fn option_in<'a>(&self, word: &'a str) -> Option<(String, Option<&'a str>)> {
        let takes_value =
            |option: &str| [self.valued, self.inline, self.loads, self.moves].iter().any(|list| lists(list, option));
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        if takes_value(name) {
            return Some((name.into(), value));
        }
        let letters = word.strip_prefix('-')?;
        let mut options = letters.char_indices().take_while(|(_, letter)| letter.is_ascii_alphanumeric());
        options.find_map(|(at, letter)| {
            let option = Some(format!("-{letter}")).filter(|option| takes_value(option))?;
            Some((option, letters.get(at + 1..).filter(|value| !value.is_empty())))
        })
    }
}
