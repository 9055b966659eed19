//! Linear programs over variables that are 0 or 1, solved one independent part at a time.

use microlp::{ComparisonOp, OptimizationDirection, SolveOptions};

use crate::Cost;
use crate::index::Lists;

/// The index of a variable.
pub(super) type Variable = usize;
/// A sum of variables.
pub(super) type Term = Vec<Variable>;

/// The number of rows that a part's budget is raised by, so that small parts are solved for sure.
const SPARE_ROWS: u64 = 1000;
/// How many branches the solver explores between two looks at the budget.
const BRANCHES_AT_ONCE: u64 = 16;

/// Says that a weighted sum of distinct variables is at most `limit`.
struct Row {
    terms: Vec<(Variable, i32)>,
    limit: i32,
}

/// A sum of costs to minimize, and rows to satisfy.
pub(super) struct Program {
    costs: Vec<Cost>,
    rows: Vec<Row>,
    /// Whether some row can never hold.
    pub is_contradictory: bool,
}

impl Program {
    /// The variable that is always 1.
    pub const ONE: Variable = 0;

    pub fn new() -> Program {
        Program { costs: vec![0], rows: Vec::new(), is_contradictory: false }
    }

    pub fn variables(&self) -> usize {
        self.costs.len()
    }

    pub fn add_variable(&mut self) -> Variable {
        self.costs.push(0);
        self.costs.len() - 1
    }

    pub fn charge(&mut self, variable: Variable, cost: Cost) {
        self.costs[variable] += cost;
    }

    pub fn cost(&self, values: &[bool]) -> Cost {
        self.costs.iter().zip(values).filter(|(_, value)| **value).map(|(cost, _)| cost).sum()
    }

    /// Demands that one sum is at most another.
    pub fn at_most(&mut self, less: impl IntoIterator<Item = Variable>, more: impl IntoIterator<Item = Variable>) {
        let mut signed: Vec<_> = less.into_iter().map(|variable| (variable, 1)).collect();
        signed.extend(more.into_iter().map(|variable| (variable, -1)));
        signed.sort_unstable();
        let mut row = Row { terms: Vec::new(), limit: 0 };
        for same in signed.chunk_by(|a, b| a.0 == b.0) {
            match (same[0].0, same.iter().map(|term| term.1).sum::<i32>()) {
                (Program::ONE, weight) => row.limit = -weight,
                (_, 0) => {}
                term => row.terms.push(term),
            }
        }
        if row.terms.iter().map(|term| term.1.min(0)).sum::<i32>() > row.limit {
            self.is_contradictory = true;
        } else if row.terms.iter().map(|term| term.1.max(0)).sum::<i32>() > row.limit {
            self.rows.push(row);
        }
    }

    /// For each variable, the least one that rows connect it with.
    fn leaders(&self) -> Vec<Variable> {
        let mut leaders: Vec<_> = (0..self.variables()).collect();
        for pair in self.rows.iter().flat_map(|row| row.terms.windows(2)) {
            let [a, b] = [pair[0].0, pair[1].0].map(|mut variable| {
                while leaders[variable] != variable {
                    leaders[variable] = leaders[leaders[variable]];
                    variable = leaders[variable];
                }
                variable
            });
            leaders[a.max(b)] = a.min(b);
        }
        (0..leaders.len()).for_each(|variable| leaders[variable] = leaders[leaders[variable]]);
        leaders
    }
}

/// Solves a program again and again as rows are added, but only the parts that have new rows.
pub(super) struct Solver {
    effort: u64,
    /// Simplex iterations times rows: what is left for all rounds together.
    budget: u64,
    /// Values that satisfy every row, now and later. They may leave out the newest variables.
    hint: Option<Vec<bool>>,
    values: Vec<bool>,
    /// The lower bound of each part, at its leader.
    bounds: Vec<Cost>,
    solved_rows: usize,
}

/// The best values found, if any, and a bound on the cost of all that satisfy the rows.
pub(super) struct Outcome<'a> {
    pub values: Option<&'a [bool]>,
    pub bound: Cost,
}

impl Solver {
    pub fn new(program: &Program, hint: Option<Vec<bool>>, effort: u64) -> Solver {
        let budget = effort.saturating_mul(program.rows.len() as u64 + SPARE_ROWS);
        Solver { effort, budget, hint, values: vec![true], bounds: vec![0], solved_rows: 0 }
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    pub fn solve(&mut self, program: &Program) -> Outcome<'_> {
        let (leaders, count) = (program.leaders(), program.variables());
        let variables = Lists::new(count, leaders.iter().copied().zip(0..));
        let rows = Lists::new(count, program.rows.iter().map(|row| leaders[row.terms[0].0]).zip(0..));
        let solved_variables = self.values.len();
        self.values.resize(count, false);
        self.bounds.resize(count, 0);
        self.budget = self.budget.saturating_sub((count + program.rows.len()) as u64);
        let mut is_feasible = !program.is_contradictory;
        let mut bound = program.costs[Program::ONE];
        for leader in (1..count).filter(|&variable| leaders[variable] == variable) {
            if leader >= solved_variables || rows.of(leader).last().is_some_and(|&row| row >= self.solved_rows) {
                is_feasible &= self.solve_part(program, variables.of(leader), rows.of(leader));
            }
            bound += self.bounds[leader];
        }
        self.solved_rows = program.rows.len();
        Outcome { values: is_feasible.then_some(&self.values), bound }
    }

    /// Sets the values and the bound of a part, and tells whether it has found values.
    fn solve_part(&mut self, program: &Program, variables: &[Variable], rows: &[usize]) -> bool {
        let leader = variables[0];
        self.bounds[leader] = variables.iter().map(|&variable| program.costs[variable].min(0)).sum();
        if rows.is_empty() {
            self.values[leader] = program.costs[leader] < 0;
            return true;
        }
        let mut part = microlp::Problem::new(OptimizationDirection::Minimize);
        let columns: Vec<_> =
            variables.iter().map(|&variable| part.add_binary_var(program.costs[variable] as f64)).collect();
        let column = |variable| columns[variables.partition_point(|&other| other < variable)];
        for Row { terms, limit } in rows.iter().map(|&row| &program.rows[row]) {
            let terms = terms.iter().map(|&(variable, weight)| (column(variable), f64::from(weight)));
            part.add_constraint(terms, ComparisonOp::Le, f64::from(*limit));
        }
        let mut options = SolveOptions::default();
        options.node_limit = Some(BRANCHES_AT_ONCE);
        options.warm_start = self.hint.as_ref().map(|hint| {
            let hinted =
                variables.iter().filter_map(|&variable| Some((column(variable), f64::from(*hint.get(variable)?))));
            hinted.collect()
        });

        let outcome = self.run(&part, options, rows.len() as u64);
        if let Some(bound) = outcome.as_ref().and_then(|outcome| outcome.stats().best_bound) {
            self.bounds[leader] = self.bounds[leader].max((bound - 1e-6 * (1.0 + bound.abs())).ceil() as Cost);
        }
        if let Some(solution) = outcome.as_ref().and_then(|outcome| outcome.solution()) {
            variables.iter().for_each(|&variable| self.values[variable] = solution.var_value(column(variable)) > 0.5);
            if outcome.as_ref().is_some_and(|outcome| outcome.is_optimal()) {
                let set = variables.iter().filter(|&&variable| self.values[variable]);
                self.bounds[leader] = set.map(|&variable| program.costs[variable]).sum();
            }
        } else if let Some(hint) = &self.hint {
            variables.iter().for_each(|&variable| self.values[variable] = hint.get(variable) == Some(&true));
        } else {
            return false;
        }
        true
    }

    /// Runs the solver within a part's budget. `None` if the part is too large or infeasible, or the solver fails.
    fn run(&mut self, part: &microlp::Problem, options: SolveOptions, rows: u64) -> Option<microlp::SolveOutcome> {
        let allowed = self.effort.saturating_mul(rows + SPARE_ROWS) / rows;
        // The first relaxation cannot be interrupted, and takes up to about one iteration a row.
        if rows > allowed {
            return None;
        }
        let iterations =
            |outcome: &microlp::SolveOutcome| outcome.stats().lp_iterations + outcome.stats().nodes_solved + 1;
        let mut outcome = part.solve_with(options).ok()?;
        while !outcome.is_optimal() && iterations(&outcome) < allowed {
            outcome = outcome.resume().ok()?;
        }
        self.budget = self.budget.saturating_sub(iterations(&outcome) * rows);
        Some(outcome)
    }
}
