//! Splits any text into the commands that a shell would find in it, in one pass and with no recursion.

use std::{mem, str::Chars};

use countersign_types::Access;

use super::KEYWORDS;

/// Stands in a word for the output of a substitution.
const SUBSTITUTED: &str = "$()";

#[derive(Debug, Default)]
pub(super) struct Lexed {
    pub(super) steps: Vec<Step>,
    /// The texts of here-documents and here-strings.
    pub(super) documents: Vec<String>,
    /// Some shell might split the text differently.
    pub(super) doubtful: bool,
}

#[derive(Debug)]
pub(super) enum Step {
    Command(Command),
    /// A subshell begins.
    Enter,
    Leave,
    /// Text that holds further commands, and has yet to be split.
    Nested(String),
}

#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) words: Vec<Word>,
    pub(super) redirects: Vec<(Word, Access)>,
    /// Which of the documents is its input.
    pub(super) document: Option<usize>,
    /// Its input is the output of the command before it.
    pub(super) piped: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Word {
    /// With quotes removed.
    pub(super) text: String,
    /// It has a wildcard or a brace outside quotes.
    pub(super) expands: bool,
    quoted: bool,
}

impl Word {
    pub(super) fn plain(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// What the next word is for, after a redirect's operator.
#[derive(Clone, Copy)]
enum Target {
    File(Access),
    Descriptor,
    Delimiter { strip_tabs: bool },
    Text,
}

/// The state at one level of parentheses.
#[derive(Default)]
struct Frame {
    command: Command,
    word: Option<Word>,
    target: Option<Target>,
    in_double_quotes: bool,
    /// Open `${`, inside which spaces and operators are text.
    braces: usize,
    /// Open `case` commands, inside which `)` ends a pattern.
    cases: usize,
    has_program: bool,
}

struct Lexer<'a> {
    chars: Chars<'a>,
    frame: Frame,
    outer: Vec<Frame>,
    /// Here-documents that start at the next line: the delimiter, whether tabs are stripped, and the document.
    awaited: Vec<(Word, bool, usize)>,
    /// A here-document had no end. Looking for the end of each later one would take quadratic time.
    documents_broken: bool,
    lexed: Lexed,
}

pub(super) fn lex(text: &str) -> Lexed {
    let (frame, outer, awaited) = Default::default();
    let mut lexer =
        Lexer { chars: text.chars(), frame, outer, awaited, documents_broken: false, lexed: Lexed::default() };
    while let Some(c) = lexer.chars.next() {
        lexer.take(c);
    }
    while !lexer.outer.is_empty() {
        lexer.close();
    }
    lexer.end_command();
    lexer.lexed
}

impl Lexer<'_> {
    fn take(&mut self, c: char) {
        match c {
            '\\' => self.escape(),
            '$' => self.dollar(),
            '`' => self.backticks(),
            '"' => {
                self.frame.in_double_quotes ^= true;
                self.word().quoted = true;
            }
            '}' if self.frame.braces > 0 => {
                self.frame.braces -= 1;
                self.word().text.push(c);
            }
            _ if self.frame.in_double_quotes => self.word().text.push(c),
            '\'' => self.single_quotes(),
            _ if self.frame.braces > 0 => self.word().text.push(c),
            ' ' | '\t' => self.end_word(),
            '#' if self.frame.word.is_none() => {
                let rest = self.chars.as_str();
                self.chars = rest.split_at(rest.find('\n').unwrap_or(rest.len())).1.chars();
            }
            '\n' => {
                self.end_command();
                self.read_documents();
            }
            '|' => {
                self.end_command();
                self.frame.command.piped = !self.eat('|');
            }
            '<' | '>' => self.redirect(c),
            '(' => self.open(),
            ')' => {
                self.end_word();
                if self.frame.cases > 0 { self.end_command() } else { self.close() }
            }
            ';' | '&' => self.end_command(),
            _ => {
                let word = self.word();
                word.expands |= matches!(c, '*' | '?' | '[' | '{');
                word.text.push(c);
            }
        }
    }

    fn word(&mut self) -> &mut Word {
        self.frame.word.get_or_insert_default()
    }

    fn eat(&mut self, expected: char) -> bool {
        self.chars.as_str().strip_prefix(expected).map(|rest| self.chars = rest.chars()).is_some()
    }

    fn escape(&mut self) {
        let Some(c) = self.chars.next().filter(|c| *c != '\n') else { return };
        let stays = self.frame.in_double_quotes && !matches!(c, '$' | '`' | '"' | '\\');
        let word = self.word();
        word.quoted = true;
        word.text.extend(stays.then_some('\\').into_iter().chain([c]));
    }

    fn single_quotes(&mut self) {
        let rest = self.chars.as_str();
        let closed = rest.split_once('\'');
        let (inside, after) = closed.unwrap_or((rest, ""));
        self.lexed.doubtful |= closed.is_none();
        self.chars = after.chars();
        let word = self.word();
        word.quoted = true;
        word.text.push_str(inside);
    }

    fn dollar(&mut self) {
        if self.eat('(') {
            self.word().text.push_str(SUBSTITUTED);
            self.open();
        } else if self.eat('{') {
            self.frame.braces += 1;
            self.word().text.push_str("${");
        } else if !self.frame.in_double_quotes && self.chars.as_str().starts_with(['\'', '"']) {
            // bash and dash end such a quotation in different places.
            self.lexed.doubtful = true;
        } else {
            self.word().text.push('$');
        }
    }

    fn backticks(&mut self) {
        let mut inside = String::new();
        while let Some(c) = self.chars.next().filter(|c| *c != '`') {
            let escaped = ['`', '\\', '$'].into_iter().find(|next| c == '\\' && self.eat(*next));
            inside.push(escaped.unwrap_or(c));
        }
        self.word().text.push_str(SUBSTITUTED);
        self.lexed.steps.push(Step::Nested(inside));
    }

    fn redirect(&mut self, arrow: char) {
        self.frame.word.take_if(|word| !word.quoted && is_descriptor(&word.text));
        self.end_word();
        self.frame.target = Some(if self.eat('&') {
            Target::Descriptor
        } else if self.eat('>') || self.eat('|') || arrow == '>' {
            Target::File(Access::Write)
        } else if !self.eat('<') {
            Target::File(Access::Read)
        } else if self.eat('<') {
            Target::Text
        } else {
            Target::Delimiter { strip_tabs: self.eat('-') }
        });
    }

    fn open(&mut self) {
        let piped = self.frame.command.piped;
        self.outer.push(mem::take(&mut self.frame));
        self.frame.command.piped = piped;
        self.lexed.steps.push(Step::Enter);
    }

    fn close(&mut self) {
        self.end_command();
        let Some(outer) = self.outer.pop() else { return };
        self.frame = outer;
        self.lexed.steps.push(Step::Leave);
        // A substitution is a part of the command around it, while a subshell or a function's `()` ends one.
        let in_word = self.frame.word.as_ref().is_some_and(|word| word.text.ends_with(SUBSTITUTED));
        if !in_word && self.frame.target.take().is_none() {
            self.end_command();
        }
    }

    fn end_word(&mut self) {
        let Some(word) = self.frame.word.take() else { return };
        let (command, documents) = (&mut self.frame.command, &mut self.lexed.documents);
        match self.frame.target.take() {
            Some(Target::File(access)) => command.redirects.push((word, access)),
            Some(Target::Descriptor) if is_descriptor(&word.text) || word.text == "-" => {}
            Some(Target::Descriptor) => command.redirects.push((word, Access::Write)),
            Some(Target::Text) => {
                command.document = Some(documents.len());
                documents.push(word.text);
            }
            Some(Target::Delimiter { strip_tabs }) => {
                command.document = Some(documents.len());
                self.awaited.push((word, strip_tabs, documents.len()));
                documents.push(String::new());
            }
            None => {
                match word.text.as_str() {
                    _ if self.frame.has_program || word.quoted => {}
                    "case" => self.frame.cases += 1,
                    "esac" => self.frame.cases = self.frame.cases.saturating_sub(1),
                    _ => {}
                }
                self.frame.has_program |= !KEYWORDS.contains(&word.text.as_str());
                command.words.push(word);
            }
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        let frame = &mut self.frame;
        self.lexed.doubtful |= frame.in_double_quotes || frame.braces > 0;
        (frame.target, frame.has_program) = (None, false);
        if !frame.command.words.is_empty() || !frame.command.redirects.is_empty() {
            self.lexed.steps.push(Step::Command(mem::take(&mut frame.command)));
        }
    }

    /// A document with no end may be no document at all, as in `$((1<<2))`, so its lines are read as commands.
    fn read_documents(&mut self) {
        for (delimiter, strip_tabs, index) in mem::take(&mut self.awaited) {
            let rest = self.chars.as_str();
            let found = if self.documents_broken { None } else { split_document(rest, &delimiter.text, strip_tabs) };
            let Some(((body, after), document)) = found.zip(self.lexed.documents.get_mut(index)) else {
                self.documents_broken = true;
                return;
            };
            self.chars = after.chars();
            body.clone_into(document);
            if !delimiter.quoted && (body.contains("$(") || body.contains('`')) {
                // Substitutions work in it as they do between double quotes.
                self.lexed.steps.push(Step::Nested(format!("text=\"{}\"", body.replace('"', "'"))));
            }
        }
    }
}

fn is_descriptor(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The lines before the delimiter's, and those after it.
fn split_document<'a>(text: &'a str, delimiter: &str, strip_tabs: bool) -> Option<(&'a str, &'a str)> {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if line.trim_start_matches(|c| strip_tabs && c == '\t').trim_end_matches('\n') == delimiter {
            return text.get(..start).zip(text.get(start + line.len()..));
        }
        start += line.len();
    }
    None
}
