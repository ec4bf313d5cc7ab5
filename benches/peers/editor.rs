//! How soon `kbprove lsp` reports a fault that has just been typed.

use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::timing::{KBPROVE, ROOT};

/// Each with the kind of its obligation.
const FAULTS: [(&str, &str); 2] = [
    ("assert", " assert(getInt(0, 1));"),
    ("memory", " { int *fault = 0; *fault = 1; }"),
];
/// A function that the preprocessor leaves out gets no diagnostic at all.
const PATIENCE: Duration = Duration::from_secs(3);

pub fn run(inputs: &[String]) {
    let example = [format!("{ROOT}/examples/dll.c")];
    println!(
        "| File | Lines | Fault | Edits | Unanswered | Median, wall | Within 100 ms | Slowest |\n|---|---|---|---|---|---|---|---|"
    );
    for input in if inputs.is_empty() { &example } else { inputs } {
        let path = Path::new(input).canonicalize().unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        for (kind, fault) in FAULTS {
            let delays = delays(&path, &text, kind, fault);
            let mut times = Vec::from_iter(delays.iter().flatten().map(Duration::as_millis));
            times.sort_unstable();
            println!(
                "| {} | {} | {kind} | {} | {} | {} ms | {} | {} ms |",
                path.file_name().unwrap().display(),
                text.lines().count(),
                delays.len(),
                delays.len() - times.len(),
                times[times.len() / 2],
                times.iter().filter(|&&time| time <= 100).count(),
                times[times.len() - 1],
            );
        }
    }
}

/// Types the fault at the start of each function in turn, and takes it out again.
fn delays(path: &Path, text: &str, kind: &str, fault: &str) -> Vec<Option<Duration>> {
    let mut command = Command::new(KBPROVE);
    let mut server = command
        .arg("lsp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()),
    );
    let (sender, replies) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(Some(message)) = Message::read(&mut output) {
            if let Message::Notification(notification) = message {
                let _ = sender.send(notification.params);
            }
        }
    });
    Message::from(Request::new(0.into(), "initialize".into(), json!({})))
        .write(&mut input)
        .unwrap();
    let mut version = 0;
    let mut send = |method: &str, text: &str| {
        version += 1;
        let document = json!({ "uri": format!("file://{}", path.display()), "version": version, "text": text });
        let parameters = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        Message::from(Notification::new(method.into(), parameters))
            .write(&mut input)
            .unwrap();
    };
    send("initialized", "");
    send("textDocument/didOpen", text);
    let (mut delays, mut end) = (Vec::new(), 0);
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let (start, code) = (end, line.trim_end());
        end += line.len();
        let (before, after) = text.split_at(start + code.len());
        let head = before.strip_suffix('{').map(str::trim_end);
        if line.starts_with(char::is_whitespace) || !head.is_some_and(|it| it.ends_with(')')) {
            continue;
        }
        let is_fault =
            |found: &Value| found["range"]["start"]["line"] == number && found["code"] == kind;
        let typed = Instant::now();
        send("textDocument/didChange", &format!("{before}{fault}{after}"));
        let mut all = std::iter::from_fn(|| {
            replies
                .recv_timeout(PATIENCE.checked_sub(typed.elapsed())?)
                .ok()
        });
        let is_found = all.any(|reply| {
            reply["diagnostics"]
                .as_array()
                .unwrap()
                .iter()
                .any(is_fault)
        });
        delays.push(is_found.then(|| typed.elapsed()));
        send("textDocument/didChange", text);
    }
    drop(input);
    server.wait().unwrap();
    delays
}
