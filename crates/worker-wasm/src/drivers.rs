use rowplay_engine::Drivers;
use rowplay_formats::read_in;

/// All of the engine, reading files as the user's region writes them.
pub const ALL: Drivers = Drivers {
    read_file: |files, options| read_in(rowplay_worker::region(), files, options),
    ..rowplay_sql::DRIVERS
};
