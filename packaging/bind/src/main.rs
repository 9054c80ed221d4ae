//! Usage: `hashpower-bind WASM FOLDER`
//!
//! It calls wasm-bindgen's own library. Their command line comes with a browser test runner, and so takes three times
//! as long to compile.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (wasm, folder) = paths.next().zip(paths.next()).ok_or("Give the WebAssembly file and a folder.")?;
    Bindgen::new()
        .input_path(wasm)
        .web(true)?
        .typescript(true)
        // Without it, an instance that has trapped would go on serving requests.
        .force_enable_abort_handler(true)
        .generate(folder)?;
    Ok(())
}
