//! `beacon export`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use beacon_client::follow::until_frozen;
use beacon_proto::client::ConnectError;
use beacon_proto::v1::{ExportTimeRequest, TimeFilter};
use beacon_system::text::count;

use crate::args::{ExportFormat, TimeArgs};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::export::{Csv, Draft, Exporter, Json, OutputFile, Rows};
use crate::{folder, output};

pub async fn run(
    context: &Context,
    format: Option<ExportFormat>,
    file: Option<PathBuf>,
    args: &TimeArgs,
) -> Result {
    let mut receipt = Draft::new(&context.paths, args)?;
    export(context, format, file, args.to_filter()?, &mut receipt).await?;
    if let Err(error) = receipt.keep(&context.paths) {
        output::warn(&format!(
            "cannot note which turns this export holds, so mark them by their ids: {error}"
        ));
    }
    Ok(())
}

async fn export(
    context: &Context,
    format: Option<ExportFormat>,
    file: Option<PathBuf>,
    filter: TimeFilter,
    receipt: &mut Draft,
) -> Result {
    let format = format.map_or_else(|| format_of(file.as_deref()), Ok)?;
    let Some(path) = file.filter(|path| path != "-" && path != "/dev/stdout") else {
        let failed = |error: io::Error| {
            if error.kind() == io::ErrorKind::BrokenPipe {
                Error::silent(0)
            } else {
                Error::file("the output".as_ref(), error)
            }
        };
        return write(context, format, filter, receipt, io::stdout(), failed).await;
    };
    let failed = |error| Error::file(&path, error);
    // A device or a pipe is written to, and never replaced. Its reader may take its time.
    let is_stream = |path: &Path| path.metadata().is_ok_and(|file| !file.is_file());
    if path.starts_with("/dev/fd") || folder::read(&path, is_stream)? {
        let stream = folder::write(&path, |path| std::fs::File::options().append(true).open(path))?;
        return write(context, format, filter, receipt, stream, failed).await;
    }
    if let Some(parent) = path.parent().filter(|parent| *parent != "")
        && !folder::read(parent, Path::exists)?
    {
        return Err(Error::new(
            format!("there is no folder {}", parent.display()),
            "make it, or choose another file",
        ));
    }
    let mut file = OutputFile::create(&path)?;
    write(context, format, filter, receipt, &mut file, |error| {
        Error::new(error, "check the folder, and try again")
    })
    .await?;
    file.publish()?;
    let turns = receipt.turns;
    context.print_result(
        serde_json::json!({"turns": turns, "path": path.to_string_lossy()}),
        format!("Wrote {} to {}.", count(turns, "turn"), path.display()),
    );
    Ok(())
}

fn format_of(file: Option<&Path>) -> Result<ExportFormat> {
    let extension = file.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("csv") => Ok(ExportFormat::Csv),
        Some(kind @ ("numbers" | "ods" | "tsv" | "xls" | "xlsx")) => Err(Error::usage(
            format!("an export is CSV or JSON, and cannot be a .{kind} file"),
            "end the name in .csv, which spreadsheets open",
        )),
        _ => Ok(ExportFormat::Json),
    }
}

async fn write(
    context: &Context,
    format: ExportFormat,
    filter: TimeFilter,
    receipt: &mut Draft,
    output: impl Write,
    failed: impl Fn(io::Error) -> Error,
) -> Result {
    let request = ExportTimeRequest { filter: Some(filter), overlapping: false };
    let mut pages = context.call(async |daemon| daemon.export_time(request).await).await?;
    let mut exporter: Box<dyn Exporter> = match format {
        ExportFormat::Json => Box::new(Json::new(output)),
        ExportFormat::Csv => Box::new(Csv::new(output).map_err(&failed)?),
    };
    let mut rows = Rows::default();
    loop {
        let page = tokio::select! {
            page = pages.message() => page?,
            () = until_frozen(&context.paths) => return Err(ConnectError::Silent.into()),
        };
        let Some(page) = page else { return exporter.finish().map_err(failed) };
        for entry in page.entries {
            exporter.add(rows.next(&entry)).map_err(&failed)?;
            receipt.add(&entry.id);
        }
    }
}
