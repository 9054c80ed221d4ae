//! Foundry's anvil, on a free port.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::Process;

pub struct AnvilNode {
    pub url: String,
    _held: (Process, TempDir),
}

impl AnvilNode {
    pub fn start(arguments: &[&str]) -> Self {
        // npm's own launcher would leave the node running when killed.
        let packages = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../node_modules/@foundry-rs");
        let packages = packages.read_dir().expect("anvil is installed by scripts/test, or npm ci");
        let program =
            packages.map(|package| package.unwrap().path().join("bin/anvil")).find(|path| path.exists()).unwrap();
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(program);
        command.args(arguments).args(["--port", "0", "--cache-path"]).arg(folder.path()).stdout(Stdio::piped());
        let mut process = Process(command.spawn().unwrap());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(format!("http://{}", line.strip_prefix("Listening on ")?))).unwrap();
        std::thread::spawn(move || lines.count());
        Self { url, _held: (process, folder) }
    }
}
