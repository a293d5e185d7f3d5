//! Cuts a trail into the calls of functions and closures.

use repair_model::evidence::{Point, Visit};
use repair_syntax::source::{FunctionId, Program, expr};

/// A statement, and the one that its call came to next.
pub type Turn = (Point, Option<Point>);

/// One call. Visits are named by their position in the trail.
#[derive(Debug)]
pub struct Call {
    /// The function, or the one around the closure.
    pub function: FunctionId,
    /// The visit that made it.
    pub caller: Option<usize>,
    /// Its own visits.
    pub visits: Vec<usize>,
}

/// The calls of one trail, in the order in which they began.
#[derive(Debug)]
pub struct Calls<'a> {
    /// The trail.
    pub trail: &'a [Visit],
    /// The calls.
    pub all: Vec<Call>,
    /// For each visit, the position of its call.
    pub positions: Vec<usize>,
}

impl<'a> Calls<'a> {
    /// Those of `trail`, which may begin in the middle of some.
    pub fn of(program: &Program, trail: &'a [Visit]) -> Self {
        let (mut all, mut positions) = (Vec::<Call>::new(), Vec::new());
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (at, visit) in trail.iter().enumerate() {
            let function = visit.point.within(program).function;
            let deepest = visit.depth + usize::from(!visit.is_entry);
            open.truncate(open.partition_point(|&(depth, _)| depth < deepest));
            // An `async` function opens no frame, and so shares the depth of its caller.
            let level = open.partition_point(|&(depth, _)| depth < visit.depth);
            match (level..open.len()).rfind(|&it| all[open[it].1].function == function) {
                Some(own) => open.truncate(own + 1),
                None => {
                    let outer = open.last().map(|&(_, call)| &all[call]);
                    let caller = outer.and_then(|it| it.visits.last().copied());
                    open.push((visit.depth, all.len()));
                    all.push(Call {
                        function,
                        caller,
                        visits: Vec::new(),
                    });
                }
            }
            let call = open[open.len() - 1].1;
            all[call].visits.push(at);
            positions.push(call);
        }
        Self {
            trail,
            all,
            positions,
        }
    }

    /// The call that `visit` belongs to.
    pub fn around(&self, visit: usize) -> &Call {
        &self.all[self.positions[visit]]
    }

    /// Where the call of `visit` went from there.
    pub fn turn(&self, visit: usize) -> Turn {
        let own = &self.around(visit).visits;
        let next = own.get(own.partition_point(|&it| it <= visit));
        (
            self.trail[visit].point,
            next.map(|&it| self.trail[it].point),
        )
    }

    /// How many visits lie before the end of the last assertion that the test got past.
    pub fn checked(&self, program: &Program) -> usize {
        let (mut asserting, mut checked) = (None, 0);
        let marks = self
            .trail
            .iter()
            .enumerate()
            .filter(|(_, it)| it.point.site().is_none());
        for (at, mark) in marks {
            if asserting.take_if(|depth| mark.depth <= *depth).is_some() {
                checked = at;
            }
            if expr::is_asserted(program.node(mark.point.within(program).node)) {
                asserting = asserting.or(Some(mark.depth));
            }
        }
        checked
    }
}
