use countersign_channel::render::{Page, plain};
use countersign_types::Content;

use crate::platform::{attached, code, only_page, pages, pieces, sketch};

fn shown(markdown: &str) -> String {
    sketch(&only_page(Content::Markdown(markdown.into())))
}

fn texts(markdown: String) -> Vec<String> {
    pages(&pieces(Content::Markdown(markdown))).into_iter().map(Page::text).collect()
}

#[test]
fn styles_nest_and_headings_are_bold() {
    assert_eq!(shown("# Disks\n**a *b*** ~~c~~ `d`\nnext"), "{b:Disks}\n\n{b:a }{b,i:b} {s:c} {c:d}\nnext");
}

#[test]
fn lists_nest_and_keep_their_numbers() {
    assert_eq!(
        shown("Do:\n\n3. a\n   - b\n   - [x] c\n4. d\n\n   more"),
        "Do:\n\n3. a\n    ◦ b\n    ◦ ☑ c\n4. d\n    more"
    );
}

#[test]
fn quotes_are_flat_and_code_leaves_them() {
    assert_eq!(shown("> a\n>> b\n> ```rust\n> c\n> ```\n> d\n\ne"), "{quote:a\n\nb}\n{rust:c}\n{quote:d}\ne");
}

#[test]
fn only_web_addresses_become_links() {
    assert_eq!(shown("[a](https://a.example/x_(1))"), "{https://a.example/x_%281%29:a}");
    assert_eq!(shown("[a](javascript:go) ![b](tg://user?id=1)"), "a ({c:javascript:go}) b ({c:tg://user?id=1})");
}

#[test]
fn html_and_markup_that_comes_to_nothing_are_text() {
    assert_eq!(shown("<div>\na\n</div>\n\nb <i>c</i>"), "<div>\na\n</div>\n\nb <i>c</i>");
    assert_eq!(shown("[a]: b"), "[a]: b");
    assert_eq!(pieces(Content::Markdown(" \n\u{200b}".into())), []);
}

#[test]
fn a_table_is_aligned_by_what_its_cells_take_on_screen() {
    let table = "| Disk | Use |\n|---|--:|\n| 磁盘一 | 7% |\n| **b** | 100% |";
    assert_eq!(shown(table), "{code:Disk     Use\n------  ----\n磁盘一    7%\nb       100%}");
}

#[test]
fn one_wide_cell_does_not_pad_every_row() {
    let table = format!("|{}|b|\n|-|-|\n{}", "a".repeat(500), "|a|b|\n".repeat(20));
    assert!(shown(&table).len() < 1600);
}

#[test]
fn command_output_reads_as_in_a_terminal() {
    let output = "````\n\u{1b}[1;32mok\u{1b}[0m\t1\r\nfailed\t22\r\n```\u{202e}\n````";
    assert_eq!(shown(output), "{code:ok      1\nfailed  22\n``⟦backtick⟧⟦U+202E⟧}");
}

#[test]
fn a_word_that_would_ping_is_code_however_it_was_written() {
    assert_eq!(shown("ask &#64;sam\\_b now"), "ask {c:@sam_b} now");
}

#[test]
fn a_cut_falls_after_a_line_or_else_a_word_or_else_a_grapheme() {
    let line = "word ".repeat(299) + "end";
    assert_eq!(texts(format!("{line}\n{line}")), [line.clone(), line]);
    assert!(texts("seven77 ".repeat(400)).iter().all(|text| text.starts_with("seven77") && text.ends_with("seven77")));
    let family = "👩‍👩‍👧";
    assert_eq!(texts(format!("a{}", family.repeat(300))), [format!("a{}", family.repeat(249)), family.repeat(51)]);
}

#[test]
fn a_code_block_moves_whole_to_the_next_page_if_it_fits_there() {
    let (prose, output) = ("a".repeat(1200), "line\n".repeat(200) + "end");
    assert_eq!(texts(format!("{prose}\n```\n{output}\n```")), [prose, output]);
}

#[test]
fn a_split_code_block_keeps_its_indentation() {
    let output = "    indented\n".repeat(300) + "end";
    assert_eq!(code(&pieces(Content::Markdown(format!("```\n{output}\n```")))).join("\n"), output);
}

#[test]
fn a_long_reply_is_a_file_and_a_short_lead() {
    for lines in [1000, 100_000] {
        let reply = "a line of text\n".repeat(lines);
        let pieces = pieces(Content::Markdown(reply.clone()));
        assert_eq!((pieces.len(), attached(&pieces)), (2, Some(("reply.md", reply))));
        let lead = pages(&pieces)[0].text();
        assert!(
            lead.starts_with("a line of text\n") && lead.ends_with("is in reply.md.") && lead.len() < 1000,
            "{lead}"
        );
    }
}

#[test]
fn the_plain_form_of_markdown_is_itself() {
    assert_eq!(plain(&Content::Markdown(" **a**\t\n".into())), " **a**\t\n");
}
