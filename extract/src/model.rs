//! Cost models that are read from TOML files, and the shipped ones.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::{self, value::MapAccessDeserializer};
use toml::Spanned;

use crate::{Cost, CostModel, Instruction, Operation, Price};

/// The version of the file format that this crate reads.
const FORMAT: i64 = 1;

/// The largest number in a file. With it, no `u32` of words or operands overflows a [`Cost`].
const LARGEST_AMOUNT: f64 = 100_000.0;

/// The key that prices every operation which its section does not name, but for the extras.
const DEFAULT: &str = "default";

macro_rules! operation_keys {
    ($($operation:ident $key:literal)*) => {
        const KEYS: &[&str] = &[$($key),*];

        const fn key_index(operation: Operation) -> usize {
            enum Position { $($operation),* }
            match operation { $(Operation::$operation => Position::$operation as usize),* }
        }
    };
}

operation_keys! {
    Free "free"  Add "add"  Logic "logic"  Shift "shift"  Multiply "multiply"  Divide "divide"  MinMax "min_max"
    Compare "compare"  Select "select"  Float "float"  FloatDivide "float_divide"  Truncate "truncate"
    Extend "extend"  Reinterpret "reinterpret"  Offset "offset"  Index "index"  Aggregate "aggregate"
    Freeze "freeze"  Load "load"  Store "store"  Alloca "alloca"  Call "call"  Marker "marker"  Pad "pad"
    Other "other"  Phi "phi"  PhiInput "phi_input"  Flag "flag"  Jump "jump"  Branch "branch"  Switch "switch"
    Return "return"  Unreachable "unreachable"  Table "table"
    Displacement "displacement"  Address "address"  Scale "scale"  Stride "stride"  Symbol "symbol"
    Constant "constant"  Narrow "narrow"  Combine "combine"  Test "test"  Retest "retest"  Split "split"  Copy "copy"
    Shared "shared"  Carried "carried"  Saved "saved"  Reload "reload"  Counter "counter"  Pin "pin"
    Runtime "runtime"  JumpTable "jump_table"  Cluster "cluster"  Bound "bound"  Twin "twin"  Echo "echo"
    Change "change"  Hoist "hoist"  Reroute "reroute"  Margin "margin"
}

/// The keys that cost nothing unless a section names them.
const EXTRAS: &[&str] = KEYS.split_at(key_index(Operation::Displacement)).1;

/// What a shipped model minimizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Goal {
    /// IR instructions.
    Count,
    /// Bytes of machine code and constant data.
    Size,
    /// Cycles, weighted by how often they are spent.
    Speed,
}

/// A cost model that gives each [`Operation`] a formula.
///
/// ```
/// use phisat_extract::{CostModel, Instruction, Model, Operation};
///
/// let model = Model::parse(
///     "format = 1
///      [fixed]
///      default = 4
///      call = { base = 4, per_operand = 2.5 }",
/// )?;
/// let call = Instruction { operation: Operation::Call, words: 1, operands: 2, constant_bits: 0 };
/// assert_eq!(model.price(call).fixed, 9_000);
/// # Ok::<(), phisat_extract::ModelError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Model {
    fixed: Vec<Formula>,
    per_run: Vec<Formula>,
    has_extras: bool,
    noise: f32,
}

/// Why a text is not a cost model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ModelError {
    /// The cause.
    pub message: String,
    /// The line of the fault, from 1.
    pub line: usize,
    /// The bytes of the text that are at fault.
    pub span: Range<usize>,
}

impl ModelError {
    fn new(text: &str, span: Range<usize>, message: String) -> Self {
        let line = 1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Self { message, line, span }
    }
}

impl Model {
    /// Reads the text of a model file.
    pub fn parse(text: &str) -> Result<Model, ModelError> {
        let file: File = from_toml(text).map_err(|error| {
            // A file of another version may fail for any reason, so its version is the better message.
            let other_version = from_toml(text).ok().and_then(|Header { format }| check_format(text, &format).err());
            other_version.unwrap_or(error)
        })?;
        check_format(text, &file.format)?;
        if file.fixed.is_none() && file.per_run.is_none() {
            let message = "the model needs a `[fixed]` or a `[per_run]` section".to_owned();
            return Err(ModelError::new(text, file.format.span(), message));
        }
        if let Some(noise) = file.noise.as_ref().filter(|noise| !(0.0..1.0).contains(noise.get_ref())) {
            return Err(ModelError::new(text, noise.span(), "`noise` is a share, from 0 up to but without 1".into()));
        }
        let noise = file.noise.map_or(0.0, Spanned::into_inner);
        let mut keys = file.fixed.iter().chain(&file.per_run).flat_map(|section| section.get_ref().keys());
        let has_extras = keys.any(|key| EXTRAS.contains(&key.get_ref().as_str()));
        Ok(Model { fixed: formulas(text, file.fixed)?, per_run: formulas(text, file.per_run)?, has_extras, noise })
    }

    /// The shipped model for a goal and an LLVM target triple, or a generic one. It is parsed on first use.
    pub fn shipped(goal: Goal, triple: &str) -> &'static Model {
        macro_rules! embedded {
            ($($path:literal)/+) => {{
                static MODEL: LazyLock<Model> = LazyLock::new(|| {
                    Model::parse(include_str!(concat!("../models", $("/", $path,)+ ".toml")))
                        .expect("the tests parse every shipped model")
                });
                &MODEL
            }};
        }
        let count = || -> &'static Model { embedded!("count") };
        macro_rules! for_target {
            ($target:literal) => {
                match goal {
                    Goal::Count => count(),
                    Goal::Size => embedded!("size" / $target),
                    Goal::Speed => embedded!("speed" / $target),
                }
            };
        }
        match triple.split('-').next().unwrap_or_default() {
            "x86_64" | "x86_64h" | "amd64" => for_target!("x86-64"),
            arch if arch.starts_with("aarch64") || arch.starts_with("arm64") => for_target!("aarch64"),
            arch if arch.starts_with("thumb") => for_target!("thumb"),
            arch if arch.starts_with("riscv32") => for_target!("rv32"),
            "wasm32" => for_target!("wasm32"),
            _ => for_target!("generic"),
        }
    }
}

impl CostModel for Model {
    fn price(&self, instruction: Instruction) -> Price {
        let index = key_index(instruction.operation);
        Price { fixed: self.fixed[index].cost(instruction), per_run: self.per_run[index].cost(instruction) }
    }

    fn has_extras(&self) -> bool {
        self.has_extras
    }

    fn noise(&self) -> f32 {
        self.noise
    }
}

#[derive(Deserialize)]
struct Header {
    format: Spanned<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Spanned<i64>,
    noise: Option<Spanned<f32>>,
    fixed: Option<Section>,
    per_run: Option<Section>,
}

type Section = Spanned<BTreeMap<Spanned<String>, Entry>>;

fn from_toml<T: de::DeserializeOwned>(text: &str) -> Result<T, ModelError> {
    toml::from_str(text).map_err(|error| ModelError::new(text, error.span().unwrap_or(0..0), error.message().into()))
}

fn check_format(text: &str, format: &Spanned<i64>) -> Result<(), ModelError> {
    match *format.get_ref() {
        FORMAT => Ok(()),
        other => Err(ModelError::new(text, format.span(), format!("format {other} is unknown; expected {FORMAT}"))),
    }
}

/// A section's formula for each of [`KEYS`]. An absent section costs nothing.
fn formulas(text: &str, section: Option<Section>) -> Result<Vec<Formula>, ModelError> {
    let Some(section) = section else { return Ok(vec![Formula::default(); KEYS.len()]) };
    let entries = section.get_ref();
    let known = || KEYS.iter().copied().chain([DEFAULT]);
    if let Some(typo) = entries.keys().find(|key| known().all(|known| known != key.get_ref())) {
        let nearest = known().min_by_key(|known| strsim::osa_distance(known, typo.get_ref())).unwrap_or(DEFAULT);
        return Err(ModelError::new(
            text,
            typo.span(),
            format!("unknown operation `{typo}`; did you mean `{nearest}`?"),
        ));
    }
    let formula = |key: &&str| match entries.get(*key).or_else(|| entries.get(DEFAULT)) {
        _ if EXTRAS.contains(key) && !entries.contains_key(*key) => Ok(Formula::default()),
        Some(Entry(formula)) => Ok(formula.clone()),
        None => Err(ModelError::new(text, section.span(), format!("the section has neither `{key}` nor `{DEFAULT}`"))),
    };
    KEYS.iter().map(formula).collect()
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Formula {
    base: Amount,
    wide: Amount,
    per_word: Amount,
    per_operand: Amount,
    /// By width in bits: the last one that the widest constant exceeds applies.
    constant_over: BTreeMap<u32, Amount>,
    at_most: Option<Amount>,
}

impl Formula {
    fn cost(&self, Instruction { words, operands, constant_bits, .. }: Instruction) -> Cost {
        let extra_words = Cost::from(words.saturating_sub(1));
        let constant = self.constant_over.iter().rfind(|&(&bits, _)| constant_bits > bits);
        let cost = self.base.0
            + self.wide.0 * extra_words.min(1)
            + self.per_word.0 * extra_words
            + self.per_operand.0 * Cost::from(operands)
            + constant.map_or(0, |(_, amount)| amount.0);
        self.at_most.map_or(cost, |limit| cost.min(limit.0)).max(0)
    }
}

/// A number of the file, in thousandths.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "f64")]
struct Amount(Cost);

impl TryFrom<f64> for Amount {
    type Error = String;

    fn try_from(units: f64) -> Result<Self, String> {
        if !(-LARGEST_AMOUNT..=LARGEST_AMOUNT).contains(&units) {
            return Err(format!("a cost must lie between -{LARGEST_AMOUNT} and {LARGEST_AMOUNT}"));
        }
        match (units * 1000.0).round() as Cost {
            0 if units != 0.0 => Err(format!("{units} would count as 0: costs are kept in thousandths")),
            thousandths => Ok(Amount(thousandths)),
        }
    }
}

/// A formula, or a bare number for its `base`. An untagged enum would hide which key has a typo.
struct Entry(Formula);

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> de::Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, or a formula such as `{ base = 1, per_word = 1 }`")
    }

    fn visit_i64<E: de::Error>(self, units: i64) -> Result<Entry, E> {
        self.visit_f64(units as f64)
    }

    fn visit_f64<E: de::Error>(self, units: f64) -> Result<Entry, E> {
        if units < 0.0 {
            return Err(E::custom("an operation cannot cost less than 0"));
        }
        Ok(Entry(Formula { base: units.try_into().map_err(E::custom)?, ..Formula::default() }))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
        Formula::deserialize(MapAccessDeserializer::new(map)).map(Entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIPLES: [&str; 6] = [
        "x86_64-unknown-linux-gnu",
        "arm64-apple-macosx",
        "thumbv6m-unknown-none-eabi",
        "riscv32-unknown-unknown-elf",
        "wasm32-unknown-unknown",
        "",
    ];

    fn plain(operation: Operation) -> Instruction {
        Instruction { operation, words: 1, operands: 0, constant_bits: 0 }
    }

    #[test]
    fn formulas_add_their_terms_up_to_the_limit() {
        let text = "format = 1\n[per_run]\ndefault = 0.25\n[per_run.call]\nbase = 1\nwide = 20\nper_word = 300\n\
                    per_operand = 0.5\nconstant_over = { 32 = 7, 8 = -0.1 }\nat_most = 700";
        let model = Model::parse(text).unwrap();
        let call = |words, operands, constant_bits| {
            model.price(Instruction { operation: Operation::Call, words, operands, constant_bits }).per_run
        };
        assert_eq!([call(1, 0, 8), call(1, 0, 9), call(1, 0, 33), call(3, 2, 0)], [1_000, 900, 8_000, 622_000]);
        assert_eq!(call(u32::MAX, u32::MAX, u32::MAX), 700_000);
        assert_eq!(model.price(plain(Operation::Add)), Price { fixed: 0, per_run: 250 });
    }

    #[test]
    fn extras_cost_nothing_unless_they_are_named() {
        let without = Model::parse("format = 1\n[fixed]\ndefault = 2").unwrap();
        let with = Model::parse("format = 1\n[fixed]\ndefault = 2\nsaved = 3").unwrap();
        assert_eq!([without.has_extras(), with.has_extras()], [false, true]);
        let prices =
            [Operation::Table, Operation::Displacement, Operation::Saved].map(|it| with.price(plain(it)).fixed);
        assert_eq!(prices, [2_000, 0, 3_000]);
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let model = Model::parse("\u{feff}format = 1\r\n[fixed]\r\ndefault = 2\r\n").unwrap();
        assert_eq!(model.price(plain(Operation::Load)).fixed, 2_000);
    }

    #[test]
    fn errors_give_the_line_and_the_cause() {
        for (text, expected) in [
            ("", "line 1: missing field `format`"),
            ("format = 1", "line 1: the model needs a `[fixed]` or a `[per_run]` section"),
            ("format = 2\n[fixed]\ndefault = 1", "line 1: format 2 is unknown; expected 1"),
            ("format = 2\n[latency]", "line 1: format 2 is unknown; expected 1"),
            ("format = 1\nnoise = 1.5\n[fixed]\ndefault = 1", "line 2: `noise` is a share"),
            ("format = 1\n[fixd]", "line 2: unknown field `fixd`"),
            ("format = 1\n[fixed]\nfree = 0", "line 2: the section has neither `add` nor `default`"),
            ("format = 1\n[fixed]\nlaod = 1", "line 3: unknown operation `laod`; did you mean `load`?"),
            ("format = 1\n[fixed]\nload = { bas = 1 }", "line 3: unknown field `bas`"),
            ("format = 1\n[fixed]\nload = '1'", "line 3: invalid type: string \"1\", expected a number"),
            ("format = 1\n[fixed]\nload = nan", "line 3: a cost must lie between"),
            ("format = 1\n[fixed]\nload = -1", "line 3: an operation cannot cost less than 0"),
            ("format = 1\n[fixed]\nload = 0.0001", "line 3: 0.0001 would count as 0"),
            ("format = 1\n[fixed]\nload = 1\nload = 2", "line 4: duplicate key"),
        ] {
            let error = Model::parse(text).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{text:?} gave {error:?}");
        }
    }

    #[test]
    fn each_target_has_its_own_size_and_speed_models() {
        let distinct = |goal| {
            let models = TRIPLES.map(|triple| format!("{:?}", Model::shipped(goal, triple)));
            std::collections::BTreeSet::from(models).len()
        };
        assert_eq!([Goal::Count, Goal::Size, Goal::Speed].map(distinct), [1, 6, 6]);
        assert!(std::ptr::eq(Model::shipped(Goal::Size, "s390x-ibm-linux"), Model::shipped(Goal::Size, "")));
    }

    #[test]
    fn shipped_models_charge_for_everything_but_free() {
        use Operation::*;
        for goal in [Goal::Count, Goal::Size, Goal::Speed] {
            for model in TRIPLES.map(|triple| Model::shipped(goal, triple)) {
                assert_eq!(model.price(plain(Free)), Price::default());
                // Otherwise an optimizer has no reason to remove a needless one.
                for operation in [Truncate, Reinterpret, Offset, Aggregate, Freeze, Marker, Phi, PhiInput, Jump] {
                    assert!(model.price(plain(operation)).fixed > 0, "{goal:?} {operation:?}");
                }
            }
        }
    }

    #[test]
    fn a_switch_gets_slower_up_to_a_jump_table() {
        for model in TRIPLES.map(|triple| Model::shipped(Goal::Speed, triple)) {
            let cycles = |operands| model.price(Instruction { operands, ..plain(Operation::Switch) }).per_run;
            assert!(cycles(1) < cycles(2) && cycles(2) < cycles(100));
            assert_eq!(cycles(100), cycles(10_000));
        }
    }
}
