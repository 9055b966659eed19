//! What all fuzzers share: seeds, threads, progress, the watch for hangs, and saving faults.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{fs, io, process, thread};

use clap::Args;
use indicatif::ProgressBar;
use rayon::iter::{ParallelBridge, ParallelIterator};

#[derive(Args)]
pub struct Campaign {
    /// The first seed; each case has the next
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The number of cases
    #[arg(long, default_value_t = 1000)]
    pub count: u64,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    threads: usize,
    /// Where failing cases go
    #[arg(long, value_name = "DIR", default_value = "target/faults")]
    out: PathBuf,
    /// Stop once this many cases have failed
    #[arg(long, value_name = "N", default_value_t = 20)]
    max_faults: usize,
    /// Report a hang and stop if a batch of cases takes this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    patience: u64,
}

/// A failing case, shrunk.
pub struct Finding {
    pub seed: u64,
    /// One line. Of the findings that share it, only the first is saved.
    pub summary: String,
    /// The extension and the contents of each file to save.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

/// What came of some cases.
#[derive(Default)]
pub struct Tally {
    pub counts: BTreeMap<&'static str, u64>,
    /// The rules that have led to a result.
    pub rules: BTreeSet<String>,
    pub findings: Vec<Finding>,
}

impl Tally {
    pub fn count(&mut self, what: &'static str, times: impl Into<u64>) {
        *self.counts.entry(what).or_default() += times.into();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Campaign {
    /// Runs `work` on all seeds, in batches that lie between multiples of `batch`, and prints what came of it.
    pub fn run(
        &self,
        name: &str,
        batch: u64,
        work: impl Fn(Range<u64>, &mut Tally) -> io::Result<()> + Sync,
    ) -> io::Result<Tally> {
        let (start, end, bar) = (Instant::now(), self.seed.saturating_add(self.count), ProgressBar::new(self.count));
        let (total, running) = (Mutex::new(Tally::default()), Mutex::new(BTreeMap::new()));
        let run_batch = |seeds: Range<u64>| {
            let mut tally = Tally::default();
            tally.count("cases", seeds.end - seeds.start);
            lock(&running).insert((seeds.start, seeds.end), Instant::now());
            work(seeds.clone(), &mut tally)?;
            lock(&running).remove(&(seeds.start, seeds.end));
            bar.inc(seeds.end - seeds.start);
            bar.suspend(|| self.absorb(name, tally, &mut lock(&total)))
        };
        let batches = (self.seed / batch..end.div_ceil(batch))
            .map(|index| self.seed.max(index * batch)..end.min((index * batch).saturating_add(batch)))
            .take_while(|_| lock(&total).findings.len() < self.max_faults);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(16 << 20).build();
        let (pool, (alive, done)) = (pool.map_err(io::Error::other)?, mpsc::channel::<()>());
        thread::scope(|threads| {
            threads.spawn(|| self.watch(done, &running));
            let _alive = alive;
            pool.install(|| batches.par_bridge().try_for_each(run_batch))
        })?;
        bar.finish_and_clear();
        let total = std::mem::take(&mut *lock(&total));
        total.counts.iter().try_for_each(|(what, count)| writeln!(io::stdout(), "{count:>9} {what}"))?;
        writeln!(io::stdout(), "{:>9} faults, in {:.1} s", total.findings.len(), start.elapsed().as_secs_f64())?;
        Ok(total)
    }

    fn absorb(&self, name: &str, tally: Tally, total: &mut Tally) -> io::Result<()> {
        tally.counts.into_iter().for_each(|(what, count)| total.count(what, count));
        total.rules.extend(tally.rules);
        for finding in tally.findings {
            writeln!(io::stdout(), "seed {}: {}", finding.seed, finding.summary)?;
            let is_new = total.findings.iter().all(|earlier| earlier.summary != finding.summary);
            for (extension, contents) in finding.files.iter().filter(|_| is_new) {
                let path = self.out.join(format!("{name}-{}.{extension}", finding.seed));
                let saved = fs::create_dir_all(&self.out).and_then(|()| fs::write(&path, contents));
                saved.map_err(|cause| io::Error::other(format!("cannot write {}: {cause}", path.display())))?;
                writeln!(io::stdout(), "  saved {}", path.display())?;
            }
            total.findings.push(finding);
        }
        Ok(())
    }

    /// A thread that hangs cannot be stopped, so this ends the process.
    fn watch(&self, done: mpsc::Receiver<()>, running: &Mutex<BTreeMap<(u64, u64), Instant>>) {
        while done.recv_timeout(Duration::from_secs(1)) == Err(mpsc::RecvTimeoutError::Timeout) {
            if let Some(((first, end), _)) = lock(running).iter().find(|it| it.1.elapsed().as_secs() >= self.patience) {
                _ = writeln!(
                    io::stdout(),
                    "a hang: --seed {first} --count {} has run for {} s",
                    end - first,
                    self.patience
                );
                process::exit(1);
            }
        }
    }
}

/// Reads the files that the user has named.
pub fn read_all(paths: &[PathBuf]) -> io::Result<Vec<String>> {
    let read = |path: &PathBuf| {
        let bytes =
            fs::read(path).map_err(|cause| io::Error::other(format!("cannot read {}: {cause}", path.display())))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    paths.iter().map(read).collect()
}
