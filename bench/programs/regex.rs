//! Parses, translates, prints and analyses regular expressions, well-formed and not, and prints a checksum.

use regex_syntax::ast::parse::Parser;
use regex_syntax::hir::literal::{ExtractKind, Extractor};
use regex_syntax::hir::{Class, Hir, HirKind};
use regex_syntax::utf8::Utf8Sequences;
use regex_syntax::ParserBuilder;

const PIECES: &[&str] = &[
    r"phi|phase|photon",
    r"[a-f0-9]{2,4}?",
    r"(?i:straße|ǆ)",
    r"^\s*(\d+)\.$",
    r"(?P<name>[[:alpha:]_]+)",
    r"\p{Greek}\P{Lu}",
    r"[\w&&[^a-y]--\d]",
    r"[a-m~~g-z]",
    r"(?x: a b \# # comment
    )",
    r"\b{start}\x41\u{1F600}\B",
    r"(?-u:[^\x00-\x60\x80-\xff]\w)",
    r"(?ms:^.+$)|\A\z",
    r"(ab|cd){3}(e|f|)g*",
    r"\p{Age=3.0}",
    r"(?U)x+y??\t",
    r"(?i)[k-sα-ω]",
];

const MISTAKES: &[&str] = &["(", ")", "[z-a]", r"\p{Nothing}", "a{3,1}", r"\8", "(?z)", "(?=a)", r"\x{110000}", "[a"];

struct Checksum(u64);

impl Checksum {
    fn mix(&mut self, value: usize) {
        self.0 = (self.0 ^ value as u64).wrapping_mul(0x100_0000_01b3).rotate_left(5);
    }

    fn mix_bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.mix(byte.into()));
    }

    fn mix_hir(&mut self, hir: &Hir) {
        let properties = hir.properties();
        self.mix(properties.minimum_len().unwrap_or(0) + properties.explicit_captures_len());
        self.mix(properties.look_set().len());
        if let HirKind::Class(Class::Unicode(class)) = hir.kind() {
            for range in class.iter().take(40) {
                Utf8Sequences::new(range.start(), range.end()).for_each(|sequence| self.mix(sequence.len()));
            }
        }
        hir.kind().subs().iter().for_each(|sub| self.mix_hir(sub));
    }

    fn mix_literals(&mut self, hir: &Hir) {
        let mut prefixes = Extractor::new().extract(hir);
        prefixes.optimize_for_prefix_by_preference();
        let mut suffixes = Extractor::new().kind(ExtractKind::Suffix).extract(hir);
        suffixes.optimize_for_suffix_by_preference();
        self.mix_bytes(format!("{prefixes:?}{suffixes:?}").as_bytes());
    }
}

fn main() {
    let mut checksum = Checksum(0);
    let mut state = 1u64;
    let mut pick = |choices: &[&'static str]| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        choices[(state >> 33) as usize % choices.len()]
    };
    for round in 0..3000 {
        let tail = pick(if round % 6 == 0 { MISTAKES } else { PIECES });
        let pattern = format!("(?:{}){}{}{tail}", pick(PIECES), pick(&["", "|", "*", "{2}"]), pick(PIECES));
        if let Ok(ast) = Parser::new().parse(&pattern) {
            checksum.mix_bytes(ast.to_string().as_bytes());
        }
        match ParserBuilder::new().crlf(round % 2 == 0).unicode(round % 9 != 0).build().parse(&pattern) {
            Ok(hir) => {
                checksum.mix_bytes(hir.to_string().as_bytes());
                checksum.mix_hir(&hir);
                checksum.mix_literals(&hir);
            }
            Err(error) => checksum.mix_bytes(error.to_string().as_bytes()),
        }
        checksum.mix_bytes(regex_syntax::escape(&pattern).as_bytes());
    }
    println!("{:016x}", checksum.0);
}
