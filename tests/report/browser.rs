//! Headless Chromium, driven through its debugging protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1400,900",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    /// What has happened besides the replies.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// Opens a file, in the browser that `PHISAT_CHROMIUM` names or else in `chromium`.
    pub fn open(page: &Path) -> Browser {
        let profile = TempDir::new().unwrap();
        // SAFETY: `geteuid` has no preconditions. Chromium has no sandbox for root.
        let is_root = unsafe { libc::geteuid() } == 0;
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "${PHISAT_CHROMIUM:-chromium}" "$@" 3<&0 4>&1 >/dev/null"#, "sh"])
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Browser { process, replies, session: None, events: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let session = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(session["sessionId"].clone());
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        while !browser.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = browser.receive();
            browser.events.push(event);
        }
        browser
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended, or is not installed; scripts/test installs it");
        serde_json::from_slice(&bytes).unwrap()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut message = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let mut reply = self.receive();
            if reply["id"] == 1 {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
            self.events.push(reply);
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    /// The text of each element that a selector finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let found =
            self.eval(&format!("[...document.querySelectorAll({})].map(it => it.textContent)", json!(selector)));
        serde_json::from_value(found).unwrap()
    }

    /// Waits until a selector finds an element with this text.
    pub fn wait_for(&mut self, selector: &str, text: &str) {
        for _ in 0..2000 {
            if self.texts(selector).iter().any(|found| found == text) {
                return;
            }
            assert_eq!(self.mishaps(), [""; 0]);
            self.eval("new Promise(done => setTimeout(done, 20))");
        }
        panic!("no {selector} says {text}: {:?}", self.texts(selector));
    }

    /// Clicks an element with the mouse.
    pub fn click(&mut self, selector: &str) {
        let place = self.eval(&format!(
            "{{ const it = document.querySelector({}); it.scrollIntoView({{block: 'center'}});
                const box = it.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Each error so far, and each request for anything but the page itself.
    pub fn mishaps(&self) -> Vec<String> {
        let is_mishap = |event: &&Value| match event["method"].as_str().unwrap() {
            "Runtime.exceptionThrown" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => event["params"]["type"] != "Document",
            _ => false,
        };
        self.events.iter().filter(is_mishap).map(Value::to_string).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends when its input does.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
