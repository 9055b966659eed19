//! The three readings of an operation agree: on numbers, on terms as they are simplified, and in z3.

use phisat::check::term::{self, Symbolic, Term, Variable};
use phisat::check::{Answer, Binary, Concrete, Domain, FloatOp, Solver, Word, fold, semantics};
use phisat::ir::{Flags, Opcode, mask, signed};

const OPERATIONS: [Binary; 18] = {
    use Binary::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, Eq, Ult, Slt, UMulWraps, SMulWraps]
};

fn unknown(index: usize, width: u32) -> Term {
    Term::variable(Variable { kind: 0, index: index as u64, undef: false }, width, &[])
}

/// A chain of operations on `inputs` and constants that `seed` picks, favouring those that get simplified.
fn chain<D: Domain>(d: &mut D, mut seed: u64, inputs: [D::Term; 2]) -> D::Term {
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % bound
    };
    let width = d.width(inputs[0]);
    let mut pool = vec![inputs[0], inputs[1], d.constant(below(3) as u128, width), d.constant(u128::MAX, width)];
    for _ in 0..6 {
        let [a, b, c] = [pool.len() - 1, below(pool.len()), below(pool.len())].map(|index| pool[index]);
        let low = below(width as usize) as u32;
        let result = match below(8) {
            0 => {
                let condition = d.extract(a, low, 1);
                d.ite(condition, b, c)
            }
            1 if low > 0 => {
                let (high, rest) = (d.extract(a, low, width - low), d.extract(b, 0, low));
                d.concat(high, rest)
            }
            2 => d.extract(a, low, width - low),
            3..6 => d.binary([Binary::Add, Binary::Sub, Binary::Xor, Binary::And, Binary::Or][below(5)], b, a),
            _ => d.binary(OPERATIONS[below(OPERATIONS.len())], a, b),
        };
        pool.push(d.resize(result, width, below(2) == 0));
    }
    pool[pool.len() - 1]
}

#[test]
fn simplified_terms_keep_their_values() {
    for (seed, width) in (0..1500).flat_map(|seed| [(seed, 1), (seed, 3)]) {
        term::scope(|| {
            let formula = chain(&mut Symbolic, seed, [unknown(0, width), unknown(1, width)]);
            for inputs in (0..1 << (2 * width)).map(|bits| [bits, bits >> width].map(|it| Word::new(it, width))) {
                let value = formula.substitute(|variable, _, _| Some(inputs[variable.index as usize].into()));
                assert_eq!(value.known(), Some(chain(&mut Concrete, seed, inputs).value), "seed {seed}, {inputs:?}");
            }
        });
    }
}

/// Asserts that z3 gives each operation on each pair of numbers the value that the interpreter does.
fn z3_agrees(numbers: &[u128], width: u32, apply: impl Fn(Term, Term) -> Vec<Term>) {
    let solver = Solver::find().expect("this test needs z3 on PATH");
    let inputs: Vec<_> =
        numbers.iter().enumerate().map(|(index, &it)| (unknown(index, width), Term::new(it, width))).collect();
    let pairs = inputs.iter().flat_map(|a| inputs.iter().map(move |b| (a, b)));
    let results = pairs.flat_map(|(a, b)| std::iter::zip(apply(a.0, b.0), apply(a.1, b.1)));
    let (agrees, given) =
        (Term::all(results.map(|it| it.0.equals(it.1))), Term::all(inputs.iter().map(|it| it.0.equals(it.1))));
    assert!(matches!(solver.solve(given & !agrees, |_| false), Answer::Impossible), "width {width}");
    assert!(matches!(solver.solve(given & agrees, |_| false), Answer::Satisfied(_)), "width {width}");
}

#[test]
fn z3_agrees_on_integers() {
    for width in [1, 8, 128] {
        let numbers = [0, 1, 7, 200, mask(width), mask(width - 1), !mask(width - 1), !6];
        z3_agrees(&numbers, width, |a, b| OPERATIONS.map(|op| a.apply(op, b)).to_vec());
    }
}

#[test]
fn z3_agrees_on_floats() {
    let reals = [0.0, -0.0, 0.1, -0.9, -128.5, 255.9, 1e-40, 3e38, f64::INFINITY, f64::NAN];
    for width in [32, 64] {
        let numbers = reals.map(|it| if width == 32 { (it as f32).to_bits().into() } else { it.to_bits().into() });
        z3_agrees(&numbers, width, |a, b| {
            use FloatOp::*;
            let binary = [(Add, width), (Sub, width), (Mul, width), (Div, width), (Less, 1), (Equal, 1)];
            let casts = [true, false].map(|signed| [(FromInt(signed), 32), (ToInt(signed), 8), (Fits(signed, 8), 1)]);
            let all = binary.into_iter().chain(casts.into_iter().flatten()).chain([(Convert, 96 - width)]);
            all.map(|(op, bits)| Symbolic.float(op, bits, a, b)).collect()
        });
    }
}

#[test]
fn wrapping_flags_mean_that_the_exact_result_does_not_fit() {
    for (a, b) in (0..16).flat_map(|a| (0..16).map(move |b| (a, b))) {
        for (flag, read) in [(Flags::NUW, (|it| it as i128) as fn(u128) -> i128), (Flags::NSW, |it| signed(it, 4))] {
            let (x, y) = (read(a), read(b));
            for (code, exact) in
                [(Opcode::Add, x + y), (Opcode::Sub, x - y), (Opcode::Mul, x * y), (Opcode::Shl, x << b)]
            {
                let result = fold(code.into(), 4, 4, &[a, b]).unwrap();
                let args = [a, b].map(|it| Word::new(it, 4));
                let poison = semantics::makes_poison(&mut Concrete, code.into(), flag, &args, Word::new(result, 4));
                assert_eq!(
                    poison.value == 1,
                    read(result) != exact || code == Opcode::Shl && b >= 4,
                    "{code:?} {a} {b}"
                );
            }
        }
    }
}
