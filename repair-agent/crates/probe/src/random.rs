//! Draws values: boundaries, small numbers, what was seen before, and the crate's own literals.

/// The largest number that a tame operation gets.
pub const TAME: i128 = 2_000;

const CHARACTERS: [char; 20] = [
    'a', 'b', 'Z', '0', '1', '9', ' ', ' ', '\n', '\t', '-', '#', '.', ':', '"', '\\', 'é', '中',
    '🦀', '\u{301}',
];

/// A seeded source of values.
#[derive(Debug, Default)]
pub struct Random {
    state: u64,
    /// The numbers in the code and its tests.
    pub numbers: Vec<i128>,
    /// The strings and characters in them.
    pub texts: Vec<String>,
    /// The arguments and results of the current sequence, latest last.
    pub seen_numbers: Vec<i128>,
    /// The strings that the current sequence has used.
    pub seen_texts: Vec<String>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed,
            ..Self::default()
        }
    }

    /// A number below `bound`, from the SplitMix64 generator.
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(mixed ^ (mixed >> 31)) * bound as u128) >> 64) as usize
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    /// An integer in `low..=high`, which holds 0.
    pub fn integer(&mut self, low: i128, high: i128, is_tame: bool) -> i128 {
        let (low, high) = if is_tame {
            (low.max(-TAME), high.min(TAME))
        } else {
            (low, high)
        };
        let nudge = [0, 0, 0, 0, 1, -1][self.below(6)];
        let (seen, literals) = (self.seen_numbers.len(), self.numbers.len());
        let (recent, literal) = (self.below(seen.min(12)), self.below(literals));
        let value = match self.below(100) {
            0..=29 if seen > 0 => self.seen_numbers[seen - 1 - recent].saturating_add(nudge),
            30..=44 if literals > 0 => self.numbers[literal].saturating_add(nudge),
            45..=48 => [high, high, high - 1, low][self.below(4)],
            49..=52 => (1 << [3, 4, 5, 6, 7, 8, 16, 31, 32, 63][self.below(10)]) + nudge,
            53..=57 => -(self.below(5) as i128),
            58..=65 => self.below(if high < 256 { 256 } else { 40 }) as i128,
            _ => self.below(5) as i128,
        };
        if (low..=high).contains(&value) {
            value
        } else {
            self.below(4) as i128
        }
    }

    /// A number for `wire::float`.
    pub fn float(&mut self, is_tame: bool) -> i128 {
        match self.below(20) {
            0 if !is_tame => crate::wire::EXTREME_FLOATS + self.below(5) as i128,
            0..=7 => self.below(9) as i128 - 2,
            _ => 4 * self.integer(-TAME / 4, TAME / 4, true),
        }
    }

    /// The length of a list.
    pub fn length(&mut self) -> usize {
        let bound = [3, 4, 4, 5, 6, 18][self.below(6)];
        self.below(bound)
    }

    pub fn character(&mut self) -> char {
        let literal = self.literal();
        let at = self.below(literal.chars().count());
        let known = literal.chars().nth(at).filter(|_| self.chance(50));
        known.unwrap_or_else(|| CHARACTERS[self.below(CHARACTERS.len())])
    }

    pub fn text(&mut self) -> String {
        let (seen, pick) = (self.seen_texts.len(), self.below(self.seen_texts.len()));
        let text = match self.below(20) {
            0..=4 if seen > 0 => return self.seen_texts[pick].clone(),
            5 => return String::new(),
            6..=9 => (0..=self.length()).map(|_| self.character()).collect(),
            10..=11 => (0..2 + self.below(4)).map(|_| self.literal()).collect(),
            _ => self.literal(),
        };
        (0..[0, 0, 1, 1, 2, 4][self.below(6)]).fold(text, |text, _| self.mutate(&text))
    }

    /// Bytes, as the characters below 256.
    pub fn bytes(&mut self) -> String {
        let byte = |random: &mut Self| char::from(random.integer(0, 255, false) as u8);
        match self.below(4) {
            0 => (0..self.length()).map(|_| byte(self)).collect(),
            1 => (0..=self.below(2))
                .map(|_| byte(self).to_string().repeat(self.length()))
                .collect(),
            _ => self.text().bytes().map(char::from).collect(),
        }
    }

    /// `text` with one small change.
    pub fn mutate(&mut self, text: &str) -> String {
        let mut chars: Vec<_> = text.chars().take(200).collect();
        let at = self.below(chars.len() + 1);
        let end = (at + 1 + self.below(3)).min(chars.len());
        match self.below(7) {
            0 => chars.truncate(at),
            1 => drop(chars.drain(at..end)),
            2 => chars.insert(at, self.character()),
            3 => drop(chars.splice(at..at, self.literal().chars())),
            4 => drop(chars.splice(at..at, chars[at..end].to_vec())),
            _ => drop(chars.splice(at..end.min(at + 1 + self.below(2)), [self.character()])),
        }
        chars.into_iter().collect()
    }

    fn literal(&mut self) -> String {
        let pick = self.below(self.texts.len());
        self.texts.get(pick).cloned().unwrap_or_default()
    }
}
