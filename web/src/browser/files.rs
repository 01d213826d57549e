//! Files on their way in and out.

use std::cell::RefCell;

use gloo::{timers::callback::Timeout, utils::document};
use js_sys::{Array, Promise, Uint8Array};
use rowplay_model::Diagnostic;
use rowplay_protocol::Upload;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, File, FileList, HtmlAnchorElement, Response, Url};

const MAX_BYTES: f64 = 600e6;

#[derive(Clone)]
struct UploadContent {
    content: Blob,
    /// What it is stored under.
    key: String,
    /// For one of the user's files, the browser's own copy of it, which then takes its place.
    copying: Option<Promise>,
}

thread_local! {
    /// Every upload by its id. A `Blob` is only a handle, so keeping them all for undo is cheap.
    static UPLOADS: RefCell<Vec<UploadContent>> = const { RefCell::new(Vec::new()) };
}

/// Keeps `file` for as long as the page is open, as an upload of this name.
pub fn keep(file: File, name: String) -> Result<Upload, Diagnostic> {
    if file.size() > MAX_BYTES {
        let message = format!("{} is over the limit of 600 MB for a file", file.name());
        return Err(Diagnostic::error(message).hint("split it, or use the rowplay command"));
    }
    // A `File` is only a place on disk, and cannot be read once that has moved or changed.
    let copying = Response::new_with_opt_readable_stream(Some(&file.stream()));
    let upload = hold(file.into(), name, super::unique_key());
    let (id, copied) = (upload.id as usize, upload.clone());
    UPLOADS.with_borrow_mut(|all| all[id].copying = copying.and_then(|it| it.blob()).ok());
    spawn_local(async move {
        if let Some(content) = copy(&copied).await {
            UPLOADS.with_borrow_mut(|all| all[id].content = content);
        }
    });
    Ok(upload)
}

/// Makes an upload of the content that has this key in storage.
pub fn hold(content: Blob, name: String, key: String) -> Upload {
    UPLOADS.with_borrow_mut(|uploads| {
        let (id, copying) = (uploads.len() as u32, None);
        uploads.push(UploadContent {
            content,
            key,
            copying,
        });
        Upload { name, id }
    })
}

fn held(upload: &Upload) -> Option<UploadContent> {
    UPLOADS.with_borrow(|uploads| uploads.get(upload.id as usize).cloned())
}

pub fn get(upload: &Upload) -> Option<Blob> {
    held(upload).map(|held| held.content)
}

/// What a worker is sent: a request, and then the content of each upload.
pub fn message(request: Result<JsValue, serde_wasm_bindgen::Error>, uploads: &[Upload]) -> Array {
    let message = Array::of1(&request.unwrap_or_default());
    for upload in uploads {
        message.push(&get(upload).into());
    }
    message
}

/// The content, once it no longer depends on the file on disk.
pub async fn copy(upload: &Upload) -> Option<Blob> {
    let held = held(upload)?;
    match held.copying {
        Some(copying) => JsFuture::from(copying).await.ok()?.dyn_into().ok(),
        None => Some(held.content),
    }
}

pub fn key(upload: &Upload) -> String {
    held(upload).map(|held| held.key).unwrap_or_default()
}

pub fn listed(list: Option<FileList>) -> Vec<File> {
    let all = |list: FileList| (0..list.length()).filter_map(|n| list.get(n)).collect();
    list.map(all).unwrap_or_default()
}

/// The same content, which is not copied.
pub fn renamed(file: File, name: &str) -> File {
    File::new_with_blob_sequence(&Array::of1(&file), name).unwrap_or(file)
}

pub fn from_text(name: &str, text: &str) -> Option<File> {
    File::new_with_str_sequence(&Array::of1(&text.into()), name).ok()
}

pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<File, Diagnostic> {
    let file = File::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)), name);
    file.map_err(|_| format!("the browser has no room for {name}").into())
}

pub async fn read(blob: &Blob) -> Result<Vec<u8>, Diagnostic> {
    let buffer = JsFuture::from(blob.array_buffer()).await;
    let buffer = buffer.map_err(|_| "the file cannot be read: it may have moved or changed")?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

pub async fn read_text(blob: &Blob) -> Result<String, Diagnostic> {
    String::from_utf8(read(blob).await?).map_err(|_| "this file is not UTF-8 text".into())
}

pub fn download(name: &str, content: &Blob) -> Result<(), Diagnostic> {
    let refused = |_| Diagnostic::error("the browser could not start the download");
    let address = Url::create_object_url_with_blob(content).map_err(refused)?;
    let anchor = document().create_element("a").map_err(refused)?;
    let anchor: HtmlAnchorElement = anchor.unchecked_into();
    anchor.set_href(&address);
    anchor.set_download(name);
    anchor.click();
    // The browser reads the content after the click has returned.
    Timeout::new(60_000, move || drop(Url::revoke_object_url(&address))).forget();
    Ok(())
}
