//! What the browser gives the worker: a way to reply, the time, and the user's region.

use jiff::tz::Offset;
use js_sys::{Array, Date, Intl, Uint8Array};
use rowplay_protocol::Reply;
use rowplay_table::Clock;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DedicatedWorkerGlobalScope};

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

pub fn send(reply: &Reply, attachment: Option<Vec<u8>>) {
    post(serde_wasm_bindgen::to_value(reply), attachment);
}

/// If this fails the worker crashes, which is the one way left to tell the page.
pub fn post(reply: Result<JsValue, serde_wasm_bindgen::Error>, attachment: Option<Vec<u8>>) {
    let message = Array::of1(&reply.unwrap_throw());
    if let Some(bytes) = attachment {
        let parts = Array::of1(&Uint8Array::from(&bytes[..]));
        message.push(&Blob::new_with_u8_array_sequence(&parts).unwrap_throw());
    }
    scope().post_message(&message).unwrap_throw();
}

/// Reads milliseconds.
pub fn stopwatch() -> impl Fn() -> f64 {
    let performance = scope().performance().unwrap_throw();
    move || performance.now()
}

/// This moment, in the user's time zone and in UTC.
pub fn clock() -> Clock {
    let now = Date::new_0();
    let instant = jiff::Timestamp::from_millisecond(now.get_time() as i64).unwrap_or_default();
    let offset = Offset::from_seconds((now.get_timezone_offset() * -60.0) as i32);
    let local = offset.unwrap_or(Offset::UTC).to_datetime(instant);
    Clock::new(local, Offset::UTC.to_datetime(instant))
}

/// The user's language and region, such as `pl-Latn-PL`. A browser may name only the language.
pub fn region() -> Option<String> {
    let locale = Intl::Locale::new(&scope().navigator().language()?).ok()?;
    Some(locale.maximize().base_name().into())
}
