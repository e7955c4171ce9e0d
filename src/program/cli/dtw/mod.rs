//! `pathsum dtw`: its flags, its inputs and its outputs.

mod job;
mod report;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use job::{Job, Product, Side};
use report::Report;

use super::flags::ALGORITHMS;
use super::inputs::add_input;
use super::listing::list_files;
use super::protect::{Target, Writes, protect_inputs};
use super::reading::ReadFlags;
use super::shared::{ResultFlags, RunFlags};
use super::values::{self, one_of};
use super::{Exit, Stop, explain, say};
use crate::error::Result;
use crate::inputs::{Discovery, Selection, Settings};
use crate::memory::MemoryLimit;
use crate::names::{has_extension, is_stdio, name_of, without_archive_extension};
use crate::program::wording;
use crate::program::write::Output;
use crate::row::Columns;
use crate::solve::{Algorithm, Band, Dtw, Metric, Weights};

const METRICS: &[(Metric, &str)] = &[
    (Metric::RootSquared, "The root of the summed squared distances, as tslearn and dtaidistance"),
    (Metric::Squared, "The same with no root, as aeon"),
    (Metric::Euclidean, "The sum of the distances, as librosa"),
    (Metric::Cosine, "The sum of one minus the cosine between the steps"),
];
const WEIGHTS: &[(Weights, &str)] = &[
    (Weights::Cell, "Each pair of steps counts once"),
    (Weights::Symmetric2, "Twice, after a step in both series at once"),
];

#[derive(Args)]
#[command(after_help = "\
In a table each row is a series, and a column named label, class or target holds its label.
For an unnamed first column of labels, say --row-labels.

Examples:
  pathsum dtw series.csv -o distances.npy                 every pair, as a matrix
  pathsum dtw TEST.ts TRAIN.ts --nearest 1 --band 10%     classify, and give the accuracy
  pathsum dtw word.npy recording.npy --subsequence -o match.png")]
#[command(mut_arg("output", |arg| arg.help("Write the results to FILE; .npy is the whole matrix, and .png draws one pair")))]
pub(super) struct Warp {
    /// A file, a directory or an archive of series, or - for standard input (the default)
    a: Option<PathBuf>,
    /// The series to compare those with [default: the others of A]
    b: Option<PathBuf>,
    #[command(flatten)]
    pairs: PairFlags,
    #[command(flatten)]
    results: ResultFlags,
    #[command(flatten)]
    files: FileFlags,
    #[command(flatten)]
    read: ReadFlags<true>,
    #[command(flatten)]
    running: RunFlags,
    /// Take only the Kth of N runs of A's series
    #[arg(long, value_name = "K/N", value_parser = values::shard, help_heading = "Running")]
    shard: Option<(u32, u32)>,
    /// The most memory for B, a path or a matrix, such as 2GiB [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = values::byte_size, help_heading = "Running")]
    max_memory: Option<u64>,
    /// How pairs are swept; the answers are the same
    #[arg(long, default_value = "auto", value_parser = one_of(ALGORITHMS), help_heading = "Running")]
    solver: Algorithm,
}

#[derive(Args)]
#[command(next_help_heading = "Warping")]
struct PairFlags {
    /// For each of A, only its K nearest, best first
    #[arg(long, value_name = "K", value_parser = values::positive)]
    nearest: Option<usize>,
    /// Compare the first of A with the first of B, and so on
    #[arg(long, requires = "b", conflicts_with = "nearest")]
    paired: bool,
    /// Let A match any stretch of B
    #[arg(long)]
    subsequence: bool,
    /// Match only steps that are at most N apart in time, or P% of the longer series (the Sakoe-Chiba radius)
    #[arg(long, value_name = "N|P%")]
    band: Option<Band>,
    /// First give each channel a mean of 0 and a deviation of 1
    #[arg(long)]
    z_normalize: bool,
    /// What a pair of steps costs
    #[arg(long, default_value = "root-squared", value_parser = one_of(METRICS))]
    metric: Metric,
    /// How often a pair of steps counts
    #[arg(long, value_name = "RULE", default_value = "cell", value_parser = one_of(WEIGHTS))]
    weights: Weights,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing files")]
struct FileFlags {
    /// Also read READMEs, licences, earlier results, _temporary/, hidden sheets and flat .npz arrays
    #[arg(long)]
    all: bool,
    /// Read the files in directories and archives that match; a leading ! leaves them out
    #[arg(long, value_name = "PATTERN")]
    glob: Vec<String>,
    /// Print the files that would be read, each ended by NUL, and stop
    #[arg(long)]
    list_files: bool,
}

impl Warp {
    pub fn run(&self) -> Result<Exit, Stop> {
        if self.a.is_none() && io::stdin().is_terminal() {
            return explain("dtw");
        }
        let (started, product) = (Instant::now(), self.product()?);
        let dtw = self.dtw(product)?;
        let settings = self.settings(&dtw)?;
        let (output, summary) = (self.results.output.as_deref(), self.results.summary.as_deref());
        let writes = if product == Product::Matrix { Writes::Costs } else { Writes::Other };
        let targets = Vec::from_iter(
            output
                .map(|path| (path, writes))
                .into_iter()
                .chain(summary.map(|path| (path, Writes::Other))),
        );
        let a = self.a.as_deref().unwrap_or(Path::new("-"));
        if is_stdio(a) && self.b.as_deref().is_some_and(is_stdio) {
            return Err(wording::usage("only one of the two inputs can be standard input").into());
        }
        let mut a = find(a, &settings, &targets)?;
        let mut b = self.b.as_deref().map(|b| find(b, &settings, &targets)).transpose()?;
        if self.files.list_files {
            a.found.inputs.extend(b.iter_mut().flat_map(|b| b.found.inputs.drain(..)));
            a.found.pass_over_results();
            return list_files(&a.found.inputs);
        }

        let (path, keep) = (self.results.path, settings.options.keep.clone());
        let columns =
            Columns { pairs: true, stretch: dtw.subsequence, path, keep, ..Columns::default() };
        let format = (product == Product::Records).then(|| self.results.format()).transpose()?;
        // Every output is opened before the work, so that a bad name costs no time.
        let mut summary_file = summary.map(|path| Output::create(Some(path))).transpose()?;
        let mut report = Report::new(&columns, format, &self.results, &self.running)?;
        let PairFlags { nearest, paired, .. } = self.pairs;
        let job = Job {
            dtw: &dtw,
            settings: &settings,
            nearest,
            is_paired: paired,
            shard: self.shard,
            product,
        };
        job.run(&a, b.as_ref(), &mut report)?;

        // Another shard may have the series that an option is for.
        let unused = report
            .read
            .usage
            .unused(&settings.options)
            .into_iter()
            .filter(|_| self.shard.is_none());
        let sides = || [Some(&a), b.as_ref()].into_iter().flatten();
        sides()
            .flat_map(|side| &side.found.passed_over)
            .for_each(|(name, reason)| report.read.pass_over(name, *reason));
        let configs = sides()
            .flat_map(|side| side.found.configs())
            .filter(|config| config.1)
            .map(|config| config.0);
        let (output, totals) = report.finish(unused, started.elapsed().as_secs_f64())?;
        summary_file
            .iter_mut()
            .try_for_each(|file| file.write(|out| writeln!(out, "{}", totals.json())))?;
        Output::finish_together([output].into_iter().flatten().chain(summary_file))?;
        if !self.running.progress.quiet {
            say(&totals.sentence(configs.collect()));
        }
        Ok(totals.exit())
    }

    fn product(&self) -> Result<Product> {
        let name = self
            .results
            .output
            .as_deref()
            .filter(|_| self.results.format.is_none())
            .map(without_archive_extension);
        let PairFlags { nearest, paired, .. } = self.pairs;
        match name {
            Some(name) if has_extension(&name, &["png"]) => Ok(Product::Picture),
            Some(name) if !has_extension(&name, &["npy"]) => Ok(Product::Records),
            Some(_) if nearest.is_some() || paired || self.results.path.is_some() => {
                Err(wording::usage(
                    "a .npy file is the whole matrix, and has no place for --nearest, --paired or --path",
                ))
            }
            Some(_) => Ok(Product::Matrix),
            None => Ok(Product::Records),
        }
    }

    fn dtw(&self, product: Product) -> Result<Dtw> {
        let PairFlags { subsequence, band, z_normalize, metric, weights, .. } = self.pairs;
        let dtw = Dtw { metric, band, z_normalize, subsequence, ..Dtw::new() }
            .weights(weights)
            .route(self.results.path.is_some() || product == Product::Picture)
            .algorithm(self.solver)
            .threads(self.running.threads.unwrap_or(0))
            .max_memory(self.max_memory.unwrap_or(MemoryLimit::default().0));
        dtw.validate().map(|()| dtw)
    }

    fn settings(&self, dtw: &Dtw) -> Result<Settings> {
        let options =
            self.results.keep.iter().fold(self.read.options.clone(), |it, name| it.keep(name));
        let mut selection = Selection::new(&self.files.glob, self.files.all)?;
        selection.takes_series = true;
        Ok(Settings {
            ignores_config: self.read.ignores_config,
            refuses_empty_sources: self.running.strict,
            ..Settings::new(dtw.solver.clone(), options, selection)?
        })
    }
}

fn find(path: &Path, settings: &Settings, targets: &[Target<'_>]) -> Result<Side> {
    let mut found = Discovery::new(settings.selection.clone());
    add_input(&mut found, path)?;
    protect_inputs(&mut found.inputs, &found.roots, targets, &[])?;
    found.settle(settings)?;
    Ok(Side { name: name_of(path), found })
}
