//! A state machine as shapes for the page, which gives them its own font and colours.

use askama::Template;
use askama::filters::HtmlSafe;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use repair_model::findings::{Arrow, Diagram};

use crate::report::drawing;

/// The layout takes each letter for a square of 14. The page's are narrower, and its lines higher.
const SCALE: (f64, f64) = (0.56, 1.1);
const LETTER: (f64, f64) = (7.3, 15.0);
const MARGIN: f64 = 8.0;
const FAILING: &str = "▸ ";
const LOOP: &str = "↻ ";

/// An inline SVG with its caption.
#[derive(Template, Default)]
#[template(path = "figure.html")]
pub struct Figure {
    name: String,
    omission: Option<String>,
    /// The corners of each state.
    boxes: Vec<(Point, Point)>,
    /// Path data, the end that has the head, and whether the failing test went this way.
    arrows: Vec<(String, &'static str, bool)>,
    /// The middle of each line of text.
    words: Vec<(Point, String)>,
    /// All points that must be in view.
    extent: Vec<Point>,
}

impl HtmlSafe for Figure {}

impl Figure {
    /// Lays `diagram` out.
    pub fn of(diagram: &Diagram) -> Self {
        let mut figure = Self {
            name: diagram.name.clone(),
            omission: drawing::omission(diagram),
            ..Self::default()
        };
        let mut diagram = diagram.clone();
        // The layout keeps the text of a label and not its style, so the text carries the mark.
        for Arrow { ends, calls } in &mut diagram.arrows {
            for (call, is_failing) in calls {
                let signs = [(*is_failing, FAILING), (ends.0 == ends.1, LOOP)];
                let signs = signs.iter().filter(|it| it.0).map(|it| it.1);
                call.insert_str(0, &String::from_iter(signs));
            }
        }
        // Calls that change no state would bury the others, so they are listed in their state.
        for arrow in diagram.arrows.extract_if(.., |it| it.ends.0 == it.ends.1) {
            diagram.states[arrow.ends.0].extend(arrow.calls.into_iter().map(|(it, _)| it));
        }
        drawing::draw(&diagram, None, &mut figure);
        figure
    }

    /// The left, the top, the width and the height of the view.
    fn view(&self) -> [f64; 4] {
        let span = |of: fn(&Point) -> f64| {
            let least = self.extent.iter().map(of).fold(f64::INFINITY, f64::min);
            let most = self.extent.iter().map(of).fold(least, f64::max);
            (least - MARGIN, most - least + 2.0 * MARGIN)
        };
        let ((left, width), (top, height)) = (span(|it| it.x), span(|it| it.y));
        [left, top, width, height].map(f64::round)
    }

    /// Where the layout's `point` lies on the page.
    fn take(&mut self, point: Point) -> Point {
        let point = Point::new((point.x * SCALE.0).round(), (point.y * SCALE.1).round());
        self.extent.push(point);
        point
    }
}

impl RenderBackend for Figure {
    fn draw_rect(
        &mut self,
        corner: Point,
        size: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
        let corners = (self.take(corner), self.take(corner.add(size)));
        self.boxes.push(corners);
    }

    fn draw_text(&mut self, middle: Point, text: &str, _: &StyleAttr) {
        let middle = self.take(middle);
        let top = middle.y - LETTER.1 * (text.lines().count() as f64 - 1.0) / 2.0;
        for (row, line) in text.lines().enumerate() {
            let at = Point::new(middle.x, top + LETTER.1 * row as f64);
            let half = Point::new(LETTER.0 * line.chars().count() as f64, LETTER.1).scale(0.5);
            self.extent.extend([at.sub(half), at.add(half)]);
            self.words.push((at, line.to_owned()));
        }
    }

    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        (is_reversed, _): (bool, bool),
        look: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let mut data = String::new();
        for (position, &(first, second)) in path.iter().enumerate() {
            let (a, b) = (self.take(first), self.take(second));
            // The first pair is the start and its control point; each other, a control point and an end.
            data += &match position {
                0 => format!("M{} {}C{} {}", a.x, a.y, b.x, b.y),
                1 => format!(" {} {} {} {}", a.x, a.y, b.x, b.y),
                _ => format!("S{} {} {} {}", a.x, a.y, b.x, b.y),
            };
        }
        let head = if is_reversed { "start" } else { "end" };
        self.arrows.push((data, head, look.line_width > 1));
    }

    // A machine has none of these shapes.
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
