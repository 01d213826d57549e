//! The browser's storage, chiefly the database of the user's pipelines. See `docs/storage.md`.

use std::{cell::RefCell, rc::Rc};

use gloo::utils::window;
use idb::{
    Database, DatabaseEvent, Error, Factory, ObjectStore, ObjectStoreParams, Transaction,
    TransactionMode::{self, ReadOnly, ReadWrite},
};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, DomException, Storage, StorageManager};

use super::address;
use crate::{
    sort,
    state::{StorageClaim, StorageError, StoredPipeline},
};

const VERSION: u32 = 1;
const PIPELINES: &str = "pipelines";
const FILES: &str = "files";

type Result<T> = std::result::Result<T, StorageError>;

thread_local! {
    static CONNECTION: RefCell<Option<Rc<Database>>> = const { RefCell::new(None) };
}

/// What this site's storage is called. Another Rowplay on the origin has its own.
pub fn name() -> String {
    format!("rowplay {}", address::folder())
}

/// Local storage, unless it is off or the page is embedded.
pub fn local() -> Option<Storage> {
    (!address::is_embedded()).then(|| window().local_storage().ok()?)?
}

/// The tab's session storage, on the same terms.
pub fn session() -> Option<Storage> {
    (!address::is_embedded()).then(|| window().session_storage().ok()?)?
}

/// Every pipeline that can be read, latest first.
pub async fn list() -> Result<Vec<StoredPipeline>> {
    let stores = begin(ReadOnly).await?;
    let all = stores.pipelines.get_all(None, None)?.await?;
    let mut records: Vec<StoredPipeline> = all.into_iter().flat_map(decode).collect();
    sort::by(&mut records, |a, b| b.saved_at.total_cmp(&a.saved_at));
    Ok(records)
}

pub async fn record(key: &str) -> Result<Option<StoredPipeline>> {
    begin(ReadOnly).await?.record(key).await
}

pub async fn file(key: &str) -> Result<Option<Blob>> {
    let stores = begin(ReadOnly).await?;
    let found = stores.files.get(JsValue::from(key))?.await?;
    let of_bytes = |bytes| Blob::new_with_buffer_source_sequence(&Array::of1(&bytes));
    Ok(found.and_then(|content| content.dyn_into().or_else(of_bytes).ok()))
}

/// Stores a pipeline without overwriting another tab's changes, and returns the key that it got.
pub async fn write(claim: &StorageClaim, record: StoredPipeline) -> Result<String> {
    let stores = begin(ReadWrite).await?;
    let stored = stores.record(&claim.key).await?;
    let record = claim.place(record, stored.as_ref());
    let value = serde_wasm_bindgen::to_value(&record).map_err(|_| StorageError::Failed)?;
    let key = JsValue::from(&record.key);
    stores.pipelines.put(&value, Some(&key))?.await?;
    if stored.is_some_and(|stored| stored.uploads != record.uploads) {
        stores.sweep().await?;
    }
    stores.end().await.map(|()| record.key)
}

/// Stores an upload's content, unless it is there. Write the pipeline that names it first, or
/// another tab may sweep it away.
pub async fn write_file(key: &str, content: &Blob) -> Result<()> {
    let (stores, key) = (begin(ReadOnly).await?, JsValue::from(key));
    if stores.files.get_key(key.clone())?.await?.is_some() {
        return Ok(());
    }
    match put_file(&key, content).await {
        // Safari's private windows store no `Blob`, but do store its bytes.
        Err(StorageError::Failed) => {
            let bytes = JsFuture::from(content.array_buffer()).await;
            put_file(&key, &bytes.map_err(|_| StorageError::Failed)?).await
        }
        written => written,
    }
}

async fn put_file(key: &JsValue, content: &JsValue) -> Result<()> {
    let stores = begin(ReadWrite).await?;
    stores.files.put(content, Some(key))?.await?;
    stores.end().await
}

fn manager() -> Option<StorageManager> {
    // Pages served without HTTPS have none.
    Some(window().navigator().storage()).filter(|it| !it.is_undefined())
}

/// Asks the browser not to clear the storage of its own accord.
pub fn ask_to_persist() {
    if let Some(Ok(asked)) = manager().map(|it| it.persist()) {
        spawn_local(async { drop(JsFuture::from(asked).await) });
    }
}

/// Whether it has agreed to that.
pub async fn is_persistent() -> bool {
    match manager().map(|it| it.persisted()) {
        Some(Ok(answer)) => JsFuture::from(answer).await.is_ok_and(|it| it.is_truthy()),
        _ => false,
    }
}

pub async fn delete(key: &str) -> Result<()> {
    let stores = begin(ReadWrite).await?;
    stores.pipelines.delete(JsValue::from(key))?.await?;
    stores.sweep().await?;
    stores.end().await
}

/// One transaction on both stores.
struct Stores {
    transaction: Transaction,
    pipelines: ObjectStore,
    files: ObjectStore,
}

async fn begin(mode: TransactionMode) -> Result<Stores> {
    let start = |database: &Database| database.transaction(&[PIPELINES, FILES], mode);
    // The browser closes a connection when, say, the site's data is cleared.
    let known = CONNECTION.with_borrow(|database| start(database.as_ref()?).ok());
    let transaction = match known {
        Some(transaction) => transaction,
        None => start(&*connect().await?)?,
    };
    Ok(Stores {
        pipelines: transaction.object_store(PIPELINES)?,
        files: transaction.object_store(FILES)?,
        transaction,
    })
}

async fn connect() -> Result<Rc<Database>> {
    if address::is_embedded() {
        return Err(StorageError::Off);
    }
    let request = Factory::new().and_then(|factory| factory.open(&name(), Some(VERSION)));
    let mut request = request.map_err(|_| StorageError::Off)?;
    request.on_upgrade_needed(|event| {
        if let Ok(database) = event.database() {
            for store in [PIPELINES, FILES] {
                // A store that could not be made fails the first transaction.
                let _ = database.create_object_store(store, ObjectStoreParams::new());
            }
        }
    });
    let mut database = request
        .await
        .map_err(|error| match StorageError::from(error) {
            StorageError::Failed => StorageError::Off,
            error => error,
        })?;
    // A newer release in another tab must not have to wait for this one to close.
    database.on_version_change(|event| {
        if let Some(Ok(database)) = event.target().map(Database::try_from) {
            database.close();
        }
    });
    database.forget_callbacks();
    let database = Rc::new(database);
    CONNECTION.set(Some(database.clone()));
    Ok(database)
}

impl Stores {
    async fn record(&self, key: &str) -> Result<Option<StoredPipeline>> {
        let found = self.pipelines.get(JsValue::from(key))?.await?;
        found.map(decode).transpose()
    }

    /// Deletes the files that no pipeline names.
    async fn sweep(&self) -> Result<()> {
        let all = self.pipelines.get_all(None, None)?.await?;
        // A record that cannot be read may name any of them.
        let Ok(records) = all.into_iter().map(decode).collect::<Result<Vec<_>>>() else {
            return Ok(());
        };
        for key in self.files.get_all_keys(None, None)?.await? {
            let mut uploads = records.iter().flat_map(|record| &record.uploads);
            if !uploads.any(|upload| key == upload.file) {
                self.files.delete(key)?.await?;
            }
        }
        Ok(())
    }

    async fn end(self) -> Result<()> {
        if self.transaction.await?.is_committed() {
            return Ok(());
        }
        let cause = self.files.transaction().error();
        Err(cause.map_or(StorageError::Failed, StorageError::from))
    }
}

fn decode(value: JsValue) -> Result<StoredPipeline> {
    serde_wasm_bindgen::from_value(value).map_err(|_| StorageError::Failed)
}

impl From<DomException> for StorageError {
    fn from(exception: DomException) -> StorageError {
        match exception.name().as_str() {
            "QuotaExceededError" => StorageError::Full,
            "VersionError" => StorageError::Newer,
            _ => StorageError::Failed,
        }
    }
}

impl From<Error> for StorageError {
    fn from(error: Error) -> StorageError {
        match error {
            Error::DomException(exception) => exception.into(),
            Error::UpdateFailed(thrown) => {
                let exception = thrown.dyn_into::<DomException>();
                exception.map_or(StorageError::Failed, StorageError::from)
            }
            _ => StorageError::Failed,
        }
    }
}
