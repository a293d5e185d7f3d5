//! The trace that contracts write.

use std::io::{BufRead, Read};

use contracts_runtime::records::{Call, Clause, Record, Repair, VERSION, Violation};
use repair_syntax::source::{Kind, Node, Program, expr};

/// The longest line, in MiB. The runtime writes a few KiB at most.
const MOST_MIB: usize = 4;

/// What the contracts of one or more processes recorded.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// How many processes wrote it.
    pub processes: usize,
    /// The clauses that were compiled in, once for each process.
    pub clauses: Vec<Clause>,
    /// The clauses that were evaluated, as often as the trace says so.
    pub reached: Vec<Clause>,
    /// The calls, grouped by the transition that they made.
    pub calls: Vec<Call>,
    /// The violations, in order.
    pub violations: Vec<Violation>,
    /// The runs of hooks that restored an invariant, in order.
    pub repairs: Vec<Repair>,
    /// Whether a file reached its size limit.
    pub is_truncated: bool,
}

impl Trace {
    /// Adds the records of one file. An error has the number of the line, and its cause.
    pub fn add(&mut self, mut file: impl BufRead) -> Result<(), (usize, String)> {
        for number in 1.. {
            let mut bytes = Vec::new();
            let mut limited = file.by_ref().take((MOST_MIB << 20) as u64 + 1);
            let read = limited.read_until(b'\n', &mut bytes);
            match read.map_err(|cause| (number, cause.to_string()))? {
                0 => break,
                length if length > MOST_MIB << 20 => {
                    return Err((number, format!("it is longer than {MOST_MIB} MiB")));
                }
                _ => {}
            }
            let line = String::from_utf8_lossy(&bytes);
            let line = line.trim_start_matches('\u{feff}');
            match serde_json::from_str(line) {
                Ok(Record::Header(header)) if header.version > VERSION => {
                    let cause = format!("version {} needs a newer `cargo repair`", header.version);
                    return Err((number, cause));
                }
                Ok(Record::Header(_)) => self.processes += 1,
                Ok(Record::Clause(clause)) => self.clauses.push(clause),
                Ok(Record::Reached(clause)) => self.reached.push(clause),
                Ok(Record::Call(call)) => self.calls.push(call),
                Ok(Record::Violation(violation)) => self.violations.push(violation),
                Ok(Record::Repair(repair)) => self.repairs.push(repair),
                Ok(Record::Truncated) => self.is_truncated = true,
                Ok(Record::Unknown) => {}
                // A process may be killed in the middle of its last line.
                Err(_) if !line.ends_with('\n') || line.trim().is_empty() => {}
                Err(cause) => return Err((number, damage(&cause))),
            }
        }
        Ok(())
    }
}

/// The condition that `violation` reports, and the part of it that was false.
pub fn violated<'a>(program: &'a Program, violation: &Violation) -> Option<(Node<'a>, Node<'a>)> {
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    let file = program.file(&violation.clause.file.replace('\\', "/"))?;
    let clause = file
        .root()
        .descendants()
        .filter(|node| matches!(node.kind(), Kind::Clause | Kind::Macro))
        .filter_map(|holder| holder.child(0))
        .filter(|condition| bare(condition.text()) == bare(&violation.clause.text))
        .min_by_key(|condition| {
            file.line_of(condition.range().start)
                .abs_diff(violation.clause.line as usize)
        })?;
    let conjunct = expr::chain(clause, "&&")
        .into_iter()
        .find(|it| bare(it.text()) == bare(&violation.conjunct));
    Some((clause, conjunct.unwrap_or(clause)))
}

/// The parser's complaint without its position, which counts from the line and not from the file.
fn damage(cause: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", cause.line(), cause.column());
    let complaint = cause.to_string();
    format!("not a record ({})", complaint.trim_end_matches(&position))
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use itertools::Itertools;

    use super::*;

    const CALL: &str = "{\"record\":\"call\",\"function\":\"f\",\"later\":1}\n";

    const TANK: &str =
        include_str!("../../../../../contracts-runtime/tests/library/traces/version-1.jsonl");

    fn read(file: impl BufRead) -> Result<Trace, (usize, String)> {
        let mut trace = Trace::default();
        trace.add(file).map(|()| trace)
    }

    #[test]
    fn unknown_keys_and_a_cut_off_last_line_are_skipped() {
        let trace = read(format!("{CALL}{}", &CALL[..20]).as_bytes()).unwrap();
        assert_eq!(trace.calls.len(), 1);
    }

    #[test]
    fn damage_and_newer_versions_are_refused_with_their_line() {
        let (line, _) = read(format!("{CALL}oops\n{CALL}").as_bytes()).unwrap_err();
        assert_eq!(line, 2);
        let (_, cause) = read("{\"record\":\"header\",\"version\":2}\n".as_bytes()).unwrap_err();
        assert!(cause.contains("version 2"));
    }

    #[test]
    fn an_endless_line_is_refused() {
        let endless = BufReader::new(CALL.as_bytes().chain(std::io::repeat(b'[')));
        let refusal = read(endless).unwrap_err();
        assert_eq!(refusal, (2, "it is longer than 4 MiB".to_owned()));
    }

    #[test]
    fn a_trace_that_is_cut_anywhere_gives_its_whole_lines() {
        let mut random = fastrand::Rng::with_seed(1);
        let shown = |bytes: &[u8]| format!("{:?}", read(bytes).unwrap());
        for _ in 0..100 {
            let (kept, lost) = TANK.as_bytes().split_at(random.usize(..TANK.len()));
            let last_break = kept.iter().rposition(|&byte| byte == b'\n');
            let whole = match lost[0] {
                b'\n' => kept,
                _ => &kept[..last_break.map_or(0, |at| at + 1)],
            };
            assert_eq!(shown(kept), shown(whole));
        }
    }

    #[test]
    fn damage_to_one_line_is_borne_or_blamed_on_that_line() {
        let (mut random, mut refusals) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..300 {
            let mut lines = TANK.lines().map(Vec::from).collect_vec();
            let line = random.usize(..lines.len());
            let at = random.usize(..lines[line].len());
            lines[line][at] = random.choice(*b"\"{}[]:,\\-9e \0\xff").unwrap();
            lines.push(Vec::new());
            if let Err((blamed, _)) = read(&lines.join(&b'\n')[..]) {
                assert_eq!(blamed, line + 1);
                refusals += 1;
            }
        }
        assert!(refusals > 50, "{refusals}");
    }
}
