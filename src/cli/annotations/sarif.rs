//! Annotations as a SARIF 2.1.0 log.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Annotation;
use crate::catalog::short_name;
use crate::cli::json::write_line;
use crate::cli::measure::Measure;
use crate::review::Kind;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// In a message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' | '[' | ']' => escaped.push('\\'),
            '{' | '}' => escaped.push(character),
            _ => {}
        }
        escaped.push(character);
    }
    json!({ "text": escaped })
}

fn artifact(path: &str) -> Value {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    json!({ "uri": uri, "uriBaseId": "%SRCROOT%" })
}

fn rule(name: &str) -> Value {
    let description =
        Measure::named(name).map_or("The occupancy of a kernel", Measure::description);
    let mut rule = json!({ "id": name, "shortDescription": { "text": description } });
    if let Some(kind) = Kind::named(name) {
        rule["help"] = json!({ "text": format!("{}.", kind.advice()) });
    }
    rule
}

fn result(annotation: &Annotation, rule_index: usize) -> Value {
    let symbol = &annotation.functions[0];
    let name = short_name(symbol, super::NAME_WIDTH);
    let function = json!({ "kind": "function", "name": name, "decoratedName": symbol });
    let mut location = json!({ "logicalLocations": [function] });
    if let Some(spot) = &annotation.spot {
        location["physicalLocation"] = json!({ "artifactLocation": artifact(&spot.path), "region": { "startLine": spot.line } });
    } else {
        // Code scanning refuses a whole log for one result without a file, so the input stands in.
        let input = annotation.input.as_deref().unwrap_or(".");
        location["physicalLocation"] = json!({ "artifactLocation": artifact(input) });
    }
    json!({
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        "level": annotation.level.name(),
        "message": message(&annotation.message()),
        "locations": [location],
    })
}

pub(super) fn write(out: &mut impl Write, all: &[Annotation], doubts: &[String]) -> io::Result<()> {
    let mut rules: Vec<_> = all.iter().map(|annotation| annotation.rule).collect();
    rules.sort_unstable();
    rules.dedup();
    let index_of = |name: &str| rules.partition_point(|rule| *rule < name);
    let results = Vec::from_iter(all.iter().map(|each| result(each, index_of(each.rule))));
    let notifications =
        doubts.iter().map(|it| json!({ "level": "warning", "message": message(it) }));
    let run = json!({
        "tool": { "driver": {
            "name": env!("CARGO_PKG_NAME"),
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Vec::from_iter(rules.iter().map(|name| rule(name))),
        } },
        "invocations": [{
            "executionSuccessful": doubts.is_empty(),
            "toolExecutionNotifications": Vec::from_iter(notifications),
        }],
        "results": results,
    });
    write_line(out, &json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}
