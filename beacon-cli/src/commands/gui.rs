//! `beacon gui`

use crate::context::Context;
use crate::error::Result;
use crate::install::program_path;

pub async fn run(_: &Context, url: Option<String>) -> Result {
    let url = url.unwrap_or("beacon://inbox".to_owned());
    Ok(std::process::Command::new(program_path("beacon-tray")?).arg(url).spawn().map(drop)?)
}
