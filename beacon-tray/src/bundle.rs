//! Builds `Beacon.app` around a copy of this program. It works on any system that has a
//! `codesign`, so that tests on Linux cover it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use beacon_proto::VERSION;
use icns::{IconFamily, IconType, Image, PixelFormat};
use plist::{Dictionary, Value};

use crate::{APP_ID, Result, icons};

const AUTOMATION: &str =
    "Beacon asks your terminal to bring forward the tab of the agent that you chose.";

/// Leaves either a whole, signed app or nothing.
pub fn write(app: &Path) -> Result {
    let app = &std::path::absolute(app)?;
    let place = |error| format!("{}: {error}", app.display());
    if let Some(folder) = app.parent() {
        fs::create_dir_all(folder).map_err(place)?;
    }
    fs::create_dir(app).map_err(place)?;
    fill(&app.join("Contents")).and_then(|()| sign(app)).inspect_err(|_| {
        let _ = fs::remove_dir_all(app);
    })
}

fn fill(contents: &Path) -> Result {
    for folder in ["MacOS", "Resources"] {
        fs::create_dir_all(contents.join(folder))?;
    }
    // Only the bytes: `codesign` refuses some extended attributes, and it must write to the file.
    let program = contents.join("MacOS/beacon-tray");
    fs::write(&program, fs::read(std::env::current_exe()?)?)?;
    fs::set_permissions(program, fs::Permissions::from_mode(0o755))?;
    fs::write(contents.join("PkgInfo"), "APPL????")?;
    fs::write(contents.join("Resources/Beacon.icns"), icon()?)?;
    Ok(info().to_file_xml(contents.join("Info.plist"))?)
}

fn info() -> Value {
    let scheme = Dictionary::from_iter([
        ("CFBundleTypeRole", Value::from("Viewer")),
        ("CFBundleURLName", APP_ID.into()),
        ("CFBundleURLSchemes", Value::Array(vec!["beacon".into()])),
    ]);
    Value::from(Dictionary::from_iter([
        ("CFBundleDevelopmentRegion", Value::from("en")),
        ("CFBundleDisplayName", "Beacon".into()),
        ("CFBundleExecutable", "beacon-tray".into()),
        ("CFBundleIconFile", "Beacon".into()),
        ("CFBundleIdentifier", APP_ID.into()),
        ("CFBundleInfoDictionaryVersion", "6.0".into()),
        ("CFBundleName", "Beacon".into()),
        ("CFBundlePackageType", "APPL".into()),
        ("CFBundleShortVersionString", VERSION.into()),
        ("CFBundleURLTypes", Value::Array(vec![scheme.into()])),
        ("CFBundleVersion", VERSION.into()),
        ("LSApplicationCategoryType", "public.app-category.developer-tools".into()),
        ("LSMinimumSystemVersion", "13.0".into()),
        ("LSUIElement", true.into()),
        ("NSAppleEventsUsageDescription", AUTOMATION.into()),
        ("NSHighResolutionCapable", true.into()),
        // Asks for the style that stays up. The person has the last word, in System Settings.
        ("NSUserNotificationAlertStyle", "alert".into()),
    ]))
}

fn icon() -> Result<Vec<u8>> {
    let mut family = IconFamily::new();
    for kind in [
        IconType::RGBA32_16x16_2x,
        IconType::RGBA32_32x32_2x,
        IconType::RGBA32_128x128,
        IconType::RGBA32_128x128_2x,
        IconType::RGBA32_256x256_2x,
    ] {
        let side = kind.pixel_width();
        let pixels = icons::rgba(&icons::app(side));
        family
            .add_icon_with_type(&Image::from_data(PixelFormat::RGBA, side, side, pixels)?, kind)?;
    }
    let mut bytes = Vec::new();
    family.write(&mut bytes)?;
    Ok(bytes)
}

/// The linker signed only the program. Notifications need a signature that covers `Info.plist`.
fn sign(app: &Path) -> Result {
    let mut codesign = Command::new("codesign");
    let output =
        codesign.args(["--force", "--sign", "-", "--identifier", APP_ID]).arg(app).output();
    let output = output.map_err(|error| format!("cannot run codesign: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("codesign failed: {}", String::from_utf8_lossy(&output.stderr)).into())
}
