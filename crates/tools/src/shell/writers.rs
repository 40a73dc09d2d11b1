//! Which of their arguments well-known programs write to.

use super::{file_name, lexer::Word, lists};

const CHANGE_EACH: &str = "bzip2 chattr chgrp chmod chown ed emacs ex gunzip gzip mkdir mkfifo mv nano nvim patch \
                           rename rm rmdir setfacl shred sponge tee touch trash truncate unlink vi vim xz zstd";
const COPY: &str = "cp install ln mv rsync scp";

/// The paths that a program writes, as far as its arguments show.
pub(super) fn written(program: &str, args: &[Word], is_folder: impl FnOnce(&str) -> bool) -> Vec<Word> {
    let program = file_name(program);
    let has = |names: &str| args.iter().any(|word| lists(names, &word.text));
    let changes_each = match program {
        "perl" | "ruby" | "sed" | "yq" => args.iter().any(|word| edits_in_place(&word.text)),
        "find" => has("-delete"),
        "git" => has("checkout clean mv restore rm"),
        _ => lists(CHANGE_EACH, program),
    };
    let output_options = match program {
        "cc" | "clang" | "curl" | "gcc" | "pandoc" | "sort" => "-o --output",
        "wget" => "-O -o --output-document",
        "cp" | "install" | "ln" | "mv" => "-t --target-directory",
        "tar" => "-C --directory",
        "unzip" => "-d",
        "dd" => "of",
        _ => "--out --outfile --output",
    };
    let mut written: Vec<_> = values_of(output_options, args).collect();
    let mut operands: Vec<_> = args.iter().filter(|word| !word.text.starts_with('-')).collect();
    if lists(COPY, program) {
        // A copy into a folder keeps its name, and a link with no place given is made here.
        let here = program == "ln" && operands.len() == 1;
        let target = written.pop().or_else(|| here.then(|| Word::plain("."))).or_else(|| operands.pop().cloned());
        if let Some(target) = target {
            let inside = |source: &&Word| Word::plain(&format!("{}/{}", target.text, file_name(&source.text)));
            if target.text.len() <= super::MAX_FOLDER_BYTES && is_folder(&target.text) {
                written.extend(operands.iter().map(inside));
            }
            written.push(target);
        }
    }
    written.extend(operands.into_iter().filter(|_| changes_each).cloned());
    written
}

/// `-i`, `-i.bak`, `-pi` or `--in-place`.
fn edits_in_place(word: &str) -> bool {
    let letters = word.strip_prefix('-').map(|letters| letters.chars().take_while(char::is_ascii_alphanumeric));
    word.starts_with("--in-place") || word == "--inplace" || letters.is_some_and(|mut all| all.any(|c| c == 'i'))
}

/// The values in `-o value`, `-so value` and `--option=value`.
fn values_of<'a>(options: &'a str, args: &'a [Word]) -> impl Iterator<Item = Word> + 'a {
    let ends_with_option = move |word: &str| {
        let last =
            word.strip_prefix('-').filter(|letters| !letters.starts_with('-')).and_then(|all| all.chars().last());
        lists(options, word) || last.is_some_and(|letter| lists(options, &format!("-{letter}")))
    };
    args.iter().enumerate().filter_map(move |(at, word)| match word.text.split_once('=') {
        Some((option, value)) => lists(options, option).then(|| Word::plain(value)),
        None => args.get(at + 1).filter(|_| ends_with_option(&word.text)).cloned(),
    })
}
