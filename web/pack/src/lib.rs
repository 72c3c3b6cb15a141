//! An xz decoder for the page. Browsers unpack only gzip, which leaves the download three quarters larger.

use lzma_rust2::{Action, XzStream};
use wasm_bindgen::prelude::wasm_bindgen;

/// Unpacks a file as its chunks arrive.
#[wasm_bindgen]
pub struct Unpacker(XzStream);

#[wasm_bindgen]
impl Unpacker {
    /// One that is at the start of a file.
    pub fn start() -> Self {
        Self(XzStream::new(false))
    }

    /// The bytes that the next chunk completes. It fails if the file is damaged.
    pub fn push(&mut self, mut chunk: &[u8]) -> Result<Vec<u8>, String> {
        let (mut unpacked, mut buffer) = (Vec::new(), vec![0; 1 << 16]);
        loop {
            let step = self.0.process(chunk, &mut buffer, Action::Run);
            let step = step.map_err(|fault| fault.to_string())?;
            if step.bytes_consumed + step.bytes_produced == 0 {
                return Ok(unpacked);
            }
            chunk = &chunk[step.bytes_consumed..];
            unpacked.extend_from_slice(&buffer[..step.bytes_produced]);
        }
    }
}
