//! Strongly connected components of classes, found on demand.

use cranelift_entity::EntityRef;

use crate::Class;

const UNSEEN: u32 = 0;
/// Marks the number of a finished component. It is above the number of any class on the path.
const DONE: u32 = 1 << 31;
const ACYCLIC: u32 = u32::MAX;

/// Tarjan's algorithm. All queries together take linear time.
pub(crate) struct Components {
    numbers: Vec<u32>,
    visited: u32,
    unfinished: Vec<Class>,
    successors: Vec<Class>,
    path: Vec<Visit>,
}

struct Visit {
    class: Class,
    lowest: u32,
    /// Where its remaining successors start.
    successors: usize,
    cyclic: bool,
}

impl Components {
    pub fn new(classes: usize) -> Components {
        let numbers = vec![UNSEEN; classes];
        Components { numbers, visited: 0, unfinished: Vec::new(), successors: Vec::new(), path: Vec::new() }
    }

    /// The number of a class's component, if it is on a cycle. `successors` appends those of a
    /// class, and must describe the same graph in every call.
    #[inline]
    pub fn of(&mut self, class: Class, successors: impl Fn(Class, &mut Vec<Class>)) -> Option<u32> {
        if self.numbers[class.index()] == UNSEEN {
            self.search(class, successors);
        }
        Some(self.numbers[class.index()]).filter(|&number| number != ACYCLIC)
    }

    fn search(&mut self, start: Class, successors: impl Fn(Class, &mut Vec<Class>)) {
        self.enter(start, &successors);
        while let Some(visit) = self.path.last_mut() {
            if self.successors.len() > visit.successors
                && let Some(next) = self.successors.pop()
            {
                match self.numbers[next.index()] {
                    UNSEEN => self.enter(next, &successors),
                    number => (visit.lowest, visit.cyclic) = (visit.lowest.min(number), visit.cyclic || number < DONE),
                }
                continue;
            }
            let Visit { class, lowest, cyclic, .. } = *visit;
            self.path.pop();
            if lowest == self.numbers[class.index()] {
                while let Some(member) = self.unfinished.pop() {
                    self.numbers[member.index()] = if cyclic { DONE | lowest } else { ACYCLIC };
                    if member == class {
                        break;
                    }
                }
            } else if let Some(parent) = self.path.last_mut() {
                (parent.lowest, parent.cyclic) = (parent.lowest.min(lowest), true);
            }
        }
    }

    fn enter(&mut self, class: Class, successors: impl Fn(Class, &mut Vec<Class>)) {
        self.visited += 1;
        self.numbers[class.index()] = self.visited;
        self.unfinished.push(class);
        self.path.push(Visit { class, lowest: self.visited, successors: self.successors.len(), cyclic: false });
        successors(class, &mut self.successors);
    }
}
