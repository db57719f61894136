//! Seeded random numbers.

/// SplitMix64, so that a seed gives the same numbers everywhere.
#[derive(Default)]
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.bits() % u64::from(limit)) as u32
    }

    /// From -1 to 1.
    pub fn signed_unit(&mut self) -> f64 {
        self.bits() as i64 as f64 / i64::MAX as f64
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize].clone()
    }

    pub fn pick_where<T: Clone>(&mut self, choices: &[T], fits: impl Fn(&T) -> bool) -> Option<T> {
        let fitting: Vec<&T> = choices.iter().filter(|choice| fits(choice)).collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting).clone())
    }
}
