//! The server and its shared state, which an isolate keeps between requests.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use wasm_bindgen::prelude::{JsValue, wasm_bindgen};
use worker::Env;
use worker::js_sys::Reflect;

use super::host::WorkerHost;
use crate::config::ConfigError;
use crate::mcp::Server;
use crate::{App, Config};

pub(super) struct Instance {
    pub(super) server: Server,
    pub(super) app: Arc<App>,
}

thread_local! {
    static LATEST: RefCell<Option<Rc<Instance>>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = String)]
    fn to_text(value: &JsValue) -> String;
}

impl Instance {
    /// Each request's variables are read anew, since Cloudflare keeps isolates running when only a variable or a
    /// secret is changed.
    pub(super) fn configured_by(env: &Env) -> Result<Rc<Self>, ConfigError> {
        // wrangler.toml may give a number or a list, which JavaScript joins with commas.
        let config = Config::from_vars(|name| {
            Reflect::get(env, &name.into()).ok().filter(|value| !value.is_null_or_undefined()).as_ref().map(to_text)
        })?;
        let instance = LATEST.take().filter(|latest| latest.app.config == config).unwrap_or_else(|| {
            Rc::new(Self { server: Server::keyless(config.network), app: App::new(config, Arc::new(WorkerHost)) })
        });
        LATEST.set(Some(Rc::clone(&instance)));
        Ok(instance)
    }
}
