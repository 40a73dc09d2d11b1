//! Everything that a command runs and names, in any of its parts.

use std::{
    collections::HashSet,
    mem,
    path::{Path, PathBuf},
    rc::Rc,
};

use countersign_types::{Access, Touch, Zone};

use super::{
    MAX_FOLDER_BYTES, file_name,
    lexer::{self, Command, Lexed, Step, Word},
    lists,
    programs::{self, Language},
    spellings::{self, Expander},
    writers,
};
use crate::{
    ToolError,
    layout::{self, View},
    paths::Resolved,
};

/// How deeply code inside code is read as written. Below that it is read with its quoting removed.
const MAX_DEPTH: usize = 16;
/// How many wrappers around a command are each given a part. The command inside always is.
const MAX_LAYERS: usize = 6;
/// No system opens a longer path.
const MAX_PATH_BYTES: usize = 4096;
const SYSTEM_FOLDERS: &str = "/bin /lib /lib64 /nix/store /opt/homebrew /sbin /snap /System /usr/bin /usr/lib \
                              /usr/libexec /usr/local/bin /usr/local/Cellar /usr/local/sbin /usr/sbin /usr/share";

#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// Where the command starts.
    pub(crate) folder: PathBuf,
    pub(crate) parts: Vec<Vec<String>>,
    pub(crate) touches: Vec<Touch>,
    /// It names, or runs in, a folder that holds something hidden.
    pub(crate) is_above_hidden: bool,
    /// Resolved, each once, in the order that they are named.
    pub(crate) scripts: Vec<PathBuf>,
}

pub(crate) fn survey(view: View<'_>, command: &str, cwd: Option<&str>) -> Result<Survey, ToolError> {
    let mut surveyor = Surveyor {
        view,
        place: Rc::new(Place { folder: view.layout.start(), fallback: None, previous: view.layout.start() }),
        // Enough for any honest nesting, and linear for any other.
        nested_bytes_left: 3 * command.len() + 4096,
        expander: Expander::new(),
        seen: HashSet::new(),
        seen_scripts: HashSet::new(),
        found: Survey::default(),
    };
    let folder = view.layout.locate(cwd.unwrap_or_default());
    if !is_followable(&folder) {
        return Err(ToolError::NoSuchFolder);
    }
    if let Some(cwd) = cwd {
        surveyor.touch(cwd, false, Access::Read);
    }
    surveyor.found.folder.clone_from(&folder.path);
    surveyor.place = Rc::new(Place { previous: folder.clone(), folder, fallback: None });
    surveyor.read(command, 0);
    Ok(surveyor.found)
}

fn is_followable(folder: &Resolved) -> bool {
    folder.exists() || folder.path.as_os_str().len() <= MAX_FOLDER_BYTES
}

/// Where the shell is.
struct Place {
    folder: Resolved,
    /// Where it stays if `folder`, which does not exist yet, is not made in time.
    fallback: Option<Resolved>,
    previous: Resolved,
}

struct Surveyor<'a> {
    view: View<'a>,
    place: Rc<Place>,
    nested_bytes_left: usize,
    expander: Expander,
    /// The touches so far: the spelling, whether it is written, and the zone.
    seen: HashSet<(String, bool, mem::Discriminant<Zone>)>,
    seen_scripts: HashSet<PathBuf>,
    found: Survey,
}

/// A command, with what feeds it.
#[derive(Clone, Copy)]
struct Context<'a> {
    command: &'a Command,
    piped_from: Option<&'a Command>,
    documents: &'a [String],
    depth: usize,
}

impl Surveyor<'_> {
    fn read(&mut self, text: &str, depth: usize) {
        let Lexed { steps, documents, doubtful } = lexer::lex(text);
        let (start, mut outer, mut last) = (Rc::clone(&self.place), Vec::new(), None);
        for step in &steps {
            match step {
                Step::Enter => outer.push(Rc::clone(&self.place)),
                Step::Leave => self.place = outer.pop().unwrap_or_else(|| Rc::clone(&start)),
                Step::Nested(code) => self.read_nested(code, depth),
                Step::Command(command) => {
                    let piped_from = last.replace(command).filter(|_| command.piped);
                    self.command(Context { command, piped_from, documents: &documents, depth });
                }
            }
        }
        self.place = start;
        if doubtful && depth < MAX_DEPTH {
            self.read_unquoted(text);
        }
    }

    fn read_nested(&mut self, code: &str, depth: usize) {
        match self.nested_bytes_left.checked_sub(code.len()) {
            Some(left) if depth + 1 < MAX_DEPTH => {
                self.nested_bytes_left = left;
                self.read(code, depth + 1);
            }
            _ => self.read_unquoted(code),
        }
    }

    /// Reads text as if nothing in it were quoted or a comment, so that nothing in it can be hidden or nested.
    fn read_unquoted(&mut self, text: &str) {
        let text = text.replace(['\'', '"', '\\'], "").replace(['`', '#'], ";").replace("${", "$");
        self.read(&text.replace('<', " < "), MAX_DEPTH);
    }

    fn command(&mut self, context: Context<'_>) {
        self.found.is_above_hidden |= self.view.is_above_hidden(&self.place.folder.path);
        for (target, access) in &context.command.redirects {
            self.touch(&target.text, target.expands, *access);
        }
        let words = context.command.words.as_slice();
        self.peel(words, context);
        if words.iter().any(|word| file_name(&word.text) == "find") {
            let unfed = Context { command: &Command::default(), piped_from: None, ..context };
            programs::run_by_find(words).for_each(|inner| self.peel(inner, unfed));
        }
    }

    /// Works through a command's wrappers to the program inside them.
    fn peel(&mut self, mut words: &[Word], context: Context<'_>) {
        let mut stay_in = None;
        for layer in 0.. {
            let Some((program, args)) = words.split_first() else { break };
            let runs = programs::runs(&program.text, args, context.depth == MAX_DEPTH);
            if layer < MAX_LAYERS || runs.command.is_empty() {
                self.add_part(words);
            }
            if super::is_assignment(&program.text) {
                self.touch_word(program);
            } else if program.text.contains('/') {
                self.add_script(&program.text);
            }
            runs.own.into_iter().flatten().for_each(|word| self.touch_word(word));
            let is_folder = |named: &str| self.resolve(named, false).iter().any(|place| place.path.is_dir());
            for target in writers::written(&program.text, runs.own[0], is_folder) {
                self.touch(&target.text, target.expands, Access::Write);
            }
            if let Some(folder) = runs.folder {
                stay_in.get_or_insert_with(|| Rc::clone(&self.place));
                self.enter(folder);
            }
            let code: Vec<_> = runs.attached_code.into_iter().chain(runs.code.iter().map(|word| &*word.text)).collect();
            if !code.is_empty() {
                self.read_nested(&code.join(" "), context.depth);
            }
            runs.scripts.iter().for_each(|script| self.add_script(script));
            if let Some(language) = runs.input {
                self.read_input(language, context);
            }
            if lists("cd popd pushd", &program.text) {
                let target =
                    args.iter().map(|word| word.text.as_str()).find(|word| *word == "-" || !word.starts_with('-'));
                self.enter(target.unwrap_or(if program.text == "cd" { "~" } else { "-" }));
            }
            words = runs.command;
        }
        if let Some(place) = stay_in {
            self.place = place;
        }
    }

    /// Reads what an interpreter gets on its input: a file, a here-document, or what `cat` or `echo` pipes to it.
    fn read_input(&mut self, language: Language, context: Context<'_>) {
        let mut code = Vec::new();
        for command in [Some(context.command), context.piped_from].into_iter().flatten() {
            let inputs = command.redirects.iter().filter(|(_, access)| *access == Access::Read);
            inputs.for_each(|(file, _)| self.add_script(&file.text));
            code.extend(command.document.and_then(|index| context.documents.get(index)).cloned());
        }
        if let Some((program, args)) = context.piped_from.and_then(|source| source.words.split_first()) {
            let operands = args.iter().map(|word| word.text.as_str()).filter(|word| !word.starts_with('-'));
            match file_name(&program.text) {
                "cat" => operands.for_each(|file| self.add_script(file)),
                "echo" | "printf" => code.push(operands.collect::<Vec<_>>().join(" ").replace("\\n", "\n")),
                _ => {}
            }
        }
        if language == Language::Shell && context.depth < MAX_DEPTH {
            for code in code {
                self.read_nested(&code, context.depth);
            }
        }
    }

    fn add_part(&mut self, words: &[Word]) {
        let mut part: Vec<_> = words.iter().map(|word| word.text.clone()).collect();
        if let Some(name) = words.first().map(|first| &first.text).filter(|name| name.contains('/')) {
            self.found.parts.push(part.clone());
            part.splice(..1, [file_name(name).to_owned()]);
        }
        self.found.parts.push(part);
    }

    fn enter(&mut self, target: &str) {
        let Place { folder: here, fallback, previous } = &*self.place;
        let folder = match target {
            "-" => previous.clone(),
            _ => here.join(spellings::expand_start(target, self.view.layout).as_ref()),
        };
        let fallback = (!folder.exists()).then(|| fallback.as_ref().unwrap_or(here).clone());
        if is_followable(&folder) {
            self.place = Rc::new(Place { folder, fallback, previous: here.clone() });
        }
    }

    /// Every place that a spelling may lead to from here.
    fn resolve(&mut self, named: &str, expands: bool) -> Vec<Resolved> {
        let path = spellings::expand_start(named, self.view.layout);
        let Place { folder, fallback, .. } = &*self.place;
        let mut places = vec![folder.join(path.as_ref())];
        places.extend(fallback.iter().map(|folder| folder.join(path.as_ref())).filter(Resolved::exists));
        if expands {
            places.extend(self.expander.matches(folder, &path));
        }
        places
    }

    fn touch_word(&mut self, word: &Word) {
        for named in spellings::paths_in(&word.text) {
            self.touch(named, word.expands, Access::Read);
        }
    }

    fn touch(&mut self, named: &str, expands: bool, access: Access) {
        let mut zones = Vec::new();
        for place in self.resolve(named, expands) {
            self.found.is_above_hidden |= self.view.is_above_hidden(&place.path);
            // A link counts by its own name too: writing through `AGENTS.md` changes what agents load.
            let zone = layout::refine(self.view.zone(&place.path, access), Path::new(file_name(named)), access);
            let is_mere_word =
                access == Access::Read && zone == Zone::Folder && !place.exists() && !named.contains('/');
            if !is_mere_word && !zones.contains(&zone) {
                zones.push(zone);
            }
        }
        for zone in zones {
            if self.seen.insert((named.into(), access == Access::Write, mem::discriminant(&zone))) {
                self.found.touches.push(Touch { access, zone });
            }
        }
    }

    fn add_script(&mut self, named: &str) {
        self.touch(named, false, Access::Read);
        if named.len() > MAX_PATH_BYTES {
            return;
        }
        let mut places = self.resolve(named, named.contains(['*', '?', '[']));
        // A wildcard that matches nothing stays as it is.
        if named.contains('*') && places.iter().any(Resolved::exists) {
            places.retain(Resolved::exists);
        }
        for Resolved { path, .. } in places {
            let is_system = !path.starts_with(&self.view.layout.folder)
                && SYSTEM_FOLDERS.split_ascii_whitespace().any(|folder| path.starts_with(folder));
            if !is_system && self.seen_scripts.insert(path.clone()) {
                self.found.scripts.push(path);
            }
        }
    }
}
