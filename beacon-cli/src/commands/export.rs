//! `beacon export` and `beacon mark-logged`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use beacon_proto::client::ConnectError;
use beacon_proto::follow::until_frozen;
use beacon_proto::v1::{ExportTimeRequest, MarkLoggedRequest, TimeFilter};
use beacon_system::text::count;

use crate::args::ExportFormat;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::export::{Csv, Exporter, Json, OutputFile};
use crate::folder;

pub async fn run(
    context: &Context,
    format: Option<ExportFormat>,
    file: Option<PathBuf>,
    filter: TimeFilter,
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
        write(context, format, filter, io::stdout(), failed).await?;
        return Ok(());
    };
    let failed = |error| Error::file(&path, error);
    // A device or a pipe is written to, and never replaced. Its reader may take its time.
    let is_stream = |path: &Path| path.metadata().is_ok_and(|file| !file.is_file());
    if path.starts_with("/dev/fd") || folder::read(&path, is_stream)? {
        let stream = folder::write(&path, |path| std::fs::File::options().append(true).open(path))?;
        write(context, format, filter, stream, failed).await?;
        return Ok(());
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
    let turns = write(context, format, filter, &mut file, |error| {
        Error::new(error, "check the folder, and try again")
    })
    .await?;
    file.publish()?;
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

/// Gives the number of turns.
async fn write(
    context: &Context,
    format: ExportFormat,
    filter: TimeFilter,
    output: impl Write,
    failed: impl Fn(io::Error) -> Error,
) -> Result<usize> {
    let request = ExportTimeRequest { filter: Some(filter), overlapping: false };
    let mut pages = context.call(async |daemon| daemon.export_time(request).await).await?;
    let mut exporter: Box<dyn Exporter> = match format {
        ExportFormat::Json => Box::new(Json::new(output)),
        ExportFormat::Csv => Box::new(Csv::new(output).map_err(&failed)?),
    };
    let mut turns = 0;
    loop {
        let page = tokio::select! {
            page = pages.message() => page?,
            () = until_frozen(&context.paths) => return Err(ConnectError::Silent.into()),
        };
        let Some(page) = page else { return exporter.finish().map(|()| turns).map_err(failed) };
        turns += page.entries.len();
        for entry in &page.entries {
            exporter.add(entry).map_err(&failed)?;
        }
    }
}

pub async fn mark_logged(context: &Context, request: MarkLoggedRequest) -> Result {
    let how = if request.undo { "not logged" } else { "logged" };
    let changed =
        context.call_at_length(async |daemon| daemon.mark_logged(request).await).await?.changed;
    context.print_result(
        serde_json::json!({ "changed": changed }),
        format!("Marked {} as {how}.", count(changed, "turn")),
    );
    Ok(())
}
