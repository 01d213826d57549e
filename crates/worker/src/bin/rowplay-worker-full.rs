//! The worker that takes over for a database, a workbook, or text that is not UTF-8.

use wasm_bindgen::JsValue;

fn main() -> Result<(), JsValue> {
    rowplay_worker::start(rowplay_sql::DRIVERS)
}
