//! What Discord's client makes of a message's Markdown.

use countersign_types::UserId;
use serde_json::Value;

use crate::{Look, Ping, Style};

/// Pairs of marks, longest first. Underlining and spoilers have no style here, but they still swallow their marks.
const PAIRS: [(&str, Option<Style>); 6] = [
    ("**", Some(Style::Bold)),
    ("__", None),
    ("~~", Some(Style::Strike)),
    ("||", None),
    ("*", Some(Style::Italic)),
    ("_", Some(Style::Italic)),
];

pub(super) fn draw(content: &str) -> Look {
    let mut look = Look::default();
    draw_into(&mut look, content);
    look
}

/// Who is notified. Neither an escape nor a code block is trusted to prevent that.
pub(super) fn pings(content: &str, allowed: &Value) -> Vec<Ping> {
    let lists = |field: &str, item: &str| allowed[field].as_array().is_some_and(|items| items.contains(&item.into()));
    let allows = |kind: &str, id: &str| allowed.is_null() || lists("parse", kind) || lists(kind, id);
    let crowds = ["@everyone", "@here"].into_iter().filter(|crowd| content.contains(crowd) && allows("everyone", ""));
    let tokens = content.split("<@").skip(1).filter_map(|after| Some(after.split_once('>')?.0));
    let named = tokens.filter_map(|token| match token.strip_prefix('&') {
        Some(role) => allows("roles", role).then(|| Ping::Others(format!("<@{token}>"))),
        None => allows("users", token).then(|| Ping::Person(UserId::from(token.trim_start_matches('!')))),
    });
    crowds.map(|crowd| Ping::Others(crowd.into())).chain(named).collect()
}

fn draw_into(look: &mut Look, mut source: &str) {
    let mut at_line_start = true;
    while let Some(c) = source.chars().next() {
        let marked = if at_line_start { line(look, source) } else { None };
        let rest = marked.or_else(|| code(look, source)).or_else(|| link(look, source)).or_else(|| pair(look, source));
        at_line_start = rest.is_none() && c == '\n';
        source = rest.unwrap_or_else(|| character(look, source));
    }
}

fn character<'a>(look: &mut Look, source: &'a str) -> &'a str {
    let is_escapable = |rest: &&str| rest.starts_with(|c: char| !c.is_ascii_alphanumeric() && !c.is_whitespace());
    let mut chars = source.strip_prefix('\\').filter(is_escapable).unwrap_or(source).chars();
    look.text.extend(chars.next().filter(|&c| c != '\u{200B}'));
    chars.as_str()
}

fn styled(look: &mut Look, style: Option<Style>, draw: impl FnOnce(&mut Look)) {
    let start = look.text.len();
    draw(look);
    look.styled.extend(style.map(|style| (style, look.text.split_at(start).1.to_owned())));
}

/// Marks that count only at the start of a line.
fn line<'a>(look: &mut Look, source: &'a str) -> Option<&'a str> {
    let (mark, after) = source.trim_start_matches(' ').split_once(' ')?;
    let (own_line, rest) = after.split_at(after.find('\n').unwrap_or(after.len()));
    let (style, inner, rest) = match mark {
        ">>>" => (Some(Style::Quote), after.to_owned(), ""),
        ">" => {
            let quoted = source.split_inclusive('\n').take_while(|line| line.trim_start_matches(' ').starts_with("> "));
            let (quoted, _) = source.split_at(quoted.map(str::len).sum());
            let lines: Vec<_> = quoted.lines().filter_map(|line| Some(line.split_once("> ")?.1)).collect();
            (Some(Style::Quote), lines.join("\n"), source.split_at(quoted.trim_end_matches('\n').len()).1)
        }
        "#" | "##" | "###" => (Some(Style::Bold), own_line.into(), rest),
        "-#" => (None, own_line.into(), rest),
        "-" | "*" => (None, format!("• {own_line}"), rest),
        _ => return None,
    };
    styled(look, style, |look| draw_into(look, &inner));
    Some(rest)
}

fn code<'a>(look: &mut Look, source: &'a str) -> Option<&'a str> {
    if let Some((inner, rest)) = source.strip_prefix("```").and_then(|after| after.split_once("```")) {
        let is_language = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "_+-.#".contains(c));
        let code = inner.split_once('\n').filter(|(word, _)| is_language(word)).map_or(inner, |(_, code)| code);
        look.text.push_str(code.trim_matches('\n'));
        look.code.push(code.trim_matches('\n').into());
        return Some(rest);
    }
    let (ticks, after) = source.split_at(source.len() - source.trim_start_matches('`').len());
    let (inner, rest) = after.split_once(ticks).filter(|_| !ticks.is_empty())?;
    styled(look, Some(Style::Code), |look| look.text.push_str(inner));
    Some(rest)
}

fn link<'a>(look: &mut Look, source: &'a str) -> Option<&'a str> {
    let is_address = |text: &str| (text.starts_with("https://") || text.starts_with("http://")) && !text.contains(' ');
    let (label, target, rest) = match source.chars().next()? {
        '[' => {
            let (label, after) = until(source.split_at(1).1, "](")?;
            let (target, rest) = after.split_once(')')?;
            (Some(label), target, rest)
        }
        '<' => source.find('>').map(|end| source.split_at(end + 1)).map(|(target, rest)| (None, target, rest))?,
        'h' => {
            let word = source.split(|c: char| c.is_whitespace() || c == '<').next()?;
            let (target, rest) =
                source.split_at(word.trim_end_matches(['.', ',', ':', ';', '"', '\'', ')', ']']).len());
            (None, target, rest)
        }
        _ => return None,
    };
    let bracketed = target.strip_prefix('<').and_then(|target| target.strip_suffix('>'));
    let address = Some(bracketed.unwrap_or(target)).filter(|address| is_address(address))?;
    look.previews.extend(bracketed.is_none().then(|| address.into()));
    styled(look, Some(Style::Link(address.into())), |look| match label {
        // In a label a backslash escapes nothing, and is shown.
        Some(label) => draw_into(look, &label.replace('\\', r"\\")),
        None => look.text.push_str(address),
    });
    Some(rest)
}

fn pair<'a>(look: &mut Look, source: &'a str) -> Option<&'a str> {
    let (style, (inner, rest)) = PAIRS.into_iter().find_map(|(mark, style)| {
        let (inner, rest) = until(source.strip_prefix(mark)?, mark)?;
        let is_set_off = mark != "*" || inner.trim() == inner;
        (!inner.is_empty() && is_set_off).then_some((style, (inner, rest)))
    })?;
    styled(look, style, |look| draw_into(look, inner));
    Some(rest)
}

/// Splits at the first `mark` that is neither escaped nor followed by more of itself.
fn until<'a>(source: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let mut chars = source.char_indices();
    while let Some((at, c)) = chars.next() {
        let (inner, from_here) = source.split_at(at);
        match from_here.strip_prefix(mark) {
            Some(rest) if !rest.starts_with(c) => return Some((inner, rest)),
            _ if c == '\\' => drop(chars.next()),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unescaped_marks_are_applied() {
        let look = draw("# Title\n- ***both*** ||hidden|| \\*kept\\* `a*b*`\n> one\n> two\n[label](https://a.example)");
        assert_eq!(look.text, "Title\n• both hidden *kept* a*b*\none\ntwo\nlabel");
        for (style, words) in [(Style::Bold, "both"), (Style::Italic, "both"), (Style::Quote, "one\ntwo")] {
            assert!(look.has_style(&style, words), "{look:?}");
        }
        assert_eq!(look.previews, ["https://a.example"]);
    }

    #[test]
    fn three_backticks_end_a_code_block_wherever_they_are() {
        assert_eq!(draw("```sh\necho ``` *out*\n```").code, ["echo "]);
    }

    #[test]
    fn every_mention_pings_unless_forbidden() {
        let content = "@everyone <@&1> `<@2>`";
        assert_eq!(pings(content, &Value::Null).len(), 3);
        assert_eq!(pings(content, &json!({ "users": ["2"] })), [Ping::Person("2".into())]);
        assert_eq!(pings(content, &json!({ "parse": [] })), []);
    }
}
