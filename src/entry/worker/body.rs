//! Reading the body of a request or a response.

use std::pin::pin;

use futures_util::{Stream, TryStreamExt, stream};
use wasm_bindgen::prelude::{JsCast, JsValue, wasm_bindgen};
use worker::js_sys::futures::JsFuture;
use worker::js_sys::{Promise, Reflect, Uint8Array};
use worker::web_sys::{Headers, ReadableStream};

use crate::host::{FetchError, read_capped};

/// The default reader hands over 4 KiB at a time, and each read costs a trip through the event loop.
const CHUNK_BYTES: u32 = 32 * 1024;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = ReadableStreamBYOBReader)]
    type BufferReader;

    #[wasm_bindgen(constructor, js_class = ReadableStreamBYOBReader, catch)]
    fn new(stream: &ReadableStream) -> Result<BufferReader, JsValue>;

    /// Cloudflare's own addition. It gives fewer bytes only at the stream's end.
    #[wasm_bindgen(method, js_name = readAtLeast, catch)]
    fn read_at_least(reader: &BufferReader, bytes: u32, buffer: &Uint8Array) -> Result<Promise, JsValue>;

    #[wasm_bindgen(method, js_name = releaseLock)]
    fn release_lock(reader: &BufferReader);
}

/// In one step if its length is known, and otherwise by counted chunks.
pub(super) async fn read(
    headers: &Headers,
    whole: impl FnOnce() -> Result<Promise, JsValue>,
    chunked: impl FnOnce() -> Option<ReadableStream>,
    limit: usize,
) -> Result<Vec<u8>, FetchError> {
    let length = headers.get("content-length")?.and_then(|length| length.parse::<u64>().ok());
    if length.is_some_and(|length| length > limit as u64) {
        return Err(FetchError::TooLarge);
    }
    if length.is_some() && !headers.has("content-encoding")? {
        return Ok(Uint8Array::new(&JsFuture::from(whole()?).await?).to_vec());
    }
    let Some(body) = chunked() else { return Ok(Vec::new()) };
    let reader = BufferReader::new(&body)?;
    let read = read_capped(pin!(chunks(&reader)), limit).await;
    reader.release_lock();
    read
}

/// Reads to the end and keeps nothing.
pub(super) async fn discard(body: &ReadableStream) -> Result<(), FetchError> {
    chunks(&BufferReader::new(body)?).try_for_each(async |_| Ok(())).await
}

/// One buffer serves every read, since each hands it back.
fn chunks(reader: &BufferReader) -> impl Stream<Item = Result<Vec<u8>, FetchError>> {
    stream::try_unfold(Uint8Array::new_with_length(CHUNK_BYTES), async |buffer| {
        let read = JsFuture::from(reader.read_at_least(CHUNK_BYTES, &buffer)?).await?;
        let filled = Reflect::get(&read, &"value".into())?.dyn_into::<Uint8Array>().ok();
        Ok(filled.filter(|bytes| bytes.length() > 0).map(|bytes| (bytes.to_vec(), Uint8Array::new(&bytes.buffer()))))
    })
}
