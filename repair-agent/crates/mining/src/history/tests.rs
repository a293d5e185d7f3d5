//! Holds the eight spaces to examples.

use super::*;

const FILE: &str = "
fn other(&mut self, n: usize, flag: bool) { self.count += n; self.log.push(n); if n > 2 { reset(); } }
fn f(&mut self, at: usize, size: usize, name: Option<Name>, v: &[u8]) -> Option<u8> {
    let sum: u16 = 0;
    if at < size && self.is_open { show(v[at]); }
    greet(name.unwrap());
    let known = self.find(at).unwrap();
    self.log.clear();
    self.last
}";

/// The systems that could turn `old` in the file into `new`.
fn systems_of(old: &str, new: &str) -> String {
    let texts = [FILE, &FILE.replacen(old, new, 1)];
    let [before, after] = texts.map(|it| Program::of(&Production::of(it).text()));
    matches(&before, &after).iter().map(|it| it.0).join(" ")
}

#[test]
fn each_change_lies_in_the_spaces_that_can_make_it() {
    for (old, new, systems) in [
        ("at < size &&", "at <= size &&", "elixir jmutrepair nopol"),
        ("&& self.is_open", "&& !self.is_open", "jmutrepair nopol"),
        (" && self.is_open", "", "cardumen elixir nopol"),
        ("at < size && self.is_open", "false", "kali nopol"),
        ("v[at]", "v[size]", "arja cardumen"),
        ("sum: u16", "sum: u64", "elixir"),
        ("self.last", "self.is_open", "arja cardumen elixir"),
        ("show(v[at]);", "if at < v.len() { show(v[at]); }", "elixir"),
        ("name.unwrap()", "name.unwrap_or_default()", "npefix"),
        ("find(at).unwrap()", "find(at)?", "npefix"),
        (
            "let known = self.find(at).unwrap();",
            "let Some(known) = self.find(at) else { return None };",
            "npefix",
        ),
        // Near misses: an ingredient that the file lacks, a type that differs, one change too many.
        ("at < size &&", "at < 77 &&", ""),
        ("at < size &&", "at < size && is_ready(at) &&", ""),
        ("sum: u16", "sum: u8", ""),
        ("self.log.clear();\n    self.last", "self.is_open", ""),
        ("at: usize, size", "at: u64, size", ""),
    ] {
        assert_eq!(systems_of(old, new), systems, "{old} to {new}");
    }
}

#[test]
fn a_statement_is_removed_replaced_followed_or_guarded() {
    for (new, systems) in [
        ("", "arja genprog kali"),
        ("self.log.clear(); reset();", "arja elixir genprog"),
        ("self.log.clear(); self.count += size;", "arja"),
        ("self.log.push(at);", "arja cardumen elixir"),
        ("self.log.clear(); return None;", "kali"),
        ("if size > 2 { self.log.clear(); }", "nopol"),
        // The file calls neither of these.
        ("self.log.clear(); flush();", ""),
        ("self.log.shrink();", ""),
    ] {
        assert_eq!(systems_of("self.log.clear();", new), systems, "{new}");
    }
}

#[test]
fn an_unwrap_is_guarded_by_a_check_of_its_own_option() {
    let old = "greet(name.unwrap());";
    for (new, systems) in [
        ("if let Some(name) = name { greet(name); }", "elixir npefix"),
        ("if name.is_some() { OLD } else { return None; }", "npefix"),
        (
            "if name.is_none() { name = Some(Name::new()); } OLD",
            "npefix",
        ),
        ("if self.spare.is_some() { OLD }", ""),
        // No guard, but a copy with a variable of another type.
        ("OLD self.count += v;", ""),
    ] {
        assert_eq!(systems_of(old, &new.replace("OLD", old)), systems, "{new}");
    }
}
