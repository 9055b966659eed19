//! LLVM as a second judge of generated functions: `opt` verifies the results, and `lli` runs them beside the originals.
//!
//! A run counts only if the original has just one possible outcome. The interpreter decides that on a *probe*: a copy
//! of the function with its inputs built in, in which anything that is poison or undef and could be seen is undefined
//! behaviour.

use std::fmt::Write;
use std::io;

use fastrand::Rng;
use phisat::llvm::Module;

use crate::campaign::Tally;
use crate::case::{Case, MAX_ATTEMPTS};
use crate::fault::Fault;
use crate::generate::{self, PRELUDE, pick};
use crate::generated::runs_cleanly;
use crate::settings::written;
use crate::tools::Bench;

/// How many inputs are tried for each function.
const INPUTS: u64 = 6;
/// With these, an outcome may depend on addresses or on the bits of a NaN, or the code may not run on this system.
const UNPREDICTABLE: [&str; 6] = ["ptrtoint", "inttoptr", "float", "cleanuppad", "null_pointer_is_valid", "!tbaa !6"];
/// Each pointer that is `noalias` gets an array of its own.
const ARRAYS: [&str; 4] = ["@g", "@h", "@own0", "@own1"];
const OWN_ARRAYS: &str =
    "@own0 = global [16 x i32] zeroinitializer, align 8\n@own1 = global [16 x i32] zeroinitializer, align 8\n";
const RUNTIME: &str = include_str!("runtime.ll");

/// Judges a batch at once. If that fails, it shrinks only the first case at fault, as each step runs the tools.
pub fn test(cases: &[(u64, Case)], tally: &mut Tally) -> io::Result<()> {
    let bench = Bench::new()?;
    let Err(batch_fault) = judge(&bench, cases, tally)? else { return Ok(()) };

    for (seed, case) in cases {
        let alone = |case: &Case| judge(&bench, &[(*seed, case.clone())], &mut Tally::default());
        if let Err(fault) = alone(case)? {
            tally.findings.push(case.clone().shrink(*seed, fault, MAX_ATTEMPTS / 50, |case| alone(case).ok()?.err()));
            return Ok(());
        }
    }
    Err(io::Error::other(format!("a batch fails, but none of its cases does: {batch_fault}")))
}

fn judge(bench: &Bench, cases: &[(u64, Case)], tally: &mut Tally) -> io::Result<Result<(), Fault>> {
    let definitions: Vec<&str> = cases.iter().map(|it| &it.1.text[it.1.text.find("define ").unwrap_or(0)..]).collect();
    let renamed =
        |position: usize, name: &str| definitions[position].replacen("@f(", &format!("@{name}{position}("), 1);
    let optimized = |positions: &[usize]| {
        let text = generate::module(&positions.iter().map(|&it| renamed(it, "new")).collect::<String>(), 0);
        let refused = |cause| Fault::new("the input is refused", cause);
        let module = Module::parse(text.as_bytes()).map_err(refused)?;
        let optimize = |(index, &position): (usize, &usize)| {
            Ok(Some(cases[position].1.settings.optimize(&module, index, &module.function(index).map_err(refused)?)?.0))
        };
        Ok(written(&module, &positions.iter().enumerate().map(optimize).collect::<Result<Vec<_>, Fault>>()?))
    };
    match optimized(&(0..cases.len()).collect::<Vec<_>>()) {
        Ok(text) => bench.write("new.ll", &text)?,
        Err(fault) => return Ok(Err(fault)),
    }
    if let Err(why) = bench.attempt("opt-22 -passes=verify -disable-output new.ll")? {
        return Ok(Err(Fault::new("opt rejects the result", why)));
    }
    let (mut runnable, mut originals, mut main) = (Vec::new(), String::new(), String::new());
    for (position, definition) in definitions.iter().enumerate() {
        let inputs =
            (0..INPUTS).filter_map(|input| Input::new(definition, cases[position].0.wrapping_mul(INPUTS) ^ input));
        let inputs: Vec<Input> = inputs.filter(|input| runs_cleanly(&input.probe(definition), 0)).collect();
        for (input, name) in inputs.iter().flat_map(|input| [(input, "old"), (input, "new")]) {
            main += &input.call(&format!("@{name}{position}"), main.len());
        }
        if !inputs.is_empty() {
            runnable.push(position);
            originals += &renamed(position, "old");
        }
    }
    let results = match optimized(&runnable) {
        Ok(text) => text,
        Err(fault) => return Ok(Err(fault)),
    };
    // The runtime defines all that the prelude has, so only what the optimizer has added is kept.
    let is_new = |line: &&str| !line.starts_with("target") && !PRELUDE.lines().any(|known| known == *line);
    let results: Vec<&str> = results.lines().filter(is_new).collect();
    let program = format!(
        "{}{}\n{originals}define i32 @main() {{\n{main}  ret i32 0\n}}\n{}",
        runtime(),
        OWN_ARRAYS,
        results.join("\n")
    );
    let output = match bench.execute(&program, "")? {
        Ok(output) => output,
        Err(why) => return Ok(Err(Fault::new("lli fails", why))),
    };
    let sums: Vec<&str> = output.lines().collect();
    tally.count("functions run by lli", runnable.len() as u64);
    tally.count("runs compared by lli", sums.len() as u64 / 2);
    Ok(match sums.chunks(2).find(|pair| pair.first() != pair.last()) {
        Some(pair) => Err(Fault::new("lli prints another checksum", pair.join(" before, and after it "))),
        None => Ok(()),
    })
}

/// The prelude with a body for each callee. Those that may write add their argument to a checksum.
fn runtime() -> String {
    let mut text = RUNTIME.to_owned();
    for line in PRELUDE.lines() {
        let Some((result, ty)) = callee(line) else {
            text.extend([&line.replace("external constant ptr", "constant ptr null"), "\n"]);
            continue;
        };
        let header = line.split('(').next().unwrap_or("").replace("declare", "define");
        let widen = match ty {
            "ptr" => "%is = icmp eq ptr %x, null\n  %wide = zext i1 %is to i128".into(),
            "i128" => "%wide = add i128 %x, 0".into(),
            "float" => "%wide = add i128 0, 0".into(),
            _ => format!("%wide = zext {ty} %x to i128"),
        };
        let is_silent = ["memory(none)", "memory(read)", "memory(argmem: write)"].iter().any(|it| line.contains(it));
        let note = if is_silent { "" } else { "call void @note(i128 %wide)" };
        let end = if result == "void" { "ret void" } else { "%y = xor i32 %x, 5\n  ret i32 %y" };
        _ = writeln!(text, "{header}({ty} %x) {{\n  {widen}\n  {note}\n  {end}\n}}");
    }
    text.replace("declare void @quit() noreturn", "define void @quit() {\n  unreachable\n}")
}

/// The result and parameter types, if a line declares a function of one parameter that is not an intrinsic.
fn callee(line: &str) -> Option<(&str, &str)> {
    let (result, rest) = line.strip_prefix("declare ").filter(|_| !line.contains("@llvm."))?.split_once(' ')?;
    Some((result, rest.split_once('(')?.1.split([' ', ')']).next().filter(|ty| !["", "..."].contains(ty))?))
}

/// Arguments and initial memory for one run.
struct Input {
    result: String,
    /// The type, name and value of each parameter.
    params: Vec<[String; 3]>,
    /// Instructions that set all memory.
    setup: String,
}

impl Input {
    fn new(definition: &str, seed: u64) -> Option<Input> {
        let orders_pointers = |line: &str| {
            line.contains("icmp") && line.contains("t ptr") | line.contains("le ptr") | line.contains("ge ptr")
        };
        if UNPREDICTABLE.iter().any(|word| definition.contains(word)) || definition.lines().any(orders_pointers) {
            return None;
        }
        let func = phisat::llvm::parse_function(generate::module(definition, 0)).ok()?;
        let (header, mut rng) = (definition.lines().next()?, Rng::with_seed(seed));
        let mut numbers: Vec<u128> = func.pools.numbers.iter().copied().collect();
        numbers.extend([0, 1, 2, u128::MAX, rng.u128(..)]);
        let (mut params, mut own) = (Vec::new(), ARRAYS[2..].iter());
        for (&(param, _), declaration) in std::iter::zip(&func.params, header.split('%')) {
            let ty = func[param].ty;
            let value = match ty.bits() {
                Some(_) if declaration.contains("range(") => rng.u8(..8).to_string(),
                Some(bits) => (pick(&mut rng, &numbers) & u128::MAX >> (128 - bits)).to_string(),
                None if declaration.contains("noalias") => own.next()?.to_string(),
                None => format!(
                    "getelementptr (i8, ptr {}, i64 {})",
                    pick(&mut rng, &ARRAYS[..2]),
                    pick(&mut rng, &[0, 0, 4])
                ),
            };
            params.push([ty.to_string(), format!("%{}", func[param].name?), value]);
        }
        let mut setup = "  store ptr @h, ptr @slot\n".to_owned();
        for array in ARRAYS {
            _ = writeln!(setup, "  call void @llvm.memset.p0.i64(ptr {array}, i8 {}, i64 64, i1 false)", rng.u8(..3));
            _ = writeln!(setup, "  store i32 {}, ptr {array}", pick(&mut rng, &numbers) as u32);
        }
        Some(Input { result: func.result.to_string(), params, setup })
    }

    /// Instructions that run a function on this input and print a checksum. `id` keeps their names apart.
    fn call(&self, function: &str, id: usize) -> String {
        let args: Vec<String> = self.params.iter().map(|[ty, _, value]| format!("{ty} {value}")).collect();
        let (setup, ty, args) = (&self.setup, &self.result, args.join(", "));
        format!(
            "{setup}  %r{id} = call {ty} {function}({args})\n  call void @see.{ty}({ty} %r{id})\n  call void @report()\n"
        )
    }

    /// A module whose function is free of undefined behaviour only if `definition` has one outcome on this input.
    fn probe(&self, definition: &str) -> String {
        let mut body = format!("define noundef {} @f() personality ptr @__gxx_personality_v0 {{\n", self.result);
        for (number, line) in definition.lines().enumerate().skip(1) {
            let (name, instruction) = line.trim().split_once(" = ").unwrap_or(("", line.trim()));
            let argument =
                instruction.rsplit_once("(i32 ").and_then(|(_, rest)| rest.split(')').next()?.rsplit(' ').next());
            match (instruction.split(' ').next().unwrap_or(""), argument) {
                ("call" | "invoke", Some(argument)) if !name.is_empty() && !line.contains("@llvm.") => {
                    // This is what every callee returns, within the range that the call promises.
                    let promise = if line.contains("range(") { "range(i32 0, 8) " } else { "" };
                    _ = writeln!(body, "  {name} = xor i32 {argument}, 5\n  call void @see.i32(i32 {promise}{name})");
                    _ = writeln!(body, "  {}", instruction.replace("range(i32 0, 8) ", "").replace("noundef ", ""));
                    continue;
                }
                ("freeze", _) if instruction.contains('{') => body += "  call void @quit()\n",
                ("freeze", _) => {
                    let operand = &instruction["freeze ".len()..];
                    _ = writeln!(body, "  call void @see.{}({operand})", operand.split(' ').next().unwrap_or(""));
                }
                ("ret", _) => {
                    for (array, half) in ARRAYS.iter().flat_map(|array| [(array, 0), (array, 1)]) {
                        let address = format!("getelementptr (i128, ptr {array}, i64 {half})");
                        _ = writeln!(
                            body,
                            "  %\"{array}{number}.{half}\" = load i128, ptr {address}, align 1, !noundef !0"
                        );
                    }
                }
                _ => {}
            }
            body.extend([line, "\n"]);
            if number == 1 {
                body += &self.setup;
                for [ty, name, value] in &self.params {
                    _ = writeln!(body, "  {name} = bitcast {ty} {value} to {ty}");
                }
            }
        }
        let harmless = |line: &str| match callee(line) {
            Some((_, ty)) => {
                let header = line.split('(').next().unwrap_or("");
                format!("{header}({ty} noundef) nounwind willreturn memory(none)\n")
            }
            None => line.replace("noreturn", "noreturn nounwind willreturn") + "\n",
        };
        let prelude: String =
            generate::module(&body, 0).strip_suffix(&body).unwrap_or("").lines().map(harmless).collect();
        format!("{prelude}{OWN_ARRAYS}{body}")
    }
}
