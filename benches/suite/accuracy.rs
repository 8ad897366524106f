//! How often the inference names the compiler's line, on the corpus in `benches/alignment`.

#[path = "../../tests/product/alignment/scoring.rs"]
mod scoring;

use std::path::Path;

use crate::harness::{data, figure, shell};

pub fn run() {
    if !data("cases").exists() {
        shell("$PROJECT/benches/alignment/make-cases cases.part && mv cases.part cases");
    }
    for family in ["", "-warp-specialised", "-wmma"] {
        for group in [format!("tuning{family}"), format!("held-out{family}")] {
            score(&group, &data("cases").join(&group));
        }
    }
    for library in ["libcusolver.so", "libnppif.so"] {
        let cases = format!("{library}.cases");
        if data(library).exists() && !data(&cases).exists() {
            let make = format!("$PROJECT/benches/alignment/library-cases {library} {cases}.part");
            shell(&format!("{make} && mv {cases}.part {cases}"));
        }
        if data(&cases).exists() {
            score(library, &data(&cases));
        }
    }
}

fn score(title: &str, folder: &Path) {
    let files = std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let listings = files.filter(|path| path.extension().is_some_and(|suffix| suffix == "sass"));
    let scores: Vec<_> =
        listings.map(|sass| scoring::score(&sass.with_extension("ptx"), &sass)).collect();
    let scoring::Score { right, sure, sure_and_right, scored } = scoring::mean(&scores);
    let worst = scores.iter().map(|score| score.right).fold(100.0, f64::min);
    figure(
        &format!("{title}, {} cases, {scored:.0}% of their rows", scores.len()),
        format!(
            "{right:.1}% right ({worst:.1}% at worst); {sure:.1}% sure, of which {sure_and_right:.1}% right"
        ),
    );
}
