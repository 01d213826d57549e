//! The worker that a visit starts with. It has no SQL or jobs, reads only plain CSV, writes only plain CSV,
//! and marks nothing.

use rowplay_engine::Drivers;
use rowplay_table::{read::read_utf8, write::open_plain};
use rowplay_worker::give_way;
use wasm_bindgen::JsValue;

fn main() -> Result<(), JsValue> {
    let drivers = Drivers {
        open_database: |_, _| give_way(),
        detect_dialect: |_| None,
        find_calls: |_| Vec::new(),
        load_steps: give_way,
        load_dialect: rowplay_engine::LoadDialect(give_way),
        load_jobs: give_way,
        read_file: |files, options| match files {
            [(_, bytes)] => read_utf8(bytes, options).unwrap_or_else(give_way),
            _ => give_way(),
        },
        open_writer: |file, options, _| open_plain(file, options).map_or_else(give_way, Ok),
    };
    rowplay_worker::start_light(drivers)
}
