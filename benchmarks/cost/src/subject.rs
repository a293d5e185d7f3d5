//! The measured program, written once for each way of stating the same contract.

use std::path::Path;

/// A way to state one precondition, one postcondition with `old`, and one invariant.
#[derive(Debug, Clone, Copy)]
pub enum Style {
    None,
    Assert,
    Contracts,
    Anodized,
    Ours,
}

impl Style {
    pub const ALL: [Self; 5] = [
        Self::None,
        Self::Assert,
        Self::Contracts,
        Self::Anodized,
        Self::Ours,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Assert => "assert",
            Self::Contracts => "contracts",
            Self::Anodized => "anodized",
            Self::Ours => "contracts-runtime",
        }
    }

    /// What `RUSTFLAGS` must hold for it to check anything.
    pub fn flags(self, checked: bool) -> &'static str {
        match self {
            Self::Anodized if checked => "--cfg anodized_panic",
            _ => "",
        }
    }

    /// The manifest, with a release profile that checks and one that does not.
    pub fn manifest(self, runtime: &Path, default_features: bool) -> String {
        let dependency = match self {
            Self::None | Self::Assert => String::new(),
            Self::Contracts => "contracts = '=0.6.11'".to_owned(),
            Self::Anodized => "anodized = '=0.8.0'".to_owned(),
            Self::Ours => {
                format!(
                    "contracts-runtime = {{ path = '{}', default-features = {default_features} }}",
                    runtime.display()
                )
            }
        };
        format!(
            "[package]\nname = 'subject'\nedition = '2021'\n[workspace]\n[dependencies]\n{dependency}\n\
             [profile.checked]\ninherits = 'release'\ndebug-assertions = true\noverflow-checks = false\n"
        )
    }

    /// A program with `methods` annotated methods, which calls the first as often as its argument
    /// says. With a second argument it breaks the precondition.
    pub fn source(self, methods: usize) -> String {
        let on_impl = match self {
            Self::Anodized => "#[anodized::spec]",
            Self::Ours => "#[contracts_runtime::invariant(self.count <= self.limit)]",
            _ => "",
        };
        let imports = match self {
            Self::Contracts => "use contracts::*;",
            Self::Ours => "use contracts_runtime::{ensure, require};",
            _ => "",
        };
        let methods: String = (0..methods).map(|number| self.method(number)).collect();
        format!(
            "{imports}
             pub struct Counter {{ count: u64, limit: u64 }}
             {on_impl} impl Counter {{ {methods} }}
             fn main() {{
                 let mut calls: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
                 let step = u64::from(std::env::args().len() == 2);
                 let mut counter = Counter {{ count: 0, limit: u64::MAX }};
                 while calls > 0 {{
                     std::hint::black_box(&mut counter).add_0(std::hint::black_box(step));
                     calls -= 1;
                 }}
             }}"
        )
    }

    fn method(self, number: usize) -> String {
        let (attributes, before, after) = match self {
            Self::None => ("", "", ""),
            Self::Assert => (
                "",
                "debug_assert!(self.count <= self.limit); debug_assert!(n > 0); let old = self.count;",
                "debug_assert!(self.count <= self.limit); debug_assert!(self.count == old + n);",
            ),
            Self::Contracts => (
                "#[debug_invariant(self.count <= self.limit)] #[debug_requires(n > 0)]
                 #[debug_ensures(self.count == old(self.count) + n)]",
                "",
                "",
            ),
            Self::Anodized => (
                "#[spec(requires: n > 0, maintains: self.count <= self.limit,
                        captures: before = self.count, ensures: self.count == before + n)]",
                "",
                "",
            ),
            Self::Ours => (
                "#[require(n > 0)] #[ensure(self.count == old(self.count) + n)]",
                "",
                "",
            ),
        };
        format!(
            "{attributes} #[inline(never)] pub fn add_{number}(&mut self, n: u64) {{ {before} self.count += n; {after} }}\n"
        )
    }
}
