//! The worker that a visit starts with. It has no SQL, and reads only UTF-8 text.

use rowplay_engine::Drivers;
use rowplay_table::read::read_utf8;
use rowplay_worker::give_way;
use wasm_bindgen::JsValue;

fn main() -> Result<(), JsValue> {
    rowplay_worker::start(Drivers {
        open_database: |_| give_way(),
        read_file: |bytes, options| read_utf8(bytes, options).unwrap_or_else(give_way),
    })
}
