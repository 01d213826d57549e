//! The worker that takes over for a database, any file but plain CSV, marking or an excerpt.

mod drivers;

use wasm_bindgen::JsValue;

fn main() -> Result<(), JsValue> {
    rowplay_worker::start_full(drivers::ALL, rowplay_sql::function_help)
}
