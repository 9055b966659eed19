//! The first choice that a function poses, for comparing extractors and cost models on it.

use phisat_extract::{Node, Problem};

use crate::choose::{Formulation, Prices};
use crate::draft::Draft;
use crate::ir::{self, Cfg, Function};
use crate::optimizer::{saturate, tidy};
use crate::{Cost, Error, Optimizer};

/// A function's saturated e-graph and offers, priced by one cost model.
#[derive(Clone, Debug)]
pub struct Question {
    /// What an extractor solves. Its first nodes are the function after the changes that need no choice.
    pub problem: Problem,
    /// The cost of the function as it was given.
    pub input_cost: phisat_extract::Cost,
    #[cfg_attr(not(feature = "json"), expect(dead_code))]
    labels: Vec<&'static str>,
    #[cfg_attr(not(feature = "json"), expect(dead_code))]
    offered: Vec<(Node, String)>,
}

impl Question {
    /// The problem as `egraph-serialize` JSON. A node is labelled with its instruction, or with the
    /// rule that offers it.
    #[cfg(feature = "json")]
    pub fn to_json(&self) -> String {
        self.problem.to_json(|node| match self.offered.binary_search_by_key(&node, |offered| offered.0) {
            Ok(index) => self.offered[index].1.clone(),
            Err(_) => self.labels[self.problem.class(node).as_u32() as usize].to_owned(),
        })
    }
}

impl Cost {
    /// What a function costs under this model, in thousandths of its unit.
    pub fn of(&self, func: &Function) -> phisat_extract::Cost {
        let rules = crate::Rules::none();
        Prices { model: self.model(func), draft: &Draft::new(func.clone(), &Cfg::new(func), &rules) }.total()
    }
}

impl Optimizer {
    /// Saturates a function once, and states the choice among what that finds under each cost model.
    pub fn questions(&self, func: &Function, costs: &[Cost]) -> Result<Vec<Question>, Error> {
        ir::verify(func).map_err(Error::InvalidInput)?;
        let none = crate::Rules::none();
        let rules = if func.modes.contains(ir::Modes::FROZEN) { &none } else { &self.options.rules };
        let cfg = Cfg::new(func);
        let mut draft = Draft::new(func.clone(), &cfg, rules);
        let input_costs: Vec<_> =
            costs.iter().map(|cost| Prices { model: cost.model(func), draft: &draft }.total()).collect();
        draft.clear_up(&cfg, &[]);
        let cfg = tidy(&mut draft, cfg);
        let scene = saturate(&mut draft, &cfg, self.options.one_step)?;
        let question = |(cost, input_cost): (&Cost, _)| {
            let formulation = Formulation::new(&scene, cost.model(func));
            let (labels, offered) = formulation.labels();
            Question { problem: formulation.problem, input_cost, labels, offered }
        };
        Ok(costs.iter().zip(input_costs).map(question).collect())
    }
}
