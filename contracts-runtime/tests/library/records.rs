use std::collections::HashSet;
use std::mem;

use contracts_runtime::records::{
    Binding, Call, Clause, Frame, Header, Kind, Location, Moment, Record, Repair, Sample, VERSION,
    Value, Violation,
};
use serde_json::Value as Json;

fn read(line: &str) -> Record {
    serde_json::from_str(line).unwrap()
}

fn binding(value: Value) -> Binding {
    let name = "x".into();
    Binding { name, value }
}

#[test]
fn every_record_survives_a_round_trip() {
    let clause = Clause {
        kind: Kind::Invariant,
        function: "Tank".into(),
        label: Some("caf\u{e9}".into()),
        text: "name != \"\\\"\n\t&& ok".into(),
        file: "src/lib.rs".into(),
        line: 7,
    };
    let values = [
        Value::Bool(true),
        Value::Int(i64::MIN.into()),
        Value::Int(u64::MAX.into()),
        Value::Float(2.0),
        Value::Text("Open".into()),
    ]
    .map(binding)
    .to_vec();
    let location = Some(Location {
        file: "a.rs".into(),
        line: 3,
    });
    let records = [
        Record::Header(Header {
            version: VERSION,
            program: "tank".into(),
            process: 9,
        }),
        Record::Clause(clause.clone()),
        Record::Reached(clause.clone()),
        Record::Call(Call {
            exit: Some(values.clone()),
            count: 12,
            samples: vec![Sample {
                arguments: values.clone(),
                ..Sample::default()
            }],
            ..Call::default()
        }),
        Record::Violation(Violation {
            clause: clause.clone(),
            operands: values,
            moment: Some(Moment::Exit),
            caller: location.clone(),
            stack: vec![Frame {
                function: "main".into(),
                location,
            }],
            ..Violation::default()
        }),
        Record::Repair(Repair {
            clause,
            hook: "drain".into(),
            ..Repair::default()
        }),
        Record::Truncated,
    ];
    for record in records {
        let line = record.to_string();
        assert!(!line.contains('\n'));
        assert_eq!(read(&line), record);
    }
}

#[test]
fn numbers_that_json_cannot_hold_become_text() {
    for value in [Value::Int(i128::MAX), Value::Float(f64::NAN)] {
        let call = |value| {
            Record::Call(Call {
                entry: vec![binding(value)],
                ..Call::default()
            })
        };
        let text = Value::Text(value.to_string());
        assert_eq!(read(&call(value).to_string()), call(text));
    }
}

/// The fixture was recorded by version 1, up to its size limit. Only the calls that filled it are cut out.
/// It must never be recorded again.
#[test]
fn a_version_1_trace_is_read_whole() {
    let mut kinds = HashSet::new();
    for line in include_str!("traces/version-1.jsonl").lines() {
        let record = read(line);
        assert_ne!(record, Record::Unknown, "{line}");
        let (then, now) = (line.parse().unwrap(), record.to_string().parse().unwrap());
        assert!(is_kept(&then, &now), "{then} was read as {now}");
        kinds.insert(mem::discriminant(&record));
    }
    assert_eq!(kinds.len(), 7);
}

/// Whether `now` holds all of `then`. It may have more keys.
fn is_kept(then: &Json, now: &Json) -> bool {
    match (then, now) {
        (Json::Object(then), _) => then.iter().all(|(key, value)| is_kept(value, &now[key])),
        (Json::Array(then), Json::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| is_kept(then, now))
        }
        _ => then == now,
    }
}

#[test]
fn unknown_keys_and_kinds_are_skipped() {
    assert_eq!(read(r#"{"record":"weather","wind":[1]}"#), Record::Unknown);
    assert_eq!(
        read(r#"{"record":"header","version":1,"mood":{}}"#),
        Record::Header(Header {
            version: 1,
            ..Header::default()
        })
    );
}
