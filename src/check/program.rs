//! A function with the text of its header, calls and metadata read once, ready to be run many times.

use std::sync::Arc;

use super::text::{self, Constant, Context, Memory, Promise, Signature, hash, listed};
use crate::collections::{HashMap, HashSet};
use crate::ir::{AccessTag, Attachment, Cfg, Function, Meaning, Opcode, Role, Shape, Symbol, Type, Value};

/// Functions that a compiler may know by name, and so add, drop or replace calls of.
const LIBRARY: &str = "abort abs acos acosh aligned_alloc asin asinh atan atan2 atanh atexit atof atoi atol atoll bcmp
    bcopy bzero cabs calloc cbrt ceil copysign cos cosh erf exit exp exp10 exp2 expm1 fabs fdim ffs ffsl ffsll floor fls
    fma fmax fmin fmod fputc fputs fread free frexp fwrite getc htonl htons hypot ilogb isascii isdigit labs ldexp llabs
    log log10 log1p log2 logb lrint lround malloc memalign modf nan nearbyint nextafter ntohl ntohs posix_memalign pow
    putc putchar puts realloc reallocarray remainder remquo rint round roundeven scalbn sin sincos sinh sqrt tan tanh
    tgamma toascii trunc valloc vec_calloc vec_free vec_malloc vec_realloc";
const LIBRARY_PREFIXES: &str = "str stp mem wcs wmem __ _Zn _Zd \"?? objc_";

/// Metadata that promises nothing.
const HINTS: &str = "prof annotation nontemporal DIAssignID srcloc unpredictable nosanitize heapallocsite make.implicit
    pcsections irr_loop llvm.loop memprof callsite alloc_token inline_history";

pub(super) struct Program<'a> {
    pub func: &'a Function,
    pub context: &'a Context<'a>,
    pub cfg: Cfg,
    pub header: Signature,
    /// Calls, and the instructions that are kept as text.
    pub sites: HashMap<Value, Site>,
    /// By index in `Pools::attachments`.
    pub notes: Vec<Notes>,
    /// The allocas that are not alive until a lifetime marker says so.
    pub marked: HashSet<Value>,
    pub literals: HashMap<Value, Option<Constant>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Function,
    /// A function that LLVM may know by its name.
    Library,
    Intrinsic,
    Assembly,
    /// Not a call.
    Instruction,
}

pub(super) struct Site {
    pub kind: Kind,
    /// The name of a direct callee without `@` or `@llvm.`, or the keyword of an instruction.
    pub name: &'static str,
    /// Sites can do the same only if their keys are equal.
    pub key: u64,
    pub signature: Signature,
    /// Why it may do less than the model lets it.
    pub doubt: Option<String>,
    pub wrong_convention: bool,
}

/// What the metadata of an instruction says.
#[derive(Default)]
pub(super) struct Notes {
    pub promise: Promise,
    pub access: Option<Arc<AccessTag>>,
    /// The kind and the fingerprint of each promise that is not checked on the instruction itself.
    pub claims: Vec<(Symbol, u64)>,
    pub doubt: Option<String>,
}

impl<'a> Program<'a> {
    /// `complete` says whether `context` is that of the function's module, or an empty one.
    pub fn new(func: &'a Function, context: &'a Context<'a>, complete: bool) -> Program<'a> {
        let mut header = Signature { params: vec![Promise::default(); func.params.len()], ..Signature::default() };
        match &func.header {
            Some(text) => header.learn(text, context, &func.target),
            None => {
                header.result.trust(&func.result_attributes);
                std::iter::zip(&mut header.params, &func.params).for_each(|(promise, param)| promise.trust(&param.1));
                header.behaviour.must_progress = func.modes.contains(crate::ir::Modes::MUST_PROGRESS);
            }
        }
        let notes = func.pools.attachments.iter().map(|list| notes(func, context, list)).collect();
        let (sites, literals) = (HashMap::default(), HashMap::default());
        let mut program =
            Program { func, context, cfg: Cfg::new(func), header, sites, notes, literals, marked: HashSet::default() };
        for (value, data) in func.values.iter().filter(|(_, data)| data.op.code == Opcode::Literal) {
            let text = &func.pools.literals[data.op.detail as usize].text;
            program.literals.insert(value, context.parse_constant(data.ty, text));
        }
        for inst in func.instructions() {
            if func.shape(func[inst].op).is_some_and(|shape| shape.role == Role::LifetimeStart) {
                program.marked.extend(program.marked_alloca(inst));
            }
            let site = match (func.code(inst), func.shape(func[inst].op)) {
                (Opcode::Call | Opcode::Invoke, Some(shape)) => program.call(inst, shape, complete),
                (Opcode::Opaque | Opcode::LandingPad, Some(shape)) => program.instruction(inst, shape),
                _ => continue,
            };
            program.sites.insert(inst, site);
        }
        program
    }

    fn types(&self, inst: Value) -> u64 {
        let operands = self.func[inst].args.iter().chain([&inst]);
        let types = operands.map(|&value| self.func[value].ty);
        types.fold(0, |sum, ty| hash((sum, if ty.is_ptr() { Type::ptr() } else { ty })))
    }

    fn call(&self, inst: Value, shape: &Shape, complete: bool) -> Site {
        let (func, callee) = (self.func, self.func[self.func[inst].args[0]].op);
        let global = (callee.code == Opcode::Global).then(|| func.pools.globals[callee.detail as usize].name.as_str());
        let literal = (callee.code == Opcode::Literal).then(|| &*func.pools.literals[callee.detail as usize].text);
        let assembly = literal.filter(|text| text.starts_with("asm"));
        let mut signature = Signature::default();
        signature.learn(&Signature::spell(&shape.template), self.context, &func.target);
        let bundled: usize = signature.bundles.iter().map(|bundle| bundle.1).sum();
        let count = (func[inst].args.len() - 1).saturating_sub(bundled);
        let (mut doubt, mut wrong_convention) = (None, false);
        if let Some(text) = global.and_then(|name| self.context.get(name)) {
            let mut declared = Signature::default();
            declared.learn(text, self.context, &func.target);
            let is_function = global.is_some_and(|name| text::items(text).any(|item| item == name));
            wrong_convention = is_function && declared.behaviour.convention != signature.behaviour.convention;
            if !is_function || count < declared.params.len() || count > declared.params.len() && !declared.variadic {
                doubt = Some("a call whose type is not the callee's".to_owned());
            }
            // Within the callee's body these say what it may assume, not what its name means.
            let no_builtin = signature.behaviour.no_builtin;
            signature.learn(text, self.context, &func.target);
            signature.behaviour.no_builtin &= no_builtin || self.context.body(global.unwrap_or("")).is_none();
        }
        signature.params.resize(func[inst].args.len() - 1, Promise::default());
        let name = global.map_or("", |name| &name[1..]);
        let kind = match name {
            _ if assembly.is_some() => Kind::Assembly,
            _ if name.starts_with("llvm.") => Kind::Intrinsic,
            _ if is_library(name) && !signature.behaviour.no_builtin && !self.header.behaviour.no_builtin => {
                Kind::Library
            }
            _ => Kind::Function,
        };
        if !complete || kind == Kind::Intrinsic {
            signature.behaviour.trust(shape.effects);
            signature.result.trust(&shape.result);
            std::iter::zip(&mut signature.params, shape.operands.iter().skip(1))
                .for_each(|(it, found)| it.trust(found));
        }
        if !signature.bundles.is_empty() || assembly.is_some_and(|text| text.contains("sideeffect")) {
            signature.behaviour.memory = Memory::all();
        }
        let promises = || signature.params.iter().chain([&signature.result]);
        let doubt = doubt.or(match kind {
            Kind::Assembly => Some("inline assembly".to_owned()),
            Kind::Intrinsic | Kind::Library => Some(format!("what `@{name}` does")),
            _ if !signature.bundles.is_empty() => Some("an operand bundle".to_owned()),
            _ if promises().any(|it| it.noalias) => Some("`noalias` on a call".to_owned()),
            _ if promises().any(|it| it.by_value.is_some()) => Some("`byval` on a call".to_owned()),
            _ => signature.unknown().map(|word| format!("the attribute `{word}`")),
        });
        let key = hash((self.types(inst), assembly, &signature.bundles));
        Site { kind, name: name.strip_prefix("llvm.").unwrap_or(name), key, signature, doubt, wrong_convention }
    }

    fn instruction(&self, inst: Value, shape: &Shape) -> Site {
        let words: Vec<&str> = text::items(&shape.template.text).collect();
        let mut signature = Signature::default();
        signature.params.resize(self.func[inst].args.len(), Promise::default());
        signature.behaviour.trust(shape.effects);
        let name = match *words {
            [keyword @ ("load" | "store"), "volatile", ..] => Symbol::from(format!("volatile {keyword}")).as_str(),
            _ if shape.role == Role::CleanupOnly => "landingpad",
            _ => Symbol::from(words.first().copied().unwrap_or("")).as_str(),
        };
        let doubt = (!name.starts_with("volatile")).then(|| format!("the instruction `{name}`"));
        let key = hash((self.types(inst), words));
        Site { kind: Kind::Instruction, name, key, signature, doubt, wrong_convention: false }
    }

    /// A constant operand in the form that initializers have.
    pub fn constant(&self, value: Value) -> Option<Constant> {
        let (pools, op) = (&self.func.pools, self.func[value].op);
        Some(match op.code {
            Opcode::Int | Opcode::Float => Constant::Bits(pools.numbers[op.detail as usize]),
            Opcode::Null => Constant::Zero,
            Opcode::Undef => Constant::Undef,
            Opcode::Poison => Constant::Poison,
            Opcode::Global => Constant::Global(pools.globals[op.detail as usize].name.to_string()),
            _ => self.literals.get(&value)?.clone()?,
        })
    }

    /// The alloca that a lifetime marker names, through casts.
    pub fn marked_alloca(&self, marker: Value) -> Option<Value> {
        let func = self.func;
        let source = |&it: &Value| matches!(func.code(it), Opcode::BitCast | Opcode::Gep).then(|| func[it].args[0]);
        // Unreachable code may have cycles.
        let mut chain = std::iter::successors(func[marker].args.last().copied(), source).take(8);
        chain.find(|&it| func.code(it) == Opcode::Alloca)
    }

    pub fn notes(&self, inst: Value) -> &Notes {
        &self.notes[self.func[inst].attachments as usize]
    }
}

fn is_library(name: &str) -> bool {
    let stem = name.strip_suffix("_unlocked").unwrap_or(name);
    listed(LIBRARY, stem)
        || stem.strip_suffix(['f', 'l']).is_some_and(|stem| listed(LIBRARY, stem))
        || name.ends_with("printf")
        || LIBRARY_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}

fn notes(func: &Function, context: &Context, attachments: &[Attachment]) -> Notes {
    let mut notes = Notes::default();
    for Attachment { kind, node, meaning } in attachments {
        let tuple = context.tuple(node.as_str());
        let last_words = || tuple.iter().flatten().filter_map(|field| field.last().copied());
        let numbers: Option<Vec<u128>> = last_words().map(text::integer).collect();
        let (mut understood, mut claimed) = (true, false);
        match (kind.as_str(), meaning, numbers.as_deref()) {
            ("nonnull" | "noundef", ..) => notes.promise.learn(kind.as_str(), "", context, &func.target),
            ("align" | "dereferenceable" | "dereferenceable_or_null", _, Some([bytes])) => {
                notes.promise.learn(kind.as_str(), &bytes.to_string(), context, &func.target);
            }
            ("range", _, Some(bounds @ [_, _, ..])) => {
                notes.promise.ranges.push(bounds.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect());
            }
            (_, &Meaning::Range(low, high), _) => {
                // The reader keeps one range that covers all those of the text.
                notes.promise.ranges.push(vec![(low, high)]);
                (understood, claimed) = (func.header.is_none(), func.header.is_some());
            }
            (_, Meaning::Access(tag), _) => {
                notes.access = Some(tag.clone());
                // A fourth operand says that the memory is constant.
                (understood, claimed) = (last_words().count() < 4, true);
            }
            _ if listed(HINTS, kind.as_str()) => {}
            _ => (understood, claimed) = (false, true),
        }
        if claimed {
            notes.claims.push((*kind, hash((kind.as_str(), context.fingerprint(node.as_str())))));
        }
        if !understood {
            notes.doubt = Some(format!("the metadata `!{kind}`"));
        }
    }
    notes
}
