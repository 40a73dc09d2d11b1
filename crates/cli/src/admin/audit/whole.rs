//! Going through the whole log, a page at a time, with a progress bar where there is a terminal to show it.

use std::{
    io::{self, ErrorKind, IsTerminal, Write},
    path::Path,
};

use anyhow::{Context, bail};
use countersign_core::audit::{Filter, Page, Verification, Verifier};
use countersign_gateway::export::{Export, Format};
use countersign_types::Digest;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::NamedTempFile;

use crate::admin::{link::Link, screen::Screen};

fn progress_bar() -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} records, {eta} left")?;
    Ok(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
}

async fn next_page(link: &Link, filter: Filter, bar: &ProgressBar) -> anyhow::Result<Page> {
    let page: Page = link.get("audit", filter).await?;
    let (pruned, head) = (page.ends.pruned.seq, page.ends.head.seq);
    bar.set_length(head - pruned);
    bar.set_position(page.next.unwrap_or(head).saturating_sub(pruned));
    Ok(page)
}

/// A file appears only once it is whole.
pub(super) async fn export(link: &Link, filter: Filter, format: Format, output: Option<&Path>) -> anyhow::Result<()> {
    let export = Export::new(filter, format);
    let Some(path) = output else {
        let bar = if io::stdout().is_terminal() { ProgressBar::hidden() } else { progress_bar()? };
        let is_unread =
            |error: &anyhow::Error| error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe);
        return write(link, export, &bar, io::stdout())
            .await
            .or_else(|error| if is_unread(&error) { Ok(()) } else { Err(error) });
    };
    let unwritable = || format!("{} cannot be written", path.display());
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        bail!("{} is not a file: leave out --output to write to standard output", path.display());
    }
    let file = NamedTempFile::new_in(path.parent().unwrap_or(path)).with_context(unwritable)?;
    write(link, export, &progress_bar()?, &file).await?;
    file.as_file().sync_all().with_context(unwritable)?;
    file.persist(path).map(drop).with_context(unwritable)
}

async fn write(link: &Link, mut export: Export, bar: &ProgressBar, mut file: impl Write) -> anyhow::Result<()> {
    while let Some(wanted) = export.wanted() {
        let part = export.encode(next_page(link, wanted, bar).await?)?;
        file.write_all(&part).context("the export cannot be written")?;
    }
    Ok(())
}

/// The hashes are worked out here, so the gateway's word is not taken for them.
pub(super) async fn verify(link: &Link, screen: Screen, head: Option<Digest>) -> anyhow::Result<()> {
    let (mut verifier, bar) = (Verifier::new(head), progress_bar()?);
    let verification = loop {
        if let Some(verification) = verifier.read(&next_page(link, verifier.wanted(), &bar).await?) {
            break verification;
        }
    };
    drop(bar);
    screen.show(&verification, |Verification { intact, verified_to: last, .. }| {
        let verdict = if *intact { "The log is intact" } else { "The log has FAILED its check" };
        format!("{verdict}. Its chain holds up to record {}, whose hash is {}", last.seq, last.hash)
    })?;
    verification.problem.map_or(Ok(()), |problem| bail!(problem))
}
