//! `phisat-fuzz reader`

use std::io;
use std::path::PathBuf;

use clap::Args;
use fastrand::Rng;
use phisat::ir::Function;
use phisat::llvm::Module;

use crate::campaign::{Campaign, Finding, Tally, read_all};
use crate::fault::{Fault, guard};
use crate::generate::{self, pick};
use crate::settings::{GOALS, Settings, written};
use crate::shrink;

/// Words that generated functions lack.
const WORDS: &str = "i0 i1 i7 i129 i8388608 void label token metadata half x86_fp80 ptr addrspace(1) i8* [0 x i8] \
    <2 x i1> <vscale x 1 x i8> {} <{i8}> %T zeroinitializer undef poison null none true 0 -1 4294967296 1e999 0xK0 \
    340282366920938463463374607431768211456 c\"\\00\" \"\" %0 %\"\" @0 !99 #0 !dbg !{} blockaddress(@f,%b1) splat(i8 1) \
    atomic seq_cst volatile tail musttail fast inbounds asm indirectbr callbr catchswitch va_arg fence unreachable \
    #dbg_value( ... \\ ; \" \u{feff} \r \0";

/// Mutate LLVM text; whatever the reader accepts has to be optimized, printed and read again
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// Modules to mutate besides generated ones
    files: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments) -> io::Result<Tally> {
    let given = read_all(&arguments.files)?;
    arguments.campaign.run("reader", 64, |seeds, tally| {
        for seed in seeds {
            let mut rng = Rng::with_seed(seed);
            let mut text = match rng.choice(&given).filter(|_| rng.u8(..4) > 0) {
                Some(text) => text.clone().into_bytes(),
                None => generate::module(&generate::function(seed, "f"), 0).into_bytes(),
            };
            (0..pick(&mut rng, &[1, 1, 1, 2, 4])).for_each(|_| text = mutate(&text, &mut rng));
            let settings = Settings::usual(pick(&mut rng, &GOALS));
            match judge(&text, &settings) {
                Ok(is_accepted) => tally.count("accepted", is_accepted),
                Err(fault) => tally.findings.push(minimize(seed, text, &settings, fault)),
            }
        }
        Ok(())
    })
}

/// Words and the single bytes between them.
fn tokens(text: &[u8]) -> Vec<&[u8]> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@!#._-".contains(byte);
    text.chunk_by(|a, b| in_word(a) && in_word(b)).collect()
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Changes one byte, word or line.
pub fn mutate(text: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (manner, junk) = (rng.u8(..16), [rng.u8(..)]);
    let mut pieces = match manner {
        0 | 1 => text.chunks(1).collect(),
        2..6 => lines(text),
        _ => tokens(text),
    };
    let places: Vec<usize> = (0..pieces.len()).filter(|&at| pieces[at] != b" ").collect();
    let (Some(&at), Some(&other)) = (rng.choice(&places), rng.choice(&places)) else { return junk.into() };
    match manner {
        0 => pieces[at] = &junk,
        1 => pieces.truncate(at),
        2 | 3 | 6 => _ = pieces.remove(at),
        4 | 7 => pieces.insert(at, pieces[other]),
        5 | 8 => pieces.swap(at, other),
        9 | 10 => pieces[at] = pick(rng, &WORDS.split(' ').collect::<Vec<_>>()).as_bytes(),
        // A word of the same kind is the likeliest to be accepted.
        _ => {
            let kind = |piece: &[u8]| if piece[0].is_ascii_digit() { b'-' } else { piece[0] };
            let alike: Vec<&[u8]> = pieces.iter().copied().filter(|piece| kind(piece) == kind(pieces[at])).collect();
            pieces[at] = pick(rng, &alike);
        }
    }
    pieces.concat()
}

fn read(text: &[u8]) -> Result<(Vec<Function>, Module<'_>), phisat::Diagnostic> {
    let module = Module::parse(text)?;
    let functions: Result<Vec<_>, _> = (0..module.definitions().len()).map(|index| module.function(index)).collect();
    Ok((functions?, module))
}

/// Whether the reader accepts the text.
fn judge(text: &[u8], settings: &Settings) -> Result<bool, Fault> {
    guard(|| {
        // Showing a refusal is part of the test.
        let Ok((functions, module)) = read(text).map_err(|refusal| refusal.to_string()) else { return Ok(false) };
        let optimize = |(index, func)| Ok(Some(settings.optimize(&module, index, func)?.0));
        let result = written(&module, &functions.iter().enumerate().map(optimize).collect::<Result<Vec<_>, Fault>>()?);
        read(result.as_bytes()).map(|_| true).map_err(|cause| Fault::new("the result cannot be read", cause))
    })
}

fn minimize(seed: u64, text: Vec<u8>, settings: &Settings, fault: Fault) -> Finding {
    let same = |text: &[u8]| judge(text, settings).err().filter(|found| found.kind == fault.kind);
    let text = shrink::list(lines(&text), |lines| same(&lines.concat()).is_some()).concat();
    let text = shrink::list(tokens(&text), |tokens| same(&tokens.concat()).is_some()).concat();
    let fault = same(&text).unwrap_or(fault.clone());
    let file = [format!("{}; with: {settings}\n", fault.comment()).into_bytes(), text].concat();
    Finding { seed, summary: fault.to_string().lines().next().unwrap_or("").into(), files: vec![("ll", file)] }
}
