//! Asking z3, through SMT-LIB text.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::term::{self, Operator, Term, Variable};
use super::{Binary, FloatOp, Word};
use crate::collections::{HashMap, HashSet, IndexSet};

/// The number of terms from which a formula is first tried with its arithmetic left uninterpreted.
const ROUGH_FROM: usize = 300;

/// Where most operations are uninterpreted, this needs a fraction of the work of `check-sat`.
const EAGER: &str = "(check-sat-using (then simplify (using-params smt :relevancy 0)))";

/// z3 does not count all the work of preparing a formula, so its size is limited by this rate.
const WORK_PER_TERM: usize = 200;

/// A z3 executable and how hard it may work.
#[derive(Clone, Debug)]
pub struct Solver {
    /// The command to run.
    pub program: PathBuf,
    /// z3's `rlimit` for one question. It counts work, so answers do not depend on the machine's speed.
    pub limit: u32,
}

/// What a [`Solver`] says about a formula.
#[derive(Debug)]
pub enum Answer {
    /// It holds for these values.
    Satisfied(Model),
    /// It never holds.
    Impossible,
    /// Why the solver could not tell.
    Unknown(String),
}

/// Values for unknowns, by their width and the values of their arguments.
#[derive(Debug, Default)]
pub struct Model(HashMap<(Variable, u32, Vec<Word>), u128>);

impl Model {
    /// The value of an unknown at constant arguments, if the formula depended on it.
    pub fn get(&self, variable: Variable, width: u32, args: &[Term]) -> Option<Term> {
        self.0.get(&(variable, width, words(args)?)).map(|&value| Term::new(value, width))
    }
}

fn words(args: &[Term]) -> Option<Vec<Word>> {
    args.iter().map(|arg| Some(Word::new(arg.known()?, arg.width()))).collect()
}

impl Solver {
    /// The limit of [`Solver::find`], which is some seconds of work.
    pub const DEFAULT_LIMIT: u32 = 5_000_000;

    /// The `z3` on `PATH`, if there is one that runs.
    pub fn find() -> Option<Solver> {
        let solver = Solver { program: "z3".into(), limit: Solver::DEFAULT_LIMIT };
        solver.run("").is_ok().then_some(solver)
    }

    /// Looks for values under which `formula` holds whatever the values of the `universal` unknowns, which must
    /// take no arguments.
    pub fn solve(&self, formula: Term, universal: impl Fn(Variable) -> bool) -> Answer {
        match formula {
            Term::FALSE => return Answer::Impossible,
            Term::TRUE => return Answer::Satisfied(Model::default()),
            _ => {}
        }
        let parts = term::parts(&[formula], |_| true);
        if parts.len() > self.limit as usize / WORK_PER_TERM + ROUGH_FROM {
            return Answer::Unknown("the formula is too large for the solver's limit".into());
        }
        // Where both sides compute alike, a proof need not know what wide arithmetic means, and is far cheaper so.
        if parts.len() > ROUGH_FROM
            && !parts.iter().any(|part| part.as_variable().is_some_and(&universal))
            && let Answer::Impossible = self.ask(script(&parts, &universal, true, self.limit / 2))
        {
            return Answer::Impossible;
        }
        self.ask(script(&parts, &universal, false, self.limit))
    }

    fn ask(&self, (script, unknowns): (String, Vec<Term>)) -> Answer {
        log::trace!("{script}");
        let output = match self.run(&script) {
            Ok(output) => output,
            Err(error) => return Answer::Unknown(format!("cannot run {}: {error}", self.program.display())),
        };
        let (first, rest) = output.split_once('\n').unwrap_or((&output, ""));
        match first.trim() {
            "unsat" => Answer::Impossible,
            "sat" => Answer::Satisfied(model(unknowns, rest)),
            first if first == "unknown" || first.contains("resource limit") || first.contains("canceled") => {
                Answer::Unknown("the solver reached its limit".into())
            }
            "" => Answer::Unknown("the solver stopped without an answer, as it does when out of memory".into()),
            first => Answer::Unknown(format!("the solver failed: {first}")),
        }
    }

    fn run(&self, script: &str) -> std::io::Result<String> {
        let mut command = Command::new(&self.program);
        command.args(["-in", "-memory:2048"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let input = child.stdin.take();
        let output = std::thread::scope(|threads| {
            // If the solver stops reading, its output says why.
            threads.spawn(|| input.map(|mut input| input.write_all(script.as_bytes())));
            child.wait_with_output()
        })?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn model(mut unknowns: Vec<Term>, output: &str) -> Model {
    let values = output.split(['(', ')', ' ', '\n', '\r']).filter_map(|word| match word.split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => None,
    });
    let values: HashMap<Term, u128> = unknowns.iter().copied().zip(values).collect();
    let mut model = Model::default();
    term::substitute(
        &mut unknowns,
        |_| true,
        |variable, term, args| {
            let value = model.0.entry((variable, term.width(), words(args)?)).or_insert(*values.get(&term)?);
            Some(term.like(*value))
        },
    );
    model
}

/// The question whether the last of `parts` can hold, and the unknowns whose values it asks for.
fn script(parts: &[Term], universal: &impl Fn(Variable) -> bool, rough: bool, limit: u32) -> (String, Vec<Term>) {
    let (mut declarations, mut bound, mut unknowns) = (IndexSet::default(), HashSet::default(), Vec::new());
    let (mut outer, mut inner, mut binders, mut depth) = (String::new(), String::new(), String::new(), [0, 0]);
    for &part in parts {
        let variable = part.as_variable();
        if variable.is_some_and(universal) {
            _ = write!(binders, "({} {})", name(part), sort(part));
            bound.insert(part);
            continue;
        }
        let inside = part.node().args.iter().any(|arg| bound.contains(arg));
        if inside {
            bound.insert(part);
        } else if variable.is_some() && !rough {
            unknowns.push(part);
        }
        depth[usize::from(inside)] += 1;
        let text = if inside { &mut inner } else { &mut outer };
        _ = writeln!(text, "(let (({} {}))", name(part), expression(part, rough, &mut declarations));
    }
    let check = if rough { EAGER } else { "(check-sat)" };
    let mut body = name(parts[parts.len() - 1]);
    if !binders.is_empty() {
        body = format!("(forall ({binders})\n{inner}{body}{})", ")".repeat(depth[1]));
    }
    let (mut aliases, mut wanted) = (String::new(), String::new());
    for (index, &unknown) in unknowns.iter().enumerate() {
        declarations.insert(format!("(declare-const a{index} (_ BitVec {}))\n", unknown.width()));
        _ = write!(aliases, " (= a{index} {})", vector(unknown));
        _ = write!(wanted, " a{index}");
    }
    let (declarations, closers) = (declarations.into_iter().collect::<String>(), ")".repeat(depth[0]));
    let question = format!("(assert\n{outer}(and {body}{aliases}){closers})\n{check}\n(get-value (true{wanted}))\n");
    (format!("(set-option :rlimit {limit})\n{declarations}{question}"), unknowns)
}

/// One bit is a `Bool`.
fn sort(term: Term) -> String {
    if term.width() == 1 { "Bool".into() } else { format!("(_ BitVec {})", term.width()) }
}

fn name(term: Term) -> String {
    match term.known() {
        Some(value) if term.width() == 1 => (value == 1).to_string(),
        Some(value) => format!("(_ bv{value} {})", term.width()),
        None => format!("t{}", term.number()),
    }
}

fn vector(term: Term) -> String {
    if term.width() == 1 { format!("(ite {} #b1 #b0)", name(term)) } else { name(term) }
}

fn expression(term: Term, rough: bool, declarations: &mut IndexSet<String>) -> String {
    let term::Node { operator, width, args } = term.node();
    let call = |function: &str, operand: fn(Term) -> String| match &*args {
        [] => function.to_owned(),
        _ => format!("({function} {})", args.iter().map(|&arg| operand(arg)).collect::<Vec<_>>().join(" ")),
    };
    let mut uninterpreted = |stem: String| {
        let function = args.iter().fold(format!("{stem}_{width}"), |text, arg| format!("{text}_{}", arg.width()));
        let sorts = args.iter().map(|&arg| sort(arg)).collect::<Vec<_>>().join(" ");
        declarations.insert(format!("(declare-fun {function} ({sorts}) {})\n", sort(term)));
        call(&function, name)
    };
    let bits = match operator {
        Operator::Constant(_) => return name(term),
        Operator::Variable(it) => return uninterpreted(format!("v{}_{}_{}", it.kind, it.index, u8::from(it.undef))),
        // SMT-LIB's remainder rounds differently, so a model that uses this one has to be checked.
        Operator::Float(FloatOp::Rem) => return uninterpreted("fmod".into()),
        Operator::Float(op) if rough => return uninterpreted(format!("{op:?}").replace(['(', ')', ',', ' '], "_")),
        Operator::Binary(op)
            if rough && args[0].width() > 32 && !matches!(op, Binary::Eq | Binary::And | Binary::Or | Binary::Xor) =>
        {
            return uninterpreted(format!("{op:?}"));
        }
        Operator::Ite => return call("ite", name),
        Operator::Binary(Binary::Eq) => return call("=", name),
        Operator::Binary(Binary::Xor) if args[1] == Term::TRUE => return format!("(not {})", name(args[0])),
        Operator::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)) if width == 1 => {
            return call(&format!("{op:?}").to_lowercase(), name);
        }
        Operator::Binary(op @ (Binary::UMulWraps | Binary::SMulWraps)) => {
            let (kind, bits) = (if op == Binary::UMulWraps { "zero" } else { "sign" }, args[0].width());
            let widen = |operand: String| format!("((_ {kind}_extend {bits}) {operand})");
            let product = format!("(bvmul {} {})", widen(vector(args[0])), widen(vector(args[1])));
            return format!("(distinct {product} {})", widen(format!("((_ extract {} 0) {product})", bits - 1)));
        }
        Operator::Binary(op) => call(&format!("bv{op:?}").to_lowercase(), vector),
        Operator::Extract(low) => call(&format!("(_ extract {} {low})", low + width - 1), vector),
        Operator::Concat => call("concat", vector),
        Operator::SignExtend => call(&format!("(_ sign_extend {})", width - args[0].width()), vector),
        Operator::Float(op) => float(op, width, args[0], args[1]),
    };
    let is_truth = matches!(operator, Operator::Binary(op) if op.is_test())
        || matches!(operator, Operator::Float(FloatOp::Less | FloatOp::Equal | FloatOp::Fits(..)));
    if width == 1 && !is_truth { format!("(= {bits} #b1)") } else { bits }
}

fn float(op: FloatOp, width: u32, a: Term, b: Term) -> String {
    let format = |width| if width == 32 { "8 24" } else { "11 53" };
    let real = |term: Term| format!("((_ to_fp {}) {})", format(term.width()), name(term));
    let fits = |signed: bool, to: u32| {
        let end = f64::from_bits(u64::from(1023 + to - u32::from(signed)) << 52);
        let double = |value: f64| format!("((_ to_fp 11 53) #x{:016x})", value.to_bits());
        let whole = format!("((_ to_fp 11 53) RNE (fp.roundToIntegral RTZ {}))", real(a));
        format!("(and (fp.leq {} {whole}) (fp.lt {whole} {}))", double(if signed { -end } else { 0.0 }), double(end))
    };
    let result = match op {
        FloatOp::Less => return format!("(fp.lt {} {})", real(a), real(b)),
        FloatOp::Equal => return format!("(fp.eq {} {})", real(a), real(b)),
        FloatOp::Fits(signed, to) => return fits(signed, to),
        FloatOp::ToInt(signed) => {
            let (fits, kind) = (fits(signed, width), if signed { 's' } else { 'u' });
            return format!("(ite {fits} ((_ fp.to_{kind}bv {width}) RTZ {}) (_ bv0 {width}))", real(a));
        }
        FloatOp::Convert => format!("((_ to_fp {}) RNE {})", format(width), real(a)),
        FloatOp::FromInt(true) => format!("((_ to_fp {}) RNE ((_ sign_extend 1) {}))", format(width), vector(a)),
        FloatOp::FromInt(false) => format!("((_ to_fp_unsigned {}) RNE {})", format(width), vector(a)),
        _ => format!("(fp.{} RNE {} {})", format!("{op:?}").to_lowercase(), real(a), real(b)),
    };
    let nan = if width == 32 { "#x7fc00000" } else { "#x7ff8000000000000" };
    format!("(let ((r {result})) (ite (fp.isNaN r) {nan} (fp.to_ieee_bv r)))")
}
