//! Goes through every way to answer a series of questions, by asking them again and again.

/// The answers of one run. A later question may depend on the earlier answers.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// Each answer, and how many there were to choose from.
    answers: Vec<(usize, usize)>,
    asked: usize,
}

impl Choices {
    /// A number below `count`.
    pub fn pick(&mut self, count: usize) -> usize {
        if self.asked == self.answers.len() {
            self.answers.push((0, count));
        }
        self.asked += 1;
        self.answers[self.asked - 1].0
    }

    /// The same answers, to be given once more.
    pub fn again(&self) -> Choices {
        Choices { answers: self.answers.clone(), asked: 0 }
    }

    /// The answers for the run after this one, unless it was the last.
    pub fn next(mut self) -> Option<Choices> {
        let last = self.answers.iter().rposition(|&(answer, count)| answer + 1 < count)?;
        self.answers.truncate(last + 1);
        self.answers[last].0 += 1;
        Some(Choices { asked: 0, ..self })
    }
}
