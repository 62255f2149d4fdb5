//! The page for a phone, and its devices.

use beacon_proto::v1::*;
use beacon_proto::{Reason, time};
use beacon_system::text;

use super::{Reply, Service};
use crate::base::api_error::ApiError;
use crate::places;

impl Service {
    pub async fn get_page(&self, _: GetPageRequest) -> Reply<GetPageResponse> {
        self.config.reload().await;
        let (url, fault) = self.web.state().await;
        let devices = self.web.devices.list().into_iter().map(device).collect();
        Ok(GetPageResponse { url: url.map(String::from), fault, devices })
    }

    pub async fn pair_device(&self, request: PairDeviceRequest) -> Reply<PairDeviceResponse> {
        let caller: places::Caller = request.caller.into();
        // An agent with a device of its own could approve its own requests.
        let is_restricted = caller.is_restricted || self.actions.is_agent(&caller).await;
        places::Caller { is_restricted, ..caller }.check_unrestricted("pair a device")?;
        self.config.reload().await;
        let address = match self.web.state().await {
            (Some(address), None) => address,
            (_, fault) => {
                let why = fault.unwrap_or("the page is off".to_owned());
                return Err(ApiError::new(Reason::PageOff, why, "run `beacon web on`"));
            }
        };
        let code = self.web.devices.new_code().await;
        Ok(PairDeviceResponse {
            url: beacon_web::pairing_link(&address, &code).into(),
            expire_time: Some(time::timestamp(
                time::now_ms() + beacon_web::CODE_LIFE.as_millis() as i64,
            )),
        })
    }

    pub async fn revoke_device(&self, request: RevokeDeviceRequest) -> Reply<RevokeDeviceResponse> {
        let (word, mut found) = (request.device.trim(), self.web.devices.list());
        // A device chooses its own name, which must not shield another's id.
        let is_id = found.iter().any(|it| it.id.eq_ignore_ascii_case(word));
        found.retain(|it| if is_id { &it.id } else { &it.name }.eq_ignore_ascii_case(word));
        let refusal = |reason, how_many: &str| {
            let message = format!("{how_many} called `{}`", text::fit(word, 60));
            ApiError::new(reason, message, "`beacon web devices` gives their ids")
        };
        let only = match &found[..] {
            [only] => only,
            [] => return Err(refusal(Reason::TargetNotFound, "no device is")),
            _ => return Err(refusal(Reason::TargetAmbiguous, "several devices are")),
        };
        self.web.devices.revoke(&only.id).await.map_err(|error| {
            let message = format!("it is cut off only until the daemon restarts: {error}");
            ApiError::new(Reason::Internal, message, "make room, or run `beacon web off`")
        })?;
        Ok(RevokeDeviceResponse { device: Some(device(only.clone())) })
    }
}

fn device(device: beacon_web::Device) -> Device {
    let pair_time = Some(time::timestamp(device.paired_at_ms));
    Device { id: device.id, name: device.name, pair_time }
}
