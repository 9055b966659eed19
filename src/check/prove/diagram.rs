//! Binary decision diagrams: truth tables in which equal parts are shared.

use crate::collections::{HashMap, IndexSet};

/// A function of some bits.
pub type Bit = u32;

pub const ZERO: Bit = 0;
pub const ONE: Bit = 1;

/// Tests the bit at `level`, which is below those of all that it leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    level: u32,
    low: Bit,
    high: Bit,
}

pub struct Diagrams {
    tests: IndexSet<Test>,
    choices: HashMap<[Bit; 3], Bit>,
    limit: usize,
}

impl Diagrams {
    /// After `limit` steps, results are meaningless and [`Diagrams::is_spent`] says so.
    pub fn new(limit: usize) -> Diagrams {
        let tests = [ZERO, ONE].map(|bit| Test { level: u32::MAX, low: bit, high: bit }).into_iter().collect();
        Diagrams { tests, choices: HashMap::default(), limit }
    }

    pub fn steps(&self) -> usize {
        self.choices.len()
    }

    pub fn is_spent(&self) -> bool {
        self.steps() >= self.limit
    }

    pub fn variable(&mut self, level: u32) -> Bit {
        self.test(level, ZERO, ONE)
    }

    fn test(&mut self, level: u32, low: Bit, high: Bit) -> Bit {
        if low == high { low } else { self.tests.insert_full(Test { level, low, high }).0 as Bit }
    }

    pub fn ite(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        let key = match (condition, then, otherwise) {
            (ONE, result, _) | (ZERO, _, result) | (result, ONE, ZERO) => return result,
            _ if then == otherwise || self.is_spent() => return then,
            _ => [condition, then, otherwise],
        };
        if let Some(&result) = self.choices.get(&key) {
            return result;
        }
        let [c, t, o] = key.map(|bit| self.tests[bit as usize]);
        let level = c.level.min(t.level).min(o.level);
        let arms = |test: Test, whole| if test.level == level { (test.low, test.high) } else { (whole, whole) };
        let (c, t, o) = (arms(c, condition), arms(t, then), arms(o, otherwise));
        let (low, high) = (self.ite(c.0, t.0, o.0), self.ite(c.1, t.1, o.1));
        let result = self.test(level, low, high);
        self.choices.insert(key, result);
        result
    }

    pub fn not(&mut self, a: Bit) -> Bit {
        self.ite(a, ZERO, ONE)
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        self.ite(a.min(b), a.max(b), ZERO)
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        self.ite(a.min(b), ONE, a.max(b))
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let flipped = self.not(b);
        self.ite(a, flipped, b)
    }

    /// Whether `bit` is set whatever the bits at some levels are.
    pub fn for_all(&mut self, bit: Bit, is_bound: impl Fn(u32) -> bool) -> Bit {
        let mut results = vec![ZERO, ONE];
        // A test comes after those that it leads to.
        for index in 2..=bit as usize {
            let Test { level, low, high } = self.tests[index];
            let (low, high) = (results[low as usize], results[high as usize]);
            results.push(if is_bound(level) { self.and(low, high) } else { self.test(level, low, high) });
        }
        results[bit as usize]
    }

    /// The levels that are 1 in the least assignment that sets `bit`, if any does.
    pub fn witness(&self, mut bit: Bit) -> Option<Vec<u32>> {
        let mut ones = Vec::new();
        while bit > ONE {
            let test = self.tests[bit as usize];
            ones.extend((test.low == ZERO).then_some(test.level));
            bit = if test.low == ZERO { test.high } else { test.low };
        }
        (bit == ONE).then_some(ones)
    }

    pub fn evaluate(&self, mut bit: Bit, ones: &[u32]) -> bool {
        while bit > ONE {
            let test = self.tests[bit as usize];
            bit = if ones.contains(&test.level) { test.high } else { test.low };
        }
        bit == ONE
    }
}
