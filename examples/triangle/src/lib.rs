//! Sorts triangles by their sides, after the example in Le Goues, Pradel and Roychoudhury's *Automated Program Repair*.

/// What the sides of a triangle have in common.
#[derive(Debug, PartialEq, Eq)]
pub enum Triangle {
    /// A side has no length.
    Invalid,
    /// All three are equal.
    Equilateral,
    /// Two are equal.
    Isosceles,
    /// None are equal.
    Scalene,
}

/// The kind of the triangle with the sides `a`, `b` and `c`.
pub fn classify(a: i32, b: i32, c: i32) -> Triangle {
    if a <= 0 || b <= 0 || c <= 0 {
        Triangle::Invalid
    } else if a == b && b == c {
        Triangle::Equilateral
    } else if a == b || b == c {
        Triangle::Isosceles
    } else {
        Triangle::Scalene
    }
}
