//! Small functions, full of phis, as LLVM text.
//!
//! Blocks are made one at a time, each on some of the edges that are still open ([`flow`]). They are filled with
//! instances of the shipped rules' own patterns ([`terms`]), with effects ([`effects`]) and with the pieces of control
//! flow that chance would seldom build ([`shapes`]).

mod effects;
mod flow;
mod shapes;
mod terms;
mod values;

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use fastrand::Rng;

/// What any generated function may name, one entity a line, each before those that it names.
pub const PRELUDE: &str = include_str!("prelude.ll");

const TARGETS: [&str; 2] = [
    "target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128\"\n\
     target triple = \"x86_64-unknown-linux-gnu\"\n",
    "target datalayout = \"E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128\"\n\
     target triple = \"aarch64_be-unknown-linux-gnu\"\n",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ty {
    Int(u32),
    Float,
    Ptr,
    /// Two integers of this width.
    Pair(u32),
}

const BOOL: Ty = Ty::Int(1);
const WIDTHS: [u32; 7] = [1, 4, 8, 16, 32, 64, 128];

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Int(bits) => write!(f, "i{bits}"),
            Ty::Float => f.write_str("float"),
            Ty::Ptr => f.write_str("ptr"),
            Ty::Pair(bits) => write!(f, "{{ i{bits}, i{bits} }}"),
        }
    }
}

/// The value `%vN`, by its position.
struct Value {
    ty: Ty,
    /// The opcode and the operands, if it may be computed again.
    recipe: Option<(String, String)>,
    is_used: bool,
}

/// The block `%bN`, by its position.
#[derive(Default)]
struct Block {
    phis: Vec<String>,
    body: Vec<String>,
    /// Its terminator, with a `^` for each of `targets`.
    exit: String,
    targets: Vec<usize>,
    /// The values that dominate its end.
    scope: Vec<usize>,
    /// How many back edges have been taken. Each back edge tests it, so that all loops end.
    laps: String,
}

struct Builder {
    rng: Rng,
    /// While code is being repeated, this sometimes overrules the choice of an operand or a flag.
    noise: Option<Rng>,
    values: Vec<Value>,
    blocks: Vec<Block>,
    /// The block being filled.
    at: usize,
    /// The width of most values.
    bits: u32,
    /// Constants are drawn near these, so that they meet.
    numbers: [i128; 3],
    /// One in so many operands is `undef` or `poison`.
    tameness: u32,
    /// One in so many flags is set.
    plainness: u32,
    has_memory: bool,
    has_invokes: bool,
    result: Ty,
}

/// The definition of a function `@name`, which the seed fixes.
pub fn function(seed: u64, name: &str) -> String {
    let mut rng = Rng::with_seed(seed);
    let bits = pick(&mut rng, &[8, 8, 8, 16, 32, 32, 32, 64]);
    let mut builder = Builder {
        noise: None,
        values: Vec::new(),
        blocks: vec![Block { laps: "0".into(), ..Block::default() }],
        at: 0,
        bits,
        numbers: [rng.i128(0..4), rng.i128(-2..10), values::corner(&mut rng, bits)],
        tameness: pick(&mut rng, &[12, 50, 1000, 1000, 1000]),
        plainness: pick(&mut rng, &[2, 5, 8, 24]),
        has_memory: rng.bool(),
        has_invokes: rng.u8(..6) == 0,
        result: pick(&mut rng, &[Ty::Int(bits), Ty::Int(bits), Ty::Int(bits), BOOL]),
        rng,
    };
    let params = builder.params();
    builder.locals();
    builder.flow();
    builder.print(name, &params)
}

/// A module of these definitions, with as much of the prelude as they need. `variant` picks the target; 0 is x86-64.
pub fn module(definitions: &str, variant: usize) -> String {
    format!("{}{}\n{definitions}", TARGETS[variant % TARGETS.len()], needed(PRELUDE, definitions))
}

/// The lines of a prelude that `text` needs.
pub fn needed(prelude: &str, text: &str) -> String {
    let mut wanted: BTreeSet<&str> = entities(text).collect();
    let mut kept = String::new();
    for line in prelude.lines() {
        if entities(line).next().is_none_or(|name| wanted.contains(name)) {
            wanted.extend(entities(line));
            kept.extend([line, "\n"]);
        }
    }
    kept
}

/// The globals and metadata nodes that a text names.
fn entities(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['@', '!']).map(|(start, _)| {
        let length =
            text[start + 1..].bytes().take_while(|it| it.is_ascii_alphanumeric() || b"._".contains(it)).count();
        &text[start..=start + length]
    })
}

/// One of `choices`, for one draw however many there are.
pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..) as usize % choices.len()].clone()
}

impl Builder {
    fn int(&self) -> Ty {
        Ty::Int(self.bits)
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..).is_multiple_of(times)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    /// A new value, in scope from here on.
    fn define(&mut self, ty: Ty) -> String {
        self.blocks[self.at].scope.push(self.values.len());
        self.values.push(Value { ty, recipe: None, is_used: false });
        format!("%v{}", self.values.len() - 1)
    }

    fn push(&mut self, line: String) {
        self.blocks[self.at].body.push(line);
    }

    fn assign(&mut self, ty: Ty, instruction: String) -> String {
        let name = self.define(ty);
        self.push(format!("{name} = {instruction}"));
        name
    }

    /// Builds with the choices that `seed` fixes, but for a few, so that two calls give nearly the same code.
    fn echo<T>(&mut self, seed: u64, build: impl FnOnce(&mut Builder) -> T) -> T {
        let noise = Rng::with_seed(self.rng.u64(..) ^ self.values.len() as u64);
        let outer = (std::mem::replace(&mut self.rng, Rng::with_seed(seed)), self.noise.replace(noise));
        let built = build(self);
        (self.rng, self.noise) = outer;
        built
    }

    /// Builds at the end of an earlier block.
    fn within<T>(&mut self, block: usize, build: impl FnOnce(&mut Builder) -> T) -> T {
        let outer = std::mem::replace(&mut self.at, block);
        let built = build(self);
        self.at = outer;
        built
    }

    /// Dice for a choice that leaves the structure of the code alone.
    fn detail(&mut self) -> Rng {
        let own = self.rng.fork();
        self.noise.as_mut().and_then(|noise| (noise.u8(..5) == 0).then(|| noise.fork())).unwrap_or(own)
    }

    fn params(&mut self) -> String {
        let mut types = vec![self.int(), self.int(), BOOL, self.any_int()];
        types.extend([Ty::Ptr; 2].iter().take(if self.has_memory { 2 } else { 1 }));
        let declare = |ty| {
            let promise = match ty {
                Ty::Ptr => self.pick(&["", "", "", " nonnull", " noalias", " align 4 dereferenceable(16)"]).to_owned(),
                Ty::Int(8..) if self.one_in(12) => format!(" range({ty} 0, 8)"),
                _ => String::new(),
            };
            format!("{ty}{}{promise} {}", self.pick(&["", " noundef"]), self.define(ty))
        };
        types.into_iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    fn print(&mut self, name: &str, params: &str) -> String {
        let (mut body, has_records) = (String::new(), self.one_in(6));
        let record = format!("    #dbg_value({} %v0, !9, !DIExpression(), !10)\n", self.int());
        let record =
            |line: &str| if has_records && !line.contains(" phi ") && !line.contains("pad ") { &*record } else { "" };
        for (index, block) in self.blocks.iter().enumerate() {
            _ = writeln!(body, "b{index}:");
            block.phis.iter().chain(&block.body).for_each(|line| body.extend([record(line), "  ", line, "\n"]));
            let labels = block.targets.iter().map(|target| format!("label %b{target}")).chain(["\n".into()]);
            body.extend([record(&block.exit), "  "]);
            block.exit.split('^').zip(labels).for_each(|(text, label)| body.extend([text, &label]));
        }
        let personality = match (body.contains("cleanuppad"), body.contains("landingpad")) {
            (true, _) => " personality ptr @__CxxFrameHandler3",
            (_, true) => " personality ptr @__gxx_personality_v0",
            _ => "",
        };
        let promise = if self.one_in(10) { "noundef " } else { "" };
        let mode =
            if self.one_in(8) { self.pick(&[" mustprogress", " optsize", " null_pointer_is_valid"]) } else { "" };
        format!("define {promise}{} @{name}({params}){mode}{personality} {{\n{body}}}\n", self.result)
    }
}
