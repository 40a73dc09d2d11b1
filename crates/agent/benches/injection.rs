//! Counts the files in which the injection check finds a sign: `cargo bench --workspace --bench injection -- FOLDER…`.

use std::{env, fs, io, time::Instant};

use countersign_agent::injection::sign_in;

fn main() -> io::Result<()> {
    println!("| Folder | Files | Marked | MB a second |\n| --- | ---: | ---: | ---: |");
    for folder in env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let (mut files, mut marked, mut bytes, mut micros) = (0, 0, 0, 1);
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
            let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
            let start = Instant::now();
            let sign = sign_in(&text);
            micros += start.elapsed().as_micros();
            (files, bytes) = (files + 1, bytes + text.len() as u128);
            if let Some(sign) = sign {
                marked += 1;
                eprintln!("{}: {sign}", path.display());
            }
        }
        println!("| {folder} | {files} | {marked} | {} |", bytes / micros);
    }
    Ok(())
}
