//! The worker that imports and exports. It is fetched when one of those is first needed.

mod drivers;

fn main() {
    rowplay_worker::start_converter(drivers::ALL, &rowplay_sql::Lowering);
}
