//! The paired devices, and the one code by which another can join them. Only hashes are kept.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use beacon_agents::kit::sha256;
use beacon_proto::time;
use beacon_system::{files, secret, text};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, watch};

pub const CODE_LIFE: Duration = Duration::from_mins(5);
const NAME_COLUMNS: usize = 40;
const ID_DIGITS: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    pub id: String,
    /// What the device has called itself.
    pub name: String,
    pub paired_at_ms: i64,
    token_hash: String,
}

pub struct Devices {
    file: PathBuf,
    paired: watch::Sender<Vec<Device>>,
    /// The code's hash, and when it ends. Whoever changes the devices holds this.
    code: Mutex<Option<(String, i64)>>,
}

impl Devices {
    /// A file that cannot be read lets nobody in.
    pub fn load(file: PathBuf) -> Devices {
        let stored = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Devices {
            file,
            paired: watch::Sender::new(stored.unwrap_or_default()),
            code: Mutex::default(),
        }
    }

    pub fn list(&self) -> Vec<Device> {
        self.paired.borrow().clone()
    }

    /// It takes the place of any earlier one.
    pub async fn new_code(&self) -> String {
        let code = secret();
        *self.code.lock().await =
            Some((sha256(&code), time::now_ms() + CODE_LIFE.as_millis() as i64));
        code
    }

    /// Gives the new device and its token, or `None` if the code is wrong, used or too old.
    pub(crate) async fn pair(
        &self,
        code: &str,
        name: &str,
    ) -> io::Result<Option<(Device, String)>> {
        let mut open = self.code.lock().await;
        let now = time::now_ms();
        if open.take_if(|(own, ends)| *own == sha256(code) && now < *ends).is_none() {
            return Ok(None);
        }
        let token = secret();
        let (id, name) = (secret()[..ID_DIGITS].to_owned(), text::fit(name, NAME_COLUMNS));
        let device = Device { id, name, paired_at_ms: now, token_hash: sha256(&token) };
        let all = [self.list(), vec![device.clone()]].concat();
        self.store(&all).await?;
        self.paired.send_replace(all);
        Ok(Some((device, token)))
    }

    /// It is cut off even if that cannot be stored.
    pub async fn revoke(&self, id: &str) -> io::Result<()> {
        let _held = self.code.lock().await;
        self.paired.send_modify(|all| all.retain(|device| device.id != id));
        self.store(&self.list()).await
    }

    /// The id of the device that has this token.
    pub(crate) fn holder_of(&self, token: &str) -> Option<String> {
        let hash = sha256(token);
        Some(self.paired.borrow().iter().find(|device| device.token_hash == hash)?.id.clone())
    }

    pub(crate) fn until_revoked(&self, id: String) -> impl Future<Output = ()> + use<> {
        let mut paired = self.paired.subscribe();
        async move { drop(paired.wait_for(|all| all.iter().all(|device| device.id != id)).await) }
    }

    async fn store(&self, all: &[Device]) -> io::Result<()> {
        let (file, json) = (self.file.clone(), serde_json::to_vec_pretty(all)?);
        tokio::task::spawn_blocking(move || files::replace(&file, &json)).await?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_code_ends_with_its_time() {
        let folder = tempfile::tempdir().unwrap();
        let devices = Devices::load(folder.path().join("devices.json"));
        for (age, pairs) in [(CODE_LIFE, false), (CODE_LIFE / 2, true)] {
            let code = devices.new_code().await;
            devices.code.lock().await.as_mut().unwrap().1 -= age.as_millis() as i64;
            assert_eq!(devices.pair(&code, "Phone").await.unwrap().is_some(), pairs);
        }
    }
}
